//! The manager's driver loop, with a fake clock and a fake terminal that takes partial and failing writes.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use ptyfence::fence::{Action, AnswerRule, Core, Note, Op, Question, Sample, Setup, Transmitted};
use ptyfence::screen::Modes;
use ptyfence::transport::{Health, Tty};
use ptyfence::{Event, ExitStatus, Limits, RuntimeId, SessionHandle, Size, StageReceipt, Status, TicketId};

use crate::calls::{Client, Submit};
use crate::checker::Checker;
use crate::display::{Display, Tear};
use crate::file::Reads;
use crate::keyboard::Author;
use crate::program::{Program, Species, Traits, ms};

/// More turns of the loop than this at one instant is a spin.
const MAX_TURNS: usize = 2000;
/// A timer that fires this long after the last call, input or output has nothing to wait for.
const LONGEST_AFTERMATH: Duration = Duration::from_secs(35);

/// What the terminal does once it has taken some more bytes.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle {
    Jam { ms: u64 },
    Failure,
}

pub struct Rig {
    pub core: Core,
    pub now: Instant,
    pub started: Instant,
    pub program: Program,
    pub display: Display,
    pub checker: Checker,
    pub reads: Reads,
    pub modes: Modes,
    pub tty: Tty,
    pub health: Health,
    pub exit: Option<ExitStatus>,
    pub obstacle: Option<(usize, Obstacle)>,
    pub jammed_until: Option<Instant>,
    /// Every input byte that the terminal took.
    pub wire: Vec<u8>,
    pub events: Vec<Event>,
    /// Actions that change nothing in the model.
    pub chores: Vec<Action>,
    /// Hooks that are running.
    pub asked: BTreeMap<Op, Question>,
    pub staged: Option<(Op, StageReceipt)>,
    pub queued: Vec<(TicketId, Submit)>,
    pub clients: [Client; 2],
    /// The runtime that calls name.
    pub runtime: RuntimeId,
    pub restarts: u32,
    /// Hooks that have reported work go on to report its end.
    pub owes_a_report: bool,
    /// How many times the fence has looked at the screen.
    pub looks: usize,
    pub last_news: Instant,
    actions: std::collections::VecDeque<Action>,
    reaped_at: Option<Instant>,
}

pub fn runtime(number: u32) -> RuntimeId {
    format!("{number:x}").parse().unwrap()
}

/// How a session is started.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub traits: Traits,
    /// The label with which the policy answers dialogs.
    pub policy: Option<&'static str>,
    pub adopted: bool,
    pub limits: Arc<Limits>,
}

impl Rig {
    /// A session whose program has drawn nothing yet. With `trace`, all that happens is printed.
    pub fn starting(start: Start, trace: bool) -> Self {
        let (now, species) = (Instant::now(), start.traits.species);
        let rule = |label: &str| AnswerRule { kind: ptyfence::WaitReason::Permission, label: label.into() };
        let setup = Setup {
            runtime: runtime(0),
            seed: 0,
            profile: start.traits.profile(),
            size: Size::default(),
            headless: species.is_headless(),
            adopted: start.adopted,
            reads_transcript: true,
            policy: ptyfence::fence::Policy { rules: start.policy.map(rule).into_iter().collect(), decides: false },
            limits: Arc::clone(&start.limits),
        };
        Self {
            core: Core::new(now, setup),
            now,
            started: now,
            program: Program::new(start.traits, now),
            display: Display::default(),
            modes: Modes { bracketed_paste: species != Species::Shell, ..Modes::default() },
            checker: Checker::new(start, now, trace),
            tty: Tty { foreground: Some(1), leader_in_foreground: Some(true), ..Tty::default() },
            reads: Reads::default(),
            health: Health::Good,
            exit: None,
            obstacle: None,
            jammed_until: None,
            wire: Vec::new(),
            events: Vec::new(),
            chores: Vec::new(),
            asked: BTreeMap::new(),
            staged: None,
            queued: Vec::new(),
            clients: Default::default(),
            runtime: runtime(0),
            restarts: 0,
            owes_a_report: false,
            looks: 0,
            last_news: now,
            actions: Default::default(),
            reaped_at: None,
        }
    }

    pub fn handle(&self) -> SessionHandle {
        SessionHandle::new("model", self.core.runtime())
    }

    pub fn wall(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + (self.now - self.started)
    }

