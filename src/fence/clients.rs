//! Connections and their sequence numbers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::Core;
use crate::{Delivery, Digest, DropCause, Error, Event, Result, RuntimeId};

const MAX_NAME_BYTES: usize = 256;
const FILTER_BYTES: usize = 8192;

/// One attachment of one client.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectionId {
    pub client: Arc<str>,
    pub generation: u64,
}

/// Where a frame stands in its client's sequence.
pub(super) enum Place {
    Written,
    Pending,
    Next { offset: usize },
}

struct Cursor {
    generation: u64,
    attached: bool,
    /// `None` after an eviction or an adoption, until the client says where it goes on.
    sequence: Option<Sequence>,
}

#[derive(Default)]
struct Sequence {
    /// Every frame before this one is written or skipped.
    watermark: u64,
    /// Frames from the watermark up to this one are on their way.
    next: u64,
    /// How much of the watermark's frame is out, and the hash of the rest.
    partial: Option<(usize, Digest)>,
}

#[derive(Default)]
pub(super) struct Clients {
    cursors: HashMap<Arc<str>, Cursor>,
    /// A Bloom filter of evicted names. A false hit only tells a new client not to resend.
    evicted: Vec<u8>,
    /// An earlier host took its cursors with it, so any client may have had frames written.
    adopted: bool,
}

impl Clients {
    pub fn new(adopted: bool) -> Self {
        Self { adopted, ..Self::default() }
    }

    fn cursor(&mut self, connection: &ConnectionId) -> Result<&mut Cursor> {
        let cursor = self.cursors.get_mut(&connection.client);
        let cursor = cursor.filter(|cursor| cursor.attached && cursor.generation == connection.generation);
        cursor.ok_or(Error::Superseded { delivery: Delivery::NotWritten })
    }

    fn sequence(&mut self, connection: Option<&ConnectionId>) -> Option<&mut Sequence> {
        self.cursors.get_mut(&connection?.client)?.sequence.as_mut()
    }

    pub fn place(&mut self, connection: Option<&ConnectionId>, number: Option<u64>, bytes: &[u8]) -> Result<Place> {
        let Some(connection) = connection else { return Ok(Place::Next { offset: 0 }) };
        let cursor = self.cursor(connection)?;
        let Some(number) = number else { return Ok(Place::Next { offset: 0 }) };
        let sequence = cursor.sequence.as_ref().ok_or(Error::CursorEvicted {})?;
        if number < sequence.watermark {
            return Ok(Place::Written);
        }
        if number < sequence.next {
            return Ok(Place::Pending);
        }
        if number > sequence.next || number == u64::MAX {
            return Err(Error::SequenceGap { expected: sequence.next });
        }
        match sequence.partial.filter(|_| number == sequence.watermark) {
            None => Ok(Place::Next { offset: 0 }),
            Some((offset, rest)) if bytes.get(offset..).map(Digest::of) == Some(rest) => Ok(Place::Next { offset }),
            Some(_) => Err(Error::invalid("this frame is partly written; resend the same bytes, or call `skip_to`")),
        }
    }

    pub fn admitted(&mut self, connection: Option<&ConnectionId>, number: Option<u64>) {
        if let (Some(sequence), Some(number)) = (self.sequence(connection), number) {
            sequence.next = number + 1;
        }
    }

    pub fn written(&mut self, connection: Option<&ConnectionId>, number: Option<u64>) {
        if let (Some(sequence), Some(number)) = (self.sequence(connection), number) {
            sequence.watermark = number + 1;
            sequence.partial = None;
        }
    }

    /// Winds the sequence back to a frame that did not get out, and gives the number that is now expected.
    pub fn failed(
        &mut self,
        connection: Option<&ConnectionId>,
        number: Option<u64>,
        written: usize,
        rest: &[u8],
    ) -> Option<u64> {
        let (sequence, number) = (self.sequence(connection)?, number?);
        sequence.next = sequence.next.min(number);
        if written > 0 {
            sequence.partial = Some((written, Digest::of(rest)));
        }
        Some(sequence.next)
    }

