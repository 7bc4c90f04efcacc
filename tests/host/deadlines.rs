//! Calls that are given a deadline of their own. The manager's is out of any test's reach.

use ptyfence::*;

use crate::common::*;

fn rig() -> Rig {
    Rig::limited(|limits| (limits.call_timeout, limits.withdrawal_timeout) = (Duration::from_secs(3600), A_WHILE))
}

#[test]
fn an_interrupt_ends_at_its_deadline_and_its_key_is_not_sent_again() {
    let rig = rig();
    let turn = rig.work("long job");
    rig.agent.steer([Steer::Reading(false)]);
    // The key may or may not be out when the first deadline comes.
    eventually("the key is out", || {
        failure(rig.manager.interrupt_timeout(&rig.handle, A_WHILE)) == ("TimedOut", Delivery::Unknown)
    });
    assert_eq!(
        failure(rig.manager.interrupt_turn_timeout(&rig.handle, turn, A_WHILE)),
        ("TimedOut", Delivery::Unknown)
    );
    assert_eq!(rig.received().read().matches("\r\x1b").count(), 1);
    assert_eq!((rig.end_of(turn).end, rig.received().count(&Entry::StrayEscape)), (TurnEnd::Interrupted, 0));
}

#[test]
fn an_answer_ends_at_its_deadline_and_says_whether_it_was_written() {
    let rig = rig();
    let dialog = rig.open(Steer::permission()).id;
    rig.agent.steer([Steer::Reading(false)]);
    // The key that moves to `No` is never drawn, so Enter does not follow.
    assert_eq!(
        failure(rig.manager.answer_dialog_timeout(&rig.handle, dialog, "No", A_WHILE)),
        ("TimedOut", Delivery::NotWritten)
    );
    assert_eq!(rig.received().answers(), [""; 0]);
    rig.until(|snapshot| snapshot.screen.contains("❯ 2. No"));
    rig.agent.steer([Steer::Reading(false)]);
    let answer = Answer::decline().timeout(Duration::from_secs(3));
    assert_eq!(failure(rig.manager.answer(&rig.handle, dialog, answer)), ("TimedOut", Delivery::Unknown));
    assert_eq!(rig.received().answers(), ["No"]);
}

#[test]
fn staged_text_ends_at_its_deadline_before_or_after_enter() {
    let rig = rig();
    let staged = rig.manager.stage(&rig.handle, "never").unwrap();
    assert_eq!(code(rig.manager.submit_staged_timeout(&rig.handle, &staged, Duration::ZERO)), "TimedOut");
    rig.ready();
    let staged = rig.manager.stage(&rig.handle, "unread").unwrap();
    rig.agent.steer([Steer::Reading(false)]);
    let result = rig.manager.submit_staged_timeout(&rig.handle, &staged, Duration::from_secs(2));
    assert_eq!(failure(result), ("Unconfirmed", Delivery::Unknown));
    assert_eq!(rig.received().turns(), ["unread"]);
}
