//! The calls as futures.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::task::{Context, Wake, Waker};

use futures_lite::future::{block_on, poll_once, zip};
use ptyfence::*;

use crate::common::*;

struct Tell(Sender<()>);

impl Wake for Tell {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

/// Polls so many times, each after a wake, and then drops the future. `Err` has its output if it ended first.
fn drop_after<T>(future: impl Future<Output = T>, polls: usize, awaits_wake: bool) -> Result<(), T> {
    let (tell, woken) = channel();
    let (mut future, waker) = (Box::pin(future), Waker::from(Arc::new(Tell(tell))));
    for poll in 1..=polls {
        if let std::task::Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Err(output);
        }
        if poll < polls || awaits_wake {
            woken.recv_timeout(PATIENCE).expect("a pending future was never woken");
        }
    }
    Ok(())
}

fn begun<'a, T: std::fmt::Debug>(
    future: impl Future<Output = T> + Send + 'a,
) -> Pin<Box<impl Future<Output = T> + 'a>> {
    let mut future = Box::pin(future);
    let output = block_on(poll_once(&mut future));
    assert!(output.is_none(), "it did not wait: {output:?}");
    future
}

#[test]
fn every_call_that_waits_is_a_future() {
    let rig = Rig::patient();
    let (manager, handle) = (rig.manager.to_async(), &rig.handle);
    let calls = async {
        let mut events = rig.subscribe();
        manager.resize(handle, Size::new(80, 24)).await?;
        while events.recv_async().await? != Event::Resized(Size::new(80, 24)) {}
        manager.write(handle, "dra").await?;
        rig.manager.begin_write(handle, "ft")?.wait_async().await?;
        manager.clear_composer(handle, rig.until(|snapshot| snapshot.screen.contains("draft")).fence).await?;
        manager.cancel_staged(handle, &manager.stage(handle, "never").await?).await?;
        let receipt = manager.submit_staged(handle, &manager.stage(handle, "staged").await?).await?;
        assert_eq!(*manager.wait_turn(handle, receipt.turn, PATIENCE).await?.reply.text, "got 6 bytes");
        rig.manager.enqueue(handle, "queued")?.wait_async().await?;
        manager.wait_ready(handle, PATIENCE).await?;
        let turn = rig.work("long");
        manager.answer_dialog(handle, rig.open(Steer::permission()).id, "No").await?;
        let (end, stopped) = zip(manager.wait_turn(handle, turn, PATIENCE), manager.interrupt(handle)).await;
        assert_eq!((end?.end, stopped?), (TurnEnd::Interrupted, Interrupted::Stopped));
        assert_eq!(manager.interrupt_turn(handle, turn).await?, Interrupted::NothingToStop);
        let handle = &manager.restart(handle).await?;
        manager.wait_ready(handle, PATIENCE).await?;
        manager.send_unproven(handle, "unproven").await?;
        rig.agent.until(|log| log.turns() == ["staged", "queued", "long", "unproven"] && log.answers() == ["No"]);
        manager.stop(handle).await?;
        assert_eq!(manager.snapshot(handle).await?.state, RunState::Ended);
        manager.remove(handle).await?;
        manager.shutdown().await
    };
    std::thread::scope(|scope| scope.spawn(|| block_on(calls)).join().unwrap()).unwrap();
}

#[test]
fn a_submission_dropped_at_any_step_ends_true_and_leaves_the_session_free() {
    let rig = Rig::patient();
    let manager = rig.manager.to_async();
    let mut ends = Vec::new();
    for (polls, awaits_wake) in (0..).flat_map(|polls| [(polls, false), (polls, true)]) {
        let (text, hooks) = (format!("polled {polls} {awaits_wake}"), Hooks::default());
        let submission = hooks.on(&text).idempotency_key(&text).can_write(|| true);
        let has_ended = drop_after(manager.submit_guarded(&rig.handle, submission), polls, awaits_wake).is_err();
        eventually("the key has landed", || rig.manager.key_status(&text).unwrap() != KeyStatus::InFlight);
        rig.ready();
        let accepted = matches!(rig.manager.key_status(&text).unwrap(), KeyStatus::Accepted(_));
        let log = rig.received();
        assert_eq!(log.turns().iter().filter(|turn| **turn == text).count(), usize::from(accepted), "{text}");
        assert_eq!((log.composer(), hooks.unwinds()), ("", usize::from(!accepted)), "{text}");
        ends.push((log.read().contains(&text), accepted));
        if has_ended && awaits_wake {
            break;
        }
    }
    assert!(ends.contains(&(false, false)) && ends.contains(&(true, true)), "{ends:?}");
}

