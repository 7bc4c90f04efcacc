//! Queued prompts: their tickets, and running each when the fence says that its time has come.

use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use super::claim::{self, Claim};
use super::executor::{block_on, block_until};
use super::session::{Deferred, Session, State};
use super::submit::{ended, receipt};
use super::{CancelToken, SessionManager, Submission};
use crate::fence::{Kind, Outcome, later};
use crate::profile::Prompt;
use crate::sync::Mutex;
use crate::{Error, Private, Receipt, Result, RuntimeId, SessionHandle, TicketId, WhenBusy, sync};

#[derive(Default)]
struct Stub {
    outcome: Option<Result<Receipt>>,
    waiters: Vec<Waker>,
}

/// A queued prompt's outcome, to come. Clones share it, and dropping them leaves the prompt queued.
#[derive(Clone)]
pub struct Ticket {
    id: TicketId,
    runtime: RuntimeId,
    stub: Arc<Mutex<Stub>>,
}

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

pub struct Waiting {
    /// `None` while it is being submitted.
    claim: Option<Box<Claim>>,
    prompt: Prompt,
    token: CancelToken,
    ticket: Ticket,
}

impl Ticket {
    /// Names the prompt in the queue.
    pub fn id(&self) -> TicketId {
        self.id
    }

    /// The prompt's outcome, as `submit_guarded` would give it, or `None` while it is queued. Does not block.
    pub fn outcome(&self) -> Option<Result<Receipt>> {
        self.stub.lock().outcome.clone()
    }

    /// Blocks for the outcome. `None` if the prompt is still queued after `timeout`.
    ///
    /// From a hook of a submission to the same runtime it fails with `Reentrant`.
    pub fn wait(&self, timeout: Duration) -> Option<Result<Receipt>> {
        block_until(self.finished(), Some(later(sync::now(), timeout)))
    }

    /// The outcome, as a future.
    #[cfg(feature = "async")]
    pub async fn wait_async(&self) -> Result<Receipt> {
        self.finished().await
    }

    async fn finished(&self) -> Result<Receipt> {
        poll_fn(|context| {
            let mut stub = self.stub.lock();
            if let Some(outcome) = &stub.outcome {
                return Poll::Ready(outcome.clone());
            }
            claim::check_not_in_hook(self.runtime)?;
            if !stub.waiters.iter().any(|waiter| waiter.will_wake(context.waker())) {
                stub.waiters.push(context.waker().clone());
            }
            Poll::Pending
        })
        .await
    }

    /// For a prompt that does not get its try.
    fn refuse(&self, mut claim: Box<Claim>, error: Error) {
        let result = claim.receipt_from_before(error).map(Outcome::Accepted);
        self.conclude(claim, result);
    }

    fn conclude(&self, claim: Box<Claim>, result: Result<Outcome>) {
        // Held, so that shutdown does not return before the ticket has its outcome.
        let _unfinished = claim.keep_unfinished();
        let outcome = receipt(claim.conclude(result));
        let waiters = {
            let mut stub = self.stub.lock();
            stub.outcome = Some(outcome);
            std::mem::take(&mut stub.waiters)
        };
        waiters.into_iter().for_each(Waker::wake);
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("id", &self.id).finish_non_exhaustive()
    }
}

impl State {
    pub fn dequeue(&mut self, id: TicketId) {
        let (Some(session), Some(waiting)) = (self.session.upgrade(), self.queued.get_mut(&id)) else { return };
        let (Some(claim), ticket, token) = (waiting.claim.take(), waiting.ticket.clone(), waiting.token.clone()) else {
            return;
        };
        self.deferred.push(Deferred::Errand(Box::new(move || try_queued(&session, claim, &ticket, &token))));
    }

    pub fn unqueue(&mut self, id: TicketId, error: Error) {
        if let Some(Waiting { claim: Some(claim), ticket, .. }) = self.queued.remove(&id) {
            self.deferred.push(Deferred::Errand(Box::new(move || ticket.refuse(claim, error))));
        }
    }
}

fn try_queued(session: &Session, mut claim: Box<Claim>, ticket: &Ticket, token: &CancelToken) {
    let mut result = ended(block_on(claim.attempt()));
    claim.record(&result);
    let leaving = session.with(|state, now| {
        if let Err(error) = &mut result {
            state.core.overrule_retry(now, ticket.runtime, token.is_cancelled(), error);
        }
        let stays = state.core.queue_attempted(now, ticket.id, result.as_ref().err());
        match state.queued.get_mut(&ticket.id).filter(|_| stays) {
            Some(waiting) => waiting.claim.replace(claim),
            None => {
                state.queued.remove(&ticket.id);
                Some(claim)
            }
        }
    });
    if let Some(claim) = leaving {
        ticket.conclude(claim, result);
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
        let token = CancelToken::new();
        // The queue does the waiting, without taking the submission slot from others.
        let submission = submission.into().when_busy(WhenBusy::Refuse).cancel_token(&token);
        let mut claim = Claim::new(&self.shared, handle, submission, Kind::Guarded);
        let (prompt, lifetime) = (claim.prompt(), claim.submission.lifetime);
        let mut claim = Some(claim);
        let queued = self.shared.act(handle, |state, now| {
            let (prompt, _) = prompt?;
            let id =
                state.core.enqueue(now, handle.runtime(), &prompt, lifetime.map(|lifetime| later(now, lifetime)))?;
            let ticket = Ticket { id, runtime: handle.runtime(), stub: Arc::default() };
            state.queued.insert(id, Waiting { claim: claim.take(), prompt, token, ticket: ticket.clone() });
            Ok(ticket)
        });
        let (Err(error), Some(claim)) = (&queued, claim) else { return queued };
        // No queue has given out this id.
        let ticket = Ticket { id: TicketId(0), runtime: handle.runtime(), stub: Arc::default() };
        ticket.refuse(claim, error.clone());
        ticket.outcome().transpose().map(|_| ticket)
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
