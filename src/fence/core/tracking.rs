//! Routes observations and reports to the machines that follow the state and the turns, and their news onward.

use std::sync::Arc;
use std::time::Instant;

use super::Core;
use crate::fence::protocol::{Action, Op};
use crate::fence::report::{Report, Reporter};
use crate::fence::state::Circumstances;
use crate::fence::turn::{Acceptance, ReplySource, Signs, TurnEvent};
use crate::profile::Activity;
use crate::transcript::{Bookmark, Exchange, Update};
use crate::transport::Health;
use crate::{Digest, Event, Origin, Result, RunState, RuntimeId, Status, TurnEnd, TurnId};

impl Core {
    /// The host relays what the program said of itself. A report for another runtime, or after exit, is refused.
    pub fn report_status(&mut self, now: Instant, runtime: RuntimeId, status: Status) -> Result<()> {
        self.check_runtime(now, runtime)?;
        // It is taken while the holder is offline: the program runs on, and a report of work stands until the next.
        self.refusal().map_or(Ok(()), Err)?;
        self.take_report(status, Reporter::Host);
        Ok(())
    }

    /// The program's own output has reported `status`.
    pub fn program_reported(&mut self, now: Instant, status: Status) {
        self.set_time(now);
        if self.is_running() {
            self.take_report(status, Reporter::Program);
        }
    }

    /// The program has taken a report back. That ends a wait, and says nothing of a turn's end.
    pub fn program_cleared_report(&mut self) {
        let is_of_a_wait = |report: &Report| matches!(report.status, Status::Blocked(_));
        self.situation.reports.forget_if(|report| report.by == Reporter::Program && is_of_a_wait(report));
    }

    fn take_report(&mut self, status: Status, by: Reporter) {
        let (now, epoch) = (self.situation.seen.now, self.situation.fence.epoch());
        self.situation.reports.take(Report { status, by, at: now.at, epoch });
        // The turn begins at once, since the next report may replace this one before the next step.
        if status == Status::Working {
            self.situation.turns.work_was_reported(now);
            self.route_turn_events();
        }
        if by == Reporter::Host || self.is_awaited() {
            self.timers.step_again();
        }
    }

    /// The answer to an [`Action::ReadTranscript`], or news from a later read. The read began at `read_at`.
    pub fn transcript_read(&mut self, now: Instant, read_at: Instant, update: Update) {
        self.set_time(now);
        self.situation.turns.records_mut().take(now, read_at, update);
        self.timers.step_again();
    }

    /// The turn that `exchange` is, so that the receipt of a submission that was left in doubt can name it.
    pub fn recover_turn(&mut self, now: Instant, runtime: RuntimeId, exchange: &Arc<Exchange>) -> Result<TurnId> {
        self.check_runtime(now, runtime)?;
        let turn = self.situation.turns.recover(self.situation.seen.now, exchange);
        self.route_turn_events();
        self.timers.step_again();
        Ok(turn)
    }

    /// Where the transcript file stands before the Enter of `op`, if the next prompt in it has to be that one's.
    ///
    /// `host` counts the hosts that had the runtime before this one.
    pub fn bookmark(&mut self, now: Instant, op: Op, host: u32) -> Option<Bookmark> {
        self.set_time(now);
        let submission = self.slot.current().filter(|submission| submission.op() == op && self.reads_transcript())?;
        let (proof, place) = (submission.proof_of_sole_prompt()?, self.situation.turns.records().place());
        self.input_log.bookmark(self.situation.seen.now.wall, place, host, proof)
    }

    /// Whether `next`, the first prompt after a bookmark of `runtime`, is that submission and can be no other.
    pub fn is_bookmarked(
        &self,
        host: u32,
        (runtime, bookmark): (RuntimeId, &Bookmark),
        prompt: Digest,
        next: &Exchange,
    ) -> bool {
        let hosts_since = host.checked_sub(bookmark.host).filter(|_| runtime == self.runtime());
        self.input_log.proves(bookmark, hosts_since, prompt, next)
    }

    pub fn clear_limit(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.check_live(now, runtime)?;
        self.situation.usage.clear();
        self.timers.step_again();
        Ok(())
    }

    /// Whether the runtime has a transcript file to read, by its profile.
    pub fn reads_transcript(&self) -> bool {
        self.situation.turns.records().is_on()
    }

    pub fn has_had_input(&self) -> bool {
        self.situation.fence.epoch() > 0
    }

    /// The id by which the agent resumes the conversation that it is in, if the transcript file has shown that.
    pub fn conversation(&self) -> Option<&str> {
        self.situation.turns.records().session(self.situation.turns.latest())
    }

    pub fn latest_turn(&self) -> Option<TurnId> {
        self.situation.turns.latest()
    }

