//! From the call to the proof.

use super::*;

#[test]
fn a_text_is_pasted_proven_and_entered_with_no_wait() {
    let mut rig = agent();
    let receipt = rig.accept("go");
    assert_eq!(rig.sent(), pasted("go") + "\r");
    assert_eq!((receipt.presses, receipt.queued, receipt.submitted_at), (1, false, rig.wall()));
    assert_eq!(rig.snapshot().last_submit, Some(rig.wall()));
}

#[test]
fn text_that_the_terminal_blocked_is_not_written_into_a_later_dialog() {
    let mut rig = agent();
    rig.jam(0, 100);
    let op = rig.submit("go");
    rig.open_dialog();
    rig.pass(200);
    assert_eq!((rig.outcome(op), rig.sent()), ("NotReady".into(), String::new()));
}

#[test]
fn text_that_the_terminal_blocked_goes_when_there_is_room() {
    for room in [0, 8] {
        let mut rig = agent();
        rig.jam(room, 100);
        let op = rig.submit("go");
        rig.ends_after(op, 100, "Accepted");
    }
}

#[test]
fn a_busy_agent_refuses_is_waited_for_or_is_steered() {
    let mut rig = agent();
    let first = rig.accept("one");
    let op = rig.submit("two");
    assert_eq!(rig.outcome(op), "NotReady");
    let steered = rig.accept(Submit { when_busy: WhenBusy::Steer, .."three".into() });
    assert_eq!((steered.queued, steered.turn), (true, first.turn));
    let op = rig.submit(waiting("four"));
    rig.ends_after(op, 1150, "Accepted");
    assert_ne!(rig.receipt(op).turn, first.turn);
}

#[test]
fn only_a_guarded_text_steers_and_only_an_agent_that_queues() {
    for (species, kind) in [(Species::FussyAgent, Kind::Guarded), (Species::Agent, Kind::Unproven)] {
        let mut rig = of_species(species);
        rig.show(busy());
        let op = rig.submit(Submit { when_busy: WhenBusy::Steer, ..of_kind(kind, "go") });
        assert_eq!(rig.outcome(op), "NotReady");
    }
}

#[test]
fn a_turn_that_has_yet_to_show_work_is_waited_out() {
    let mut rig = running(Traits { work_lag: 100, ..quick() });
    rig.accept("one");
    let op = rig.submit("two");
    rig.ends_after(op, 100, "NotReady");
}

#[test]
fn a_starting_program_is_not_ready_and_an_unknown_screen_is_given_time() {
    let mut rig = Rig::starting(Start::default(), true);
    let op = rig.submit("go");
    assert_eq!(rig.outcome(op), "NotReady");
    for unknown in [screen(Activity::Unknown, ""), Reading { composer: None, ..idle("") }] {
        rig.show(screen(Activity::Waiting(WaitReason::Question), ""));
        rig.show(unknown);
        let op = rig.submit("go");
        rig.ends_after(op, 250, "NotReady");
    }
}

#[test]
fn an_unproven_send_goes_to_an_unknown_screen_once_keys_have_settled_but_not_to_a_reported_dialog() {
    let mut rig = agent();
    rig.show(Reading::default());
    rig.type_keys("\x0e");
    rig.pass(0);
    let op = rig.submit(of_kind(Kind::Unproven, "go"));
    rig.ends_after(op, 220, "Unproven");
    rig.report(Status::Blocked(WaitReason::Question)).unwrap();
    let op = rig.submit(of_kind(Kind::Unproven, "go"));
    assert_eq!(rig.outcome(op), "NotReady");
}

#[test]
fn an_unproven_send_respects_a_draft_and_is_not_cut_by_a_key() {
    let mut rig = agent();
    rig.jam(8, 100);
    let op = rig.submit(of_kind(Kind::Unproven, "go"));
    rig.type_keys("A");
    assert_eq!(code(rig.try_submit(foreground("mine"))), "SubmissionInProgress");
    rig.ends_after(op, 100, "Unproven");
    assert_eq!(rig.sent(), pasted("go") + "\rA");
    rig.pass(2000);
    let op = rig.submit(of_kind(Kind::Unproven, "go"));
    assert_eq!(rig.outcome(op), "ComposerNotEmpty");
}

