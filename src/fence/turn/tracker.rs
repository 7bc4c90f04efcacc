//! When turns begin and end, whoever starts them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::command::Command;
use super::ended::{Ended, EndedTurns};
use super::entry::{Entry, Start};
use super::open::{Stop, Turn};
use super::records::{Pace, Records};
use super::rest::Rest;
use super::shown::TurnOnScreen;
use super::signs::{Keystroke, Progress, ReplySource, Signs, TurnEvent};
use super::verdict::{Case, Verdict};
use crate::fence::observation::Observation;
use crate::fence::report::Report;
use crate::fence::timers::Timers;
use crate::profile::{Activity, Composer, Failure, FailureKind, Plan, Reading};
use crate::timestamp::Timestamp;
use crate::transcript::{Exchange, RecordedEnd};
use crate::{ExitStatus, Origin, TurnEnd, TurnId, WaitReason, Witness};

/// How often the file is read while the end is expected any moment, during work, and while little can happen.
const AT_THE_END: Duration = Duration::from_millis(2);
const AT_WORK: Duration = Duration::from_millis(10);
const AT_A_STANDSTILL: Duration = Duration::from_millis(250);

/// A submission that the program has taken.
pub struct Acceptance {
    /// The latest turn when Enter was pressed.
    pub turn_before: Option<TurnId>,
    /// `None` for a headless program, which cannot hand a text back.
    pub plan: Option<Plan>,
    /// If it is one of a full-screen agent's own commands: the screen before its text.
    pub before_command: Option<Arc<Reading>>,
    /// Whether it went into the running turn.
    pub is_steer: bool,
    pub was_echoed: bool,
    pub has_left_the_composer: bool,
}

pub struct Turns {
    last_id: u64,
    open: Option<Turn>,
    ended: EndedTurns,
    rest: Rest,
    records: Records,
    /// A person's latest Enter during the open turn, which may begin the next.
    next_entry: Option<Entry>,
    /// The library's latest Enter, if a turn was open then.
    entry_in_a_turn: Option<Entry>,
    /// The number of the signed prompt at which the next turn would begin.
    next_prompt: Option<u64>,
    /// Whether the shell has already gone past that prompt.
    is_next_due: bool,
    latest_has_worked: bool,
    /// Whether the file could not be trusted for the turn that ended last.
    latest_was_spoiled: bool,
    is_rest_sign_proven: bool,
    /// The text of the latest turn, if that did not finish: the program may put it back.
    returnable: Option<Plan>,
    /// Whether the library has put the composer in shell mode, which the program may stay in.
    has_entered_shell: bool,
    events: VecDeque<TurnEvent>,
}

impl Turns {
    /// Ids start after `last_id`.
    pub fn new(now: Instant, last_id: u64, is_adopted: bool, reads_transcript: bool) -> Self {
        Self {
            last_id,
            open: None,
            ended: EndedTurns::default(),
            rest: Rest::new(now, is_adopted),
            records: Records::new(reads_transcript),
            next_entry: None,
            entry_in_a_turn: None,
            next_prompt: None,
            is_next_due: false,
            latest_has_worked: false,
            latest_was_spoiled: false,
            is_rest_sign_proven: false,
            returnable: None,
            has_entered_shell: false,
            events: VecDeque::new(),
        }
    }

    /// Gives the time of the report in `signs`, if the turn shows that report to be out of date.
    pub fn step(&mut self, seen: &Observation, signs: &Signs, timers: &mut Timers) -> Option<Instant> {
        let has_begun = self.rest.step(seen, signs, self.open.is_some(), &mut self.records, timers);
        if !self.is_next_due {
            self.next_prompt = seen.previous.trail.prompt;
        }
        if std::mem::take(&mut self.is_next_due) || has_begun {
            self.begin(seen.now);
        }
        let mut outdated_report = None;
        if let Some(turn) = &mut self.open {
            turn.step(seen, signs, &mut self.records, timers);
            self.latest_has_worked = turn.has_worked || turn.account.last().is_some();
            outdated_report = signs.report.filter(|it| is_outdated(it, turn, seen, signs, timers)).map(|it| it.at);
            let signs = &Signs { report: signs.report.filter(|_| outdated_report.is_none()), ..*signs };
            let case = Case { turn, seen, signs };
            match case.verdict(&mut self.records, timers) {
                Verdict::Open(progress) => turn.progress = progress,
                Verdict::Ended(origin) => {
                    let failure = case.failure();
                    let end = case.end(failure.as_ref());
                    outdated_report = signs.report.filter(Report::is_of_work).map(|it| it.at).or(outdated_report);
                    if turn.is_overtaken(&seen.reading) {
                        (self.next_prompt, self.is_next_due) = (turn.prompt.map(|prompt| prompt + 1), true);
                    }
                    self.rest.turn_ended(seen, origin, turn.has_shown_busy_sign || turn.shown.is_drawn());
                    self.end(seen.now, (end, origin, failure), seen.drive_settings().records_ends);
                }
            }
        }
        self.records.set_pace(self.pace(signs));
        outdated_report
    }

