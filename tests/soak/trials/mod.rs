//! The soak's runs, and what each must show.

mod floods;
mod judge;
mod race;
mod terminals;

use std::alloc::System;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use floods::hostile;
use judge::Verdict;
use ptyfence::SessionManager;
use race::Race;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use terminals::Way;

use crate::kit::PATIENCE;
use crate::kit::tmux::Tmux;
use crate::kit::usage::Usage;

const SESSIONS: usize = 50;
/// For each session's history and latest replies, which fill up and start afresh at each restart.
const HISTORY_KIB: usize = 64;
/// For the caches of the profiles' patterns, whose number goes up and down with the threads that use them at once.
const CACHES_KIB: usize = 768;

/// The resident set would mostly show what the allocator keeps for this test's many threads.
#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn heap_kib() -> usize {
    let stats = HEAP.stats();
    (stats.bytes_allocated - stats.bytes_deallocated) / 1024
}

pub fn quick() {
    heading();
    guarded(10, 1000);
    assert!(peer("write, sleep 20 ms, Enter", Way::Sleeping, 10, 300).merged > 0, "the race is too gentle to fail");
}

pub fn whole(count: usize) {
    heading();
    guarded(SESSIONS, count);
    peer("write, sleep 20 ms, Enter", Way::Sleeping, SESSIONS, count);
    peer("tmux `send-keys`", Way::Tmux(Arc::new(Tmux::start().expect("needs tmux"))), SESSIONS, count);
}

fn heading() {
    println!(
        "| Way | Submitted | Refused | Unknown | Typed lines | Restarts | Resizes | Merged | Lost | Duplicated | Time |"
    );
    println!("|{}", " --- |".repeat(11));
}

fn report(name: &str, race: Race, began: Instant) -> Verdict {
    let verdict = race.finish();
    let Verdict { submitted, refused, unknown, typed, restarts, resizes, merged, lost, duplicated, .. } = verdict;
    let counts = [submitted, refused, unknown, typed, restarts, resizes, merged, lost, duplicated];
    println!("| {name} | {} | {} s |", counts.map(|count| count.to_string()).join(" | "), began.elapsed().as_secs());
    verdict
}

fn peer(name: &str, way: Way, sessions: usize, count: usize) -> Verdict {
    let (began, mut race) = (Instant::now(), Race::start(&way, sessions));
    race.run(count);
    report(name, race, began)
}

/// Waits for the count of threads, as the kernel lists one for a moment after it is joined.
fn usage_with(threads: usize) -> Usage {
    let began = Instant::now();
    while Usage::now().threads != threads {
        assert!(began.elapsed() < PATIENCE, "{:?} should have {threads} threads", Usage::now());
        std::thread::sleep(Duration::from_millis(5));
    }
    Usage::now()
}

fn guarded(sessions: usize, count: usize) {
    let (began, before, manager) = (Instant::now(), usage_with(1), SessionManager::new());
    let mut race = Race::start(&Way::Guarded(manager.clone()), sessions);
    let [(halfway, heap_halfway), (end, heap_at_end)] = [count / 2, count - count / 2].map(|half| {
        race.run(half);
        let (usage, records) = (usage_with(before.threads + 1), race.record_bytes() / 1024);
        let in_use = heap_kib() - records;
        manager.sessions().iter().for_each(|session| drop(manager.wait_ready(session, PATIENCE).unwrap()));
        race.restart_all();
        (usage, [in_use, heap_kib() - records])
    });
    let verdict = report("`submit_guarded`", race, began);
    manager.shutdown().unwrap();
    drop(manager);
    let after = usage_with(before.threads);
    eprintln!("before: {before:?}\nhalfway: {halfway:?}\nend: {end:?}\nafter shutdown: {after:?}");
    eprintln!("heap in KiB, before and after restarting all: {heap_halfway:?} halfway, {heap_at_end:?} at the end");
    eprintln!("lines cut off by a restart: {}", verdict.cut_off);
    assert!(verdict.faults.is_empty(), "{:#?}", &verdict.faults[..verdict.faults.len().min(20)]);
    assert!(verdict.refused > 0, "no typist ever got in a submission's way");
    assert!(verdict.restarts > 0 && verdict.resizes > 0, "the programs were never disturbed");
    assert!(verdict.unknown <= verdict.restarts, "only a restart may leave a submission in doubt");
    assert!(verdict.cut_off <= 3 * verdict.restarts, "a restart cuts off only the last lines");
    for (earlier, later) in [(halfway, end), (before, after)] {
        assert_eq!(later.descriptors, earlier.descriptors);
    }
    for (at, histories) in [HISTORY_KIB * sessions, 0].into_iter().enumerate() {
        assert!(heap_at_end[at] <= heap_halfway[at] + histories + CACHES_KIB, "memory has grown");
    }
}
