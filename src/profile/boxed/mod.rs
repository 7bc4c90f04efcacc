//! Reads a full-screen program: a transcript, with a composer or a dialog below it.

mod chrome;
mod color;
mod composer;
mod debris;
mod dialog;
mod pane;
mod spec;
mod style;
mod transcript;

use std::cell::LazyCell;
use std::time::{Duration, Instant, SystemTime};

use chrome::Chrome;
use debris::Debris;
use pane::Pane;
use spec::StatusSpec;
pub use spec::{BoxSpec, TranscriptSpec};
use transcript::{LOOK_BACK, Turn};

use super::explanation::Decision;
use super::{Activity, DialogReading, Failure, KeyName, Miss, Profile, Reading, ShownTurn, Timestamp};
use crate::screen::{Frame, InputDecoder};
use crate::transport::Tty;
use crate::{Reply, WaitReason};

pub struct BoxReader {
    profile: Profile,
    /// Whether the program has got past its start-up, during which backing out of a dialog may quit it.
    started: bool,
    /// Whether the program has been read from its start, so that no turn of its can have gone unseen.
    saw_start: bool,
    /// When the composer appeared, at start-up or after a dialog.
    composer_since: Option<Instant>,
    /// Whether the program has shown a turn. Until then its transcript is a welcome screen.
    has_turn: bool,
    /// Whether the program was busy, or was sent Enter, since it last showed that it is not busy.
    may_be_busy: bool,
    /// Whether it has ever shown work in its title, which nothing on the screen can hide.
    has_busy_title: bool,
    /// Whether the program has ever shown the `insert_mode` sign.
    has_insert_mode: bool,
    /// Whether that sign showed when its place was last in view.
    was_inserting: bool,
    /// The last failure read. It is kept, since "resets 3pm" means the first 3pm after the line appeared.
    failure: Option<Failure>,
    debris: Debris,
    decoder: InputDecoder,
    /// What decided the latest reading.
    pub(super) decision: Decision,
}

impl BoxReader {
    pub fn new(profile: &Profile) -> Self {
        Self {
            profile: profile.clone(),
            started: false,
            saw_start: false,
            composer_since: None,
            has_turn: false,
            may_be_busy: true,
            has_busy_title: false,
            has_insert_mode: false,
            was_inserting: false,
            failure: None,
            debris: Debris::default(),
            decoder: InputDecoder::default(),
            decision: Decision::Undecided(None),
        }
    }

    pub fn from_start(profile: &Profile) -> Self {
        Self { saw_start: true, ..Self::new(profile) }
    }

    pub fn wrote(&mut self, bytes: &[u8]) {
        self.may_be_busy |= self.decoder.feed(bytes);
        self.debris.note(bytes);
    }

    pub fn read(&mut self, frame: Frame<'_>, tty: &Tty, now: Timestamp) -> Reading {
        let profile = self.profile.clone();
        self.decision = Decision::Undecided(None);
        // A full-screen program turns off the kernel's line editing.
        // While that is on, any composer on screen is a leftover.
        let Some(spec) = profile.spec().boxed.as_ref().filter(|_| tty.canonical_limit.is_none()) else {
            return Reading { miss: Some(Miss::Canonical), ..Reading::default() };
        };
        let find_dialog = || dialog::find(spec, profile.drive_settings(), frame);
        match composer::find(&spec.composer, &self.debris, frame) {
            // With no edges, an echo and the dialog below it could pass for a composer, if a field shows the cursor.
            Ok(found) => match found.is_spaced.then(find_dialog) {
                Some(Ok(dialog)) if dialog.dialog.field.is_some() => self.at_dialog(spec, dialog, now),
                _ => self.at_composer(spec, found, now),
            },
            Err(miss) => match find_dialog() {
                Ok(found) => self.at_dialog(spec, found, now),
                Err(other) => Reading { miss: Some(other.unwrap_or(miss)), ..Reading::default() },
            },
        }
    }

