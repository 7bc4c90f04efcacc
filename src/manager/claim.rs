//! The caller's side of a submission: its key, its hooks, and the promise to conclude it once.

use std::cell::RefCell;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::Poll;
use std::time::Instant;

use super::call::{Call, Keep};
use super::cancel::Tie;
use super::errands::Unfinished;
use super::session::{Session, State};
use super::{Shared, Submission};
use crate::fence::{Hooks, Kind, Note, Op, Outcome, Question, Request, Want};
use crate::ledger::{Claimed, KeyClaim};
use crate::profile::Prompt;
use crate::{
    BoxError, Delivery, Digest, Error, KeyStatus, Receipt, Result, RuntimeId, SessionHandle, StageReceipt, sync,
};

/// A submission whose hook is running on this thread.
struct RunningHook {
    runtime: RuntimeId,
    /// `None` once it has ended, as in `on_not_submitted`.
    op: Option<Op>,
    key: Option<String>,
}

sync::thread_local! {
    static RUNNING_HOOKS: RefCell<Vec<RunningHook>> = const { RefCell::new(Vec::new()) };
}

fn check_no_hook(would_wait: impl Fn(&RunningHook) -> bool) -> Result<()> {
    if RUNNING_HOOKS.with_borrow(|hooks| hooks.iter().any(would_wait)) { Err(Error::Reentrant {}) } else { Ok(()) }
}

/// Fails if a hook of the submission that holds the session's input is the caller.
pub fn check_not_in_leased_hook(state: &State) -> Result<()> {
    check_no_hook(|hook| hook.runtime == state.core.runtime() && hook.op.is_some_and(|op| state.core.is_leased_to(op)))
}

/// Fails if a hook of an unfinished submission to `runtime` is the caller.
pub fn check_not_in_hook(runtime: RuntimeId) -> Result<()> {
    check_no_hook(|hook| hook.runtime == runtime && hook.op.is_some())
}

pub fn is_in_hook() -> bool {
    check_no_hook(|_| true).is_err()
}

/// Where a submission has come to.
pub enum Reached {
    End(Result<Outcome>),
    Stage(Box<Call>, StageReceipt),
}

pub struct Claim {
    shared: Arc<Shared>,
    pub handle: SessionHandle,
    pub submission: Submission,
    kind: Kind,
    prompt: Option<(Prompt, Digest)>,
    key: Option<KeyClaim>,
    /// It only repeats a key, so none of its hooks run.
    repeats: bool,
    ties: Vec<Tie>,
    counts_as_staged: bool,
    _unfinished: Unfinished,
}

impl Claim {
    pub(super) fn new(shared: &Arc<Shared>, handle: &SessionHandle, submission: Submission, kind: Kind) -> Box<Self> {
        Box::new(Self {
            shared: Arc::clone(shared),
            handle: handle.clone(),
            submission,
            kind,
            prompt: None,
            key: None,
            repeats: false,
            ties: Vec::new(),
            counts_as_staged: false,
            _unfinished: shared.errands.begin(),
        })
    }

    pub fn keep_unfinished(&self) -> Unfinished {
        self.shared.errands.begin()
    }

    pub fn prompt(&mut self) -> Result<(Prompt, Digest)> {
        if let Some(prompt) = &self.prompt {
            return Ok(prompt.clone());
        }
        let prompt = Prompt::new(&self.submission.text, self.submission.command, self.shared.limits.input_bytes)?;
        let sha256 = Digest::of(prompt.as_str());
        self.submission.text = String::new();
        Ok(self.prompt.insert((prompt, sha256)).clone())
    }

    /// One try at the submission. A queued prompt may have several.
    pub async fn attempt(&mut self) -> Reached {
        match self.begin().await {
            Ok(Ok(call)) => self.attend(call).await,
            Ok(Err(first)) => Reached::End(Ok(Outcome::Accepted(first))),
            Err(error) => Reached::End(Err(error)),
        }
    }

