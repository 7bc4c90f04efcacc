//! Waiting for a turn, and steering one.

use ptyfence::*;

use crate::common::*;
use crate::shell;

#[test]
fn a_wait_is_for_its_own_turn_and_gives_the_reply_without_chrome() {
    let rig = Rig::start();
    let first = rig.submit("first").unwrap().turn;
    rig.ready();
    let second = rig.work("second");
    assert_eq!(code(rig.manager.wait_turn(&rig.handle, second, A_WHILE)), "TimedOut");
    assert_eq!(*rig.end_of(first).reply.text, "got 5 bytes");
    rig.agent.steer([Steer::Finish("two\n\n  lines".into())]);
    let TurnOutcome { end, reply, .. } = rig.end_of(second);
    assert_eq!((end, reply.text.as_str(), reply.truncated), (TurnEnd::Finished, "two\n\n  lines", false));
    assert_eq!(code(rig.manager.wait_turn(&rig.handle, "1".parse().unwrap(), PATIENCE)), "TurnNotFound");
}

#[test]
fn a_turn_blocks_on_a_dialog_and_goes_on_after_the_answer() {
    let rig = Rig::start();
    rig.agent.steer([Steer::At(Point::Turn, vec![Steer::permission()])]);
    let turn = rig.work("turn");
    let TurnEnd::Blocked { reason: WaitReason::Permission, dialog: Some(dialog), .. } = rig.end_of(turn).end else {
        panic!("it is not blocked");
    };
    rig.agent.steer([Steer::At(Point::Answered, vec![Steer::Finish("ran it".into())])]);
    rig.manager.answer_dialog(&rig.handle, dialog.id, "Yes").unwrap();
    let outcome = rig.end_of(turn);
    assert_eq!((outcome.end, outcome.reply.text.as_str()), (TurnEnd::Finished, "ran it"));
}

#[test]
fn a_turn_fails_is_interrupted_or_dies() {
    let rig = Rig::start();
    assert_eq!(rig.fail("first", "Error: overloaded"), TurnEnd::Failed);
    let second = rig.work("second");
    rig.manager.interrupt(&rig.handle).unwrap();
    assert_eq!(rig.end_of(second).end, TurnEnd::Interrupted);
    let third = rig.work("third");
    rig.agent.steer([Steer::Exit(3)]);
    assert!(matches!(rig.end_of(third).end, TurnEnd::Died(ExitStatus { code: Some(3), .. })));
}

#[test]
fn a_reply_takes_in_capped_history_and_says_when_it_is_cut() {
    let mut limits = Limits::default();
    limits.history_rows = 100;
    let rig = Rig::running(SessionManager::builder().limits(limits), |agent| shell::bash(agent.directory()));
    let numbers = |last: usize| (1..=last).map(|number| number.to_string()).collect::<Vec<_>>().join("\n");
    rig.ready();
    let scrolled = rig.turn("seq 100").reply;
    assert_eq!((scrolled.text.as_str(), scrolled.truncated), (numbers(100).as_str(), false));
    let cut = rig.turn("seq 1000").reply;
    assert!(cut.truncated && numbers(1000).ends_with(cut.text.as_str()));
    assert!((100..=130).contains(&cut.text.lines().count()));
}

#[test]
fn a_reply_whose_start_a_full_screen_program_has_scrolled_away_is_marked() {
    let rig = Rig::start();
    let turn = rig.work("turn");
    let long = (1..=60).map(|number| format!("row {number}")).collect::<Vec<_>>().join("\n");
    rig.agent.steer([Steer::Finish(long.clone())]);
    let reply = rig.end_of(turn).reply;
    assert!(
        reply.truncated && reply.text.ends_with("row 60") && long.ends_with(reply.text.as_str()),
        "{}",
        *reply.text
    );
}

#[test]
fn steering_queues_text_in_a_working_agent() {
    let rig = Rig::start();
    let steering = |text| Submission::new(text).when_busy(WhenBusy::Steer);
    rig.agent.steer([Steer::StayBusy(true)]);
    let first = rig.submit(steering("first")).unwrap();
    assert_eq!(code(rig.submit("refused")), "NotReady");
    let steered = rig.submit(steering("also this")).unwrap();
    assert_eq!((first.queued, steered.queued, steered.turn), (false, true, first.turn));
    assert_eq!(rig.received().count(&Entry::Queued("also this".into())), 1);

    rig.open(Steer::permission());
    assert_eq!(failure(rig.submit(steering("1 more thing"))), ("NotReady", Delivery::NotWritten));
    rig.agent.steer([Steer::CloseDialog, Steer::StayBusy(false), Steer::Finish("done".into())]);
    rig.ready();
    assert_eq!((rig.received().turns(), rig.received().answers().len()), (vec!["first", "also this"], 0));
}

#[test]
fn a_dialog_that_opens_under_steered_text_gets_no_enter() {
    let rig = Rig::patient();
    rig.work("first");
    rig.agent.steer([Steer::At(Point::Pasted, vec![Steer::permission()])]);
    let steered = rig.submit(Submission::new("also this").when_busy(WhenBusy::Steer));
    // No frame has shown the text, so the dialog may have read it.
    assert_eq!(failure(steered), ("NotReady", Delivery::Unknown));
    rig.manager.answer_dialog(&rig.handle, rig.snapshot().dialog.unwrap().id, "No").unwrap();
    rig.until(|snapshot| !snapshot.isolated);
    let log = rig.received();
    assert_eq!((log.turns(), log.answers(), log.composer()), (vec!["first"], vec!["No"], ""));
}

#[test]
fn a_program_whose_profile_cannot_steer_refuses() {
    let rig = Rig::bash();
    rig.submit("sleep 60").unwrap();
    let steered = rig.submit(Submission::new("true").when_busy(WhenBusy::Steer));
    assert_eq!(failure(steered), ("NotReady", Delivery::NotWritten));
}
