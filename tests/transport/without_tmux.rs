//! Shows the tmux tests as ignored when the feature is off, so that their absence is seen.

#[test]
#[ignore = "needs the `tmux` feature, and tmux"]
fn held_sessions() {
    panic!("run with `--features tmux`");
}
