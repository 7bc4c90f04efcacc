//! Which profile a command line calls for.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::{IntegrationSpec, Profile, builtin};

/// Whether `serves` holds for the file's name, with or without a version or an extension at its end.
fn is_named(program: &OsStr, serves: impl Fn(&str) -> bool) -> bool {
    let file = Path::new(program).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    // A login shell's name starts with a dash.
    let file = file.trim_start_matches('-');
    let stem = [".exe", ".cmd", ".bat"].iter().find_map(|extension| file.strip_suffix(extension)).unwrap_or(file);
    serves(stem) || serves(stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-'))
}

/// The first of the host's `own` profiles that names `program`, else the built-in one that does.
pub(super) fn named(program: &OsStr, own: &[Profile]) -> Option<Profile> {
    let builtin = || {
        builtin::ALL
            .iter()
            .find(|it| is_named(program, |name| it.programs().iter().any(|own| own == name)))?
            .profile()
            .ok()
    };
    own.iter().find(|profile| profile.serves(program)).cloned().or_else(builtin)
}

impl Profile {
    pub(crate) fn serves(&self, program: &OsStr) -> bool {
        is_named(program, |name| self.spec().programs.iter().any(|own| own.eq_ignore_ascii_case(name)))
    }

    /// The profile of a running process. An interpreter that runs a script is that script.
    pub(crate) fn for_process(command: &[OsString], own: &[Self]) -> Option<Self> {
        let (program, args) = command.split_first()?;
        let profile = named(program, own)?;
        let runs_a_script = profile.spec().runs_scripts && !profile.spec().integration.is_interactive(args);
        match args.iter().find(|arg| !arg.as_encoded_bytes().starts_with(b"-")).filter(|_| runs_a_script) {
            Some(script) => named(script, own).filter(|it| !it.spec().runs_scripts),
            None => Some(profile),
        }
    }

    internal! {
        fn integration(&self) -> &IntegrationSpec {
            &self.spec().integration
        }
    }

    pub(crate) fn follows(&self) -> bool {
        self.spec().follow
    }
}
