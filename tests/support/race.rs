//! A typist races submissions, and a judge compares every result with what the program received.
//!
//! ```ignore
//! let rounds = Race { pause_before_enter: Some(Duration::from_millis(200)), ..Race::default() }.run(&manager, &handle);
//! judge(&rounds, &turns_that_the_program_took).assert_fair(50);
//! ```

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use ptyfence::{Delivery, Key, Receipt, Result, RunState, SessionHandle, SessionManager, Submission};

use super::{PATIENCE, eventually};

pub struct Race {
    pub rounds: usize,
    pub seed: u64,
    /// The two lines of a round. All must differ.
    pub bot_line: fn(usize) -> String,
    pub typist_line: fn(usize) -> String,
    /// With a pause, the typist presses Enter only once the program is idle and shows the line, and that much later.
    /// Agents need it: they take a quick Enter for part of a paste, and join turns that are entered while they work.
    pub pause_before_enter: Option<Duration>,
}

/// The lines do nothing in a shell, merged or not.
impl Default for Race {
    fn default() -> Self {
        Self {
            rounds: 200,
            seed: 1,
            bot_line: |round| format!(": bot {round} end"),
            typist_line: |round| format!(": typist {round}"),
            pause_before_enter: None,
        }
    }
}

/// When the typist starts. The fixed moments make both outcomes common however loaded the machine is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// At a random time, from just before the call to well after it would have ended.
    Any,
    DuringCommit,
    BeforeEnter,
    AfterTheResult,
}

const MOMENTS: [Moment; 7] = {
    use Moment::*;
    [AfterTheResult, Any, DuringCommit, Any, AfterTheResult, BeforeEnter, Any]
};

pub struct Round {
    pub moment: Moment,
    pub bot_line: String,
    pub result: Result<Receipt>,
    pub typist_line: String,
    pub typed: Result<()>,
}

impl Race {
    /// Leaves the program ready.
    pub fn run(&self, manager: &SessionManager, handle: &SessionHandle) -> Vec<Round> {
        let (mut random, mut usual) = (fastrand::Rng::with_seed(self.seed), Duration::ZERO);
        let wait_ready = |round| {
            let screen = || manager.snapshot(handle).unwrap().screen.into_inner();
            manager.wait_ready(handle, PATIENCE).unwrap_or_else(|error| panic!("round {round}: {error}\n{}", screen()));
        };
        let mut rounds = Vec::new();
        for number in 0..self.rounds {
            wait_ready(number);
            let lag = random.f64() * 2.0 - 0.4;
            let (round, took) = self.round(manager, handle, number, usual.mul_f64(lag.abs()), lag < 0.0);
            if round.result.is_ok() {
                usual = took;
            }
            rounds.push(round);
        }
        wait_ready(self.rounds);
        rounds
    }

    fn round(
        &self,
        manager: &SessionManager,
        handle: &SessionHandle,
        number: usize,
        gap: Duration,
        typist_leads: bool,
    ) -> (Round, Duration) {
        let (bot_line, typist_line) = ((self.bot_line)(number), (self.typist_line)(number));
        let moment = MOMENTS[number % MOMENTS.len()];
        // The typist drops what it is sent once its first key has arrived.
        let (start, started) = mpsc::channel::<Sender<()>>();
        let first_key = move || {
            let (arrived, wait) = mpsc::channel();
            drop(start.send(arrived));
            let _ = wait.recv();
        };
        let (result, took, typed) = std::thread::scope(|scope| {
            let line = &typist_line;
            let typist = scope.spawn(move || {
                let signal = (moment != Moment::Any).then(|| started.recv());
                drop(started);
                if moment == Moment::Any && !typist_leads {
                    std::thread::sleep(gap);
                }
                let mut keys = line.chars().map(String::from);
                let first = manager.begin_write(handle, keys.next().unwrap());
                drop(signal);
                first?.wait()?;
                keys.try_for_each(|key| manager.write(handle, key))?;
                if self.pause_before_enter.is_none() { manager.write(handle, Key::Enter) } else { Ok(()) }
            });
            let (mut submission, hook, mut asked) = (Submission::new(&bot_line), first_key.clone(), 0);
            match moment {
                Moment::Any if typist_leads => std::thread::sleep(gap),
                Moment::DuringCommit => {
                    submission = submission.before_first_write(move || {
                        hook();
                        Ok(())
                    });
                }
                Moment::BeforeEnter => {
                    submission = submission.can_write(move || {
                        asked += 1;
                        if asked == 2 {
                            hook();
                        }
                        true
                    });
                }
                Moment::Any | Moment::AfterTheResult => {}
            }
            let began = Instant::now();
            let result = manager.submit_guarded(handle, submission);
            let took = began.elapsed();
            first_key();
            (result, took, typist.join().unwrap())
        });
        let typed = typed.and_then(|()| self.send_when_idle(manager, handle, &typist_line));
        (Round { moment, bot_line, result, typist_line, typed }, took)
    }

