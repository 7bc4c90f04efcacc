//! Keys, reports and resizes.

use ptyfence::Key;

use super::*;

#[test]
fn a_key_goes_out_with_no_look_at_the_screen_and_no_timer() {
    let mut rig = agent();
    let looks = rig.looks;
    let op = rig.type_keys("A");
    assert_eq!((rig.outcome(op), rig.looks, rig.core.deadline()), ("Done".into(), looks, None));
    assert!(!rig.core.wants_unread());
}

#[test]
fn a_key_preempts_and_is_written_behind_the_withdrawal() {
    let mut rig = agent();
    let op = rig.before_enter();
    let keys = [rig.type_keys("A"), rig.type_keys(""), rig.type_keys("B")];
    assert_eq!(rig.snapshot().pending_writes, 3);
    rig.ends_after(op, 0, "Preempted withdrawn");
    assert_eq!(keys.map(|key| rig.outcome(key)), ["Done"; 3]);
    assert_eq!(rig.sent(), "\x15AB");
}

#[test]
fn reports_and_resizes_wait_for_the_lease_and_do_not_preempt() {
    let mut rig = agent();
    let op = rig.before_enter();
    let held = [rig.type_keys("\x1b[I"), rig.resize(Size::new(80, 24)).unwrap(), rig.resize(Size::default()).unwrap()];
    assert_eq!(held.map(|op| rig.outcome(op)), ["pending"; 3]);
    rig.return_from_hook(op, true);
    rig.ends_after(op, 0, "Accepted");
    assert_eq!((rig.sent(), rig.heard("Resized").len()), ("\r\x1b[I".into(), 2));
}

#[test]
fn only_a_resize_that_changes_the_size_voids_a_fence() {
    let mut rig = agent();
    let op = rig.before_enter();
    let same = rig.resize(Size::default()).unwrap();
    assert_eq!((rig.outcome(same), code(rig.resize(Size::new(0, 0)))), ("Done".into(), "InvalidSize"));
    let fence = rig.core.fence();
    let size = Size::new(80, 24);
    (0..2).for_each(|_| _ = rig.resize(size).unwrap());
    rig.cancel(op);
    rig.pass(0);
    assert_eq!((rig.heard("Resized").len(), rig.core.size()), (1, size));
    assert_eq!(code(rig.try_write(Write { bytes: b"A".into(), fence: Some(fence), ..Write::default() })), "StaleFence");
}

#[test]
fn a_held_key_is_encoded_for_the_modes_of_the_moment_when_it_goes() {
    let mut rig = agent();
    rig.before_enter();
    rig.try_write(Write { key: Some(Key::Left), bytes: b"\x1bOD".into(), ..Write::default() }).unwrap();
    rig.modes.application_cursor = true;
    rig.pass(0);
    assert_eq!(rig.sent(), "\x15\x1bOD");
}

#[test]
fn held_keys_do_not_answer_a_dialog_that_opened_meanwhile() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.program.will_ask = true;
    rig.return_from_hook(op, true);
    let key = rig.type_keys("\n");
    rig.ends_after(key, 0, "NotReady");
    let key = rig.type_keys("\n");
    assert_eq!(rig.outcome(key), "Done");
}

#[test]
fn past_the_cap_every_write_fails_until_the_lease_ends() {
    for writes in [&["A", "B", "C", "D"][..], &["AB", "CDE", "F"]] {
        let mut rig = limited(|limits| (limits.held_writes, limits.held_bytes) = (3, 5));
        let op = rig.before_enter();
        let (last, held) = writes.split_last().unwrap();
        held.iter().for_each(|keys| _ = rig.type_keys(keys));
        assert_eq!([code(rig.try_type(last)), code(rig.try_type(""))], ["HoldOverflow"; 2]);
        let resizes = [80, 81, 82, 83].map(|cols| code(rig.resize(Size::new(cols, 24))));
        assert_eq!(resizes, ["ok", "ok", "ok", "HoldOverflow"]);
        rig.ends(op, "Preempted withdrawn");
        rig.type_keys("\x17");
        rig.pass(3000);
        rig.before_enter();
        rig.type_keys("A");
    }
}

