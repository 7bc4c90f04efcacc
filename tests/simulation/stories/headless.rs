//! Programs on pipes.

use ptyfence::fence::Sample;

use super::*;

#[test]
fn a_turn_is_accepted_when_it_is_read_and_ends_at_its_mark() {
    let mut rig = running(Traits { species: Species::Pipe, read_lag: 1, ..quick() });
    assert_eq!((rig.state(), rig.snapshot().ready, rig.causes()), ((RunState::Unknown, None), true, vec![]));
    let op = rig.submit("go");
    rig.ends_after(op, 2, "Accepted");
    assert_eq!((rig.sent(), rig.did("BeginPipeTurn"), rig.did("CloseInput")), ("go\n".into(), 1, 0));
    assert_eq!((rig.state().0, rig.snapshot().state_origin), (RunState::Thinking, Origin::Process));
    let refused = rig.submit("more");
    assert_eq!(rig.outcome(refused), "NotReady");
    let turn = rig.watch(Want::Turn(rig.receipt(op).turn)).unwrap();
    rig.ends_after(turn, 999, "Finished");
    assert_eq!(rig.state().0, RunState::Idle);
    let op = rig.submit("more");
    rig.ends_after(op, 2, "Accepted");
    rig.pass(500);
    assert_eq!(rig.state().0, RunState::Thinking);
}

#[test]
fn a_change_of_profile_does_not_lose_the_end_of_a_turn() {
    let mut rig = running(Traits { species: Species::Pipe, read_lag: 1, ..quick() });
    rig.submit("go");
    rig.pass(1001);
    rig.set_profile().unwrap();
    assert_eq!(rig.state().0, RunState::Idle);
}

#[test]
fn half_a_text_in_a_pipe_cannot_be_left_to_a_person() {
    let mut rig = of_species(Species::Pipe);
    rig.fail_write_after(1);
    let op = rig.submit("go");
    assert_eq!((rig.outcome(op), code(rig.release_isolation())), ("Io stranded".into(), "NoTerminal"));
    let op = rig.submit("more");
    rig.ends(op, "InputIsolationRequired");
}

#[test]
fn a_look_that_may_have_left_output_is_followed_by_another() {
    for (is_awaited, time) in [(false, 20), (true, 1)] {
        let mut rig = of_species(Species::Pipe);
        if is_awaited {
            rig.watch(Want::Gone).unwrap();
        }
        rig.display.torn = Some(Tear::Flood);
        rig.refresh();
        assert_eq!(rig.core.deadline(), Some(rig.after(time)));
    }
}

#[test]
fn there_is_no_terminal_for_keys_stages_or_sizes() {
    let mut rig = of_species(Species::Pipe);
    let refusals = [
        code(rig.try_type("A")),
        code(rig.try_submit(of_kind(Kind::Stage, "go"))),
        code(rig.resize(Size::default())),
        code(rig.clear_composer(rig.core.fence())),
    ];
    assert_eq!((refusals, rig.heard("KeysRefused").len()), (["NoTerminal"; 4], 1));
}

#[test]
fn a_one_shot_program_takes_one_turn_and_ends_it_by_exiting() {
    for (status, end) in [(Some(0), "Finished"), (Some(3), "Died")] {
        let mut rig = of_species(Species::OneShot);
        let op = rig.submit("go");
        rig.ends(op, "Accepted");
        let turn = rig.watch(Want::Turn(rig.receipt(op).turn)).unwrap();
        assert_eq!((rig.did("CloseInput"), rig.state().0, rig.snapshot().ready), (1, RunState::Thinking, false));
        rig.exit.get_or_insert_default().code = status;
        rig.die();
        assert_eq!(rig.outcome(turn), end);
    }
}

#[test]
fn text_that_is_not_read_in_time_is_unknown_and_isolates_until_it_is() {
    let mut rig = of_species(Species::OneShot);
    rig.stall(11_000);
    let op = rig.submit("go");
    rig.ends_after(op, TIMEOUT, "Unconfirmed unknown");
    assert_eq!((rig.snapshot().isolated, rig.did("CloseInput")), (true, 0));
    rig.pass(1100);
    assert_eq!((rig.snapshot().isolated, rig.did("CloseInput"), rig.snapshot().ready), (false, 1, false));
}

