//! What is known of a program's output: its screen or its pipe, as its profile reads it.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::faults::Faults;
use super::following::Following;
use super::recording::{Entry, RecordingBuffer};
use crate::fence::{Core, ReplySource};
use crate::profile::{CommandReport, Explanation, PipeReader, Reader, Reading, ShownTurn, Timestamp};
use crate::screen::{Effects, InputState, Modes, Position, Screen, Verifier};
use crate::transcript::reply_of;
use crate::transport::{Link, Tty};
use crate::{ExitStatus, Limits, Origin, Profile, Reply, Size, Status, TurnId, Witness, sync};

/// The shortest and the longest time for which a session reads `Unknown` after its reader has panicked.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// The shortest and the longest time between two looks at a terminal that may change in silence.
const FIRST_POLL: Duration = Duration::from_millis(250);
const LONGEST_POLL: Duration = Duration::from_secs(1);

enum Source {
    Terminal { screen: Box<Screen>, reader: Box<Reader>, following: Box<Following> },
    Pipe(Box<PipeReader>),
}

impl Source {
    fn read(
        &mut self,
        now: Instant,
        wall: SystemTime,
        tty: &Tty,
        ended: Option<ExitStatus>,
    ) -> Result<Reading, Option<Instant>> {
        match self {
            Self::Terminal { screen, reader, following } => {
                let frame = if ended.is_some() { Some(screen.last_frame()) } else { screen.frame(now) };
                let (frame, now) = (frame.ok_or(screen.update_deadline())?, Timestamp { at: now, wall });
                Ok(if ended.is_some() { reader.read(frame, tty, now) } else { following.read(reader, frame, tty, now) })
            }
            Self::Pipe(reader) => Ok(Reading { failure: reader.failure(ended, wall), ..Reading::default() }),
        }
    }

    fn output(&self, from: &ReplySource) -> TurnOutput {
        let plain = |reply| (reply, CommandReport::default());
        let (reply, command) = match (self, from) {
            (Self::Pipe(reader), _) => plain(reader.reply()),
            (_, ReplySource::Exchanges(exchanges)) => plain(reply_of(exchanges)),
            (Self::Terminal { screen, reader, .. }, ReplySource::ScreenAfter(earlier)) => {
                reader.output(screen.last_frame(), earlier, None)
            }
            (Self::Terminal { screen, reader, .. }, &ReplySource::Command(prompt)) => {
                reader.output(screen.last_frame(), &ShownTurn::default(), Some(prompt))
            }
            (_, ReplySource::Output(output)) => plain(output.clone()),
            (_, ReplySource::Nothing) => plain(Reply::default()),
        };
        let errors = if let Self::Pipe(reader) = self { reader.error_output() } else { String::new() };
        TurnOutput { reply, errors, command }
    }
}

/// What a turn has put out.
#[derive(Clone, Default)]
pub struct TurnOutput {
    pub reply: Reply,
    pub errors: String,
    pub command: CommandReport,
}

/// An ended turn's output. Its final message is most often the whole reply, and is then kept only once.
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

/// What follows from a panic in the profile's reader.
#[derive(Default)]
struct Recovery {
    /// Until then the session reads `Unknown`, so that whatever relied on the old reader has stopped.
    unknown_until: Option<Instant>,
    /// The length of that pause. It doubles with each panic that follows no good reading.
    pause: Duration,
    /// Whether the fence has yet to see a reading from after the panic.
    is_unseen: bool,
    /// Whether the latest turn's output has been lost with a reader.
    lost_output: bool,
}

pub struct View {
    source: Source,
    profile: Profile,
    limits: Arc<Limits>,
    outputs: VecDeque<(TurnId, KeptOutput)>,
    recovery: Recovery,
    /// Whether a headless program has yet to print the line that ends its turn.
    awaits_end_line: bool,
    /// Whether the latest reading asked if a process is reading the terminal.
    pub needs_reader: bool,
    /// The time of the first reading since the latest output or input.
    silent_since: Option<Instant>,
    verifier: Option<Verifier>,
    faults: Faults,
    pub recording: Option<RecordingBuffer>,
}

