//! The file format: one JSON object on each line, a header and then events.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::transport::Tty;

pub(super) const VERSION: u32 = 1;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Header {
    pub version: u32,
    pub cols: u16,
    pub rows: u16,
    /// Seconds since the Unix epoch, to date a limit's reset time.
    #[serde(default)]
    pub started: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    /// Microseconds since the recording began.
    pub us: u64,
    #[serde(flatten)]
    pub event: Event,
    /// Marks the last entry of a recording that stopped early. That entry is an empty output, so that a reader which
    /// does not know the mark still takes it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Event {
    Output(Bytes),
    Input(Bytes),
    Resize { cols: u16, rows: u16 },
    Tty(#[serde(with = "TtyFacts")] Tty),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Tty")]
struct TtyFacts {
    canonical_limit: Option<usize>,
    echo: Option<bool>,
    foreground: Option<u32>,
    leader_in_foreground: Option<bool>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_editor_modes: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    has_reader: Option<bool>,
}

/// Bytes that are stored as a string where they are UTF-8, so that a recording can be read and edited.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub(super) struct Bytes(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Text(String),
    Binary { base64: String },
}

impl From<Bytes> for Stored {
    fn from(bytes: Bytes) -> Self {
        match String::from_utf8(bytes.0) {
            Ok(text) => Self::Text(text),
            Err(error) => Self::Binary { base64: STANDARD.encode(error.as_bytes()) },
        }
    }
}

impl TryFrom<Stored> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        match stored {
            Stored::Text(text) => Ok(Self(text.into_bytes())),
            Stored::Binary { base64 } => STANDARD.decode(base64).map(Self),
        }
    }
}
