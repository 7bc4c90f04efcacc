//! What the next host needs to know, kept in the pane's options.

use std::ffi::OsString;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::Held;
use crate::transport::Launch;
use crate::{SessionHandle, Size};

#[derive(Serialize, Deserialize)]
struct Record {
    session: String,
    runtime: String,
    note: String,
    program: OsString,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    cwd: OsString,
}

pub const GROUP_FORMAT: &str = "#{@ptyfence-group}";

pub const ADOPTIONS_FORMAT: &str = "#{@ptyfence-adoptions}";

pub fn store_adoptions(pane: &str, count: u32) -> String {
    format!("set-option -p -t {pane} @ptyfence-adoptions {count}")
}

pub fn store_group(pane: &str, group: Option<u32>) -> String {
    format!("set-option -p -t {pane} @ptyfence-group '{}'", group.map(|group| group.to_string()).unwrap_or_default())
}

/// The commands that record `held` as the runtime of the process now in `pane`.
pub fn store(pane: &str, held: &Held, launch: &Launch) -> std::io::Result<String> {
    let Launch { program, args, env, cwd, .. } = launch.clone();
    let (session, runtime) = (held.handle.session().to_string(), held.handle.runtime().to_string());
    let record = Record { session, runtime, note: held.note.clone(), program, args, env, cwd: cwd.into() };
    let record = BASE64_STANDARD.encode(serde_json::to_vec(&record)?);
    Ok(format!(
        "set-option -p -t {pane} @ptyfence '{record}' ; set-option -pF -t {pane} @ptyfence-pid '#{{pane_pid}}' ; \
         {} ; {} ; {}",
        super::input_state::store(pane, Default::default()),
        store_group(pane, None),
        store_adoptions(pane, 0),
    ))
}

/// A pane that has a record.
pub struct Entry {
    pub pane: String,
    pub pid: u32,
    /// Whether the process is not the one that was recorded.
    pub respawned: bool,
    pub held: Held,
    pub launch: Launch,
}

impl Entry {
    pub const FORMAT: &str = "#{pane_id} #{pane_pid} #{@ptyfence-pid} #{pane_width}x#{pane_height} #{@ptyfence}";

    pub fn parse(line: &str) -> Option<Self> {
        let [pane, pid, recorded_pid, size, record] = *line.split(' ').collect::<Vec<_>>() else { return None };
        let Record { session, runtime, note, program, args, env, cwd } =
            serde_json::from_slice(&BASE64_STANDARD.decode(record).ok()?).ok()?;
        Some(Self {
            pane: pane.into(),
            pid: pid.parse().ok()?,
            respawned: pid != recorded_pid,
            held: Held { handle: SessionHandle::new(session, runtime.parse().ok()?), note },
            launch: Launch { program, args, env, cwd: cwd.into(), size: size.parse::<Size>().ok()? },
        })
    }
}
