//! The calls that fill and manage a session's queue of prompts.

use std::sync::{Arc, Weak};

use super::builder::SessionManager;
use super::cancel::CancelToken;
use super::claim::Claim;
use super::executor::block_on;
use super::session::Session;
use super::shared::Shared;
use super::submission::Submission;
use super::ticket::{QueuedPrompt, Ticket};
use crate::fence::{Kind, later};
use crate::{Private, Result, SessionHandle, TicketId, WhenBusy};

/// A prompt in the queue.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Queued {
    /// Its ticket's id.
    pub id: TicketId,
    /// Its text.
    pub text: Private<String>,
    /// Whether it is being submitted now.
    pub submitting: bool,
}

/// One try at a queued prompt. The prompt goes back into the queue if the fence says so, and is concluded otherwise.
fn try_queued(shared: &Shared, session: &Weak<Session>, mut claim: Box<Claim>, ticket: &Ticket, token: &CancelToken) {
    let (id, runtime) = (ticket.id(), claim.handle.runtime());
    let mut result = block_on(claim.attempt(shared)).into_result();
    claim.record(&result);
    let Some(session) = session.upgrade() else { return ticket.conclude(claim, result) };
    let leaving = session.with(|state, now| {
        if let Err(error) = &mut result {
            state.core.overrule_retry(now, runtime, token.is_cancelled(), error);
        }
        let stays = state.core.queue_attempted(now, id, result.as_ref().err());
        match state.queued.get_mut(&id).filter(|_| stays) {
            Some(waiting) => waiting.claim.replace(claim),
            None => {
                state.queued.remove(&id);
                Some(claim)
            }
        }
    });
    if let Some(claim) = leaving {
        ticket.conclude(claim, result);
    }
}

impl Shared {
    pub(super) fn enqueue(self: &Arc<Self>, handle: &SessionHandle, submission: Submission) -> Result<Ticket> {
        let token = CancelToken::new();
        // The queue does the waiting, without taking the submission slot from others.
        let submission = submission.when_busy(WhenBusy::Refuse).cancel_token(&token);
        let mut claim = Claim::new(&self.resources, handle, submission, Kind::Guarded);
        let (prompt, lifetime) = (claim.prompt(), claim.submission.lifetime);
        let mut claim = Some(claim);
        let queued = self.act(handle, |state, now| {
            let (prompt, _) = prompt?;
            self.resources.check_backlog(&state.id)?;
            let id =
                state.core.enqueue(now, handle.runtime(), &prompt, lifetime.map(|lifetime| later(now, lifetime)))?;
            let ticket = Ticket::new(id, handle.runtime());
            let (shared, session) = (Arc::clone(self), state.session.clone());
            let (own_ticket, own_token) = (ticket.clone(), token.clone());
            let submit = Arc::new(move |claim| try_queued(&shared, &session, claim, &own_ticket, &own_token));
            state
                .queued
                .insert(id, QueuedPrompt { claim: claim.take(), prompt, token, ticket: ticket.clone(), submit });
            Ok(ticket)
        });
        let (Err(error), Some(claim)) = (&queued, claim) else { return queued };
        // A refused prompt needs a ticket only if it repeats an accepted key. No queued prompt has the id 0.
        let ticket = Ticket::new(TicketId(0), handle.runtime());
        ticket.refuse(claim, error.clone());
        ticket.outcome().transpose().map(|_| ticket)
    }
}

impl SessionManager {
    /// Queues a prompt, to go in order when the program is ready and the person has paused. Does not block.
    ///
    /// A prompt that is preempted stays queued, and its `before_first_write` does not run again. One whose delivery
    /// is `Unknown` pauses the queue until [`resume_queue`](Self::resume_queue). A usage limit and
    /// [`take_over`](Self::take_over) hold the queue, and the runtime's end fails it.
    ///
    /// Fails at once with `UnsafeText`, `TooLarge`, `LimitReached` or `Exited`. A prompt that repeats an accepted
    /// idempotency key has the first receipt in its ticket, also if it is refused, is cancelled or expires.
    ///
    /// ```
    /// use std::time::Duration;
    /// use ptyfence::{SessionManager, SessionSpec};
    ///
    /// let manager = SessionManager::new();
    /// let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// manager.enqueue(&shell, "answer=42")?;
    /// let ticket = manager.enqueue(&shell, "echo $answer")?;
    /// let receipt = ticket.wait(Duration::from_secs(30)).expect("its turn has come")?;
    /// assert_eq!(*manager.wait_turn(&shell, receipt.turn, Duration::from_secs(30))?.reply.text, "42");
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn enqueue(&self, handle: &SessionHandle, submission: impl Into<Submission>) -> Result<Ticket> {
        self.shared.enqueue(handle, submission.into())
    }

    /// The queued prompts, in order. Does not block.
    pub fn queued(&self, handle: &SessionHandle) -> Result<Vec<Queued>> {
        self.shared.act(handle, |state, _| {
            let text = |id| state.queued.get(&id).map(|waiting| waiting.prompt.as_str().to_owned()).unwrap_or_default();
            Ok(state.core.queued().map(|(id, submitting)| Queued { id, text: text(id).into(), submitting }).collect())
        })
    }

    /// Cancels a queued prompt. Its ticket has the outcome, which is a receipt if its Enter was already out.
    ///
    /// Does not block. Fails with `TicketNotFound`.
    pub fn cancel_queued(&self, handle: &SessionHandle, ticket: TicketId) -> Result<()> {
        let submitting = self.shared.act(handle, |state, now| {
            let removed = state.core.cancel_queued(now, handle.runtime(), ticket)?;
            Ok(state.queued.get(&ticket).filter(|_| !removed).map(|waiting| waiting.token.clone()))
        })?;
        submitting.inspect(CancelToken::cancel);
        Ok(())
    }

    /// Makes a queued prompt the next to go. Does not block. Fails with `TicketNotFound`.
    pub fn move_to_front(&self, handle: &SessionHandle, ticket: TicketId) -> Result<()> {
        self.shared.act(handle, |state, now| state.core.move_to_front(now, handle.runtime(), ticket))
    }

    /// Lets the queue go on after a prompt whose delivery was `Unknown`. Does not block.
    pub fn resume_queue(&self, handle: &SessionHandle) -> Result<()> {
        self.shared.act(handle, |state, now| state.core.resume_queue(now, handle.runtime()))
    }
}