    fn at_composer(&mut self, spec: &BoxSpec, found: composer::Found<'_>, now: Timestamp) -> Reading {
        let composer::Found { pane, rows, mut composer, .. } = found;
        let (status, frame) = (&spec.status, pane.frame);
        let end = transcript_end(spec, &pane, rows.start);
        let (above, below) = (pane.joined(end..rows.start), pane.joined(rows.end..pane.height()));
        let with_scroll_bar = || Pane::new(frame, pane.cols.clone()).joined(0..rows.start);
        let (title, inside) = (frame.title(), pane.joined(rows.clone()));
        let mut chrome = Chrome { title, above, below, inside, transcript: LazyCell::new(&with_scroll_bar) };
        let turn = Turn::read(&spec.transcript, &pane, end, LOOK_BACK);

        let hides_footer = spec.composer.overflows && rows.end == pane.height() && !composer.text.is_empty();
        let inserting = if hides_footer { self.was_inserting } else { chrome.shows(&status.insert_mode).is_some() };
        (self.has_insert_mode, self.was_inserting) = (self.has_insert_mode || inserting, inserting);
        let pastes = frame.modes().bracketed_paste || self.profile.spec().text.paste != super::spec::Paste::Auto;
        let retry = chrome.shows(&status.retry).map(dialog::collapse);
        self.has_turn |= turn.is_certain();
        let lasted = now.at.saturating_duration_since(*self.composer_since.get_or_insert(now.at));
        let start_left = Duration::from_millis(status.start_ms.into()).checked_sub(lasted);
        let start_left = start_left.filter(|left| !left.is_zero() && !self.has_turn);
        let is_starting = start_left.is_some() && chrome.shows(&status.starting).is_some();
        // A program may flash its title's spinner while it loads. A first turn would show its echo too.
        let is_loading = start_left.is_some() && self.saw_start && status.busy.title.is_match(chrome.title);
        let look_again = start_left.filter(|_| is_starting || is_loading);
        chrome.title = if is_loading { "" } else { chrome.title };
        let shown = retry.is_some() || chrome.shows(&status.busy).is_some();
        let hidden = status.draft_hides_busy && !composer.text.is_empty()
            || hides_footer
            || chrome.shows(&status.busy_hidden).is_some();
        self.has_busy_title |= status.busy.title.is_match(chrome.title);
        self.may_be_busy = shown || self.may_be_busy && hidden && !self.has_busy_title;
        self.has_turn |= shown;
        let busy = shown || self.may_be_busy && self.has_turn && turn.is_open();
        let replied = self.has_turn && turn.replied();
        let is_in_normal_mode = inserting != self.has_insert_mode || chrome.shows(&status.normal_mode).is_some();
        let is_modal = chrome.shows(&status.modal).is_some();
        let misses = [(is_in_normal_mode, Miss::NormalMode), (is_modal, Miss::Modal), (!pastes, Miss::Paste)];
        let miss = misses.into_iter().find_map(|(holds, miss)| holds.then_some(miss));
        let has_overlay = chrome.shows(&status.overlay).is_some();
        let takes_text = miss.is_none() && !has_overlay && !is_starting;
        if chrome.shows(&status.shell_mode).is_some() {
            composer.is_shell = true;
            composer.text.insert(0, self.profile.spec().keys.shell.unwrap_or('!'));
        }
        let activity = match (busy, replied) {
            _ if has_overlay => Activity::Waiting(WaitReason::Menu),
            (true, true) => Activity::Responding,
            (true, false) => Activity::Thinking,
            (false, _) if takes_text => Activity::Idle,
            (false, _) => Activity::Unknown,
        };
        self.started |= takes_text;
        self.decision = decision(status, &chrome, activity, miss);

        let mut notices = turn.last_notices();
        let failure = if activity.is_busy() {
            // During a retry, a notice above the retry sign can say more, such as the time zone of a reset.
            notices.retain(|_| retry.is_some());
            self.failure_in(notices.into_iter().chain(retry), now.wall)
        } else {
            self.failure_in(notices, now.wall)
        };
        let mut reading = Reading {
            activity,
            turn: if self.has_turn { turn.shown(failure.is_some() && !busy) } else { ShownTurn::default() },
            is_work_presumed: activity.is_busy() && !shown,
            at_rest: chrome.shows(&status.idle).is_some(),
            composer: takes_text.then_some(composer),
            failure,
            replied,
            look_again,
            interrupt_armed: chrome.shows(&status.interrupt_armed).is_some(),
            is_in_normal_mode,
            is_in_insert_mode: inserting,
            miss,
            ..Reading::default()
        };
        if has_overlay {
            reading.dialog = Some(DialogReading::new(WaitReason::Menu, String::new(), Vec::new()));
            reading.cancel = KeyName::keys(&spec.dialog.cancel);
        }
        reading.trail.transcript = transcript::rows(&spec.transcript, &pane, end);
        reading.refuses_command = status.unknown_command.is_set() && {
            let above = pane.joined(end.saturating_sub(3)..rows.start + 1);
            status.unknown_command.is_match(&above)
        };
        reading
    }

