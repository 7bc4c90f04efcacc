//! Options that several examples take.

#![allow(dead_code, reason = "each example uses a part")]

use std::path::Path;
use std::time::Duration;

use ptyfence::{BoxError, Profile};

pub fn seconds(text: &str) -> Result<Duration, BoxError> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// A built-in profile by its name, or else a TOML file.
pub fn profile(name: &str) -> ptyfence::Result<Profile> {
    let is_builtin = Profile::builtin_names().any(|builtin| builtin == name);
    let is_file = !is_builtin && (name.contains(['.', '/', '\\']) || Path::new(name).exists());
    if is_file { Profile::load(name) } else { Profile::builtin(name) }
}
