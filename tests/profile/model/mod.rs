//! Model programs that draw with real escape sequences, under a real `Screen` and `Reader`.

mod agent;
mod canvas;
mod editor;
pub mod session;
pub mod texts;

use std::collections::VecDeque;

pub use agent::{Agent, Skin};
pub use editor::{Editor, Kind};
use ptyfence::transport::Tty;
use ptyfence::{Profile, Size};

/// One key, or one run of text.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Text(String),
    Paste(String),
    Backspace,
    Delete,
    Left,
    Right,
    Home,
    End,
    /// Up, which recalls the last command.
    Recall,
    /// Ctrl-U.
    Kill,
    /// Ctrl-L.
    Redraw,
    /// Ctrl-C.
    Cancel,
    Enter,
}

impl Input {
    pub fn bytes(&self) -> String {
        let key = match self {
            Self::Text(text) => text,
            Self::Paste(text) => return format!("\x1b[200~{text}\x1b[201~"),
            Self::Backspace => "\x7f",
            Self::Delete => "\x1b[3~",
            Self::Left => "\x1b[D",
            Self::Right => "\x1b[C",
            Self::Home => "\x01",
            Self::End => "\x05",
            Self::Recall => "\x1b[A",
            Self::Kill => "\x15",
            Self::Redraw => "\x0c",
            Self::Cancel => "\x03",
            Self::Enter => "\r",
        };
        key.into()
    }
}

/// The text that a program holds, and its caret.
#[derive(Clone, Default)]
pub struct Line {
    pub text: Vec<char>,
    pub caret: usize,
}

impl Line {
    pub fn string(&self) -> String {
        self.text.iter().collect()
    }

    pub fn is_at_end(&self) -> bool {
        self.caret == self.text.len()
    }

    fn is_blank(&self) -> bool {
        self.text.iter().all(|c| c.is_whitespace())
    }

    fn edit(&mut self, input: &Input) {
        match input {
            Input::Text(text) | Input::Paste(text) => {
                self.text.splice(self.caret..self.caret, text.chars());
                self.caret += text.chars().count();
            }
            Input::Backspace if self.caret > 0 => {
                self.caret -= 1;
                self.text.remove(self.caret);
            }
            Input::Delete if !self.is_at_end() => drop(self.text.remove(self.caret)),
            Input::Left => self.caret = self.caret.saturating_sub(1),
            Input::Right => self.caret = self.text.len().min(self.caret + 1),
            Input::Home => self.caret = 0,
            Input::End => self.caret = self.text.len(),
            Input::Kill => drop(self.text.drain(..std::mem::take(&mut self.caret))),
            _ => {}
        }
    }
}

/// What is true of the line once some output has reached the screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    /// The line is empty, or is on its way from or to that.
    #[default]
    MayBeEmpty,
    /// It holds a draft that draws just as an empty line does.
    InvisibleDraft,
    /// It holds a draft, which the program has wiped off the screen to draw again.
    WipedDraft,
    Draft,
}

/// A character or a few escape sequences.
pub struct Piece {
    pub bytes: Vec<u8>,
    /// The input that it shows.
    pub echo: String,
    pub truth: Truth,
}

/// What a program has printed, and the screen has yet to take in.
#[derive(Default)]
pub struct Output {
    pub pieces: VecDeque<Piece>,
    /// It holds for the pieces that are printed next.
    truth: Truth,
}

impl Output {
    fn print(&mut self, text: &str) {
        self.echo(text, "");
    }

    fn echo(&mut self, text: &str, input: &str) {
        if !text.is_empty() {
            self.pieces.push_back(Piece { bytes: text.into(), echo: input.into(), truth: self.truth });
        }
    }

    /// Says what holds with the last piece, and from then on.
    fn settle(&mut self, truth: Truth) {
        self.truth = truth;
        self.pieces.back_mut().into_iter().for_each(|piece| piece.truth = truth);
    }
}

pub trait Program {
    fn profile(&self) -> Profile;
    fn start(&mut self, size: Size, out: &mut Output);
    fn take(&mut self, input: &Input, out: &mut Output);
    fn resize(&mut self, size: Size, out: &mut Output);
    /// Ends the running command or turn, if there is one. `reads_keys` if a command reads what was typed ahead.
    fn finish(&mut self, reads_keys: bool, out: &mut Output);
    fn tty(&self) -> Tty;
    fn is_full_screen(&self) -> bool;
    /// `None` while a command runs.
    fn line(&self) -> Option<&Line>;
    /// Whether an earlier line has left a command unfinished.
    fn is_continuing(&self) -> bool;
    /// Whether the kernel holds keys that it echoed before the prompt.
    fn holds_keys_from_before_the_prompt(&self) -> bool;
    /// Whether it has a use for this input.
    fn knows(&self, input: &Input) -> bool;
    /// What it has printed for the latest command.
    fn reply(&self) -> &str;
}
