//! The version that a program shows when it starts.

use super::{Reading, Spec, Stage};
use crate::screen::Frame;

#[derive(Default)]
pub struct Version {
    /// Whether only the program has drawn so far. After that, a person's or a model's words could pass for a greeting.
    is_greeting: bool,
    shown: Option<String>,
}

impl Version {
    pub fn awaited() -> Self {
        Self { is_greeting: true, shown: None }
    }

    /// The lowest greeting counts, as an earlier program's may be above it. A screen that the profile cannot read is
    /// passed over, since it may show a resumed conversation.
    pub fn look(&mut self, spec: &Spec, frame: Frame<'_>, reading: &Reading) {
        // Every prompt of a line program reads as a turn's end.
        let (pattern, shows_turns) = (&spec.shows_version, spec.boxed.is_some());
        let has_text = reading.composer.as_ref().is_some_and(|composer| !composer.text.is_empty());
        let has_turn = reading.activity.is_busy() || shows_turns && reading.turn.stage != Stage::Absent;
        self.is_greeting &= pattern.is_set() && !has_text && !has_turn;
        if self.is_greeting && reading.miss.is_none() {
            let screen = frame.text();
            let found = pattern.captures_iter(screen.trim_end()).filter_map(|found| found.name("version")).last();
            self.shown = found.map(|version| version.as_str().to_owned()).or(self.shown.take());
            self.is_greeting = self.shown.is_none() || reading.composer.is_none();
        }
    }

    pub fn get(&self) -> Option<&str> {
        self.shown.as_deref()
    }
}
