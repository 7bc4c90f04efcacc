//! Proof before Enter, and evidence after it: turns neither merge, vanish nor double.

use std::time::Duration;

use ptyfence::Delivery::{Unknown, Withdrawn};
use ptyfence::{Error, Key, Profile, RunState, SessionManager, Submission, TurnEnd, WhenBusy};

use crate::steps::{InFlight, Step, fails, pasted, refused, shows};
use crate::support::{Entry, PATIENCE, PROFILE, Point, Rig, Steer, Swallow, eventually};

fn enters(rig: &Rig) -> usize {
    rig.wire.written().matches('\r').count()
}

#[test]
fn two_torn_frames_and_a_good_one_give_two_writes() {
    let rig = Rig::start();
    let submission = InFlight::at(&rig, Step::Proof, "whole text");
    // The second shows all of the text, and the caret elsewhere.
    for torn in ["whole", "whole text"] {
        rig.agent.steer([Steer::Tear(torn.len())]);
        rig.until(|snapshot| snapshot.screen.contains(torn));
        assert_eq!(enters(&rig), 0);
    }
    submission.resume().unwrap();
    assert_eq!(rig.received().turns(), ["whole text"]);
    assert_eq!(rig.wire.writes(), [pasted("whole text"), "\r".into()]);
}

#[test]
fn text_with_anything_beside_it_gets_no_enter() {
    for stray in [Steer::Insert(" and more".into()), Steer::NormalMode(true)] {
        let rig = Rig::limited(|limits| limits.withdrawal_timeout = Duration::from_millis(300));
        rig.agent.steer([Steer::At(Point::Pasted, vec![stray])]);
        let error = rig.submit(Submission::new("mine").timeout(Duration::from_secs(1))).unwrap_err();
        assert_eq!(error.delivery(), ptyfence::Delivery::Stranded, "{error}");
        assert_eq!(rig.received().read(), pasted("mine"));
    }
}

#[test]
fn a_swallowed_enter_is_pressed_again_and_the_next_turn_stands_alone() {
    for how in [Swallow::Newline, Swallow::Silently] {
        let rig = Rig::start();
        rig.agent.steer([Steer::Swallow(how)]);
        let receipt = rig.submit("A").unwrap();
        assert_eq!((receipt.presses, Some(receipt.submitted_at)), (2, rig.ready().last_submit), "{how:?}");
        rig.submit("B").unwrap();
        assert_eq!((rig.received().turns(), enters(&rig)), (vec!["A", "B"], 3));
    }
}

#[test]
fn a_completion_or_too_many_swallows_end_in_withdrawal() {
    for swallows in [&[Swallow::Completion][..], &[Swallow::Newline; 3], &[Swallow::Silently; 3]] {
        let rig = Rig::start();
        rig.agent.steer(swallows.iter().map(|&how| Steer::Swallow(how)).collect::<Vec<_>>());
        fails(InFlight::start(&rig, "see main").result(), "Unconfirmed", Withdrawn);
        assert_eq!(enters(&rig), swallows.len());
        rig.submit("B").unwrap();
        assert_eq!(rig.received().turns(), ["B"]);
    }
}

#[test]
fn a_key_stops_a_second_enter_for_good() {
    for how in [Swallow::Newline, Swallow::Silently] {
        for step in [Step::Confirmation, Step::SecondEnter] {
            let rig = Rig::limited(|limits| limits.hold_after_enter = PATIENCE);
            rig.agent.steer([Steer::Swallow(how)]);
            let submission = InFlight::at(&rig, step, "from the bot");
            let key = rig.manager.begin_write(&rig.handle, "k").unwrap();
            fails(submission.resume(), "Preempted", Withdrawn);
            key.wait().unwrap();
            let log = rig.received();
            assert_eq!((log.composer(), log.turns().len(), enters(&rig)), ("k", 0, 1), "{how:?} at {step:?}");
        }
    }
}

/// The agent draws the text, and then leaves Enter unread.
fn stalled(submission: Submission) -> (Rig, InFlight) {
    let rig = Rig::start();
    rig.agent.steer([
        Steer::StayBusy(true),
        Steer::At(Point::Pasted, vec![Steer::Reading(false)]),
        Steer::At(Point::Turn, vec![Steer::permission()]),
    ]);
    let submission = InFlight::start(&rig, submission);
    eventually("Enter is written", || enters(&rig) == 1);
    (rig, submission)
}

#[test]
fn a_program_that_stalls_for_five_seconds_gets_one_enter_and_its_dialog_stays_unanswered() {
    let (rig, submission) = stalled("slow".into());
    // The stall is the case itself: it must outlast every timer that could press again.
    std::thread::sleep(Duration::from_secs(5));
    let log = rig.received();
    assert_eq!(submission.result().unwrap().presses, 1);
    assert_eq!((log.turns(), rig.received().answers(), enters(&rig)), (vec!["slow"], vec![], 1));
    assert_eq!(rig.snapshot().state, RunState::Waiting);
}

#[test]
fn a_stall_past_the_deadline_is_unknown_and_isolates_until_the_composer_is_empty() {
    let (rig, submission) = stalled(Submission::new("slow").timeout(Duration::from_secs(2)).idempotency_key("k"));
    assert!(!fails(submission.result(), "Unconfirmed", Unknown).is_retryable());
    assert!(rig.snapshot().isolated);
    refused(rig.write("x"), "InputIsolationRequired");
    refused(rig.submit("next"), "InputIsolationRequired");
    assert_eq!(rig.received().turns(), ["slow"]);
    rig.agent.steer([Steer::CloseDialog, Steer::Finish("late".into())]);
    rig.ready();
    fails(rig.submit(Submission::new("slow").idempotency_key("k")), "KeyInDoubt", Unknown);
    rig.submit("next").unwrap();
    let log = rig.received();
    assert_eq!((log.turns(), log.answers()), (vec!["slow", "next"], vec![]));
}

