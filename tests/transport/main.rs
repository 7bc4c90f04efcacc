//! The transports, driven through `Link` against real programs.

#![cfg(unix)]

mod ending;
mod probe;
mod process;
mod reactor;
