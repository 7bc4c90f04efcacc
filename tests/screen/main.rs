//! The terminal model, through `Screen` alone.

mod bounds;
mod clusters;
mod differential;
mod frames;
mod queries;
mod repaint;

use std::time::Instant;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ptyfence::Size;
use ptyfence::screen::{Effects, Screen};

fn screen(cols: u16, rows: u16, output: &str) -> Screen {
    let mut screen = Screen::new(Size::new(cols, rows), 500);
    feed(&mut screen, output);
    screen
}

fn feed(screen: &mut Screen, output: impl AsRef<[u8]>) -> Effects {
    feed_in_pieces(screen, output.as_ref(), usize::MAX)
}

fn feed_in_pieces(screen: &mut Screen, output: &[u8], piece: usize) -> Effects {
    let (now, mut effects) = (Instant::now(), Effects::default());
    output.chunks(piece).for_each(|piece| screen.feed(piece, now, &mut effects));
    effects
}

fn text(screen: &Screen) -> String {
    screen.last_frame().text()
}

fn shown(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// `PROPTEST_CASES` makes a longer run.
fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn one_of(choices: &'static [&'static str]) -> impl Strategy<Value = String> {
    proptest::sample::select(choices).prop_map(String::from)
}

fn sgr() -> impl Strategy<Value = String> {
    let codes = one_of(&[
        "",
        "0",
        "1",
        "2",
        "3",
        "4",
        "4:3",
        "7",
        "9",
        "22",
        "23",
        "27",
        "31",
        "44",
        "39",
        "49",
        "92",
        "105",
        "38;5;200",
        "48;5;3",
        "38;2;1;2;3",
        "48:2::9:8:7",
        "38:5:17",
        "58;2;1;1;1",
    ]);
    proptest::collection::vec(codes, 1..3).prop_map(|codes| format!("\x1b[{}m", codes.join(";")))
}

fn counted(actions: &'static str) -> impl Strategy<Value = String> {
    (0..8u8, 0..actions.len()).prop_map(|(count, action)| format!("\x1b[{count}{}", &actions[action..=action]))
}

fn paired(action: char) -> impl Strategy<Value = String> {
    (0..8u8, 0..14u8).prop_map(move |(first, second)| format!("\x1b[{first};{second}{action}"))
}
