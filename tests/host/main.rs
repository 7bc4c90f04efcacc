//! What a networked host needs, and what it is told of a program's state, through the public API.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod answers;
#[cfg(feature = "sqlite")]
mod busy_ledger;
mod common;
mod connections;
#[cfg(feature = "sqlite")]
mod crash;
mod deadlines;
mod dialogs;
#[cfg(target_os = "linux")]
mod document;
mod feeds;
#[cfg(all(feature = "tmux", target_os = "linux"))]
mod frozen;
#[cfg(feature = "async")]
mod futures;
mod headless;
mod health;
mod keys;
#[cfg(target_os = "linux")]
mod process;
mod queue;
mod reader_panics;
mod recordings;
#[cfg(target_os = "linux")]
mod requests;
mod restarts;
mod shell;
#[cfg(feature = "tmux")]
mod slow_holder;
#[cfg(feature = "sqlite")]
mod sqlite;
mod stages;
mod state;
#[cfg(feature = "tmux")]
mod tmux;
#[cfg(feature = "tmux")]
mod tmux_churn;
#[cfg(target_os = "linux")]
mod transcript;
mod turns;
mod viewers;
mod workers;
#[cfg(feature = "serde")]
mod wrap;
