//! Everything but keys: one POST for each, addressed to a runtime so that none lands on a restarted program.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use ptyfence::{Answer, DialogId, Result, RuntimeId, SessionHandle, Size, Submission, Ticket, TicketId};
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
    /// Forgets a queued prompt that failed.
    Dismiss {
        ticket: TicketId,
    },
    Answer(Choice),
    Resize {
        size: Size,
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
    /// Whether it is meant as one of the agent's own commands, such as `/clear`.
    #[serde(default)]
    command: bool,
}

impl Prompt {
    fn submission(&self) -> Submission {
        let submission = Submission::new(&self.text).idempotency_key(&self.key);
        if self.command { submission.command() } else { submission }
    }
}

/// One option, several, a refusal or words of one's own. Words can go with any of the others.
#[derive(Deserialize)]
struct Choice {
    dialog: DialogId,
    label: Option<String>,
    #[serde(default)]
    labels: Vec<String>,
    #[serde(default)]
    decline: bool,
    text: Option<String>,
}

impl Choice {
    fn answer(&self) -> Answer {
        let answer =
            if self.decline { Answer::decline() } else { Answer::choices(self.label.iter().chain(&self.labels)) };
        self.text.iter().fold(answer, Answer::with_text)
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
        Command::Enqueue(prompt) => watch(host, manager.enqueue(handle, prompt.submission())?, prompt.text),
        Command::Dismiss { ticket } => json!(host.unsent.dismiss(ticket)),
        Command::Resize { size } if !host.has_fixed_size => json!(calls.resize(handle, size).await?),
        Command::Resize { .. } => Value::Null,
        Command::Cancel { ticket } => json!(manager.cancel_queued(handle, ticket)?),
        Command::MoveToFront { ticket } => json!(manager.move_to_front(handle, ticket)?),
        Command::ResumeQueue => json!(manager.resume_queue(handle)?),
        Command::Answer(choice) => match calls.answer(handle, choice.dialog, choice.answer()).await?.reason {
            Some(ticket) => watch(host, ticket, choice.text.unwrap_or_default()),
            None => Value::Null,
        },
        Command::Interrupt => json!(calls.interrupt(handle).await?),
        Command::TakeOver { owner } => json!(manager.take_over(handle, &owner)?),
        Command::HandBack => json!(manager.hand_back(handle)?),
        Command::ReleaseIsolation => json!(manager.release_isolation(handle)?),
        Command::Restart => json!(calls.restart(handle).await?),
    })
}

/// Keeps the text of a queued prompt, in case it fails.
fn watch(host: &Arc<Host>, ticket: Ticket, text: String) -> Value {
    let (host, id) = (Arc::clone(host), ticket.id());
    tokio::spawn(async move { host.unsent.watch(ticket, text).await });
    json!({ "ticket": id })
}
