//! The turn that is running, and what each witness has said of it.

use std::sync::Arc;
use std::time::Instant;

use super::account::{Account, Claimant};
use super::agreement::replies_agree;
use super::command::Command;
use super::entry::Start;
use super::records::Records;
use super::shown::TurnOnScreen;
use super::signs::{Progress, ReplySource, Signs};
use crate::TurnId;
use crate::fence::observation::Observation;
use crate::fence::timers::Timers;
use crate::profile::{Activity, Holds, Plan, Reading};
use crate::transcript::{Exchange, RecordedEnd};

/// What the library has done to stop a turn.
#[derive(Clone, Copy, Default)]
pub struct Stop {
    /// When the library last sent a key or a signal.
    pub sent_at: Option<Instant>,
    /// How many keys of the interrupt sequence the library has sent.
    pub keys: usize,
    pub has_cancelled_a_dialog: bool,
}

impl Stop {
    /// Notes a dialog's cancel key, or else the next key of the interrupt sequence.
    pub fn note_key(&mut self, now: Instant, is_cancel_key: bool) {
        self.sent_at = Some(now);
        self.keys += usize::from(!is_cancel_key);
        self.has_cancelled_a_dialog |= is_cancel_key;
    }
}

/// The text of a turn that the library submitted, which the program may put back into the composer.
struct Submitted {
    plan: Plan,
    has_left_the_composer: bool,
    /// Whether the library has begun to write another text, which could be the same.
    has_successor: bool,
}

pub struct Turn {
    pub(super) id: TurnId,
    pub(super) began: Instant,
    pub(super) start: Start,
    /// The number of the signed prompt that it began at.
    pub(super) prompt: Option<u64>,
    pub(super) shown: TurnOnScreen,
    pub(super) account: Account,
    pub(super) stop: Stop,
    pub(super) progress: Progress,
    /// Whether a busy sign, a dialog or a report has shown work. Until then an idle screen is the one from before.
    pub(super) has_worked: bool,
    /// Whether a dialog has shown and no person's key has come since.
    /// An agent reports a declined question as an interruption.
    pub(super) has_just_asked: bool,
    /// Whether a person has pressed a key that is neither text nor Enter.
    pub(super) may_be_stopped_by_hand: bool,
    /// When a person last pressed such a key while the busy sign showed.
    pub(super) busy_sign_touched_at: Option<Instant>,
    pub(super) shows_busy_sign: bool,
    pub(super) has_shown_busy_sign: bool,
    /// When the latest dialog was first seen to have gone.
    pub(super) dialog_left_at: Option<Instant>,
    /// Whether the library's latest answer in this turn refused a permission.
    pub(super) has_refused: bool,
    pub(super) command: Option<Command>,
    submitted: Option<Submitted>,
    /// Whether the composer may hold a person's text, which could be the prompt itself.
    may_have_draft: bool,
}

impl Turn {
    pub(super) fn new(id: TurnId, began: Instant, start: Start, shown: TurnOnScreen) -> Self {
        Self {
            id,
            began,
            start,
            prompt: None,
            shown,
            account: Account::default(),
            stop: Stop::default(),
            progress: Progress::Awaited,
            has_worked: false,
            has_just_asked: false,
            may_be_stopped_by_hand: false,
            busy_sign_touched_at: None,
            shows_busy_sign: false,
            has_shown_busy_sign: false,
            dialog_left_at: None,
            has_refused: false,
            command: None,
            submitted: None,
            may_have_draft: false,
        }
    }

    pub fn began(&self) -> Instant {
        self.began
    }

    /// The exchanges that are this turn's, or may be.
    pub fn possible_exchanges(&self) -> &[Arc<Exchange>] {
        self.account.possible_exchanges()
    }

    pub fn stop(&self) -> Stop {
        self.stop
    }

    pub(super) fn note_text(&mut self, plan: &Plan, has_left_the_composer: bool) {
        self.submitted = Some(Submitted { plan: plan.clone(), has_left_the_composer, has_successor: false });
    }

    pub(super) fn note_next_text(&mut self) {
        self.submitted.iter_mut().for_each(|submitted| submitted.has_successor = true);
    }

