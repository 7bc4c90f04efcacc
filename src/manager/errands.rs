//! Submissions that have yet to run their last hook, and threads for those that have no caller to run it.

use std::cell::Cell;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use crate::sync::{self, Mutex, thread};

sync::thread_local! {
    static IS_ERRAND: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
pub struct Errands(Mutex<(usize, Vec<Waker>)>);

/// Shutdown waits until this is dropped.
pub struct Unfinished(Arc<Errands>);

impl Errands {
    pub fn begin(self: &Arc<Self>) -> Unfinished {
        self.0.lock().0 += 1;
        Unfinished(Arc::clone(self))
    }

    pub async fn all_finished(&self) {
        poll_fn(|context| {
            let (count, waiters) = &mut *self.0.lock();
            if *count == 0 {
                return Poll::Ready(());
            }
            waiters.push(context.waker().clone());
            Poll::Pending
        })
        .await;
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        let waiters = {
            let (count, waiters) = &mut *self.0.0.lock();
            *count -= 1;
            if *count == 0 { std::mem::take(waiters) } else { Vec::new() }
        };
        waiters.into_iter().for_each(Waker::wake);
    }
}

/// Runs `work` on a short-lived thread: it may call a host's hook, which must never hold up the reactor.
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    let work = Arc::new(Mutex::new(Some(work)));
    let run = move || {
        let work = work.lock().take();
        work.into_iter().for_each(|work| work());
    };
    let on_thread = run.clone();
    let spawned = thread::Builder::new().name("ptyfence-errand".into()).spawn(move || {
        IS_ERRAND.set(true);
        on_thread();
    });
    if let Err(error) = spawned {
        // A hook that never ran would break a guarantee; one that runs here only delays others.
        tracing::warn!(%error, "no thread could be started for a submission's hooks");
        run();
    }
}

pub fn is_errand() -> bool {
    IS_ERRAND.get()
}
