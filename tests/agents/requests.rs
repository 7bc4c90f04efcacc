//! A permission dialog has the whole call as its request, however little of that it shows.

use std::fs;

use ptyfence::{Answer, Size, TurnEnd, WaitReason::Permission, WaitReason::Question};
use serde_json::json;

use crate::agent::Agent;
use crate::calls::{self, command_of, shell, tool};
use crate::lab::Lab;
use crate::session::Session;

const WITH_BLANK_LINES: &str = "rm victim.txt\n\n\n\ntouch c.txt";

pub fn whole_requests(agent: Agent) {
    let lab = Lab::new(agent);
    let long = (0..60).map(|line| format!("echo line {line} >> log.txt")).collect::<Vec<_>>().join("\n");
    lab.script(json!({"BLANKS": shell(WITH_BLANK_LINES), "LONG": shell(&long)}));
    fs::write(lab.work("victim.txt"), "").unwrap();
    let mut session = Session::ready_in(lab, |spec| spec);

    let turn = session.submit("BLANKS").turn;
    let dialog = session.answer(turn, Permission, Answer::decline());
    assert_eq!(
        (dialog.request.as_ref().and_then(command_of).as_deref(), dialog.truncated),
        (Some(WITH_BLANK_LINES), false)
    );
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Declined);

    let turn = session.submit("LONG").turn;
    let dialog = session.wait_dialog(turn, Permission);
    assert_eq!((dialog.request.as_ref().and_then(command_of), dialog.truncated), (Some(long), true));
    let reason =
        "use a loop, because sixty lines are far too many for anyone to read in a dialog as small as this one is";
    let answered = session.manager.answer(&session.handle, dialog.id, Answer::decline().with_text(reason)).unwrap();
    let outcome = session.wait_turn(turn);
    match answered.reason {
        Some(ticket) => {
            assert_eq!(outcome.end, TurnEnd::Declined);
            session.sent.push(reason.into());
            session.assert_answered(ticket.wait(crate::lab::PATIENCE).unwrap().unwrap().turn, "LAB_REPLY");
        }
        None => assert!(outcome.end == TurnEnd::Finished && outcome.reply.tool_calls[0].declined, "{outcome:?}"),
    }
    session.assert_told(&[reason]);
    assert!(session.lab.work("victim.txt").exists() && !session.lab.work("log.txt").exists());
    session.accept_turns();
    session.finish(None);
}

pub fn file_edits(agent: Agent) {
    let lab = Lab::new(agent);
    let path = lab.work("new.txt");
    let patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: new.txt\n+hello\n*** End Patch\nEOF\n";
    lab.script(json!({"WRITE": match agent {
        Agent::Claude => tool("Write", json!({"file_path": path, "content": "hello\n"})),
        Agent::Codex => tool("exec_command", json!({"cmd": patch})),
        Agent::Gemini => tool("write_file", json!({"file_path": path, "content": "hello\n"})),
        _ => tool("write", json!({"filePath": path, "content": "hello\n"})),
    }}));
    lab.env(json!({"OPENCODE_PERMISSION": r#"{"edit": "ask"}"#}));
    let arguments: &[&str] = if agent == Agent::Codex { &["--", "-s", "read-only", "-a", "on-request"] } else { &[] };
    let mut session = Session::ready_in(lab, |spec| spec.args(arguments));

    let turn = session.submit("WRITE and stop").turn;
    session.wait_dialog(turn, Permission);
    session.interrupt(turn);
    assert!(!path.exists());
    let turn = session.submit("WRITE").turn;
    let request = session.answer(turn, Permission, Answer::approve()).request.unwrap();
    assert!(request.input.contains("new.txt") && request.input.contains("hello"), "{}", *request.input);
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
    assert_eq!(fs::read_to_string(path).unwrap(), "hello\n");
    session.finish(None);
}

/// Neither a prompt, a reply nor the model's own question can pass for a permission dialog.
pub fn words_do_not_set_the_kind(agent: Agent) {
    let words = "Do you want to proceed? Would you like to run the following command? Allow execution of [Shell]?";
    let lab = Lab::new(agent);
    let page =
        calls::Page { question: "Do you want to proceed?", options: &["Yes", "No", "Allow once"], several: false };
    let mut step = calls::question(agent, &[page])[0].as_array().unwrap().clone();
    step.insert(0, json!({"text": words.replace("? ", "?\n\n")}));
    lab.script(json!({"ASK": [step]}));
    let mut session = Session::ready_in(lab, |spec| calls::with_questions(agent, spec));
    let turn = session.submit(&format!("ASK {words}")).turn;
    assert_eq!(session.wait_dialog(turn, Question).request, None);
    session.interrupt(turn);
    session.finish(None);
}

pub fn a_named_session(agent: Agent) {
    let mut session = Session::ready_in(Lab::new(agent), |spec| spec.args(["--", "--name", "worker-7"]));
    let turn = session.submit("LAB_TOOL").turn;
    assert!(session.wait_dialog(turn, Permission).request.is_some() && session.snapshot().screen.contains("worker-7"));
    session.interrupt(turn);
    assert!(!session.lab.tool_has_run());
    session.finish(None);
}

pub fn an_option_out_of_view(agent: Agent) {
    let mut session = Session::ready_in(Lab::new(agent), |spec| spec.size(Size::new(60, 11)));
    let turn = session.submit("LAB_TOOL").turn;
    let dialog = session.wait_dialog(turn, Permission);
    assert!(dialog.more_options && !dialog.options.iter().any(|option| option == "No"), "{:?}", *dialog.options);
    let error = session.manager.answer_dialog(&session.handle, dialog.id, "Never").unwrap_err();
    assert_eq!(error.code(), "NoSuchOption");
    session.manager.answer_dialog(&session.handle, dialog.id, "No").unwrap();
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Declined);
    assert!(!session.lab.tool_has_run());
    session.finish(None);
}

pub fn a_persons_note_is_kept(agent: Agent) {
    let mut session = Session::ready(agent, 100);
    let turn = session.submit("LAB_TOOL").turn;
    session.wait_dialog(turn, Permission);
    session.manager.write(&session.handle, "\t").unwrap();
    session.until("the field is open", |now| now.screen.contains("Yes, and tell"));
    session.manager.write(&session.handle, "but keep a copy").unwrap();
    session.until("the note shows", |now| now.screen.contains("keep a copy"));
    let dialog = session.wait_dialog(turn, Permission);
    assert_eq!(session.manager.answer(&session.handle, dialog.id, Answer::decline()).unwrap_err().code(), "NotReady");
    assert!(session.snapshot().screen.contains("keep a copy"));
    session.finish(None);
}
