//! Whether a recorded exchange is the turn on screen, which shows its text wrapped and rendered.

use std::collections::HashSet;

use crate::profile::{ShownTurn, letters};
use crate::transcript::{Exchange, Part};

/// How many words at the end of a reply must be on screen.
const WORDS: usize = 12;
/// How many bytes the screen may show between two of those words, such as line numbers.
const GAP: usize = 16;
/// Only words up to this length must be on screen whole. A longer word may be split across the rows of a table's cell.
const SHORT_WORD: usize = 8;
/// How many bytes of an echo must be in the prompt.
const ECHO: usize = 24;
/// Texts are compared by their substrings of this many bytes, called runs.
const RUN: usize = 6;
/// How many bytes at the end of the recorded text are looked for on screen, and the other way round.
const ENDING: usize = 240;
/// Fewer runs than this could agree by chance.
const LEAST_RUNS: usize = 8;
/// How many bytes at the end of a text are compared: more than a screen holds.
const RECORD_END: usize = 16 << 10;

fn plain(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).collect()
}

/// The words of a message, last first. Code fences are left out, since their language name is not drawn.
fn drawn_words(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().rev().filter(|line| !line.trim_start().starts_with("```"));
    lines.flat_map(|line| line.rsplit(|character: char| !character.is_alphanumeric())).filter(|word| !word.is_empty())
}

/// Whether the screen lacks a short word from the end of the last message.
/// Link targets are ignored, as they may not be drawn.
fn lacks_a_word(exchange: &Exchange, screen: &str) -> bool {
    let Some(text) = exchange.last_text() else { return false };
    let ending = &text[text.floor_char_boundary(text.len().saturating_sub(RECORD_END))..];
    let mut pieces = ending.split("](");
    let start = pieces.next().unwrap_or_default();
    let after_targets = pieces.map(|piece| piece.split_once(')').map_or(piece, |(_, after)| after));
    let unlinked = [start].into_iter().chain(after_targets).collect::<Vec<_>>().join(" ");
    drawn_words(&unlinked).take(2 * WORDS).any(|word| word.len() <= SHORT_WORD && !screen.contains(word))
}

/// Whether the reply on screen ends as the exchange's last message does.
pub fn replies_agree(exchange: &Exchange, shown: &ShownTurn) -> bool {
    let Some(text) = exchange.last_text() else { return false };
    if !shown.reply.is_empty() && letters(text).eq(shown.reply.chars()) {
        return true;
    }
    let screen = plain(&shown.reply);
    let (mut rest, mut found) = (screen.as_str(), 0);
    for word in drawn_words(text).take(WORDS) {
        let gap = if found == 0 { 0 } else { GAP };
        match rest.rfind(word).filter(|at| rest.len() - at - word.len() <= gap) {
            Some(at) => (rest, found) = (&rest[..at], found + 1),
            None => return false,
        }
    }
    // A short reply that is the exchange's only part must be all that the screen shows: "2" is not the end of "42".
    let may_have_more = found == WORDS || exchange.parts.len() > 1;
    found > 0 && (may_have_more || rest.chars().all(char::is_numeric) && text.contains("```") || rest.is_empty())
}

fn runs(text: &str, last_bytes: usize) -> HashSet<&[u8]> {
    text.as_bytes()[text.len().saturating_sub(last_bytes)..].windows(RUN).collect()
}

/// The letters and digits at the end of the model's messages and tool inputs.
fn record_of(exchange: &Exchange) -> String {
    let mut record = String::new();
    for part in exchange.parts.iter().rev() {
        let text: &str = match part {
            Part::Text(text) | Part::MoreText(text) => text,
            Part::Tool(call) => &call.input,
        };
        record.insert_str(0, &plain(&text[text.floor_char_boundary(text.len().saturating_sub(RECORD_END))..]));
        if record.len() >= RECORD_END {
            break;
        }
    }
    record
}

