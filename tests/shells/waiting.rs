//! Commands that wait for a person, and commands that only look so.

use std::time::Duration;

use ptyfence::{Origin, RunState, SessionSpec, TurnEnd, TurnId, WaitReason};

use crate::shell::*;
use crate::support::PATIENCE;

#[track_caller]
fn waits(session: &Session, text: &str, wanted: WaitReason) -> TurnId {
    let turn = session.submit(text);
    let end = session.outcome(turn).end;
    assert!(matches!(end, TurnEnd::Blocked { reason, .. } if reason == wanted), "{text}: {end:?}");
    assert_eq!(session.manager.submit_guarded(&session.handle, "never").unwrap_err().code(), "NotReady");
    turn
}

#[test]
#[ignore = "needs tests/shells/install"]
fn interrupt_leaves_a_pager() {
    each(&[Bash, Zsh, Fish4], |shell| {
        let session = shell.with("");
        session.run("seq 200 >file");
        for text in
            ["seq 200 | less", "less file", "seq 3 | less", "less -FX file", "more file", "less file; sleep 600"]
        {
            let turn = waits(&session, text, WaitReason::Pager);
            session.interrupt();
            assert_eq!(session.outcome(turn).end, TurnEnd::Interrupted);
        }
        session.gives("echo one", "one", 0);
    });
}

#[test]
fn a_password_is_waited_for_and_kept_nowhere() {
    let bash = Bash.with("");
    waits(&bash, "read -s -p 'Password: '", WaitReason::Password);
    assert_eq!(bash.snapshot().reason_origin, Some(Origin::Process));
    bash.interrupt();
    for options in ["-s", "-s -n 20", "-s -t 60"] {
        let turn = waits(&bash, &format!("read {options} -p 'Password: '; echo $REPLY >got"), WaitReason::Password);
        bash.write("hunter2");
        let error = bash.manager.submit_guarded(&bash.handle, "never").unwrap_err();
        assert!(!format!("{error} {error:?} {:?}", bash.manager.diagnostics()).contains("hunter2"));
        bash.write("\r");
        let outcome = bash.outcome(turn);
        assert_eq!((outcome.end, outcome.reply.text.as_str()), (TurnEnd::Finished, "Password:"));
        assert_eq!(bash.home.read("got"), "hunter2\n");
    }
    bash.manager.stop(&bash.handle).unwrap();
    assert!(bash.home.read(".recording").contains("*******") && !bash.home.read(".recording").contains("hunter2"));
}

#[test]
fn a_question_is_waited_at_until_it_is_answered() {
    let bash = Bash.home("").with("file", "").start(SessionSpec::new("bash"));
    for text in ["read -p 'Name '", "echo 'Go on?'; sleep 0.5; read", "read -e -p 'Name: '", "rm -i file"] {
        let turn = waits(&bash, text, WaitReason::Question);
        bash.write("y\r");
        assert_eq!(bash.outcome(turn).exit_code, Some(0), "{text}");
    }
    assert!(!bash.home.path("file").exists());
}

#[test]
fn a_start_up_file_can_wait_too() {
    let bash = Bash.home("read -p 'Update? [Y/n] '").spawn(|spec| spec, SessionSpec::new("bash"));
    bash.until("waited", |seen| seen.reason == Some(WaitReason::Question));
    bash.write("n\r");
    bash.gives("echo $REPLY", "n", 0);
}

#[test]
fn words_alone_are_no_wait() {
    let bash = Bash.with("");
    for words in ["Password: ", "Go on? [y/N] ", "(END)"] {
        let turn = bash.submit(&format!("seq 30; printf '{words}'; sleep 600"));
        bash.must(bash.manager.wait_output(&bash.handle, turn, "[:?(]", PATIENCE));
        let error = bash.manager.wait_turn(&bash.handle, turn, Duration::from_millis(700)).unwrap_err();
        assert_eq!((error.code(), bash.snapshot().state), ("TimedOut", RunState::Responding));
        bash.interrupt();
    }
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_password_needs_no_words_and_no_pause_to_stay_out_of_a_recording() {
    each(&[Bash, Zsh, Fish3, Fish4], |shell| {
        let session = shell.with("");
        let named = shell.pick("read -sp 'Password: ' x", "read -s 'x?Password: '", "read -sP 'Password: ' x");
        let turn = waits(&session, shell.pick("read -s x", "read -s x", named), WaitReason::Password);
        session.write("hunter1\r");
        session.ready();
        assert_eq!(session.outcome(turn).end, TurnEnd::Finished);
        let turn = session.submit(named);
        session.must(session.manager.wait_output(&session.handle, turn, "Password:", PATIENCE));
        session.write("hunter2\r");
        session.gives("echo $x | wc -c", "8", 0);
        session.must(session.manager.stop(&session.handle));
        assert!(!session.home.read(".recording").contains("hunter"));
    });
}

#[test]
fn a_prompt_with_no_editor_is_no_question() {
    let bash = Bash.with("");
    let end =
        bash.manager.wait_turn(&bash.handle, bash.submit("set +o emacs"), Duration::from_secs(1)).map(|it| it.end);
    assert!(!matches!(end, Ok(TurnEnd::Blocked { .. })) && bash.snapshot().reason.is_none(), "{end:?}");
}
