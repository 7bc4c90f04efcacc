//! Dialogs: their identity, answers by label, and the opt-in policy.

use std::time::{Duration, Instant};

use super::input::outbox::Purpose;
use super::{Core, Op, Outcome, later};
use crate::profile::{Activity, Step};
use crate::screen::InputKind;
use crate::{Cause, Delivery, Dialog, DialogId, Digest, Error, Event, Issue, Result, RuntimeId, WaitReason};

/// How long an answered dialog may stay up before that is an issue.
const DISMISSAL: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// The policy's answer to dialogs of one kind.
#[derive(Clone, Debug)]
pub struct AnswerRule {
    pub kind: WaitReason,
    pub label: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Latch {
    Unanswered,
    /// Nothing more is sent while it stays up.
    AwaitingDismissal {
        since: Instant,
        overdue: bool,
    },
    GaveUp,
}

struct OpenDialog {
    id: DialogId,
    hash: Digest,
    since: Instant,
    /// The selected option, and since when.
    selected: (Option<usize>, Instant),
    /// Since when the screen has shown something else.
    differs_since: Option<Instant>,
    latch: Latch,
    failed_writes: u32,
    /// The policy leaves it alone until then.
    paused_until: Instant,
}

struct Answer {
    /// `None` for the policy's.
    caller: Option<Op>,
    option: usize,
    deadline: Instant,
    /// The selection that the latest move started from, until the screen shows another.
    moved_from: Option<Option<usize>>,
}

pub(super) struct Dialogs {
    pub rules: Vec<AnswerRule>,
    shown: Option<OpenDialog>,
    answer: Option<Answer>,
}

impl Dialogs {
    pub fn new(rules: Vec<AnswerRule>) -> Self {
        Self { rules, shown: None, answer: None }
    }

    pub fn id(&self) -> Option<DialogId> {
        self.shown.as_ref().map(|shown| shown.id)
    }

    pub fn is_up(&self) -> bool {
        self.shown.is_some()
    }

    pub fn is_answering(&self) -> bool {
        self.answer.is_some()
    }

    pub fn is_answered(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| matches!(shown.latch, Latch::AwaitingDismissal { .. }))
    }

    pub fn since(&self) -> Option<Instant> {
        self.shown.as_ref().map(|shown| shown.since)
    }

    pub fn trouble(&self) -> Option<Cause> {
        match self.shown.as_ref()?.latch {
            Latch::GaveUp => Some(Cause::AnswerFailed),
            Latch::AwaitingDismissal { overdue: true, .. } => Some(Cause::DialogStuck),
            _ => None,
        }
    }
}

