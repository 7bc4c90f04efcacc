//! The owner of one session's machines. It gives each the same observation in turn, and routes what they ask for.

mod cleanup;
mod control;
mod following;
mod input;
mod lifecycle;
mod queue;
mod submission;
mod tracking;

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::actions::{Actions, Ids};
use super::bookmarks::InputLog;
use super::caret::CaretProbe;
use super::cleanup::{Cleanup, Leftover};
use super::dialogs::{Dialogs, Policy};
use super::epoch::CurrentFence;
use super::input::clients::Clients;
use super::input::held::Held;
use super::input::settling::Settling;
use super::interrupts::Interrupts;
use super::observation::{Observation, Sample};
use super::protocol::Action;
use super::queries::QueryAnswers;
use super::queue::Queue;
use super::situation::Situation;
use super::state::ScreenHistory;
use super::submission::Slot;
use super::summary::Summary;
use super::timers::{LAZY_LOOK, Timers};
use super::turn::Turns;
use super::watches::Watches;
use crate::screen::Modes;
use crate::transport::Health;
use crate::{Issue, Limits, Profile, RunState, RuntimeId, SessionHandle, Size, Snapshot};

/// How soon a look that left output unread is followed by another, when a call is waiting.
const CATCH_UP: Duration = Duration::from_millis(1);
/// Output up to this size since the last look is no flood, and a waiting call gets it read at once.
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
    pub policy: Policy,
    pub limits: Arc<Limits>,
}

/// The delivery state of one session.
pub struct Core {
    situation: Situation,
    may_read_transcript: bool,

    slot: Slot,
    cleanup: Cleanup,
    caret: CaretProbe,
    held: Held,
    clients: Clients,
    answers: QueryAnswers,
    dialogs: Dialogs,
    interrupts: Interrupts,
    queue: Queue,
    watches: Watches,
    input_log: InputLog,

    timers: Timers,
    actions: Actions,
    ids: Ids,
}

impl Core {
    pub fn new(now: Instant, setup: Setup) -> Self {
        Self::with_owner(now, setup, None)
    }

    fn with_owner(now: Instant, setup: Setup, owner: Option<String>) -> Self {
        // Ids count up from here, and must pass through a JavaScript number.
        let base = setup.seed >> 12;
        let reads_transcript = setup.reads_transcript && !setup.headless && setup.profile.transcript_file().is_some();
        let mut cleanup = Cleanup::default();
        if setup.adopted && !setup.headless {
            cleanup.take_on(Leftover::inherited(false));
        }
        Self {
            situation: Situation {
                seen: Observation::new(now, setup.profile, setup.limits, setup.size, setup.headless),
                fence: CurrentFence::new(setup.runtime, base, owner),
                life: Default::default(),
                outbox: Default::default(),
                settling: Settling::new(now),
                history: ScreenHistory::new(now),
                reports: Default::default(),
                state: Default::default(),
                turns: Turns::new(now, base, setup.adopted && reads_transcript, reads_transcript),
                usage: Default::default(),
            },
            may_read_transcript: setup.reads_transcript,
            slot: Slot::default(),
            cleanup,
            caret: CaretProbe::default(),
            held: Held::default(),
            clients: Clients::new(setup.adopted),
            answers: QueryAnswers::default(),
            dialogs: Dialogs::new(setup.policy),
            interrupts: Interrupts::default(),
            queue: Queue::default(),
            watches: Watches::default(),
            input_log: InputLog::default(),
            timers: Timers::new(now),
            actions: Actions::default(),
            ids: Ids::after(base),
        }
    }

