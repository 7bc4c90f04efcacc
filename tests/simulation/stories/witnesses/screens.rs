//! What ends a turn, and which text is its own, where the screen is the only witness.

use super::*;

/// A screen that holds an earlier turn.
fn after_a_turn(last_frame: Reading) -> Scene {
    let mut scene = Scene::new(SIGNS);
    scene.ask("one", working("one", ""));
    scene.play([working("one", "first"), last_frame]);
    scene.end();
    scene.pass(5000);
    scene
}

#[test]
fn the_end_of_a_busy_sign_ends_a_turn_only_if_the_sign_stayed_beside_the_reply() {
    let lost = [working("go", ""), quiet("go", "a"), quiet("go", "ab")];
    for (keys, frames, outcome) in [
        (SIGNS, &[working("go", "a"), quiet("go", "ab")][..], "150: Finished by Inferred with the screen"),
        (SIGNS, &[working("go", ""), quiet("go", "")], "150: Finished by Inferred with the screen"),
        (SIGNS, &lost[..2], "3000: Finished by Inferred with the screen"),
        (SIGNS, &lost, "still unknown"),
        (SIGNS, &[working("go", "a"), quiet("go", "ab"), quiet("go", "abc")], "still unknown"),
        (
            SIGNS,
            &[working("go", "a"), working("go", "ab"), working("go", "abc"), quiet("go", "abc")],
            "150: Finished by Inferred with the screen",
        ),
        (PLAIN, &lost, "150: Finished by Inferred with the screen"),
        (FILE, &[working("go", "a"), quiet("go", "ab")], "still unknown"),
    ] {
        let mut scene = Scene::new(keys);
        scene.ask("go", quiet("go", ""));
        scene.play(frames.to_vec());
        assert_eq!(scene.end(), outcome);
    }
}

#[test]
fn a_growing_reply_is_work_and_a_still_one_is_in_doubt_until_it_is_closed() {
    let mut scene = Scene::new(SIGNS);
    scene.ask("go", quiet("go", ""));
    scene.play([quiet("go", "a"), quiet("go", "ab"), quiet("go", "abc")]);
    scene.pass(2000);
    // Its start has scrolled away, which is no growth.
    scene.show(quiet("go", "bc"));
    scene.pass(999);
    assert_eq!((scene.state(), scene.snapshot().state_origin), (RunState::Responding, Origin::Screen));
    scene.pass(1);
    assert_eq!(scene.state(), RunState::Unknown);
    let op = scene.submit("early", ptyfence::WhenBusy::Refuse);
    assert_eq!(scene.result(op), (0, "NotReady".into()));
    scene.show(done("go", "bcd"));
    assert_eq!(scene.end(), "150: Finished by Screen with the screen");
}

#[test]
fn a_command_needs_no_evidence() {
    for keys in [SIGNS, FILE] {
        let mut scene = Scene::new(keys);
        scene.ask("/help", quiet("/help", ""));
        scene.play([quiet("/help", "a"), quiet("/help", "ab")]);
        assert_eq!(scene.end(), "3000: Finished by Inferred with the output \"\"");
    }
}

#[test]
fn a_sign_of_rest_counts_once_it_has_been_seen_to_go() {
    let mut scene = Scene::new(FILE);
    scene.is_local = false;
    scene.ask("one", at_rest(quiet("one", "")));
    scene.play([dialog(), at_rest(quiet("one", "first")), at_rest(quiet("one", "first words"))]);
    assert_eq!(scene.end(), "still unknown");
    scene.play([quiet("one", "first words"), at_rest(quiet("one", "first words"))]);
    assert_eq!(scene.end(), "0: Finished by Screen with the screen");

    scene.ask("two", at_rest(quiet("two", "")));
    assert_eq!(scene.end(), "still unknown");
    scene.show(at_rest(quiet("two", "second")));
    assert_eq!(scene.end(), "150: Finished by Screen with the screen");

    scene.ask("three", quiet("three", "third"));
    assert_eq!(scene.end(), "still unknown");
}

#[test]
fn an_earlier_turns_rows_neither_end_the_next_nor_are_its_reply() {
    let earlier = || with_error(FailureKind::Other, "Error", done("one", "first"));
    for (frame, outcome) in [
        (earlier(), "150: Finished by Inferred with nothing"),
        (done("", "first"), "150: Finished by Inferred with nothing"),
        (done("one", "first and more"), "150: Finished by Screen with the screen after first"),
        (done("two", "first"), "150: Finished by Screen with the screen"),
        (done("", "all new"), "150: Finished by Screen with the screen"),
        (with_error(FailureKind::Other, "Error", done("two", "")), "150: Failed by Screen with the screen"),
        (with_error(FailureKind::Other, "Error 2", done("one", "first")), "150: Failed by Screen with nothing"),
    ] {
        let mut scene = after_a_turn(earlier());
        scene.play([Reading { activity: Activity::Thinking, ..earlier() }, frame]);
        assert_eq!(scene.end(), outcome);
    }
}

