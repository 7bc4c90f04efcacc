//! Why recent stage receipts stopped being good, for the caller who comes with one.

use std::collections::VecDeque;

use crate::fence::protocol::Op;
use crate::{Delivery, Error, StageId};

const REMEMBERED: usize = 16;

struct Voided {
    id: StageId,
    op: Op,
    error: Error,
}

#[derive(Default)]
pub struct VoidedStages(VecDeque<Voided>);

impl VoidedStages {
    /// The staged text of `op` has failed with `error`. Until its outcome is known, it counts as still in the composer.
    pub fn add(&mut self, id: StageId, op: Op, error: &Error) {
        if self.0.len() == REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back(Voided { id, op, error: error.clone().after(Delivery::Stranded) });
    }

    /// Submission `op`, which may be of a voided stage, has ended with `error`.
    pub fn note_outcome(&mut self, op: Op, error: &Error) {
        if let Some(voided) = self.0.back_mut().filter(|voided| voided.op == op) {
            voided.error = error.clone();
        }
    }

    pub fn why(&self, id: StageId) -> Option<Error> {
        self.0.iter().find(|voided| voided.id == id).map(|voided| voided.error.clone())
    }
}
