//! A held program as a [`Link`].

use std::collections::VecDeque;
use std::io::{self, Read as _};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::control::PATIENCE;
use super::ending::{Ending, Progress};
use super::pane::{Connection, Pane};
use super::record;
use super::tap::Tap;
use crate::Size;
use crate::screen::InputState;
use crate::transport::inspect::foreground_group;
use crate::transport::reactor::{FloodGauge, Port};
use crate::transport::unix::terminal;
use crate::transport::{Alarm, Done, ExitStatus, Health, Link, Reactor, Tty, Wake, Watcher, after};

/// What the link keeps while a session uses it: the output's source, and the status that the session last heard.
struct Attached {
    session: Port,
    watcher: Weak<dyn Watcher>,
    screen: VecDeque<u8>,
    tap: Option<Tap>,
    gauge: FloodGauge,
    /// After an exit, the deadline for the tap's last output.
    last_output: Option<Instant>,
    told: (Health, Option<ExitStatus>),
}

enum Phase {
    Attached(Attached),
    /// Input, a size or a note for the next host is still on its way.
    Detaching {
        deadline: Instant,
    },
    Ending(Ending),
}

struct State {
    pane: Pane,
    phase: Phase,
}

/// The link's state. It is the watcher of the control client, and posts wakes on to the session.
type Shared = Mutex<Option<State>>;

pub struct TmuxLink(Arc<Shared>);

impl TmuxLink {
    pub fn start(
        reactor: &Reactor,
        connection: Connection,
        screen: Vec<u8>,
        tap: Option<Tap>,
        watcher: Weak<dyn Watcher>,
    ) -> io::Result<Box<dyn Link>> {
        let shared = Arc::new(Shared::new(None));
        let mut state = shared.lock();
        let mut pane = Pane::new(connection, reactor.port(Arc::<Shared>::downgrade(&shared))?)?;
        let session = reactor.port(watcher.clone())?;
        tap.iter().try_for_each(|tap| session.await_output(&tap.socket))?;
        session.post(Wake { readable: true, status: true, ..Wake::NONE });
        pane.watch();
        let (screen, gauge, told) = (screen.into(), FloodGauge::new(), (pane.health(), None));
        let attached = Attached { session, watcher, screen, tap, gauge, last_output: None, told };
        *state = Some(State { pane, phase: Phase::Attached(attached) });
        drop(state);
        Ok(Box::new(Self(shared)))
    }

    fn with<T>(&self, call: impl FnOnce(&mut Pane, &mut Attached) -> T) -> Option<T> {
        let mut state = self.0.lock();
        let State { pane, phase: Phase::Attached(attached) } = state.as_mut()? else { return None };
        Some(call(pane, attached))
    }

    fn try_with<T>(&self, call: impl FnOnce(&mut Pane, &mut Attached) -> io::Result<T>) -> io::Result<T> {
        self.with(call).unwrap_or_else(|| Err(io::ErrorKind::BrokenPipe.into()))
    }

    fn leave(&self, phase: Phase) {
        if let Some(state) = &mut *self.0.lock() {
            state.phase = phase;
            state.pane.port.hand_over(self.0.clone());
        }
    }
}

impl Attached {
    fn read(&mut self, pane: &mut Pane, buffer: &mut [u8]) -> usize {
        if !self.screen.is_empty() {
            self.session.post(Wake { readable: true, ..Wake::NONE });
            let count = self.screen.read(buffer).unwrap_or(0);
            if self.screen.is_empty() {
                self.screen.shrink_to_fit();
            }
            return count;
        }
        let Some(tap) = self.tap.as_mut().filter(|_| !buffer.is_empty()) else { return 0 };
        match tap.read(buffer) {
            Some(0) => 0,
            Some(count) => {
                pane.acknowledge_output();
                self.gauge.note_output(&self.session, count)
            }
            None => {
                self.close_tap();
                pane.probe_now();
                self.tell(pane);
                0
            }
        }
    }

    fn close_tap(&mut self) {
        if let Some(tap) = self.tap.take() {
            self.session.forget(&tap.socket);
        }
    }

    fn status(&self, pane: &Pane) -> (Health, Option<ExitStatus>) {
        let drained = self.tap.is_none() || self.last_output.is_some_and(|at| at <= Instant::now());
        let health = match pane.health() {
            // With the tap closed, the session's screen no longer follows the pane.
            health if health.shows_the_screen() && self.tap.is_none() && pane.exit.is_none() => Health::ProbeFailed,
            health => health,
        };
        (health, pane.exit.filter(|_| drained))
    }