#[test]
fn the_same_prompt_with_the_same_reply_is_a_turn_of_its_own() {
    let mut scene = after_a_turn(done("one", "first"));
    scene.ask("one", done("one", "first"));
    assert_eq!(scene.end(), "150: Finished by Screen with the screen");

    let mut scene = after_a_turn(done("one", "first"));
    scene.press("one\r");
    scene.play([working("one", ""), working("", "first"), done("", "first")]);
    assert_eq!(scene.end(), "150: Finished by Screen with the screen");
}

#[test]
fn an_echo_that_a_taller_window_shows_again_is_not_a_new_one() {
    let mut scene = after_a_turn(done("", "first"));
    scene.play([Reading { activity: Activity::Thinking, ..done("one", "first") }, done("one", "first")]);
    assert_eq!(scene.end(), "150: Finished by Inferred with nothing");
}

#[test]
fn a_prompt_that_comes_back_has_failed_and_is_withdrawn() {
    let mut scene = after_a_turn(done("one", "first"));
    scene.ask("two", working("two", ""));
    scene.show(with_draft("two", done("one", "first")));
    assert_eq!(scene.end(), "150: Failed by Screen with nothing");
    scene.pass(100);
    assert_eq!(scene.sent, "\x15");
}

#[test]
fn a_draft_is_not_a_prompt_that_has_come_back() {
    for (keys, draft) in [("two", "two"), ("", "other words")] {
        let mut scene = Scene::new(SIGNS);
        scene.ask("two", working("two", ""));
        scene.press(keys);
        scene.show(with_draft(draft, done("two", "second")));
        assert_eq!(scene.end(), "150: Finished by Screen with the screen");
        scene.pass(100);
        assert_eq!(scene.sent, keys);
    }
}

#[test]
fn a_turn_that_stands_still_after_its_dialog_was_dropped_there() {
    for (frames, outcome) in [
        (vec![quiet("go", "")], "3000: Finished by Inferred with the screen"),
        (
            vec![working("go", ""), working("go", ""), working("go", ""), working("go", ""), quiet("go", "")],
            "still unknown",
        ),
    ] {
        let mut scene = Scene::new(FILE);
        scene.ask("go", working("go", ""));
        scene.show(crate::display::asking(crate::program::Dialog { id: 1, selected: 0 }));
        scene.play(frames);
        assert_eq!(scene.end(), outcome);
    }
}

#[test]
fn a_report_of_an_end_is_of_the_last_turn_if_the_reply_goes_on_growing() {
    for (delay, frame, outcome) in [
        (100, quiet("go", "ab"), "150: Finished by Reported with the screen"),
        (140, done("go", "ab"), "150: Finished by Reported with the screen"),
    ] {
        let mut scene = Scene::new(SIGNS);
        scene.ask("go", working("go", ""));
        scene.show(quiet("go", "a"));
        scene.host_reports(Status::Idle);
        assert_eq!(scene.state(), RunState::Idle);
        scene.pass(delay);
        scene.show(frame);
        assert_eq!(scene.end(), outcome);
    }
    let mut scene = Scene::new(SIGNS);
    scene.ask("go", working("go", ""));
    scene.show(quiet("go", "a"));
    scene.host_reports(Status::Idle);
    scene.play([quiet("go", "ab"), quiet("go", "abc"), quiet("go", "abcd")]);
    assert_eq!(scene.end(), "still unknown");
}

#[test]
fn a_report_of_work_begins_a_turn_even_if_the_next_comes_before_a_look() {
    let mut scene = Scene::new(SIGNS);
    scene.core.program_reported(scene.now, Status::Working);
    scene.program_reports(Status::Failed);
    assert_eq!(scene.end(), "150: Failed by Reported with the screen");
}

#[test]
fn a_line_that_is_taken_outdates_only_a_report_of_work_from_before_it_was_typed() {
    for (report_comes_first, is_standing) in [(true, false), (false, true)] {
        let mut scene = Scene::new(PLAIN);
        for is_first in [true, false] {
            if is_first == report_comes_first { scene.program_reports(Status::Working) } else { scene.press("ls\r") }
        }
        scene.show(idle(""));
        assert_eq!(scene.end(), "still thinking");
        let mut taken = idle("");
        taken.trail.lines_taken = 1;
        scene.show(taken);
        assert_eq!(scene.end() == "still thinking", is_standing);
    }
}

