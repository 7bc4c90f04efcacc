//! The host's hooks, collisions, cancellation and the order of refusals.
//!
//! `InFlight` and `submit` check each time that `on_not_submitted` ran exactly when it was due.

use std::sync::mpsc;
use std::time::Duration;

use ptyfence::Delivery::Withdrawn;
use ptyfence::{CancelToken, Receipt, Result, Size, Submission, WhenBusy};

use crate::steps::{InFlight, Step, at_guard, fails, refused, watching_the_claim};
use crate::support::{PATIENCE, Rig, Steer, eventually};

fn submit(rig: &Rig, submission: Submission) -> Result<Receipt> {
    watching_the_claim(submission, |submission| rig.submit(submission))
}

fn text() -> Submission {
    Submission::new("text")
}

/// No lease is held, and no earlier text was sent or left.
#[track_caller]
fn assert_clean(rig: &Rig) {
    submit(rig, "next".into()).unwrap();
    assert_eq!(rig.received().turns(), ["next"]);
}

#[test]
fn the_guard_is_asked_at_admission_and_before_enter() {
    let rig = Rig::start();
    let never = text().before_first_write(|| Err("committed though refused".into()));
    refused(submit(&rig, at_guard(never, 1, || false)), "GuardRejected");
    assert_eq!(rig.wire.written(), "");
    fails(submit(&rig, at_guard(text(), 2, || false)), "GuardRejected", Withdrawn);
    assert_clean(&rig);
}

#[test]
fn a_hook_that_fails_or_panics_leaves_no_lease() {
    let rig = Rig::start();
    let error = refused(submit(&rig, text().before_first_write(|| Err("disk full".into()))), "HookFailed");
    assert_eq!(std::error::Error::source(&error).unwrap().to_string(), "disk full");
    refused(submit(&rig, text().before_first_write(|| panic!("on purpose"))), "HookFailed");
    refused(submit(&rig, at_guard(text(), 1, || panic!("on purpose"))), "HookFailed");
    assert_eq!(rig.wire.written(), "");
    fails(submit(&rig, at_guard(text(), 2, || panic!("on purpose"))), "HookFailed", Withdrawn);
    refused(rig.submit(text().can_write(|| false).on_not_submitted(|_| panic!("on purpose"))), "GuardRejected");
    assert_clean(&rig);
}

#[test]
#[cfg_attr(windows, ignore = "Wine 8 cannot resize a console")]
fn each_change_voids_a_fence_even_there_and_back() {
    let changes: [fn(&Rig) -> Result<()>; 5] = [
        |rig| rig.write(ptyfence::Key::Left),
        |rig| rig.manager.note_input(&rig.handle),
        |rig| [Size::new(80, 24), Size::default()].into_iter().try_for_each(|to| rig.manager.resize(&rig.handle, to)),
        |rig| rig.manager.take_over(&rig.handle, "operator").and_then(|()| rig.manager.hand_back(&rig.handle)),
        |rig| rig.manager.set_profile(&rig.handle, ptyfence::Profile::load(crate::support::PROFILE)?),
    ];
    let rig = Rig::start();
    for change in changes {
        let fence = rig.ready().fence;
        change(&rig).unwrap();
        refused(submit(&rig, text().fence(fence)), "StaleFence");
        refused(rig.write(ptyfence::Input::new("k").fence(fence)), "StaleFence");
    }
    submit(&rig, Submission::new("fresh").fence(rig.ready().fence)).unwrap();
    assert_eq!(rig.received().turns(), ["fresh"]);
}

#[test]
fn the_commit_may_outlast_the_deadline() {
    let rig = Rig::start();
    let submission = InFlight::at(&rig, Step::Commit, text().timeout(Duration::from_secs(3)));
    // The passing of the deadline is the case itself.
    std::thread::sleep(Duration::from_millis(3100));
    submission.resume().unwrap();
    assert_eq!(rig.received().turns(), ["text"]);
}

#[test]
fn a_collision_leaves_the_first_submission_alone() {
    let of = |text: &str, foreground| if foreground { Submission::new(text).foreground() } else { text.into() };
    let early = Step::BEFORE_ENTER.map(|step| [(step, false, false), (step, true, false), (step, true, true)]);
    for (step, first, second) in early.concat().into_iter().chain([(Step::Confirmation, false, true)]) {
        let rig = Rig::start();
        let submission = InFlight::at(&rig, step, of("first", first));
        refused(submit(&rig, of("second", second)), "SubmissionInProgress");
        submission.resume().unwrap();
        assert_eq!(rig.received().turns(), ["first"]);
    }
}