#[test]
fn half_a_frame_cannot_be_taken_back() {
    let mut rig = of_species(Species::Pipe);
    rig.fail_write_after(1);
    let op = rig.submit("go");
    rig.ends_after(op, 0, "Io stranded");
    let op = rig.submit("more");
    assert_eq!(rig.outcome(op), "InputIsolationRequired");
}

#[test]
fn a_turn_gets_one_signal() {
    let mut rig = running(Traits { species: Species::Pipe, work: 3000, ..quick() });
    rig.stall(10);
    rig.submit("go");
    let first = rig.interrupt(None).unwrap();
    assert_eq!(rig.did("SendInterrupt"), 0);
    rig.ends(first, "Signalled");
    let second = rig.interrupt(None).unwrap();
    assert_eq!((rig.outcome(second), rig.did("SendInterrupt")), ("Signalled".into(), 1));
    rig.pass(1000);
    let third = rig.interrupt(None).unwrap();
    assert_eq!((rig.outcome(third), rig.did("SendInterrupt")), ("NothingToStop".into(), 1));
}

#[test]
fn a_signal_that_failed_is_sent_again_and_an_exit_is_its_outcome() {
    let mut rig = of_species(Species::Pipe);
    let op = rig.interrupt(None).unwrap();
    rig.core.signal_failed(std::io::ErrorKind::Other.into());
    rig.pump();
    assert_eq!(rig.outcome(op), "Io");
    let ops = [rig.interrupt(None).unwrap(), rig.interrupt(None).unwrap()];
    rig.die();
    assert_eq!((ops.map(|op| rig.outcome(op)), rig.did("SendInterrupt")), (["Exited"; 2].map(String::from), 2));
    assert!(rig.checker.results[&ops[0]].is_ok());
}

#[test]
fn a_reported_dialog_or_a_full_pipe_holds_a_turn_back() {
    let mut rig = of_species(Species::Pipe);
    rig.report(Status::Blocked(WaitReason::Permission)).unwrap();
    let op = rig.submit("go");
    assert_eq!(rig.outcome(op), "NotReady");
    rig.report(Status::Idle).unwrap();
    rig.jam(0, 100);
    let op = rig.submit(of_kind(Kind::Unproven, "go"));
    rig.ends_after(op, 100, "Unproven");
}

#[test]
fn a_turn_that_is_over_before_its_read_is_seen_has_ended() {
    let mut rig = of_species(Species::Pipe);
    let op = rig.submit("go");
    rig.core.program_reported(rig.now, Status::Idle);
    rig.ends(op, "Accepted");
    assert_eq!(rig.heard("TurnEnded").len(), 1);
}

#[test]
fn a_program_that_marks_no_ends_takes_one_turn_after_another() {
    let mut rig = of_species(Species::Pipe);
    rig.core.set_profile(rig.now, rig.runtime, Traits { species: Species::Shell, ..quick() }.profile()).unwrap();
    for text in ["one", "two"] {
        let op = rig.submit(text);
        rig.ends(op, "Accepted");
        assert_eq!(rig.state().0, RunState::Unknown);
    }
}

#[test]
fn a_one_shot_programs_exit_and_last_error_say_how_its_turn_ended_unless_it_was_signalled() {
    let error = || failing(Activity::Unknown, FailureKind::Other, "error");
    for (is_signalled, code, reading, end) in [
        (false, Some(1), error(), "Failed"),
        (false, None, Reading::default(), "Unknown"),
        (true, Some(1), error(), "Died"),
        (true, None, Reading::default(), "Died"),
    ] {
        let mut rig = of_species(Species::OneShot);
        let op = rig.submit("go");
        rig.ends(op, "Accepted");
        let turn = rig.watch(Want::Turn(rig.receipt(op).turn)).unwrap();
        if is_signalled {
            rig.interrupt(None).unwrap();
        }
        rig.exit.get_or_insert_default().code = code;
        let (reading, tty, health, exit, wall) = (Some(reading), rig.tty, rig.health, rig.exit, rig.wall());
        let sample = Sample { reading, drained: true, look_again: None, tty, health, unread: None, exit, wall };
        rig.core.observe(rig.now, sample);
        rig.die();
        assert_eq!(rig.outcome(turn), end);
    }
}
