//! What the manager has tmux keep for the next host, beside the command and the runtime.

use serde::{Deserialize, Serialize};

use crate::fence::Core;
use crate::transcript::GivenFile;
use crate::transport::Held;
use crate::{Error, Result, SessionHandle, WaitReason};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Handover {
    version: u32,
    pub profile: String,
    pub answers: Vec<(WaitReason, String)>,
    #[serde(default)]
    pub ignores_transcript: bool,
    #[serde(default)]
    pub given: Option<GivenFile>,
}

impl Handover {
    pub fn new(core: &Core, given: Option<GivenFile>) -> Self {
        // No function can be stored, and the rules that stand behind a permission policy must not act without it.
        let rules =
            core.policy().rules.iter().filter(|rule| !core.policy().decides || rule.kind != WaitReason::Permission);
        let answers = rules.map(|rule| (rule.kind, rule.label.clone())).collect();
        let (profile, ignores_transcript) = (core.profile().source(), !core.may_read_transcript());
        Self { version: VERSION, profile, answers, ignores_transcript, given }
    }

    pub fn store(&self, handle: &SessionHandle) -> Result<Held> {
        let note = serde_json::to_string(self).map_err(|error| Error::io(error.into()))?;
        Ok(Held { handle: handle.clone(), note })
    }

    pub fn load(held: &Held) -> Result<Self> {
        let handover = serde_json::from_str::<Self>(&held.note).ok().filter(|handover| handover.version == VERSION);
        handover.ok_or_else(|| Error::invalid("a newer ptyfence started this session; adopt it with that"))
    }
}
