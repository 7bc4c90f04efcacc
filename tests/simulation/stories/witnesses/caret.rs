//! The probe of the caret, which asks a line editor whether a guessed line is empty.
//!
//! A caret that stays put for Right or the second Left is given the line's 300 ms. Otherwise it must rest for the 220 ms
//! that a key has to draw.

use ptyfence::transport::Health;
use ptyfence::{Size, WhenBusy};

use super::scene::profile;
use super::*;
use crate::driver::runtime;
use crate::stories::pasted;

/// Left has just gone out, with the caret in column 2.
#[track_caller]
fn after_left() -> Scene {
    let mut scene = showing(guessed(2, true));
    assert_eq!(scene.next_input(), (0, LEFT.into()));
    scene
}

/// Left has not moved the caret, and Right has just gone out.
#[track_caller]
fn after_right() -> Scene {
    let mut scene = after_left();
    assert_eq!(scene.next_input(), (220, RIGHT.into()));
    scene
}

/// Right has not moved the caret either, and the second Left has just gone out.
#[track_caller]
fn after_second_left() -> Scene {
    let mut scene = after_right();
    assert_eq!(scene.next_input(), (300, LEFT.into()));
    scene
}

/// The probe writes `keys` and no more, and proves nothing.
#[track_caller]
fn ends_without_proof(mut scene: Scene, keys: &str) {
    assert_eq!((scene.all_input().as_str(), scene.empty_lines.len()), (keys, 0));
}

fn note_input(scene: &mut Scene) {
    scene.core.note_input(scene.now, runtime(0)).unwrap();
}

#[test]
fn a_caret_that_stays_put_for_left_and_right_proves_the_line_empty_once() {
    let mut scene = after_second_left();
    scene.pass(299);
    assert_eq!(scene.empty_lines, []);
    scene.pass(1);
    assert_eq!(scene.empty_lines, [column(2)]);
    // Only the profile's next reading makes the line ready.
    assert_eq!((scene.all_input().as_str(), scene.empty_lines.len(), scene.snapshot().ready), ("", 1, false));
}

#[test]
fn a_line_is_probed_again_only_if_its_caret_is_in_another_column() {
    for (cursor, keys) in [(Position { line: 1, col: 2 }, String::new()), (column(3), [LEFT, RIGHT, LEFT].concat())] {
        let mut scene = after_right();
        scene.all_input();
        let mut reading = guessed(2, true);
        reading.unproven_line.as_mut().unwrap().cursor = cursor;
        scene.show(reading);
        assert_eq!(scene.all_input(), keys);
    }
}

#[test]
fn a_submission_waits_for_the_probe_and_goes_only_to_a_proven_line() {
    let mut scene = after_left();
    let op = scene.submit("go", WhenBusy::Refuse);
    assert_eq!(scene.result(op), (820, "ComposerNotEmpty".into()));
    assert_eq!(scene.all_input(), [RIGHT, LEFT].concat());

    let mut scene = after_second_left();
    scene.submit("go", WhenBusy::Refuse);
    scene.on_empty_line = Some(line(PromptEvidence::Probed, ""));
    assert_eq!(scene.next_input(), (300, pasted("go")));
}

#[test]
fn a_caret_that_left_has_moved_is_put_back() {
    // A cursor that goes forward was still drawing earlier keys.
    for moved_to in [1, 5] {
        let mut scene = after_left();
        scene.pass(10);
        scene.show(guessed(moved_to, false));
        assert_eq!(scene.next_input(), (220, RIGHT.into()));
        scene.show(guessed(2, true));
        scene.press("A");
        assert_eq!(scene.next_input(), (220, "A".into()));
        assert_eq!(scene.empty_lines, []);
    }
}

#[test]
fn a_caret_that_right_has_moved_is_put_back() {
    let mut scene = after_right();
    scene.show(guessed(3, false));
    assert_eq!(scene.next_input(), (220, LEFT.into()));
    scene.show(guessed(2, true));
    ends_without_proof(scene, "");
}

#[test]
fn an_editor_that_gets_to_every_key_late_still_shows_its_draft() {
    let mut scene = after_second_left();
    scene.pass(299);
    scene.show(guessed(1, false));
    ends_without_proof(scene, RIGHT);
}

#[test]
fn output_that_leaves_the_cursor_alone_does_not_prolong_a_probe() {
    let mut scene = after_second_left();
    for _ in 0..3 {
        scene.show(guessed(2, true));
        scene.pass(100);
    }
    assert_eq!(scene.empty_lines, [column(2)]);
}

#[test]
fn a_line_that_changed_during_a_probe_is_probed_with_no_further_output() {
    let mut scene = after_left();
    scene.show(guessed(5, true));
    assert_eq!(scene.all_input(), [RIGHT, LEFT, RIGHT, LEFT].concat());
}

#[test]
fn a_left_that_shows_late_is_undone_by_the_right_behind_it() {
    let mut scene = after_right();
    scene.show(guessed(1, false));
    ends_without_proof(scene, "");
}

