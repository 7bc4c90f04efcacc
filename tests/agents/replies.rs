//! A reply is the model's text, byte for byte, and never that of another turn or session.

use std::fs;

use ptyfence::{Origin, Size, Submission, TurnEnd, TurnId, TurnOutcome, Witness};
use serde_json::json;

use crate::agent::Agent;
use crate::dialogs;
use crate::lab::Lab;
use crate::neighbour::Neighbour;
use crate::session::Session;

/// 300 lines that no terminal would show as they are.
pub fn long_reply(tag: &str) -> String {
    let section = |n| {
        format!(
            "## Part {n} of {tag}\n\nEdit __main__.py, where 2*3*4 is **24** and `a_b` stays.\n\n```python\n\
             def part_{n}():\n\treturn '<b>\\n'  # é 漢字\n```\n\n| key | value |\n| --- | ----: |\n| {n}\t| a \\| b |\n\n\
             - last of part {n}\n\n"
        )
    };
    (0..20).map(section).collect::<String>() + "The end."
}

#[track_caller]
pub fn assert_exact(outcome: &TurnOutcome, text: &str) {
    let reply = &outcome.reply;
    assert_eq!((&outcome.end, reply.source, reply.truncated), (&TurnEnd::Finished, Witness::Agent, false));
    assert!(*reply.text == text, "the reply is {:?}", *reply.text);
    assert!(!matches!(outcome.end_origin, None | Some(Origin::Inferred)), "{:?}", outcome.end_origin);
}

pub fn exact_replies(agent: Agent) {
    let (first, second) = (long_reply("one"), long_reply("two"));
    assert!(first.lines().count() >= 300);
    let lab = Lab::new(agent);
    let tool = json!([{"text": "I will look.\n\n"}, {"shell": "touch approved.txt"}]);
    let after_a_tool = match agent {
        // It has no tools, and offers to run a shell block of the reply.
        Agent::Aider => json!([[tool[0], tool[1], {"text": second}]]),
        _ => json!([[{"text": "I will look."}, tool[1]], [{"text": second}]]),
    };
    lab.script(json!({"LONG": [[{"think": "hm"}, {"text": first}]], "TOOLS": after_a_tool}));
    let mut session = Session::ready_in(lab, |spec| spec.size(Size::new(60, 24)));

    let turn = session.submit("LONG please").turn;
    let outcome = session.wait_turn(turn);
    assert_exact(&outcome, &first);
    assert!(*outcome.reply.final_message == first && outcome.reply.tool_calls.is_empty());
    assert_eq!(session.snapshot().witness, Witness::Agent);

    session.wait_ready();
    let with_tools = session.submit("TOOLS please").turn;
    let outcome = approving(&session, with_tools);
    if agent == Agent::Aider {
        assert_exact(&outcome, &format!("I will look.\n\n```bash\ntouch approved.txt\n```\n\n{second}"));
    } else {
        assert_exact(&outcome, &format!("I will look.\n\n{second}"));
        let [call] = &outcome.reply.tool_calls[..] else { panic!("{} calls", outcome.reply.tool_calls.len()) };
        assert!(*outcome.reply.final_message == second && call.input.contains("touch approved.txt"));
    }
    assert!(session.lab.tool_has_run());
    assert_exact(&session.wait_turn(turn), &first);

    session.type_command(if agent == Agent::Opencode { "/new" } else { "/clear" });
    let turn = session.submit("LONG again").turn;
    assert_exact(&session.wait_turn(turn), &first);
    session.finish(None);
}

fn approving(session: &Session, turn: TurnId) -> TurnOutcome {
    loop {
        let outcome = session.wait_turn(turn);
        let TurnEnd::Blocked { dialog: Some(dialog), .. } = &outcome.end else { return outcome };
        assert_eq!(outcome.end_origin, None);
        session.manager.answer_dialog(&session.handle, dialog.id, session.lab.agent.tool_answers().0).unwrap();
    }
}

