//! What subscribers are told.

use std::sync::Arc;

use crate::{Dialog, ExitStatus, Issue, Private, RunState, SessionHandle, Size, TurnEnd, TurnId, WaitReason};

/// Output or news from one session, in the order in which it happened.
///
/// With the `serde` feature, its bytes are Base64 text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum Event {
    /// Bytes for a viewer's terminal. Queries that the library answered are left out.
    Output(#[cfg_attr(feature = "serde", serde(with = "as_base64"))] Private<Arc<[u8]>>),
    /// Bytes that bring a terminal of `size` to the present screen and modes. Later output continues from there.
    #[non_exhaustive]
    Repaint {
        #[cfg_attr(feature = "serde", serde(with = "as_base64"))]
        bytes: Private<Arc<[u8]>>,
        size: Size,
    },
    /// The subscriber fell behind and lost `bytes` of output and `events` other events.
    /// A `Repaint`, unless output is left out, and the present `State` follow.
    #[non_exhaustive]
    Lagged { bytes: usize, events: usize },
    /// The state, the wait reason or the dialog changed, or the dialog got its request.
    #[non_exhaustive]
    State { state: RunState, reason: Option<WaitReason>, dialog: Option<Dialog> },
    /// A turn began, whoever started it.
    TurnStarted(TurnId),
    /// A turn is over.
    #[non_exhaustive]
    TurnEnded { turn: TurnId, end: TurnEnd },
    /// The terminal has a new size.
    Resized(Size),
    /// A person took the session over, or handed it back.
    OwnerChanged(Option<String>),
    /// Input became isolated, or is free again.
    Isolated(bool),
    /// `writes` unwritten writes were dropped, all of them `client`'s if it is given. One event for each episode.
    #[non_exhaustive]
    InputDropped { client: Option<String>, cause: DropCause, writes: u64 },
    /// Keys were refused because the session is headless.
    KeysRefused,
    /// The queue's prompts or their order changed, or it was paused or resumed.
    QueueChanged,
    /// Something went wrong that no call reports. `diagnostics` lists it while it lasts.
    Issue(Issue),
    /// The program ended. All of its output came before this event.
    Exited(ExitStatus),
    /// The session has a new runtime, with this handle. A `Repaint` follows.
    Restarted(SessionHandle),
    /// Another program has the terminal, and is read by the profile of this name. Fences are void.
    #[non_exhaustive]
    ProgramChanged { profile: String },
    /// A session's first event in a [`Feed`](crate::Feed).
    Added,
    /// A session's last event in a feed: it was removed.
    Removed,
    /// The reader of a feed was so far behind that it gets nothing of `count` sessions, which have come and gone.
    #[non_exhaustive]
    SessionsMissed { count: usize },
}

/// An event, and the session that it is from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct SessionEvent {
    /// The session, with the runtime that it had at the event. For `SessionsMissed`, it is the last of those.
    pub handle: SessionHandle,
    /// What happened.
    pub event: Event,
}

impl SessionEvent {
    /// Pairs the two, as for a host's own tests.
    pub fn new(handle: SessionHandle, event: Event) -> Self {
        Self { handle, event }
    }
}

#[cfg(feature = "serde")]
mod as_base64 {
    use base64::prelude::{BASE64_STANDARD, Engine as _};
    use serde::{Deserialize, Deserializer, Serializer, de};

    use super::{Arc, Private};

    pub fn serialize<S: Serializer>(bytes: &Private<Arc<[u8]>>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&**bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Private<Arc<[u8]>>, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        bytes.map(|bytes| Private::new(bytes.into())).map_err(|_| de::Error::custom("output is Base64 text"))
    }
}

/// Why input was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum DropCause {
    /// The input's client attached again, or detached.
    Superseded,
    /// The input's client skipped past it.
    Skipped,
    /// The runtime that the input was meant for ended or was replaced.
    RuntimeEnded,
}
