//! A viewer that joins at any byte ends up with the program's screen.

use proptest::prelude::*;
use ptyfence::Size;
use ptyfence::screen::Screen;

use crate::{counted, feed, feed_in_pieces, one_of, paired, screen, seeded, sgr, shown};

const MODES: &[&str] =
    &["1", "6", "7", "25", "47", "1000", "1003", "1004", "1006", "1048", "1049", "2004", "2026", "2031;25"];
const ESCAPES: &[&str] = &[
    "7", "8", "=", ">", "D", "E", "H", "M", "(0", "(B", ")0", "[4h", "[4l", "[20h", "[3g", "[>1u", "[>11u", "[<u",
    "[=5u", "[22t", "[23t", "[3 q", "[>4;2m", "[!p", "c",
];
const STRINGS: &[&str] =
    &["]0;one\x07", "]2;two 日\x1b\\", "]133;A\x07", "]8;;x\x07", "]11;?\x07", "P$qm\x1b\\", "[6n", "[c"];
const FRAGMENTS: &[&str] =
    &["\x1b", "\x1b[", "\x1b]", "6n", "1;", "\x18", "\x07", "\u{9b}", "\r", "\n", "\r\n", "\t", "\x08", "\x0e", "\x0f"];

/// Whole clusters and loose parts of them, with the mode that joins them switched anywhere.
const CLUSTER_PARTS: &[&str] = &[
    "\x1b[?2027h",
    "\x1b[?2027h",
    "\x1b[?2027l",
    "न्",
    "द",
    "र",
    "\u{940}",
    "❤",
    "\u{fe0f}",
    "\u{200d}",
    "👩\u{200d}",
    "🏽",
    "🇯",
    "🇯🇵",
    "\u{600}",
    "\u{200b}",
    "ᄀ",
    "👩‍👩‍👩‍👩‍👩‍👩‍👩‍👩‍",
];

fn output() -> impl Strategy<Value = Vec<u8>> {
    let text = prop_oneof![
        6 => proptest::collection::vec(one_of(CLUSTER_PARTS), 1..7).prop_map(|parts| parts.concat()),
        5 => "[a-z ]{1,14}",
        3 => "[a日😀\u{301}]{1,7}",
        3 => sgr(),
        4 => counted("@ABCDEFGIJKLMPSTXZbd"),
        2 => paired('H'),
        1 => paired('r'),
        3 => (one_of(MODES), "[hl]").prop_map(|(mode, action)| format!("\x1b[?{mode}{action}")),
        3 => one_of(ESCAPES).prop_map(|escape| format!("\x1b{escape}")),
        1 => one_of(STRINGS).prop_map(|string| format!("\x1b{string}")),
        3 => one_of(FRAGMENTS),
    ];
    let piece = prop_oneof![20 => text.prop_map(String::into_bytes), 1 => proptest::collection::vec(any::<u8>(), 1..4)];
    proptest::collection::vec(piece, 0..50).prop_map(|pieces| pieces.concat())
}

fn size() -> impl Strategy<Value = Size> {
    (2..12u16, 1..6u16).prop_map(|(cols, rows)| Size::new(cols, rows))
}

fn assert_same(viewer: &Screen, program: &Screen) {
    let seen = |screen: &Screen| {
        let frame = screen.last_frame();
        let rows: Vec<_> =
            (0..frame.size().rows).map(|row| frame.row(row)).map(|r| (r.text, r.cells, r.wrapped)).collect();
        (rows, frame.cursor().line - frame.top(), frame.cursor().col, frame.modes(), frame.title().to_owned())
    };
    assert_eq!(seen(viewer), seen(program));
    assert_eq!(shown(&viewer.repaint()), shown(&program.repaint()));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_repaint_and_the_later_output_make_the_same_screen(
        (first_size, size) in (size(), size()),
        (early, late, stale) in (output(), output(), output()),
        split: proptest::sample::Index,
    ) {
        let mut program = Screen::new(first_size, 3);
        feed(&mut program, early);
        program.resize(size);
        let (before, after) = late.split_at(split.index(late.len() + 1));
        feed(&mut program, before);

        let mut viewer = Screen::new(size, 0);
        feed(&mut viewer, stale);
        feed(&mut viewer, program.repaint());
        assert_same(&viewer, &program);

        let relayed = feed(&mut program, after).output;
        let echo = feed(&mut viewer, &relayed);
        assert_same(&viewer, &program);
        assert_eq!(shown(&echo.answers), "", "the viewer was asked something");
    }

    #[test]
    fn where_output_is_split_changes_nothing(size in size(), output in output(), piece in 1..9usize) {
        let (mut whole, mut split) = (Screen::new(size, 3), Screen::new(size, 3));
        let (expected, effects) = (feed(&mut whole, &output), feed_in_pieces(&mut split, &output, piece));
        assert_same(&split, &whole);
        assert_eq!((effects.output, effects.answers), (expected.output, expected.answers));
    }

    #[test]
    fn no_run_of_resizes_loses_the_cursor(rounds in proptest::collection::vec((output(), size()), 1..4)) {
        let mut screen = screen(7, 3, "");
        for (output, size) in rounds {
            feed(&mut screen, output);
            screen.resize(size);
            let frame = screen.last_frame();
            assert!(frame.cursor().line - frame.top() < size.rows.into() && frame.cursor().col <= size.cols);
            assert!((0..size.rows).flat_map(|row| frame.row(row).cells).all(|cell| cell.col < size.cols));
        }
    }
}

#[test]
fn a_repaint_sets_what_no_frame_shows() {
    let settings =
        ["\x1b[?1002h", "\x1b[?1006h", "\x1b[?1004h", "\x1b=", "\x1b[2;3r", "\x1b[5 q", "\x1b[>4;2m", "\x1b[0;9;4:3m"];
    let repaint = shown(&screen(10, 4, &settings.concat()).repaint());
    for setting in settings {
        assert!(repaint.contains(setting), "{setting:?} is not in {repaint:?}");
    }
}
