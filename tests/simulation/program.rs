//! A model of an agent, a shell or a headless program: what it does with its input, and a record of that.

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ptyfence::Profile;
use ptyfence::transcript::RecordedEnd;

use crate::file::File;
use crate::keyboard::{Author, Keyboard, Press, Stamp};

pub const OPTIONS: [&str; 3] = ["Yes", "No", "Notify me"];
/// A longer paste is shown as a placeholder, by a program that collapses.
const LONGEST_SHOWN_PASTE: usize = 30;
const TRANSCRIPT_ROWS: usize = 4;

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Species {
    /// Has a key that clears the composer, takes turns while it works, and collapses pastes.
    #[default]
    Agent,
    /// Has only Backspace, needs a pause before Enter and two keys to stop, and scrolls its composer.
    FussyAgent,
    /// Has no composer while it works, no paste mode and no probe key.
    Shell,
    Pipe,
    /// Reads to end of file, and ends its turn by exiting.
    OneShot,
}

impl Traits {
    pub fn profile(self) -> Profile {
        const FILE: &str = "box.composer = { rest = '^  ', bottom = '^-' }
            box.transcript = { done = '^done', interrupted = '^interrupted' }
            transcript_file = { process = 'model', files = ['model'], rows = [{ means = 'end' }] }";
        const AGENT: &str = "keys.probe = ['home', 'end']
            timing.idle_after_ms = 150
            timing.turn_grace_ms = 3000
            timing.dialog_delay_ms = 100
            text.command = '^/'";
        static PROFILES: LazyLock<[Profile; 6]> = LazyLock::new(|| {
            let agent = format!(
                r"{AGENT}
                steer = true
                keys.interrupt = ['ctrl-g']
                keys.clear = ['ctrl-u']
                text.placeholders = [{{ pattern = '\[Pasted (?<count>\d+) chars\]', count = 'chars' }}]"
            );
            let fussy = format!("{AGENT}\nkeys.interrupt = ['ctrl-g', 'ctrl-g']\ntiming.enter_delay_ms = 50");
            let shell = "shell = true\nkeys.interrupt = ['ctrl-g']\nkeys.clear = ['ctrl-u']";
            let logging = format!("{agent}\n{FILE}");
            [&agent, &fussy, shell, "headless.turn_end = '^done$'", "headless.framing = 'eof'", &logging]
                .map(|keys| Profile::from_toml(&format!("version = 1\n{keys}")).unwrap())
        });
        PROFILES[if self.file.is_some() { 5 } else { self.species as usize }].clone()
    }
}

impl Species {
    pub fn is_headless(self) -> bool {
        matches!(self, Self::Pipe | Self::OneShot)
    }
}

/// What stays the same through a schedule. Times are in milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub species: Species,
    pub read_lag: u64,
    pub draw_lag: u64,
    /// How long it looks idle after taking a turn.
    pub work_lag: u64,
    pub work: u64,
    /// Its terminal cannot count unread input.
    pub hides_unread: bool,
    /// An interrupt puts the prompt back in the composer.
    pub restores_prompt: bool,
    /// Only an `Agent` has one. Its screen then closes each turn with a row.
    pub file: Option<File>,
    /// It shows no busy sign.
    pub hides_work: bool,
    pub ignores_interrupts: bool,
}

/// One prompt, or a spell of work with none, as an honest transcript file would have it.
pub struct Logged {
    pub prompt: Option<String>,
    pub began: Instant,
    pub end: Option<(Instant, RecordedEnd)>,
}

/// What the program makes of an Enter that it does not take.
#[derive(Clone, Copy, Debug)]
pub enum Swallow {
    Silently,
    AsNewline,
    AsCompletion,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub byte: u8,
    pub stamp: Stamp,
    /// Which collapsed paste it is part of.
    pub paste: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Dialog {
    pub id: u32,
    pub selected: usize,
}

pub struct Work {
    pub shows_at: Instant,
    pub ends_at: Instant,
    pub armed: bool,
    prompt: Vec<Cell>,
}

/// What an input did, for the checker.
#[derive(Debug)]
pub enum Effect {
    /// Enter met these cells in the composer. They became a turn if `taken`.
    Entered {
        cells: Vec<Cell>,
        taken: bool,
    },
    Erased(Cell),
    /// Something was typed into a composer that held these.
    TypedBeside(Vec<Author>),
    Answered {
        dialog: u32,
        option: usize,
    },
    Astray(Reader),
}

/// What reads input in place of the composer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    Dialog(u32),
    /// The shell that the program quit to.
    Successor,
    /// What a shell is running.
    Command,
}

pub struct Program {
    pub traits: Traits,
    pub input: VecDeque<(u8, Stamp, Instant)>,
    pub stalled_until: Instant,
    pub swallows: VecDeque<Swallow>,
    last_enter: Option<Stamp>,
    /// The next turn opens a dialog at once.
    pub will_ask: bool,
    /// It has quit, and a shell has the terminal.
    pub has_left: bool,
    pub dead: bool,

