//! What the agent does with keys and with a test's orders.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::keys::Key;
use crate::protocol::{Entry, LOG, Point, Steer, Swallow};

const TRANSCRIPT_BLOCKS: usize = 60;

pub enum Piece {
    Char(char),
    Collapsed(String),
}

impl Piece {
    pub fn shown(&self) -> String {
        match self {
            Self::Char(char) => char.to_string(),
            Self::Collapsed(text) => format!("[Pasted {} chars]", text.chars().count()),
        }
    }
}

pub struct Dialog {
    pub question: String,
    pub options: Vec<String>,
    pub selected: usize,
    /// The text in the field of the option `Other`.
    pub own_words: String,
}

impl Dialog {
    pub fn is_in_field(&self) -> bool {
        self.options[self.selected] == "Other"
    }
}

#[derive(Default)]
pub struct Model {
    pub log: Option<File>,
    pub transcript: VecDeque<(&'static str, String)>,
    pub composer: Vec<Piece>,
    pub caret: usize,
    pub glyph: String,
    pub suggestion: String,
    pub dialog: Option<Dialog>,
    /// The running turn's prompt.
    pub turn: Option<String>,
    pub normal_mode: bool,
    pub deaf: bool,
    pub frozen: bool,
    pub tear: Option<usize>,
    /// To be written before the next frame.
    pub output: String,
    pub exit: Option<i32>,
    queued: VecDeque<String>,
    swallows: VecDeque<Swallow>,
    triggers: Vec<(Point, Vec<Steer>)>,
    ignores_erasing: bool,
    ignores_interrupt: bool,
    stays_busy: bool,
    restores_prompt: bool,
    logged_composer: String,
}

impl Model {
    pub fn start(directory: &Path, first_orders: &str) -> io::Result<Self> {
        let log = Some(File::options().create(true).append(true).open(directory.join(LOG))?);
        let mut model = Self { log, glyph: "> ".into(), output: "\x1b[?2004h".into(), ..Self::default() };
        model.obey_all(first_orders)?;
        model.log(Entry::Started { pid: std::process::id() });
        Ok(model)
    }

    pub fn obey_all(&mut self, orders: &str) -> io::Result<()> {
        serde_json::from_str::<Vec<Steer>>(orders)?.into_iter().for_each(|order| self.obey(order));
        Ok(())
    }

    pub fn log(&mut self, entry: Entry) {
        if let Some(log) = &mut self.log {
            log.write_all((serde_json::to_string(&entry).unwrap() + "\n").as_bytes()).unwrap();
        }
    }

    pub fn log_composer(&mut self) {
        if self.text() != self.logged_composer {
            self.logged_composer = self.text();
            self.log(Entry::Composer(self.text()));
        }
    }

    fn obey(&mut self, order: Steer) {
        match order {
            Steer::At(point, orders) => self.triggers.push((point, orders)),
            Steer::Reading(on) => self.deaf = !on,
            Steer::Drawing(on) => self.frozen = !on,
            Steer::Tear(count) => self.tear = Some(count),
            Steer::Swallow(how) => self.swallows.push_back(how),
            Steer::Erasing(on) => self.ignores_erasing = !on,
            Steer::NormalMode(on) => self.normal_mode = on,
            Steer::Dialog { question, options } => {
                self.dialog = Some(Dialog { question, options, selected: 0, own_words: String::new() });
            }
            Steer::Insert(text) if let Some(dialog) = self.dialog.as_mut().filter(|it| it.is_in_field()) => {
                dialog.own_words += &text;
            }
            Steer::CloseDialog => self.dialog = None,
            Steer::StayBusy(on) => self.stays_busy = on,
            Steer::Finish(reply) => self.end_turn("● ", reply),
            Steer::Fail(notice) => self.end_turn("! ", notice),
            Steer::RestorePrompt(on) => self.restores_prompt = on,
            Steer::IgnoreInterrupt(on) => self.ignores_interrupt = on,
            Steer::Insert(text) => self.insert(&text),
            Steer::Glyph(glyph) => self.glyph = glyph,
            Steer::Suggestion(text) => self.suggestion = text,
            Steer::Report(state) => self.output += &format!("\x1b]7501;state={state}:app=scripted\x07"),
            Steer::Print(text) => self.output += &text,
            Steer::Exit(code) => self.exit = Some(code),
        }
    }

    pub fn press(&mut self, key: Key) {
        if matches!(key, Key::Char('\r')) {
            self.reach(Point::Enter);
        }
        if self.exit.is_some() {
        } else if self.dialog.is_some() {
            self.press_in_dialog(key);
        } else if !self.normal_mode {
            self.press_in_composer(key);
        }
    }

