//! The file from which one runtime's shell loads its script.

use std::fs;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::profile::Replaced;
use crate::transport::{Launch, create_private_folder};
use crate::{Profile, RuntimeId, ids};

/// It lies in a folder of its own, which only this user can open, until the runtime ends.
#[derive(Clone, Serialize, Deserialize)]
pub struct Script {
    path: PathBuf,
    pub secret: u64,
    pub replaced: Replaced,
}

impl Script {
    /// Writes the script, and gives a launch that loads it. `None` unless `launch` starts the profile's shell for a person.
    pub fn offer(profile: &Profile, launch: &Launch, runtime: RuntimeId) -> io::Result<Option<(Self, Launch)>> {
        let (integration, secret) = (profile.integration(), ids::random().map_err(io::Error::other)? as u64);
        let folder = std::path::absolute(std::env::temp_dir())?.join(format!("ptyfence-{runtime}-script"));
        let ((path, text), mut launch) = (integration.script(&folder, secret), launch.clone());
        let is_the_shell = profile.serves(&launch.program);
        let Some(replaced) = is_the_shell.then(|| integration.apply(&mut launch, &path)).flatten() else {
            return Ok(None);
        };
        create_private_folder(&folder)?;
        let script = Self { path, secret, replaced };
        fs::write(&script.path, text).inspect_err(|_| script.remove())?;
        Ok(Some((script, launch)))
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.path);
        let _ = self.path.parent().map(fs::remove_dir);
    }
}