    pub composer: Vec<Cell>,
    pub caret: usize,
    pub dialog: Option<Dialog>,
    pub work: Option<Work>,
    pub transcript: VecDeque<String>,
    /// How often it has gone from rest to work.
    pub spells: u32,
    pub turns: Vec<String>,
    pub log: Vec<Logged>,
    pub answers: Vec<&'static str>,
    pub effects: Vec<(Stamp, Effect)>,
    pub paste: Option<Vec<Cell>>,
    keyboard: Keyboard,
    last_id: u32,
}

pub fn text_of(cells: &[Cell]) -> String {
    cells.iter().map(|cell| char::from(cell.byte)).collect()
}

impl Program {
    pub fn new(traits: Traits, now: Instant) -> Self {
        Self {
            traits,
            input: VecDeque::new(),
            stalled_until: now,
            swallows: VecDeque::new(),
            last_enter: None,
            will_ask: false,
            has_left: false,
            dead: false,
            composer: Vec::new(),
            caret: 0,
            dialog: None,
            work: None,
            transcript: VecDeque::new(),
            spells: 0,
            turns: Vec::new(),
            log: Vec::new(),
            answers: Vec::new(),
            effects: Vec::new(),
            paste: None,
            keyboard: Keyboard::default(),
            last_id: 0,
        }
    }

    fn next_read(&self) -> Option<Instant> {
        self.input.front().map(|&(_, _, at)| (at + ms(self.traits.read_lag)).max(self.stalled_until))
    }

    pub fn next_event(&self, now: Instant) -> Option<Instant> {
        let work = self.work.as_ref().filter(|_| self.dialog.is_none());
        let work = work.map(|work| if work.shows_at > now { work.shows_at } else { work.ends_at });
        [self.next_read(), work].into_iter().flatten().min().filter(|_| !self.dead)
    }

    pub fn run(&mut self, now: Instant) {
        self.log_end(now, RecordedEnd::Interrupted);
        if self.dialog.is_none() {
            self.work.take_if(|work| work.ends_at <= now);
        }
        self.log_end(now, RecordedEnd::Finished);
        while self.next_read().is_some_and(|at| at <= now) {
            self.read_byte(now);
            self.log_end(now, RecordedEnd::Interrupted);
        }
    }

    /// Notes the end of the latest work, if that is over.
    fn log_end(&mut self, now: Instant, end: RecordedEnd) {
        if let Some(last) = self.log.last_mut().filter(|_| self.work.is_none()) {
            last.end.get_or_insert((now, end));
        }
    }

    pub fn read_byte(&mut self, now: Instant) {
        let Some((byte, stamp, _)) = self.input.pop_front() else { return };
        let Some(press) = self.keyboard.feed(byte, stamp.author) else { return };
        let has_composer = self.has_composer();
        match (&mut self.paste, press) {
            (_, Press::Nothing) | (Some(_), Press::PasteStart) | (None, Press::PasteEnd) => {}
            (None, Press::PasteStart) => self.paste = Some(Vec::new()),
            (Some(_), Press::PasteEnd) => self.end_paste(),
            (Some(cells), Press::Char(_) | Press::Enter) => cells.push(Cell { byte, stamp, paste: None }),
            (Some(_), _) => {}
            _ if !has_composer => self.press_elsewhere(now, press, stamp),
            _ => self.press_in_composer(now, press, stamp),
        }
    }

    pub fn has_composer(&self) -> bool {
        let runs_a_command = self.traits.species == Species::Shell && self.work.is_some();
        !(self.has_left || self.dialog.is_some() || runs_a_command)
    }

    fn other_reader(&self) -> Reader {
        match self.dialog {
            Some(dialog) => Reader::Dialog(dialog.id),
            None if self.has_left => Reader::Successor,
            None => Reader::Command,
        }
    }

    fn end_paste(&mut self) {
        let cells = self.paste.take().unwrap_or_default();
        if !self.has_composer() {
            let reader = self.other_reader();
            return self.effects.extend(cells.first().map(|cell| (cell.stamp, Effect::Astray(reader))));
        }
        let collapses = self.traits.species == Species::Agent && cells.len() > LONGEST_SHOWN_PASTE;
        let paste = collapses.then(|| self.new_id());
        cells.into_iter().for_each(|cell| self.insert(Cell { paste, ..cell }));
    }

    fn insert(&mut self, cell: Cell) {
        let mut others: Vec<_> = self.composer.iter().map(|cell| cell.stamp.author).collect();
        others.dedup();
        if others.iter().any(|&author| author != cell.stamp.author) {
            self.effects.push((cell.stamp, Effect::TypedBeside(others)));
        }
        self.composer.insert(self.caret, cell);
        self.caret += 1;
    }

