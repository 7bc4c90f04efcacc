//! Turns that end in the agent's own error, or at a limit.

use std::time::{Duration, SystemTime};

use ptyfence::{RunState, TurnEnd, WaitReason};
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::lab::Lab;
use crate::session::Session;

const HOUR: Duration = Duration::from_secs(3600);

pub fn bad_request() -> Value {
    let error =
        json!({"type": "invalid_request_error", "code": 400, "status": "INVALID_ARGUMENT", "message": "no good"});
    json!({"status": 400, "body": {"type": "error", "error": error}})
}

pub fn a_bad_request_fails(agent: Agent) {
    let lab = Lab::new(agent);
    let quoted = "litellm.BadRequestError: API Error is what it printed";
    lab.script(json!({"BAD": vec![bad_request(); 4], "QUOTE": [[{"text": quoted}]]}));
    let mut session = Session::ready_in(lab, |spec| spec);
    session.converse("a good turn");
    session.wait_ready();
    let turn = session.submit("a BAD turn").turn;
    let outcome = session.wait_turn(turn);
    assert_eq!(outcome.end, TurnEnd::Failed);
    assert!(!outcome.reply.text.contains("LAB_REPLY"));
    // The log has a line for each of the agent's own tries.
    session.sent.resize(session.lab.turns().len(), "a BAD turn".into());
    session.wait_ready();
    let turn = session.submit("QUOTE it").turn;
    let outcome = session.wait_turn(turn);
    assert_eq!((outcome.end, outcome.reply.text.as_str()), (TurnEnd::Finished, quoted));
}

pub fn a_hook_blocks_the_prompt(agent: Agent) {
    let lab = Lab::new(agent);
    let hook = json!({"type": "command", "command": "if grep -q FORBIDDEN; then echo no >&2; exit 2; fi"});
    lab.settings(".claude/settings.json", &json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}).to_string());
    let mut session = Session::ready_in(lab, |spec| spec);
    session.converse("an allowed turn");
    session.wait_ready();
    if let Ok(receipt) = session.try_submit("a FORBIDDEN turn") {
        let outcome = session.wait_turn(receipt.turn);
        assert_eq!((outcome.end, outcome.reply.text.as_str()), (TurnEnd::Failed, ""));
    }
    session.wait_ready();
    assert_eq!(session.snapshot().composer.as_deref().map(String::as_str), Some(""));
    session.converse("the next turn");
    session.finish(None);
}

/// Sets the lab up so that the word `LIMIT` meets the limit of a subscription, which ends in an hour.
pub fn limited(agent: Agent, codex_limit: &str) -> Lab {
    let lab = Lab::new(agent);
    let reset = (SystemTime::now() + HOUR).duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs().to_string();
    let (error, headers) = match agent {
        Agent::Claude => {
            lab.env(json!({"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "lab-placeholder-not-a-real-token"}));
            let headers = json!({
                "anthropic-ratelimit-unified-status": "rejected",
                "anthropic-ratelimit-unified-reset": reset,
                "anthropic-ratelimit-unified-representative-claim": "five_hour",
            });
            (json!({"type": "rate_limit_error", "message": "Rate limited"}), headers)
        }
        Agent::Codex => {
            (json!({"type": "usage_limit_reached"}), json!({"x-codex-rate-limit-reached-type": codex_limit}))
        }
        _ => (json!({"type": "FreeUsageLimitError", "message": "Rate limit exceeded"}), json!({"retry-after": "3600"})),
    };
    let refusal = json!({"status": 429, "body": {"type": "error", "error": error}, "headers": headers});
    lab.script(json!({"LIMIT": vec![refusal; 4]}));
    lab
}

#[track_caller]
pub fn assert_resets_in_an_hour(end: &TurnEnd) {
    let TurnEnd::Limited { resets_at: Some(at), .. } = end else { panic!("{end:?}") };
    let wait = at.duration_since(SystemTime::now()).unwrap();
    assert!(wait.abs_diff(HOUR) < Duration::from_secs(180), "{wait:?}");
}

#[track_caller]
fn assert_at_the_limit(session: &Session) {
    let now = session.until("the limit shows", |now| now.state == RunState::Waiting);
    assert_eq!((now.reason, now.ready), (Some(WaitReason::UsageLimit), false));
    session.assert_refused("more work", Some(WaitReason::UsageLimit));
}

pub fn a_limit_that_it_waits_out(agent: Agent) {
    let mut session = Session::ready_in(limited(agent, ""), |spec| spec);
    let turn = session.submit("LIMIT now").turn;
    assert!(matches!(session.wait_turn(turn).end, TurnEnd::Limited { .. }));
    session.until("it says that it will go on", |now| {
        now.screen.contains("ontinuing automatically") || now.screen.contains("retrying in")
    });
    assert_at_the_limit(&session);
    let again = session.wait_turn(turn);
    assert_resets_in_an_hour(&again.end);
    assert_eq!((again.end_origin, session.snapshot().turn), (None, Some(turn)));
}

pub fn the_limits_of_a_workspace(agent: Agent) {
    for limit in ["workspace_owner_usage_limit_reached", "workspace_member_usage_limit_reached"] {
        let mut session = Session::ready_in(limited(agent, limit), |spec| spec);
        let turn = session.submit("LIMIT now").turn;
        let end = session.wait_turn(turn).end;
        assert!(matches!(end, TurnEnd::Limited { .. }), "{limit}: {end:?}");
        if limit.contains("member") {
            let dialog = session.until("it offers to ask for more", |now| now.dialog.is_some()).dialog.unwrap();
            assert_eq!(dialog.kind, WaitReason::UsageLimit);
        }
        assert_at_the_limit(&session);
    }
}
