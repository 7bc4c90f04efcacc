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

mod actions;
mod bookmarks;
mod cleanup;
mod core;
mod dialogs;
mod epoch;
mod input;
mod interrupts;
mod issues;
mod life;
mod lifecycle;
mod observation;
mod protocol;
mod queue;
mod readiness;
mod report;
mod situation;
mod snapshot;
mod state;
mod submission;
mod timers;
mod turn;
mod usage;
mod watches;

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

pub use dialogs::AnswerRule;
pub use input::write::{ConnectionId, Payload, WriteRequest};
pub use protocol::*;
pub use submission::{Hooks, Kind, Request, WhenBusy};
pub use turn::{Pace, ReplySource};
pub use watches::Want;

use self::observation::Observation;
use self::timers::{LAZY_LOOK, Timers};
use crate::transport::Health;
use crate::{Fence, Limits, Profile, RuntimeId, Size};
pub use observation::Sample;
pub use timers::later;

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
    situation: situation::Situation,
    timers: Timers,
    actions: actions::Actions,
    ids: actions::Ids,
    may_read_transcript: bool,
    answers: input::queries::QueryAnswers,
    held: input::held::Held,
    clients: input::clients::Clients,
    slot: submission::Slot,
    cleanup: cleanup::Cleanup,
    input_log: bookmarks::InputLog,
    dialogs: dialogs::Dialogs,
    interrupts: interrupts::Interrupts,
    watches: watches::Watches,
    queue: queue::Queue,
}

impl Core {
    pub fn new(now: Instant, setup: Setup) -> Self {
        // Small enough to pass through a JavaScript number.
        let base = setup.seed >> 12;
        let reads_transcript = setup.reads_transcript && !setup.headless && setup.profile.transcript_file().is_some();
        let mut cleanup = cleanup::Cleanup::default();
        if setup.adopted && !setup.headless {
            cleanup.take_on(cleanup::Leftover::inherited(false));
        }
        Self {
            situation: situation::Situation {
                seen: Observation::new(now, setup.profile, setup.limits, setup.size, setup.headless),
                fence: epoch::CurrentFence::new(setup.runtime, base, None),
                life: life::Life::default(),
                outbox: input::outbox::Outbox::default(),
                settling: input::settling::Settling::new(now),
                history: state::ScreenHistory::new(now),
                reports: report::Reports::default(),
                state: state::StateTracker::default(),
                turns: turn::Turns::new(now, base, setup.adopted && reads_transcript, reads_transcript),
                usage: usage::Usage::default(),
            },
            timers: Timers::new(now),
            actions: actions::Actions::default(),
            ids: actions::Ids::after(base),
            may_read_transcript: setup.reads_transcript,
            answers: Default::default(),
            held: input::held::Held::default(),
            clients: input::clients::Clients::new(setup.adopted),
            slot: Default::default(),
            cleanup,
            input_log: bookmarks::InputLog::default(),
            dialogs: dialogs::Dialogs::new(setup.rules),
            interrupts: interrupts::Interrupts::default(),
            watches: Default::default(),
            queue: queue::Queue::default(),
        }
    }

    pub fn runtime(&self) -> RuntimeId {
        self.situation.fence.runtime()
    }

    pub fn profile(&self) -> &Profile {
        &self.situation.seen.profile
    }

    pub fn limits(&self) -> &Limits {
        &self.situation.seen.limits
    }

    pub fn size(&self) -> Size {
        self.situation.seen.terminal.size
    }

