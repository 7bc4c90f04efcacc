//! What each way for a submission to end means for the host's claim and for its idempotency key.

use ptyfence::fence::conclusion::{failure_to_unwind, ledger_phase, with_earlier_try_in_doubt};
use ptyfence::{Delivery, Phase, Result};

use super::*;

/// The result of a submission that `play` brings to `outcome`.
#[track_caller]
fn ending(outcome: &str, play: impl FnOnce(&mut Rig) -> Op) -> Result<Outcome> {
    let mut rig = agent();
    let op = play(&mut rig);
    rig.ends(op, outcome);
    rig.checker.results[&op].clone()
}

fn accepted() -> Result<Outcome> {
    ending("Accepted", |rig| rig.submit("go"))
}

fn not_written() -> Result<Outcome> {
    ending("ComposerNotEmpty", |rig| {
        rig.type_keys("A");
        rig.submit("go")
    })
}

fn withdrawn() -> Result<Outcome> {
    ending("Cancelled withdrawn", |rig| {
        let op = rig.before_enter();
        rig.cancel(op);
        op
    })
}

fn stranded() -> Result<Outcome> {
    ending("Cancelled stranded", |rig| {
        let op = rig.before_enter();
        rig.fail_write_after(0);
        rig.cancel(op);
        op
    })
}

fn unknown() -> Result<Outcome> {
    ending("Unconfirmed unknown", |rig| {
        let op = rig.before_enter();
        rig.stall(60_000);
        rig.return_from_hook(op, true);
        op
    })
}

#[test]
fn a_claim_is_unwound_only_by_its_own_call_and_only_if_nothing_can_have_been_submitted() {
    for failure in [not_written(), withdrawn(), stranded()] {
        assert!(failure_to_unwind(&failure, false).is_some());
        assert!(failure_to_unwind(&failure, true).is_none());
    }
    assert!(failure_to_unwind(&unknown(), false).is_none());
    assert!(failure_to_unwind(&accepted(), false).is_none());
}

#[test]
fn an_earlier_try_in_doubt_makes_a_failure_unknown() {
    assert_eq!(with_earlier_try_in_doubt(not_written().unwrap_err()).delivery(), Delivery::Unknown);
}

#[test]
fn a_key_delivers_afresh_only_while_its_text_cannot_be_sent() {
    assert_eq!(ledger_phase(&not_written(), true), Phase::NotSubmitted);
    assert_eq!(ledger_phase(&withdrawn(), true), Phase::NotSubmitted);
    assert_eq!(ledger_phase(&stranded(), false), Phase::Writing);
    assert_eq!(ledger_phase(&stranded(), true), Phase::Unknown);
    assert_eq!(ledger_phase(&unknown(), false), Phase::Unknown);
    assert!(matches!(ledger_phase(&accepted(), false), Phase::Accepted(_)));
}
