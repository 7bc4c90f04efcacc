//! A session that the release left in tmux. `tmux.conf` has the commands with which it started one.

use std::os::unix::fs::DirBuilderExt;
use std::process::Command;

use ptyfence::{SessionHandle, SessionManager, Size, Tmux};

use crate::support::{PATIENCE, Servers};
use crate::{RUNTIME, read_sample};

#[test]
fn its_session_is_adopted_and_takes_a_turn() {
    let scratch = tempfile::tempdir().unwrap();
    let (servers, commands) = (Servers(scratch.path().join("tmux")), scratch.path().join("tmux.conf"));
    std::fs::DirBuilder::new().mode(0o700).create(&servers.0).unwrap();
    std::fs::write(&commands, read_sample("tmux.conf").replace("DIRECTORY", servers.0.to_str().unwrap())).unwrap();
    let socket = servers.0.join("shell_ce635c4eabff5e4f.sock");
    let run = |arguments: &[&str]| {
        let output = Command::new("tmux").args(["-u", "-f", "/dev/null", "-S"]).arg(&socket).args(arguments).output();
        let output = output.expect("this test needs tmux");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    run(&["new-session", "-dE", "-x", "60", "-y", "8", "/bin/sh", "-c", "exec sleep 60"]);
    run(&["source-file", commands.to_str().unwrap()]);

    let (tmux, manager) = (Tmux::new(&servers.0), SessionManager::new());
    let shell = SessionHandle::new("shell", RUNTIME.parse().unwrap());
    assert_eq!(tmux.sessions().unwrap(), std::slice::from_ref(&shell));
    assert_eq!(manager.adopt(&tmux, shell.session()).unwrap(), shell);
    assert_eq!(manager.wait_ready(&shell, PATIENCE).unwrap().size, Size::new(60, 8));
    let receipt = manager.submit_guarded(&shell, "echo $HISTFILE").unwrap();
    assert_eq!(*manager.wait_turn(&shell, receipt.turn, PATIENCE).unwrap().reply.text, "/dev/null");
    manager.remove(&shell).unwrap();
}
