//! Threads that know when all of them are parked.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use shuttle::sync::Condvar;

use super::{ELAPSED, Mutex, elapsed};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Awake,
    Unparked,
    Parked { until: Option<Duration> },
    Ended,
}

type Threads = Vec<(State, Arc<Condvar>)>;

std::thread_local! {
    static THREADS: RefCell<Option<Arc<Mutex<Threads>>>> = const { RefCell::new(None) };
}

shuttle::thread_local!(static CURRENT: Cell<usize> = Cell::new(0));

fn threads() -> Arc<Mutex<Threads>> {
    THREADS.with_borrow(Clone::clone).expect("in a unit test the manager runs only under `interleavings::explore`")
}

/// Runs one execution, and returns when all of its threads have ended.
pub fn run_to_end(main: impl FnOnce()) {
    ELAPSED.set(Duration::ZERO);
    THREADS.set(Some(Arc::new(Mutex::new(vec![(State::Awake, Arc::default())]))));
    main();
    while threads().lock()[1..].iter().any(|thread| thread.0 != State::Ended) {
        assert!(elapsed() < Duration::from_secs(600), "a thread has outlived the test");
        sleep(Duration::from_secs(10));
    }
    THREADS.take();
}

fn pass_time_if_all_are_parked(threads: &mut Threads) {
    let mut first = None;
    for (state, _) in threads.iter() {
        match *state {
            State::Awake | State::Unparked => return,
            State::Parked { until } => first = first.into_iter().chain(until).min(),
            State::Ended => {}
        }
    }
    ELAPSED.set(first.expect("lost wake-up: every thread is parked for good"));
    for (state, bell) in threads.iter_mut().filter(|thread| thread.0 == State::Parked { until: first }) {
        *state = State::Unparked;
        bell.notify_one();
    }
}

#[derive(Clone)]
pub struct Thread(usize);

impl Thread {
    pub fn unpark(&self) {
        let threads = threads();
        let (state, bell) = &mut threads.lock()[self.0];
        if *state != State::Ended {
            *state = State::Unparked;
            bell.notify_one();
        }
    }
}

pub fn current() -> Thread {
    Thread(CURRENT.with(Cell::get))
}

fn park_until(until: Option<Duration>) {
    let (threads, Thread(own)) = (threads(), current());
    let mut threads = threads.lock();
    if threads[own].0 == State::Awake {
        threads[own].0 = State::Parked { until };
        pass_time_if_all_are_parked(&mut threads);
    }
    let bell = Arc::clone(&threads[own].1);
    bell.wait_while(threads, |threads| threads[own].0 != State::Unparked).unwrap()[own].0 = State::Awake;
}

/// A plain point at which `shuttle` may switch. Its own yield would skew the PCT schedules.
pub fn yield_now() {
    shuttle::thread::sleep(Duration::ZERO);
}

pub fn park() {
    park_until(None);
}

/// Some time always passes, as on a real clock.
pub fn park_timeout(time: Duration) {
    park_until(Some(elapsed() + time + Duration::from_nanos(1)));
}

pub fn sleep(time: Duration) {
    let until = elapsed() + time;
    while elapsed() < until {
        park_timeout(until - elapsed());
    }
}

pub struct Builder;

impl Builder {
    pub fn new() -> Self {
        Self
    }

    pub fn name(self, _: String) -> Self {
        self
    }

    pub fn spawn<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> std::io::Result<JoinHandle<T>> {
        Ok(spawn(work))
    }
}

pub struct JoinHandle<T> {
    pub thread: Thread,
    /// The result, and the thread that waits for it.
    end: Arc<std::sync::Mutex<(Option<T>, Option<Thread>)>>,
}

impl<T> JoinHandle<T> {
    pub fn join(self) -> T {
        loop {
            let (result, _) = std::mem::replace(&mut *self.end.lock().unwrap(), (None, Some(current())));
            match result {
                Some(result) => return result,
                None => park(),
            }
        }
    }
}

pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let (threads, end) = (threads(), Arc::new(std::sync::Mutex::new((None, None::<Thread>))));
    let index = {
        let mut threads = threads.lock();
        threads.push((State::Awake, Arc::default()));
        threads.len() - 1
    };
    let slot = Arc::clone(&end);
    shuttle::thread::spawn(move || {
        CURRENT.with(|current| current.set(index));
        let result = work();
        let (_, joiner) = std::mem::replace(&mut *slot.lock().unwrap(), (Some(result), None));
        joiner.inspect(Thread::unpark);
        let mut threads = threads.lock();
        threads[index].0 = State::Ended;
        pass_time_if_all_are_parked(&mut threads);
    });
    JoinHandle { thread: Thread(index), end }
}
