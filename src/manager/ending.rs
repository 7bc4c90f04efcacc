//! Ends programs, one or all, and waits for what must follow: their recordings and their submissions' hooks.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use super::call::Call;
use super::executor::{block_on, block_until};
use super::session::{Session, State};
use super::shared::{CLOSING, Shared};
use super::slot::{Capture, unexpected};
use super::{hooks, workers};
use crate::fence::{Op, Outcome, Want, later};
use crate::transcript::GivenFile;
use crate::{Delivery, Error, ExitStatus, Result, RuntimeId, SessionHandle, sync};

/// How often a wait for a held program's end checks whether the holder is out of reach. A holder that has just come
/// back gets this long to show it.
const HOLDER_CHECK: Duration = Duration::from_secs(2);

/// A wait for one runtime's program to be gone.
struct Ending {
    call: Call,
    runtime: RuntimeId,
    deadline: Instant,
}

fn watch_end(state: &mut State, now: Instant, runtime: RuntimeId, deadline: Instant) -> Result<Op> {
    let until = if state.transport.outlives_host() { deadline.min(now + HOLDER_CHECK) } else { deadline };
    state.core.watch(now, runtime, Want::Gone, until)
}

impl Ending {
    async fn wait(self) -> Result<ExitStatus> {
        let Self { mut call, runtime, deadline } = self;
        let session = Arc::clone(&call.session);
        loop {
            match call.outcome().await {
                Ok(Outcome::Ended(exit)) => return Ok(exit),
                Ok(_) => return Err(unexpected()),
                Err(Error::TimedOut { .. }) if session.peek(|state| state.end_is_offline) => {
                    return Err(Error::Offline { delivery: Delivery::NotWritten });
                }
                Err(Error::TimedOut { .. }) if sync::now() < deadline => {}
                Err(error) => return Err(error),
            }
            let watch = |state: &mut State, now| watch_end(state, now, runtime, deadline);
            call = Call::begin(Arc::clone(&session), Capture::Nothing, watch)?;
        }
    }
}

/// Waits until the session's recording is in its file. If the disk takes past `deadline`, the writing goes on in the
/// background.
async fn save_recording(session: &Arc<Session>, deadline: Instant) {
    let Some(file) = session.peek(|state| state.recording_file()) else { return };
    let watch = |state: &mut State, now| state.core.watch(now, state.core.runtime(), Want::Nothing, deadline);
    let Ok(mut timer) = Call::begin(Arc::clone(session), Capture::Nothing, watch) else { return };
    let saved = file.saved();
    poll_fn(|context| match saved(context.waker()) {
        Poll::Ready(()) => Poll::Ready(()),
        Poll::Pending => timer
            .poll_message(context)
            .map(|_| tracing::warn!(session = %session.id, "the recording is still being written")),
    })
    .await;
}

impl Shared {
    /// Begins to end `runtime`, or whichever runtime the session has. `reason` is what its other calls are told.
    fn begin_ending(&self, session: &Arc<Session>, runtime: Option<RuntimeId>, reason: Error) -> Result<Ending> {
        let limits = self.limits();
        let deadline =
            [limits.withdrawal_timeout, limits.stop_grace, limits.call_timeout].into_iter().fold(sync::now(), later);
        let mut ending = None;
        let call = Call::begin(Arc::clone(session), Capture::Nothing, |state, now| {
            runtime.map_or(Ok(()), |runtime| state.core.check_runtime(now, runtime))?;
            state.core.wind_down(now, reason);
            let runtime = *ending.insert(state.core.runtime());
            watch_end(state, now, runtime, deadline)
        })?;
        Ok(Ending { call, runtime: ending.ok_or_else(unexpected)?, deadline })
    }

    /// The deadline of work that follows a program's end.
    fn cleanup_deadline(&self) -> Instant {
        later(sync::now(), self.limits().withdrawal_timeout)
    }

    pub async fn end(&self, handle: &SessionHandle, reason: Error) -> Result<(Arc<Session>, ExitStatus)> {
        let session = self.session(handle.session())?;
        let exit = self.begin_ending(&session, Some(handle.runtime()), reason)?.wait().await?;
        Ok((session, exit))
    }

    async fn end_and_save(&self, handle: &SessionHandle) -> Result<(Arc<Session>, ExitStatus)> {
        let (session, exit) = self.end(handle, Error::Exited { delivery: Delivery::NotWritten }).await?;
        save_recording(&session, self.cleanup_deadline()).await;
        Ok((session, exit))
    }

    pub async fn stop(&self, handle: &SessionHandle) -> Result<ExitStatus> {
        Ok(self.end_and_save(handle).await?.1)
    }

    pub async fn remove(&self, handle: &SessionHandle) -> Result<ExitStatus> {
        let (session, exit) = self.end_and_save(handle).await?;
        let given = session.with(|state, now| {
            state.core.check_runtime(now, handle.runtime())?;
            self.unregister(state);
            Ok::<_, Error>(state.given.take())
        })?;
        given.inspect(GivenFile::remove);
        Ok(exit)
    }

    pub fn shutdown(&self) -> Result<()> {
        self.registry.lock().closing = true;
        let sessions = self.all_sessions();
        let endings: Vec<_> = sessions.iter().map(|session| self.begin_ending(session, None, CLOSING)).collect();
        let outcomes: Vec<_> = endings.into_iter().map(|ending| block_on(ending?.wait()).map(drop)).collect();
        let deadline = self.cleanup_deadline();
        for session in &sessions {
            let given = session.with(|state, now| {
                state.core.fail_watches(now, &CLOSING);
                state.close_subscribers(&CLOSING);
                let runs_on = state.transport.outlives_host() && state.core.spares_a_held_program();
                state.given.take_if(|_| !runs_on)
            });
            given.inspect(GivenFile::remove);
        }
        let rosters = self.registry.lock().open_rosters();
        rosters.iter().for_each(|roster| roster.close());
        // A shutdown on a hook's or a worker's thread would be waiting for itself.
        let may_wait = !hooks::is_in_hook() && !workers::is_worker_thread();
        let hooks_ran = !may_wait || block_until(self.resources.outstanding.all_finished(), Some(deadline)).is_some();
        for file in sessions.iter().filter_map(|session| session.peek(|state| state.recording_file())) {
            let saved = file.saved();
            if block_until(poll_fn(|context| saved(context.waker())), Some(deadline)).is_none() {
                tracing::warn!("a recording is still being written");
            }
        }
        self.resources.keys.save_late_outcomes(deadline);
        self.registry.lock().sessions.clear();
        // The reactor is left running after a failure: it would never stop while a program cannot be reaped, and jobs
        // that wait for a thread need its timer.
        outcomes.into_iter().collect::<Result<()>>()?;
        if !hooks_ran {
            return Err(Error::timed_out());
        }
        if !self.resources.workers.is_starved() {
            self.reactors.iter().for_each(|reactor| reactor.shutdown());
        }
        Ok(())
    }
}
