//! `interrupt` stops one turn and never the program.

use std::time::Duration;

use ptyfence::Delivery::Unknown;
use ptyfence::Interrupted::{NothingToStop, Stopped};
use ptyfence::{Interrupted, Result, TurnEnd, TurnId};

use crate::steps::{InFlight, Step, fails};
use crate::support::{Entry, PATIENCE, Rig, Steer};

fn interrupt(rig: &Rig) -> Result<Interrupted> {
    rig.manager.interrupt(&rig.handle)
}

fn begin_long_turn(rig: &Rig) -> TurnId {
    rig.agent.steer([Steer::StayBusy(true)]);
    let turn = rig.submit("long job").unwrap().turn;
    rig.until(|snapshot| snapshot.state.is_busy());
    turn
}

fn escapes(rig: &Rig) -> usize {
    rig.wire.writes().iter().filter(|write| *write == "\x1b").count()
}

#[test]
fn an_idle_agent_gets_nothing() {
    let rig = Rig::start();
    assert_eq!([interrupt(&rig).unwrap(), interrupt(&rig).unwrap()], [NothingToStop; 2]);
    assert_eq!(rig.received().read(), "");
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn a_command_that_floods_is_stopped() {
    let rig = Rig::bash();
    rig.submit("yes flood").unwrap();
    rig.until(|snapshot| snapshot.screen.starts_with("flood\nflood"));
    assert_eq!(interrupt(&rig).unwrap(), Stopped);
    rig.ready();
}

#[test]
fn many_calls_send_one_key() {
    let rig = Rig::start();
    let turn = begin_long_turn(&rig);
    let results = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| interrupt(&rig).unwrap())).map(|call| call.join().unwrap())
    });
    assert!(results.contains(&Stopped));
    assert_eq!(interrupt(&rig).unwrap(), NothingToStop);
    assert_eq!(rig.manager.wait_turn(&rig.handle, turn, PATIENCE).unwrap().end, TurnEnd::Interrupted);
    let log = rig.received();
    assert_eq!((log.count(&Entry::Interrupted), log.count(&Entry::StrayEscape), escapes(&rig)), (1, 0, 1));
}

#[test]
fn a_program_that_does_not_read_times_out_and_gets_no_second_key() {
    let rig = Rig::limited(|limits| limits.call_timeout = Duration::from_secs(2));
    begin_long_turn(&rig);
    rig.agent.steer([Steer::Reading(false)]);
    fails(interrupt(&rig), "TimedOut", Unknown);
    fails(interrupt(&rig), "TimedOut", Unknown);
    assert_eq!((rig.received().count(&Entry::Interrupted), escapes(&rig)), (1, 1));
}

#[test]
fn a_turn_id_stops_that_turn_and_no_later_one() {
    let rig = Rig::start();
    let earlier = rig.submit("quick job").unwrap().turn;
    rig.ready();
    let later = begin_long_turn(&rig);
    assert_eq!((rig.manager.interrupt_turn(&rig.handle, earlier).unwrap(), escapes(&rig)), (NothingToStop, 0));
    assert_eq!(rig.manager.interrupt_turn(&rig.handle, later).unwrap(), Stopped);
    assert_eq!(rig.received().count(&Entry::Interrupted), 1);
}

#[test]
fn a_dialog_is_cancelled_and_not_answered_even_while_input_is_isolated() {
    let rig = Rig::start();
    let submission = InFlight::at(&rig, Step::Proof, "stranded");
    rig.agent.steer([Steer::permission()]);
    submission.resume().unwrap_err();
    assert!(rig.snapshot().isolated);
    assert_eq!(interrupt(&rig).unwrap(), Stopped);
    rig.ready();
    let log = rig.received();
    assert_eq!((log.count(&Entry::Cancelled), log.answers().len(), escapes(&rig), log.composer()), (1, 0, 1, ""));
}

#[test]
fn a_pending_submission_is_preempted() {
    for step in Step::BEFORE_ENTER {
        let rig = Rig::start();
        let submission = InFlight::at(&rig, step, "text");
        assert_eq!(interrupt(&rig).unwrap(), NothingToStop);
        fails(submission.resume(), "Preempted", step.delivery());
        let log = rig.received();
        assert_eq!((log.turns().len(), log.composer(), escapes(&rig)), (0, "", 0));
    }
}

#[test]
fn a_lease_does_not_hold_it() {
    let rig = Rig::start();
    begin_long_turn(&rig);
    let steering = ptyfence::Submission::new("steer").when_busy(ptyfence::WhenBusy::Steer);
    let submission = InFlight::at(&rig, Step::Enter, steering);
    assert_eq!(interrupt(&rig).unwrap(), Stopped);
    fails(submission.resume(), "Preempted", Step::Enter.delivery());
    let log = rig.received();
    assert_eq!((log.count(&Entry::Interrupted), log.turns(), log.composer()), (1, vec!["long job"], ""));
}

#[test]
fn a_prompt_that_is_put_back_is_withdrawn() {
    let rig = Rig::start();
    rig.agent.steer([Steer::RestorePrompt(true)]);
    begin_long_turn(&rig);
    assert_eq!(interrupt(&rig).unwrap(), Stopped);
    assert_eq!(rig.received().composer(), "");
    rig.submit("next").unwrap();
    assert_eq!(rig.received().turns(), ["long job", "next"]);
}

#[test]
fn a_persons_draft_survives_it() {
    let rig = Rig::start();
    begin_long_turn(&rig);
    rig.write("long job").unwrap();
    rig.until(crate::steps::shows("long job"));
    assert_eq!(interrupt(&rig).unwrap(), Stopped);
    assert_eq!(rig.received().composer(), "long job");
}
