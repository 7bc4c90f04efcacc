//! The tmux holder, against real servers in a directory of each test's own.

#![cfg(unix)]

#[cfg(feature = "tmux")]
#[path = "support/holder.rs"]
mod holder;

#[cfg(feature = "tmux")]
#[path = "transport/probe.rs"]
mod probe;

#[cfg(feature = "tmux")]
#[path = "transport/tmux/mod.rs"]
mod tmux;

#[test]
#[cfg(not(feature = "tmux"))]
#[ignore = "needs the `tmux` feature, and tmux"]
fn held_sessions() {
    panic!("run with `--features tmux`");
}
