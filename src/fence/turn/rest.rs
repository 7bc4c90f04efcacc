//! The time between turns: which signs begin the next turn, and which are only left over from the last.

use std::time::{Duration, Instant};

use super::entry::{Entry, Start};
use super::records::{Known, Records};
use super::shown::Baseline;
use super::signs::Signs;
use crate::Origin;
use crate::fence::observation::Observation;
use crate::fence::timers::Timers;
use crate::fence::timers::later;
use crate::profile::{Activity, EndRule, Stage};
use crate::timestamp::Timestamp;

/// Work that shows later than this after an Enter has another cause.
const LONGEST_START: Duration = Duration::from_secs(30);
/// Work shows at most this long after the agent records its start.
const LONGEST_UNSEEN: Duration = Duration::from_secs(1);
/// For this long after a key, a reply that grows on screen may only have been scrolled into view.
const SCROLLING: Duration = Duration::from_secs(1);

/// An Enter whose turn has yet to show.
struct Pending {
    entry: Entry,
    since: Instant,
    /// Whether automated input is held back, since an idle screen may hide the turn. False after the library's own
    /// Enter, whose call holds input back by itself.
    holds_input: bool,
    is_watched: bool,
}

enum Phase {
    /// Waits for the first read of the file. That read shows an adopted program's running turn, and which exchanges are
    /// older than the session's first turn.
    Joining {
        since: Instant,
    },
    Starting,
    /// The file has ended a turn that the screen may still be drawing.
    ScreenLags {
        since: Instant,
        changed: Instant,
        /// Whether the screen has shown any of that turn. Until then, the end that it shows is the earlier turn's.
        is_drawn: bool,
    },
    Quiet,
}

pub struct Rest {
    phase: Phase,
    baseline: Baseline,
    pending: Option<Pending>,
    /// The end of the latest turn, or the program's start.
    floor: Option<Timestamp>,
    last_key: Option<Instant>,
}

impl Rest {
    pub fn new(now: Instant, is_adopted: bool) -> Self {
        let phase = if is_adopted { Phase::Joining { since: now } } else { Phase::Starting };
        Self { phase, baseline: Baseline::default(), pending: None, floor: None, last_key: None }
    }

    pub fn entered(&mut self, entry: Entry, holds_input: bool) {
        self.pending = Some(Pending { entry, since: entry.pressed.at, holds_input, is_watched: true });
    }

    /// The agent may have kept a prompt for after the turn that has just ended.
    pub fn expect_next(&mut self, now: Instant, entry: Option<Entry>) {
        self.pending = entry.map(|entry| Pending { entry, since: now, holds_input: true, is_watched: true });
    }

    pub fn keep_watching(&mut self, now: Instant) {
        self.pending.iter_mut().for_each(|pending| (pending.since, pending.is_watched) = (now, true));
    }

    pub fn note_key(&mut self, now: Instant) {
        self.last_key = Some(now);
    }

    pub fn forget_baseline(&mut self) {
        self.baseline = Baseline::default();
    }

    pub fn turn_ended(&mut self, seen: &Observation, origin: Origin, is_drawn: bool) {
        let (since, changed) = (seen.now.at, seen.now.at);
        let lags = origin == Origin::Transcript && !(is_drawn && shows_rest(seen));
        self.phase = if lags { Phase::ScreenLags { since, changed, is_drawn } } else { Phase::Quiet };
        (self.floor, self.baseline) = (Some(seen.now), Baseline::of(&seen.reading));
    }

    pub fn take_start(&mut self, now: Timestamp) -> (Start, Baseline) {
        self.phase = Phase::Quiet;
        let start = match self.pending.take().filter(|pending| now.at < pending.since + LONGEST_START) {
            Some(pending) => Start::Entered(pending.entry),
            None => self.unasked(now),
        };
        (start, self.baseline.clone())
    }

    fn unasked(&self, now: Timestamp) -> Start {
        let at = now.at.checked_sub(LONGEST_UNSEEN).unwrap_or(now.at);
        Start::Unasked {
            floor: self.floor,
            recent: Timestamp { at, wall: now.wall.checked_sub(LONGEST_UNSEEN).unwrap_or(now.wall) },
        }
    }