    pub fn fence(&self) -> Fence {
        self.situation.fence.get()
    }

    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop()
    }

    /// When to ask [`wants_sample`](Self::wants_sample) again. `None` while nothing is pending.
    pub fn deadline(&self) -> Option<Instant> {
        self.timers.next()
    }

    pub fn wants_sample(&self, now: Instant) -> bool {
        self.timers.is_due(now)
    }

    /// Whether a call is waiting on the screen. If not, a look may leave output for later.
    pub fn is_awaited(&self) -> bool {
        self.is_driving() || !self.watches.is_empty()
    }

    /// Whether the next [`Sample`] needs `unread`, which costs system calls.
    pub fn wants_unread(&self) -> bool {
        let waits_for_keys = self.is_awaited() || self.queue.is_waiting();
        let passes_keys = self.cleanup.is_pending() && self.pending_writes() > 0;
        let answers = passes_keys || self.dialogs.is_answering() || self.policy_will_answer();
        self.situation.seen.is_headless
            || answers
            || (waits_for_keys && self.situation.settling.has_undrawn_key())
            || self.slot.current().and_then(|it| it.press()).is_some_and(|press| press.needs_unread_count())
    }

    /// The program printed `bytes` bytes, after which its modes are `modes`.
    pub fn output(&mut self, now: Instant, bytes: usize, modes: crate::screen::Modes) {
        self.set_time(now);
        if modes.bracketed_paste && !self.situation.seen.terminal.modes.bracketed_paste {
            self.situation.settling.forget_paste();
        }
        self.situation.seen.terminal.modes = modes;
        self.situation.seen.unseen_output = self.situation.seen.unseen_output.saturating_add(bytes);
        self.situation.settling.note_output(now);
        self.situation.history.note_output(now);
        let awaited = !self.watches.is_empty() || self.dialogs.id().is_some();
        if self.is_driving()
            || (awaited
                && self.situation.seen.unseen_output <= SMALL_OUTPUT
                && self.situation.history.take_eager_look(now))
        {
            self.timers.step_again();
        } else {
            self.timers.wake_at(now + LAZY_LOOK);
        }
    }

    /// Takes the latest look at the program, and moves everything on as far as that allows.
    pub fn observe(&mut self, now: Instant, sample: Sample) {
        self.set_time(now);
        self.timers.begin_step();
        sample.look_again.into_iter().for_each(|at| self.timers.wake_at(at));
        if !sample.drained {
            // What was left may have been nothing, and then no output is going to ask for a look.
            self.timers.wake_in(if self.is_awaited() { CATCH_UP } else { LAZY_LOOK });
        }
        let exit = sample.exit;
        let (unread_before, was_unread_counted) = (self.situation.seen.unread, self.wants_unread());
        self.situation.seen.take_in(sample);
        if self.situation.seen.health == Health::Unfenced {
            // A client of the holder's may be typing.
            self.input_log.note_input(self.situation.seen.now.wall);
        }
        self.situation.settling.step(&self.situation.seen, unread_before, self.situation.history.last_output());

        self.release_answers();
        self.track_state();
        let takes_keys = self.situation.seen.composer().is_some() || self.situation.is_at_dialog();
        if was_unread_counted && takes_keys && self.situation.seen.is_fresh && self.situation.outbox.is_idle() {
            self.situation.settling.forget_settled_key(&self.situation.seen, &mut self.timers);
        }
        self.step_submission();
        if let Some(exit) = exit {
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
        self.situation.seen.end_step();
    }

    /// Whether something that writes is following the screen.
    fn is_driving(&self) -> bool {
        self.slot.current().is_some_and(|it| it.follows_screen())
            || self.cleanup.is_running()
            || self.interrupts.is_active()
            || self.dialogs.is_answering()
    }

    fn set_time(&mut self, now: Instant) {
        self.situation.seen.set_time(now);
        self.timers.set_time(now);
    }

    #[cfg(all(unix, feature = "tmux"))]
    pub fn may_read_transcript(&self) -> bool {
        self.may_read_transcript
    }

    fn is_leased(&self) -> bool {
        self.slot.holds_input() || self.cleanup.is_running()
    }

    fn is_in_use(&self) -> bool {
        self.slot.is_taken() || self.cleanup.is_pending()
    }

    fn is_ready(&self) -> bool {
        readiness::readiness(&self.situation, self.is_in_use(), Default::default()).is_ok()
    }
}
