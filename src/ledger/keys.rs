//! One submission at a time for each key, and what is recorded of it when.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::{Duration, SystemTime};

use super::{KeyStatus, Ledger, Phase, Record};
use crate::sync::Mutex;
use crate::transcript::Bookmark;
use crate::{BoxError, Delivery, Digest, Error, Receipt, Result, RuntimeId};

const MAX_KEY_BYTES: usize = 1024;
const PRUNE_EVERY: Duration = Duration::from_secs(600);

struct Flight {
    sha256: Digest,
    runtime: RuntimeId,
    /// Its runtime's composer has been left to a person.
    abandoned: bool,
    waiters: Vec<Waker>,
}

struct Store {
    ledger: Box<dyn Ledger>,
    pruned: SystemTime,
}

pub struct Keys {
    /// Taken before `flights`, and held across each read-then-write of the ledger.
    store: Mutex<Store>,
    flights: Mutex<HashMap<String, Flight>>,
    lifetime: Duration,
}

pub enum Claimed {
    Fresh(KeyClaim),
    Repeat(Receipt),
    InFlight,
    InDoubt(Box<Record>),
}

/// The sole right to submit with a key, until dropped.
pub struct KeyClaim {
    keys: Arc<Keys>,
    key: String,
    sha256: Digest,
    runtime: RuntimeId,
    recorded: Option<Phase>,
    bookmark: Option<Bookmark>,
}

/// Calls a host's ledger, which may fail or panic.
fn ask<T>(call: impl FnOnce() -> Result<T, BoxError>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|_| Err("it panicked".into()))
        .map_err(|source| Error::LedgerFailed { source: source.into(), delivery: Delivery::NotWritten })
}

impl Store {
    fn get(&self, key: &str) -> Result<Option<Record>> {
        ask(|| self.ledger.get(key))
    }

    fn put(&self, key: &str, record: Record) -> Result<()> {
        ask(|| self.ledger.put(key, &Record { at: SystemTime::now(), ..record }))
    }

    fn change(&self, key: &str, from: &Phase, to: Phase) -> Result<()> {
        match self.get(key)? {
            Some(record) if record.phase == *from => self.put(key, Record { phase: to, bookmark: None, ..record }),
            _ => Ok(()),
        }
    }
}

impl Keys {
    pub fn new(ledger: Box<dyn Ledger>, lifetime: Duration) -> Self {
        let store = Store { ledger, pruned: SystemTime::UNIX_EPOCH };
        Self { store: Mutex::new(store), flights: Mutex::new(HashMap::new()), lifetime }
    }

    pub fn claim(self: &Arc<Self>, key: &str, sha256: Digest, runtime: RuntimeId) -> Result<Claimed> {
        if key.len() > MAX_KEY_BYTES {
            return Err(Error::TooLarge { size: key.len(), limit: MAX_KEY_BYTES });
        }
        let mut store = self.store.lock();
        if let Some(flight) = self.flights.lock().get(key) {
            return if flight.sha256 == sha256 { Ok(Claimed::InFlight) } else { Err(Error::KeyConflict {}) };
        }
        // A ledger that can still be read owes a repeat its first outcome.
        let pruned = self.prune(&mut store);
        match store.get(key)? {
            Some(record) if record.sha256 != sha256 => Err(Error::KeyConflict {}),
            Some(Record { phase: Phase::Accepted(receipt), .. }) => Ok(Claimed::Repeat(receipt)),
            Some(record @ Record { phase: Phase::Unknown, .. }) => Ok(Claimed::InDoubt(Box::new(record))),
            _ => {
                pruned?;
                let flight = Flight { sha256, runtime, abandoned: false, waiters: Vec::new() };
                self.flights.lock().insert(key.to_owned(), flight);
                let (keys, key) = (Arc::clone(self), key.to_owned());
                Ok(Claimed::Fresh(KeyClaim { keys, key, sha256, runtime, recorded: None, bookmark: None }))
            }
        }
    }

    fn prune(&self, store: &mut Store) -> Result<()> {
        let now = SystemTime::now();
        if now.duration_since(store.pruned).is_ok_and(|age| age >= PRUNE_EVERY.min(self.lifetime))
            && let Some(before) = now.checked_sub(self.lifetime)
        {
            ask(|| store.ledger.prune(before))?;
            store.pruned = now;
        }
        Ok(())
    }

    /// Ready once no call has the key.
    pub fn poll_landed(&self, key: &str, waker: &Waker) -> Poll<()> {
        let mut flights = self.flights.lock();
        let Some(flight) = flights.get_mut(key) else { return Poll::Ready(()) };
        if !flight.waiters.iter().any(|waiter| waiter.will_wake(waker)) {
            flight.waiters.push(waker.clone());
        }
        Poll::Pending
    }

