//! Every delivery decision, as a state machine with no I/O, clock, lock or thread.
//!
//! A driver passes in calls and the time, and then repeats these until none has work left:
//!
//! 1. write [`Core::transmit`] to the program and tell [`Core::transmitted`] how that went;
//! 2. carry out each [`Core::poll_action`];
//! 3. if [`Core::wants_sample`], take in all pending output and call [`Core::observe`].
//!
//! Whatever depends on the screen or on a deadline is decided inside `observe`. As no call comes between it and the
//! next `transmit`, text and Enter are only ever written against the latest frame.

mod admission;
mod bookmarks;
mod cleanup;
mod clients;
mod confirmation;
mod dialogs;
mod erasing;
mod interrupts;
mod issues;
mod lifecycle;
mod observation;
mod outbox;
mod proof;
mod protocol;
mod queries;
mod queue;
mod settling;
mod stages;
mod state;
mod submission;
mod turn;
mod usage;
mod watches;
mod writes;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

pub use clients::ConnectionId;
pub use dialogs::AnswerRule;
pub use protocol::*;
pub use submission::{Hooks, Kind, Request, WhenBusy};
pub use turn::{Pace, ReplySource};
pub use watches::Want;
pub use writes::{Payload, WriteRequest};

use self::observation::{Moment, Timers};
use crate::profile::{Composer, DriveSettings, Reading, Terminal};
use crate::transport::Health;
use crate::{Delivery, Error, Event, Fence, Limits, Profile, Result, RuntimeId, Size};

/// How long output may go unread by the profile when nobody is waiting on it.
const LAZY_LOOK: Duration = Duration::from_millis(20);
/// How soon a look that left output unread is followed by another, when a call is waiting.
const CATCH_UP: Duration = Duration::from_millis(1);
/// Output up to this size since the last look is no flood, and a waiter gets it read at once.
const SMALL_OUTPUT: usize = 4096;

/// What a runtime starts with.
#[derive(Clone)]
pub struct Setup {
    pub runtime: RuntimeId,
    /// Random bits, so that this host's ids and fences differ from an earlier host's.
    pub seed: u64,
    pub profile: Profile,
    pub size: Size,
    pub headless: bool,
    /// Whether the program was already running, so that its composer may hold an earlier host's text.
    pub adopted: bool,
    /// Whether the transcript file is read, if the profile describes one.
    pub reads_transcript: bool,
    pub rules: Vec<AnswerRule>,
    pub limits: Arc<Limits>,
}

/// The delivery state of one session.
pub struct Core {
    runtime: RuntimeId,
    profile: Profile,
    headless: bool,
    /// Whether a one-shot program has had its end of file.
    input_closed: bool,
    may_read_transcript: bool,
    limits: Arc<Limits>,
    owner: Option<String>,
    epoch: u64,
    setting: u64,
    last_id: u64,
    last_op: u64,

    now: Instant,
    wall: SystemTime,
    /// When `wall` was the time.
    wall_read_at: Instant,
    look: bool,
    /// Whether a step of the running `observe` has asked for another.
    unfinished: bool,
    recheck: Option<Instant>,
    actions: VecDeque<Action>,

    terminal: Terminal,
    health: Health,
    reading: Arc<Reading>,
    /// Whether `reading` is of a whole frame with no output behind it. Only a flood's interrupt is written on any other.
    fresh: bool,
    /// Whether the latest look found no frame being drawn.
    is_whole: bool,
    /// Since when every look has left output unread.
    outrun_since: Option<Instant>,
    unread: Option<usize>,
    unseen_output: usize,

    life: lifecycle::Life,
    outbox: outbox::Outbox,
    answers: Option<queries::Answers>,
    held: writes::Held,
    clients: clients::Clients,
    settling: settling::Settling,
    submission: Option<submission::Submission>,
    /// A foreground submission that waits for the withdrawal of the one that it preempted.
    successor: Option<submission::Submission>,
    voided_stages: stages::Voided,
    last_submit: Option<SystemTime>,
    cleanup: Option<cleanup::Cleanup>,
    history: state::ScreenHistory,
    reports: state::Reports,
    state: state::StateTracker,
    turns: turn::Turns,
    input_log: bookmarks::InputLog,
    usage: usage::Usage,
    dialogs: dialogs::Dialogs,
    interrupts: interrupts::Interrupts,
    watches: Vec<watches::Watch>,
    queue: queue::Queue,
}

