//! Times taken from a session's recording.

use std::path::Path;
use std::time::Duration;

use alacritty_terminal::event::VoidListener;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term};
use alacritty_terminal::vte::ansi::Processor;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use ptyfence::Size;
use serde_json::Value;

use crate::table::Samples;

pub enum Move {
    Input(String),
    Output(Vec<u8>),
}

pub fn moves(recording: &Path) -> Vec<(Duration, Move)> {
    let read = |line| {
        let entry: Value = serde_json::from_str(line).unwrap();
        let made = match (&entry["input"], &entry["output"]) {
            (Value::String(input), _) => Move::Input(input.clone()),
            (_, Value::String(output)) => Move::Output(output.clone().into()),
            (_, output) => Move::Output(BASE64_STANDARD.decode(output["base64"].as_str()?).unwrap()),
        };
        Some((Duration::from_micros(entry["us"].as_u64().unwrap()), made))
    };
    std::fs::read_to_string(recording).unwrap().lines().filter_map(read).collect()
}

/// For each of `texts` in turn: from its write until another terminal emulator first shows it, and from then to Enter.
pub fn drawing_and_enter(recording: &Path, texts: &[String]) -> [Samples; 2] {
    let Size { cols, rows, .. } = Size::default();
    let mut terminal = Term::new(Config::default(), &TermSize::new(cols.into(), rows.into()), VoidListener);
    let mut parser: Processor = Processor::new();
    let [mut drawing, mut enter] = [Samples::default(), Samples::default()];
    let (mut texts, mut written, mut drawn) = (texts.iter().peekable(), None, None);
    for (at, made) in moves(recording) {
        let Some(text) = texts.peek() else { break };
        match made {
            Move::Output(bytes) => {
                parser.advance(&mut terminal, &bytes);
                let screen: String = terminal.grid().display_iter().map(|cell| cell.c).collect();
                drawn = drawn.or(screen.contains(*text).then_some(at));
            }
            Move::Input(input) if input.contains(*text) => written = Some(at),
            Move::Input(input) if input == "\r" && written.is_some() => {
                let drawn = drawn.take().expect("Enter went out before the text was drawn");
                drawing.push(drawn - written.take().unwrap());
                enter.push(at - drawn);
                texts.next();
            }
            Move::Input(_) => {}
        }
    }
    [drawing, enter]
}
