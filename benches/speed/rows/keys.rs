//! A key, from `write` to the viewer.

use ptyfence::{Event, SessionManager};

use super::{bash, flood};
use crate::kit::PATIENCE;
use crate::kit::bare::Bare;
use crate::kit::program::Program;
use crate::table::{Samples, Target, compare, interleave};

const PEER: &str = "`portable-pty`, reader thread, channel";
const PAIRS: usize = 30;

fn cat() -> Program {
    Program::script("stty raw -echo; printf '> '; exec cat")
}

fn ours(manager: &SessionManager, program: &Program, keys: &'static [&str]) -> impl FnMut() + use<> {
    let (manager, mut keys) = (manager.clone(), keys.iter().cycle());
    let session = manager.spawn(program.spec()).unwrap();
    let mut events = manager.subscribe(&session).unwrap();
    while !manager.snapshot(&session).unwrap().screen.contains(program.prompt.trim_end()) {
        events.recv_timeout(PATIENCE).unwrap();
    }
    while events.try_recv().unwrap().is_some() {}
    move || {
        manager.write(&session, *keys.next().unwrap()).unwrap();
        while !matches!(events.recv().unwrap(), Event::Output(_)) {}
    }
}

fn peer(program: &Program, keys: &'static [&str]) -> impl FnMut() + use<> {
    let (mut bare, mut keys) = (Bare::start(program), keys.iter().cycle());
    let output = bare.output();
    move || {
        bare.send(keys.next().unwrap());
        output.recv().unwrap();
    }
}

pub fn round_trip() {
    let manager = SessionManager::new();
    for (name, program, keys) in [("`cat`", cat(), &["a"][..]), ("bash", bash(), &["a", "\x7f"])] {
        // Two processes of one program differ by several percent, so each side gets many.
        let pairs =
            (0..PAIRS).map(|_| interleave(20, 200, [&mut ours(&manager, &program, keys), &mut peer(&program, keys)]));
        let (mut ours, mut peer): (Samples, Samples) = pairs.map(|[ours, peer]| (ours, peer)).unzip();
        for (label, percent, most) in [("median", 50, 1.15), ("p99", 99, 1.5)] {
            let work = format!("Key round trip to {name}, {label}");
            compare(&work, ours.percentile(percent), PEER, peer.percentile(percent), Target::Within(most));
        }
    }
}

/// Each side has its own floods, each read by a viewer of its own, and only while it is being timed.
fn beside_floods(floods: usize, rounds: usize, keys: usize) -> [Samples; 2] {
    let (manager, flood) = (SessionManager::new(), flood());
    let (mut our_key, mut peer_key) = (ours(&manager, &cat(), &["a"]), peer(&cat(), &["a"]));
    let (mut ours, mut peer) = (Samples::default(), Samples::default());
    for _ in 0..rounds {
        std::thread::scope(|scope| {
            let flooding: Vec<_> = (0..floods).map(|_| manager.spawn(flood.spec()).unwrap()).collect();
            for session in &flooding {
                let mut events = manager.subscribe(session).unwrap();
                events.find(|event| matches!(event, Event::Output(_))).unwrap();
                scope.spawn(|| events.count());
            }
            ours.time(keys, &mut our_key);
            flooding.iter().for_each(|session| assert!(manager.remove(session).is_ok()));
        });
        std::thread::scope(|scope| {
            let flooding: Vec<_> = (0..floods).map(|_| Bare::start(&flood)).collect();
            for output in flooding.iter().map(Bare::output) {
                output.recv().unwrap();
                scope.spawn(move || output.iter().count());
            }
            peer.time(keys, &mut peer_key);
        });
    }
    [ours, peer]
}

pub fn under_flood() {
    let cases = [("a flood", 1, 100, 1.15, Target::Within(3.0)), ("20 floods", 20, 12, 2.0, Target::None)];
    for (name, floods, rounds, median, p99) in cases {
        let [mut ours, mut peer] = beside_floods(floods, rounds, 300);
        let (work, beside) = (format!("Key round trip beside {name}"), format!("the same, beside {name}"));
        compare(&format!("{work}, median"), ours.median(), &beside, peer.median(), Target::Within(median));
        compare(&format!("{work}, p99"), ours.percentile(99), &beside, peer.percentile(99), p99);
    }
}
