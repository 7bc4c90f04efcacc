//! The delivery contract through the public API, judged by what the program received.
//!
//! `PTYFENCE_TRANSPORT=tmux cargo test --features tmux --test delivery` runs the same tests over tmux. So does the one
//! ignored test.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod check;
mod confirming;
mod endings;
mod examples;
mod hooks;
mod interrupts;
mod isolation;
mod late_answers;
mod misdirection;
mod preemption;
mod privacy;
mod process;
mod prompts;
mod racing;
mod shells;
mod steps;
mod terminal;
mod texts;
mod unseen;
mod writing;

#[cfg(feature = "tmux")]
#[test]
#[ignore = "needs tmux"]
fn all_of_it_holds_over_tmux() {
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output = again.args(["--skip", "examples::"]).env("PTYFENCE_TRANSPORT", "tmux").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}