    pub fn status(&self, key: &str) -> Result<KeyStatus> {
        let store = self.store.lock();
        if self.flights.lock().contains_key(key) {
            return Ok(KeyStatus::InFlight);
        }
        Ok(match store.get(key)?.map(|record| record.phase) {
            Some(Phase::Accepted(receipt)) => KeyStatus::Accepted(receipt),
            Some(Phase::Unknown) => KeyStatus::Unknown,
            Some(Phase::Writing | Phase::NotSubmitted) | None => KeyStatus::NotSubmitted,
        })
    }

    pub fn allow_resend(&self, key: &str) -> Result<()> {
        let store = self.store.lock();
        if self.flights.lock().contains_key(key) {
            return Err(Error::SubmissionInProgress {});
        }
        store.change(key, &Phase::Unknown, Phase::NotSubmitted)
    }

    /// Records that the submission in doubt was accepted. Gives the receipt that stands, which may be another retry's.
    pub fn resolve(&self, key: &str, doubt: Record, receipt: Receipt) -> Receipt {
        let store = self.store.lock();
        if let Ok(Some(Record { phase: Phase::Accepted(first), .. })) = store.get(key) {
            return first;
        }
        let accepted = Record { phase: Phase::Accepted(receipt.clone()), bookmark: None, ..doubt };
        if !self.flights.lock().contains_key(key)
            && let Err(error) = store.put(key, accepted)
        {
            tracing::warn!(%error, "a submission's outcome was not recorded");
        }
        receipt
    }

    /// A person is about to get whatever text is stranded in `runtime`, and may send it.
    pub fn abandon(&self, runtime: RuntimeId) -> Result<()> {
        let store = self.store.lock();
        self.flights.lock().values_mut().for_each(|flight| flight.abandoned |= flight.runtime == runtime);
        ask(|| store.ledger.writing(runtime))?
            .iter()
            .try_for_each(|key| store.change(key, &Phase::Writing, Phase::Unknown))
    }
}

impl KeyClaim {
    pub fn before_first_byte(&mut self) -> Result<()> {
        let keys = Arc::clone(&self.keys);
        let store = keys.store.lock();
        // Text that an earlier try stranded may have been left to a person since the claim.
        if store.get(&self.key)?.is_some_and(|record| record.phase == Phase::Unknown) {
            return Err(Error::KeyInDoubt {});
        }
        self.record(&store, Phase::Writing)
    }

    /// Of several presses, the first has the bookmark: any of them may be the one that is taken.
    pub fn before_enter(&mut self, bookmark: impl FnOnce() -> Option<Bookmark>) -> Result<()> {
        let is_recorded = self.recorded == Some(Phase::Unknown);
        if is_recorded && self.bookmark.is_some() {
            return Ok(());
        }
        self.bookmark = bookmark();
        if is_recorded && self.bookmark.is_none() {
            return Ok(());
        }
        let keys = Arc::clone(&self.keys);
        self.record(&keys.store.lock(), Phase::Unknown)
    }

    /// Records how a try ended. If that fails, the record says no more than before, which is safe.
    pub fn conclude(&mut self, outcome: Result<&Receipt, Delivery>) {
        let keys = Arc::clone(&self.keys);
        let store = keys.store.lock();
        let abandoned = keys.flights.lock().get(&self.key).is_some_and(|flight| flight.abandoned);
        let phase = match outcome {
            _ if self.recorded.is_none() => return,
            Ok(receipt) => Phase::Accepted(receipt.clone()),
            Err(Delivery::NotWritten | Delivery::Withdrawn) => Phase::NotSubmitted,
            Err(Delivery::Stranded) if !abandoned => Phase::Writing,
            Err(_) => Phase::Unknown,
        };
        self.bookmark = self.bookmark.take().map(|bookmark| Bookmark { call_ended: true, ..bookmark });
        if (self.recorded.as_ref() != Some(&phase) || self.bookmark.is_some())
            && let Err(error) = self.record(&store, phase)
        {
            tracing::warn!(%error, "a submission's outcome was not recorded");
        }
        (self.recorded, self.bookmark) = (None, None);
    }

    fn record(&mut self, store: &Store, phase: Phase) -> Result<()> {
        let (sha256, runtime) = (self.sha256, self.runtime);
        let bookmark = self.bookmark.clone().filter(|_| phase == Phase::Unknown);
        store.put(&self.key, Record { sha256, runtime, phase: phase.clone(), at: SystemTime::now(), bookmark })?;
        self.recorded = Some(phase);
        Ok(())
    }
}

impl Drop for KeyClaim {
    fn drop(&mut self) {
        let flight = self.keys.flights.lock().remove(&self.key);
        flight.into_iter().flat_map(|flight| flight.waiters).for_each(Waker::wake);
    }
}
