//! Keeps track of a held program: its input in flight, its health and its end.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::channel::{Channel, Event};
use super::claim::Claim;
use super::control::Control;
use super::input_state;
use super::target::{Finding, PROBE, Probed, Target};
use super::watchdog;
use crate::screen::{InputDecoder, InputState};
use crate::transport::reactor::Port;
use crate::transport::unix::terminal;
use crate::transport::{Alarm, ExitStatus, Health, Wake};

/// The most input that is sent ahead of what the program has read. The kernel takes this much; tmux would buffer more
/// without limit.
const WINDOW: usize = 4096;
/// Each run of NULs takes tmux commands of its own, and tmux is slow to parse a long list.
const NULS_PER_WRITE: usize = 16;
/// The first and longest waits between looks at what gives no event.
const SOON: Duration = Duration::from_millis(1);
const LATER: Duration = Duration::from_millis(250);

/// The result of the handshake that starts or adopts a session.
pub struct Connection {
    pub allow_typing_clients: bool,
    pub claim: Arc<Claim>,
    pub control: Control,
    pub target: Target,
    pub slave: Option<OwnedFd>,
    pub probed: Probed,
    pub input: InputState,
    pub prompt_group: Option<u32>,
}

enum Request {
    Write(usize),
    /// Follows an answered write. tmux may answer a write just before carrying it out, so only this answer shows that
    /// the bytes have gone.
    Settle(usize),
    Probe,
    Remove,
    Other,
}

/// A wait that doubles.
#[derive(Clone, Copy)]
struct Poll {
    at: Instant,
    wait: Duration,
}

impl Poll {
    fn after(wait: Duration) -> Self {
        Self { at: Instant::now() + wait, wait }
    }

    fn again(self) -> Self {
        Self::after((self.wait * 2).clamp(SOON, LATER))
    }
}

pub struct Pane {
    pub port: Port,
    pub target: Target,
    pub slave: Option<OwnedFd>,
    channel: Channel<Request>,
    claim: Arc<Claim>,
    allow_typing_clients: bool,
    probed: Probed,
    probe_failed: bool,
    /// A client has attached since the last probe's answer.
    has_newcomer: bool,
    /// A session has come or gone since the last probe's answer. If the server then goes, this session was killed.
    sessions_changed: bool,
    next_probe: Option<Poll>,
    /// Whether the kernel has reported the program's exit, which it does before tmux.
    process_gone: bool,
    /// Bytes sent since the program was last seen to have read everything.
    backlog: usize,
    blocked: Option<Poll>,
    input: InputDecoder,
    /// When tmux was last told that the host is reading.
    acknowledged: Instant,
    pub has_prompt_group: bool,
    pub exit: Option<ExitStatus>,
    /// Whether tmux has nothing left of this runtime.
    pub cleared: bool,
}

impl Pane {
    pub fn new(connection: Connection, port: Port) -> io::Result<Self> {
        let Connection { allow_typing_clients, claim, control, target, slave, probed, input, prompt_group } =
            connection;
        if matches!(probed.finding, Finding::Running) {
            port.await_exit(target.pid)?;
        }
        Ok(Self {
            allow_typing_clients,
            channel: Channel::new(claim.server.clone(), control, &port)?,
            port,
            target,
            slave,
            claim,
            probed,
            probe_failed: false,
            has_newcomer: false,
            sessions_changed: false,
            next_probe: Some(Poll::after(Duration::ZERO)),
            process_gone: false,
            backlog: 0,
            blocked: None,
            input: InputDecoder::resuming(input),
            acknowledged: Instant::now(),
            has_prompt_group: prompt_group.is_some(),
            exit: None,
            cleared: false,
        })
    }

    pub fn health(&self) -> Health {
        match () {
            () if self.exit.is_some() => Health::Good,
            () if !self.channel.is_online() => Health::Offline,
            () if self.probe_failed => Health::ProbeFailed,
            () if self.allow_typing_clients => Health::Good,
            () if self.probed.typing_clients => Health::Unfenced,
            () if self.has_newcomer => Health::Checking,
            () => Health::Good,
        }
    }

    pub fn is_online(&self) -> bool {
        self.channel.is_online()
    }

    pub fn owes_answer(&self) -> bool {
        self.channel.pending().next().is_some()
    }

    /// Tells tmux, if that is due, that the host is reading, so that it does not run the watchdog.
    pub fn acknowledge_output(&mut self) {
        if self.acknowledged.elapsed() >= watchdog::ACKNOWLEDGE_EVERY && self.is_online() && self.exit.is_none() {
            self.acknowledged = Instant::now();
            let _ = self.command(&watchdog::acknowledge(&self.target.pane));
        }
    }

