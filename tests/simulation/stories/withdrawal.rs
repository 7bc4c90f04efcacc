//! Withdrawal, isolation and `clear_composer`.

use super::*;

/// The person's `AB` is unread on a terminal that cannot say so, and `text` is written behind it.
fn behind_a_draft(text: &str) -> (Rig, Op) {
    let mut rig = running(Traits { hides_unread: true, ..quick() });
    rig.stall(3000);
    rig.type_keys("AB");
    let op = rig.submit(text);
    rig.pass(2900);
    rig.sent();
    (rig, op)
}

#[test]
fn text_behind_a_draft_is_erased_to_the_character() {
    for (text, erasing) in [("go", "\x7f\x7f"), (LONG_TEXT, "\x7f")] {
        let (mut rig, op) = behind_a_draft(text);
        rig.ends_after(op, 100 + 20 + 4 * 600, "ComposerNotEmpty withdrawn");
        assert_eq!((rig.sent(), rig.composer()), (erasing.into(), "AB".into()));
    }
}

#[test]
fn erasing_that_failed_half_way_is_not_counted_again() {
    let (mut rig, op) = behind_a_draft("go");
    rig.pass(100);
    rig.stall(4000);
    rig.fail_write_after(1);
    rig.ends(op, "ComposerNotEmpty stranded");
    let key = rig.type_keys("C");
    rig.ends(key, "InputIsolationRequired");
    assert_eq!(rig.composer(), "ABg");
}

#[test]
fn a_torn_frame_does_not_show_half_erased_text_to_be_gone() {
    let mut rig = of_species(Species::FussyAgent);
    let op = rig.before_enter();
    rig.fail_write_after(1);
    rig.cancel(op);
    rig.display.tears = Some((Tear::EmptyComposer, 1));
    rig.pass(100);
    assert!(rig.snapshot().isolated);
    let key = rig.type_keys("A");
    rig.ends_after(key, 20, "Done");
    assert_eq!(rig.composer(), "A");
}

#[test]
fn a_key_typed_past_the_fence_is_not_erased_with_completed_text() {
    let mut rig = agent();
    rig.program.swallows.push_back(Swallow::AsCompletion);
    let op = rig.submit("go");
    rig.pass(0);
    rig.type_outside(b"O").unwrap();
    rig.ends(op, "Preempted stranded");
    assert_eq!(rig.composer(), "goxO");
}

#[test]
fn a_key_typed_past_the_fence_cuts_erasing_short() {
    let mut rig = of_species(Species::FussyAgent);
    let op = rig.before_enter();
    rig.jam(1, 100);
    rig.cancel(op);
    rig.type_outside(b"O").unwrap();
    rig.ends(op, "Cancelled stranded");
    assert_eq!(rig.composer(), "gO");
}

#[test]
fn a_cut_paste_is_closed_and_its_start_is_erased() {
    for (room, time, sent) in [(3, 320, pasted("")), (6, 100, pasted("")), (9, 100, pasted("run") + "\x15")] {
        let mut rig = agent();
        rig.jam(room, 100);
        let op = rig.submit("run the tests");
        rig.type_keys("A");
        rig.ends_after(op, time, "Preempted withdrawn");
        assert_eq!(rig.sent(), sent + "A");
    }
}

#[test]
fn the_rest_of_a_split_bracket_is_erased_if_the_program_took_it_for_typing() {
    for (shown, erasing) in [("00~", "\x15"), ("DRAFT", "")] {
        let mut rig = agent();
        rig.jam(3, 100);
        let op = rig.submit("go");
        rig.cancel(op);
        rig.pass(100);
        rig.sent();
        rig.show(idle(shown));
        assert_eq!(rig.sent(), erasing);
    }
}

#[test]
fn a_paste_whose_closing_failed_is_closed_before_anything_else() {
    for next in ["key", "report", "interrupt", "release"] {
        let mut rig = agent();
        rig.jam(6, 10);
        let op = rig.submit("go");
        rig.cancel(op);
        rig.fail_write_after(2);
        rig.ends_after(op, 10, "Cancelled stranded");
        rig.open_dialog();
        rig.query(b"\x1b[1;1R");
        match next {
            "key" => _ = rig.type_keys("\x0e"),
            "report" => _ = rig.type_keys("\x1b[I"),
            "interrupt" => _ = rig.interrupt(None).unwrap(),
            _ => rig.release_isolation().unwrap(),
        }
        assert!(rig.sent().starts_with(&pasted("")), "{next}");
    }
}

