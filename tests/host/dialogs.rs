//! Dialogs, their answers, and the policy.

use ptyfence::*;

use crate::common::*;

fn answer(rig: &Rig, dialog: &Dialog, label: &str) -> Result<()> {
    rig.manager.answer_dialog(&rig.handle, dialog.id, label)
}

fn with_policy(label: &str) -> Rig {
    let rig = Rig::with(SessionManager::builder(), |spec| spec.auto_answer(WaitReason::Trust, label), []);
    rig.ready();
    rig
}

#[track_caller]
fn until_issue(events: &mut Subscription, cause: Cause) {
    events_until(events, |event| matches!(event, Event::Issue(issue) if issue.cause == cause));
}

#[test]
fn each_kind_is_read_left_alone_by_default_and_answered_by_label() {
    let rig = Rig::start();
    let mut events = rig.subscribe();
    for (order, kind, label) in [
        (Steer::permission(), WaitReason::Permission, "no"),
        (Steer::trust(), WaitReason::Trust, "Yes"),
        (Steer::sign_in(), WaitReason::SignIn, "API  key"),
        (Steer::update_menu(), WaitReason::Question, "Skip"),
    ] {
        let dialog = rig.open(order.clone());
        assert!(matches!(order, Steer::Dialog { options, .. } if options == *dialog.options));
        assert_eq!((dialog.kind, rig.snapshot().reason), (kind, Some(kind)));
        events_until(&mut events, |event| matches!(event, Event::State { dialog: Some(it), .. } if *it == dialog));
        assert_eq!(code(rig.manager.wait_ready(&rig.handle, A_WHILE)), "TimedOut");
        answer(&rig, &dialog, label).unwrap();
    }
    assert_eq!(rig.received().answers(), ["No", "Yes, trust it", "API key", "Skip"]);
}

#[test]
fn a_label_must_pick_exactly_one_option() {
    let rig = Rig::start();
    let dialog = rig.open(Steer::dialog("Run this tool?", &["Yes, once", "Yes, always", "Notify me"]));
    assert_eq!(["Yes", "No", "", "1"].map(|label| code(answer(&rig, &dialog, label))), ["NoSuchOption"; 4]);
    assert_eq!(rig.received().read(), "");
}

#[test]
fn an_answer_is_refused_if_its_dialog_has_changed_gone_or_come_anew() {
    let rig = Rig::start();
    let first = rig.open(Steer::dialog("Run this tool? ls", &["Yes", "No"]));
    let second = rig.open(Steer::dialog("Run this tool? rm", &["Yes", "No"]));
    assert_eq!(code(answer(&rig, &first, "Yes")), "DialogChanged");
    rig.agent.steer([Steer::CloseDialog]);
    rig.ready();
    assert_eq!(code(answer(&rig, &second, "Yes")), "DialogChanged");
    rig.open(Steer::dialog("Run this tool? rm", &["Yes", "No"]));
    assert_eq!(code(answer(&rig, &second, "Yes")), "DialogChanged");
    assert_eq!(rig.received().read(), "");
}

#[test]
fn a_dialog_keeps_its_identity_through_a_moved_selection_and_a_resize() {
    let rig = Rig::start();
    let dialog = rig.open(Steer::permission());
    rig.write(Key::Down).unwrap();
    rig.manager.resize(&rig.handle, Size::new(40, 20)).unwrap();
    rig.agent.until(|log| log.count(&Entry::Resized { cols: 40, rows: 20 }) == 1);
    rig.until(|snapshot| snapshot.dialog.is_some() && snapshot.screen.contains("❯ 2. No"));
    answer(&rig, &dialog, "Yes").unwrap();
    assert_eq!(rig.received().answers(), ["Yes"]);
}