    fn pace(&self, signs: &Signs) -> Pace {
        let Some(turn) = &self.open else {
            let searches = self.rest.expects_a_turn();
            return Pace { every: searches.then_some(AT_WORK), searches, seeks_hooks: false };
        };
        let every = match turn.progress {
            _ if turn.account.is_spoiled() => return Pace::default(),
            _ if matches!(signs.activity, Activity::Waiting(_)) => AT_A_STANDSTILL,
            Progress::InDoubt => AT_A_STANDSTILL,
            Progress::Ending | Progress::ReportedOver => AT_THE_END,
            Progress::Awaited | Progress::Working(_) => AT_WORK,
        };
        let seeks_hooks = signs.activity == Activity::Waiting(WaitReason::Permission);
        Pace { every: Some(every), searches: turn.account.is_seeking(), seeks_hooks }
    }

    fn new_id(&mut self) -> TurnId {
        self.last_id += 1;
        TurnId(self.last_id)
    }

    /// The open turn, which is begun now if there is none.
    fn begin(&mut self, now: Timestamp) -> &mut Turn {
        let turn = self.open.take().unwrap_or_else(|| {
            let (id, (start, baseline)) = (self.new_id(), self.rest.take_start(now));
            if start.prose().is_none() {
                // A command may have moved the agent to another conversation.
                self.records.confirm(None);
            }
            (self.latest_has_worked, self.returnable) = (false, None);
            self.events.push_back(TurnEvent::Began(id));
            let mut turn = Turn::new(id, now.at, start, TurnOnScreen::new(baseline, self.is_rest_sign_proven));
            turn.prompt = self.next_prompt;
            turn
        });
        self.open.insert(turn)
    }

    /// With `is_whole`, the file's reply counts only if its end is recorded or on screen.
    fn end(&mut self, now: Timestamp, (end, origin, failure): (TurnEnd, Origin, Option<Failure>), is_whole: bool) {
        let Some(turn) = self.open.take() else { return };
        self.is_rest_sign_proven |= turn.shown.is_back_at_rest();
        self.latest_was_spoiled = turn.account.is_spoiled();
        self.records.turn_ended(turn.account.was_bound());
        let next_began = turn.account.next_began();
        let (id, reply) = (turn.id, turn.reply_source(is_whole));
        let next_entry = self.next_entry.take().filter(|_| turn.account.has_unplaced_enter());
        if turn.account.is_superseded() || (next_entry.is_some() && turn.account.last().is_some()) {
            let pressed =
                turn.account.last().and_then(|last| last.began).map(|wall| Timestamp { at: turn.began, wall });
            self.rest.expect_next(now.at, next_entry.or(pressed.map(|pressed| Entry { pressed, prose: None })));
        }
        self.returnable = turn.into_plan().filter(|_| end != TurnEnd::Finished);
        self.ended.push(Ended { id, end: end.clone(), origin, failure, next_began });
        self.events.push_back(TurnEvent::Ended { turn: id, end, reply });
    }

