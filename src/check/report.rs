//! What a check found.

use std::fmt;

use crate::{Explanation, Private, RunState};

/// One thing that a [`Check`](crate::Check) tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CheckStep {
    /// The program starts, and reads as ready.
    Ready,
    /// A few words are proven and withdrawn.
    Short,
    /// So is a line that is wider than the screen.
    Wrapped,
    /// So are several lines.
    MultiLine,
    /// So is a text that is long enough to scroll or collapse.
    Collapsed,
    /// A person's draft is seen, refuses a submission and stays.
    Draft,
    /// A turn is taken, and ends on evidence.
    End,
    /// A running turn reads as work.
    Busy,
    /// That turn is stopped.
    Interrupt,
    /// A later turn's reply is its own.
    Reply,
}

impl fmt::Display for CheckStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ready => "ready",
            Self::Short => "short text",
            Self::Wrapped => "wrapped text",
            Self::MultiLine => "several lines",
            Self::Collapsed => "long text",
            Self::Draft => "draft kept",
            Self::End => "end of a turn",
            Self::Busy => "busy",
            Self::Interrupt => "interrupt",
            Self::Reply => "reply",
        })
    }
}

/// How a [`CheckStep`] went.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StepResult {
    /// It works.
    Passed,
    /// The profile refuses such a text before it writes any, which is safe.
    Refused,
    /// It was not tried, because of an earlier failure.
    Skipped,
    /// It does not work. This is how the session stood.
    Failed(Box<Scene>),
}

/// A session at the moment of a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scene {
    /// Its state.
    pub state: RunState,
    /// What the profile read in the composer.
    pub composer: Option<Private<String>>,
    /// The rule that decided the state, or the one that did not match.
    pub explanation: Explanation,
    /// The visible rows, joined by newlines.
    pub screen: Private<String>,
}

/// The result of one step.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The step.
    pub step: CheckStep,
    /// How it went.
    pub result: StepResult,
    /// What was seen, and after a failure which keys to look at. It quotes nothing of the screen.
    pub detail: String,
}

/// All that a [`Check`](crate::Check) found. It displays as a table, without the screens.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckReport {
    /// The name of the profile.
    pub profile: String,
    /// The program's version, if it showed one.
    pub version: Option<String>,
    /// The profile's [warnings](crate::Profile::warnings).
    pub warnings: Vec<&'static str>,
    /// One for each step, in order.
    pub findings: Vec<Finding>,
    /// Whether the program seemed to start a turn, though no Enter had been pressed.
    pub turn_began_by_accident: bool,
}

impl CheckReport {
    /// Whether no step failed, and no turn began by accident.
    pub fn passed(&self) -> bool {
        let is_sound = |finding: &Finding| matches!(finding.result, StepResult::Passed | StepResult::Refused);
        !self.turn_began_by_accident && self.findings.iter().all(is_sound)
    }
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "profile {}, program version {}", self.profile, self.version.as_deref().unwrap_or("unknown"))?;
        for Finding { step, result, detail } in &self.findings {
            let result = match result {
                StepResult::Passed => "ok",
                StepResult::Refused => "refused",
                StepResult::Skipped => "skipped",
                StepResult::Failed(_) => "FAILED",
            };
            writeln!(f, "{step:15}{result:9}{detail}")?;
        }
        if self.turn_began_by_accident {
            writeln!(
                f,
                "A turn seems to have begun, though no Enter was pressed. The program may have acted on the text."
            )?;
        }
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))
    }
}