    /// Lets `time` milliseconds pass, in which the program and the fence do all that they would.
    pub fn pass(&mut self, time: u64) {
        let end = self.now + ms(time);
        for _ in 0..MAX_TURNS * 10 {
            self.tick();
            let timer = self.core.deadline();
            let next =
                [timer, self.program.next_event(self.now), self.display.draw_at, self.jammed_until, self.reaped_at];
            let next = next.into_iter().flatten().chain(self.reads.due_at).min();
            if self.now == end && next.is_none_or(|at| at > end) {
                return;
            }
            let is_reading = !self.program.input.is_empty() && !self.program.dead;
            let is_busy = is_reading || !self.queued.is_empty() || self.checker.has_pending_calls();
            self.now = next.map_or(end, |at| at.clamp(self.now, end));
            self.checker.set_time(self.now);
            if is_busy {
                self.last_news = self.now;
            }
            let is_needless = timer == Some(self.now) && self.now > self.last_news + LONGEST_AFTERMATH;
            self.checker.require(!is_needless || self.display.pinned, "a timer is set with nothing pending");
        }
        self.checker.fail("time does not pass");
    }

    fn tick(&mut self) {
        if self.jammed_until.take_if(|at| *at <= self.now).is_some() {
            self.core.writable();
        }
        if self.reaped_at.take_if(|at| *at <= self.now).is_some() {
            self.core.reaped(self.now, Some(*self.exit.get_or_insert_default()));
        }
        if !self.program.dead {
            let was_working = self.program.work.is_some();
            self.program.run(self.now);
            self.checker.received(&mut self.program);
            if self.program.traits.species == Species::Pipe && was_working && self.program.work.is_none() {
                self.core.output(self.now, 5, self.modes);
                self.core.program_reported(self.now, Status::Idle);
            }
        }
        if !self.program.traits.species.is_headless() {
            self.display.update(self.now, &self.program, self.program.traits.draw_lag);
        }
        self.take_output();
        if self.program.work.is_none() && std::mem::take(&mut self.owes_a_report) {
            let _ = self.core.report_status(self.now, self.core.runtime(), Status::Idle);
        }
        self.read_file_if_due();
        self.pump();
    }

    /// Runs the fence until it has nothing left to do now, in the order that its documentation asks for.
    pub fn pump(&mut self) {
        for _ in 0..MAX_TURNS {
            self.collect_actions();
            if self.transmit() {
                continue;
            }
            if let Some(action) = self.actions.pop_front() {
                self.carry_out(action);
            } else if self.core.wants_sample(self.now) {
                self.look();
            } else {
                return self.checker.at_rest(self.core.fence());
            }
        }
        self.checker.fail("the driver's loop does not come to rest");
    }

    /// The checker hears of an outcome as soon as the fence has it, to know which calls may still write.
    fn collect_actions(&mut self) {
        while let Some(action) = self.core.poll_action() {
            self.checker.log(format_args!("{action:?}"));
            if let Action::Tell(op, note) = &action {
                self.checker.told(*op, note, &self.program, &self.display);
            }
            if let Action::Emit(event) = &action {
                self.checker.heard(event, &self.core, &self.program, &self.display);
            }
            self.actions.push_back(action);
        }
    }

    fn transmit(&mut self) -> bool {
        let Some((bytes, is_input)) = self.core.transmit() else { return false };
        self.checker.require(!bytes.is_empty() && self.reaped_at.is_none(), "an empty or a late write");
        let result = match &mut self.obstacle {
            _ if self.jammed_until.is_some() => Transmitted::Blocked,
            _ if self.program.dead && self.exit.is_some() && self.core.exit_status().is_none() => {
                self.look();
                return true;
            }
            _ if self.health == Health::Offline => Transmitted::Failed(ErrorKind::BrokenPipe.into()),
            None => Transmitted::Bytes(bytes.len()),
            Some((room @ 1.., _)) => {
                let count = bytes.len().min(*room);
                *room -= count;
                Transmitted::Bytes(count)
            }
            Some((0, Obstacle::Jam { ms: time })) => {
                (self.jammed_until, self.obstacle) = (Some(self.now + ms(*time)), None);
                Transmitted::Blocked
            }
            Some((0, Obstacle::Failure)) => {
                self.obstacle = None;
                Transmitted::Failed(ErrorKind::Other.into())
            }
        };
        self.checker.wire.was_blocked |= matches!(result, Transmitted::Blocked);
        if let Transmitted::Failed(_) = result {
            self.checker.write_failed();
        }
        if let Transmitted::Bytes(count) = result {
            let author = (!is_input).then_some(Author::Terminal);
            let stamp = self.checker.written(bytes, count, author, &self.program, &self.display);
            self.program.input.extend(bytes[..count].iter().map(|&byte| (byte, stamp, self.now)));
            self.wire.extend(&bytes[..count]);
            self.last_news = self.now;
        }
        self.core.transmitted(self.now, result);
        true
    }

