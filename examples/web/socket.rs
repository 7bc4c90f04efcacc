//! One page's WebSocket: numbered frames of keys in; output, acknowledgements and the session's state out.
//!
//! Any refusal closes the socket with the error's code. Attaching again is then the one way to recover, whatever broke.

use std::collections::VecDeque;
use std::future::pending;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::extract::{Path, State};
use axum::response::Response;
use ptyfence::{Attachment, Connection, Error, Event, Input, Subscription, TurnId};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use crate::{Host, status, view};

const MAX_MESSAGE_BYTES: usize = 2 << 20;
/// Output that a page may have yet to draw. A browser buffers any amount, and would show a flood long after its end.
const WINDOW_BYTES: usize = 64 * 1024;
const REFRESH: Duration = Duration::from_millis(150);

/// A write on its way, which gives its sequence number once it is written.
type Write = Pin<Box<dyn Future<Output = ptyfence::Result<u64>> + Send>>;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Notice {
    /// The page gives up the frames before this one.
    Skip(u64),
    /// The page has drawn so many more bytes. A client that never says so is sent output as fast as it comes.
    Drawn(usize),
}

/// Why a socket ends.
enum End {
    Gone,
    Malformed,
    Refused(Error),
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

struct Peer<'a> {
    host: &'a Host,
    socket: &'a mut WebSocket,
    connection: &'a Connection,
    writes: VecDeque<Write>,
    /// What the page was last told of the session.
    session: Value,
    refresh_at: Option<Instant>,
    undrawn: usize,
    reports_drawing: bool,
}

pub async fn upgrade(State(host): State<Arc<Host>>, Path(client): Path<String>, request: WebSocketUpgrade) -> Response {
    request.protocols(["ptyfence"]).max_message_size(MAX_MESSAGE_BYTES).on_upgrade(async move |mut socket| {
        let (code, reason) = match attend(&host, &client, &mut socket).await {
            Ok(()) | Err(End::Gone) => return,
            Err(End::Malformed) => (close_code::INVALID, "Malformed"),
            Err(End::Refused(error)) => (status::close_code(error.code()), error.code()),
        };
        drop(socket.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await);
    })
}

async fn attend(host: &Host, client: &str, socket: &mut WebSocket) -> Result<(), End> {
    let manager = host.calls.manager();
    let Attachment { connection, next_sequence, events, .. } =
        manager.attach(&manager.handle(&host.session)?, client)?;
    let (writes, session) = (VecDeque::new(), Value::Null);
    let mut peer = Peer {
        host,
        socket,
        connection: &connection,
        writes,
        session,
        refresh_at: None,
        undrawn: 0,
        reports_drawing: false,
    };
    let end = peer.run(next_sequence, events).await;
    // Safe however late: it never touches a newer connection of the same client.
    manager.detach(&connection);
    end
}

/// Waits for the oldest write. Dropping this future leaves that write in the list.
async fn oldest(writes: &mut VecDeque<Write>) -> ptyfence::Result<u64> {
    let Some(write) = writes.front_mut() else { return pending().await };
    let written = write.await;
    writes.pop_front();
    written
}

impl Peer<'_> {
    async fn run(&mut self, next: Option<u64>, mut events: Subscription) -> Result<(), End> {
        let mut unsent = self.host.unsent.changes.subscribe();
        let handle = self.connection.handle();
        self.session = view::session(self.host, handle).await?;
        self.tell(json!({ "session": self.session, "hello": { "runtime": handle.runtime(), "next": next } })).await?;
        if let Ok(turn) = serde_json::from_value(self.session["turn"].clone()) {
            self.tell_outcome(turn).await?;
        }
        loop {
            let has_room = !self.reports_drawing || self.undrawn < WINDOW_BYTES;
            // Keys come before output, so that Ctrl-C gets through a flood.
            tokio::select! {
                biased;
                written = oldest(&mut self.writes) => self.tell(json!({ "ack": written? })).await?,
                change = unsent.recv() => {
                    self.refresh_at.get_or_insert_with(|| Instant::now() + REFRESH);
                    if let Ok(Some(failure)) = change {
                        self.tell(json!({ "failure": failure })).await?;
                    }
                }
                message = self.socket.recv() => match message {
                    Some(Ok(message)) => self.take(message)?,
                    Some(Err(_)) | None => return Ok(()),
                },
                () = sleep_until(self.refresh_at.unwrap_or_else(Instant::now)), if self.refresh_at.is_some() => self.refresh().await?,
                event = events.recv_async(), if has_room => self.pass_on(event?).await?,
            }
        }
    }

    /// Never waits: `begin_write` fixes a frame's place, and the next can be read while it is held.
    fn take(&mut self, message: Message) -> Result<(), End> {
        let manager = self.host.calls.manager();
        match message {
            Message::Binary(frame) => {
                let (sequence, keys) = frame.split_first_chunk().ok_or(End::Malformed)?;
                let sequence = u64::from_be_bytes(*sequence);
                let input = Input::new(keys).sequenced(self.connection, sequence);
                let ticket = manager.begin_write(self.connection.handle(), input)?;
                self.writes.push_back(Box::pin(async move { ticket.wait_async().await.map(|()| sequence) }));
            }
            Message::Text(text) => match serde_json::from_str(&text).map_err(|_| End::Malformed)? {
                Notice::Skip(sequence) => manager.skip_to(self.connection, sequence)?,
                Notice::Drawn(count) => {
                    (self.undrawn, self.reports_drawing) = (self.undrawn.saturating_sub(count), true)
                }
            },
            Message::Ping(_) | Message::Pong(_) | Message::Close(_) => {}
        }
        Ok(())
    }

    async fn pass_on(&mut self, event: Event) -> Result<(), End> {
        match event {
            Event::Output(bytes) => self.draw(&bytes).await,
            Event::Repaint { bytes, size, .. } => {
                self.tell(json!({ "size": size })).await?;
                self.draw(&bytes).await
            }
            Event::Resized(size) => self.tell(json!({ "size": size })).await,
            Event::TurnEnded { turn, .. } => self.tell_outcome(turn).await,
            _ => self.refresh().await,
        }
    }

    async fn draw(&mut self, bytes: &[u8]) -> Result<(), End> {
        self.undrawn += bytes.len();
        // No event says that a draft has come or gone.
        self.refresh_at.get_or_insert_with(|| Instant::now() + REFRESH);
        self.send(bytes.to_vec().into()).await
    }

    /// After a restart this fails with `StaleRuntime`, and the page attaches to the new runtime.
    async fn refresh(&mut self) -> Result<(), End> {
        self.refresh_at = None;
        let session = view::session(self.host, self.connection.handle()).await?;
        if session == std::mem::replace(&mut self.session, session.clone()) {
            return Ok(());
        }
        self.tell(json!({ "session": session })).await
    }

    async fn tell_outcome(&mut self, turn: TurnId) -> Result<(), End> {
        match view::outcome(self.host, self.connection.handle(), turn).await {
            Some(outcome) => self.tell(json!({ "outcome": outcome })).await,
            None => Ok(()),
        }
    }

    async fn tell(&mut self, news: Value) -> Result<(), End> {
        self.send(news.to_string().into()).await
    }

    async fn send(&mut self, message: Message) -> Result<(), End> {
        self.socket.send(message).await.map_err(|_| End::Gone)
    }
}
