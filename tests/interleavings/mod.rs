//! The real manager and ledger under `shuttle`, compiled into the crate's unit tests: `cargo test --lib interleavings`.
//!
//! `INTERLEAVINGS` sets the schedules for each test and scheduler. They are seeded, so a failure repeats.

#[path = "../support/kit/editor.rs"]
mod editor;
mod races;
pub mod reactor;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, FailurePersistence, Runner};

use crate::sync::elapsed;
use crate::sync::thread::{self, JoinHandle};
use crate::{
    Delivery, Limits, Profile, Receipt, Result, SessionHandle, SessionManager, SessionSpec, Submission, WhenBusy,
};

const PATIENCE: Duration = Duration::from_secs(30);
/// The programs are healthy, so only a lost wake-up lets a race last as long as the shortest deadline.
const LONGEST_RACE: Duration = Duration::from_secs(4);
const STAGE_LIFETIME: Duration = Duration::from_secs(1);

/// One ready session.
#[derive(Clone)]
struct Host {
    manager: SessionManager,
    session: SessionHandle,
}

fn explore(race: fn(&Host)) {
    const SEED: u64 = 5;
    let schedules = std::env::var("INTERLEAVINGS").map_or(150, |count| count.parse().unwrap());
    LazyLock::force(&editor::PROFILE);
    let mut config = Config::new();
    (config.stack_size, config.failure_persistence) = (1 << 20, FailurePersistence::None);
    let execution = move || thread::run_to_end(|| Host::run(race));
    Runner::new(RandomScheduler::new_from_seed(SEED, schedules), config.clone()).run(execution);
    Runner::new(PctScheduler::new_from_seed(SEED, 5, schedules), config).run(execution);
}

impl Host {
    fn run(race: fn(&Host)) {
        reactor::PROGRAMS.take();
        let limits = Limits { stage_lifetime: STAGE_LIFETIME, subscriber_bytes: 600, ..Limits::default() };
        let manager = SessionManager::builder().limits(limits).build();
        let session = manager.spawn(spec()).unwrap();
        manager.wait_ready(&session, PATIENCE).unwrap();
        let host = Self { manager, session };
        race(&host);
        host.manager.shutdown().unwrap();
        assert!(elapsed() < LONGEST_RACE, "lost wake-up: something waited {:?}", elapsed());
        let programs = reactor::PROGRAMS.take();
        assert!(programs.iter().all(|program| program.lock().unwrap().exited), "a program has outlived shutdown");
    }

    fn spawn<T: Send + 'static>(
        &self,
        work: impl FnOnce(&SessionManager, &SessionHandle) -> T + Send + 'static,
    ) -> JoinHandle<T> {
        let host = self.clone();
        thread::spawn(move || work(&host.manager, &host.session))
    }

    fn submit(
        &self,
        text: &str,
        shape: impl FnOnce(Submission) -> Submission,
    ) -> (Tracked, JoinHandle<Result<Receipt>>) {
        let (tracked, submission) = Tracked::new(text);
        let submission = shape(submission);
        (tracked, self.spawn(|manager, session| manager.submit_guarded(session, submission)))
    }
}

fn spec() -> SessionSpec {
    SessionSpec::new("editor").env_clear().size(crate::Size::new(40, 6)).profile(editor::PROFILE.clone())
}

/// The lines that each program has taken, once it has had the time to read what was written.
fn lines() -> Vec<Vec<String>> {
    thread::sleep(Duration::from_millis(1));
    reactor::PROGRAMS.with_borrow(|all| all.iter().map(|program| program.lock().unwrap().lines.clone()).collect())
}

/// A submission's text, and how often its hooks have run.
struct Tracked {
    text: String,
    commits: Arc<AtomicUsize>,
    unwinds: Arc<AtomicUsize>,
}

impl Tracked {
    fn new(text: &str) -> (Self, Submission) {
        let tracked = Self { text: text.into(), commits: Arc::default(), unwinds: Arc::default() };
        let (commits, unwinds) = (Arc::clone(&tracked.commits), Arc::clone(&tracked.unwinds));
        let count = |runs: &AtomicUsize| {
            shuttle::thread::sleep(Duration::ZERO);
            runs.fetch_add(1, Ordering::Relaxed);
        };
        let submission = Submission::new(text)
            .when_busy(WhenBusy::Wait)
            .can_write(|| true)
            .before_first_write(move || {
                count(&commits);
                Ok(())
            })
            .on_not_submitted(move |_| count(&unwinds));
        (tracked, submission)
    }

    /// How often `before_first_write` and `on_not_submitted` have run.
    fn hooks(&self) -> (usize, usize) {
        (self.commits.load(Ordering::Relaxed), self.unwinds.load(Ordering::Relaxed))
    }

    /// Compares the result with what the programs took and with the hooks that ran.
    fn check(&self, result: &Result<Receipt>) {
        let taken: Vec<_> = lines().concat().into_iter().filter(|line| line.contains(&self.text)).collect();
        assert!(taken.iter().all(|line| *line == self.text), "merged: {taken:?}");
        let seen = (taken.len(), self.hooks());
        let agrees = match result.as_ref().map_err(crate::Error::delivery) {
            Ok(_) => seen == (1, (1, 0)),
            Err(Delivery::Unknown) => matches!(seen, (0 | 1, (1, 0))),
            Err(_) => matches!(seen, (0, (0 | 1, 1))),
        };
        assert!(agrees, "{result:?}, but (lines, (commits, unwinds)) is {seen:?}");
    }
}