/// The option that is `label`, or else the only one that starts with it. Case and spacing do not count.
fn find_option(options: &[String], label: &str) -> Option<usize> {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let (label, options) = (plain(label), options.iter().map(|option| plain(option)).collect::<Vec<_>>());
    let only = |fits: &dyn Fn(&str) -> bool| {
        let mut fitting = (0..options.len()).filter(|&at| fits(&options[at]));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    // Whole words only: `No` must not pick `Notify me`.
    let starts =
        |option: &str| option.strip_prefix(&label).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
    only(&|option| option == label).or_else(|| only(&starts)).filter(|_| !label.is_empty())
}

impl Core {
    #[cfg(all(unix, feature = "tmux"))]
    pub fn rules(&self) -> &[AnswerRule] {
        &self.dialogs.rules
    }

    pub fn answer_dialog(
        &mut self,
        now: Instant,
        runtime: RuntimeId,
        dialog: DialogId,
        label: &str,
        deadline: Instant,
    ) -> Result<Op> {
        self.check_live(now, runtime)?;
        let shown = self.dialog().filter(|shown| shown.id == dialog).ok_or(Error::DialogChanged {})?;
        let option = find_option(&shown.options, label).ok_or(Error::NoSuchOption {})?;
        if self.dialogs.is_answered() || self.interrupts.has_cancelled(dialog) {
            return Err(Error::DialogAnswered {});
        }
        if self.dialogs.answer.as_ref().is_some_and(|answer| answer.caller.is_some()) {
            return Err(Error::SubmissionInProgress {});
        }
        let op = self.actions.new_op();
        let moved_from = self.dialogs.answer.take().and_then(|answer| answer.moved_from);
        self.dialogs.answer = Some(Answer { caller: Some(op), option, deadline, moved_from });
        self.timers.step_again();
        Ok(op)
    }

    pub(super) fn dialog(&self) -> Option<Dialog> {
        let shown = self.dialogs.shown.as_ref()?;
        let reading = self.situation.seen.reading.dialog.as_ref().filter(|reading| reading.hash == shown.hash)?;
        let (question, options) = (reading.question.clone().into(), reading.options.clone().into());
        Some(Dialog { id: shown.id, kind: reading.kind, question, options })
    }

    pub(super) fn track_dialog(&mut self) {
        let hash = self.situation.seen.reading.dialog.as_ref().map(|dialog| dialog.hash);
        let selected = self.situation.seen.reading.dialog.as_ref().and_then(|dialog| dialog.selected);
        if let Some(shown) = &mut self.dialogs.shown {
            let differs = hash != Some(shown.hash);
            if !differs && shown.selected.0 != selected {
                shown.selected = (selected, self.situation.seen.now.at);
            }
            shown.differs_since = differs.then(|| shown.differs_since.unwrap_or(self.situation.seen.now.at));
            let Some(since) = shown.differs_since else { return };
            // A torn frame neither ends a dialog nor, half drawn, makes a new one of it.
            let may_be_torn = hash.is_some() || self.situation.seen.reading.activity == Activity::Unknown;
            if may_be_torn
                && !(self.timers.lasted(since, self.situation.torn_frame_time()) && self.situation.seen.is_fresh)
            {
                return;
            }
        } else if hash.is_none() {
            return;
        }
        let result = if self.dialogs.is_answered() { Ok(Outcome::Done) } else { Err(Error::DialogChanged {}) };
        self.end_answer(result);
        self.dialogs.shown = hash.map(|hash| OpenDialog {
            id: DialogId(self.ids.next()),
            hash,
            since: self.situation.seen.now.at,
            selected: (selected, self.situation.seen.now.at),
            differs_since: None,
            latch: Latch::Unanswered,
            failed_writes: 0,
            paused_until: self.situation.seen.now.at,
        });
    }

    pub(super) fn step_dialogs(&mut self) {
        let Some(shown) = &self.dialogs.shown else { return };
        let (hash, since, latch, (_, selected_at)) = (shown.hash, shown.since, shown.latch, shown.selected);
        if let Latch::AwaitingDismissal { since, overdue: false } = latch
            && self.timers.lasted(since, DISMISSAL)
        {
            self.latch(Latch::AwaitingDismissal { since, overdue: true });
        }
        if self.dialogs.answer.is_none() && self.policy_will_answer() {
            self.apply_policy();
        }
        let Some(&Answer { option, deadline, moved_from, .. }) = self.dialogs.answer.as_ref() else { return };
        if self.timers.reached(deadline) {
            return self.fail_answer(Error::timed_out(), true);
        }
        if let Err(error) = self.situation.seen.check_no_direct_client() {
            return self.fail_answer(error, false);
        }
        let reading = std::sync::Arc::clone(&self.situation.seen.reading);
        let Some(dialog) = reading.dialog.as_ref().filter(|dialog| dialog.hash == hash) else { return };
        let free = !self.dialogs.is_answered()
            && self.situation.may_press()
            && self.submission.as_ref().is_none_or(|it| !it.has_lease());
        if !free
            || moved_from == Some(dialog.selected)
            || !self.timers.lasted(since, self.situation.seen.drive_settings().dialog_delay)
        {
            return;
        }
        // Input that the program has yet to read would move the selection, or answer first.
        if self.situation.has_unread_input(&mut self.timers) || !self.situation.keys_have_settled(&mut self.timers) {
            return;
        }
        match dialog.steps.get(option) {
            Some(Some(Step::Move(keys))) => self.press(Purpose::Move, keys),
            // An Enter close behind an arrow key is swallowed like one close behind text.
            Some(Some(Step::Choose(keys)))
                if self.timers.lasted(selected_at, self.situation.seen.drive_settings().enter_delay) =>
            {
                self.press(Purpose::Choose, keys);
            }
            _ => {}
        }
    }

    /// Whether the policy has an answer to the dialog, and has yet to give it.
    pub(super) fn policy_will_answer(&self) -> bool {
        let (Some(dialog), Some(shown)) = (&self.situation.seen.reading.dialog, &self.dialogs.shown) else {
            return false;
        };
        let cancelled = self.interrupts.is_active() || self.interrupts.has_cancelled(shown.id);
        let allowed = self.situation.fence.owner().is_none()
            && self.situation.check_running().is_ok()
            && self.situation.seen.check_no_direct_client().is_ok();
        let covered = self.dialogs.rules.iter().any(|rule| rule.kind == dialog.kind);
        covered && allowed && !cancelled && dialog.hash == shown.hash && shown.latch == Latch::Unanswered
    }

    fn apply_policy(&mut self) {
        let (Some(dialog), Some(shown)) = (&self.situation.seen.reading.dialog, &self.dialogs.shown) else { return };
        let mut rules = self.dialogs.rules.iter().filter(|rule| rule.kind == dialog.kind);
        let option = rules.find_map(|rule| find_option(&dialog.options, &rule.label));
        let start = shown.paused_until.max(later(shown.since, self.situation.seen.drive_settings().dialog_delay));
        if !self.timers.reached(start) {
            return;
        }
        match option {
            Some(option) => {
                let deadline = later(self.situation.seen.now.at, self.situation.seen.limits.call_timeout);
                self.dialogs.answer = Some(Answer { caller: None, option, deadline, moved_from: None });
            }
            None => self.latch(Latch::GaveUp),
        }
    }

    fn latch(&mut self, latch: Latch) {
        let Some(shown) = &mut self.dialogs.shown else { return };
        shown.latch = latch;
        if let Some(cause) = self.dialogs.trouble() {
            self.actions.emit(Event::Issue(Issue::new(cause, self.dialog_evidence())));
        }
    }

    pub(super) fn dialog_evidence(&self) -> String {
        self.situation
            .seen
            .reading
            .dialog
            .as_ref()
            .map_or_else(|| "the program waits for input".into(), |dialog| dialog.question.clone())
    }

    pub(super) fn answer_sent(&mut self, purpose: Purpose) {
        self.situation.fence.move_epoch();
        self.void_stage();
        let selected = self.situation.seen.reading.dialog.as_ref().and_then(|dialog| dialog.selected);
        if purpose == Purpose::Choose {
            self.key_written(InputKind::Keys);
            self.cleanup_passed_by();
            self.latch(Latch::AwaitingDismissal { since: self.situation.seen.now.at, overdue: false });
            self.dialogs.answer.take_if(|answer| answer.caller.is_none());
            self.timers.step_again();
        } else if let Some(answer) = &mut self.dialogs.answer {
            answer.moved_from = Some(selected);
        }
    }

    pub(super) fn answer_write_failed(&mut self, error: Error) {
        let by_policy = self.dialogs.answer.as_ref().is_some_and(|answer| answer.caller.is_none());
        self.fail_answer(error, false);
        let Some(shown) = self.dialogs.shown.as_mut().filter(|_| by_policy) else { return };
        shown.failed_writes += 1;
        shown.paused_until = self.situation.seen.now.at + RETRY_PAUSE;
        if shown.failed_writes >= self.situation.seen.limits.dialog_attempts {
            self.latch(Latch::GaveUp);
        }
    }

    /// A person's key takes the dialog out of the library's hands, and keeps the policy off it while they type.
    pub(super) fn preempt_answer(&mut self) {
        let Some(shown) = &mut self.dialogs.shown else { return };
        shown.paused_until = later(self.situation.seen.now.at, self.situation.seen.limits.typing_pause);
        if !self.dialogs.is_answered() {
            self.fail_answer(Error::Preempted { delivery: Delivery::NotWritten }, false);
        }
        self.timers.wake_at(self.situation.seen.now.at + super::LAZY_LOOK);
    }

    pub(super) fn fail_answer(&mut self, error: Error, policy_gives_up: bool) {
        let Some(answer) = &self.dialogs.answer else { return };
        let has_moved = answer.moved_from.is_some();
        if answer.caller.is_none() && policy_gives_up {
            self.latch(Latch::GaveUp);
        }
        if has_moved {
            // The move may be undrawn yet.
            self.key_written(InputKind::Keys);
        }
        let delivery = if self.dialogs.is_answered() { Delivery::Unknown } else { Delivery::NotWritten };
        self.end_answer(Err(error.after(delivery)));
    }

    /// The program has exited, which dismisses a dialog as well as anything does.
    pub(super) fn end_dialog_by_exit(&mut self, error: &Error) {
        self.end_answer(if self.dialogs.is_answered() { Ok(Outcome::Done) } else { Err(error.clone()) });
        self.dialogs.shown = None;
    }

    pub(super) fn cancel_answer(&mut self, op: Op) {
        if self.dialogs.answer.as_ref().is_some_and(|answer| answer.caller == Some(op)) {
            self.fail_answer(Error::Cancelled { delivery: Delivery::NotWritten }, false);
        }
    }

    fn end_answer(&mut self, result: Result<Outcome>) {
        if let Some(op) = self.dialogs.answer.take().and_then(|answer| answer.caller) {
            self.actions.finish(op, result);
        }
    }
}
