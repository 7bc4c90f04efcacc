//! Starts programs: in a new session, or as a session's next runtime.

use std::io;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::following::{Following, StartUp};
#[cfg(all(unix, feature = "tmux"))]
use super::handover::Handover;
use super::recording::RecordingBuffer;
use super::restart::Restart;
use super::script::Script;
use super::session::{Session, State};
use super::shared::{CLOSING, Shared};
use super::spec::{SessionSpec, TransportKind};
use super::view::View;
use crate::fence::{Core, Policy, Setup};
use crate::recording::Recorder;
use crate::transcript::GivenFile;
use crate::transport::{Launch, Link, Watcher};
use crate::{Delivery, Error, Result, RuntimeId, SessionHandle, SessionId, ids, sync};

fn spawn_failed(program: &std::ffi::OsStr, source: io::Error) -> Error {
    Error::SpawnFailed { program: program.to_string_lossy().into(), source: Arc::new(source) }
}

impl State {
    pub fn watcher(&self) -> Weak<dyn Watcher> {
        self.session.clone()
    }

    /// A shell whose script cannot be written still starts, and is read by its screen.
    fn start_program(&mut self, shared: &Shared, handle: &SessionHandle) -> Result<Box<dyn Link>> {
        let wants_script = self.loads_script && !matches!(self.transport, TransportKind::Pipes);
        let offered = wants_script.then(|| Script::offer(&self.profile, &self.launch, handle.runtime()));
        let launch;
        (self.script, launch) =
            offered.and_then(|it| it.inspect_err(|error| tracing::warn!(%error, "no shell script")).ok()?).unzip();
        let link = self.spawn(shared, handle, launch.as_ref().unwrap_or(&self.launch));
        self.script.take_if(|_| link.is_err()).inspect(Script::remove);
        link
    }

    fn spawn(&self, shared: &Shared, handle: &SessionHandle, launch: &Launch) -> Result<Box<dyn Link>> {
        let reactor = &shared.reactors[self.reactor];
        let link = match &self.transport {
            TransportKind::Pty => reactor.spawn_pty(launch, self.watcher()),
            TransportKind::Pipes => reactor.spawn_pipes(launch, self.watcher()),
            #[cfg(all(unix, feature = "tmux"))]
            TransportKind::Tmux(tmux) => {
                return reactor.spawn_tmux(tmux, &Handover::new(self).store(handle)?, launch, self.watcher());
            }
        };
        tracing::debug!(session = %handle.session(), runtime = %handle.runtime(), started = link.is_ok(), "spawn");
        link.map_err(|error| spawn_failed(&launch.program, error))
    }

    /// Sets the view up for the output of `link`: its terminal, the script's secret, and the programs to follow.
    pub fn begin_reading(&mut self, link: &dyn Link, start_up: StartUp) {
        self.view.adapt_to(link);
        self.script.iter().for_each(|script| self.view.expect_signatures(script.secret, start_up != StartUp::Running));
        let is_shell = self.profile.drive_settings().shell && self.profile.serves(&self.launch.program);
        if let Some(following) = self.view.following().filter(|_| is_shell || self.follow.is_on) {
            *following =
                Following::new(self.follow.clone(), if is_shell { start_up } else { StartUp::Over }, link.pid());
        }
    }
}

impl Shared {
    pub fn fresh_runtime(
        &self,
        now: Instant,
        session: &SessionId,
        spec: &SessionSpec,
        runtime: RuntimeId,
        adopted: bool,
    ) -> Result<(Core, View)> {
        let (profile, headless) = (spec.chosen_profile(&self.profiles), matches!(spec.transport, TransportKind::Pipes));
        let view = View::new(&profile, spec.size, headless, self.limits(), self.resources.faults(session));
        let (size, limits) = (spec.size, Arc::clone(self.limits()));
        let policy = Policy { rules: spec.rules.clone(), decides: false };
        let (seed, reads_transcript) = (ids::random()? as u64, spec.reads_transcript);
        let setup = Setup { runtime, seed, profile, size, headless, adopted, reads_transcript, policy, limits };
        Ok((Core::new(now, setup), view))
    }

