//! Threads for work that may block and that no caller is waiting to run: hooks, queued prompts and files.
//!
//! A job never runs on the thread that hands it over, which may be the reactor. If no thread can start, the job waits
//! and a timer tries again. A thread ends as soon as it finds no job.

use std::cell::Cell;
use std::collections::{HashMap, VecDeque};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::SessionId;
use crate::sync::{self, Mutex, Reactor, thread};
use crate::transport::{Alarm, Wake, Watcher};

/// How long a job waits for a thread before another is started for it.
const RETRY: Duration = Duration::from_millis(20);
/// The most threads that one session's short jobs take, however many of them are stuck.
const THREADS_PER_SESSION: usize = 4;

sync::thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

pub fn is_worker_thread() -> bool {
    IS_WORKER.get()
}

pub struct Job {
    session: SessionId,
    is_short: bool,
    work: Box<dyn FnOnce() + Send>,
}

impl Job {
    /// Work that is expected to wait, and so gets a thread at once. A session has only a few such jobs at a time.
    pub fn long(session: &SessionId, work: impl FnOnce() + Send + 'static) -> Self {
        Self { session: session.clone(), is_short: false, work: Box::new(work) }
    }

    /// Work that is expected to return at once, and so shares a thread. It may come by the thousand.
    pub fn short(session: &SessionId, work: impl FnOnce() + Send + 'static) -> Self {
        Self { is_short: true, ..Self::long(session, work) }
    }
}

/// One session's share of the jobs.
#[derive(Default)]
struct Load {
    waiting_long: usize,
    waiting_short: usize,
    running_short: usize,
}

impl Load {
    fn can_run_short(&self) -> bool {
        self.waiting_short > 0 && self.running_short < THREADS_PER_SESSION
    }
}

#[derive(Default)]
struct Pool {
    long: VecDeque<Job>,
    short: VecDeque<Job>,
    loads: HashMap<SessionId, Load>,
    running_short: usize,
    /// Threads that have been started and have yet to look for a job.
    starting: usize,
    /// Whether the latest try to start a thread failed.
    lacks_threads: bool,
    alarm: Option<Box<dyn Alarm>>,
}

impl Pool {
    fn change_load(&mut self, session: &SessionId, change: impl FnOnce(&mut Load)) {
        let load = self.loads.entry(session.clone()).or_default();
        change(load);
        if load.waiting_long + load.waiting_short + load.running_short == 0 {
            self.loads.remove(session);
        }
    }

    fn can_run_short(&self) -> bool {
        self.loads.values().any(Load::can_run_short)
    }

    fn push(&mut self, job: Job) {
        if job.is_short {
            self.change_load(&job.session, |load| load.waiting_short += 1);
            self.short.push_back(job);
        } else {
            self.change_load(&job.session, |load| load.waiting_long += 1);
            self.long.push_back(job);
        }
    }

    fn take(&mut self) -> Option<Job> {
        if let Some(job) = self.long.pop_front() {
            self.change_load(&job.session, |load| load.waiting_long -= 1);
            return Some(job);
        }
        let at = self.short.iter().position(|job| self.loads[&job.session].can_run_short())?;
        let job = self.short.remove(at)?;
        self.running_short += 1;
        self.change_load(&job.session, |load| {
            load.waiting_short -= 1;
            load.running_short += 1;
        });
        Some(job)
    }

    /// Sets the timer if a job could run and no thread is on its way to take it.
    fn set_alarm(&self) {
        let is_uncovered = self.long.len() + usize::from(self.can_run_short()) > self.starting;
        if let Some(alarm) = self.alarm.as_ref().filter(|_| is_uncovered) {
            alarm.set(sync::now() + RETRY);
        }
    }
}

pub struct Workers {
    this: Weak<Self>,
    pool: Mutex<Pool>,
}

impl Workers {
    pub fn new() -> Arc<Self> {
        Arc::new_cyclic(|this| Self { this: this.clone(), pool: Mutex::new(Pool::default()) })
    }

    /// Takes a timer from `reactor`, unless it has one. Call it before a session can have jobs.
    pub fn connect(&self, reactor: &Reactor) -> io::Result<()> {
        let mut pool = self.pool.lock();
        if pool.alarm.is_none() {
            pool.alarm = Some(reactor.alarm(self.this.clone())?);
        }
        Ok(())
    }

    /// Does not block, and never drops the job.
    pub fn run(&self, job: Job) {
        self.pool.lock().push(job);
        self.start_threads(false);
    }

    /// How many of a session's jobs are waiting for a thread.
    pub fn backlog(&self, session: &SessionId) -> usize {
        self.pool.lock().loads.get(session).map_or(0, |load| load.waiting_long + load.waiting_short)
    }

    /// Whether jobs are waiting because no thread could start, so that the reactor's timer is still needed.
    pub fn is_starved(&self) -> bool {
        let pool = self.pool.lock();
        pool.lacks_threads && !(pool.long.is_empty() && pool.short.is_empty())
    }

    /// Starts a thread for each long job. Short jobs get one if none is running them, or if they are `overdue`.
    fn start_threads(&self, overdue: bool) {
        let count = {
            let mut pool = self.pool.lock();
            let for_short = (overdue || pool.running_short == 0) && pool.can_run_short();
            let count = (pool.long.len() + usize::from(for_short)).saturating_sub(pool.starting);
            pool.starting += count;
            count
        };
        let failure = (0..count).find_map(|started| self.start_thread().err().map(|error| (started, error)));
        let mut pool = self.pool.lock();
        match failure {
            Some((started, error)) => {
                pool.starting -= count - started;
                if !std::mem::replace(&mut pool.lacks_threads, true) {
                    tracing::warn!(%error, "no thread could be started, so hooks, queued prompts and files wait");
                }
            }
            None => pool.lacks_threads &= count == 0,
        }
        pool.set_alarm();
    }

    fn start_thread(&self) -> io::Result<()> {
        let workers = self.this.upgrade().ok_or(io::ErrorKind::NotFound)?;
        thread::Builder::new().name("ptyfence-worker".into()).spawn(move || workers.work()).map(drop)
    }

    fn work(&self) {
        IS_WORKER.set(true);
        let mut pool = self.pool.lock();
        pool.starting -= 1;
        while let Some(Job { session, is_short, work }) = pool.take() {
            pool.set_alarm();
            drop(pool);
            if catch_unwind(AssertUnwindSafe(work)).is_err() {
                tracing::error!(%session, "a job panicked");
            }
            pool = self.pool.lock();
            if is_short {
                pool.running_short -= 1;
                pool.change_load(&session, |load| load.running_short -= 1);
            }
        }
    }
}

impl Watcher for Workers {
    fn wake(&self, _: Wake) {
        self.start_threads(true);
    }
}
