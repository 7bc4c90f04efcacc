//! One run's folder, with the logs of the lab's model: the ground truth.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, SystemTime};

use ptyfence::SessionSpec;
use serde_json::Value;
use tempfile::TempDir;

use crate::agent::Agent;
use crate::support::eventually;

pub const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab");
const LAB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/lab");
/// An agent can take most of a minute to start on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub struct Lab {
    pub agent: Agent,
    /// The agent's name, and its version if that is not the pinned one.
    pub release: String,
    folder: TempDir,
    /// Agents that share two cores starve each other, so each run has this lock, across threads and processes.
    _alone: File,
}

/// The command that becomes `agent`, with its state in `folder`.
pub fn command(agent: Agent, folder: &Path) -> [PathBuf; 4] {
    [LAB.into(), "run".into(), agent.name().into(), folder.into()]
}

pub fn spec(agent: Agent, folder: &Path) -> SessionSpec {
    spec_of_release(agent, &agent.name(), folder)
}

fn spec_of_release(agent: Agent, release: &str, folder: &Path) -> SessionSpec {
    SessionSpec::new(LAB).args(["run", release]).arg(folder).profile(agent.profile())
}

impl Lab {
    pub fn new(agent: Agent) -> Self {
        let alone = File::create(Path::new(env!("CARGO_TARGET_TMPDIR")).join("agents.lock")).unwrap();
        alone.lock().unwrap();
        // Agents show their folder, so it gets into recordings.
        let folder = tempfile::Builder::new().prefix("lab").tempdir_in("/tmp").unwrap();
        Self { agent, release: agent.name(), folder, _alone: alone }
    }

    pub fn of_release(agent: Agent, version: &str) -> Self {
        let mut lab = Self::new(agent);
        lab.release = format!("{}@{version}", agent.name());
        assert!(Command::new(LAB).args(["install", &lab.release]).status().unwrap().success());
        lab
    }

    pub fn spec(&self) -> SessionSpec {
        spec_of_release(self.agent, &self.release, self.path())
    }

    /// Sets what the model answers, as `tests/lab/README.md` describes.
    pub fn script(&self, script: Value) {
        fs::write(self.path().join("script.json"), script.to_string()).unwrap();
    }

    pub fn env(&self, variables: Value) {
        fs::write(self.path().join("env.json"), variables.to_string()).unwrap();
    }

    /// Adds to the lab's own settings in the file `name` of the agent's home.
    pub fn settings(&self, name: &str, text: &str) {
        let file = self.path().join("settings").join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A path in the agent's working folder.
    pub fn work(&self, name: &str) -> PathBuf {
        fs::create_dir_all(self.path().join("work")).unwrap();
        self.path().join("work").join(name)
    }

    /// The latest request of the conversation, as JSON: all that the model has been told.
    pub fn latest_request(&self) -> String {
        let offers_tools = |request: &Value| request["body"]["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        let requests = self.log("requests.jsonl");
        let latest = requests.iter().rfind(|request| self.agent == Agent::Aider || offers_tools(request)).unwrap();
        ["messages", "input", "contents"].iter().find_map(|field| latest["body"].get(field)).unwrap().to_string()
    }

    pub fn log(&self, name: &str) -> Vec<Value> {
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
        self.log("aborts.jsonl")
            .iter()
            .any(|abort| abort["text"].as_str().is_some_and(|it| self.agent.passes_on(turn, it)))
    }

    /// Lets the model finish its answer to a `LAB_HOLD` turn, the first turn being number 1.
    pub fn release(&self, number: usize) {
        fs::write(self.path().join(format!("release-{number}")), "").unwrap();
    }

    /// Whether `docs/programs.md` says that this release cannot be given such a text.
    pub fn may_refuse(&self, text: &str) -> bool {
        match self.release.as_str() {
            "cn" => text.contains(['\n', '\t']) || text.ends_with('\\'),
            "codex@0.118.0" | "codex@0.142.4" => text.contains('\t'),
            _ => false,
        }
    }

    /// The running processes that have this run's folder in their command or their environment.
    pub fn processes(&self) -> Vec<PathBuf> {
        let folder = self.path().as_os_str().as_encoded_bytes();
        let names_it = |file: PathBuf| fs::read(file).is_ok_and(|it| memchr::memmem::find(&it, folder).is_some());
        let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        all.filter(|process| names_it(process.join("cmdline")) || names_it(process.join("environ"))).collect()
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
