//! A host process is killed at every step of a keyed submission, and the next one retries.
//!
//! The doomed host is this binary again, running the same test with `HOST_DIRECTORY` set.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use ptyfence::transport::{Done, Health, Link, Tty};
use ptyfence::*;
use tempfile::TempDir;

use crate::common::*;
use crate::shell::*;

const KEY: &str = "request 1";

/// The doomed host's steps that are left before it stands still.
static STEPS_LEFT: AtomicUsize = AtomicUsize::new(usize::MAX);

fn step(name: &str) {
    if STEPS_LEFT.fetch_sub(1, Ordering::SeqCst) == 0 {
        stand_still(name);
    }
}

fn stand_still(name: &str) -> ! {
    println!("\nstopped: {name}");
    // Returns only if the test has gone without killing this process.
    drop(std::io::stdin().read(&mut [0]));
    std::process::exit(1)
}

/// A ledger or a link, with a step on each side of each write.
struct Stepping<T>(T);

impl Ledger for Stepping<SqliteLedger> {
    fn get(&self, key: &str) -> Result<Option<Record>, BoxError> {
        self.0.get(key)
    }
    fn put(&self, key: &str, record: &Record) -> Result<(), BoxError> {
        let phase = format!("{:?}", record.phase);
        let phase = phase.split('(').next().unwrap();
        step(&format!("before recording {phase}"));
        self.0.put(key, record).inspect(|()| step(&format!("after recording {phase}")))
    }
    fn writing(&self, runtime: RuntimeId) -> Result<Vec<String>, BoxError> {
        self.0.writing(runtime)
    }
    fn prune(&self, before: SystemTime) -> Result<(), BoxError> {
        self.0.prune(before)
    }
}