    /// Takes the latest look at the program, and moves every machine on as far as that allows.
    pub fn observe(&mut self, now: Instant, sample: Sample) {
        self.set_time(now);
        self.timers.begin_step();
        let exit = sample.exit;
        self.take_in(sample);
        self.release_answers();
        self.track_state();
        self.situation.forget_settled_key(&mut self.timers);
        self.step_caret();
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

    fn take_in(&mut self, sample: Sample) {
        sample.look_again.into_iter().for_each(|at| self.timers.wake_at(at));
        if !sample.drained {
            // The output that was left may turn out to be none, and then nothing else would ask for a look.
            self.timers.wake_in(if self.is_awaited() { CATCH_UP } else { LAZY_LOOK });
        }
        let (is_unread_counted, situation) = (self.wants_unread(), &mut self.situation);
        let unread_before = situation.seen.unread;
        situation.seen.take_in(sample, is_unread_counted);
        situation.settling.step(&situation.seen, unread_before, situation.history.last_output());
        if situation.seen.health == Health::Unfenced {
            // A client of the holder's may be typing.
            self.input_log.note_input(situation.seen.now.wall);
        }
    }

    /// The program printed `bytes` bytes, after which its modes are `modes`.
    pub fn output(&mut self, now: Instant, bytes: usize, modes: Modes) {
        self.set_time(now);
        self.situation.note_output(bytes, modes);
        let is_watched = !self.watches.is_empty() || self.dialogs.id().is_some();
        let is_small = self.situation.seen.unseen_output <= SMALL_OUTPUT;
        if self.is_driving() || (is_watched && is_small && self.situation.history.take_eager_look(now)) {
            self.timers.step_again();
        } else {
            self.timers.wake_in(LAZY_LOOK);
        }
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
        let confirms = self.slot.current().and_then(|it| it.press()).is_some_and(|press| press.needs_unread_count());
        self.situation.seen.is_headless
            || answers
            || (self.interrupts.is_active() && self.dialogs.is_answered())
            || self.caret.is_pending(&self.situation)
            || self.cleanup.leftover().is_some_and(Leftover::needs_unread_count)
            || confirms
            || (waits_for_keys && self.situation.settling.has_undrawn_key())
    }

    pub fn runtime(&self) -> RuntimeId {
        self.situation.fence.runtime()
    }

    #[cfg(feature = "__internals")]
    pub fn fence(&self) -> crate::Fence {
        self.situation.fence.get()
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

    /// Whether the host lets a transcript file be read.
    #[cfg(all(unix, feature = "tmux"))]
    pub fn may_read_transcript(&self) -> bool {
        self.may_read_transcript
    }

    /// The state as of the latest `observe`. The driver fills in `pid`, `screen` and `cwd`.
    pub fn snapshot(&self, handle: SessionHandle) -> Snapshot {
        self.summary().snapshot(handle, self.pending_writes())
    }

    /// The state and the issues, as of the latest `observe`.
    pub fn diagnose(&self) -> (RunState, Vec<Issue>) {
        (self.situation.state.get(), self.summary().issues())
    }

    /// The terminal's facts and the standing report, as of the latest `observe`.
    pub fn tty_and_report(&self) -> (&crate::transport::Tty, Option<crate::Status>) {
        (&self.situation.seen.terminal.tty, self.situation.reports.latest().map(|report| report.status))
    }

    fn summary(&self) -> Summary<'_> {
        let Self { situation, slot, cleanup, dialogs, queue, .. } = self;
        Summary {
            situation,
            slot,
            cleanup,
            dialogs,
            queue,
            is_in_use: self.is_in_use(),
            is_probing: self.caret.is_pending(situation),
        }
    }

    fn set_time(&mut self, now: Instant) {
        self.situation.seen.set_time(now);
        self.timers.set_time(now);
    }

    /// Whether a machine that writes is following the screen.
    fn is_driving(&self) -> bool {
        self.slot.current().is_some_and(|submission| submission.follows_screen())
            || self.cleanup.is_running()
            || self.caret.is_running()
            || self.interrupts.is_active()
            || self.dialogs.is_answering()
    }

    /// Whether a machine has sole use of the input, so that a person's keys are held.
    fn is_leased(&self) -> bool {
        self.slot.holds_input() || self.cleanup.is_running() || self.caret.is_running() || self.dialogs.holds_input()
    }

    /// Whether a submission, a clean-up or a probe has the composer.
    fn is_in_use(&self) -> bool {
        self.slot.is_taken() || self.cleanup.is_pending() || self.caret.is_running()
    }
}
