//! Clients, their connections, and the numbers by which a resent write is known.

use std::collections::HashMap;
use std::sync::Arc;

use super::write::{ConnectionId, Write};
use crate::{Delivery, Digest, Error, Result};

const MAX_NAME_BYTES: usize = 256;
const FILTER_BYTES: usize = 8192;

/// Where a write stands in its client's sequence.
pub enum Place {
    Written,
    Pending,
    Next { offset: usize },
}

/// A client's latest connection, and its place in its sequence.
struct Cursor {
    generation: u64,
    attached: bool,
    /// `None` after an eviction or an adoption, until the client says where it goes on.
    sequence: Option<Sequence>,
}

impl Cursor {
    fn is_of(&self, connection: &ConnectionId) -> bool {
        self.attached && self.generation == connection.generation
    }
}

#[derive(Default)]
struct Sequence {
    /// Every write before this one is written or skipped.
    watermark: u64,
    /// Writes from the watermark up to this one are on their way.
    next: u64,
    /// How much of the watermark's write is out, and the hash of the rest.
    partial: Option<(usize, Digest)>,
}

#[derive(Default)]
pub struct Clients {
    cursors: HashMap<Arc<str>, Cursor>,
    /// A Bloom filter of evicted names. A false hit only tells a new client not to resend.
    evicted: Vec<u8>,
    /// An earlier host took its cursors with it, so any client may have had writes written.
    adopted: bool,
}

impl Clients {
    pub fn new(adopted: bool) -> Self {
        Self { adopted, ..Self::default() }
    }

    fn cursor(&mut self, connection: &ConnectionId) -> Result<&mut Cursor> {
        let cursor = self.cursors.get_mut(&connection.client);
        let cursor = cursor.filter(|cursor| cursor.is_of(connection));
        cursor.ok_or(Error::Superseded { delivery: Delivery::NotWritten })
    }

    /// The sequence of a numbered write's client, and the write's number.
    fn sequence_of(&mut self, write: &Write) -> Option<(&mut Sequence, u64)> {
        self.cursors.get_mut(&write.connection.as_ref()?.client)?.sequence.as_mut().zip(write.sequence)
    }

    pub fn is_current(&self, connection: &ConnectionId) -> bool {
        self.cursors.get(&connection.client).is_some_and(|cursor| cursor.is_of(connection))
    }

    /// Gives the client that was evicted to make room: the detached one that attached longest ago, or else the oldest.
    pub fn make_room_for(&mut self, client: &str, most: usize) -> Result<Option<Arc<str>>> {
        if client.len() > MAX_NAME_BYTES {
            return Err(Error::TooLarge { size: client.len(), limit: MAX_NAME_BYTES });
        }
        if self.cursors.contains_key(client) || self.cursors.len() < most {
            return Ok(None);
        }
        let oldest = self.cursors.iter().min_by_key(|(_, cursor)| (cursor.attached, cursor.generation));
        Ok(oldest.map(|(client, _)| Arc::clone(client)).inspect(|oldest| self.evict(oldest)))
    }

    /// Gives the new connection and the next number expected of it, or `None` if that is not known.
    pub fn attach(&mut self, client: &str, generation: u64) -> (ConnectionId, Option<u64>) {
        let sequence = match self.cursors.remove(client) {
            Some(cursor) => cursor.sequence,
            None => (!self.adopted && !self.was_evicted(client)).then(Sequence::default),
        };
        let (client, next) = (Arc::from(client), sequence.as_ref().map(|sequence| sequence.next));
        self.cursors.insert(Arc::clone(&client), Cursor { generation, attached: true, sequence });
        (ConnectionId { client, generation }, next)
    }

    /// Says whether the connection was current.
    pub fn detach(&mut self, connection: &ConnectionId) -> bool {
        self.cursor(connection).map(|cursor| cursor.attached = false).is_ok()
    }

    /// Gives up the writes before `number` that have not arrived, and says how many they are.
    pub fn skip_to(&mut self, connection: &ConnectionId, number: u64) -> Result<u64> {
        let at_number = || Sequence { watermark: number, next: number, partial: None };
        let sequence = self.cursor(connection)?.sequence.get_or_insert_with(at_number);
        if number <= sequence.next {
            return Ok(0);
        }
        if sequence.watermark < sequence.next {
            // If a pending write then failed, the watermark would have passed one that was neither written nor skipped.
            return Err(Error::HoldOverflow {});
        }
        Ok(number - std::mem::replace(sequence, at_number()).next)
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
            Some(_) => Err(Error::invalid("this write is partly written; resend the same bytes, or call `skip_to`")),
        }
    }

    pub fn admitted(&mut self, write: &Write) {
        if let Some((sequence, number)) = self.sequence_of(write) {
            sequence.next = number + 1;
        }
    }

    pub fn written(&mut self, write: &Write) {
        if let Some((sequence, number)) = self.sequence_of(write) {
            sequence.watermark = number + 1;
            sequence.partial = None;
        }
    }

    /// Winds the sequence back to a write that did not get out, and gives the number that is now expected.
    pub fn failed(&mut self, write: &Write, written: usize, rest: &[u8]) -> Option<u64> {
        let (sequence, number) = self.sequence_of(write)?;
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

    fn evict(&mut self, client: &str) {
        self.cursors.remove(client);
        self.evicted.resize(FILTER_BYTES, 0);
        Self::filter_bits(client).for_each(|(byte, bit)| self.evicted[byte] |= bit);
    }
}
