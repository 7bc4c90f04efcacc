//! A session as hosts get it: its snapshot, and the issues that keep it from working.

use super::cleanup::Cleanup;
use super::dialogs::{Dialogs, question};
use super::queue::Queue;
use super::readiness::{Blocker, Despite, readiness};
use super::situation::Situation;
use super::submission::Slot;
use super::timers::later;
use crate::profile::{Activity, FailureKind};
use crate::transport::Health;
use crate::{Cause, Digest, Issue, Origin, Private, RunState, SessionHandle, Snapshot, TurnEnd, WaitReason, Witness};

pub struct Summary<'a> {
    pub situation: &'a Situation,
    pub slot: &'a Slot,
    pub cleanup: &'a Cleanup,
    pub dialogs: &'a Dialogs,
    pub queue: &'a Queue,
    /// Whether a submission, a clean-up or a probe has the composer.
    pub is_in_use: bool,
    /// Whether an unproven line may yet be shown to be empty.
    pub is_probing: bool,
}

impl Summary<'_> {
    /// All but `pid`, `screen`, `cwd` and `version`, which only the driver knows.
    pub fn snapshot(&self, handle: SessionHandle, pending_writes: usize) -> Snapshot {
        let (situation, seen) = (self.situation, &self.situation.seen);
        let (state, reason, alive) = (situation.state.get(), situation.state.reason(), situation.life.exit().is_none());
        // A line that shows no text, and is not proven empty, has no text that could be given as true.
        let composer = seen.composer().filter(|_| alive && (seen.composer_is_empty() || seen.shows_a_draft()));
        let composer = composer.map(|composer| composer.text.clone());
        let shows_why = matches!(seen.reading.activity, Activity::Waiting(_)) || situation.work_refusal().is_some();
        Snapshot {
            handle,
            state,
            state_origin: situation.state.origin(),
            reason,
            reason_origin: reason.map(|_| match () {
                () if shows_why && seen.reading.needs_reader => Origin::Process,
                () if shows_why && !seen.reading.reported => Origin::Screen,
                () => Origin::Reported,
            }),
            dialog: self.dialogs.current(seen).filter(|_| state == RunState::Waiting),
            limit_resets_at: situation.usage.resets_at().filter(|_| alive),
            connected: alive && seen.health != Health::Offline,
            alive,
            ready: readiness(situation, self.is_in_use, Despite::default()).is_ok(),
            isolated: alive && self.cleanup.is_announced(),
            queue_paused: self.queue.is_paused(),
            exit: situation.life.exit(),
            pid: None,
            fence: situation.fence.get(),
            owner: situation.fence.owner().map(String::from),
            size: seen.terminal.size,
            composer_sha256: composer.as_ref().map(Digest::of),
            composer: composer.map(Private::new),
            pending_writes,
            last_submit: self.slot.last_submit(),
            turn: situation.turns.latest(),
            witness: if seen.is_headless { Witness::Agent } else { situation.turns.witness() },
            screen: Private::default(),
            profile: seen.profile.name().into(),
            cwd: None,
            version: None,
        }
    }

    pub fn issues(&self) -> Vec<Issue> {
        let (situation, seen) = (self.situation, &self.situation.seen);
        if let Some(exit) = situation.life.exit() {
            return vec![Issue::new(Cause::Ended, format!("{exit:?}"))];
        }
        let when = |holds: bool, cause: Cause, evidence: &str| holds.then(|| Issue::new(cause, evidence));
        let has_stalled = |since| later(since, seen.limits.stall) <= seen.now.at;
        let failure_line = situation.failure().map_or("the program reported an error", |failure| &failure.line);
        let has_failed = situation.turns.latest_ended().is_some_and(|ended| ended.end == TurnEnd::Failed)
            && situation.failure().is_none_or(|failure| failure.kind == FailureKind::Other);
        let is_inactive = situation.state.get().is_busy()
            && situation.turns.open().is_some_and(|turn| has_stalled(turn.began().max(situation.history.progressed())));
        let draft = seen.composer().map(|composer| composer.text.as_str());
        let limit = situation.usage.line().map(|line| Issue::new(Cause::UsageLimit, line));
        let issues = [
            self.blocker_issue(),
            self.has_unknown_screen().then(|| self.unknown_screen_issue()),
            when(situation.is_turn_in_doubt(), Cause::TurnInDoubt, "the turn shows neither work nor an end"),
            self.cause_of_wait().map(|cause| match self.dialogs.lack_of_request() {
                Some(why) => Issue::new(cause, format!("{}\n(it has no request: {why})", question(seen))),
                None => Issue::new(cause, question(seen)),
            }),
            when(situation.work_refusal() == Some(WaitReason::SignIn), Cause::SignIn, failure_line),
            when(has_failed, Cause::TurnFailed, failure_line),
            when(self.cleanup.is_announced(), Cause::Isolated, draft.unwrap_or("no composer is in view")),
            when(is_inactive, Cause::Inactive, "the turn has shown no progress"),
            when(self.queue.blocked_since().is_some_and(has_stalled), Cause::QueueBlocked, draft.unwrap_or_default()),
            when(self.queue.is_paused(), Cause::QueuePaused, "a queued prompt's delivery is unknown"),
            limit.map(|limit| Issue { until: situation.usage.resets_at(), ..limit }),
        ];
        issues.into_iter().flatten().collect()
    }

    fn unknown_screen_issue(&self) -> Issue {
        let (evidence, remedy) = self.situation.seen.profile.explain(self.situation.seen.reading.miss);
        let issue = Issue::new(Cause::UnknownScreen, evidence);
        Issue { remedy: remedy.map_or(issue.remedy.clone(), String::from), ..issue }
    }

    /// The issue of a blocker that does not pass by itself.
    fn blocker_issue(&self) -> Option<Issue> {
        let (cause, evidence) = match readiness(self.situation, self.is_in_use, Despite::default()).err()? {
            Blocker::Offline => (Cause::Offline, "the holder does not answer"),
            Blocker::DirectClient => (Cause::UnfencedClient, "a client that can type is attached to the holder"),
            Blocker::HolderFailed => (Cause::UnknownScreen, "the holder's probe failed"),
            Blocker::UnprovenLine if !self.situation.seen.shows_a_draft() && !self.is_probing => {
                (Cause::UnknownScreen, "the line is not known to be empty; `clear_composer` brings a fresh prompt")
            }
            _ => return None,
        };
        Some(Issue::new(cause, evidence))
    }

    /// Whether the screen has been unknown for longer than a torn frame, also behind a report that says idle.
    fn has_unknown_screen(&self) -> bool {
        let (situation, seen) = (self.situation, &self.situation.seen);
        let is_only_said_to_be_idle = situation.state.get() == RunState::Idle
            && seen.reading.activity == Activity::Unknown
            && later(situation.history.activity_since(), situation.torn_frame_time()) <= seen.now.at;
        !seen.is_headless
            && (is_only_said_to_be_idle || (situation.state.stays_unknown() && !situation.is_turn_in_doubt()))
    }

    fn cause_of_wait(&self) -> Option<Cause> {
        match self.situation.state.activity() {
            Activity::Waiting(WaitReason::SignIn) => Some(Cause::SignIn),
            Activity::Waiting(WaitReason::UsageLimit) => Some(Cause::UsageLimit),
            Activity::Waiting(_) => {
                self.dialogs.trouble().or((!self.dialogs.is_answered()).then_some(Cause::Unanswered))
            }
            _ => None,
        }
    }
}
