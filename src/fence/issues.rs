//! What keeps a session from working.

use super::{Core, later};
use crate::profile::{Activity, FailureKind};
use crate::transport::Health;
use crate::{Cause, Issue, RunState, TurnEnd, WaitReason};

impl Core {
    /// The state and the issues, as of the latest `observe`.
    pub fn diagnose(&self) -> (RunState, Vec<Issue>) {
        let state = self.situation.state.get();
        if let Some(exit) = self.situation.life.exit() {
            return (state, vec![Issue::new(Cause::Ended, format!("{exit:?}"))]);
        }
        let mut issues = Vec::new();
        let mut note = |holds: bool, cause: Cause, evidence: &str| {
            if holds {
                issues.push(Issue::new(cause, evidence));
            }
        };
        let stalled = |since| later(since, self.situation.seen.limits.stall) <= self.situation.seen.now.at;
        let failure = self.situation.failure();
        let failure_line = failure.map_or("the program reported an error", |failure| &failure.line);

        note(state == RunState::Offline, Cause::Offline, "the holder does not answer");
        note(
            self.situation.seen.health == Health::Unfenced,
            Cause::UnfencedClient,
            "a client that can type is attached to the holder",
        );
        note(self.situation.seen.health == Health::ProbeFailed, Cause::UnknownScreen, "the holder's probe failed");
        let is_only_said_to_be_idle = state == RunState::Idle
            && self.situation.seen.reading.activity == Activity::Unknown
            && later(self.situation.history.activity_since(), self.situation.torn_frame_time())
                <= self.situation.seen.now.at;
        note(
            ((self.situation.state.stays_unknown() && !self.situation.is_turn_in_doubt()) || is_only_said_to_be_idle)
                && !self.situation.seen.is_headless,
            Cause::UnknownScreen,
            "the profile does not know this screen",
        );
        note(self.situation.is_turn_in_doubt(), Cause::TurnInDoubt, "the turn shows neither work nor an end");
        if let Activity::Waiting(reason) = self.situation.state.activity() {
            let cause = match reason {
                WaitReason::SignIn => Cause::SignIn,
                WaitReason::UsageLimit => Cause::UsageLimit,
                _ => self.dialogs.trouble().unwrap_or(Cause::Unanswered),
            };
            note(
                cause != Cause::Unanswered || !self.dialogs.is_answered(),
                cause,
                super::dialogs::question(&self.situation.seen),
            );
        }
        note(self.situation.work_refusal() == Some(WaitReason::SignIn), Cause::SignIn, failure_line);
        let failed = self.situation.turns.latest_ended().is_some_and(|ended| ended.end == TurnEnd::Failed)
            && failure.is_none_or(|it| it.kind == FailureKind::Other);
        note(failed, Cause::TurnFailed, failure_line);
        note(
            self.is_isolated(),
            Cause::Isolated,
            self.situation.seen.composer().map_or("no composer is in view", |composer| &composer.text),
        );
        let quiet = self
            .situation
            .turns
            .open()
            .is_some_and(|turn| stalled(turn.began().max(self.situation.history.progressed())));
        note(quiet && state.is_busy(), Cause::Inactive, "the turn has shown no progress");
        let draft = self.situation.seen.composer().map_or("", |composer| &composer.text);
        note(self.queue.blocked_since().is_some_and(stalled), Cause::QueueBlocked, draft);
        note(self.queue.is_paused(), Cause::QueuePaused, "a queued prompt's delivery is unknown");
        if let Some(line) = self.situation.usage.line() {
            issues.push(Issue { until: self.situation.usage.resets_at(), ..Issue::new(Cause::UsageLimit, line) });
        }
        (state, issues)
    }
}
