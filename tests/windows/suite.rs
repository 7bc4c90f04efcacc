//! The delivery tests that need no Unix, and what is particular to Windows. `tests/windows/test` runs them under Wine.

#![cfg(windows)]

#[path = "../support/mod.rs"]
mod support;

#[path = "../delivery/confirming.rs"]
mod confirming;
#[path = "../delivery/endings.rs"]
mod endings;
#[path = "../delivery/hooks.rs"]
mod hooks;
#[path = "../delivery/interrupts.rs"]
mod interrupts;
#[path = "../delivery/misdirection.rs"]
mod misdirection;
#[path = "../delivery/preemption.rs"]
mod preemption;
#[path = "../delivery/racing.rs"]
mod racing;
#[path = "../delivery/steps.rs"]
mod steps;
#[path = "../delivery/writing.rs"]
mod writing;

mod cmd;
mod starting;
