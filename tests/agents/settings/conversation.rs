//! Turns, a declined tool, a question, an interrupt and a command, each judged by the lab's logs.

use ptyfence::WaitReason::{Menu, Permission, Question};
use ptyfence::{Answer, Delivery, TurnEnd};
use serde_json::json;

use crate::agent::Agent;
use crate::calls::{self, COLOURS, Page, command_of};
use crate::session::Session;
use crate::support::eventually;

pub fn run(agent: Agent, mut session: Session) {
    let pages = ["Which colour?", "And which for the trim?"].map(|question| Page {
        question,
        options: &COLOURS,
        several: false,
    });
    session.lab.script(json!({"ASK": calls::question(agent, &pages)}));
    session.wait_ready();
    session.converse("the first turn, with enough words in it to wrap in a narrow pane\nand a second line");
    declines_a_tool(&mut session);
    answers_a_question(&mut session);
    interrupts(&mut session);
    runs_a_command(&mut session);
    session.converse("the last turn");
    assert!(!session.lab.tool_has_run());
    session.finish(None);
}

fn declines_a_tool(session: &mut Session) {
    let turn = session.submit("LAB_TOOL").turn;
    let dialog = session.answer(turn, Permission, Answer::decline());
    // aider has no tool calls, and a short pane may show none of the command.
    let may_lack_it =
        session.lab.agent == Agent::Aider || (dialog.truncated && !dialog.question.contains("approved.txt"));
    let command = dialog.request.as_ref().and_then(command_of);
    assert!(
        command.as_deref().map_or(may_lack_it, |command| command == "touch approved.txt"),
        "{command:?} at {:?}",
        *dialog.question
    );
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Declined);
}

fn answers_a_question(session: &mut Session) {
    if session.lab.agent == Agent::Aider {
        // Its model cannot ask, but it asks by itself whether to fetch a page.
        let turn = session.submit("see http://lab.invalid/page").turn;
        session.answer(turn, Question, "No");
        return session.assert_answered(turn, "LAB_REPLY");
    }
    let turn = session.submit("ASK").turn;
    session.answer(turn, Question, "Blue");
    let dialog = session.wait_dialog(turn, Question);
    let mut second = "dark teal";
    if let Err(error) = session.manager.answer(&session.handle, dialog.id, Answer::text(second)) {
        // Codex leaves its field out of a short pane.
        assert!(session.lab.agent == Agent::Codex && session.snapshot().size.rows == 11, "{error:?}");
        assert_eq!((error.code(), error.delivery()), ("Unprovable", Delivery::NotWritten));
        session.answer(turn, Question, "Green");
        second = r#"[\"Green\"]"#;
    }
    if session.lab.agent != Agent::Codex {
        session.answer(turn, Question, Answer::approve());
    }
    session.assert_answered(turn, "LAB_REPLY");
    session.assert_told(&[r#"\"Blue\""#, second]);
}

fn interrupts(session: &mut Session) {
    let turn = session.submit("LAB_HOLD").turn;
    session.assert_turns();
    session.assert_refused("too early", None);
    session.interrupt(turn);
    // aider leaves the connection to its garbage collector. It shows that it has stopped by taking the next turn.
    if session.lab.agent != Agent::Aider {
        eventually("the agent has hung up on the model", || session.lab.has_aborted("LAB_HOLD"));
    }
}

fn runs_a_command(session: &mut Session) {
    if session.lab.agent == Agent::Aider {
        let turn = session.command("!touch ran.txt");
        // It asks whether the model is to see the output.
        session.answer(turn, Question, Answer::decline());
        assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
        return assert!(session.lab.work("ran.txt").exists());
    }
    let turn = session.command(session.lab.agent.menu_commands()[0]);
    session.wait_dialog(turn, Menu);
    session.interrupt(turn);
}