#[test]
fn a_caret_that_does_not_come_back_is_waited_for_and_gets_no_further_key() {
    let mut scene = after_left();
    scene.show(guessed(1, false));
    assert_eq!(scene.next_input().1, RIGHT);
    scene.press("A");
    assert_eq!(scene.next_input(), (300, "A".into()));
    ends_without_proof(scene, "");
}

#[test]
fn a_cursor_that_a_repaint_moves_for_a_moment_has_not_moved() {
    let mut scene = Scene::new(PLAIN);
    // An instant echo brings the time that a key has to draw down to 20 ms.
    scene.press("A");
    scene.show(idle("A"));
    scene.pass(5000);
    scene.show(guessed(2, true));
    scene.sent.clear();
    scene.show(guessed(0, false));
    scene.pass(49);
    scene.show(guessed(2, true));
    assert_eq!(scene.next_input(), (50, RIGHT.into()));
    scene.show(guessed(3, false));
    assert_eq!(scene.next_input(), (50, LEFT.into()));
}

#[test]
fn a_persons_keys_and_resizes_wait_for_the_probe_and_then_go_once_and_in_order() {
    let mut scene = after_left();
    scene.on_empty_line = Some(line(PromptEvidence::Probed, ""));
    let first = scene.write("A");
    scene.core.resize(scene.now, runtime(0), Size::new(50, 20)).unwrap();
    assert_eq!(scene.next_input(), (220, RIGHT.into()));
    assert_eq!(scene.next_input(), (300, LEFT.into()));
    let second = scene.write("B");
    scene.pass(299);
    assert_eq!((scene.sent.as_str(), scene.resizes), ("", 0));
    scene.pass(1);
    assert_eq!((scene.sent.as_str(), scene.resizes, scene.empty_lines.len()), ("AB", 1, 1));
    assert_eq!([first, second].map(|op| scene.result(op).1), ["Done"; 2]);
    assert_eq!(scene.all_input(), "AB");
}

#[test]
fn a_probe_begins_only_at_an_idle_editor_in_raw_mode_that_nobody_else_can_type_into() {
    let obstacles: [(Act, Act); 6] = [
        (|scene| scene.is_canonical = true, |scene| scene.is_canonical = false),
        (|scene| scene.is_behind = true, |scene| scene.is_behind = false),
        (|scene| scene.unread_input = 1, |scene| scene.unread_input = 0),
        (|scene| scene.health = Health::Unfenced, |scene| scene.health = Health::Good),
        (|scene| scene.health = Health::Checking, |scene| scene.health = Health::Good),
        (|scene| scene.host_reports(Status::Working), |scene| scene.host_reports(Status::Idle)),
    ];
    for (number, (raise, remove)) in obstacles.into_iter().enumerate() {
        let mut scene = Scene::new(PLAIN);
        raise(&mut scene);
        scene.show(guessed(2, true));
        scene.pass(1000);
        assert_eq!(scene.sent, "", "obstacle {number}");
        remove(&mut scene);
        scene.look();
        assert_eq!(scene.next_input().1, LEFT, "obstacle {number}");
    }
}

#[test]
fn a_line_that_may_not_be_probed_gets_no_key() {
    ends_without_proof(showing(guessed(2, false)), "");

    let mut scene = after_left();
    scene.show(guessed(2, false));
    ends_without_proof(scene, "");

    for mut scene in [after_right(), after_second_left()] {
        scene.show(guessed(2, false));
        ends_without_proof(scene, "");
    }
}

#[test]
fn a_submissions_text_is_not_probed_until_it_is_being_withdrawn() {
    let mut scene = Scene::new(PLAIN);
    scene.submit("go", WhenBusy::Refuse);
    assert!(scene.next_input().1.contains("go"));
    scene.show(guessed(4, true));
    assert_eq!(scene.next_input(), (2000, LEFT.into()));
}

#[test]
fn a_person_who_is_typing_is_held_up_only_for_a_call_that_needs_the_answer() {
    let calls: [(Act, u128); 3] = [
        (|_| {}, 1000),
        (|scene| _ = scene.submit("go", WhenBusy::Refuse), 220),
        (|scene| _ = scene.clear_composer(), 220),
    ];
    for (call, wait) in calls {
        let mut scene = showing(guessed(3, false));
        scene.press("\x08");
        scene.sent.clear();
        scene.show(guessed(2, true));
        call(&mut scene);
        assert_eq!(scene.next_input(), (wait, LEFT.into()));
    }
}

#[test]
fn a_probe_presses_nothing_more_once_the_editor_no_longer_has_the_keys_to_itself() {
    let changes: [Act; 3] =
        [|scene| scene.foreground = 2, |scene| scene.is_canonical = true, |scene| scene.health = Health::Unfenced];
    for change in changes {
        for mut scene in [after_left(), after_right(), after_second_left()] {
            scene.press("A");
            change(&mut scene);
            scene.show(guessed(1, false));
            assert_eq!(scene.next_input(), (250, "A".into()));
            ends_without_proof(scene, "");
        }
    }
}

