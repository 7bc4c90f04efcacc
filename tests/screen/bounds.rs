//! No output grows memory or work without bound.

use allocation_counter::measure;
use ptyfence::Status;

use crate::{feed, feed_in_pieces, screen, shown, text};

#[test]
fn a_full_session_stays_small() {
    let row = format!("\x1b[32m{}\r\n", "x".repeat(100));
    let mut kept = None;
    let used = measure(|| kept = Some(screen(100, 30, &[row.repeat(2000), row.repeat(30)].join("\x1b[?1049h"))));
    assert!(used.bytes_current < 150 * 1024, "{} bytes", used.bytes_current);
}

#[test]
fn floods_do_not_grow_memory() {
    let link = format!("\x1b]8;;{}\x07x", "u".repeat(2000));
    let title = format!("\x1b]0;{}\x07\x1b[22t", "t".repeat(2000));
    for (start, again) in [
        ("\x1b]0;", "a"),
        ("\x1bP", "a"),
        ("\x1b_", "a"),
        ("\x1b[", "1;"),
        ("\x1b", " "),
        ("\x1b[?2026h", "a"),
        ("a", "\u{301}"),
        ("", "\ra\u{301}"),
        // A full cell starts another, so these two would also fill the history, which has its own limit.
        ("\x1b[?1049;2027ha", "\u{93f}"),
        ("\x1b[?1049;2027h", "👩\u{200d}"),
        ("\x1b[?2027h", "\r❤\u{fe0f}"),
        ("", "\x1b[>1u"),
        ("", "\x1b]133;A\x07"),
        ("", &link),
        ("", &title),
    ] {
        let mut screen = screen(20, 3, start);
        let piece = again.repeat(4096 / again.len());
        let used = measure(|| (0..250).for_each(|_| drop(feed(&mut screen, &piece))));
        assert!(used.bytes_max < 128 * 1024, "{start:?} {again:.12?} took {} bytes", used.bytes_max);
        feed(&mut screen, "\x1b\\\x1b[H\x1b[2Jalive");
        assert_eq!(text(&screen), "alive\n\n");
    }
}

#[test]
fn an_overlong_sequence_is_dropped_whole() {
    let long = "1".repeat(100_000);
    for sequence in [format!("\x1b]0;{long}\x07"), format!("\x1bPq{long}\x1b\\"), format!("\x1b[{long}m")] {
        for piece in [1000, usize::MAX] {
            let mut screen = screen(10, 1, "");
            let effects = feed_in_pieces(&mut screen, format!("a{sequence}b").as_bytes(), piece);
            assert_eq!((shown(&effects.output), text(&screen)), ("ab".into(), "ab".into()));
        }
    }
}

#[test]
fn the_keyboard_stack_overflows_and_empties_quietly() {
    let mut screen = screen(10, 1, &"\x1b[>1u".repeat(5000));
    assert_eq!(screen.modes().kitty_keyboard, 1);
    feed(&mut screen, "\x1b[65535<u\x1b[<65535u\x1b[23t");
    assert_eq!(screen.modes().kitty_keyboard, 0);
}

#[test]
fn a_huge_count_does_a_screenful_at_most() {
    for action in "@ABCDEFGILMPSTXZbd".chars() {
        let screen = screen(10, 3, &format!("x\x1b[99999999999{action}"));
        assert!(screen.last_frame().top() <= 3, "{action}");
    }
    assert_eq!(text(&screen(10, 2, "x\x1b[3b")), "xxxx\n");
}

#[test]
fn twenty_thousand_queries_leave_whole_answers_under_a_cap() {
    let effects = feed(&mut screen(10, 3, ""), "\x1b[6n".repeat(20_000));
    assert_eq!(shown(&effects.answers), "\x1b[1;1R".repeat(64 * 1024 / 6));
    assert!(effects.output.is_empty());
}

#[test]
fn a_flood_of_statuses_keeps_the_latest() {
    let output = "\x1b]7501;state=working\x07".repeat(1000) + "\x1b]7501;state=error\x07";
    let statuses = feed(&mut screen(10, 3, ""), output).statuses;
    assert_eq!((statuses.len(), statuses.last()), (64, Some(&Status::Failed)));
}
