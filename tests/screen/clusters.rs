//! Mode 2027: width by grapheme cluster.

use proptest::prelude::*;
use ptyfence::Size;
use ptyfence::screen::Screen;

use crate::{feed, feed_in_pieces, screen, seeded, shown, text};

const ON: &str = "\x1b[?2027h";
const OFF: &str = "\x1b[?2027l";

/// A cluster, its cells with the mode on, and its cells with the mode off.
const WIDTHS: &[(&str, u16, u16)] = &[
    ("a", 1, 1),
    ("日", 2, 2),
    ("e\u{301}", 1, 1),
    ("हि", 1, 2),
    ("में", 1, 1),
    ("न्दी", 2, 3),
    ("प्र", 1, 2),
    ("स्त्री", 2, 4),
    ("क्ष्म", 2, 3),
    ("क्\u{200d}ष", 2, 2),
    ("ক্ষ", 1, 2),
    ("ক্\u{200d}ষ", 1, 2),
    ("น้ำ", 1, 2),
    ("\u{1100}\u{1161}\u{11a8}", 2, 2),
    ("❤\u{fe0f}", 2, 1),
    ("1\u{fe0f}\u{20e3}", 2, 1),
    ("⌚\u{fe0e}", 2, 2),
    ("👍🏽", 2, 4),
    ("☝🏽", 2, 3),
    ("👨‍👩‍👧", 2, 6),
    ("⛹\u{200d}♂", 2, 2),
    ("🇯🇵", 2, 2),
];

fn clustered(cols: u16, rows: u16, output: &str) -> Screen {
    screen(cols, rows, &format!("{ON}{output}"))
}

fn cursor(screen: &Screen) -> (u64, u16) {
    let at = screen.last_frame().cursor();
    (at.line, at.col)
}

/// Each cell of a row: its text and its width.
fn cells(screen: &Screen, row: u16) -> Vec<(String, u16)> {
    let row = screen.last_frame().row(row);
    let ends = row.cells.iter().skip(1).map(|cell| cell.offset).chain([row.text.len()]);
    row.cells
        .iter()
        .zip(ends)
        .map(|(cell, end)| (row.text[cell.offset..end].into(), 1 + u16::from(cell.wide)))
        .collect()
}

#[test]
fn a_cluster_takes_one_cell_or_two_only_with_the_mode_on() {
    for &(cluster, on, off) in WIDTHS {
        let joined = clustered(10, 1, cluster);
        assert_eq!((cells(&joined, 0), cursor(&joined)), (vec![(cluster.into(), on)], (0, on)));
        for apart in [screen(10, 1, cluster), clustered(10, 1, &format!("{OFF}{cluster}"))] {
            assert_eq!((text(&apart), cursor(&apart)), (cluster.into(), (0, off)));
        }
    }
}

#[test]
fn the_mode_is_reported_relayed_and_reset() {
    for (then, state) in [("", 1), ("\x1b[?1049h", 1), (OFF, 2), ("\x1bc", 2), ("\x1b[!p", 2)] {
        let mut screen = screen(10, 1, "");
        let effects = feed(&mut screen, format!("{ON}{then}\x1b[?2027$p"));
        assert_eq!(shown(&effects.answers), format!("\x1b[?2027;{state}$y"));
        assert_eq!(shown(&effects.output), format!("{ON}{then}"));
        assert_eq!(screen.modes().grapheme_clusters, state == 1);
    }
}

#[test]
fn an_ignored_mode_is_neither_applied_nor_relayed() {
    let mut screen = screen(10, 1, "");
    screen.ignore_cluster_mode();
    let effects = feed(&mut screen, "\x1bc\x1b[?2027;25hहि\x1b[?2027$p");
    assert_eq!((shown(&effects.output), shown(&effects.answers)), ("\x1bc\x1b[?25hहि".into(), "\x1b[?2027;0$y".into()));
    assert_eq!(cursor(&screen), (0, 2));
}

#[test]
fn a_cluster_that_becomes_wide_at_the_margin_wraps_in_its_own_pen() {
    let mut screen = clustered(3, 2, "ab\x1b[1m❤\x1b[m");
    assert_eq!(cursor(&screen), (0, 3));
    feed(&mut screen, "\u{fe0f}");
    assert_eq!((text(&screen), cursor(&screen)), ("ab\n❤\u{fe0f}".into(), (1, 2)));
    assert!(screen.last_frame().row(1).cells[0].style.bold);
    screen.resize(Size::new(4, 2));
    assert_eq!((text(&screen), cursor(&screen)), ("ab❤\u{fe0f}\n".into(), (0, 4)));
}

#[test]
fn without_autowrap_a_cluster_in_the_last_column_stays_narrow() {
    let screen = clustered(3, 2, "\x1b[?7lab❤\u{fe0f}");
    assert_eq!((text(&screen), cursor(&screen)), ("ab❤\n".into(), (0, 3)));
}

#[test]
fn the_second_cell_overwrites_or_inserts() {
    assert_eq!(text(&clustered(9, 1, "a日b\rन्दी")), "न्दी b");
    assert_eq!(text(&clustered(9, 1, "a日b\r\x1b[4hन्दी")), "न्दीa日b");
}

#[test]
fn printing_on_a_cluster_replaces_it() {
    assert_eq!(text(&clustered(9, 1, "👩\u{200d}\r👧")), "👧");
    assert_eq!(text(&clustered(9, 1, "👩\u{200d}\x08👧")), " 👧");
}

#[test]
fn a_full_cell_does_not_swallow_the_text_after_it() {
    let chain = "क्".repeat(30);
    let screen = clustered(20, 1, &chain);
    assert_eq!(text(&screen).matches('क').count(), 30);
    assert!(cells(&screen, 0).iter().all(|(text, _)| text.len() <= 64));
}

#[test]
fn a_repaint_switches_the_mode_only_where_a_cell_needs_it() {
    let switches = |output: &str| shown(&screen(40, 1, output).repaint()).matches("\x1b[?2027").count();
    assert_eq!(switches("हिन्दी ❤\u{fe0f} 👨‍👩‍👧"), 0);
    assert_eq!(switches(&format!("{ON}हिन्दी ❤\u{fe0f} 👨‍👩‍👧")), 1);
    assert_eq!(switches(&format!("हि{ON}हि")), 3);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn clusters_fill_rows_whole_however_they_are_split(
        clusters in proptest::collection::vec(proptest::sample::select(WIDTHS), 1..20),
        cols in 2..9u16,
        piece in 1..9usize,
        join: proptest::sample::Index,
    ) {
        let (mut rows, mut col) = (vec![vec![]], 0);
        for &(cluster, width, _) in &clusters {
            if col + width > cols {
                rows.push(vec![]);
                col = 0;
            }
            rows.last_mut().unwrap().push((cluster.to_owned(), width));
            col += width;
        }
        let output: String = clusters.iter().map(|cluster| cluster.0).collect();
        let (before, after) = output.as_bytes().split_at(join.index(output.len() + 1));
        let (mut program, mut viewer) = (clustered(cols, 20, ""), screen(cols, 20, ""));
        feed_in_pieces(&mut program, before, piece);
        feed(&mut viewer, program.repaint());
        feed(&mut viewer, feed_in_pieces(&mut program, after, piece).output);
        for screen in [&program, &viewer] {
            assert_eq!((0..rows.len() as u16).map(|row| cells(screen, row)).collect::<Vec<_>>(), rows);
            assert_eq!(cursor(screen), (rows.len() as u64 - 1, col));
        }
    }
}
