//! The transports, driven through `Link` against real programs.

#![cfg(unix)]

mod ending;
#[cfg(feature = "tmux")]
#[path = "../support/holder.rs"]
mod holder;
#[path = "../support/probe.rs"]
mod probe;
mod process;
mod reactor;
#[cfg(feature = "tmux")]
mod tmux;
#[cfg(not(feature = "tmux"))]
mod without_tmux;
