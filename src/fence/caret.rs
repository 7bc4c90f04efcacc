//! Asks a line editor whether its line is empty, where the screen cannot show that.
//!
//! Left moves a caret that stands behind a draft, and Right one that stands before it. Neither changes the draft, and
//! each takes back the other. So a second Left follows: an editor that gets to all three keys late still shows a move.
//!
//! That the caret stays put proves nothing alone. The profile allows a probe only where the keys and the screen tell of
//! no draft, and decides afterwards whether the prompt is one that starts a command.

use std::cmp::Ordering;
use std::time::{Duration, Instant};

use crate::Key;
use crate::fence::situation::Situation;
use crate::fence::timers::{Timers, later};
use crate::profile::{Activity, UnprovenLine};
use crate::screen::Position;
use crate::transport::Health;

/// An editor that repaints its line takes the cursor elsewhere for a moment, so a move must last this long.
const LEAST_REST: Duration = Duration::from_millis(50);

pub enum CaretStep {
    Wait,
    Press(Key),
    /// The line is empty, with its caret here.
    Empty(Position),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pressed {
    Left,
    Right,
    LeftAgain,
    /// The key that puts the caret back.
    Return,
}

/// A probe that has the lease.
#[derive(Clone, Copy)]
struct Running {
    pressed: Pressed,
    from: Position,
    /// Where the cursor was last seen.
    cursor: Position,
    /// When the latest key was written or last seen to be unread, or the cursor last moved.
    since: Instant,
    deadline: Instant,
    /// When the editor was last seen to have the terminal.
    at_editor: Instant,
    foreground: Option<u32>,
    /// Whether other input may have reached the line, so that a caret that stays put shows nothing.
    is_spoiled: bool,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Running(Running),
    /// The lease lasts for one more step, so that no key reaches the line before the profile knows that it is empty.
    Reporting,
}

#[derive(Default)]
pub struct CaretProbe {
    state: State,
    /// What the probe becomes when the key that it has asked for goes out. A full terminal drops that key.
    planned: Option<Running>,
    /// The caret's column in the latest probe. With no key since, another there would find the same, even if the line
    /// has been drawn again lower down.
    asked_at: Option<u16>,
}

impl CaretProbe {
    /// Whether a person's keys are held for it.
    pub fn is_running(&self) -> bool {
        !matches!(self.state, State::Idle)
    }

    /// Whether the line may yet be shown to be empty.
    pub fn is_pending(&self, situation: &Situation) -> bool {
        self.is_running() || self.line_to_probe(situation).is_some()
    }

    fn line_to_probe(&self, situation: &Situation) -> Option<UnprovenLine> {
        situation.seen.reading.unproven_line.filter(|line| line.may_probe && Some(line.cursor.col) != self.asked_at)
    }

    /// The line may have changed by some other input, or is read by another profile.
    pub fn forget_findings(&mut self) {
        self.asked_at = None;
        if let State::Running(running) = &mut self.state {
            running.is_spoiled = true;
        }
    }

    pub fn key_began(&mut self) {
        if let Some(running) = self.planned.take() {
            (self.state, self.asked_at) = (State::Running(running), Some(running.from.col));
        }
    }

    pub fn key_failed(&mut self) {
        self.key_began();
        self.state = State::Idle;
    }

    /// A probe begins only if it `is_wanted`. One that has begun always puts the caret back.
    pub fn step(&mut self, situation: &Situation, is_wanted: bool, timers: &mut Timers) -> CaretStep {
        let was_running = self.is_running();
        let step = self.advance(situation, is_wanted, timers);
        if was_running && !self.is_running() {
            // The line may have changed meanwhile, and need another probe.
            timers.step_again();
        }
        step
    }

    fn advance(&mut self, situation: &Situation, is_wanted: bool, timers: &mut Timers) -> CaretStep {
        match &mut self.state {
            State::Idle if is_wanted => self.begin(situation, timers),
            State::Running(running) => {
                if !is_at_editor(running.foreground, situation) {
                    // An editor gives up the terminal for a moment when a key of its own runs a command.
                    running.is_spoiled = true;
                    let has_left = timers.lasted(running.at_editor, situation.torn_frame_time());
                    return if has_left { self.end() } else { CaretStep::Wait };
                }
                running.at_editor = situation.seen.now.at;
                if timers.reached(running.deadline) {
                    let running = *running;
                    return self.give_up(running, situation);
                }
                if situation.has_unread_input(timers) {
                    running.since = situation.seen.now.at;
                    return CaretStep::Wait;
                }
                if let Some(line) = situation.seen.reading.unproven_line.filter(|line| line.cursor != running.cursor) {
                    (running.cursor, running.since) = (line.cursor, situation.seen.now.at);
                }
                let running = *running;
                self.go_on(running, situation, timers)
            }
            _ => self.end(),
        }
    }

