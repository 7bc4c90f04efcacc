//! A prompt never goes to a dialog, a start-up screen or whatever else has the terminal.

use std::time::Duration;

use ptyfence::Delivery::{Stranded, Unknown};
use ptyfence::{Error, Key, Profile, RunState, SessionManager, Submission, WaitReason, WhenBusy};

use crate::steps::{InFlight, Step, fails, pasted, refused};
use crate::support::{PROFILE, Point, Rig, Steer};

#[test]
fn a_dialog_gets_no_byte_of_a_prompt() {
    let rig = Rig::start();
    rig.agent.steer([Steer::permission()]);
    rig.until(|snapshot| snapshot.dialog.is_some());
    for when_busy in [WhenBusy::Refuse, WhenBusy::Steer] {
        let error = refused(rig.submit(Submission::new("1 more thing").when_busy(when_busy)), "NotReady");
        assert!(matches!(error, Error::NotReady { reason: Some(WaitReason::Permission), .. }));
    }
    assert_eq!(rig.received().read(), "");
}

#[test]
fn a_dialog_that_opens_during_the_commit_gets_no_byte() {
    let rig = Rig::start();
    let submission = InFlight::at(&rig, Step::Commit, "1 more thing");
    rig.agent.steer([Steer::permission()]);
    rig.until(|snapshot| snapshot.dialog.is_some());
    refused(submission.resume(), "NotReady");
    assert_eq!(rig.received().read(), "");
}

#[test]
fn a_dialog_that_opens_before_enter_stays_unanswered_and_the_text_goes_afterwards() {
    // Until the text has been drawn, nothing shows that the dialog did not read it.
    for (step, delivery) in [(Step::Proof, Unknown), (Step::Enter, Stranded)] {
        let rig = Rig::start();
        let submission = InFlight::at(&rig, step, "1 more thing");
        rig.agent.steer([Steer::permission(), Steer::Drawing(true)]);
        let dialog = rig.until(|snapshot| snapshot.dialog.is_some()).dialog.unwrap();
        fails(submission.resume(), "NotReady", delivery);
        assert_eq!(rig.received().read(), pasted("1 more thing"));

        rig.manager.answer_dialog(&rig.handle, dialog.id, "No").unwrap();
        rig.ready();
        rig.submit("next").unwrap();
        let log = rig.received();
        assert_eq!((log.answers(), log.turns()), (vec!["No"], vec!["next"]));
    }
}

#[test]
fn a_held_enter_does_not_answer_a_dialog_that_opened_meanwhile() {
    for step in [Step::Proof, Step::Confirmation] {
        let rig = Rig::start();
        let submission = InFlight::at(&rig, step, "text");
        let key = rig.manager.begin_write(&rig.handle, Key::Enter).unwrap();
        rig.agent.steer([Steer::permission()]);
        let result = submission.resume();
        refused(key.wait(), "NotReady");
        let log = rig.received();
        assert_eq!((log.answers().len(), log.turns().len()), (0, usize::from(result.is_ok())));

        // Now the person has seen it.
        rig.write("2").unwrap();
        assert_eq!(rig.received().answers(), ["No"]);
    }
}

#[test]
fn a_dialog_that_opens_unseen_as_enter_is_read_is_reported_as_unknown() {
    let rig = Rig::start();
    rig.agent.steer([Steer::At(Point::Enter, vec![Steer::permission(), Steer::Reading(false)])]);
    fails(rig.submit(Submission::new("text").timeout(Duration::from_secs(2))), "Unconfirmed", Unknown);
    assert_eq!(rig.agent.log().turns(), [""; 0]);
}

