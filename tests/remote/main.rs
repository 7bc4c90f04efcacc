//! bash behind `ssh -t`, against a real `sshd`, over a link that is slow and then breaks.
//!
//! Every verdict is checked against the remote shell's own log.
#![cfg(unix)]

mod relay;
mod rig;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use ptyfence::{Delivery, Error, Interrupted, Key, RunState, Submission, WaitReason, WhenBusy};
use relay::Lose;
use rig::{PATIENCE, Remote};

#[test]
#[ignore = "needs ssh and sshd"]
fn turns_arrive_whole() {
    let remote = Remote::start();
    let (wrapped, tall) = ("wide ".repeat(50) + "end", "tall ".repeat(900) + "end");
    for text in ["again", "again", "日本語 too", &wrapped, &tall, "one\ntwo"] {
        remote.run(text);
    }
    assert_eq!(remote.run("echo a\necho b"), "a\nb");
    let script: String = (0..100).map(|line| format!("line {line}\n")).collect();
    assert_eq!(remote.run(&format!("wc -l <<END\n{script}END")), "100");
    // At the start of a line, this would be ssh's own command to disconnect.
    assert_eq!(remote.run("cat <<END\n~.\nEND"), "~.");
    assert_eq!(remote.finish(), ["again", "again", "日本語 too", &wrapped, &tall, "one", "two"]);
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_key_preempts_text_that_is_in_flight_or_shown() {
    let remote = Remote::start();
    for stage in [Stage::TextInFlight, Stage::BeforeEnter] {
        let typist = remote.clone();
        let error = submit_with(&remote, stage, move || drop(typist.manager.begin_write(&typist.shell, "k").unwrap()));
        let error = error.unwrap_err();
        assert_eq!((error.code(), error.delivery()), ("Preempted", Delivery::Withdrawn), "{stage:?}");
        remote.write("ept\r");
        remote.ready();
    }
    assert_eq!(remote.finish(), ["kept", "kept"]);
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_key_whose_echo_is_still_on_its_way_is_neither_merged_nor_erased() {
    let remote = Remote::start();
    remote.run("recalled");
    for key in [Key::Char('x'), Key::Up] {
        remote.manager.write(&remote.shell, key).unwrap();
        let error = remote.manager.submit_guarded(&remote.shell, "bot").unwrap_err();
        assert!(matches!(error.delivery(), Delivery::NotWritten | Delivery::Withdrawn), "{error}");
        remote.write("\r");
        remote.ready();
    }
    assert_eq!(remote.finish(), ["recalled", "x", "x"]);
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_typist_and_a_bot_race() {
    let remote = Remote::start();
    let typed: Vec<_> = (0..10).map(|line| format!("typed-{line}")).collect();
    let (mut accepted, typing) = (Vec::new(), AtomicBool::new(true));
    thread::scope(|scope| {
        let bot = scope.spawn(|| {
            while typing.load(Ordering::Relaxed) || accepted.len() < 3 {
                let text = format!("bot-{}", accepted.len());
                let submission = Submission::new(&text).when_busy(WhenBusy::Wait).timeout(PATIENCE);
                match remote.manager.submit_guarded(&remote.shell, submission) {
                    Ok(_) => accepted.push(text),
                    Err(error) if error.is_retryable() => thread::sleep(Duration::from_millis(20)),
                    Err(error) => panic!("{error}"),
                }
            }
        });
        let mut random = fastrand::Rng::with_seed(6);
        let typist = typed.iter().flat_map(|line| line.chars().chain(['\r'])).try_for_each(|key| {
            let written = remote.manager.write(&remote.shell, key.to_string());
            // A pause after a line is from none to long enough for a whole submission.
            thread::sleep(Duration::from_millis(random.u64(if key == '\r' { 0..1500 } else { 0..20 })));
            written
        });
        typing.store(false, Ordering::Relaxed);
        typist.unwrap();
        bot.join().unwrap();
    });
    let (bots, others): (Vec<_>, Vec<_>) = remote.finish().into_iter().partition(|line| line.starts_with("bot"));
    assert_eq!((bots, others), (accepted, typed));
}

#[test]
#[ignore = "needs ssh and sshd"]
fn interrupt_stops_the_remote_command_and_not_ssh() {
    let remote = Remote::start();
    let Remote { manager, shell, .. } = &remote;
    manager.submit_guarded(shell, "sh -c 'echo started >>log; exec sleep 600' && finished").unwrap();
    remote.logs("started");
    assert_eq!(manager.submit_guarded(shell, "too early").unwrap_err().code(), "NotReady");
    assert_eq!(manager.interrupt(shell).unwrap(), Interrupted::Stopped);
    assert_eq!(manager.interrupt(shell).unwrap(), Interrupted::NothingToStop);

    remote.run("unfinished \"quote");
    let snapshot = manager.snapshot(shell).unwrap();
    assert_eq!((snapshot.state, snapshot.reason), (RunState::Waiting, Some(WaitReason::Continuation)));
    assert_eq!(manager.interrupt(shell).unwrap(), Interrupted::Stopped);
    remote.run("after");
    assert_eq!(remote.finish(), ["started", "after"]);
}

/// A point in the submission of `bot`.
#[derive(Clone, Copy, Debug)]
enum Stage {
    BeforeText,
    TextInFlight,
    BeforeEnter,
}

fn submit_with(remote: &Remote, stage: Stage, act: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    let mut act = Some(act);
    let mut submission = Submission::new("bot").timeout(Duration::from_secs(8));
    match stage {
        Stage::TextInFlight => remote.relay.on_next_input(act.take().unwrap()),
        // `can_write` is asked before each of the two writes.
        Stage::BeforeText | Stage::BeforeEnter => {
            let mut earlier = usize::from(matches!(stage, Stage::BeforeEnter));
            submission = submission.can_write(move || {
                act.take_if(|_| std::mem::take(&mut earlier) == 0).into_iter().for_each(|act| act());
                true
            });
        }
    }
    remote.manager.submit_guarded(&remote.shell, submission).map(drop)
}

/// Each row: when the link fails, what it loses, what the caller is told, and whether the shell runs the text.
const FAILURES: [(Stage, Lose, Delivery, bool); 5] = [
    (Stage::BeforeText, Lose::Input, Delivery::Stranded, false),
    (Stage::TextInFlight, Lose::Output, Delivery::Stranded, false),
    (Stage::TextInFlight, Lose::Input, Delivery::Stranded, false),
    // Nothing on this side can tell these two apart.
    (Stage::BeforeEnter, Lose::Input, Delivery::Unknown, false),
    (Stage::BeforeEnter, Lose::Output, Delivery::Unknown, true),
];

fn fail_at_each_stage(hang_up: bool) {
    thread::scope(|scope| {
        for (stage, lose, delivery, runs) in FAILURES {
            scope.spawn(move || {
                let remote = Remote::start();
                let relay = remote.relay.clone();
                if runs && hang_up {
                    // Any sooner, and the shell could die before it has run the text.
                    let remote = remote.clone();
                    scope.spawn(move || {
                        remote.logs("bot");
                        remote.relay.hang_up();
                    });
                }
                let error = submit_with(&remote, stage, move || relay.fail(lose, hang_up && !runs)).unwrap_err();
                let case = format!("{stage:?}, {lose:?} lost: {error}");
                assert_eq!(error.delivery(), delivery, "{case}");
                if hang_up {
                    assert_eq!(error.code(), "Exited", "{case}");
                } else {
                    // No one has seen the text go, so nothing may follow it.
                    assert!(remote.manager.snapshot(&remote.shell).unwrap().isolated, "{case}");
                }
                let next = remote.manager.submit_guarded(&remote.shell, "next").unwrap_err();
                assert_eq!(next.delivery(), Delivery::NotWritten, "{case}");
                if runs {
                    remote.logs("bot");
                }
                assert_eq!(remote.hang_up(), if runs { &["bot"][..] } else { &[] }, "{case}");
            });
        }
    });
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_cut_at_each_stage_has_a_true_outcome() {
    fail_at_each_stage(true);
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_link_that_falls_silent_at_each_stage_has_a_true_outcome() {
    fail_at_each_stage(false);
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_cut_during_withdrawal_submits_nothing() {
    let remote = Remote::start();
    let typist = remote.clone();
    let error = submit_with(&remote, Stage::BeforeEnter, move || {
        typist.relay.fail(Lose::Input, true);
        drop(typist.manager.begin_write(&typist.shell, "k").unwrap());
    });
    assert_eq!(error.unwrap_err().delivery(), Delivery::Stranded);
    assert_eq!(remote.hang_up(), [""; 0]);
}