impl Link for Stepping<Box<dyn Link>> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let (what, part) = match bytes {
            b"\r" => ("Enter", bytes),
            // Cut in the middle of the text, with the paste open.
            [0x1b, b'[', b'2', b'0', b'0', b'~', ..] => ("half of the text", &bytes[..bytes.len() / 2]),
            _ => ("the text", bytes),
        };
        step(&format!("before {what}"));
        self.0.write(part).inspect(|_| step(&format!("after {what}")))
    }
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.0.read(buffer)
    }
    fn read_errors(&mut self, buffer: &mut [u8]) -> usize {
        self.0.read_errors(buffer)
    }
    fn resize(&mut self, size: Size) -> std::io::Result<()> {
        self.0.resize(size)
    }
    fn tty(&self) -> Tty {
        self.0.tty()
    }
    fn unread_input(&self) -> Option<usize> {
        self.0.unread_input()
    }
    fn close_input(&mut self) {
        self.0.close_input();
    }
    fn interrupt(&mut self) -> std::io::Result<()> {
        self.0.interrupt()
    }
    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.0.exit_status()
    }
    fn pid(&self) -> Option<u32> {
        self.0.pid()
    }
    fn health(&self) -> Health {
        self.0.health()
    }
    fn answers_queries(&self) -> bool {
        self.0.answers_queries()
    }
    fn end(self: Box<Self>, grace: Duration, done: Done) {
        self.0.end(grace, done);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Call {
    Submit,
    Stage,
}

impl Call {
    fn make(self, manager: &SessionManager, shell: &SessionHandle) -> Result<Receipt> {
        let submission = Submission::new(logs("turn")).idempotency_key(KEY);
        if self == Self::Submit {
            return manager.submit_guarded(shell, submission);
        }
        match manager.stage(shell, submission) {
            Err(Error::AlreadySubmitted { receipt, .. }) => Ok(*receipt),
            staged => manager.submit_staged(shell, &staged.inspect(|_| step("staged"))?),
        }
    }
}

fn ledger(directory: &Path) -> Result<SqliteLedger> {
    SqliteLedger::open(directory.join("ledger"))
}

fn host_directory() -> Option<PathBuf> {
    std::env::var_os("HOST_DIRECTORY").map(PathBuf::from)
}

fn be_the_doomed_host(directory: &Path, spec: SessionSpec, call: Call) -> ! {
    let builder = SessionManager::builder().ledger(Stepping(ledger(directory).unwrap()));
    let manager = builder.wrap_links(|link| Box::new(Stepping(link))).build();
    let shell = start(&manager, spec);
    std::fs::write(directory.join("pid"), manager.snapshot(&shell).unwrap().pid.unwrap_or(0).to_string()).unwrap();
    STEPS_LEFT.store(std::env::var("HOST_STEPS").unwrap().parse().unwrap(), Ordering::SeqCst);
    call.make(&manager, &shell).unwrap();
    stand_still("returned")
}

struct Host(Child);

impl Host {
    /// Runs the present test as a host, after the shell commands in `setup`, and gives the step where it stands still.
    fn run(directory: &Path, setup: &str, steps: usize) -> (Self, String) {
        let mut command = this_test_alone(setup);
        command.env("HOST_DIRECTORY", directory).env("HOST_STEPS", steps.to_string());
        let mut host = Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(host.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let step = lines.find_map(|line| line.strip_prefix("stopped: ").map(String::from));
        (host, step.expect("the host failed"))
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// Calls `recover` after each kill, with the step, and checks that the steps that matter were among them.
fn kill_at_every_step<T>(prepare: impl Fn(&Path) -> T, recover: impl Fn(&Path, &T, &str)) {
    let mut steps = Vec::<String>::new();
    while steps.last().is_none_or(|step| step != "returned") {
        let directory = TempDir::new().unwrap();
        let prepared = prepare(directory.path());
        let (host, step) = Host::run(directory.path(), "", steps.len());
        println!("killed {step}");
        assert_eq!(code(ledger(directory.path())), "LedgerFailed", "two processes have the ledger");
        if matches!(&*step, "after recording Accepted" | "returned") {
            // A shell whose terminal is hung up may drop a line that it has taken.
            eventually("the turn has run", || !log(directory.path()).is_empty());
        }
        drop(host);
        recover(directory.path(), &prepared, &step);
        steps.push(step);
    }
    let mut rest = steps.iter();
    for step in
        ["recording Writing", "half of the text", "the text", "recording Unknown", "Enter", "recording Accepted"]
    {
        let seen = ["before", "after"].map(|side| rest.any(|seen| *seen == format!("{side} {step}")));
        assert_eq!(seen, [true; 2], "{step} is missing or out of order in {steps:?}");
    }
}

/// Checks the ledger against the program's log, and retries until the turn is there once.
fn retry(directory: &Path, manager: &SessionManager, shell: &SessionHandle, call: Call) {
    let turns = || {
        // A turn that was just accepted may still be running.
        let mark = Submission::new(": all that went before is done").when_busy(WhenBusy::Wait);
        let mark = manager.submit_guarded(shell, mark).unwrap();
        manager.wait_turn(shell, mark.turn, PATIENCE).unwrap();
        let log = log(directory);
        assert!(log.iter().all(|line| line == "turn"), "{log:?}");
        log.len()
    };
    let (status, before) = (manager.key_status(KEY).unwrap(), turns());
    let retried = call.make(manager, shell);
    match status {
        KeyStatus::Accepted(first) => assert_eq!((before, retried.unwrap()), (1, first)),
        KeyStatus::NotSubmitted => assert_eq!((before, code(retried)), (0, "Ok")),
        status => {
            assert_eq!((status, code(retried), turns()), (KeyStatus::Unknown, "KeyInDoubt", before));
            if before == 0 {
                manager.allow_resend(KEY).unwrap();
                call.make(manager, shell).unwrap();
            }
        }
    }
    assert_eq!(turns(), 1);
}

fn on_a_pty(call: Call) {
    if let Some(directory) = host_directory() {
        be_the_doomed_host(&directory, bash(&directory), call);
    }
    kill_at_every_step(
        |_| (),
        |directory, (), _| {
            let pid = std::fs::read_to_string(directory.join("pid")).unwrap();
            let state = || Command::new("ps").args(["-o", "stat=", "-p", &pid]).output().expect("this needs ps").stdout;
            eventually("the shell has gone", || matches!(state().trim_ascii(), [] | [b'Z', ..]));
            let manager = SessionManager::builder().ledger(ledger(directory).unwrap()).build();
            retry(directory, &manager, &start(&manager, bash(directory)), call);
        },
    );
}

#[test]
fn a_submission_on_a_pty() {
    on_a_pty(Call::Submit);
}

#[test]
fn a_stage_on_a_pty() {
    on_a_pty(Call::Stage);
}

#[cfg(feature = "tmux")]
fn in_tmux(call: Call) {
    use crate::tmux::{Server, tmux_in};

    if let Some(directory) = host_directory() {
        be_the_doomed_host(&directory, bash(&directory).held_by(tmux_in(&directory)), call);
    }
    let is_stranded = std::cell::Cell::new(false);
    kill_at_every_step(Server::new, |directory, server, step| {
        let manager = SessionManager::builder().ledger(ledger(directory).unwrap()).build();
        let shell = server.adopt(&manager);
        if step == "after half of the text" || is_stranded.get() {
            assert_eq!(code(manager.write(&shell, Key::Enter)), "InputIsolationRequired");
            assert_eq!(code(manager.submit_guarded(&shell, logs("other"))), "InputIsolationRequired");
            assert_eq!(code(call.make(&manager, &shell)), "KeyInDoubt");
            assert!(log(directory).is_empty());
            manager.clear_composer(&shell, manager.snapshot(&shell).unwrap().fence).unwrap();
            is_stranded.set(step != "before Enter");
        }
        manager.wait_ready(&shell, PATIENCE).unwrap();
        retry(directory, &manager, &shell, call);
    });
}

#[cfg(feature = "tmux")]
#[test]
fn a_submission_in_tmux() {
    in_tmux(Call::Submit);
}

#[cfg(feature = "tmux")]
#[test]
fn a_stage_in_tmux() {
    in_tmux(Call::Stage);
}

#[cfg(feature = "tmux")]
#[test]
fn stranded_text_that_a_person_sends_while_no_host_runs_is_not_sent_again() {
    use crate::tmux::{Server, tmux_in};

    if let Some(directory) = host_directory() {
        be_the_doomed_host(&directory, bash(&directory).held_by(tmux_in(&directory)), Call::Submit);
    }
    let directory = TempDir::new().unwrap();
    let (directory, server) = (directory.path(), Server::new(directory.path()));
    assert_eq!(Host::run(directory, "", 6).1, "before recording Unknown");
    server.run(&["send-keys", "Enter"]);
    eventually("the person's turn has run", || log(directory) == ["turn"]);
    let manager = SessionManager::builder().ledger(ledger(directory).unwrap()).build();
    let shell = server.adopt(&manager);
    manager.wait_ready(&shell, PATIENCE).unwrap();
    retry(directory, &manager, &shell, Call::Submit);
}

#[test]
fn a_full_disk_fails_before_the_first_byte() {
    if let Some(directory) = host_directory() {
        let manager = SessionManager::builder().ledger(ledger(&directory).unwrap()).build();
        let shell = start(&manager, bash(&directory));
        for number in 0..1000 {
            let fence = manager.wait_ready(&shell, PATIENCE).unwrap().fence;
            let key = number.to_string();
            if let Err(error) = manager.submit_guarded(&shell, Submission::new(logs(&key)).idempotency_key(&key)) {
                assert_eq!((error.code(), error.delivery()), ("LedgerFailed", Delivery::NotWritten));
                assert_eq!(manager.snapshot(&shell).unwrap().fence, fence);
                stand_still(&key);
            }
        }
        panic!("the disk never filled");
    }
    let directory = TempDir::new().unwrap();
    // No file of the host's can grow past 24 KiB.
    let refused: usize = Host::run(directory.path(), "trap '' XFSZ; ulimit -f 24;", 0).1.parse().unwrap();
    assert!(refused > 0);
    assert_eq!(log(directory.path()).len(), refused);
    let manager = SessionManager::builder().ledger(ledger(directory.path()).unwrap()).build();
    let status = |number: usize| manager.key_status(&number.to_string()).unwrap();
    assert!((0..refused).all(|number| matches!(status(number), KeyStatus::Accepted(_))));
    assert_eq!(status(refused), KeyStatus::NotSubmitted);
}
