//! What a script may ask, and what it is told. No request presses a key of its own choosing.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::Mutex;
use ptyfence::{
    Answer, DialogId, Error, Limits, SessionHandle, SessionManager, Submission, Ticket, TicketId, TurnId, WhenBusy,
};
use serde::Deserialize;
use serde_json::{Value, json};

/// How many of the latest queued prompts can be asked about, beside those that still wait.
const KEPT_TICKETS: usize = 1024;

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
enum Request {
    Status {},
    Submit {
        text: String,
        key: Option<String>,
        #[serde(default)]
        command: bool,
        #[serde(default)]
        wait: bool,
    },
    Queue {
        text: String,
        key: Option<String>,
        #[serde(default)]
        command: bool,
    },
    WaitQueued {
        ticket: TicketId,
    },
    Cancel {
        ticket: TicketId,
    },
    ResumeQueue {},
    WaitReady {},
    WaitTurn {
        turn: TurnId,
    },
    Answer {
        dialog: DialogId,
        #[serde(default)]
        labels: Vec<String>,
        approve: Option<bool>,
        text: Option<String>,
    },
    Interrupt {
        turn: Option<TurnId>,
    },
}

/// Why a request failed, as its response.
struct Failure(Value);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let (code, message, delivery) = (error.code(), error.to_string(), error.delivery().as_str());
        Self(
            json!({ "error": { "code": code, "message": message, "delivery": delivery, "retryable": error.is_retryable() } }),
        )
    }
}

/// The response to a request that never reached the library.
pub fn refusal(code: &str, message: &str) -> Value {
    json!({ "error": { "code": code, "message": message, "delivery": "not_written", "retryable": false } })
}

fn malformed(cause: impl std::fmt::Display) -> Failure {
    Failure(refusal("InvalidInput", &format!("that is not a request: {cause}")))
}

fn submission(text: String, key: Option<String>, is_command: bool, timeout: Duration) -> Submission {
    let submission = key.into_iter().fold(Submission::new(text).timeout(timeout), Submission::idempotency_key);
    if is_command { submission.command() } else { submission }
}

fn answer(labels: Vec<String>, approve: Option<bool>, text: Option<String>) -> Result<Answer, Failure> {
    let answer = match approve {
        Some(true) if labels.is_empty() => Answer::approve(),
        Some(false) if labels.is_empty() => Answer::decline(),
        None if !labels.is_empty() || text.is_some() => Answer::choices(labels),
        _ => return Err(malformed("an answer has `labels` or `approve`, or only `text`")),
    };
    Ok(text.into_iter().fold(answer, Answer::with_text))
}

/// What a script may do that gets round the agent's requests for permission.
pub struct Allowed {
    pub answers: bool,
    pub commands: bool,
}

pub struct Service {
    manager: SessionManager,
    program: SessionHandle,
    allowed: Allowed,
    tickets: Mutex<VecDeque<Ticket>>,
}

impl Service {
    pub fn new(manager: SessionManager, program: SessionHandle, allowed: Allowed) -> Self {
        Self { manager, program, allowed, tickets: Mutex::default() }
    }

    pub fn respond(&self, line: &[u8]) -> Value {
        let mut fields: serde_json::Map<String, Value> = match serde_json::from_slice(line) {
            Ok(fields) => fields,
            Err(error) => return malformed(error).0,
        };
        let (id, timeout) = (fields.remove("id"), fields.remove("timeout"));
        let result = self.parse_and_run(fields.into(), timeout);
        let mut response = result.map_or_else(|Failure(response)| response, |result| json!({ "ok": result }));
        id.into_iter().for_each(|id| response["id"] = id);
        response
    }

    fn parse_and_run(&self, request: Value, timeout: Option<Value>) -> Result<Value, Failure> {
        let seconds = |given: Value| given.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let timeout = timeout.map_or(Some(Limits::default().call_timeout), seconds);
        let timeout = timeout.ok_or_else(|| malformed("`timeout` is a number of seconds"))?;
        self.run(serde_json::from_value(request).map_err(malformed)?, timeout)
    }

    fn run(&self, request: Request, timeout: Duration) -> Result<Value, Failure> {
        let Self { manager, program, .. } = self;
        Ok(match request {
            Request::Status {} => json!(manager.snapshot(program)?),
            Request::Submit { command: true, .. } | Request::Queue { command: true, .. } if !self.allowed.commands => {
                return Err(Failure(refusal("CommandsNotAllowed", "only prompts are sent; see `--allow-commands`")));
            }
            Request::Submit { text, key, command, wait } => {
                let when_busy = if wait { WhenBusy::Wait } else { WhenBusy::Refuse };
                json!(manager.submit_guarded(program, submission(text, key, command, timeout).when_busy(when_busy))?)
            }
            Request::Queue { text, key, command } => {
                json!({ "ticket": self.keep(manager.enqueue(program, submission(text, key, command, timeout))?) })
            }
            // A prompt that is still queued has no receipt yet.
            Request::WaitQueued { ticket } => json!(self.ticket(ticket)?.wait(timeout).transpose()?),
            Request::Cancel { ticket } => json!(manager.cancel_queued(program, ticket)?),
            Request::ResumeQueue {} => json!(manager.resume_queue(program)?),
            Request::WaitReady {} => json!(manager.wait_ready(program, timeout)?),
            Request::WaitTurn { turn } => json!(manager.wait_turn(program, turn, timeout)?),
            Request::Answer { .. } if !self.allowed.answers => {
                return Err(Failure(refusal("AnswersNotAllowed", "only the person answers; see `--allow-answers`")));
            }
            Request::Answer { dialog, labels, approve, text } => {
                let answered = manager.answer(program, dialog, answer(labels, approve, text)?.timeout(timeout))?;
                json!({ "ticket": answered.reason.map(|reason| self.keep(reason)) })
            }
            Request::Interrupt { turn: Some(turn) } => json!(manager.interrupt_turn_timeout(program, turn, timeout)?),
            Request::Interrupt { turn: None } => json!(manager.interrupt_timeout(program, timeout)?),
        })
    }

    fn keep(&self, ticket: Ticket) -> TicketId {
        let mut tickets = self.tickets.lock();
        let oldest_ended = tickets.iter().position(|kept| kept.outcome().is_some());
        if let Some(at) = oldest_ended.filter(|_| tickets.len() >= KEPT_TICKETS) {
            tickets.remove(at);
        }
        tickets.push_back_mut(ticket).id()
    }

    fn ticket(&self, id: TicketId) -> Result<Ticket, Failure> {
        let found = self.tickets.lock().iter().rfind(|ticket| ticket.id() == id).cloned();
        found.ok_or_else(|| Failure(refusal("TicketNotFound", "that is none of the latest tickets")))
    }
}