#[test]
fn a_key_that_draws_nothing_delays_a_submission_by_a_time_scaled_to_the_echo() {
    let mut rig = running(Traits { draw_lag: 10, ..quick() });
    let wait_after_left = |rig: &mut Rig, time: u64| {
        rig.type_keys("\x1b[D");
        let op = rig.submit(Submit { text: format!("turn {}", rig.program.turns.len()), ..hooked(false, true, false) });
        rig.pass(time - 1);
        assert!(rig.asked.is_empty());
        rig.pass(1);
        rig.return_from_hook(op, true);
        rig.ends(op, "Accepted");
        rig.pass(5000);
    };
    wait_after_left(&mut rig, 220);
    wait_after_left(&mut rig, 20 + 4 * 10);
    // The measure falls slowly, and rises at once.
    rig.program.traits.draw_lag = 2;
    wait_after_left(&mut rig, 20 + 4 * 10);
    rig.program.traits.draw_lag = 30;
    wait_after_left(&mut rig, 20 + 4 * 8);
    // Output this late is no echo.
    rig.program.traits.draw_lag = 2000;
    wait_after_left(&mut rig, 20 + 4 * 30);
    wait_after_left(&mut rig, 20 + 4 * 30);
}

#[test]
fn a_typed_character_is_waited_for_until_it_shows() {
    let mut rig = running(Traits { draw_lag: 1000, ..quick() });
    rig.pass(1000);
    rig.type_keys("A");
    let op = rig.submit("go");
    rig.ends_after(op, 1000, "ComposerNotEmpty");
}

#[test]
fn text_that_never_shows_is_given_up_on() {
    for keys in [&["A"][..], &["A", "\x1b[D"]] {
        let mut rig = agent();
        rig.display.pinned = true;
        keys.iter().for_each(|keys| _ = rig.type_keys(keys));
        let op = rig.watch(Want::Ready).unwrap();
        rig.ends_after(op, 2400, "Done");
    }
}

#[test]
fn an_open_paste_is_not_ready_until_its_end_has_come_in_however_many_writes() {
    let mut rig = agent();
    rig.display.pinned = true;
    rig.type_keys("\x1b[200~A");
    rig.pass(5000);
    assert!(!rig.snapshot().ready);
    ["\x1b[2", "01~"].into_iter().for_each(|part| _ = rig.type_keys(part));
    let op = rig.watch(Want::Ready).unwrap();
    rig.ends_after(op, 2400, "Done");
    rig.try_submit("go".into()).unwrap();
    assert!(rig.sent().ends_with(&pasted("go")));
}

#[test]
fn one_key_has_settled_when_the_composer_changes_but_two_have_not() {
    for (keys, time) in [(&["\x17"][..], 0), (&["\x08\x08"], 20), (&["\x1b[D", "\x17"], 20)] {
        let mut rig = agent();
        rig.type_keys("AB");
        rig.pass(0);
        rig.pass(2000);
        keys.iter().for_each(|keys| _ = rig.type_keys(keys));
        let op = rig.watch(Want::Ready).unwrap();
        rig.ends_after(op, time, "Done");
    }
}

#[test]
fn a_key_that_the_program_has_not_read_holds_a_submission_back() {
    let mut rig = agent();
    rig.stall(3000);
    rig.type_keys("\x1b[D");
    let op = rig.submit("go");
    let looks = rig.looks;
    rig.pass(2999);
    assert!((35..60).contains(&(rig.looks - looks)), "the polls grow rarer: {}", rig.looks - looks);
    assert_eq!(rig.sent(), "\x1b[D");
    rig.pass(101 + 110);
    assert_eq!(rig.outcome(op), "Accepted");
}

#[test]
fn a_key_that_was_read_late_is_given_time_to_draw() {
    let mut rig = running(Traits { species: Species::FussyAgent, draw_lag: 105, ..quick() });
    rig.pass(200);
    rig.stall(3000);
    rig.type_keys("AB");
    let op = rig.submit(LONG_TEXT);
    rig.ends(op, "ComposerNotEmpty");
}

#[test]
fn the_hooks_are_asked_in_order_and_the_commit_has_no_deadline() {
    let mut rig = agent();
    let op = rig.submit(Submit { timeout: 100, ..hooked(true, true, true) });
    rig.pass(30);
    rig.return_from_hook(op, true);
    rig.pass(20_000);
    assert_eq!((rig.sent(), rig.core.is_leased_to(op)), (String::new(), false));
    rig.return_from_hook(op, true);
    assert!(rig.core.is_leased_to(op));
    rig.ends_after(op, 70, "TimedOut withdrawn");
}

