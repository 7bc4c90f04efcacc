//! Turns: the machine that follows them, and how the rest of the fence feeds it and hears from it.

mod account;
mod agreement;
mod ended;
mod entry;
mod open;
mod records;
mod rest;
mod shown;
mod tracker;
mod verdict;

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

pub(super) use entry::Entry;
pub(super) use open::{Stop, Turn};
pub use records::Pace;
pub(super) use tracker::{Acceptance, Turns};

use super::state::Report;
use super::{Action, Core};
use crate::profile::{Activity, Failure, FailureKind, ShownTurn};
use crate::transcript::{Exchange, Update};
use crate::{Event, ExitStatus, Origin, Result, RuntimeId, TurnEnd, TurnId};

/// What the machines before this one make of an observation.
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
    /// It seems to be over. The screen has yet to settle, or the file to catch up.
    Ending,
    /// The same, and the program itself has said that it is over.
    ReportedOver,
    /// It shows neither work nor an end.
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

/// Where a driver gets a turn's reply.
#[derive(Clone)]
pub enum ReplySource {
    Exchanges(Vec<Arc<Exchange>>),
    /// The latest turn on screen or on the pipe, without what is left of this earlier one.
    ScreenAfter(ShownTurn),
    /// All that the screen shows is of earlier turns.
    Nothing,
}

impl fmt::Debug for ReplySource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Exchanges(_) => "Exchanges",
            Self::ScreenAfter(_) => "ScreenAfter",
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

impl Core {
    /// The answer to an [`Action::ReadTranscript`], or news from a later read. The read began at `read_at`.
    pub fn transcript_read(&mut self, now: Instant, read_at: Instant, update: Update) {
        self.now = now;
        self.turns.records_mut().take(now, read_at, update);
        self.look_again();
    }

    /// Whether the host lets a transcript file be read.
    #[cfg(all(unix, feature = "tmux"))]
    pub fn may_read_transcript(&self) -> bool {
        self.may_read_transcript
    }

    /// Whether the runtime has a transcript file to read, by its profile.
    pub fn reads_transcript(&self) -> bool {
        self.turns.records().is_on()
    }

    /// The turn that `exchange` is, so that the receipt of a submission that was left in doubt can name it.
    pub fn recover_turn(&mut self, now: Instant, runtime: RuntimeId, exchange: &Arc<Exchange>) -> Result<TurnId> {
        self.check_runtime(now, runtime)?;
        let turn = self.turns.recover(self.moment(), exchange);
        self.route_turn_events();
        self.look_again();
        Ok(turn)
    }

    /// What showed the end of `turn`, if it has ended and is remembered.
    pub fn end_origin(&self, turn: TurnId) -> Option<Origin> {
        self.turns.ended().get(turn).map(|ended| ended.origin)
    }

    /// Where the open turn's reply so far is.
    pub fn open_reply(&self) -> ReplySource {
        self.turns.open_reply()
    }

    pub(super) fn route_turn_events(&mut self) {
        while let Some(event) = self.turns.poll_event() {
            match event {
                TurnEvent::Began(turn) => {
                    self.usage.turn_began();
                    self.emit(Event::TurnStarted(turn));
                }
                TurnEvent::Ended { turn, end, reply } => {
                    if end == TurnEnd::Finished {
                        self.usage.turn_succeeded();
                    }
                    self.actions.push_back(Action::KeepReply(turn, reply));
                    self.emit(Event::TurnEnded { turn, end });
                    // The next turn may be in the file already.
                    self.look_again();
                }
                TurnEvent::Recovered(turn, reply) => self.actions.push_back(Action::KeepReply(turn, reply)),
            }
        }
        if let Some(pace) = self.turns.records_mut().poll_read(self.now) {
            self.actions.push_back(Action::ReadTranscript(pace));
        }
    }

    /// Gives the turn of a submission that the program took.
    pub(super) fn turn_accepted(&mut self, accepted: &Acceptance) -> TurnId {
        self.usage_tried();
        self.look_again();
        if self.turns.would_begin(accepted) {
            // A quick program on pipes has ended the turn before it is seen to have read it.
            let (is_headless, epoch) = (self.headless, self.epoch);
            self.reports.forget_if(|report| report.is_of_an_end() && !(is_headless && report.epoch == epoch));
        }
        let turn = self.turns.accept(self.moment(), accepted);
        self.route_turn_events();
        turn
    }

    pub(super) fn end_turn_by_exit(&mut self, exit: ExitStatus) {
        let has_run_out = self.input_closed && exit.code.is_some();
        let was_stopped = self.turns.open().is_some_and(|turn| turn.stop().sent_at.is_some());
        let end = match self.reading.failure.as_ref().filter(|_| has_run_out && !was_stopped).map(|it| it.kind) {
            Some(FailureKind::UsageLimit { resets_at }) => TurnEnd::Limited { resets_at },
            Some(_) => TurnEnd::Failed,
            None if has_run_out && exit.code == Some(0) => TurnEnd::Finished,
            None if self.input_closed && !was_stopped && exit == ExitStatus::default() => TurnEnd::Unknown,
            None => TurnEnd::Died(exit),
        };
        self.turns.end_unseen(self.moment(), end, Origin::Process);
        self.route_turn_events();
    }

    /// The program's own error that ends the latest turn, or its notice that it is retrying.
    pub(super) fn failure(&self) -> Option<&Failure> {
        let ended = self.turns.latest_ended().filter(|ended| ended.origin == Origin::Transcript);
        let shown = self.reading.failure.as_ref();
        shown.filter(|it| it.kind != FailureKind::Other).or(ended.and_then(|ended| ended.failure.as_ref())).or(shown)
    }

    /// Whether a headless program shows the end of its turns, by a line of output or by its exit.
    pub(super) fn headless_turns_end(&self) -> bool {
        self.drive_settings().one_shot || self.drive_settings().marks_turn_end
    }

    /// Whether a headless program may be sent a turn. A pipe has no composer or dialog to go wrong.
    pub(super) fn takes_a_frame(&self) -> bool {
        let busy = self.turns.open().is_some() && (self.headless_turns_end() || self.state.activity().is_busy());
        !busy && !self.input_closed && !self.is_at_dialog()
    }
}
