//! A queued prompt, and the ticket on which its outcome arrives.

use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use super::cancel::CancelToken;
use super::claim::Claim;
use super::executor::block_until;
use super::hooks;
use super::slot::receipt;
use crate::fence::{Outcome, later};
use crate::profile::Prompt;
use crate::sync::Mutex;
use crate::{Error, Receipt, Result, RuntimeId, TicketId, sync};

#[derive(Default)]
struct Completion {
    outcome: Option<Result<Receipt>>,
    waiters: Vec<Waker>,
}

/// A queued prompt's outcome, to come. Clones share it, and dropping them leaves the prompt queued.
#[derive(Clone)]
pub struct Ticket {
    id: TicketId,
    runtime: RuntimeId,
    completion: Arc<Mutex<Completion>>,
}

pub struct QueuedPrompt {
    /// `None` while the prompt is being submitted.
    pub claim: Option<Box<Claim>>,
    pub prompt: Prompt,
    pub token: CancelToken,
    pub ticket: Ticket,
    /// Makes one try at submitting the prompt. It blocks until the try has ended.
    pub submit: Arc<dyn Fn(Box<Claim>) + Send + Sync>,
}

impl Ticket {
    pub(super) fn new(id: TicketId, runtime: RuntimeId) -> Self {
        Self { id, runtime, completion: Arc::default() }
    }

    /// Names the prompt in the queue.
    pub fn id(&self) -> TicketId {
        self.id
    }

    /// The prompt's outcome, as `submit_guarded` would give it, or `None` while it is queued. Does not block.
    pub fn outcome(&self) -> Option<Result<Receipt>> {
        self.completion.lock().outcome.clone()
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
            let mut completion = self.completion.lock();
            if let Some(outcome) = &completion.outcome {
                return Poll::Ready(outcome.clone());
            }
            hooks::check_not_in_hook(self.runtime)?;
            if !completion.waiters.iter().any(|waiter| waiter.will_wake(context.waker())) {
                completion.waiters.push(context.waker().clone());
            }
            Poll::Pending
        })
        .await
    }

    /// Concludes a prompt that leaves the queue without being submitted.
    pub(super) fn refuse(&self, mut claim: Box<Claim>, error: Error) {
        claim.renew_deadline();
        let result = claim.receipt_from_before(error).map(Outcome::Accepted);
        self.conclude(claim, result);
    }

    pub(super) fn conclude(&self, claim: Box<Claim>, result: Result<Outcome>) {
        // The guard outlives the claim, so that shutdown does not return before the ticket has its outcome.
        let _outstanding = claim.resources.outstanding.begin();
        let outcome = receipt(claim.conclude(result));
        let waiters = {
            let mut completion = self.completion.lock();
            completion.outcome = Some(outcome);
            std::mem::take(&mut completion.waiters)
        };
        waiters.into_iter().for_each(Waker::wake);
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("id", &self.id).finish_non_exhaustive()
    }
}