    fn press_in_dialog(&mut self, key: Key) {
        let is_in_field = self.dialog.as_ref().is_some_and(Dialog::is_in_field);
        let Some(Dialog { options, selected, own_words, .. }) = &mut self.dialog else { return };
        let entry = match key {
            Key::Paste(text) if is_in_field => {
                *own_words += &text;
                return self.reach(Point::Pasted);
            }
            Key::Char(char) if is_in_field && !char.is_control() => return own_words.push(char),
            Key::Char('\x7f') if is_in_field && !self.ignores_erasing => {
                own_words.pop();
                return;
            }
            Key::Char('\r') if is_in_field => Entry::Answered(format!("Other: {own_words}")),
            Key::Cursor(b'A') => return *selected = selected.saturating_sub(1),
            Key::Cursor(b'B') => return *selected = (*selected + 1).min(options.len() - 1),
            Key::Char('\r') => Entry::Answered(options[*selected].clone()),
            Key::Char(digit @ '1'..='9') => match options.get(digit as usize - '1' as usize) {
                Some(option) => Entry::Answered(option.clone()),
                None => return,
            },
            Key::Escape => Entry::Cancelled,
            _ => return,
        };
        self.dialog = None;
        if entry == Entry::Cancelled && self.turn.is_some() {
            self.end_turn("! ", "Interrupted".into());
        }
        self.log(entry);
        self.reach(Point::Answered);
    }

    fn press_in_composer(&mut self, key: Key) {
        match key {
            Key::Char('\r') => self.enter(),
            Key::Char('\x7f') if self.caret > 0 && !self.ignores_erasing => {
                self.caret -= 1;
                self.composer.remove(self.caret);
            }
            Key::Cursor(b'~') if self.caret < self.composer.len() && !self.ignores_erasing => {
                self.composer.remove(self.caret);
            }
            Key::Char(char) if !char.is_control() => self.insert(&char.to_string()),
            Key::Paste(text) => {
                self.insert(&text);
                self.reach(Point::Pasted);
            }
            Key::Cursor(b'D') => self.caret = self.caret.saturating_sub(1),
            Key::Cursor(b'C') => self.caret = (self.caret + 1).min(self.composer.len()),
            Key::Cursor(b'H') => self.caret = 0,
            Key::Cursor(b'F') => self.caret = self.composer.len(),
            Key::Escape => self.interrupt(),
            _ => {}
        }
    }

    fn insert(&mut self, text: &str) {
        let pieces: Vec<Piece> = match text.len() > 800 || text.lines().count() > 10 {
            true => vec![Piece::Collapsed(text.into())],
            false => text.chars().map(Piece::Char).collect(),
        };
        let at = self.caret;
        self.caret += pieces.len();
        self.composer.splice(at..at, pieces);
    }

    fn text(&self) -> String {
        let text = |piece: &Piece| if let Piece::Collapsed(text) = piece { text.clone() } else { piece.shown() };
        self.composer.iter().map(text).collect()
    }

    fn enter(&mut self) {
        let text = self.text();
        match self.swallows.pop_front() {
            Some(Swallow::Newline) => self.insert("\n"),
            Some(Swallow::Completion) => self.insert(".rs"),
            Some(Swallow::Silently) => {}
            Some(Swallow::Discarding) => (self.composer, self.caret) = (Vec::new(), 0),
            None if text.ends_with('\\') => self.insert("\n"),
            None if text.trim().is_empty() => {}
            None => {
                (self.composer, self.caret) = (Vec::new(), 0);
                let prompt = text.trim_end().to_owned();
                if self.turn.is_none() {
                    return self.take_turn(prompt);
                }
                self.say("> ", &prompt);
                self.log(Entry::Queued(prompt.clone()));
                self.queued.push_back(prompt);
            }
        }
    }

    fn take_turn(&mut self, prompt: String) {
        self.log(Entry::Turn(prompt.clone()));
        self.say("> ", &prompt);
        let reply = format!("got {} bytes", prompt.len());
        self.turn = Some(prompt);
        self.reach(Point::Turn);
        if !self.stays_busy && self.turn.is_some() {
            self.end_turn("● ", reply);
        }
    }

    fn end_turn(&mut self, marker: &'static str, text: String) {
        self.turn = None;
        self.transcript.push_back((marker, text));
        if marker == "● " {
            self.say("✓ ", "done");
        }
        if let Some(prompt) = self.queued.pop_front() {
            self.take_turn(prompt);
        }
    }

    fn interrupt(&mut self) {
        let Some(prompt) = self.turn.clone() else { return self.log(Entry::StrayEscape) };
        if !self.ignores_interrupt {
            self.log(Entry::Interrupted);
            if self.restores_prompt {
                self.insert(&prompt);
            }
            self.end_turn("! ", "Interrupted".into());
        }
    }

    fn say(&mut self, marker: &'static str, text: &str) {
        self.transcript.push_back((marker, text.chars().take(800).collect()));
        self.transcript.drain(..self.transcript.len().saturating_sub(TRANSCRIPT_BLOCKS));
    }

    fn reach(&mut self, point: Point) {
        if let Some(index) = self.triggers.iter().position(|(at, _)| *at == point) {
            self.triggers.remove(index).1.into_iter().for_each(|order| self.obey(order));
            self.log(Entry::Reached(point));
        }
    }
}
