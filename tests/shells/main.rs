//! Shells and REPLs as people have them. `install`, beside this file, gets the programs.

#![cfg(target_os = "linux")]

mod cases;
mod following;
mod halfway;
mod hooks;
mod loading;
mod matrix;
mod repls;
mod shell;
mod silence;
#[path = "../support/mod.rs"]
mod support;
mod told;
mod waiting;
