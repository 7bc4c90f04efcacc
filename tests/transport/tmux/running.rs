use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use ptyfence::Size;

use super::*;

#[test]
fn every_byte_arrives_as_it_is_even_in_copy_mode() {
    let server = Server::new();
    let mut random = fastrand::Rng::with_seed(2);
    let words =
        ["Enter", "C-c", ";", "-t", "~", "$HOME", "#{pane_id}", "%1", "\"\n kill-server\n", "\\", "}", "\0\0\0"];
    let bulk: Vec<u8> = (0..1 << 20).map(|_| random.u8(..)).collect();
    let dense = [0, b'x'].repeat(4096);
    let all = [words.concat().as_bytes(), &dense, &bulk].concat();
    let probe = server.spawn(&format!("stty raw -echo -iexten; echo go; head -c {} >got; echo done; read", all.len()));
    server.run(&["copy-mode"]);
    for word in words {
        probe.send(word);
    }
    probe.send(dense);
    assert!(probe.send(bulk) > 0);
    probe.expect("done");
    assert!(std::fs::read(server.path().join("got")).unwrap() == all);
    assert_eq!(server.run(&["list-buffers"]), "");
    assert!(!server.run(&["show-messages"]).contains("buffer"));
}

#[test]
fn a_program_that_reads_nothing_holds_up_writes() {
    let server = Server::new();
    let probe = server.spawn("stty raw -echo; echo go; exec sleep 600");
    assert_eq!(probe.link(|link| link.unread_input()), Some(0));
    let mut taken = 0;
    for _ in 0..100 {
        match probe.link(|link| link.write(&[b'x'; 1000])) {
            Ok(count) => taken += count,
            Err(error) => assert_eq!(error.kind(), ErrorKind::WouldBlock),
        }
        assert!(probe.link(|link| link.unread_input()).unwrap() > 0);
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(taken, 4096);
    assert_eq!(probe.end(LONG).signal, Some(libc::SIGHUP));
}

#[test]
fn the_program_gets_its_arguments_directory_environment_and_terminal() {
    let server = Server::new();
    let code = r#"trap 'stty size' WINCH; printf '[%s]' "$0" "$1" "$PWD" "$ODD" "$TERM" "${!TMUX*}"; stty size
                  while :; do read -t 0.1; done"#;
    let mut launch = bash(code, server.path());
    launch.args.extend([";".into(), "".into()]);
    launch.env.push(("ODD".into(), "#{a} $b;".into()));
    let probe = server.try_spawn(NAME, &launch).unwrap();
    let cwd = server.path().canonicalize().unwrap();
    assert_eq!(probe.expect("\n"), format!("[;][][{}][#{{a}} $b;][xterm-256color][]30 100\r\n", cwd.display()));
    let (tty, pid) = probe.link(|link| (link.tty(), link.pid()));
    assert_eq!((tty.echo, tty.canonical_limit.is_some()), (Some(true), true));
    assert_eq!(tty.foreground, pid.filter(|_| !cfg!(ptyfence_portable)));
    probe.link(|link| link.resize(Size::new(71, 13))).unwrap();
    probe.expect("13 71");
}

#[test]
fn the_last_output_comes_before_the_exit() {
    let server = Server::new();
    let launch = script(&format!("printf '%0100000d' 0; {AWAIT_TMUX}; exit 3"));
    for _ in 0..10 {
        let probe = server.try_spawn(NAME, &launch).unwrap();
        assert_eq!(probe.exit().code, Some(3));
        assert_eq!(probe.seen.lock().output.len(), 100_000 + "\x1b[5n".len());
        assert_eq!(probe.end(LONG).code, Some(3));
    }
    assert_eq!(server.tmux.sessions().unwrap(), []);
    assert!(server.files().is_empty(), "{:?}", server.files());
}

#[test]
fn a_failed_start_is_an_error() {
    let server = Server::new();
    let orphan = server.path().join("orphan");
    std::fs::write(&orphan, "#!/no/such/interpreter\n").unwrap();
    std::fs::set_permissions(&orphan, PermissionsExt::from_mode(0o755)).unwrap();
    let launches = [
        bash("true", &server.path().join("missing")),
        Launch { program: "no-such-program".into(), ..script("") },
        Launch { program: orphan.into(), ..script("") },
        Launch { env: vec![("A=B".into(), "".into())], ..script("") },
        script("nul \0 byte"),
    ];
    for launch in &launches {
        assert_eq!(code(server.try_spawn(NAME, launch)), "SpawnFailed");
    }
    let unusable = ["missing/tmux", &"long".repeat(30)].map(|directory| Tmux::new(server.path().join(directory)));
    for tmux in unusable.into_iter().chain(["no-such-tmux", "false"].map(|name| server.tmux.clone().program(name))) {
        let spawned = Probe::start(|watcher| server.reactor.spawn_tmux(&tmux, &held(NAME), &script(""), watcher));
        assert_eq!(code(spawned), "SpawnFailed");
    }
    assert!(server.files().is_empty(), "{:?}", server.files());
}

#[test]
fn each_query_gets_one_answer() {
    let server = Server::new();
    let queries = r"\e[6n\e]10;?\e\\\e]11;?\e\\\e[c";
    let probe =
        server.spawn(&format!("stty raw -echo; printf '{queries}'; echo go; read -rd Z all; printf %s \"$all\" >got"));
    assert!(probe.link(|link| link.answers_queries()));
    probe.send("Z");
    probe.exit();
    let got = std::fs::read_to_string(server.path().join("got")).unwrap();
    for answer in ["\x1b[1;1R", "\x1b]10;rgb:", "\x1b]11;rgb:", "\x1b[?1;2"] {
        assert_eq!(got.matches(answer).count(), 1, "{got:?}");
    }
}

#[test]
fn ending_kills_the_group_and_runs_no_half_typed_line() {
    let server = Server::new();
    let shell = server.try_spawn("shell", &stubborn_shell(server.path())).unwrap();
    shell.expect("ready$");
    shell.send(">ran");
    shell.expect(">ran");
    let parent = server.spawn("trap '' HUP; sleep 600 & echo \"<$!> go\"; wait");
    let child = printed_pid(&parent);
    for probe in [shell, parent] {
        assert_eq!(probe.end(Duration::from_millis(100)).signal, Some(libc::SIGKILL));
    }
    eventually(|| !runs(child));
    assert!(!server.path().join("ran").exists());
    assert_eq!(server.tmux.sessions().unwrap(), []);
}
