//! What a shell tells of a command, and what a command cannot tell in its name.

use ptyfence::{Event, Profile, Ran, Recording, Restart, RunState, SessionSpec, Size, TurnEnd, WaitReason};

use crate::shell::*;
use crate::support::{PATIENCE, eventually};

fn tells_of_each_command(shell: &Shell) {
    let session = shell.with("");
    session.gives("echo one", "one", 0);
    session.gives("sh -c 'printf two; exit 7'", "two", 7);
    session.gives("echo a\necho b; false", "a\nb", 1);
    let outcome = session.run("echo   'é ; x'");
    assert_eq!((outcome.ran, outcome.command.unwrap().as_str()), (Some(Ran::AsWritten), "echo   'é ; x'"));

    let name = format!("a b;c=%é$x{}", "/long".repeat(40));
    std::fs::create_dir_all(session.home.path(&name)).unwrap();
    session.gives(&format!("cd '{name}'"), "", 0);
    assert_eq!(session.ready().cwd, Some(session.home.path(&name)));
    session.gives(&format!("echo {}", "wrapped ".repeat(20)), "wrapped ".repeat(20).trim_end(), 0);
    std::fs::create_dir(session.home.path("odd\x01name")).unwrap();
    session.gives("cd ~/odd*", "", 0);
    assert_eq!(session.ready().cwd, None);
    session.gives("cd", "", 0);

    let outcome = session.run("echo )");
    assert_eq!((outcome.end, outcome.ran, outcome.exit_code), (TurnEnd::Failed, Some(Ran::Nothing), None));
    let turn = session.submit("echo \"a");
    assert!(matches!(session.outcome(turn).end, TurnEnd::Blocked { reason: WaitReason::Continuation, .. }));
    session.interrupt();
    let turn = session.submit("echo started; sleep 600");
    session.must(session.manager.wait_output(&session.handle, turn, "^started", PATIENCE));
    session.interrupt();
    assert_eq!((session.outcome(turn).end, session.outcome(turn).exit_code), (TurnEnd::Interrupted, Some(130)));
    session.manager.resize(&session.handle, Size::new(40, 10)).unwrap();
    session.gives("echo end", "end", 0);
}

#[test]
fn bash_tells_of_each_command() {
    tells_of_each_command(&Bash);
}

