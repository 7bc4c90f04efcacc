//! Dialogs: their identity, and the answers of hosts and of the opt-in policy.

mod answer;
mod open;
mod options;
mod policy;
mod request;
mod wish;

use std::time::{Duration, Instant};

use answer::{AnswerStep, Answering};
use open::Appearance;
pub use policy::{AnswerRule, Policy};
use policy::{Decision, Ruling};
use request::{EarlierCalls, Request};
pub use wish::{Intent, Wish};

use super::actions::{Actions, Ids};
use super::input::outbox::Purpose;
use super::observation::Observation;
use super::protocol::{Action, Op, Outcome};
use super::situation::Situation;
use super::timers::{Timers, later};
use crate::profile::{DialogReading, Plan};
use crate::{Cause, Delivery, Dialog, DialogId, Error, Event, Issue, Key, Result, WaitReason};

/// How long an answered dialog may stay up before that is an issue.
const DISMISSAL: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(100);

pub enum DialogStep {
    Press(Purpose, Vec<Key>),
    Type(Plan),
    /// The answer in progress must stop with this error.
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

struct OpenDialog {
    seen: Appearance,
    standing: Standing,
    answer: Option<Answering>,
    /// When the answer was ready for its last key. The file is read once more after that.
    checked_from: Option<Instant>,
    /// The selection when the last key went out, until a person's key may have moved it.
    chosen: Option<usize>,
    decision: Decision,
    failed_writes: u32,
    policy_paused_until: Instant,
}

pub struct Dialogs {
    policy: Policy,
    open: Option<OpenDialog>,
    earlier_calls: EarlierCalls,
}

impl OpenDialog {
    fn new(seen: Appearance) -> Self {
        let (standing, decision, policy_paused_until) = (Standing::Unanswered, Decision::Unasked, seen.since);
        Self {
            seen,
            standing,
            answer: None,
            checked_from: None,
            chosen: None,
            decision,
            failed_writes: 0,
            policy_paused_until,
        }
    }

    fn is_answered(&self) -> bool {
        matches!(self.standing, Standing::Answered { .. } | Standing::Stuck)
    }

    fn is_answered_by_policy(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.caller.is_none())
    }

    /// The answer in progress, until its last key is out.
    fn unfinished(&self) -> Option<&Answering> {
        self.answer.as_ref().filter(|_| !self.is_answered())
    }

    fn trouble(&self) -> Option<Cause> {
        match self.standing {
            Standing::PolicyGaveUp => Some(Cause::AnswerFailed),
            Standing::Stuck => Some(Cause::DialogStuck),
            Standing::Unanswered | Standing::Answered { .. } => None,
        }
    }

    /// Whether the answer was taken, and a dialog that looks the same has come with no frame between them.
    fn has_given_way(&self, situation: &Situation, earlier: &EarlierCalls, timers: &mut Timers) -> bool {
        let has_had_time = match self.standing {
            Standing::Answered { since } => timers.lasted(since, situation.settling.patience()),
            Standing::Stuck => true,
            Standing::Unanswered | Standing::PolicyGaveUp => return false,
        };
        // Pages whose questions are out of view may differ in nothing but where the selection starts.
        let has_turned = |shown: &DialogReading| shown.is_cut && self.chosen.is_some() && shown.selected != self.chosen;
        if self.seen.shown(&situation.seen).is_some_and(has_turned) {
            return situation.settling.is_steady(timers);
        }
        let Some(call) = self.seen.request.as_ref().and_then(Request::call) else { return false };
        // The file may be ahead of the screen, which then has yet to take the first dialog down.
        request::is_twin_next(call, has_had_time, situation, earlier)
            && !situation.has_unread_input(timers)
            && (has_had_time || situation.settling.is_steady(timers))
    }

    fn raise_issue(&mut self, standing: Standing, seen: &Observation, actions: &mut Actions) {
        self.standing = standing;
        self.trouble().into_iter().for_each(|cause| actions.emit(Event::Issue(Issue::new(cause, question(seen)))));
    }