    /// Says whether no output is left.
    fn take_output(&mut self) -> bool {
        let flooded = self.display.torn == Some(Tear::Flood) && !self.program.dead;
        if self.health != Health::Offline && std::mem::take(&mut self.display.has_output) {
            self.last_news = self.now;
            self.core.output(self.now, 100, self.modes);
            if !flooded {
                self.display.taken = self.display.drawn.clone();
                self.checker.log_frame(&self.display);
            }
        }
        !flooded
    }

    pub fn look(&mut self) {
        self.looks += 1;
        let traits = self.program.traits;
        let unread = (self.core.wants_unread() && !traits.hides_unread).then_some(self.program.input.len());
        let drained = self.take_output();
        let is_whole = self.display.torn != Some(Tear::Update) || self.program.dead;
        let reading = (is_whole && !traits.species.is_headless()).then(|| self.display.taken.reading.clone());
        if reading.is_some() && self.health.shows_the_screen() {
            self.checker.shown(self.display.taken.dialog.filter(|_| self.display.taken.reading.dialog.is_some()));
        }
        self.checker.health = self.health;
        self.checker.looking(self.program.has_left, &self.display);
        let look_again = (!is_whole).then(|| self.now + ms(150));
        let (tty, health, exit, wall) = (self.tty, self.health, self.exit, self.wall());
        self.core.observe(self.now, Sample { reading, drained, look_again, tty, health, unread, exit, wall });
    }

    fn carry_out(&mut self, action: Action) {
        match action {
            Action::AskPolicy(..) | Action::SendReason(_) => panic!("no function decides in these schedules"),
            Action::Tell(op, Note::Ask(question)) => drop(self.asked.insert(op, question)),
            Action::Tell(op, Note::Staged(receipt)) => self.staged = Some((op, receipt)),
            Action::Tell(op, Note::Done(result)) => self.attempt_ended(op, result.err()),
            Action::Emit(event) => self.events.push(event),
            Action::Resize(op, size) => {
                self.checker.resizing(size != self.core.size());
                self.take_output();
                self.core.resized(op, size, Ok(()));
            }
            Action::Dequeue(ticket) => self.attempt(ticket),
            Action::Unqueue(ticket, _) => {
                self.queued.retain(|(id, _)| *id != ticket);
                self.chores.push(action);
            }
            Action::ReadTranscript(pace) => self.reads.order(self.now, pace),
            Action::KeepReply(turn, ref source) => {
                self.keep_reply(turn, source);
                self.chores.push(action);
            }
            Action::EndProgram => {
                self.checker.require(self.reaped_at.is_none() && !self.core.is_gone(), "the program is ended twice");
                self.end_program();
                self.reads.retire();
                self.reaped_at = Some(self.now + ms(5));
            }
            Action::BeginPipeTurn
            | Action::ChangeProgram
            | Action::ConfirmEmptyLine(_)
            | Action::CloseInput
            | Action::SendInterrupt => {
                self.chores.push(action);
            }
        }
    }

    pub fn set_health(&mut self, health: Health) {
        self.health = health;
        self.last_news = self.now;
        self.refresh();
    }

    /// The program quits to the shell that started it.
    pub fn leave(&mut self) {
        (self.program.has_left, self.program.dialog, self.program.work) = (true, None, None);
        self.tty.foreground = Some(2);
        // The shell's prompt is the first sign of it.
        (self.display.draw_at, self.display.torn, self.display.tears) = (Some(self.now), None, None);
    }

    pub fn die(&mut self) {
        self.end_program();
        self.tty.foreground = None;
        self.exit.get_or_insert_default();
        self.last_news = self.now;
        self.refresh();
    }

    fn end_program(&mut self) {
        self.program.dead = true;
        // A pipe goes on counting what its reader has left unread.
        if !self.program.traits.species.is_headless() {
            self.program.input.clear();
        }
        self.display.draw_at = None;
    }

    /// Starts a new program, once the old one is gone.
    pub fn start_again(&mut self) {
        self.restarts += 1;
        self.runtime = runtime(self.restarts);
        // The same seed as before, so that only the runtime tells old fences and ids from new ones.
        self.core.restart(self.now, SessionHandle::new("model", self.runtime), 0, self.core.profile().clone());
        self.collect_actions();
        self.checker.restarted();
        self.reads.retire();
        self.program = Program::new(self.program.traits, self.now);
        (self.display, self.exit, self.jammed_until) = (Display::default(), None, None);
        self.tty.foreground = Some(1);
        self.pump();
    }
}
