//! Restarts with other arguments, and into the same conversation.

use std::fs;

use ptyfence::*;

use crate::common::*;

/// Notes its arguments in a file, one start to a line.
fn start(resume: &str) -> (SessionManager, SessionHandle, tempfile::TempDir) {
    let (manager, folder) = (SessionManager::new(), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("program"), "echo \"[$*]\" >> starts; exec cat").unwrap();
    let profile = Profile::from_toml(&format!("version = 1\nextends = 'line'\nresume = {resume}")).unwrap();
    let handle = manager.spawn(SessionSpec::new("sh").args(["program", "first"]).cwd(folder.path()).profile(profile));
    (manager, handle.unwrap(), folder)
}

#[test]
fn new_arguments_stay_and_those_that_resume_count_for_one_start() {
    let (manager, mut handle, folder) = start("['--continue']");
    let starts = || fs::read_to_string(folder.path().join("starts")).unwrap_or_default();
    let restarts = [Restart::new().resume(), Restart::new().resume().args(["program", "a b"]), Restart::new()];
    for (earlier, restart) in restarts.into_iter().enumerate() {
        eventually("the program has started", || starts().lines().count() > earlier);
        handle = manager.restart_with(&handle, restart).unwrap();
    }
    eventually("the program has started", || starts().lines().count() == 4);
    assert_eq!(starts(), "[first]\n[first --continue]\n[a b --continue]\n[a b]\n");
}

#[test]
fn a_conversation_that_is_not_known_is_refused_and_the_program_runs_on() {
    for resume in ["[]", "['--resume', '{id}']"] {
        let (manager, handle, _folder) = start(resume);
        assert_eq!(code(manager.restart_with(&handle, Restart::new().resume())), "NoConversation");
        assert!(manager.snapshot(&handle).unwrap().alive);
    }
}
