//! Sessions and hosts that come and go in quick succession.
//!
//! tmux up to 3.6 crashes if it has news for a control client that is still connecting. No program may be lost to that.

use ptyfence::*;

use crate::common::*;
use crate::shell::*;
use crate::tmux::{Server, tmux_in};

const THREADS: usize = 4;
const ROUNDS: usize = 25;

#[test]
fn sessions_that_come_and_go_at_once_take_no_other_with_them() {
    let directory = tempfile::tempdir().unwrap();
    let (_server, tmux, manager) = (Server::new(directory.path()), tmux_in(directory.path()), SessionManager::new());
    let shell = start(&manager, bash(directory.path()).held_by(tmux.clone()));
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                for _ in 0..ROUNDS {
                    let passing = manager.spawn(SessionSpec::new("cat").held_by(tmux.clone())).unwrap();
                    assert!(tmux.sessions().unwrap().contains(&passing));
                    manager.remove(&passing).unwrap();
                }
            });
        }
    });
    manager.submit_guarded(&shell, logs("alive")).unwrap();
    eventually("the shell has run it", || log(directory.path()) == ["alive"]);
    assert_eq!(tmux.sessions().unwrap(), [shell]);
}

#[test]
fn a_program_survives_hosts_that_follow_each_other_at_once() {
    let directory = tempfile::tempdir().unwrap();
    let (_server, tmux) = (Server::new(directory.path()), tmux_in(directory.path()));
    // Not a shell, as each host would finish probing its line before it left.
    let program = SessionManager::new().spawn(SessionSpec::new("cat").held_by(tmux.clone())).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                let mut adoptions = 0;
                while adoptions < ROUNDS {
                    match SessionManager::new().adopt(&tmux, program.session()) {
                        Err(Error::SessionOwned { .. }) => std::thread::yield_now(),
                        adopted => {
                            assert_eq!(adopted.unwrap(), program);
                            adoptions += 1;
                        }
                    }
                }
            });
        }
    });
}

#[test]
fn a_host_that_dies_while_tmux_owes_it_replies_leaves_no_client() {
    const DIRECTORY: &str = "PTYFENCE_TEST_DYING_HOST";
    if let Some(directory) = std::env::var_os(DIRECTORY) {
        let manager = SessionManager::new();
        let program = manager.adopt(&tmux_in(directory.as_ref()), &"shell".into()).unwrap();
        (0..30).for_each(|_| manager.write(&program, Key::Ctrl('e')).unwrap());
        std::process::exit(7);
    }
    let directory = tempfile::tempdir().unwrap();
    let server = Server::new(directory.path());
    start(&SessionManager::new(), bash(directory.path()).held_by(tmux_in(directory.path())));
    for _ in 0..10 {
        let mut host = std::process::Command::new(std::env::current_exe().unwrap());
        host.args(["--exact", std::thread::current().name().unwrap()]).env(DIRECTORY, directory.path());
        let ended = host.output().unwrap();
        assert_eq!(ended.status.code(), Some(7), "{ended:?}");
        eventually("its client has gone", || server.run(&["list-clients"]).is_empty());
    }
}
