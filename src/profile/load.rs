//! TOML text to a [`Profile`], or to an error with file, line and cause.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use toml::de::DeTable;
use toml::{Spanned, Table, Value};

use super::spec::{Framing, Spec};
use super::{Compiled, DriveSettings, EndRule, KeyName, Profile, builtin, unplaced};
use crate::transcript::Rule;
use crate::{Error, Result};

const VERSION: i64 = 1;

/// The keys that are read first, because a newer version of the format may have changed all the others.
#[derive(Deserialize)]
pub struct Header {
    version: Option<Spanned<i64>>,
    extends: Option<Spanned<String>>,
    pub name: Option<String>,
    pub programs: Option<Vec<String>>,
}

impl Header {
    pub fn of(name: &str, text: &str) -> Result<Self> {
        File { name, text }.parse()
    }
}

struct File<'a> {
    name: &'a str,
    text: &'a str,
}

impl File<'_> {
    fn fault(&self, at: Option<Range<usize>>, cause: impl Into<String>) -> Error {
        let line = at.map(|at| self.text.bytes().take(at.start).filter(|&byte| byte == b'\n').count() + 1);
        Error::InvalidProfile { file: self.name.into(), line, cause: cause.into() }
    }

    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text).map_err(|error| self.fault(error.span(), error.message()))
    }

    /// Where a key is set, or failing that its table.
    fn span_of(&self, table: &str, key: &str) -> Option<Range<usize>> {
        let root = DeTable::parse(self.text).ok()?;
        let table = root.get_ref().get(table)?;
        Some(table.get_ref().get(key).unwrap_or(table).span())
    }

    /// The file's keys for this system, laid over those of the profile that it extends.
    fn flatten(&self) -> Result<Table> {
        let header: Header = self.parse()?;
        let version = header.version.ok_or_else(|| self.fault(Some(0..0), "a profile starts with `version = 1`"))?;
        if *version.get_ref() != VERSION {
            let cause = format!(
                "this is a version {} profile, and this release of ptyfence reads version {VERSION}",
                version.get_ref()
            );
            return Err(self.fault(Some(version.span()), cause));
        }
        let mut own: Table = self.parse()?;
        if let Some(Value::Table(mut systems)) = own.remove("systems")
            && let Some(Value::Table(here)) = systems.remove(std::env::consts::OS)
        {
            overlay(&mut own, here);
        }
        let Some(base) = header.extends else { return Ok(own) };
        let base = builtin::named(base.get_ref()).map_err(|cause| self.fault(Some(base.span()), cause))?;
        let mut merged = File { name: base.name, text: base.text }.flatten()?;
        overlay(&mut merged, own);
        merged.remove("extends");
        Ok(merged)
    }
}

fn overlay(base: &mut Table, own: Table) {
    for (key, value) in own {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(own)) => overlay(base, own),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

/// A file's name for messages, and its text.
pub fn read(path: &Path) -> Result<(String, String)> {
    let file = path.display().to_string();
    let text = std::fs::read_to_string(path).map_err(|error| unplaced(&file, format!("cannot be read: {error}")))?;
    Ok((file, text))
}

pub fn compile(name: &str, text: &str) -> Result<Profile> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let file = File { name, text: &text };
    let table = file.flatten()?;
    // Merged values have no line number, so the file is first parsed alone to locate its errors.
    let mut spec: Spec = file.parse()?;
    if spec.extends.is_some() || !spec.systems.is_empty() {
        spec = table.clone().try_into().map_err(|error| file.fault(None, error.message()))?;
    }
    if let Some((table, key, cause)) = spec.fault() {
        return Err(file.fault(file.span_of(table, key), cause));
    }
    let env = spec.env.clone().into_iter().collect();
    Ok(Profile(Arc::new(Compiled { drive_settings: drive_settings(&spec), env, table, spec })))
}

fn drive_settings(spec: &Spec) -> DriveSettings {
    let millis = |count: u32| Duration::from_millis(count.into());
    DriveSettings {
        enter_delay: millis(spec.timing.enter_delay_ms),
        idle_after: millis(spec.timing.idle_after_ms),
        turn_grace: millis(spec.timing.turn_grace_ms),
        after_enter: millis(spec.timing.after_enter_ms),
        dialog_delay: millis(spec.timing.dialog_delay_ms),
        interrupt: KeyName::keys(&spec.keys.interrupt),
        submit: spec.keys.submit.map(|key| key.0),
        insert: KeyName::keys(&spec.keys.insert),
        probe: spec.keys.probe.first().zip(spec.keys.probe.get(1)).map(|(there, back)| (there.0, back.0)),
        steer: spec.steer,
        shell: spec.shell,
        asks_terminal: spec.line.asks_terminal,
        one_shot: spec.headless.framing == Framing::Eof,
        marks_turn_end: spec.headless.turn_end.is_set(),
        end_rule: match (&spec.boxed, &spec.transcript_file) {
            (Some(_), Some(_)) => EndRule::RequireEvidence,
            (Some(boxed), None) if boxed.transcript.done.is_set() || boxed.status.idle.is_set() => {
                EndRule::PreferEvidence
            }
            _ => EndRule::Infer,
        },
        shows_interruptions: spec.boxed.as_ref().is_some_and(|boxed| boxed.transcript.interrupted.is_set()),
        records_ends: spec.transcript_file.as_ref().is_some_and(|file| file.rows.iter().any(Rule::ends_a_turn)),
        hides_rewrites: spec.transcript_file.as_ref().is_some_and(|file| file.hooks.hidden),
    }
}
