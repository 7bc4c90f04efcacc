//! Two-step submissions.

use ptyfence::StageReceipt;

use super::*;

fn stage(rig: &mut Rig) -> (Op, StageReceipt) {
    rig.submit(of_kind(Kind::Stage, "go"));
    rig.pass(0);
    rig.staged.take().unwrap()
}

fn refusal(rig: &mut Rig, receipt: &StageReceipt) -> String {
    let error = rig.submit_staged(receipt).unwrap_err();
    format!("{} {}", error.code(), error.delivery().as_str())
}

#[test]
fn staged_text_rests_with_no_lease_and_its_receipt_is_good_once() {
    let mut rig = agent();
    let (op, receipt) = stage(&mut rig);
    rig.type_keys("\x1b[I");
    assert_eq!(rig.sent(), pasted("go") + "\x1b[I");
    assert_eq!(code(rig.set_profile()), "SubmissionInProgress");
    let mut forged = receipt.clone();
    forged.sha256 = ptyfence::Digest::of("other");
    assert_eq!(refusal(&mut rig, &forged), "StageNotFound stranded");
    rig.pass(60_000);
    assert_eq!(rig.submit_staged(&receipt).unwrap(), op);
    rig.ends_after(op, 0, "Accepted");
    assert_eq!(refusal(&mut rig, &receipt), "StageNotFound unknown");
}

#[test]
fn a_key_leaves_staged_text_to_the_person() {
    let mut rig = agent();
    let (op, receipt) = stage(&mut rig);
    rig.type_keys("A");
    rig.ends_after(op, 0, "Preempted unknown");
    assert_eq!((rig.composer(), refusal(&mut rig, &receipt)), ("goA".into(), "Preempted unknown".into()));
}

#[test]
fn a_voided_stage_is_withdrawn_and_its_receipt_says_how_far_that_is() {
    let mut rig = agent();
    let (op, receipt) = stage(&mut rig);
    rig.stall(100);
    rig.set_owner(Some("ann")).unwrap();
    assert_eq!(refusal(&mut rig, &receipt), "StaleFence stranded");
    rig.ends(op, "StaleFence withdrawn");
    rig.set_owner(None).unwrap();
    rig.accept("next");
    assert_eq!(refusal(&mut rig, &receipt), "StaleFence withdrawn");
    rig.restart();
    assert_eq!(refusal(&mut rig, &receipt), "StaleRuntime unknown");
}

#[test]
fn staged_text_expires_even_if_the_timer_is_late() {
    let mut rig = agent();
    let (op, _) = stage(&mut rig);
    rig.ends_after(op, 120_000, "Expired withdrawn");
    let (_, receipt) = stage(&mut rig);
    rig.now += ms(120_000);
    assert_eq!(refusal(&mut rig, &receipt), "Expired stranded");
}

#[test]
fn only_the_latest_voided_receipts_are_remembered() {
    let mut rig = agent();
    let receipts = [0; 17].map(|_| {
        let (op, receipt) = stage(&mut rig);
        rig.cancel_staged(&receipt).unwrap();
        rig.ends_after(op, 0, "Cancelled withdrawn");
        receipt
    });
    assert_eq!(refusal(&mut rig, &receipts[0]), "StageNotFound unknown");
    assert_eq!(refusal(&mut rig, &receipts[1]), "Cancelled withdrawn");
}
