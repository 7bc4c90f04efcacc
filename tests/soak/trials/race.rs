//! Each session has a submitter, and two rivals that it alerts just as it submits: a typist, and one who resizes and
//! restarts.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use tempfile::TempDir;

use super::judge::{Claim, Sent, Verdict};
use super::terminals::{Terminal, Way};
use crate::kit::PATIENCE;
use crate::kit::program::Program;

/// One try in this many alerts each rival, and one disturbance in this many is a restart.
const TYPING: u32 = 6;
const DISTURBANCE: u32 = 30;
const RESTART: u32 = 8;

type Runtime = Mutex<(u16, Arc<dyn Terminal>)>;

struct Seat {
    program: Program,
    log: PathBuf,
    runtime: Runtime,
    submitted: Sent,
    typed: Sent,
    resizes: usize,
    random: Rng,
}

pub struct Race {
    seats: Vec<Seat>,
    calm_restarts: usize,
    _folder: TempDir,
}

fn present(runtime: &Runtime) -> (u16, Arc<dyn Terminal>) {
    runtime.lock().unwrap().clone()
}

fn pause(random: &mut Rng, most_micros: u64) {
    thread::sleep(Duration::from_micros(random.u64(..most_micros)));
}

impl Race {
    /// Every fifth program is bash, whose history is its log. The others are editors, some of which draw late.
    pub fn start(way: &Way, sessions: usize) -> Self {
        let folder = TempDir::new().unwrap();
        let rc = folder.path().join("rc");
        std::fs::write(
            &rc,
            "PS1='$ ' HISTCONTROL= HISTFILESIZE=-1; shopt -s histappend; PROMPT_COMMAND+=('history -a')",
        )
        .unwrap();
        let seat = |index: usize| {
            let (log, is_bash) = (folder.path().join(index.to_string()), index.is_multiple_of(5));
            std::fs::write(&log, "").unwrap();
            let program = match is_bash {
                true => Program::bash(&[&format!("HISTFILE={}", log.display())], &["--rcfile", rc.to_str().unwrap()]),
                false => Program::editor(&log, Duration::from_millis([0, 0, 0, 1, 3][index % 5])),
            };
            // Only a receipt from a program that logs before it draws shows that the line is logged.
            let can_be_cut_off = is_bash || !matches!(way, Way::Guarded(_));
            Seat {
                runtime: Mutex::new((0, way.start(&program))),
                submitted: Sent { prefix: "# automation sends", claims: Vec::new(), can_be_cut_off },
                typed: Sent { prefix: "# person types", claims: Vec::new(), can_be_cut_off: true },
                resizes: 0,
                random: Rng::with_seed(index as u64),
                program,
                log,
            }
        };
        Self { seats: (0..sessions).map(seat).collect(), calm_restarts: 0, _folder: folder }
    }

    /// Returns when `count` submissions have been acknowledged, and its threads have gone.
    pub fn run(&mut self, count: usize) {
        let each = count.div_ceil(self.seats.len());
        thread::scope(|scope| {
            let threads: Vec<_> = self.seats.iter_mut().map(|seat| scope.spawn(move || seat.run(each))).collect();
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        });
    }

    /// These restarts are no part of the race, and are not counted.
    pub fn restart_all(&mut self) {
        self.calm_restarts += self.seats.len();
        self.seats.iter().for_each(|seat| restart(&seat.runtime, &seat.program));
    }

    /// The heap that this test's own records take.
    pub fn record_bytes(&self) -> usize {
        let records = self.seats.iter().flat_map(|seat| [&seat.submitted, &seat.typed]);
        records.map(|sent| sent.claims.capacity() * size_of::<(u16, Claim)>()).sum()
    }

