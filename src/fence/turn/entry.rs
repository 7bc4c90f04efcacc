//! What started a turn. The start decides how early a recorded exchange may have begun and still be the turn's.

use super::records::{Known, Records};
use crate::Digest;
use crate::timestamp::Timestamp;

/// An Enter that may begin a turn.
#[derive(Clone, Copy)]
pub struct Entry {
    pub pressed: Timestamp,
    /// The [`prompt_digest`](crate::Profile::prompt_digest) of the entered text,
    /// if the library sent that text to the model.
    pub prose: Option<Digest>,
}

#[derive(Clone, Copy)]
pub enum Start {
    Entered(Entry),
    /// No Enter explains the work, which was first seen a little after `recent`. `floor` is the end of the turn before,
    /// or the program's start; an adopted program has none.
    Unasked {
        floor: Option<Timestamp>,
        recent: Timestamp,
    },
}

impl Start {
    pub fn prose(&self) -> Option<Digest> {
        match self {
            Self::Entered(entry) => entry.prose,
            Self::Unasked { .. } => None,
        }
    }

    /// Whether `known` began at a time that lets it be this turn's first exchange.
    pub fn admits(&self, known: &Known, records: &Records) -> bool {
        match *self {
            Self::Entered(entry) => known.is_after(entry.pressed),
            Self::Unasked { floor, recent } => {
                floor.is_none_or(|floor| known.is_after(floor))
                    && records.is_latest_of_its_conversation(&known.exchange)
                    && (known.exchange.end.is_none() || known.is_after(recent))
            }
        }
    }
}
