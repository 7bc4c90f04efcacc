//! Whether the screen has caught up with the input, judged by the measured echo delay.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::fence::observation::Observation;
use crate::fence::timers::Timers;
use crate::profile::{Composer, Reading};
use crate::screen::{InputDecoder, InputEvent, InputKind};

const ECHO_BEFORE_MEASURING: Duration = Duration::from_millis(50);
/// Output that comes later than this after a text is not its echo.
const SLOWEST_ECHO: Duration = Duration::from_secs(2);
/// A program gives no sign when it reads input, so the count of unread bytes is polled.
const UNREAD_POLL: Duration = Duration::from_millis(2);

/// The latest key, until its effect is known to be on screen.
struct UndrawnKey {
    at: Instant,
    is_text: bool,
    /// The screen just before the key, if no other input or output was outstanding: then any change is its effect.
    before: Option<Arc<Reading>>,
}

pub struct Settling {
    echo_delay: Option<Duration>,
    /// When text went out that no output has followed yet.
    unechoed_since: Option<Instant>,
    key: Option<UndrawnKey>,
    /// When a person's input last arrived.
    last_key: Option<Instant>,
    /// When the composer last changed, or the library last wrote.
    changed_at: Instant,
    /// When the program was last seen to read input that had been waiting.
    read_at: Instant,
    /// Follows what people write, for the pastes that they leave open.
    decoder: InputDecoder,
    /// When the latest paste was opened or added to.
    pasted_at: Instant,
}

impl Settling {
    pub fn new(now: Instant) -> Self {
        Self {
            echo_delay: None,
            unechoed_since: None,
            key: None,
            last_key: None,
            changed_at: now,
            read_at: now,
            decoder: InputDecoder::default(),
            pasted_at: now,
        }
    }

    fn echo_delay(&self) -> Duration {
        self.echo_delay.unwrap_or(ECHO_BEFORE_MEASURING)
    }

    /// Time enough for a healthy program to draw what it was sent.
    pub fn drawing_time(&self) -> Duration {
        Duration::from_millis(20) + self.echo_delay() * 4
    }

    /// Time after which a screen that has not changed is not going to.
    pub fn patience(&self) -> Duration {
        SLOWEST_ECHO + self.echo_delay() * 8
    }

    pub fn has_undrawn_key(&self) -> bool {
        self.key.is_some()
    }

    pub fn has_open_paste(&self) -> bool {
        self.decoder.is_in_paste()
    }

    /// When the rest of a paste that a write left open is no longer expected. The paste stays open all the same.
    pub fn paste_lapses_at(&self) -> Option<Instant> {
        self.has_open_paste().then(|| self.pasted_at + self.patience())
    }

    pub fn expects_more_of_a_paste(&self, now: Instant) -> bool {
        self.paste_lapses_at().is_some_and(|at| now < at)
    }

    /// A line editor has started, which knows of no earlier paste.
    pub fn forget_paste(&mut self) {
        self.decoder.forget_paste();
    }

    pub fn note_arrival(&mut self, now: Instant) {
        self.last_key = Some(now);
    }

    /// Follows a person's write, and says whether it may have pressed Enter.
    pub fn decode(&mut self, now: Instant, mut bytes: &[u8]) -> bool {
        if self.expects_more_of_a_paste(now) {
            self.pasted_at = now;
        }
        let mut has_enter = false;
        while let Some(event) = self.decoder.next(&mut bytes) {
            has_enter |= event.may_be_enter();
            if event == InputEvent::Bracket {
                self.pasted_at = now;
            }
        }
        has_enter
    }

    /// Input that could change the composer has reached the program. A program that `is_starting` has no composer
    /// yet, but will draw text that was typed ahead.
    pub fn note_key(&mut self, seen: &Observation, kind: InputKind, is_starting: bool) {
        let now = seen.now.at;
        let is_alone = seen.unseen_output == 0 && self.key.as_ref().is_none_or(|key| key.at + self.patience() <= now);
        let is_text = kind == InputKind::Text && (seen.composer().is_some() || is_starting);
        if is_text {
            self.expect_echo(now);
        }
        let before = (is_alone && kind == InputKind::Key).then(|| Arc::clone(&seen.reading));
        self.key = Some(UndrawnKey { at: now, is_text, before });
    }

    pub fn note_own_write(&mut self, now: Instant) {
        self.changed_at = now;
    }

    pub fn expect_echo(&mut self, now: Instant) {
        self.unechoed_since.get_or_insert(now);
    }

