//! Stopping a turn.

use super::*;

const INTERRUPT: &str = "\x07";
const CANCEL: &str = "\x18";

fn working(traits: Traits) -> (Rig, TurnId) {
    let mut rig = running(Traits { work: 60_000, ..traits });
    let op = rig.submit("go");
    rig.ends(op, "Accepted");
    rig.sent();
    let turn = rig.receipt(op).turn;
    (rig, turn)
}

#[test]
fn two_calls_send_one_interrupt_and_a_third_finds_nothing_to_stop() {
    for (species, keys) in [(Species::Agent, 1), (Species::FussyAgent, 2)] {
        let (mut rig, turn) = working(Traits { species, ..quick() });
        let ops = [rig.interrupt(None).unwrap(), rig.interrupt(Some(turn)).unwrap()];
        rig.ends_after(ops[0], 150, "Stopped");
        assert_eq!(rig.outcome(ops[1]), "Stopped");
        let op = rig.interrupt(None).unwrap();
        rig.ends_after(op, 0, "NothingToStop");
        assert_eq!(rig.sent(), INTERRUPT.repeat(keys));
    }
}

#[test]
fn an_earlier_turns_id_stops_no_later_turn() {
    let mut rig = agent();
    let first = rig.accept("one").turn;
    rig.pass(2000);
    rig.accept("two");
    let op = rig.interrupt(Some(first)).unwrap();
    assert_eq!(rig.outcome(op), "NothingToStop");
}

#[test]
fn a_program_that_does_not_read_times_out_in_doubt_and_one_that_was_sent_nothing_does_not() {
    for (room, outcome) in [(1, "TimedOut unknown"), (0, "TimedOut")] {
        let (mut rig, _) = working(quick());
        rig.stall(20_000);
        rig.jam(room, 20_000);
        let ops = [rig.interrupt(None).unwrap(), rig.interrupt(None).unwrap()];
        rig.cancel(ops[1]);
        assert!(rig.outcome(ops[1]).starts_with("Cancelled"));
        rig.ends_after(ops[0], TIMEOUT, outcome);
    }
}

#[test]
fn an_unknown_screen_is_not_ready_unless_the_key_is_out() {
    let mut rig = agent();
    rig.show(Reading::default());
    let op = rig.interrupt(None).unwrap();
    rig.ends_after(op, 250, "NotReady");

    for is_at_dialog in [false, true] {
        let mut rig = agent();
        rig.show(if is_at_dialog {
            crate::display::asking(crate::program::Dialog { id: 1, selected: 0 })
        } else {
            busy()
        });
        rig.pass(100);
        let op = rig.interrupt(None).unwrap();
        rig.show(Reading::default());
        rig.pass(if is_at_dialog { 200 } else { 1000 });
        rig.show(idle(""));
        rig.ends(op, "Stopped");
    }
}

#[test]
fn a_dialog_is_cancelled_once_and_one_with_no_cancel_key_is_not_ready() {
    let mut rig = agent();
    rig.open_dialog();
    rig.stall(1000);
    let ops = [rig.interrupt(None).unwrap(), rig.interrupt(None).unwrap()];
    rig.pass(99);
    assert_eq!(rig.sent(), "");
    rig.pass(500);
    rig.cancel(ops[1]);
    assert_eq!(rig.outcome(ops[1]), "Cancelled unknown");
    rig.ends(ops[0], "Stopped");
    assert_eq!(rig.sent(), CANCEL);

    rig.show(screen(Activity::Waiting(WaitReason::Question), ""));
    let op = rig.interrupt(None).unwrap();
    assert_eq!(rig.outcome(op), "NotReady");
}

#[test]
fn work_that_goes_on_after_a_cancelled_dialog_is_interrupted_after_a_pause() {
    let (mut rig, _) = working(quick());
    rig.open_dialog();
    rig.pass(100);
    rig.interrupt(None).unwrap();
    rig.show(busy());
    rig.pass(999);
    assert_eq!(rig.sent(), CANCEL);
    rig.pass(1);
    assert_eq!(rig.sent(), INTERRUPT);
}

#[test]
fn a_turn_whose_enter_is_out_is_the_one_to_stop() {
    let mut rig = running(Traits { work_lag: 100, ..quick() });
    let submission = rig.before_enter();
    rig.stall(500);
    rig.return_from_hook(submission, true);
    let op = rig.interrupt(None).unwrap();
    rig.ends_after(op, 500 + 100 + 150, "Stopped");
    assert_eq!(rig.outcome(submission), "Accepted");
}

#[test]
fn a_turn_that_ends_by_itself_was_not_stopped() {
    let mut rig = agent();
    rig.accept("go");
    rig.pass(1000);
    let op = rig.interrupt(None).unwrap();
    rig.ends_after(op, 150, "NothingToStop");
}

#[test]
fn a_prompt_that_comes_back_is_withdrawn_unless_a_person_has_typed() {
    for (keys, left) in [("", ""), ("\x0e", "go")] {
        let (mut rig, _) = working(Traits { restores_prompt: true, ..quick() });
        let op = rig.interrupt(None).unwrap();
        rig.type_keys(keys);
        rig.pass(100);
        rig.stall(100);
        rig.ends_after(op, if left.is_empty() { 100 } else { 50 }, "Stopped");
        assert_eq!(rig.composer(), left);
    }
}

#[test]
fn a_draft_that_reads_like_the_prompt_survives_an_interrupt() {
    for is_drawn in [true, false] {
        let mut rig = agent();
        rig.accept("GO");
        rig.type_keys("GO");
        if is_drawn {
            rig.pass(100);
        }
        let op = rig.interrupt(None).unwrap();
        rig.ends(op, "Stopped");
        assert_eq!(rig.composer(), "GO");
    }
}