impl View {
    pub fn new(profile: &Profile, size: Size, headless: bool, limits: &Arc<Limits>, faults: Faults) -> Self {
        let source = if headless {
            Source::Pipe(Box::new(PipeReader::new(profile, limits)))
        } else {
            let screen = Box::new(Screen::new(size, limits.history_rows));
            Source::Terminal { screen, reader: Box::new(Reader::new(profile)), following: Box::new(Following::off()) }
        };
        Self {
            source,
            profile: profile.clone(),
            limits: Arc::clone(limits),
            outputs: VecDeque::new(),
            recovery: Recovery::default(),
            awaits_end_line: false,
            needs_reader: false,
            silent_since: None,
            verifier: None,
            faults,
            recording: None,
        }
    }

    /// Starts afresh for a new runtime, in the same recording.
    pub fn reset(&mut self, now: Instant, profile: &Profile, size: Size) {
        let fresh = Self::new(profile, size, self.is_headless(), &self.limits, self.faults.clone());
        *self = Self { recording: self.recording.take(), ..fresh };
        self.record(now, || Entry::Output(b"\x1bc".into()));
    }

    /// Reads a program that is already running, whose input so far has left `input` behind.
    pub fn join(&mut self, input: InputState) {
        match &mut self.source {
            Source::Terminal { reader, .. } => **reader = Reader::resuming(&self.profile, input),
            Source::Pipe(reader) => **reader = PipeReader::new(&self.profile, &self.limits),
        }
    }

    /// Takes a script's `secret` out of the output from now on. With `is_running`, its first marks have been missed.
    pub fn expect_signatures(&mut self, secret: u64, is_running: bool) {
        self.verifier = Some(Verifier::new(secret));
        if let (Source::Terminal { screen, .. }, true) = (&mut self.source, is_running) {
            screen.join_shell();
        }
    }

    pub fn change_profile(&mut self, profile: &Profile) {
        (self.profile, self.recovery) = (profile.clone(), Recovery::default());
        match &mut self.source {
            Source::Terminal { screen, reader, following } => {
                // A shell that signs its marks turns this on again with the next.
                (*screen.signs_marks(), **following) = (false, Following::off());
                reader.change_profile(profile);
            }
            Source::Pipe(_) => self.join(InputState::default()),
        }
    }

    pub fn following(&mut self) -> Option<&mut Following> {
        match &mut self.source {
            Source::Terminal { following, .. } => Some(following),
            Source::Pipe(_) => None,
        }
    }

    pub fn change_program(&mut self) {
        if let Source::Terminal { screen, reader, following } = &mut self.source {
            following.carry_out(screen, reader);
            (self.profile, self.recovery) = (reader.profile().clone(), Recovery::default());
        }
    }

    /// How far output can scroll and still be read.
    pub fn kept_rows(&self) -> usize {
        if self.is_headless() { usize::MAX } else { self.limits.history_rows.max(1) }
    }

    fn is_headless(&self) -> bool {
        matches!(self.source, Source::Pipe(_))
    }

