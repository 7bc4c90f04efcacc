//! Between turns: what begins one, and when the session is ready again.

use ptyfence::WhenBusy;

use super::*;

/// The file has just ended a turn whose screen still shows `frame`.
fn ended_by_the_file(frame: Reading) -> Scene {
    let mut scene = in_a_recorded_turn(working("go", ""));
    scene.show(frame);
    scene.answer(0, "hi", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "hi""#);
    scene
}

#[test]
fn after_an_end_in_the_file_the_screen_must_close_the_turn_or_stand_still() {
    for (frame, time) in [(done("go", "hi"), 0), (at_rest(quiet("go", "hi")), 0), (quiet("go", "hi"), 150)] {
        assert_eq!(ended_by_the_file(frame.clone()).time_to_ready(), time);
        let mut scene = ended_by_the_file(working("go", "hi"));
        scene.pass(1000);
        assert_eq!((scene.state(), scene.snapshot().ready), (RunState::Idle, false));
        scene.show(frame);
        assert_eq!((scene.time_to_ready(), scene.turns.len()), (time, 1));
    }
    let mut scene = ended_by_the_file(quiet("go", ""));
    scene.play([quiet("go", ""), quiet("go", "h"), quiet("go", "hi")]);
    assert_eq!((scene.time_to_ready(), scene.turns.len()), (150, 1));
}

#[test]
fn a_submission_waits_out_a_busy_sign_that_outlasts_its_turn() {
    let mut scene = ended_by_the_file(at_rest(working("go", "hi")));
    scene.submit("next", WhenBusy::Refuse);
    scene.pass(100);
    assert_eq!(scene.sent, "");
    scene.show(done("go", "hi"));
    assert!(scene.sent.contains("next"));
}

#[test]
fn a_screen_that_has_yet_to_draw_the_ended_turn_shows_no_rest() {
    // The earlier turn's reply may come after its closing row, and even after the next turn's end in the file.
    for [first, second, third] in [["hi", "hi", "hi"], ["", "hi", "hi"], ["h", "hi", "hi"], ["", "", "hi"]] {
        let mut scene = ended_by_the_file(at_rest(done("go", first)));
        scene.pass(10);
        scene.enter("next");
        scene.show(at_rest(done("go", second)));
        scene.record("next");
        scene.answer(1, "again", RecordedEnd::Finished);
        scene.show(at_rest(done("go", third)));
        scene.pass(1000);
        assert!(!scene.snapshot().ready, "{first:?}, {second:?}");
        scene.play([working("next", ""), done("next", "again")]);
        assert_eq!((scene.time_to_ready(), scene.turns.len()), (0, 2));
    }
}

#[test]
fn a_reply_that_is_drawn_after_its_closing_row_is_not_the_next_turns() {
    let mut scene = Scene::new(SIGNS);
    scene.show(done("go", ""));
    scene.enter("next");
    scene.host_reports(Status::Working);
    scene.show(done("go", "hi"));
    scene.host_reports(Status::Idle);
    assert_eq!(scene.end(), "150: Finished by Reported with nothing");
}

#[test]
fn a_busy_sign_that_stays_after_an_end_in_the_file_is_a_new_turn() {
    let mut scene = ended_by_the_file(working("go", "hi"));
    scene.pass(2999);
    assert_eq!(scene.turns.len(), 1);
    scene.pass(1);
    assert_eq!((scene.turns.len(), scene.state()), (2, RunState::Thinking));
}

#[test]
fn a_reply_that_grows_by_itself_begins_a_turn() {
    let nothing: Act = |_| {};
    for (keys, before, frames, turns) in [
        (SIGNS, nothing, [quiet("go", "a"), quiet("go", "ab")], 1),
        (PLAIN, nothing, [quiet("go", "a"), quiet("go", "ab")], 0),
        (SIGNS, nothing, [quiet("go", "a"), done("go", "ab")], 0),
        (SIGNS, nothing, [quiet("go", "a"), quiet("go", "other")], 0),
        (SIGNS, nothing, [turn(Activity::Unknown, Stage::Unclosed, "go", "a"), quiet("go", "ab")], 0),
        (SIGNS, nothing, [quiet("go", "a"), turn(Activity::Unknown, Stage::Unclosed, "go", "ab")], 0),
        // The key may have scrolled it into view.
        (SIGNS, |scene| scene.press("\x1b[6~"), [quiet("go", "a"), quiet("go", "ab")], 0),
        (
            SIGNS,
            |scene| ["go", "\r"].into_iter().for_each(|keys| scene.press(keys)),
            [quiet("go", "a"), quiet("go", "ab")],
            1,
        ),
    ] {
        let mut scene = Scene::new(keys);
        scene.pass(3000);
        before(&mut scene);
        scene.play(frames);
        assert_eq!(scene.turns.len(), turns);
    }
    let mut scene = Scene::new(SIGNS);
    scene.play([quiet("go", "a"), quiet("go", "ab")]);
    assert_eq!(scene.turns.len(), 0, "a resumed agent draws its history as it starts");
}

#[test]
fn an_adopted_program_is_in_a_turn_if_the_file_and_the_screen_both_leave_one_open() {
    for (end, frame, turns) in
        [(None, quiet("go", "hi"), 1), (None, done("go", "hi"), 0), (Some(RecordedEnd::Finished), quiet("go", "hi"), 0)]
    {
        let mut scene = Scene::unseen(FILE, true);
        scene.record("abandoned");
        scene.record("go");
        scene.answer(1, "hi", end);
        scene.pass(5000);
        scene.show(frame);
        assert_eq!((scene.turns.len(), scene.snapshot().ready), (turns, turns == 0));
        if turns == 1 {
            scene.answer(1, "", RecordedEnd::Finished);
            assert_eq!(scene.end(), r#"0: Finished by Transcript with "hi""#);
        }
    }
}

#[test]
fn work_that_nobody_asked_for_takes_no_exchange_that_ended_long_before() {
    for (age, reply) in [(500, r#""hi""#), (1500, "the screen")] {
        let mut scene = Scene::new(FILE);
        scene.record("");
        scene.answer(0, "hi", RecordedEnd::Finished);
        scene.pass(age);
        scene.play([working("", ""), done("", "hi")]);
        assert!(scene.end().ends_with(reply));
    }
}

#[test]
fn the_file_is_watched_for_a_while_after_a_persons_enter_and_after_no_other_key() {
    let mut scene = Scene::new(FILE);
    scene.press("go");
    scene.press("\x1b[D");
    assert_eq!(scene.pace.every, None);
    scene.press("\r");
    scene.record("");
    scene.pass(2999);
    assert!(scene.pace.every.is_some() && scene.turns.is_empty());
    scene.pass(1);
    assert_eq!(scene.pace.every, None);
}

#[test]
fn a_new_programs_file_is_read_at_its_first_known_frame_and_holds_no_running_turn() {
    let mut scene = Scene::unseen(FILE, false);
    scene.record("an earlier process left this open");
    scene.now += ms(10);
    scene.pass(100);
    assert_eq!(scene.snapshot().witness, Witness::Screen);
    scene.show(quiet("an earlier process left this open", ""));
    assert_eq!((scene.snapshot().witness, scene.turns.len()), (Witness::Agent, 0));
}

#[test]
fn a_program_with_a_file_is_not_joined_on_a_frame_with_output_behind_it() {
    let mut scene = Scene::unseen(FILE, false);
    scene.is_behind = true;
    scene.show(idle(""));
    scene.pass(100);
    assert!(!scene.snapshot().ready);
    scene.is_behind = false;
    assert_eq!(scene.time_to_ready(), 20);
}

#[test]
fn a_frame_with_output_behind_it_is_not_what_the_next_reply_is_told_from() {
    let mut scene = Scene::new(SIGNS);
    scene.show(done("old", "hello"));
    scene.is_behind = true;
    scene.show(done("old", "hel"));
    scene.is_behind = false;
    scene.play([working("old", "hello"), done("old", "hello")]);
    assert_eq!(scene.end(), "150: Finished by Inferred with nothing");
}

#[test]
fn a_waiting_submission_does_not_lengthen_the_wait_after_a_persons_enter() {
    let mut scene = Scene::new("timing.after_enter_ms = 1000");
    scene.press("\r");
    scene.sent.clear();
    scene.submit("go", ptyfence::WhenBusy::Refuse);
    scene.pass(400);
    scene.look();
    assert_eq!(scene.next_input().0, 600);
}

#[test]
fn a_new_profiles_first_unknown_frame_may_be_torn() {
    let mut scene = Scene::new(PLAIN);
    scene.pass(1000);
    scene.core.set_profile(scene.now, crate::driver::runtime(0), scene::profile(PLAIN)).unwrap();
    scene.show(Reading::default());
    let op = scene.submit("go", ptyfence::WhenBusy::Refuse);
    assert_eq!(scene.result(op), (250, "NotReady".into()));
}

#[test]
fn a_key_settles_only_on_a_frame_with_no_output_behind_it() {
    let mut scene = showing(idle("A"));
    scene.press("\x08\x08");
    scene.sent.clear();
    scene.is_behind = true;
    scene.submit("go", ptyfence::WhenBusy::Refuse);
    scene.pass(1000);
    scene.is_behind = false;
    scene.show(idle(""));
    assert_eq!(scene.next_input().0, 220);
}
