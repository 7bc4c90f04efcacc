//! What the transports do to the host's own process.
//!
//! Each test changes or counts something process-wide, so the tests have a binary of their own and run one at a time.

#![cfg(target_os = "linux")]

#[path = "../support/probe.rs"]
mod probe;

use std::io::ErrorKind;

use parking_lot::Mutex;
use probe::*;
use ptyfence::transport::{Launch, Reactor};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

static TURN: Mutex<()> = Mutex::new(());

fn descriptors() -> usize {
    std::fs::read_dir("/proc/self/fd").unwrap().count()
}

fn our_threads() -> Vec<String> {
    let tasks = std::fs::read_dir("/proc/self/task").unwrap();
    let statuses = tasks.filter_map(|task| std::fs::read_to_string(task.ok()?.path().join("status")).ok());
    statuses.filter(|status| status.starts_with("Name:\tptyfence")).collect()
}

fn with_disposition(signal: libc::c_int, disposition: libc::sighandler_t, test: impl FnOnce()) {
    // SAFETY: no handler is installed.
    let before = unsafe { libc::signal(signal, disposition) };
    test();
    // SAFETY: as it was.
    unsafe { libc::signal(signal, before) };
}

#[test]
fn good_and_failed_spawns_leave_nothing_behind() {
    let _turn = TURN.lock();
    let before = descriptors();
    let reactor = Reactor::default();
    let (good, bad) = (script("exit 0"), Launch { program: "no-such-program".into(), ..script("") });
    for spawn in [Reactor::spawn_pty, Reactor::spawn_pipes].repeat(100) {
        Probe::start(|watcher| spawn(&reactor, &good, watcher)).unwrap().end(LONG);
        assert!(Probe::start(|watcher| spawn(&reactor, &bad, watcher)).is_err());
    }
    drop(reactor);
    eventually(|| our_threads().is_empty() && descriptors() == before);
    // SAFETY: the status may be null.
    assert_eq!(unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) }, -1, "a child is left");
}

#[test]
#[cfg_attr(ptyfence_portable, ignore = "with no pidfd, exits are polled for")]
fn a_thousand_sessions_share_one_thread_that_sleeps() {
    let _turn = TURN.lock();
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
    let before = descriptors();
    let reactor = Reactor::default();
    let cat = Launch { program: "cat".into(), args: vec![], ..script("") };
    let probes: Vec<_> = (0..1000).map(|_| Probe::pty(&reactor, &cat)).collect();
    for probe in &probes {
        probe.send("hi\n");
        probe.expect("hi\r\nhi\r\n");
    }
    assert!(descriptors() <= before + 3002);
    eventually(|| {
        let threads = our_threads();
        std::thread::sleep(std::time::Duration::from_millis(1100));
        // The status counts context switches.
        let switches = |threads: &[String]| threads[0].split_once("voluntary").unwrap().1.to_owned();
        threads.len() == 1 && switches(&threads) == switches(&our_threads())
    });
    let ends: Vec<_> = probes.iter().map(|probe| probe.begin_end(LONG)).collect();
    reactor.shutdown();
    assert!(ends.iter().all(|end| end.try_recv().is_ok()));
}

#[test]
fn a_program_inherits_no_descriptor_and_no_signal_setting() {
    let _turn = TURN.lock();
    // SAFETY: the set is initialised, and only this thread's mask changes.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, std::ptr::null_mut());
    }
    let leaky = rustix::io::dup(tempfile::tempfile().unwrap()).unwrap();
    let reactor = Reactor::default();
    with_disposition(libc::SIGTSTP, libc::SIG_IGN, || {
        for spawn in [Probe::pty, Probe::pipes] {
            let probe = spawn(&reactor, &Launch { program: "cat".into(), args: vec![], ..script("") });
            probe.send("one\n");
            probe.until(|seen| seen.text() == "one\n" || seen.text() == "one\r\none\r\n");
            let proc = format!("/proc/{}", probe.link(|link| link.pid()).unwrap());
            assert_eq!(std::fs::read_dir(format!("{proc}/fd")).unwrap().count(), 3);
            let status = std::fs::read_to_string(format!("{proc}/status")).unwrap();
            for field in ["SigBlk:\t", "SigIgn:\t"] {
                let bits = u64::from_str_radix(&status.split_once(field).unwrap().1[..16], 16).unwrap();
                // The C library keeps 32 and 33 to itself.
                assert_eq!(bits & !(0b11 << 31), 0, "{field}");
            }
            probe.end(LONG);
        }
    });
    reactor.shutdown();
    drop(leaky);
}

#[test]
#[cfg_attr(ptyfence_portable, ignore = "the host holds the pipe's reading end")]
fn a_dead_pipe_does_not_kill_a_host_that_takes_sigpipe() {
    let _turn = TURN.lock();
    let reactor = Reactor::default();
    with_disposition(libc::SIGPIPE, libc::SIG_DFL, || {
        let probe = Probe::pipes(&reactor, &script("exec <&-; echo closed; exec sleep 600"));
        probe.expect("closed");
        assert_eq!(probe.link(|link| link.write(b"x")).unwrap_err().kind(), ErrorKind::BrokenPipe);
    });
    reactor.shutdown();
}

#[test]
fn a_pid_that_the_host_has_reaped_is_not_signalled() {
    let _turn = TURN.lock();
    let reactor = Reactor::default();
    with_disposition(libc::SIGCHLD, libc::SIG_IGN, || {
        // The child keeps the group in being, so a signal would find it.
        let probe = Probe::pipes(&reactor, &script("exec 3<&0; cat <&3 & exit 5"));
        assert_eq!(probe.exit().code, None);
        assert!(probe.link(|link| link.interrupt()).is_err());
        probe.end(std::time::Duration::ZERO);
    });
    reactor.shutdown();
}
