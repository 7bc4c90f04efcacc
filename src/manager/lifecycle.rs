//! Starting and ending programs.

use std::io;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::call::{Call, Keep, unexpected};
use super::executor::{block_on, block_until};
use super::session::{Deferred, Session, State};
use super::spec::Carrier;
use super::view::View;
use super::{SessionManager, SessionSpec, Shared, claim, errands};
use crate::fence::{Core, Outcome, Setup, Want, later};
use crate::recording::Recorder;
use crate::transcript::GivenFile;
use crate::transport::{Link, Watcher};
use crate::{Delivery, Error, ExitStatus, Result, RuntimeId, SessionHandle, SessionId, ids, sync};

const CLOSING: Error = Error::Closing { delivery: Delivery::NotWritten };

fn spawn_failed(program: &std::ffi::OsStr, source: io::Error) -> Error {
    Error::SpawnFailed { program: program.to_string_lossy().into(), source: Arc::new(source) }
}

impl State {
    pub fn watcher(&self) -> Weak<dyn Watcher> {
        self.session.clone()
    }

    fn start_program(&self, shared: &Shared, handle: &SessionHandle) -> Result<Box<dyn Link>> {
        let (reactor, launch) = (&shared.reactor, &self.launch);
        let link = match &self.carrier {
            Carrier::Pty => reactor.spawn_pty(launch, self.watcher()),
            Carrier::Pipes => reactor.spawn_pipes(launch, self.watcher()),
            #[cfg(all(unix, feature = "tmux"))]
            Carrier::Tmux(tmux) => return self.start_held(shared, tmux, handle),
        };
        tracing::debug!(session = %handle.session(), runtime = %handle.runtime(), started = link.is_ok(), "spawn");
        link.map_err(|error| spawn_failed(&launch.program, error))
    }

    fn discard_given_file(&mut self) {
        self.deferred.extend(self.given.take().map(Deferred::Discard));
    }

    pub fn end_program(&mut self) {
        self.retire_follower();
        match self.link.take().filter(|link| !(link.outlives_host() && self.core.spares_a_held_program())) {
            None => self.core.reaped(sync::now(), None),
            Some(link) => {
                let session = self.session.clone();
                let done = move |exit| {
                    if let Some(session) = session.upgrade() {
                        session.with(|state, now| state.core.reaped(now, Some(exit)));
                    }
                };
                link.end(self.core.limits().stop_grace, Box::new(done));
            }
        }
    }
}

impl Shared {
    pub(super) fn fresh_runtime(
        &self,
        now: Instant,
        spec: &SessionSpec,
        runtime: RuntimeId,
        adopted: bool,
    ) -> Result<(Core, View)> {
        let (profile, headless) = (spec.chosen_profile(), matches!(spec.carrier, Carrier::Pipes));
        let mut view = View::new(&profile, spec.size, headless, &self.limits);
        if adopted {
            view.join(&profile, &self.limits);
        }
        let (size, rules, limits) = (spec.size, spec.rules.clone(), Arc::clone(&self.limits));
        let (seed, reads_transcript) = (ids::random()? as u64, spec.reads_transcript);
        let setup = Setup { runtime, seed, profile, size, headless, adopted, reads_transcript, rules, limits };
        Ok((Core::new(now, setup), view))
    }

    fn spawn(&self, spec: &SessionSpec) -> Result<SessionHandle> {
        if self.registry.lock().closing {
            return Err(CLOSING);
        }
        spec.size.check(self.limits.max_size)?;
        let id = spec.name.clone().unwrap_or(SessionId::from(format!("{:016x}", ids::random()? as u64)));
        let (core, view) = self.fresh_runtime(sync::now(), spec, RuntimeId(ids::random()?), false)?;
        let mut launch = spec.launch(core.profile()).map_err(|error| spawn_failed(spec.program(), error))?;
        let offered = core.reads_transcript().then(|| GivenFile::offer(core.profile(), &mut launch, core.runtime()));
        // With no folder for the file, the session goes by its screen.
        let given = offered.and_then(|it| it.inspect_err(|error| tracing::warn!(%error, "no transcript file")).ok()?);
        let session = Session::new(self, id, (core, view), spec.carrier.clone(), launch);
        let started = self.register(&session, |state| {
            state.given.clone_from(&given);
            let recorder = spec.recording.as_ref().map(|path| Recorder::create(path, spec.size));
            state.view.recorder = recorder.transpose().map_err(Error::io)?;
            state.start_program(self, &state.handle())
        });
        started.inspect_err(|_| given.iter().for_each(GivenFile::remove))
    }

