//! A tmux server or a host that has been stopped with SIGSTOP.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use ptyfence::*;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::common::*;
use crate::shell::*;
use crate::tmux::{Server, tmux_in};

/// A child of the test's, which is not reaped before this is dropped or waited for.
struct OwnChild(Child);

impl OwnChild {
    fn signal(&self, signal: Signal) {
        let pid = i32::try_from(self.0.id()).ok().filter(|&pid| pid > 1).and_then(Pid::from_raw).unwrap();
        kill_process(pid, signal).unwrap();
    }
}

impl Drop for OwnChild {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn runs(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn a_program_whose_tmux_is_stopped_is_not_reported_as_ended() {
    let (directory, manager) = (TempDir::new().unwrap(), SessionManager::new());
    let (server, tmux) = (Server::new(directory.path()), tmux_in(directory.path()));
    fs::create_dir(directory.path().join("tmux")).unwrap();
    let mut foreground = Command::new("tmux");
    foreground.args(["-f", "/dev/null", "-D", "-S"]).arg(tmux.socket(&"shell".into()));
    let own = OwnChild(foreground.stdin(std::process::Stdio::null()).spawn().unwrap());
    eventually("the server is the test's child", || {
        server.run(&["display-message", "-p", "#{pid}"]) == own.0.id().to_string()
    });
    let shell = start(&manager, bash(directory.path()).held_by(tmux.clone()));
    let (pid, mut events) = (manager.snapshot(&shell).unwrap().pid.unwrap(), manager.subscribe(&shell).unwrap());

    own.signal(Signal::STOP);
    assert_eq!(code(manager.stop(&shell)), "Offline");
    assert_eq!([code(manager.remove(&shell)), code(manager.restart(&shell))], ["Offline"; 2]);
    let snapshot = manager.snapshot(&shell).unwrap();
    assert_eq!((snapshot.state, snapshot.alive, runs(pid)), (RunState::Offline, true, true));
    assert!(!events_so_far(&mut events).iter().any(|event| matches!(event, Event::Exited(_))));

    own.signal(Signal::CONT);
    assert_ne!(manager.stop(&shell).unwrap(), ExitStatus::default());
    assert!(!runs(pid));
    manager.remove(&shell).unwrap();
    assert_eq!(tmux.sessions().unwrap(), []);
}

fn touch(directory: &Path, name: &str) {
    fs::write(directory.join(name), "").unwrap();
}

/// Runs `host` in a process of its own, which is frozen while its shell runs `command` and this one runs `meanwhile`.
/// The command should end once the file `enough` exists.
fn freeze_host(command: &str, meanwhile: impl FnOnce(&Server), host: impl FnOnce(&Path, SessionManager, Receipt)) {
    if let Some(directory) = std::env::var_os("FROZEN_IN").map(PathBuf::from) {
        let manager = SessionManager::new();
        let shell = start(&manager, bash(&directory).held_by(tmux_in(&directory)));
        let command = format!("until [ -e frozen ]; do sleep 0.02; done; {command}; >done");
        let receipt = manager.submit_guarded(&shell, command).unwrap();
        touch(&directory, "started");
        // With no deadline, which would pass while this process is frozen. The parent kills it if the test fails.
        while !directory.join("done").exists() {
            std::thread::sleep(Duration::from_millis(5));
        }
        return host(&directory, manager, receipt);
    }
    let directory = TempDir::new().unwrap();
    let server = Server::new(directory.path());
    let mut host = OwnChild(this_test_alone("").env("FROZEN_IN", directory.path()).spawn().unwrap());
    eventually("the host has started", || directory.path().join("started").exists());
    host.signal(Signal::STOP);
    touch(directory.path(), "frozen");
    meanwhile(&server);
    touch(directory.path(), "enough");
    eventually("the command has ended", || directory.path().join("done").exists());
    host.signal(Signal::CONT);
    assert!(host.0.wait().unwrap().success());
}

#[test]
fn a_flood_for_a_frozen_host_is_not_kept_and_the_host_knows_that_its_screen_is_stale() {
    let flood = "until [ -e enough ]; do yes $(printf %099d 0) | head -c 4000000; done";
    let meanwhile = |server: &Server| {
        let pid = server.run(&["display-message", "-p", "#{pid}"]);
        let number = |file, field| proc_number(&format!("/proc/{pid}/{file}"), field);
        let has_outgrown = || number("io", "rchar:") > (number("status", "VmHWM:") << 10) + (16 << 20);
        // A loaded machine takes long over the 64 MiB that come first.
        let deadline = std::time::Instant::now() + 4 * PATIENCE;
        while !has_outgrown() {
            assert!(std::time::Instant::now() < deadline && number("status", "VmHWM:") < 1 << 20, "tmux keeps it all");
            std::thread::sleep(Duration::from_millis(50));
        }
    };
    freeze_host(flood, meanwhile, |directory, manager, _| {
        let shell = manager.handle(&"shell".into()).unwrap();
        // A question to tmux that was out when the host froze is overdue, until its answer is read.
        eventually("the host has heard from tmux", || manager.snapshot(&shell).unwrap().state != RunState::Offline);
        assert_eq!(manager.snapshot(&shell).unwrap().state, RunState::Unknown);
        assert_eq!(failure(manager.submit_guarded(&shell, logs("blind"))), ("NotReady", Delivery::NotWritten));
        drop(manager);
        let next = SessionManager::new();
        next.adopt(&tmux_in(directory), shell.session()).unwrap();
        next.wait_ready(&shell, PATIENCE).unwrap();
        run_logged(&next, &shell, "adopted");
        assert_eq!(log(directory), ["adopted"]);
    });
}

#[test]
fn a_frozen_host_loses_nothing_of_output_that_is_no_flood() {
    let trickle = "for n in {1..60}; do echo $n; sleep 0.1; done";
    freeze_host(
        trickle,
        |_| {},
        |_, manager, receipt| {
            let shell = manager.handle(&"shell".into()).unwrap();
            let reply = manager.wait_turn(&shell, receipt.turn, PATIENCE).unwrap().reply;
            assert!(reply.text.lines().eq((1..=60).map(|number| number.to_string())), "{}", *reply.text);
        },
    );
}

#[test]
fn a_watchdog_that_outlasts_its_host_takes_no_output_from_the_next() {
    let (directory, first) = (TempDir::new().unwrap(), SessionManager::new());
    let (server, tmux) = (Server::new(directory.path()), tmux_in(directory.path()));
    let watchdog = || server.run(&["display-message", "-p", "#{@ptyfence-watchdog}"]);
    // The clock stands in for a server's memory that is large and growing.
    let bites = |script: &str| {
        let script = format!("sed() {{ date +%s%N; }}; sleep() {{ :; }}; {script}");
        Command::new("sh").args(["-c", &script]).output().unwrap().status.success()
    };
    let shell = start(&first, bash(directory.path()).held_by(tmux.clone()));
    let earlier = watchdog();
    drop(first);
    let next = SessionManager::new();
    next.adopt(&tmux, shell.session()).unwrap();

    bites(&earlier);
    next.wait_ready(&shell, PATIENCE).unwrap();
    run_logged(&next, &shell, "adopted");
    assert_eq!(log(directory.path()), ["adopted"]);

    assert!(bites(&watchdog()));
    eventually("its own watchdog has left a gap", || next.snapshot(&shell).unwrap().state == RunState::Unknown);
}