    /// Returns whether a new turn has begun. Always false while a turn `is_open`.
    pub fn step(
        &mut self,
        seen: &Observation,
        signs: &Signs,
        is_open: bool,
        records: &mut Records,
        timers: &mut Timers,
    ) -> bool {
        if is_open {
            return false;
        }
        self.step_phase(seen, records, timers);
        if let Some(pending) = &mut self.pending {
            pending.holds_input =
                pending.holds_input && !timers.lasted(pending.since, seen.drive_settings().after_enter);
            pending.is_watched = pending.is_watched && records.is_on() && !timers.lasted(pending.since, seen.lag());
        }
        let has_taken_a_line = seen.reading.trail.lines_taken > seen.previous.trail.lines_taken && !signs.is_starting;
        // An agent may print a command's message as it does a reply. The file tells them apart.
        let grows = self.reply_grows(seen) && !(self.expects_a_turn() && records.is_in_use());
        let shows_work = !self.awaits_the_screen() && (signs.activity.is_busy() || grows);
        if has_taken_a_line || shows_work || self.file_shows_a_turn(seen, records) {
            return true;
        }
        // A menu that text in the composer has opened may cover the end of the transcript.
        let is_in_full_view = seen.reading.composer.as_ref().is_some_and(|composer| composer.text.is_empty());
        let is_before_any_turn = !matches!(self.phase, Phase::Joining { .. }) && !self.may_be_entered(seen);
        if is_in_full_view && is_before_any_turn && seen.is_fresh && !self.baseline.is_of(&seen.reading) {
            self.baseline = Baseline::of(&seen.reading);
        }
        false
    }

    fn may_be_entered(&self, seen: &Observation) -> bool {
        self.pending.as_ref().is_some_and(|pending| seen.now.at < later(pending.since, seen.lag()))
    }

    fn step_phase(&mut self, seen: &Observation, records: &mut Records, timers: &mut Timers) {
        if matches!(self.phase, Phase::Starting) {
            self.floor.get_or_insert(seen.now);
            if seen.reading.activity != Activity::Unknown {
                self.phase = if records.is_on() { Phase::Joining { since: seen.now.at } } else { Phase::Quiet };
            }
        }
        let is_over = match &mut self.phase {
            Phase::Joining { since } => seen.is_fresh && records.catch_up(*since) || timers.lasted(*since, seen.lag()),
            Phase::ScreenLags { since, changed, is_drawn } => {
                let (before, now) = (&seen.previous.turn, &seen.reading.turn);
                let shows_work = seen.reading.activity.is_busy() || seen.previous.activity.is_busy();
                if shows_work || now != before {
                    *changed = seen.now.at;
                }
                *is_drawn |= shows_work || (&now.echo, now.stage) != (&before.echo, before.stage);
                let is_still =
                    !seen.reading.activity.is_busy() && timers.lasted(*changed, seen.drive_settings().idle_after);
                (*is_drawn && (shows_rest(seen) || is_still)) || timers.lasted(*since, seen.lag())
            }
            Phase::Starting | Phase::Quiet => false,
        };
        if is_over {
            self.phase = Phase::Quiet;
        }
    }

    /// Whether a reply that nothing closes is getting longer, with no busy sign to say so.
    fn reply_grows(&self, seen: &Observation) -> bool {
        let (before, now) = (&seen.previous.turn, &seen.reading.turn);
        let is_recent = |at: Instant, time: Duration| seen.now.at < later(at, time);
        let has_other_cause = self.last_key.is_some_and(|at| is_recent(at, SCROLLING))
            || self.floor.is_some_and(|floor| is_recent(floor.at, seen.lag()));
        let is_in_view = seen.previous.activity == Activity::Idle && seen.reading.activity == Activity::Idle;
        seen.drive_settings().end_rule != EndRule::Infer
            && is_in_view
            && (before.stage, now.stage) == (Stage::Unclosed, Stage::Unclosed)
            && before.grows_into(now)
            && (self.may_be_entered(seen) || !has_other_cause)
    }

    fn file_shows_a_turn(&self, seen: &Observation, records: &Records) -> bool {
        let is_new = |known: &Known| match (&self.pending, self.floor) {
            (Some(pending), _) => known.exchange.prompt.is_some() && known.is_after(pending.entry.pressed),
            _ if known.exchange.end.is_some() || !records.is_latest_of_its_conversation(&known.exchange) => false,
            (None, Some(floor)) => known.is_after(floor),
            // An earlier process may have left its last exchange open for good.
            (None, None) => seen.reading.turn.stage == Stage::Unclosed,
        };
        let is_own = |known: &&Known| records.trusts(&known.exchange) && records.follows(known.exchange.conversation);
        records.all().filter(is_own).any(|known| known.owner.is_none() && !known.exchange.is_damaged && is_new(known))
    }

    pub fn may_hide_a_turn(&self) -> bool {
        self.pending.as_ref().is_some_and(|pending| pending.holds_input) || matches!(self.phase, Phase::Joining { .. })
    }

    pub fn awaits_the_screen(&self) -> bool {
        matches!(self.phase, Phase::ScreenLags { .. })
    }

    pub fn expects_a_turn(&self) -> bool {
        self.pending.as_ref().is_some_and(|pending| pending.is_watched)
    }
}

/// Whether the screen itself says that no turn is running.
fn shows_rest(seen: &Observation) -> bool {
    let reading = &seen.reading;
    seen.is_fresh && !reading.activity.is_busy() && (reading.turn.is_closed() || reading.at_rest)
}