    /// Calls the profile's reader, and gives `None` if that panics. The reader may then have lost keys or output,
    /// so it is replaced by one that assumes nothing of what came before.
    fn guarded<T>(&mut self, point: &str, call: impl FnOnce(&mut Source) -> T) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(|| {
            self.faults.reach(point);
            call(&mut self.source)
        }));
        if result.is_err() {
            tracing::error!(profile = self.profile.name(), point, "the profile's reader panicked");
            // Without the group, the prompt of a program that the shell is running could pass for the shell's own.
            let group = self.prompt_group().and_then(|group| *group);
            self.join(InputState { may_be_modal: true, ..InputState::default() });
            self.prompt_group().into_iter().for_each(|kept| *kept = group);
            let pause = (self.recovery.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            let unknown_until = Some(sync::now() + pause);
            self.recovery = Recovery { unknown_until, pause, is_unseen: true, lost_output: true };
        }
        result.ok()
    }

    /// Whether the reader has panicked since the last `read`, which makes the fence's reading stale.
    pub fn has_unseen_panic(&self) -> bool {
        self.recovery.is_unseen
    }

    /// Whether a headless program's state was lost with its reader. It has no screen from which to read it again, so
    /// an open turn stays in doubt until the line that ends a turn.
    pub fn has_lost_pipe_state(&self) -> bool {
        let Recovery { unknown_until, lost_output, .. } = self.recovery;
        self.is_headless() && (unknown_until.is_some() || (lost_output && self.awaits_end_line))
    }

    fn record(&mut self, now: Instant, entry: impl FnOnce() -> Entry) {
        if let Some(recording) = &mut self.recording {
            recording.push(now, entry);
        }
    }

    pub fn feed(&mut self, now: Instant, bytes: &[u8], effects: &mut Effects) -> Modes {
        let bytes = &*self.verifier.as_mut().map_or(Cow::Borrowed(bytes), |verifier| verifier.verify(bytes));
        self.record(now, || Entry::Output(bytes.into()));
        let Source::Terminal { screen, .. } = &mut self.source else {
            return self.feed_pipe(bytes, effects, PipeReader::feed);
        };
        self.silent_since = None;
        screen.join_emoji(self.profile.joins_emoji());
        screen.feed(bytes, now, effects);
        screen.modes()
    }

    /// Takes a headless program's standard error.
    pub fn feed_errors(&mut self, now: Instant, bytes: &[u8], effects: &mut Effects) -> Modes {
        self.record(now, || Entry::Output(bytes.into()));
        self.feed_pipe(bytes, effects, PipeReader::feed_errors)
    }

    fn feed_pipe(&mut self, bytes: &[u8], effects: &mut Effects, feed: fn(&mut PipeReader, &[u8]) -> bool) -> Modes {
        effects.output.extend_from_slice(bytes);
        let ends_turn = self.guarded("feed", |source| match source {
            Source::Pipe(reader) => feed(reader, bytes),
            Source::Terminal { .. } => false,
        });
        if ends_turn == Some(true) {
            self.awaits_end_line = false;
            effects.statuses.push(Status::Idle);
        }
        Modes::default()
    }

    /// A recording gets stars for the text of keys that a password prompt may read.
    pub fn wrote(&mut self, now: Instant, bytes: &[u8], tty: &Tty) {
        let is_at_password = match &self.source {
            Source::Terminal { screen, reader, .. } => reader.may_be_at_password(screen.last_frame(), tty),
            Source::Pipe(_) => false,
        };
        self.silent_since = None;
        let star = |&byte: &u8| if byte.is_ascii_control() { byte } else { b'*' };
        self.record(now, || Entry::Input(if is_at_password { bytes.iter().map(star).collect() } else { bytes.into() }));
        self.guarded("wrote", |source| {
            if let Source::Terminal { screen, reader, following } = source {
                reader.wrote(bytes, screen.last_frame());
                following.wrote(bytes, screen);
            }
        });
    }

    /// Tells the screen how the terminal behind `link` differs from its own.
    pub fn adapt_to(&mut self, link: &dyn Link) {
        let Source::Terminal { screen, .. } = &mut self.source else { return };
        // The program counts widths for the terminal that answers it, and tmux has no mode 2027.
        if link.answers_queries() {
            screen.ignore_cluster_mode();
        }
        if link.delays_text() {
            screen.expect_late_text();
        }
    }

    pub fn resize(&mut self, now: Instant, size: Size) {
        self.record(now, || Entry::Resize(size));
        if let Source::Terminal { screen, .. } = &mut self.source {
            screen.resize(size);
        }
    }

    /// The reading of the present frame, or, if one is being drawn, when that times out.
    /// A program that has `ended` is not going to finish its frame, so its last one is read as it is.
    pub fn read(
        &mut self,
        now: Instant,
        wall: SystemTime,
        tty: &Tty,
        ended: Option<ExitStatus>,
    ) -> Result<Reading, Option<Instant>> {
        self.recording.iter_mut().for_each(|recording| recording.push_tty(now, *tty));
        self.recovery.unknown_until.take_if(|until| *until <= now && !self.recovery.is_unseen);
        if self.recovery.unknown_until.is_none()
            && let Some(reading) = self.guarded("read", |source| source.read(now, wall, tty, ended))
        {
            let mut reading = reading?;
            (self.recovery.pause, self.needs_reader) = (Duration::ZERO, reading.needs_reader);
            let is_nested = self.following().is_some_and(|following| following.is_nested());
            let may_change_unseen = (reading.composer.is_none() || is_nested) && tty.echo.is_some() && ended.is_none();
            let poll = may_change_unseen.then(|| self.next_poll(now));
            reading.look_again = reading.look_again.into_iter().chain(poll).min();
            return Ok(reading);
        }
        self.recovery.is_unseen = false;
        // An ended program's screen will not change, so nothing is gained by trying it again.
        let retry_at = self.recovery.unknown_until.filter(|_| ended.is_none());
        Ok(Reading { look_again: retry_at.map(|at| at.saturating_duration_since(now)), ..Reading::default() })
    }

    /// Nothing wakes the host when a program sets the terminal's modes, begins to read it or leaves the foreground.
    /// That mostly happens soon after output or a key, so the looks thin out.
    fn next_poll(&mut self, now: Instant) -> Duration {
        let silence = now.saturating_duration_since(*self.silent_since.get_or_insert(now));
        (silence / 4).clamp(FIRST_POLL, LONGEST_POLL)
    }

    pub fn cwd(&self) -> Option<PathBuf> {
        match &self.source {
            Source::Terminal { screen, reader, .. } => reader.cwd(screen.last_frame()).map(PathBuf::from),
            Source::Pipe(_) => None,
        }
    }

    pub fn version(&self) -> Option<String> {
        match &self.source {
            Source::Terminal { reader, .. } => reader.version().map(String::from),
            Source::Pipe(_) => None,
        }
    }

    pub fn explain(&self, tty: &Tty) -> Option<Explanation> {
        match &self.source {
            Source::Terminal { screen, reader, .. } => Some(reader.explain(screen.last_frame(), tty)),
            Source::Pipe(_) => None,
        }
    }

    /// The screen's text, which is empty while a frame is being drawn.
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

    pub fn input_state(&self) -> Option<InputState> {
        match &self.source {
            Source::Terminal { reader, .. } => reader.input_state(),
            Source::Pipe(_) => None,
        }
    }

    pub fn repaint(&self) -> Option<Vec<u8>> {
        match &self.source {
            Source::Terminal { screen, .. } => Some(screen.repaint()),
            Source::Pipe(_) => None,
        }
    }

    pub fn confirm_empty_line(&mut self, cursor: Position) {
        self.guarded("confirm_empty", |source| {
            if let Source::Terminal { screen, reader, .. } = source {
                reader.confirm_empty(cursor, screen.last_frame());
            }
        });
    }

    pub fn begin_pipe_turn(&mut self) {
        self.awaits_end_line = self.profile.drive_settings().marks_turn_end;
        self.turn_started();
        self.guarded("begin_turn", |source| {
            if let Source::Pipe(reader) = source {
                reader.begin_turn();
            }
        });
    }

    /// A reader that is in order sees all of a new turn's output, whatever an earlier reader lost.
    pub fn turn_started(&mut self) {
        self.recovery.lost_output &= self.recovery.unknown_until.is_some();
    }

    /// Keeps what `turn` put out, for as long as `core` remembers the turn.
    pub fn keep_output(&mut self, core: &Core, turn: TurnId, source: &ReplySource) {
        self.outputs.retain(|(kept, _)| *kept != turn && core.end_origin(*kept).is_some());
        let mut output = self.output_from(source);
        if let (Source::Terminal { screen, .. }, &ReplySource::Command(prompt)) = (&mut self.source, source) {
            screen.forget_outputs(prompt);
        }
        if core.end_origin(turn) == Some(Origin::Process) {
            output.command.exit_code = None;
        }
        self.outputs.push_back((turn, KeptOutput::new(output)));
    }

    /// What was kept of a turn that has ended, or else the open turn's output so far.
    pub fn output(&mut self, core: &Core, turn: TurnId) -> TurnOutput {
        let kept = self.outputs.iter().find(|(id, _)| *id == turn).map(|(_, kept)| kept.whole());
        kept.unwrap_or_else(|| self.output_from(&core.open_reply()))
    }

    fn output_from(&mut self, from: &ReplySource) -> TurnOutput {
        let mut output = self.guarded("reply", |source| source.output(from)).unwrap_or_default();
        let is_from_file = output.reply.source == Witness::Agent && !self.is_headless();
        output.reply.truncated |= self.recovery.lost_output && !is_from_file;
        output
    }
}
