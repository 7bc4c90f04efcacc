//! Recordings of live sessions.

use std::fs;
use std::path::Path;

use ptyfence::*;
use tempfile::TempDir;

use crate::common::*;
use crate::shell::*;

fn last_screen(path: &Path) -> String {
    let moments = Recording::load(path).unwrap().replay(&Profile::builtin("bash").unwrap()).last();
    moments.map(|moment| moment.screen.into_inner()).unwrap_or_default()
}

/// A manager whose disk takes no write of a recording until `gate` opens.
fn with_slow_disk(gate: &Gate, adjust: impl FnOnce(&mut Limits)) -> SessionManager {
    let gate = gate.clone();
    builder_with(adjust).at_fault_points(move |_, point| _ = (point == "recording").then(|| gate.pass())).build()
}

#[test]
fn a_recording_is_complete_once_its_session_has_been_ended() {
    let ends: [fn(&SessionManager, &SessionHandle) -> Result<()>; 3] = [
        |manager, shell| manager.stop(shell).map(drop),
        |manager, shell| manager.remove(shell).map(drop),
        |manager, _| manager.shutdown(),
    ];
    for end in ends {
        let (directory, gate) = (TempDir::new().unwrap(), Gate::default());
        let manager = with_slow_disk(&gate, |limits| limits.withdrawal_timeout = PATIENCE);
        let path = directory.path().join("recording");
        let shell = start(&manager, bash(directory.path()).record(&path));
        run_logged(&manager, &shell, "recorded");
        assert_eq!(last_screen(&path), "");
        let mut events = manager.subscribe(&shell).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                events_until(&mut events, |event| matches!(event, Event::Exited(_)));
                gate.open();
            });
            end(&manager, &shell).unwrap();
            assert!(last_screen(&path).contains("echo recorded"));
        });
        assert!(!Recording::load(&path).unwrap().is_truncated());
    }
}

#[test]
fn a_stuck_disk_stalls_nothing_and_a_recording_past_its_buffer_says_that_it_stopped() {
    let (directory, gate) = (TempDir::new().unwrap(), Gate::default());
    let manager = with_slow_disk(&gate, |it| (it.recording_bytes, it.withdrawal_timeout) = (32 << 10, A_WHILE));
    let path = directory.path().join("recording");
    let shell = start(&manager, bash(directory.path()).record(&path));
    eventually("the disk is stuck", || gate.arrivals() == 1);
    manager.submit_guarded(&shell, "seq 20000").unwrap();
    run_logged(&manager, &shell, "unrecorded");
    manager.stop(&shell).unwrap();
    assert_eq!((log(directory.path()), last_screen(&path)), (vec!["unrecorded".into()], String::new()));

    gate.open();
    eventually("the recording is written", || Recording::load(&path).unwrap().is_truncated());
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.contains("seq 20000") && !text.contains("unrecorded"));
}

#[test]
fn a_failed_spawn_removes_the_recording_that_it_made_and_no_other() {
    let (directory, manager) = (TempDir::new().unwrap(), SessionManager::new());
    let path = directory.path().join("recording");
    let missing = || SessionSpec::new("no-such-program").record(&path);
    assert_eq!([code(manager.spawn(missing())), code(manager.spawn(missing()))], ["SpawnFailed"; 2]);
    let shell = start(&manager, bash(directory.path()).record(&path));
    assert_eq!(code(manager.spawn(missing().name("shell"))), "SessionExists");
    assert_eq!(code(manager.spawn(missing())), "Io");
    manager.stop(&shell).unwrap();
    assert!(last_screen(&path).starts_with('$'));
}

#[test]
fn a_recording_that_was_saved_with_a_bom_and_crlf_is_read() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("recording");
    let lines = [r#"{"version":1,"cols":80,"rows":24}"#, r#"{"us":1,"output":"saved"}"#, "", ""];
    fs::write(&path, format!("\u{feff}{}", lines.join("\r\n"))).unwrap();
    assert!(last_screen(&path).starts_with("saved"));
}
