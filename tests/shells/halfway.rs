//! Editors that are caught halfway. Stand-ins stay at the points that the real ones pass in an instant.

use ptyfence::{Profile, Recording, SessionSpec, WaitReason};

use crate::shell::*;

/// Runs `script` on a raw terminal. Its `key` adds one key to the file `keys`.
fn stand_in(shell: &str, script: &str) -> Session {
    let script = format!("stty raw -echo; key() {{ dd bs=1 count=1 >>keys 2>/dev/null; }}; {script}; exec cat >>keys");
    let profile = Profile::builtin(shell).unwrap();
    Home::new().spawn(|spec| spec.profile(profile), SessionSpec::new("sh").args(["-c", &script]))
}

#[test]
fn a_ctrl_c_that_bash_misses_at_a_continuation_prompt_is_not_said_to_have_worked() {
    let session = stand_in(
        "bash",
        r"printf '\033[?2004h\033]133;A;k=s\a> \033]133;B\a'; key; printf '^C\033[?2004l\r\033[?2004h'; key
          printf '^C\033[?2004l\r\r\n\033[?2004h\033]133;A\a$ \033]133;B\a'",
    );
    session.until("continued", |seen| seen.reason == Some(WaitReason::Continuation));
    let missed = session.manager.interrupt(&session.handle).unwrap_err();
    assert_eq!((missed.code(), session.snapshot().reason), ("TimedOut", Some(WaitReason::Continuation)));
    assert_eq!(session.home.read("keys"), "\x03");
    session.write("\x03");
    session.ready();
}

#[test]
fn a_line_that_the_shell_has_filled_is_not_empty_as_its_repaint_begins() {
    let prompt = r"\u001b[?2004h\u001b]133;A\u0007me$ \u001b]133;B\u0007echo )";
    let lines = [r#"{"version":1,"cols":60,"rows":14}"#, &format!(r#"{{"us":1,"output":"{prompt}"}}"#)];
    let home = Home::new().with("torn", &format!("{}\n{{\"us\":2,\"output\":\"\\r\"}}\n", lines.join("\n")));
    for shell in ["bash", "fish"] {
        let recording = Recording::load(home.path("torn")).unwrap();
        let ready: Vec<_> = recording.replay(&Profile::builtin(shell).unwrap()).map(|moment| moment.ready).collect();
        assert!(ready.len() > 1 && !ready.contains(&true), "{shell}: {ready:?}");
    }
}

#[test]
fn an_empty_line_is_ready_once_the_cursor_has_rested_in_the_first_column() {
    let script = r"printf '\033[?2004h\033]133;A\ame%% \033]133;B\a42 percent\r'";
    stand_in("bash", script).ready();
}
