//! One prompt and what the agent recorded in answer: plain data, for the fence.

use std::sync::Arc;
use std::time::SystemTime;

use crate::{Digest, Reply, ToolCall, Witness};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ConversationId(pub u64);

/// Every reader of the file in one host gives an exchange the same id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ExchangeId(pub u64);

/// The evidence that a conversation is the session's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tie {
    /// None yet: the file is where the agent keeps its conversations, but may be another process's.
    #[default]
    Unproven,
    /// The process names the file, or holds it open.
    Process,
    /// The library chose the file's path, and told only this process.
    Private,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Part {
    /// A message of its own.
    Text(Arc<str>),
    /// Continues the text before it, if there is one.
    MoreText(Arc<str>),
    Tool(Arc<ToolCall>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallState {
    Pending,
    /// It has a result, or a later row has given its id other arguments.
    Over,
    Declined,
}

/// A tool call that has an id, by which its result is found.
#[derive(Clone, PartialEq, Eq)]
pub struct RecordedCall {
    pub id: Arc<str>,
    pub call: Arc<ToolCall>,
    pub state: CallState,
}

#[derive(Clone, PartialEq, Eq)]
pub enum RecordedEnd {
    Finished,
    /// The agent usually stops here, and writes no row to say so.
    Likely,
    Interrupted,
    /// Holds the agent's own error message.
    Failed(Arc<str>),
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Exchange {
    pub id: ExchangeId,
    pub conversation: ConversationId,
    pub tie: Tie,
    /// The text, and its [`prompt_digest`](crate::Profile::prompt_digest). Work that the agent began by itself has none.
    pub prompt: Option<(Arc<str>, Digest)>,
    /// When the agent created the exchange's first row, which can be well before the row reached the file.
    pub began: Option<SystemTime>,
    pub parts: Vec<Part>,
    /// Every call that a row has ever held. A row that is written again takes none away.
    pub calls: Vec<RecordedCall>,
    pub end: Option<RecordedEnd>,
    /// Whether the exchange starts before the part of the file that was read.
    pub lacks_start: bool,
    /// Whether one of its rows could not be read, or the exchange has outgrown the size cap.
    pub is_damaged: bool,
}

impl Exchange {
    pub fn has_prompt(&self, digest: Digest) -> bool {
        self.prompt.as_ref().is_some_and(|(_, recorded)| *recorded == digest)
    }

    /// Agents give times in whole milliseconds,
    /// so a start less than a millisecond before `time` does not count as before.
    pub fn began_before(&self, time: SystemTime) -> bool {
        self.began.is_some_and(|began| time.duration_since(began).is_ok_and(|lead| lead.as_millis() > 0))
    }

    /// The last part, if that is something that the model said.
    pub fn last_text(&self) -> Option<&str> {
        match self.parts.last()? {
            Part::Text(text) | Part::MoreText(text) => Some(text),
            Part::Tool(_) => None,
        }
    }

    pub fn declined_calls(&self) -> impl Iterator<Item = &Arc<ToolCall>> {
        self.calls.iter().filter(|it| it.state == CallState::Declined).map(|it| &it.call)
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
                (Part::Tool(call), _) => {
                    let declined = exchange.declined_calls().any(|declined| Arc::ptr_eq(declined, call));
                    tool_calls.push(ToolCall { declined, ..ToolCall::clone(call) });
                }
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
