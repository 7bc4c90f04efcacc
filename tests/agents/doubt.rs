//! A host is killed between Enter and the ledger's last write, and the next one retries.

use std::io::{self, Read};
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use ptyfence::{BoxError, KeyStatus, Ledger, Phase, Record, RuntimeId, SessionManager, SqliteLedger, Submission, Tmux};

use crate::adoption::{FirstHost, host, ledger};
use crate::agent::Agent;
use crate::lab::{self, Lab, PATIENCE};
use crate::replies::assert_exact;
use crate::support::{Servers, eventually, sockets};

const PROMPT: &str = "sent by a doomed host";

/// Stands still where it would record a receipt.
struct Doomed(SqliteLedger);

impl Ledger for Doomed {
    fn get(&self, key: &str) -> Result<Option<Record>, BoxError> {
        self.0.get(key)
    }
    fn put(&self, key: &str, record: &Record) -> Result<(), BoxError> {
        if matches!(record.phase, Phase::Accepted(_)) {
            FirstHost::report(record.runtime);
            io::stdin().read_to_end(&mut Vec::new())?;
            std::process::exit(1);
        }
        self.0.put(key, record)
    }
    fn writing(&self, runtime: RuntimeId) -> Result<Vec<String>, BoxError> {
        self.0.writing(runtime)
    }
    fn prune(&self, before: SystemTime) -> Result<(), BoxError> {
        self.0.prune(before)
    }
}

fn keyed() -> Submission {
    Submission::new(PROMPT).idempotency_key("doomed").timeout(PATIENCE)
}

fn be_the_first_host(agent: Agent, folder: &Path, earlier: &[&str]) {
    let manager = SessionManager::builder().ledger(Doomed(ledger(folder))).build();
    let handle = manager.spawn(lab::spec(agent, folder).name("agent").held_by(Tmux::new(folder.join("tmux")))).unwrap();
    manager.wait_ready(&handle, PATIENCE).unwrap();
    for &text in earlier {
        manager.wait_turn(&handle, manager.submit_guarded(&handle, text).unwrap().turn, PATIENCE).unwrap();
        manager.wait_ready(&handle, PATIENCE).unwrap();
    }
    manager.submit_guarded(&handle, keyed()).unwrap();
}

fn the_retry_gets_its_receipt(agent: Agent, earlier: &[&str], before_adoption: fn(&Lab)) {
    if let Some(folder) = FirstHost::folder() {
        return be_the_first_host(agent, &folder, earlier);
    }
    let lab = Lab::new(agent);
    let _servers = Servers(lab.path().join("tmux"));
    let (first, runtime) = FirstHost::start(&lab);
    first.kill();
    before_adoption(&lab);

    let (manager, tmux) = host(lab.path());
    let handle = manager.adopt(&tmux, &"agent".into()).unwrap();
    assert_eq!(manager.key_status("doomed").unwrap(), KeyStatus::Unknown);
    let receipt = manager.submit_guarded(&handle, keyed()).unwrap();
    assert_eq!((receipt.runtime, manager.snapshot(&handle).unwrap().fence.epoch()), (runtime, 0));
    assert_exact(&manager.wait_turn(&handle, receipt.turn, PATIENCE).unwrap(), "LAB_REPLY");
    assert_eq!(manager.key_status("doomed").unwrap(), KeyStatus::Accepted(receipt));

    manager.wait_ready(&handle, PATIENCE).unwrap();
    let next = manager.submit_guarded(&handle, "the next turn").unwrap();
    assert_exact(&manager.wait_turn(&handle, next.turn, PATIENCE).unwrap(), "LAB_REPLY");
    lab.assert_turns(&[earlier, &[PROMPT, "the next turn"]].concat());
    manager.remove(&handle).unwrap();
}

pub fn a_first_turn_in_doubt(agent: Agent) {
    the_retry_gets_its_receipt(agent, &[], |_| ());
}

/// The file already has the same text, from an earlier turn.
pub fn a_later_turn_in_doubt(agent: Agent) {
    the_retry_gets_its_receipt(agent, &[PROMPT], |_| ());
}

/// aider is back at its prompt before the next host adopts it.
pub fn an_ended_turn_in_doubt(agent: Agent) {
    the_retry_gets_its_receipt(agent, &[], |lab| {
        eventually("the prompt is back", || {
            let socket = sockets(&lab.path().join("tmux")).next().unwrap();
            let captured = Command::new("tmux").arg("-NS").arg(socket).args(["capture-pane", "-p"]).output().unwrap();
            let screen = String::from_utf8_lossy(&captured.stdout);
            screen.contains("LAB_REPLY") && screen.trim_end().ends_with('>')
        });
    });
}
