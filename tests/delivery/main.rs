//! The delivery contract through the public API, judged by what the program received.
//!
//! `PTYFENCE_TRANSPORT=tmux cargo test --features tmux --test delivery` runs the same tests over tmux.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod confirming;
mod endings;
mod examples;
mod hooks;
mod interrupts;
mod isolation;
mod misdirection;
mod preemption;
mod privacy;
mod process;
mod racing;
mod shells;
mod steps;
mod terminal;
mod texts;
mod writing;