    fn apply_policy(&mut self, policy: &Policy, situation: &Situation, timers: &mut Timers, actions: &mut Actions) {
        let seen = &situation.seen;
        let start = self.policy_paused_until.max(later(self.seen.since, seen.drive_settings().dialog_delay));
        let Some(shown) = self.seen.shown(seen).filter(|_| timers.reached(start)) else { return };
        match policy.rule((&self.seen, &mut self.decision), situation, timers, actions) {
            Ruling::Wait => {}
            Ruling::Overdue => self.raise_issue(Standing::PolicyGaveUp, seen, actions),
            Ruling::Answer(wish) => {
                self.answer = Some(Answering::new(None, wish, later(seen.now.at, seen.limits.call_timeout), shown));
            }
        }
    }

    fn next_step(&mut self, situation: &Situation, timers: &mut Timers) -> Result<Option<AnswerStep>> {
        let (settings, now) = (situation.seen.drive_settings(), situation.seen.now.at);
        let is_due =
            !self.is_answered() && situation.may_press() && timers.lasted(self.seen.since, settings.dialog_delay);
        let (Some(answer), Some(shown), true) = (&mut self.answer, self.seen.shown(&situation.seen), is_due) else {
            return Ok(None);
        };
        // Input that the program has yet to read would move the selection, or answer first.
        if situation.has_unread_input(timers) {
            answer.note_unread_input(now);
            return Ok(None);
        }
        // A key close behind an arrow key is swallowed like an Enter close behind text.
        if !situation.keys_have_settled(timers) || !timers.lasted(self.seen.selected_at, settings.enter_delay) {
            return Ok(None);
        }
        let step = answer.step((shown, &mut self.seen.options), situation, timers)?;
        let needs_check =
            matches!(step, Some(AnswerStep::Finish(_))) && self.seen.call().is_some() && !answer.declines();
        self.checked_from = needs_check.then(|| self.checked_from.unwrap_or(now));
        Ok(step.filter(|_| situation.turns.records().read_at() >= self.checked_from))
    }

    /// Ends the answer in progress with `error`, whose delivery is final. Says whether it has pressed a key.
    fn end_answer(&mut self, error: Error, actions: &mut Actions) -> bool {
        let Some(answer) = self.answer.take() else { return false };
        self.checked_from = None;
        answer.caller.into_iter().for_each(|op| actions.finish(op, Err(error.clone())));
        answer.has_pressed()
    }

    /// The dialog has gone. An answer that was written has succeeded, and one that was not fails with `error`.
    fn close(mut self, error: &Error, actions: &mut Actions) {
        match &self.answer {
            Some(answer) if self.is_answered() => {
                let outcome = Outcome::Answered { unsent_reason: answer.unsent_reason().is_some() };
                answer.caller.into_iter().for_each(|op| actions.finish(op, Ok(outcome.clone())));
            }
            // Whatever has the input now may have read the text.
            Some(answer) if answer.has_text_out() => {
                let error = if error.can_follow_a_write() { error.clone() } else { UNCONFIRMED };
                self.end_answer(error.after(Delivery::Unknown), actions);
            }
            _ => drop(self.end_answer(error.clone(), actions)),
        }
    }
}

const UNCONFIRMED: Error = Error::Unconfirmed { delivery: Delivery::NotWritten };