    /// Lists a new session, whose lock is held until `connect` has given it its link or failed.
    pub(super) fn register(
        &self,
        session: &Arc<Session>,
        connect: impl FnOnce(&mut State) -> Result<Box<dyn Link>>,
    ) -> Result<SessionHandle> {
        session.with(|state, now| {
            {
                let mut registry = self.registry.lock();
                if registry.closing {
                    return Err(CLOSING);
                }
                if registry.sessions.contains_key(&session.id) {
                    return Err(Error::SessionExists { session: session.id.clone() });
                }
                registry.sessions.insert(session.id.clone(), Arc::clone(session));
            }
            let connected = self.reactor.alarm(state.watcher()).map_err(Error::io).and_then(|alarm| {
                state.alarm = Some(alarm);
                state.link = Some((self.wrap_link)(connect(state)?));
                Ok(state.handle())
            });
            if connected.is_err() {
                state.core.wind_down(now, Error::Exited { delivery: Delivery::NotWritten });
                self.unregister(state);
            }
            connected
        })
    }

    fn unregister(&self, state: &mut State) {
        if !std::mem::replace(&mut state.removed, true) {
            self.registry.lock().sessions.remove(&state.id);
        }
        let why = Error::SessionNotFound { session: state.id.clone() };
        state.close_subscribers(&why);
        state.discard_given_file();
    }

    /// Begins to end a session's runtime, or whichever it has. The call ends when the program is gone.
    fn wind_down(&self, session: Arc<Session>, runtime: Option<RuntimeId>, reason: Error) -> Result<Call> {
        Call::begin(session, Keep::Nothing, |state, now| {
            runtime.map_or(Ok(()), |runtime| state.core.check_runtime(now, runtime))?;
            state.core.wind_down(now, reason);
            let deadline = later(
                later(later(now, self.limits.withdrawal_timeout), self.limits.stop_grace),
                self.limits.call_timeout,
            );
            state.core.watch(now, state.core.runtime(), Want::Gone, deadline)
        })
    }

    async fn end(&self, handle: &SessionHandle, reason: Error) -> Result<(Arc<Session>, ExitStatus)> {
        let session = self.session(handle.session())?;
        match self.wind_down(Arc::clone(&session), Some(handle.runtime()), reason)?.outcome().await? {
            Outcome::Ended(exit) => Ok((session, exit)),
            _ => Err(unexpected()),
        }
    }

    pub(super) async fn stop(&self, handle: &SessionHandle) -> Result<ExitStatus> {
        Ok(self.end(handle, Error::Exited { delivery: Delivery::NotWritten }).await?.1)
    }

    pub(super) async fn remove(&self, handle: &SessionHandle) -> Result<ExitStatus> {
        let (session, exit) = self.end(handle, Error::Exited { delivery: Delivery::NotWritten }).await?;
        session.with(|state, now| {
            state.core.check_runtime(now, handle.runtime())?;
            self.unregister(state);
            Ok(exit)
        })
    }

