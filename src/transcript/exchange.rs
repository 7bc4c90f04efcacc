//! One prompt and what the agent recorded in answer: plain data, for the fence.

use std::sync::Arc;
use std::time::SystemTime;

use crate::{Digest, Reply, ToolCall, Witness};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ConversationId(pub u64);

/// The same for every reader of the file in one host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ExchangeId(pub u64);

/// What shows that a conversation is the session's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tie {
    /// Nothing yet: it is where the agent keeps them, and may be another process's.
    #[default]
    Unproven,
    /// The process names it, or holds it open.
    Process,
    /// The library chose its path, and told only this process.
    Private,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Part {
    /// A message of its own.
    Text(Arc<str>),
    /// It goes on from the text before it, if there is one.
    MoreText(Arc<str>),
    Tool(Arc<ToolCall>),
}

#[derive(Clone, PartialEq, Eq)]
pub enum RecordedEnd {
    Finished,
    /// The agent usually stops here, and writes no row to say so.
    Likely,
    Interrupted,
    /// With the agent's own message.
    Failed(Arc<str>),
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Exchange {
    pub id: ExchangeId,
    pub conversation: ConversationId,
    pub tie: Tie,
    /// The text, and its [`prompt_digest`](crate::Profile::prompt_digest). Work that the agent began by itself has none.
    pub prompt: Option<(Arc<str>, Digest)>,
    /// When the agent made its first row, which can be well before it wrote it.
    pub began: Option<SystemTime>,
    pub parts: Vec<Part>,
    pub end: Option<RecordedEnd>,
    /// Whether its start lies before the part of the file that was read.
    pub lacks_start: bool,
    /// Whether a row of it could not be read, or it has outgrown the cap.
    pub is_damaged: bool,
}

impl Exchange {
    pub fn has_prompt(&self, digest: Digest) -> bool {
        self.prompt.as_ref().is_some_and(|(_, recorded)| *recorded == digest)
    }

    /// Agents give times in whole milliseconds, so one within the same millisecond is not before.
    pub fn began_before(&self, time: SystemTime) -> bool {
        self.began.is_some_and(|began| time.duration_since(began).is_ok_and(|lead| lead.as_millis() > 0))
    }

    /// Its last part, if that is something that the model said.
    pub fn last_text(&self) -> Option<&str> {
        match self.parts.last()? {
            Part::Text(text) | Part::MoreText(text) => Some(text),
            Part::Tool(_) => None,
        }
    }

    pub fn ends_in_text(&self) -> bool {
        self.last_text().is_some()
    }
}

/// The reply to a turn that is made of `exchanges`.
pub fn reply_of(exchanges: &[Arc<Exchange>]) -> Reply {
    let (mut messages, mut tool_calls) = (Vec::<String>::new(), Vec::new());
    for exchange in exchanges {
        let mut follows_text = false;
        for part in &exchange.parts {
            match (part, messages.last_mut()) {
                (Part::MoreText(text), Some(message)) if follows_text => message.push_str(text),
                (Part::Text(text) | Part::MoreText(text), _) => messages.push(text.to_string()),
                (Part::Tool(call), _) => tool_calls.push(ToolCall::clone(call)),
            }
            follows_text = !matches!(part, Part::Tool(_));
        }
    }
    messages.retain(|message| !message.trim().is_empty());
    // A first line keeps its indent.
    let trimmed = |text: &str| text.trim_end().trim_start_matches(['\r', '\n']).to_owned();
    Reply {
        text: trimmed(&messages.join("\n\n")).into(),
        truncated: exchanges.first().is_some_and(|first| first.lacks_start) || exchanges.iter().any(|it| it.is_damaged),
        final_message: messages.last().map(|last| trimmed(last)).unwrap_or_default().into(),
        tool_calls,
        source: Witness::Agent,
    }
}
