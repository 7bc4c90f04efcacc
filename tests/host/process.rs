//! A host whose process is set up in an unusual way. Each test runs in a process of its own.

use std::fs;

use ptyfence::*;
use rustix::process::{Resource, Rlimit, WaitOptions, getrlimit, setrlimit, wait};
use tempfile::TempDir;

use crate::common::*;

fn ignore_sigchld() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
}

fn assert_failed_spawns_are_errors() {
    let (manager, directory) = (SessionManager::new(), TempDir::new().unwrap());
    for _ in 0..50 {
        for (program, cause) in [("no-such-program".as_ref(), "No such file"), (directory.path(), "denied")] {
            for spec in [SessionSpec::new(program), SessionSpec::new(program).headless()] {
                let error = manager.spawn(spec).unwrap_err();
                assert!(error.code() == "SpawnFailed" && error.to_string().contains(cause), "{error}");
            }
        }
    }
}

#[test]
fn a_missing_program_is_an_error_to_a_host_that_ignores_sigchld() {
    if is_alone("") {
        ignore_sigchld();
        assert_failed_spawns_are_errors();
    }
}

#[test]
fn a_missing_program_is_an_error_to_a_host_that_reaps_every_child() {
    if is_alone("") {
        std::thread::spawn(|| {
            loop {
                let _ = wait(WaitOptions::empty());
                std::thread::yield_now();
            }
        });
        assert_failed_spawns_are_errors();
    }
}

#[test]
fn a_one_shot_turn_whose_exit_status_is_lost_ends_as_unknown() {
    if !is_alone("") {
        return;
    }
    ignore_sigchld();
    let manager = SessionManager::new();
    let profile = Profile::from_toml("version = 1\n[headless]\nframing = 'eof'").unwrap();
    let cat = manager.spawn(SessionSpec::new("cat").profile(profile).headless()).unwrap();
    let turn = manager.submit_guarded(&cat, "said").unwrap().turn;
    let outcome = manager.wait_turn(&cat, turn, PATIENCE).unwrap();
    assert_eq!((outcome.end, outcome.reply.text.as_str()), (TurnEnd::Unknown, "said"));
    assert_eq!(manager.remove(&cat).unwrap(), ExitStatus::default());
}

#[test]
#[cfg_attr(ptyfence_portable, ignore = "needs a pidfd")]
fn the_group_of_a_program_that_the_host_has_reaped_is_still_ended() {
    let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
    if !release.split('.').map_while(|number| number.parse::<u32>().ok()).ge([6, 9]) {
        return eprintln!("skipped: only Linux 6.9 and later can signal such a group safely");
    }
    if !is_alone("") {
        return;
    }
    ignore_sigchld();
    // The program goes at the hang-up, or has gone before it.
    for leader in ["wait", "until [ -s pid ]; do sleep 0.02; done"] {
        let (manager, directory) =
            (builder_with(|limits| limits.stop_grace = A_WHILE).build(), TempDir::new().unwrap());
        let script = format!("(trap '' HUP; echo $BASHPID >pid; while [ -e pid ]; do sleep 0.1; done) & {leader}");
        let program = manager.spawn(SessionSpec::new("bash").args(["-c", &script]).cwd(directory.path())).unwrap();
        let pid = || fs::read_to_string(directory.path().join("pid")).unwrap_or_default();
        eventually("the child runs", || pid().ends_with('\n'));
        eventually("the program waits or has gone", || leader == "wait" || !manager.snapshot(&program).unwrap().alive);
        manager.remove(&program).unwrap();
        let stat = format!("/proc/{}/stat", pid().trim());
        eventually("the child has died", || fs::read_to_string(&stat).ok().is_none_or(|stat| stat.contains(") Z ")));
    }
}

#[test]
fn a_spawn_with_too_few_descriptors_names_that_cause_wherever_they_run_out() {
    if !is_alone("") {
        return;
    }
    let (manager, before) = (SessionManager::new(), getrlimit(Resource::Nofile));
    manager.spawn(SessionSpec::new("cat")).unwrap();
    for spec in [SessionSpec::new("cat"), SessionSpec::new("cat").headless()] {
        let spawn_with = |limit| {
            setrlimit(Resource::Nofile, Rlimit { current: Some(limit), ..before }).unwrap();
            manager.spawn(spec.clone())
        };
        let errors: Vec<_> = (3..256).map_while(|limit| spawn_with(limit).err()).collect();
        setrlimit(Resource::Nofile, before).unwrap();
        assert!((1..250).contains(&errors.len()));
        for error in errors {
            assert!(error.code() == "SpawnFailed" && error.to_string().contains("no file descriptors"), "{error}");
        }
    }
}
