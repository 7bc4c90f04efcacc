//! The command lines in `docs/programs.md`: one turn on pipes, as JSON and as plain text.

use ptyfence::{TurnEnd, TurnOutcome, Witness};
use serde_json::json;

use crate::agent::Agent;
use crate::failures::{bad_request, limited};
use crate::lab::Lab;
use crate::replies::{assert_exact, long_reply};
use crate::session::Session;

/// For JSON, and for plain text.
fn command_lines(agent: Agent) -> [&'static str; 2] {
    match agent {
        Agent::Claude => ["-p --output-format stream-json --verbose", "-p"],
        Agent::Codex => ["exec --json --skip-git-repo-check", "exec --skip-git-repo-check"],
        Agent::Gemini => ["-o stream-json", "-o text"],
        Agent::Opencode => ["run --format json", "run"],
        _ => unreachable!("its profile has no `[headless]`"),
    }
}

fn one_turn(lab: Lab, arguments: &str, prompt: &str) -> TurnOutcome {
    let mut session = Session::spawn_in(lab, |spec| spec.arg("--").args(arguments.split(' ')).headless());
    let turn = session.submit(prompt).turn;
    let outcome = session.wait_turn(turn);
    eprintln!("{arguments}: {:?}\n{}\n{}", outcome.end, *session.snapshot().screen, *outcome.error_output);
    outcome
}

pub fn headless_replies(agent: Agent) {
    let text = long_reply("pipes");
    for arguments in command_lines(agent) {
        let lab = Lab::new(agent);
        lab.script(json!({"LONG": [[{"text": text}]]}));
        assert_exact(&one_turn(lab, arguments, "LONG please"), &text);
    }
}

pub fn headless_failures(agent: Agent) {
    for arguments in command_lines(agent) {
        let lab = Lab::new(agent);
        lab.script(json!({"BAD": vec![bad_request(); 4]}));
        let outcome = one_turn(lab, arguments, "a BAD turn");
        assert_eq!((outcome.end, outcome.reply.text.as_str()), (TurnEnd::Failed, ""), "{arguments}");
    }
}

pub fn headless_limits(agent: Agent) {
    for arguments in command_lines(agent) {
        let outcome = match agent {
            Agent::Claude | Agent::Codex => {
                one_turn(limited(agent, "workspace_owner_usage_limit_reached"), arguments, "LIMIT now")
            }
            _ => {
                let (lab, error) = (Lab::new(agent), json!({"code": 429, "message": "Usage limit reached"}));
                let refusal = json!({"status": 429, "body": {"error": error}, "headers": {"retry-after-ms": "1"}});
                lab.script(json!({"LIMIT": vec![refusal; 20]}));
                one_turn(lab, arguments, "LIMIT now")
            }
        };
        assert!(matches!(outcome.end, TurnEnd::Limited { .. }), "{arguments}: {:?}", outcome.end);
        assert_eq!((outcome.reply.text.as_str(), outcome.reply.source), ("", Witness::Agent));
    }
}