    pub fn spawn(self: &Arc<Self>, spec: &SessionSpec) -> Result<SessionHandle> {
        if self.registry.lock().closing {
            return Err(CLOSING);
        }
        spec.size.check(self.limits().max_size)?;
        let id = spec.name.clone().unwrap_or(SessionId::from(format!("{:016x}", ids::random()? as u64)));
        let (core, view) = self.fresh_runtime(sync::now(), &id, spec, RuntimeId(ids::random()?), false)?;
        let mut launch = spec.launch(core.profile()).map_err(|error| spawn_failed(spec.program(), error))?;
        let offered = core.reads_transcript().then(|| GivenFile::offer(core.profile(), &mut launch, core.runtime()));
        // If the transcript file's folder cannot be made, the session still starts, and goes by its screen alone.
        let given = offered.and_then(|it| it.inspect_err(|error| tracing::warn!(%error, "no transcript file")).ok()?);
        let session = Session::new(&self.resources, id, (core, view), spec.transport.clone(), launch);
        let started = self.start_new(&session, spec, given.clone());
        started.inspect_err(|_| given.iter().for_each(GivenFile::remove))
    }

    /// Creates the recording with no lock held, as the disk may be slow, and removes it if the program does not start.
    fn start_new(
        self: &Arc<Self>,
        session: &Arc<Session>,
        spec: &SessionSpec,
        given: Option<GivenFile>,
    ) -> Result<SessionHandle> {
        self.registry.lock().check_vacant(&session.id)?;
        let recorder = spec.recording.as_ref().map(|path| {
            let with_path = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
            Recorder::create(path, spec.size).map_err(with_path)
        });
        let (max_bytes, faults) = (self.limits().recording_bytes, self.resources.faults(&session.id));
        let recording = recorder.transpose().map_err(Error::io)?.map(|it| RecordingBuffer::new(it, max_bytes, faults));
        let file = recording.as_ref().map(|recording| Arc::clone(&recording.file));
        let started = self.register(session, |state| {
            (state.given, state.view.recording) = (given, recording);
            spec.decide.iter().for_each(|decide| state.set_policy(Arc::clone(decide), self));
            (state.follow, state.loads_script) =
                (spec.chosen_follow(&state.profile, &self.profiles), spec.loads_script);
            let link = state.start_program(self, &state.handle())?;
            state.begin_reading(&*link, StartUp::Running);
            Ok(link)
        });
        if let (Err(_), Some(file), Some(path)) = (&started, file, &spec.recording) {
            file.discard(path);
        }
        started
    }

    /// Lists a new session, whose lock is held until `connect` has given it its link or failed.
    pub fn register(
        &self,
        session: &Arc<Session>,
        connect: impl FnOnce(&mut State) -> Result<Box<dyn Link>>,
    ) -> Result<SessionHandle> {
        session.with(|state, now| {
            let mut registry = self.registry.lock();
            registry.check_vacant(&session.id)?;
            registry.sessions.insert(session.id.clone(), Arc::clone(session));
            let rosters = registry.open_rosters();
            drop(registry);
            state.reactor = self.next_reactor();
            let reactor = &self.reactors[state.reactor];
            let alarm = self.resources.workers.connect(reactor).and_then(|()| reactor.alarm(state.watcher()));
            let connected = alarm.map_err(Error::io).and_then(|alarm| {
                state.alarm = Some(alarm);
                state.link = Some((self.wrap_link)(connect(state)?));
                rosters.iter().for_each(|roster| roster.add(state));
                Ok(state.handle())
            });
            if connected.is_err() {
                state.core.wind_down(now, Error::Exited { delivery: Delivery::NotWritten });
                self.unregister(state);
            }
            connected
        })
    }

    pub async fn restart(&self, handle: &SessionHandle, restart: Restart) -> Result<SessionHandle> {
        let (arguments, resuming) = self.act(handle, |state, _| restart.arguments(state))?;
        let (session, _) = self.end(handle, Error::StaleRuntime { delivery: Delivery::NotWritten }).await?;
        let (new, seed) = (SessionHandle::new(session.id.clone(), RuntimeId(ids::random()?)), ids::random()?);
        session.with(|state, now| {
            state.core.check_runtime(now, handle.runtime())?;
            if state.removed {
                return Err(Error::SessionNotFound { session: session.id.clone() });
            }
            // A holder can be slow to start the program. The old alarm would have the reactor, and so every other
            // session, wait for this lock meanwhile.
            state.alarm = Some(self.reactors[state.reactor].alarm(state.watcher()).map_err(Error::io)?);
            (state.launch.size, state.launch.args, state.resuming_arguments) = (state.core.size(), arguments, resuming);
            let link = state.start_program(self, &new)?;
            state.retire_follower();
            state.earlier_hosts = 0;
            state.core.restart(now, new.clone(), seed as u64, state.profile.clone());
            state.view.reset(now, &state.profile, state.launch.size);
            state.begin_reading(&*link, StartUp::Running);
            state.link = Some((self.wrap_link)(link));
            Ok(new)
        })
    }
}
