//! Which of a profile's rules decided a reading, and what the terminal said beside its text.

use std::fmt;

use super::{Activity, Miss, Profile, PromptEvidence, Reading};
use crate::screen::Frame;
use crate::transport::Tty;
use crate::{Private, RunState, Status};

/// What decided one reading. It costs nothing to keep, and is put into words only on request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// A sign of `[box.status]`, and the place in which it shows.
    Sign(&'static str, &'static str),
    /// Any other key, and what its match means.
    Key(&'static str, &'static str),
    /// A dialog, and the index of the form that fits it.
    Dialog(Option<usize>),
    Undecided(Option<Miss>),
}

impl Decision {
    pub(super) fn of_line(reading: &Reading) -> Self {
        let evidence = reading.composer.as_ref().map(|composer| composer.prompt);
        match (reading.activity, evidence) {
            (Activity::Unknown, _) => Self::Undecided(reading.miss),
            (Activity::Waiting(_), _) if reading.dialog.is_some() => Self::Key("line.dialogs", "a question is up"),
            (Activity::Waiting(_), Some(_)) => Self::Key("line.continuation", "the program wants more of a command"),
            (Activity::Waiting(_), None) => Self::Key("waiting", "a command waits for input"),
            (Activity::Idle, Some(PromptEvidence::Marked)) => Self::Key("line", "the program has marked its prompt"),
            (Activity::Idle, Some(PromptEvidence::Pattern)) => {
                Self::Key("line.prompt", "the cursor is behind a prompt")
            }
            (Activity::Idle, _) => Self::Key("line", "the program waits for a line, behind text that no pattern knows"),
            _ => Self::Key("line", "the program has taken a line, and its prompt is not back"),
        }
    }
}

/// Why a profile reads a frame as it does. It displays as one line, without the title.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The state by the screen alone.
    pub state: RunState,
    /// The profile's key that decided the state, such as `box.status.busy.below`. `None` if nothing matched.
    pub rule: Option<String>,
    /// What that rule means, or else what was looked for and not found.
    pub why: String,
    /// The cursor's row and column on the screen, from 0.
    pub cursor: (u16, u16),
    /// Whether the cursor shows.
    pub cursor_visible: bool,
    /// Whether the program has bracketed paste on.
    pub bracketed_paste: bool,
    /// Whether the program is on the alternate screen.
    pub alternate_screen: bool,
    /// Whether the kernel edits lines, as it does for no full-screen program.
    pub line_mode: bool,
    /// The window title.
    pub title: Private<String>,
    /// The latest status that was reported for the program.
    pub report: Option<Status>,
}

impl Explanation {
    pub(super) fn new(
        profile: &Profile,
        (activity, decision): (Activity, Decision),
        frame: Frame<'_>,
        tty: &Tty,
    ) -> Self {
        let (rule, why) = match decision {
            Decision::Sign(sign, place) => (Some(format!("box.status.{sign}.{place}")), "the sign shows".into()),
            Decision::Key(key, why) => (Some(key.into()), why.into()),
            Decision::Dialog(Some(form)) => (Some(format!("box.dialog.forms[{form}]")), "a dialog fits it".into()),
            Decision::Dialog(None) => (Some("box.dialog".into()), "a dialog is up, and no form fits it".into()),
            Decision::Undecided(None) if profile.spec().boxed.is_none() && frame.modes().alternate_screen => {
                (None, "the program is full-screen, and the profile has no `[box.composer]`".into())
            }
            Decision::Undecided(miss) => (None, profile.explain(miss).0),
        };
        let (cursor, modes) = (frame.cursor(), frame.modes());
        Self {
            state: match activity {
                Activity::Idle => RunState::Idle,
                Activity::Thinking => RunState::Thinking,
                Activity::Responding => RunState::Responding,
                Activity::Waiting(_) => RunState::Waiting,
                Activity::Unknown => RunState::Unknown,
            },
            rule,
            why,
            cursor: (u16::try_from(cursor.line.saturating_sub(frame.top())).unwrap_or(u16::MAX), cursor.col),
            cursor_visible: modes.cursor_visible,
            bracketed_paste: modes.bracketed_paste,
            alternate_screen: modes.alternate_screen,
            line_mode: tty.canonical_limit.is_some(),
            title: frame.title().to_owned().into(),
            report: None,
        }
    }

    /// The cursor, the modes, the title and the report, as one line. The title may quote a prompt.
    pub fn terminal(&self) -> Private<String> {
        let (row, col) = self.cursor;
        let facts = [
            Some(format!("cursor {} at row {row}, column {col}", if self.cursor_visible { "shown" } else { "hidden" })),
            Some(format!("bracketed paste {}", if self.bracketed_paste { "on" } else { "off" })),
            self.alternate_screen.then(|| "alternate screen".into()),
            self.line_mode.then(|| "line mode".into()),
            (!self.title.is_empty()).then(|| format!("title {:?}", *self.title)),
            self.report.map(|report| format!("reported {report:?}")),
        ];
        facts.into_iter().flatten().collect::<Vec<_>>().join("; ").into()
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rule {
            Some(rule) => write!(f, "`{rule}`: {}", self.why),
            None => write!(f, "no rule: {}", self.why),
        }
    }
}
