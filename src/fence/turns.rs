//! When turns begin and end, whoever starts them.

use std::collections::VecDeque;
use std::time::Instant;

use super::{Action, Core};
use crate::profile::{Activity, FailureKind, Plan, Reading};
use crate::{Event, ExitStatus, Origin, TurnEnd, TurnId};

/// How many ended turns can still be waited for.
pub const REMEMBERED_TURNS: usize = 16;

pub(super) struct Turn {
    pub id: TurnId,
    pub began: Instant,
    /// Whether the program has shown work for it. Until then an idle screen is the one from before the turn.
    worked: bool,
    /// Its text, if the library submitted it.
    pub plan: Option<Plan>,
    /// Whether the composer may hold a person's text, which could be the prompt itself.
    pub may_have_draft: bool,
    /// How many keys of the interrupt sequence it has been sent.
    pub interrupt_keys: usize,
    pub interrupted: bool,
}

#[derive(Default)]
pub(super) struct Turns {
    open: Option<Turn>,
    ended: VecDeque<(TurnId, TurnEnd)>,
    latest_worked: bool,
    /// When a person pressed Enter, while a turn may yet come of it.
    entered: Option<Instant>,
    /// The text of the latest turn, if it was interrupted: the program may put it back.
    pub interrupted_plan: Option<Plan>,
    pub input_closed: bool,
}

impl Turns {
    pub fn open(&self) -> Option<&Turn> {
        self.open.as_ref()
    }

    pub fn open_mut(&mut self) -> Option<&mut Turn> {
        self.open.as_mut()
    }

    pub fn may_begin(&self) -> bool {
        self.entered.is_some()
    }

    pub fn latest(&self) -> Option<TurnId> {
        self.open.as_ref().map(|turn| turn.id).or(self.ended.back().map(|(id, _)| *id))
    }

    pub fn end_of(&self, turn: TurnId) -> Option<&TurnEnd> {
        self.ended.iter().find(|(id, _)| *id == turn).map(|(_, end)| end)
    }

    pub fn latest_end(&self) -> Option<&TurnEnd> {
        self.end_of(self.latest()?)
    }

    /// From here on, a prompt that shows in the composer may be the person's.
    pub fn person_typed(&mut self) {
        self.interrupted_plan = None;
        self.open.iter_mut().for_each(|turn| turn.may_have_draft = true);
    }

    pub fn began_work_after(&self, turn: Option<TurnId>) -> bool {
        self.latest() != turn && self.latest_worked
    }

    pub fn is_reported_over(&self, origin: Origin) -> bool {
        origin == Origin::Reported && self.latest_worked
    }
}

impl Core {
    pub(super) fn person_entered(&mut self) {
        if !self.manner().after_enter.is_zero() {
            self.turns.entered = Some(self.now);
            self.look_again();
        }
    }

    fn open_turn(&mut self) -> &mut Turn {
        self.turns.entered = None;
        let turn = self.turns.open.take().unwrap_or_else(|| {
            let id = TurnId(self.new_id());
            self.turns.latest_worked = false;
            self.turns.interrupted_plan = None;
            self.usage.turn_began();
            self.emit(Event::TurnStarted(id));
            Turn {
                id,
                began: self.now,
                worked: false,
                plan: None,
                may_have_draft: false,
                interrupt_keys: 0,
                interrupted: false,
            }
        });
        self.turns.open.insert(turn)
    }

    pub(super) fn turn_is_working(&mut self) {
        self.open_turn().worked = true;
        self.turns.latest_worked = true;
    }

    /// The turn of a submission that the program took. `before` was the latest turn when Enter was pressed.
    pub(super) fn turn_accepted(&mut self, before: Option<TurnId>, plan: &Plan, queued: bool) -> TurnId {
        self.usage_tried();
        self.look_again();
        if let Some(turn) = self.turns.latest().filter(|&latest| queued || Some(latest) != before) {
            if let Some(open) = self.turns.open.as_mut().filter(|_| !queued) {
                open.plan = Some(plan.clone());
            }
            return turn;
        }
        // Only a headless program whose output marks no ends still has a turn open here.
        self.end_turn(TurnEnd::Finished);
        // A quick program on pipes has ended the turn before it is seen to have read it.
        if !(self.headless && self.status.has_report_from(self.epoch)) {
            self.status.forget_idle_report();
        }
        let headless = self.headless;
        let turn = self.open_turn();
        turn.plan = (!headless).then(|| plan.clone());
        turn.id
    }

    pub(super) fn track_turn(&mut self, previous: &Reading) {
        if self.turns.entered.is_some_and(|at| self.lasted(at, self.manner().after_enter)) {
            self.turns.entered = None;
        }
        let activity = self.status.activity;
        if self.reading.trail.lines_taken > previous.trail.lines_taken && self.status.state != crate::RunState::Starting
        {
            self.open_turn();
        }
        let is_open = self.turns.open.is_some();
        if activity.is_busy() || (is_open && matches!(activity, Activity::Waiting(_))) {
            self.turn_is_working();
        }
        let screen_agrees = self.headless || !self.reading.activity.is_busy();
        let Some(&Turn { began, worked, interrupted, .. }) = self.turns.open() else { return };
        if activity != Activity::Idle || !screen_agrees || !self.fresh {
            return;
        }
        let (idle_after, grace) = (self.manner().idle_after, self.manner().turn_grace);
        let has_run = worked || self.headless || self.reading.replied || self.reading.failure.is_some();
        if !(has_run || self.lasted(began, grace)) || !self.lasted(self.status.screen_since.max(began), idle_after) {
            return;
        }
        let end = match self.reading.failure.as_ref().map(|failure| failure.kind) {
            _ if interrupted => TurnEnd::Interrupted,
            Some(FailureKind::UsageLimit { resets_at }) => TurnEnd::Limited { resets_at },
            Some(_) => TurnEnd::Failed,
            None if self.status.reported_failure() => TurnEnd::Failed,
            None => TurnEnd::Finished,
        };
        self.end_turn(end);
    }

    pub(super) fn end_turn(&mut self, end: TurnEnd) {
        let Some(turn) = self.turns.open.take() else { return };
        if end == TurnEnd::Finished {
            self.usage.turn_succeeded();
        }
        self.turns.interrupted_plan = turn.plan.filter(|_| turn.interrupted && !turn.may_have_draft);
        if self.turns.ended.len() == REMEMBERED_TURNS {
            self.turns.ended.pop_front();
        }
        self.turns.ended.push_back((turn.id, end.clone()));
        self.actions.push_back(Action::KeepReply(turn.id));
        self.emit(Event::TurnEnded { turn: turn.id, end });
    }

    pub(super) fn end_turn_by_exit(&mut self, exit: ExitStatus) {
        let finished = self.turns.input_closed && exit.code == Some(0);
        self.end_turn(if finished { TurnEnd::Finished } else { TurnEnd::Died(exit) });
    }

    /// Whether a headless program shows the end of its turns, by a line of output or by its exit.
    pub(super) fn headless_turns_end(&self) -> bool {
        self.manner().one_shot || self.manner().marks_turn_end
    }

    /// Whether a headless program may be sent a turn. A pipe has no composer or dialog to go wrong.
    pub(super) fn takes_a_frame(&self) -> bool {
        let busy = self.turns.open.is_some() && (self.headless_turns_end() || self.status.activity.is_busy());
        !busy && !self.turns.input_closed && !self.is_at_dialog()
    }
}
