//! Diagnostics and usage limits.

use std::time::{Instant, SystemTime};

use ptyfence::*;

use crate::common::*;

const LIMIT: &str = "Usage limit reached, try again in 2h";

#[track_caller]
fn the_issue(rig: &Rig, cause: Cause, evidence: &str) -> Issue {
    eventually(&format!("{cause:?} is the one issue"), || causes(&rig.manager) == [cause]);
    let diagnosis = rig.manager.diagnostics().remove(0);
    let issue = diagnosis.issues[0].clone();
    assert!(!diagnosis.is_healthy() && !issue.remedy.is_empty());
    assert!(issue.evidence.contains(evidence), "{}", *issue.evidence);
    issue
}

#[track_caller]
fn assert_refused(rig: &Rig, why: WaitReason) {
    let refused = rig.submit("background");
    assert!(matches!(refused, Err(Error::NotReady { reason: Some(reason), .. }) if reason == why), "{refused:?}");
}

#[test]
fn a_limit_has_its_reset_time_and_keeps_only_the_background_out() {
    let rig = Rig::start();
    assert_eq!(causes(&rig.manager), []);
    let TurnEnd::Limited { resets_at: Some(reset), .. } = rig.fail("first", LIMIT) else { panic!("no reset time") };
    assert!((7000..=7200).contains(&reset.duration_since(SystemTime::now()).unwrap().as_secs()));
    let (snapshot, issue) = (rig.snapshot(), the_issue(&rig, Cause::UsageLimit, LIMIT));
    assert_eq!((snapshot.state, snapshot.reason), (RunState::Waiting, Some(WaitReason::UsageLimit)));
    assert_eq!((snapshot.ready, snapshot.limit_resets_at, issue.until), (false, Some(reset), Some(reset)));
    assert_refused(&rig, WaitReason::UsageLimit);

    assert!(matches!(rig.fail(Submission::new("second").foreground(), LIMIT), TurnEnd::Limited { .. }));
    assert_refused(&rig, WaitReason::UsageLimit);
    assert_eq!(rig.turn(Submission::new("third").foreground()).end, TurnEnd::Finished);
    assert_eq!((rig.ready().limit_resets_at, causes(&rig.manager)), (None, vec![]));
    assert_eq!(rig.received().turns(), ["first", "second", "third"]);
}

#[test]
fn a_limit_ends_on_clear_limit_or_at_its_reset_and_can_come_again() {
    let rig = Rig::start();
    for _ in 0..2 {
        rig.fail("turn", LIMIT);
        assert_refused(&rig, WaitReason::UsageLimit);
        rig.manager.clear_limit(&rig.handle).unwrap();
        assert_eq!((rig.ready().state, causes(&rig.manager)), (RunState::Idle, vec![]));
    }
    let mut events = rig.subscribe();
    rig.fail("turn", "Usage limit reached, try again in 1s");
    until_state(&mut events, RunState::Waiting);
    until_state(&mut events, RunState::Idle);
    assert_eq!(rig.turn("turn").end, TurnEnd::Finished);
}

#[test]
fn a_limit_with_no_reset_time_allows_one_try_after_a_growing_back_off() {
    let backoff = Duration::from_millis(500);
    let rig = Rig::patient_with(|limits| limits.limit_backoff = backoff);
    let began = Instant::now();
    assert!(matches!(rig.fail("first", "Usage limit reached"), TurnEnd::Limited { resets_at: None, .. }));
    rig.agent.steer([Steer::At(Point::Turn, vec![Steer::Fail("Usage limit reached".into())])]);
    for (text, backoffs) in [("second", 1), ("third", 3)] {
        assert_eq!(the_issue(&rig, Cause::UsageLimit, "limit").until, None);
        let receipt = rig.manager.enqueue(&rig.handle, text).unwrap().wait(PATIENCE).unwrap().unwrap();
        assert!(began.elapsed() >= backoff * backoffs);
        rig.end_of(receipt.turn);
    }
    assert_eq!((rig.received().turns(), causes(&rig.manager)), (vec!["first", "second", "third"], vec![]));
}

#[test]
fn a_submission_that_waits_when_busy_does_not_slip_into_a_limit() {
    let rig = Rig::start();
    rig.work("first");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| rig.submit(Submission::new("second").when_busy(WhenBusy::Wait)));
        rig.agent.steer([Steer::Fail(LIMIT.into())]);
        assert_eq!(failure(waiting.join().unwrap()), ("NotReady", Delivery::NotWritten));
    });
}

#[test]
fn a_sign_in_screen_or_notice_is_an_issue() {
    let rig = Rig::start();
    rig.open(Steer::sign_in());
    the_issue(&rig, Cause::SignIn, "Sign in to go on");
    rig.agent.steer([Steer::CloseDialog]);
    rig.ready();
    assert_eq!(rig.fail("turn", "Please sign in"), TurnEnd::Failed);
    the_issue(&rig, Cause::SignIn, "Please sign in");
    assert_refused(&rig, WaitReason::SignIn);
    rig.turn(Submission::new("signed in").foreground());
    assert_eq!(causes(&rig.manager), []);
}

#[test]
fn a_failed_turn_and_a_silent_one_are_issues_while_they_last() {
    let rig = Rig::patient_with(|limits| limits.stall = A_WHILE);
    rig.fail("first", "Error: overloaded");
    the_issue(&rig, Cause::TurnFailed, "overloaded");
    let turn = rig.work("second");
    the_issue(&rig, Cause::Inactive, "no progress");
    rig.agent.steer([Steer::Finish("done".into())]);
    rig.end_of(turn);
    assert_eq!(causes(&rig.manager), []);
}

#[test]
fn an_agent_that_refuses_work_is_not_healthy_even_if_reported_idle() {
    let rig = Rig::start();
    rig.agent.steer([Steer::NormalMode(true)]);
    the_issue(&rig, Cause::UnknownScreen, "`box.status.modal`");
    rig.manager.report_status(&rig.handle, Status::Idle).unwrap();
    assert_eq!(code(rig.submit("turn")), "NotReady");
    assert_eq!(causes(&rig.manager), [Cause::UnknownScreen]);
}

#[test]
fn an_ended_session_is_never_waiting() {
    let rig = Rig::start();
    rig.fail("turn", LIMIT);
    rig.open(Steer::permission());
    assert_eq!(causes(&rig.manager), [Cause::Unanswered, Cause::UsageLimit]);
    rig.agent.steer([Steer::Exit(2)]);
    the_issue(&rig, Cause::Ended, "2");
    let ended = rig.snapshot();
    assert!(ended.screen.contains("Run this tool?"));
    assert_eq!((ended.state, ended.reason, ended.dialog, ended.limit_resets_at), (RunState::Ended, None, None, None));
    assert_eq!(rig.manager.diagnostics()[0].state, RunState::Ended);
}