impl Core {
    pub fn new(now: Instant, setup: Setup) -> Self {
        // Small enough to pass through a JavaScript number.
        let base = setup.seed >> 12;
        let reads_transcript = setup.reads_transcript && !setup.headless && setup.profile.transcript_file().is_some();
        Self {
            runtime: setup.runtime,
            profile: setup.profile,
            headless: setup.headless,
            input_closed: false,
            may_read_transcript: setup.reads_transcript,
            limits: setup.limits,
            owner: None,
            epoch: 0,
            setting: base,
            last_id: base,
            last_op: 0,
            now,
            wall: SystemTime::UNIX_EPOCH,
            wall_read_at: now,
            look: true,
            unfinished: false,
            recheck: None,
            actions: VecDeque::new(),
            terminal: Terminal { size: setup.size, ..Terminal::default() },
            health: Health::Good,
            reading: Arc::default(),
            fresh: false,
            is_whole: false,
            outrun_since: None,
            unread: None,
            unseen_output: 0,
            life: lifecycle::Life::default(),
            outbox: outbox::Outbox::default(),
            answers: None,
            held: writes::Held::default(),
            clients: clients::Clients::new(setup.adopted),
            settling: settling::Settling::new(now),
            submission: None,
            successor: None,
            voided_stages: stages::Voided::default(),
            last_submit: None,
            cleanup: (setup.adopted && !setup.headless).then(cleanup::Cleanup::inherited),
            history: state::ScreenHistory::new(now),
            reports: state::Reports::default(),
            state: state::StateTracker::default(),
            turns: turn::Turns::new(now, base, setup.adopted && reads_transcript, reads_transcript),
            input_log: bookmarks::InputLog::default(),
            usage: usage::Usage::default(),
            dialogs: dialogs::Dialogs::new(setup.rules),
            interrupts: interrupts::Interrupts::default(),
            watches: Vec::new(),
            queue: queue::Queue::default(),
        }
    }