#[test]
fn foreground_preempts_background_and_waits_for_its_withdrawal() {
    for step in [Step::Admission, Step::Commit, Step::Enter] {
        let rig = Rig::start();
        let background = InFlight::at(&rig, step, "background");
        submit(&rig, Submission::new("foreground").foreground()).unwrap();
        fails(background.resume(), "Preempted", step.delivery());
        assert_eq!(rig.received().turns(), ["foreground"]);
    }
}

#[test]
fn a_hooks_call_that_would_wait_for_its_own_submission_is_reentrant() {
    let (rig, (report, results)) = (Rig::start(), mpsc::channel());
    let (manager, handle) = (rig.manager.clone(), rig.handle.clone());
    let calls = move || {
        report.send(manager.submit_guarded(&handle, Submission::new("inner").foreground()).map(drop)).unwrap();
        report.send(manager.wait_ready(&handle, PATIENCE).map(drop)).unwrap();
        report.send(manager.write(&handle, "k")).unwrap();
        report.send(manager.resize(&handle, Size::new(80, 24))).unwrap();
        manager.snapshot(&handle).is_ok()
    };
    submit(&rig, at_guard(text(), 2, calls)).unwrap();
    assert_eq!(results.try_iter().map(|result| result.unwrap_err().code()).collect::<Vec<_>>(), ["Reentrant"; 4]);
    assert_eq!(rig.received().turns(), ["text"]);
}

#[test]
fn the_commit_may_write_and_the_unwinding_may_submit() {
    let rig = Rig::start();
    let [(manager, handle), (again, same)] = [(); 2].map(|()| (rig.manager.clone(), rig.handle.clone()));
    let submission = text()
        .before_first_write(move || Ok(manager.write(&handle, ptyfence::Key::Left)?))
        .on_not_submitted(move |_| drop(again.submit_guarded(&same, "instead")));
    refused(rig.submit(submission), "Preempted");
    assert_eq!(rig.received().turns(), ["instead"]);
}

#[test]
fn cancelling_before_enter_leaves_nothing_behind() {
    for step in Step::BEFORE_ENTER {
        let (rig, token) = (Rig::start(), CancelToken::new());
        let submission = InFlight::at(&rig, step, text().cancel_token(&token));
        token.cancel();
        fails(submission.resume(), "Cancelled", step.delivery());
        refused(submit(&rig, text().cancel_token(&token)), "Cancelled");
        assert_clean(&rig);
    }
}

#[test]
fn cancelling_after_enter_still_gives_the_receipt() {
    let (rig, token) = (Rig::start(), CancelToken::new());
    let submission = InFlight::at(&rig, Step::Confirmation, text().cancel_token(&token));
    token.cancel();
    submission.resume().unwrap();
    assert_eq!(rig.received().turns(), ["text"]);
}

#[test]
fn cancelling_ends_a_wait_for_a_busy_program() {
    let (rig, token) = (Rig::start(), CancelToken::new());
    rig.agent.steer([Steer::StayBusy(true)]);
    rig.submit("first").unwrap();
    let waiting = InFlight::start(&rig, text().when_busy(WhenBusy::Wait).cancel_token(&token).foreground());
    eventually("it has the slot", || rig.submit("probe").unwrap_err().code() == "SubmissionInProgress");
    token.cancel();
    refused(waiting.result(), "Cancelled");
    assert_eq!(rig.received().turns(), ["first"]);
}

#[test]
fn closing_then_the_session_then_the_runtime_come_before_any_other_refusal() {
    let rig = Rig::limited(|limits| limits.input_bytes = 8);
    let (stale, token) = (rig.ready().fence, CancelToken::new());
    token.cancel();
    let all_fail_with = |code| {
        let wrong = Submission::new("\x1b too large").fence(stale).cancel_token(&token).can_write(|| false);
        refused(submit(&rig, wrong), code);
        refused(rig.write(ptyfence::Input::new("far too large").fence(stale)), code);
        refused(rig.manager.resize(&rig.handle, Size::new(0, 0)), code);
        refused(rig.manager.interrupt(&rig.handle), code);
    };
    let new = rig.manager.restart(&rig.handle).unwrap();
    all_fail_with("StaleRuntime");
    rig.manager.remove(&new).unwrap();
    all_fail_with("SessionNotFound");
    rig.manager.shutdown().unwrap();
    all_fail_with("Closing");
}