    pub(super) async fn restart(&self, handle: &SessionHandle) -> Result<SessionHandle> {
        let (session, _) = self.end(handle, Error::StaleRuntime { delivery: Delivery::NotWritten }).await?;
        let (new, seed) = (SessionHandle::new(session.id.clone(), RuntimeId(ids::random()?)), ids::random()?);
        session.with(|state, now| {
            state.core.check_runtime(now, handle.runtime())?;
            if state.removed {
                return Err(Error::SessionNotFound { session: session.id.clone() });
            }
            // A holder can be slow to start the program. The old alarm would have the reactor, and so every other
            // session, wait for this lock meanwhile.
            state.alarm = Some(self.reactor.alarm(state.watcher()).map_err(Error::io)?);
            state.launch.size = state.core.size();
            state.link = Some((self.wrap_link)(state.start_program(self, &new)?));
            state.retire_follower();
            state.earlier_hosts = 0;
            state.core.restart(now, new.clone(), seed as u64);
            state.view.reset(now, state.core.profile(), state.launch.size, &self.limits);
            Ok(new)
        })
    }

    pub(super) fn shutdown(&self) -> Result<()> {
        self.registry.lock().closing = true;
        let sessions = self.all_sessions();
        let calls: Vec<_> = sessions.iter().map(|session| self.wind_down(Arc::clone(session), None, CLOSING)).collect();
        let outcomes: Vec<_> = calls.into_iter().map(|call| block_on(call?.outcome()).map(drop)).collect();
        for session in &sessions {
            session.with(|state, now| {
                state.core.fail_watches(now, &CLOSING);
                state.close_subscribers(&CLOSING);
                if !(state.carrier.outlives_host() && state.core.spares_a_held_program()) {
                    state.discard_given_file();
                }
            });
        }
        // A hook cannot wait for itself.
        if !claim::is_in_hook() && !errands::is_errand() {
            block_until(self.errands.all_finished(), Some(later(sync::now(), self.limits.withdrawal_timeout)));
        }
        self.registry.lock().sessions.clear();
        // A program that cannot be reaped would keep the reactor, and so this call, for ever.
        outcomes.into_iter().collect::<Result<()>>().inspect(|()| self.reactor.shutdown())
    }
}

impl SessionManager {
    /// Starts a program in a new session. Blocks until it has started, not until it is ready.
    ///
    /// Fails with `SpawnFailed`, `SessionExists`, `InvalidSize`, or `Io` if a recording cannot be created.
    pub fn spawn(&self, spec: SessionSpec) -> Result<SessionHandle> {
        self.shared.spawn(&spec)
    }

    /// Stops the program if it is running, and starts it again as a new runtime. Blocks as [`stop`](Self::stop) does.
    ///
    /// Nothing meant for the old runtime reaches the new one: such calls fail with `StaleRuntime`. Subscriptions,
    /// the size, the profile and the owner carry over. After `SpawnFailed` the session stays, ended.
    ///
    /// ```
    /// use ptyfence::{Error, SessionManager, SessionSpec};
    ///
    /// let manager = SessionManager::new();
    /// let old = manager.spawn(SessionSpec::new("cat"))?;
    /// let new = manager.restart(&old)?;
    /// assert_eq!(new.session(), old.session());
    /// assert!(matches!(manager.write(&old, "late"), Err(Error::StaleRuntime { .. })));
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn restart(&self, handle: &SessionHandle) -> Result<SessionHandle> {
        block_on(self.shared.restart(handle))
    }

    /// Ends the program and its process group, by force after [`stop_grace`](crate::Limits::stop_grace), and blocks
    /// until it is reaped. Nothing in its composer is submitted.
    ///
    /// The session stays, as `Ended`, until it is restarted or [removed](Self::remove). For a program that has already
    /// ended, it gives how. Fails with `TimedOut` if the system does not let the program die.
    pub fn stop(&self, handle: &SessionHandle) -> Result<ExitStatus> {
        block_on(self.shared.stop(handle))
    }

    /// As [`stop`](Self::stop), and then forgets the session, which frees its name and its memory.
    pub fn remove(&self, handle: &SessionHandle) -> Result<ExitStatus> {
        block_on(self.shared.remove(handle))
    }

    /// Refuses new calls with `Closing`, and stops every program that no holder keeps. Blocks until they are gone and
    /// the submissions in flight have had their true outcome and their hook.
    ///
    /// Fails with `TimedOut` if the system does not let a program die.
    pub fn shutdown(&self) -> Result<()> {
        self.shared.shutdown()
    }
}
