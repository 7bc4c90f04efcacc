//! Everything but keys: one POST for each, addressed to a runtime so that none lands on a restarted program.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use ptyfence::{Delivery, DialogId, Error, Result, RuntimeId, SessionHandle, Submission, Ticket, TicketId};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Host, status, view};

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Command {
    /// A person pressed Send.
    Send(Prompt),
    /// Automation's turn, which gives way to a person.
    Submit(Prompt),
    Enqueue(Prompt),
    Cancel {
        ticket: TicketId,
    },
    MoveToFront {
        ticket: TicketId,
    },
    ResumeQueue,
    Answer {
        dialog: DialogId,
        label: String,
    },
    Interrupt,
    TakeOver {
        owner: String,
    },
    HandBack,
    ReleaseIsolation,
    Restart,
}

#[derive(Deserialize)]
struct Prompt {
    text: String,
    /// The client's own name for this prompt, which makes it safe to post again.
    key: String,
}

impl Prompt {
    fn submission(self) -> Submission {
        Submission::new(self.text).idempotency_key(self.key)
    }
}

pub async fn post(State(host): State<Arc<Host>>, Path(runtime): Path<RuntimeId>, body: Bytes) -> Response {
    let command = match serde_json::from_slice(&body) {
        Ok(command) => command,
        Err(error) => return (StatusCode::BAD_REQUEST, format!("that is not a command: {error}")).into_response(),
    };
    // If the client hangs up, axum drops this future, and the library withdraws a text that it has not yet sent.
    let (status, body) = match run(&host, &SessionHandle::new(host.session.clone(), runtime), command).await {
        Ok(result) => (200, result),
        Err(error) => (status::http_status(error.code()), view::error(&error)),
    };
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, [(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

async fn run(host: &Arc<Host>, handle: &SessionHandle, command: Command) -> Result<Value> {
    let (calls, manager) = (&host.calls, host.calls.manager());
    Ok(match command {
        Command::Send(prompt) => json!(calls.submit_guarded(handle, prompt.submission().foreground()).await?),
        Command::Submit(prompt) => json!(calls.submit_guarded(handle, prompt.submission()).await?),
        Command::Enqueue(prompt) => {
            let ticket = manager.enqueue(handle, prompt.submission())?;
            tokio::spawn(announce_failure(Arc::clone(host), ticket.clone()));
            json!({ "ticket": ticket.id() })
        }
        Command::Cancel { ticket } => json!(manager.cancel_queued(handle, ticket)?),
        Command::MoveToFront { ticket } => json!(manager.move_to_front(handle, ticket)?),
        Command::ResumeQueue => json!(manager.resume_queue(handle)?),
        Command::Answer { dialog, label } => json!(calls.answer_dialog(handle, dialog, &label).await?),
        Command::Interrupt => json!(calls.interrupt(handle).await?),
        Command::TakeOver { owner } => json!(manager.take_over(handle, &owner)?),
        Command::HandBack => json!(manager.hand_back(handle)?),
        Command::ReleaseIsolation => json!(manager.release_isolation(handle)?),
        Command::Restart => json!(calls.restart(handle).await?),
    })
}

async fn announce_failure(host: Arc<Host>, ticket: Ticket) {
    match ticket.wait_async().await {
        Ok(_) | Err(Error::Cancelled { delivery: Delivery::NotWritten | Delivery::Withdrawn, .. }) => {}
        // It fails only if no page is open.
        Err(error) => drop(host.failures.send(view::error(&error))),
    }
}