    pub fn finish(self) -> Verdict {
        let mut verdict = Verdict::default();
        for (index, seat) in self.seats.into_iter().enumerate() {
            let (runtime, terminal) = present(&seat.runtime);
            let log = seat.whole_log(terminal.as_ref());
            verdict.judge(index, &log, [&seat.submitted, &seat.typed], runtime);
            verdict.submitted += seat.submitted.count(|claim| claim == Claim::Delivered);
            verdict.refused += seat.submitted.count(|claim| claim == Claim::Refused);
            verdict.unknown += seat.submitted.count(|claim| claim == Claim::Unknown);
            verdict.typed += seat.typed.count(|claim| claim == Claim::Delivered);
            verdict.restarts += usize::from(runtime);
            verdict.resizes += seat.resizes;
        }
        verdict.restarts -= self.calm_restarts;
        verdict
    }
}

impl Seat {
    fn run(&mut self, count: usize) {
        let Self { program, runtime, submitted, typed, resizes, random, .. } = self;
        let (runtime, mut typist, mut disturber) = (&*runtime, random.fork(), random.fork());
        thread::scope(|scope| {
            let ((to_typist, keys), (to_disturber, disturbances)) = (sync_channel(0), sync_channel(0));
            let rivals = [
                scope.spawn(move || type_lines(runtime, typed, &mut typist, &keys)),
                scope.spawn(move || *resizes += disturb(runtime, program, &mut disturber, &disturbances)),
            ];
            let (mut left, mut progressed) = (count, Instant::now());
            while left > 0 {
                pause(random, 4000);
                let (number, terminal) = present(runtime);
                for (rival, odds) in [(&to_typist, TYPING), (&to_disturber, DISTURBANCE)] {
                    // A rival that is still busy is in the race already.
                    let _ = (random.u32(..odds) == 0).then(|| rival.try_send(()));
                }
                let claim = terminal.submit(&submitted.text(submitted.claims.len()));
                submitted.claims.push((number, claim));
                if claim == Claim::Delivered {
                    (left, progressed) = (left - 1, Instant::now());
                }
                assert!(progressed.elapsed() < PATIENCE * 2, "a session takes no more submissions");
            }
            drop((to_typist, to_disturber));
            rivals.into_iter().for_each(|rival| rival.join().unwrap());
        });
    }

    /// A last line shows when the program has logged all before it. Anything left in its composer joins that line.
    fn whole_log(&self, terminal: &dyn Terminal) -> String {
        const LAST: &str = "# that is all\n";
        assert!(terminal.keys(&LAST.replace('\n', "\r")));
        let began = Instant::now();
        loop {
            if let Some(log) = std::fs::read_to_string(&self.log).unwrap().strip_suffix(LAST) {
                return log.into();
            }
            assert!(began.elapsed() < PATIENCE, "a program has stopped logging");
            thread::sleep(Duration::from_millis(5));
        }
    }
}

fn type_lines(runtime: &Runtime, typed: &mut Sent, random: &mut Rng, alerts: &Receiver<()>) {
    for () in alerts {
        let ((number, terminal), line) = (present(runtime), typed.text(typed.claims.len()));
        let (start, rest) = line.split_at(random.usize(1..4));
        let (middle, end) = rest.split_at(random.usize(1..rest.len()));
        let acknowledged = [(start, 300), (middle, 3000), (end, 3000), ("\r", 3000)].iter().all(|&(keys, most)| {
            pause(random, most);
            terminal.keys(keys)
        });
        typed.claims.push((number, if acknowledged { Claim::Delivered } else { Claim::Unknown }));
    }
}

fn restart(runtime: &Runtime, program: &Program) {
    let (number, terminal) = present(runtime);
    let next = terminal.restart(program);
    *runtime.lock().unwrap() = (number + 1, next);
}

/// Returns the number of resizes.
fn disturb(runtime: &Runtime, program: &Program, random: &mut Rng, alerts: &Receiver<()>) -> usize {
    let mut resizes = 0;
    for () in alerts {
        pause(random, 300);
        if random.u32(..RESTART) == 0 {
            restart(runtime, program);
        } else {
            present(runtime).1.resize(random.u16(60..140), random.u16(10..50));
            resizes += 1;
        }
    }
    resizes
}
