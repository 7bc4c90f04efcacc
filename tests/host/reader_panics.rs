//! A profile's reader that panics.

use std::sync::Arc;

use parking_lot::Mutex;
use ptyfence::*;
use tempfile::TempDir;

use crate::common::*;
use crate::shell::*;

/// Makes the reader of the session `faulty` panic at one point.
#[derive(Clone, Default)]
struct Panics(Arc<Mutex<(&'static str, usize)>>);

impl Panics {
    fn builder(&self) -> ManagerBuilder {
        let panics = self.clone();
        builder_with(|limits| limits.withdrawal_timeout = A_WHILE).at_fault_points(move |session, point| {
            let (wanted, left) = &mut *panics.0.lock();
            if session.as_str() == "faulty" && point == *wanted && *left > 0 {
                *left -= 1;
                // Unlike `panic!`, this prints nothing.
                std::panic::resume_unwind(Box::new(()));
            }
        })
    }

    fn at(&self, point: &'static str, times: usize) {
        *self.0.lock() = (point, times);
    }

    fn rig(&self) -> Rig {
        let rig = Rig::with(self.builder(), |spec| spec.name("faulty"), []);
        rig.ready();
        rig
    }
}

#[test]
fn a_reader_that_keeps_panicking_reads_unknown_while_deadlines_keys_and_other_sessions_go_on() {
    let (panics, directory) = (Panics::default(), TempDir::new().unwrap());
    let rig = panics.rig();
    let (other, mut events) = (start(&rig.manager, bash(directory.path())), rig.subscribe());
    panics.at("read", usize::MAX);
    let snapshot = rig.snapshot();
    assert_eq!((snapshot.state, snapshot.ready, snapshot.composer), (RunState::Unknown, false, None));
    until_state(&mut events, RunState::Unknown);
    assert_eq!(code(rig.manager.wait_ready(&rig.handle, A_WHILE)), "TimedOut");
    let refused = rig.submit(Submission::new("refused").when_busy(WhenBusy::Wait).timeout(A_WHILE));
    assert_eq!(refused.unwrap_err().delivery(), Delivery::NotWritten);
    rig.write("x").unwrap();
    assert_eq!(rig.received().composer(), "x");
    run_logged(&rig.manager, &other, "other");
    assert_eq!((log(directory.path()), code(rig.manager.stop(&rig.handle))), (vec!["other".into()], "Ok"));
}

#[test]
fn enter_is_not_pressed_on_a_reading_from_before_the_panic() {
    let panics = Panics::default();
    let (rig, arming, mut calls) = (panics.rig(), panics.clone(), 0);
    // The second call comes when the text has been proven.
    let submission = Submission::new("proven").timeout(Duration::from_secs(2)).can_write(move || {
        calls += 1;
        arming.at("read", if calls > 1 { usize::MAX } else { 0 });
        true
    });
    assert!(rig.submit(submission).is_err());
    let log = rig.received();
    assert_eq!((log.composer(), log.turns().len()), ("proven", 0));
}

#[test]
fn a_reader_that_lost_keys_is_replaced_by_one_that_finds_the_draft() {
    let (panics, directory) = (Panics::default(), TempDir::new().unwrap());
    let manager = panics.builder().build();
    let shell = start(&manager, bash(directory.path()).name("faulty"));
    let mut events = manager.subscribe(&shell).unwrap();
    panics.at("wrote", 1);
    manager.write(&shell, "echo draft ").unwrap();
    until_state(&mut events, RunState::Unknown);
    let merged = Submission::new(logs("merged")).when_busy(WhenBusy::Wait).timeout(Duration::from_secs(2));
    assert_eq!(manager.submit_guarded(&shell, merged).unwrap_err().delivery(), Delivery::NotWritten);
    manager.write(&shell, ">>log\r").unwrap();
    manager.wait_ready(&shell, PATIENCE).unwrap();
    run_logged(&manager, &shell, "next");
    assert_eq!(log(directory.path()), ["draft", "next"]);
}

#[test]
fn a_reply_that_was_lost_to_a_panic_says_so_and_the_next_is_whole() {
    let panics = Panics::default();
    let rig = panics.rig();
    panics.at("reply", 1);
    assert!(rig.turn("first").reply.truncated);
    rig.ready();
    let reply = rig.turn("second").reply;
    assert!(!reply.truncated && !reply.text.is_empty());
}

#[test]
fn a_headless_turn_reads_unknown_after_a_panic_until_its_end_is_seen() {
    let (panics, directory) = (Panics::default(), TempDir::new().unwrap());
    let manager = panics.builder().build();
    let profile = Profile::from_toml("version = 1\n[headless]\nturn_end = '^end$'").unwrap();
    let script = "read line; echo lost; until [ -e go ]; do sleep 0.02; done; echo end; read line";
    let spec = SessionSpec::new("bash").args(["-c", script]).cwd(directory.path()).profile(profile);
    let piped = manager.spawn(spec.name("faulty").headless()).unwrap();
    let mut events = manager.subscribe(&piped).unwrap();
    panics.at("feed", 1);
    let receipt = manager.submit_guarded(&piped, "go").unwrap();
    until_state(&mut events, RunState::Unknown);
    assert_eq!(code(manager.wait_turn(&piped, receipt.turn, A_WHILE * 2)), "TimedOut");
    assert_eq!(manager.snapshot(&piped).unwrap().state, RunState::Unknown);
    std::fs::write(directory.path().join("go"), "").unwrap();
    let outcome = manager.wait_turn(&piped, receipt.turn, PATIENCE).unwrap();
    assert_eq!((outcome.end, outcome.reply.truncated), (TurnEnd::Finished, true));
}