    pub fn note_output(&mut self, now: Instant) {
        let Some(delay) = self.unechoed_since.take().map(|at| now - at).filter(|&delay| delay < SLOWEST_ECHO) else {
            return;
        };
        // The estimate rises at once and falls slowly, since waiting too long is the safe mistake.
        self.echo_delay = Some(self.echo_delay.map_or(delay, |earlier| delay.max(earlier * 3 / 4 + delay / 4)));
    }

    /// Takes in a new observation. `unread_before` is the last one's count of unread input.
    pub fn step(&mut self, seen: &Observation, unread_before: Option<usize>, last_output: Option<Instant>) {
        let now = seen.now.at;
        let is_unanswered = |key: &UndrawnKey| key.before.is_none() && last_output.is_none_or(|at| at < key.at);
        let has_read = match (unread_before, seen.unread) {
            (Some(before), unread) => before > unread.unwrap_or(0),
            // Unread input was not being counted, so keys that have brought no output may have been read only now.
            (None, Some(_)) => self.key.as_ref().is_some_and(is_unanswered),
            (None, None) => false,
        };
        if has_read {
            self.read_at = now;
        }
        let (before, composer) = (seen.previous.composer.as_ref(), seen.composer());
        if before != composer {
            self.changed_at = now;
        }
        let has_new_text = before.zip(composer).is_some_and(|(before, composer)| before.text != composer.text);
        if has_new_text && !self.expects_more_of_a_paste(now) {
            // A composer that changes after a paste has lapsed shows that the program has given up on the rest too.
            self.forget_paste();
        }
    }

    /// Stops waiting for the latest key once it has settled. Only an observation that counted unread input can tell.
    pub fn forget_settled_key(&mut self, seen: &Observation, timers: &mut Timers) {
        // At a dialog a key settles by time alone. If it is still unread, it needs its time to draw once it is read.
        if self
            .key
            .as_ref()
            .is_some_and(|key| self.has_settled(key, seen, timers) && !self.has_unread_input(seen, timers))
        {
            (self.key, self.unechoed_since) = (None, None);
        }
    }

    /// Whether every written key has had its effect on the composer, as far as that can be told.
    ///
    /// Text that has made a draft counts: more of it may be on its way, but the composer is not empty either way.
    pub fn keys_have_settled(&self, seen: &Observation, timers: &mut Timers) -> bool {
        self.key.as_ref().is_none_or(|key| (key.is_text && seen.shows_a_draft()) || self.has_settled(key, seen, timers))
    }

    fn has_settled(&self, key: &UndrawnKey, seen: &Observation, timers: &mut Timers) -> bool {
        if (key.is_text && seen.shows_a_draft()) || (seen.composer().is_some() && self.has_unread_input(seen, timers)) {
            return false;
        }
        let is_drawn = key.before.as_ref().is_some_and(|before| before.composer != seen.reading.composer)
            && !seen.composer().is_some_and(Composer::may_be_ahead_of_the_screen);
        let must_draw = key.is_text || self.unechoed_since.is_some() || self.has_open_paste();
        let has_had_its_time = if must_draw && seen.composer().is_some() && !seen.shows_a_draft() {
            timers.lasted(key.at, self.patience())
        } else {
            is_drawn || timers.lasted(key.at.max(self.changed_at), self.drawing_time())
        };
        // A key that the program has only just read has had no time to draw.
        has_had_its_time && (is_drawn || timers.lasted(self.read_at, self.drawing_time() / 2))
    }

    /// Whether the program is known not to have read all of its input. If so, there will be another step soon.
    pub fn has_unread_input(&self, seen: &Observation, timers: &mut Timers) -> bool {
        let is_unread = seen.unread.is_some_and(|bytes| bytes > 0);
        if is_unread {
            let waited = seen.now.at - self.last_key.map_or(self.changed_at, |at| at.max(self.changed_at));
            timers.wake_in((waited / 4).clamp(UNREAD_POLL, UNREAD_POLL * 50));
        }
        is_unread
    }

    pub fn has_typing_paused(&self, seen: &Observation, timers: &mut Timers) -> bool {
        self.last_key.is_none_or(|at| timers.lasted(at, seen.limits.typing_pause))
    }

    /// Whether the composer has stood still since the library last wrote, for long enough to be no torn frame.
    pub fn is_steady(&self, timers: &mut Timers) -> bool {
        timers.lasted(self.changed_at, self.drawing_time())
    }

    /// Whether the composer has stood still for so long that waiting is no use.
    pub fn is_stuck(&self, timers: &mut Timers) -> bool {
        timers.lasted(self.changed_at, self.patience())
    }
}
