//! The caller's side of a submission: its key, its hooks, and the promise to conclude it once.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::cancel::{CancelToken, Registration};
use super::hooks::{self, RunningHook};
use super::outstanding::OutstandingGuard;
use super::resources::Resources;
use super::submission::Submission;
use crate::fence::{Kind, Op, Outcome, conclusion};
use crate::ledger::KeyClaim;
use crate::profile::Prompt;
use crate::{BoxError, Delivery, Digest, Error, KeyStatus, Receipt, Result, SessionHandle};

pub struct Claim {
    pub resources: Arc<Resources>,
    pub handle: SessionHandle,
    pub submission: Submission,
    pub kind: Kind,
    /// The deadline of the present try, which its waits for the ledger keep to.
    pub deadline: Instant,
    prompt: Option<(Prompt, Digest)>,
    pub key: Option<KeyClaim>,
    /// Whether the submission only repeats another's key, so that none of its hooks run.
    pub repeats: bool,
    pub registrations: Vec<Registration>,
    counts_as_staged: bool,
    _outstanding: OutstandingGuard,
}

impl Claim {
    pub fn new(resources: &Arc<Resources>, handle: &SessionHandle, submission: Submission, kind: Kind) -> Box<Self> {
        Box::new(Self {
            resources: Arc::clone(resources),
            handle: handle.clone(),
            deadline: resources.deadline(submission.timeout),
            submission,
            kind,
            prompt: None,
            key: None,
            repeats: false,
            registrations: Vec::new(),
            counts_as_staged: false,
            _outstanding: resources.outstanding.begin(),
        })
    }

    /// Counts the submission's timeout from now.
    pub fn renew_deadline(&mut self) {
        self.deadline = self.resources.deadline(self.submission.timeout);
    }

    pub fn prompt(&mut self) -> Result<(Prompt, Digest)> {
        if let Some(prompt) = &self.prompt {
            return Ok(prompt.clone());
        }
        let prompt = Prompt::new(&self.submission.text, self.submission.command, self.resources.limits.input_bytes)?;
        let prompt = prompt.with_attachments(&self.submission.attachments)?;
        let sha256 = prompt.sha256();
        self.submission.text = String::new();
        Ok(self.prompt.insert((prompt, sha256)).clone())
    }

    /// For a submission that failed with `error` before it looked its key up, as when its runtime has gone. If the key
    /// was accepted, it gives the first receipt. If the key may have been, `on_not_submitted` is not going to run.
    pub fn receipt_from_before(&mut self, error: Error) -> Result<Receipt> {
        let key = self.submission.key.as_ref().filter(|_| self.key.is_none());
        // A key that could not be read in time may have been accepted.
        let unread = |error| matches!(error, Error::TimedOut { .. }).then_some(KeyStatus::Unknown);
        match key.and_then(|key| self.resources.keys.status(key, self.deadline).map_or_else(unread, Some)) {
            Some(KeyStatus::Accepted(first)) if self.prompt().is_ok_and(|(_, sha256)| sha256 == first.sha256) => {
                Ok(first)
            }
            status => {
                self.repeats = matches!(status, Some(KeyStatus::Unknown | KeyStatus::InFlight));
                Err(if self.repeats { conclusion::with_earlier_try_in_doubt(error) } else { error })
            }
        }
    }

    pub fn check_not_cancelled(&self) -> Result<()> {
        let cancelled = self.submission.tokens.iter().any(CancelToken::is_cancelled);
        if cancelled { Err(Error::Cancelled { delivery: Delivery::NotWritten }) } else { Ok(()) }
    }

    pub fn count_as_staged(&mut self) -> Result<()> {
        let limit = self.resources.limits.staged;
        if self.kind == Kind::Stage {
            self.counts_as_staged = true;
            if self.resources.staged.fetch_add(1, Ordering::Relaxed) >= limit {
                return Err(Error::LimitReached { what: "staged texts", limit });
            }
        }
        Ok(())
    }

    /// `op` is `None` for a hook that runs after the submission has ended.
    pub fn run_hook<T>(
        &self,
        name: &'static str,
        op: Option<Op>,
        hook: impl FnOnce() -> Result<T, BoxError>,
    ) -> Result<T> {
        hooks::run(name, RunningHook { runtime: self.handle.runtime(), op, key: self.submission.key.clone() }, hook)
    }

    /// Records how one try ended.
    pub fn record(&mut self, result: &Result<Outcome>) {
        self.registrations.clear();
        if let Some(key) = &mut self.key {
            key.conclude(|is_abandoned| conclusion::ledger_phase(result, is_abandoned), self.deadline);
        }
    }

    /// Ends the submission for good. The key is held until the hook has unwound the host's claim.
    pub fn conclude(mut self: Box<Self>, result: Result<Outcome>) -> Result<Outcome> {
        self.record(&result);
        if let Some(error) = conclusion::failure_to_unwind(&result, self.repeats)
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
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.counts_as_staged {
            self.resources.staged.fetch_sub(1, Ordering::Relaxed);
        }
    }
}
