//! `SessionManager` itself, and how one is set up.

use std::fmt;
use std::sync::Arc;

use super::faults::FaultHook;
use super::resources::Resources;
use super::shared::{Shared, WrapLink};
use crate::ledger::MemoryLedger;
#[cfg(feature = "__internals")]
use crate::transport::Link;
use crate::{Ledger, Limits, Profile, Profiles, Result, SessionHandle, SessionId, SessionSpec};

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
    pub(super) shared: Arc<Shared>,
    _owner: Arc<ShutdownOnDrop>,
}

/// Sets up a [`SessionManager`].
#[must_use]
pub struct ManagerBuilder {
    limits: Limits,
    ledger: Box<dyn Ledger>,
    profiles: Profiles,
    reactors: usize,
    wrap_link: WrapLink,
    fault_hook: Option<FaultHook>,
}

struct ShutdownOnDrop(Arc<Shared>);

impl Drop for ShutdownOnDrop {
    fn drop(&mut self) {
        if let Err(error) = self.0.shutdown() {
            tracing::warn!(%error, "a program or a hook outlived its manager");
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

    /// Has `profiles` read each program that is spawned with no profile of its own, or is followed.
    pub fn profiles(self, profiles: Profiles) -> Self {
        Self { profiles, ..self }
    }

    /// Shares the sessions out in turn among `count` reactors, from 1, the default, to 1,024.
    ///
    /// One reactor takes in as much output as one core can. More help only where several programs print that fast.
    pub fn reactors(self, count: usize) -> Self {
        Self { reactors: count.clamp(1, 1024), ..self }
    }

    /// Puts `wrap` around each runtime's link, so that a test can inject faults and see every byte.
    #[cfg(feature = "__internals")]
    #[doc(hidden)]
    pub fn wrap_links(self, wrap: impl Fn(Box<dyn Link>) -> Box<dyn Link> + Send + Sync + 'static) -> Self {
        Self { wrap_link: Box::new(wrap), ..self }
    }

    /// Calls `hook` with a session and a point's name just before that point, so that a test can panic or block there.
    ///
    /// The profile's reader has the points `read`, `wrote`, `reply`, `feed` and `begin_turn`. A write of a recording
    /// is `recording`.
    #[cfg(feature = "__internals")]
    #[doc(hidden)]
    pub fn at_fault_points(self, hook: impl Fn(&SessionId, &str) + Send + Sync + 'static) -> Self {
        Self { fault_hook: Some(Arc::new(hook)), ..self }
    }

    /// Makes the manager. A reactor's thread starts with its first session.
    pub fn build(self) -> SessionManager {
        let resources = Resources::new(self.limits, self.ledger, self.fault_hook);
        let shared = Arc::new(Shared::new(resources, self.profiles, self.wrap_link, self.reactors));
        SessionManager { _owner: Arc::new(ShutdownOnDrop(Arc::clone(&shared))), shared }
    }
}

impl SessionManager {
    /// A manager with the default [`Limits`] and its ledger in memory.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Sets up a manager with other limits, another ledger or more profiles.
    pub fn builder() -> ManagerBuilder {
        ManagerBuilder {
            limits: Limits::default(),
            ledger: Box::new(MemoryLedger::default()),
            profiles: Profiles::default(),
            reactors: 1,
            wrap_link: Box::new(|link| link),
            fault_hook: None,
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

    pub(crate) fn profile_for(&self, spec: &SessionSpec) -> Profile {
        spec.chosen_profile(&self.shared.profiles)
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
