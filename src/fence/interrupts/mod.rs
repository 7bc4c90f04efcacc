//! Stopping a turn in the program's own way, once.

mod mode;

use std::ops::RangeInclusive;
use std::time::{Duration, Instant, SystemTime};

use mode::{Mode, ModeStep};

use super::actions::Actions;
use super::dialogs::Dialogs;
use super::observation::Observation;
use super::protocol::{Op, Outcome};
use super::situation::Situation;
use super::timers::Timers;
use super::turn::Turn;
use crate::profile::Activity;
use crate::transport::Health;
use crate::{Delivery, DialogId, Digest, Error, Interrupted, Key, Result, TurnEnd, TurnId, WaitReason};

/// After a cancelled dialog the turn usually ends by itself, and a second key within this time could open a menu.
const AFTER_CANCEL: Duration = Duration::from_secs(1);
/// A SIGINT is lost while a shell starts a command, or an editor its next line, and a turn gets only one.
const SIGINT_DELAY: Duration = Duration::from_millis(100);
/// An agent can report or record a turn before it heeds the interrupt key. With no busy sign, it is given this long.
const WORK_START: Duration = Duration::from_secs(1);

pub enum InterruptStep {
    /// Press the keys that back out of the dialog.
    Cancel(Vec<Key>),
    /// Press the next key of the profile's interrupt sequence. Before the first, the composer may hold a person's
    /// draft, which must not be taken for a prompt that the program has put back.
    Press { key: Key, may_have_draft: Option<bool> },
    /// Press the keys that bring a vi editor back to insert mode.
    Insert(Vec<Key>),
    /// Send SIGINT to a headless program.
    Signal,
}

/// What an interrupt depends on.
pub struct Context<'a> {
    pub situation: &'a Situation,
    pub dialogs: &'a Dialogs,
    /// Whether a submission's Enter is out and unconfirmed.
    pub is_enter_out: bool,
    /// Whether the composer may hold text of the library's that is to be withdrawn.
    pub has_leftover: bool,
    pub is_withdrawing: bool,
}

/// One call to `interrupt`.
struct Caller {
    op: Op,
    deadline: Instant,
    turn: Option<TurnId>,
    /// For a call to stop whatever runs, which found the turn's key already sent: the times of that key and of the call.
    came_late: Option<RangeInclusive<SystemTime>>,
    has_found_work: bool,
    /// Whether the caller's turn has been sent a key or a signal.
    was_sent: bool,
    /// Whether a cancel key has gone out during the call.
    has_cancelled: bool,
}

/// A dialog or a continuation prompt that has been sent its cancel key.
struct Cancelled {
    dialog: Option<DialogId>,
    hint: Option<Digest>,
    at: Instant,
    has_gone: bool,
}

/// What all callers share, so that the program is interrupted once however many they are.
#[derive(Default)]
struct Shared {
    cancelled: Option<Cancelled>,
    /// When a headless program was last signalled.
    signalled_at: Option<Instant>,
    /// The terminal's foreground group when the screen last showed work, or an empty composer between turns.
    program_group: Option<u32>,
    mode: Mode,
    /// What a caller has asked for in the running step.
    next: Option<InterruptStep>,
}

#[derive(Default)]
pub struct Interrupts {
    callers: Vec<Caller>,
    shared: Shared,
}

impl Interrupts {
    pub fn is_active(&self) -> bool {
        !self.callers.is_empty()
    }

    pub fn has_cancelled(&self, dialog: DialogId) -> bool {
        self.shared.cancelled.as_ref().is_some_and(|cancelled| cancelled.dialog == Some(dialog) && !cancelled.has_gone)
    }

    /// Adds a call to stop the open turn. One that `names_no_turn` stops whatever is running.
    pub fn add(&mut self, op: Op, names_no_turn: bool, deadline: Instant, situation: &Situation) {
        let (now, turn, sent_at) = (situation.seen.now, situation.turns.open_id(), situation.turns.stop().sent_at);
        let key_sent = sent_at.filter(|_| names_no_turn).map(|at| now.wall - now.at.saturating_duration_since(at));
        let came_late = key_sent.map(|key_sent| key_sent..=now.wall);
        let (has_found_work, was_sent) = (turn.is_some(), sent_at.is_some());
        self.callers.push(Caller { op, deadline, turn, came_late, has_found_work, was_sent, has_cancelled: false });
    }