#[test]
fn a_submission_dropped_before_its_proof_is_withdrawn_and_one_dropped_after_enter_is_recorded() {
    let (rig, hooks) = (Rig::patient(), Hooks::default());
    let manager = rig.manager.to_async();
    rig.agent.steer([Steer::Drawing(false)]);
    drop(begun(manager.submit_guarded(&rig.handle, hooks.on("dropped"))));
    rig.agent.steer([Steer::Drawing(true), Steer::At(Point::Enter, vec![Steer::Drawing(false)])]);
    eventually("the claim is unwound", || hooks.unwinds() == 1);
    assert!(rig.received().read().contains("dropped"));

    rig.ready();
    let mut entered = begun(manager.submit_guarded(&rig.handle, hooks.on("entered").idempotency_key("key")));
    eventually("Enter is out", || block_on(poll_once(&mut entered)).is_none() && rig.wire.written().contains('\r'));
    drop(entered);
    rig.agent.reached(Point::Enter);
    rig.agent.steer([Steer::Drawing(true)]);
    eventually("it is accepted", || matches!(rig.manager.key_status("key").unwrap(), KeyStatus::Accepted(_)));
    assert_eq!((rig.received().turns(), hooks.unwinds()), (vec!["entered"], 1));
}

#[test]
fn a_stage_dropped_at_any_step_leaves_no_text() {
    let rig = Rig::patient();
    let manager = rig.manager.to_async();
    for polls in 0.. {
        let hooks = Hooks::default();
        let staged = drop_after(manager.stage(&rig.handle, hooks.on("staged").can_write(|| true)), polls, true);
        if let Err(staged) = &staged {
            block_on(manager.cancel_staged(&rig.handle, staged.as_ref().unwrap())).unwrap();
        }
        eventually("the claim is unwound", || hooks.unwinds() == 1);
        rig.ready();
        if staged.is_err() {
            break;
        }
    }
    let log = rig.received();
    assert_eq!((log.composer(), log.turns().len()), ("", 0));
}

#[test]
fn a_dropped_write_that_is_held_is_taken_back() {
    let rig = Rig::patient();
    let manager = rig.manager.to_async();
    let lease = rig.lease("bot");
    let (dropped, kept) = (begun(manager.write(&rig.handle, "X")), begun(manager.write(&rig.handle, "kept")));
    drop(dropped);
    assert_eq!(code(lease.end(&rig)), "Preempted");
    block_on(kept).unwrap();
    assert_eq!(rig.received().composer(), "kept");
}

#[test]
fn a_dropped_restart_carries_on() {
    // A program that ended at once could be replaced within the first poll.
    let outlasting = SessionSpec::new("bash").args(["-c", "trap '' HUP TERM; echo up; exec sleep 600"]);
    let manager = SessionManager::new();
    let is_up = |handle: &SessionHandle| manager.snapshot(handle).unwrap().screen.contains("up");
    let old = manager.spawn(outlasting).unwrap();
    eventually("it ignores the signal", || is_up(&old));
    drop(begun(manager.to_async().restart(&old)));
    eventually("it has restarted", || manager.handle(old.session()).is_ok_and(|new| new != old && is_up(&new)));
}

#[cfg(target_os = "linux")]
#[test]
fn pending_calls_take_no_threads() {
    if std::env::var_os("TEST_IS_ALONE").is_none() {
        let output = this_test_alone("").env("TEST_IS_ALONE", "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains(" 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
    }
    let (manager, directory) = (SessionManager::new().to_async(), tempfile::tempdir().unwrap());
    let shell = crate::shell::start(manager.manager(), crate::shell::bash(directory.path()));
    let turn = block_on(manager.submit_guarded(&shell, "until [ -e go ]; do sleep 0.05; done")).unwrap().turn;
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let before = threads();
    let next = || Submission::new(crate::shell::logs("next")).idempotency_key("key").when_busy(WhenBusy::Wait);
    let mut submissions: Vec<_> = (0..100).map(|_| begun(manager.submit_guarded(&shell, next()))).collect();
    let waits: Vec<_> = (0..100).map(|_| begun(manager.wait_turn(&shell, turn, PATIENCE))).collect();
    assert_eq!(threads(), before);

    std::fs::write(directory.path().join("go"), "").unwrap();
    let first = block_on(submissions.remove(0)).unwrap();
    assert!(submissions.into_iter().all(|repeat| block_on(repeat).unwrap() == first));
    assert!(waits.into_iter().all(|wait| block_on(wait).unwrap().end == TurnEnd::Finished));
    block_on(manager.wait_turn(&shell, first.turn, PATIENCE)).unwrap();
    assert_eq!(crate::shell::log(directory.path()), ["next"]);
}
