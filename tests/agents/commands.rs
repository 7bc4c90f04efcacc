//! The agents' own commands and menus, attachments, and restarts.

use std::fs;

use ptyfence::{Answer, Delivery, Error, Key, Restart, Submission, TurnEnd, WaitReason::Menu};

use crate::agent::Agent;
use crate::lab::Lab;
use crate::session::Session;

const IMAGE: &[u8] = include_bytes!("red.png");

pub fn menus(agent: Agent) {
    let mut session = Session::ready(agent, 100);
    session.converse("first");
    for command in agent.menu_commands() {
        let turn = session.command(command);
        session.wait_dialog(turn, Menu);
        assert!(!session.snapshot().isolated);
        session.assert_refused("1 more thing", Some(Menu));
        session.manager.write(&session.handle, Key::Escape).unwrap();
        session.wait_ready();

        let turn = session.command(command);
        session.wait_dialog(turn, Menu);
        session.interrupt(turn);
    }
    let turn = session.command(agent.menu_commands()[0]);
    session.answer(turn, Menu, Answer::decline());
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
    session.converse("after the menus");
    session.finish(None);
}

pub fn commands(agent: Agent) {
    let mut session = Session::ready(agent, 100);
    session.converse("before the commands");
    let outcome = session.wait_turn(session.command("!touch ran.txt; echo $((6 * 7))"));
    assert!(outcome.end == TurnEnd::Finished || agent == Agent::Aider, "{:?}", outcome.end);
    assert!(session.lab.work("ran.txt").exists() && outcome.reply.text.contains("42"), "{}", *outcome.reply.text);
    if let Some(dialog) = session.snapshot().dialog {
        // aider asks whether the model is to see the output.
        session.manager.answer(&session.handle, dialog.id, Answer::decline()).unwrap();
    }
    session.wait_ready();
    // Claude Code tells the model of the output.
    assert_eq!(session.lab.turns().len(), 1 + usize::from(agent == Agent::Claude));
    session.accept_turns();
    session.converse("this is no shell command");

    let outcome = session.wait_turn(session.command(if agent == Agent::Opencode { "/new" } else { "/clear" }));
    assert!(
        outcome.end == TurnEnd::Finished && (outcome.reply.text.is_empty() || agent == Agent::Aider),
        "{}",
        *outcome.reply.text
    );
    session.converse("in a new conversation");
    assert!(!session.lab.latest_request().contains("before the commands"));

    // A menu of completions would take the second for `/clear`.
    for command in ["/nosuch", "/clea", "/clea"].into_iter().take(if matches!(agent, Agent::Opencode | Agent::Aider) {
        1
    } else {
        3
    }) {
        submits_an_unknown_command(&mut session, command);
    }
    session.converse("the last");
    session.assert_told(&["in a new conversation"]);
    session.finish(None);
}

fn submits_an_unknown_command(session: &mut Session, command: &str) {
    let (agent, unknown) = (session.lab.agent, session.try_submit(Submission::new(command).command()));
    match agent {
        Agent::Codex | Agent::Opencode => {
            assert!(matches!(unknown, Err(Error::UnknownCommand { delivery: Delivery::Withdrawn, .. })), "{unknown:?}");
        }
        Agent::Claude | Agent::Aider => assert_eq!(session.wait_turn(unknown.unwrap().turn).end, TurnEnd::Failed),
        // It takes an unknown command for a prompt.
        _ => {
            session.sent.push(command.into());
            session.assert_answered(unknown.unwrap().turn, "LAB_REPLY");
        }
    }
}