    pub fn step(&mut self, around: &Context, timers: &mut Timers, actions: &mut Actions) -> Option<InterruptStep> {
        let shared = &mut self.shared;
        shared.follow(around);
        self.callers.retain_mut(|caller| {
            match caller.step(shared, around, timers) {
                Ok(None) => return true,
                Ok(Some(done)) => actions.finish(caller.op, Ok(Outcome::Interrupted(done))),
                Err(error) => caller.fail(error, shared, around.situation, actions),
            }
            false
        });
        if self.callers.is_empty() {
            shared.mode = Mode::Untouched;
        }
        shared.next.take()
    }

    /// An interrupt key or a cancel key has been written to the open turn.
    pub fn key_sent(&mut self, situation: &Situation) {
        let turn = situation.turns.open_id();
        self.shared.mode.key_sent(situation);
        self.callers.iter_mut().for_each(|caller| caller.was_sent |= caller.turn == turn);
    }

    pub fn cancel_key_sent(&mut self, dialog: Option<DialogId>, seen: &Observation) {
        self.shared.cancelled = Some(Cancelled { dialog, hint: hint(seen), at: seen.now.at, has_gone: false });
        self.callers.iter_mut().for_each(|caller| caller.has_cancelled = true);
    }

    /// The editor's mode is as it should be, or is a person's to set.
    pub fn leave_mode_alone(&mut self) {
        self.shared.mode = Mode::Untouched;
    }

    pub fn forget_signal(&mut self) {
        self.shared.signalled_at = None;
    }

    /// Ends the calls that are picked with `error`. If a headless program has exited, that was its way to stop.
    pub fn fail(
        &mut self,
        is_picked: impl Fn(Op) -> bool,
        error: &Error,
        situation: &Situation,
        actions: &mut Actions,
    ) {
        for caller in self.callers.extract_if(.., |caller| is_picked(caller.op)) {
            match situation.life.exit().filter(|_| situation.seen.is_headless && caller.has_found_work) {
                Some(exit) => actions.finish(caller.op, Ok(Outcome::Interrupted(Interrupted::Exited(exit)))),
                None => caller.fail(error.clone(), &self.shared, situation, actions),
            }
        }
    }
}

