//! The terminal's answers to the program's queries.

use super::*;

const ANSWER: &str = "\x1b[1;1R";

#[test]
fn an_answer_passes_held_input_and_waiting_writes_but_not_a_part_written_one() {
    let mut rig = agent();
    rig.jam(1, 100);
    rig.type_keys("AB");
    rig.type_keys("C");
    rig.query(ANSWER.as_bytes());
    rig.pass(100);
    assert_eq!(rig.sent(), format!("AB{ANSWER}C"));

    let mut rig = agent();
    rig.before_enter();
    rig.type_keys("\x1b[I");
    rig.query(ANSWER.as_bytes());
    assert_eq!(rig.sent(), ANSWER);
}

#[test]
fn an_answer_waits_for_the_end_of_a_paste() {
    let mut rig = agent();
    rig.type_keys("\x1b[200~A");
    rig.query(ANSWER.as_bytes());
    rig.pass(2000);
    rig.type_keys("B");
    rig.pass(2000);
    rig.type_keys("\x1b[201~");
    assert_eq!(rig.sent(), pasted("AB") + ANSWER);
}

#[test]
fn a_paste_that_is_never_closed_holds_answers_back_only_for_a_time() {
    let mut rig = agent();
    rig.type_keys(&(pasted("") + "\x1b[200~"));
    rig.sent();
    rig.query(ANSWER.as_bytes());
    rig.pass(2399);
    assert_eq!(rig.sent(), "");
    rig.pass(1);
    assert_eq!(rig.sent(), ANSWER);
}

#[test]
fn answers_that_cannot_go_are_capped_and_grow_stale() {
    for (room, time, sent) in [(0, 4999, 16 * 1024), (0, 5000, 0), (1, 5000, 1024)] {
        let mut rig = agent();
        rig.jam(room, time);
        (0..20).for_each(|_| rig.query(&[0; 1024]));
        rig.pass(time);
        assert_eq!(rig.sent().len(), sent);
    }
    let mut rig = agent();
    rig.query(&[0; 20_000]);
    assert_eq!(rig.sent().len(), 20_000);
}

#[test]
fn a_shell_between_prompts_is_answered_only_if_no_prompt_follows() {
    for (has_prompt, prompts, time) in [(true, false, 0), (false, false, 50), (false, true, 50)] {
        let mut rig = of_species(Species::Shell);
        rig.modes.bracketed_paste = has_prompt;
        rig.query(ANSWER.as_bytes());
        rig.pass(time.max(1) - 1);
        assert_eq!(rig.core.has_answers(), !has_prompt);
        rig.core.answer_queries(rig.now, b"", prompts, rig.tty);
        rig.tty.foreground = Some(2);
        rig.pass(1);
        assert_eq!((rig.sent().is_empty(), rig.core.has_answers()), (prompts, false));
    }
}

#[test]
fn no_answer_goes_to_another_than_the_asker() {
    let mut rig = agent();
    rig.jam(0, 100);
    rig.query(ANSWER.as_bytes());
    rig.leave();
    rig.pass(100);
    assert_eq!(rig.sent(), "");

    let cases = [(Species::Shell, true, true), (Species::Shell, false, true), (Species::Shell, true, false)];
    for (species, prompted, is_leader) in cases.into_iter().chain([(Species::Agent, true, true)]) {
        let mut rig = of_species(species);
        rig.tty.leader_in_foreground = Some(is_leader);
        rig.core.answer_queries(rig.now, ANSWER.as_bytes(), prompted, rig.tty);
        rig.pass(50);
        assert_eq!(rig.sent().is_empty(), species == Species::Shell && prompted && is_leader);
    }
}

#[test]
fn answers_keep_their_order_and_outlast_a_full_terminal() {
    let mut rig = agent();
    rig.jam(0, 10);
    ["\x1b[1R", "\x1b[2R"]
        .iter()
        .for_each(|answer| rig.core.answer_queries(rig.now, answer.as_bytes(), false, rig.tty));
    rig.pass(10);
    assert_eq!(rig.sent(), "\x1b[1R\x1b[2R");
}

#[test]
fn an_answer_waits_while_the_kernel_edits_lines() {
    let mut rig = agent();
    rig.tty.canonical_limit = Some(4095);
    rig.query(ANSWER.as_bytes());
    rig.pass(100);
    rig.tty.canonical_limit = None;
    rig.pass(9);
    assert_eq!(rig.sent(), "");
    rig.pass(1);
    assert_eq!(rig.sent(), ANSWER);
}

#[test]
fn two_answers_go_in_order_and_then_nothing_is_polled() {
    let mut rig = agent();
    ["\x1b[1R", "\x1b[2R"].iter().for_each(|it| rig.core.answer_queries(rig.now, it.as_bytes(), false, rig.tty));
    rig.tty.canonical_limit = Some(4095);
    rig.pump();
    rig.refresh();
    assert_eq!((rig.sent(), rig.core.deadline()), ("\x1b[1R\x1b[2R".into(), None));
}

#[test]
fn a_line_editor_that_starts_afresh_has_no_open_paste() {
    for restarts in [false, true] {
        let mut rig = agent();
        rig.type_keys("\x1b[200~");
        rig.core.output(rig.now, 8, ptyfence::screen::Modes { bracketed_paste: !restarts, ..rig.modes });
        rig.core.output(rig.now, 8, rig.modes);
        rig.core.answer_queries(rig.now, b"\x1b[0n", false, rig.tty);
        assert_eq!(rig.core.transmit().is_some(), restarts);
    }
}