    fn send_when_idle(&self, manager: &SessionManager, handle: &SessionHandle, line: &str) -> Result<()> {
        let Some(pause) = self.pause_before_enter else { return Ok(()) };
        eventually(&format!("the program is idle and shows {line:?}"), || {
            let snapshot = manager.snapshot(handle).unwrap();
            snapshot.state == RunState::Idle && snapshot.composer.is_some_and(|text| text.trim() == line)
        });
        std::thread::sleep(pause);
        manager.write(handle, Key::Enter)
    }
}

#[derive(Debug)]
pub struct Verdict {
    /// How many submissions were `accepted`, and how many ended with each error code.
    pub outcomes: BTreeMap<&'static str, usize>,
    pub faults: Vec<String>,
}

/// `received` is every turn that the program took during the race, in order and by its own account.
pub fn judge(rounds: &[Round], received: &[impl AsRef<str>]) -> Verdict {
    let received: Vec<&str> = received.iter().map(|turn| turn.as_ref().trim()).collect();
    let times = |line: &str| received.iter().filter(|&&turn| turn == line).count();
    let mut verdict = Verdict { outcomes: BTreeMap::new(), faults: Vec::new() };
    for Round { moment, bot_line, result, typist_line, typed } in rounds {
        *verdict.outcomes.entry(result.as_ref().map_or_else(|error| error.code(), |_| "accepted")).or_default() += 1;
        let allowed = match result {
            Ok(_) => 1..=1,
            Err(error) if error.delivery() == Delivery::Unknown => 0..=1,
            Err(_) => 0..=0,
        };
        if !allowed.contains(&times(bot_line)) {
            verdict.faults.push(format!("{bot_line:?} arrived {} times, {moment:?}: {result:?}", times(bot_line)));
        }
        if typed.is_err() || times(typist_line) != 1 {
            verdict.faults.push(format!("{typist_line:?} arrived {} times, {moment:?}: {typed:?}", times(typist_line)));
        }
    }
    let round_of = |turn: &str| rounds.iter().position(|round| round.bot_line == turn || round.typist_line == turn);
    let garbled = received.iter().filter(|turn| round_of(turn).is_none());
    verdict.faults.extend(garbled.map(|turn| format!("nobody sent {turn:?}")));
    if !received.iter().filter_map(|turn| round_of(turn)).is_sorted() {
        verdict.faults.push("turns arrived out of order".into());
    }
    verdict
}

impl Verdict {
    /// No fault, and both paths ran at least `least` times.
    #[track_caller]
    pub fn assert_fair(&self, least: usize) {
        println!("{:?}", self.outcomes);
        assert!(self.faults.is_empty(), "{self:#?}");
        for outcome in ["accepted", "Preempted"] {
            assert!(self.outcomes.get(outcome).is_some_and(|&count| count >= least), "{self:?}");
        }
    }
}
