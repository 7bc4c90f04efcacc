//! Where a transcript file stood before an Enter, so that what came next can be found again.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Proof;

/// A ledger record has a fixed size. This much of it is for a place's file and conversation names, as JSON.
const MAX_NAME_BYTES: usize = 480;

/// The end of one conversation's rows, as last read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    /// The conversation's name, if several conversations share the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// How much of the file had been read: bytes, or for a database the positions of its query.
    pub length: u64,
}

impl Place {
    pub fn fits_a_record(&self) -> bool {
        serde_json::to_string(&(&self.file, &self.conversation)).is_ok_and(|names| names.len() <= MAX_NAME_BYTES)
    }
}

/// A bookmark holds no prompt text. A ledger record stores it in this same form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    /// `None` if the agent had yet to make its file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    pub at: SystemTime,
    /// How many hosts had the runtime before this one.
    pub host: u32,
    /// Whether the host lived to finish the submission's call. If so, that host may have written more input since,
    /// which no other host knows of.
    pub call_ended: bool,
    pub proof: Proof,
}
