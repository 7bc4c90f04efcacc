//! Calls that only wait.

use std::time::Instant;

use super::actions::Actions;
use super::dialogs::Dialogs;
use super::protocol::{Op, Outcome};
use super::readiness::{Despite, readiness};
use super::situation::Situation;
use super::timers::Timers;
use crate::profile::Activity;
use crate::{Delivery, Error, Result, RunState, TurnEnd, TurnId, WaitReason};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    Ready,
    Turn(TurnId),
    /// The end of a turn, unless the driver first finds something in its output. A wait for an answer is no end.
    Output(TurnId),
    /// The program is reaped, or has been left to its holder.
    Gone,
    /// No frame is being drawn.
    WholeFrame,
    /// Only the deadline, for a caller that waits on something else.
    Nothing,
}

/// What a wait depends on.
pub struct Context<'a> {
    pub situation: &'a Situation,
    pub dialogs: &'a Dialogs,
    pub policy_will_answer: bool,
    /// Whether a submission, a clean-up or a probe has the composer.
    pub is_in_use: bool,
}

struct Watch {
    op: Op,
    want: Want,
    deadline: Instant,
}

#[derive(Default)]
pub struct Watches(Vec<Watch>);

impl Watches {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, op: Op, want: Want, deadline: Instant) {
        self.0.push(Watch { op, want, deadline });
    }

    /// Says whether a caller has been told that the program is ready.
    pub fn step(&mut self, around: &Context, timers: &mut Timers, actions: &mut Actions) -> bool {
        let mut has_told_ready = false;
        self.0.retain(|watch| {
            let result = result_of(watch.want, around, timers);
            has_told_ready |= watch.want == Want::Ready && matches!(result, Some(Ok(_)));
            let result = result.or_else(|| timers.reached(watch.deadline).then(|| Err(timed_out(watch.want))));
            result.map(|result| actions.finish(watch.op, result)).is_none()
        });
        has_told_ready
    }

    pub fn end(&mut self, is_picked: impl Fn(Op) -> bool, result: &Result<Outcome>, actions: &mut Actions) {
        self.0.extract_if(.., |watch| is_picked(watch.op)).for_each(|watch| actions.finish(watch.op, result.clone()));
    }
}

fn timed_out(want: Want) -> Error {
    let open_turn = if let Want::Turn(turn) | Want::Output(turn) = want { Some(turn) } else { None };
    Error::TimedOut { snapshot: None, open_turn, delivery: Delivery::NotWritten }
}

/// `None` while what is wanted may yet come.
fn result_of(want: Want, around: &Context, timers: &mut Timers) -> Option<Result<Outcome>> {
    let (situation, life) = (around.situation, &around.situation.life);
    match want {
        Want::Ready if !life.takes_calls() => life.refusal().map(Err),
        Want::Ready => {
            let is_ready =
                situation.seen.is_fresh && readiness(situation, around.is_in_use, Despite::default()).is_ok();
            (is_ready && situation.keys_have_settled(timers)).then_some(Ok(Outcome::Done))
        }
        Want::Turn(turn) => turn_end(turn, around, timers).map(|end| end.map(Outcome::Turn)),
        Want::Output(turn) if situation.turns.open_id() == Some(turn) && !life.is_gone() => None,
        Want::Output(turn) => turn_end(turn, around, timers).map(|end| end.map(Outcome::Turn)),
        Want::Gone => life.is_gone().then(|| Ok(Outcome::Ended(life.exit().unwrap_or_default()))),
        Want::WholeFrame => (situation.seen.is_whole || !life.may_be_written_to()).then_some(Ok(Outcome::Done)),
        Want::Nothing => None,
    }
}

fn turn_end(turn: TurnId, around: &Context, timers: &mut Timers) -> Option<Result<TurnEnd>> {
    let situation = around.situation;
    if let Some(ended) = situation.turns.ended().get(turn) {
        return Some(Ok(ended.end.clone()));
    }
    if situation.turns.latest() != Some(turn) {
        return Some(Err(Error::TurnNotFound {}));
    }
    if situation.life.is_gone() {
        return situation.life.refusal().map(Err);
    }
    match situation.state.reason().filter(|_| situation.state.get() == RunState::Waiting)? {
        WaitReason::UsageLimit => Some(Ok(TurnEnd::Limited { resets_at: situation.usage.resets_at() })),
        reason => needs_an_answer(around, timers)
            .then(|| Ok(TurnEnd::Blocked { reason, dialog: around.dialogs.current(&situation.seen) })),
    }
}

/// Whether the dialog that the program waits at is whole, and nobody is about to dismiss it.
fn needs_an_answer(around: &Context, timers: &mut Timers) -> bool {
    let (situation, dialogs, seen) = (around.situation, around.dialogs, &around.situation.seen);
    // A dialog can be drawn in steps, each of them whole to look at, and only the last keeps its id.
    let is_new = dialogs.since().is_some_and(|since| !timers.lasted(since, seen.drive_settings().dialog_delay));
    if is_new || dialogs.shows_one_without_id(seen) || dialogs.awaits_request(situation, timers) {
        return false;
    }
    // A report can come before its dialog is drawn, as a program may hold that back after a key.
    let is_drawn = matches!(seen.reading.activity, Activity::Waiting(_));
    let is_going = dialogs.is_answering() || (dialogs.is_answered() && dialogs.trouble().is_none());
    (is_drawn || timers.lasted(situation.history.silent_since(), situation.settling.patience()))
        && !is_going
        && !around.policy_will_answer
        && situation.keys_have_settled(timers)
}
