//! A driver with no model program behind it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use ptyfence::fence::{
    Action, Core, Hooks, Kind, Note, Op, Outcome, Pace, Payload, ReplySource, Request, Sample, Setup, Transmitted,
    WriteRequest,
};
use ptyfence::profile::Prompt;
use ptyfence::screen::{Modes, Position};
use ptyfence::transcript::{ExchangeId, FollowedConversation, Place, Update, reply_of};
use ptyfence::transport::{Health, Tty};
use ptyfence::{Digest, Event, Profile, SessionHandle, Size, Snapshot, TurnId, WhenBusy};

use super::*;
use crate::driver::runtime;
use crate::program::ms;

const AGENT: &str = "version = 1
    steer = true
    timing.idle_after_ms = 150
    timing.turn_grace_ms = 3000
    keys = { interrupt = ['ctrl-g'], clear = ['ctrl-u'] }
    text.command = '^/'
    failures.usage_limit = '^limit'
    box.composer = { rest = '^  ', bottom = '^-' }";
const PATIENCE: u64 = 20_000;

pub fn profile(keys: &str) -> Profile {
    Profile::from_toml(&format!("{AGENT}\n{keys}")).unwrap()
}

pub struct Scene {
    pub core: Core,
    pub now: Instant,
    started: Instant,
    reading: Reading,
    /// The prompts that the screen has echoed.
    echoes: Vec<String>,
    pub foreground: u32,
    /// Whether the kernel edits lines.
    pub is_canonical: bool,
    /// How many bytes the program has yet to read.
    pub unread_input: usize,
    /// Whether more output is waiting behind the frame.
    pub is_behind: bool,
    is_full: bool,
    /// How many milliseconds pass between each write and the driver's next look at the clock. A prompt is recorded
    /// halfway through them.
    pub write_lag: u64,
    pub next_write_error: Option<std::io::ErrorKind>,
    /// What the wall clock read when the scene started. A story moves this to make that clock jump.
    pub wall_at_start: SystemTime,
    pub health: Health,
    pub tie: Tie,
    pub is_local: bool,
    pub has_hooks: Option<bool>,
    pub conversations: Vec<u64>,
    /// Whether rows say when they were made.
    pub has_times: bool,
    rows: Vec<Exchange>,
    unread: Vec<Arc<Exchange>>,
    pub pace: Pace,
    pub sent: String,
    /// Where the fence has found a line to be empty.
    pub empty_lines: Vec<Position>,
    /// What the profile reads once it has been told so.
    pub on_empty_line: Option<Reading>,
    pub resizes: usize,
    pub turns: Vec<TurnId>,
    /// How each turn ended, with its reply, until a story has asked.
    ends: Vec<String>,
    pub replies: HashMap<TurnId, String>,
    results: HashMap<Op, String>,
}

impl Scene {
    pub fn new(keys: &str) -> Self {
        let mut scene = Self::unseen(keys, false);
        scene.show(idle(""));
        scene.pass(100);
        scene
    }

    /// Before its first frame.
    pub fn unseen(keys: &str, adopted: bool) -> Self {
        let (now, size, limits) = (Instant::now(), Size::default(), Arc::default());
        let (runtime, profile, policy) = (runtime(0), profile(keys), Default::default());
        let setup =
            Setup { runtime, seed: 0, profile, size, headless: false, adopted, reads_transcript: true, policy, limits };
        Self {
            core: Core::new(now, setup),
            now,
            started: now,
            reading: Reading::default(),
            echoes: Vec::new(),
            foreground: 1,
            is_canonical: false,
            unread_input: 0,
            is_behind: false,
            is_full: false,
            write_lag: 0,
            next_write_error: None,
            wall_at_start: SystemTime::UNIX_EPOCH + ms(1_000_000),
            health: Health::Good,
            tie: Tie::Process,
            is_local: true,
            has_hooks: Some(false),
            conversations: vec![0],
            has_times: true,
            rows: Vec::new(),
            unread: Vec::new(),
            pace: Pace::default(),
            sent: String::new(),
            empty_lines: Vec::new(),
            on_empty_line: None,
            resizes: 0,
            turns: Vec::new(),
            ends: Vec::new(),
            replies: HashMap::new(),
            results: HashMap::new(),
        }
    }

    pub fn wall(&self) -> SystemTime {
        self.wall_at_start + (self.now - self.started)
    }

    pub fn look(&mut self) {
        let mut reading = self.reading.clone();
        reading.trail.transcript.clone_from(&self.echoes);
        let canonical_limit = self.is_canonical.then_some(4096);
        let tty = Tty { foreground: Some(self.foreground), canonical_limit, ..Tty::default() };
        let (drained, unread) = (!self.is_behind, self.core.wants_unread().then_some(self.unread_input));
        let (reading, health, wall) = (Some(reading), self.health, self.wall());
        self.core
            .observe(self.now, Sample { reading, drained, look_again: None, tty, health, unread, exit: None, wall });
    }

