//! A restart or an adoption that has to wait holds up only its own call.

use std::fs;

use ptyfence::*;

use crate::common::*;
use crate::shell::*;
use crate::tmux::{Server, tmux_in};

#[test]
fn a_restart_that_waits_for_tmux_stalls_no_other_session() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name: &str| directory.path().join(name);
    let (_server, manager) = (Server::new(directory.path()), SessionManager::new());
    let gated = r#"#!/bin/sh
        while [ -e "$0.shut" ]; do : >"$0.waiting"; sleep 0.02; done; exec tmux "$@""#;
    // Written by a child: a file that this process had open for writing may be busy in another test's fork.
    let install = ["-c", r#"printf %s "$1" >"$2" && chmod +x "$2""#, "-", gated];
    assert!(std::process::Command::new("sh").args(install).arg(path("gated")).status().unwrap().success());
    let held = start(&manager, bash(directory.path()).held_by(tmux_in(directory.path()).program(path("gated"))));
    let other = start(&manager, bash(directory.path()).name("other"));

    fs::write(path("gated.shut"), "").unwrap();
    std::thread::scope(|scope| {
        let restart = scope.spawn(|| manager.restart(&held));
        eventually("the restart waits for tmux", || path("gated.waiting").exists());
        std::thread::sleep(A_WHILE);
        // With the reactor stalled, this would only return once the restart had given up.
        let submitted = manager.submit_guarded(&other, "true");
        fs::remove_file(path("gated.shut")).unwrap();
        assert_eq!((code(submitted), code(restart.join().unwrap())), ("Ok", "Ok"));
    });
}

#[test]
fn an_adoption_that_waits_for_the_ledger_stalls_no_other_session() {
    let (directory, gate) = (tempfile::tempdir().unwrap(), Gate::default());
    let server = Server::new(directory.path());
    start(&SessionManager::new(), bash(directory.path()).held_by(tmux_in(directory.path())));
    let manager = SessionManager::builder().ledger(Blocking(gate.clone())).build();
    let other = start(&manager, bash(directory.path()).name("other"));
    std::thread::scope(|scope| {
        let adoption = scope.spawn(|| server.adopt(&manager));
        eventually("the adoption waits for the ledger", || gate.arrivals() == 1);
        run_logged(&manager, &other, "other");
        assert!(!adoption.is_finished());
        gate.open();
    });
}