#[test]
fn the_policy_answers_its_kind_each_time_that_it_appears_and_no_other() {
    let policy = |spec: SessionSpec| spec.auto_answer(WaitReason::Trust, "Yes");
    let rig = Rig::with(SessionManager::builder(), policy, [Steer::trust()]);
    rig.ready();
    rig.agent.steer([Steer::trust()]);
    rig.agent.until(|log| log.answers().len() == 2);
    rig.ready();
    rig.open(Steer::permission());
    assert_eq!(code(rig.manager.wait_ready(&rig.handle, A_WHILE)), "TimedOut");
    assert_eq!(rig.received().answers(), ["Yes, trust it"; 2]);
}

#[test]
fn the_policy_waits_while_a_person_has_the_session() {
    let rig = with_policy("Yes");
    rig.manager.take_over(&rig.handle, "operator").unwrap();
    rig.open(Steer::trust());
    assert_eq!(code(rig.manager.wait_ready(&rig.handle, A_WHILE)), "TimedOut");
    assert_eq!(rig.received().read(), "");
    rig.manager.hand_back(&rig.handle).unwrap();
    rig.agent.until(|log| log.answers() == ["Yes, trust it"]);
}

#[test]
fn a_written_answer_is_not_repeated_whatever_is_printed_and_a_dialog_that_stays_is_an_issue() {
    let rig = with_policy("Yes");
    let mut events = rig.subscribe();
    rig.agent.steer([Steer::At(Point::Answered, vec![Steer::trust()])]);
    let dialog = rig.open(Steer::trust());
    rig.agent.reached(Point::Answered);
    let written = rig.wire.written();
    rig.agent.steer([Steer::Finish("other output".into())]);
    rig.agent.steer([Steer::dialog("Trust this folder?  ", &["No,  quit", "Yes,   trust it"])]);
    rig.manager.resize(&rig.handle, Size::new(60, 20)).unwrap();
    until_issue(&mut events, Cause::DialogStuck);
    assert_eq!(
        (causes(&rig.manager), code(answer(&rig, &dialog, "Yes"))),
        (vec![Cause::DialogStuck], "DialogAnswered")
    );
    assert_eq!(rig.wire.written(), written);

    rig.write(Key::Escape).unwrap();
    rig.ready();
    assert_eq!((rig.turn("turn").end, causes(&rig.manager)), (TurnEnd::Finished, vec![]));
}

#[test]
fn the_policy_tries_a_failing_write_three_times_and_giving_up_stops_nothing_else() {
    let rig = with_policy("Yes");
    let mut events = rig.subscribe();
    rig.wire.fail_after(0);
    let dialog = rig.open(Steer::trust());
    until_issue(&mut events, Cause::AnswerFailed);
    rig.wire.mend();
    assert_eq!(code(rig.manager.wait_ready(&rig.handle, A_WHILE)), "TimedOut");
    assert_eq!((rig.wire.failures(), causes(&rig.manager)), (3, vec![Cause::AnswerFailed]));
    answer(&rig, &dialog, "Yes").unwrap();
    rig.ready();
    rig.agent.steer([Steer::trust()]);
    rig.agent.until(|log| log.answers() == ["Yes, trust it"; 2]);
}

#[test]
fn a_policy_whose_label_is_missing_presses_nothing() {
    let rig = with_policy("Always");
    let mut events = rig.subscribe();
    rig.open(Steer::trust());
    until_issue(&mut events, Cause::AnswerFailed);
    assert_eq!(rig.received().read(), "");
}

#[test]
fn an_interrupt_gets_out_of_a_dialog_that_stays_after_its_answer() {
    let ask = || Steer::dialog("Run this tool?", &["Yes", "No"]);
    let rig = Rig::with(SessionManager::builder(), |spec| spec.auto_answer(WaitReason::Permission, "Yes"), []);
    rig.ready();
    let mut events = rig.subscribe();
    rig.agent.steer([Steer::At(Point::Answered, vec![ask()])]);
    rig.open(ask());
    until_issue(&mut events, Cause::DialogStuck);
    assert_eq!(rig.manager.interrupt(&rig.handle).unwrap(), Interrupted::Stopped);
    rig.ready();
    assert_eq!(rig.received().answers(), ["Yes"]);
}
