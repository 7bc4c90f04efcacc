//! The latest facts about the program and its terminal, before any machine has made something of them.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::profile::{Activity, Composer, DriveSettings, Reading, Terminal};
use crate::timestamp::Timestamp;
use crate::transport::{ExitStatus, Health, Tty};
use crate::{Delivery, Error, Key, Limits, Profile, Result, Size};

/// What the driver finds in one look at the program.
pub struct Sample {
    /// `None` while a frame is being drawn. That of a headless program holds only its failure.
    pub reading: Option<Reading>,
    /// Whether all pending output had been taken in.
    pub drained: bool,
    /// When to look again, if the frame or its reading was not final.
    pub look_again: Option<Instant>,
    pub tty: Tty,
    pub health: Health,
    /// How much input the program has yet to read, if that was wanted and can be known.
    pub unread: Option<usize>,
    /// How the program ended, if it has. The reading is then of its last frame.
    pub exit: Option<ExitStatus>,
    pub wall: SystemTime,
}

pub struct Observation {
    pub now: Timestamp,
    /// When the wall clock was last read.
    sampled: Timestamp,
    /// The last wall-clock time known from before the latest write.
    before_write: SystemTime,
    pub profile: Profile,
    pub limits: Arc<Limits>,
    pub is_headless: bool,
    pub terminal: Terminal,
    pub health: Health,
    pub reading: Arc<Reading>,
    /// The reading that the running step has replaced. Between steps it is `reading`.
    pub previous: Arc<Reading>,
    /// Whether `reading` is of a whole frame with no output behind it.
    pub is_fresh: bool,
    /// Whether the latest look found no frame being drawn.
    pub is_whole: bool,
    /// Since when every look has left output unread.
    pub outrun_since: Option<Instant>,
    /// Bytes of input that the program has yet to read, if they were counted.
    pub unread: Option<usize>,
    /// Whether the driver was asked for `unread`. If so, `None` means that the terminal cannot tell.
    pub is_unread_counted: bool,
    /// Bytes of output since `reading`.
    pub unseen_output: usize,
    /// Whether the work that the reader goes on presuming is known to be over.
    has_presumed_work_ended: bool,
}

impl Observation {
    pub fn new(at: Instant, profile: Profile, limits: Arc<Limits>, size: Size, is_headless: bool) -> Self {
        let (now, reading) = (Timestamp { at, wall: SystemTime::UNIX_EPOCH }, Arc::<Reading>::default());
        Self {
            now,
            sampled: now,
            before_write: now.wall,
            profile,
            limits,
            is_headless,
            terminal: Terminal { size, ..Terminal::default() },
            health: Health::Good,
            previous: Arc::clone(&reading),
            reading,
            is_fresh: false,
            is_whole: false,
            outrun_since: None,
            unread: None,
            is_unread_counted: false,
            unseen_output: 0,
            has_presumed_work_ended: false,
        }
    }

    pub fn set_time(&mut self, at: Instant) {
        self.now = Timestamp { at, wall: self.sampled.wall + at.saturating_duration_since(self.sampled.at) };
    }

    pub fn note_write(&mut self) {
        self.before_write = self.now.wall;
    }

    /// The time of the latest write. Timers run from after it, and transcript rows count from before it: the program may
    /// record a prompt before the writing thread gets to read the clock.
    pub fn written(&self) -> Timestamp {
        Timestamp { at: self.now.at, wall: self.before_write }
    }

    pub fn take_in(&mut self, sample: Sample, is_unread_counted: bool) {
        self.is_unread_counted = is_unread_counted;
        self.now.wall = sample.wall;
        self.sampled = self.now;
        self.outrun_since = (!sample.drained).then(|| self.outrun_since.unwrap_or(self.now.at));
        (self.terminal.tty, self.health, self.unread) = (sample.tty, sample.health, sample.unread);
        let is_reachable = sample.health.shows_the_screen();
        let is_latest = is_reachable && sample.health != Health::Checking && sample.exit.is_none() && sample.drained;
        self.is_fresh = is_latest && (sample.reading.is_some() || self.is_headless);
        self.is_whole = sample.reading.is_some() || self.is_headless || !is_reachable;
        if let Some(reading) = sample.reading.filter(|_| is_reachable) {
            (self.reading, self.unseen_output) = (Arc::new(reading), 0);
            if std::mem::take(&mut self.has_presumed_work_ended) {
                self.end_presumed_work();
            }
        }
    }

    /// There is evidence of an end, which outweighs a busy sign that may only be hidden.
    pub fn end_presumed_work(&mut self) {
        if self.reading.is_work_presumed && self.reading.activity.is_busy() {
            let reading = Arc::make_mut(&mut self.reading);
            reading.activity = if reading.composer.is_some() { Activity::Idle } else { Activity::Unknown };
            self.has_presumed_work_ended = true;
        }
    }

    pub fn end_step(&mut self) {
        self.previous = Arc::clone(&self.reading);
    }

    /// What the old profile has read says nothing about what the new one will.
    pub fn change_profile(&mut self, profile: Profile) {
        (self.profile, self.reading, self.is_fresh) = (profile, Arc::default(), false);
        self.end_step();
    }

    pub fn drive_settings(&self) -> &DriveSettings {
        self.profile.drive_settings()
    }

    /// How long the screen, a report or the transcript file may lag behind the others.
    pub fn lag(&self) -> Duration {
        self.limits.report_contradiction
    }

    pub fn composer(&self) -> Option<&Composer> {
        self.reading.composer.as_ref()
    }

    /// Whether there is a composer that is proven to hold nothing.
    pub fn composer_is_empty(&self) -> bool {
        self.composer().is_some_and(Composer::is_empty)
    }

    pub fn shows_a_draft(&self) -> bool {
        self.composer().is_some_and(|composer| !composer.text.is_empty())
    }

    pub fn submit_key(&self) -> Key {
        self.reading.submit.or(self.drive_settings().submit).unwrap_or(Key::Enter)
    }

    pub fn foreground(&self) -> Option<u32> {
        self.terminal.tty.foreground
    }

    /// Whether the kernel, and not the program, edits lines.
    pub fn is_canonical(&self) -> bool {
        self.terminal.tty.canonical_limit.is_some()
    }

    /// Whether the program is a shell, and none of its commands has the terminal.
    pub fn is_at_the_shell(&self) -> bool {
        self.drive_settings().shell && self.terminal.tty.leader_in_foreground == Some(true)
    }

    /// Whether a headless program shows the end of its turns, by a line of output or by its exit.
    pub fn shows_pipe_turns_end(&self) -> bool {
        self.drive_settings().one_shot || self.drive_settings().marks_turn_end
    }

    /// Fails while a client of the holder can type without moving the epoch.
    pub fn check_no_direct_client(&self) -> Result<()> {
        match self.health {
            Health::Unfenced => Err(Error::UnfencedClient { delivery: Delivery::NotWritten }),
            _ => Ok(()),
        }
    }

    pub fn check_has_terminal(&self) -> Result<()> {
        if self.is_headless { Err(Error::NoTerminal {}) } else { Ok(()) }
    }

    /// The bytes of `keys` in the modes that the program has set.
    pub fn encode(&self, keys: &[Key]) -> Result<Vec<u8>> {
        let (mut bytes, mut modes) = (Vec::new(), self.terminal.modes);
        // A killed child leaves its kitty flags on, and neither the kernel nor a shell's editor can read such keys.
        if self.is_canonical() || self.is_at_the_shell() {
            modes.kitty_keyboard = 0;
        }
        keys.iter().try_for_each(|key| key.encode(modes, &mut bytes))?;
        Ok(bytes)
    }
}
