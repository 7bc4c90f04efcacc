//! What ends a turn that the file tells of.

use super::*;

fn under_way(frame: Reading) -> Scene {
    let mut scene = in_a_recorded_turn(frame);
    scene.pass(100);
    scene
}

fn recorded() -> Scene {
    under_way(working("go", ""))
}

#[test]
fn an_end_after_the_models_words_counts_at_once_and_any_other_when_the_screen_is_still() {
    let mut scene = recorded();
    scene.answer(0, "hi", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "hi""#);

    for (end, outcome) in [
        (RecordedEnd::Finished, "Finished"),
        (RecordedEnd::Interrupted, "Interrupted"),
        (RecordedEnd::Failed("broken".into()), "Failed"),
        (RecordedEnd::Failed("limit".into()), "Limited"),
    ] {
        let mut scene = recorded();
        scene.answer(0, "", end);
        assert_eq!(scene.end(), "still thinking");
        scene.show(quiet("go", ""));
        assert_eq!(scene.end(), format!(r#"150: {outcome} by Transcript with """#));
    }
}

#[test]
fn a_dialog_holds_back_an_end_with_no_words() {
    let mut scene = recorded();
    scene.show(dialog());
    scene.answer(0, "", RecordedEnd::Finished);
    assert_eq!((scene.end().as_str(), scene.pace.every.unwrap().as_millis()), ("still waiting", 250));
}

#[test]
fn the_programs_report_of_work_holds_an_end_back_unless_the_screen_has_it_too() {
    for (last_frame, time) in [(quiet("go", "hi"), 3000), (done("go", "hi"), 0)] {
        let mut scene = recorded();
        scene.program_reports(Status::Working);
        scene.show(last_frame);
        scene.answer(0, "hi", RecordedEnd::Finished);
        assert_eq!(scene.end(), format!(r#"{time}: Finished by Transcript with "hi""#));
        assert!(scene.time_to_ready() <= 150);
    }
    let mut scene = recorded();
    scene.program_reports(Status::Working);
    scene.show(done("go", ""));
    scene.answer(0, "", RecordedEnd::Failed("broken".into()));
    assert_eq!(scene.end(), r#"3000: Failed by Transcript with """#);

    let mut scene = recorded();
    scene.host_reports(Status::Working);
    scene.answer(0, "hi", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "hi""#);
}

#[test]
fn a_likely_end_needs_the_screen_to_agree() {
    let mut scene = recorded();
    scene.show(at_rest(quiet("go", "hi")));
    scene.answer(0, "hi", RecordedEnd::Likely);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "hi""#);

    let mut scene = recorded();
    scene.play([working("go", "hi"), quiet("go", "hi")]);
    scene.answer(0, "hi", RecordedEnd::Likely);
    assert_eq!(scene.end(), r#"150: Finished by Transcript with "hi""#);

    for (recorded, shown, outcome) in [
        ("hi", "hi", r#"3000: Finished by Transcript with "hi""#),
        ("", "a tool", "3000: Finished by Transcript with the screen"),
        ("hi", "hi and a tool", "still unknown"),
    ] {
        let mut scene = under_way(quiet("go", ""));
        scene.show(quiet("go", shown));
        scene.answer(0, recorded, RecordedEnd::Likely);
        assert_eq!(scene.end(), outcome);
    }
}

#[test]
fn an_open_exchange_is_work_until_a_busy_sign_that_worked_has_long_gone() {
    let mut scene = under_way(quiet("go", ""));
    assert_eq!((scene.end().as_str(), scene.snapshot().state_origin), ("still thinking", Origin::Transcript));
    scene.answer(0, "hi", None);
    assert_eq!((scene.state(), scene.pace.every.unwrap().as_millis()), (RunState::Responding, 10));
    scene.show(quiet("go", "hi"));
    assert_eq!(scene.end(), "still responding");

    for (frames, state) in [
        (vec![quiet("go", "hi")], "unknown"),
        (vec![quiet("go", "hi and more")], "responding"),
        (vec![quiet("go", "h"), quiet("go", "hi")], "responding"),
    ] {
        let mut scene = recorded();
        scene.answer(0, "hi", None);
        scene.play(frames);
        scene.pass(2999);
        assert_eq!(scene.state(), RunState::Responding);
        assert_eq!(scene.end(), format!("still {state}"));
    }
}

#[test]
fn a_file_with_no_end_gives_the_reply_only_if_that_is_the_one_on_screen() {
    for (recorded, reply) in [("hi", r#""hi""#), ("h", "the screen")] {
        let mut scene = recorded_with(recorded);
        scene.show(done("go", "hi"));
        assert_eq!(scene.end(), format!("3000: Finished by Screen with {reply}"));
        assert_eq!(scene.snapshot().witness, Witness::Screen);
        scene.ask("next", working("next", ""));
        scene.show(done("next", "ho"));
        assert_eq!(scene.end(), "150: Finished by Screen with the screen");
    }
}

fn recorded_with(text: &str) -> Scene {
    let mut scene = recorded();
    scene.answer(0, text, None);
    scene
}

#[test]
fn no_file_is_awaited_for_a_command_or_a_remote_agent() {
    for (text, is_local, reply) in [("/help", true, "the output \"\""), ("go", false, "the screen")] {
        let mut scene = Scene::new(FILE);
        scene.is_local = is_local;
        scene.ask(text, working(text, ""));
        scene.show(done(text, "hi"));
        assert_eq!(scene.end(), format!("150: Finished by Screen with {reply}"));
    }
}

#[test]
fn a_file_that_is_damaged_or_lost_leaves_the_turn_to_the_screen() {
    let faults: [Act; 3] = [
        |scene| scene.change(0, |exchange| exchange.is_damaged = true),
        |scene| {
            scene.conversations.clear();
            scene.change(0, |_| {});
        },
        // Nobody here has sent it.
        |scene| _ = scene.record("another process's"),
    ];
    for fault in faults {
        let mut scene = recorded_with("hi");
        fault(&mut scene);
        assert_eq!((scene.snapshot().witness, scene.pace.every), (Witness::Screen, None));
        scene.show(done("go", "hi"));
        assert_eq!(scene.end(), "150: Finished by Screen with the screen");
    }
}

#[test]
fn a_steer_is_part_of_the_turn_and_its_rows_are_awaited() {
    let mut scene = recorded();
    scene.ask("more", working("go", ""));
    scene.answer(0, "one", RecordedEnd::Finished);
    assert_eq!(scene.end(), "still thinking");
    let steer = scene.record("more");
    scene.answer(steer, "two", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "one\n\ntwo""#);

    let mut scene = recorded();
    scene.ask("more", working("go", ""));
    scene.answer(0, "one", RecordedEnd::Finished);
    scene.show(quiet("go", "one"));
    assert_eq!(scene.end(), r#"3000: Finished by Transcript with "one""#);
}

#[test]
fn a_persons_prompt_joins_the_turn_or_follows_it_as_the_file_says() {
    let mut scene = recorded_with("one");
    scene.press("more\r");
    let joined = scene.record("more");
    scene.answer(joined, "two", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "one\n\ntwo""#);
    scene.show(done("more", "two"));
    assert_eq!((scene.pace.every, scene.turns.len()), (None, 1));

    let mut scene = recorded();
    scene.press("more\r");
    scene.answer(0, "one", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "one""#);
    scene.show(done("go", "one"));
    scene.pass(500);
    let next = scene.record("more");
    scene.answer(next, "two", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "two""#);
}

#[test]
fn a_later_exchange_ends_the_turn_and_begins_the_next() {
    let mut scene = recorded();
    scene.answer(0, "one", RecordedEnd::Likely);
    scene.record_in(1, "another conversation's");
    assert_eq!(scene.end(), "still thinking");
    let next = scene.record("next");
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "one""#);
    scene.answer(next, "two", None);
    assert_eq!(scene.turns.len(), 2);
}

#[test]
fn the_agents_own_requests_in_a_private_file_are_part_of_the_turn() {
    let mut scene = Scene::new(FILE);
    scene.tie = Tie::Private;
    scene.ask("go", working("go", ""));
    scene.record("go");
    scene.answer(0, "one", None);
    scene.record("fix the lint errors");
    scene.answer(1, "two", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "one\n\ntwo""#);
}

#[test]
fn an_error_on_screen_counts_unless_it_is_the_models_own_words() {
    let limit = FailureKind::UsageLimit { resets_at: None };
    for (text, end, kind, outcome) in [
        ("", RecordedEnd::Finished, FailureKind::Other, "Failed"),
        ("", RecordedEnd::Failed("broken".into()), limit, "Limited"),
        ("", RecordedEnd::Failed("limit".into()), FailureKind::Other, "Limited"),
        ("hi", RecordedEnd::Finished, FailureKind::Other, "Finished"),
        ("hi", RecordedEnd::Likely, FailureKind::Other, "Failed"),
        ("It says: Error 5", RecordedEnd::Likely, FailureKind::Other, "Finished"),
    ] {
        let mut scene = recorded();
        scene.answer(0, text, end);
        scene.show(at_rest(with_error(kind, "Error 5", quiet("go", text))));
        let end = scene.end();
        assert!(end.contains(&format!("{outcome} by Transcript")), "{text}: {end}");
        assert_eq!(scene.state() == RunState::Waiting, outcome == "Limited");
    }
}

#[test]
fn a_file_that_lacks_the_words_on_screen_does_not_give_the_reply() {
    let mut scene = recorded();
    scene.answer(0, "", RecordedEnd::Finished);
    scene.show(done("go", "words that the file lacks"));
    assert_eq!(scene.end(), "150: Finished by Transcript with the screen");
}

#[test]
fn a_new_profile_leaves_the_turn_to_the_screen_and_a_shells_command_to_inference() {
    let change = |scene: &mut Scene| scene.core.set_profile(scene.now, crate::driver::runtime(0), scene::profile(FILE));
    let mut scene = recorded_with("hi");
    change(&mut scene).unwrap();
    scene.show(done("go", "hi"));
    assert_eq!(scene.end(), "150: Finished by Screen with the screen");

    for (before, outcome) in [(PLAIN, "150: Finished by Inferred with the screen"), (FILE, "still unknown")] {
        let mut scene = Scene::new(before);
        scene.ask("go", working("go", ""));
        scene.pass(1000);
        change(&mut scene).unwrap();
        scene.show(idle(""));
        assert_eq!(scene.end(), outcome);
    }
}

#[test]
fn a_command_sent_into_a_turn_is_not_awaited_in_the_file() {
    let mut scene = recorded();
    scene.ask("/status", working("go", ""));
    scene.answer(0, "hi", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "hi""#);
}

#[test]
fn the_file_is_read_more_often_when_the_end_is_near() {
    let every = |scene: &Scene| scene.pace.every.unwrap().as_millis();
    let mut scene = Scene::new(FILE);
    scene.ask("go", quiet("go", ""));
    assert_eq!(every(&scene), 10);
    scene.show(working("go", ""));
    assert_eq!(every(&scene), 10);
    scene.show(quiet("go", ""));
    assert_eq!(every(&scene), 2);
    scene.pass(3000);
    assert_eq!(every(&scene), 250);
}

#[test]
fn an_error_left_on_screen_does_not_fail_a_turn_that_the_file_finished_in_words() {
    let mut scene = recorded();
    scene.show(with_error(FailureKind::Other, "Error", working("go", "hi")));
    scene.answer(0, "hi", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "hi""#);
}

#[test]
fn a_new_profile_can_still_find_a_turn_that_the_last_had_not() {
    let mut scene = Scene::new(FILE);
    scene.ask("go", working("go", ""));
    scene.core.set_profile(scene.now, crate::driver::runtime(0), scene::profile(FILE)).unwrap();
    scene.show(working("go", ""));
    scene.record("go");
    scene.answer(0, "hi", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "hi""#);
}

#[test]
fn a_frame_with_output_behind_it_does_not_bear_out_the_files_end() {
    let mut scene = in_a_recorded_turn(working("go", ""));
    scene.is_behind = true;
    scene.show(quiet("go", ""));
    scene.answer(0, "", RecordedEnd::Interrupted);
    assert!(scene.end().starts_with("still"));
    scene.is_behind = false;
    assert!(scene.end().contains("Interrupted by Transcript"));

    let mut scene = in_a_recorded_turn(working("go", ""));
    scene.is_behind = true;
    scene.show(done("go", "hi"));
    scene.answer(0, "hi", RecordedEnd::Finished);
    assert!(scene.end().starts_with("0: Finished by Transcript"));
    assert_eq!(scene.time_to_ready(), 150);
}

#[test]
fn a_dialog_right_after_the_files_end_is_not_taken_for_a_late_busy_sign() {
    let mut scene = in_a_recorded_turn(working("go", ""));
    scene.answer(0, "hi", RecordedEnd::Finished);
    scene.show(dialog());
    assert_eq!(scene.state(), RunState::Waiting);
}
