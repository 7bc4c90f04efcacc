//! Dialogs: their identity, answers by label, and the opt-in policy.

use std::time::{Duration, Instant};

use super::actions::{Actions, Ids};
use super::input::outbox::Purpose;
use super::observation::Observation;
use super::protocol::{Op, Outcome};
use super::situation::Situation;
use super::timers::{Timers, later};
use crate::profile::{Activity, DialogReading, Step};
use crate::{Cause, Delivery, Dialog, DialogId, Digest, Error, Event, Issue, Key, Result, WaitReason};

/// How long an answered dialog may stay up before that is an issue.
const DISMISSAL: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// The policy's answer to dialogs of one kind.
#[derive(Clone, Debug)]
pub struct AnswerRule {
    pub kind: WaitReason,
    pub label: String,
}

pub enum DialogStep {
    Press(Purpose, Vec<Key>),
    /// The answer in progress must fail with this error.
    Fail(Error),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Unanswered,
    /// Nothing more is sent while the dialog stays up.
    Answered {
        since: Instant,
    },
    /// The dialog has stayed up for too long after its answer.
    Stuck,
    /// The policy has no option for the dialog, or could not send it.
    PolicyGaveUp,
}

/// An answer in progress, from the first move of the selection until the dialog has gone.
struct Answer {
    /// `None` for the policy's.
    caller: Option<Op>,
    option: usize,
    deadline: Instant,
    /// The selection that the latest move started from. No key follows until the screen shows another.
    moved_from: Option<Option<usize>>,
}

struct OpenDialog {
    id: DialogId,
    hash: Digest,
    since: Instant,
    selected: Option<usize>,
    selected_at: Instant,
    /// Since when the screen has shown something other than this dialog.
    differs_since: Option<Instant>,
    standing: Standing,
    answer: Option<Answer>,
    failed_writes: u32,
    policy_paused_until: Instant,
}

pub struct Dialogs {
    rules: Vec<AnswerRule>,
    open: Option<OpenDialog>,
}

impl OpenDialog {
    fn new(id: DialogId, shown: &DialogReading, now: Instant) -> Self {
        Self {
            id,
            hash: shown.hash,
            since: now,
            selected: shown.selected,
            selected_at: now,
            differs_since: None,
            standing: Standing::Unanswered,
            answer: None,
            failed_writes: 0,
            policy_paused_until: now,
        }
    }

    /// What the latest frame shows of this dialog.
    fn shown<'a>(&self, seen: &'a Observation) -> Option<&'a DialogReading> {
        seen.reading.dialog.as_ref().filter(|shown| shown.hash == self.hash)
    }

    fn is_answered(&self) -> bool {
        matches!(self.standing, Standing::Answered { .. } | Standing::Stuck)
    }

    fn is_answered_by_policy(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.caller.is_none())
    }

    /// Follows the dialog on screen, and says whether it has gone.
    fn follow(&mut self, situation: &Situation, timers: &mut Timers) -> bool {
        let (seen, now) = (&situation.seen, situation.seen.now.at);
        if let Some(shown) = self.shown(seen) {
            if self.selected != shown.selected {
                (self.selected, self.selected_at) = (shown.selected, now);
            }
            self.differs_since = None;
            return false;
        }
        let since = *self.differs_since.get_or_insert(now);
        // A torn frame neither ends a dialog nor, half drawn, makes a new one of it.
        let may_be_torn = seen.reading.dialog.is_some() || seen.reading.activity == Activity::Unknown;
        !may_be_torn || (timers.lasted(since, situation.torn_frame_time()) && seen.is_fresh)
    }

    fn trouble(&self) -> Option<Cause> {
        match self.standing {
            Standing::PolicyGaveUp => Some(Cause::AnswerFailed),
            Standing::Stuck => Some(Cause::DialogStuck),
            Standing::Unanswered | Standing::Answered { .. } => None,
        }
    }

    fn raise_issue(&mut self, standing: Standing, seen: &Observation, actions: &mut Actions) {
        self.standing = standing;
        self.trouble().into_iter().for_each(|cause| actions.emit(Event::Issue(Issue::new(cause, question(seen)))));
    }

    fn apply_policy(&mut self, rules: &[AnswerRule], seen: &Observation, timers: &mut Timers, actions: &mut Actions) {
        let start = self.policy_paused_until.max(later(self.since, seen.drive_settings().dialog_delay));
        let Some(shown) = self.shown(seen).filter(|_| timers.reached(start)) else { return };
        let mut rules = rules.iter().filter(|rule| rule.kind == shown.kind);
        let Some(option) = rules.find_map(|rule| find_option(&shown.options, &rule.label)) else {
            return self.raise_issue(Standing::PolicyGaveUp, seen, actions);
        };
        let deadline = later(seen.now.at, seen.limits.call_timeout);
        self.answer = Some(Answer { caller: None, option, deadline, moved_from: None });
    }

    fn next_keys(&self, situation: &Situation, timers: &mut Timers) -> Option<DialogStep> {
        let (answer, shown) = (self.answer.as_ref()?, self.shown(&situation.seen)?);
        let settings = situation.seen.drive_settings();
        let awaits_the_screen = self.is_answered() || answer.moved_from == Some(shown.selected);
        if awaits_the_screen || !situation.may_press() || !timers.lasted(self.since, settings.dialog_delay) {
            return None;
        }
        // Input that the program has yet to read would move the selection, or answer first.
        if situation.has_unread_input(timers) || !situation.keys_have_settled(timers) {
            return None;
        }
        match shown.steps.get(answer.option)?.clone()? {
            Step::Move(keys) => Some(DialogStep::Press(Purpose::Move, keys)),
            // An Enter close behind an arrow key is swallowed like one close behind text.
            Step::Choose(keys) => timers
                .lasted(self.selected_at, settings.enter_delay)
                .then_some(DialogStep::Press(Purpose::Choose, keys)),
        }
    }

    /// The dialog has gone. An answer that was written has succeeded, and one that was not fails with `error`.
    fn close(self, error: &Error, actions: &mut Actions) {
        let result = if self.is_answered() { Ok(Outcome::Done) } else { Err(error.clone()) };
        self.answer.and_then(|answer| answer.caller).into_iter().for_each(|op| actions.finish(op, result.clone()));
    }
}