    pub fn runtime(&self) -> RuntimeId {
        self.runtime
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub fn size(&self) -> Size {
        self.terminal.size
    }

    pub fn fence(&self) -> Fence {
        Fence { runtime: self.runtime, epoch: self.epoch, setting: self.setting }
    }

    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// When to ask [`wants_sample`](Self::wants_sample) again. `None` while nothing is pending.
    pub fn deadline(&self) -> Option<Instant> {
        self.recheck
    }

    pub fn wants_sample(&self, now: Instant) -> bool {
        self.look || self.recheck.is_some_and(|at| at <= now)
    }

    /// Whether a call is waiting on the screen. If not, a look may leave output for later.
    pub fn is_awaited(&self) -> bool {
        self.is_driving() || !self.watches.is_empty()
    }

    /// Whether the next [`Sample`] needs `unread`, which costs system calls.
    pub fn wants_unread(&self) -> bool {
        let waits_for_keys = self.is_awaited() || self.queue.is_waiting();
        let passes_keys = self.cleanup.is_some() && self.pending_writes() > 0;
        let answers = passes_keys || self.dialogs.is_answering() || self.policy_will_answer();
        self.headless || answers || (waits_for_keys && self.settling.has_key()) || self.confirmation_needs_unread()
    }

    /// The program printed `bytes` bytes, after which its modes are `modes`.
    pub fn output(&mut self, now: Instant, bytes: usize, modes: crate::screen::Modes) {
        self.now = now;
        if modes.bracketed_paste && !self.terminal.modes.bracketed_paste {
            self.settling.forget_paste();
        }
        self.terminal.modes = modes;
        self.unseen_output = self.unseen_output.saturating_add(bytes);
        self.settling.output(now);
        self.history.note_output(now);
        let awaited = !self.watches.is_empty() || self.dialogs.is_up();
        if self.is_driving() || (awaited && self.unseen_output <= SMALL_OUTPUT && self.history.take_eager_look(now)) {
            self.look = true;
        } else {
            self.recheck_at(now + LAZY_LOOK);
        }
    }

    /// Takes the latest look at the program, and moves everything on as far as that allows.
    pub fn observe(&mut self, now: Instant, sample: Sample) {
        self.now = now;
        (self.wall, self.wall_read_at) = (sample.wall, now);
        self.recheck = sample.look_again;
        self.outrun_since = (!sample.drained).then(|| self.outrun_since.unwrap_or(now));
        if !sample.drained {
            // What was left may have been nothing, and then no output is going to ask for a look.
            self.recheck_at(now + if self.is_awaited() { CATCH_UP } else { LAZY_LOOK });
        }
        self.unfinished = false;
        self.terminal.tty = sample.tty;
        self.health = sample.health;
        if self.health == Health::Unfenced {
            // A client of the holder's may be typing.
            self.input_log.note_input(self.moment().wall);
        }
        self.count_unread(sample.unread);
        let reachable = sample.health.shows_the_screen();
        let is_latest = reachable && sample.health != Health::Checking && sample.exit.is_none() && sample.drained;
        self.fresh = is_latest && (sample.reading.is_some() || self.headless);
        self.is_whole = sample.reading.is_some() || self.headless || !reachable;
        let previous = Arc::clone(&self.reading);
        if let Some(reading) = sample.reading.filter(|_| reachable) {
            self.unseen_output = 0;
            self.reading = Arc::new(reading);
            self.settling.saw(now, previous.composer.as_ref(), self.reading.composer.as_ref());
        }

        self.release_answers();
        self.track_state(&previous);
        self.step_submission();
        if let Some(exit) = sample.exit {
            self.exited(exit);
        }
        self.step_cleanup();
        self.step_interrupts();
        self.step_dialogs();
        self.step_writes();
        // The steps above may have begun or ended a turn.
        self.publish_state();
        self.step_queue();
        self.step_watches();
        self.step_lifecycle();
        self.look = self.unfinished;
    }

    /// Whether something that writes is following the screen.
    fn is_driving(&self) -> bool {
        self.submission.as_ref().is_some_and(submission::Submission::follows_screen)
            || self.cleanup.as_ref().is_some_and(cleanup::Cleanup::is_running)
            || self.interrupts.is_active()
            || self.dialogs.is_answering()
    }

    /// Asks for another `observe`, also from inside one.
    fn look_again(&mut self) {
        self.look = true;
        self.unfinished = true;
    }

    fn moment(&self) -> Moment {
        Moment { at: self.now, wall: self.wall + self.now.saturating_duration_since(self.wall_read_at) }
    }

    fn timers(&mut self) -> Timers<'_> {
        Timers::new(self.now, &mut self.recheck)
    }

    fn recheck_at(&mut self, at: Instant) {
        self.timers().wake_at(at);
    }

    fn reached(&mut self, at: Instant) -> bool {
        self.timers().reached(at)
    }

    fn lasted(&mut self, since: Instant, time: Duration) -> bool {
        self.timers().lasted(since, time)
    }

    fn check_fence(&self, fence: Option<Fence>) -> Result<()> {
        match fence {
            Some(fence) if fence.runtime != self.runtime => Err(Error::StaleRuntime { delivery: Delivery::NotWritten }),
            Some(fence) if fence != self.fence() => Err(Error::StaleFence { delivery: Delivery::NotWritten }),
            _ => Ok(()),
        }
    }

    fn drive_settings(&self) -> &DriveSettings {
        self.profile.drive_settings()
    }

    fn composer(&self) -> Option<&Composer> {
        self.reading.composer.as_ref()
    }

    fn composer_is_empty(&self) -> bool {
        self.composer().is_some_and(|composer| composer.text.is_empty())
    }

    fn new_op(&mut self) -> Op {
        self.last_op += 1;
        Op(self.last_op)
    }

    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn finish(&mut self, op: Op, result: Result<Outcome>) {
        self.actions.push_back(Action::Tell(op, Note::Done(result)));
    }

    fn emit(&mut self, event: Event) {
        self.actions.push_back(Action::Emit(event));
    }
}

/// `at + time`, where a host may have passed `Duration::MAX` to mean no deadline.
pub fn later(at: Instant, time: Duration) -> Instant {
    const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
    at + time.min(TEN_YEARS)
}
