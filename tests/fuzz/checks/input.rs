//! What a viewer sends. A key that passed for a report would not move the input epoch.

use std::sync::LazyLock;

use ptyfence::Key;
use ptyfence::screen::{InputKind, classify};
use regex::bytes::Regex;

static REPORTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\A(\x1b\[([IO]|M[\x20-\xff]{3}|<\d+;\d+;\d+[Mm]|\d+;\d+;\d+M))*\z").unwrap());

pub fn check(bytes: &[u8]) {
    assert_eq!(classify(bytes) == InputKind::Report, REPORTS.is_match(bytes));
    let _ = String::from_utf8_lossy(bytes).parse::<Key>();
}
