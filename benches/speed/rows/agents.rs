//! How much later than a well-chosen sleep the crate presses Enter in a real agent.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use ptyfence::{Profile, SessionHandle, SessionManager, SessionSpec};
use tempfile::TempDir;

use crate::kit::{PATIENCE, paste};
use crate::recorded::drawing_and_enter;
use crate::table::{Samples, line, unmeasured};

const DELAYS_MS: [u64; 16] = [0, 2, 5, 10, 20, 30, 40, 45, 50, 55, 60, 70, 80, 100, 150, 300];
const IN_A_ROW: usize = 50;
const GUARDED: usize = 20;
const ALLOWANCE: Duration = Duration::from_millis(15);
/// A turn that has not reached the model by then was not submitted.
const ARRIVAL: Duration = Duration::from_secs(3);

pub struct Agent {
    pub manager: SessionManager,
    pub session: SessionHandle,
    pub folder: TempDir,
    turns: usize,
    guarded_texts: Vec<String>,
}

impl Agent {
    /// Returns after a first turn, which is slow in every agent.
    pub fn start(name: &str) -> Self {
        let (manager, folder) = (SessionManager::new(), TempDir::new().unwrap());
        let lab = SessionSpec::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/lab"));
        let spec = lab.args(["run", name]).arg(folder.path()).profile(Profile::builtin(name).unwrap());
        let session = manager.spawn(spec.record(folder.path().join("recording"))).unwrap();
        manager.wait_ready(&session, PATIENCE * 2).unwrap();
        let mut agent = Self { manager, session, folder, turns: 0, guarded_texts: Vec::new() };
        agent.guarded();
        agent.guarded_texts.clear();
        agent
    }

    pub fn next_text(&mut self) -> String {
        self.manager.wait_ready(&self.session, PATIENCE).unwrap();
        self.turns += 1;
        format!("Please look at case {} and report back", self.turns)
    }

    /// The time from the call to Enter.
    fn guarded(&mut self) -> Duration {
        let (text, began) = (self.next_text(), SystemTime::now());
        let receipt = self.manager.submit_guarded(&self.session, &text).unwrap();
        assert!(self.model_gets(&text, PATIENCE), "an accepted turn did not reach the model");
        self.guarded_texts.push(text);
        receipt.submitted_at.duration_since(began).unwrap()
    }

    fn gets_through(&mut self, delay: Duration) -> bool {
        let text = self.next_text();
        self.manager.write(&self.session, paste(&text)).unwrap();
        std::thread::sleep(delay);
        self.manager.write(&self.session, "\r").unwrap();
        self.model_gets(&text, ARRIVAL)
    }

    fn model_gets(&self, text: &str, patience: Duration) -> bool {
        let began = Instant::now();
        while !std::fs::read_to_string(self.folder.path().join("turns.jsonl")).unwrap().contains(text) {
            if began.elapsed() > patience {
                return false;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        true
    }

    /// Empties the composer of a text that did not get through.
    fn recover(&mut self, name: &str) {
        let fence = self.manager.snapshot(&self.session).unwrap().fence;
        if self.manager.clear_composer(&self.session, fence).is_err() {
            self.manager.shutdown().unwrap();
            *self = Self::start(name);
        }
    }
}

pub fn is_installed(name: &str) -> bool {
    let default = || Some(std::env::home_dir()?.join(".cache/agent-lab"));
    let prefix = std::env::var_os("AGENT_LAB_PREFIX").map(PathBuf::from).or_else(default);
    prefix.is_some_and(|prefix| prefix.join(name).exists())
}

pub fn enter_delay(name: &str) {
    let work = format!("`submit_guarded` to {name}, until Enter");
    if !is_installed(name) {
        return unmeasured(&work, &format!("skipped: run `tests/lab/lab install {name}`"));
    }
    let (mut agent, mut ours) = (Agent::start(name), Samples::default());
    let shortest = DELAYS_MS.map(Duration::from_millis).into_iter().find(|&delay| {
        // Only those beside the sleep that works are kept, so that both sides meet the same agent.
        (ours, agent.guarded_texts) = Default::default();
        let all = (0..IN_A_ROW).all(|turn| {
            if turn % 2 == 1 && ours.len() < GUARDED {
                ours.push(agent.guarded());
            }
            agent.gets_through(delay)
        });
        if !all {
            agent.recover(name);
        }
        all
    });
    let (ours, peer) = (ours.median(), shortest.expect("some fixed delay gets 50 of 50 through"));
    agent.manager.shutdown().unwrap();
    let parts = drawing_and_enter(&agent.folder.path().join("recording"), &agent.guarded_texts);
    let [drawing, enter] = parts.map(|mut samples| samples.median());
    let shown = format!("{ours:.1?}: {drawing:.1?} until the text shows, then {enter:.1?}");
    let later = format!("{:+.1} ms", (ours.as_secs_f64() - peer.as_secs_f64()) * 1e3);
    let beside = "shortest sleep that gets 50 of 50 through";
    let cells = [&shown, beside, &format!("{} ms", peer.as_millis()), &later, "+15 ms"];
    line(&work, cells, Some(ours <= peer + ALLOWANCE));
}
