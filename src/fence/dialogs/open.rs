//! One appearance of a dialog: whether the screen still shows it, and what is known of it.

use std::time::{Duration, Instant};

use super::options::KnownOptions;
use super::request::{EarlierCalls, Request};
use crate::fence::observation::Observation;
use crate::fence::situation::Situation;
use crate::fence::timers::Timers;
use crate::profile::{Activity, DialogReading};
use crate::{Dialog, DialogId, Digest, ToolCall, WaitReason};

/// How long after a dialog its call's row may come.
const ROW_DELAY: Duration = Duration::from_millis(1500);

pub struct Appearance {
    pub id: DialogId,
    pub since: Instant,
    hash: Digest,
    /// The words of the question, and whether it was cut short.
    question: (String, bool),
    pub options: KnownOptions,
    selected: Option<usize>,
    pub selected_at: Instant,
    /// Since when the screen has shown something other than this dialog.
    differs_since: Option<Instant>,
    /// `None` unless it is a dialog that could have one.
    pub request: Option<Request>,
    /// What `request` was found from: the time of the file's latest read, and the question's rows.
    request_basis: (Option<Instant>, String),
}

impl Appearance {
    pub fn new(id: DialogId, shown: &DialogReading, now: Instant) -> Self {
        let mut options = KnownOptions::default();
        options.take_in(shown);
        Self {
            id,
            since: now,
            hash: shown.hash,
            question: (shown.words.clone(), shown.is_cut),
            options,
            selected: shown.selected,
            selected_at: now,
            differs_since: None,
            request: None,
            request_basis: Default::default(),
        }
    }

    /// What the latest frame shows of this dialog.
    pub fn shown<'a>(&self, seen: &'a Observation) -> Option<&'a DialogReading> {
        seen.reading.dialog.as_ref().filter(|shown| shown.hash == self.hash && self.options.fit(shown))
    }

    /// Follows the dialog on screen, and says whether it has gone. While it `is_being_answered`, options and text may
    /// push a part of its question out of view.
    pub fn follow(&mut self, situation: &Situation, is_being_answered: bool, timers: &mut Timers) -> bool {
        let (seen, now) = (&situation.seen, situation.seen.now.at);
        if let Some(shown) = seen.reading.dialog.as_ref().filter(|it| is_being_answered && self.has_scrolled_to(it)) {
            self.hash = shown.hash;
        }
        if let Some(shown) = self.shown(seen) {
            if self.selected != shown.selected {
                (self.selected, self.selected_at) = (shown.selected, now);
            }
            self.options.take_in(shown);
            self.differs_since = None;
            return false;
        }
        let since = *self.differs_since.get_or_insert(now);
        // A torn frame neither ends a dialog nor, half drawn, makes a new one of it.
        let may_be_torn = seen.reading.dialog.is_some() || seen.reading.activity == Activity::Unknown;
        !may_be_torn || (timers.lasted(since, situation.torn_frame_time()) && seen.is_fresh)
    }

    fn has_scrolled_to(&self, shown: &DialogReading) -> bool {
        let ((first, was_cut), now) = (&self.question, &shown.words);
        let is_part = |part: &str, whole: &str| whole.ends_with(part) || whole.starts_with(part);
        self.options.fit(shown)
            && (shown.is_cut && is_part(now, first) || *was_cut && is_part(first, now) || first == now)
    }

    /// Finds the request anew, and says whether one that hosts may have seen no longer holds.
    pub fn update_request(&mut self, situation: &Situation, earlier: &EarlierCalls) -> bool {
        let (seen, records) = (&situation.seen, situation.turns.records());
        let Some(shown) = self.shown(seen).filter(|shown| shown.kind == WaitReason::Permission) else { return false };
        if self.request_basis.0 == records.read_at() && self.request_basis.1 == shown.body {
            return false;
        }
        self.request_basis = (records.read_at(), shown.body.clone());
        let request = seen.profile.shows_a_call(shown).then(|| Request::of(shown, situation, earlier));
        let before = std::mem::replace(&mut self.request, request);
        before.as_ref().and_then(Request::call).is_some_and(|before| self.call() != Some(&before.call))
    }

    pub fn call(&self) -> Option<&ToolCall> {
        Some(&self.request.as_ref()?.call()?.call)
    }

    /// Whether the file may be about to give the request, or to show that it is in doubt.
    pub fn awaits_request(&self, situation: &Situation, timers: &mut Timers) -> bool {
        let records = situation.turns.records();
        let is_open = |request: &Request| match request {
            _ if records.read_at() < Some(self.since) => true,
            Request::Unrecorded => true,
            // A routine read may come before the one that looks for hooks.
            Request::InDoubt(_) => !records.knows_of_hooks(),
            Request::Found(_) => false,
        };
        self.request.as_ref().is_some_and(is_open) && records.may_yet_tell() && !timers.lasted(self.since, ROW_DELAY)
    }

    /// The dialog as hosts get it, if the latest frame shows it.
    pub fn dialog(&self, seen: &Observation) -> Option<Dialog> {
        let (shown, offered) = (self.shown(seen)?, self.options.offered());
        Some(Dialog {
            id: self.id,
            kind: shown.kind,
            question: shown.question.clone().into(),
            truncated: shown.is_cut,
            options: offered.clone().map(|choice| choice.label.clone()).collect::<Vec<_>>().into(),
            descriptions: offered.map(|choice| choice.description.clone()).collect::<Vec<_>>().into(),
            more_options: self.options.first_unseen().is_some(),
            takes_several: self.options.takes_several(),
            takes_text: (shown.field.is_some() || shown.has_text_option) && shown.kind != WaitReason::Permission,
            request: self.call().cloned(),
        })
    }
}
