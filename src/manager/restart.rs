//! How a session's program is started again.

use std::ffi::{OsStr, OsString};
use std::fmt;

use super::session::State;
use crate::{Error, Result};

/// What is to differ when a program is started again, for [`restart_with`](crate::SessionManager::restart_with).
#[derive(Clone, Default)]
#[must_use]
pub struct Restart {
    args: Option<Vec<OsString>>,
    resumes: bool,
}

impl Restart {
    /// The same command, in a new conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces all of the program's arguments, for this start and later ones.
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self { args: Some(args.into_iter().map(|arg| arg.as_ref().into()).collect()), ..self }
    }

    /// Goes on with the conversation that the agent is in, by adding the profile's `resume` arguments for this start.
    pub fn resume(self) -> Self {
        Self { resumes: true, ..self }
    }

    /// The next runtime's arguments, and how many of the last only resume the conversation.
    pub(super) fn arguments(&self, state: &State) -> Result<(Vec<OsString>, usize)> {
        let (own, resumed_by) = state.launch.args.split_at(state.launch.args.len() - state.resuming_arguments);
        let mut arguments = self.args.clone().unwrap_or_else(|| own.to_vec());
        let count = arguments.len();
        match (self.resumes, resuming(state)) {
            (false, _) => {}
            (true, Ok(resuming)) => arguments.extend(resuming),
            // With no turn since it was resumed, the agent is still in that conversation.
            (true, Err(_)) if !resumed_by.is_empty() && !state.core.has_had_input() => {
                arguments.extend_from_slice(resumed_by)
            }
            (true, Err(error)) => return Err(error),
        }
        let resuming = arguments.len() - count;
        Ok((arguments, resuming))
    }
}

fn resuming(state: &State) -> Result<Vec<OsString>> {
    let template = state.core.profile().resume_arguments();
    if template.is_empty() {
        return Err(Error::NoConversation { why: "the profile has no `resume` arguments" });
    }
    // The agent's tools can write the file that the id comes from, so it must not be able to pass for a flag.
    let is_plain = |id: &&str| {
        id.starts_with(char::is_alphanumeric) && id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
    };
    let id = state.core.conversation().filter(is_plain);
    let fill = |argument: &String| match id {
        _ if !argument.contains("{id}") => Ok(argument.into()),
        Some(id) => Ok(argument.replace("{id}", id).into()),
        None => Err(Error::NoConversation { why: "no turn has shown which of the agent's conversations it is" }),
    };
    template.iter().map(fill).collect()
}

/// Leaves out the arguments, which may hold a prompt or a secret.
impl fmt::Debug for Restart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Restart").field("resumes", &self.resumes).finish_non_exhaustive()
    }
}
