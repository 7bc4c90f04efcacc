//! A host's own profiles, beside the built-in ones.

use std::ffi::OsStr;
use std::path::Path;
use std::{fs, io};

use super::load::{self, Header};
use super::{Profile, builtin, programs, unplaced};
use crate::Result;

/// Profiles that add to the built-in ones or replace them. The default has none of its own.
///
/// ```
/// use ptyfence::{Profiles, SessionManager};
///
/// # let folder = tempfile::tempdir()?;
/// # let folder = folder.path();
/// std::fs::write(folder.join("claude.toml"), "version = 1\nextends = 'claude'\ntiming.enter_delay_ms = 50")?;
/// std::fs::write(folder.join("my-fork.toml"), "version = 1\nextends = 'codex'")?;
/// let profiles = Profiles::load(folder)?;
/// assert_eq!(profiles.for_program("/usr/bin/my-fork").name(), "my-fork");
/// let manager = SessionManager::builder().profiles(profiles).build();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Profiles(Vec<Profile>);

impl Profiles {
    /// Blocks to read each `*.toml` file in `folder`, but for hidden ones.
    ///
    /// A profile with no `name` has its file's. With no `programs`, it serves those of the built-in profile of that
    /// name, or else the program of that name. Fails with `InvalidProfile` if any file is bad, or if two claim the same
    /// name or program.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        let unreadable = |error| unplaced(&folder.as_ref().display().to_string(), format!("cannot be read: {error}"));
        let listed = fs::read_dir(&folder).and_then(|files| files.map(|file| Ok(file?.path())).collect());
        let mut paths: Vec<_> = listed.map_err(|error: io::Error| unreadable(error))?;
        paths.sort();
        let mut own: Vec<(&Path, Profile)> = Vec::new();
        for path in paths.iter().filter(|path| is_a_profile(path)) {
            let profile = named_after_its_file(path)?;
            if let Some((other, claim)) = own.iter().find_map(|(other, it)| Some((other, shared_claim(it, &profile)?)))
            {
                let cause = format!("{} has {claim} too; keep one of them", other.display());
                return Err(unplaced(&path.display().to_string(), cause));
            }
            own.push((path, profile));
        }
        Ok(Self(own.into_iter().map(|(_, profile)| profile).collect()))
    }

    /// The folder's profile of that name, else the built-in one. Fails with `InvalidProfile`.
    pub fn get(&self, name: &str) -> Result<Profile> {
        self.0.iter().find(|own| own.name() == name).cloned().map_or_else(|| Profile::builtin(name), Ok)
    }

    /// As [`Profile::for_program`], with the folder's profiles first.
    pub fn for_program(&self, program: impl AsRef<OsStr>) -> Profile {
        // A test compiles every built-in. The empty profile reads nothing as ready.
        let found = programs::named(program.as_ref(), &self.0).or_else(|| self.get(builtin::FALLBACK).ok());
        found.unwrap_or_else(Profile::empty)
    }

    /// The folder's own profiles, in the order of their files' names.
    pub fn own(&self) -> &[Profile] {
        &self.0
    }
}

/// Editors and file managers leave hidden files with the same extension.
fn is_a_profile(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// `name` and `programs` are not inherited, or a profile for a fork would take over the program that it extends.
fn named_after_its_file(path: &Path) -> Result<Profile> {
    let (file, text) = load::read(path)?;
    let (mut table, header) = (load::compile(&file, &text)?.0.table.clone(), Header::of(&file, &text)?);
    let name = header.name.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into());
    let replaced = builtin::named(&name).map(|builtin| builtin.programs().to_vec());
    let programs = header.programs.or(replaced.ok()).unwrap_or_else(|| vec![name.clone()]);
    table.extend([("programs".into(), programs.into()), ("name".into(), name.into())]);
    load::compile(&file, &table.to_string())
}

fn shared_claim(one: &Profile, other: &Profile) -> Option<String> {
    let program = one.spec().programs.iter().find(|program| other.spec().programs.contains(program));
    let name = (one.name() == other.name()).then(|| format!("the name `{}`", one.name()));
    name.or_else(|| program.map(|program| format!("the program `{program}`")))
}
