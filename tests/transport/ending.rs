use std::io::ErrorKind;
use std::time::Duration;

use ptyfence::transport::Reactor;

use crate::probe::*;

const SHORT: Duration = Duration::from_millis(100);

#[test]
fn a_group_that_ignores_the_hang_up_is_killed() {
    let reactor = Reactor::default();
    for spawn in [Probe::pty, Probe::pipes] {
        let probe = spawn(&reactor, &script("trap '' HUP TERM; sleep 600 & echo \"<$!>\"; wait"));
        let (child, leader) = (printed_pid(&probe), probe.link(|link| link.pid()).unwrap());
        assert_eq!(probe.end(SHORT).signal, Some(libc::SIGKILL));
        assert!(!exists(leader));
        eventually(|| !runs(child));
    }
}

#[test]
fn a_stopped_program_may_print_as_it_leaves_and_the_grace_is_not_waited_out() {
    let code = "trap 'printf %0300000d 0; exit 7' HUP; echo go; kill -STOP $$; while :; do read -t 0.05; done";
    let probe = Probe::pty(&Reactor::default(), &script(code));
    probe.expect("go");
    #[cfg(target_os = "linux")]
    {
        let stat = format!("/proc/{}/stat", probe.link(|link| link.pid()).unwrap());
        eventually(|| std::fs::read_to_string(&stat).unwrap().contains(") T "));
    }
    assert_eq!(probe.end(Duration::MAX).code, Some(7));
}

#[test]
fn a_child_that_let_go_of_the_terminal_ends_with_its_group() {
    let code = "(trap '' HUP; exec sh -c 'echo \"<$$>\"; exec sleep 600 <&- >&- 2>&-') & wait";
    let probe = Probe::pty(&Reactor::default(), &script(code));
    let child = printed_pid(&probe);
    probe.end(LONG);
    eventually(|| !runs(child));
}

#[test]
fn a_half_typed_line_never_runs() {
    let dir = tempfile::tempdir().unwrap();
    for dropped in [false, true] {
        let reactor = Reactor::default();
        let shell = Probe::pty(&reactor, &stubborn_shell(dir.path()));
        shell.expect("ready$");
        shell.send(">ran");
        shell.expect(">ran");
        let reader = Probe::pipes(&reactor, &bash("trap '' HUP TERM; echo go; read line; >ran", dir.path()));
        reader.expect("go");
        reader.send("half");
        let pids = [shell, reader].map(|probe| {
            let pid = probe.link(|link| link.pid()).unwrap();
            if dropped {
                drop(probe.take())
            } else {
                drop(probe.begin_end(SHORT))
            }
            pid
        });
        reactor.shutdown();
        assert_eq!(pids.map(exists), [false; 2]);
        assert!(!dir.path().join("ran").exists());
    }
}

#[test]
fn a_program_that_reads_nothing_can_be_ended() {
    let reactor = Reactor::default();
    for spawn in [Probe::pty, Probe::pipes] {
        let probe = spawn(&reactor, &script("stty raw -echo; echo go; exec sleep 600"));
        probe.expect("go");
        let refusal = (0..1024).find_map(|_| probe.link(|link| link.write(&[b'x'; 1024])).err());
        assert_eq!(refusal.unwrap().kind(), ErrorKind::WouldBlock);
        assert!(probe.end(LONG).signal.is_some());
    }
}

#[test]
fn a_link_can_be_ended_after_a_shutdown() {
    let reactor = Reactor::default();
    let probe = Probe::pty(&reactor, &script("exec sleep 600"));
    reactor.shutdown();
    assert_eq!(probe.end(LONG).signal, Some(libc::SIGHUP));
}

#[test]
fn a_shutdown_on_the_reactors_thread_returns() {
    let reactor = Reactor::default();
    let (sender, receiver) = std::sync::mpsc::channel();
    let link = Probe::pty(&reactor, &script("exec sleep 600")).take();
    let done = move |_| {
        reactor.shutdown();
        sender.send(()).unwrap();
    };
    link.end(LONG, Box::new(done));
    receiver.recv_timeout(PATIENCE).unwrap();
}
