//! What the page is told, as JSON.

use ptyfence::{AsyncManager, Error, Result, SessionHandle};
use serde_json::{Value, json};

/// Everything beside the terminal. It is sent whole, so a page that missed an update loses nothing.
pub async fn session(calls: &AsyncManager, handle: &SessionHandle) -> Result<Value> {
    let snapshot = calls.snapshot(handle).await?;
    Ok(json!({
        "state": snapshot.state,
        "reason": snapshot.reason,
        "dialog": snapshot.dialog,
        "owner": snapshot.owner,
        "isolated": snapshot.isolated,
        "queue": calls.manager().queued(handle)?,
        "paused": snapshot.queue_paused,
    }))
}

pub fn error(error: &Error) -> Value {
    json!({
        "code": error.code(),
        "message": error.to_string(),
        "delivery": error.delivery().as_str(),
        "retryable": error.is_retryable(),
    })
}
