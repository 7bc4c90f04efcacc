//! A check's session, and its findings so far.

use std::time::{Duration, Instant};

use super::{CheckStep, Finding, Scene, StepResult, Tried};
use crate::fence::later;
use crate::{Error, Explanation, Result, SessionHandle, SessionManager, SessionSpec, Snapshot, Subscription};

/// How long a program that is up may take to draw what it was given.
const DRAWING: Duration = Duration::from_secs(10);
/// A reading can change with time alone, which brings no event if the state stays.
const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// Why a step did not pass.
pub enum Fault {
    Refused(String),
    /// With the session as it stood, if it has changed since.
    Failed(String, Option<Box<Scene>>),
}

impl Fault {
    pub fn failed(detail: impl Into<String>) -> Self {
        Self::Failed(detail.into(), None)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::failed(format!("{}: {error}", error.code()))
    }
}

pub struct Trial<'a> {
    pub manager: &'a SessionManager,
    pub handle: SessionHandle,
    pub timeout: Duration,
    findings: Vec<Finding>,
    /// Why no further step can be tried.
    obstacle: Option<&'static str>,
}

impl<'a> Trial<'a> {
    pub fn start(manager: &'a SessionManager, spec: SessionSpec, timeout: Duration) -> Result<Self> {
        Ok(Self { handle: manager.spawn(spec)?, manager, timeout, findings: Vec::new(), obstacle: None })
    }

    pub fn drawing_time(&self) -> Duration {
        self.timeout.min(DRAWING)
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        self.manager.snapshot(&self.handle)
    }

    pub fn explanation(&self) -> Result<Explanation> {
        self.manager.explain(&self.handle)
    }

    pub fn scene(&self) -> Result<Box<Scene>> {
        let (Snapshot { state, composer, screen, .. }, explanation) = (self.snapshot()?, self.explanation()?);
        Ok(Box::new(Scene { state, composer, explanation, screen }))
    }

    /// Looks at the session after each of its events, and says whether `holds` did so in time.
    pub fn watch(&self, time: Duration, mut holds: impl FnMut(&Snapshot) -> bool) -> Result<bool> {
        let (mut events, deadline) = (self.manager.subscribe(&self.handle)?, later(Instant::now(), time));
        while !holds(&self.snapshot()?) {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { return Ok(false) };
            await_news(&mut events, left.min(LOOK_AGAIN))?;
        }
        Ok(true)
    }

    /// Tries no further step.
    pub fn give_up(&mut self, why: &'static str) {
        self.obstacle.get_or_insert(why);
    }

    /// Runs one step, and says whether it failed.
    pub fn step(&mut self, step: CheckStep, run: impl FnOnce(&Self) -> Tried) -> bool {
        let (result, detail) = match self.obstacle.ok_or_else(|| run(self)) {
            Ok(obstacle) => (StepResult::Skipped, obstacle.into()),
            Err(Ok(detail)) => (StepResult::Passed, detail),
            Err(Err(Fault::Refused(detail))) => (StepResult::Refused, detail),
            Err(Err(Fault::Failed(detail, scene))) => {
                (scene.map_or_else(|| self.scene(), Ok).map_or(StepResult::Skipped, StepResult::Failed), detail)
            }
        };
        let has_failed = matches!(result, StepResult::Failed(_));
        self.findings.push(Finding { step, result, detail });
        has_failed
    }

    /// Ends the program, and gives its last snapshot and the findings.
    pub fn finish(self) -> Result<(Snapshot, Vec<Finding>)> {
        let last = self.snapshot();
        self.manager.remove(&self.handle)?;
        Ok((last?, self.findings))
    }
}

fn await_news(events: &mut Subscription, time: Duration) -> Result<()> {
    match events.recv_timeout(time) {
        Err(Error::TimedOut { .. }) => return Ok(()),
        first => first?,
    };
    while events.try_recv()?.is_some() {}
    Ok(())
}
