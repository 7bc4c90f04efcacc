//! The actions that wait for the driver, and the numbers that name calls and their objects.

use std::collections::VecDeque;

use super::protocol::{Action, Note, Op, Outcome};
use crate::{Event, Result};

#[derive(Default)]
pub struct Actions {
    waiting: VecDeque<Action>,
    last_op: u64,
}

impl Actions {
    pub fn new_op(&mut self) -> Op {
        self.last_op += 1;
        Op(self.last_op)
    }

    pub fn push(&mut self, action: Action) {
        self.waiting.push_back(action);
    }

    pub fn finish(&mut self, op: Op, result: Result<Outcome>) {
        self.push(Action::Tell(op, Note::Done(result)));
    }

    pub fn emit(&mut self, event: Event) {
        self.push(Action::Emit(event));
    }

    pub fn pop(&mut self) -> Option<Action> {
        self.waiting.pop_front()
    }
}

/// Numbers a runtime's dialogs, stages, tickets and connections.
pub struct Ids(u64);

impl Ids {
    pub fn after(last: u64) -> Self {
        Self(last)
    }

    pub fn next(&mut self) -> u64 {
        self.0 += 1;
        self.0
    }
}
