//! Stories in which each frame, row and report is given by hand, to pin how the fence weighs them.
//!
//! The screen must stand still for 150 ms to end a turn, and one witness may lag 3,000 ms behind another.

mod doubt;
mod ends;
mod rest;
mod scene;
mod screens;
mod stops;
mod ties;

use ptyfence::profile::{ShownTurn, Stage, letters};
use ptyfence::transcript::{ConversationId, Exchange, Part, RecordedEnd, Tie};
use ptyfence::{Origin, RunState, Status, Witness};
use scene::Scene;

use super::{Activity, FailureKind, Reading, failing, idle, screen};

type Act = fn(&mut Scene);

/// A profile that knows no sign of an end.
const PLAIN: &str = "";
const SIGNS: &str = "box.transcript = { done = '^done', interrupted = '^interrupted' }";
const FILE: &str = "box.transcript = { done = '^done', interrupted = '^interrupted' }
    transcript_file = { process = 'model', files = ['model'], rows = [{ means = 'end' }] }";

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
