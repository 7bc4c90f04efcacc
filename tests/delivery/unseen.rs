//! Input and modes that the screen does not show.

use std::time::Duration;

use ptyfence::{Delivery, Interrupted, Profile, SessionManager, SessionSpec, Submission};

use crate::steps::{fails, refused, shows};
use crate::support::{PATIENCE, Rig, eventually};

const REPL: &str = "while read -rp '> ' line; do echo \"$line\" >> lines; done";

/// A program that leaves the editing to the kernel.
fn line_spec(script: &str) -> SessionSpec {
    let profile = Profile::builtin("line").unwrap().with_prompt("^> ").unwrap();
    SessionSpec::new("bash").args(["-c", script]).profile(profile)
}

fn line_program(script: &str) -> Rig {
    let rig = Rig::running(SessionManager::builder(), |agent| line_spec(script).cwd(agent.directory()));
    rig.ready();
    rig
}

fn lines(rig: &Rig) -> String {
    rig.ready();
    std::fs::read_to_string(rig.agent.directory().join("lines")).unwrap()
}

#[test]
fn what_ctrl_u_did_not_erase_is_never_added_to() {
    for (keys, line) in [("ab\x04\x15", "ab\n"), ("\x16\x15", "\x15\n"), ("\x1b[I", "\x1b[I\n")] {
        let rig = line_program(REPL);
        rig.write(keys).unwrap();
        rig.until(|snapshot| !snapshot.ready);
        assert_eq!(rig.submit("merged").unwrap_err().delivery(), Delivery::NotWritten);
        rig.write("\r").unwrap();
        assert_eq!(lines(&rig), line);
    }
}

#[test]
fn the_kernels_echo_confirms_nothing_outside_canonical_mode_either() {
    let rig = line_program("stty -icanon; printf '> '; exec sleep 600");
    let unread = Submission::new("unread").timeout(Duration::from_secs(3));
    fails(rig.submit(unread), "Unconfirmed", Delivery::Unknown);
}

#[test]
fn an_answer_that_nobody_read_does_not_start_the_next_line() {
    // Always on a PTY: tmux gives the answer itself, and at once.
    let (manager, directory) = (SessionManager::new(), tempfile::tempdir().unwrap());
    let spec = line_spec(&format!(r"printf '\033[6n'; sleep 0.3; echo; {REPL}"));
    let program = manager.spawn(spec.cwd(directory.path())).unwrap();
    manager.wait_ready(&program, PATIENCE).unwrap();
    manager.submit_guarded(&program, "alone").unwrap();
    manager.wait_ready(&program, PATIENCE).unwrap();
    assert_eq!(std::fs::read_to_string(directory.path().join("lines")).unwrap(), "alone\n");
}

#[test]
fn a_script_that_asks_before_it_leaves_canonical_mode_is_answered() {
    let rig =
        line_program(&format!(r#"printf '\033[6n'; sleep 0.1; read -rsd R at; echo "$at" > lines; echo; {REPL}"#));
    assert_eq!(lines(&rig), "\x1b[1;1\n");
}

#[test]
fn a_screen_that_ctrl_s_has_stopped_gets_no_text_and_ctrl_q_gets_through() {
    let rig = Rig::bash();
    rig.write("\x13").unwrap();
    refused(rig.submit(": blind"), "NotReady");
    rig.write("\x11").unwrap();
    assert!(rig.history().is_empty());
}

#[test]
fn a_paste_that_a_person_left_open_gets_no_text() {
    let rig = Rig::bash();
    rig.write("\x1b[200~: first").unwrap();
    refused(rig.submit(": between"), "NotReady");
    rig.write(" half\x1b[201~\r").unwrap();
    assert_eq!(rig.history(), [": first half"]);
}

#[test]
fn keyboard_flags_that_a_killed_child_left_on_do_not_garble_keys() {
    let rig = Rig::bash();
    let receipt = rig.submit(r"printf '\e[>9u'").unwrap();
    rig.manager.wait_turn(&rig.handle, receipt.turn, PATIENCE).unwrap();
    rig.write("draft").unwrap();
    rig.manager.clear_composer(&rig.handle, rig.until(shows("draft")).fence).unwrap();
    rig.submit("bash -c ': > running; exec sleep 600'").unwrap();
    eventually("the command runs", || rig.agent.directory().join("running").exists());
    assert_eq!(rig.manager.interrupt(&rig.handle).unwrap(), Interrupted::Stopped);
    assert_eq!(rig.history().len(), 2);
}
