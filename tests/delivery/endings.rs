//! Restarts, exits, shutdown and drop, with a submission in flight.

use std::time::Duration;

use ptyfence::Delivery::Unknown;
use ptyfence::{Delivery, Limits, SessionManager, Status, Submission};

use crate::steps::{InFlight, Step, fails, refused, shows};
use crate::support::{Rig, Steer, Swallow, eventually};

/// An agent that does not draw makes an ending wait for this deadline.
fn impatient(limits: &mut Limits) {
    limits.withdrawal_timeout = Duration::from_secs(1);
}

fn paused_at(step: Step) -> (Rig, InFlight) {
    let rig = if matches!(step, Step::Proof | Step::Confirmation) { Rig::limited(impatient) } else { Rig::start() };
    if step == Step::SecondEnter {
        rig.agent.steer([Steer::Swallow(Swallow::Newline)]);
    }
    let submission = InFlight::at(&rig, step, "in flight");
    (rig, submission)
}

/// What is true of a submission whose program is ended while it is stopped at each step.
const STEPS: [(Step, Delivery); 6] = [
    (Step::Admission, Delivery::NotWritten),
    (Step::Commit, Delivery::NotWritten),
    (Step::Proof, Delivery::Stranded),
    (Step::Enter, Delivery::Withdrawn),
    (Step::Confirmation, Unknown),
    (Step::SecondEnter, Delivery::Withdrawn),
];

#[test]
fn a_restart_at_any_step_sends_nothing_to_the_new_runtime_even_with_the_same_pid() {
    for (step, delivery) in STEPS {
        let (mut rig, submission) = paused_at(step);
        let (old, before) = (rig.handle.clone(), rig.snapshot());
        rig.wire.fake_pid(before.pid.unwrap());
        rig.handle = rig.manager.restart(&old).unwrap();
        assert_eq!(rig.ready().pid, before.pid);
        fails(submission.result(), "StaleRuntime", delivery);
        refused(rig.manager.write(&old, "late"), "StaleRuntime");
        refused(rig.manager.report_status(&old, Status::Working), "StaleRuntime");
        rig.submit(Submission::new("old fence").fence(before.fence)).unwrap_err();
        assert_eq!(rig.received().read(), "", "{step:?}");
        assert_eq!(rig.agent.log().turns().len(), usize::from(delivery == Unknown), "{step:?}");
        rig.submit("next").unwrap();
        assert_eq!(rig.received().turns(), ["next"]);
    }
}

#[test]
fn held_keys_do_not_cross_a_restart() {
    let (mut rig, submission) = paused_at(Step::Proof);
    let key = rig.manager.begin_write(&rig.handle, "k").unwrap();
    rig.handle = rig.manager.restart(&rig.handle).unwrap();
    assert_eq!(key.wait().unwrap_err().delivery(), Delivery::NotWritten);
    submission.result().unwrap_err();
    rig.ready();
    rig.received();
    assert!(!rig.agent.log().read().contains('k'));
}

#[test]
fn an_exit_at_any_step_ends_the_submission_truly() {
    for (step, delivery) in STEPS {
        let (rig, submission) = paused_at(step);
        rig.agent.steer([Steer::Exit(3)]);
        assert_eq!(rig.until(|snapshot| !snapshot.alive).exit.unwrap().code, Some(3));
        let error = submission.result().unwrap_err();
        assert_eq!(error.code(), "Exited", "{step:?}: {error}");
        assert_eq!(error.delivery() == Unknown, delivery == Unknown, "{step:?}");
        assert_eq!(rig.agent.log().turns().len(), usize::from(delivery == Unknown));
        refused(rig.submit("late"), "Exited");
        refused(rig.write("late"), "Exited");
    }
}

#[test]
fn a_shutdown_at_any_step_gives_the_true_outcome_and_submits_nothing() {
    for (step, delivery) in STEPS {
        let (rig, submission) = paused_at(step);
        std::thread::scope(|scope| {
            let shutdown = scope.spawn(|| rig.manager.shutdown());
            eventually("the session is ending", || rig.manager.diagnostics().iter().all(|it| !it.is_healthy()));
            refused(InFlight::start(&rig, "late").result(), "Closing");
            fails(submission.result(), "Closing", delivery);
            shutdown.join().unwrap().unwrap_or_else(|error| panic!("{step:?}: {error}"));
        });
        assert_eq!(rig.agent.log().turns().len(), usize::from(delivery == Unknown), "{step:?}");
    }
}

#[test]
fn a_turn_that_is_confirmed_during_a_shutdown_is_accepted() {
    let rig = Rig::start();
    let submission = InFlight::at(&rig, Step::Confirmation, "in flight");
    std::thread::scope(|scope| {
        scope.spawn(|| rig.manager.shutdown().unwrap());
        eventually("it is closing", || rig.manager.snapshot(&rig.handle).is_err());
        submission.resume().unwrap();
    });
    assert_eq!(rig.agent.log().turns(), ["in flight"]);
}

fn drop_manager(rig: &mut Rig) {
    rig.manager = SessionManager::new();
}

#[test]
fn dropping_the_manager_does_not_submit_a_draft() {
    let mut rig = Rig::start();
    rig.write("a draft").unwrap();
    rig.until(shows("a draft"));
    drop_manager(&mut rig);
    assert_eq!(rig.agent.log().read(), "a draft");
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn dropping_the_manager_does_not_run_a_shells_draft() {
    let mut rig = Rig::bash();
    rig.write("touch submitted").unwrap();
    rig.until(shows("touch submitted"));
    drop_manager(&mut rig);
    assert!(!rig.agent.directory().join("submitted").exists());
}

#[test]
fn dropping_the_manager_withdraws_staged_text_and_unwinds_its_claim() {
    let (mut rig, (unwound, heard)) = (Rig::start(), std::sync::mpsc::channel());
    let submission = Submission::new("staged").on_not_submitted(move |error| unwound.send(error.clone()).unwrap());
    rig.manager.stage(&rig.handle, submission).unwrap();
    drop_manager(&mut rig);
    fails(Err::<(), _>(heard.try_recv().unwrap()), "Closing", Delivery::Withdrawn);
    let log = rig.agent.log();
    assert_eq!((log.composer(), log.turns().len()), ("", 0));
}

#[test]
fn a_submission_in_flight_keeps_the_manager_until_it_ends() {
    let mut rig = Rig::start();
    let submission = InFlight::at(&rig, Step::Enter, "in flight");
    drop_manager(&mut rig);
    submission.resume().unwrap();
    assert_eq!(rig.agent.log().turns(), ["in flight"]);
}
