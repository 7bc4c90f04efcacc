//! Cancelling a submission from another thread.

use std::fmt;
use std::sync::{Arc, Weak};

use crate::fence::Op;
use crate::sync::Mutex;

/// A session, as a token sees it.
pub trait Cancellable: Send + Sync {
    fn cancel(&self, op: Op);
}

#[derive(Default)]
struct Targets {
    cancelled: bool,
    ops: Vec<(Weak<dyn Cancellable>, Op)>,
}

/// Cancels the submissions that were given it. Clones are the same token.
///
/// ```
/// use ptyfence::{CancelToken, Error, SessionManager, SessionSpec, Submission};
///
/// let manager = SessionManager::new();
/// let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
/// let token = CancelToken::new();
/// token.cancel();
/// let result = manager.submit_guarded(&shell, Submission::new("make").cancel_token(&token));
/// assert!(matches!(result, Err(Error::Cancelled { .. })));
/// # Ok::<(), ptyfence::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct CancelToken(Arc<Mutex<Targets>>);

/// Lets a token cancel one operation, until this is dropped.
pub struct Registration {
    token: CancelToken,
    target: (Weak<dyn Cancellable>, Op),
}

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Once this returns, no Enter is pressed for the token's submissions. Does not block.
    ///
    /// Each fails with `Cancelled` when its text is withdrawn. One whose Enter is out gets its true outcome.
    /// A queued one fails when its turn comes; `cancel_queued` removes it at once.
    pub fn cancel(&self) {
        let ops = {
            let mut targets = self.0.lock();
            targets.cancelled = true;
            targets.ops.clone()
        };
        for (session, op) in ops {
            if let Some(session) = session.upgrade() {
                session.cancel(op);
            }
        }
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.lock().cancelled
    }

    /// `None` if the token is cancelled already. Call it under the session's lock, so that no cancel is missed.
    pub(super) fn register(&self, session: &Weak<dyn Cancellable>, op: Op) -> Option<Registration> {
        let mut targets = self.0.lock();
        (!targets.cancelled).then(|| {
            targets.ops.push((session.clone(), op));
            Registration { token: self.clone(), target: (session.clone(), op) }
        })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let (own_session, own_op) = &self.target;
        self.token.0.lock().ops.retain(|(session, op)| op != own_op || !session.ptr_eq(own_session));
    }
}

impl fmt::Debug for CancelToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CancelToken").field("cancelled", &self.is_cancelled()).finish()
    }
}