    pub fn is_replaced(&self) -> bool {
        matches!(self.probed.finding, Finding::Replaced)
    }

    /// Whether the server went and took the program with it.
    pub fn is_abandoned(&self) -> bool {
        self.process_gone && self.channel.is_closed()
    }

    /// Whether tmux has yet to carry out a request, which it would drop with its client.
    pub fn is_owed_work(&self) -> bool {
        self.channel.pending().any(|request| !matches!(request, Request::Probe))
    }

    fn in_flight(&self) -> usize {
        let bytes = |request: &Request| if let Request::Write(n) | Request::Settle(n) = request { *n } else { 0 };
        self.channel.pending().map(bytes).sum()
    }

    pub fn unread_input(&self) -> Option<usize> {
        match (self.in_flight(), self.slave.as_ref().and_then(terminal::unread_input)) {
            (0, unread) => unread.filter(|_| self.channel.is_attached()),
            (in_flight, unread) => Some(in_flight + unread.unwrap_or(0)),
        }
    }

    fn room(&mut self, wanted: usize) -> usize {
        if self.backlog + wanted > WINDOW && self.unread_input().unwrap_or(0) == 0 {
            self.backlog = 0;
        }
        wanted.min(WINDOW - self.backlog)
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.exit.is_some() || self.process_gone {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        if !self.channel.is_online() {
            return Err(io::ErrorKind::NotConnected.into());
        }
        let nuls = memchr::memchr_iter(0, &bytes[..bytes.len().min(WINDOW)]).nth(NULS_PER_WRITE);
        let count = self.room(nuls.unwrap_or(bytes.len()));
        if count > 0 {
            let (mut commands, mut input) = (self.target.write(&bytes[..count]), self.input.clone());
            input.feed(&bytes[..count]);
            if input.state() != self.input.state() {
                commands += &format!(" ; {}", input_state::store(&self.target.pane, input.state()));
            }
            self.ask(Request::Write(count), &commands)?;
            self.input = input;
            self.backlog += count;
        } else if !bytes.is_empty() {
            self.blocked.get_or_insert(Poll::after(SOON));
            self.set_alarm();
            return Err(io::ErrorKind::WouldBlock.into());
        }
        Ok(count)
    }

    pub fn keep_input_state(&mut self, state: InputState) {
        let mut input = self.input.clone();
        input.learn(state);
        if input.state() != self.input.state()
            && self.command(&self.target.while_same(&input_state::store(&self.target.pane, input.state()))).is_ok()
        {
            self.input = input;
        }
    }

    pub fn command(&mut self, commands: &str) -> io::Result<()> {
        self.ask(Request::Other, commands)
    }

    fn ask(&mut self, request: Request, commands: &str) -> io::Result<()> {
        let asked = self.channel.ask(&self.port, request, commands);
        self.set_alarm();
        asked
    }

    pub fn probe_now(&mut self) {
        self.next_probe = Some(Poll::after(Duration::ZERO));
        self.set_alarm();
    }

    fn is_probing(&self) -> bool {
        self.channel.pending().any(|request| matches!(request, Request::Probe))
    }

    fn set_alarm(&self) {
        let probe = self.next_probe.filter(|_| self.channel.is_attached() && !self.is_probing());
        let polls = [probe, self.blocked].into_iter().flatten().map(|poll| poll.at);
        if let Some(at) = polls.chain(self.channel.deadline()).min() {
            self.port.set(at);
        }
    }

    /// Does what is due. Returns whether a write that had to wait may go on.
    pub fn advance(&mut self, wake: Wake) -> bool {
        if wake.status && !self.process_gone && self.port.has_seen_exit() {
            self.process_gone = true;
            self.probe_now();
        }
        for event in self.channel.poll(&self.port) {
            self.handle(event);
        }
        if self.cleared {
            self.channel.close(&self.port);
        }
        if self.next_probe.is_some_and(|poll| poll.at <= Instant::now()) && !self.is_probing() {
            self.probe();
        }
        let over = self.exit.is_some() || self.process_gone || !self.channel.is_online();
        let writable = self.blocked.is_some() && (over || self.room(1) > 0);
        self.blocked =
            self.blocked.filter(|_| !writable).map(|poll| if poll.at <= Instant::now() { poll.again() } else { poll });
        self.set_alarm();
        writable
    }

    fn probe(&mut self) {
        let Some(poll) = self.next_probe.take() else { return };
        let mut commands = PROBE.to_owned();
        // A program that outlives its terminal must not cost a process for each probe.
        let may_have_exited = self.process_gone || self.probed.is_closed && poll.wait < LATER;
        if may_have_exited && poll.wait > SOON {
            // tmux can miss a SIGCHLD while it updates the login records. Another child's exit makes it look again.
            commands += " ; run-shell -b true";
        }
        let _ = self.ask(Request::Probe, &commands);
        self.next_probe = (self.process_gone || self.probed.is_closed).then(|| poll.again());
    }

    fn handle(&mut self, event: Event<Request>) {
        match event {
            Event::Answered(Request::Probe, reply) => match self.target.read_probe(&reply) {
                Some(probed) => self.take_probe(probed),
                None => {
                    self.probe_failed = true;
                    self.next_probe = Some(Poll::after(LATER));
                }
            },
            Event::Answered(Request::Write(count), reply) => {
                if reply.lines().next().is_some() {
                    // The write was refused, so what was known of the pane is wrong.
                    self.probe_failed = true;
                    self.probe_now();
                }
                let _ = self.ask(Request::Settle(count), "");
            }
            // The removal was refused, as the pane holds another runtime by now.
            Event::Answered(Request::Remove, reply) if reply.lines().next().is_some() => self.clear(),
            Event::Answered(Request::Remove, _) => self.clear_with_server(),
            Event::Answered(Request::Settle(_) | Request::Other, _) => {}
            Event::Notice(notice) => self.take_notice(&notice),
            Event::Reconnected => {
                // The pane may have changed while there was no connection.
                self.probe_failed = true;
                self.watch();
                self.probe_now();
            }
            Event::NoServer if self.sessions_changed => self.clear_with_server(),
            Event::NoServer if self.process_gone => {
                self.channel.close(&self.port);
                if matches!(self.claim.server.is_running(), Ok(false)) {
                    self.claim.server.forget();
                }
            }
            Event::NoServer => {}
            // Ending the server ends its client, perhaps before the answer.
            Event::Lost(requests) if requests.iter().any(|request| matches!(request, Request::Remove)) => {
                self.clear_with_server()
            }
            Event::Lost(_) => {}
            Event::NoSession => self.clear_with_server(),
        }
    }

    /// Has tmux report a respawn that the old process survives, and watch for a host that stops reading.
    pub fn watch(&mut self) {
        let _ = self.command(&format!("refresh-client -B 'pid:{}:#{{pane_pid}}'", self.target.pane));
        let _ = self.command(&watchdog::subscribe(&self.target.pane));
    }

    fn take_notice(&mut self, notice: &str) {
        match *notice.split(' ').take(3).collect::<Vec<_>>() {
            ["%client-session-changed", _, session] if session == self.probed.session_id => {
                // The new client may type before a probe can say whether it is read-only.
                self.has_newcomer = true;
                self.probe_now();
            }
            ["%client-session-changed" | "%client-detached", ..] if self.probed.typing_clients => self.probe_now(),
            // tmux also counts a resize or a client's arrival as activity, and no output comes to acknowledge.
            ["%subscription-changed", "watchdog", ..] if notice.contains("behind") => {
                let _ = self.command(&watchdog::acknowledge(&self.target.pane));
            }
            ["%subscription-changed", "watchdog", ..] => {}
            ["%sessions-changed"] => {
                self.sessions_changed = true;
                self.probe_now();
            }
            ["%subscription-changed" | "%layout-change" | "%window-close", ..] => self.probe_now(),
            _ => {}
        }
    }

    fn take_probe(&mut self, probed: Probed) {
        (self.probe_failed, self.has_newcomer, self.sessions_changed) = (false, false, false);
        if probed.typing_clients || probed.watching_clients {
            // No notice tells of a client that becomes read-only, or stops being so.
            self.next_probe.get_or_insert(Poll::after(LATER));
        }
        match probed.finding {
            // With no pidfd, a program that tmux has not reaped seems to be running.
            Finding::Running if probed.is_closed => self.next_probe = self.next_probe.or(Some(Poll::after(SOON))),
            Finding::Running => {}
            // The tap ends with the pane, and only that shows that all the output has come.
            Finding::Exited(status) => {
                self.exit = Some(status);
                self.next_probe = None;
                let _ = self.ask(Request::Remove, &self.target.remove());
            }
            Finding::Gone => {
                self.exit.get_or_insert_default();
                self.next_probe = None;
                let _ = self.ask(Request::Remove, "kill-server");
            }
            Finding::Replaced => {
                self.exit.get_or_insert_default();
                self.cleared = true;
            }
        }
        self.probed = probed;
    }

    fn clear(&mut self) {
        self.exit.get_or_insert_default();
        self.cleared = true;
        self.claim.server.remove("modes");
    }

    fn clear_with_server(&mut self) {
        self.clear();
        self.claim.server.forget();
    }
}
