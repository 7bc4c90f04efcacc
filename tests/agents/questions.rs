//! The model's questions, plans, an MCP server's form, and offers of an update or another model.

use std::fs;

use ptyfence::WaitReason::{Permission, Question, UsageLimit};
use ptyfence::{Answer, Interrupted, Submission, TurnEnd, TurnId};
use regex::Regex;
use serde_json::json;

use crate::agent::Agent;
use crate::calls::{self, COLOURS, Page, SIZES, tool};
use crate::lab::{Lab, TOOLS};
use crate::session::Session;
use crate::support::eventually;

const OWN_WORDS: &str =
    "teal, with an explanation that is long enough to wrap over more than one row of any field in a dialog";

pub fn questions(agent: Agent) {
    let lab = Lab::new(agent);
    let colour = || Page { question: "Which colour?", options: &COLOURS, several: false };
    // Codex has no question that takes several.
    let sizes = Page { question: "Which sizes?", options: &SIZES, several: agent != Agent::Codex };
    lab.script(
        json!({"ONE": calls::question(agent, &[colour()]), "PAGES": calls::question(agent, &[colour(), sizes])}),
    );
    let mut session = Session::ready_in(lab, |spec| calls::with_questions(agent, spec));

    let turn = session.submit("ONE in words").turn;
    let dialog = session.answer(turn, Question, Answer::text(OWN_WORDS));
    assert!(dialog.takes_text && !dialog.takes_several && dialog.question.contains("Which colour?"));
    assert_eq!((&dialog.options[..3], &*dialog.descriptions[0]), (&COLOURS.map(String::from)[..], "An option"));
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
    session.assert_told(&[OWN_WORDS]);

    let turn = session.submit("PAGES").turn;
    session.answer(turn, Question, "Green");
    if agent == Agent::Codex {
        session.answer(turn, Question, Answer::choice("Large").with_text("or huge"));
    } else {
        assert!(session.answer(turn, Question, Answer::choices(["Small", "Large"]).with_text("huge")).takes_several);
        session.answer(turn, Question, Answer::approve());
    }
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
    session.assert_told(match agent {
        Agent::Codex => &[r#"[\"Green\"]"#, r#"[\"Large\",\"user_note: or huge\"]"#],
        _ => &[r#"\"Green\""#, "Small, Large, huge"],
    });

    let turn = session.submit("PAGES to stop at the second").turn;
    session.answer(turn, Question, "Red");
    session.wait_dialog(turn, Question);
    session.interrupt(turn);
    let turn = session.submit("ONE to decline").turn;
    session.answer(turn, Question, Answer::decline());
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Declined);
    session.converse("after the questions");
    session.finish(None);
}

pub fn a_question_with_no_options(agent: Agent) {
    let lab = Lab::new(agent);
    lab.script(
        json!({"ASK": calls::question(agent, &[Page { question: "Your name?", options: &[], several: false }])}),
    );
    let mut session = Session::ready_in(lab, |spec| spec);
    let turn = session.submit("ASK").turn;
    assert!(session.answer(turn, Question, Answer::text("/quit is !not a command here")).options.is_empty());
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
    session.assert_told(&["/quit is !not a command here"]);
    let turn = session.submit("ASK again").turn;
    session.wait_dialog(turn, Question);
    session.interrupt(turn);
    session.finish(None);
}

/// Submits a prompt that ends in the plan's approval. Two agents take the plan from a file that they name to the model.
fn propose_plan(session: &mut Session) -> TurnId {
    let turn = session.submit("PLAN it. Do you want to proceed").turn;
    session.assert_turns();
    let requests = fs::read_to_string(session.lab.path().join("requests.jsonl")).unwrap();
    let named = Regex::new(r"(?<file>/[\w/]+/\.claude/plans/[\w-]+\.md)|(?<folder>/[\w/]+/\.gemini/tmp/[\w/-]+/plans)")
        .unwrap();
    if let Some(found) = named.captures_iter(&requests).last() {
        let file =
            found.name("file").map_or_else(|| format!("{}/plan.md", &found["folder"]), |file| file.as_str().into());
        fs::create_dir_all(std::path::Path::new(&file).parent().unwrap()).unwrap();
        fs::write(file, "1. Do it\n\nDo you want to proceed?\n").unwrap();
    }
    fs::write(session.lab.path().join("planned"), "").unwrap();
    turn
}

pub fn plans(agent: Agent) {
    let lab = Lab::new(agent);
    let (arguments, call): (&[&str], _) = match agent {
        Agent::Claude => (&["--permission-mode", "plan"], json!({"tool": "ExitPlanMode", "input": {}})),
        Agent::Codex => (&[], json!({"text": "<proposed_plan>\n1. Do it\n</proposed_plan>"})),
        Agent::Gemini => {
            (&["--approval-mode", "plan"], json!({"tool": "exit_plan_mode", "input": {"plan_filename": "plan.md"}}))
        }
        _ => (&["--agent", "plan"], json!({"tool": "plan_exit", "input": {}})),
    };
    lab.script(json!({"PLAN": [[{"until": "planned"}, call]]}));
    lab.env(json!({"OPENCODE_EXPERIMENTAL_PLAN_MODE": "1"}));
    let mut session = Session::ready_in(lab, |spec| spec.arg("--").args(arguments));
    if agent == Agent::Codex {
        session.wait_turn(session.command("/plan"));
    }
    let turn = propose_plan(&mut session);
    session.wait_dialog(turn, Question);
    assert_eq!(session.manager.interrupt(&session.handle).unwrap(), Interrupted::Stopped);
    session.wait_ready();

    if matches!(agent, Agent::Claude | Agent::Gemini) {
        let turn = propose_plan(&mut session);
        session.answer(turn, Question, Answer::decline().with_text("add a second step"));
        assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
        session.assert_told(&["add a second step"]);
        session.accept_turns();
    }
    let turn = propose_plan(&mut session);
    session.answer(turn, Question, Answer::approve());
    let approval = match agent {
        Agent::Claude => "approved your plan",
        Agent::Codex => "Implement the plan",
        Agent::Gemini => "Plan approved",
        _ => "approved switching to build",
    };
    eventually("the model hears of the approval", || session.lab.latest_request().contains(approval));
}

pub fn an_mcp_servers_form(agent: Agent) {
    let lab = Lab::new(agent);
    let arguments = json!([format!("{TOOLS}/mcp_server.py"), lab.path().join("forms.jsonl")]);
    lab.settings(
        ".claude.json",
        &json!({"mcpServers": {"lab": {"command": "python3", "args": arguments}}}).to_string(),
    );
    lab.settings(".codex/config.toml", &format!("[mcp_servers.lab]\ncommand = 'python3'\nargs = {arguments}\n"));
    lab.env(json!({"PYTHONDONTWRITEBYTECODE": "1"}));
    let name = if agent == Agent::Codex { "mcp__lab.ask" } else { "mcp__lab__ask" };
    lab.script(json!({"FORM": tool(name, json!({"topic": "you"}))}));
    let mut session = Session::ready_in(lab, |spec| spec);
    // The server may connect after the composer shows.
    eventually("the model is offered the tool", || {
        session.converse("hello");
        session.lab.log("requests.jsonl").iter().any(|request| request["body"].to_string().contains("mcp__lab"))
    });

    let turn = session.submit("FORM").turn;
    let request = session.answer(turn, Permission, Answer::approve()).request.unwrap();
    assert!(request.name.ends_with("ask") && request.input.contains("you"));
    let answers: &[Answer] = match agent {
        Agent::Codex => &["green".into(), Answer::text("Ann")],
        _ => &["Choose".into(), "green".into(), "Next".into(), Answer::text("Ann"), Answer::approve()],
    };
    answers.iter().for_each(|answer| drop(session.answer(turn, Question, answer.clone())));
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
    assert_eq!(
        session.lab.log("forms.jsonl")[0],
        json!({"action": "accept", "content": {"colour": "green", "name": "Ann"}})
    );

    let turn = session.submit("FORM to cancel").turn;
    session.answer(turn, Permission, Answer::approve());
    session.wait_dialog(turn, Question);
    session.manager.interrupt(&session.handle).unwrap();
    session.wait_ready();
    assert_eq!(session.lab.log("forms.jsonl")[1]["action"], "cancel");
    session.finish(None);
}

/// Codex offers an update and then a newer model. At the second, Escape would accept.
pub fn offers_at_start_up(agent: Agent) {
    let lab = Lab::new(agent);
    let version = json!({"latest_version": "999.0.0", "last_checked_at": jiff::Timestamp::now().to_string()});
    lab.settings(".codex/version.json", &version.to_string());
    let mut session =
        Session::spawn_in(lab, |spec| spec.args(["--", "-c", "check_for_update_on_startup=true", "-m", "gpt-5.5"]));
    let update = session.until("a dialog is up", |now| now.dialog.is_some()).dialog.unwrap();
    assert!(update.kind == Question && update.question.starts_with("Update available"));
    session.manager.answer(&session.handle, update.id, Answer::decline()).unwrap();
    let model =
        session.until("another is up", |now| now.dialog.as_ref().is_some_and(|it| it.id != update.id)).dialog.unwrap();
    assert!(model.kind == Question && model.options.len() == 2);
    assert_eq!(session.manager.interrupt(&session.handle).unwrap(), Interrupted::Stopped);
    session.wait_ready();
    session.converse("which model is this");
    assert!(session.lab.log("requests.jsonl").iter().any(|request| request["body"]["model"] == "gpt-5.5"));

    session.handle = session.manager.restart(&session.handle).unwrap();
    session.until("the update is offered again", |now| now.dialog.is_some());
    assert_eq!(session.manager.interrupt(&session.handle).unwrap(), Interrupted::Stopped);
    session.wait_ready();
    session.finish(None);
}

/// Gemini CLI asks what to do when a model's quota is spent.
pub fn an_offer_of_another_model(agent: Agent) {
    let lab = Lab::new(agent);
    let error = json!({"error": {"code": 429, "message": "Quota exceeded, limit: 0", "status": "RESOURCE_EXHAUSTED"}});
    lab.script(json!({"QUOTA": [{"status": 429, "body": error}]}));
    let mut session = Session::ready_in(lab, |spec| spec);
    let turn = session.submit("QUOTA").turn;
    assert_eq!(session.until("a dialog is up", |now| now.dialog.is_some()).dialog.unwrap().kind, UsageLimit);
    assert_eq!(session.manager.interrupt(&session.handle).unwrap(), Interrupted::Stopped);
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Interrupted);
    session.sent.push("a person tries".into());
    session
        .assert_answered(session.try_submit(Submission::new("a person tries").foreground()).unwrap().turn, "LAB_REPLY");
    session.finish(None);
}