    /// Gives the call, or the first receipt of a repeated key.
    async fn begin(&mut self) -> Result<Result<Call, Receipt>> {
        let runtime = self.handle.runtime();
        let found = self.shared.session(self.handle.session());
        let found = found
            .and_then(|session| session.peek(|state| state.core.check_runtime(sync::now(), runtime)).map(|()| session));
        let session = match found {
            Ok(session) => session,
            Err(error) => return self.receipt_from_before(error).map(Err),
        };
        check_not_in_hook(runtime)?;
        let (prompt, sha256) = self.prompt()?;
        let deadline = self.shared.deadline(sync::now(), self.submission.timeout);
        if let Some(first) = self.claim_key(&session, sha256, deadline).await? {
            return Ok(Err(first));
        }
        self.count_as_staged()?;
        let Submission { command, foreground, when_busy, fence, .. } = self.submission;
        let (guarded, keyed) = (self.submission.can_write.is_some(), self.key.is_some());
        let commit = keyed || self.submission.before_first_write.is_some();
        let hooks = Hooks { admit: guarded, commit, enter: guarded || keyed };
        let request =
            Request { prompt, sha256, kind: self.kind, command, foreground, when_busy, fence, deadline, hooks };
        Call::begin(session, Keep::Trouble, |state, now| {
            self.check_not_cancelled()?;
            state.core.submit(now, runtime, request).inspect(|&op| self.tie(state, now, op))
        })
        .map(Ok)
    }

    /// A retry can fail before it comes to its key, as when it outlives its runtime or leaves the queue. It still gets
    /// its first receipt, and unwinds no claim that may stand.
    pub fn receipt_from_before(&mut self, error: Error) -> Result<Receipt> {
        let key = self.submission.key.as_ref().filter(|_| self.key.is_none());
        match key.and_then(|key| self.shared.keys.status(key).ok()) {
            Some(KeyStatus::Accepted(first)) if self.prompt().is_ok_and(|(_, sha256)| sha256 == first.sha256) => {
                Ok(first)
            }
            status => {
                self.repeats = matches!(status, Some(KeyStatus::Unknown | KeyStatus::InFlight));
                Err(if self.repeats && error.can_follow_a_write() { error.after(Delivery::Unknown) } else { error })
            }
        }
    }

    fn check_not_cancelled(&self) -> Result<()> {
        let cancelled = self.submission.tokens.iter().any(super::CancelToken::is_cancelled);
        if cancelled { Err(Error::Cancelled { delivery: Delivery::NotWritten }) } else { Ok(()) }
    }

    /// Lets the submission's tokens cancel `op`.
    pub fn tie(&mut self, state: &mut State, now: Instant, op: Op) {
        match self.submission.tokens.iter().map(|token| token.tie(&state.session, op)).collect() {
            Some(ties) => self.ties = ties,
            None => state.core.cancel(now, op),
        }
    }

    async fn claim_key(
        &mut self,
        session: &Arc<Session>,
        sha256: Digest,
        deadline: Instant,
    ) -> Result<Option<Receipt>> {
        let Some(key) = self.submission.key.clone().filter(|_| self.key.is_none()) else { return Ok(None) };
        let (keys, runtime) = (Arc::clone(&self.shared.keys), self.handle.runtime());
        loop {
            match keys.claim(&key, sha256, runtime)? {
                Claimed::Fresh(claim) => {
                    self.key = Some(claim);
                    self.repeats = false;
                    return Ok(None);
                }
                Claimed::Repeat(first) => return Ok(Some(first)),
                Claimed::InDoubt(record) => {
                    let receipt = self.recover(session, &record, deadline).await?;
                    return Ok(Some(keys.resolve(&key, *record, receipt)));
                }
                Claimed::InFlight => self.repeats = true,
            }
            check_no_hook(|hook| hook.key.as_ref() == Some(&key))?;
            let mut timer = Call::begin(Arc::clone(session), Keep::Nothing, |state, now| {
                state.core.watch(now, runtime, Want::Nothing, deadline).inspect(|&op| self.tie(state, now, op))
            })?;
            poll_fn(|context| match keys.poll_landed(&key, context.waker()) {
                Poll::Ready(()) => Poll::Ready(Ok(())),
                // The call in flight may yet be accepted.
                Poll::Pending => timer
                    .poll_letter(context)
                    .map(|letter| letter.outcome().map(drop).map_err(|error| error.after(Delivery::Unknown))),
            })
            .await?;
        }
    }