/// Whether the recorded and the shown reply are mostly the same near their ends. The match is loose, because rendering
/// drops links and table cells, and adds rows of its own.
pub fn replies_are_alike(exchange: &Exchange, shown: &ShownTurn) -> bool {
    let (record, screen) = (record_of(exchange), plain(&shown.reply));
    let ends_in = |one: &str, other: &str| {
        let ending = runs(one, ENDING);
        ending.len() >= LEAST_RUNS && 2 * ending.intersection(&runs(other, RECORD_END)).count() >= ending.len()
    };
    (ends_in(&record, &screen) || ends_in(&screen, &record)) && !lacks_a_word(exchange, &screen)
}

/// Whether, where `exchange` and `rival` differ, the screen clearly has the words of `exchange`.
pub fn is_closer(exchange: &Exchange, rival: &Exchange, shown: &ShownTurn) -> bool {
    let texts = [record_of(exchange), record_of(rival), plain(&shown.reply)];
    let [own, other, screen] = texts.each_ref().map(|text| runs(text, RECORD_END));
    let shown_only_of = |one: &HashSet<_>, other| one.difference(other).filter(|run| screen.contains(*run)).count();
    shown_only_of(&own, &other) >= 4 * shown_only_of(&other, &own) + RUN
}

/// Whether the model's own words hold the start of `line`, in which case the line is not the program's own message.
pub fn is_quoted(exchange: &Exchange, line: &str) -> bool {
    let line = plain(line);
    exchange.ends_in_text() && record_of(exchange).contains(&line[..line.floor_char_boundary(ECHO)])
}

/// Whether the exchange's prompt could be the one that the screen echoes.
pub fn prompts_may_agree(exchange: &Exchange, echo: Option<&str>) -> bool {
    let (Some((prompt, _)), Some(echo)) = (&exchange.prompt, echo.map(plain)) else { return true };
    plain(prompt).contains(&echo[..echo.floor_char_boundary(ECHO)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(text: &str) -> Exchange {
        Exchange { parts: vec![Part::Text(text.into())], ..Exchange::default() }
    }

    fn screen(text: &str) -> ShownTurn {
        ShownTurn { reply: letters(text).collect(), ..ShownTurn::default() }
    }

    fn agree(recorded: &str, shown: &str) -> bool {
        replies_agree(&record(recorded), &screen(shown))
    }

    #[test]
    fn a_reply_whose_link_is_not_drawn_is_alike_and_another_is_not() {
        let shown = screen("The fix is described in the manual.");
        assert!(replies_are_alike(&record("The fix is described in [the manual](https://example.org/a/b)."), &shown));
        assert!(!replies_are_alike(&record("The bug is described in the manual."), &shown));
        assert!(!replies_are_alike(&record("I could not find anything in the manual."), &shown));
    }

    #[test]
    fn of_two_like_records_the_screen_picks_one_only_where_it_shows_their_difference() {
        let [own, rival] =
            ["Three tests fail. That is all for now.", "No test has failed. That is all for now."].map(record);
        let shown = screen("Three tests fail. That is all for now.");
        assert!(is_closer(&own, &rival, &shown) && !is_closer(&rival, &own, &shown));
        assert!(!is_closer(&own, &rival, &screen("That is all for now.")));
    }

    #[test]
    fn rendering_does_not_part_a_reply_from_its_record() {
        assert!(agree("Run **`__main__.py`** now.", "Run main.py\n now."));
        assert!(agree("👍 !", "👍 !"));
        assert!(agree("| a | b |\n|---|---|\n| 1 | 2 |", "┌─┬─┐│ a │ b ││ 1 │ 2 │└─┴─┘"));
        assert!(agree("```python\nx = y\nprint(x)\n```", "1 x = y\n2 print(x)"));
    }

    #[test]
    fn another_reply_or_a_part_of_one_does_not_agree() {
        assert!(!agree("2", "42"));
        assert!(!agree("It is done.", "It is done. But one test fails."));
        assert!(!agree("It is done. But one test fails.", "It is done."));
        assert!(!agree("...", "?"));
    }
}
