//! How much later than a well-chosen sleep the crate presses Enter in a real agent.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use ptyfence::{Profile, SessionHandle, SessionManager, SessionSpec};
use tempfile::TempDir;

use super::recorded;
use crate::kit::{PATIENCE, paste};
use crate::table::{Samples, line, unmeasured};

const DELAYS_MS: [u64; 14] = [0, 2, 5, 10, 20, 30, 35, 40, 45, 50, 60, 80, 150, 300];
const IN_A_ROW: usize = 50;
const GUARDED: usize = 20;
const GUARDED_ENDING: &str = " now";
const ALLOWANCE: Duration = Duration::from_millis(15);
/// A turn that has not reached the model by then was not submitted.
const ARRIVAL: Duration = Duration::from_secs(3);

struct Agent {
    manager: SessionManager,
    session: SessionHandle,
    folder: TempDir,
    turns: usize,
}

impl Agent {
    /// Returns after a first turn, which is slow in every agent.
    fn start(name: &str) -> Self {
        let (manager, folder) = (SessionManager::new(), TempDir::new().unwrap());
        let lab = SessionSpec::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/lab"));
        let spec = lab.args(["run", name]).arg(folder.path()).profile(Profile::builtin(name).unwrap());
        let session = manager.spawn(spec.record(folder.path().join("recording"))).unwrap();
        manager.wait_ready(&session, PATIENCE * 2).unwrap();
        let mut agent = Self { manager, session, folder, turns: 0 };
        agent.guarded();
        agent
    }

    fn next_text(&mut self) -> String {
        self.manager.wait_ready(&self.session, PATIENCE).unwrap();
        self.turns += 1;
        format!("Please look at case {} and report back", self.turns)
    }

    /// The time from the call to Enter.
    fn guarded(&mut self) -> Duration {
        let (text, began) = (self.next_text() + GUARDED_ENDING, SystemTime::now());
        let receipt = self.manager.submit_guarded(&self.session, &text).unwrap();
        assert!(self.model_gets(&text, PATIENCE), "an accepted turn did not reach the model");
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

    /// From each guarded text to the last output before its Enter: the agent's own share of the time.
    fn drawing(&self) -> Samples {
        let (mut samples, mut pasted, mut drawn) = (Samples::default(), None, Duration::ZERO);
        for (at, input) in recorded(&self.folder.path().join("recording")) {
            match input.as_deref() {
                None => drawn = at,
                Some(input) if input.contains(GUARDED_ENDING) => pasted = Some(at),
                Some(_) => pasted.take().into_iter().for_each(|pasted| samples.push(drawn.saturating_sub(pasted))),
            }
        }
        samples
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

fn is_installed(name: &str) -> bool {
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
    let shown = format!("{ours:.1?}, of which it draws for {:.1?}", agent.drawing().median());
    let later = format!("{:+.1} ms", (ours.as_secs_f64() - peer.as_secs_f64()) * 1e3);
    let beside = "shortest sleep that gets 50 of 50 through";
    let cells = [&shown, beside, &format!("{} ms", peer.as_millis()), &later, "+15 ms"];
    line(&work, cells, Some(ours <= peer + ALLOWANCE));
}