impl Dialogs {
    pub fn new(policy: Policy) -> Self {
        Self { policy, open: None, earlier_calls: EarlierCalls::default() }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The host has given a function that decides by the request, which is asked about a dialog that is up too.
    pub fn start_deciding(&mut self) {
        self.policy.decides = true;
    }

    pub fn id(&self) -> Option<DialogId> {
        self.open.as_ref().map(|open| open.seen.id)
    }

    /// What subscribers hear of when it changes: the id, and whether there is a request.
    pub fn headline(&self) -> Option<(DialogId, bool)> {
        self.open.as_ref().map(|open| (open.seen.id, open.seen.call().is_some()))
    }

    pub fn since(&self) -> Option<Instant> {
        self.open.as_ref().map(|open| open.seen.since)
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

    /// Whether an answer's text is in a field, so that a person's keys are held.
    pub fn holds_input(&self) -> bool {
        self.open.as_ref().and_then(OpenDialog::unfinished).is_some_and(Answering::has_text_out)
    }

    fn caller(&self) -> Option<Op> {
        self.open.as_ref()?.answer.as_ref()?.caller
    }

    pub fn trouble(&self) -> Option<Cause> {
        self.open.as_ref()?.trouble()
    }

    /// Why a permission dialog has no request.
    pub fn lack_of_request(&self) -> Option<&'static str> {
        match self.open.as_ref()?.seen.request.as_ref()? {
            Request::Unrecorded => Some("no pending call in the transcript file agrees with the dialog"),
            Request::InDoubt(why) => Some(why),
            Request::Found(_) => None,
        }
    }

    pub fn awaits_request(&self, situation: &Situation, timers: &mut Timers) -> bool {
        self.open.as_ref().is_some_and(|open| open.seen.awaits_request(situation, timers))
    }

    /// The time after which a read of the transcript file is needed.
    pub fn wants_read_since(&self) -> Option<Instant> {
        let open = self.open.as_ref().filter(|open| open.seen.request.is_some())?;
        Some(open.checked_from.unwrap_or(open.seen.since))
    }

    /// The dialog as hosts get it, if the latest frame shows it.
    pub fn current(&self, seen: &Observation) -> Option<Dialog> {
        self.open.as_ref()?.seen.dialog(seen)
    }

    /// Whether the screen shows a dialog that has replaced another, and is yet to get its id.
    pub fn shows_one_without_id(&self, seen: &Observation) -> bool {
        seen.reading.dialog.is_some() && self.open.as_ref().is_none_or(|open| open.seen.shown(seen).is_none())
    }

    /// Whether the policy has an answer for the dialog, may act, and has yet to.
    pub fn policy_applies(&self, situation: &Situation) -> bool {
        let Some(open) = self.open.as_ref().filter(|open| open.standing == Standing::Unanswered) else { return false };
        self.policy.applies(&open.seen, &open.decision, situation)
            && situation.fence.owner().is_none()
            && situation.fence.check_program().is_ok()
            && situation.check_running().and(situation.seen.check_no_direct_client()).is_ok()
    }

    /// The host's function has returned `wish` for dialog `id`, or has failed.
    pub fn decided(&mut self, id: DialogId, wish: Result<Option<Wish>>, seen: &Observation, actions: &mut Actions) {
        let is_asked = |open: &&mut OpenDialog| open.seen.id == id && open.standing == Standing::Unanswered;
        let Some(open) = self.open.as_mut().filter(is_asked) else { return };
        match wish {
            Ok(wish) => open.decision = wish.map_or(Decision::Passed, Decision::Made),
            Err(_) => open.raise_issue(Standing::PolicyGaveUp, seen, actions),
        }
    }

    /// Fails unless a host may answer dialog `id` with `wish`. `is_cancelled` is whether an interrupt has backed out.
    pub fn check_answer(&self, id: DialogId, wish: &Wish, is_cancelled: bool, seen: &Observation) -> Result<()> {
        let open = self.open.as_ref().filter(|open| open.seen.id == id).ok_or(Error::DialogChanged {})?;
        let shown = open.seen.shown(seen).ok_or(Error::DialogChanged {})?;
        wish.goal(&open.seen.options, shown, &seen.reading)?;
        wish.text.iter().try_for_each(|text| text.check(&seen.profile, false))?;
        if self.is_answered() || is_cancelled {
            return Err(Error::DialogAnswered {});
        }
        if self.caller().is_some() || self.holds_input() { Err(Error::SubmissionInProgress {}) } else { Ok(()) }
    }

    /// Begins a host's answer, in place of any that the policy has begun.
    pub fn answer(&mut self, op: Op, wish: Wish, deadline: Instant, seen: &Observation) {
        let Some(open) = &mut self.open else { return };
        let Some(shown) = open.seen.shown(seen) else { return };
        let mut answer = Answering::new(Some(op), wish, deadline, shown);
        open.answer.take().into_iter().for_each(|earlier| answer.follow(earlier));
        (open.answer, open.checked_from) = (Some(answer), None);
    }

    /// Gives the dialog on screen its id and its request, and ends the one that has gone.
    pub fn track(&mut self, situation: &Situation, ids: &mut Ids, timers: &mut Timers, actions: &mut Actions) {
        let has_gone = |open: &mut OpenDialog| {
            let is_being_answered = open.unfinished().is_some_and(Answering::has_pressed);
            open.seen.follow(situation, is_being_answered, timers)
                || open.has_given_way(situation, &self.earlier_calls, timers)
        };
        if let Some(gone) = self.open.take_if(has_gone) {
            gone.close(&Error::DialogChanged {}, actions);
        }
        if let (None, Some(shown)) = (&self.open, &situation.seen.reading.dialog) {
            self.open = Some(OpenDialog::new(Appearance::new(DialogId(ids.next()), shown, situation.seen.now.at)));
        }
        // To decline is safe whatever the request is.
        let may_approve =
            |open: &&mut OpenDialog| !open.is_answered() && !open.unfinished().is_some_and(Answering::declines);
        let Some(open) = self.open.as_mut().filter(may_approve) else { return };
        if open.seen.update_request(situation, &self.earlier_calls) {
            // The id stands for the request too, so no answer that was given for the old one goes through.
            open.end_answer(Error::DialogChanged {}, actions);
            (open.seen.id, open.decision) = (DialogId(ids.next()), Decision::Unasked);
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
            open.apply_policy(&self.policy, situation, timers, actions);
        }
        let answer = open.answer.as_ref()?;
        let step = match (answer.give_up(timers), seen.check_no_direct_client()) {
            (Some(error), _) => Ok(Some(AnswerStep::Failed(error))),
            _ if answer.has_timed_out(timers) => Err(Error::timed_out()),
            (_, Err(error)) => return Some(DialogStep::Fail(error)),
            _ if has_lease => Ok(None),
            _ => open.next_step(situation, timers),
        };
        if step.is_err() && open.is_answered_by_policy() {
            open.raise_issue(Standing::PolicyGaveUp, seen, actions);
        }
        match step.transpose()? {
            Ok(AnswerStep::Move(keys) | AnswerStep::Open(keys) | AnswerStep::Press(keys)) => {
                Some(DialogStep::Press(Purpose::Move, keys))
            }
            Ok(AnswerStep::Finish(keys)) => Some(DialogStep::Press(Purpose::Choose, keys)),
            Ok(AnswerStep::Type(plan)) => Some(DialogStep::Type(plan)),
            Ok(AnswerStep::Failed(error)) => {
                open.end_answer(error, actions);
                None
            }
            Err(error) => Some(DialogStep::Fail(error)),
        }
    }

    pub fn move_sent(&mut self, seen: &Observation) {
        if let (Some(answer), Some(shown)) = (self.answering(), &seen.reading.dialog) {
            answer.keys_sent(shown, seen.now.at);
        }
    }

    pub fn text_began(&mut self, plan: Plan) {
        self.answering().into_iter().for_each(|answer| answer.text_began(plan.clone()));
    }

    fn answering(&mut self) -> Option<&mut Answering> {
        self.open.as_mut()?.answer.as_mut()
    }

    /// The last key is out. Says whether the answer refuses a permission.
    pub fn choice_sent(&mut self, seen: &Observation, actions: &mut Actions) -> bool {
        let Some(open) = &mut self.open else { return false };
        (open.standing, open.checked_from) = (Standing::Answered { since: seen.now.at }, None);
        open.chosen = seen.reading.dialog.as_ref().and_then(|shown| shown.selected);
        open.seen.request.iter().filter_map(Request::call).for_each(|call| self.earlier_calls.add(call.clone()));
        let is_permission = seen.reading.dialog.as_ref().is_some_and(|shown| shown.kind == WaitReason::Permission);
        let refuses = is_permission && open.answer.as_ref().is_some_and(Answering::declines);
        // Only a host's call waits for the dialog to go.
        let by_policy = open.answer.take_if(|answer| answer.caller.is_none());
        if let Some(reason) = by_policy.as_ref().and_then(Answering::unsent_reason) {
            actions.push(Action::SendReason(reason.as_str().to_owned().into()));
        }
        refuses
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
        self.open.as_mut().map(|open| (open.policy_paused_until, open.chosen) = (until, None)).is_some()
    }

    /// Stops the answer in progress, which ends once its text is accounted for. Says whether it has ended after keys
    /// that the screen may have yet to show.
    pub fn fail_answer(
        &mut self,
        error: Error,
        situation: &Situation,
        timers: &mut Timers,
        actions: &mut Actions,
    ) -> bool {
        let Some(open) = &mut self.open else { return false };
        let is_answered = open.is_answered();
        let error = match &mut open.answer {
            Some(_) if is_answered => Some(error.after(Delivery::Unknown)),
            Some(answer) => answer.stop(error, situation, timers),
            None => None,
        };
        error.is_some_and(|error| open.end_answer(error, actions))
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
