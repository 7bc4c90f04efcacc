//! The line reader against real programs.

#![cfg(unix)]

mod bash;
mod drafts;
mod generic;
mod managed;
mod others;
mod recordings;
mod rig;
