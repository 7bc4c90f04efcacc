//! Queued prompts that failed. Their texts are kept until a person takes or dismisses them, so that none is lost.

use std::collections::VecDeque;

use parking_lot::Mutex;
use ptyfence::{Delivery, Error, Ticket, TicketId};
use serde_json::{Value, json};
use tokio::sync::broadcast;

use crate::view;

/// Four full queues.
const KEPT: usize = 1024;

pub struct Unsent {
    prompts: Mutex<VecDeque<(TicketId, Value)>>,
    /// Tells every open page that the list has changed, with the error if it has grown.
    pub changes: broadcast::Sender<Option<Value>>,
}

impl Unsent {
    pub fn new() -> Self {
        Self { prompts: Mutex::default(), changes: broadcast::Sender::new(64) }
    }

    /// Waits for the prompt's outcome, and keeps its text unless it was sent or cancelled.
    pub async fn watch(&self, ticket: Ticket, text: String) {
        let error = match ticket.wait_async().await {
            Ok(_) | Err(Error::Cancelled { delivery: Delivery::NotWritten | Delivery::Withdrawn, .. }) => return,
            Err(error) => view::error(&error),
        };
        let mut prompts = self.prompts.lock();
        if prompts.len() == KEPT {
            prompts.pop_front();
        }
        prompts.push_back((ticket.id(), json!({ "id": ticket.id(), "text": text, "error": error })));
        // It fails only if no page is open.
        drop(self.changes.send(Some(error)));
    }

    pub fn dismiss(&self, ticket: TicketId) {
        self.prompts.lock().retain(|(id, _)| *id != ticket);
        drop(self.changes.send(None));
    }

    pub fn list(&self) -> Value {
        self.prompts.lock().iter().map(|(_, prompt)| prompt.clone()).collect()
    }
}