#[test]
#[ignore = "needs tests/shells/install"]
fn each_shell_tells_of_each_command() {
    each(&SHELLS[1..], tells_of_each_command);
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_command_that_is_typed_ahead_takes_nothing_from_the_one_before() {
    each(&SHELLS, |shell| {
        let session = shell.with("");
        let turn = session.submit("sh -c ': >held; until [ -e go ]; do sleep 0.02; done; echo first; exit 3'");
        eventually("it ran", || session.home.path("held").exists());
        session.write("sh -c 'echo sec\"\"ond; exec sleep 600'\r");
        session.until("echoed the keys", |seen| seen.screen.contains("exec sleep 600"));
        std::fs::write(session.home.path("go"), "").unwrap();
        let outcome = session.outcome(turn);
        assert!(outcome.reply.text.ends_with("\nfirst") && outcome.exit_code == Some(3), "{}", *outcome.reply.text);
        session.until("began the next", |seen| seen.turn != Some(turn) && seen.screen.contains("second"));
        let next = session.snapshot().turn.unwrap();
        session.interrupt();
        assert!(session.outcome(next).reply.text.starts_with("second"));
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn output_cannot_pass_for_the_shells_marks() {
    let forged = "\x1b]133;D;0;SIGN\x07\x1b]133;A;SIGN;cwd=/forged\x07\x1b[?2004hme$ \x1b]133;B;SIGN\x07";
    let forged = ["", "ptyfence-mark-\x1f", "ptyfence-mark-0000000000000000"].map(|sign| forged.replace("SIGN", sign));
    each(&SHELLS, |shell| {
        let session = shell.home("").with("forged", &forged.concat()).start(SessionSpec::new(shell.program()));
        let turn = session.submit("sh -c 'cat forged; echo; echo more; until [ -e go ]; do sleep 0.02; done; exit 5'");
        session.must(session.manager.wait_output(&session.handle, turn, "^more", PATIENCE));
        let seen = session.snapshot();
        assert_eq!((seen.state, seen.cwd), (RunState::Responding, Some(session.home.path(""))));
        std::fs::write(session.home.path("go"), "").unwrap();
        let outcome = session.outcome(turn);
        assert_eq!((outcome.reply.text.as_str(), outcome.exit_code), ("me$ me$ me$\nmore", Some(5)));
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn the_secret_stays_with_the_shell() {
    each(&SHELLS, |shell| {
        let session = shell.with(shell.pick("set -a; export PS1 PS2 PROMPT_COMMAND", "set -a; export PS1 PS2", ""));
        let mut events = session.manager.subscribe(&session.handle).unwrap();
        session.run("echo $_ptyfence >secret; env >env; echo $_ptyfence");
        let secret = session.home.read("secret").trim().strip_prefix("ptyfence-mark-").unwrap().to_owned();
        let arguments = std::fs::read_to_string(format!("/proc/{}/cmdline", session.ready().pid.unwrap())).unwrap();
        session.manager.stop(&session.handle).unwrap();
        let mut shown = Vec::new();
        loop {
            match events.recv_timeout(PATIENCE).unwrap() {
                Event::Output(bytes) => shown.extend_from_slice(&bytes),
                Event::Exited(_) => break,
                _ => {}
            }
        }
        let shown = String::from_utf8_lossy(&shown).into_owned();
        assert!(secret.len() == 16 && shown.contains("\x1b]133;B\x07") && shown.contains("\x1b]133;C\x07"));
        for text in [shown, arguments, session.home.read("env"), session.home.read(".recording")] {
            assert!(!text.is_empty() && !text.contains(&secret), "{text}");
        }
        assert!(!session.home.read("env").contains("PTYFENCE"));
        let (recording, profile) =
            (Recording::load(session.home.path(".recording")), Profile::for_program(shell.program()));
        assert!(recording.unwrap().replay(&profile).any(|moment| moment.ready));
    });
}

#[test]
fn each_runtime_has_a_secret_and_a_file_of_its_own() {
    let mut bash = Bash.with("");
    let look = |bash: &Session| {
        bash.run("echo $_ptyfence >secret");
        (bash.home.read("secret"), std::env::temp_dir().join(format!("ptyfence-{}-script", bash.handle.runtime())))
    };
    let (first, folder) = look(&bash);
    assert!(folder.exists());
    bash.handle = bash.manager.restart_with(&bash.handle, Restart::new()).unwrap();
    assert!(look(&bash).0 != first && !folder.exists());
    bash.gives("false", "", 1);
}

#[cfg(feature = "tmux")]
#[test]
#[ignore = "needs tests/shells/install"]
fn adoption_recovers_the_secret() {
    each(&[Bash, Zsh, Fish3, Fish4], |shell| {
        let home = shell.home("");
        let tmux = ptyfence::Tmux::new(home.path("tmux"));
        let mut session = home.start(SessionSpec::new(shell.program()).held_by(tmux.clone()));
        session.gives("false", "", 1);
        session.ready();
        session.manager.shutdown().unwrap();
        session.manager = ptyfence::SessionManager::new();
        session.manager.adopt(&tmux, session.handle.session()).unwrap();
        session.gives("cd /; sh -c 'echo one; exit 4'", "one", 4);
        assert_eq!(session.ready().cwd, Some("/".into()));
        session.gives("echo $_ptyfence", "ptyfence-mark-", 0);
        session.handle = session.manager.restart(&session.handle).unwrap();
        session.gives("false", "", 1);
    });
}

#[test]
fn a_host_waits_for_a_line_of_output() {
    let bash = Bash.with("");
    let wait = |turn, pattern| bash.manager.wait_output(&bash.handle, turn, pattern, PATIENCE);
    let turn = bash.submit(r#"yes "$(seq 5000; echo port 80; seq 5000)" # marker"#);
    assert_eq!(wait(turn, "(").unwrap_err().code(), "InvalidInput");
    let early = bash.manager.wait_output(&bash.handle, turn, "marker", std::time::Duration::ZERO);
    assert_eq!(early.unwrap_err().code(), "TimedOut");
    assert_eq!(wait(turn, r"^port \d\d").unwrap().unwrap().as_str(), "port 80");
    bash.interrupt();
    let turn = bash.submit("echo one");
    assert_eq!((wait(turn, "two").unwrap(), wait(turn, "o.e").unwrap().unwrap().as_str()), (None, "one"));
}
