use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;

use ptyfence::Size;
use ptyfence::transport::{Launch, Reactor};

use crate::probe::*;

#[test]
fn all_output_comes_before_the_exit() {
    let reactor = Reactor::default();
    for spawn in [Probe::pty, Probe::pipes] {
        let probe = spawn(&reactor, &script("printf '%0100000d' 0; printf end >&2; exit 3"));
        assert_eq!(probe.exit().code, Some(3));
        assert!(probe.seen.lock().text() == "0".repeat(100_000) + "end");
        assert_eq!(probe.link(|link| link.write(b"x")).unwrap_err().kind(), ErrorKind::BrokenPipe);
        assert_eq!(probe.end(LONG).code, Some(3));
    }
}

#[test]
fn an_exit_is_reported_while_a_background_child_holds_the_terminal() {
    let reactor = Reactor::default();
    let probe = Probe::pty(&reactor, &script("trap '' HUP; sleep 600 & echo \"<$!>\"; exit 4"));
    assert_eq!(probe.exit().code, Some(4));
    let child = printed_pid(&probe);
    assert!(runs(child));
    probe.end(std::time::Duration::ZERO);
    eventually(|| !runs(child));
}

#[test]
fn a_failed_start_is_an_error() {
    let (reactor, dir) = (Reactor::default(), tempfile::tempdir().unwrap());
    let orphan = dir.path().join("orphan");
    std::fs::write(&orphan, "#!/no/such/interpreter\n").unwrap();
    std::fs::set_permissions(&orphan, PermissionsExt::from_mode(0o755)).unwrap();
    let launches = [
        bash("true", &dir.path().join("missing")),
        bash("true", "".as_ref()),
        bash("true", &orphan),
        Launch { program: "no-such-program".into(), ..script("") },
        Launch { program: orphan.into(), ..script("") },
        script("nul \0 byte"),
    ];
    for launch in &launches {
        assert!(Probe::start(|watcher| reactor.spawn_pty(launch, watcher)).is_err());
        assert!(Probe::start(|watcher| reactor.spawn_pipes(launch, watcher)).is_err());
    }
}

#[test]
fn the_program_gets_its_directory_environment_and_terminal() {
    let (reactor, dir) = (Reactor::default(), tempfile::tempdir().unwrap());
    let code =
        "trap 'stty size' WINCH; pwd -P; stty -a </dev/tty; echo \"[$CARGO_PKG_NAME]\"; while :; do read -t 1; done";
    let probe = Probe::pty(&reactor, &bash(code, dir.path()));
    let text = probe.expect("[]");
    assert!(text.contains(dir.path().canonicalize().unwrap().to_str().unwrap()));
    assert!(text.split_whitespace().any(|word| word == "iutf8"), "{text}");
    probe.link(|link| link.resize(Size::new(71, 13))).unwrap();
    probe.expect("13 71");
}

#[test]
fn tty_follows_the_modes_and_the_foreground_group() {
    let reactor = Reactor::default();
    let probe = Probe::pty(&reactor, &script("echo one; read; set -m; sh -c 'stty raw -echo; echo two; head -c1'; :"));
    probe.expect("one");
    let (tty, pid) = probe.link(|link| (link.tty(), link.pid()));
    assert!(tty.canonical_limit.is_some());
    assert_eq!((tty.echo, tty.foreground, tty.leader_in_foreground), (Some(true), pid, Some(true)));
    probe.send("\n");
    probe.expect("two");
    let tty = probe.link(|link| link.tty());
    assert_eq!((tty.canonical_limit, tty.echo, tty.leader_in_foreground), (None, Some(false), Some(false)));
}

#[test]
fn a_line_of_the_canonical_limit_arrives_whole() {
    let reactor = Reactor::default();
    let probe = Probe::pty(&reactor, &script("stty -echo; echo go; read -r line; echo \"<${#line}>\""));
    probe.expect("go");
    let limit = probe.link(|link| link.tty().canonical_limit).unwrap();
    probe.send("x".repeat(limit) + "\n");
    probe.expect(&format!("<{limit}>"));
}

