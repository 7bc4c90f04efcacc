//! A caller's end of one operation in the fence.

use std::future::poll_fn;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::Instant;

use super::cancel::Cancellable;
use super::claim::Claim;
use super::session::{Session, State};
use super::shared::Shared;
use super::slot::{Capture, Message};
use crate::fence::{Note, Op, Outcome};
use crate::{Result, SessionHandle};

/// Dropping a call before its operation has ended cancels the operation, unless the call was
/// [detached](Self::detach_on_drop).
pub struct Call {
    pub session: Arc<Session>,
    pub op: Op,
    /// The message, if it came before the lock was first released, as for most writes.
    early: Option<Message>,
    has_slot: bool,
    cancels_on_drop: bool,
}

impl Shared {
    /// Looks the session up and begins an operation in it.
    pub(super) fn call(
        &self,
        handle: &SessionHandle,
        capture: Capture,
        begin: impl FnOnce(&mut State, Instant) -> Result<Op>,
    ) -> Result<Call> {
        Call::begin(self.session(handle.session())?, capture, begin)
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

impl Claim {
    /// Lets the submission's tokens cancel `op`.
    pub fn register_tokens(&mut self, state: &mut State, now: Instant, op: Op) {
        let session: Weak<dyn Cancellable> = state.session.clone();
        match self.submission.tokens.iter().map(|token| token.register(&session, op)).collect() {
            Some(registrations) => self.registrations = registrations,
            None => state.core.cancel(now, op),
        }
    }
}

impl Call {
    pub fn begin(
        session: Arc<Session>,
        capture: Capture,
        begin: impl FnOnce(&mut State, Instant) -> Result<Op>,
    ) -> Result<Self> {
        let (op, early) = session.with_then(
            |state, now| begin(state, now).inspect(|&op| state.slots.entry(op).or_default().capture = capture),
            |state, op| op.map(|op| (op, take_message(state, op))),
        )?;
        let has_slot = !early.as_ref().is_some_and(is_last);
        Ok(Self { session, op, early, has_slot, cancels_on_drop: true })
    }

    pub fn detach_on_drop(mut self) -> Self {
        self.cancels_on_drop = false;
        self
    }

    pub fn poll_message(&mut self, context: &Context<'_>) -> Poll<Message> {
        if let Some(message) = self.early.take() {
            return Poll::Ready(message);
        }
        let message = self.session.peek(|state| {
            let message = take_message(state, self.op);
            if let Some(slot) = state.slots.get_mut(&self.op).filter(|_| message.is_none()) {
                slot.waker = Some(context.waker().clone());
            }
            message
        });
        self.has_slot &= !message.as_ref().is_some_and(is_last);
        message.map_or(Poll::Pending, Poll::Ready)
    }

    pub async fn message(&mut self) -> Message {
        poll_fn(|context| self.poll_message(context)).await
    }

    pub async fn outcome(mut self) -> Result<Outcome> {
        match self.early.take() {
            Some(message) => message.outcome(),
            None => self.message().await.outcome(),
        }
    }

    /// The outcome, if it needed no waiting.
    pub fn try_outcome(&mut self) -> Option<Result<Outcome>> {
        self.early.take().map(Message::outcome)
    }

    /// Leaves `claim` with the operation, or gives it back if the operation has ended meanwhile.
    pub fn park(&mut self, claim: Box<Claim>) -> Option<Box<Claim>> {
        let back = self.session.peek(|state| match state.slots.get_mut(&self.op) {
            Some(slot) if slot.message.is_none() => slot.parked.replace(claim),
            _ => Some(claim),
        });
        self.has_slot = back.is_some();
        back
    }
}

fn is_last(message: &Message) -> bool {
    matches!(message.note, Note::Done(_))
}

fn take_message(state: &mut State, op: Op) -> Option<Message> {
    let message = state.slots.get_mut(&op)?.message.take()?;
    if is_last(&message) {
        state.slots.remove(&op);
    }
    Some(message)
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
