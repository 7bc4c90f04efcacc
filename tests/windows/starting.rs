//! Which file starts, and with what.

use std::fs;
use std::path::Path;

use ptyfence::{Error, Event, Profile, SessionManager, SessionSpec};

use crate::steps::refused;
use crate::support::{PATIENCE, Rig};

const CARRIERS: [fn(SessionSpec) -> SessionSpec; 2] = [|spec| spec, SessionSpec::headless];

fn run_to_end(spec: SessionSpec) -> Option<i32> {
    let manager = SessionManager::new();
    let mut events = manager.subscribe(&manager.spawn(spec).unwrap()).unwrap();
    loop {
        if let Event::Exited(status) = events.recv_timeout(PATIENCE).unwrap() {
            return status.code;
        }
    }
}

/// A folder as npm leaves it, whose `agent` is `script`.
fn installed(script: &str) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("npm (x86) ").tempdir().unwrap();
    fs::write(folder.path().join("agent"), "#!/bin/sh\nexit 1\n").unwrap();
    fs::write(folder.path().join("agent.ps1"), "exit 2\n").unwrap();
    fs::write(folder.path().join("agent.cmd"), format!("@echo off\r\n{script}\r\nexit 5\r\n")).unwrap();
    folder
}

fn agent_in(folder: &Path) -> SessionSpec {
    SessionSpec::new("agent").env("PATH", folder).cwd(folder)
}

#[test]
fn an_agent_that_npm_installed_starts_by_its_name_or_path() {
    let folder = installed("");
    for carry in CARRIERS {
        assert_eq!(run_to_end(carry(agent_in(folder.path()))), Some(5));
        assert_eq!(run_to_end(carry(SessionSpec::new(folder.path().join("agent")))), Some(5));
        assert_eq!(run_to_end(carry(SessionSpec::new(r".\agent.cmd").cwd(folder.path()))), Some(5));
    }
}

#[test]
fn a_batch_files_arguments_stay_text() {
    let folder = installed("echo %*>got");
    let spec = agent_in(folder.path()).args(["--model", "a b", "x&echo>ran", "say \"hi\"&echo>ran", r"dir \"]);
    assert_eq!(run_to_end(spec), Some(5));
    let got = fs::read_to_string(folder.path().join("got")).unwrap();
    assert_eq!(got.trim(), r#"--model "a b" "x&echo>ran" "say ""hi""&echo>ran" "dir \\""#);
    assert!(!folder.path().join("ran").exists());
    refused(SessionManager::new().spawn(agent_in(folder.path()).arg("two\nlines")), "SpawnFailed");
}

#[test]
fn a_variable_replaces_or_removes_one_that_differs_only_in_case() {
    let folder = installed("echo [%PATH%][%GONE%]>got");
    for carry in CARRIERS {
        let spec = SessionSpec::new("agent").cwd(folder.path()).env("Path", r"C:\nowhere").env("PATH", folder.path());
        assert_eq!(run_to_end(carry(spec.env("Gone", "kept").env_remove("GONE"))), Some(5));
        let got = fs::read_to_string(folder.path().join("got")).unwrap();
        assert_eq!(got.trim(), format!("[{}][]", folder.path().display()));
    }
}

#[test]
fn a_failed_start_names_its_cause_and_not_its_arguments() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("agent"), "#!/bin/sh\n").unwrap();
    let cause = |spec: SessionSpec| {
        let error = SessionManager::new().spawn(spec.arg("a secret")).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("secret"));
        let Error::SpawnFailed { source, .. } = error else { panic!("{error}") };
        source
    };
    for carry in CARRIERS {
        assert_eq!(cause(carry(agent_in(folder.path()))).kind(), std::io::ErrorKind::NotFound);
    }
    let mut locked = fs::File::options();
    let _locked = std::os::windows::fs::OpenOptionsExt::share_mode(&mut locked, 0)
        .write(true)
        .create(true)
        .open(folder.path().join("agent.exe"))
        .unwrap();
    for carry in CARRIERS {
        assert!(cause(carry(agent_in(folder.path()))).raw_os_error().is_some());
    }
}

#[test]
fn codex_is_refused_what_it_could_take_for_keys() {
    let rig = Rig::with(SessionManager::builder(), |spec| spec.profile(Profile::builtin("codex").unwrap()), []);
    for text in ["two\nlines", "a\ttab"] {
        refused(rig.manager.enqueue(&rig.handle, text), "UnsafeText");
    }
}
