//! Reads one runtime's transcript files on a thread of its own, which lives only while the fence wants them read.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::workers::Job;
use crate::SessionId;
use crate::fence::Pace;
use crate::transcript::{FollowedConversation, TranscriptReader, Update};

/// How long the thread stays after a turn, since the next one often follows at once.
const LINGER: Duration = Duration::from_millis(500);
/// A search lists folders, so one that finds nothing is repeated ever more slowly.
const FIRST_SEARCH_PAUSE: Duration = Duration::from_millis(15);
const LONGEST_SEARCH_PAUSE: Duration = Duration::from_secs(1);

/// A session, as its follower sees it.
pub trait TranscriptSink: Send + Sync {
    /// Takes the result of a read that began at `read_at`. The session may have retired `from` since.
    fn transcript_read(&self, from: &Follower, read_at: Instant, update: Update);
}

#[derive(Default)]
struct Requests {
    pace: Pace,
    /// Whether the fence waits for an answer, even if nothing is new.
    is_asked: bool,
    is_retired: bool,
    has_thread: bool,
}

struct Files {
    reader: TranscriptReader,
    conversations: Vec<FollowedConversation>,
    searched_at: Instant,
    search_pause: Duration,
}

pub struct Follower {
    session: Weak<dyn TranscriptSink>,
    /// Locked before the session, and held until a read is delivered, so that reads arrive in order.
    files: Mutex<Option<Files>>,
    requests: Mutex<Requests>,
    new_request: Condvar,
}

impl Follower {
    pub fn new(session: Weak<dyn TranscriptSink>, reader: TranscriptReader, now: Instant) -> Self {
        let files = Files { reader, conversations: Vec::new(), searched_at: now, search_pause: FIRST_SEARCH_PAUSE };
        Self { session, files: Mutex::new(Some(files)), requests: Mutex::default(), new_request: Condvar::new() }
    }

    /// Asks for a read now, and for more at `pace`.
    pub fn read_soon(self: &Arc<Self>, session: &SessionId, pace: Pace) -> Option<Job> {
        self.request(session, |requests| (requests.pace, requests.is_asked) = (pace, true))
    }

    /// Ends the reading. The follower's own thread closes the files, so that no session's lock is held meanwhile.
    pub fn retire(self: &Arc<Self>, session: &SessionId) -> Option<Job> {
        self.request(session, |requests| requests.is_retired = true)
    }

    /// Gives the job that serves the requests, unless one is running already.
    fn request(self: &Arc<Self>, session: &SessionId, change: impl FnOnce(&mut Requests)) -> Option<Job> {
        let mut requests = self.requests.lock();
        change(&mut requests);
        self.new_request.notify_one();
        let follower = (!std::mem::replace(&mut requests.has_thread, true)).then(|| Arc::clone(self))?;
        Some(Job::long(session, move || follower.run()))
    }

    fn run(&self) {
        loop {
            let mut requests = self.requests.lock();
            if !requests.is_asked && !requests.is_retired {
                let pause = requests.pace.every.unwrap_or(LINGER);
                self.new_request.wait_for(&mut requests, pause);
            }
            let (is_asked, pace) = (std::mem::take(&mut requests.is_asked), requests.pace);
            if requests.is_retired || self.session.strong_count() == 0 {
                drop(requests);
                *self.files.lock() = None;
                return;
            }
            if !is_asked && pace.every.is_none() {
                requests.has_thread = false;
                return;
            }
            drop(requests);
            self.read(is_asked, pace);
        }
    }

    /// Brings the fence up to date, on the caller's thread, which holds no lock.
    pub fn read_now(&self) {
        self.read(true, Pace::default());
    }

    fn read(&self, is_asked: bool, pace: Pace) {
        let mut files = self.files.lock();
        let Some(files) = files.as_mut() else { return };
        let now = Instant::now();
        if is_asked || (pace.searches && now >= files.searched_at + files.search_pause) {
            let slower = (files.search_pause * 5 / 4).min(LONGEST_SEARCH_PAUSE);
            (files.searched_at, files.search_pause) = (now, if is_asked { FIRST_SEARCH_PAUSE } else { slower });
            files.reader.search();
        }
        if is_asked && pace.seeks_hooks {
            files.reader.look_for_hooks();
        }
        let update = files.reader.read();
        if is_asked || !update.exchanges.is_empty() || update.conversations != files.conversations {
            files.conversations.clone_from(&update.conversations);
            self.session.upgrade().inspect(|session| session.transcript_read(self, now, update));
        }
    }
}
