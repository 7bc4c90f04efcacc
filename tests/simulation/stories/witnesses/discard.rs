//! `clear_composer` on a line that erasing could not be shown to empty, which is dropped for a fresh prompt.

use ptyfence::WaitReason;
use ptyfence::fence::Op;

use super::*;
use crate::driver::runtime;

fn unproven() -> Reading {
    with_discard(guessed(9, false))
}

fn continuation() -> Reading {
    with_discard(Reading { activity: Activity::Waiting(WaitReason::Continuation), ..Reading::default() })
}

/// The first Ctrl-C of a `clear_composer` has just gone out.
#[track_caller]
fn discarding(reading: Reading) -> (Scene, Op) {
    let mut scene = showing(reading);
    let op = scene.clear_composer();
    assert_eq!(scene.next_input(), (0, CTRL_C.into()));
    (scene, op)
}

#[test]
fn a_discarded_line_is_gone_once_a_proven_empty_one_has_lasted() {
    for reading in [unproven(), continuation(), with_discard(Reading::default())] {
        let (mut scene, op) = discarding(reading);
        scene.press("A");
        scene.pass(10);
        scene.show(line(PromptEvidence::Watched, ""));
        assert_eq!(scene.result(op), (220, "Done".into()));
        assert_eq!(scene.all_input(), "A");
    }
}

#[test]
fn a_line_is_discarded_at_most_twice_and_then_erased_or_left_to_the_person() {
    let (mut scene, op) = discarding(unproven());
    assert_eq!(scene.next_input(), (220, CTRL_C.into()));
    scene.press("A");
    assert_eq!(scene.result(op), (4780, "TimedOut".into()));
    assert_eq!((scene.all_input().as_str(), scene.snapshot().isolated), ("A", false));

    let draft = Reading { composer: line(PromptEvidence::Guessed, "ab").composer, ..unproven() };
    let (mut scene, op) = discarding(draft);
    assert_eq!([scene.next_input().1, scene.next_input().1], [CTRL_C, "\x15"]);
    scene.show(line(PromptEvidence::Probed, ""));
    assert_eq!(scene.result(op).1, "Done");
}

#[test]
fn the_keys_that_prepare_a_discard_go_first_and_once_and_do_not_count_as_one() {
    let mut scene = showing(Reading { before_discard: vec![ptyfence::Key::Right], ..unproven() });
    scene.clear_composer();
    let inputs = [(); 3].map(|()| scene.next_input());
    assert_eq!(inputs, [(0, RIGHT.into()), (220, CTRL_C.into()), (220, CTRL_C.into())]);
    assert_eq!(scene.all_input(), "");
}

#[test]
fn a_fresh_line_that_is_only_guessed_to_be_empty_is_no_success() {
    for (fresh, keys) in [(with_discard(guessed(2, false)), CTRL_C), (guessed(2, false), "")] {
        let (mut scene, op) = discarding(unproven());
        scene.show(fresh);
        assert_eq!((scene.result(op).1.as_str(), scene.all_input().as_str()), ("TimedOut", keys));
    }
}

#[test]
fn a_line_that_a_probe_proves_empty_is_not_discarded() {
    let mut scene = showing(with_discard(guessed(2, true)));
    scene.on_empty_line = Some(line(PromptEvidence::Probed, ""));
    scene.pass(600);
    assert_eq!(scene.all_input(), [LEFT, RIGHT, LEFT].concat());

    let (mut scene, op) = discarding(unproven());
    scene.on_empty_line = Some(line(PromptEvidence::Probed, ""));
    scene.show(with_discard(guessed(2, true)));
    assert_eq!((scene.result(op).1.as_str(), scene.all_input()), ("Done", [LEFT, RIGHT, LEFT].concat()));
}

#[test]
fn no_discard_goes_behind_unread_input() {
    let mut scene = showing(continuation());
    scene.unread_input = 1;
    let op = scene.clear_composer();
    assert_eq!((scene.result(op), scene.sent.as_str()), ((5000, "TimedOut".into()), ""));

    let (mut scene, op) = discarding(continuation());
    scene.unread_input = 1;
    assert_eq!((scene.result(op), scene.sent.as_str()), ((5000, "TimedOut".into()), ""));
}

#[test]
fn no_discard_goes_to_another_program_or_after_someone_elses_input() {
    let changes: [Act; 2] =
        [|scene| scene.foreground = 2, |scene| scene.core.note_input(scene.now, runtime(0)).unwrap()];
    for change in changes {
        let (mut scene, op) = discarding(unproven());
        change(&mut scene);
        assert_eq!((scene.result(op).1.as_str(), scene.all_input().as_str()), ("TimedOut", ""));
    }
}

#[test]
fn a_discard_that_met_a_full_terminal_does_not_count() {
    let mut scene = showing(unproven());
    scene.fill_terminal();
    scene.clear_composer();
    scene.pass(100);
    scene.make_room();
    assert_eq!(scene.all_input(), CTRL_C.repeat(2));
}

#[test]
fn an_adopted_line_is_discarded_only_when_the_host_asks() {
    let mut scene = Scene::unseen(PLAIN, true);
    scene.show(unproven());
    let key = scene.write("A");
    assert_eq!((scene.result(key).1.as_str(), scene.all_input().as_str()), ("InputIsolationRequired", ""));

    let op = scene.clear_composer();
    assert_eq!(scene.next_input(), (0, CTRL_C.into()));
    scene.show(line(PromptEvidence::Watched, ""));
    assert_eq!((scene.result(op).1.as_str(), scene.snapshot().isolated), ("Done", false));
}

#[test]
fn the_discards_for_a_swallowed_enter_also_wait_for_the_editor_to_draw() {
    let mut scene = Scene::new(PLAIN);
    scene.enter("go");
    scene.show(with_discard(idle("gone")));
    assert_eq!(scene.next_input().1, CTRL_C);
    assert_eq!(scene.next_input(), (20, CTRL_C.into()));
}