impl Caller {
    fn step(&mut self, shared: &mut Shared, around: &Context, timers: &mut Timers) -> Result<Option<Interrupted>> {
        let (situation, open) = (around.situation, around.situation.turns.open_id());
        self.follow_turns(situation);
        let has_timed_out = timers.reached(self.deadline);
        let reading = &situation.seen.reading;
        let runs_on = open.is_some() && self.turn == open && (reading.activity.is_busy() || !reading.turn.is_closed());
        if let Some(step) = shared.mode.step(runs_on, situation, timers).filter(|_| !has_timed_out) {
            let settings = situation.seen.drive_settings();
            shared.next = match (step, settings.interrupt.first()) {
                (ModeStep::Repeat, Some(&key)) => Some(InterruptStep::Press { key, may_have_draft: None }),
                (ModeStep::Insert, _) => Some(InterruptStep::Insert(settings.insert.clone())),
                _ => None,
            };
            return Ok(None);
        }
        if let Some(turn) = self.turn.filter(|&turn| Some(turn) != open) {
            // The call returns once the composer is as it will stay.
            let may_get_text_back = situation.turns.may_return_text() && !situation.settling.is_steady(timers);
            let is_changing_mode = situation.seen.reading.is_in_normal_mode && !situation.keys_have_settled(timers);
            let waits = !has_timed_out && (around.is_withdrawing || may_get_text_back || is_changing_mode);
            return Ok((!waits).then(|| self.result_of(turn, situation)));
        }
        match situation.seen.health {
            _ if has_timed_out => return Err(Error::timed_out()),
            Health::Offline => return Err(Error::Offline { delivery: Delivery::NotWritten }),
            Health::ProbeFailed => return Err(unreadable(situation)),
            Health::Good | Health::Checking | Health::Unfenced => {}
        }
        // A turn whose Enter is out is about to begin, and is the one to stop.
        let is_about_to_begin = open.is_none() && (situation.turns.may_begin() || around.is_enter_out);
        if situation.seen.is_headless {
            return Ok(if is_about_to_begin { None } else { self.signal(shared, situation, timers) });
        }
        let was_sent = situation.turns.stop().sent_at.is_some() || shared.is_cancelling();
        let hides_work = situation.state.activity().is_busy() || situation.is_turn_in_doubt();
        let is_between_turns = open.is_none() && !is_about_to_begin;
        match situation.seen.reading.activity {
            Activity::Waiting(_) if situation.seen.reading.cancel.is_empty() => {
                return Err(situation.not_ready().advising("no key backs out of this; use `answer_dialog` or `write`"));
            }
            Activity::Waiting(_) => {
                self.has_found_work = true;
                shared.press_cancel(around, timers);
            }
            Activity::Thinking | Activity::Responding => shared.press_interrupt(around, timers),
            // An idle screen may be only what a program that has left the terminal last drew.
            Activity::Idle if hides_work && shared.has_program_left(situation) => return Err(unreadable(situation)),
            Activity::Idle if hides_work && has_turn_lasted(WORK_START, situation, timers) => {
                shared.press_interrupt(around, timers);
            }
            Activity::Unknown if !was_sent && situation.screen_has_lasted(timers) => {
                let has_backed_out = is_between_turns && self.has_cancelled && situation.state.reason().is_none();
                return if has_backed_out { Ok(Some(Interrupted::Stopped)) } else { Err(unreadable(situation)) };
            }
            Activity::Idle if is_between_turns && situation.seen.is_fresh && situation.keys_have_settled(timers) => {
                return Ok(Some(self.result_at_rest()));
            }
            // An open turn with an idle screen is about to show work or to end. A key now would meet an idle program.
            _ => {}
        }
        Ok(None)
    }

    fn follow_turns(&mut self, situation: &Situation) {
        let open = situation.turns.open_id();
        let next_began = self.turn.and_then(|turn| situation.turns.ended().get(turn)?.next_began);
        if self.came_late.take_if(|times| next_began.is_some_and(|began| times.contains(&began))).is_some() {
            // The transcript file shows that the next turn was running when the call came, so that is the one to stop.
            (self.turn, self.was_sent) = (None, false);
        }
        self.turn = self.turn.or(open);
        self.has_found_work |= open.is_some();
    }

    fn result_of(&self, ended: TurnId, situation: &Situation) -> Interrupted {
        match situation.turns.ended().get(ended).map(|ended| &ended.end) {
            _ if !self.was_sent => Interrupted::NothingToStop,
            Some(TurnEnd::Interrupted) => Interrupted::Stopped,
            _ => Interrupted::RanToEnd,
        }
    }

    fn result_at_rest(&self) -> Interrupted {
        if self.has_found_work { Interrupted::Stopped } else { Interrupted::NothingToStop }
    }

    fn signal(&mut self, shared: &mut Shared, situation: &Situation, timers: &mut Timers) -> Option<Interrupted> {
        let is_open = situation.turns.open().is_some();
        if !is_open && situation.state.activity() == Activity::Idle {
            return Some(self.result_at_rest());
        }
        (self.has_found_work, self.was_sent) = (true, true);
        // A program that was given its task on the command line has no turn in which to note the signal.
        let sent_at = if is_open { situation.turns.stop().sent_at } else { shared.signalled_at };
        if sent_at.is_none() {
            (shared.signalled_at, shared.next) = (Some(situation.seen.now.at), Some(InterruptStep::Signal));
        }
        timers.lasted(shared.signalled_at?, situation.settling.patience()).then_some(Interrupted::Signalled)
    }

    fn fail(&self, error: Error, shared: &Shared, situation: &Situation, actions: &mut Actions) {
        let was_sent = self.has_found_work && (shared.is_cancelling() || situation.turns.stop().sent_at.is_some());
        actions.finish(self.op, Err(error.after(if was_sent { Delivery::Unknown } else { Delivery::NotWritten })));
    }
}

