//! Interrupts, by the host or by a person's key, and what they are said to have done.

use super::*;

#[test]
fn a_turn_with_no_busy_sign_gets_its_key_after_a_second() {
    let mut scene = in_a_recorded_turn(quiet("go", ""));
    let op = scene.interrupt();
    scene.pass(999);
    assert_eq!(scene.sent, "");
    scene.pass(1);
    assert_eq!(scene.sent, "\x07");
    scene.answer(0, "", RecordedEnd::Interrupted);
    assert_eq!(scene.result(op).1, "Stopped");
}

#[test]
fn a_turn_in_doubt_gets_its_key_unless_the_program_has_left() {
    for (keys, foreground, sent) in [("", 1, "\x07"), ("", 2, ""), ("shell = true\n", 2, "\x07")] {
        let mut scene = Scene::new(&format!("{keys}{FILE}"));
        scene.ask("go", quiet("go", ""));
        scene.foreground = foreground;
        scene.look();
        assert_eq!(scene.end(), "still unknown");
        let op = scene.interrupt();
        assert_eq!(scene.sent, sent);
        assert_eq!(scene.result(op).1, if sent.is_empty() { "NotReady" } else { "TimedOut" });
    }
}

#[test]
fn a_busy_sign_that_outlasts_its_turn_gets_no_key() {
    let mut scene = in_a_recorded_turn(working("go", ""));
    scene.answer(0, "hi", RecordedEnd::Finished);
    let op = scene.interrupt();
    scene.pass(100);
    scene.show(done("go", "hi"));
    assert_eq!((scene.result(op).1.as_str(), scene.sent.as_str()), ("NothingToStop", ""));
}

#[test]
fn an_interrupt_has_stopped_the_turn_unless_that_closed_in_the_usual_way() {
    for (keys, frame, result, end) in [
        (SIGNS, done("go", "hi"), "RanToEnd", "Finished"),
        (SIGNS, at_rest(quiet("go", "hi")), "RanToEnd", "Finished"),
        (SIGNS, turn(Activity::Idle, Stage::CutShort, "go", "hi"), "Stopped", "Interrupted"),
        (SIGNS, done("go", ""), "Stopped", "Interrupted"),
        (SIGNS, quiet("go", "hi"), "Stopped", "Interrupted"),
        (SIGNS, with_draft("go", idle("")), "Stopped", "Interrupted"),
        ("box.transcript.done = '^done'", done("go", "hi"), "Stopped", "Interrupted"),
        (PLAIN, Reading { has_run_to_end: Some(true), ..idle("") }, "RanToEnd", "Finished"),
        (PLAIN, Reading { has_run_to_end: Some(false), ..idle("") }, "Stopped", "Interrupted"),
    ] {
        let mut scene = Scene::new(keys);
        scene.ask("go", working("go", ""));
        let calls = [scene.interrupt(), scene.interrupt()];
        scene.show(frame);
        assert!(scene.end().contains(end), "{end}");
        scene.show(idle(""));
        assert_eq!(calls.map(|op| scene.result(op).1), [result; 2]);
    }
}