/// A shell in which a person has started the agent.
fn agent_in_bash() -> Rig {
    let rig = Rig::bash();
    rig.write(format!("'{}'\r", rig.agent.command([]).join("' '"))).unwrap();
    rig.until(|snapshot| snapshot.screen.contains("\n  scripted"));
    rig
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn the_bash_profile_does_not_take_a_program_inside_it_for_its_prompt() {
    let rig = agent_in_bash();
    assert!(!rig.snapshot().ready);
    refused(rig.submit("true"), "NotReady");
    rig.agent.steer([]);
    assert_eq!(rig.agent.log().read(), "");
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn the_shell_gets_nothing_after_the_agent_has_quit_to_it() {
    for step in [None, Some(Step::Commit), Some(Step::Enter)] {
        let rig = agent_in_bash();
        rig.manager.set_profile(&rig.handle, Profile::load(PROFILE).unwrap()).unwrap();
        rig.ready();
        let submission = step.map(|step| InFlight::at(&rig, step, ": for the agent"));
        let written = rig.wire.written();
        rig.agent.steer([Steer::Exit(0)]);
        let left = rig.until(|snapshot| snapshot.screen.trim_end().ends_with(['$', '#']));
        assert!(left.screen.contains("\n  scripted"), "its composer is still on screen");
        let result = submission.map_or_else(|| rig.submit(": for the agent"), InFlight::resume);
        assert_eq!(result.unwrap_err().code(), "NotReady");
        assert_eq!(rig.wire.written(), written, "{step:?}");
    }
}

#[test]
fn a_submission_during_start_up_is_refused_or_waits() {
    let rig = Rig::with(SessionManager::builder(), |spec| spec, [Steer::Drawing(false)]);
    rig.agent.steer([]);
    assert!(matches!(refused(rig.submit("early"), "NotReady"), Error::NotReady { state: RunState::Starting, .. }));
    let waiting = || Submission::new("patient").when_busy(WhenBusy::Wait);
    refused(rig.submit(waiting().timeout(Duration::from_millis(200))), "TimedOut");
    let submission = InFlight::at(&rig, Step::Admission, waiting());
    rig.agent.steer([Steer::Drawing(true)]);
    submission.resume().unwrap();
    assert_eq!(rig.received().read(), pasted("patient") + "\r");
}

#[test]
#[cfg_attr(windows, ignore = "Wine's console drops escapes and wide characters")]
fn an_unfamiliar_start_up_screen_is_unknown_and_the_time_out_carries_it() {
    let orders = [Steer::Drawing(false), Steer::Print("Pick a theme\r\n> dark".into())];
    let rig = Rig::with(SessionManager::builder(), |spec| spec, orders);
    rig.until(|snapshot| snapshot.state == RunState::Unknown && snapshot.screen.contains("dark"));
    let error = rig.manager.wait_ready(&rig.handle, Duration::from_millis(100)).unwrap_err();
    assert!(matches!(error, Error::TimedOut { snapshot: Some(seen), .. } if seen.screen.contains("Pick a theme")));
    refused(rig.submit("text"), "NotReady");
    refused(rig.manager.interrupt(&rig.handle), "NotReady");
    assert_eq!(rig.received().read(), "");
}

#[test]
fn options_are_chosen_by_label_and_never_by_default() {
    for (dialog, label, chosen) in [(Steer::update_menu(), "skip", "Skip"), (Steer::trust(), "Yes", "Yes, trust it")] {
        let rig = Rig::with(SessionManager::builder(), |spec| spec, [dialog]);
        let dialog = rig.until(|snapshot| snapshot.dialog.is_some()).dialog.unwrap();
        refused(rig.manager.answer_dialog(&rig.handle, dialog.id, "1"), "NoSuchOption");
        rig.manager.answer_dialog(&rig.handle, dialog.id, label).unwrap();
        assert_eq!(rig.received().answers(), [chosen]);
    }
}

#[test]
fn an_agent_in_vi_normal_mode_gets_nothing() {
    let rig = Rig::start();
    rig.agent.steer([Steer::NormalMode(true)]);
    rig.until(|snapshot| snapshot.screen.contains("NORMAL"));
    refused(rig.submit("dd"), "NotReady");
    assert_eq!(rig.received().read(), "");
}
