//! Whether the agent may have a hook that rewrites a tool call, after the file has recorded the call.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::template::Template;
use crate::profile::Pattern;
use crate::transport::read_small_file;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HooksSpec {
    /// How a settings file, an argument or `NAME=value` shows such a hook, or a source of hooks that is not read.
    pub pattern: Pattern,
    /// Globs, as in `files`. Each one whose variables are set is used.
    pub files: Vec<Template>,
    /// Globs for the working folder and each folder above it.
    pub project_files: Vec<String>,
    /// Whether a dialog shows the call as it was before such a hook.
    pub hidden: bool,
}

impl HooksSpec {
    /// `globs` are `files`, filled in. A file that is there and cannot be read counts as a hook.
    pub fn are_set(&self, globs: Vec<String>, cwd: &Path, command: &[String], env: &[(OsString, OsString)]) -> bool {
        let folders = cwd.ancestors().map(|folder| PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy())));
        let in_projects = folders.flat_map(|folder| self.project_files.iter().map(move |name| folder.join(name)));
        let globs = globs.into_iter().chain(in_projects.map(|glob| glob.to_string_lossy().into_owned()));
        let mut files =
            globs.flat_map(|glob| glob::glob(&glob).into_iter().flatten().flatten()).filter(|it| !it.is_dir());
        command.iter().any(|argument| self.pattern.is_match(argument))
            || env.iter().any(|(name, value)| self.pattern.is_match(&format!("{}={}", name.display(), value.display())))
            || files.any(|file| read_small_file(&file).map_or(true, |text| self.pattern.is_match(&text)))
    }
}
