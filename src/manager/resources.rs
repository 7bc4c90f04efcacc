//! What all of a manager's sessions and submissions draw on.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use super::faults::{FaultHook, Faults};
use super::outstanding::Outstanding;
use super::workers::Workers;
use crate::fence::later;
use crate::ledger::Keys;
use crate::{Error, Ledger, Limits, Result, SessionId, sync};

/// How many full queues' worth of one session's jobs may wait for a thread.
const BACKLOG_QUEUES: usize = 4;

pub struct Resources {
    pub limits: Arc<Limits>,
    pub keys: Arc<Keys>,
    pub workers: Arc<Workers>,
    pub outstanding: Arc<Outstanding>,
    /// How many texts are staged, in all sessions.
    pub staged: AtomicUsize,
    fault_hook: Option<FaultHook>,
}

impl Resources {
    pub fn new(limits: Limits, ledger: Box<dyn Ledger>, fault_hook: Option<FaultHook>) -> Self {
        Self {
            keys: Arc::new(Keys::new(ledger, limits.key_lifetime)),
            limits: Arc::new(limits),
            workers: Workers::new(),
            outstanding: Arc::default(),
            staged: AtomicUsize::new(0),
            fault_hook,
        }
    }

    /// The deadline of a call that begins now, with `timeout` or else the default one.
    pub fn deadline(&self, timeout: Option<Duration>) -> Instant {
        later(sync::now(), timeout.unwrap_or(self.limits.call_timeout))
    }

    /// Bounds the jobs that wait for a thread. A job is never dropped, so what would add one is refused instead.
    pub fn check_backlog(&self, session: &SessionId) -> Result<()> {
        let limit = self.limits.queued_prompts.max(1).saturating_mul(BACKLOG_QUEUES);
        if self.workers.backlog(session) < limit {
            return Ok(());
        }
        Err(Error::LimitReached { what: "ended prompts whose hooks have yet to run", limit })
    }

    pub fn faults(&self, session: &SessionId) -> Faults {
        Faults::new(session, self.fault_hook.as_ref())
    }
}
