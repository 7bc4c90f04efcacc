//! A full-screen agent in the look of each built-in one. It draws each frame as one synchronized update, as they do.

use fastrand::Rng;
use ptyfence::transport::Tty;
use ptyfence::{Profile, Size};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Input, Line, Output, Program, Truth};

const SHADE: &str = "\x1b[48;5;236m\x1b[K";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skin {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

pub struct Agent {
    skin: Skin,
    /// Whether a background colour stands for the composer's edges.
    is_shaded: bool,
    size: Size,
    line: Line,
    turns: usize,
    is_working: bool,
    reply: String,
}

/// The rows of a line that is wrapped at words, and the caret's row and column.
fn wrap(line: &Line, width: usize) -> (Vec<String>, (usize, usize)) {
    let (mut rows, mut caret) = (vec![String::new()], (0, 0));
    for (index, &character) in line.text.iter().enumerate() {
        let starts_word = index > 0 && line.text[index - 1] == ' ';
        let word = line.text[index..].iter().take_while(|c| !c.is_whitespace()).filter_map(|c| c.width()).sum();
        let needed = if starts_word && (1..=width).contains(&word) { word } else { character.width().unwrap_or(0) };
        if character == '\n' || rows.last().unwrap().width() + needed > width {
            rows.push(String::new());
        }
        rows.last_mut().unwrap().extend(Some(character).filter(|&character| character != '\n'));
        if index < line.caret {
            caret = (rows.len() - 1, rows.last().unwrap().width());
        }
    }
    (rows, caret)
}

/// `row` with the cell in column `col` inverted.
fn with_drawn_caret(row: &str, col: usize) -> String {
    let at = (0..=row.len()).find(|&at| row.get(..at).is_some_and(|start| start.width() >= col)).unwrap();
    let mut rest = row[at..].chars();
    format!("{}\x1b[7m{}\x1b[27m{}", &row[..at], rest.next().unwrap_or(' '), rest.as_str())
}

impl Agent {
    pub fn new(skin: Skin, rng: &mut Rng) -> Self {
        let is_shaded = matches!(skin, Skin::Codex | Skin::Gemini) && rng.bool();
        let (size, line, reply) = Default::default();
        Self { skin, is_shaded, size, line, turns: 0, is_working: false, reply }
    }

    fn transcript(&self) -> Vec<String> {
        let (echo, reply, done) = match self.skin {
            Skin::Claude => ("❯ ", "● ", "✻ Cooked for 1s"),
            Skin::Codex => ("› ", "• ", "  Worked for 1s"),
            Skin::Gemini => (" > ", "✦ ", ""),
            Skin::Opencode => ("  ┃  ", "     ", "     ▣ Build · lab · 1s"),
        };
        match self.turns {
            0 => vec![String::new()],
            turn if self.is_working => vec![String::new(), format!("{echo}turn {turn}")],
            turn => vec![String::new(), format!("{echo}turn {turn}"), format!("{reply}{}", self.reply), done.into()],
        }
    }

    fn draw(&self, out: &mut Output) {
        let (cols, height) = (usize::from(self.size.cols), usize::from(self.size.rows));
        let (first, rest, margin, tallest) = match self.skin {
            Skin::Claude => ("❯\u{a0}", "  ", 2, height / 3),
            Skin::Codex => ("› ", "  ", 1, height / 3),
            Skin::Gemini => (" > ", "   ", 3, 10),
            Skin::Opencode => ("  ┃  ", "  ┃  ", 4, (height * 33 / 100).max(6)),
        };
        let (all, (row, col)) = wrap(&self.line, cols - rest.len().min(first.width()) - margin);
        let above = (row + 1).saturating_sub(tallest);
        let shown = &all[above..all.len().min(above + tallest)];
        let below = all.len() - above - shown.len();
        let shade = if self.is_shaded { SHADE } else { "" };
        let edge = |arrow, count| match self.skin {
            _ if self.is_shaded => SHADE.into(),
            Skin::Claude if count > 0 => format!("─── {arrow} {count} more ───"),
            Skin::Opencode => "  ┃".into(),
            _ => "─".repeat(cols - 1),
        };
        let mut rows = self.transcript();
        rows.extend([String::new(), edge('↑', above)]);
        let caret_row = rows.len() + row - above;
        for (index, text) in shown.iter().enumerate() {
            let is_first = index == 0 && (above == 0 || self.skin != Skin::Claude);
            let draws_caret = self.skin == Skin::Gemini && index + above == row;
            let mut text = if draws_caret { with_drawn_caret(text, col) } else { text.clone() };
            if self.line.text.is_empty() && self.turns == 0 {
                text += "\x1b[38;5;244mAsk anything";
            }
            for (is_cut, arrow) in [(index == 0 && above > 0, '↑'), (index + 1 == shown.len() && below > 0, '↓')] {
                if is_cut && self.skin == Skin::Codex {
                    text += &format!("\x1b[{cols}G{arrow}");
                }
            }
            rows.push(format!("{shade}{}{text}", if is_first { first } else { rest }));
        }
        rows.push(edge('↓', below));
        if self.skin == Skin::Opencode {
            rows.extend(["  ┃  Build · lab".into(), format!("  ╹{}", "▀".repeat(cols - 5))]);
        }
        rows.push(if self.is_working { "  esc interrupt" } else { "  ? for shortcuts" }.into());
        let title = match (self.skin, self.is_working) {
            (Skin::Gemini, true) => "✦ Working",
            (_, true) => "⠙ lab",
            _ => "lab",
        };
        let gone = rows.len().saturating_sub(height);
        out.print(&format!("\x1b[?2026h\x1b]0;{title}\x07\x1b[H\x1b[2J"));
        out.echo(&rows[gone..].join("\x1b[m\r\n"), &shown.concat());
        out.print(&format!("\x1b[m\x1b[{};{}H\x1b[?2026l", caret_row - gone + 1, first.width() + col + 1));
        out.settle(match () {
            () if self.line.text.is_empty() => Truth::MayBeEmpty,
            () if self.line.is_blank() && (row, col, all.len()) == (0, 0, 1) => Truth::InvisibleDraft,
            () => Truth::Draft,
        });
    }
}

impl Program for Agent {
    fn profile(&self) -> Profile {
        Profile::builtin(&format!("{:?}", self.skin).to_lowercase()).unwrap()
    }

    fn start(&mut self, size: Size, out: &mut Output) {
        if self.skin == Skin::Opencode {
            out.print("\x1b[?1049h");
        }
        out.print("\x1b[?2004h");
        self.resize(size, out);
    }

    fn take(&mut self, input: &Input, out: &mut Output) {
        match input {
            Input::Enter => (self.line, self.turns, self.is_working) = (Line::default(), self.turns + 1, true),
            Input::Cancel => self.line = Line::default(),
            _ => self.line.edit(input),
        }
        self.draw(out);
    }

    fn resize(&mut self, size: Size, out: &mut Output) {
        self.size = size;
        self.draw(out);
    }

    fn finish(&mut self, _: bool, out: &mut Output) {
        if std::mem::take(&mut self.is_working) {
            self.reply = format!("result {}", self.turns);
            self.draw(out);
        }
    }

    fn tty(&self) -> Tty {
        Tty { echo: Some(false), ..Tty::default() }
    }

    fn is_full_screen(&self) -> bool {
        true
    }

    fn line(&self) -> Option<&Line> {
        (!self.is_working).then_some(&self.line)
    }

    fn is_continuing(&self) -> bool {
        false
    }

    fn holds_keys_from_before_the_prompt(&self) -> bool {
        false
    }

    fn knows(&self, input: &Input) -> bool {
        *input != Input::Recall
    }

    fn reply(&self) -> &str {
        &self.reply
    }
}
