//! Automation's input: `submit_guarded` and its relatives.

use std::time::{Duration, Instant};

use super::attempt::Reached;
use super::builder::SessionManager;
use super::call::Call;
use super::cancel::CancelToken;
use super::claim::Claim;
use super::executor::block_on;
use super::hooks;
use super::shared::Shared;
use super::slot::{Capture, receipt, unexpected};
use super::submission::Submission;
use crate::fence::{Core, Kind, Op, Outcome};
use crate::{Delivery, Error, KeyStatus, Receipt, Result, SessionHandle, StageReceipt, Unproven};

impl Shared {
    async fn deliver(&self, handle: &SessionHandle, submission: Submission, kind: Kind) -> Result<Outcome> {
        let mut claim = Claim::new(&self.resources, handle, submission, kind);
        let result = claim.attempt(self).await.into_result();
        claim.conclude(result)
    }

    pub(super) async fn submit_guarded(&self, handle: &SessionHandle, submission: Submission) -> Result<Receipt> {
        receipt(self.deliver(handle, submission, Kind::Guarded).await)
    }

    pub(super) async fn send_unproven(&self, handle: &SessionHandle, submission: Submission) -> Result<Unproven> {
        match self.deliver(handle, submission, Kind::Unproven).await? {
            Outcome::Unproven(sent) => Ok(sent),
            Outcome::Accepted(first) => Ok(Unproven { sha256: first.sha256, written_at: first.submitted_at }),
            _ => Err(unexpected()),
        }
    }

    pub(super) async fn stage(&self, handle: &SessionHandle, submission: Submission) -> Result<StageReceipt> {
        let mut claim = Claim::new(&self.resources, handle, submission, Kind::Stage);
        let mut reached = claim.attempt(self).await;
        loop {
            match reached {
                Reached::Stage(mut call, receipt) => {
                    let Some(back) = call.park(claim) else { return Ok(receipt) };
                    claim = back;
                    reached = claim.run_hooks(*call).await;
                }
                Reached::End(result) => {
                    let receipt = Box::new(receipt(claim.conclude(result))?);
                    return Err(Error::AlreadySubmitted { receipt });
                }
            }
        }
    }

    /// Takes up a staged submission again, with `resume` as its next step.
    async fn unpark(
        &self,
        handle: &SessionHandle,
        token: Option<CancelToken>,
        timeout: Option<Duration>,
        resume: impl FnOnce(&mut Core, Instant) -> Result<Op>,
    ) -> Result<Outcome> {
        let mut parked = None;
        let call = Call::begin(self.session(handle.session())?, Capture::SnapshotOnTimeout, |state, now| {
            state.core.check_runtime(now, handle.runtime())?;
            hooks::check_not_in_hook(handle.runtime())?;
            let op = resume(&mut state.core, now)?;
            parked = state.slots.get_mut(&op).and_then(|slot| slot.parked.take());
            if let Some(claim) = &mut parked {
                claim.deadline = self.deadline(now, timeout);
                claim.submission.tokens.extend(token);
                claim.register_tokens(state, now, op);
            }
            Ok(op)
        })?;
        let mut claim = parked.ok_or_else(unexpected)?;
        let result = claim.run_hooks(call).await.into_result();
        claim.conclude(result)
    }

    pub(super) async fn submit_staged(
        &self,
        handle: &SessionHandle,
        staged: &StageReceipt,
        token: Option<CancelToken>,
        timeout: Option<Duration>,
    ) -> Result<Receipt> {
        let resume =
            |core: &mut Core, now| core.submit_staged(now, handle.runtime(), staged, self.deadline(now, timeout));
        receipt(self.unpark(handle, token, timeout, resume).await)
    }

    pub(super) async fn cancel_staged(&self, handle: &SessionHandle, staged: &StageReceipt) -> Result<()> {
        match self.unpark(handle, None, None, |core, now| core.cancel_staged(now, handle.runtime(), staged)).await {
            Err(error) if error.delivery() != Delivery::Withdrawn => Err(error),
            _ => Ok(()),
        }
    }
}

impl SessionManager {
    /// Submits one turn, and blocks until the program has taken it or it has failed.
    ///
    /// The text is written only into an idle program's empty composer, and Enter only while the screen shows that
    /// text and nothing else. `Ok` means that the program took it, alone, as one turn.
    ///
    /// # Errors
    ///
    /// The error's [`delivery`](Error::delivery) says what became of the text. The common ones are `NotReady`,
    /// `ComposerNotEmpty`, `Preempted`, `SubmissionInProgress`, `UnsafeText` and `Unconfirmed`.
    ///
    /// ```
    /// # use std::time::Duration;
    /// use ptyfence::{Error, SessionManager, SessionSpec};
    ///
    /// # let manager = SessionManager::new();
    /// # let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// # manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// manager.write(&shell, "git pu")?; // a person's half-typed line
    /// let result = manager.submit_guarded(&shell, "make test");
    /// assert!(matches!(result, Err(Error::ComposerNotEmpty { .. })));
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn submit_guarded(&self, handle: &SessionHandle, submission: impl Into<Submission>) -> Result<Receipt> {
        block_on(self.shared.submit_guarded(handle, submission.into()))
    }

