//! Usage limits and lapsed sign-ins: a program that is alive and refuses work.

use std::time::{Instant, SystemTime};

use super::{Core, later};
use crate::profile::{Activity, Failure, FailureKind};
use crate::{Result, RuntimeId, WaitReason};

const MAX_DOUBLINGS: u32 = 5;

pub(super) struct Limit {
    pub line: String,
    resets_at: Option<SystemTime>,
    /// When it ends, or, with no reset time, when one try is allowed.
    until: Instant,
    tries: u32,
}

#[derive(Default)]
pub(super) struct Usage {
    pub limit: Option<Limit>,
    /// The limit has ended, but its line stays on screen until the next turn.
    line_is_stale: bool,
}

impl Usage {
    pub fn resets_at(&self) -> Option<SystemTime> {
        self.limit.as_ref()?.resets_at
    }

    pub fn turn_began(&mut self) {
        self.line_is_stale = false;
    }

    pub fn turn_succeeded(&mut self) {
        self.limit = None;
    }
}

impl Core {
    pub fn clear_limit(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.check_live(now, runtime)?;
        self.usage = Usage { limit: None, line_is_stale: true };
        self.timers.step_again();
        Ok(())
    }

    pub(super) fn track_usage(&mut self) {
        if let Some(Failure { kind: FailureKind::UsageLimit { resets_at }, line }) = self.failure().cloned()
            && !self.usage.line_is_stale
            && self.usage.limit.as_ref().is_none_or(|limit| limit.line != line)
        {
            let tries = self.usage.limit.as_ref().map_or(0, |limit| limit.tries);
            let wait =
                resets_at.map_or(self.backoff(tries), |at| at.duration_since(self.seen.now.wall).unwrap_or_default());
            self.usage.limit = Some(Limit { line, resets_at, until: later(self.seen.now.at, wait), tries });
        }
        if let Some(&Limit { resets_at: Some(_), until, .. }) = self.usage.limit.as_ref()
            && self.timers.reached(until)
        {
            self.usage = Usage { limit: None, line_is_stale: true };
        }
    }

    fn backoff(&self, tries: u32) -> std::time::Duration {
        self.seen.limits.limit_backoff.saturating_mul(1 << tries.min(MAX_DOUBLINGS))
    }

    /// A turn was submitted during the limit, which uses up the one try.
    pub(super) fn usage_tried(&mut self) {
        let Some(mut limit) = self.usage.limit.take() else { return };
        if limit.resets_at.is_none() {
            limit.tries += 1;
            limit.until = later(self.seen.now.at, self.backoff(limit.tries));
        }
        self.usage.limit = Some(limit);
    }

    /// Why a program with no dialog up is not going to work.
    pub(super) fn hindrance(&self) -> Option<WaitReason> {
        let at_rest = self.state.activity() == Activity::Idle && self.turns.open().is_none();
        let failure = self.failure().map(|failure| failure.kind);
        let is_at_work = self.state.activity().is_busy() || (self.seen.is_headless && self.turns.open().is_some());
        let retrying = matches!(failure, Some(FailureKind::UsageLimit { .. })) && is_at_work;
        if self.usage.limit.is_some() && (at_rest || retrying) {
            Some(WaitReason::UsageLimit)
        } else {
            (at_rest && failure == Some(FailureKind::SignIn) && !self.usage.line_is_stale).then_some(WaitReason::SignIn)
        }
    }

    /// Whether automation must stay away for now.
    pub(super) fn refuses_work(&mut self) -> bool {
        match (self.hindrance(), self.usage.limit.as_ref()) {
            (Some(WaitReason::UsageLimit), Some(&Limit { until, .. })) => !self.timers.reached(until),
            (hindrance, _) => hindrance.is_some(),
        }
    }
}
