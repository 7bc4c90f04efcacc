//! When turns begin and end.

use super::*;

fn watch_latest(rig: &mut Rig) -> Op {
    rig.watch(Want::Turn(rig.snapshot().turn.unwrap())).unwrap()
}

#[test]
fn a_wait_right_after_a_submission_is_for_that_turn() {
    let mut rig = running(Traits { work_lag: 500, ..quick() });
    let turn = rig.accept("go").turn;
    assert_eq!((rig.state().0, rig.snapshot().turn), (RunState::Thinking, Some(turn)));
    let op = watch_latest(&mut rig);
    rig.ends_after(op, 500 + 1000 + 150, "Finished");
    assert_eq!((rig.heard("Turn").len(), rig.did("KeepReply")), (2, 1));
}

#[test]
fn a_turn_that_shows_no_work_ends_with_a_reply_an_error_or_its_grace() {
    let replied = Reading { replied: true, ..idle("") };
    let failed = failing(Activity::Idle, FailureKind::Other, "API Error");
    for (reading, time, end) in [(replied, 150, "Finished"), (failed, 150, "Failed"), (idle(""), 3000, "Finished")] {
        let mut rig = running(Traits { work_lag: 9000, ..quick() });
        rig.accept("go");
        rig.show(reading);
        let op = watch_latest(&mut rig);
        rig.ends_after(op, time, end);
        assert_eq!(rig.causes() == [Cause::TurnFailed], end == "Failed");
    }
}

#[test]
fn a_reported_end_shows_at_once_and_a_reported_failure_fails_the_turn() {
    for (status, end) in [(Status::Idle, "Finished"), (Status::Failed, "Failed")] {
        let mut rig = agent();
        rig.report(Status::Working).unwrap();
        rig.report(status).unwrap();
        assert_eq!(rig.state().0, RunState::Idle);
        let op = watch_latest(&mut rig);
        rig.ends_after(op, 150, end);
    }
}

#[test]
fn a_line_that_a_person_sent_is_a_turn_even_if_no_work_shows() {
    let mut rig = of_species(Species::Shell);
    let mut reading = idle("");
    reading.trail.lines_taken = 1;
    rig.show(reading.clone());
    rig.show(reading.clone());
    assert_eq!(rig.heard("TurnStarted").len(), 1);

    let mut rig = Rig::starting(Start::default(), true);
    rig.show(reading);
    assert_eq!(rig.snapshot().turn, None);
}

#[test]
fn only_recent_turns_can_be_waited_for() {
    let mut rig = agent();
    let turns: [_; 17] = std::array::from_fn(|at| {
        let turn = rig.accept(&*format!("turn {at}")).turn;
        rig.pass(1200);
        turn
    });
    let ops = [turns[0], turns[1]].map(|turn| rig.watch(Want::Turn(turn)).unwrap());
    assert_eq!(ops.map(|op| rig.outcome(op)), ["TurnNotFound", "Finished"]);
}

#[test]
fn a_turn_is_blocked_by_a_dialog_that_nobody_is_answering() {
    let mut rig = agent();
    rig.accept("go");
    rig.open_dialog();
    let op = watch_latest(&mut rig);
    rig.ends_after(op, 100, "Blocked");
    rig.stall(11_000);
    let answer = rig.answer("Yes").unwrap();
    let op = watch_latest(&mut rig);
    rig.pass(200);
    rig.cancel(answer);
    rig.ends_after(op, 10_000 - 200, "Blocked");

    let mut rig = started(Start { traits: quick(), policy: Some("No"), ..Start::default() });
    rig.program.will_ask = true;
    rig.accept("go");
    let op = watch_latest(&mut rig);
    rig.ends(op, "Finished");
}

#[test]
fn a_reported_dialog_is_given_time_to_be_drawn() {
    for reading in [busy(), Reading::default()] {
        let mut rig = agent();
        rig.accept("go");
        rig.show(reading);
        rig.report(Status::Blocked(WaitReason::Permission)).unwrap();
        let op = watch_latest(&mut rig);
        rig.ends_after(op, 2000, "Blocked");
    }
}

