//! Two-step submissions, and ownership.

use ptyfence::*;

use crate::common::*;

fn stage(rig: &Rig, hooks: &Hooks) -> StageReceipt {
    let staged = rig.manager.stage(&rig.handle, hooks.on("staged").idempotency_key("key")).unwrap();
    assert_eq!(rig.received().composer(), "staged");
    staged
}

fn send(rig: &Rig, staged: &StageReceipt) -> Result<Receipt> {
    rig.manager.submit_staged(&rig.handle, staged)
}

fn key_settles(rig: &Rig) -> KeyStatus {
    eventually("the key has landed", || rig.manager.key_status("key").unwrap() != KeyStatus::InFlight);
    rig.manager.key_status("key").unwrap()
}

#[track_caller]
fn assert_withdrawn(rig: &Rig, hooks: &Hooks) {
    assert_eq!((key_settles(rig), hooks.unwinds()), (KeyStatus::NotSubmitted, 1));
    let log = rig.received();
    assert_eq!((log.composer(), log.turns().len()), ("", 0));
}

#[test]
fn staged_text_waits_with_no_lease_through_reports_and_is_sent_once() {
    let (rig, hooks) = (Rig::patient(), Hooks::default());
    let staged = stage(&rig, &hooks);
    assert_eq!((staged.sha256, &staged.owner), (Digest::of("staged"), &None));
    assert_eq!(rig.snapshot().composer_sha256, Some(staged.sha256));
    for report in ["\x1b[I", "\x1b[O", "\x1b[<0;10;5M", ""] {
        rig.write(report).unwrap();
    }
    rig.manager.resize(&rig.handle, rig.snapshot().size).unwrap();
    assert_eq!(code(rig.submit("other")), "SubmissionInProgress");
    assert!(rig.received().turns().is_empty());

    let receipt = send(&rig, &staged).unwrap();
    assert_eq!(code(send(&rig, &staged)), "StageNotFound");
    assert_eq!(code(rig.manager.cancel_staged(&rig.handle, &staged)), "StageNotFound");
    let again = rig.manager.stage(&rig.handle, hooks.on("staged").idempotency_key("key"));
    assert!(matches!(again, Err(Error::AlreadySubmitted { receipt: first, .. }) if *first == receipt));
    assert_eq!((rig.received().turns(), hooks.commits(), hooks.unwinds()), (vec!["staged"], 1, 0));
}

#[test]
fn a_receipt_with_another_hash_owner_or_fence_presses_nothing() {
    let rig = Rig::patient();
    let before = rig.snapshot().fence;
    let staged = stage(&rig, &Hooks::default());
    let mut altered = [staged.clone(), staged.clone(), staged.clone()];
    (altered[0].sha256, altered[1].owner, altered[2].fence) = (Digest::of("other"), Some("other".into()), before);
    assert_eq!(altered.map(|receipt| code(send(&rig, &receipt))), ["StageNotFound"; 3]);
    assert!(rig.received().turns().is_empty());
    send(&rig, &staged).unwrap();
}

#[test]
fn text_that_changed_by_an_unseen_way_is_not_sent() {
    let rig = Rig::patient();
    let staged = stage(&rig, &Hooks::default());
    rig.agent.steer([Steer::Insert(" and more".into())]);
    rig.until(|snapshot| snapshot.screen.contains("and more"));
    assert!(send(&rig, &staged).is_err());
    let log = rig.received();
    assert_eq!((log.composer(), log.turns().len()), ("staged and more", 0));
}

#[test]
fn a_dialog_over_staged_text_gets_no_enter() {
    let rig = Rig::patient();
    let staged = stage(&rig, &Hooks::default());
    rig.open(Steer::permission());
    assert_eq!(failure(send(&rig, &staged)), ("NotReady", Delivery::Stranded));
    rig.agent.steer([Steer::CloseDialog]);
    rig.ready();
    let log = rig.received();
    assert_eq!((log.composer(), log.turns().len(), log.answers().len()), ("", 0, 0));
}

#[test]
fn a_key_makes_the_text_the_persons() {
    let (rig, hooks) = (Rig::patient(), Hooks::default());
    let staged = stage(&rig, &hooks);
    rig.write("!").unwrap();
    assert_eq!(failure(send(&rig, &staged)), ("Preempted", Delivery::Unknown));
    assert_eq!(code(rig.manager.cancel_staged(&rig.handle, &staged)), "Preempted");
    assert_eq!((key_settles(&rig), hooks.unwinds()), (KeyStatus::Unknown, 0));
    assert_eq!(rig.received().composer(), "staged!");
    rig.write(Key::Enter).unwrap();
    assert_eq!(rig.received().turns(), ["staged!"]);
}