#[test]
fn a_paste_that_cannot_be_closed_on_release_isolates_again() {
    let mut rig = agent();
    rig.jam(7, 6000);
    let op = rig.submit("go");
    rig.cancel(op);
    rig.ends_after(op, 5000, "Cancelled stranded");
    rig.release_isolation().unwrap();
    rig.fail_write_after(0);
    rig.pass(1000);
    assert!(rig.snapshot().isolated);
    rig.type_keys("A");
    assert_eq!(rig.sent(), pasted("g") + "A");
}

#[test]
fn text_that_never_showed_is_never_taken_for_gone() {
    let mut rig = agent();
    rig.stall(20_000);
    let op = rig.submit("go");
    let key = rig.type_keys("A");
    rig.ends_after(op, 5000, "Preempted stranded");
    assert_eq!(rig.outcome(key), "InputIsolationRequired");
    let op = rig.submit("next");
    assert_eq!(rig.outcome(op), "InputIsolationRequired");
    let op = rig.clear_composer(rig.core.fence()).unwrap();
    assert_eq!(rig.outcome(op), "InputIsolationRequired");
    let report = rig.type_keys("\x1b[I");
    assert_eq!(rig.outcome(report), "Done");
    rig.pass(16_000);
    assert_eq!((rig.composer(), rig.causes()), ("go".into(), vec![Cause::Isolated]));
    let op = rig.submit("next");
    rig.ends(op, "Accepted");
    assert_eq!(rig.program.turns, ["next"]);
}

#[test]
fn text_that_was_seen_and_has_gone_by_itself_is_withdrawn() {
    let mut rig = agent();
    let op = rig.before_enter();
    (rig.program.composer, rig.program.caret) = (Vec::new(), 0);
    rig.pass(0);
    rig.cancel(op);
    rig.ends_after(op, 20, "Cancelled withdrawn");
    assert_eq!(rig.sent(), "");
}

#[test]
fn a_start_of_the_text_is_erased_sooner_if_all_of_it_was_seen() {
    for (was_seen, time) in [(true, 20), (false, 2000)] {
        let mut rig = agent();
        rig.display.pinned = true;
        let op = rig.submit(hooked(false, false, true));
        rig.show(idle(if was_seen { "go" } else { "" }));
        rig.show(idle("g"));
        rig.cancel(op);
        rig.pass(time - 1);
        rig.sent();
        rig.pass(1);
        assert_eq!(rig.sent(), "\x15");
    }
}

#[test]
fn text_is_not_erased_with_the_caret_inside_it() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.program.caret = 1;
    rig.pass(0);
    rig.cancel(op);
    rig.ends_after(op, 2000, "Cancelled stranded");
}

#[test]
fn withdrawal_pauses_at_a_dialog_and_keys_pass_to_it_one_at_a_time() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.open_dialog();
    assert_eq!(rig.outcome(op), "NotReady stranded");
    rig.stall(50);
    let keys = [rig.type_keys("\x0e"), rig.type_keys("\n"), rig.type_keys("A")];
    assert_eq!(rig.sent(), "\x0e");
    rig.ends(keys[2], "Done");
    assert_eq!((rig.program.answers.clone(), rig.composer()), (vec!["No"], "A".into()));
}

#[test]
fn withdrawal_goes_on_by_itself_after_a_dialog() {
    let mut rig = agent();
    rig.before_enter();
    rig.open_dialog();
    rig.program.dialog = None;
    rig.pass(100);
    assert_eq!((rig.composer(), rig.snapshot().isolated), (String::new(), false));
}

#[test]
fn text_that_a_dialog_ate_is_gone_once_the_dialog_is_answered() {
    let mut rig = agent();
    rig.program.open_dialog();
    let op = rig.submit("go");
    rig.ends_after(op, 0, "NotReady unknown");
    rig.type_keys("\n");
    rig.pass(100);
    assert!(!rig.snapshot().isolated);
}

#[test]
fn a_dialog_puts_no_text_in_doubt_that_was_seen_or_never_written() {
    let mut rig = running(Traits { draw_lag: 10, ..quick() });
    let op = rig.submit("go");
    rig.pass(0);
    rig.cancel(op);
    rig.stall(1000);
    rig.pass(10);
    rig.open_dialog();
    rig.ends(op, "Cancelled stranded");

    let mut rig = agent();
    rig.jam(6, 1000);
    let op = rig.submit("go");
    rig.cancel(op);
    rig.open_dialog();
    rig.ends(op, "Cancelled stranded");
}