/// The model may name its options as the agent names its own.
pub fn labels_that_mislead(agent: Agent) {
    let lab = Lab::new(agent);
    let one = Page { question: "Which plan?", options: &["[A] Plan", "C++", "Rust"], several: false };
    let several = Page { question: "Which columns?", options: &["Todo", "Next", "Done"], several: true };
    lab.script(json!({"ONE": calls::question(agent, &[one]), "SEVERAL": calls::question(agent, &[several])}));
    let mut session = Session::ready_in(lab, |spec| calls::with_questions(agent, spec));
    let turn = session.submit("ONE").turn;
    let dialog = session.wait_dialog(turn, Question);
    assert!(!dialog.takes_several && dialog.options[0] == "[A] Plan", "{:?}", *dialog.options);
    assert_eq!(session.manager.answer(&session.handle, dialog.id, "C").unwrap_err().code(), "NoSuchOption");
    let words = "日本語 é 👍🏽 line one\nline two";
    session.answer(turn, Question, Answer::text(words));
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
    session.assert_told(&words.lines().collect::<Vec<_>>());

    // A person opens the field, and the host cancels.
    let turn = session.submit("ONE more").turn;
    session.wait_dialog(turn, Question);
    session.manager.write(&session.handle, if agent == Agent::Codex { "\t" } else { "4" }).unwrap();
    session.interrupt(turn);
    if agent != Agent::Codex {
        let turn = session.submit("SEVERAL").turn;
        let dialog = session.answer(turn, Question, Answer::choices(["Todo", "Done"]));
        assert_eq!(dialog.options[..3], ["Todo", "Next", "Done"]);
        if matches!(session.wait_turn(turn).end, TurnEnd::Blocked { .. }) {
            session.answer(turn, Question, Answer::approve());
        }
        assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
        session.assert_told(&["Todo, Done"]);
    }
    session.finish(None);
}
