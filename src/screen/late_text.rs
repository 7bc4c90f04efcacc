//! Withholds the frame on a console that sends a mode at once and text only with its next paint.
//!
//! ConPTY before 1.22 does, so the end of a synchronized update can come before the text that it was to enclose.

use std::time::{Duration, Instant};

use super::UPDATE_TIMEOUT;

/// Two of the console's paints, at 60 a second.
const PAINTS: Duration = Duration::from_millis(35);

#[derive(Clone, Copy, Default)]
pub(super) struct LateText {
    /// When the present run of updates began, and until when its text may still come.
    awaited: Option<(Instant, Instant)>,
}

impl LateText {
    pub fn update_closed(&mut self, opened: Instant, now: Instant) {
        let since = self.awaited.filter(|(_, until)| now < *until).map_or(opened, |(since, _)| since);
        self.awaited = Some((since, (now + PAINTS).min(since + UPDATE_TIMEOUT)));
    }

    pub fn deadline(self) -> Option<Instant> {
        self.awaited.map(|(_, until)| until)
    }
}