#[test]
fn the_reply_of_an_ended_submissions_hook_means_nothing_to_the_next() {
    let mut rig = agent();
    let first = rig.submit(hooked(true, false, false));
    rig.cancel(first);
    let second = rig.before_enter();
    assert!(!rig.core.is_leased_to(first));
    rig.return_from_hook(first, false);
    rig.cancel(first);
    rig.return_from_hook(second, true);
    rig.ends_after(second, 0, "Accepted");
}

#[test]
fn a_key_during_the_commit_preempts_at_once_and_a_key_before_it_does_not() {
    let mut rig = agent();
    let op = rig.submit(hooked(true, true, false));
    rig.type_keys("\x0e");
    rig.return_from_hook(op, true);
    rig.pass(220);
    assert_eq!(rig.outcome(op), "pending");
    rig.type_keys("A");
    assert_eq!((rig.outcome(op), rig.sent()), ("Preempted".into(), "\x0eA".into()));
}

#[test]
fn foreground_preempts_background_and_waits_for_its_withdrawal() {
    let mut rig = agent();
    let stale = rig.core.fence();
    let background = rig.before_enter();
    assert_eq!(code(rig.try_submit("other".into())), "SubmissionInProgress");
    assert_eq!(code(rig.try_submit(Submit { fence: Some(stale), ..foreground("mine") })), "StaleFence");
    rig.stall(100);
    let cancelled = rig.submit(foreground("not mine"));
    assert_eq!(code(rig.try_submit(foreground("third"))), "SubmissionInProgress");
    rig.cancel(cancelled);
    assert_eq!(rig.outcome(cancelled), "Cancelled");
    let op = rig.submit(foreground("mine"));
    rig.cancel(background);
    rig.ends_after(op, 100, "Accepted");
    assert_eq!(rig.outcome(background), "Preempted withdrawn");
    assert_eq!(rig.program.turns, ["mine"]);
}

#[test]
fn enter_waits_for_the_profiles_delay_and_for_a_whole_frame() {
    let mut rig = of_species(Species::FussyAgent);
    rig.display.tears = Some((Tear::HalfComposer, 1));
    let op = rig.submit("go");
    rig.ends_after(op, 8 + 50, "Accepted");
}

#[test]
fn work_that_begins_before_enter_fails_the_proof_once_it_has_lasted() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.program.begin_work(rig.now, 5000, Vec::new());
    rig.pass(0);
    rig.return_from_hook(op, true);
    rig.ends_after(op, 250, "NotReady withdrawn");
}

#[test]
fn a_composer_that_shows_something_else_is_given_time_and_never_erased() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.show(idle("something else"));
    rig.ends_after(op, 2000, "Unprovable stranded");
    assert_eq!(rig.sent(), "");
}

#[test]
fn a_program_that_leaves_its_composer_behind_gets_no_enter_and_no_erasing() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.leave();
    rig.return_from_hook(op, true);
    rig.ends_after(op, 1940, "NotReady stranded");
    assert_eq!(rig.sent(), "");
}

#[test]
fn a_wait_and_a_queued_prompt_are_held_back_by_an_unread_key_too() {
    let mut rig = agent();
    rig.stall(3000);
    rig.type_keys("\x1b[D");
    let ready = rig.watch(Want::Ready).unwrap();
    rig.pass(1000);
    assert_eq!(rig.outcome(ready), "pending");
    rig.cancel(ready);
    rig.enqueue("go", None).unwrap();
    rig.pass(1999);
    assert!(rig.core.queued().all(|(_, is_running)| !is_running));
}

#[test]
fn reported_work_is_work() {
    let mut rig = agent();
    rig.report(Status::Working).unwrap();
    let op = rig.submit("go");
    assert_eq!(rig.outcome(op), "NotReady");
}

#[test]
fn no_text_steers_a_turn_that_is_being_stopped() {
    let mut rig = agent();
    rig.show(busy());
    rig.interrupt(None).unwrap();
    rig.submit(Submit { when_busy: WhenBusy::Steer, .."go".into() });
    rig.pass(1000);
    assert_eq!(rig.sent(), "\x07");
}