    /// The title is no evidence here, since a program that has quit leaves its title behind.
    fn at_dialog(&mut self, spec: &BoxSpec, found: dialog::Found<'_>, now: Timestamp) -> Reading {
        let dialog::Found { pane, top, dialog, cancel, decision } = found;
        (self.composer_since, self.decision) = (None, decision);
        let can_cancel = match dialog.kind {
            WaitReason::Permission | WaitReason::UsageLimit | WaitReason::Menu => true,
            WaitReason::Question => self.started,
            _ => false,
        };
        let limit = (dialog.kind == WaitReason::UsageLimit).then(|| dialog::collapse(&dialog.question));
        let turn = self.has_turn.then(|| Turn::read(&spec.transcript, &pane, top, LOOK_BACK));
        let mut reading = Reading {
            activity: Activity::Waiting(dialog.kind),
            cancel: cancel.unwrap_or_else(|| if can_cancel { KeyName::keys(&spec.dialog.cancel) } else { Vec::new() }),
            failure: self.failure_in(limit, now.wall),
            replied: turn.as_ref().is_some_and(Turn::replied),
            turn: turn.map(|turn| turn.shown(false)).unwrap_or_default(),
            dialog: Some(dialog),
            ..Reading::default()
        };
        reading.trail.transcript = transcript::rows(&spec.transcript, &pane, top);
        reading
    }

    /// The failure in the first of `lines` that reports one. A line that was read last time keeps its reset time.
    fn failure_in(&mut self, lines: impl IntoIterator<Item = String>, now: SystemTime) -> Option<Failure> {
        let known = |line: &String| self.failure.clone().filter(|failure| failure.line == *line);
        self.failure =
            lines.into_iter().find_map(|line| known(&line).or_else(|| self.profile.spec().failures.read(&line, now)));
        self.failure.clone()
    }

    pub fn reply_after(&self, frame: Frame<'_>, earlier: &ShownTurn) -> Reply {
        let Some(spec) = &self.profile.spec().boxed else { return Reply::default() };
        let (pane, foot) = composer::find(&spec.composer, &self.debris, frame)
            .map(|found| (found.pane, found.rows.start))
            .or_else(|_| dialog::find(spec, self.profile.drive_settings(), frame).map(|found| (found.pane, found.top)))
            .unwrap_or_else(|_| without_cursor(spec, &self.debris, frame));
        let turn = Turn::read(&spec.transcript, &pane, transcript_end(spec, &pane, foot), usize::MAX);
        if self.has_turn || turn.is_certain() { turn.reply_after(earlier) } else { Reply::default() }
    }
}

/// What gave a screen with a composer its `activity`.
fn decision(status: &StatusSpec, chrome: &Chrome<'_>, activity: Activity, miss: Option<Miss>) -> Decision {
    let sign = |name, sign| chrome.place_of(sign).map(|place| Decision::Sign(name, place));
    let presumed =
        Decision::Key("box.status.busy_hidden", "the sign of work may be hidden, and nothing has closed the reply");
    let decided = match activity {
        Activity::Waiting(_) => sign("overlay", &status.overlay),
        Activity::Idle => Some(Decision::Key("box.composer", "the cursor is in it, and no sign of work shows")),
        Activity::Unknown => sign("starting", &status.starting).filter(|_| miss.is_none()),
        _ => sign("retry", &status.retry).or_else(|| sign("busy", &status.busy)).or(Some(presumed)),
    };
    decided.unwrap_or(Decision::Undecided(miss))
}

/// The row after the transcript's last, where the chrome above the row `foot` starts.
fn transcript_end(spec: &BoxSpec, pane: &Pane<'_>, foot: u16) -> u16 {
    let pane = pane.beside(&spec.transcript.side_column);
    let is_transcript = |text: &str| !text.is_empty() && !spec.status.chrome.is_match(text);
    (0..foot).rfind(|&index| is_transcript(&pane.text(index))).map_or(0, |last| last + 1)
}

/// The pane and the top of the lowest composer that a frame shows, as after the program has quit.
fn without_cursor<'a>(spec: &BoxSpec, debris: &Debris, frame: Frame<'a>) -> (Pane<'a>, u16) {
    let rows = frame.size().rows;
    let left = (0..rows).rev().find_map(|at| composer::outline(&spec.composer, debris, frame, at).ok());
    left.map_or((Pane::whole(frame), rows), |outline| (outline.pane, outline.top))
}