    fn begin(&mut self, situation: &Situation, timers: &mut Timers) -> CaretStep {
        let (seen, now) = (&situation.seen, situation.seen.now.at);
        let Some(line) = self.line_to_probe(situation) else { return CaretStep::Wait };
        let is_idle = situation.state.activity() == Activity::Idle && situation.life.takes_calls();
        if !is_idle || !situation.may_press() || !is_at_editor(seen.foreground(), situation) {
            return CaretStep::Wait;
        }
        if !seen.is_unread_counted {
            timers.step_again();
            return CaretStep::Wait;
        }
        if situation.has_unread_input(timers) || !situation.keys_have_settled(timers) {
            return CaretStep::Wait;
        }
        // Each of the three keys may take the line's patience to show.
        let deadline = later(later(now, line.patience * 3), seen.limits.withdrawal_timeout);
        let (from, foreground) = (line.cursor, seen.foreground());
        let running = Running {
            pressed: Pressed::Left,
            from,
            cursor: from,
            since: now,
            deadline,
            at_editor: now,
            foreground,
            is_spoiled: false,
        };
        self.press(Key::Left, running)
    }

    fn go_on(&mut self, running: Running, situation: &Situation, timers: &mut Timers) -> CaretStep {
        let Some(line) = situation.seen.reading.unproven_line.filter(|_| situation.may_press()) else {
            // The frame may be torn.
            let has_gone = situation.may_press() && situation.screen_has_lasted(timers);
            return if has_gone { self.give_up(running, situation) } else { CaretStep::Wait };
        };
        let movement = line.cursor.cmp(&running.from);
        let has_answered = (movement == Ordering::Equal) == (running.pressed == Pressed::Return);
        // The first Left only keeps Right from accepting a suggestion, so a caret that stays put is not waited for.
        let is_patient = !has_answered && running.pressed != Pressed::Left;
        let rest = situation.settling.drawing_time().max(if is_patient { line.patience } else { LEAST_REST });
        if !timers.lasted(running.since, rest) {
            return CaretStep::Wait;
        }
        let next = |pressed| Running { pressed, since: situation.seen.now.at, ..running };
        let may_be_empty = line.may_probe && !running.is_spoiled;
        match (running.pressed, movement) {
            // A cursor that has gone forward was drawing earlier keys, behind which Left has moved the caret too.
            (Pressed::Left, Ordering::Less | Ordering::Greater) => self.press(Key::Right, next(Pressed::Return)),
            (Pressed::Left, Ordering::Equal) if may_be_empty => self.press(Key::Right, next(Pressed::Right)),
            (Pressed::Right, Ordering::Greater) => self.press(Key::Left, next(Pressed::Return)),
            (Pressed::Right, Ordering::Equal) if may_be_empty => self.press(Key::Left, next(Pressed::LeftAgain)),
            (Pressed::LeftAgain, Ordering::Less) => self.press(Key::Right, next(Pressed::Return)),
            (Pressed::LeftAgain, Ordering::Equal) if may_be_empty => {
                self.state = State::Reporting;
                timers.step_again();
                CaretStep::Empty(line.cursor)
            }
            // Either the caret is back, or a key that showed late is about to be undone by the one behind it.
            _ => self.end(),
        }
    }

    /// Ends the probe with no answer. A key that may have moved the caret, even to a row that the profile does not know
    /// for part of the line, is taken back.
    fn give_up(&mut self, running: Running, situation: &Situation) -> CaretStep {
        let back = Running { pressed: Pressed::Return, since: situation.seen.now.at, ..running };
        let has_stayed = situation.seen.reading.unproven_line.is_some_and(|line| line.cursor == running.from);
        match running.pressed {
            _ if has_stayed || !situation.may_press() || situation.is_at_dialog() || situation.shows_work() => {
                self.end()
            }
            Pressed::Left | Pressed::LeftAgain => self.press(Key::Right, back),
            Pressed::Right => self.press(Key::Left, back),
            Pressed::Return => self.end(),
        }
    }

    fn press(&mut self, key: Key, then: Running) -> CaretStep {
        self.planned = Some(then);
        CaretStep::Press(key)
    }

    fn end(&mut self) -> CaretStep {
        self.state = State::Idle;
        CaretStep::Wait
    }
}

/// Whether an arrow key would go to the line editor of the process group `foreground`, and nobody else can type.
fn is_at_editor(foreground: Option<u32>, situation: &Situation) -> bool {
    let seen = &situation.seen;
    seen.foreground() == foreground && !seen.is_canonical() && matches!(seen.health, Health::Good | Health::Checking)
}