    pub(super) fn set_may_have_draft(&mut self, may_have_draft: bool) {
        self.may_have_draft = may_have_draft;
    }

    /// Takes in what the witnesses say now.
    pub(super) fn step(&mut self, seen: &Observation, signs: &Signs, records: &mut Records, timers: &mut Timers) {
        let is_at_dialog = matches!(signs.activity, Activity::Waiting(_));
        self.has_worked |= signs.activity.is_busy() || is_at_dialog;
        self.has_just_asked |= is_at_dialog;
        self.shows_busy_sign = seen.reading.activity.is_busy();
        self.has_shown_busy_sign |= self.shows_busy_sign;
        if seen.previous.dialog.is_some() && seen.reading.dialog.is_none() {
            self.dialog_left_at = Some(seen.now.at);
        }
        if let Some(submitted) = &mut self.submitted {
            submitted.has_left_the_composer |= seen.reading.composer.as_ref().is_some_and(|it| it.text.is_empty());
        }
        self.shown.step(seen, self.command.as_ref().is_some_and(|it| !it.is_echoed_by(&seen.reading.turn)));
        self.command.iter_mut().for_each(|command| command.step(seen));
        if records.is_on() {
            let is_still = self.account.is_seeking() && !seen.reading.activity.is_busy();
            let is_overdue = is_still && timers.lasted(self.still_since(signs), seen.lag());
            self.account.step(&Claimant { turn: self.id, start: &self.start, shown: &self.shown, is_overdue }, records);
        }
    }

    /// Since when the screen has shown the same activity and the same reply.
    pub(super) fn still_since(&self, signs: &Signs) -> Instant {
        signs.screen_since.max(self.began).max(self.shown.grew_at().unwrap_or(self.began))
    }

    /// Whether the program has put the prompt back into the composer.
    pub(super) fn is_handed_back(&self, reading: &Reading) -> bool {
        let Some(composer) = reading.composer.as_ref().filter(|composer| !composer.text.is_empty()) else {
            return false;
        };
        let holds_it = |submitted: &Submitted| {
            submitted.has_left_the_composer
                && !submitted.has_successor
                && matches!(submitted.plan.compare(composer), Holds::Text(_))
        };
        let is_taken_back = self.may_be_stopped_by_hand && self.shown.is_retracted() && !self.account.has_parts();
        is_taken_back || (!self.may_have_draft && self.submitted.as_ref().is_some_and(holds_it))
    }

    /// The plan of the submitted text, unless a person may have typed the same text.
    pub(super) fn into_plan(self) -> Option<Plan> {
        self.submitted.filter(|_| !self.may_have_draft).map(|submitted| submitted.plan)
    }

    /// Whether the shell has gone on to a later command, which was typed ahead.
    pub(super) fn is_overtaken(&self, reading: &Reading) -> bool {
        self.prompt.is_some() && reading.trail.last_run > self.prompt
    }

    pub(super) fn agrees_with_screen(&self) -> bool {
        self.account.last().is_some_and(|last| replies_agree(last, self.shown.own()))
    }

    /// Where to take the reply from. With `is_whole`, the file is not used if it may lack the rest of the reply.
    pub(super) fn reply_source(&self, is_whole: bool) -> ReplySource {
        let is_complete = !is_whole || self.account.end().is_some() || self.agrees_with_screen();
        // If the screen shows a reply and the file has none, the profile only partly understands the file's format.
        let has_reply = self.account.has_parts()
            || matches!(self.account.end(), Some(RecordedEnd::Failed(_)))
            || (self.account.end().is_some() && self.shown.own().reply.is_empty());
        if let Some(command) = self.command.as_ref().filter(|it| !self.account.has_parts() || it.is_shell()) {
            ReplySource::Output(command.output())
        } else if is_complete && has_reply {
            ReplySource::Exchanges(self.account.exchanges().iter().map(Arc::<Exchange>::clone).collect())
        } else if let Some(prompt) = self.prompt {
            ReplySource::Command(prompt)
        } else {
            self.shown.earlier_part().map_or(ReplySource::Nothing, ReplySource::ScreenAfter)
        }
    }
}
