//! Random prompts, drafts and submissions.

use std::sync::LazyLock;

use fastrand::Rng;
use ptyfence::{Profile, Size};

pub const SHELL_PROMPTS: [&str; 9] = [
    "$ ",
    "me@host:~/work$ ",
    "{} % ",
    "λ ",
    "➜  dir ",
    "me>",
    "語 ❯ ",
    "~/work on main\n❯ ",
    "me@a-host-with-a-long-name:~/some/folder# ",
];

/// A line that ends in this leaves its command unfinished.
pub const OPENER: char = '{';

/// What a draft may end with, or be, to pass for a prompt.
const SIGNS: [&str; 10] = ["$ ", "% ", "> ", ">>> ", "... ", "db> ", "❯ ", "› ", "λ ", "me@host:~/work$ "];

pub fn generic_profile() -> Profile {
    static PROFILE: LazyLock<Profile> =
        LazyLock::new(|| Profile::builtin("line").unwrap().with_prompt("db> ").unwrap());
    PROFILE.clone()
}

/// Random words, so that no part of a text passes for another.
fn words(rng: &mut Rng, count: usize, separator: &str) -> String {
    let has_wide = rng.u8(..3) == 0;
    let mut word = |_| -> String {
        let is_wide = has_wide && rng.bool();
        (0..rng.usize(2..8)).map(|_| if is_wide { rng.char('一'..='龠') } else { rng.lowercase() }).collect()
    };
    (0..count).map(&mut word).collect::<Vec<_>>().join(separator)
}

/// A text that a host might submit. It starts and ends with a word.
pub fn submission(rng: &mut Rng, size: Size, has_lines: bool) -> String {
    let (cols, rows) = (usize::from(size.cols), usize::from(size.rows));
    match rng.u8(..12) {
        0 => words(rng, cols * rows / 5, " "),
        1 if has_lines => words(rng, rows + 2, "\n"),
        2 | 3 if has_lines => words(rng, 3, "\n"),
        4..=6 => words(rng, cols / 4, " "),
        _ => words(rng, 3, " "),
    }
}

/// What a person types or pastes at once.
pub fn draft(rng: &mut Rng, size: Size, has_lines: bool) -> String {
    let sign = rng.choice(SIGNS).unwrap();
    match rng.u8(..12) {
        0 | 1 => " ".repeat(rng.usize(1..4)),
        2 => sign.into(),
        3 => format!("{} {sign}", submission(rng, size, has_lines)),
        4 if has_lines => format!("{}\n{sign}", words(rng, 1, "")),
        5 if has_lines => format!("{}\n", words(rng, 1, "")),
        6 => format!("{} {OPENER}", words(rng, 1, "")),
        7 => words(rng, 1, ""),
        _ => submission(rng, size, has_lines),
    }
}
