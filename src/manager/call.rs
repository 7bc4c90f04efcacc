//! A caller's end of one operation in the fence.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use super::Shared;
use super::claim::Claim;
use super::session::{Session, State};
use super::view::TurnOutput;
use crate::fence::{Note, Op, Outcome};
use crate::{Error, Origin, Result, SessionHandle, Snapshot, TurnId};

/// What to keep of the screen at the instant that a call ends.
#[derive(Clone, Copy, Default)]
pub enum Keep {
    #[default]
    Nothing,
    /// A snapshot, for a `TimedOut` to carry.
    Trouble,
    Snapshot,
    Reply(TurnId),
}

pub struct Letter {
    pub note: Note,
    pub snapshot: Option<Box<Snapshot>>,
    pub output: TurnOutput,
    pub end_origin: Option<Origin>,
}

/// Where the fence's news for one operation waits.
#[derive(Default)]
pub struct Slot {
    pub keep: Keep,
    pub letter: Option<Letter>,
    pub waker: Option<Waker>,
    /// A staged submission's hooks and key, while no call is attending to it.
    pub parked: Option<Box<Claim>>,
}

/// Dropping it before it has ended cancels the operation, unless it was [detached](Self::detach_on_drop).
pub struct Call {
    pub session: Arc<Session>,
    pub op: Op,
    /// News that was there before the lock was first released, as for most writes.
    early: Option<Letter>,
    has_slot: bool,
    cancels_on_drop: bool,
}

impl Letter {
    pub fn outcome(self) -> Result<Outcome> {
        match self.note {
            Note::Done(result) => result,
            Note::Ask(_) | Note::Staged(_) => Err(unexpected()),
        }
    }
}

/// For an outcome of another kind than the call's, which the fence never gives.
pub fn unexpected() -> Error {
    debug_assert!(false, "the fence answered a call with another call's outcome");
    Error::io(std::io::Error::other("ptyfence mixed up two calls; please report this"))
}

impl Shared {
    /// Looks the session up and begins an operation in it.
    pub(super) fn call(
        &self,
        handle: &SessionHandle,
        keep: Keep,
        begin: impl FnOnce(&mut State, Instant) -> Result<Op>,
    ) -> Result<Call> {
        Call::begin(self.session(handle.session())?, keep, begin)
    }

    /// Looks the session up and does something in it that never waits.
    pub(super) fn act<T>(
        &self,
        handle: &SessionHandle,
        act: impl FnOnce(&mut State, Instant) -> Result<T>,
    ) -> Result<T> {
        self.session(handle.session())?.with(|state, now| {
            state.core.check_runtime(now, handle.runtime())?;
            act(state, now)
        })
    }
}

impl Call {
    pub fn begin(
        session: Arc<Session>,
        keep: Keep,
        begin: impl FnOnce(&mut State, Instant) -> Result<Op>,
    ) -> Result<Self> {
        let (op, early) = session.with_then(
            |state, now| begin(state, now).inspect(|&op| state.slots.entry(op).or_default().keep = keep),
            |state, op| op.map(|op| (op, take_letter(state, op))),
        )?;
        let has_slot = !early.as_ref().is_some_and(is_last);
        Ok(Self { session, op, early, has_slot, cancels_on_drop: true })
    }

    pub fn detach_on_drop(mut self) -> Self {
        self.cancels_on_drop = false;
        self
    }

    pub fn poll_letter(&mut self, context: &Context<'_>) -> Poll<Letter> {
        if let Some(letter) = self.early.take() {
            return Poll::Ready(letter);
        }
        let letter = self.session.peek(|state| {
            let letter = take_letter(state, self.op);
            if let Some(slot) = state.slots.get_mut(&self.op).filter(|_| letter.is_none()) {
                slot.waker = Some(context.waker().clone());
            }
            letter
        });
        self.has_slot &= !letter.as_ref().is_some_and(is_last);
        letter.map_or(Poll::Pending, Poll::Ready)
    }

    pub async fn letter(&mut self) -> Letter {
        poll_fn(|context| self.poll_letter(context)).await
    }

    pub async fn outcome(mut self) -> Result<Outcome> {
        match self.early.take() {
            Some(letter) => letter.outcome(),
            None => self.letter().await.outcome(),
        }
    }

    /// The outcome, if it needed no waiting.
    pub fn try_outcome(&mut self) -> Option<Result<Outcome>> {
        self.early.take().map(Letter::outcome)
    }

    /// Leaves `claim` with the operation, or gives it back if the operation has ended meanwhile.
    pub fn park(&mut self, claim: Box<Claim>) -> Option<Box<Claim>> {
        let back = self.session.peek(|state| match state.slots.get_mut(&self.op) {
            Some(slot) if slot.letter.is_none() => slot.parked.replace(claim),
            _ => Some(claim),
        });
        self.has_slot = back.is_some();
        back
    }
}

fn is_last(letter: &Letter) -> bool {
    matches!(letter.note, Note::Done(_))
}

fn take_letter(state: &mut State, op: Op) -> Option<Letter> {
    let letter = state.slots.get_mut(&op)?.letter.take()?;
    if is_last(&letter) {
        state.slots.remove(&op);
    }
    Some(letter)
}

impl Drop for Call {
    fn drop(&mut self) {
        if self.has_slot {
            self.session.with(|state, now| {
                state.slots.remove(&self.op);
                if self.cancels_on_drop {
                    state.core.cancel(now, self.op);
                }
            });
        }
    }
}
