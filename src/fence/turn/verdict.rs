//! Whether the evidence ends a turn, and how. A sign that is missing is no evidence.

use std::time::{Duration, Instant};

use super::agreement::is_quoted;
use super::open::Turn;
use super::records::Records;
use super::signs::{Progress, Signs};
use crate::fence::observation::Observation;
use crate::fence::report::{Report, Reporter};
use crate::fence::timers::Timers;
use crate::profile::{Activity, EndRule, Failure, FailureKind, Stage};
use crate::transcript::RecordedEnd;
use crate::{Origin, Status, TurnEnd};

pub enum Verdict {
    Open(Progress),
    Ended(Origin),
}

/// One turn's evidence in one step.
pub struct Case<'a> {
    pub turn: &'a Turn,
    pub seen: &'a Observation,
    pub signs: &'a Signs,
}

impl Case<'_> {
    pub fn verdict(&self, records: &mut Records, timers: &mut Timers) -> Verdict {
        if self.is_ended_by_file(timers) {
            return Verdict::Ended(Origin::Transcript);
        }
        if self.turn.is_overtaken(&self.seen.reading) {
            return Verdict::Ended(Origin::Reported);
        }
        let is_idle = self.seen.reading.activity == Activity::Idle || self.signs.activity == Activity::Idle;
        if !is_idle || self.shows_work_or_a_question() {
            return Verdict::Open(match self.signs.activity {
                Activity::Idle => Progress::ReportedOver,
                _ if self.turn.has_worked => Progress::Working(Origin::Screen),
                _ => Progress::Awaited,
            });
        }
        if !self.seen.is_fresh {
            return Verdict::Open(self.turn.progress);
        }
        match self.shown_end(timers) {
            Some(origin) => self.close(origin, records, timers),
            None => self.without_an_end(records, timers),
        }
    }

    fn shows_work_or_a_question(&self) -> bool {
        self.seen.reading.activity.is_busy() || matches!(self.signs.activity, Activity::Waiting(_))
    }

    fn still_since(&self) -> Instant {
        self.turn.still_since(self.signs)
    }

    fn is_still_for(&self, time: Duration, timers: &mut Timers) -> bool {
        !self.shows_work_or_a_question() && timers.lasted(self.still_since(), time)
    }

    fn work_report(&self) -> Option<Report> {
        self.signs.report.filter(Report::is_of_work)
    }

    /// Whether the program's own report of work holds back an end that the file records. The program's tools can forge
    /// a row in the file, but not that report.
    ///
    /// If the file and the screen both say that the turn has finished, the report is of a job in the background.
    fn is_held_by_report(&self, timers: &mut Timers) -> bool {
        let is_closed = self.turn.shown.own().is_closed() && self.turn.account.end() == Some(&RecordedEnd::Finished);
        let report = self.work_report().filter(|report| report.by == Reporter::Program && !is_closed);
        report.is_some_and(|report| !timers.lasted(report.at.max(self.still_since()), self.seen.lag()))
    }

    fn is_ended_by_file(&self, timers: &mut Timers) -> bool {
        let (turn, drive_settings) = (self.turn, self.seen.drive_settings());
        let Some((last, end)) = turn.account.last().zip(turn.account.end()) else { return false };
        if turn.account.is_superseded() {
            return true;
        }
        if self.is_held_by_report(timers) {
            return false;
        }
        let is_undisturbed = turn.stop.sent_at.is_none();
        let stillness = match end {
            _ if turn.account.awaits_a_steer() => self.seen.lag(),
            RecordedEnd::Finished if last.ends_in_text() => return true,
            // The agent may retry, or the screen may yet show more about the cause.
            RecordedEnd::Finished | RecordedEnd::Interrupted | RecordedEnd::Failed(_) => drive_settings.idle_after,
            RecordedEnd::Likely if turn.shown.is_back_at_rest() && is_undisturbed => Duration::ZERO,
            RecordedEnd::Likely if turn.shown.has_working_busy_sign() => drive_settings.idle_after,
            // A tool that the agent has yet to record would be on screen, below the text.
            RecordedEnd::Likely if !last.ends_in_text() || turn.agrees_with_screen() => self.seen.lag(),
            RecordedEnd::Likely => return false,
        };
        self.is_still_for(stillness, timers) && self.seen.is_fresh
    }

    /// The evidence other than the file, if any, that the turn is over: a report or the screen.
    fn shown_end(&self, timers: &mut Timers) -> Option<Origin> {
        let (turn, reading) = (self.turn, &self.seen.reading);
        let is_reported = self.signs.report.is_some_and(|report| report.is_of_an_end());
        if is_reported && self.signs.activity == Activity::Idle && self.has_run(timers) {
            return Some(Origin::Reported);
        }
        let is_shown = turn.shown.shows_an_end(reading) || turn.is_handed_back(reading);
        // Until a line program has taken the line, the prompt on screen is still the one from before the turn.
        let is_due = self.seen.drive_settings().end_rule != EndRule::Infer || self.has_run(timers);
        (is_shown && is_due && !self.seen.is_headless).then_some(if reading.reported {
            Origin::Reported
        } else {
            Origin::Screen
        })
    }

    fn has_run(&self, timers: &mut Timers) -> bool {
        let (turn, reading) = (self.turn, &self.seen.reading);
        let has_answered =
            (reading.replied && turn.shown.earlier_part().is_some()) || turn.shown.failure(reading).is_some();
        turn.has_worked
            || self.seen.is_headless
            || has_answered
            || turn.command.as_ref().is_some_and(|command| command.has_begun_anew())
            || timers.lasted(turn.began, self.seen.drive_settings().turn_grace)
    }

    /// Ends the turn once the screen has settled, and the file has had its chance to give the reply.
    fn close(&self, origin: Origin, records: &mut Records, timers: &mut Timers) -> Verdict {
        let (turn, drive_settings) = (self.turn, self.seen.drive_settings());
        let is_said_to_be_over = origin == Origin::Reported && turn.has_worked;
        let waiting = Verdict::Open(if is_said_to_be_over { Progress::ReportedOver } else { Progress::Ending });
        let since = self.signs.report.map_or(self.still_since(), |report| report.at.max(self.still_since()));
        let is_current = records.catch_up(since);
        // A report can come before the frame with the last of the reply.
        let settling_since = if turn.shown.own().is_closed() { self.still_since() } else { since };
        if !timers.lasted(settling_since, drive_settings.idle_after) {
            return waiting;
        }
        let is_expected = turn.account.shows_work() || (turn.account.is_seeking() && turn.start.prose().is_some());
        let is_awaited = is_expected && drive_settings.records_ends && records.may_yet_tell();
        let is_awaited = is_awaited && !turn.is_handed_back(&self.seen.reading);
        let must_wait = !is_current || is_awaited || self.work_report().is_some();
        if must_wait && !timers.lasted(since, self.seen.lag()) {
            return waiting;
        }
        if is_awaited {
            records.note_silence();
        }
        Verdict::Ended(origin)
    }

    /// The verdict when the screen looks idle, and nothing says that the turn is over.
    fn without_an_end(&self, records: &mut Records, timers: &mut Timers) -> Verdict {
        let (turn, drive_settings) = (self.turn, self.seen.drive_settings());
        if self.work_report().is_some() {
            return Verdict::Open(Progress::Working(Origin::Reported));
        }
        let is_current = records.catch_up(self.still_since()) || self.is_still_for(self.seen.lag(), timers);
        if drive_settings.records_ends && turn.account.shows_work() && !self.has_file_stalled(timers) {
            return Verdict::Open(Progress::Working(Origin::Transcript));
        }
        let patience = drive_settings.turn_grace.max(self.seen.lag());
        let is_answering = turn.shown.grew_at().is_some() && !turn.shown.has_working_busy_sign();
        let (may_infer, stillness) = match drive_settings.end_rule {
            EndRule::Infer => (true, drive_settings.idle_after),
            _ if self.seen.is_headless => (true, drive_settings.idle_after),
            _ if self.has_stopped_at_a_dialog() => (true, self.seen.lag()),
            EndRule::RequireEvidence if self.was_sent_to_model() => (false, patience),
            _ if turn.shown.has_dead_busy_sign() && self.was_sent_to_model() => (false, patience),
            _ if is_answering => (true, self.seen.lag()),
            _ => (true, drive_settings.idle_after),
        };
        let has_run = self.has_run(timers);
        match self.is_still_for(stillness, timers) && is_current {
            true if may_infer && has_run => Verdict::Ended(Origin::Inferred),
            true if !may_infer => Verdict::Open(Progress::InDoubt),
            _ if is_answering && drive_settings.end_rule != EndRule::Infer => {
                Verdict::Open(Progress::Working(Origin::Screen))
            }
            _ if turn.has_worked => Verdict::Open(Progress::Ending),
            _ => Verdict::Open(Progress::Awaited),
        }
    }

    /// Whether to stop waiting for the file's end row: a reliable busy sign has long been gone, and either the turn was
    /// interrupted or the screen ends in the last recorded words.
    fn has_file_stalled(&self, timers: &mut Timers) -> bool {
        let turn = self.turn;
        let has_lost_its_sign = turn.has_shown_busy_sign && !turn.shown.has_dead_busy_sign();
        has_lost_its_sign
            && (turn.stop.sent_at.is_some() || turn.agrees_with_screen())
            && self.is_still_for(self.seen.lag(), timers)
    }

    /// Whether the screen has been still since a dialog closed.
    /// An agent may drop a turn whose tool is declined, and draw nothing to say so.
    fn has_stopped_at_a_dialog(&self) -> bool {
        let (turn, idle_after) = (self.turn, self.seen.drive_settings().idle_after);
        let is_still_since_then = turn.dialog_left_at.is_some_and(|at| self.still_since() <= at + 2 * idle_after);
        is_still_since_then && turn.has_shown_busy_sign && !turn.shown.has_dead_busy_sign()
    }

    /// Whether the model was asked. The agent's own commands and start-up leave no evidence of their end.
    fn was_sent_to_model(&self) -> bool {
        let turn = self.turn;
        let is_recorded = turn.account.exchanges().iter().any(|exchange| exchange.prompt.is_some());
        turn.start.prose().is_some() || is_recorded || (turn.has_worked && turn.shown.has_dead_busy_sign())
    }

    /// The error that the turn has ended in.
    /// A failure that the file records is used unless the screen shows one with a known cause.
    pub fn failure(&self) -> Option<Failure> {
        let of_command = self.turn.command.as_ref().and_then(|command| command.failure());
        let shown = of_command.or(self.turn.shown.failure(&self.seen.reading)).cloned();
        match self.turn.account.end() {
            Some(RecordedEnd::Failed(message)) if shown.as_ref().is_none_or(|it| it.kind == FailureKind::Other) => {
                Some(self.seen.profile.failure_in(message, self.seen.now.wall))
            }
            // The file records a normal end, so an error on screen may be the model's own words, or a retry's notice.
            Some(RecordedEnd::Finished) if self.turn.account.last().is_some_and(|last| last.ends_in_text()) => None,
            _ => shown.filter(|shown| !self.turn.account.last().is_some_and(|last| is_quoted(last, &shown.line))),
        }
    }

    pub fn end(&self, failure: Option<&Failure>) -> TurnEnd {
        match failure.map(|failure| failure.kind) {
            _ if self.was_cut_short() => TurnEnd::Interrupted,
            Some(FailureKind::UsageLimit { resets_at }) => TurnEnd::Limited { resets_at },
            Some(_) => TurnEnd::Failed,
            None if self.signs.report.is_some_and(|report| report.status == Status::Failed) => TurnEnd::Failed,
            None if self.turn.prompt.is_some() && self.turn.prompt == self.seen.reading.trail.last_refused => {
                TurnEnd::Failed
            }
            None if self.was_declined() => TurnEnd::Declined,
            None if self.turn.account.end().is_none() && self.turn.is_handed_back(&self.seen.reading) => {
                TurnEnd::Failed
            }
            None => TurnEnd::Finished,
        }
    }

    /// Whether the agent stopped where a tool or a question was declined.
    fn was_declined(&self) -> bool {
        let turn = self.turn;
        match turn.account.last().filter(|last| !last.calls.is_empty()) {
            Some(last) if last.ends_in_text() => false,
            Some(last) if last.declined_calls().next().is_some() => true,
            _ if self.is_said_to_be_cut_short() => turn.has_just_asked,
            // A line program asks after its reply.
            _ => turn.has_refused && (self.seen.reading.has_run_to_end.is_some() || self.has_stopped_at_a_dialog()),
        }
    }

    fn is_said_to_be_cut_short(&self) -> bool {
        self.turn.account.end() == Some(&RecordedEnd::Interrupted) || self.turn.shown.own().stage == Stage::CutShort
    }

    fn was_cut_short(&self) -> bool {
        let (turn, own) = (self.turn, self.turn.shown.own());
        let (was_asked, says_so) = (turn.stop.sent_at.is_some(), self.is_said_to_be_cut_short());
        let has_last_word = turn.account.last().is_some_and(|last| last.ends_in_text());
        let is_unanswered = turn.account.last().is_some_and(|last| last.parts.is_empty());
        match turn.account.end() {
            Some(RecordedEnd::Finished) if has_last_word => false,
            _ if says_so => was_asked || !turn.has_just_asked,
            _ if turn.is_handed_back(&self.seen.reading) => was_asked || turn.may_be_stopped_by_hand,
            _ if turn.stop.has_cancelled_a_dialog => true,
            Some(RecordedEnd::Likely) if is_unanswered && turn.may_be_stopped_by_hand => true,
            _ if let Some(has_run_to_end) = self.seen.reading.has_run_to_end => {
                let has_failed = self.seen.reading.failure.is_some();
                let by_hand = turn.may_be_stopped_by_hand && self.was_sent_to_model() && !has_failed;
                !has_run_to_end && (was_asked || by_hand)
            }
            _ if turn.command.is_some() => was_asked,
            // A program that marks interruptions was not interrupted if it has closed its reply in the usual way.
            _ => {
                let is_closed = own.is_closed() || turn.shown.is_back_at_rest();
                was_asked && !(self.seen.drive_settings().shows_interruptions && is_closed && !own.reply.is_empty())
            }
        }
    }
}
