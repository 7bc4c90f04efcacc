//! What is known of a program's output: its screen or its pipe, as its profile reads it.

use std::collections::VecDeque;
use std::time::{Instant, SystemTime};

use crate::fence::REMEMBERED_TURNS;
use crate::profile::{PipeReader, Reader, Reading};
use crate::recording::Recorder;
use crate::screen::{Effects, Modes, Screen};
use crate::transport::Tty;
use crate::{Limits, Profile, Reply, Size, Status, TurnId};

enum Source {
    Terminal { screen: Box<Screen>, reader: Box<Reader> },
    Pipe(PipeReader),
}

pub struct View {
    source: Source,
    replies: VecDeque<(TurnId, Reply)>,
    pub recorder: Option<Recorder>,
}

impl View {
    pub fn new(profile: &Profile, size: Size, headless: bool, limits: &Limits) -> Self {
        let source = if headless {
            Source::Pipe(PipeReader::new(profile, limits.input_bytes))
        } else {
            let screen = Box::new(Screen::new(size, limits.history_rows));
            Source::Terminal { screen, reader: Box::new(Reader::new(profile)) }
        };
        Self { source, replies: VecDeque::new(), recorder: None }
    }

    /// Starts afresh for a new runtime, in the same recording.
    pub fn reset(&mut self, now: Instant, profile: &Profile, size: Size, limits: &Limits) {
        let fresh = Self::new(profile, size, matches!(self.source, Source::Pipe(_)), limits);
        *self = Self { recorder: self.recorder.take(), ..fresh };
        self.record(|recorder| recorder.output(now, b"\x1bc"));
    }

    /// Reads a program that is already running, from now on by `profile`.
    pub fn join(&mut self, profile: &Profile, limits: &Limits) {
        match &mut self.source {
            Source::Terminal { reader, .. } => **reader = Reader::joining(profile),
            Source::Pipe(reader) => *reader = PipeReader::new(profile, limits.input_bytes),
        }
    }

    pub fn record(&mut self, entry: impl FnOnce(&mut Recorder)) {
        self.recorder.as_mut().map(entry);
    }

    pub fn feed(&mut self, now: Instant, bytes: &[u8], effects: &mut Effects) -> Modes {
        self.record(|recorder| recorder.output(now, bytes));
        match &mut self.source {
            Source::Terminal { screen, .. } => {
                screen.feed(bytes, now, effects);
                screen.modes()
            }
            Source::Pipe(reader) => {
                effects.output.extend_from_slice(bytes);
                effects.statuses.extend(reader.feed(bytes).then_some(Status::Idle));
                Modes::default()
            }
        }
    }

    pub fn wrote(&mut self, now: Instant, bytes: &[u8]) {
        self.record(|recorder| recorder.input(now, bytes));
        if let Source::Terminal { screen, reader } = &mut self.source {
            reader.wrote(bytes, screen.last_frame());
        }
    }

    pub fn resize(&mut self, now: Instant, size: Size) {
        self.record(|recorder| recorder.resize(now, size));
        if let Source::Terminal { screen, .. } = &mut self.source {
            screen.resize(size);
        }
    }

    /// The reading of the present frame, or, if one is being drawn, when that times out.
    /// A program that has `ended` is not going to finish its frame.
    pub fn read(&mut self, now: Instant, wall: SystemTime, tty: &Tty, ended: bool) -> Result<Reading, Option<Instant>> {
        self.record(|recorder| recorder.tty(now, tty));
        let Source::Terminal { screen, reader } = &mut self.source else { return Err(None) };
        let frame = if ended { Some(screen.last_frame()) } else { screen.frame(now) };
        Ok(reader.read(frame.ok_or(screen.update_deadline())?, tty, wall))
    }

    /// Empty while a frame is being drawn.
    pub fn text(&self, now: Instant, ended: bool) -> String {
        match &self.source {
            Source::Terminal { screen, .. } if ended => screen.last_frame().text(),
            Source::Terminal { screen, .. } => screen.frame(now).map(|frame| frame.text()).unwrap_or_default(),
            Source::Pipe(reader) => reader.reply().text.into_inner(),
        }
    }

    /// Where the reader keeps the process group of the program's prompt, if it goes by one.
    pub fn prompt_group(&mut self) -> Option<&mut Option<u32>> {
        match &mut self.source {
            Source::Terminal { reader, .. } => reader.prompt_group(),
            Source::Pipe(_) => None,
        }
    }

    pub fn repaint(&self) -> Option<Vec<u8>> {
        match &self.source {
            Source::Terminal { screen, .. } => Some(screen.repaint()),
            Source::Pipe(_) => None,
        }
    }

    pub fn begin_pipe_turn(&mut self) {
        if let Source::Pipe(reader) = &mut self.source {
            reader.begin_turn();
        }
    }

    pub fn keep_reply(&mut self, turn: TurnId) {
        if self.replies.len() == REMEMBERED_TURNS {
            self.replies.pop_front();
        }
        self.replies.push_back((turn, self.latest_reply()));
    }

    /// The kept reply of a turn that has ended, or else the open turn's so far.
    pub fn reply(&self, turn: TurnId) -> Reply {
        let kept = self.replies.iter().find(|(id, _)| *id == turn);
        kept.map_or_else(|| self.latest_reply(), |(_, reply)| reply.clone())
    }

    fn latest_reply(&self) -> Reply {
        match &self.source {
            Source::Terminal { screen, reader } => reader.reply(screen.last_frame()),
            Source::Pipe(reader) => reader.reply(),
        }
    }
}
