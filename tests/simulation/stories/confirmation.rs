//! From Enter to the outcome.

use super::*;

#[test]
fn a_swallowed_enter_is_pressed_again_once_the_probe_key_has_shown() {
    let mut rig = agent();
    rig.program.swallows.push_back(Swallow::Silently);
    let op = rig.submit("go");
    rig.ends_after(op, 250 + 20, "Accepted");
    assert_eq!(rig.sent(), pasted("go") + "\r\x1b[H\x1b[F\r");
    assert_eq!((rig.receipt(op).presses, rig.receipt(op).submitted_at), (2, rig.wall()));
}

#[test]
fn the_presses_are_bounded_for_a_program_that_shows_nothing_of_them() {
    let mut rig = agent();
    rig.program.swallows.extend([Swallow::Silently; 3]);
    let op = rig.submit("go");
    rig.ends(op, "Unconfirmed withdrawn");
    assert_eq!(rig.sent().matches('\r').count(), 3);
}

#[test]
fn a_slow_program_is_probed_later() {
    let mut rig = running(Traits { read_lag: 100, ..quick() });
    rig.program.swallows.push_back(Swallow::Silently);
    rig.submit("go");
    rig.pass(100 + 2 * 420 - 1);
    rig.sent();
    rig.pass(1);
    assert_eq!(rig.sent(), "\x1b[H");
}

#[test]
fn a_newline_is_taken_back_and_the_presses_are_bounded() {
    let mut rig = agent();
    rig.program.swallows.extend([Swallow::AsNewline; 3]);
    let op = rig.submit("go");
    rig.ends_after(op, 3 * 20, "Unconfirmed withdrawn");
    assert_eq!(rig.sent(), pasted("go") + "\r\x7f\r\x7f\r\x15");
}

#[test]
fn an_enter_that_completes_the_last_word_has_the_text_withdrawn() {
    for text in ["go", "see this"] {
        let mut rig = agent();
        rig.program.swallows.push_back(Swallow::AsCompletion);
        let op = rig.submit(text);
        rig.ends_after(op, 20, "Unconfirmed withdrawn");
    }
}

#[test]
fn only_a_change_of_the_last_word_is_a_completion() {
    let cases = [("see this", "see other", true), ("@sr", "@other", true), ("see this", "saw this", false)];
    let cut = [
        ("see this", "see ", false),
        ("go", "no", false),
        ("see this", "sea this", false),
        ("see  this", "see  ", false),
    ];
    for (text, shown, is_completion) in cases.into_iter().chain(cut) {
        let mut rig = agent();
        rig.program.swallows.push_back(Swallow::Silently);
        rig.submit(text);
        rig.pass(0);
        rig.sent();
        rig.show(idle(shown));
        rig.pass(100);
        assert_eq!(rig.sent() == "\x15", is_completion, "{shown}");
    }
}

#[test]
fn a_key_stops_a_second_enter() {
    for swallow in [Swallow::Silently, Swallow::AsNewline] {
        let mut rig = agent();
        rig.program.swallows.push_back(swallow);
        let op = rig.submit("go");
        rig.pass(0);
        let key = rig.type_keys("A");
        rig.ends(op, "Preempted withdrawn");
        assert_eq!((rig.outcome(key), rig.composer()), ("Done".into(), "A".into()));
    }
}

#[test]
fn a_cancel_while_the_probe_is_being_undone_stops_a_second_enter() {
    let mut rig = agent();
    rig.program.swallows.push_back(Swallow::Silently);
    let op = rig.submit("go");
    rig.pass(250);
    rig.jam(1, 100);
    rig.pass(20);
    assert_eq!(rig.sent(), pasted("go") + "\r\x1b[H\x1b");
    rig.cancel(op);
    rig.ends(op, "Cancelled withdrawn");
}

/// A quick agent that stalls for `time` with Enter unread.
fn stalled_at_enter(time: u64) -> (Rig, Op) {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.stall(time);
    rig.return_from_hook(op, true);
    (rig, op)
}

#[test]
fn a_stalled_program_gets_one_enter_and_the_dialog_that_follows_stays_unanswered() {
    let (mut rig, op) = stalled_at_enter(5000);
    rig.program.will_ask = true;
    assert_eq!(code(rig.try_submit(foreground("mine"))), "SubmissionInProgress");
    rig.ends_after(op, 5000, "Accepted");
    assert!(rig.program.answers.is_empty());
}