#[test]
fn a_byte_is_unread_from_the_moment_it_is_written() {
    let reactor = Reactor::default();
    for _ in 0..30 {
        let probe = Probe::pty(&reactor, &script("stty raw -echo; echo go; exec sleep 600"));
        probe.expect("go");
        let counts = probe.link(|link| (link.unread_input(), link.write(b"\r").unwrap(), link.unread_input()));
        assert_eq!(counts, (Some(0), 1, Some(1)));
    }
    let probe = Probe::pty(&reactor, &script("stty raw -echo; echo go; cat"));
    probe.expect("go");
    probe.send("taken");
    probe.expect("taken");
    assert_eq!(probe.link(|link| link.unread_input()), Some(0));
}

#[test]
fn a_pipe_counts_unread_input() {
    let probe = Probe::pipes(&Reactor::default(), &script("exec sleep 600"));
    probe.send("abc");
    assert_eq!(probe.link(|link| link.unread_input()), Some(3));
}

#[test]
fn a_large_write_waits_for_room_and_arrives_whole() {
    let (reactor, dir) = (Reactor::default(), tempfile::tempdir().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let bytes: Vec<u8> = (0..1 << 20).map(|_| random.u8(..)).collect();
    for spawn in [Probe::pty, Probe::pipes] {
        let probe = spawn(&reactor, &bash("stty raw -echo -iexten; echo go; head -c 1048576 >got", dir.path()));
        probe.expect("go");
        probe.send(&bytes);
        probe.exit();
        assert!(std::fs::read(dir.path().join("got")).unwrap() == bytes);
    }
}

#[test]
fn a_headless_program_gets_end_of_file_and_interrupts() {
    let reactor = Reactor::default();
    let probe = Probe::pipes(&reactor, &script("cat; echo closed; exec sleep 600"));
    probe.send("last words\n");
    probe.link(|link| link.close_input());
    assert_eq!(probe.expect("closed"), "last words\nclosed\n");
    probe.link(|link| link.interrupt()).unwrap();
    assert_eq!(probe.exit().signal, Some(libc::SIGINT));
}

#[test]
fn a_program_may_close_its_terminal_and_open_it_again() {
    let probe =
        Probe::pty(&Reactor::default(), &script("exec <&- >&- 2>&-; sleep 0.2; echo back >/dev/tty; sleep 600"));
    probe.expect("back");
}

#[test]
fn the_programs_own_path_is_searched_past_what_cannot_run() {
    let (reactor, dir) = (Reactor::default(), tempfile::tempdir().unwrap());
    for (folder, mode) in [("closed", 0o644), ("open", 0o755)] {
        std::fs::create_dir(dir.path().join(folder)).unwrap();
        // A child of another test could hold this process's descriptor of the file, which then could not be run.
        let write = format!("echo 'echo {folder} \"$1\"' >{folder}/tool; chmod {mode:o} {folder}/tool");
        Probe::pipes(&reactor, &bash(&write, dir.path())).exit();
    }
    let tool = |path: &str| Launch {
        program: "tool".into(),
        args: vec!["a b".into()],
        env: vec![("PATH".into(), path.into())],
        ..bash("", dir.path())
    };
    Probe::pty(&reactor, &tool("missing:closed:open")).expect("open a b");
    let refused = Probe::start(|watcher| reactor.spawn_pty(&tool("closed:missing"), watcher));
    assert_eq!(refused.err().unwrap().kind(), ErrorKind::PermissionDenied);
}

/// Only macOS and the portable build hear of the stop.
#[test]
fn a_program_that_has_stopped_has_not_exited() {
    let probe = Probe::pipes(&Reactor::default(), &script("kill -STOP $$; echo on again; exit 6"));
    let pid = rustix::process::Pid::from_raw(probe.link(|link| link.pid()).unwrap() as i32).unwrap();
    let stop = rustix::process::WaitIdOptions::STOPPED | rustix::process::WaitIdOptions::NOWAIT;
    assert!(rustix::process::waitid(rustix::process::WaitId::Pid(pid), stop).unwrap().unwrap().stopped());
    assert_eq!(probe.link(|link| link.exit_status()), None);
    rustix::process::kill_process(pid, rustix::process::Signal::CONT).unwrap();
    assert_eq!(probe.exit().code, Some(6));
}