#[test]
fn text_that_had_not_shown_is_not_in_doubt_when_nothing_is_left_to_read_it() {
    for room in [8, usize::MAX] {
        let mut rig = agent();
        rig.stall(1000);
        rig.jam(room, 1000);
        let op = rig.submit("a text");
        rig.tty.foreground = None;
        rig.refresh();
        rig.die();
        assert_eq!(rig.outcome(op), "Exited stranded");
    }
}

#[test]
fn text_that_had_not_shown_is_in_doubt_once_the_composer_has_gone_for_good() {
    for (shown, outcome) in [(Reading::default(), "TimedOut unknown"), (idle(""), "TimedOut stranded")] {
        let mut rig = agent();
        rig.display.pinned = true;
        let op = rig.submit("go");
        rig.show(shown);
        rig.ends(op, outcome);
    }
}

#[test]
fn a_torn_frame_does_not_hide_what_was_typed_past_the_fence() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.display.pinned = true;
    rig.type_outside(b"O").unwrap();
    rig.show(idle("goO"));
    rig.pass(100);
    rig.show(idle("go"));
    rig.pass(8);
    rig.show(idle("goO"));
    rig.ends(op, "Preempted stranded");
    assert_eq!(rig.sent(), "");
}

#[test]
fn a_key_does_not_enter_a_released_paste_that_could_not_be_closed() {
    let mut rig = agent();
    rig.jam(7, 6000);
    let op = rig.submit("go");
    rig.cancel(op);
    rig.ends(op, "Cancelled stranded");
    rig.release_isolation().unwrap();
    rig.fail_write_after(0);
    let key = rig.type_keys("A");
    rig.ends(key, "InputIsolationRequired");
}

#[test]
fn stranded_text_is_left_alone_until_a_call_needs_the_composer() {
    let mut rig = agent();
    rig.strand();
    rig.pass(10_000);
    assert_eq!((rig.composer(), rig.snapshot().ready), ("go".into(), false));
    rig.release_isolation().unwrap();
    rig.type_keys("A");
    rig.pass(0);
    assert_eq!(rig.composer(), "goA");
}

#[test]
fn a_running_withdrawal_is_neither_released_nor_cleared() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.stall(100);
    rig.cancel(op);
    rig.release_isolation().unwrap();
    assert_eq!(code(rig.clear_composer(rig.core.fence())), "SubmissionInProgress");
    rig.ends_after(op, 100, "Cancelled withdrawn");
    assert!(rig.heard("Isolated").is_empty());
}

#[test]
fn a_draft_is_cleared_on_request_however_much_is_out_of_view() {
    let mut rig = of_species(Species::FussyAgent);
    rig.type_keys(&LONG_TEXT.to_uppercase());
    rig.pass(100);
    let fence = rig.core.fence();
    let op = rig.clear_composer(fence).unwrap();
    assert_eq!(code(rig.clear_composer(fence)), "StaleFence");
    assert_eq!(code(rig.clear_composer(rig.core.fence())), "SubmissionInProgress");
    rig.ends_after(op, 20, "Done");
    assert_eq!(rig.composer(), "");
}

#[test]
fn a_draft_that_will_not_go_stays_the_persons_and_a_part_of_the_erasing_voids_the_fence() {
    let mut rig = of_species(Species::FussyAgent);
    rig.type_keys("AB");
    rig.pass(100);
    rig.fail_write_after(1);
    let fence = rig.core.fence();
    let op = rig.clear_composer(fence).unwrap();
    assert_eq!((rig.outcome(op), rig.snapshot().isolated), ("TimedOut stranded".into(), false));
    assert_ne!(rig.core.fence(), fence);
}

#[test]
fn clearing_needs_a_composer_and_a_free_slot_and_ends_isolation() {
    let mut rig = agent();
    let op = rig.submit(hooked(true, false, false));
    assert_eq!(code(rig.clear_composer(rig.core.fence())), "SubmissionInProgress");
    rig.cancel(op);
    rig.strand();
    rig.type_outside(b"O").unwrap();
    rig.pass(100);
    let op = rig.clear_composer(rig.core.fence()).unwrap();
    rig.ends_after(op, 0, "Done");
    assert_eq!(rig.heard("Isolated"), ["Isolated(true)", "Isolated(false)"]);
    rig.open_dialog();
    assert_eq!(code(rig.clear_composer(rig.core.fence())), "NotReady");
}

