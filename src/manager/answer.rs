//! What a host says to a dialog.

use std::fmt;
use std::time::Duration;

use super::ticket::Ticket;
use crate::Result;
use crate::fence::{Intent, Wish};
use crate::profile::Prompt;

/// An answer to one [`Dialog`](crate::Dialog), for [`answer`](crate::SessionManager::answer). A label converts into it.
///
/// A label is an option's whole text, or the first words of exactly one. Case and spacing do not count.
///
/// ```
/// use ptyfence::Answer;
///
/// let toppings = Answer::choices(["Olives", "Basil"]).with_text("and no cheese");
/// let refusal = Answer::decline().with_text("use `cargo clean` instead");
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct Answer {
    intent: Intent,
    text: Option<String>,
    pub(super) timeout: Option<Duration>,
}

/// A dialog has taken its answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answered {
    /// If the dialog had no field for the reason to decline: that reason's ticket, as the first prompt in the queue.
    pub reason: Option<Ticket>,
}

impl Answer {
    fn of(intent: Intent) -> Self {
        Self { intent, text: None, timeout: None }
    }

    /// The option that `label` picks.
    pub fn choice(label: impl Into<String>) -> Self {
        Self::choices([label])
    }

    /// These options and no others, where the dialog [takes several](crate::Dialog::takes_several).
    pub fn choices(labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::of(Intent::Choose(labels.into_iter().map(Into::into).collect()))
    }

    /// One's own words, where the dialog [takes text](crate::Dialog::takes_text).
    pub fn text(text: impl Into<String>) -> Self {
        Self::of(Intent::Choose(Vec::new())).with_text(text)
    }

    /// Allows what is asked, this once, whatever the agent calls that option.
    pub fn approve() -> Self {
        Self::of(Intent::Approve)
    }

    /// Refuses what is asked. It backs out of a dialog that has no option for that, and closes a menu.
    pub fn decline() -> Self {
        Self::of(Intent::Decline)
    }

    /// Adds words: the reason to decline, one more of several choices, or the text of an option that takes one.
    pub fn with_text(self, text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..self }
    }

    /// Sets the deadline of [`answer`](crate::SessionManager::answer), in place of
    /// [`call_timeout`](crate::Limits::call_timeout). Withdrawing its text has a deadline of its own.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// The text that may have to go as a prompt.
    pub(super) fn reason(&self) -> Option<&str> {
        self.text.as_deref().filter(|_| self.intent == Intent::Decline)
    }

    /// Fails with `UnsafeText` or `TooLarge`.
    pub(super) fn wish(&self, max_bytes: usize) -> Result<Wish> {
        let prompt = |text: &String| match self.reason() {
            Some(_) => Prompt::new(text, false, max_bytes),
            None => Prompt::answer(text, max_bytes),
        };
        Ok(Wish { intent: self.intent.clone(), text: self.text.as_ref().map(prompt).transpose()? })
    }
}

impl From<&str> for Answer {
    fn from(label: &str) -> Self {
        Self::choice(label)
    }
}

/// Leaves out the labels and the text.
impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Answer").field("bytes", &self.text.as_ref().map_or(0, String::len)).finish_non_exhaustive()
    }
}
