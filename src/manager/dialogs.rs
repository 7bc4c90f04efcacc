//! The calls that answer dialogs, and the host's permission policy.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::answer::{Answer, Answered};
use super::builder::SessionManager;
use super::executor::block_on;
use super::session::State;
use super::shared::Shared;
use super::slot::{Capture, unexpected};
use super::ticket::Ticket;
use super::workers::Job;
use crate::fence::Outcome;
use crate::{DialogId, Digest, Error, Private, Result, SessionHandle, ToolCall, TurnId};

type Function = dyn Fn(&ToolCall) -> Option<Answer> + Send + Sync;

/// The host's function. Its panics are caught, so a `SessionSpec` that holds one stays safe to unwind.
pub type Decide = Arc<AssertUnwindSafe<Box<Function>>>;

pub fn decide_by(function: impl Fn(&ToolCall) -> Option<Answer> + Send + Sync + 'static) -> Decide {
    Arc::new(AssertUnwindSafe(Box::new(function)))
}

pub struct PermissionPolicy {
    decide: Decide,
    /// For a reason that has to go as a prompt.
    manager: Weak<Shared>,
    /// The latest such reason, which goes once however many calls of its turn are declined.
    last_reason: Option<(Option<TurnId>, Digest)>,
}

impl State {
    pub fn set_policy(&mut self, decide: Decide, manager: &Arc<Shared>) {
        self.policy = Some(PermissionPolicy { decide, manager: Arc::downgrade(manager), last_reason: None });
        self.core.start_deciding();
    }

    pub fn ask_policy(&mut self, dialog: DialogId, call: ToolCall) {
        let Some(decide) = self.policy.as_ref().map(|policy| Arc::clone(&policy.decide)) else { return };
        let (session, runtime, max_bytes) = (self.session.clone(), self.core.runtime(), self.core.limits().input_bytes);
        self.defer(Job::short(&self.id, move || {
            let answer =
                catch_unwind(AssertUnwindSafe(|| (decide.0)(&call))).map_err(|_| Error::invalid("it panicked"));
            let Some(session) = session.upgrade() else { return };
            session.with(|state, now| {
                let wish = answer.and_then(|answer| answer.map(|answer| answer.wish(max_bytes)).transpose());
                let text = wish.iter().flatten().find_map(|wish| wish.text.as_ref());
                let checked = text.map_or(Ok(()), |text| text.check(state.core.profile(), false));
                if state.core.runtime() == runtime {
                    state.core.policy_decided(now, dialog, checked.and(wish));
                }
            });
        }));
    }

    pub fn send_reason(&mut self, reason: Private<String>) {
        let this = (self.core.latest_turn(), Digest::of(&*reason));
        let Some(policy) = self.policy.as_mut().filter(|policy| policy.last_reason != Some(this)) else { return };
        policy.last_reason = Some(this);
        let (manager, handle) = (policy.manager.clone(), self.handle());
        self.defer(Job::short(&self.id, move || {
            if let Some(Err(error)) = manager.upgrade().map(|manager| manager.queue_first(&handle, &reason)) {
                tracing::warn!(session = %handle.session(), code = error.code(), "the policy's reason was not queued");
            }
        }));
    }
}

impl Shared {
    pub(super) async fn answer(
        self: &Arc<Self>,
        handle: &SessionHandle,
        dialog: DialogId,
        answer: Answer,
    ) -> Result<Answered> {
        let call = self.call(handle, Capture::SnapshotOnTimeout, |state, _| {
            let now = state.refresh();
            state.core.check_runtime(now, handle.runtime())?;
            let wish = answer.wish(self.limits().input_bytes)?;
            state.core.answer_dialog(now, handle.runtime(), dialog, wish, self.deadline(now, answer.timeout))
        });
        let Outcome::Answered { unsent_reason } = call?.outcome().await? else { return Err(unexpected()) };
        let reason = answer.reason().filter(|_| unsent_reason);
        Ok(Answered { reason: reason.map(|reason| self.queue_first(handle, reason)).transpose()? })
    }

    fn queue_first(self: &Arc<Self>, handle: &SessionHandle, text: &str) -> Result<Ticket> {
        let ticket = self.enqueue(handle, text.into())?;
        // A prompt that has left the queue already needs no moving.
        let _ = self.act(handle, |state, now| state.core.move_to_front(now, handle.runtime(), ticket.id()));
        Ok(ticket)
    }
}

impl SessionManager {
    /// Picks a dialog's option by its label, and blocks until the dialog has gone.
    ///
    /// It is [`answer`](Self::answer) with [`Answer::choice`], and fails as that does.
    ///
    /// ```no_run
    /// # use ptyfence::{SessionManager, SessionSpec, WaitReason};
    /// # let manager = SessionManager::new();
    /// # let agent = manager.spawn(SessionSpec::new("agent"))?;
    /// if let Some(dialog) = manager.snapshot(&agent)?.dialog.filter(|dialog| dialog.kind == WaitReason::Permission) {
    ///     manager.answer_dialog(&agent, dialog.id, "No")?;
    /// }
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn answer_dialog(&self, handle: &SessionHandle, dialog: DialogId, label: &str) -> Result<()> {
        self.answer(handle, dialog, label).map(drop)
    }

    /// As [`answer_dialog`](Self::answer_dialog), with [`Answer::timeout`].
    pub fn answer_dialog_timeout(
        &self,
        handle: &SessionHandle,
        dialog: DialogId,
        label: &str,
        timeout: Duration,
    ) -> Result<()> {
        self.answer(handle, dialog, Answer::choice(label).timeout(timeout)).map(drop)
    }

    /// Answers a dialog, and blocks until it has gone. It scrolls to options that are out of view, and proves text in
    /// the dialog's field before it presses Enter. A question's next page is another dialog.
    ///
    /// # Errors
    ///
    /// `DialogChanged`, also if its request no longer holds. `NoSuchOption`, `DialogAnswered`, `UnsafeText`, and
    /// `NotReady` if a person has typed in the field. `Preempted` by a person's key and `Unprovable`, whose delivery
    /// says what became of the text. `TimedOut`, whose delivery is `Unknown` if the answer was written. An error of
    /// [`enqueue`](Self::enqueue) means that the dialog was declined and the reason was not sent.
    ///
    /// ```no_run
    /// # use std::time::Duration;
    /// use ptyfence::{Answer, SessionManager, SessionSpec, TurnEnd};
    ///
    /// # let manager = SessionManager::new();
    /// # let agent = manager.spawn(SessionSpec::new("claude"))?;
    /// let turn = manager.submit_guarded(&agent, "name the release")?.turn;
    /// while let TurnEnd::Blocked { dialog: Some(dialog), .. } = manager.wait_turn(&agent, turn, Duration::from_secs(600))?.end {
    ///     let answer = if dialog.takes_text { Answer::text("use your judgement") } else { Answer::decline() };
    ///     manager.answer(&agent, dialog.id, answer)?;
    /// }
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn answer(&self, handle: &SessionHandle, dialog: DialogId, answer: impl Into<Answer>) -> Result<Answered> {
        block_on(self.shared.answer(handle, dialog, answer.into()))
    }

    /// Sets or replaces the session's [permission policy](crate::SessionSpec::permission_policy), as after `adopt`.
    /// Does not block.
    pub fn set_permission_policy(
        &self,
        handle: &SessionHandle,
        decide: impl Fn(&ToolCall) -> Option<Answer> + Send + Sync + 'static,
    ) -> Result<()> {
        self.shared.act(handle, |state, _| {
            state.set_policy(decide_by(decide), &self.shared);
            Ok(())
        })
    }
}