pub fn attachments(agent: Agent) {
    let lab = Lab::new(agent);
    let [plain, image, quoted, notes] =
        ["red.png", "a red.png", "Ann's.png", "my notes.txt"].map(|name| lab.work(name));
    for (path, content) in [(&plain, IMAGE), (&image, IMAGE), (&quoted, IMAGE), (&notes, b"the secret is 42")] {
        fs::write(path, content).unwrap();
    }
    let mut session = Session::ready_in(lab, |spec| spec);
    let assert_images = |session: &Session, count| match agent {
        // This release skips an image that a prompt mentions, and leaves it to the model to read it.
        Agent::Gemini => session.assert_told(&["red.png"]),
        _ => assert_eq!(session.lab.latest_request().matches("iVBORw0KGgo").count(), count),
    };

    session.converse("first");
    let turn = session.try_submit(plain.to_str().unwrap()).unwrap().turn;
    assert_eq!(*session.wait_turn(turn).reply.final_message, "LAB_REPLY");
    assert_images(&session, 1);

    let turn = session
        .try_submit(Submission::new("compare these").attach(&quoted).attach(&notes).attach(&image))
        .unwrap()
        .turn;
    assert_eq!(*session.wait_turn(turn).reply.final_message, "LAB_REPLY");
    assert_images(&session, 3);
    // The other two leave it to the model to read a file.
    session.assert_told(&[
        "compare these",
        if matches!(agent, Agent::Claude | Agent::Gemini) { "the secret is 42" } else { "notes.txt" },
    ]);
    session.accept_turns();

    if agent == Agent::Claude {
        let misread = session.try_submit(Submission::new("and this").attach(session.lab.work("n#1.txt")));
        assert_eq!(misread.unwrap_err().code(), "InvalidInput");
    }
    if agent != Agent::Gemini {
        let missing = session.try_submit(Submission::new("and this").attach(session.lab.work("missing.png")));
        assert!(matches!(missing, Err(Error::Unprovable { delivery: Delivery::Withdrawn, .. })), "{missing:?}");
    }
    session.converse("the last");
    session.finish(None);
}

pub fn restarts(agent: Agent) {
    let mut session = Session::ready_in(Lab::new(agent), |spec| spec.arg("--"));
    let mut restart = |restart: Restart, text: &str| {
        session.handle = session.manager.restart_with(&session.handle, restart).unwrap();
        session.wait_ready();
        session.converse(text);
        let request = session.lab.latest_request();
        ["the first", "the second", "the third"].map(|text| request.contains(&format!("{text} of the turns")))
    };
    assert_eq!(restart(Restart::new(), "the first of the turns"), [true, false, false]);
    assert_eq!(restart(Restart::new().resume(), "the second of the turns"), [true, true, false]);
    assert_eq!(restart(Restart::new(), "the third of the turns"), [false, false, true]);

    let model = if agent == Agent::Aider { "openai/other" } else { "other" };
    if matches!(agent, Agent::Claude | Agent::Codex | Agent::Aider) {
        let command = crate::lab::command(agent, session.lab.path());
        let arguments =
            command[1..].iter().map(|word| word.as_os_str()).chain(["--", "--model", model].map(AsRef::as_ref));
        session.handle =
            session.manager.restart_with(&session.handle, Restart::new().args(arguments).resume()).unwrap();
        session.wait_ready();
        session.converse("the fourth");
        session.assert_told(&["the third of the turns"]);
        assert!(session.lab.log("requests.jsonl").iter().any(|request| request["body"]["model"] == "other"));
    }
    session.finish(None);
}

pub fn a_script_that_is_counted_by_grapheme(agent: Agent) {
    let mut session = Session::ready(agent, 100);
    session.converse("हिन्दी में लिखो");
    session.finish(None);
}

pub fn a_shell_commands_output(agent: Agent) {
    let mut session = Session::ready(agent, 100);
    session.converse("first");
    let output = |command: &str| {
        let reply = session.wait_turn(session.command(command)).reply;
        session.wait_ready();
        // Claude Code's model answers the output.
        (reply.text.trim_end_matches("LAB_REPLY").trim_end().to_owned(), reply.truncated)
    };
    for _ in 0..4 {
        assert_eq!(output("!echo one; echo two"), ("one\ntwo".into(), false));
    }
    assert_eq!(output("!true"), (String::new(), false));
    assert_eq!(output(&format!("!echo wrapped # {}", "words ".repeat(25).trim())), ("wrapped".into(), false));
    for _ in 0..2 {
        let (text, truncated) = output("!seq 200");
        assert!(truncated && text.lines().count() > 3 && text.lines().all(|line| line.parse::<u8>().is_ok()), "{text}");
    }
    match agent {
        Agent::Opencode => {
            let error = session.try_submit(Submission::new("!echo a\necho b").command()).unwrap_err();
            assert_eq!(error.code(), "UnsafeText");
        }
        _ => assert_eq!(output("!echo a\necho b"), ("a\nb".into(), false)),
    }
}
