//! A manager with one scripted agent, on the transport that the environment names.

use ptyfence::{
    Input, Limits, ManagerBuilder, Receipt, Result, SessionHandle, SessionManager, SessionSpec, Snapshot, Submission,
};
use tempfile::TempDir;

use super::{Agent, Log, PATIENCE, Steer, Wire, comes_true};

/// A PTY, or with `PTYFENCE_TRANSPORT=tmux` private tmux servers that end when this is dropped.
pub struct Transport {
    server: Option<TempDir>,
}

impl Transport {
    pub fn is_tmux() -> bool {
        match std::env::var("PTYFENCE_TRANSPORT").as_deref() {
            Err(_) | Ok("pty") => false,
            Ok("tmux") if cfg!(feature = "tmux") => true,
            Ok(other) => panic!("PTYFENCE_TRANSPORT={other}: use pty, or tmux with the tmux feature"),
        }
    }

    pub fn chosen() -> Self {
        Self { server: Self::is_tmux().then(|| tempfile::tempdir().unwrap()) }
    }

    /// For what holds on a PTY alone.
    pub fn pty() -> Self {
        Self { server: None }
    }

    pub fn carry(&self, spec: SessionSpec) -> SessionSpec {
        match &self.server {
            #[cfg(feature = "tmux")]
            Some(server) => spec.held_by(ptyfence::Tmux::new(server.path())),
            _ => spec,
        }
    }
}

impl Drop for Transport {
    fn drop(&mut self) {
        if let Some(server) = &self.server {
            super::end_servers(server.path());
        }
    }
}

pub struct Rig {
    pub manager: SessionManager,
    pub handle: SessionHandle,
    pub wire: Wire,
    pub transport: Transport,
    pub agent: Agent,
}

impl Rig {
    /// With the defaults, and ready.
    pub fn start() -> Self {
        let rig = Self::with(SessionManager::builder(), |spec| spec, []);
        rig.ready();
        rig
    }

    /// Does not wait for the agent to be ready.
    pub fn with(
        builder: ManagerBuilder,
        adjust: impl FnOnce(SessionSpec) -> SessionSpec,
        orders: impl Into<Vec<Steer>>,
    ) -> Self {
        Self::running(builder, |agent| adjust(agent.spec(orders)))
    }

    /// Runs any program, such as a shell from which to start the agent.
    pub fn running(builder: ManagerBuilder, spec: impl FnOnce(&Agent) -> SessionSpec) -> Self {
        Self::running_on(Transport::chosen(), builder, spec)
    }

    fn running_on(transport: Transport, builder: ManagerBuilder, spec: impl FnOnce(&Agent) -> SessionSpec) -> Self {
        let (agent, wire) = (Agent::new(), Wire::default());
        let manager = wire.install(builder).build();
        let handle = manager.spawn(transport.carry(spec(&agent))).unwrap();
        Self { manager, handle, wire, transport, agent }
    }

    #[track_caller]
    pub fn ready(&self) -> Snapshot {
        match self.manager.wait_ready(&self.handle, PATIENCE) {
            Ok(snapshot) => snapshot,
            Err(error) => panic!("{error}\n{}", *self.snapshot().screen),
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        self.manager.snapshot(&self.handle).unwrap()
    }

    /// Waits until a snapshot meets `condition`. Over tmux, what the agent has drawn takes a moment to arrive.
    #[track_caller]
    pub fn until(&self, condition: impl Fn(&Snapshot) -> bool) -> Snapshot {
        let mut snapshot = self.snapshot();
        let met = comes_true(|| {
            snapshot = self.snapshot();
            condition(&snapshot)
        });
        assert!(met, "timed out in {snapshot:?}\n{}", *snapshot.screen);
        snapshot
    }

    /// The latest runtime's log, once the agent has acted on every byte written to it. Fit for "it never got…".
    #[track_caller]
    pub fn received(&self) -> Log {
        self.agent.steer([Steer::Reading(true)]);
        let written = self.wire.written();
        self.agent.until(|log| {
            // tmux puts its own answers to queries in between.
            let read = log.latest_runtime().read();
            let mut read = read.chars();
            written.chars().all(|char| read.any(|other| other == char))
        });
        self.agent.steer([]);
        self.agent.log().latest_runtime()
    }
}

/// Starting points and calls that most tests share.
impl Rig {
    /// With other limits, and ready.
    pub fn limited(set: impl FnOnce(&mut Limits)) -> Self {
        let mut limits = Limits::default();
        set(&mut limits);
        let rig = Self::with(SessionManager::builder().limits(limits), |spec| spec, []);
        rig.ready();
        rig
    }

    /// Runs bash with no rc file in the agent's directory, and waits for its prompt.
    pub fn bash() -> Self {
        Self::bash_on(Transport::chosen())
    }

    pub fn bash_on(transport: Transport) -> Self {
        let rig = Self::running_on(transport, SessionManager::builder(), |agent| {
            let history = [("HISTFILE", "history"), ("HISTSIZE", "10000"), ("HISTCONTROL", ""), ("HISTIGNORE", "")];
            let spec = SessionSpec::new("bash").arg("--norc").cwd(agent.directory()).env("INPUTRC", "/dev/null");
            history.into_iter().fold(spec, |spec, (name, value)| spec.env(name, value))
        });
        rig.ready();
        rig
    }

    /// Every line that bash has taken, by its own history.
    pub fn history(&self) -> Vec<String> {
        self.ready();
        let receipt = self.submit("history -w").unwrap();
        self.manager.wait_turn(&self.handle, receipt.turn, PATIENCE).unwrap();
        let history = std::fs::read_to_string(self.agent.directory().join("history")).unwrap();
        history.lines().filter(|line| *line != "history -w").map(String::from).collect()
    }

    pub fn submit(&self, submission: impl Into<Submission>) -> Result<Receipt> {
        self.manager.submit_guarded(&self.handle, submission)
    }

    pub fn write(&self, input: impl Into<Input>) -> Result<()> {
        self.manager.write(&self.handle, input)
    }
}
