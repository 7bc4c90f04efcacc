//! What a submission's result means beyond its session: for the host's claim, and for its idempotency key.

use super::protocol::Outcome;
use crate::{Delivery, Error, Phase, Result};

/// The failure to give `on_not_submitted`, if that hook is to run. It never runs while the text may have been
/// submitted, nor for a call that `only_repeats_a_key`, whose claim is an earlier call's.
pub fn failure_to_unwind(result: &Result<Outcome>, only_repeats_a_key: bool) -> Option<&Error> {
    result.as_ref().err().filter(|error| error.delivery() != Delivery::Unknown && !only_repeats_a_key)
}

/// The failure of a call that has written nothing itself, while an earlier try with its key may have been accepted.
pub fn with_earlier_try_in_doubt(error: Error) -> Error {
    if error.can_follow_a_write() { error.after(Delivery::Unknown) } else { error }
}

/// What the ledger keeps of a try that ended with `result`. Stranded text that `is_left_to_a_person` may yet be sent.
pub fn ledger_phase(result: &Result<Outcome>, is_left_to_a_person: bool) -> Phase {
    match result.as_ref().map_err(Error::delivery) {
        Ok(Outcome::Accepted(receipt)) => Phase::Accepted(receipt.clone()),
        Err(Delivery::NotWritten | Delivery::Withdrawn) => Phase::NotSubmitted,
        Err(Delivery::Stranded) if !is_left_to_a_person => Phase::Writing,
        // Nothing shows what became of an unproven text either.
        _ => Phase::Unknown,
    }
}
