//! What a networked host needs, and what it is told of a program's state, through the public API.
#![cfg(unix)]

#[cfg(feature = "sqlite")]
mod crash;
mod shell;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(feature = "tmux")]
mod tmux;
