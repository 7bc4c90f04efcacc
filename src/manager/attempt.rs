//! One try at a submission: claims its key, hands it to the fence, and runs the hooks that the fence asks for.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use super::call::Call;
use super::claim::Claim;
use super::hooks;
use super::session::Session;
use super::shared::Shared;
use super::slot::{Capture, unexpected};
use super::submission::Submission;
use crate::fence::conclusion::with_earlier_try_in_doubt;
use crate::fence::{Hooks, Note, Op, Outcome, Question, Request, Want, later};
use crate::ledger::Claimed;
use crate::{Delivery, Digest, Error, Receipt, Result, StageReceipt, sync};

/// How far a try has come.
pub enum Reached {
    End(Result<Outcome>),
    Stage(Box<Call>, StageReceipt),
}

impl Reached {
    /// The result of a submission that is not a staged one.
    pub fn into_result(self) -> Result<Outcome> {
        match self {
            Self::End(result) => result,
            Self::Stage(..) => Err(unexpected()),
        }
    }
}

impl Claim {
    /// One try at the submission. A queued prompt may have several.
    pub async fn attempt(&mut self, shared: &Shared) -> Reached {
        match self.begin(shared).await {
            Ok(Ok(call)) => self.run_hooks(call).await,
            Ok(Err(first)) => Reached::End(Ok(Outcome::Accepted(first))),
            Err(error) => Reached::End(Err(error)),
        }
    }

    /// Gives the call, or the first receipt of a repeated key.
    async fn begin(&mut self, shared: &Shared) -> Result<Result<Call, Receipt>> {
        self.renew_deadline();
        let runtime = self.handle.runtime();
        let found = shared.session(self.handle.session());
        let found = found
            .and_then(|session| session.peek(|state| state.core.check_runtime(sync::now(), runtime)).map(|()| session));
        let session = match found {
            Ok(session) => session,
            Err(error) => return self.receipt_from_before(error).map(Err),
        };
        hooks::check_not_in_hook(runtime)?;
        let (prompt, sha256) = self.prompt()?;
        let deadline = self.deadline;
        if let Some(first) = self.claim_key(&session, sha256, deadline).await? {
            return Ok(Err(first));
        }
        self.resources.check_backlog(&session.id)?;
        self.count_as_staged()?;
        let Submission { command, foreground, when_busy, fence, .. } = self.submission;
        let (guarded, keyed) = (self.submission.can_write.is_some(), self.key.is_some());
        let commit = keyed || self.submission.before_first_write.is_some();
        let hooks = Hooks { admit: guarded, commit, enter: guarded || keyed };
        let request =
            Request { prompt, sha256, kind: self.kind, command, foreground, when_busy, fence, deadline, hooks };
        Call::begin(session, Capture::SnapshotOnTimeout, |state, now| {
            self.check_not_cancelled()?;
            state.core.submit(now, runtime, request).inspect(|&op| self.register_tokens(state, now, op))
        })
        .map(Ok)
    }

    async fn claim_key(
        &mut self,
        session: &Arc<Session>,
        sha256: Digest,
        deadline: Instant,
    ) -> Result<Option<Receipt>> {
        let Some(key) = self.submission.key.clone().filter(|_| self.key.is_none()) else { return Ok(None) };
        let (keys, runtime) = (Arc::clone(&self.resources.keys), self.handle.runtime());
        loop {
            match keys.claim(&key, sha256, runtime, deadline)? {
                Claimed::Fresh(claim) => {
                    self.key = Some(claim);
                    self.repeats = false;
                    return Ok(None);
                }
                Claimed::Repeat(first) => return Ok(Some(first)),
                Claimed::InDoubt(record) => {
                    let receipt = self.recover(session, &record, deadline).await?;
                    return Ok(Some(keys.resolve(&key, *record, receipt, deadline)));
                }
                Claimed::Unread(error) => return Err(with_earlier_try_in_doubt(error)),
                Claimed::InFlight => self.repeats = true,
            }
            hooks::check_not_in_hook_of_key(&key)?;
            let mut timer = Call::begin(Arc::clone(session), Capture::Nothing, |state, now| {
                state
                    .core
                    .watch(now, runtime, Want::Nothing, deadline)
                    .inspect(|&op| self.register_tokens(state, now, op))
            })?;
            poll_fn(|context| match keys.poll_released(&key, context.waker()) {
                Poll::Ready(()) => Poll::Ready(Ok(())),
                // A wait that is cut short is `Unknown`, as the submission that has the key may yet be accepted.
                Poll::Pending => timer
                    .poll_message(context)
                    .map(|message| message.outcome().map(drop).map_err(with_earlier_try_in_doubt)),
            })
            .await?;
        }
    }

    /// Runs the hooks that the fence asks for, until the submission ends or its text is staged.
    pub async fn run_hooks(&mut self, mut call: Call) -> Reached {
        loop {
            match call.message().await.note {
                Note::Ask(question) => {
                    let reply = self.answer(question, &call.session, call.op);
                    call.session.with(|state, now| state.core.hook_returned(now, call.op, reply));
                }
                Note::Staged(receipt) => return Reached::Stage(Box::new(call), receipt),
                Note::Done(result) => return Reached::End(result),
            }
        }
    }

    fn answer(&mut self, question: Question, session: &Session, op: Op) -> Result<()> {
        if question == Question::Commit {
            self.key.as_mut().map_or(Ok(()), |key| key.before_first_byte(self.deadline))?;
            let commit = self.submission.before_first_write.take();
            let began = sync::now();
            let result = commit.map_or(Ok(()), |commit| self.run_hook("before_first_write", Some(op), commit));
            // The host's commit may take as long as it likes.
            self.deadline = later(self.deadline, sync::now() - began);
            return result;
        }
        if let Some(mut guard) = self.submission.can_write.take() {
            let agrees = self.run_hook("can_write", Some(op), || Ok(guard()));
            self.submission.can_write = Some(guard);
            if !agrees? {
                return Err(Error::GuardRejected { delivery: Delivery::NotWritten });
            }
        }
        let key = self.key.as_mut().filter(|_| question == Question::Enter);
        key.map_or(Ok(()), |key| key.before_enter(self.deadline, || session.bookmark(op)))
    }
}
