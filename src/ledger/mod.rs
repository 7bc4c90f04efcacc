//! Outcomes by idempotency key. Holds no prompt text.

mod keys;
mod memory;
mod record;
#[cfg(feature = "sqlite")]
mod sqlite;
mod store;

use std::time::{Instant, SystemTime};

pub(crate) use keys::{Claimed, KeyClaim, Keys};
pub(crate) use memory::MemoryLedger;
pub use record::{Phase, Record};
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteLedger;

use crate::{BoxError, Receipt, RuntimeId};

/// Where the outcomes of keyed submissions are kept. The default is in memory.
///
/// Calls come one at a time, on the submitter's thread, with no session's lock held. One manager at a time may use
/// one store. An error from any of them reaches the caller as `LedgerFailed`.
pub trait Ledger: Send + Sync + 'static {
    /// The record of `key`, if there is one.
    fn get(&self, key: &str) -> Result<Option<Record>, BoxError>;
    /// Stores or replaces the record of `key`. It must be durable by the time this returns.
    fn put(&self, key: &str, record: &Record) -> Result<(), BoxError>;
    /// The keys whose record is of `runtime` and in [`Phase::Writing`].
    fn writing(&self, runtime: RuntimeId) -> Result<Vec<String>, BoxError>;
    /// Removes the records last changed before `before`.
    fn prune(&self, before: SystemTime) -> Result<(), BoxError>;
    /// Comes before each of the four calls above, and says when that call should stop waiting for a lock and fail.
    ///
    /// By default the deadline is ignored, so a store that blocks holds its caller for as long.
    fn set_deadline(&self, _deadline: Instant) {}
    /// Whether `error` only means that a lock was not free by the deadline, and nothing was changed.
    ///
    /// Such a call is made again, with other callers let in between, until its submission fails with `TimedOut`.
    fn is_busy(&self, _error: &BoxError) -> bool {
        false
    }
}

/// What became of the submission with one idempotency key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum KeyStatus {
    /// The program took the turn.
    Accepted(Receipt),
    /// It was not submitted, or the key is new. Using the key delivers afresh.
    NotSubmitted,
    /// It may have been submitted. Using the key fails with `KeyInDoubt` until `allow_resend`.
    Unknown,
    /// A call with this key is under way.
    InFlight,
}