#[test]
fn a_holder_in_trouble_or_a_failing_write_fails_an_interrupt() {
    for (health, outcome) in [(Health::Offline, "Offline"), (Health::ProbeFailed, "NotReady"), (Health::Good, "Io")] {
        let (mut rig, _) = working(quick());
        rig.jam(0, 10);
        let op = rig.interrupt(None).unwrap();
        rig.fail_write_after(0);
        rig.set_health(health);
        rig.ends(op, outcome);
    }
}

#[test]
fn each_new_wait_is_cancelled_anew() {
    let dialog = |id| crate::display::asking(crate::program::Dialog { id, selected: 0 });
    let unfinished = Reading { dialog: None, ..dialog(0) };
    let stories = [[dialog(1), dialog(2), dialog(2)], [unfinished.clone(), idle(""), unfinished.clone()]];
    for readings in stories.into_iter().chain([[unfinished.clone(), busy(), unfinished]]) {
        let mut rig = agent();
        let [first, between, second] = readings;
        for reading in [first, second] {
            rig.show(reading);
            let op = rig.interrupt(None).unwrap();
            rig.pass(1000);
            rig.cancel(op);
            assert_eq!(rig.sent(), CANCEL);
            rig.show(between.clone());
        }
    }
}

#[test]
fn a_dialog_that_was_cancelled_before_the_turn_does_not_delay_its_interrupt() {
    let mut rig = agent();
    rig.open_dialog();
    let op = rig.interrupt(None).unwrap();
    rig.ends(op, "Stopped");
    rig.show(busy());
    rig.interrupt(None).unwrap();
    assert_eq!(rig.sent(), [CANCEL, INTERRUPT].concat());
}

#[test]
fn a_held_key_that_spells_the_prompt_is_not_taken_for_one_that_came_back() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.stall(100);
    rig.return_from_hook(op, true);
    rig.type_keys("go");
    rig.program.begin_work(rig.now, 2000, Vec::new());
    rig.pass(0);
    let op = rig.interrupt(None).unwrap();
    rig.ends(op, "Stopped");
    assert_eq!(rig.composer(), "go");
}

#[test]
fn a_shell_gets_time_to_start_its_command() {
    let mut rig = of_species(Species::Shell);
    rig.accept("go");
    rig.sent();
    rig.interrupt(None).unwrap();
    rig.pass(99);
    assert_eq!(rig.sent(), "");
    rig.pass(1);
    assert_eq!(rig.sent(), "\x07");
}

#[test]
fn a_prompt_that_is_sent_again_is_not_taken_for_one_that_came_back() {
    let mut rig = agent();
    rig.accept("go");
    let op = rig.interrupt(None).unwrap();
    rig.ends(op, "Stopped");
    let op = rig.before_enter();
    rig.return_from_hook(op, true);
    rig.ends(op, "Accepted");
    assert_eq!(rig.sent(), "\r");
}

#[test]
fn a_flood_that_is_never_caught_up_with_is_interrupted_once_the_terminal_has_room() {
    for (jam, time) in [(0, 500), (700, 700)] {
        let (mut rig, _) = working(quick());
        rig.jam(0, jam);
        rig.type_keys("\x1b[I");
        (rig.display.pinned, rig.display.torn) = (true, Some(Tear::Flood));
        rig.interrupt(None).unwrap();
        rig.pass(time - 1);
        assert!(!rig.sent().contains('\x07'));
        rig.pass(1);
        assert!(rig.sent().ends_with('\x07'));
    }
}

#[test]
fn a_key_that_settled_long_ago_does_not_keep_a_prompt_that_comes_back() {
    let (mut rig, _) = working(Traits { restores_prompt: true, ..quick() });
    rig.type_keys("\x0e");
    rig.pass(1000);
    let op = rig.interrupt(None).unwrap();
    rig.ends(op, "Stopped");
    assert_eq!(rig.composer(), "");
}

#[test]
fn a_prompt_that_comes_back_and_goes_again_is_gone() {
    let (mut rig, _) = working(quick());
    let op = rig.interrupt(None).unwrap();
    rig.show(idle(""));
    rig.pass(149);
    rig.jam(0, 100);
    rig.type_keys("\x1b[I");
    rig.show(idle("go"));
    rig.pass(50);
    rig.show(idle(""));
    rig.ends(op, "Stopped");
    assert!(!rig.snapshot().isolated);
}

#[test]
fn an_interactive_program_that_exits_was_not_stopped() {
    let (mut rig, _) = working(quick());
    let op = rig.interrupt(None).unwrap();
    rig.die();
    assert!(rig.checker.results[&op].is_err());
}

#[test]
fn the_prompt_of_a_turn_that_showed_work_late_is_withdrawn_too() {
    let (mut rig, _) = working(Traits { restores_prompt: true, work_lag: 100, ..quick() });
    let op = rig.interrupt(None).unwrap();
    rig.ends(op, "Stopped");
    assert_eq!(rig.composer(), "");
}

#[test]
fn a_dialog_that_has_just_replaced_another_is_cancelled_once() {
    let mut rig = agent();
    rig.open_dialog();
    rig.pass(100);
    rig.stall(5000);
    rig.program.dialog = None;
    rig.open_dialog();
    rig.interrupt(None).unwrap();
    rig.pass(2000);
    assert_eq!(rig.sent(), CANCEL);
}
