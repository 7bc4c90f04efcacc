//! The delivery contract through the public API, judged by what the program received.
//!
//! `PTYFENCE_TRANSPORT=tmux cargo test --features tmux --test delivery` runs the same tests over tmux.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod confirming;
mod hooks;
mod interrupts;
mod isolation;
mod misdirection;
mod preemption;
mod racing;
mod shells;
mod steps;
mod texts;
mod writing;
mod endings;
mod terminal;
mod process;
mod privacy;
mod examples;
