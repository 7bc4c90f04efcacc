//! Whether the screen has caught up with the input, judged by the measured echo delay.

use std::sync::Arc;
use std::time::{Duration, Instant};

use memchr::memmem;

use super::Core;
use crate::RunState;
use crate::profile::{Composer, Reading};
use crate::screen::{InputKind, PASTE_END, PASTE_START};

const ECHO_BEFORE_MEASURING: Duration = Duration::from_millis(50);
/// Output that comes later than this is no echo.
const SLOWEST_ECHO: Duration = Duration::from_secs(2);
/// A program that reads input gives no sign, so the count of unread bytes is polled.
const UNREAD_POLL: Duration = Duration::from_millis(2);

/// The latest key, until its effect is known to be on screen.
struct Undrawn {
    at: Instant,
    is_text: bool,
    /// The screen just before it, if it is one key with nothing else outstanding: then any change is its doing.
    before: Option<Arc<Reading>>,
}

pub(super) struct Settling {
    echo: Option<Duration>,
    /// When text went out that no output has followed yet.
    unechoed: Option<Instant>,
    key: Option<Undrawn>,
    pub last_key: Option<Instant>,
    /// When the composer last changed, or the library last wrote or resized.
    stirred: Instant,
    /// When the program was last seen to read input that had been waiting.
    read_at: Instant,
    /// When a write last left a bracketed paste open.
    open_paste: Option<Instant>,
}

impl Settling {
    pub fn new(now: Instant) -> Self {
        Self { echo: None, unechoed: None, key: None, last_key: None, stirred: now, read_at: now, open_paste: None }
    }

    fn echo(&self) -> Duration {
        self.echo.unwrap_or(ECHO_BEFORE_MEASURING)
    }

    /// Time enough for a healthy program to draw what it was sent.
    pub fn short(&self) -> Duration {
        Duration::from_millis(20) + self.echo() * 4
    }

    /// Time after which a screen that has not changed is not going to.
    pub fn long(&self) -> Duration {
        SLOWEST_ECHO + self.echo() * 8
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub fn in_paste(&self, now: Instant) -> bool {
        self.paste_lapses().is_some_and(|at| now < at)
    }

    /// When a paste that was left open is no longer waited for.
    pub fn paste_lapses(&self) -> Option<Instant> {
        self.open_paste.map(|at| at + self.long())
    }

    pub fn expect_echo(&mut self, now: Instant) {
        self.unechoed.get_or_insert(now);
    }

    pub fn output(&mut self, now: Instant) {
        let Some(sample) = self.unechoed.take().map(|at| now - at).filter(|&delay| delay < SLOWEST_ECHO) else {
            return;
        };
        // Quick to rise and slow to fall: waiting too long is the safe mistake.
        self.echo = Some(self.echo.map_or(sample, |echo| sample.max(echo * 3 / 4 + sample / 4)));
    }

    pub fn saw(&mut self, now: Instant, before: Option<&Composer>, composer: Option<&Composer>) {
        if before != composer {
            self.stirred = now;
        }
        if before.zip(composer).is_some_and(|(before, composer)| before.text != composer.text) {
            // The program has given up waiting for the rest.
            self.open_paste = self.open_paste.filter(|_| self.in_paste(now));
        }
    }

    pub fn sent(&mut self, now: Instant) {
        self.stirred = now;
    }

    pub fn follow_paste(&mut self, now: Instant, bytes: &[u8]) {
        let opened = memmem::rfind(bytes, PASTE_START);
        let closed = memmem::rfind(bytes, PASTE_END);
        // With no bracket, a paste that has lapsed stays open all the same.
        if opened != closed || self.in_paste(now) {
            self.open_paste = (opened >= closed).then_some(now);
        }
    }

    /// A line editor has started, and knows of no earlier paste.
    pub fn forget_paste(&mut self) {
        self.open_paste = None;
    }
}

impl Core {
    /// Input that could change the composer has reached the program.
    pub(super) fn key_written(&mut self, kind: InputKind) {
        let (now, long) = (self.seen.now.at, self.settling.long());
        let alone = self.seen.unseen_output == 0 && self.settling.key.as_ref().is_none_or(|key| key.at + long <= now);
        let is_text =
            kind == InputKind::Text && (self.seen.composer().is_some() || self.state.get() == RunState::Starting);
        if is_text {
            self.settling.expect_echo(now);
        }
        let before = (alone && kind == InputKind::Key).then(|| Arc::clone(&self.seen.reading));
        self.settling.key = Some(Undrawn { at: now, is_text, before });
    }

    /// Whether every written key has had its effect on the composer, as far as that can be told.
    pub(super) fn keys_settled(&mut self) -> bool {
        if !self.outbox.is_idle() {
            return false;
        }
        let Some(key) = &self.settling.key else { return true };
        let (at, is_text) = (key.at, key.is_text);
        let drawn = key.before.as_ref().is_some_and(|before| before.composer != self.seen.reading.composer);
        if is_text && self.seen.composer().is_some_and(|composer| !composer.text.is_empty()) {
            // More may come, but a draft it is.
            return true;
        }
        if self.seen.composer().is_some() && self.has_unread_input() {
            return false;
        }
        let must_draw = is_text || self.settling.unechoed.is_some() || self.settling.open_paste.is_some();
        let settled = if must_draw && self.seen.composer_is_empty() {
            self.timers.lasted(at, self.settling.long())
        } else {
            drawn || self.timers.lasted(at.max(self.settling.stirred), self.settling.short())
        };
        // A key that was read late has had no time to draw.
        let settled = settled && (drawn || self.timers.lasted(self.settling.read_at, self.settling.short() / 2));
        if settled {
            self.settling.key = None;
            self.settling.unechoed = None;
        }
        settled
    }

    /// Takes the latest count of unread input.
    pub(super) fn count_unread(&mut self, unread: Option<usize>) {
        let is_unanswered =
            |key: &Undrawn| key.before.is_none() && self.history.last_output().is_none_or(|at| at < key.at);
        let has_read = match (self.seen.unread, unread) {
            (Some(before), unread) => before > unread.unwrap_or(0),
            // Nobody was counting, so keys that have brought no output may have been read only now.
            (None, Some(_)) => self.settling.key.as_ref().is_some_and(is_unanswered),
            (None, None) => false,
        };
        if has_read {
            self.settling.read_at = self.seen.now.at;
        }
    }

    /// Whether the program is known not to have read all of its input. If so, this is asked again soon.
    pub(super) fn has_unread_input(&mut self) -> bool {
        let unread = self.seen.unread.is_some_and(|bytes| bytes > 0);
        if unread {
            let waited =
                self.seen.now.at - self.settling.stirred.max(self.settling.last_key.unwrap_or(self.settling.stirred));
            self.timers.wake_at(self.seen.now.at + (waited / 4).clamp(UNREAD_POLL, UNREAD_POLL * 50));
        }
        unread
    }

    /// Whether the composer has stood still since the library last wrote, for long enough to be no torn frame.
    pub(super) fn is_steady(&mut self) -> bool {
        self.timers.lasted(self.settling.stirred, self.settling.short())
    }

    /// Whether it has stood still for so long that waiting is no use.
    pub(super) fn is_stuck(&mut self) -> bool {
        self.timers.lasted(self.settling.stirred, self.settling.long())
    }
}
