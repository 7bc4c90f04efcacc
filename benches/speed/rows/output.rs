//! How fast a program can print.

use std::io::Read;
use std::time::Duration;

use ptyfence::{Event, Feed, SessionManager};

use super::{build_line, flood};
use crate::kit::bare::Bare;
use crate::kit::program::Program;
use crate::kit::tmux::Tmux;
use crate::table::{Samples, Target, compare, unmeasured};

const BYTES: usize = 64_000_000;

fn rate(time: Duration) -> String {
    format!("{:.0} MB/s", BYTES as f64 / 1e6 / time.as_secs_f64())
}

pub fn build_log() {
    let (file, mut log) = (tempfile::NamedTempFile::new().unwrap(), String::new());
    let mut lines = (0..).map(|number| build_line(number) + "\n");
    while log.len() < BYTES {
        log.extend(lines.next());
    }
    std::fs::write(&file, log).unwrap();
    let printing = |then: &str| Program::script(&format!("printf '> '; read; cat '{}'; {then}", file.path().display()));
    let (manager, tmux) = (SessionManager::new(), Tmux::start());
    let [mut ours, mut in_tmux, mut bare_loop] = std::array::from_fn(|_| Samples::default());
    for round in 0..15 {
        let session = manager.spawn(printing("exit").spec()).unwrap();
        let mut events = manager.subscribe(&session).unwrap();
        ours.time(1, || {
            manager.write(&session, "\r").unwrap();
            let until_exit = events.by_ref().take_while(|event| !matches!(event, Event::Exited(_)));
            let seen = until_exit.map(|event| if let Event::Output(bytes) = event { bytes.len() } else { 0 });
            assert!(seen.sum::<usize>() >= BYTES, "the subscriber fell behind");
        });
        let mut bare = Bare::start(&printing("exit"));
        bare_loop.time(1, || {
            bare.send("\r");
            let mut buffer = vec![0; 64 * 1024];
            let reads = std::iter::from_fn(|| bare.reader.read(&mut buffer).ok().filter(|&count| count > 0));
            assert!(reads.sum::<usize>() >= BYTES);
        });
        if let Some(tmux) = tmux.as_ref().filter(|_| round % 5 == 0) {
            let pane = tmux.spawn(&printing("tmux wait-for -S printed"));
            in_tmux
                .time(1, || drop(tmux.run(&["send-keys", "-t", &pane, "Enter", ";", "wait-for", "printed"]).unwrap()));
        }
    }
    let work = format!("64 MB of coloured output to a subscriber, {}", rate(ours.median()));
    match tmux {
        Some(_) => {
            let beside = format!("tmux, {}", rate(in_tmux.median()));
            compare(&work, ours.median(), &beside, in_tmux.median(), Target::Quicker(2.2));
        }
        None => unmeasured(&work, "skipped: needs tmux"),
    }
    let beside = format!("bare read loop, {}", rate(bare_loop.median()));
    compare(&work, ours.median(), &beside, bare_loop.median(), Target::Within(1.1));
}

pub fn several_reactors() {
    const FLOODS: usize = 4;
    let [mut one, mut two] = std::array::from_fn(|_| Samples::default());
    for _ in 0..5 {
        for (reactors, samples) in [(1, &mut one), (2, &mut two)] {
            let manager = SessionManager::builder().reactors(reactors).build();
            let feed = manager.subscribe_all(Feed::new()).unwrap();
            (0..FLOODS).for_each(|_| drop(manager.spawn(flood().spec()).unwrap()));
            samples.time(1, || {
                let mut taken = 0;
                while taken < BYTES {
                    taken += match feed.recv().unwrap().event {
                        Event::Output(bytes) => bytes.len(),
                        Event::Lagged { .. } => panic!("the reader fell behind"),
                        _ => 0,
                    };
                }
            });
        }
    }
    let work = format!("64 MB from {FLOODS} floods to one feed, with two reactors, {}", rate(two.median()));
    compare(&work, two.median(), &format!("one reactor, {}", rate(one.median())), one.median(), Target::None);
}