    fn filter_bits(client: &str) -> impl Iterator<Item = (usize, u8)> {
        let hash = *Digest::of(client).as_bytes();
        (0..3)
            .map(move |at| usize::from(u16::from_le_bytes([hash[at * 2], hash[at * 2 + 1]])))
            .map(|bit| (bit / 8, 1 << (bit % 8)))
    }

    fn was_evicted(&self, client: &str) -> bool {
        !self.evicted.is_empty() && Self::filter_bits(client).all(|(byte, bit)| self.evicted[byte] & bit != 0)
    }

    /// The detached client that attached longest ago, or else the oldest of all.
    fn oldest(&self) -> Option<Arc<str>> {
        let oldest = self.cursors.iter().min_by_key(|(_, cursor)| (cursor.attached, cursor.generation));
        oldest.map(|(client, _)| Arc::clone(client))
    }

    fn evict(&mut self, client: &str) {
        self.cursors.remove(client);
        self.evicted.resize(FILTER_BYTES, 0);
        Self::filter_bits(client).for_each(|(byte, bit)| self.evicted[byte] |= bit);
    }
}

impl Core {
    /// Gives the new connection and the next number expected of it, or `None` if that is not known.
    pub fn attach(&mut self, now: Instant, runtime: RuntimeId, client: &str) -> Result<(ConnectionId, Option<u64>)> {
        self.check_runtime(now, runtime)?;
        if client.len() > MAX_NAME_BYTES {
            return Err(Error::TooLarge { size: client.len(), limit: MAX_NAME_BYTES });
        }
        let client: Arc<str> = client.into();
        self.drop_input_of(&client);
        if !self.clients.cursors.contains_key(&client)
            && self.clients.cursors.len() >= self.seen.limits.cursors
            && let Some(oldest) = self.clients.oldest()
        {
            self.drop_input_of(&oldest);
            self.clients.evict(&oldest);
        }
        let generation = self.ids.next();
        let sequence = match self.clients.cursors.remove(&client) {
            Some(cursor) => cursor.sequence,
            None => (!self.clients.adopted && !self.clients.was_evicted(&client)).then(Sequence::default),
        };
        let next = sequence.as_ref().map(|sequence| sequence.next);
        self.clients.cursors.insert(Arc::clone(&client), Cursor { generation, attached: true, sequence });
        Ok((ConnectionId { client, generation }, next))
    }

    /// Whether the connection is its client's latest in this runtime, and attached.
    pub fn is_current(&mut self, connection: &ConnectionId) -> bool {
        self.clients.cursor(connection).is_ok()
    }

    /// Does nothing to a connection that is not current.
    pub fn detach(&mut self, now: Instant, connection: &ConnectionId) {
        self.set_time(now);
        if let Ok(cursor) = self.clients.cursor(connection) {
            cursor.attached = false;
            self.drop_input_of(&connection.client);
        }
    }

    /// Gives up the frames before `number` that have not arrived.
    pub fn skip_to(&mut self, now: Instant, runtime: RuntimeId, connection: &ConnectionId, number: u64) -> Result<()> {
        self.check_runtime(now, runtime)?;
        let cursor = self.clients.cursor(connection)?;
        let sequence = cursor.sequence.get_or_insert(Sequence { watermark: number, next: number, partial: None });
        if number <= sequence.next {
            return Ok(());
        }
        if sequence.watermark < sequence.next {
            // If one of those failed, the watermark would have passed a frame that was neither written nor skipped.
            return Err(Error::HoldOverflow {});
        }
        let writes = number - sequence.next;
        *sequence = Sequence { watermark: number, next: number, partial: None };
        let client = Some(connection.client.to_string());
        self.actions.emit(Event::InputDropped { client, cause: DropCause::Skipped, writes });
        Ok(())
    }

    fn drop_input_of(&mut self, client: &Arc<str>) {
        let error = Error::Superseded { delivery: Delivery::NotWritten };
        let writes = self.fail_writes(|write| write.connection.as_ref().is_some_and(|id| id.client == *client), &error);
        if writes > 0 {
            self.actions.emit(Event::InputDropped {
                client: Some(client.to_string()),
                cause: DropCause::Superseded,
                writes,
            });
        }
    }
}