    fn read_file(&mut self) {
        let followed = |&id: &u64| {
            let place = Some(Place { file: id.to_string(), conversation: None, length: 0 });
            FollowedConversation { id: ConversationId(id), tie: self.tie, place, session: None }
        };
        let conversations = self.conversations.iter().map(followed).collect();
        let update = Update {
            is_local: self.is_local,
            has_hooks: self.has_hooks,
            conversations,
            exchanges: std::mem::take(&mut self.unread),
        };
        self.core.transcript_read(self.now, self.now, update);
    }

    fn carry_out(&mut self, action: Action) {
        match action {
            Action::ReadTranscript(pace) => {
                self.pace = pace;
                self.read_file();
            }
            Action::KeepReply(turn, source) => {
                let reply = match source {
                    ReplySource::Exchanges(exchanges) => format!("{:?}", *reply_of(&exchanges).text),
                    ReplySource::ScreenAfter(earlier) if earlier.reply.is_empty() => "the screen".into(),
                    ReplySource::ScreenAfter(earlier) => format!("the screen after {}", earlier.reply),
                    ReplySource::Output(output) => format!("the output {:?}", *output.text),
                    ReplySource::Command(prompt) => format!("the command at prompt {prompt}"),
                    ReplySource::Nothing => "nothing".into(),
                };
                self.replies.insert(turn, reply);
            }
            Action::ConfirmEmptyLine(cursor) => {
                self.empty_lines.push(cursor);
                self.reading = self.on_empty_line.take().unwrap_or(self.reading.clone());
            }
            Action::Resize(..) => self.resizes += 1,
            Action::Emit(Event::TurnStarted(turn)) => self.turns.push(turn),
            Action::Emit(Event::TurnEnded { turn, end, .. }) => {
                let (end, origin) = (first_word(end), self.core.end_origin(turn).unwrap());
                self.ends.push(format!("{end} by {origin:?} with {}", self.replies[&turn]));
            }
            Action::Tell(op, Note::Done(result)) => {
                let word = match result {
                    Ok(Outcome::Interrupted(how)) => first_word(how),
                    Ok(outcome) => first_word(outcome),
                    Err(error) => error.code().into(),
                };
                self.results.insert(op, word);
            }
            _ => {}
        }
    }

    fn pump(&mut self) {
        for _ in 0..1000 {
            if let Some((bytes, _)) = self.core.transmit() {
                let result = if self.is_full {
                    Transmitted::Blocked
                } else if let Some(kind) = self.next_write_error.take() {
                    Transmitted::Failed(kind.into())
                } else {
                    self.sent += str::from_utf8(bytes).unwrap();
                    Transmitted::Bytes(bytes.len())
                };
                self.now += ms(self.write_lag);
                self.core.transmitted(self.now, result);
            } else if let Some(action) = self.core.poll_action() {
                self.carry_out(action);
            } else if self.core.wants_sample(self.now) {
                self.look();
            } else if self.pace.every.is_some() && !self.unread.is_empty() {
                self.read_file();
            } else {
                return;
            }
        }
        panic!("the driver's loop does not come to rest");
    }

    /// Lets up to `time` pass, and says how much did before `is_over`.
    fn pass_until(&mut self, time: u64, is_over: impl Fn(&Self) -> bool) -> u128 {
        let (start, end) = (self.now, self.now + ms(time));
        self.pump();
        while self.now < end && !is_over(self) {
            self.now = self.core.deadline().map_or(end, |at| at.max(self.now + ms(1)).min(end));
            self.pump();
        }
        (self.now - start).as_millis()
    }

    pub fn pass(&mut self, time: u64) {
        self.pass_until(time, |_| false);
    }

    /// Waits for the terminal to take input, and gives that with how many milliseconds it took to come.
    pub fn next_input(&mut self) -> (u128, String) {
        (self.pass_until(PATIENCE, |scene| !scene.sent.is_empty()), std::mem::take(&mut self.sent))
    }

    /// Lets time pass until all waits are over, and gives the input that the terminal has taken.
    pub fn all_input(&mut self) -> String {
        self.pass(PATIENCE);
        std::mem::take(&mut self.sent)
    }

    pub fn fill_terminal(&mut self) {
        self.is_full = true;
    }

    pub fn make_room(&mut self) {
        self.is_full = false;
        self.core.writable();
        self.pump();
    }

    pub fn show(&mut self, reading: Reading) {
        self.reading = reading;
        self.core.output(self.now, 100, Modes { bracketed_paste: true, ..Modes::default() });
        self.look();
        self.pump();
    }

    /// Shows each frame for 100 ms, but the last.
    pub fn play(&mut self, readings: impl IntoIterator<Item = Reading>) {
        for (number, reading) in readings.into_iter().enumerate() {
            self.pass(if number == 0 { 0 } else { 100 });
            self.show(reading);
        }
    }

    pub fn submit(&mut self, text: &str, when_busy: WhenBusy) -> Op {
        let command = text.starts_with('/');
        let (prompt, sha256) = (Prompt::new(text, command, usize::MAX).unwrap(), Digest::of(text));
        let (kind, deadline, hooks) = (Kind::Guarded, self.now + ms(10_000), Hooks::default());
        let request =
            Request { prompt, sha256, kind, command, foreground: false, when_busy, fence: None, deadline, hooks };
        let op = self.core.submit(self.now, runtime(0), request).unwrap();
        self.pump();
        op
    }

