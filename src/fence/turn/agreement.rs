//! Whether a recorded exchange is the turn on screen, which shows its text wrapped and rendered.

use crate::profile::ShownTurn;
use crate::transcript::{Exchange, Part};

/// How many words at the end of a reply must be on screen.
const WORDS: usize = 12;
/// How many bytes the screen may show between two of them, such as line numbers.
const GAP: usize = 16;
/// How many bytes of an echo must be in the prompt.
const ECHO: usize = 24;

fn plain(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).collect()
}

/// Whether the reply on screen ends as the exchange's last message does.
pub fn replies_agree(exchange: &Exchange, shown: &ShownTurn) -> bool {
    let Some(Part::Text(text) | Part::MoreText(text)) = exchange.parts.last() else { return false };
    let screen = plain(&shown.reply);
    // A fence's language is not drawn.
    let drawn = text.lines().rev().filter(|line| !line.trim_start().starts_with("```"));
    let words = drawn.flat_map(|line| line.rsplit(|character: char| !character.is_alphanumeric()));
    let (mut rest, mut found) = (screen.as_str(), 0);
    for word in words.filter(|word| !word.is_empty()).take(WORDS) {
        let gap = if found == 0 { 0 } else { GAP };
        match rest.rfind(word).filter(|at| rest.len() - at - word.len() <= gap) {
            Some(at) => (rest, found) = (&rest[..at], found + 1),
            None => return false,
        }
    }
    // A short reply that is all that was said must be all that shows: "2" is not the end of "42".
    let may_have_more = found == WORDS || exchange.parts.len() > 1;
    found > 0 && (may_have_more || rest.chars().all(char::is_numeric) && text.contains("```") || rest.is_empty())
}

/// Whether the exchange's prompt could be the one that the screen echoes.
pub fn prompts_may_agree(exchange: &Exchange, echo: Option<&str>) -> bool {
    let (Some((prompt, _)), Some(echo)) = (&exchange.prompt, echo.map(plain)) else { return true };
    plain(prompt).contains(&echo[..echo.floor_char_boundary(ECHO)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::letters;

    fn agree(recorded: &str, screen: &str) -> bool {
        let exchange = Exchange { parts: vec![Part::Text(recorded.into())], ..Exchange::default() };
        replies_agree(&exchange, &ShownTurn { reply: letters(screen).collect(), ..ShownTurn::default() })
    }

    #[test]
    fn rendering_does_not_part_a_reply_from_its_record() {
        assert!(agree("Run **`__main__.py`** now.", "Run main.py\n now."));
        assert!(agree("| a | b |\n|---|---|\n| 1 | 2 |", "┌─┬─┐│ a │ b ││ 1 │ 2 │└─┴─┘"));
        assert!(agree("```python\nx = y\nprint(x)\n```", "1 x = y\n2 print(x)"));
    }

    #[test]
    fn another_reply_or_a_part_of_one_does_not_agree() {
        assert!(!agree("2", "42"));
        assert!(!agree("It is done.", "It is done. But one test fails."));
        assert!(!agree("It is done. But one test fails.", "It is done."));
        assert!(!agree("...", "..."));
    }
}
