//! One run's folder, with the logs of the lab's model: the ground truth.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use ptyfence::SessionSpec;
use serde_json::Value;
use tempfile::TempDir;

use crate::agent::Agent;
use crate::support::eventually;

/// An agent can take most of a minute to start on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub struct Lab {
    pub agent: Agent,
    folder: TempDir,
    /// Agents that share two cores starve each other, so each run has this lock, across threads and processes.
    _alone: File,
}

/// The command that becomes `agent`, with its state in `folder`.
pub fn command(agent: Agent, folder: &Path) -> [PathBuf; 4] {
    [Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lab/lab"), "run".into(), agent.name().into(), folder.into()]
}

pub fn spec(agent: Agent, folder: &Path) -> SessionSpec {
    let [program, args @ ..] = command(agent, folder);
    SessionSpec::new(program).args(args).profile(agent.profile())
}

impl Lab {
    pub fn new(agent: Agent) -> Self {
        let alone = File::create(Path::new(env!("CARGO_TARGET_TMPDIR")).join("agents.lock")).unwrap();
        alone.lock().unwrap();
        // Agents show their folder, so it gets into recordings.
        let folder = tempfile::Builder::new().prefix("lab").tempdir_in("/tmp").unwrap();
        Self { agent, folder, _alone: alone }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    fn log(&self, name: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.path().join(name)).unwrap_or_default();
        let whole_lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole_lines.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn turns(&self) -> Vec<String> {
        self.log("turns.jsonl").iter().map(|turn| turn["text"].as_str().unwrap().to_owned()).collect()
    }

    /// When the latest turn reached the model.
    pub fn latest_turn_time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH
            + Duration::from_secs_f64(self.log("turns.jsonl").last().unwrap()["at"].as_f64().unwrap())
    }

    /// Whether the agent hung up on the model's answer to `turn`.
    pub fn has_aborted(&self, turn: &str) -> bool {
        self.log("aborts.jsonl").iter().any(|abort| abort["text"] == turn)
    }

    /// Lets the model finish its answer to a `LAB_HOLD` turn, the first turn being number 1.
    pub fn release(&self, number: usize) {
        fs::write(self.path().join(format!("release-{number}")), "").unwrap();
    }

    pub fn tool_has_run(&self) -> bool {
        self.path().join("work/approved.txt").exists()
    }

    /// Asserts that the model received these turns and no others, each whole, alone and once.
    #[track_caller]
    pub fn assert_turns(&self, sent: &[impl AsRef<str>]) {
        eventually(&format!("the model has {} turns", sent.len()), || self.turns().len() >= sent.len());
        let received = self.turns();
        for at in 0..sent.len().max(received.len()) {
            let (sent, received) = (sent.get(at).map(AsRef::as_ref), received.get(at).map(String::as_str));
            let agree = sent.zip(received).is_some_and(|(sent, received)| self.agent.passes_on(sent, received));
            assert!(agree, "turn {at}: sent {:?}, and the model has {:?}", sent.map(ends), received.map(ends));
        }
    }
}

fn ends(text: &str) -> String {
    if text.len() < 400 {
        return text.into();
    }
    let (start, end) = (text.floor_char_boundary(150), text.floor_char_boundary(text.len() - 150));
    format!("{}[{} bytes]{}", &text[..start], end - start, &text[end..])
}

impl Drop for Lab {
    fn drop(&mut self) {
        if thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!("the logs are kept in {}", self.path().display());
        }
    }
}