/// The other session has the same prompt at the same moment, and its reply is whole long before.
pub fn beside_another_session(agent: Agent) {
    let (own, other) = (long_reply("mine"), long_reply("theirs"));
    let lab = Lab::new(agent);
    lab.script(json!({"SAME": [[{"text": other}]]}));
    let mut session = Session::ready_in(lab, |spec| spec);
    let turn = session.submit("the SAME prompt").turn;
    assert_exact(&session.wait_turn(turn), &other);
    session.wait_ready();
    let neighbour = Neighbour::from_the_last_session(&session.lab);

    session.restart();
    let (start, rest) = own.split_at(own.find("## Part 1 ").unwrap());
    session.lab.script(json!({"SAME": [[{"text": start}, {"until": "go"}, {"text": rest}]]}));
    let turn = session.submit("the SAME prompt").turn;
    neighbour.run_now();
    session.assert_stays_open(turn);
    fs::write(session.lab.path().join("go"), "").unwrap();
    // Agents part two blocks of text in their own ways.
    let outcome = session.wait_turn(turn);
    let parted = format!("{start}\n\n{rest}");
    assert_exact(&outcome, if outcome.reply.text.len() == parted.len() { &parted } else { &own });
    session.finish(None);
}

pub fn after_a_resume(agent: Agent) {
    let (first, second) = ("the __first__ reply".to_owned(), long_reply("after"));
    let lab = Lab::new(agent);
    lab.script(json!({"FIRST": [[{"text": first}]], "SECOND": [[{"text": second}]]}));
    let mut session = Session::ready_in(lab, |spec| spec);
    let turn = session.submit("FIRST of two").turn;
    assert_exact(&session.wait_turn(turn), &first);
    session.wait_ready();
    session.replace(|spec| spec.arg("--").args(agent.resume_arguments()));
    // Gemini CLI shows a composer before it resumes, and drops what is typed while it does.
    session.until("it has resumed", |now| agent != Agent::Gemini || (now.ready && now.screen.contains("FIRST of two")));
    let turn = session.submit("SECOND of two").turn;
    assert_exact(&session.wait_turn(turn), &second);
    session.finish(None);
}

pub fn with_the_file_turned_off(agent: Agent) {
    let mut session = Session::ready_in(Lab::new(agent), |spec| spec.read_transcript(false));
    let turn = session.converse("from the screen").turn;
    assert_eq!((session.wait_turn(turn).reply.source, session.snapshot().witness), (Witness::Screen, Witness::Screen));
    dialogs::tools(&mut session);
    dialogs::interrupts_at_a_tool(&mut session);
    session.finish(None);
}

pub fn an_unknown_command_has_no_other_turns_reply(agent: Agent) {
    let mut session = Session::ready(agent, 100);
    session.converse("a turn");
    session.wait_ready();
    let receipt = session.try_submit(Submission::new("/nosuch").command()).unwrap();
    assert_eq!(*session.wait_turn(receipt.turn).reply.text, "Unknown command: /nosuch");
    session.converse("the next turn");
    session.finish(None);
}

pub fn with_work_in_the_background(agent: Agent) {
    let lab = Lab::new(agent);
    let subagent = json!({"description": "look", "prompt": "SUBTASK", "subagent_type": "general-purpose"});
    let shell = json!({"command": "sleep 60", "run_in_background": true});
    lab.script(json!({
        "DELEGATE": [[{"text": "I will ask."}, {"tool": "Agent", "input": subagent}]],
        "SUBTASK": [[{"until": "go"}, {"text": "the subagent's words"}]],
        "SHELL": [[{"tool": "Bash", "input": shell}], [{"text": "It runs."}]],
    }));
    let mut session = Session::ready_in(lab, |spec| spec);
    let turn = session.submit("DELEGATE it").turn;
    session.until("it waits for the subagent", |now| now.screen.contains("Waiting for 1 background agent"));
    session.assert_stays_open(turn);
    fs::write(session.lab.path().join("go"), "").unwrap();
    assert_exact(&session.wait_turn(turn), "I will ask.\n\nLAB_REPLY\n\nLAB_REPLY");

    session.wait_ready();
    let turn = session.try_submit(Submission::new("a SHELL job")).unwrap().turn;
    assert_exact(&approving(&session, turn), "It runs.");
    session.wait_ready();
}
