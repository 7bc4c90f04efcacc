//! Whether a prompt in the agent's transcript file is the one whose delivery was in doubt.
//!
//! A bookmark notes where the file stood before a submission's Enter. The next prompt after it is that submission's
//! only if no other input could have sent it, so this keeps the time of the first input after each bookmark.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use crate::transcript::{Bookmark, Exchange, Place};
use crate::{Digest, Proof};

const REMEMBERED_BOOKMARKS: usize = 64;
/// An agent that has not recorded a prompt this long after an Enter has not taken it from that Enter.
const LONGEST_DELAY: Duration = Duration::from_secs(30);
/// Where nobody knows what else was typed, only a prompt this close to the Enter counts as that Enter's.
const UNWATCHED_DELAY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct InputLog {
    /// The first input from this host.
    first: Option<SystemTime>,
    /// The time of each recent bookmark, and of the first input after its submission's.
    bookmarks: VecDeque<(SystemTime, Option<SystemTime>)>,
}

impl InputLog {
    pub fn note_input(&mut self, at: SystemTime) {
        self.first.get_or_insert(at);
        for (_, next_input) in self.bookmarks.iter_mut().rev().take_while(|(_, next_input)| next_input.is_none()) {
            *next_input = Some(at);
        }
    }

    /// `host` counts the hosts that had the runtime before this one. `None` if `place` is too long for the ledger.
    pub fn bookmark(&mut self, at: SystemTime, place: Option<Place>, host: u32, proof: Proof) -> Option<Bookmark> {
        if self.bookmarks.len() == REMEMBERED_BOOKMARKS {
            self.bookmarks.pop_front();
        }
        self.bookmarks.push_back((at, None));
        let fits = place.as_ref().is_none_or(Place::fits_a_record);
        fits.then_some(Bookmark { place, at, host, call_ended: false, proof })
    }

    /// Whether `next`, the first prompt after `bookmark`, is that submission's `prompt` and can be no other.
    ///
    /// `hosts_since` is how often the runtime has changed hosts since, or `None` if it is another runtime.
    pub fn proves(&self, bookmark: &Bookmark, hosts_since: Option<u32>, prompt: Digest, next: &Exchange) -> bool {
        let is_within = |delay| next.began.is_some_and(|began| began <= bookmark.at + delay);
        let later_input = match hosts_since {
            Some(0) => self.bookmarks.iter().find(|(at, _)| *at == bookmark.at).map(|(_, next_input)| *next_input),
            // The host before died during the call, so it wrote nothing more.
            Some(1) if !bookmark.call_ended => Some(self.first),
            _ => None,
        };
        next.has_prompt(prompt)
            && match later_input {
                Some(None) => next.began.is_none() || is_within(LONGEST_DELAY),
                Some(Some(input)) => next.began_before(input) && is_within(LONGEST_DELAY),
                None => is_within(UNWATCHED_DELAY),
            }
    }
}
