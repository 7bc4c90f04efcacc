//! The public calls. Each takes a session's lock, steps the fence and carries out its actions; hooks run unlocked.
//!
//! A call that waits is written once, as a future. The blocking form parks its thread on that future.

mod call;
mod cancel;
mod claim;
mod connections;
mod control;
mod driver;
mod errands;
mod executor;
mod follower;
#[cfg(feature = "async")]
mod futures;
#[cfg(all(unix, feature = "tmux"))]
mod held;
mod input;
mod lifecycle;
mod observe;
mod queue;
mod recovery;
mod session;
mod spec;
mod submission;
mod submit;
mod subscription;
mod view;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Instant;

pub use cancel::CancelToken;
pub use connections::{Attachment, Connection};
#[cfg(feature = "async")]
pub use futures::AsyncManager;
pub use input::{Input, WriteTicket};
pub use queue::{Queued, Ticket};
use session::Session;
pub use spec::SessionSpec;
pub use submission::Submission;
pub use subscription::Subscription;

use crate::fence::later;
use crate::ledger::{Keys, MemoryLedger};
use crate::sync::{Mutex, Reactor};
use crate::transport::Link;
use crate::{Delivery, Error, Ledger, Limits, Result, SessionHandle, SessionId};

/// Runs programs, and guards what a person and automation type into them.
///
/// Clones share the same sessions. Dropping the last one is [`shutdown`](Self::shutdown), and blocks like it.
///
/// Every call that names a session first fails with `Closing`, `SessionNotFound` or `StaleRuntime`, in that order.
///
/// ```
/// use std::time::Duration;
/// use ptyfence::{SessionManager, SessionSpec};
///
/// let manager = SessionManager::new();
/// let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
/// manager.wait_ready(&shell, Duration::from_secs(30))?;
/// let receipt = manager.submit_guarded(&shell, "echo $((6 * 7))")?;
/// let turn = manager.wait_turn(&shell, receipt.turn, Duration::from_secs(30))?;
/// assert_eq!(*turn.reply.text, "42");
/// # Ok::<(), ptyfence::Error>(())
/// ```
#[derive(Clone)]
pub struct SessionManager {
    shared: Arc<Shared>,
    _owner: Arc<ShutdownOnDrop>,
}

/// Sets up a [`SessionManager`].
#[must_use]
pub struct ManagerBuilder {
    limits: Limits,
    ledger: Box<dyn Ledger>,
    wrap_link: WrapLink,
}

type WrapLink = Box<dyn Fn(Box<dyn Link>) -> Box<dyn Link> + Send + Sync>;

/// What a manager's calls share. Unlike a [`SessionManager`], holding it does not keep the sessions running.
struct Shared {
    limits: Arc<Limits>,
    reactor: Reactor,
    /// Never held while a session's lock is waited for.
    registry: Mutex<Registry>,
    keys: Arc<Keys>,
    errands: Arc<errands::Errands>,
    staged: AtomicUsize,
    wrap_link: WrapLink,
}

#[derive(Default)]
struct Registry {
    closing: bool,
    sessions: BTreeMap<SessionId, Arc<Session>>,
}

struct ShutdownOnDrop(Arc<Shared>);

impl Drop for ShutdownOnDrop {
    fn drop(&mut self) {
        if let Err(error) = self.0.shutdown() {
            tracing::warn!(%error, "a program outlived its manager");
        }
    }
}

impl ManagerBuilder {
    /// Sets the caps and deadlines.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Keeps idempotency keys in `ledger` instead of in memory.
    pub fn ledger(self, ledger: impl Ledger) -> Self {
        Self { ledger: Box::new(ledger), ..self }
    }

    /// Puts `wrap` around each runtime's link, so that a test can inject faults and see every byte.
    #[cfg(feature = "__internals")]
    #[doc(hidden)]
    pub fn wrap_links(self, wrap: impl Fn(Box<dyn Link>) -> Box<dyn Link> + Send + Sync + 'static) -> Self {
        Self { wrap_link: Box::new(wrap), ..self }
    }

    /// Makes the manager. Its one thread starts with its first session.
    pub fn build(self) -> SessionManager {
        let shared = Arc::new(Shared {
            keys: Arc::new(Keys::new(self.ledger, self.limits.key_lifetime)),
            limits: Arc::new(self.limits),
            reactor: Reactor::default(),
            registry: Mutex::new(Registry::default()),
            errands: Arc::default(),
            staged: AtomicUsize::new(0),
            wrap_link: self.wrap_link,
        });
        SessionManager { _owner: Arc::new(ShutdownOnDrop(Arc::clone(&shared))), shared }
    }
}

impl SessionManager {
    /// A manager with the default [`Limits`] and its ledger in memory.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Sets up a manager with other limits or another ledger.
    pub fn builder() -> ManagerBuilder {
        ManagerBuilder {
            limits: Limits::default(),
            ledger: Box::new(MemoryLedger::default()),
            wrap_link: Box::new(|link| link),
        }
    }

    /// Every session with its present runtime, ended ones too, by name. Does not block.
    pub fn sessions(&self) -> Vec<SessionHandle> {
        self.shared.all_sessions().iter().map(|session| session.handle()).collect()
    }

    /// The handle of a session's present runtime. Does not block.
    pub fn handle(&self, session: &SessionId) -> Result<SessionHandle> {
        Ok(self.shared.session(session)?.handle())
    }
}

impl Shared {
    fn session(&self, id: &SessionId) -> Result<Arc<Session>> {
        let registry = self.registry.lock();
        if registry.closing {
            return Err(Error::Closing { delivery: Delivery::NotWritten });
        }
        registry.sessions.get(id).cloned().ok_or_else(|| Error::SessionNotFound { session: id.clone() })
    }

    fn all_sessions(&self) -> Vec<Arc<Session>> {
        self.registry.lock().sessions.values().cloned().collect()
    }

    fn deadline(&self, now: Instant, timeout: Option<std::time::Duration>) -> Instant {
        later(now, timeout.unwrap_or(self.limits.call_timeout))
    }
}

impl Default for SessionManager {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for SessionManager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionManager").finish_non_exhaustive()
    }
}

impl fmt::Debug for ManagerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ManagerBuilder").field("limits", &self.limits).finish_non_exhaustive()
    }
}