#[test]
fn with_no_sign_the_delivery_is_unknown_and_input_is_isolated_until_the_composer_is_empty() {
    let (mut rig, op) = stalled_at_enter(12_000);
    rig.pass(1000);
    let key = rig.type_keys("A");
    rig.ends_after(key, 5000, "TimedOut");
    rig.ends_after(op, TIMEOUT - 6060, "Preempted unknown");
    let key = rig.type_keys("B");
    assert_eq!(rig.outcome(key), "InputIsolationRequired");
    let clearing = rig.clear_composer(rig.core.fence()).unwrap();
    assert_eq!(rig.outcome(clearing), "InputIsolationRequired");
    rig.pass(2100);
    assert_eq!(rig.heard("Isolated"), ["Isolated(true)", "Isolated(false)"]);
    assert_eq!(rig.program.turns, ["go"]);
}

#[test]
fn an_enter_at_the_deadline_has_a_second_to_be_confirmed_and_a_cancel_shortens_the_wait() {
    let mut rig = agent();
    let op = rig.submit(Submit { timeout: 100, ..hooked(false, false, true) });
    rig.pass(99);
    rig.stall(9000);
    rig.return_from_hook(op, true);
    rig.ends_after(op, 1000, "Unconfirmed unknown");

    let (mut rig, op) = stalled_at_enter(9000);
    rig.cancel(op);
    rig.ends_after(op, 5000, "Cancelled unknown");
}

#[test]
fn an_enter_that_a_dialog_took_is_unknown_and_is_not_pressed_again() {
    let (mut rig, op) = stalled_at_enter(100);
    rig.open_dialog();
    rig.ends_after(op, 2100, "Unconfirmed unknown");
    assert_eq!((rig.sent(), rig.program.answers.len()), ("\r".into(), 1));
}

#[test]
fn an_exit_with_enter_unread_is_unknown() {
    let (mut rig, op) = stalled_at_enter(100);
    rig.type_keys("A");
    rig.die();
    assert_eq!(rig.outcome(op), "Exited unknown");
}

#[test]
fn an_empty_composer_alone_confirms_only_a_command() {
    for (text, time, outcome) in [("/command", 20, "Accepted"), ("go", TIMEOUT, "Unconfirmed unknown")] {
        let mut rig = agent();
        rig.display.pinned = true;
        let op = rig.submit(text);
        rig.show(idle(text));
        rig.pass(0);
        rig.show(idle(""));
        rig.ends_after(op, time, outcome);
    }
}

#[test]
fn work_confirms_a_turn_with_no_echo_and_an_echo_on_an_unknown_screen_does_not() {
    let mut rig = agent();
    rig.display.pinned = true;
    let op = rig.submit("go");
    rig.show(idle("go"));
    rig.pass(0);
    let mut echo = Reading::default();
    echo.trail.transcript.push("> go".into());
    rig.show(echo);
    rig.pass(100);
    assert_eq!(rig.outcome(op), "pending");
    rig.show(busy());
    rig.ends(op, "Accepted");
}

#[test]
fn work_that_begins_unasked_in_a_torn_frame_confirms_nothing() {
    let (mut rig, op) = stalled_at_enter(100);
    rig.display.tears = Some((Tear::EmptyComposer, 1));
    rig.program.begin_work(rig.now, 1000, Vec::new());
    rig.pass(99);
    assert_eq!(rig.outcome(op), "pending");
}

#[test]
fn the_first_echo_does_not_confirm_the_same_text_again() {
    let mut rig = agent();
    rig.accept("go");
    rig.pass(2000);
    let op = rig.before_enter();
    rig.stall(500);
    rig.return_from_hook(op, true);
    let before = rig.display.drawn.reading.trail.clone();
    rig.show(Reading { trail: before, ..idle("") });
    rig.pass(400);
    assert_eq!(rig.outcome(op), "pending");
}

#[test]
fn a_line_that_the_kernel_echoed_is_confirmed_when_the_program_reads_it() {
    for (canonical, time) in [(Some(4095), 100), (None, 0)] {
        let mut rig = of_species(Species::Shell);
        rig.tty.canonical_limit = canonical;
        let op = rig.before_enter();
        rig.return_from_hook(op, true);
        rig.display.pinned = true;
        rig.pass(0);
        // The answer stands in for unread input, and none goes out in canonical mode.
        rig.tty.canonical_limit = None;
        rig.stall(100);
        rig.modes.bracketed_paste = true;
        rig.query(b"\x1b[1;1R");
        let mut echo = idle("");
        echo.trail.lines_taken = 1;
        rig.show(echo);
        assert_eq!(rig.outcome(op) == "pending", time > 0);
        rig.ends(op, "Accepted");
    }
}

