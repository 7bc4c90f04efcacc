//! Prompts and screens that are odd, and that a user may well have.

use std::fs;

use ptyfence::{SessionManager, SessionSpec, Size};

use crate::steps::refused;
use crate::support::{PATIENCE, Rig};

fn bash(rc: &str, size: &str) -> Rig {
    let rig = Rig::running(SessionManager::builder(), |agent| {
        fs::write(agent.directory().join("rc"), rc).unwrap();
        let spec = SessionSpec::new("bash").args(["--rcfile", "rc"]).cwd(agent.directory());
        spec.env("INPUTRC", "/dev/null").env("HISTFILE", "history").size(size.parse::<Size>().unwrap())
    });
    rig.ready();
    rig
}

/// Runs `command` and gives its reply.
fn run(rig: &Rig, command: &str) -> String {
    rig.ready();
    let receipt = rig.submit(command).unwrap();
    rig.manager.wait_turn(&rig.handle, receipt.turn, PATIENCE).unwrap().reply.text.into_inner()
}

fn log(rig: &Rig) -> String {
    fs::read_to_string(rig.agent.directory().join("log")).unwrap()
}

#[test]
fn a_prompt_that_draws_to_the_right_of_the_cursor_is_no_draft() {
    let rig = bash(r"PS1='\[\e7\e[40G12:00:00\e8\]$ '", "50x20");
    // They end before the clock, inside it, and on the next row.
    let words = [1, 31, 60].map(|length| "x".repeat(length));
    for word in &words {
        run(&rig, &format!("echo >>log {word}"));
    }
    run(&rig, "echo a >>log\necho b >>log");
    assert_eq!(log(&rig), format!("{}\na\nb\n", words.join("\n")));

    rig.ready();
    rig.write("0\x01").unwrap();
    rig.until(|snapshot| snapshot.composer.as_ref().is_some_and(|draft| draft.as_str() == "0"));
    refused(rig.submit("echo merged"), "ComposerNotEmpty");
}

#[test]
fn a_read_only_prompt_draws_no_complaint() {
    let rig = bash("set -e; readonly PS1='fixed$ '", "80x20");
    assert_eq!([run(&rig, "echo one"), run(&rig, "echo two")], ["one", "two"]);
}

#[test]
fn a_screen_too_small_for_a_tail_still_proves_text() {
    let rig = bash("PS1='$ '", "8x2");
    run(&rig, "echo hello world again >>log");
    run(&rig, "echo two >>log");
    assert_eq!(log(&rig), "hello world again\ntwo\n");
}

#[test]
fn text_that_would_scroll_sideways_is_refused_unwritten() {
    let rig = bash("PS1='$ '", "40x1");
    refused(rig.submit(format!("echo {} >>log", "x".repeat(60))), "Unprovable");
    run(&rig, "echo two >>log");
    assert_eq!(log(&rig), "two\n");
}

#[test]
fn text_that_would_join_the_prompt_is_refused_unwritten() {
    let rig = bash("PS1='$ '", "80x20");
    for first in ['\u{200b}', '\u{301}'] {
        refused(rig.submit(format!("{first}echo copied")), "Unprovable");
    }
    assert_eq!(run(&rig, "echo two"), "two");
}
