//! What a program answered.

use crate::Private;

/// The source of what is known about a program's turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Witness {
    /// The screen alone. Text is as the program drew it: wrapped, rendered, and with the rows of its tools.
    #[default]
    Screen,
    /// The program itself, in its transcript file or, if it is headless, on its standard output.
    Agent,
}

/// A tool that the model asked to run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ToolCall {
    /// The agent's name for the tool.
    pub name: Private<String>,
    /// The call's arguments as the agent recorded them: JSON, unless the tool takes free text.
    pub input: Private<String>,
    /// Whether the agent has recorded that the call was declined.
    #[cfg_attr(feature = "serde", serde(default))]
    pub declined: bool,
}

/// A program's answer to one turn.
///
/// ```no_run
/// # use std::time::Duration;
/// use ptyfence::{SessionManager, SessionSpec, Witness};
///
/// # let manager = SessionManager::new();
/// let agent = manager.spawn(SessionSpec::new("claude"))?;
/// manager.wait_ready(&agent, Duration::from_secs(30))?;
/// let receipt = manager.submit_guarded(&agent, "list the tests as JSON")?;
/// let reply = manager.wait_turn(&agent, receipt.turn, Duration::from_secs(600))?.reply;
/// if reply.source == Witness::Agent && !reply.truncated {
///     println!("after {} tool calls: {}", reply.tool_calls.len(), *reply.final_message);
/// }
/// # Ok::<(), ptyfence::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Reply {
    /// From the agent: every message of the model's, exactly, with a blank line between two. From the screen: what is
    /// visible of the turn, and what the capped history of the main screen still has.
    pub text: Private<String>,
    /// Whether a part of the reply is missing, usually its start.
    pub truncated: bool,
    /// The last message alone. Where messages cannot be told apart, as in a shell, it is all of `text`.
    #[cfg_attr(feature = "serde", serde(default))]
    pub final_message: Private<String>,
    /// The model's tool calls, in order. A reply that was read from the screen has none.
    #[cfg_attr(feature = "serde", serde(default))]
    pub tool_calls: Vec<ToolCall>,
    /// Where the reply came from.
    #[cfg_attr(feature = "serde", serde(default))]
    pub source: Witness,
}

impl Reply {
    /// A reply of one message, read from the screen.
    pub(crate) fn plain(text: String, truncated: bool) -> Self {
        Self { final_message: text.clone().into(), text: text.into(), truncated, ..Self::default() }
    }
}