#[test]
fn an_editor_that_gave_up_the_terminal_for_a_moment_gets_its_caret_back_and_proves_nothing() {
    for (caret, keys) in [(3, LEFT), (2, "")] {
        let mut scene = after_right();
        scene.is_canonical = true;
        scene.look();
        scene.pass(249);
        scene.is_canonical = false;
        scene.show(guessed(caret, caret == 2));
        ends_without_proof(scene, keys);
    }
}

#[test]
fn a_probe_that_other_input_or_a_new_profile_has_spoiled_proves_nothing_and_is_made_again() {
    let spoilers: [Act; 2] =
        [note_input, |scene| scene.core.set_profile(scene.now, runtime(0), profile(PLAIN)).unwrap()];
    for spoil in spoilers {
        for mut scene in [after_left(), after_right(), after_second_left()] {
            spoil(&mut scene);
            assert_eq!((scene.next_input().1.as_str(), scene.empty_lines.len()), (LEFT, 0));
            assert_eq!((scene.all_input(), scene.empty_lines.len()), ([RIGHT, LEFT].concat(), 1));
        }
    }
}

#[test]
fn a_spoiled_probe_still_puts_the_caret_back() {
    let mut scene = after_left();
    note_input(&mut scene);
    scene.show(guessed(1, false));
    ends_without_proof(scene, RIGHT);
}

#[test]
fn a_key_has_its_time_only_once_the_editor_has_read_it() {
    let mut scene = after_second_left();
    scene.unread_input = 3;
    scene.pass(2000);
    scene.look();
    scene.unread_input = 0;
    scene.pass(299);
    assert_eq!(scene.empty_lines, []);
    scene.pass(1);
    assert_eq!(scene.empty_lines, [column(2)]);
}

#[test]
fn a_probe_gives_the_input_back_at_its_deadline() {
    let stalls: [Act; 2] = [|scene| scene.unread_input = 3, |scene| scene.is_behind = true];
    for stall in stalls {
        let mut scene = after_left();
        stall(&mut scene);
        scene.press("A");
        // The line's 300 ms for each of three keys, and the 5 s of a withdrawal.
        assert_eq!(scene.next_input(), (5900, "A".into()));
        ends_without_proof(scene, "");
    }
}

#[test]
fn a_probe_outlasts_a_torn_frame() {
    let mut scene = after_left();
    scene.show(Reading::default());
    scene.pass(249);
    scene.show(guessed(1, false));
    assert_eq!(scene.next_input(), (220, RIGHT.into()));
}

#[test]
fn a_key_that_took_the_caret_out_of_the_known_line_is_taken_back_once() {
    for (mut scene, back) in [(after_left(), RIGHT), (after_right(), LEFT), (after_second_left(), RIGHT)] {
        scene.press("A");
        scene.show(Reading::default());
        assert_eq!(scene.next_input(), (250, [back, "A"].concat()));
        ends_without_proof(scene, "");
    }
}

#[test]
fn a_line_that_has_given_way_to_work_or_a_dialog_gets_no_key() {
    for reading in [working("", ""), dialog()] {
        let mut scene = after_left();
        scene.show(reading);
        ends_without_proof(scene, "");
    }
}

#[test]
fn a_caret_that_has_moved_is_put_back_at_the_deadline_unless_the_frame_is_old() {
    for (is_behind, keys) in [(false, RIGHT), (true, "")] {
        let mut scene = after_left();
        (scene.unread_input, scene.is_behind) = (1, is_behind);
        scene.show(guessed(1, false));
        scene.pass(5899);
        assert_eq!(scene.sent, "");
        ends_without_proof(scene, keys);
    }
}

#[test]
fn a_key_that_met_a_full_terminal_is_not_taken_for_one_that_moved_nothing() {
    let mut scene = Scene::new(PLAIN);
    scene.fill_terminal();
    scene.show(guessed(2, true));
    scene.pass(1000);
    scene.make_room();
    assert_eq!(scene.next_input(), (0, LEFT.into()));

    scene.fill_terminal();
    scene.pass(1000);
    scene.make_room();
    assert_eq!((scene.next_input(), scene.empty_lines.len()), ((0, RIGHT.into()), 0));
    scene.pass(600);
    assert_eq!(scene.empty_lines, [column(2)]);
}

#[test]
fn a_key_whose_write_fails_ends_the_probe_and_is_not_tried_again() {
    let mut scene = Scene::new(PLAIN);
    scene.next_write_error = Some(std::io::ErrorKind::Other);
    scene.show(guessed(2, true));
    ends_without_proof(scene, "");

    let mut scene = after_left();
    scene.next_write_error = Some(std::io::ErrorKind::Other);
    ends_without_proof(scene, "");
}
