//! Counts the submissions that have yet to run their last hook, so that a shutdown can wait for them.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use crate::sync::Mutex;

#[derive(Default)]
pub struct Outstanding(Mutex<(usize, Vec<Waker>)>);

/// Counts as one outstanding submission until it is dropped.
pub struct OutstandingGuard(Arc<Outstanding>);

impl Outstanding {
    pub fn begin(self: &Arc<Self>) -> OutstandingGuard {
        self.0.lock().0 += 1;
        OutstandingGuard(Arc::clone(self))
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

impl Drop for OutstandingGuard {
    fn drop(&mut self) {
        let waiters = {
            let (count, waiters) = &mut *self.0.0.lock();
            *count -= 1;
            if *count == 0 { std::mem::take(waiters) } else { Vec::new() }
        };
        waiters.into_iter().for_each(Waker::wake);
    }
}
