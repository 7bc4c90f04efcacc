//! One write of a person's, from its arrival to its outcome.

use std::sync::Arc;
use std::time::Instant;

use crate::fence::actions::Actions;
use crate::fence::protocol::{Op, Outcome};
use crate::screen::InputKind;
use crate::{Delivery, Error, Fence, Key, Result};

/// One attachment of one client.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectionId {
    pub client: Arc<str>,
    pub generation: u64,
}

#[derive(Clone)]
pub enum Payload {
    Bytes(Vec<u8>),
    Key(Key),
}

pub struct WriteRequest {
    pub payload: Payload,
    pub fence: Option<Fence>,
    pub connection: Option<ConnectionId>,
    pub sequence: Option<u64>,
    pub deadline: Instant,
}

/// A write that has been admitted. Its bytes travel beside it.
pub struct Write {
    pub op: Op,
    /// Resends of the same numbered write, which share its outcome.
    pub repeats: Vec<Op>,
    /// A named key is encoded again when it leaves the hold, as the program's modes may have changed.
    pub key: Option<Key>,
    pub kind: InputKind,
    pub arrived: Instant,
    pub deadline: Instant,
    pub connection: Option<ConnectionId>,
    pub sequence: Option<u64>,
    /// How many of its bytes an earlier try got out.
    pub resumed_at: usize,
}

impl Write {
    pub fn is_from(&self, client: &str) -> bool {
        self.connection.as_ref().is_some_and(|connection| *connection.client == *client)
    }

    pub fn finish(self, result: &Result<Outcome>, actions: &mut Actions) {
        for op in std::iter::once(self.op).chain(self.repeats) {
            actions.finish(op, result.clone());
        }
    }
}

/// The error of a write that has failed with `written` of its bytes out.
pub fn failure_after(written: usize, error: Error) -> Error {
    match written {
        0 => error,
        _ if error.can_follow_a_write() => error.after(Delivery::Partial { written }),
        // Only some errors can carry the count, which matters more than the cause.
        _ => Error::timed_out().after(Delivery::Partial { written }),
    }
}
