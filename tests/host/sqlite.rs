//! The ledger's file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ptyfence::{KeyStatus, Ledger, Limits, Phase, Proof, Record, SessionManager, SqliteLedger, Submission};
use tempfile::TempDir;

use crate::common::*;
use crate::shell::*;

/// Written by the first release, with the records of `fixture_records`. Never regenerate it.
const VERSION_1: &[u8] = include_bytes!("fixtures/ledger-v1.sqlite");
const RUNTIME: &str = "123456789abcdef0123456789abcdef0";

fn record(seconds: u64, phase: &str) -> Record {
    let (sha256, at) =
        (ptyfence::Digest::of("text"), format!(r#"{{"secs_since_epoch":{seconds},"nanos_since_epoch":5}}"#));
    Record::from_json(&format!(
        r#"{{"version":1,"sha256":"{sha256}","runtime":"{RUNTIME}","at":{at},"phase":{phase}}}"#
    ))
    .unwrap()
}

fn fixture_records() -> [(&'static str, Record); 4] {
    let accepted = r#""accepted","turn":"2a","proof":"tail","presses":2,"queued":true,
        "submitted_at":{"secs_since_epoch":1700000000,"nanos_since_epoch":0}"#;
    [
        ("writing", record(1_700_000_001, r#""writing""#)),
        ("unknown", record(1_700_000_002, r#""unknown""#)),
        ("not submitted", record(1_700_000_003, r#""not_submitted""#)),
        ("accepted 鍵\0'", record(1_700_000_004, accepted)),
    ]
}

fn file_with(bytes: &[u8]) -> (TempDir, PathBuf) {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("ledger");
    fs::write(&path, bytes).unwrap();
    (directory, path)
}

#[track_caller]
fn assert_whole(ledger: &SqliteLedger) {
    for (key, record) in fixture_records() {
        assert_eq!(ledger.get(key).unwrap(), Some(record));
    }
    assert_eq!(ledger.writing(RUNTIME.parse().unwrap()).unwrap(), ["writing"]);
}

#[track_caller]
fn assert_refused(path: &Path, why: &str) {
    let before = fs::read(path).unwrap();
    let error = SqliteLedger::open(path).unwrap_err();
    assert_eq!(error.code(), "LedgerFailed");
    assert!(error.to_string().contains(why), "{error}");
    assert!(fs::read(path).unwrap() == before, "the file was changed");
}

#[test]
fn a_version_1_file_opens_whole() {
    let (_directory, path) = file_with(VERSION_1);
    let ledger = SqliteLedger::open(path).unwrap();
    assert_whole(&ledger);
    let manager = SessionManager::builder().ledger(ledger).build();
    let KeyStatus::Accepted(receipt) = manager.key_status("accepted 鍵\0'").unwrap() else { panic!("not accepted") };
    assert_eq!((receipt.turn.to_string().as_str(), receipt.proof, receipt.presses), ("2a", Proof::Tail, 2));
    let others = ["writing", "unknown", "not submitted", "accepted 鍵"].map(|key| manager.key_status(key).unwrap());
    assert_eq!(others, [KeyStatus::NotSubmitted, KeyStatus::Unknown, KeyStatus::NotSubmitted, KeyStatus::NotSubmitted]);
}

#[test]
fn records_are_replaced_kept_and_pruned_by_age() {
    let (_directory, path) = file_with(b"");
    let ledger = SqliteLedger::open(&path).unwrap();
    for (key, last) in fixture_records() {
        ledger.put(key, &record(1, r#""writing""#)).unwrap();
        ledger.put(key, &last).unwrap();
    }
    drop(ledger);
    let ledger = SqliteLedger::open(&path).unwrap();
    assert_whole(&ledger);
    assert!(ledger.writing("1".parse().unwrap()).unwrap().is_empty());
    ledger.prune(SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_003)).unwrap();
    assert_eq!(fixture_records().map(|(key, _)| ledger.get(key).unwrap().is_some()), [false, false, true, true]);
}

#[test]
fn a_newer_file_is_refused() {
    let (_directory, path) = file_with(VERSION_1);
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 2).unwrap();
    assert_refused(&path, "upgrade");
}

#[test]
fn a_foreign_file_is_refused() {
    for bytes in [&b"x"[..], b"SQLite format 3\0", &[0; 8192], &[b'a'; 8192]] {
        assert_refused(&file_with(bytes).1, "not a ptyfence ledger");
    }
    // With a log that SQLite would fold into it.
    let (directory, path) = file_with(b"");
    let other = rusqlite::Connection::open(&path).unwrap();
    other.execute_batch("PRAGMA user_version = 1; PRAGMA journal_mode = WAL; CREATE TABLE records (key)").unwrap();
    for end in ["", "-wal"] {
        fs::copy(directory.path().join(format!("ledger{end}")), directory.path().join(format!("copy{end}"))).unwrap();
    }
    assert_refused(&directory.path().join("copy"), "not a ptyfence ledger");
    assert_eq!(code(SqliteLedger::open(directory.path())), "LedgerFailed");
    assert_eq!(code(SqliteLedger::open(directory.path().join("missing/ledger"))), "LedgerFailed");
}

#[test]
fn a_file_that_was_cut_short_is_refused() {
    for length in [100, 4096, 8192, VERSION_1.len() - 1] {
        assert_refused(&file_with(&VERSION_1[..length]).1, "damaged");
    }
}

#[test]
fn a_flipped_bit_is_refused_or_harmless() {
    let (_directory, path) = file_with(b"");
    let is_in_use =
        |at: &usize| at % 4096 < 128 || (VERSION_1[*at] != 0 && (VERSION_1[*at] != b' ' || at.is_multiple_of(16)));
    let mut refused = 0;
    for at in (0..VERSION_1.len()).filter(is_in_use) {
        let mut damaged = VERSION_1.to_vec();
        damaged[at] ^= 1 << (at % 8);
        fs::write(&path, &damaged).unwrap();
        match SqliteLedger::open(&path) {
            Ok(ledger) => assert_whole(&ledger),
            Err(_) => refused += 1,
        }
        assert!(fs::read(&path).unwrap() == damaged, "opening changed the file, with byte {at} damaged");
    }
    assert!(refused > 1000, "only {refused} were refused");
}

#[test]
fn one_manager_has_the_file_and_its_programs_do_not_keep_it() {
    let (directory, path) = file_with(VERSION_1);
    let first = SqliteLedger::open(&path).unwrap();
    let link = directory.path().join("link");
    std::os::unix::fs::symlink(&path, &link).unwrap();
    // Each of these also reads the file, as a backup would.
    assert_refused(&path, "another manager");
    assert_refused(&link, "another manager");

    let other = SessionManager::new();
    let _outlives_the_ledger = start(&other, bash(directory.path()));
    drop(SessionManager::builder().ledger(first).build());
    assert_whole(&SqliteLedger::open(&path).unwrap());
}

#[test]
fn no_prompt_text_reaches_the_disk_and_old_keys_go() {
    let (store, path) = file_with(VERSION_1);
    let work = TempDir::new().unwrap();
    let mut limits = Limits::default();
    limits.key_lifetime = Duration::from_secs(3600);
    let manager = SessionManager::builder().limits(limits).ledger(SqliteLedger::open(&path).unwrap()).build();
    let shell = start(&manager, bash(work.path()));
    manager.submit_guarded(&shell, Submission::new(logs("swordfish")).idempotency_key("new key")).unwrap();
    assert_eq!(manager.key_status("unknown").unwrap(), KeyStatus::NotSubmitted);
    drop(manager);

    let files = fs::read_dir(store.path()).unwrap().flat_map(|entry| fs::read(entry.unwrap().path()).unwrap());
    let disk = String::from_utf8_lossy(&files.collect::<Vec<_>>()).into_owned();
    assert!(disk.contains("new key") && !disk.contains("swordfish"));
    let kept = SqliteLedger::open(&path).unwrap().get("new key").unwrap().unwrap();
    assert!(matches!(kept.phase, Phase::Accepted(_)));
}
