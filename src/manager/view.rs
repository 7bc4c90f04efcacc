//! What is known of a program's output: its screen or its pipe, as its profile reads it.

use std::collections::VecDeque;
use std::time::{Instant, SystemTime};

use crate::fence::{Core, ReplySource};
use crate::profile::{PipeReader, Reader, Reading};
use crate::recording::Recorder;
use crate::screen::{Effects, Modes, Screen};
use crate::transcript::reply_of;
use crate::transport::Tty;
use crate::{ExitStatus, Limits, Profile, Reply, Size, Status, TurnId};

enum Source {
    Terminal { screen: Box<Screen>, reader: Box<Reader> },
    Pipe(Box<PipeReader>),
}

/// What a turn has put out.
#[derive(Clone, Default)]
pub struct TurnOutput {
    pub reply: Reply,
    pub errors: String,
}

/// A final message is most often the whole reply, and is then kept only once.
struct KeptOutput {
    output: TurnOutput,
    is_one_message: bool,
}

impl KeptOutput {
    fn new(mut output: TurnOutput) -> Self {
        let is_one_message = output.reply.final_message == output.reply.text;
        if is_one_message {
            output.reply.final_message = Default::default();
        }
        Self { output, is_one_message }
    }

    fn whole(&self) -> TurnOutput {
        let mut output = self.output.clone();
        if self.is_one_message {
            output.reply.final_message = output.reply.text.clone();
        }
        output
    }
}

pub struct View {
    source: Source,
    outputs: VecDeque<(TurnId, KeptOutput)>,
    pub recorder: Option<Recorder>,
}

impl View {
    pub fn new(profile: &Profile, size: Size, headless: bool, limits: &Limits) -> Self {
        let source = if headless {
            Source::Pipe(Box::new(PipeReader::new(profile, limits)))
        } else {
            let screen = Box::new(Screen::new(size, limits.history_rows));
            Source::Terminal { screen, reader: Box::new(Reader::new(profile)) }
        };
        Self { source, outputs: VecDeque::new(), recorder: None }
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
            Source::Terminal { reader, .. } => reader.change_profile(profile),
            Source::Pipe(reader) => **reader = PipeReader::new(profile, limits),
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

    /// Takes a headless program's standard error.
    pub fn feed_errors(&mut self, now: Instant, bytes: &[u8], effects: &mut Effects) -> Modes {
        self.record(|recorder| recorder.output(now, bytes));
        if let Source::Pipe(reader) = &mut self.source {
            effects.output.extend_from_slice(bytes);
            effects.statuses.extend(reader.feed_errors(bytes).then_some(Status::Idle));
        }
        Modes::default()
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
    pub fn read(
        &mut self,
        now: Instant,
        wall: SystemTime,
        tty: &Tty,
        ended: Option<ExitStatus>,
    ) -> Result<Reading, Option<Instant>> {
        self.record(|recorder| recorder.tty(now, tty));
        match &mut self.source {
            Source::Terminal { screen, reader } => {
                let frame = if ended.is_some() { Some(screen.last_frame()) } else { screen.frame(now) };
                Ok(reader.read(
                    frame.ok_or(screen.update_deadline())?,
                    tty,
                    crate::profile::Timestamp { at: now, wall },
                ))
            }
            Source::Pipe(reader) => Ok(Reading { failure: reader.failure(ended, wall), ..Reading::default() }),
        }
    }

    /// Empty while a frame is being drawn.
    pub fn text(&self, now: Instant, ended: bool) -> String {
        match &self.source {
            Source::Terminal { screen, .. } if ended => screen.last_frame().text(),
            Source::Terminal { screen, .. } => screen.frame(now).map(|frame| frame.text()).unwrap_or_default(),
            Source::Pipe(reader) => reader.output(),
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

    pub fn confirm_empty_line(&mut self, cursor: crate::screen::Position) {
        if let Source::Terminal { screen, reader } = &mut self.source {
            reader.confirm_empty(cursor, screen.last_frame());
        }
    }

    pub fn begin_pipe_turn(&mut self) {
        if let Source::Pipe(reader) = &mut self.source {
            reader.begin_turn();
        }
    }

    /// Keeps what `turn` put out, for as long as `core` remembers the turn.
    pub fn keep_output(&mut self, core: &Core, turn: TurnId, source: &ReplySource) {
        self.outputs.retain(|(kept, _)| *kept != turn && core.end_origin(*kept).is_some());
        self.outputs.push_back((turn, KeptOutput::new(self.output_from(source))));
    }

    /// What was kept of a turn that has ended, or else the open turn's output so far.
    pub fn output(&self, core: &Core, turn: TurnId) -> TurnOutput {
        let kept = self.outputs.iter().find(|(id, _)| *id == turn);
        kept.map_or_else(|| self.output_from(&core.open_reply()), |(_, kept)| kept.whole())
    }

    fn output_from(&self, source: &ReplySource) -> TurnOutput {
        let reply = match (&self.source, source) {
            (Source::Pipe(reader), _) => return TurnOutput { reply: reader.reply(), errors: reader.error_output() },
            (_, ReplySource::Exchanges(exchanges)) => reply_of(exchanges),
            (Source::Terminal { screen, reader }, ReplySource::ScreenAfter(earlier)) => {
                reader.reply_after(screen.last_frame(), earlier)
            }
            (_, ReplySource::Nothing) => Reply::default(),
        };
        TurnOutput { reply, errors: String::new() }
    }
}
