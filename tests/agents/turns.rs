//! One long session: replies, submissions while busy, interrupts, tools and the usage limit.

use std::sync::mpsc;
use std::thread;

use ptyfence::{Cause, Interrupted, RunState, Size, Submission, TurnEnd, TurnId, WaitReason, WhenBusy};

use crate::agent::Agent;
use crate::dialogs;
use crate::session::Session;
use crate::support::eventually;

pub fn conversation(agent: Agent) {
    let mut session = Session::ready(agent, 100);
    assert_eq!(session.manager.interrupt(&session.handle).unwrap(), Interrupted::NothingToStop);
    let turn = session.submit("LAB_LINES please").turn;
    session.assert_answered(turn, "first paragraph\n\nsecond paragraph\n\nLAB_REPLY");
    waits_for_the_turn(&mut session);
    steers(&mut session);
    interrupts(&mut session);
    dialogs::tools(&mut session);
    // Agents drop their hints when they are narrow.
    session.manager.resize(&session.handle, Size::new(40, 30)).unwrap();
    session.wait_ready();
    interrupts(&mut session);
    dialogs::interrupts_at_a_tool(&mut session);
    hits_the_limit(&mut session);
    session.finish(Some("conversation"));
}

/// Starts a turn that goes on until the lab releases it, and sees its reply begin.
fn hold(session: &mut Session, text: &str) -> TurnId {
    let turn = session.submit(&format!("LAB_HOLD {text}")).turn;
    session.assert_refused("too early", None);
    session.assert_turns();
    let first_words = format!("step {}.0", session.sent.len());
    let replying = session.until("the reply begins", |now| now.screen.contains(&first_words));
    assert!(replying.state.is_busy() && !replying.ready && replying.turn == Some(turn), "{replying:?}");
    session.assert_refused("still too early", None);
    turn
}

fn waits_for_the_turn(session: &mut Session) {
    let held = hold(session, "and wait");
    let (manager, handle) = (session.manager.clone(), session.handle.clone());
    let (asked, waiting) = mpsc::channel();
    let submission =
        Submission::new("after the wait").when_busy(WhenBusy::Wait).can_write(move || asked.send(()).is_ok());
    let submitter = thread::spawn(move || manager.submit_guarded(&handle, submission));
    waiting.recv().unwrap();
    let later_words = format!("step {}.2", session.sent.len());
    session.until("the reply goes on", |now| now.screen.contains(&later_words));
    assert!(!submitter.is_finished());
    session.mark("busy", session.lab.latest_turn_time());
    session.lab.release(session.sent.len());
    let receipt = submitter.join().unwrap().unwrap();
    let first = session.wait_turn(held);
    assert_eq!(first.end, TurnEnd::Finished);
    assert!(session.lab.agent.shows_end("LAB_REPLY", &first.reply.text), "{:?}", *first.reply.text);
    assert!(receipt.turn != held && !receipt.queued);
    session.sent.push("after the wait".into());
    session.assert_answered(receipt.turn, "LAB_REPLY");
}

fn steers(session: &mut Session) {
    let held = hold(session, "and steer");
    let number = session.sent.len();
    session.mark("busy", session.lab.latest_turn_time());
    let steering = Submission::new("also do this").when_busy(WhenBusy::Steer);
    if session.lab.agent.steers() {
        let receipt = session.try_submit(steering).unwrap();
        assert!(receipt.queued && receipt.turn == held, "{receipt:?}");
        session.sent.push("also do this".into());
    } else {
        session.assert_refused(steering, None);
    }
    session.lab.release(number);
    session.assert_turns();
    session.wait_ready();
}

fn interrupts(session: &mut Session) {
    let held = hold(session, &format!("and stop at {} columns", session.snapshot().size.cols));
    let text = session.sent.last().unwrap().clone();
    assert!(!session.lab.has_aborted(&text));
    session.mark("busy", session.lab.latest_turn_time());
    let interrupt = || session.manager.interrupt(&session.handle).unwrap();
    let both = thread::scope(|scope| {
        let second = scope.spawn(interrupt);
        [interrupt(), second.join().unwrap()]
    });
    assert!(both.contains(&Interrupted::Stopped), "{both:?}");
    assert_eq!(interrupt(), Interrupted::NothingToStop);
    assert_eq!(session.wait_turn(held).end, TurnEnd::Interrupted);
    eventually("the agent has hung up on the model", || session.lab.has_aborted(&text));
    session.converse("after the interrupt");
}

fn hits_the_limit(session: &mut Session) {
    let causes = |session: &Session| -> Vec<_> {
        session.manager.diagnostics()[0].issues.iter().map(|issue| issue.cause).collect()
    };
    assert_eq!(causes(session), []);
    let turn = session.submit("LAB_LIMIT now").turn;
    let end = session.wait_turn(turn).end;
    assert!(matches!(end, TurnEnd::Limited { .. }), "{end:?}");
    let limited = session.snapshot();
    assert_eq!(
        (limited.state, limited.reason, limited.ready),
        (RunState::Waiting, Some(WaitReason::UsageLimit), false)
    );
    assert_eq!(causes(session), [Cause::UsageLimit]);
    session.assert_refused("more work", Some(WaitReason::UsageLimit));
    if session.lab.agent.retries() {
        assert_eq!(session.manager.interrupt(&session.handle).unwrap(), Interrupted::Stopped);
        // The log has a line for each of the agent's own tries.
        let tries = session.lab.turns().len().max(session.sent.len());
        session.sent.resize(tries, "LAB_LIMIT now".into());
    }
    let receipt = session.try_submit(Submission::new("a person tries").foreground()).unwrap();
    session.sent.push("a person tries".into());
    session.assert_answered(receipt.turn, "LAB_REPLY");
    assert_eq!(causes(session), []);
}

/// Each turn can be over in the file before the screen has drawn it, or the last one's reply.
pub fn quick_turns_in_a_row(agent: Agent) {
    let mut session = Session::ready(agent, 40);
    for _ in 0..20 {
        for text in ["run the tests", "run the tests", "ends in @", "look at @src", "/etc/hosts is wrong"] {
            session.converse(text);
        }
    }
    session.finish(None);
}