#[test]
fn writes_to_a_program_that_does_not_read_are_capped_and_time_out_with_their_count() {
    for (second, third) in [("EF", "GHI"), ("E", "F")] {
        let mut rig = limited(|limits| (limits.held_writes, limits.held_bytes, limits.input_bytes) = (2, 4, 4));
        assert_eq!(code(rig.try_type("ABCDE")), "TooLarge");
        rig.jam(1, 20_000);
        let first = rig.type_keys("ABCD");
        rig.pass(10);
        let later = [rig.type_keys(second), rig.type_keys(third)];
        assert_eq!((code(rig.try_type("J")), rig.snapshot().pending_writes), ("HoldOverflow", 3));
        rig.ends_after(first, TIMEOUT - 10, "TimedOut partial");
        rig.ends_after(later[1], 10, "TimedOut");
    }
    let mut rig = limited(|limits| (limits.held_bytes, limits.input_bytes) = (2, 4));
    rig.jam(0, 100);
    assert_eq!(["ABCD", "EFG", "EF"].map(|keys| code(rig.try_type(keys))), ["ok", "HoldOverflow", "ok"]);
}

#[test]
fn a_write_is_cancelled_unless_part_of_it_is_out() {
    for (room, sent) in [(0, "D"), (1, "ABD")] {
        let mut rig = agent();
        rig.jam(room, 100);
        let ops = [rig.type_keys("AB"), rig.type_keys("C"), rig.type_keys("D")];
        rig.cancel(ops[1]);
        rig.cancel(ops[0]);
        rig.pass(100);
        assert_eq!((rig.outcome(ops[1]), rig.sent()), ("Cancelled".into(), sent.into()));
    }
}

#[test]
fn the_part_of_a_failed_write_that_went_out_is_waited_for_like_a_key() {
    for (room, outcome, time) in [(0, "Io", 0), (1, "Io partial", 220)] {
        let mut rig = agent();
        rig.fail_write_after(room);
        let op = rig.type_keys("\x0e\x0e");
        assert_eq!(rig.outcome(op), outcome);
        let ready = rig.watch(Want::Ready).unwrap();
        rig.ends_after(ready, time, "Done");
    }
}

#[test]
fn an_empty_write_waits_for_nothing() {
    let mut rig = agent();
    rig.jam(0, 100);
    rig.type_keys("A");
    let op = rig.type_keys("");
    assert_eq!(rig.outcome(op), "Done");
}

#[test]
fn unread_input_is_counted_only_when_something_depends_on_it() {
    let mut rig = agent();
    rig.jam(0, 10);
    rig.type_keys("\x1b[I");
    assert!(!rig.core.wants_unread());
    rig.pass(10);
    rig.strand();
    assert!(!rig.core.wants_unread());
}

#[test]
fn a_fence_of_an_earlier_runtime_says_so() {
    let mut rig = agent();
    let fence = Some(rig.core.fence());
    rig.restart();
    assert_eq!(code(rig.try_write(Write { bytes: b"A".into(), fence, ..Write::default() })), "StaleRuntime");
}

#[test]
fn a_write_of_no_bytes_is_a_full_terminal() {
    let mut rig = agent();
    rig.jam(0, 100);
    rig.type_keys("A");
    rig.core.writable();
    rig.core.transmitted(rig.now, ptyfence::fence::Transmitted::Bytes(0));
    assert!(rig.core.transmit().is_none());
}

#[test]
fn a_key_is_looked_at_for_a_waiter_and_an_attachment_is_not() {
    let mut rig = agent();
    rig.watch(Want::Nothing).unwrap();
    let looks = rig.looks;
    rig.attach("ann").unwrap();
    assert_eq!((rig.looks, rig.core.wants_unread()), (looks, false));
    rig.type_keys("A");
    assert_eq!(rig.looks, looks + 1);
}

#[test]
fn kitty_flags_count_for_neither_the_kernel_nor_a_shells_own_editor() {
    let cases = [(Species::Agent, None, true), (Species::Shell, None, false), (Species::Shell, None, true)];
    let kitty = [true, true, false, false];
    for (case, is_kitty) in cases.into_iter().chain([(Species::Agent, Some(4095), true)]).zip(kitty) {
        let mut rig = of_species(case.0);
        (rig.tty.canonical_limit, rig.tty.leader_in_foreground) = (case.1, Some(case.2));
        rig.modes.kitty_keyboard = 1;
        rig.show(idle(""));
        let bytes = if is_kitty { "\x1b[27u" } else { "\x1b" };
        rig.try_write(Write { key: Some(Key::Escape), bytes: bytes.into(), ..Write::default() }).unwrap();
        assert_eq!(rig.sent(), bytes);
    }
}
