//! The line reader against real programs.

#![cfg(unix)]

mod bash;
mod generic;
mod others;
mod recordings;
mod rig;
