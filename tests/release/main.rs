//! Keeps later commits compatible with release f23b900.
//!
//! That release wrote everything in `samples/`. Never make them anew.

#![cfg(unix)]

mod flags;
mod formats;
#[cfg(feature = "tmux")]
mod held;
mod host;
#[cfg(feature = "serde")]
mod json;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};

/// That of the session in `tmux.conf`, which the keys in `ledger.sqlite` went to.
#[cfg(any(feature = "sqlite", feature = "tmux"))]
const RUNTIME: &str = "f57950a7612291a0e1c87647568bc3aa";

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release/samples").join(name)
}

fn read_sample(name: &str) -> String {
    std::fs::read_to_string(sample(name)).unwrap()
}
