//! One key's entry, and its stored form.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::transcript::Bookmark;
use crate::{Digest, Error, Proof, Receipt, Result, RuntimeId};

const VERSION: u32 = 1;

/// How far a keyed submission is known to have got.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Recorded before the first byte. Enter has not been pressed, and the text may be in the composer.
    Writing,
    /// Recorded before Enter, and for text that was left to a person.
    Unknown,
    /// The program took the turn.
    Accepted(Receipt),
    /// It failed, and none of the text is left.
    NotSubmitted,
}

/// What a [`Ledger`](crate::Ledger) keeps for one key. A store of your own keeps it as [`to_json`](Self::to_json).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The SHA-256 of the text.
    pub sha256: Digest,
    /// The runtime that the text was meant for.
    pub runtime: RuntimeId,
    /// How far it got.
    pub phase: Phase,
    /// When the record last changed.
    pub at: SystemTime,
    /// Where the transcript file stood before Enter. It is kept only while the phase is `Unknown`.
    pub(crate) bookmark: Option<Bookmark>,
}

/// A record as it is stored. It is apart from the public types, so that they can grow without changing what is on disk.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    sha256: String,
    runtime: String,
    at: SystemTime,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bookmark: Option<Bookmark>,
    #[serde(flatten)]
    phase: StoredPhase,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "phase", rename_all = "snake_case")]
enum StoredPhase {
    Writing,
    Unknown,
    NotSubmitted,
    Accepted { turn: String, proof: Proof, submitted_at: SystemTime, presses: u32, queued: bool },
}

impl Record {
    /// The record as one line of versioned JSON. Fails with `InvalidInput` if a time lies before 1970.
    pub fn to_json(&self) -> Result<String> {
        let phase = match self.phase {
            Phase::Writing => StoredPhase::Writing,
            Phase::Unknown => StoredPhase::Unknown,
            Phase::NotSubmitted => StoredPhase::NotSubmitted,
            Phase::Accepted(Receipt { turn, proof, submitted_at, presses, queued, .. }) => {
                StoredPhase::Accepted { turn: turn.to_string(), proof, submitted_at, presses, queued }
            }
        };
        let (sha256, runtime) = (self.sha256.to_string(), self.runtime.to_string());
        serde_json::to_string(&Stored {
            version: VERSION,
            sha256,
            runtime,
            at: self.at,
            bookmark: self.bookmark.clone(),
            phase,
        })
        .map_err(|error| Error::invalid(format!("the ledger record cannot be stored: {error}")))
    }

    /// Reads [`to_json`](Self::to_json)'s text. Fails with `InvalidInput` if it is damaged or of a newer version.
    pub fn from_json(json: &str) -> Result<Self> {
        let stored: Stored = serde_json::from_str(json)
            .map_err(|error| Error::invalid(format!("the ledger record is damaged or too new: {error}")))?;
        if stored.version != VERSION {
            return Err(Error::invalid(format!("the ledger record has version {}; upgrade ptyfence", stored.version)));
        }
        let (sha256, runtime) = (stored.sha256.parse()?, stored.runtime.parse()?);
        let phase = match stored.phase {
            StoredPhase::Writing => Phase::Writing,
            StoredPhase::Unknown => Phase::Unknown,
            StoredPhase::NotSubmitted => Phase::NotSubmitted,
            StoredPhase::Accepted { turn, proof, submitted_at, presses, queued } => {
                Phase::Accepted(Receipt { runtime, turn: turn.parse()?, sha256, proof, submitted_at, presses, queued })
            }
        };
        Ok(Self { sha256, runtime, phase, at: stored.at, bookmark: stored.bookmark })
    }
}
