//! Where a transcript file stood before an Enter, so that what came next can be found again.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Proof;

/// A ledger record has a fixed size, and this much of it is for a place's two names as JSON.
const MAX_NAME_BYTES: usize = 480;

/// The end of one conversation's rows, as last read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    /// Its name, in a file that several share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// In bytes, or for a database in the positions of its query.
    pub length: u64,
}

impl Place {
    pub fn fits_a_record(&self) -> bool {
        serde_json::to_string(&(&self.file, &self.conversation)).is_ok_and(|names| names.len() <= MAX_NAME_BYTES)
    }
}

/// It holds no text. This is also its stored form, in a ledger record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    /// `None` if the agent had yet to make its file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    pub at: SystemTime,
    /// How many hosts had the runtime before this one.
    pub host: u32,
    /// Whether the host lived to end the submission's call. It may then have written more input, which only it knows of.
    pub call_ended: bool,
    pub proof: Proof,
}
