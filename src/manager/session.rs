//! One session: the state behind its lock.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Instant, SystemTime};

use super::deferred::Deferred;
use super::dialogs::PermissionPolicy;
use super::follower::Follower;
use super::following::Follow;
use super::inbox::Subscribers;
use super::output_waits::OutputWait;
use super::recording::RecordingFile;
use super::resources::Resources;
use super::script::Script;
use super::slot::Slot;
use super::spec::TransportKind;
use super::ticket::QueuedPrompt;
use super::view::View;
use super::workers::{Job, Workers};
use crate::fence::{Core, Op};
use crate::sync::{Mutex, MutexGuard};
use crate::transcript::GivenFile;
use crate::transport::{Alarm, Launch, Link};
use crate::{Profile, SessionHandle, SessionId, TicketId};

pub struct Session {
    pub id: SessionId,
    pub workers: Arc<Workers>,
    state: Mutex<State>,
}

pub struct State {
    pub id: SessionId,
    pub session: Weak<Session>,
    pub core: Core,
    pub view: View,
    pub transport: TransportKind,
    /// Which of the manager's reactors serves it.
    pub reactor: usize,
    pub launch: Launch,
    /// How many of the last arguments in `launch` only resume a conversation.
    pub resuming_arguments: usize,
    /// The profile that the next runtime starts with.
    pub profile: Profile,
    pub follow: Follow,
    pub loads_script: bool,
    pub script: Option<Script>,
    pub output_waits: Vec<OutputWait>,
    pub policy: Option<PermissionPolicy>,
    pub link: Option<Box<dyn Link>>,
    /// Whether the program is being ended, and its holder cannot be reached to do that.
    pub end_is_offline: bool,
    /// When the latest bookmark was made: by the wall clock, as it is stored, and by the monotonic one.
    pub last_bookmark: Option<(SystemTime, Instant)>,
    pub follower: Option<Arc<Follower>>,
    /// The transcript file whose path the program was given. It is removed with the session.
    pub given: Option<GivenFile>,
    /// How many hosts had this runtime before.
    pub earlier_hosts: u32,
    pub alarm: Option<Box<dyn Alarm>>,
    /// Whether the alarm is set for a deadline of the fence's.
    pub has_alarm: bool,
    pub slots: HashMap<Op, Slot>,
    pub subscribers: Subscribers,
    pub queued: HashMap<TicketId, QueuedPrompt>,
    pub deferred: Vec<Deferred>,
    /// Whether the session has left the manager, so that nothing may be started in it.
    pub removed: bool,
}

impl State {
    pub fn handle(&self) -> SessionHandle {
        SessionHandle::new(self.id.clone(), self.core.runtime())
    }

    pub fn recording_file(&self) -> Option<Arc<RecordingFile>> {
        self.view.recording.as_ref().map(|recording| Arc::clone(&recording.file))
    }

    /// Hands `job` to the workers once the lock is released.
    pub fn defer(&mut self, job: impl Into<Option<Job>>) {
        self.deferred.extend(job.into().map(Deferred::Run));
    }
}

impl Session {
    pub(super) fn new(
        resources: &Resources,
        id: SessionId,
        (core, view): (Core, View),
        transport: TransportKind,
        launch: Launch,
    ) -> Arc<Self> {
        Arc::new_cyclic(|session| Self {
            id: id.clone(),
            workers: Arc::clone(&resources.workers),
            state: Mutex::new(State {
                id,
                profile: core.profile().clone(),
                follow: Follow::default(),
                loads_script: true,
                script: None,
                output_waits: Vec::new(),
                session: session.clone(),
                core,
                view,
                transport,
                reactor: 0,
                launch,
                resuming_arguments: 0,
                policy: None,
                link: None,
                end_is_offline: false,
                last_bookmark: None,
                follower: None,
                given: None,
                earlier_hosts: 0,
                alarm: None,
                has_alarm: false,
                slots: HashMap::new(),
                subscribers: Subscribers::new(resources.limits.subscriber_bytes),
                queued: HashMap::new(),
                deferred: Vec::new(),
                removed: false,
            }),
        })
    }

    pub fn handle(&self) -> SessionHandle {
        self.peek(|state| state.handle())
    }

    /// The bare lock, for the driver. Whoever changes the fence under it must then run the fence.
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Holds the lock for something that leaves the fence alone.
    pub fn peek<T>(&self, look: impl FnOnce(&mut State) -> T) -> T {
        look(&mut self.state.lock())
    }
}
