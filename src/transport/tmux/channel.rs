//! A control client on the reactor: matches replies to requests, and connects again when it is lost.

use std::collections::VecDeque;
use std::io;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::control::{Control, Message, PATIENCE, Reply};
use super::server::Server;
use crate::transport::reactor::Port;

const FIRST_RETRY: Duration = Duration::from_millis(50);
const START_POLL: Duration = Duration::from_millis(2);

pub enum Event<T> {
    Answered(T, Reply),
    Notice(String),
    /// The connection is lost, and these requests will never be answered.
    Lost(VecDeque<T>),
    Reconnected,
    /// A try at connecting failed.
    NoServer,
    NoSession,
}

/// `T` says what a request was for.
pub struct Channel<T> {
    server: Server,
    control: Option<Control>,
    attached: bool,
    pending: VecDeque<T>,
    /// When tmux was last heard, or began to owe a reply.
    heard: Instant,
    retry: Option<Instant>,
    /// The thread that is starting a new client, and when it began.
    starting: Option<(JoinHandle<io::Result<Option<Control>>>, Instant)>,
    back_off: Duration,
}

impl<T> Channel<T> {
    pub fn new(server: Server, control: Control, port: &Port) -> io::Result<Self> {
        port.await_output(&control.output)?;
        let (control, pending, heard) = (Some(control), VecDeque::new(), Instant::now());
        Ok(Self {
            server,
            control,
            attached: true,
            pending,
            heard,
            retry: None,
            starting: None,
            back_off: Duration::ZERO,
        })
    }

    pub fn is_attached(&self) -> bool {
        self.attached
    }

    pub fn is_online(&self) -> bool {
        self.attached && (self.pending.is_empty() || self.heard.elapsed() < PATIENCE)
    }

    pub fn pending(&self) -> impl Iterator<Item = &T> {
        self.pending.iter()
    }

    /// When `poll` or `is_online` will have something new to say.
    pub fn deadline(&self) -> Option<Instant> {
        self.retry.or((!self.pending.is_empty() && self.is_online()).then(|| self.heard + PATIENCE))
    }

    pub fn is_closed(&self) -> bool {
        self.control.is_none() && self.retry.is_none()
    }

    /// Ends the client, and does not connect again.
    pub fn close(&mut self, port: &Port) {
        if let Some(control) = self.control.take() {
            port.forget(&control.input);
            port.forget(&control.output);
        }
        self.pending.clear();
        (self.attached, self.retry, self.starting) = (false, None, None);
    }

    pub fn ask(&mut self, port: &Port, purpose: T, commands: &str) -> io::Result<()> {
        let control = self.control.as_mut().filter(|_| self.attached).ok_or(io::ErrorKind::NotConnected)?;
        if self.pending.is_empty() {
            self.heard = Instant::now();
        }
        control.send(commands);
        self.pending.push_back(purpose);
        flush(control, port)
    }

    pub fn poll(&mut self, port: &Port) -> Vec<Event<T>> {
        let mut events = Vec::new();
        if self.exchange(port, &mut events).is_err() {
            events.push(if self.attached { Event::Lost(std::mem::take(&mut self.pending)) } else { Event::NoServer });
            self.close(port);
            self.retry = Some(Instant::now() + self.back_off);
            self.back_off = (self.back_off * 2).clamp(FIRST_RETRY, PATIENCE);
        }
        events
    }

    /// Takes the next step of starting a client. That locks a file, forks and waits for an `exec`, so it runs on a
    /// thread of its own, and the reactor only polls for the result.
    fn reconnect(&mut self, port: &Port) -> io::Result<()> {
        let wait = match self.starting.take() {
            None => {
                let server = self.server.clone();
                let thread = thread::Builder::new().name("ptyfence-tmux".into()).spawn(move || server.try_attach());
                self.starting = thread.ok().map(|thread| (thread, Instant::now()));
                if self.starting.is_some() { START_POLL } else { FIRST_RETRY }
            }
            Some((thread, since)) if !thread.is_finished() => {
                self.starting = Some((thread, since));
                since.elapsed().clamp(START_POLL, FIRST_RETRY)
            }
            Some((thread, _)) => match thread.join().unwrap_or(Ok(None))? {
                Some(control) => return port.await_output(&self.control.insert(control).output),
                None => FIRST_RETRY,
            },
        };
        self.retry = Some(Instant::now() + wait);
        Ok(())
    }

    fn exchange(&mut self, port: &Port, events: &mut Vec<Event<T>>) -> io::Result<()> {
        if self.retry.take_if(|at| *at <= Instant::now()).is_some() {
            self.reconnect(port)?;
        }
        let Some(control) = &mut self.control else { return Ok(()) };
        let received = control.receive();
        while let Some(message) = control.next_message() {
            self.heard = Instant::now();
            events.extend(match message {
                Message::Notice(notice) => Some(Event::Notice(notice)),
                Message::Reply(reply) if self.attached => {
                    self.back_off = Duration::ZERO;
                    self.pending.pop_front().map(|purpose| Event::Answered(purpose, reply))
                }
                Message::Reply(greeting) if greeting.failed => Some(Event::NoSession),
                Message::Reply(_) => {
                    self.attached = true;
                    Some(Event::Reconnected)
                }
            });
        }
        received.and_then(|()| flush(control, port))
    }
}

fn flush(control: &mut Control, port: &Port) -> io::Result<()> {
    if control.flush()? { Ok(()) } else { port.await_room(&control.input) }
}
