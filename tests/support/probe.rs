//! A watcher that stands in for a session.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::io;
use std::path::Path;
use std::sync::{Arc, Weak, mpsc};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use ptyfence::transport::{Launch, Link, Reactor, Wake, Watcher};
use ptyfence::{ExitStatus, Size};

pub const PATIENCE: Duration = Duration::from_secs(60);
/// A grace that no test waits out.
pub const LONG: Duration = Duration::from_secs(600);

pub fn bash(script: &str, cwd: &Path) -> Launch {
    Launch {
        program: "bash".into(),
        args: vec!["--norc".into(), "-c".into(), script.into()],
        env: vec![("PATH".into(), std::env::var_os("PATH").unwrap()), ("TERM".into(), "xterm-256color".into())],
        cwd: cwd.into(),
        size: Size::new(100, 30),
    }
}

pub fn script(script: &str) -> Launch {
    bash(script, &std::env::temp_dir())
}

#[derive(Default)]
pub struct Seen {
    pub link: Option<Box<dyn Link>>,
    pub output: Vec<u8>,
    pub exit: Option<ExitStatus>,
    pub wakes: usize,
    pub writable: usize,
    pub timers: usize,
    /// The latest wake, and the last one for a timer.
    pub last: Wake,
    pub last_timer: Wake,
    /// How many more wakes panic.
    pub panics: usize,
}

impl Seen {
    pub fn link(&mut self) -> &mut dyn Link {
        self.link.as_deref_mut().unwrap()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).into_owned()
    }
}

#[derive(Default)]
pub struct Probe {
    pub seen: Mutex<Seen>,
    changed: Condvar,
}

impl Watcher for Probe {
    fn wake(&self, wake: Wake) {
        let seen = &mut *self.seen.lock();
        seen.wakes += 1;
        if seen.panics > 0 {
            seen.panics -= 1;
            panic!("on purpose");
        }
        seen.writable += usize::from(wake.writable);
        seen.timers += usize::from(wake.timer);
        (seen.last, seen.last_timer) = (wake, if wake.timer { wake } else { seen.last_timer });
        if let Some(link) = &mut seen.link {
            let mut slice = [0; 1024];
            let exit = if wake.status { link.exit_status() } else { None };
            // One slice for each wake, but everything before an exit.
            while wake.readable || exit.is_some() {
                let count = match link.read(&mut slice) {
                    0 => link.read_errors(&mut slice),
                    count => count,
                };
                seen.output.extend(&slice[..count]);
                if count == 0 || exit.is_none() {
                    break;
                }
            }
            seen.exit = seen.exit.or(exit);
        }
        self.changed.notify_all();
    }
}

impl Probe {
    pub fn watcher(self: &Arc<Self>) -> Weak<dyn Watcher> {
        Arc::<Self>::downgrade(self)
    }

    pub fn start<E>(spawn: impl FnOnce(Weak<dyn Watcher>) -> Result<Box<dyn Link>, E>) -> Result<Arc<Self>, E> {
        let probe = Arc::new(Self::default());
        let mut seen = probe.seen.lock();
        seen.link = Some(spawn(probe.watcher())?);
        drop(seen);
        Ok(probe)
    }

    pub fn pty(reactor: &Reactor, launch: &Launch) -> Arc<Self> {
        Self::start(|watcher| reactor.spawn_pty(launch, watcher)).unwrap()
    }

    pub fn pipes(reactor: &Reactor, launch: &Launch) -> Arc<Self> {
        Self::start(|watcher| reactor.spawn_pipes(launch, watcher)).unwrap()
    }

    pub fn link<T>(&self, call: impl FnOnce(&mut dyn Link) -> T) -> T {
        call(self.seen.lock().link())
    }

    #[track_caller]
    pub fn until(&self, mut holds: impl FnMut(&mut Seen) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        let mut seen = self.seen.lock();
        while !holds(&mut seen) {
            let late = self.changed.wait_until(&mut seen, deadline).timed_out();
            assert!(!late, "no such wake; the output is {:?}", seen.text());
        }
    }

    #[track_caller]
    pub fn expect(&self, text: &str) -> String {
        self.until(|seen| seen.text().contains(text));
        self.seen.lock().text()
    }

    #[track_caller]
    pub fn exit(&self) -> ExitStatus {
        self.until(|seen| seen.exit.is_some());
        self.seen.lock().exit.unwrap()
    }

    /// Writes all of `bytes`, and returns how often that had to wait.
    pub fn send(&self, bytes: impl AsRef<[u8]>) -> usize {
        let (mut rest, mut waits) = (bytes.as_ref(), 0);
        while !rest.is_empty() {
            let mut seen = self.seen.lock();
            match seen.link().write(rest) {
                Ok(count) => rest = &rest[count..],
                Err(error) => {
                    assert_eq!(error.kind(), io::ErrorKind::WouldBlock);
                    let before = seen.writable;
                    drop(seen);
                    self.until(|seen| seen.writable > before);
                    waits += 1;
                }
            }
        }
        waits
    }

    pub fn take(&self) -> Box<dyn Link> {
        self.seen.lock().link.take().unwrap()
    }

    pub fn begin_end(&self, grace: Duration) -> mpsc::Receiver<ExitStatus> {
        let (sender, receiver) = mpsc::channel();
        self.take().end(grace, Box::new(move |status| sender.send(status).unwrap_or_default()));
        receiver
    }

    #[track_caller]
    pub fn end(&self, grace: Duration) -> ExitStatus {
        self.begin_end(grace).recv_timeout(PATIENCE).unwrap()
    }
}

/// For what gives no event.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never held");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A zombie exists too.
pub fn exists(pid: u32) -> bool {
    rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap()).is_ok()
}

/// For an orphan, whose zombie is not ours to reap.
pub fn runs(pid: u32) -> bool {
    let zombie = std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    exists(pid) && !zombie
}

/// The number that the program printed as `<123>`.
pub fn printed_pid(probe: &Probe) -> u32 {
    probe.expect(">").split(['<', '>']).nth(1).unwrap().parse().unwrap()
}

/// Ignores SIGHUP, and runs what was typed at a newline or when its terminal closes, as a line editor may.
pub fn stubborn_shell(cwd: &Path) -> Launch {
    bash(r#"trap '' HUP; stty -icanon; printf 'ready$ '; eval "$(head -n 1)""#, cwd)
}
