//! Cancelling a submission from another thread.

use std::fmt;
use std::sync::{Arc, Weak};

use super::session::Session;
use crate::fence::Op;
use crate::sync::Mutex;

#[derive(Default)]
struct Targets {
    cancelled: bool,
    ops: Vec<(Weak<Session>, Op)>,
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

/// Ties an operation to a token until it is dropped.
pub struct Tie {
    token: CancelToken,
    target: (Weak<Session>, Op),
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
                session.with(|state, now| state.core.cancel(now, op));
            }
        }
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.lock().cancelled
    }

    /// `None` if it is cancelled already. Called under the session's lock, so that no cancel slips between.
    pub(super) fn tie(&self, session: &Weak<Session>, op: Op) -> Option<Tie> {
        let mut targets = self.0.lock();
        (!targets.cancelled).then(|| {
            targets.ops.push((session.clone(), op));
            Tie { token: self.clone(), target: (session.clone(), op) }
        })
    }
}

impl Drop for Tie {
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