    /// Writes text and Enter in one piece to a program that shows nothing, and blocks until they are written.
    ///
    /// It is fenced and takes the submission slot, and it is refused if the screen does show work, a dialog or a
    /// draft. But nothing is proven: the text may merge with unseen input, or be read as something else. A key that
    /// is used with it reads `Unknown` afterwards. It fails as [`submit_guarded`](Self::submit_guarded) does.
    ///
    /// ```
    /// use ptyfence::{SessionManager, SessionSpec};
    ///
    /// let manager = SessionManager::new();
    /// let silent = manager.spawn(SessionSpec::new("cat"))?;
    /// manager.send_unproven(&silent, "hello")?;
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn send_unproven(&self, handle: &SessionHandle, submission: impl Into<Submission>) -> Result<Unproven> {
        block_on(self.shared.send_unproven(handle, submission.into()))
    }

    /// Writes and proves the text, and leaves it in the composer with no lease held. Blocks until it is proven.
    ///
    /// A key makes the text the person's. A resize, a change of owner or the end of
    /// [`stage_lifetime`](crate::Limits::stage_lifetime) withdraws it. It fails as
    /// [`submit_guarded`](Self::submit_guarded) does, and with `AlreadySubmitted` for a key that was accepted before.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use ptyfence::{SessionManager, SessionSpec};
    /// # let manager = SessionManager::new();
    /// # let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// # manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// let staged = manager.stage(&shell, "echo reviewed")?;
    /// assert_eq!(*manager.snapshot(&shell)?.composer.unwrap(), "echo reviewed");
    /// manager.submit_staged(&shell, &staged)?;
    /// assert!(manager.submit_staged(&shell, &staged).is_err()); // a receipt is good once
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn stage(&self, handle: &SessionHandle, submission: impl Into<Submission>) -> Result<StageReceipt> {
        block_on(self.shared.stage(handle, submission.into()))
    }

    /// Proves staged text again and presses Enter, if its owner, hash and fence all still hold. Blocks as
    /// [`submit_guarded`](Self::submit_guarded) does.
    ///
    /// A voided receipt fails with why: `Preempted` (delivery `Unknown`, as the person may send the text),
    /// `StaleFence` or `Expired`. A used or altered one is `StageNotFound`.
    pub fn submit_staged(&self, handle: &SessionHandle, staged: &StageReceipt) -> Result<Receipt> {
        block_on(self.shared.submit_staged(handle, staged, None, None))
    }

    /// As [`submit_staged`](Self::submit_staged), with a deadline as [`Submission::timeout`] sets one. A call that
    /// times out has used the receipt, so a retry stages the text again.
    pub fn submit_staged_timeout(
        &self,
        handle: &SessionHandle,
        staged: &StageReceipt,
        timeout: Duration,
    ) -> Result<Receipt> {
        block_on(self.shared.submit_staged(handle, staged, None, Some(timeout)))
    }

    /// Withdraws staged text, and blocks until it is gone.
    ///
    /// Fails with `Cancelled` and delivery `Stranded` if it would not go, and otherwise as
    /// [`submit_staged`](Self::submit_staged) does.
    pub fn cancel_staged(&self, handle: &SessionHandle, staged: &StageReceipt) -> Result<()> {
        block_on(self.shared.cancel_staged(handle, staged))
    }

    /// What became of the submission with an idempotency key. Blocks on the ledger, and fails with `LedgerFailed`
    /// or `TimedOut`.
    pub fn key_status(&self, key: &str) -> Result<KeyStatus> {
        self.shared.resources.keys.status(key, self.shared.resources.deadline(None))
    }

    /// Declares that the submission with an `Unknown` key was not submitted, so that the key delivers afresh.
    /// A key in any other state is left as it is.
    ///
    /// Blocks on the ledger. Fails with `LedgerFailed`, `TimedOut`, or `SubmissionInProgress` while the key is in flight.
    pub fn allow_resend(&self, key: &str) -> Result<()> {
        self.shared.resources.keys.allow_resend(key, self.shared.resources.deadline(None))
    }
}
