//! What a frame shows, and when there is one.

use std::time::{Duration, Instant};

use ptyfence::Size;
use ptyfence::screen::{Effects, MarkKind, Position, Screen};

use crate::{feed, feed_in_pieces, screen, text};

/// Feeds each piece at its millisecond, and returns the first from which there is a frame.
fn first_frame(pieces: &[(u64, &[u8])]) -> Option<u64> {
    let (mut screen, start) = (screen(10, 2, ""), Instant::now());
    let at = |millisecond| start + Duration::from_millis(millisecond);
    pieces.iter().for_each(|(time, piece)| screen.feed(piece, at(*time), &mut Effects::default()));
    (pieces.last()?.0..1000).find(|&time| screen.frame(at(time)).is_some())
}

#[test]
fn an_update_withholds_the_frame_until_it_ends_or_times_out() {
    assert_eq!(first_frame(&[(0, b"\x1b[?2026ha"), (10, b"b\x1b[?2026l")]), Some(10));
    assert_eq!(first_frame(&[(0, b"\x1b[?25;2026ha"), (100, b"\x1b[?2026hb")]), Some(150));
    assert_eq!(first_frame(&[(0, b"\x1b[?2026h"), (100, b"\x1b[?2026l\x1b[?2026h")]), Some(250));
    assert_eq!(first_frame(&[(0, b"\x1b[?2026h"), (200, b"a")]), Some(200));
    assert_eq!(first_frame(&[(0, b"\x1b[?2026h"), (200, b"\x1b[?2026h")]), Some(350));
}

#[test]
fn where_text_comes_after_its_modes_the_frame_waits_for_it_but_not_for_ever() {
    let (mut screen, start) = (screen(10, 2, "old"), Instant::now());
    let at = |millisecond| start + Duration::from_millis(millisecond);
    screen.expect_late_text();
    screen.feed(b"\x1b[?2026h\x1b[?2026l", at(0), &mut Effects::default());
    assert!(screen.frame(at(16)).is_none());
    screen.feed(b"\rnew", at(17), &mut Effects::default());
    assert_eq!(screen.frame(at(35)).unwrap().text().trim_end(), "new");
    let is_shown_after = |time: u64| {
        screen.feed(b"\x1b[?2026h\x1b[?2026l", at(time), &mut Effects::default());
        screen.frame(at(time + 15)).is_some()
    };
    assert_eq!((100..400).step_by(16).map(is_shown_after).position(|is_shown| is_shown), Some(9));
}

#[test]
fn viewers_are_not_asked_for_the_consoles_own_key_codes() {
    assert_eq!(feed(&mut screen(10, 2, ""), "\x1b[?9001h\x1b[?9001;1004ha").output, b"\x1b[?1004ha");
}

#[test]
fn an_unfinished_sequence_withholds_the_frame_too() {
    assert_eq!(first_frame(&[(0, b"a\x1b[3"), (10, b"1m")]), Some(10));
    assert_eq!(first_frame(&[(0, b"\x1b]0;a"), (100, b"b")]), Some(150));
    assert_eq!(first_frame(&[(0, b"\x1b[3"), (100, b"1m\xe6")]), Some(250));
}

#[test]
fn a_character_split_across_reads_arrives_whole() {
    let mut screen = screen(10, 1, "");
    feed_in_pieces(&mut screen, "日e\u{301}😀!".as_bytes(), 1);
    let row = screen.last_frame().row(0);
    assert_eq!(row.text, "日e\u{301}😀!");
    assert_eq!(
        row.cells.iter().map(|cell| (cell.col, cell.offset)).collect::<Vec<_>>(),
        [(0, 0), (2, 3), (3, 6), (5, 10)]
    );
}

#[test]
fn touching_half_of_a_wide_character_blanks_it() {
    for (edit, left) in [("x", " x本"), ("\x1b[X", "  本"), ("\x1b[P", " 本"), ("\x1b[@", "   本"), ("\x1b[K", "")]
    {
        assert_eq!(text(&screen(6, 1, &format!("日本\x1b[2G{edit}"))), left);
    }
}

#[test]
fn lines_keep_their_number_as_they_scroll_and_are_cleared() {
    let mut screen = Screen::new(Size::new(4, 2), 3);
    feed(&mut screen, "lost\r\nab  c日日\r\nz\x1b[H\x1b[2J");
    let frame = screen.last_frame();
    let line = |text: &str, wrapped| Some((text.to_owned(), wrapped));
    assert!(frame.text().trim().is_empty() && frame.top() == 5);
    let expected =
        [None, None, line("c日", true), line("日", false), line("z", false), line("", false), line("", false), None];
    assert_eq!((0..8).map(|number| frame.line(number)).collect::<Vec<_>>(), expected);
}

#[test]
fn a_wrapped_line_keeps_its_trailing_blanks() {
    let screen = screen(4, 2, "ab  c");
    assert_eq!(screen.last_frame().line(0), Some(("ab  ".into(), true)));
    assert_eq!(screen.last_frame().row_text(0), "ab");
}

#[test]
fn the_alternate_screen_leaves_no_history() {
    let screen = screen(4, 2, "main\x1b[?1049h1\n2\n3\n\x1b[2J\x1b[?1049l");
    assert_eq!((screen.last_frame().top(), text(&screen)), (0, "main\n".into()));
}

#[test]
fn marks_are_ordered_and_follow_their_text_through_a_reflow() {
    let mut screen = screen(10, 2, "12345678\r\n\x1b[?2004h\x1b]133;A\x07prompt \x1b]133;B\x07ab ");
    let at =
        |screen: &Screen, kind| screen.last_frame().mark(kind).map(|mark| (mark.serial, mark.at.line, mark.at.col));
    assert_eq!(at(&screen, MarkKind::Input), Some((3, 1, 7)));

    screen.resize(Size::new(6, 2));
    assert_eq!(text(&screen), "prompt\n ab");
    assert_eq!(screen.last_frame().line(0), Some(("123456".into(), true)));
    assert_eq!((at(&screen, MarkKind::Prompt), at(&screen, MarkKind::Input)), (Some((2, 2, 0)), Some((3, 3, 1))));
    assert_eq!(screen.last_frame().cursor(), Position { line: 3, col: 4 });

    screen.resize(Size::new(20, 2));
    assert_eq!((text(&screen), at(&screen, MarkKind::Input)), ("prompt ab\n".into(), Some((3, 2, 7))));
    feed(&mut screen, "\x1b]133;P;k=s\x07");
    assert_eq!(at(&screen, MarkKind::ContinuationPrompt), Some((4, 2, 10)));
}

#[test]
fn a_shrink_through_a_wide_character_wraps_or_blanks_it() {
    for (start, left) in [("", "a日\n本"), ("\x1b[?1049h", "a日\n")] {
        let mut screen = screen(6, 2, &format!("{start}a日本"));
        screen.resize(Size::new(4, 2));
        assert_eq!(text(&screen), left);
    }
}

#[test]
fn the_smallest_terminal_holds_a_wide_character() {
    let mut screen = screen(2, 1, "a日b本");
    assert_eq!(text(&screen), "本");
    screen.resize(Size::new(0, 0));
    assert_eq!(screen.last_frame().size(), Size::MIN);
}
