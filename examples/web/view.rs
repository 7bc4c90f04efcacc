//! What the page is told, as JSON.

use std::time::Duration;

use ptyfence::{Error, Result, SessionHandle, TurnEnd, TurnId};
use serde_json::{Value, json};

use crate::Host;

/// Everything beside the terminal. It is sent whole, so a page that missed an update loses nothing.
pub async fn session(host: &Host, handle: &SessionHandle) -> Result<Value> {
    let snapshot = host.calls.snapshot(handle).await?;
    Ok(json!({
        "state": snapshot.state,
        "reason": snapshot.reason,
        "dialog": snapshot.dialog,
        "owner": snapshot.owner,
        "isolated": snapshot.isolated,
        "queue": host.calls.manager().queued(handle)?,
        "paused": snapshot.queue_paused,
        "draft": snapshot.composer.is_some_and(|text| !text.is_empty()),
        "unsent": host.unsent.list(),
        "turn": snapshot.turn,
    }))
}

/// How `turn` ended, with its reply. `None` if it has not, or is too old.
pub async fn outcome(host: &Host, handle: &SessionHandle, turn: TurnId) -> Option<Value> {
    let outcome = host.calls.wait_turn(handle, turn, Duration::ZERO).await.ok()?;
    let (text, truncated) = (&outcome.reply.text, outcome.reply.truncated);
    let shown = json!({ "end": outcome.end, "exit_code": outcome.exit_code, "text": text, "truncated": truncated });
    (!matches!(outcome.end, TurnEnd::Blocked { .. })).then_some(shown)
}

/// The message is for a script's author. The page has words of its own for a person.
pub fn error(error: &Error) -> Value {
    let problem = if let Error::UnsafeText { problem, .. } = error { Some(format!("{problem:?}")) } else { None };
    json!({
        "problem": problem,
        "code": error.code(),
        "message": error.to_string(),
        "delivery": error.delivery().as_str(),
        "retryable": error.is_retryable(),
    })
}
