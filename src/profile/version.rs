//! The version that a program shows when it starts.

use super::{Pattern, Reading};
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

    /// The lowest greeting counts, as an earlier program's may be above it.
    pub fn look(&mut self, pattern: &Pattern, frame: Frame<'_>, reading: &Reading) {
        let has_text = reading.composer.as_ref().is_some_and(|composer| !composer.text.is_empty());
        self.is_greeting &= pattern.is_set() && !has_text && !reading.activity.is_busy();
        if self.is_greeting {
            let screen = frame.text();
            let found = pattern.captures_iter(&screen).filter_map(|found| found.name("version")).last();
            self.shown = found.map(|version| version.as_str().to_owned()).or(self.shown.take());
        }
    }

    pub fn get(&self) -> Option<&str> {
        self.shown.as_deref()
    }
}
