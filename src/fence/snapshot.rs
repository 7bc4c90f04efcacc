//! The state in the form that hosts get it.

use crate::fence::Core;
use crate::profile::Activity;
use crate::transport::Health;
use crate::{Digest, Origin, Private, RunState, SessionHandle, Snapshot, Witness};

impl Core {
    /// The state as of the latest `observe`. The driver fills in `pid` and `screen`.
    pub fn snapshot(&self, handle: SessionHandle) -> Snapshot {
        let (state, reason) = (self.situation.state.get(), self.situation.state.reason());
        let alive = self.situation.life.exit().is_none();
        let composer = self.situation.seen.composer().filter(|_| alive).map(|composer| composer.text.clone());
        let screen_says_why = matches!(self.situation.seen.reading.activity, Activity::Waiting(_))
            || self.situation.work_refusal().is_some();
        Snapshot {
            handle,
            state,
            state_origin: self.situation.state.origin(),
            reason,
            reason_origin: reason.map(|_| {
                if screen_says_why && !self.situation.seen.reading.reported { Origin::Screen } else { Origin::Reported }
            }),
            dialog: self.dialogs.current(&self.situation.seen).filter(|_| state == RunState::Waiting),
            limit_resets_at: self.situation.usage.resets_at().filter(|_| alive),
            connected: alive && self.situation.seen.health != Health::Offline,
            alive,
            ready: self.is_ready(),
            isolated: alive && self.is_isolated(),
            queue_paused: self.queue.is_paused(),
            exit: self.situation.life.exit(),
            pid: None,
            fence: self.fence(),
            owner: self.situation.fence.owner().map(String::from),
            size: self.situation.seen.terminal.size,
            composer_sha256: composer.as_ref().map(Digest::of),
            composer: composer.map(Private::new),
            pending_writes: self.pending_writes(),
            last_submit: self.slot.last_submit(),
            turn: self.situation.turns.latest(),
            witness: if self.situation.seen.is_headless { Witness::Agent } else { self.situation.turns.witness() },
            screen: Private::default(),
        }
    }
}
