//! A host is killed during a turn, and the next one carries on.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, io};

use ptyfence::{KeyStatus, SessionManager, SqliteLedger, Submission, Tmux, TurnEnd, TurnOutcome};

use crate::agent::Agent;
use crate::lab::{self, Lab, PATIENCE};
use crate::support::{end_servers, eventually};

/// Set in the first host, which is the same test in another process.
const FOLDER: &str = "LAB_FIRST_HOST";
const SUBMITTED: &str = "the first host has submitted";
const FIRST: &str = "LAB_HOLD for the next host";
const SECOND: &str = "from the second host";

fn host(folder: &Path) -> (SessionManager, Tmux) {
    let ledger = SqliteLedger::open(folder.join("ledger.db")).unwrap();
    (SessionManager::builder().ledger(ledger).build(), Tmux::new(folder.join("tmux")))
}

fn first_turn() -> Submission {
    Submission::new(FIRST).idempotency_key("first")
}

fn be_the_first_host(agent: Agent, folder: &Path) {
    let (manager, tmux) = host(folder);
    let handle = manager.spawn(lab::spec(agent, folder).name("agent").held_by(tmux)).unwrap();
    manager.wait_ready(&handle, PATIENCE).unwrap();
    manager.submit_guarded(&handle, first_turn()).unwrap();
    println!("\n{SUBMITTED} to {}", handle.runtime());
    io::stdin().read_to_end(&mut Vec::new()).unwrap();
}

/// The agent outlives both hosts unless its server goes.
struct Server<'a>(&'a Path);

impl Drop for Server<'_> {
    fn drop(&mut self) {
        end_servers(&self.0.join("tmux"));
    }
}

pub fn a_killed_host_is_replaced(agent: Agent) {
    if let Some(folder) = env::var_os(FOLDER) {
        return be_the_first_host(agent, folder.as_ref());
    }
    let lab = Lab::new(agent);
    let _server = Server(lab.path());
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--ignored", "--nocapture", "--exact", &format!("{}::a_killed_host_is_replaced", agent.name())]);
    let mut first = command.env(FOLDER, lab.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(first.stdout.take().unwrap()).lines().map(Result::unwrap);
    let report = lines.find(|line| line.starts_with(SUBMITTED)).expect("the first host failed");
    lab.assert_turns(&[FIRST]);
    first.kill().unwrap();
    first.wait().unwrap();

    let (manager, tmux) = host(lab.path());
    let handle = manager.adopt(&tmux, tmux.sessions().unwrap()[0].session()).unwrap();
    assert_eq!(report, format!("{SUBMITTED} to {}", handle.runtime()));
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