    /// What showed the end of `turn`, if it has ended and is remembered.
    pub fn end_origin(&self, turn: TurnId) -> Option<Origin> {
        self.situation.turns.ended().get(turn).map(|ended| ended.origin)
    }

    /// Where the open turn's reply so far is.
    pub fn open_reply(&self) -> ReplySource {
        self.situation.turns.open_reply()
    }

    /// The state as subscribers last heard it.
    pub fn state_event(&self) -> Event {
        let announced = self.situation.state.announced();
        let dialog = announced.dialog.and_then(|_| self.dialogs.current(&self.situation.seen));
        Event::State { state: announced.state, reason: announced.reason, dialog }
    }

    /// Steps each machine that follows the program, in the order in which they depend on one another.
    pub(super) fn track_state(&mut self) {
        if !self.is_running() {
            return;
        }
        let (situation, timers) = (&mut self.situation, &mut self.timers);
        if situation.turns.open().is_none() || situation.reports.latest().is_some_and(|it| it.is_of_an_end()) {
            situation.seen.end_presumed_work();
        }
        let seen = &situation.seen;
        situation.history.step(seen);
        situation.reports.step(seen, situation.fence.epoch(), timers);
        let signs = Signs {
            activity: situation.reports.weigh(seen).0,
            screen_since: situation.history.activity_since(),
            report: situation.reports.latest(),
            is_starting: situation.state.get() == RunState::Starting,
        };
        if let Some(outdated_at) = situation.turns.step(seen, &signs, timers) {
            situation.reports.forget_if(|report| report.at == outdated_at);
        }
        situation.state.set_activity(situation.turns.adjust(situation.reports.weigh(seen)));
        self.dialogs.track(&self.situation, &mut self.ids, &mut self.timers, &mut self.actions);
        self.route_turn_events();
        let situation = &mut self.situation;
        situation.usage.step(situation.turns.failure(&situation.seen.reading), &situation.seen, &mut self.timers);
        self.derive_state();
    }

    fn derive_state(&mut self) {
        let (situation, seen) = (&self.situation, &self.situation.seen);
        let is_unknown = situation.state.activity() == Activity::Unknown;
        let is_unseen = situation.state.get() == RunState::Starting && is_unknown && !seen.is_headless;
        let has_exited = situation.life.exit().is_some();
        let has_no_ends = seen.is_headless && !seen.shows_pipe_turns_end() && is_unknown;
        let circumstances = Circumstances {
            has_exited,
            health: seen.health,
            refusal: situation.work_refusal(),
            turn: situation.turns.progress().filter(|_| !has_no_ends),
            is_headless: seen.is_headless,
            may_be_starting: is_unseen && !has_exited && situation.history.may_be_starting(&mut self.timers),
        };
        self.situation.state.step(&circumstances);
    }

    pub(super) fn publish_state(&mut self) {
        self.derive_state();
        let seen = &self.situation.seen;
        let Some(news) = self.situation.state.news(self.dialogs.headline()) else { return };
        let may_be_torn = news.state == RunState::Unknown && seen.health != Health::ProbeFailed && !seen.is_headless;
        if !may_be_torn || self.situation.screen_has_lasted(&mut self.timers) {
            self.situation.state.announce(news);
            self.actions.emit(self.state_event());
        }
    }

    pub(super) fn route_turn_events(&mut self) {
        let (situation, actions) = (&mut self.situation, &mut self.actions);
        while let Some(event) = situation.turns.poll_event() {
            match event {
                TurnEvent::Began(turn) => {
                    situation.usage.turn_began();
                    actions.emit(Event::TurnStarted(turn));
                }
                TurnEvent::Ended { turn, end, reply } => {
                    if end == TurnEnd::Finished {
                        situation.usage.turn_succeeded();
                    }
                    actions.push(Action::KeepReply(turn, reply));
                    actions.emit(Event::TurnEnded { turn, end });
                    // The next turn may be in the transcript file already.
                    self.timers.step_again();
                }
                TurnEvent::Recovered(turn, reply) => actions.push(Action::KeepReply(turn, reply)),
            }
        }
        if let Some(pace) = situation.turns.records_mut().poll_read(situation.seen.now.at) {
            actions.push(Action::ReadTranscript(pace));
        }
    }

    /// Gives the turn of a submission that the program took.
    pub(super) fn turn_accepted(&mut self, accepted: &Acceptance) -> TurnId {
        let situation = &mut self.situation;
        situation.usage.turn_submitted(&situation.seen);
        if situation.turns.would_begin(accepted) {
            situation.reports.turn_began(&situation.seen, situation.fence.epoch());
        }
        let turn = situation.turns.accept(situation.seen.now, accepted);
        self.route_turn_events();
        self.timers.step_again();
        turn
    }
}