#[test]
fn with_no_probe_key_a_silent_swallow_is_unknown_and_never_pressed_again() {
    let profile = std::fs::read_to_string(PROFILE).unwrap().replace("probe =", "# probe =");
    let profile = Profile::from_toml(&profile).unwrap();
    let rig = Rig::with(SessionManager::builder(), |spec| spec.profile(profile), [Steer::Swallow(Swallow::Silently)]);
    rig.ready();
    fails(rig.submit(Submission::new("A").timeout(Duration::from_secs(2))), "Unconfirmed", Unknown);
    refused(rig.submit("B"), "InputIsolationRequired");
    assert_eq!(rig.received().read(), pasted("A") + "\r");
}

#[test]
fn the_same_text_twice_is_two_turns_and_the_first_echo_does_not_confirm_the_second() {
    let rig = Rig::start();
    let first = rig.submit("again").unwrap();
    rig.ready();
    assert_ne!(rig.submit("again").unwrap().turn, first.turn);

    // The text leaves the composer and nothing comes of it. The old echoes are repainted.
    rig.ready();
    rig.agent.steer([Steer::Swallow(Swallow::Discarding)]);
    fails(rig.submit(Submission::new("again").timeout(Duration::from_secs(2))), "Unconfirmed", Unknown);
    assert_eq!(rig.received().turns(), ["again", "again"]);
}

#[test]
fn a_key_repeats_its_receipt_after_success_and_delivers_afresh_after_a_clean_failure() {
    let (rig, keyed) = (Rig::start(), || Submission::new("once").idempotency_key("job"));
    refused(rig.submit(keyed().can_write(|| false)), "GuardRejected");
    let first = rig.submit(keyed()).unwrap();
    assert_eq!(rig.submit(keyed().can_write(|| false)).unwrap(), first);
    assert_eq!(rig.received().turns(), ["once"]);
}

#[test]
fn six_threads_that_retry_make_six_whole_turns() {
    let (rig, texts) = (Rig::start(), [0, 1, 2, 3, 4, 5].map(|thread| format!("from thread {thread}")));
    std::thread::scope(|scope| {
        for text in &texts {
            let taken = || rig.submit(&*text).inspect_err(|error| assert!(error.is_retryable(), "{error}")).is_ok();
            scope.spawn(move || eventually("the turn is taken", taken));
        }
    });
    let log = rig.received();
    let mut turns = log.turns();
    turns.sort();
    assert_eq!(turns, texts);
}

#[test]
fn a_wait_right_after_a_submit_is_for_that_turn() {
    let rig = Rig::start();
    rig.agent.steer([Steer::StayBusy(true)]);
    let turn = rig.submit("long job").unwrap().turn;
    refused(rig.manager.wait_turn(&rig.handle, turn, Duration::from_millis(300)), "TimedOut");
    rig.agent.steer([Steer::Finish("at last".into())]);
    let outcome = rig.manager.wait_turn(&rig.handle, turn, PATIENCE).unwrap();
    assert_eq!((outcome.end, outcome.reply.text.as_str()), (TurnEnd::Finished, "at last"));
}

#[test]
fn a_busy_agent_refuses_or_is_waited_for_or_steered() {
    let rig = Rig::start();
    rig.agent.steer([Steer::StayBusy(true)]);
    rig.submit("first").unwrap();
    assert!(matches!(refused(rig.submit("no"), "NotReady"), Error::NotReady { state, .. } if state.is_busy()));
    assert!(rig.submit(Submission::new("steered").when_busy(WhenBusy::Steer)).unwrap().queued);
    let waiting = InFlight::at(&rig, Step::Admission, Submission::new("waited").when_busy(WhenBusy::Wait));
    rig.agent.steer([Steer::StayBusy(false), Steer::Finish("done".into())]);
    waiting.resume().unwrap();
    let log = rig.received();
    assert_eq!((log.turns(), log.count(&Entry::Queued("waited".into()))), (vec!["first", "steered", "waited"], 0));
}

#[test]
#[cfg_attr(windows, ignore = "Wine's console drops escapes and wide characters")]
fn a_dim_or_grey_suggestion_is_empty_and_true_colour_is_text() {
    let rig = Rig::start();
    for (number, pen) in ["2", "90", "38;5;244", "38;2;128;128;128"].iter().enumerate() {
        rig.agent.steer([Steer::Suggestion(format!("\x1b[{pen}mtry {number}"))]);
        rig.until(|snapshot| snapshot.screen.contains(&format!("try {number}")) && snapshot.ready);
        rig.submit(format!("turn {number}")).unwrap();
    }
    rig.agent.steer([Steer::Glyph("> \x1b[38;2;2;200;90m".into()), Steer::Insert("real".into())]);
    rig.write(Key::Home).unwrap();
    rig.received();
    rig.until(shows("real"));
    refused(rig.submit("no"), "ComposerNotEmpty");
    assert_eq!(rig.received().turns(), ["turn 0", "turn 1", "turn 2", "turn 3"]);
}