    /// Ends the open turn, as the program has exited. For a one-shot program, whose input is closed, that is its usual end.
    pub fn end_by_exit(&mut self, seen: &Observation, exit: ExitStatus, is_input_closed: bool) {
        let has_run_out = is_input_closed && exit.code.is_some();
        let was_stopped = self.open().is_some_and(|turn| turn.stop.sent_at.is_some());
        let end = match seen.reading.failure.as_ref().filter(|_| has_run_out && !was_stopped).map(|it| it.kind) {
            Some(FailureKind::UsageLimit { resets_at }) => TurnEnd::Limited { resets_at },
            Some(_) => TurnEnd::Failed,
            None if has_run_out && exit.code == Some(0) => TurnEnd::Finished,
            // A host that reaps every child has taken the status, which may have been 0.
            None if is_input_closed && !was_stopped && exit == ExitStatus::default() => TurnEnd::Unknown,
            None => TurnEnd::Died(exit),
        };
        self.end(seen.now, (end, Origin::Process, None), false);
    }

    /// Ends the open turn, as another program has the terminal.
    pub fn end_by_change(&mut self, now: Timestamp) {
        let end = if self.stop().sent_at.is_some() { TurnEnd::Interrupted } else { TurnEnd::Finished };
        self.end(now, (end, Origin::Process, None), false);
        (self.returnable, self.is_next_due, self.rest) = (None, false, Rest::new(now.at, false));
    }

    pub fn work_was_reported(&mut self, now: Timestamp) {
        self.begin(now).has_worked = true;
        self.latest_has_worked = true;
    }

    /// The library has pressed Enter, perhaps `again` for the same text.
    pub fn entered(&mut self, entry: Entry, again: bool) {
        self.entry_in_a_turn = self.open.as_ref().map(|_| entry);
        match &mut self.open {
            // The first Enter was not taken, so this turn is other work, and the prompt's rows are not its own.
            Some(turn) if again && turn.account.is_seeking() && turn.start.prose() == entry.prose => {
                turn.account.spoil()
            }
            Some(_) if again || entry.prose.is_none() => {}
            Some(turn) => turn.account.note_steer(),
            None => self.rest.entered(entry, false),
        }
        if entry.prose.is_none() {
            self.records.confirm(None);
        }
    }

    /// The library's Enter has yet to show an effect, which the file may show first.
    pub fn keep_watching(&mut self, now: Instant) {
        self.rest.keep_watching(now);
    }

    /// The library has begun to write a text. If that is the latest prompt again, it has not come back by itself.
    pub fn text_began(&mut self, now: Instant) {
        self.read_up_to_a_prompt(now);
        self.returnable = None;
        self.open.iter_mut().for_each(Turn::note_next_text);
    }

    fn read_up_to_a_prompt(&mut self, now: Instant) {
        if self.open.is_none() {
            self.records.read_up_to_a_prompt(now);
        }
    }

    /// From here on, a prompt that shows in the composer may be the person's.
    pub fn person_typed(&mut self) {
        (self.returnable, self.has_entered_shell) = (None, false);
        self.set_may_have_draft(true);
    }

    /// With `holds_input`, it is an Enter after which an idle screen may hide a turn for a while.
    pub fn person_pressed(&mut self, now: Timestamp, key: Keystroke, holds_input: bool) {
        self.person_typed();
        let entry = Entry { pressed: now, prose: None };
        if key == Keystroke::Enter {
            self.records.confirm(None);
            self.read_up_to_a_prompt(now.at);
        }
        match (&mut self.open, key) {
            (Some(_), Keystroke::InDialog) => {}
            (Some(turn), key) => {
                turn.has_just_asked = false;
                turn.may_be_stopped_by_hand |= key == Keystroke::Other;
                if key == Keystroke::Other && turn.shows_busy_sign {
                    turn.busy_sign_touched_at = Some(now.at);
                }
                if key == Keystroke::Enter {
                    turn.account.note_enter();
                    self.next_entry = Some(entry);
                }
            }
            (None, key) if key == Keystroke::Enter || holds_input => self.rest.entered(entry, holds_input),
            (None, _) => self.rest.note_key(now.at),
        }
    }

    /// The library has answered a dialog.
    pub fn note_answer(&mut self, refuses_permission: bool) {
        self.open.iter_mut().for_each(|turn| turn.has_refused = refuses_permission);
    }

    /// Whether `composer` is still in the shell mode of the library's command. It says so once.
    pub fn take_left_shell(&mut self, composer: Option<&Composer>) -> bool {
        composer.is_some_and(|composer| std::mem::take(&mut self.has_entered_shell) && composer.is_in_empty_shell())
    }

