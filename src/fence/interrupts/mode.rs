//! A composer with vi keys, which spends the first Escape on leaving insert mode.

use std::time::{Duration, Instant};

use crate::fence::situation::Situation;
use crate::fence::timers::Timers;

/// Two Escapes closer together than this erase the draft or open a menu.
const DOUBLE_PRESS: Duration = Duration::from_millis(650);
/// A letter closer than this behind Escape could be read with it as one Alt key.
const ALT_KEY: Duration = Duration::from_millis(150);

/// What the library's keys have done to the editor's mode.
#[derive(Clone, Copy, Default)]
pub enum Mode {
    #[default]
    Untouched,
    /// A key went out at this time while the editor took text.
    Pressed(Instant),
    /// That key changed the mode, and has been pressed again at this time.
    Repeated(Instant),
}

pub enum ModeStep {
    Wait,
    Repeat,
    Insert,
}

impl Mode {
    pub fn key_sent(&mut self, situation: &Situation) {
        let seen = &situation.seen;
        *self = match *self {
            _ if !seen.reading.is_in_normal_mode => Self::Pressed(seen.now.at),
            Self::Untouched => Self::Untouched,
            Self::Pressed(_) | Self::Repeated(_) => Self::Repeated(seen.now.at),
        };
    }

    /// `None` unless the library has put the editor in normal mode. The key is repeated only for a turn that `runs_on`.
    pub fn step(self, runs_on: bool, situation: &Situation, timers: &mut Timers) -> Option<ModeStep> {
        let (at, step, pause) = match self {
            _ if !situation.seen.reading.is_in_normal_mode => return None,
            Self::Untouched => return None,
            Self::Pressed(at) if runs_on => (at, ModeStep::Repeat, DOUBLE_PRESS),
            _ if situation.seen.drive_settings().insert.is_empty() => return None,
            Self::Pressed(at) | Self::Repeated(at) => (at, ModeStep::Insert, ALT_KEY),
        };
        let is_due = timers.lasted(at, pause) && situation.may_press() && situation.keys_have_settled(timers);
        Some(if is_due { step } else { ModeStep::Wait })
    }
}
