//! When the terminal's answers to the program's queries may go out.

use std::time::{Duration, Instant};

use crate::RunState;
use crate::fence::observation::Observation;
use crate::fence::situation::Situation;
use crate::fence::timers::Timers;

const MAX_BYTES: usize = 16 * 1024;
/// After this time the program has stopped waiting for an answer, and would take it for typing.
const MAX_AGE: Duration = Duration::from_secs(5);
/// A query that is read with a shell in the foreground may be from a child that has left. Then the shell's prompt
/// follows within this time.
const AWAIT_PROMPT: Duration = Duration::from_millis(50);
/// While the kernel edits lines, an answer could not be read and would start the next line unseen. A program gives no
/// sign when it leaves that mode, so the mode is polled.
const MODE_POLL: Duration = Duration::from_millis(10);

struct Waiting {
    bytes: Vec<u8>,
    /// The process group that asked, if that is known.
    asker: Option<u32>,
    asked_at: Instant,
    not_before: Instant,
}

#[derive(Default)]
pub struct QueryAnswers(Option<Waiting>);

impl QueryAnswers {
    pub fn are_waiting(&self) -> bool {
        self.0.is_some()
    }

    /// Adds `bytes` to the answers. `has_prompted` is whether a line editor has started since the last query.
    pub fn add(&mut self, bytes: &[u8], has_prompted: bool, situation: &Situation, timers: &mut Timers) {
        let (seen, now) = (&situation.seen, situation.seen.now.at);
        let is_own = seen.drive_settings().asks_terminal && situation.state.get() == RunState::Starting;
        if (seen.is_at_the_shell() && has_prompted && !is_own) || !situation.life.may_be_written_to() {
            return self.clear();
        }
        self.drop_if_stale(seen, timers);
        if bytes.is_empty() {
            return;
        }
        let is_between_prompts = seen.is_at_the_shell() && !seen.terminal.modes.bracketed_paste;
        let (asker, not_before) =
            if is_between_prompts { (None, now + AWAIT_PROMPT) } else { (seen.foreground(), now) };
        let waiting = self.0.get_or_insert(Waiting { bytes: Vec::new(), asker, asked_at: now, not_before });
        if waiting.bytes.len() + bytes.len() <= MAX_BYTES || waiting.bytes.is_empty() {
            waiting.bytes.extend_from_slice(bytes);
        }
    }

    /// Whether answers are waiting, and would land between writes and outside any paste.
    pub fn may_go(&self, situation: &Situation) -> bool {
        let now = situation.seen.now.at;
        self.0.as_ref().is_some_and(|waiting| waiting.not_before <= now)
            && !situation.seen.is_canonical()
            && situation.outbox.has_a_gap()
            && !situation.settling.expects_more_of_a_paste(now)
    }

    /// Gives the answers that are to go out now.
    pub fn step(&mut self, situation: &Situation, timers: &mut Timers) -> Option<Vec<u8>> {
        self.drop_if_stale(&situation.seen, timers);
        self.0.as_ref()?;
        if let Some(at) = situation.settling.paste_lapses_at() {
            timers.reached(at);
        }
        if situation.seen.is_canonical() {
            timers.wake_in(MODE_POLL);
        }
        let may_go = self.may_go(situation);
        Some(self.0.take_if(|_| may_go)?.bytes)
    }

    /// Takes back answers that the terminal had no room for.
    pub fn take_back(&mut self, bytes: Vec<u8>, seen: &Observation) {
        self.0 = Some(Waiting { bytes, asker: seen.foreground(), asked_at: seen.now.at, not_before: seen.now.at });
    }

    pub fn clear(&mut self) {
        self.0 = None;
    }

    fn drop_if_stale(&mut self, seen: &Observation, timers: &mut Timers) {
        let Some(&Waiting { asker, asked_at, not_before, .. }) = self.0.as_ref() else { return };
        timers.reached(not_before);
        if (asker.is_some() && asker != seen.foreground()) || timers.lasted(asked_at, MAX_AGE) {
            self.clear();
        }
    }
}