    pub fn set_may_have_draft(&mut self, may_have_draft: bool) {
        self.open.iter_mut().for_each(|turn| turn.set_may_have_draft(may_have_draft));
    }

    /// What has been done to stop the open turn.
    pub fn stop(&self) -> Stop {
        self.open().map(Turn::stop).unwrap_or_default()
    }

    pub fn change_stop(&mut self, change: impl FnOnce(&mut Stop)) {
        self.open.as_mut().map(|turn| &mut turn.stop).map(change);
    }

    /// Whether `accept` would begin a turn.
    pub fn would_begin(&self, accepted: &Acceptance) -> bool {
        self.latest().is_none() || (!accepted.is_steer && self.latest() == accepted.turn_before)
    }

    /// Gives the turn of a submission that the program took.
    pub fn accept(&mut self, now: Timestamp, accepted: &Acceptance) -> TurnId {
        let id = match self.latest().filter(|_| !self.would_begin(accepted)) {
            Some(latest) => latest,
            None => {
                // The program took a new turn, so one that is still open is over, though its end has yet to show.
                self.end(now, (TurnEnd::Finished, Origin::Inferred, None), false);
                if let Some(entry) = self.entry_in_a_turn.take() {
                    self.rest.forget_baseline();
                    self.rest.entered(entry, false);
                }
                self.begin(now).id
            }
        };
        // A shell can reject a line in the very frame that shows it taken.
        if self.latest_ended().is_some_and(|ended| ended.end == TurnEnd::Failed) && !accepted.is_steer {
            self.returnable.clone_from(&accepted.plan);
        }
        self.has_entered_shell = accepted.plan.as_ref().is_some_and(Plan::is_shell);
        if let (Some(turn), Some(plan), false) = (&mut self.open, &accepted.plan, accepted.is_steer) {
            turn.note_text(plan, accepted.has_left_the_composer);
            turn.command = accepted.before_command.clone().map(|before| Command::new(plan.clone(), before));
            if accepted.was_echoed {
                turn.shown.note_echo();
            }
        }
        id
    }

    /// Gives the turn that `exchange` is, which an earlier call or host sent.
    pub fn recover(&mut self, now: Timestamp, exchange: &Arc<Exchange>) -> TurnId {
        let known = self.records.get(exchange.id);
        if let Some(owner) = known.and_then(|known| known.owner).filter(|&owner| self.knows(owner)) {
            return owner;
        }
        let exchange = Arc::clone(known.map_or(exchange, |known| &known.exchange));
        let may_run = matches!(exchange.end, None | Some(RecordedEnd::Likely))
            && self.records.is_latest_of_its_conversation(&exchange)
            && self.records.follows(exchange.conversation);
        if may_run && self.open.as_ref().is_none_or(|turn| turn.account.is_seeking() && turn.start.prose().is_none()) {
            self.rest.forget_baseline();
            let id = self.begin(now).id;
            self.open.iter_mut().for_each(|turn| turn.account.bind(&exchange, id, &mut self.records));
            return id;
        }
        let id = self.new_id();
        self.records.give(&exchange, id);
        self.ended.insert_earlier(Ended::recorded(id, &exchange));
        self.events.push_back(TurnEvent::Recovered(id, ReplySource::Exchanges(vec![exchange])));
        id
    }

    /// The program is read by another profile from now on.
    pub fn change_profile(&mut self, reads_transcript: bool) {
        self.open.iter_mut().for_each(|turn| turn.prompt = None);
        (self.records, self.is_rest_sign_proven) = (Records::new(reads_transcript), false);
        self.rest.forget_baseline();
        self.open.iter_mut().filter(|turn| !turn.account.is_seeking()).for_each(|turn| turn.account.spoil());
    }

    /// The open turn may be a shell's command that started the agent, which no model will answer.
    pub fn take_for_a_command(&mut self) {
        if let Some(Turn { start: Start::Entered(entry), .. }) = &mut self.open {
            entry.prose = None;
        }
    }

    pub fn poll_event(&mut self) -> Option<TurnEvent> {
        self.events.pop_front()
    }

