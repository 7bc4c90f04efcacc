//! Tests a profile against the real program, in a session of its own.

mod report;
mod texts;
mod trial;
mod turns;

use std::time::Duration;

pub use report::{CheckReport, CheckStep, Finding, Scene, StepResult};
use trial::{Fault, Trial};
pub use turns::CheckTurns;

use crate::{Error, Result, SessionManager, SessionSpec};

/// A test of a profile against its program, such as after an agent has updated itself.
///
/// It starts a process of its own, puts harmless text into the composer and takes it out again. It presses no Enter
/// unless [`turns`](Self::turns) is set, and writes a newline only while the program has bracketed paste on.
///
/// ```
/// use ptyfence::{Check, SessionManager, SessionSpec};
///
/// let report = Check::new(SessionSpec::new("bash").arg("--norc")).run(&SessionManager::new())?;
/// assert!(report.passed(), "{report}");
/// assert!(!report.turn_began_by_accident);
/// # Ok::<(), ptyfence::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Check {
    spec: SessionSpec,
    timeout: Duration,
    turns: Option<CheckTurns>,
}

impl Check {
    /// Checks the program of `spec` with its profile. The spec's name is not used. Its `auto_answer` is, for a dialog at
    /// start-up, and so is its recording, which needs a path that no other session has.
    pub fn new(spec: SessionSpec) -> Self {
        Self { spec, timeout: Duration::from_secs(30), turns: None }
    }

    /// How long to wait for the program to be ready, and for a turn to end. The default is 30 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Also sends three turns, which a real agent charges for.
    pub fn turns(self, turns: CheckTurns) -> Self {
        Self { turns: Some(turns), ..self }
    }

    /// Blocks until the check is over and its program has ended. A step that fails is in the report.
    ///
    /// Fails as `spawn` does, or with `NoTerminal` for a headless spec.
    pub fn run(&self, manager: &SessionManager) -> Result<CheckReport> {
        let spec = self.spec.clone().unnamed_on_a_terminal().ok_or(Error::NoTerminal {})?;
        let warnings = manager.profile_for(&spec).warnings();
        let mut trial = Trial::start(manager, spec, self.timeout)?;
        let turn_began_by_accident = texts::check(&mut trial);
        if let Some(turns) = &self.turns {
            turns.check(&mut trial);
        }
        let (last, findings) = trial.finish()?;
        Ok(CheckReport { profile: last.profile, version: last.version, warnings, findings, turn_began_by_accident })
    }
}

/// A step's own result: what it saw if it passed.
type Tried = std::result::Result<String, Fault>;
