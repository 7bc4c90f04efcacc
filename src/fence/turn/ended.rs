//! The turns that have ended and can still be waited for.

use std::collections::VecDeque;
use std::time::SystemTime;

use crate::profile::Failure;
use crate::transcript::{Exchange, RecordedEnd};
use crate::{Origin, TurnEnd, TurnId};

/// How many ended turns can still be waited for.
const REMEMBERED_TURNS: usize = 16;

pub struct Ended {
    pub id: TurnId,
    pub end: TurnEnd,
    pub origin: Origin,
    pub failure: Option<Failure>,
    /// When the agent began the next turn, if the file showed that together with this end.
    pub next_began: Option<SystemTime>,
}

impl Ended {
    /// A turn that was over before the fence knew of it. An exchange with no end was abandoned for a later prompt.
    pub fn recorded(id: TurnId, exchange: &Exchange) -> Self {
        let (end, origin) = match exchange.end {
            Some(RecordedEnd::Finished | RecordedEnd::Likely) => (TurnEnd::Finished, Origin::Transcript),
            Some(RecordedEnd::Interrupted) => (TurnEnd::Interrupted, Origin::Transcript),
            Some(RecordedEnd::Failed(_)) => (TurnEnd::Failed, Origin::Transcript),
            None => (TurnEnd::Interrupted, Origin::Inferred),
        };
        Self { id, end, origin, failure: None, next_began: None }
    }
}

/// The ended turns, in the order in which they ran.
/// A driver keeps their replies, and drops a reply once its turn is no longer here.
#[derive(Default)]
pub struct EndedTurns(VecDeque<Ended>);

impl EndedTurns {
    pub fn push(&mut self, ended: Ended) {
        self.make_room();
        self.0.push_back(ended);
    }

    /// Adds a turn without making it the latest, unless it is the only one.
    pub fn insert_earlier(&mut self, ended: Ended) {
        self.make_room();
        self.0.insert(self.0.len().saturating_sub(1), ended);
    }

    fn make_room(&mut self) {
        if self.0.len() == REMEMBERED_TURNS {
            self.0.pop_front();
        }
    }

    pub fn get(&self, turn: TurnId) -> Option<&Ended> {
        self.0.iter().find(|ended| ended.id == turn)
    }

    pub fn last(&self) -> Option<&Ended> {
        self.0.back()
    }
}
