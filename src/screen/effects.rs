//! What output causes, besides a change of the screen.

use crate::Status;

const MAX_ANSWER_BYTES: usize = 64 * 1024;
const MAX_STATUSES: usize = 64;

/// What one call of [`Screen::feed`](super::Screen::feed) produced. The caller empties it.
#[derive(Default)]
pub struct Effects {
    /// The output for viewers: everything except the queries that were answered here.
    pub output: Vec<u8>,
    /// Answers to the program's queries, in order. An answer that would pass the cap is dropped whole.
    pub answers: Vec<u8>,
    /// Whether bracketed paste was turned on, or a prompt was marked, after the last query in `answers`, and that
    /// query may be a command's.
    pub prompted_after_query: bool,
    /// What the program reported of itself through OSC 7501, in order. Capped.
    pub statuses: Vec<Status>,
    /// Whether it has cleared a report after the last of those.
    pub has_cleared_report: bool,
}

impl Effects {
    pub(super) fn answer(&mut self, answer: &str) {
        if self.answers.len() + answer.len() <= MAX_ANSWER_BYTES {
            self.answers.extend_from_slice(answer.as_bytes());
            self.prompted_after_query = false;
        }
    }

    /// At the cap the oldest status is dropped, because only the latest is still true.
    pub(super) fn report(&mut self, status: Status) {
        if self.statuses.len() >= MAX_STATUSES {
            self.statuses.remove(0);
        }
        self.statuses.push(status);
        self.has_cleared_report = false;
    }
}

/// What viewers get in place of a sequence.
pub(super) enum Relay {
    Same,
    Nothing,
    Instead(String),
}