#[test]
fn what_the_screen_gains_between_turns_is_not_the_next_turns() {
    let later = [done("one", "first and a late row"), with_error(FailureKind::Other, "Error", done("one", "first"))];
    for frame in later {
        let mut scene = after_a_turn(done("one", "first"));
        scene.show(frame.clone());
        scene.play([Reading { activity: Activity::Thinking, ..frame.clone() }, frame]);
        assert_eq!(scene.end(), "150: Finished by Inferred with nothing");
    }
}

#[test]
fn what_it_gains_right_after_an_enter_or_under_a_draft_may_be() {
    let covers: [Act; 2] = [
        |scene| {
            scene.press("two\r");
            scene.show(done("two", "second"));
        },
        |scene| scene.show(with_draft("a draft", done("two", "second"))),
    ];
    for cover in covers {
        let mut scene = after_a_turn(done("one", "first"));
        cover(&mut scene);
        scene.play([Reading { activity: Activity::Thinking, ..done("two", "second") }, done("two", "second")]);
        assert_eq!(scene.end(), "150: Finished by Screen with the screen");
    }
}

#[test]
fn an_echo_with_nothing_under_it_is_new_only_if_the_last_one_was_answered() {
    for (earlier, later, reply) in [
        (quiet("one", "first"), working("one", ""), "the screen"),
        (done("one", ""), working("one", ""), "the screen"),
        (quiet("one", ""), working("one", ""), "nothing"),
        (done("one", "first"), Reading { activity: Activity::Thinking, ..done("one", "") }, "nothing"),
    ] {
        let mut scene = after_a_turn(earlier.clone());
        scene.play([later, earlier]);
        assert!(scene.end().ends_with(reply));
    }
}

#[test]
fn what_shows_around_a_dialog_does_not_make_an_earlier_reply_this_turns() {
    let mut scene = after_a_turn(done("one", "first"));
    scene.show(Reading { turn: done("", "part of another").turn, ..dialog() });
    scene.host_reports(Status::Working);
    assert!(matches!(scene.core.open_reply(), ptyfence::fence::ReplySource::Nothing));
}

#[test]
fn a_turn_with_no_evidence_is_not_in_doubt_before_it_has_had_time_to_start() {
    let mut scene = Scene::new(PLAIN);
    scene.ask("go", idle(""));
    scene.pass(2999);
    assert_eq!(scene.state(), RunState::Thinking);
    assert_eq!(scene.end(), "1: Finished by Inferred with the screen");
}

#[test]
fn work_of_nobodys_asking_needs_evidence_once_its_busy_sign_proves_dead() {
    let mut scene = Scene::new(SIGNS);
    scene.play([working("", ""), quiet("", "a"), quiet("", "ab")]);
    assert_eq!(scene.end(), "still unknown");
}

#[test]
fn an_unfamiliar_screen_in_a_turn_is_unknown() {
    let mut scene = Scene::new(SIGNS);
    scene.ask("go", working("go", ""));
    scene.show(Reading::default());
    assert_eq!(scene.end(), "still unknown");
}

#[test]
fn the_same_text_on_its_way_again_has_not_come_back() {
    let mut scene = Scene::new(SIGNS);
    scene.ask("go", working("go", ""));
    scene.submit("go", ptyfence::WhenBusy::Steer);
    scene.show(with_draft("go", done("go", "hi")));
    assert_eq!(scene.end(), "150: Finished by Screen with the screen");
}

#[test]
fn a_repeated_reply_beside_a_persons_draft_is_no_prompt_that_was_handed_back() {
    let mut scene = Scene::new(SIGNS);
    scene.show(done("one", "same"));
    scene.ask("two", working("two", ""));
    scene.press("mine");
    scene.show(with_draft("mine", done("two", "same")));
    assert_eq!(scene.end(), "150: Finished by Screen with the screen");
}

#[test]
fn the_earlier_reply_beside_a_draft_is_not_this_turns_unless_another_echo_is_above_it() {
    for echo in ["one", ""] {
        let mut scene = Scene::new(SIGNS);
        scene.show(done("one", "same"));
        scene.ask("one", working("one", ""));
        scene.press("mine");
        scene.show(with_draft("mine", done(echo, "same")));
        assert_eq!(scene.end(), "150: Finished by Inferred with nothing");
    }
}

#[test]
fn a_busy_sign_refuses_a_submission_though_the_host_reports_rest() {
    let mut scene = Scene::new(SIGNS);
    scene.ask("go", working("go", ""));
    scene.pass(1000);
    scene.host_reports(Status::Idle);
    let op = scene.submit("next", ptyfence::WhenBusy::default());
    assert_eq!(scene.result(op), (0, "NotReady".into()));
}
