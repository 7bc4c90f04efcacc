//! One runtime of a program, driven in each of the three ways.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ptyfence::{Delivery, SessionHandle, SessionManager, Size, Submission, WhenBusy};

use super::judge::Claim;
use crate::kit::bare::Bare;
use crate::kit::program::Program;
use crate::kit::tmux::Tmux;
use crate::kit::{PATIENCE, paste};

pub enum Way {
    Guarded(SessionManager),
    Sleeping,
    Tmux(Arc<Tmux>),
}

impl Way {
    pub fn start(&self, program: &Program) -> Arc<dyn Terminal> {
        match self {
            Self::Guarded(manager) => Guarded::ready(manager, manager.spawn(program.spec()).unwrap()),
            Self::Sleeping => Sleeping::start(program),
            Self::Tmux(tmux) => Arc::new(Pane(Arc::clone(tmux), tmux.spawn(program))),
        }
    }
}

pub trait Terminal: Send + Sync {
    /// Whether the keys were acknowledged.
    fn keys(&self, keys: &str) -> bool;
    fn submit(&self, text: &str) -> Claim;
    fn resize(&self, cols: u16, rows: u16);
    /// Ends this runtime, and returns the next once it shows its prompt.
    fn restart(&self, program: &Program) -> Arc<dyn Terminal>;
}

struct Guarded(SessionManager, SessionHandle);

impl Guarded {
    fn ready(manager: &SessionManager, session: SessionHandle) -> Arc<dyn Terminal> {
        manager.wait_ready(&session, PATIENCE).unwrap();
        Arc::new(Self(manager.clone(), session))
    }
}

impl Terminal for Guarded {
    fn keys(&self, keys: &str) -> bool {
        match self.0.write(&self.1, keys) {
            Err(error) if !["StaleRuntime", "Exited"].contains(&error.code()) => {
                panic!("a key was refused: {error}\n{}", *self.0.snapshot(&self.1).unwrap().screen)
            }
            result => result.is_ok(),
        }
    }

    fn submit(&self, text: &str) -> Claim {
        match self.0.submit_guarded(&self.1, Submission::new(text).when_busy(WhenBusy::Wait)) {
            Ok(_) => Claim::Delivered,
            Err(error) if error.delivery() == Delivery::Unknown => Claim::Unknown,
            Err(error) => {
                if let Err(ptyfence::Error::TimedOut { snapshot, .. }) = self.0.wait_ready(&self.1, PATIENCE) {
                    panic!(
                        "never ready again after: {error}\n{snapshot:?}\n{}",
                        *self.0.snapshot(&self.1).unwrap().screen
                    );
                }
                Claim::Refused
            }
        }
    }

    fn resize(&self, cols: u16, rows: u16) {
        self.0.resize(&self.1, Size::new(cols, rows)).unwrap();
    }

    fn restart(&self, _: &Program) -> Arc<dyn Terminal> {
        Self::ready(&self.0, self.0.restart(&self.1).unwrap())
    }
}

struct Sleeping(Mutex<Bare>);

impl Sleeping {
    fn start(program: &Program) -> Arc<dyn Terminal> {
        let bare = Bare::start(program);
        let output = bare.output();
        std::thread::spawn(move || output.iter().count());
        Arc::new(Self(Mutex::new(bare)))
    }
}

fn claim(sent: bool) -> Claim {
    if sent { Claim::Delivered } else { Claim::Unknown }
}

impl Terminal for Sleeping {
    fn keys(&self, keys: &str) -> bool {
        self.0.lock().unwrap().writer.write_all(keys.as_bytes()).is_ok()
    }

    fn submit(&self, text: &str) -> Claim {
        let written = self.keys(&paste(text));
        std::thread::sleep(Duration::from_millis(20));
        claim(written && self.keys("\r"))
    }

    fn resize(&self, cols: u16, rows: u16) {
        self.0.lock().unwrap().resize(cols, rows);
    }

    fn restart(&self, program: &Program) -> Arc<dyn Terminal> {
        self.0.lock().unwrap().end();
        Self::start(program)
    }
}

struct Pane(Arc<Tmux>, String);

impl Terminal for Pane {
    fn keys(&self, keys: &str) -> bool {
        self.0.run(&["send-keys", "-t", &self.1, "-l", keys]).is_some()
    }

    /// In one command, which leaves a typist no gap.
    fn submit(&self, text: &str) -> Claim {
        claim(self.keys(&format!("{text}\r")))
    }

    fn resize(&self, cols: u16, rows: u16) {
        self.0.run(&["resize-window", "-t", &self.1, "-x", &cols.to_string(), "-y", &rows.to_string()]).unwrap();
    }

    fn restart(&self, program: &Program) -> Arc<dyn Terminal> {
        self.0.run(&["kill-pane", "-t", &self.1]).unwrap();
        Way::Tmux(Arc::clone(&self.0)).start(program)
    }
}
