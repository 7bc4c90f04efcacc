//! What the model program draws, late and sometimes torn, and how much of that the driver has taken in.

use std::rc::Rc;
use std::time::Instant;

use ptyfence::profile::{Activity, Caret, Choice, Composer, DialogReading, Reading, ShownTurn, Stage, Step, Trail};
use ptyfence::transcript::RecordedEnd;
use ptyfence::{Digest, Key, WaitReason};

use crate::keyboard::Author;
use crate::program::{Dialog, OPTIONS, Program, Species, ms};

/// How much of a long text a composer that scrolls shows.
const SCROLLED_BYTES: usize = 24;
const TEAR_MS: u64 = 8;
const UPDATE_MS: u64 = 140;

#[derive(Clone, Default, PartialEq)]
pub struct Frame {
    pub reading: Reading,
    pub dialog: Option<u32>,
    /// Which spell of work it is from.
    pub spell: u32,
}

/// What shows for a moment before a whole frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tear {
    Blank,
    EmptyComposer,
    HalfComposer,
    NoBusyHint,
    /// The composer, with nothing around it that the profile knows.
    NoChrome,
    /// A synchronized update, during which there is no frame.
    Update,
    /// So much output that the driver is behind.
    Flood,
}

#[derive(Default)]
pub struct Display {
    /// The last frame that the program drew.
    pub drawn: Rc<Frame>,
    /// The last one that the driver took in.
    pub taken: Rc<Frame>,
    pub has_output: bool,
    /// The tear of the next frames, and how many they are.
    pub tears: Option<(Tear, u8)>,
    pub torn: Option<Tear>,
    /// A story shows frames of its own.
    pub pinned: bool,
    pub draw_at: Option<Instant>,
    whole: Rc<Frame>,
}

impl Display {
    /// Notes that the program may have changed, and draws if that is due. `lag` is how late it draws.
    pub fn update(&mut self, now: Instant, program: &Program, lag: u64) {
        if self.pinned || program.dead || self.draw_at.is_some_and(|at| at > now) {
            return;
        }
        let frame = frame_of(program, now);
        if self.draw_at.take().is_none() {
            if frame == *self.whole {
                return;
            }
            if lag > 0 {
                self.draw_at = Some(now + ms(lag));
                return;
            }
        }
        self.has_output = true;
        self.whole = Rc::new(frame);
        self.drawn = Rc::clone(&self.whole);
        if self.torn.take().is_none()
            && let Some((tear, left @ 1..)) = &mut self.tears
        {
            *left -= 1;
            self.torn = Some(*tear);
            let hides_the_frame = matches!(tear, Tear::Update | Tear::Flood);
            self.draw_at = Some(now + ms(if hides_the_frame { UPDATE_MS } else { TEAR_MS }));
            tear_up(&mut Rc::make_mut(&mut self.drawn).reading, *tear);
        }
    }

    /// Draws again, changed or not.
    pub fn repaint(&mut self, now: Instant) {
        self.draw_at.get_or_insert(now);
    }

    /// Whether the driver has taken in a whole frame, with no output behind it.
    pub fn is_current(&self) -> bool {
        !self.has_output && !matches!(self.torn, Some(Tear::Update | Tear::Flood))
    }
}

fn tear_up(reading: &mut Reading, tear: Tear) {
    match (tear, &mut reading.composer) {
        (Tear::Blank, _) => *reading = Reading { trail: reading.trail.clone(), ..Reading::default() },
        (Tear::EmptyComposer, Some(composer)) => *composer = Composer::default(),
        (Tear::HalfComposer, Some(composer)) => composer.text.truncate(composer.text.len().div_ceil(2)),
        (Tear::NoBusyHint, Some(_)) => reading.activity = Activity::Idle,
        (Tear::NoChrome, Some(_)) => reading.activity = Activity::Unknown,
        _ => {}
    }
}

fn frame_of(program: &Program, now: Instant) -> Frame {
    let is_shell = program.traits.species == Species::Shell;
    let trail = match is_shell {
        true => Trail { lines_taken: program.turns.len() as u64, ..Trail::default() },
        false => Trail { transcript: program.transcript.iter().cloned().collect(), ..Trail::default() },
    };
    let mut reading = Reading { trail, ..Reading::default() };
    let work = program.work.as_ref().filter(|work| is_shell || work.shows_at <= now);
    if program.has_left {
        // Text that it left behind still looks like a composer.
        if program.composer.iter().any(|cell| matches!(cell.stamp.author, Author::Text(_))) {
            (reading.activity, reading.composer) = (Activity::Idle, Some(composer_of(program)));
        }
    } else if let Some(dialog) = program.dialog {
        reading = Reading { trail: reading.trail, ..asking(dialog) };
    } else {
        reading.activity =
            if work.is_some() && !program.traits.hides_work { Activity::Thinking } else { Activity::Idle };
        reading.composer = program.has_composer().then(|| composer_of(program));
        reading.interrupt_armed = work.is_some_and(|work| work.armed);
        reading.replied = program.work.is_none() && !program.turns.is_empty();
    }
    if program.traits.file.is_some() && !program.has_left {
        reading.turn = turn_of(program);
    }
    Frame { reading, dialog: program.dialog.map(|dialog| dialog.id), spell: program.spells }
}

fn turn_of(program: &Program) -> ShownTurn {
    let Some(last) = program.log.last() else { return ShownTurn::default() };
    let echo = program.turns.last().map(|prompt| prompt.split_whitespace().collect());
    let (stage, reply) = match last.end {
        None => (Stage::Unclosed, String::new()),
        Some((_, RecordedEnd::Finished)) => (Stage::Closed, format!("reply{}", program.log.len() - 1)),
        Some(_) => (Stage::CutShort, String::new()),
    };
    ShownTurn { stage, echo, reply }
}

pub fn asking(dialog: Dialog) -> Reading {
    let step = |option| match option == dialog.selected {
        true => Some(Step::Choose(vec![Key::Ctrl('y')])),
        false => Some(Step::Move(vec![Key::Down])),
    };
    let choice = |(position, label): (usize, &str)| Choice {
        position,
        label: label.into(),
        step: step(position),
        ..Choice::default()
    };
    let choices = OPTIONS.into_iter().enumerate().map(choice).collect();
    let dialog = DialogReading {
        selected: Some(dialog.selected),
        hash: Digest::of(dialog.id.to_le_bytes()),
        words: dialog.id.to_string(),
        ..DialogReading::new(WaitReason::Permission, "May I?".into(), choices)
    };
    let activity = Activity::Waiting(WaitReason::Permission);
    Reading { activity, dialog: Some(dialog), cancel: vec![Key::Ctrl('x')], ..Reading::default() }
}

fn composer_of(program: &Program) -> Composer {
    let cells = &program.composer;
    let mut text = String::with_capacity(cells.len());
    for run in cells.chunk_by(|one, next| one.paste == next.paste) {
        match run[0].paste {
            Some(_) => text += &format!("[Pasted {} chars]", run.len()),
            None => text.extend(run.iter().map(|cell| char::from(cell.byte))),
        }
    }
    let clipped = program.traits.species == Species::FussyAgent && text.len() > SCROLLED_BYTES;
    if clipped {
        text.drain(..text.len() - SCROLLED_BYTES);
    }
    let caret = match program.caret {
        at if at == cells.len() => Caret::End,
        at if at == 0 || cells[at - 1].byte == b'\n' => Caret::LineStart,
        _ => Caret::Elsewhere,
    };
    Composer { text, caret, clipped, ..Composer::default() }
}
