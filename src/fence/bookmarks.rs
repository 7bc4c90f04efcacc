//! Bookmarks, and what else was typed after each, so that a later prompt in the file can be told from theirs.

use std::collections::VecDeque;
use std::time::{Duration, Instant, SystemTime};

use super::{Core, Op};
use crate::transcript::{Bookmark, Exchange, Place};
use crate::{Digest, RuntimeId};

const REMEMBERED_BOOKMARKS: usize = 64;
/// An agent that has not recorded a prompt by now has not taken it from that Enter.
const LONGEST_DELAY: Duration = Duration::from_secs(30);
/// Where nobody knows what else was typed, only a prompt this close to the Enter is its own.
const UNWATCHED_DELAY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct InputLog {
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

    fn note_bookmark(&mut self, at: SystemTime) {
        self.bookmarks.drain(..self.bookmarks.len().saturating_sub(REMEMBERED_BOOKMARKS - 1));
        self.bookmarks.push_back((at, None));
    }
}

/// What is known of the input that followed a bookmark's Enter.
enum LaterInput {
    None,
    Since(SystemTime),
    Unwatched,
}

impl Core {
    /// Where the transcript file stands before the Enter of `op`, if the next prompt in it has to be that one's.
    ///
    /// `host` counts the hosts that had the runtime before this one.
    pub fn bookmark(&mut self, now: Instant, op: Op, host: u32) -> Option<Bookmark> {
        self.set_time(now);
        let submission = self.slot.current().filter(|it| it.op() == op && self.reads_transcript())?;
        let (proof, at) = (submission.proof_of_sole_prompt()?, self.situation.seen.now.wall);
        self.input_log.note_bookmark(at);
        let place = self.situation.turns.records().place();
        place.as_ref().is_none_or(Place::fits_a_record).then_some(Bookmark {
            place,
            at,
            host,
            call_ended: false,
            proof,
        })
    }

    /// Whether `next`, the first prompt after a bookmark of `runtime`, is that submission and can be no other.
    pub fn is_bookmarked(
        &self,
        host: u32,
        (runtime, bookmark): (RuntimeId, &Bookmark),
        prompt: Digest,
        next: &Exchange,
    ) -> bool {
        let is_within = |delay| next.began.is_some_and(|began| began <= bookmark.at + delay);
        next.has_prompt(prompt)
            && match self.input_after(host, runtime, bookmark) {
                LaterInput::None => next.began.is_none() || is_within(LONGEST_DELAY),
                LaterInput::Since(input) => next.began_before(input) && is_within(LONGEST_DELAY),
                LaterInput::Unwatched => is_within(UNWATCHED_DELAY),
            }
    }

    fn input_after(&self, host: u32, runtime: RuntimeId, bookmark: &Bookmark) -> LaterInput {
        let log = &self.input_log;
        let watched = match host.checked_sub(bookmark.host).filter(|_| runtime == self.situation.fence.runtime()) {
            Some(0) => log.bookmarks.iter().find(|(at, _)| *at == bookmark.at).map(|(_, next_input)| *next_input),
            Some(1) if !bookmark.call_ended => Some(log.first),
            _ => None,
        };
        watched.map_or(LaterInput::Unwatched, |input| input.map_or(LaterInput::None, LaterInput::Since))
    }
}
