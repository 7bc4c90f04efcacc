//! Permission and first-run dialogs.

use std::time::SystemTime;

use ptyfence::{Cause, Dialog, Error, Interrupted, Submission, TurnEnd, TurnId, WaitReason, WhenBusy};

use crate::agent::Agent;
use crate::session::Session;
use crate::support::eventually;

/// Its first key would pick the first option of a numbered list.
const STRAY: &str = "1 more thing";

/// Gets the model to ask for a tool, and checks that no submission answers the dialog.
fn ask_for_tool(session: &mut Session, text: &str) -> (TurnId, Dialog) {
    let turn = session.submit(&format!("LAB_TOOL {text}")).turn;
    let end = session.wait_turn(turn).end;
    let TurnEnd::Blocked { reason: WaitReason::Permission, dialog: Some(dialog), .. } = end else { panic!("{end:?}") };
    session.assert_refused(STRAY, Some(WaitReason::Permission));
    session
        .assert_refused(Submission::new(STRAY).foreground().when_busy(WhenBusy::Steer), Some(WaitReason::Permission));
    assert_eq!(session.manager.diagnostics()[0].issues[0].cause, Cause::Unanswered);
    session.assert_turns();
    assert!(!session.lab.tool_has_run());
    session.mark("tool", session.lab.latest_turn_time());
    (turn, dialog)
}

pub fn tools(session: &mut Session) {
    let (approve, decline) = session.lab.agent.tool_answers();
    let (turn, declined) = ask_for_tool(session, "to decline");
    // aider prints the command before it asks.
    let subject = if session.lab.agent == Agent::Aider { "Run shell command?" } else { "touch approved.txt" };
    assert!(declined.question.contains(subject), "{:?}", *declined.question);
    session.manager.answer_dialog(&session.handle, declined.id, decline).unwrap();
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Declined);
    session.converse("after declining");
    assert!(!session.lab.tool_has_run());

    let (turn, approved) = ask_for_tool(session, "to approve");
    let stale = session.manager.answer_dialog(&session.handle, declined.id, approve);
    assert!(matches!(stale, Err(Error::DialogChanged { .. })), "{stale:?}");
    session.manager.answer_dialog(&session.handle, approved.id, approve).unwrap();
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
    eventually("the tool has run", || session.lab.tool_has_run());
    std::fs::remove_file(session.lab.path().join("work/approved.txt")).unwrap();
}

pub fn interrupts_at_a_tool(session: &mut Session) {
    let (turn, _) = ask_for_tool(session, "to cancel");
    assert_eq!(session.manager.interrupt(&session.handle).unwrap(), Interrupted::Stopped);
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Interrupted);
    session.converse("after cancelling");
    assert!(!session.lab.tool_has_run());
}

pub fn first_run(agent: Agent) {
    let mut session = Session::spawn(agent, |spec| spec.arg("--first-run"));
    let (mut since, mut answered) = (SystemTime::UNIX_EPOCH, None);
    for &(kind, label) in agent.first_run_dialogs() {
        let shown =
            session.until("a dialog is up", |now| now.dialog.as_ref().is_some_and(|it| Some(it.id) != answered));
        let dialog = shown.dialog.unwrap();
        assert_eq!((dialog.kind, shown.ready), (kind, false));
        session.assert_refused(STRAY, Some(kind));
        session.mark("first_run", since);
        session.manager.answer_dialog(&session.handle, dialog.id, label).unwrap();
        (since, answered) = (SystemTime::now(), Some(dialog.id));
    }
    session.wait_ready();
    session.converse("the first turn");
    session.finish(Some("first_run"));
}

pub fn first_run_by_policy(agent: Agent) {
    let rules = agent.first_run_dialogs().iter();
    let mut session = Session::spawn(agent, |spec| {
        rules.fold(spec.arg("--first-run"), |spec, rule| spec.auto_answer(rule.0, rule.1))
    });
    let receipt = session.try_submit(Submission::new(STRAY).when_busy(WhenBusy::Wait)).unwrap();
    session.sent.push(STRAY.into());
    session.assert_answered(receipt.turn, "LAB_REPLY");
    session.finish(None);
}