#[test]
fn steering_text_that_meets_an_idle_agent_at_enter_is_a_turn_of_its_own() {
    let mut rig = agent();
    rig.accept("one");
    let op = rig.submit(Submit { when_busy: WhenBusy::Steer, ..hooked(false, false, true) });
    rig.pass(2000);
    rig.return_from_hook(op, true);
    rig.ends(op, "Accepted");
    assert!(!rig.receipt(op).queued);
}

#[test]
fn a_text_in_pieces_moves_the_epoch_once() {
    let mut rig = agent();
    rig.jam(8, 10);
    rig.submit("go");
    rig.pass(10);
    assert_eq!(rig.core.fence().epoch(), 1);
}

#[test]
fn reported_work_fails_the_proof() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.report(Status::Working).unwrap();
    rig.pass(250);
    assert_eq!(rig.outcome(op), "NotReady withdrawn");
}

#[test]
fn a_torn_frame_with_something_in_front_of_the_text_is_no_draft() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.show(idle("Xgo"));
    rig.pass(19);
    rig.show(idle("go"));
    rig.return_from_hook(op, true);
    assert_eq!(rig.sent(), "\r");
}

#[test]
fn a_reply_to_no_question_is_no_consent() {
    let mut rig = agent();
    let op = rig.submit(hooked(false, false, true));
    rig.core.hook_returned(rig.now, op, Ok(()));
    rig.pass(0);
    assert!(rig.asked.contains_key(&op));
}

#[test]
fn text_typed_before_the_first_look_is_waited_for() {
    let mut rig = Rig::starting(Start::default(), true);
    rig.type_keys("A");
    rig.show(idle(""));
    let op = rig.watch(Want::Ready).unwrap();
    rig.ends_after(op, 2000, "Done");
}

#[test]
fn a_paste_that_a_write_left_open_is_a_draft() {
    let mut rig = of_species(Species::FussyAgent);
    rig.type_keys("\x1b[200~AB");
    let op = rig.submit(LONG_TEXT);
    rig.ends(op, "ComposerNotEmpty");
}

#[test]
fn text_that_an_unproven_send_left_in_the_composer_is_waited_for() {
    let mut rig = running(Traits { draw_lag: 10, ..quick() });
    rig.program.swallows.push_back(Swallow::Silently);
    rig.submit(of_kind(Kind::Unproven, "blind"));
    rig.sent();
    let op = rig.submit("go");
    rig.ends(op, "ComposerNotEmpty");
}

#[test]
fn a_line_that_a_stalled_shell_has_only_just_read_gets_time_to_show() {
    let mut rig = running(Traits { species: Species::Shell, draw_lag: 2, ..quick() });
    rig.stall(8000);
    rig.type_keys("A\n");
    rig.pass(8000);
    let op = rig.submit("go");
    rig.ends(op, "NotReady");
}

#[test]
fn a_paste_that_a_person_left_open_is_not_forgotten_at_a_torn_frame() {
    let mut rig = agent();
    rig.type_keys("\x1b[200~AB");
    rig.pass(3000);
    rig.display.tears = Some((Tear::Blank, 1));
    rig.display.repaint(rig.now);
    rig.pass(0);
    rig.refresh();
    rig.pass(100);
    let op = rig.submit("go");
    rig.ends(op, "ComposerNotEmpty");
}

#[test]
fn the_rest_of_a_text_does_not_go_to_what_took_over_the_terminal() {
    for take_over in [Rig::leave, Rig::open_dialog] {
        let mut rig = agent();
        rig.modes.bracketed_paste = false;
        rig.query(b"");
        rig.jam(1, 100);
        let op = rig.submit("go");
        rig.pass(0);
        take_over(&mut rig);
        rig.ends(op, "NotReady unknown");
        assert_eq!(rig.sent(), "g");
    }
}

#[test]
fn a_composer_that_changes_shows_that_an_open_paste_is_over_only_once_that_has_lapsed() {
    for (time, is_ready) in [(100, false), (3000, true)] {
        let mut rig = agent();
        rig.display.pinned = true;
        rig.type_keys("\x1b[200~A");
        rig.pass(time);
        rig.show(idle("A"));
        rig.show(idle(""));
        assert_eq!(rig.snapshot().ready, is_ready);
    }
}