#[test]
fn an_end_that_was_recorded_with_words_outweighs_the_screen() {
    let mut scene = in_a_recorded_turn(working("go", ""));
    let op = scene.interrupt();
    scene.answer(0, "hi", RecordedEnd::Finished);
    assert_eq!(scene.result(op).1, "RanToEnd");

    let mut scene = in_a_recorded_turn(working("go", ""));
    scene.interrupt();
    scene.answer(0, "", RecordedEnd::Finished);
    scene.show(quiet("go", ""));
    assert_eq!(scene.end(), r#"150: Interrupted by Transcript with """#);
}

#[test]
fn a_turn_is_stopped_by_cancelling_its_dialog_and_not_by_declining_it() {
    let asking = || crate::display::asking(crate::program::Dialog { id: 1, selected: 0 });
    let cut_short = || turn(Activity::Idle, Stage::CutShort, "go", "hi");
    let mut scene = Scene::new(SIGNS);
    scene.ask("go", working("go", ""));
    scene.show(asking());
    let op = scene.interrupt();
    scene.show(done("go", "hi"));
    assert_eq!((scene.result(op).1.as_str(), scene.sent.as_str()), ("Stopped", "\x18"));

    for (later_key, end) in [("", "Declined"), ("\x1b", "Interrupted")] {
        let mut scene = Scene::new(SIGNS);
        scene.ask("go", working("go", ""));
        scene.show(asking());
        scene.press("n");
        scene.show(working("go", ""));
        scene.press(later_key);
        scene.show(cut_short());
        assert_eq!(scene.end(), format!("150: {end} by Screen with the screen"));
    }
}

#[test]
fn a_persons_key_has_stopped_a_turn_whose_prompt_is_back_and_whose_echo_has_gone() {
    for (key, frames, end) in [
        ("\x1b", vec![with_draft("go", quiet("", ""))], "Interrupted"),
        ("go", vec![with_draft("go", done("", ""))], "Finished"),
        ("\x1b", vec![with_draft("go", done("go", ""))], "Finished"),
        ("\x1b", vec![working("go", "hi"), with_draft("go", done("", "hi"))], "Finished"),
        ("\x1b", vec![done("", "")], "Finished"),
    ] {
        let mut scene = Scene::new(SIGNS);
        scene.ask("go", working("go", ""));
        scene.press(key);
        scene.play(frames);
        assert_eq!(scene.end().split(' ').nth(1), Some(end));
        scene.pass(5000);
        assert_eq!(scene.sent, key);
    }
}

#[test]
fn a_persons_key_has_stopped_a_line_program_that_lacks_its_sign_of_an_end() {
    let cut = || Reading { has_run_to_end: Some(false), ..idle("") };
    for (text, key, frame, end) in [
        ("go", "\x03", cut(), "Interrupted"),
        ("go", "text", cut(), "Finished"),
        ("/help", "\x03", cut(), "Finished"),
        ("go", "\x03", with_error(FailureKind::Other, "Error", cut()), "Failed"),
        ("go", "\x03", Reading { has_run_to_end: Some(true), ..idle("") }, "Finished"),
    ] {
        let mut scene = Scene::new(PLAIN);
        scene.ask(text, working(text, ""));
        scene.press(key);
        scene.show(frame);
        assert_eq!(scene.end().split(' ').nth(1), Some(end));
    }
}

#[test]
fn a_report_of_work_from_before_a_stop_gives_way_to_a_still_screen() {
    let stops: [(Act, &str); 5] = [
        (|scene| _ = scene.interrupt(), "3000: Interrupted by Inferred with the screen"),
        (|scene| scene.press("\x1b"), "3000: Finished by Inferred with the screen"),
        (|scene| scene.press("text"), "still thinking"),
        (
            |scene| {
                scene.show(quiet("go", ""));
                scene.press("\x1b");
            },
            "still thinking",
        ),
        (
            |scene| {
                scene.press("\x1b");
                scene.pass(10);
                scene.host_reports(Status::Working);
            },
            "still thinking",
        ),
    ];
    for (stop, outcome) in stops {
        let mut scene = Scene::new(SIGNS);
        scene.ask("go", working("go", ""));
        scene.host_reports(Status::Working);
        scene.pass(100);
        stop(&mut scene);
        scene.show(quiet("go", ""));
        assert_eq!(scene.end(), outcome);
    }
}

#[test]
fn a_prompt_that_comes_back_after_its_turn_has_stopped_is_withdrawn() {
    let mut scene = Scene::new(SIGNS);
    scene.ask("go", working("go", ""));
    let op = scene.interrupt();
    scene.show(quiet("go", ""));
    assert_eq!((scene.result(op).1.as_str(), scene.all_input().as_str()), ("Stopped", "\x07"));
    scene.show(with_draft("go", quiet("go", "")));
    assert!(scene.next_input().1.contains('\x15'));
}

#[test]
fn an_interrupt_returns_only_once_a_composer_that_may_get_its_prompt_back_is_steady() {
    let mut scene = Scene::new(SIGNS);
    scene.ask("go", working("go", ""));
    let op = scene.interrupt();
    scene.show(quiet("go", ""));
    scene.pass(149);
    scene.show(with_draft("g", quiet("go", "")));
    assert_eq!(scene.result(op), (20, "Stopped".into()));
}
