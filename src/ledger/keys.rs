//! One submission at a time for each key, and what is recorded of it when.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::{Duration, Instant, SystemTime};

use super::store::{Access, Store};
use super::{KeyStatus, Ledger, Phase, Record};
use crate::sync::{self, Mutex};
use crate::transcript::Bookmark;
use crate::{Digest, Error, Receipt, Result, RuntimeId};

const MAX_KEY_BYTES: usize = 1024;
/// Reading a key and recording an outcome each get at least this long, whatever the deadline. Otherwise another
/// caller's ordinary commit would leave a submission that has run out of time in doubt.
const SHORTEST_WAIT: Duration = Duration::from_millis(250);

/// The submission that has a key at present.
struct Flight {
    sha256: Digest,
    runtime: RuntimeId,
    /// Whether its runtime's composer has been left to a person.
    abandoned: bool,
    waiters: Vec<Waker>,
}

/// Each call that takes a deadline fails with `TimedOut` if the ledger is still busy then.
pub struct Keys {
    /// Locked before `flights`.
    store: Store,
    flights: Mutex<HashMap<String, Flight>>,
    lifetime: Duration,
}

pub enum Claimed {
    Fresh(KeyClaim),
    Repeat(Receipt),
    InFlight,
    InDoubt(Box<Record>),
    /// The key could not be read in time.
    Unread(Error),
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

impl Keys {
    pub fn new(ledger: Box<dyn Ledger>, lifetime: Duration) -> Self {
        Self { store: Store::new(ledger), flights: Mutex::new(HashMap::new()), lifetime }
    }

    /// The hash of the text of the submission that has `key`, if one has.
    fn in_flight(&self, key: &str) -> Option<Digest> {
        self.flights.lock().get(key).map(|flight| flight.sha256)
    }

    pub fn claim(
        self: &Arc<Self>,
        key: &str,
        sha256: Digest,
        runtime: RuntimeId,
        deadline: Instant,
    ) -> Result<Claimed> {
        if key.len() > MAX_KEY_BYTES {
            return Err(Error::TooLarge { size: key.len(), limit: MAX_KEY_BYTES });
        }
        let taken = || {
            self.in_flight(key).map(|it| if it == sha256 { Ok(Claimed::InFlight) } else { Err(Error::KeyConflict {}) })
        };
        let mut is_fresh = false;
        let mut claim = |store: &mut Access<'_>| {
            // A failure to prune refuses only new keys, so that a repeat still gets its first outcome.
            let pruned = store.prune(self.lifetime);
            match store.get(key)? {
                Some(record) if record.sha256 != sha256 => Err(Error::KeyConflict {}),
                Some(Record { phase: Phase::Accepted(receipt), .. }) => Ok(Claimed::Repeat(receipt)),
                Some(record @ Record { phase: Phase::Unknown, .. }) => Ok(Claimed::InDoubt(Box::new(record))),
                _ => {
                    is_fresh = true;
                    pruned?;
                    let flight = Flight { sha256, runtime, abandoned: false, waiters: Vec::new() };
                    self.flights.lock().insert(key.to_owned(), flight);
                    let (keys, key) = (Arc::clone(self), key.to_owned());
                    Ok(Claimed::Fresh(KeyClaim { keys, key, sha256, runtime, recorded: None, bookmark: None }))
                }
            }
        };
        // The first check needs no store, which the submission that has the key may be holding.
        let claimed = taken().unwrap_or_else(|| {
            self.store.with(at_least_a_moment(deadline), |store| taken().unwrap_or_else(|| claim(store)))
        });
        match claimed {
            Err(error @ Error::TimedOut { .. }) if !is_fresh => Ok(Claimed::Unread(error)),
            claimed => claimed,
        }
    }

    /// Ready once no submission has `key`.
    pub fn poll_released(&self, key: &str, waker: &Waker) -> Poll<()> {
        let mut flights = self.flights.lock();
        let Some(flight) = flights.get_mut(key) else { return Poll::Ready(()) };
        if !flight.waiters.iter().any(|waiter| waiter.will_wake(waker)) {
            flight.waiters.push(waker.clone());
        }
        Poll::Pending
    }

    pub fn status(&self, key: &str, deadline: Instant) -> Result<KeyStatus> {
        if self.in_flight(key).is_some() {
            return Ok(KeyStatus::InFlight);
        }
        self.store.with(at_least_a_moment(deadline), |store| {
            if self.in_flight(key).is_some() {
                return Ok(KeyStatus::InFlight);
            }
            Ok(match store.get(key)?.map(|record| record.phase) {
                Some(Phase::Accepted(receipt)) => KeyStatus::Accepted(receipt),
                Some(Phase::Unknown) => KeyStatus::Unknown,
                Some(Phase::Writing | Phase::NotSubmitted) | None => KeyStatus::NotSubmitted,
            })
        })
    }

    pub fn allow_resend(&self, key: &str, deadline: Instant) -> Result<()> {
        self.store.with(deadline, |store| match self.in_flight(key) {
            Some(_) => Err(Error::SubmissionInProgress {}),
            None => store.change(key, &Phase::Unknown, Phase::NotSubmitted),
        })
    }

