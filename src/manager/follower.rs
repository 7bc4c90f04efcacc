//! Reads one runtime's transcript files on a thread of its own, which lives only while the fence wants news.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::session::{Deferred, Session, State};
use crate::fence::Pace;
use crate::transcript::{FollowedConversation, Subject, TranscriptReader, Update};

/// The next turn often follows at once, and then finds the thread still there.
const LINGER: Duration = Duration::from_millis(500);
/// A search lists folders, so one that finds nothing is repeated ever more slowly.
const FIRST_SEARCH_PAUSE: Duration = Duration::from_millis(15);
const LONGEST_SEARCH_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Orders {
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
    session: Weak<Session>,
    /// Taken before the session's lock, and held until a read is delivered, so that reads arrive in order.
    files: Mutex<Option<Files>>,
    orders: Mutex<Orders>,
    new_orders: Condvar,
}

impl Follower {
    fn new(session: Weak<Session>, reader: TranscriptReader, now: Instant) -> Self {
        let files = Files { reader, conversations: Vec::new(), searched_at: now, search_pause: FIRST_SEARCH_PAUSE };
        Self { session, files: Mutex::new(Some(files)), orders: Mutex::default(), new_orders: Condvar::new() }
    }

    /// Gives the start of a thread, if none is there to take the orders.
    fn order(self: &Arc<Self>, change: impl FnOnce(&mut Orders)) -> Option<Deferred> {
        let mut orders = self.orders.lock();
        change(&mut orders);
        self.new_orders.notify_one();
        (!std::mem::replace(&mut orders.has_thread, true)).then(|| Deferred::Follow(Arc::clone(self)))
    }

    pub fn start(self: Arc<Self>) {
        let follower = Arc::clone(&self);
        if let Err(error) = std::thread::Builder::new().name("ptyfence-transcript".into()).spawn(move || follower.run())
        {
            tracing::warn!(%error, "no thread could be started to read a transcript file");
            self.orders.lock().has_thread = false;
            self.deliver(Instant::now(), Update::default());
        }
    }

    fn run(&self) {
        loop {
            let mut orders = self.orders.lock();
            if !orders.is_asked && !orders.is_retired {
                let pause = orders.pace.every.unwrap_or(LINGER);
                self.new_orders.wait_for(&mut orders, pause);
            }
            let (is_asked, pace) = (std::mem::take(&mut orders.is_asked), orders.pace);
            if orders.is_retired || self.session.strong_count() == 0 {
                drop(orders);
                *self.files.lock() = None;
                return;
            }
            if !is_asked && pace.every.is_none() {
                orders.has_thread = false;
                return;
            }
            drop(orders);
            self.read(is_asked, pace.searches);
        }
    }

    /// Brings the fence up to date, on the caller's thread, which holds no lock.
    pub fn read_now(&self) {
        self.read(true, false);
    }

    fn read(&self, is_asked: bool, searches: bool) {
        let mut files = self.files.lock();
        let Some(files) = files.as_mut() else { return };
        let now = Instant::now();
        if is_asked || (searches && now >= files.searched_at + files.search_pause) {
            let slower = (files.search_pause * 5 / 4).min(LONGEST_SEARCH_PAUSE);
            (files.searched_at, files.search_pause) = (now, if is_asked { FIRST_SEARCH_PAUSE } else { slower });
            files.reader.search();
        }
        let update = files.reader.read();
        if is_asked || !update.exchanges.is_empty() || update.conversations != files.conversations {
            files.conversations.clone_from(&update.conversations);
            self.deliver(now, update);
        }
    }

    fn deliver(&self, read_at: Instant, update: Update) {
        let Some(session) = self.session.upgrade() else { return };
        session.with(|state, now| {
            if state.follower.as_deref().is_some_and(|current| std::ptr::eq(current, self)) {
                state.core.transcript_read(now, read_at, update);
            }
        });
    }
}

impl State {
    /// A reader of this runtime's files, which has opened nothing yet.
    pub fn transcript_reader(&self) -> Option<TranscriptReader> {
        let given = self.given.as_ref().map(|file| file.path().to_owned());
        let subject = Subject { pid: self.link.as_ref()?.pid()?, launch: self.launch.clone(), given };
        let reader = || TranscriptReader::new(self.core.profile(), subject, self.core.limits().reply_bytes);
        self.core.reads_transcript().then(reader)
    }

    /// `None` if the runtime has no file to read.
    pub fn follower(&mut self, now: Instant) -> Option<Arc<Follower>> {
        if self.follower.is_none() && self.core.reads_transcript() {
            self.follower = self.transcript_reader().map(|it| Arc::new(Follower::new(self.session.clone(), it, now)));
        }
        self.follower.clone()
    }

    pub fn read_transcript(&mut self, now: Instant, pace: Pace) {
        match self.follower(now) {
            Some(follower) => self.deferred.extend(follower.order(|it| (it.pace, it.is_asked) = (pace, true))),
            None => self.core.transcript_read(now, now, Update::default()),
        }
    }

    /// Its thread closes the files, so that no lock is held meanwhile.
    pub fn retire_follower(&mut self) {
        self.deferred.extend(self.follower.take().and_then(|follower| follower.order(|it| it.is_retired = true)));
    }
}
