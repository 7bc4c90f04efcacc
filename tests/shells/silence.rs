//! Programs that change the terminal and print nothing. Each pauses first, so that its last output has long been read.

use ptyfence::{Event, Profile, RunState, SessionSpec, TurnEnd, WaitReason};

use crate::shell::*;
use crate::support::{PATIENCE, PROFILE};

/// Waits on events alone, as a snapshot or a call's deadline would look at the terminal anew.
#[track_caller]
fn is_pushed(session: &Session, wanted: RunState) {
    let mut events = session.manager.subscribe(&session.handle).unwrap();
    while !matches!(session.must(events.recv_timeout(PATIENCE)), Event::State { state, .. } if state == wanted) {}
}

fn draws_then_goes_raw(profile: Profile, screen: &str) -> Session {
    let script = r#"printf %s "$0"; sleep 1; stty -icanon -echo -icrnl; read line"#;
    Home::new().spawn(|spec| spec.profile(profile), SessionSpec::new("sh").args(["-c", script, screen]))
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_password_that_is_asked_for_in_silence_is_waited_for() {
    each(&[Bash, Zsh, Fish3, Fish4], |shell| {
        let session = shell.with("");
        let turn = session.submit("sh -c 'sleep 1; stty -echo; read x; stty echo; echo $x >got'");
        let end = session.outcome(turn).end;
        assert!(matches!(end, TurnEnd::Blocked { reason: WaitReason::Password, .. }), "{end:?}");
        session.write("hunter2\r");
        assert_eq!(session.outcome(turn).end, TurnEnd::Finished);
        assert_eq!(session.home.read("got"), "hunter2\n");
    });
}

#[test]
fn a_prompt_is_idle_once_its_editor_has_the_terminal() {
    is_pushed(&draws_then_goes_raw(Profile::builtin("python").unwrap(), ">>> "), RunState::Idle);
}

#[test]
fn a_composer_is_idle_once_its_agent_has_the_terminal() {
    let profile = Profile::load(PROFILE).unwrap();
    let screen = format!("\x1b[?2004h{0}\n> \x1b7\n{0}\x1b8", "─".repeat(20));
    is_pushed(&draws_then_goes_raw(profile, &screen), RunState::Idle);
}

#[test]
fn an_echo_that_goes_off_with_no_reader_is_no_password() {
    let bash = Bash.with("");
    bash.gives("for i in 1 2 3; do stty -echo; sleep 0.7; stty echo; sleep 0.7; done", "", 0);
}

#[test]
fn a_secret_that_is_read_by_the_key_stays_out_of_a_recording() {
    let bash = Bash.with("");
    let turn = bash.submit("read -s -n 7 -p 'Now: '; echo $REPLY >got");
    assert!(matches!(bash.outcome(turn).end, TurnEnd::Blocked { .. }));
    bash.write("hunter2");
    bash.ready();
    bash.must(bash.manager.stop(&bash.handle));
    assert_eq!(bash.home.read("got"), "hunter2\n");
    let recording = bash.home.read(".recording");
    assert!(recording.contains(r#""*******""#) && !recording.contains("hunter2"), "{recording}");
}

#[test]
fn the_shell_is_back_when_a_followed_program_leaves_its_prompt_in_silence() {
    let bash = Bash.home("").start(SessionSpec::new("bash").follow(true));
    bash.run("python3; sleep 600");
    let mut events = bash.manager.subscribe(&bash.handle).unwrap();
    bash.submit("import os, threading; threading.Timer(1, os._exit, [0]).start()");
    while !matches!(bash.must(events.recv_timeout(PATIENCE)), Event::ProgramChanged { profile, .. } if profile == "bash")
    {
    }
}