#[test]
fn a_turn_with_nothing_new_for_long_is_an_issue_and_a_spinner_is_nothing_new() {
    for (transcript, spinner_counts) in [(vec!["> go".to_owned()], false), (vec![], true)] {
        let mut rig = agent();
        let mut reading = busy();
        reading.trail.transcript = transcript;
        rig.show(reading.clone());
        rig.pass(299_999);
        assert_eq!(rig.causes(), []);
        rig.pass(1);
        assert_eq!(rig.causes(), [Cause::Inactive]);
        rig.show(reading.clone());
        assert_eq!(rig.causes().is_empty(), spinner_counts);
        reading.activity = Activity::Responding;
        rig.show(reading.clone());
        assert_eq!(rig.causes(), []);
        rig.pass(300_000);
        reading.trail.transcript.push("more".into());
        rig.show(reading.clone());
        assert_eq!(rig.causes(), []);
        reading.activity = Activity::Waiting(WaitReason::Question);
        rig.show(reading);
        rig.pass(300_000);
        assert_eq!(rig.causes(), [Cause::Unanswered]);
    }
}

#[test]
fn a_turn_is_not_blocked_while_an_answer_is_on_its_way() {
    let mut rig = agent();
    rig.accept("go");
    rig.open_dialog();
    rig.stall(1000);
    rig.answer("No").unwrap();
    let op = watch_latest(&mut rig);
    rig.ends(op, "Finished");
}

#[test]
fn a_dialog_that_was_redrawn_blocks_a_turn_only_once_it_has_its_id() {
    let mut rig = agent();
    rig.accept("go");
    rig.open_dialog();
    rig.pass(1000);
    let mut reading = rig.display.drawn.reading.clone();
    reading.dialog.as_mut().unwrap().hash = ptyfence::Digest::of("redrawn");
    // The look that finds it comes later than the last output.
    rig.display.drawn = Rc::new(Frame { reading, ..*rig.display.drawn });
    (rig.display.pinned, rig.display.taken) = (true, rig.display.drawn.clone());
    let op = watch_latest(&mut rig);
    rig.ends_after(op, 250 + 100, "Blocked");
    assert!(matches!(rig.checker.results[&op], Ok(Outcome::Turn(ptyfence::TurnEnd::Blocked { dialog: Some(_), .. }))));
}

/// An agent that looks idle for 500 ms after it has taken a turn, just after a person has typed `keys`.
fn slow_to_start(keys: &[&str]) -> Rig {
    let mut rig = running(Traits { work_lag: 500, ..quick() });
    let profile = "version = 1\nkeys.interrupt = ['ctrl-g']\ntiming.after_enter_ms = 3000";
    rig.core.set_profile(rig.now, rig.runtime, ptyfence::Profile::from_toml(profile).unwrap()).unwrap();
    for key in keys {
        rig.pass(100);
        rig.type_keys(key);
    }
    rig
}

#[test]
fn a_turn_that_a_person_has_entered_counts_before_it_shows() {
    let mut rig = slow_to_start(&["A", "\r"]);
    let op = rig.submit("go");
    rig.ends_after(op, 500, "NotReady");

    let mut rig = slow_to_start(&["A", "\r"]);
    let op = rig.watch(Want::Ready).unwrap();
    rig.ends_after(op, 500 + 1000, "Done");

    let mut rig = slow_to_start(&["A", "\r"]);
    let op = rig.interrupt(None).unwrap();
    rig.ends(op, "Stopped");
}

#[test]
fn an_enter_that_starts_no_turn_is_waited_out_and_another_key_is_not() {
    for (key, time) in [("\r", 3000), ("\r\x0e", 3000), ("\x1b[13u", 3000), ("\x0e", 220)] {
        let mut rig = slow_to_start(&[key]);
        let op = rig.watch(Want::Ready).unwrap();
        rig.ends_after(op, time, "Done");
    }
}
