//! What the manager has tmux keep for the next host, beside the command and the runtime.

use serde::{Deserialize, Serialize};

use super::script::Script;
use super::session::State;
use crate::transcript::GivenFile;
use crate::transport::Held;
use crate::{Error, Profile, Result, SessionHandle, WaitReason};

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
    #[serde(default)]
    pub script: Option<Script>,
    #[serde(default)]
    pub skips_script: bool,
    #[serde(default)]
    pub follows: bool,
    #[serde(default)]
    pub followed_profiles: Vec<String>,
}

impl Handover {
    pub fn new(state: &State) -> Self {
        let core = &state.core;
        // No function can be stored, and the rules that stand behind a permission policy must not act without it.
        let rules =
            core.policy().rules.iter().filter(|rule| !core.policy().decides || rule.kind != WaitReason::Permission);
        let answers = rules.map(|rule| (rule.kind, rule.label.clone())).collect();
        Self {
            version: VERSION,
            profile: state.profile.source(),
            answers,
            ignores_transcript: !core.may_read_transcript(),
            given: state.given.clone(),
            script: state.script.clone(),
            skips_script: !state.loads_script,
            follows: state.follow.is_on,
            followed_profiles: state.follow.profiles.iter().map(Profile::source).collect(),
        }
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
