//! The `[integration]` table: how a shell is started so that it loads a script. `docs/integration.md` has the keys.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::profile::{Pattern, builtin};
use crate::screen::signature;
use crate::transport::Launch;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IntegrationSpec {
    /// The name of a built-in script, unless `text` is one of the profile's own.
    script: Option<String>,
    text: Option<String>,
    /// The name under which the shell looks for it.
    file: Option<String>,
    /// The arguments that leave the shell interactive.
    options: Pattern,
    options_with_value: Pattern,
    /// An `OPTION VALUE` or a `NAME=value` with which the script is not loaded.
    unless: Pattern,
    ways: Vec<Way>,
}

/// One way to make the shell load the script.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Way {
    when: Pattern,
    unless: Pattern,
    unless_system: Option<String>,
    /// An option that the script carries out in the shell's place.
    takes: Pattern,
    args: Vec<String>,
    env: BTreeMap<String, String>,
}

/// What a launch had before it was made to load a script.
#[derive(Clone, Serialize, Deserialize)]
pub struct Replaced {
    args: Vec<OsString>,
    env: Vec<(OsString, Option<OsString>)>,
}

/// An option, and its value if it takes one.
type Given<'a> = (&'a str, Option<&'a OsString>);

impl IntegrationSpec {
    pub fn fault(&self) -> Option<(&'static str, &'static str)> {
        let is_plain_name = |name: &String| Path::new(name).file_name().is_some_and(|file| file == name.as_str());
        if !self.ways.is_empty() && self.source().is_none() {
            Some(("script", "`[integration]` needs `text`, or the name of a built-in `script`"))
        } else {
            self.file.iter().any(|name| !is_plain_name(name)).then_some(("file", "`file` is a name, with no folder"))
        }
    }

    fn source(&self) -> Option<&str> {
        self.text.as_deref().or_else(|| builtin::script(self.script.as_deref()?))
    }

    /// `None` if an argument is no option of an interactive shell's.
    fn options_in<'a>(&self, args: &'a [OsString]) -> Option<Vec<Given<'a>>> {
        let (mut args, mut given) = (args.iter(), Vec::new());
        while let Some(option) = args.next() {
            given.push(match option.to_str()? {
                option if self.options_with_value.is_match(option) => (option, Some(args.next()?)),
                option => (self.options.is_match(option).then_some(option)?, None),
            });
        }
        Some(given)
    }

    pub fn is_interactive(&self, args: &[OsString]) -> bool {
        self.options_in(args).is_some()
    }

    /// The path in `folder` that the script must have, and its text.
    pub fn script(&self, folder: &Path, secret: u64) -> (PathBuf, String) {
        let text = self.source().unwrap_or_default().replace("@SIGNATURE@", &signature(secret));
        (folder.join(self.file.as_deref().unwrap_or("script")), text)
    }

    /// Makes `launch` load the file `script`. `None`, with no change, if no way fits its arguments.
    pub fn apply(&self, launch: &mut Launch, script: &Path) -> Option<Replaced> {
        let given = self.options_in(&launch.args)?;
        let options = given.iter().filter_map(|(option, value)| Some(format!("{option} {}", (*value)?.display())));
        let variables = launch.env.iter().map(|(name, value)| format!("{}={}", name.display(), value.display()));
        let is_barred = options.chain(variables).any(|setting| self.unless.is_match(&setting));
        let way = self.ways.iter().find(|way| !is_barred && way.fits(&given))?;
        let (path, folder) = (script.to_str()?, script.parent()?.to_str()?);
        let fill = |text: &String| OsString::from(text.replace("{script}", path).replace("{folder}", folder));
        let mut args: Vec<_> = way.args.iter().map(fill).collect();
        let mut env = vec![("PTYFENCE_SCRIPT".into(), script.into())];
        for (option, value) in given {
            if way.takes.is_match(option) {
                env.push(("PTYFENCE_TAKEN".into(), value.cloned().unwrap_or(option.into())));
            } else {
                args.extend([option.into()].into_iter().chain(value.cloned()));
            }
        }
        for (name, value) in &way.env {
            let was = launch.variable(name);
            env.extend(was.map(|was| (format!("PTYFENCE_WAS_{name}").into(), was.into())));
            env.push((name.into(), fill(value)));
        }
        let env =
            env.into_iter().map(|(name, value): (OsString, _)| (name.clone(), launch.set_variable(name, Some(value))));
        let env = env.collect();
        Some(Replaced { args: std::mem::replace(&mut launch.args, args), env })
    }
}

impl Way {
    fn fits(&self, given: &[Given]) -> bool {
        let has = |pattern: &Pattern| given.iter().any(|(option, _)| pattern.is_match(option));
        (!self.when.is_set() || has(&self.when))
            && !has(&self.unless)
            && self.unless_system.as_deref() != Some(std::env::consts::OS)
    }
}

impl Replaced {
    #[cfg(all(unix, feature = "tmux"))]
    pub fn restore(&self, launch: &mut Launch) {
        launch.args.clone_from(&self.args);
        self.env.iter().rev().for_each(|(name, value)| drop(launch.set_variable(name.clone(), value.clone())));
    }
}
