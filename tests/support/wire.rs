//! Sits between the manager and its real links, to see each write and to make writes fail.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use ptyfence::transport::{Done, Health, Link, Tty};
use ptyfence::{ExitStatus, ManagerBuilder, Size};

#[derive(Clone, Default)]
pub struct Wire(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// For each runtime, its writes.
    writes: Vec<Vec<Vec<u8>>>,
    allowance: Option<usize>,
    failures: usize,
    health: Option<Health>,
    pid: Option<u32>,
}

impl Wire {
    pub fn install(&self, builder: ManagerBuilder) -> ManagerBuilder {
        let wire = self.clone();
        builder.wrap_links(move |link| {
            let mut state = wire.0.lock();
            state.writes.push(Vec::new());
            Box::new(Tapped { link, wire: wire.clone(), runtime: state.writes.len() - 1 })
        })
    }

    /// The writes to the latest runtime.
    pub fn writes(&self) -> Vec<String> {
        self.0.lock().writes.last().into_iter().flatten().map(|bytes| String::from_utf8_lossy(bytes).into()).collect()
    }

    /// Every byte written to the latest runtime.
    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().writes.last().map(|writes| writes.concat()).unwrap_or_default()).into()
    }

    /// Lets so many more bytes through, and then fails every write until `mend`.
    pub fn fail_after(&self, bytes: usize) {
        self.0.lock().allowance = Some(bytes);
    }

    pub fn mend(&self) {
        self.0.lock().allowance = None;
    }

    /// How many writes were made to fail.
    pub fn failures(&self) -> usize {
        self.0.lock().failures
    }

    /// Makes the link report this health from its next look on, or its own again.
    pub fn set_health(&self, health: Option<Health>) {
        self.0.lock().health = health;
    }

    /// Makes every runtime report this pid. Signals still go to the real one.
    pub fn fake_pid(&self, pid: u32) {
        self.0.lock().pid = Some(pid);
    }
}

struct Tapped {
    link: Box<dyn Link>,
    wire: Wire,
    runtime: usize,
}

impl Link for Tapped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut state = self.wire.0.lock();
        if state.allowance == Some(0) {
            state.failures += 1;
            return Err(io::Error::other("injected fault"));
        }
        let count = self.link.write(&bytes[..bytes.len().min(state.allowance.unwrap_or(usize::MAX))])?;
        state.allowance = state.allowance.map(|left| left - count);
        state.writes[self.runtime].push(bytes[..count].to_vec());
        Ok(count)
    }
    fn pid(&self) -> Option<u32> {
        self.wire.0.lock().pid.or(self.link.pid())
    }
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.link.read(buffer)
    }
    fn read_errors(&mut self, buffer: &mut [u8]) -> usize {
        self.link.read_errors(buffer)
    }
    fn resize(&mut self, size: Size) -> io::Result<()> {
        self.link.resize(size)
    }
    fn tty(&self) -> Tty {
        self.link.tty()
    }
    fn has_reader(&self) -> Option<bool> {
        self.link.has_reader()
    }
    fn unread_input(&self) -> Option<usize> {
        self.link.unread_input()
    }
    fn close_input(&mut self) {
        self.link.close_input();
    }
    fn interrupt(&mut self) -> io::Result<()> {
        self.link.interrupt()
    }
    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.link.exit_status()
    }
    fn health(&self) -> Health {
        self.wire.0.lock().health.unwrap_or_else(|| self.link.health())
    }
    fn outlives_host(&self) -> bool {
        self.link.outlives_host()
    }
    fn answers_queries(&self) -> bool {
        self.link.answers_queries()
    }
    fn delays_text(&self) -> bool {
        self.link.delays_text()
    }
    fn end(self: Box<Self>, grace: Duration, done: Done) {
        self.link.end(grace, done);
    }
}
