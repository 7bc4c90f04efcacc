//! A turn that is one of the agent's own commands, whose output no reply marker sets apart.

use std::sync::Arc;

use crate::Reply;
use crate::fence::observation::Observation;
use crate::profile::{Failure, Output, Plan, Reading, ShownTurn, letters};

pub struct Command {
    plan: Plan,
    /// The screen before the command's text.
    before: Arc<Reading>,
    /// `None` once the command has begun the conversation anew.
    output: Option<Output>,
}

impl Command {
    pub fn new(plan: Plan, before: Arc<Reading>) -> Self {
        Self { plan, before, output: Some(Output::default()) }
    }

    pub fn step(&mut self, seen: &Observation) {
        // A menu may cover any part of the transcript.
        if seen.composer().is_some() {
            self.output = self.plan.output(&self.before, &seen.reading, seen.now.wall);
        }
    }

    /// Whether it runs in a shell, whose output is on screen and not among the model's messages.
    pub fn is_shell(&self) -> bool {
        self.plan.is_shell()
    }

    pub fn is_echoed_by(&self, turn: &ShownTurn) -> bool {
        turn.echo.as_ref().is_some_and(|echo| echo.chars().eq(letters(self.plan.words())))
    }

    pub fn has_begun_anew(&self) -> bool {
        self.output.is_none()
    }

    pub fn output(&self) -> Reply {
        self.output.clone().unwrap_or_default().reply
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.output.as_ref()?.failure.as_ref()
    }
}
