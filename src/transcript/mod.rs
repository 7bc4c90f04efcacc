//! The agent's own log of its conversation: finds the file, and turns its rows into [`Exchange`]s.
//!
//! This module only reads. The agent's tools can write the file, so every size is capped and no content is trusted to
//! be well formed. The fence decides which turn an exchange belongs to.

mod bookmark;
mod conversation;
mod document;
mod exchange;
mod given;
mod hooks;
mod json;
mod lines;
mod locate;
mod reader;
mod rules;
mod source;
mod spec;
#[cfg(feature = "sqlite")]
mod sqlite;
mod template;

pub use bookmark::{Bookmark, Place};
pub(crate) use conversation::Conversation;
pub use exchange::{CallState, ConversationId, Exchange, ExchangeId, Part, RecordedCall, RecordedEnd, Tie, reply_of};
pub(crate) use given::GivenFile;
pub(crate) use json::parse_row;
pub use locate::Subject;
pub use reader::{FollowedConversation, TranscriptReader, Update};
pub(crate) use rules::{Conditions, Rule, facts_of};
pub(crate) use spec::FileSpec;
