use std::sync::Arc;
use std::time::{Duration, Instant};

use ptyfence::transport::Reactor;

use crate::probe::*;

/// Lets the reactor make many passes.
fn let_it_run(reactor: &Reactor) {
    let clock = Arc::new(Probe::default());
    let alarm = reactor.alarm(clock.watcher()).unwrap();
    for tick in 1..=50 {
        alarm.set(Instant::now() + Duration::from_millis(1));
        clock.until(|seen| seen.timers == tick);
    }
}

#[test]
fn an_alarm_rings_once_at_the_earliest_time_asked_for() {
    let (reactor, probe) = (Reactor::default(), Arc::new(Probe::default()));
    let alarm = reactor.alarm(probe.watcher()).unwrap();
    let seen = probe.seen.lock();
    let soon = Instant::now() + Duration::from_millis(200);
    alarm.set(soon + LONG);
    alarm.set(soon);
    alarm.set(soon + LONG);
    drop(seen);
    probe.until(|seen| seen.timers == 1);
    assert!(Instant::now() >= soon);
    let_it_run(&reactor);
    assert_eq!(probe.seen.lock().wakes, 1);
}

#[test]
fn a_hang_up_or_an_exit_does_not_wake_for_ever() {
    let reactor = Reactor::default();
    let probes = [Probe::pty, Probe::pipes]
        .map(|spawn| ["echo go", "echo go; exec sleep 600 <&- >&- 2>&-"].map(|code| spawn(&reactor, &script(code))));
    for probe in probes.iter().flatten() {
        probe.expect("go");
        let_it_run(&reactor);
        assert!(probe.seen.lock().wakes < 10);
    }
}

#[test]
fn a_flood_starves_nobody() {
    let reactor = Reactor::default();
    let flood = Probe::pty(&reactor, &script("exec yes"));
    flood.until(|seen| !seen.output.is_empty());
    let echo = Probe::pty(&reactor, &script("exec cat"));
    echo.send("hello");
    echo.expect("hello");
}

#[test]
fn a_watcher_that_panics_misses_nothing_and_stops_nobody() {
    let reactor = Reactor::default();
    let probe = Probe::pipes(&reactor, &script("read; echo bye; exit 2"));
    probe.seen.lock().panics = 3;
    probe.send("\n");
    let_it_run(&reactor);
    probe.expect("bye");
    assert_eq!(probe.exit().code, Some(2));
}
