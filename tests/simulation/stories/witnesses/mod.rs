//! Stories in which each frame, row and report is given by hand, to pin how the fence weighs them.
//!
//! The screen must stand still for 150 ms to end a turn, and one witness may lag 3,000 ms behind another.

mod caret;
mod clock;
mod discard;
mod doubt;
mod ends;
mod guesses;
mod rest;
mod scene;
mod screens;
mod stops;
mod ties;
mod writes;

use ptyfence::profile::{Composer, PromptEvidence, ShownTurn, Stage, UnprovenLine, letters};
use ptyfence::screen::Position;
use ptyfence::transcript::{ConversationId, Exchange, Part, RecordedEnd, Tie};
use ptyfence::{Origin, RunState, Status, Witness};
use scene::Scene;

use super::{Activity, FailureKind, Reading, failing, idle, ms, screen};

type Act = fn(&mut Scene);

/// A profile that knows no sign of an end.
const PLAIN: &str = "";
const SIGNS: &str = "box.transcript = { done = '^done', interrupted = '^interrupted' }";
const FILE: &str = "box.transcript = { done = '^done', interrupted = '^interrupted' }
    transcript_file = { process = 'model', files = ['model'], rows = [{ means = 'end' }] }";

const LEFT: &str = "\x1b[D";
const RIGHT: &str = "\x1b[C";
const CTRL_C: &str = "\x03";

fn column(col: u16) -> Position {
    Position { line: 0, col }
}

fn line(prompt: PromptEvidence, text: &str) -> Reading {
    Reading { composer: Some(Composer { text: text.into(), prompt, ..Composer::default() }), ..idle("") }
}

/// A line that shows no text, behind a prompt whose end is a guess. Its editor may take 300 ms to draw a key.
fn guessed(col: u16, may_probe: bool) -> Reading {
    let unproven_line = Some(UnprovenLine { cursor: column(col), may_probe, patience: ms(300) });
    Reading { unproven_line, ..line(PromptEvidence::Guessed, "") }
}

fn with_discard(reading: Reading) -> Reading {
    Reading { discard: vec![ptyfence::Key::Ctrl('c')], ..reading }
}

fn showing(reading: Reading) -> Scene {
    let mut scene = Scene::new(PLAIN);
    scene.show(reading);
    scene
}

fn turn(activity: Activity, stage: Stage, echo: &str, reply: &str) -> Reading {
    let echo = Some(letters(echo).collect::<String>()).filter(|echo| !echo.is_empty());
    Reading { turn: ShownTurn { stage, echo, reply: letters(reply).collect() }, ..screen(activity, "") }
}

/// With a busy sign.
fn working(echo: &str, reply: &str) -> Reading {
    turn(Activity::Thinking, Stage::Unclosed, echo, reply)
}

/// With neither a busy sign nor a closing row.
fn quiet(echo: &str, reply: &str) -> Reading {
    turn(Activity::Idle, Stage::Unclosed, echo, reply)
}

fn done(echo: &str, reply: &str) -> Reading {
    turn(Activity::Idle, Stage::Closed, echo, reply)
}

/// A turn that begins with `frame`, and whose prompt is the exchange 0.
fn in_a_recorded_turn(frame: Reading) -> Scene {
    let mut scene = Scene::new(FILE);
    scene.ask("go", frame);
    scene.record("go");
    scene
}

fn at_rest(reading: Reading) -> Reading {
    Reading { at_rest: true, ..reading }
}

fn with_draft(draft: &str, reading: Reading) -> Reading {
    Reading { composer: idle(draft).composer, ..reading }
}

fn with_error(kind: FailureKind, line: &str, reading: Reading) -> Reading {
    Reading { failure: failing(Activity::Idle, kind, line).failure, ..reading }
}

fn dialog() -> Reading {
    Reading {
        activity: Activity::Waiting(ptyfence::WaitReason::Permission),
        cancel: vec![ptyfence::Key::Ctrl('x')],
        ..Reading::default()
    }
}
