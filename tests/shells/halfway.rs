//! Editors that are caught halfway. Stand-ins stay at the points that the real ones pass in an instant.

use ptyfence::{Profile, Recording, SessionSpec, WaitReason};

use crate::shell::*;

/// Runs `script` as bash on a raw terminal. Its `key` adds one key to the file `keys`.
fn stand_in(script: &str) -> Session {
    let script = format!("stty raw -echo; key() {{ dd bs=1 count=1 >>keys 2>/dev/null; }}; {script}; exec cat >>keys");
    let profile = Profile::builtin("bash").unwrap();
    Home::new().spawn(|spec| spec.profile(profile), SessionSpec::new("sh").args(["-c", &script]))
}

#[test]
fn a_ctrl_c_that_bash_misses_at_a_continuation_prompt_is_not_said_to_have_worked() {
    let session = stand_in(
        r"printf '\033[?2004h\033]133;A;k=s\a> \033]133;B\a'; key; printf '^C\033[?2004l\r\033[?2004h'; key
          printf '^C\033[?2004l\r\r\n\033[?2004h\033]133;A\a$ \033]133;B\a'",
    );
    session.until("continued", |seen| seen.reason == Some(WaitReason::Continuation));
    assert_eq!(session.manager.interrupt(&session.handle).unwrap_err().code(), "TimedOut");
    assert_eq!(session.snapshot().reason, Some(WaitReason::Continuation));
    assert_eq!(session.home.read("keys"), "\x03");
    session.write("\x03");
    session.ready();
}

#[test]
fn a_line_that_the_shell_has_filled_is_not_empty_as_its_repaint_begins() {
    let recording = r#"{"version":1,"cols":60,"rows":14}
{"us":1,"output":"\u001b[?2004h\u001b]133;A\u0007me$ \u001b]133;B\u0007echo )"}
{"us":2,"output":"\r"}
{"us":3,"output":"me$ \u001b]133;B\u0007echo )"}
"#;
    let home = Home::new().with("torn", recording);
    for shell in ["bash", "fish"] {
        let recording = Recording::load(home.path("torn")).unwrap();
        let ready: Vec<_> = recording.replay(&Profile::builtin(shell).unwrap()).map(|moment| moment.ready).collect();
        assert!(ready.len() > 2 && !ready.contains(&true), "{shell}: {ready:?}");
    }
}

#[test]
fn an_empty_line_is_ready_once_the_cursor_has_rested_in_the_first_column() {
    let script = r"printf '\033[?2004h\033]133;A\ame%% \033]133;B\a42 percent\r'";
    stand_in(script).ready();
}