    fn count_as_staged(&mut self) -> Result<()> {
        let limit = self.shared.limits.staged;
        if self.kind == Kind::Stage {
            self.counts_as_staged = true;
            if self.shared.staged.fetch_add(1, Ordering::Relaxed) >= limit {
                return Err(Error::LimitReached { what: "staged texts", limit });
            }
        }
        Ok(())
    }

    /// Runs the hooks that the fence asks for, until the submission ends or rests.
    pub async fn attend(&mut self, mut call: Call) -> Reached {
        loop {
            match call.letter().await.note {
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
            self.key.as_mut().map_or(Ok(()), KeyClaim::before_first_byte)?;
            let commit = self.submission.before_first_write.take();
            return commit.map_or(Ok(()), |commit| self.run_hook("before_first_write", Some(op), commit));
        }
        if let Some(mut guard) = self.submission.can_write.take() {
            let agrees = self.run_hook("can_write", Some(op), || Ok(guard()));
            self.submission.can_write = Some(guard);
            if !agrees? {
                return Err(Error::GuardRejected { delivery: Delivery::NotWritten });
            }
        }
        let key = self.key.as_mut().filter(|_| question == Question::Enter);
        key.map_or(Ok(()), |key| key.before_enter(|| session.bookmark(op)))
    }

    fn run_hook<T>(&self, name: &'static str, op: Option<Op>, hook: impl FnOnce() -> Result<T, BoxError>) -> Result<T> {
        let running = RunningHook { runtime: self.handle.runtime(), op, key: self.submission.key.clone() };
        RUNNING_HOOKS.with_borrow_mut(|hooks| hooks.push(running));
        let result = catch_unwind(AssertUnwindSafe(hook)).unwrap_or_else(|_| Err("the hook panicked".into()));
        RUNNING_HOOKS.with_borrow_mut(Vec::pop);
        result.map_err(|source| Error::HookFailed { hook: name, source: source.into(), delivery: Delivery::NotWritten })
    }

    /// Records how one try ended.
    pub fn record(&mut self, result: &Result<Outcome>) {
        self.ties.clear();
        let Some(key) = &mut self.key else { return };
        key.conclude(match result {
            Ok(Outcome::Accepted(receipt)) => Ok(receipt),
            Ok(_) => Err(Delivery::Unknown),
            Err(error) => Err(error.delivery()),
        });
    }

    /// Ends the submission for good. The key is held until the hook has unwound the host's claim.
    pub fn conclude(mut self: Box<Self>, result: Result<Outcome>) -> Result<Outcome> {
        self.record(&result);
        if let Err(error) = &result
            && error.delivery() != Delivery::Unknown
            && !self.repeats
            && let Some(unwind) = self.submission.on_not_submitted.take()
        {
            let unwound = self.run_hook("on_not_submitted", None, || {
                unwind(error);
                Ok(())
            });
            if unwound.is_err() {
                tracing::warn!(session = %self.handle.session(), "`on_not_submitted` panicked");
            }
        }
        result
    }

    /// The conclusion of a submission that no call is waiting for.
    pub fn into_errand(self: Box<Self>, result: Result<Outcome>) -> Box<dyn FnOnce() + Send> {
        Box::new(move || drop(self.conclude(result)))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.counts_as_staged {
            self.shared.staged.fetch_sub(1, Ordering::Relaxed);
        }
    }
}