impl Shared {
    fn follow(&mut self, around: &Context) {
        let (situation, screen) = (around.situation, around.situation.seen.reading.activity);
        if let Some(cancelled) = &mut self.cancelled {
            // A key that has only closed a field or left a mode has brought another hint, and is due again.
            let has_other_hint = hint(&situation.seen).is_some_and(|hint| Some(hint) != cancelled.hint);
            cancelled.has_gone |= cancelled.dialog != around.dialogs.id()
                || screen == Activity::Idle
                || screen.is_busy()
                || (has_other_hint && situation.seen.is_fresh);
        }
        if screen.is_busy() || (situation.turns.open().is_none() && situation.seen.composer_is_empty()) {
            self.program_group = situation.seen.foreground();
        }
    }

    fn has_program_left(&self, situation: &Situation) -> bool {
        let groups = self.program_group.zip(situation.seen.foreground());
        !situation.seen.drive_settings().shell && groups.is_some_and(|(program, foreground)| program != foreground)
    }

    fn is_cancelling(&self) -> bool {
        self.cancelled.as_ref().is_some_and(|cancelled| !cancelled.has_gone)
    }

    fn press_cancel(&mut self, around: &Context, timers: &mut Timers) {
        let (situation, dialogs, seen) = (around.situation, around.dialogs, &around.situation.seen);
        let since = dialogs.since().unwrap_or(situation.history.activity_since());
        // Behind an answer that the program has yet to read, the key would meet whatever comes next.
        let is_going = dialogs.is_answered()
            && (dialogs.trouble().is_none() || situation.has_unread_input(timers) || seen.unread.is_none());
        // The key is noted under the dialog's id, so it waits for that.
        let is_due = !self.is_cancelling() && !is_going && !dialogs.shows_one_without_id(seen);
        let is_continuing = seen.reading.activity == Activity::Waiting(WaitReason::Continuation);
        if is_due
            && (!is_continuing || timers.lasted(since, SIGINT_DELAY))
            && !dialogs.holds_input()
            && situation.may_press()
            && timers.lasted(since, seen.drive_settings().dialog_delay)
            && situation.keys_have_settled(timers)
        {
            self.next = Some(InterruptStep::Cancel(seen.reading.cancel.clone()));
        }
    }

    fn press_interrupt(&mut self, around: &Context, timers: &mut Timers) {
        let (situation, seen) = (around.situation, &around.situation.seen);
        let Some(stop) = situation.turns.open().map(Turn::stop) else { return };
        if seen.drive_settings().shell && !has_turn_lasted(SIGINT_DELAY, situation, timers) {
            return;
        }
        let Some(&key) = seen.drive_settings().interrupt.get(stop.keys) else { return };
        let is_first = stop.keys == 0;
        // Insert mode heeds no interrupt key, however that is bound. It is pressed once Escape has left that mode.
        let key = if is_first && seen.reading.is_in_insert_mode { Key::Escape } else { key };
        let may_press = situation.may_press() || (situation.floods(timers) && situation.is_way_clear());
        let cancelled = self.cancelled.as_ref().filter(|_| is_first && stop.sent_at.is_some());
        if (is_first || seen.reading.interrupt_armed)
            && may_press
            && cancelled.is_none_or(|cancelled| timers.lasted(cancelled.at, AFTER_CANCEL))
        {
            let has_draft = seen.shows_a_draft() && !around.has_leftover;
            let may_have_draft = is_first.then(|| has_draft || !situation.keys_have_settled(timers));
            self.next = Some(InterruptStep::Press { key, may_have_draft });
        }
    }
}

/// The screen does not show which key would stop the program, whatever a report says.
fn unreadable(situation: &Situation) -> Error {
    let error = situation.not_ready();
    if situation.state.reason().is_some() {
        error.advising("the profile cannot read its question; use `write`")
    } else {
        error
    }
}

fn hint(seen: &Observation) -> Option<Digest> {
    seen.reading.dialog.as_ref().map(|shown| shown.hint)
}

fn has_turn_lasted(time: Duration, situation: &Situation, timers: &mut Timers) -> bool {
    situation.turns.open().is_some_and(|turn| timers.lasted(turn.began(), time))
}
