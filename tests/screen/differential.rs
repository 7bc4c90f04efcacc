//! The same output must draw the same screen in `alacritty_terminal`.

use alacritty_terminal::event::VoidListener;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{self, Processor};
use proptest::prelude::*;
use ptyfence::screen::{Color, Modes, Screen, Style};

use crate::{counted, feed, one_of, paired, screen, seeded, sgr};

const COLS: usize = 11;
const ROWS: usize = 5;

/// Each row's characters with their column and style, the cursor, and the modes.
type Picture = (Vec<Vec<(usize, String, Style)>>, (usize, usize), Modes);

fn is_drawn(cell: &(usize, String, Style)) -> bool {
    cell.1 != " " || cell.2 != Style::default()
}

fn our_picture(screen: &Screen) -> Picture {
    let frame = screen.last_frame();
    let rows = (0..ROWS as u16).map(|row| {
        let row = frame.row(row);
        let ends = row.cells.iter().skip(1).map(|cell| cell.offset).chain([row.text.len()]);
        let cells = row.cells.iter().zip(ends);
        cells
            .map(|(cell, end)| (cell.col.into(), row.text[cell.offset..end].into(), cell.style))
            .filter(is_drawn)
            .collect()
    });
    (rows.collect(), ((frame.cursor().line - frame.top()) as usize, frame.cursor().col.into()), frame.modes())
}

fn their_picture(term: &Term<VoidListener>) -> Picture {
    let color = |color| match color {
        ansi::Color::Named(name) => u8::try_from(name as usize).map_or(Color::Default, Color::Indexed),
        ansi::Color::Indexed(index) => Color::Indexed(index),
        ansi::Color::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
    };
    let drawn = |row: usize, col: usize| {
        let cell = &term.grid()[Line(row as i32)][Column(col)];
        let has = |flags| cell.flags.intersects(flags);
        let style = Style {
            fg: color(cell.fg),
            bg: color(cell.bg),
            bold: has(Flags::BOLD),
            dim: has(Flags::DIM),
            italic: has(Flags::ITALIC),
            inverse: has(Flags::INVERSE),
        };
        let text = [if cell.c == '\t' { ' ' } else { cell.c }].iter().chain(cell.zerowidth().unwrap_or(&[])).collect();
        (!has(Flags::WIDE_CHAR_SPACER | Flags::LEADING_WIDE_CHAR_SPACER)).then_some((col, text, style)).filter(is_drawn)
    };
    let cursor = &term.grid().cursor;
    let modes = Modes {
        bracketed_paste: term.mode().contains(TermMode::BRACKETED_PASTE),
        alternate_screen: term.mode().contains(TermMode::ALT_SCREEN),
        application_cursor: term.mode().contains(TermMode::APP_CURSOR),
        cursor_visible: term.mode().contains(TermMode::SHOW_CURSOR),
        ..Modes::default()
    };
    (
        (0..ROWS).map(|row| (0..COLS).filter_map(|col| drawn(row, col)).collect()).collect(),
        (cursor.point.line.0 as usize, cursor.point.column.0 + usize::from(cursor.input_needs_wrap)),
        modes,
    )
}

/// Where alacritty departs from xterm, which this model follows.
fn is_disputed(step: &str, (row, col): (usize, usize)) -> bool {
    let count = || step[2..step.len() - 1].parse().unwrap_or(1).max(1);
    let is_csi = |action| step.starts_with("\x1b[") && step.ends_with(action);
    let ends_pending_wrap = step.starts_with(|first: char| !first.is_control() || first == '\r') || is_csi('H');
    // It keeps a wrap pending through line feeds and edits,
    (col == COLS && !ends_pending_wrap && !is_csi('m') && !is_csi('K'))
        // deletes to the left of the cursor when the count is large,
        || (is_csi('P') && col + count() >= COLS)
        // and does not erase the top row from the second.
        || (step == "\x1b[1J" && row == 1)
}

fn compare(steps: Vec<String>, with_wraps: bool) {
    let mut ours = screen(COLS as u16, ROWS as u16, "");
    let mut theirs = Term::new(Config::default(), &TermSize::new(COLS, ROWS), VoidListener);
    let mut parser: Processor = Processor::new();
    for step in steps {
        if is_disputed(&step, our_picture(&ours).1) {
            continue;
        }
        feed(&mut ours, &step);
        parser.advance(&mut theirs, step.as_bytes());
        assert_eq!(our_picture(&ours), their_picture(&theirs), "after {step:?}");
        for row in (0..ROWS).filter(|_| with_wraps) {
            let wrapped = theirs.grid()[Line(row as i32)][Column(COLS - 1)].flags.contains(Flags::WRAPLINE);
            assert_eq!(ours.last_frame().row(row as u16).wrapped, wrapped, "row {row} after {step:?}");
        }
    }
}

fn steps(extra: impl Strategy<Value = String>) -> impl Strategy<Value = Vec<String>> {
    let common = prop_oneof![
        3 => "[a-z ]{1,14}",
        1 => sgr(),
        1 => paired('H'),
        1 => one_of(&["\r", "\n", "\r\n", "\x08", "\t", "\x1bD", "\x1bE"]),
        1 => one_of(&["\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\x1b[1J", "\x1b[2J"]),
        1 => counted("CDGdXS"),
    ];
    proptest::collection::vec(prop_oneof![common, extra], 1..40)
}

const MODES: &[&str] = &[
    "\x1b[?1049h",
    "\x1b[?1049l",
    "\x1b[?25l",
    "\x1b[?1;25;2004h",
    "\x1b[?1;2004l",
    "\x1b[4h",
    "\x1b[4l",
    "\x1b[?7l",
    "\x1b[?7h",
    "\x1b(0",
    "\x1b(B",
    "\x1bc",
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn moving_erasing_and_wrapping(steps in steps(prop_oneof![counted("ABEFI"), one_of(&["\x1b7", "\x1b8", "é─"])])) {
        compare(steps, true);
    }

    #[test]
    fn editing_in_scroll_regions(steps in steps(prop_oneof![
        counted("@PT"),
        counted("LM").prop_map(|step| step + "\r"),
        one_of(&["\x1bM", "\x1b[2;4r", "\x1b[1;3r", "\x1b[3;5r", "\x1b[r"]),
    ])) {
        compare(steps, false);
    }

    #[test]
    fn switching_modes(steps in steps(one_of(MODES))) {
        compare(steps, false);
    }

    #[test]
    fn wide_and_combining_characters(steps in proptest::collection::vec(
        prop_oneof![4 => "([a 日本😀]\u{301}?){1,9}", 1 => sgr(), 1 => Just("\r\n".to_owned())],
        1..30,
    )) {
        compare(steps, true);
    }
}
