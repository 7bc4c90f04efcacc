//! `cmd.exe`, judged by the files that it writes.

use ptyfence::{Interrupted, Key, Profile, RunState, SessionManager, SessionSpec, TurnEnd, WaitReason};

use crate::steps::{InFlight, Step, fails, refused, shows};
use crate::support::race::{Race, judge};
use crate::support::{PATIENCE, Rig};

fn cmd() -> Rig {
    let profile = Profile::for_program(r"C:\Windows\System32\CMD.EXE");
    assert_eq!(profile.name(), "cmd");
    let spec = SessionSpec::new("onconsole").arg("cmd").profile(profile);
    let rig = Rig::running(SessionManager::builder(), |agent| spec.cwd(agent.directory()));
    rig.ready();
    rig
}

#[track_caller]
fn run(rig: &Rig, command: &str) -> String {
    rig.ready();
    let turn = rig.manager.wait_turn(&rig.handle, rig.submit(command).unwrap().turn, PATIENCE).unwrap();
    assert_eq!(turn.end, TurnEnd::Finished);
    turn.reply.text.into_inner()
}

fn log(rig: &Rig) -> Vec<String> {
    rig.ready();
    let log = std::fs::read_to_string(rig.agent.directory().join("log")).unwrap_or_default();
    log.lines().map(|line| line.trim().into()).collect()
}

#[test]
fn a_turn_runs_once_and_its_reply_is_its_output() {
    let (rig, long) = (cmd(), "word ".repeat(50) + "end");
    assert_eq!(run(&rig, "echo one& echo two"), "one\ntwo");
    assert_eq!(run(&rig, &format!("echo {long}>>log")), "");
    assert_eq!(log(&rig), [long]);
    run(&rig, "mkdir \"a (b)\"");
    run(&rig, "cd \"a (b)\"");
    assert!(run(&rig, "echo %CD%").ends_with(r"\a (b)"));
}

#[test]
fn a_draft_is_kept_until_the_host_clears_it() {
    let rig = cmd();
    rig.write("echo draft>").unwrap();
    rig.until(shows("echo draft>"));
    refused(rig.submit("echo merged>>log"), "ComposerNotEmpty");
    rig.write(">log\r").unwrap();
    rig.ready();
    rig.write("echo erased>>log").unwrap();
    rig.manager.clear_composer(&rig.handle, rig.until(shows("echo erased>>log")).fence).unwrap();
    run(&rig, "echo next>>log");
    assert_eq!(log(&rig), ["draft", "next"]);
}

#[test]
fn a_key_before_enter_has_the_line_to_itself() {
    let rig = cmd();
    let submission = InFlight::at(&rig, Step::Enter, "echo bot>>log");
    let keys = rig.manager.begin_write(&rig.handle, "echo person>>log").unwrap();
    fails(submission.resume(), "Preempted", Step::Enter.delivery());
    keys.wait().unwrap();
    rig.write(Key::Enter).unwrap();
    assert_eq!(log(&rig), ["person"]);
}

#[test]
fn against_a_typist_no_turn_merges_and_no_key_is_lost() {
    let rig = cmd();
    let (bot_line, typist_line) =
        (|round| format!(">>log echo bot {round}"), |round| format!(">>log echo typist {round}"));
    let rounds = Race { rounds: 42, bot_line, typist_line, ..Race::default() }.run(&rig.manager, &rig.handle);
    let received: Vec<_> = log(&rig).iter().map(|line| format!(">>log echo {line}")).collect();
    judge(&rounds, &received).assert_fair(10);
}

#[test]
fn what_the_console_would_take_for_keys_is_refused() {
    let rig = cmd();
    for text in ["echo a>>log\necho b>>log", "echo a\tb>>log"] {
        refused(rig.submit(text), "UnsafeText");
    }
    assert_eq!(rig.wire.written(), "");
}

#[test]
fn an_unfinished_command_and_a_question_get_no_text() {
    let rig = cmd();
    rig.submit("(echo inside>>log").unwrap();
    rig.until(|snapshot| snapshot.reason == Some(WaitReason::Continuation));
    refused(rig.submit("echo merged>>log"), "NotReady");
    rig.write(")\r").unwrap();
    assert_eq!(log(&rig), ["inside"]);
    rig.submit("set /p name=Name: ").unwrap();
    assert_ne!(rig.until(|snapshot| snapshot.screen.trim_end().ends_with("\nName:")).state, RunState::Idle);
    refused(rig.submit("echo merged>>log"), "NotReady");
}

#[test]
fn an_interrupt_at_the_prompt_writes_nothing_and_an_exit_has_its_code() {
    let rig = cmd();
    assert_eq!(
        (rig.manager.interrupt(&rig.handle).unwrap(), rig.wire.written()),
        (Interrupted::NothingToStop, "".into())
    );
    rig.write("exit 7\r").unwrap();
    assert_eq!(rig.until(|snapshot| !snapshot.alive).exit.unwrap().code, Some(7));
}
