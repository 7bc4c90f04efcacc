//! A person's writes and resizes, held while a lease or isolation keeps them from the program.

use std::collections::VecDeque;
use std::time::Instant;

use super::write::Write;
use crate::fence::protocol::Op;
use crate::fence::timers::later;
use crate::{Error, Limits, Result, Size};

#[derive(Default)]
pub struct Held {
    writes: VecDeque<(Write, Vec<u8>)>,
    resizes: Vec<(Op, Size)>,
    /// Once one write is refused for lack of room, so are all until the lease ends: no key may pass an earlier one.
    has_overflowed: bool,
    /// Whether a dialog has opened during the lease. Keys that were typed for the composer must not answer it.
    has_met_a_dialog: bool,
}

impl Held {
    pub fn writes(&self) -> impl Iterator<Item = &Write> {
        self.writes.iter().map(|(write, _)| write)
    }

    pub fn has_writes(&self) -> bool {
        !self.writes.is_empty()
    }

    pub fn reserve(&mut self, bytes: usize, limits: &Limits) -> Result<()> {
        let waiting: usize = self.writes.iter().map(|(_, bytes)| bytes.len()).sum();
        self.has_overflowed |= self.writes.len() >= limits.held_writes || waiting + bytes > limits.held_bytes;
        if self.has_overflowed { Err(Error::HoldOverflow {}) } else { Ok(()) }
    }

    pub fn push(&mut self, write: Write, bytes: Vec<u8>) {
        self.writes.push_back((write, bytes));
    }

    /// Takes back a write that was released and could not go.
    pub fn push_first(&mut self, write: Write, bytes: Vec<u8>) {
        self.writes.push_front((write, bytes));
    }

    pub fn pop(&mut self) -> Option<(Write, Vec<u8>)> {
        self.writes.pop_front()
    }

    pub fn find_write(&mut self, is_picked: impl Fn(&Write) -> bool) -> Option<&mut Write> {
        self.writes.iter_mut().map(|(write, _)| write).find(|write| is_picked(write))
    }

    pub fn take_writes(&mut self, is_picked: impl Fn(&Write) -> bool) -> VecDeque<(Write, Vec<u8>)> {
        let taken;
        (taken, self.writes) = std::mem::take(&mut self.writes).into_iter().partition(|(write, _)| is_picked(write));
        taken
    }

    pub fn note_dialog(&mut self) {
        self.has_met_a_dialog = true;
    }

    pub fn has_met_a_dialog(&self) -> bool {
        self.has_met_a_dialog
    }

    /// Says whether a dialog opened during the lease.
    pub fn end_lease(&mut self) -> bool {
        self.has_overflowed = false;
        std::mem::take(&mut self.has_met_a_dialog)
    }

    /// Says whether `size` is held. It is not if the terminal has that size and no other resize is waiting.
    pub fn push_resize(&mut self, op: Op, size: Size, present: Size, limits: &Limits) -> Result<bool> {
        if self.resizes.len() >= limits.held_writes {
            return Err(Error::HoldOverflow {});
        }
        let changes = size != present || !self.resizes.is_empty();
        self.resizes.extend(changes.then_some((op, size)));
        Ok(changes)
    }

    pub fn take_resizes(&mut self) -> Vec<(Op, Size)> {
        std::mem::take(&mut self.resizes)
    }
}

/// When a pending write fails. Behind an Enter that is yet to be confirmed, that is sooner than its own deadline.
pub fn deadline_of(write: &Write, entered_at: Option<Instant>, limits: &Limits) -> Instant {
    entered_at.map_or(write.deadline, |at| write.deadline.min(later(at.max(write.arrived), limits.hold_after_enter)))
}