impl Dialogs {
    pub fn new(rules: Vec<AnswerRule>) -> Self {
        Self { rules, open: None }
    }

    pub fn rules(&self) -> &[AnswerRule] {
        &self.rules
    }

    pub fn id(&self) -> Option<DialogId> {
        self.open.as_ref().map(|open| open.id)
    }

    pub fn since(&self) -> Option<Instant> {
        self.open.as_ref().map(|open| open.since)
    }

    pub fn is_answering(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.answer.is_some())
    }

    pub fn is_answered(&self) -> bool {
        self.open.as_ref().is_some_and(OpenDialog::is_answered)
    }

    pub fn is_answered_by(&self, op: Op) -> bool {
        self.caller() == Some(op)
    }

    fn caller(&self) -> Option<Op> {
        self.open.as_ref()?.answer.as_ref()?.caller
    }

    pub fn trouble(&self) -> Option<Cause> {
        self.open.as_ref()?.trouble()
    }

    /// The dialog as hosts get it, if the latest frame shows it.
    pub fn current(&self, seen: &Observation) -> Option<Dialog> {
        let open = self.open.as_ref()?;
        let shown = open.shown(seen)?;
        let (question, options) = (shown.question.clone().into(), shown.options.clone().into());
        Some(Dialog { id: open.id, kind: shown.kind, question, options })
    }

    /// Whether the screen shows a dialog that has replaced another, and is yet to get its id.
    pub fn shows_one_without_id(&self, seen: &Observation) -> bool {
        seen.reading.dialog.is_some() && self.open.as_ref().is_none_or(|open| open.shown(seen).is_none())
    }

    /// Whether the policy has a rule for the dialog, may act, and has yet to.
    pub fn policy_applies(&self, situation: &Situation) -> bool {
        let Some(open) = self.open.as_ref().filter(|open| open.standing == Standing::Unanswered) else { return false };
        open.shown(&situation.seen).is_some_and(|shown| self.rules.iter().any(|rule| rule.kind == shown.kind))
            && situation.fence.owner().is_none()
            && situation.check_running().and(situation.seen.check_no_direct_client()).is_ok()
    }

    /// The option of dialog `id` that a host's `label` picks. `is_cancelled` is whether an interrupt has backed out.
    pub fn pick(&self, id: DialogId, label: &str, is_cancelled: bool, seen: &Observation) -> Result<usize> {
        let dialog = self.current(seen).filter(|dialog| dialog.id == id).ok_or(Error::DialogChanged {})?;
        let option = find_option(&dialog.options, label).ok_or(Error::NoSuchOption {})?;
        if self.is_answered() || is_cancelled {
            return Err(Error::DialogAnswered {});
        }
        self.caller().map_or(Ok(option), |_| Err(Error::SubmissionInProgress {}))
    }

    /// Begins a host's answer, in place of any that the policy has begun.
    pub fn answer(&mut self, op: Op, option: usize, deadline: Instant) {
        let Some(open) = &mut self.open else { return };
        let moved_from = open.answer.as_ref().and_then(|answer| answer.moved_from);
        open.answer = Some(Answer { caller: Some(op), option, deadline, moved_from });
    }

    /// Gives the dialog on screen its id, and ends the one that has gone.
    pub fn track(&mut self, situation: &Situation, ids: &mut Ids, timers: &mut Timers, actions: &mut Actions) {
        if let Some(gone) = self.open.take_if(|open| open.follow(situation, timers)) {
            gone.close(&Error::DialogChanged {}, actions);
        }
        if let (None, Some(shown)) = (&self.open, &situation.seen.reading.dialog) {
            self.open = Some(OpenDialog::new(DialogId(ids.next()), shown, situation.seen.now.at));
        }
    }

    /// No key is pressed while a submission `has_lease`.
    pub fn step(
        &mut self,
        situation: &Situation,
        (uses_policy, has_lease): (bool, bool),
        timers: &mut Timers,
        actions: &mut Actions,
    ) -> Option<DialogStep> {
        let (open, seen) = (self.open.as_mut()?, &situation.seen);
        if matches!(open.standing, Standing::Answered { since } if timers.lasted(since, DISMISSAL)) {
            open.raise_issue(Standing::Stuck, seen, actions);
        }
        if open.answer.is_none() && uses_policy {
            open.apply_policy(&self.rules, seen, timers, actions);
        }
        if timers.reached(open.answer.as_ref()?.deadline) {
            if open.is_answered_by_policy() {
                open.raise_issue(Standing::PolicyGaveUp, seen, actions);
            }
            return Some(DialogStep::Fail(Error::timed_out()));
        }
        match seen.check_no_direct_client() {
            Err(error) => Some(DialogStep::Fail(error)),
            Ok(()) if has_lease => None,
            Ok(()) => open.next_keys(situation, timers),
        }
    }

    pub fn move_sent(&mut self, seen: &Observation) {
        if let Some(answer) = self.open.as_mut().and_then(|open| open.answer.as_mut()) {
            answer.moved_from = Some(seen.reading.dialog.as_ref().and_then(|shown| shown.selected));
        }
    }

    pub fn choice_sent(&mut self, now: Instant) {
        let Some(open) = &mut self.open else { return };
        open.standing = Standing::Answered { since: now };
        // Only a host's call waits for the dialog to go.
        open.answer.take_if(|answer| answer.caller.is_none());
    }

    /// The keys of an answer could not be written. The policy tries again, a bounded number of times.
    pub fn write_failed(&mut self, seen: &Observation, actions: &mut Actions) {
        let Some(open) = self.open.as_mut().filter(|open| open.is_answered_by_policy()) else { return };
        open.failed_writes += 1;
        open.policy_paused_until = seen.now.at + RETRY_PAUSE;
        if open.failed_writes >= seen.limits.dialog_attempts {
            open.raise_issue(Standing::PolicyGaveUp, seen, actions);
        }
    }

    /// A person's key keeps the policy off the dialog while they type. Says whether a dialog is up.
    pub fn pause_policy(&mut self, seen: &Observation) -> bool {
        let until = later(seen.now.at, seen.limits.typing_pause);
        self.open.as_mut().map(|open| open.policy_paused_until = until).is_some()
    }

    /// Ends the answer in progress. Says whether it has moved the selection, which the screen may have yet to show.
    pub fn fail_answer(&mut self, error: Error, actions: &mut Actions) -> bool {
        let delivery = if self.is_answered() { Delivery::Unknown } else { Delivery::NotWritten };
        let Some(answer) = self.open.as_mut().and_then(|open| open.answer.take()) else { return false };
        if let Some(op) = answer.caller {
            actions.finish(op, Err(error.after(delivery)));
        }
        answer.moved_from.is_some()
    }

    /// The program has exited, which dismisses its dialog.
    pub fn close(&mut self, error: &Error, actions: &mut Actions) {
        self.open.take().into_iter().for_each(|open| open.close(error, actions));
    }
}

/// What the program is asking, as the evidence of an issue.
pub fn question(seen: &Observation) -> &str {
    seen.reading.dialog.as_ref().map_or("the program waits for input", |shown| &shown.question)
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
