//! A reactor whose one thread serves alarms, and links to line editors in memory.
//!
//! Its state is under a real lock that is never held across a switch, so it adds no interleavings of its own.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::editor::{self, Editor};
use crate::Size;
use crate::sync::now;
use crate::sync::thread::{self, JoinHandle, Thread};
use crate::transport::{self, Alarm, Done, ExitStatus, Launch, Link, Tty, Wake, Watcher};

/// The line that makes a program exit.
pub const QUIT: &str = "quit";

std::thread_local! {
    /// The programs of this execution, in the order in which they started.
    pub static PROGRAMS: std::cell::RefCell<Vec<Arc<Mutex<Program>>>> = const { std::cell::RefCell::new(Vec::new()) };
}

#[derive(Default)]
pub struct Program {
    pub lines: Vec<String>,
    editor: Editor,
    input: VecDeque<u8>,
    output: VecDeque<u8>,
    blocked: bool,
    pub exited: bool,
}

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Work {
    jobs: VecDeque<Job>,
    alarms: Vec<(Weak<dyn Watcher>, Option<Instant>)>,
    stopping: bool,
}

#[derive(Clone)]
struct Desk {
    work: Arc<Mutex<Work>>,
    thread: Thread,
}

impl Desk {
    fn change(&self, change: impl FnOnce(&mut Work)) {
        change(&mut self.work.lock().unwrap());
        self.thread.unpark();
    }

    fn wake(&self, watcher: &Weak<dyn Watcher>, wake: Wake) {
        let job = waking(watcher, wake);
        self.change(|work| work.jobs.push_back(job));
    }
}

fn waking(watcher: &Weak<dyn Watcher>, wake: Wake) -> Job {
    let watcher = watcher.clone();
    Box::new(move || watcher.upgrade().iter().for_each(|watcher| watcher.wake(wake)))
}

pub struct Reactor {
    desk: Desk,
    thread: crate::sync::Mutex<Option<JoinHandle<()>>>,
    /// Never started. It has the carriers that these tests do not use.
    real: transport::Reactor,
}

impl std::ops::Deref for Reactor {
    type Target = transport::Reactor;

    fn deref(&self) -> &transport::Reactor {
        &self.real
    }
}

impl Default for Reactor {
    fn default() -> Self {
        let work = Arc::<Mutex<Work>>::default();
        let served = Arc::clone(&work);
        let thread = thread::spawn(move || serve(&served));
        let desk = Desk { work, thread: thread.thread.clone() };
        Self { desk, thread: crate::sync::Mutex::new(Some(thread)), real: transport::Reactor::default() }
    }
}

fn serve(work: &Mutex<Work>) {
    loop {
        let mut guard = work.lock().unwrap();
        let Work { jobs, alarms, stopping } = &mut *guard;
        for (watcher, at) in alarms.iter_mut() {
            jobs.extend(
                at.take_if(|at| *at <= now()).map(|_| waking(watcher, Wake { timer: true, ..Wake::default() })),
            );
        }
        let next = (jobs.pop_front(), *stopping, alarms.iter().filter_map(|alarm| alarm.1).min());
        drop(guard);
        match next {
            (Some(job), ..) => job(),
            (_, true, _) => return,
            (.., Some(at)) => thread::park_timeout(at - now()),
            _ => thread::park(),
        }
    }
}

impl Reactor {
    pub fn alarm(&self, watcher: Weak<dyn Watcher>) -> io::Result<Box<dyn Alarm>> {
        let alarms = &mut self.desk.work.lock().unwrap().alarms;
        alarms.push((watcher, None));
        Ok(Box::new((self.desk.clone(), alarms.len() - 1)))
    }

    pub fn spawn_pty(&self, _: &Launch, watcher: Weak<dyn Watcher>) -> io::Result<Box<dyn Link>> {
        let program = Arc::new(Mutex::new(Program { output: editor::PROMPT.bytes().collect(), ..Program::default() }));
        PROGRAMS.with_borrow_mut(|programs| programs.push(Arc::clone(&program)));
        let (running, desk) = (Arc::clone(&program), self.desk.clone());
        let thread = thread::spawn(move || run(&running, &desk, &watcher)).thread;
        Ok(Box::new(MemoryLink { program, thread, desk: self.desk.clone() }))
    }

    pub fn shutdown(&self) {
        self.desk.change(|work| work.stopping = true);
        let thread = self.thread.lock().take();
        thread.map(JoinHandle::join);
    }
}

impl Alarm for (Desk, usize) {
    fn set(&self, at: Instant) {
        let due = self.0.work.lock().unwrap().alarms[self.1].1;
        if due.is_none_or(|due| at < due) {
            self.0.change(|work| work.alarms[self.1].1 = Some(at));
        }
    }
}

/// The program's own thread.
fn run(program: &Mutex<Program>, desk: &Desk, watcher: &Weak<dyn Watcher>) {
    loop {
        let mut guard = program.lock().unwrap();
        let Program { lines, editor, input, output, blocked, exited } = &mut *guard;
        if *exited {
            return;
        }
        output.extend(editor.feed(&Vec::from(std::mem::take(input)), |line| lines.push(line)).bytes());
        *exited = lines.last().is_some_and(|line| line == QUIT);
        let wake = Wake {
            readable: !output.is_empty(),
            writable: std::mem::take(blocked),
            status: *exited,
            ..Wake::default()
        };
        drop(guard);
        desk.wake(watcher, wake);
        if !wake.status {
            thread::park();
        }
    }
}

struct MemoryLink {
    program: Arc<Mutex<Program>>,
    thread: Thread,
    desk: Desk,
}

impl Link for MemoryLink {
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        let output = &mut self.program.lock().unwrap().output;
        output.make_contiguous();
        io::Read::read(output, buffer).unwrap()
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        /// Small, so that a long paste has to wait for room.
        const ROOM: usize = 24;
        let mut program = self.program.lock().unwrap();
        if program.exited {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let count = bytes.len().min(ROOM - program.input.len());
        program.input.extend(&bytes[..count]);
        program.blocked |= count == 0;
        drop(program);
        self.thread.unpark();
        if count == 0 { Err(io::ErrorKind::WouldBlock.into()) } else { Ok(count) }
    }

    fn resize(&mut self, _: Size) -> io::Result<()> {
        Ok(())
    }

    fn tty(&self) -> Tty {
        Tty::default()
    }

    fn unread_input(&self) -> Option<usize> {
        Some(self.program.lock().unwrap().input.len())
    }

    fn close_input(&mut self) {}

    fn interrupt(&mut self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.program.lock().unwrap().exited.then(ExitStatus::default)
    }

    fn pid(&self) -> Option<u32> {
        None
    }

    fn end(self: Box<Self>, _: Duration, done: Done) {
        self.program.lock().unwrap().exited = true;
        self.thread.unpark();
        self.desk.change(|work| work.jobs.push_back(Box::new(|| done(ExitStatus::default()))));
    }
}
