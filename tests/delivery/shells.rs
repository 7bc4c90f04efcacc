//! The cases that only a real shell or line program shows.

use ptyfence::{Interrupted, Key, Profile, SessionManager, SessionSpec, WaitReason};

use crate::steps::refused;
use crate::support::{Rig, eventually};

#[test]
fn a_continuation_prompt_refuses_text_and_interrupt_clears_it() {
    let rig = Rig::bash();
    rig.submit("echo \"a").unwrap();
    rig.until(|snapshot| snapshot.reason == Some(WaitReason::Continuation));
    refused(rig.submit(": refused"), "NotReady");
    assert_eq!(rig.manager.interrupt(&rig.handle).unwrap(), Interrupted::Stopped);
    rig.submit(": next").unwrap();
    let history = rig.history();
    assert!(history.last().unwrap() == ": next" && !history.concat().contains("refused"), "{history:?}");
}

#[test]
fn a_running_command_is_interrupted_once_and_the_shell_lives() {
    let rig = Rig::bash();
    rig.submit("bash -c ': > running; exec sleep 600'").unwrap();
    eventually("the command runs", || rig.agent.directory().join("running").exists());
    assert_eq!(rig.manager.interrupt(&rig.handle).unwrap(), Interrupted::Stopped);
    assert_eq!(rig.manager.interrupt(&rig.handle).unwrap(), Interrupted::NothingToStop);
    assert_eq!((rig.history().len(), rig.wire.written().matches('\x03').count()), (1, 1));
}

#[test]
fn in_vi_normal_mode_text_is_delivered_whole_or_refused() {
    let rig = Rig::bash();
    rig.submit("set -o vi").unwrap();
    rig.ready();
    rig.write(Key::Escape).unwrap();
    match rig.submit(": whole") {
        Ok(_) => assert_eq!(rig.history(), ["set -o vi", ": whole"]),
        result => {
            refused(result, "NotReady");
            assert!(rig.wire.written().ends_with('\x1b'));
        }
    }
}

#[test]
fn a_line_program_gets_no_text_that_it_would_split_or_cut() {
    let rig = Rig::running(SessionManager::builder(), |agent| {
        let repl = "while read -rp 'repl> ' line; do echo \"$line\" >> lines; done";
        let profile = Profile::builtin("line").unwrap().with_prompt("^repl> ").unwrap();
        SessionSpec::new("bash").args(["-c", repl]).cwd(agent.directory()).profile(profile)
    });
    rig.ready();
    refused(rig.submit("one\ntwo"), "UnsafeText");
    refused(rig.submit("x".repeat(5000)), "TooLarge");
    rig.submit("three").unwrap();
    rig.ready();
    assert_eq!(std::fs::read_to_string(rig.agent.directory().join("lines")).unwrap(), "three\n");
}