    /// Records that the submission in doubt was accepted. Gives the receipt that stands, which may be another retry's.
    pub fn resolve(&self, key: &str, doubt: Record, receipt: Receipt, deadline: Instant) -> Receipt {
        let accepted = Record { phase: Phase::Accepted(receipt.clone()), bookmark: None, ..doubt };
        let first = self.store.with(at_least_a_moment(deadline), |store| match store.get(key) {
            Ok(Some(Record { phase: Phase::Accepted(first), .. })) => Ok(Some(first)),
            _ if self.in_flight(key).is_some() => Ok(None),
            _ => store.put(key, accepted.clone()).map(|()| None),
        });
        first.inspect_err(warn_unrecorded).ok().flatten().unwrap_or(receipt)
    }

    /// Puts the keys of any text that is stranded in `runtime` in doubt, as a person is about to get that text.
    pub fn abandon(&self, runtime: RuntimeId, deadline: Instant) -> Result<()> {
        self.store.with(deadline, |store| {
            self.flights.lock().values_mut().for_each(|flight| flight.abandoned |= flight.runtime == runtime);
            store.writing(runtime)?.iter().try_for_each(|key| store.change(key, &Phase::Writing, Phase::Unknown))
        })
    }

    /// Writes the outcomes for which their own submissions had no time left.
    pub fn save_late_outcomes(&self, deadline: Instant) {
        if self.store.has_unsaved() {
            let _ =
                self.store.with(at_least_a_moment(deadline), |store| store.save_unsaved()).inspect_err(warn_unrecorded);
        }
    }
}

fn at_least_a_moment(deadline: Instant) -> Instant {
    deadline.max(sync::now() + SHORTEST_WAIT)
}

fn warn_unrecorded(error: &Error) {
    tracing::warn!(%error, "a submission's outcome was not recorded");
}

impl KeyClaim {
    pub fn before_first_byte(&mut self, deadline: Instant) -> Result<()> {
        self.keys.store.with(deadline, |store| {
            // Text that an earlier try stranded may have been left to a person since the key was claimed.
            if store.get(&self.key)?.is_some_and(|record| record.phase == Phase::Unknown) {
                return Err(Error::KeyInDoubt {});
            }
            store.put(&self.key, self.record(Phase::Writing))
        })?;
        self.recorded = Some(Phase::Writing);
        Ok(())
    }

    /// Of several presses of Enter, the first has the bookmark, since any of them may be the one that is taken.
    pub fn before_enter(&mut self, deadline: Instant, bookmark: impl FnOnce() -> Option<Bookmark>) -> Result<()> {
        let is_recorded = self.recorded == Some(Phase::Unknown);
        if is_recorded && self.bookmark.is_some() {
            return Ok(());
        }
        self.bookmark = bookmark();
        if is_recorded && self.bookmark.is_none() {
            return Ok(());
        }
        self.keys.store.with(deadline, |store| store.put(&self.key, self.record(Phase::Unknown)))?;
        self.recorded = Some(Phase::Unknown);
        Ok(())
    }

    /// Records how a try ended. If the ledger is too slow, the outcome is kept in memory until it can be saved. If
    /// the ledger fails, the earlier record stands. `phase_if` is told whether the key has been [abandoned](Keys::abandon).
    pub fn conclude(&mut self, phase_if: impl Fn(bool) -> Phase, deadline: Instant) {
        let Some(recorded) = self.recorded.take() else { return };
        self.bookmark = self.bookmark.take().map(|bookmark| Bookmark { call_ended: true, ..bookmark });
        let is_abandoned = || self.keys.flights.lock().get(&self.key).is_some_and(|flight| flight.abandoned);
        let phase = || phase_if(is_abandoned());
        // The phase is chosen with the store held, so that `abandon` comes wholly before or after.
        let saved = self.keys.store.with(at_least_a_moment(deadline), |store| match phase() {
            phase if phase == recorded && self.bookmark.is_none() => Ok(()),
            phase => store.put(&self.key, self.record(phase)),
        });
        match saved.map_err(|error| (error, phase())) {
            Ok(()) => {}
            // `abandon` looks for `Writing` in the ledger alone, so that phase must not be kept in memory.
            Err((Error::TimedOut { .. }, phase)) if phase != Phase::Writing => {
                self.keys.store.save_later(&self.key, self.record(phase));
            }
            Err((error, _)) => warn_unrecorded(&error),
        }
        self.bookmark = None;
    }

    fn record(&self, phase: Phase) -> Record {
        let bookmark = self.bookmark.clone().filter(|_| phase == Phase::Unknown);
        Record { sha256: self.sha256, runtime: self.runtime, phase, at: SystemTime::now(), bookmark }
    }
}

impl Drop for KeyClaim {
    fn drop(&mut self) {
        let flight = self.keys.flights.lock().remove(&self.key);
        flight.into_iter().flat_map(|flight| flight.waiters).for_each(Waker::wake);
    }
}