#[test]
fn an_echo_that_was_there_before_the_text_or_before_enter_confirms_nothing() {
    let shown = |text: &str, is_echoed: bool| {
        let mut reading = idle(text);
        reading.trail.transcript.extend(is_echoed.then(|| "> go".into()));
        reading
    };
    for was_there_first in [true, false] {
        let mut rig = agent();
        rig.show(shown("", was_there_first));
        let op = rig.submit("go");
        rig.show(shown("go", !was_there_first));
        rig.show(shown("", true));
        rig.pass(1000);
        assert_eq!(rig.outcome(op), "pending");
    }
}

#[test]
fn work_or_a_caret_that_moved_by_itself_is_no_sign_of_a_swallowed_enter() {
    let mut at_start = idle("go");
    at_start.composer.as_mut().unwrap().caret = Caret::LineStart;
    for reading in [screen(Activity::Thinking, "go"), at_start] {
        let (mut rig, _) = stalled_at_enter(0);
        rig.show(reading);
        rig.pass(1000);
        assert_eq!(rig.sent(), "\r");
    }
}

#[test]
fn a_newline_that_shows_only_after_the_probe_has_the_text_withdrawn() {
    let (mut rig, op) = stalled_at_enter(1000);
    rig.program.swallows.push_back(Swallow::AsNewline);
    rig.ends_after(op, 1020, "Unconfirmed withdrawn");
}

#[test]
fn with_enter_in_doubt_only_work_or_an_empty_composer_ends_the_isolation() {
    let (mut rig, op) = stalled_at_enter(60_000);
    rig.ends(op, "Unconfirmed unknown");
    rig.show(Reading::default());
    rig.pass(5000);
    assert!(rig.snapshot().isolated);
    rig.show(Reading { composer: None, ..busy() });
    assert!(!rig.snapshot().isolated);
}

#[test]
fn a_submission_that_has_pressed_enter_once_is_not_preempted_by_the_foreground() {
    let (mut rig, op) = stalled_at_enter(0);
    rig.program.swallows.push_back(Swallow::AsNewline);
    rig.pass(100);
    assert!(rig.asked.contains_key(&op));
    assert_eq!(code(rig.try_submit(foreground("mine"))), "SubmissionInProgress");
}

#[test]
fn text_with_output_below_it_may_have_run_and_is_not_withdrawn() {
    let (mut rig, op) = stalled_at_enter(0);
    rig.program.swallows.push_back(Swallow::Silently);
    rig.show(idle("go \n42"));
    rig.ends(op, "Unconfirmed unknown");
}

#[test]
fn text_that_was_echoed_and_put_back_is_not_withdrawn() {
    let (mut rig, op) = stalled_at_enter(0);
    rig.program.traits.restores_prompt = true;
    rig.program.run(rig.now);
    rig.program.interrupt();
    rig.ends(op, "Unconfirmed unknown");
}

/// An agent that has read Enter and the probe key and still shows the text, and a host that is asked about a second Enter.
fn asked_about_a_second_enter() -> (Rig, Op) {
    let (mut rig, op) = stalled_at_enter(0);
    rig.program.swallows.push_back(Swallow::Silently);
    rig.pass(300);
    assert_eq!(rig.sent(), "\r\x1b[H\x1b[F");
    (rig, op)
}

#[test]
fn an_enter_that_acts_only_after_the_probe_key_is_accepted() {
    let (mut rig, op) = asked_about_a_second_enter();
    rig.program.act_late(rig.now);
    rig.ends(op, "Accepted");
    assert_eq!((rig.receipt(op).presses, rig.sent()), (1, String::new()));
    assert_eq!(rig.program.turns, ["go"]);
}

#[test]
fn text_that_goes_by_itself_after_an_enter_is_not_withdrawn() {
    for (is_cancelled, outcome) in [(false, "Unconfirmed unknown"), (true, "Cancelled unknown")] {
        let (mut rig, op) = asked_about_a_second_enter();
        rig.display.pinned = true;
        rig.show(idle(""));
        if is_cancelled {
            rig.cancel(op);
        }
        rig.ends(op, outcome);
    }
}
