//! A transcript path that the library chooses, for an agent that writes a usable transcript only when told where.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::spec::GivenSpec;
use crate::transport::{Launch, create_private_folder, read_small_file};
use crate::{Profile, RuntimeId};

/// A file in a folder of its own, which only this user can open.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct GivenFile(PathBuf);

impl GivenFile {
    /// Makes the folder and sets the variable, unless the profile names no variable or the user has chosen a path.
    pub fn offer(profile: &Profile, launch: &mut Launch, runtime: RuntimeId) -> io::Result<Option<Self>> {
        let spec = profile.transcript_file().and_then(|spec| spec.given.as_ref());
        let Some(spec) = spec.filter(|spec| !is_chosen(spec, launch)) else { return Ok(None) };
        let folder = std::path::absolute(std::env::temp_dir())?.join(format!("ptyfence-{runtime}"));
        create_private_folder(&folder)?;
        let file = folder.join("transcript");
        launch.env.push((spec.variable.clone().into(), file.clone().into()));
        Ok(Some(Self(file)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Removes the file, and its folder if that is then empty.
    pub fn remove(&self) {
        let _ = fs::remove_file(&self.0);
        let _ = self.0.parent().map(fs::remove_dir);
    }
}

fn is_chosen(spec: &GivenSpec, launch: &Launch) -> bool {
    let variable = |wanted: &str| launch.env.iter().find(|(name, _)| name == wanted).map(|(_, value)| Path::new(value));
    let folders = launch.cwd.ancestors().chain(variable("HOME")).chain(variable("USERPROFILE"));
    let mut settings = folders.flat_map(|folder| spec.settings.iter().map(move |name| folder.join(name)));
    variable(&spec.variable).is_some()
        || launch.args.iter().any(|arg| spec.unless.is_match(&arg.to_string_lossy()))
        || settings.any(|file| read_small_file(&file).is_ok_and(|text| spec.unless.is_match(&text)))
}
