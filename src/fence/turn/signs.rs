//! What passes between the turn tracker and the rest of the fence.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use crate::fence::report::Report;
use crate::profile::{Activity, ShownTurn};
use crate::screen::InputKind;
use crate::transcript::Exchange;
use crate::{Origin, Reply, TurnEnd, TurnId};

/// What the screen history, the reports and the state say of an observation.
#[derive(Clone, Copy)]
pub struct Signs {
    /// The screen's activity, overruled by a report.
    pub activity: Activity,
    /// When the screen began to show its present kind of activity.
    pub screen_since: Instant,
    pub report: Option<Report>,
    pub is_starting: bool,
}

/// How far the open turn has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// The program has yet to show anything of it.
    Awaited,
    Working(Origin),
    /// The turn seems to be over. The screen has yet to settle, or the file to catch up.
    Ending,
    /// As `Ending`, and the program itself has reported the end.
    ReportedOver,
    /// The turn shows neither work nor an end.
    InDoubt,
}

/// A person's input, as it bears on turns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keystroke {
    InDialog,
    Enter,
    Text,
    Other,
}

impl Keystroke {
    pub fn of(kind: InputKind, has_enter: bool, is_at_dialog: bool) -> Self {
        match kind {
            _ if is_at_dialog => Self::InDialog,
            _ if has_enter => Self::Enter,
            InputKind::Text => Self::Text,
            _ => Self::Other,
        }
    }
}

/// Where a driver gets a turn's reply.
#[derive(Clone)]
pub enum ReplySource {
    Exchanges(Vec<Arc<Exchange>>),
    /// The latest turn on screen or on the pipe, without what is left of this earlier one.
    ScreenAfter(ShownTurn),
    /// The output of the command that a shell took at the signed prompt with this number.
    Command(u64),
    /// What one of the agent's own commands has printed.
    Output(Reply),
    /// All that the screen shows is of earlier turns.
    Nothing,
}

impl fmt::Debug for ReplySource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Exchanges(_) => "Exchanges",
            Self::ScreenAfter(_) => "ScreenAfter",
            Self::Command(_) => "Command",
            Self::Output(_) => "Output",
            Self::Nothing => "Nothing",
        })
    }
}

pub enum TurnEvent {
    Began(TurnId),
    Ended {
        turn: TurnId,
        end: TurnEnd,
        reply: ReplySource,
    },
    /// A turn that was over before the fence knew of it.
    Recovered(TurnId, ReplySource),
}