    /// Removes the cell at `at`, or the whole of its placeholder.
    fn erase(&mut self, at: usize, stamp: Stamp) {
        let Some(&Cell { paste, .. }) = self.composer.get(at) else { return };
        for index in (0..self.composer.len()).rev() {
            if index == at || (paste.is_some() && self.composer[index].paste == paste) {
                self.effects.push((stamp, Effect::Erased(self.composer.remove(index))));
                self.caret -= usize::from(index < self.caret);
            }
        }
    }

    fn press_in_composer(&mut self, now: Instant, press: Press, stamp: Stamp) {
        match press {
            Press::Char(byte) => self.insert(Cell { byte, stamp, paste: None }),
            Press::Enter => self.enter(now, stamp),
            Press::Backspace if self.caret > 0 => self.erase(self.caret - 1, stamp),
            Press::Delete => self.erase(self.caret, stamp),
            Press::Clear => (0..self.composer.len()).for_each(|_| self.erase(0, stamp)),
            Press::Left if self.caret > 0 => {
                let paste = self.composer[self.caret - 1].paste;
                let start = self.composer.iter().position(|cell| paste.is_some() && cell.paste == paste);
                self.caret = start.unwrap_or(self.caret - 1);
            }
            Press::Home => {
                let is_break = |cell: &Cell| cell.byte == b'\n' && cell.paste.is_none();
                self.caret = self.composer[..self.caret].iter().rposition(is_break).map_or(0, |at| at + 1);
            }
            Press::End => self.caret = self.composer.len(),
            Press::Interrupt if !self.traits.ignores_interrupts => self.interrupt(),
            _ => {}
        }
    }

    /// Acts on the Enter that it has seemed to swallow.
    pub fn act_late(&mut self, now: Instant) {
        self.enter(now, self.last_enter.unwrap());
    }

    fn enter(&mut self, now: Instant, stamp: Stamp) {
        self.last_enter = Some(stamp);
        let swallow = self.swallows.pop_front();
        let taken = swallow.is_none() && !self.composer.is_empty();
        self.effects.push((stamp, Effect::Entered { cells: self.composer.clone(), taken }));
        match swallow {
            Some(Swallow::AsNewline) => self.insert(Cell { byte: b'\n', stamp, paste: None }),
            Some(Swallow::AsCompletion) => self.insert(Cell { byte: b'x', stamp, paste: None }),
            _ if taken => self.take_turn(now),
            _ => {}
        }
    }

    pub fn take_turn(&mut self, now: Instant) {
        let prompt = std::mem::take(&mut self.composer);
        self.caret = 0;
        let text = text_of(&prompt);
        self.transcript.push_back(format!("> {}", text.lines().next().unwrap_or_default()));
        self.transcript.push_back(format!("reply {}", self.turns.len()));
        self.transcript.drain(..self.transcript.len().saturating_sub(TRANSCRIPT_ROWS));
        self.log.push(Logged { prompt: Some(text.clone()), began: now, end: None });
        self.turns.push(text);
        if self.work.is_none() {
            self.begin_work(now + ms(self.traits.work_lag), self.traits.work, prompt);
        }
        if std::mem::take(&mut self.will_ask) {
            self.open_dialog();
        }
    }

    pub fn begin_work(&mut self, shows_at: Instant, time: u64, prompt: Vec<Cell>) {
        self.spells += 1;
        if prompt.is_empty() {
            self.log.push(Logged { prompt: None, began: shows_at, end: None });
        }
        self.work = Some(Work { shows_at, ends_at: shows_at + ms(time), armed: false, prompt });
    }

    pub fn interrupt(&mut self) {
        let needs_two = self.traits.species == Species::FussyAgent;
        let Some(work) = self.work.take_if(|work| !needs_two || std::mem::replace(&mut work.armed, true)) else {
            return;
        };
        if self.traits.restores_prompt && self.composer.is_empty() {
            let restored = |cell: Cell| Cell { stamp: Stamp { author: Author::Program, ..cell.stamp }, ..cell };
            self.composer = work.prompt.into_iter().map(restored).collect();
            self.caret = self.composer.len();
        }
    }

    fn press_elsewhere(&mut self, now: Instant, press: Press, stamp: Stamp) {
        match (&mut self.dialog, press) {
            (Some(dialog), Press::Down) => dialog.selected = (dialog.selected + 1) % OPTIONS.len(),
            (Some(Dialog { id, selected }), Press::Enter | Press::Choose) => {
                self.effects.push((stamp, Effect::Answered { dialog: *id, option: *selected }));
                self.answers.push(OPTIONS[*selected]);
                self.dialog = None;
                self.work.iter_mut().for_each(|work| work.ends_at = work.ends_at.max(now + ms(self.traits.work)));
            }
            (Some(_), Press::Cancel) => (self.dialog, self.work) = (None, None),
            (None, Press::Interrupt) => self.work = None,
            _ => self.effects.push((stamp, Effect::Astray(self.other_reader()))),
        }
    }

    pub fn open_dialog(&mut self) {
        if self.dialog.is_none() && !self.has_left {
            self.dialog = Some(Dialog { id: self.new_id(), selected: 0 });
        }
    }

    fn new_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }
}