    /// Wakes the session if its health or exit status has changed.
    fn tell(&mut self, pane: &Pane) {
        if pane.is_replaced() || self.tap.as_ref().is_some_and(Tap::has_discarded) {
            // Further output would be another runtime's, or would follow a gap.
            self.close_tap();
        }
        let status = self.status(pane);
        if pane.exit.is_some() && status.1.is_none() {
            pane.port.set(*self.last_output.get_or_insert_with(|| after(PATIENCE)));
        }
        if std::mem::replace(&mut self.told, status) != status {
            self.session.post(Wake { readable: true, status: true, ..Wake::NONE });
        }
    }
}

impl State {
    fn advance(&mut self, wake: Wake) -> Progress {
        let Self { pane, phase } = self;
        let writable = pane.advance(wake);
        match phase {
            Phase::Attached(attached) => {
                if writable {
                    attached.session.post(Wake { writable, ..Wake::NONE });
                }
                attached.tell(pane);
                Progress::Waiting
            }
            Phase::Detaching { deadline } => {
                pane.port.set(*deadline);
                if pane.is_owed_work() && Instant::now() < *deadline { Progress::Waiting } else { Progress::GivenUp }
            }
            Phase::Ending(ending) => ending.advance(pane),
        }
    }
}

impl Watcher for Shared {
    fn wake(&self, wake: Wake) {
        let mut state = self.lock();
        let Some(progress) = state.as_mut().map(|state| state.advance(wake)) else { return };
        let finished = state.take_if(|_| matches!(progress, Progress::Ended | Progress::GivenUp));
        // The session takes this lock while it holds its own, so it is called only from here on.
        drop(state);
        match (progress, finished) {
            (Progress::Reachable(session, reachable), _) => {
                session.upgrade().inspect(|session| session.holder_is_reachable(reachable));
            }
            (Progress::Ended, Some(State { pane, phase: Phase::Ending(ending) })) => {
                let status = pane.exit.unwrap_or_default();
                drop(pane);
                (ending.done)(status);
            }
            _ => {}
        }
    }
}

impl Link for TmuxLink {
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.with(|pane, attached| attached.read(pane, buffer)).unwrap_or(0)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.try_with(|pane, attached| {
            attached.gauge.note_input();
            pane.write(bytes)
        })
    }

    fn resize(&mut self, Size { cols, rows }: Size) -> io::Result<()> {
        self.try_with(|pane, _| {
            let resize = format!("resize-window -t {} -x {cols} -y {rows}", pane.target.pane);
            pane.command(&pane.target.while_same(&resize))
        })
    }

    fn tty(&self) -> Tty {
        let describe = |pane: &mut Pane, _: &mut Attached| {
            let leader = pane.target.id();
            Some(terminal::describe(
                pane.slave.as_ref().filter(|_| pane.exit.is_none())?,
                foreground_group(leader),
                leader,
            ))
        };
        self.with(describe).flatten().unwrap_or_default()
    }

    fn has_reader(&self) -> Option<bool> {
        self.with(|pane, _| terminal::has_reader(pane.slave.as_ref()?))?
    }

    fn unread_input(&self) -> Option<usize> {
        self.with(|pane, _| pane.unread_input())?
    }

    fn close_input(&mut self) {}

    fn interrupt(&mut self) -> io::Result<()> {
        self.try_with(|pane, _| pane.command(&pane.target.signal(&["INT"])))
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.with(|pane, attached| attached.status(pane).1)?
    }

    fn pid(&self) -> Option<u32> {
        self.with(|pane, _| pane.target.id())
    }

    fn health(&self) -> Health {
        self.with(|pane, attached| attached.status(pane).0).unwrap_or(Health::Offline)
    }

    fn outlives_host(&self) -> bool {
        true
    }

    fn answers_queries(&self) -> bool {
        true
    }

    fn keep_prompt_group(&mut self, group: u32) {
        self.with(|pane, _| {
            if !pane.has_prompt_group {
                let store = pane.target.while_same(&record::store_group(&pane.target.pane, Some(group)));
                pane.has_prompt_group = pane.command(&store).is_ok();
            }
        });
    }

    fn keep_input_state(&mut self, state: InputState) {
        self.with(|pane, _| pane.keep_input_state(state));
    }

    fn end(self: Box<Self>, grace: Duration, done: Done) {
        if let Some(watcher) = self.with(|_, attached| attached.watcher.clone()) {
            self.leave(Phase::Ending(Ending::new(grace, watcher, done)));
        }
    }
}

impl Drop for TmuxLink {
    fn drop(&mut self) {
        match self.with(|pane, _| pane.is_owed_work()) {
            Some(false) => drop(self.0.lock().take()),
            Some(true) => self.leave(Phase::Detaching { deadline: after(PATIENCE) }),
            None => {}
        }
    }
}
