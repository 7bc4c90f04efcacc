//! The host's ledger, used by one caller at a time, each of which waits only until its own deadline.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant, SystemTime};

use super::{Ledger, Phase, Record};
use crate::sync::{self, Mutex, MutexGuard};
use crate::{BoxError, Delivery, Error, Result, RuntimeId};

const PRUNE_EVERY: Duration = Duration::from_secs(600);
/// How long the ledger may wait for a lock while other callers wait for the store.
const ONE_TRY: Duration = Duration::from_millis(20);
const BETWEEN_TRIES: Duration = Duration::from_millis(5);
/// A busy ledger is given up on after this long even with a later deadline, as the wait cannot be cancelled.
const LONGEST_BUSY: Duration = Duration::from_secs(5);

struct Backend {
    ledger: Box<dyn Ledger>,
    pruned_at: Option<Instant>,
}

pub struct Store {
    backend: Mutex<Backend>,
    /// Outcomes that could not be written before their caller's deadline. Reads see them, and the next write that
    /// succeeds saves them. A submission needs such a write to begin, so they cannot pile up.
    unsaved: Mutex<HashMap<String, Record>>,
}

/// Sole use of the store, so that a read and the write that follows from it are one step.
pub struct Access<'a> {
    backend: MutexGuard<'a, Backend>,
    unsaved: &'a Mutex<HashMap<String, Record>>,
    deadline: Instant,
}

impl Store {
    pub fn new(ledger: Box<dyn Ledger>) -> Self {
        Self { backend: Mutex::new(Backend { ledger, pruned_at: None }), unsaved: Mutex::new(HashMap::new()) }
    }

    /// Runs `step` with sole use of the store, and again for as long as it finds the ledger busy. The store is let go
    /// between tries, so that a write which has to wait keeps nobody from reading a key.
    ///
    /// Fails with `TimedOut` if the ledger is still busy, or another caller still has the store, at `deadline`.
    pub fn with<T>(&self, deadline: Instant, mut step: impl FnMut(&mut Access<'_>) -> Result<T>) -> Result<T> {
        let last_try = deadline.min(sync::now() + LONGEST_BUSY);
        loop {
            let backend = self.backend.try_lock_until(deadline).ok_or_else(Error::timed_out)?;
            let result = step(&mut Access { backend, unsaved: &self.unsaved, deadline: sync::now() + ONE_TRY });
            if !matches!(result, Err(Error::TimedOut { .. })) || sync::now() >= last_try {
                return result;
            }
            sync::thread::sleep(BETWEEN_TRIES);
        }
    }

    pub fn save_later(&self, key: &str, record: Record) {
        self.unsaved.lock().insert(key.to_owned(), record);
    }

    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.lock().is_empty()
    }
}

impl Access<'_> {
    /// Calls the host's ledger, which may fail or panic.
    fn call<T>(&self, call: impl FnOnce(&dyn Ledger) -> Result<T, BoxError>) -> Result<T> {
        let ledger = &*self.backend.ledger;
        let failed = |source: BoxError| Error::LedgerFailed { source: source.into(), delivery: Delivery::NotWritten };
        let result = catch_unwind(AssertUnwindSafe(|| {
            ledger.set_deadline(self.deadline);
            call(ledger).map_err(|error| if ledger.is_busy(&error) { Error::timed_out() } else { failed(error) })
        }));
        result.unwrap_or_else(|_| Err(failed("it panicked".into())))
    }

    pub fn get(&self, key: &str) -> Result<Option<Record>> {
        let unsaved = self.unsaved.lock().get(key).cloned();
        unsaved.map_or_else(|| self.call(|ledger| ledger.get(key)), |record| Ok(Some(record)))
    }

    pub fn put(&self, key: &str, record: Record) -> Result<()> {
        let replaced = self.unsaved.lock().get(key).cloned();
        self.call(|ledger| ledger.put(key, &Record { at: SystemTime::now(), ..record }))?;
        replaced.inspect(|record| self.forget_unsaved(key, record));
        // What cannot be saved now stays for the next write.
        let _ = self.save_unsaved();
        Ok(())
    }

    pub fn save_unsaved(&self) -> Result<()> {
        let unsaved = self.unsaved.lock().clone();
        for (key, record) in unsaved {
            self.call(|ledger| ledger.put(&key, &record))?;
            self.forget_unsaved(&key, &record);
        }
        Ok(())
    }

    /// Leaves a newer outcome of `key` alone: one can arrive from a caller that does not have the store.
    fn forget_unsaved(&self, key: &str, record: &Record) {
        let mut unsaved = self.unsaved.lock();
        if unsaved.get(key) == Some(record) {
            unsaved.remove(key);
        }
    }

    /// Moves `key` to the phase `to`, if it is in `from`.
    pub fn change(&self, key: &str, from: &Phase, to: Phase) -> Result<()> {
        match self.get(key)? {
            Some(record) if record.phase == *from => self.put(key, Record { phase: to, bookmark: None, ..record }),
            _ => Ok(()),
        }
    }

    pub fn writing(&self, runtime: RuntimeId) -> Result<Vec<String>> {
        self.call(|ledger| ledger.writing(runtime))
    }

    /// Removes the records that are older than `lifetime`, unless that was done recently.
    pub fn prune(&mut self, lifetime: Duration) -> Result<()> {
        let now = sync::now();
        if self.backend.pruned_at.is_none_or(|at| now - at >= PRUNE_EVERY.min(lifetime))
            && let Some(before) = SystemTime::now().checked_sub(lifetime)
        {
            self.call(|ledger| ledger.prune(before))?;
            self.backend.pruned_at = Some(now);
        }
        Ok(())
    }
}