#[test]
fn a_resize_or_a_change_of_owner_voids_and_withdraws() {
    let resize = |rig: &Rig| rig.manager.resize(&rig.handle, Size::new(80, 24));
    let there_and_back =
        |rig: &Rig| rig.manager.take_over(&rig.handle, "operator").and_then(|()| rig.manager.hand_back(&rig.handle));
    for change in [resize, there_and_back] {
        let (rig, hooks) = (Rig::patient(), Hooks::default());
        let staged = stage(&rig, &hooks);
        change(&rig).unwrap();
        assert_eq!(code(send(&rig, &staged)), "StaleFence");
        assert_withdrawn(&rig, &hooks);
        assert_eq!(failure(send(&rig, &staged)), ("StaleFence", Delivery::Withdrawn));
    }
}

#[test]
fn a_restart_voids() {
    let (mut rig, hooks) = (Rig::patient(), Hooks::default());
    let staged = stage(&rig, &hooks);
    rig.handle = rig.manager.restart(&rig.handle).unwrap();
    rig.ready();
    assert_eq!(code(send(&rig, &staged)), "StaleRuntime");
    assert_withdrawn(&rig, &hooks);
    assert!(rig.agent.log().turns().is_empty());
}

#[test]
fn cancelled_text_is_withdrawn() {
    let (rig, hooks) = (Rig::patient(), Hooks::default());
    let staged = stage(&rig, &hooks);
    rig.manager.cancel_staged(&rig.handle, &staged).unwrap();
    assert_withdrawn(&rig, &hooks);
    assert_eq!(failure(send(&rig, &staged)), ("Cancelled", Delivery::Withdrawn));
}

#[test]
fn text_that_expires_is_withdrawn_with_nobody_calling() {
    let (rig, hooks) = (Rig::patient_with(|limits| limits.stage_lifetime = A_WHILE), Hooks::default());
    let staged = rig.manager.stage(&rig.handle, hooks.on("staged").idempotency_key("key")).unwrap();
    assert_withdrawn(&rig, &hooks);
    assert_eq!(failure(send(&rig, &staged)), ("Expired", Delivery::Withdrawn));
}

#[test]
fn staged_texts_are_capped_across_sessions() {
    let rig = Rig::patient_with(|limits| limits.staged = 1);
    let other_agent = Agent::new();
    let other = crate::shell::start(&rig.manager, other_agent.spec([]));
    let staged = rig.manager.stage(&rig.handle, "one").unwrap();
    assert_eq!(failure(rig.manager.stage(&other, "two")), ("LimitReached", Delivery::NotWritten));
    send(&rig, &staged).unwrap();
    rig.manager.stage(&other, "two").unwrap();
}

#[test]
fn a_takeover_keeps_automation_out_until_it_is_handed_back() {
    let (mut rig, hooks) = (Rig::patient(), Hooks::default());
    let (mut events, fence) = (rig.subscribe(), rig.snapshot().fence);
    let lease = rig.lease("under way");
    rig.manager.take_over(&rig.handle, "operator").unwrap();
    assert_eq!(failure(lease.end(&rig)), ("Preempted", Delivery::Withdrawn));
    events_until(&mut events, |event| *event == Event::OwnerChanged(Some("operator".into())));
    assert_eq!(code(rig.write(Input::new("x").fence(fence))), "StaleFence");

    rig.handle = rig.manager.restart(&rig.handle).unwrap();
    assert_eq!(rig.ready().owner.as_deref(), Some("operator"));
    assert_eq!((code(rig.submit(hooks.on("bot"))), hooks.unwinds()), ("TakenOver", 1));
    assert_eq!(code(rig.manager.stage(&rig.handle, "bot")), "TakenOver");
    assert_eq!(code(rig.manager.send_unproven(&rig.handle, "bot")), "TakenOver");
    let ticket = rig.manager.enqueue(&rig.handle, "queued").unwrap();
    let staged = rig.manager.stage(&rig.handle, Submission::new("by the owner").foreground()).unwrap();
    assert_eq!(staged.owner.as_deref(), Some("operator"));
    rig.end_of(send(&rig, &staged).unwrap().turn);
    assert!(ticket.wait(A_WHILE).is_none());

    rig.manager.hand_back(&rig.handle).unwrap();
    events_until(&mut events, |event| *event == Event::OwnerChanged(None));
    ticket.wait(PATIENCE).unwrap().unwrap();
    assert_eq!(rig.agent.log().turns(), ["by the owner", "queued"]);
}
