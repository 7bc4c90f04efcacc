//! An SQLite ledger that another connection is reading.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use ptyfence::*;
use rusqlite::Connection;
use tempfile::TempDir;

use crate::common::*;
use crate::shell::*;

const TIMEOUT: Duration = Duration::from_secs(1);
/// Well under the 5 s that SQLite waits by default.
const TOO_LATE: Duration = Duration::from_millis(3500);

fn manager_in(directory: &Path) -> SessionManager {
    SessionManager::builder().ledger(SqliteLedger::open(directory.join("ledger")).unwrap()).build()
}

/// Keeps writers out until it is dropped.
fn reader_in(directory: &Path) -> Connection {
    let reader = Connection::open(directory.join("ledger")).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    reader.query_row("SELECT count(*) FROM records", [], |_| Ok(())).unwrap();
    reader
}

fn keyed(word: &str) -> Submission {
    Submission::new(logs(word)).idempotency_key(word).when_busy(WhenBusy::Wait)
}

#[track_caller]
fn in_time<T>(call: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = call();
    assert!(began.elapsed() < TOO_LATE, "it took {:?}", began.elapsed());
    result
}

#[test]
fn a_submission_keeps_its_deadline_also_behind_another_that_waits_for_the_ledger() {
    let (directory, hooks) = (TempDir::new().unwrap(), Hooks::default());
    let manager = manager_in(directory.path());
    let [first, second] = ["first", "second"].map(|name| start(&manager, bash(directory.path()).name(name)));
    let reader = reader_in(directory.path());
    let hurried = || failure(manager.submit_guarded(&first, hooks.on(keyed("hurried").timeout(TIMEOUT))));
    // The first use of the ledger waits to prune it, and later ones to record their key.
    assert_eq!(in_time(hurried), ("TimedOut", Delivery::NotWritten));
    drop(reader);
    let earlier = manager.submit_guarded(&first, keyed("earlier")).unwrap();
    manager.wait_ready(&first, PATIENCE).unwrap();
    let reader = reader_in(directory.path());
    std::thread::scope(|scope| {
        let patient = scope.spawn(|| manager.submit_guarded(&second, keyed("patient")));
        eventually("the other has its key", || manager.key_status("patient").unwrap() == KeyStatus::InFlight);
        assert_eq!(in_time(hurried), ("TimedOut", Delivery::NotWritten));
        let repeat = in_time(|| manager.submit_guarded(&first, hooks.on(keyed("patient").timeout(A_WHILE))));
        assert_eq!(failure(repeat), ("TimedOut", Delivery::Unknown));
        assert_eq!(manager.submit_guarded(&first, hooks.on(keyed("earlier").timeout(TIMEOUT))).unwrap(), earlier);
        drop(reader);
        manager.wait_turn(&second, patient.join().unwrap().unwrap().turn, PATIENCE).unwrap();
    });
    assert_eq!((hooks.commits(), hooks.unwinds()), (0, 2));
    manager.wait_turn(&first, manager.submit_guarded(&first, keyed("hurried")).unwrap().turn, PATIENCE).unwrap();
    assert_eq!(log(directory.path()), ["earlier", "patient", "hurried"]);
}

#[test]
fn text_whose_enter_cannot_be_recorded_in_time_is_withdrawn() {
    let directory = TempDir::new().unwrap();
    let (manager, reader) = (manager_in(directory.path()), Arc::new(Mutex::new(None)));
    let (shell, path, held) = (start(&manager, bash(directory.path())), directory.path().to_owned(), reader.clone());
    let submission = keyed("once").timeout(TIMEOUT).before_first_write(move || {
        *held.lock() = Some(reader_in(&path));
        Ok(())
    });
    assert_eq!(failure(in_time(|| manager.submit_guarded(&shell, submission))), ("TimedOut", Delivery::Withdrawn));
    reader.lock().take();
    manager.wait_turn(&shell, manager.submit_guarded(&shell, keyed("once")).unwrap().turn, PATIENCE).unwrap();
    assert_eq!(log(directory.path()), ["once"]);
}

#[test]
fn an_outcome_that_cannot_be_recorded_in_time_still_answers_repeats_and_is_saved_later() {
    let directory = TempDir::new().unwrap();
    let builder = SessionManager::builder().ledger(SqliteLedger::open(directory.path().join("ledger")).unwrap());
    let rig = Rig::with(builder, |spec| spec, [Steer::At(Point::Turn, vec![Steer::Drawing(false)])]);
    rig.ready();
    let once = || Submission::new("once").idempotency_key("key").timeout(TIMEOUT * 2);
    let (receipt, reader) = std::thread::scope(|scope| {
        let submitter = scope.spawn(|| in_time(|| rig.submit(once())));
        rig.agent.reached(Point::Turn);
        let reader = reader_in(directory.path());
        rig.agent.steer([Steer::Drawing(true)]);
        (submitter.join().unwrap().unwrap(), reader)
    });
    assert_eq!((rig.submit(once()).unwrap(), rig.received().turns()), (receipt.clone(), vec!["once"]));
    drop((reader, rig));
    assert_eq!(manager_in(directory.path()).key_status("key").unwrap(), KeyStatus::Accepted(receipt));
}