    /// Corrects what the screen and the report say by what is known of the turn.
    pub fn adjust(&self, (activity, origin): (Activity, Origin)) -> (Activity, Origin) {
        match (&self.open, self.progress()) {
            (Some(turn), Some(Progress::Working(origin))) if activity == Activity::Idle => {
                let has_answered = turn.shown.grew_at().is_some() || turn.account.has_parts();
                (if has_answered { Activity::Responding } else { Activity::Thinking }, origin)
            }
            (None, _) if activity.is_busy() && self.rest.awaits_the_screen() => (Activity::Idle, Origin::Transcript),
            _ => (activity, origin),
        }
    }

    pub fn records(&self) -> &Records {
        &self.records
    }

    pub fn records_mut(&mut self) -> &mut Records {
        &mut self.records
    }

    pub fn open(&self) -> Option<&Turn> {
        self.open.as_ref()
    }

    pub fn open_id(&self) -> Option<TurnId> {
        self.open().map(|turn| turn.id)
    }

    pub fn progress(&self) -> Option<Progress> {
        self.open.as_ref().map(|turn| turn.progress)
    }

    pub fn ended(&self) -> &EndedTurns {
        &self.ended
    }

    pub fn latest(&self) -> Option<TurnId> {
        self.open.as_ref().map(|turn| turn.id).or(self.ended.last().map(|ended| ended.id))
    }

    /// The latest turn, if it has ended.
    pub fn latest_ended(&self) -> Option<&Ended> {
        self.ended.last().filter(|_| self.open.is_none())
    }

    /// The program's own error that ends the latest turn, or its notice that it is retrying.
    pub fn failure<'a>(&'a self, reading: &'a Reading) -> Option<&'a Failure> {
        let ended = self.latest_ended().filter(|ended| ended.origin == Origin::Transcript);
        let shown = reading.failure.as_ref();
        shown.filter(|it| it.kind != FailureKind::Other).or(ended.and_then(|ended| ended.failure.as_ref())).or(shown)
    }

    fn knows(&self, turn: TurnId) -> bool {
        self.latest() == Some(turn) || self.ended.get(turn).is_some()
    }

    /// Whether a person's Enter may yet turn out to have begun a turn.
    pub fn may_begin(&self) -> bool {
        self.rest.may_hide_a_turn()
    }

    /// Whether no turn is open or about to be, and the screen has done with the last.
    pub fn is_between_turns(&self) -> bool {
        self.open.is_none() && !self.is_next_due && !self.rest.may_hide_a_turn() && !self.rest.awaits_the_screen()
    }

    pub fn awaits_the_screen(&self) -> bool {
        self.rest.awaits_the_screen()
    }

    pub fn began_work_after(&self, turn: Option<TurnId>) -> bool {
        self.latest() != turn && self.latest_has_worked
    }

    pub fn open_reply(&self) -> ReplySource {
        self.open.as_ref().map_or(ReplySource::Nothing, |turn| turn.reply_source(false))
    }

    pub fn witness(&self) -> Witness {
        let is_told = self.open.as_ref().is_some_and(|turn| turn.account.last().is_some());
        let is_spoiled = self.open.as_ref().map_or(self.latest_was_spoiled, |turn| turn.account.is_spoiled());
        if is_told || (self.records.is_in_use() && !is_spoiled) { Witness::Agent } else { Witness::Screen }
    }

    pub fn may_return_text(&self) -> bool {
        self.returnable.is_some() && self.open.is_none()
    }

    pub fn take_returned_text(&mut self, is_back: impl FnOnce(&Plan) -> bool) -> Option<Plan> {
        self.returnable.take_if(|plan| is_back(plan))
    }
}

fn is_outdated(report: &Report, turn: &Turn, seen: &Observation, signs: &Signs, timers: &mut Timers) -> bool {
    if report.is_of_an_end() {
        // A report of an end was meant for the turn before, if this turn's reply has gone on growing since.
        let has_grown = turn.shown.grew_at().is_some_and(|at| at > report.at + seen.drive_settings().idle_after);
        return has_grown && !turn.shown.own().is_closed();
    }
    match turn.stop.sent_at.max(turn.busy_sign_touched_at) {
        // An agent need not report the end of a turn that it was made to drop.
        Some(stopped) if report.is_of_work() && report.at <= stopped && seen.reading.activity == Activity::Idle => {
            timers.lasted(stopped.max(turn.still_since(signs)), seen.lag())
        }
        _ => false,
    }
}
