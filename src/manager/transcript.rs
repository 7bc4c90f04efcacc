//! Starts and retires the follower of a session's transcript files.

use std::sync::Arc;
use std::time::Instant;

use super::follower::Follower;
use super::session::State;
use crate::fence::Pace;
use crate::transcript::{Subject, TranscriptReader, Update};

impl State {
    /// A reader of this runtime's files, which has opened nothing yet.
    pub fn transcript_reader(&self) -> Option<TranscriptReader> {
        let given = self.given.as_ref().map(|file| file.path().to_owned());
        let subject = Subject { pid: self.link.as_ref()?.pid()?, launch: self.launch.clone(), given };
        let reader = || TranscriptReader::new(self.core.profile(), subject, self.core.limits().reply_bytes);
        self.core.reads_transcript().then(reader)
    }

    /// The runtime's follower, which is made on first use. `None` if the runtime has no file to read.
    pub fn follower(&mut self, now: Instant) -> Option<Arc<Follower>> {
        if self.follower.is_none() && self.core.reads_transcript() {
            self.follower = self.transcript_reader().map(|it| Arc::new(Follower::new(self.session.clone(), it, now)));
        }
        self.follower.clone()
    }

    pub fn read_transcript(&mut self, now: Instant, pace: Pace) {
        match self.follower(now) {
            Some(follower) => self.defer(follower.read_soon(&self.id, pace)),
            None => self.core.transcript_read(now, now, Update::default()),
        }
    }

    pub fn retire_follower(&mut self) {
        let job = self.follower.take().and_then(|follower| follower.retire(&self.id));
        self.defer(job);
    }
}
