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
fn a_flood_has_another_thread_with_its_alarms_until_it_ends() {
    let (reactor, dir) = (Reactor::default(), tempfile::tempdir().unwrap());
    let flood =
        Probe::pty(&reactor, &bash("until [ -e enough ]; do printf %099999d 0; done; echo over; exec cat", dir.path()));
    let alarm = reactor.alarm(flood.watcher()).unwrap();
    flood.until(|seen| {
        alarm.set(Instant::now());
        seen.output.clear();
        seen.last_timer.is_flood
    });
    let echo = Probe::pty(&reactor, &script("exec cat"));
    echo.send("hello");
    echo.expect("hello");
    assert!(!echo.seen.lock().last.is_flood);

    std::fs::write(dir.path().join("enough"), "").unwrap();
    flood.until(|seen| seen.output.ends_with(b"over\r\n"));
    for key in ["a", "b"] {
        flood.send(key);
        flood.until(|seen| seen.output.ends_with(key.as_bytes()));
    }
    assert!(!flood.seen.lock().last.is_flood);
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