    /// Takes a submission as far as its Enter.
    #[track_caller]
    pub fn enter(&mut self, text: &str) -> Op {
        self.sent.clear();
        let op = self.submit(text, WhenBusy::Steer);
        self.pass_until(PATIENCE, |scene| scene.sent.contains(text));
        self.show(with_draft(text, self.reading.clone()));
        self.pass_until(PATIENCE, |scene| scene.sent.ends_with('\r'));
        assert!(std::mem::take(&mut self.sent).ends_with('\r'), "{:?}", self.results.get(&op));
        op
    }

    /// Submits `text`, whose echo shows with `reading`.
    #[track_caller]
    pub fn ask(&mut self, text: &str, reading: Reading) {
        let op = self.enter(text);
        self.echoes.push(format!("> {text}"));
        self.show(reading);
        assert_eq!(self.result(op), (0, "Accepted".into()));
    }

    pub fn press(&mut self, keys: &str) {
        self.write(keys);
    }

    pub fn write(&mut self, keys: &str) -> Op {
        let (payload, deadline) = (Payload::Bytes(keys.into()), self.now + ms(10_000));
        let request = WriteRequest { payload, fence: None, connection: None, sequence: None, deadline };
        let op = self.core.write(self.now, runtime(0), request).unwrap();
        self.pump();
        op
    }

    pub fn clear_composer(&mut self) -> Op {
        let op = self.core.clear_composer(self.now, runtime(0), self.core.fence()).unwrap();
        self.pump();
        op
    }

    pub fn interrupt(&mut self) -> Op {
        let op = self.core.interrupt(self.now, runtime(0), None, self.now + ms(10_000)).unwrap();
        self.pump();
        op
    }

    pub fn host_reports(&mut self, status: Status) {
        self.core.report_status(self.now, runtime(0), status).unwrap();
        self.pump();
    }

    pub fn program_reports(&mut self, status: Status) {
        self.core.program_reported(self.now, status);
        self.look();
        self.pump();
    }

    /// Begins an exchange in a conversation, and gives its number. An empty `prompt` is none.
    pub fn record_in(&mut self, conversation: u64, prompt: &str) -> usize {
        let number = self.rows.len();
        self.rows.push(Exchange {
            id: ExchangeId(number as u64),
            conversation: ConversationId(conversation),
            tie: self.tie,
            prompt: (!prompt.is_empty()).then(|| (prompt.into(), self.core.profile().prompt_digest(prompt))),
            began: self.has_times.then(|| self.wall() - ms(self.write_lag / 2)),
            ..Exchange::default()
        });
        self.change(number, |_| {});
        number
    }

    pub fn record(&mut self, prompt: &str) -> usize {
        self.record_in(0, prompt)
    }

    pub fn change(&mut self, number: usize, change: impl FnOnce(&mut Exchange)) {
        change(&mut self.rows[number]);
        self.unread.push(self.exchange(number));
        if self.pace.every.is_some() {
            self.pump();
        }
    }

    pub fn exchange(&self, number: usize) -> Arc<Exchange> {
        Arc::new(self.rows[number].clone())
    }

    /// Adds the model's words, if there are any, and the end.
    pub fn answer(&mut self, number: usize, text: &str, end: impl Into<Option<RecordedEnd>>) {
        self.change(number, |exchange| {
            exchange.parts.extend((!text.is_empty()).then(|| Part::Text(text.into())));
            exchange.end = end.into();
        });
    }

    /// A whole turn, in the file and on screen.
    #[track_caller]
    pub fn converse(&mut self, text: &str, reply: &str) {
        self.ask(text, working(text, ""));
        let own = self.record(text);
        self.answer(own, reply, RecordedEnd::Finished);
        self.show(done(text, reply));
        assert!(self.end().contains("Finished"));
        self.pass(5000);
    }

    /// Waits for the end of a turn, and says after how many milliseconds it came.
    pub fn end(&mut self) -> String {
        let time = self.pass_until(PATIENCE, |scene| !scene.ends.is_empty());
        if self.ends.is_empty() {
            format!("still {}", self.state())
        } else {
            format!("{time}: {}", self.ends.remove(0))
        }
    }

    pub fn result(&mut self, op: Op) -> (u128, String) {
        let time = self.pass_until(PATIENCE, |scene| scene.results.contains_key(&op));
        (time, self.results[&op].clone())
    }

    /// How long it takes until the session is ready.
    pub fn time_to_ready(&mut self) -> u128 {
        self.pass_until(PATIENCE, |scene| scene.snapshot().ready)
    }

    pub fn snapshot(&self) -> Snapshot {
        self.core.snapshot(SessionHandle::new("scene", runtime(0)))
    }

    pub fn state(&self) -> RunState {
        self.snapshot().state
    }
}

fn first_word(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").split([' ', '(']).next().unwrap().into()
}