#[cfg(all(unix, feature = "tmux"))]
#[test]
fn a_paste_that_an_earlier_host_left_open_is_closed_and_its_text_waited_for() {
    for (shown, time) in [("", 2400), ("old", 220)] {
        let mut rig = Rig::starting(Start { adopted: true, policy: Some("No"), ..Start::default() }, true);
        rig.core.close_inherited_paste();
        rig.show(idle(shown));
        rig.show(idle(""));
        assert_eq!((rig.sent(), rig.core.policy().rules.len()), ("\x1b[201~".into(), 1));
        let op = rig.watch(Want::Ready).unwrap();
        rig.ends_after(op, time, "Done");
    }
}

#[test]
fn an_adopted_composer_is_isolated_only_if_it_holds_text() {
    let dialog = screen(Activity::Waiting(WaitReason::Question), "");
    for (reading, is_isolated) in [(idle(""), false), (idle("old"), true), (Reading::default(), false)] {
        let mut rig = Rig::starting(Start { adopted: true, ..Start::default() }, true);
        rig.show(Reading { composer: None, ..dialog.clone() });
        rig.pass(3000);
        assert!(!rig.snapshot().isolated);
        rig.show(reading);
        assert_eq!(rig.snapshot().isolated, is_isolated);
        let key = rig.type_keys("A");
        rig.ends(key, if is_isolated { "InputIsolationRequired" } else { "Done" });
        assert_eq!(rig.snapshot().isolated, is_isolated);
    }
}

#[test]
fn an_empty_composer_is_clear() {
    let mut rig = agent();
    let op = rig.clear_composer(rig.core.fence()).unwrap();
    rig.ends(op, "Done");
}

#[test]
fn a_key_that_waits_for_a_second_try_does_not_answer_a_dialog() {
    let mut rig = agent();
    rig.strand();
    rig.stall(100);
    let key = rig.type_keys("\n");
    rig.open_dialog();
    assert_eq!(rig.outcome(key), "NotReady");
}

#[test]
fn erasing_that_is_cut_short_finishes_its_key_and_moves_the_epoch_once() {
    let mut rig = of_species(Species::FussyAgent);
    rig.type_keys("AB\x1b[D");
    rig.pass(1000);
    rig.sent();
    rig.jam(1, 100);
    let epoch = rig.core.fence().epoch();
    rig.clear_composer(rig.core.fence()).unwrap();
    rig.pass(50);
    rig.type_outside(b"O").unwrap();
    rig.pass(50);
    assert_eq!((rig.sent(), rig.core.fence().epoch()), ("\x1b[3~".into(), epoch + 2));
}

#[test]
fn a_torn_frame_does_not_show_scrolled_text_to_be_gone() {
    let mut rig = of_species(Species::FussyAgent);
    rig.type_keys(&LONG_TEXT.to_uppercase());
    rig.pass(100);
    rig.display.tears = Some((Tear::EmptyComposer, 1));
    let op = rig.clear_composer(rig.core.fence()).unwrap();
    rig.ends(op, "Done");
    assert_eq!(rig.composer(), "");
}

#[test]
fn a_key_for_a_dialog_that_the_terminal_blocked_does_not_land_on_stranded_text() {
    let mut rig = agent();
    rig.before_enter();
    rig.open_dialog();
    rig.jam(0, 100);
    let key = rig.type_keys("A");
    rig.program.dialog = None;
    rig.ends(key, "Done");
    assert_eq!(rig.composer(), "A");
}

#[test]
fn a_report_passes_isolation_even_if_the_terminal_blocks_it() {
    let mut rig = agent();
    rig.strand();
    rig.jam(0, 100);
    let report = rig.type_keys("\x1b[I");
    rig.ends_after(report, 100, "Done");
}

#[test]
fn keys_that_erased_nothing_are_pressed_again_at_the_next_try() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.display.pinned = true;
    rig.cancel(op);
    rig.ends(op, "Cancelled stranded");
    let keys = rig.sent();
    rig.type_keys("A");
    assert!(!keys.is_empty() && rig.sent() == keys);
}
