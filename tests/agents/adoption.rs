//! A host is killed during a turn, and the next one carries on.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, io, thread};

use ptyfence::{KeyStatus, RuntimeId, SessionManager, SqliteLedger, Submission, Tmux, TurnEnd, TurnOutcome};

use crate::agent::Agent;
use crate::lab::{self, Lab, PATIENCE};
use crate::support::{Servers, eventually};

/// Set in the first host, which is the same test in another process.
const FOLDER: &str = "LAB_FIRST_HOST";
const SUBMITTED: &str = "the first host has submitted to ";
const FIRST: &str = "LAB_HOLD for the next host";
const SECOND: &str = "from the second host";

/// The running test again, in another process.
pub struct FirstHost(Child);

impl FirstHost {
    /// The lab's folder, if this process is a first host.
    pub fn folder() -> Option<PathBuf> {
        env::var_os(FOLDER).map(PathBuf::from)
    }

    pub fn report(runtime: RuntimeId) {
        println!("\n{SUBMITTED}{runtime}");
    }

    /// Returns once it has reported.
    pub fn start(lab: &Lab) -> (Self, RuntimeId) {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--ignored", "--nocapture", "--exact", thread::current().name().unwrap()]);
        command.env(FOLDER, lab.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut first = Self(command.spawn().unwrap());
        let mut lines = BufReader::new(first.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        let runtime = lines.find_map(|line| line.strip_prefix(SUBMITTED)?.parse().ok());
        (first, runtime.expect("the first host failed"))
    }

    pub fn kill(mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

pub fn ledger(folder: &Path) -> SqliteLedger {
    SqliteLedger::open(folder.join("ledger.db")).unwrap()
}

pub fn host(folder: &Path) -> (SessionManager, Tmux) {
    (SessionManager::builder().ledger(ledger(folder)).build(), Tmux::new(folder.join("tmux")))
}

fn first_turn() -> Submission {
    Submission::new(FIRST).idempotency_key("first")
}

fn be_the_first_host(agent: Agent, folder: &Path) {
    let (manager, tmux) = host(folder);
    let handle = manager.spawn(lab::spec(agent, folder).name("agent").held_by(tmux)).unwrap();
    manager.wait_ready(&handle, PATIENCE).unwrap();
    manager.submit_guarded(&handle, first_turn()).unwrap();
    FirstHost::report(handle.runtime());
    io::stdin().read_to_end(&mut Vec::new()).unwrap();
}

pub fn a_killed_host_is_replaced(agent: Agent) {
    if let Some(folder) = FirstHost::folder() {
        return be_the_first_host(agent, &folder);
    }
    let lab = Lab::new(agent);
    let _servers = Servers(lab.path().join("tmux"));
    let (first, runtime) = FirstHost::start(&lab);
    lab.assert_turns(&[FIRST]);
    first.kill();

    let (manager, tmux) = host(lab.path());
    let handle = manager.adopt(&tmux, tmux.sessions().unwrap()[0].session()).unwrap();
    assert_eq!(handle.runtime(), runtime);
    let snapshot = || manager.snapshot(&handle).unwrap();
    if agent == Agent::Aider {
        // It draws no sign of work, so a host that missed the start of its turn can only see the prompt come back.
        assert!(!snapshot().ready);
        lab.release(1);
        assert!(manager.wait_ready(&handle, PATIENCE).unwrap().screen.contains("LAB_REPLY"));
    } else {
        eventually("the turn is seen to run", || {
            let now = snapshot();
            assert!(!now.ready, "{}", *now.screen);
            now.state.is_busy()
        });
        let turn = snapshot().turn.unwrap();
        lab.release(1);
        let TurnOutcome { end, reply, .. } = manager.wait_turn(&handle, turn, PATIENCE).unwrap();
        assert!(end == TurnEnd::Finished && reply.text.ends_with("LAB_REPLY"), "{}", *snapshot().screen);
    }

    let epoch = snapshot().fence.epoch();
    let retried = manager.submit_guarded(&handle, first_turn()).unwrap();
    assert_eq!(manager.key_status("first").unwrap(), KeyStatus::Accepted(retried));
    assert_eq!(snapshot().fence.epoch(), epoch);

    let next = manager.submit_guarded(&handle, SECOND).unwrap();
    assert!(agent.shows("LAB_REPLY", &manager.wait_turn(&handle, next.turn, PATIENCE).unwrap().reply.text));
    lab.assert_turns(&[FIRST, SECOND]);
    assert!(!lab.has_aborted(FIRST));
}
