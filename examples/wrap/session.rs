//! Starts the program and the threads around it, and ends them all when one ends.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use ptyfence::{BoxError, SessionManager, SessionSpec};
use signal_hook::consts::*;
use signal_hook::iterator::Signals;

use crate::requests::{Allowed, Service};
use crate::socket::{Clients, Socket};
use crate::terminal::{self, RawMode};
use crate::{Options, options, relay};

const ENDING_SIGNALS: [i32; 11] =
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF];
/// How long scripts that are connected have to ask how their turns ended.
const LAST_REQUESTS: Duration = Duration::from_secs(1);

/// Why `wrap` ends: its exit status, or an error.
pub type End = Result<u8, BoxError>;

fn start(ends: &Sender<End>, work: impl FnOnce() -> End + Send + 'static) -> std::io::Result<()> {
    let ends = ends.clone();
    let run =
        move || ends.send(catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("a thread panicked".into())));
    std::thread::Builder::new().spawn(run).map(drop)
}

/// The program runs as the same user, so it inherits no variable that names the socket.
fn spec(options: &Options, socket: &Path) -> Result<SessionSpec, BoxError> {
    let names: Vec<_> =
        [socket].into_iter().chain(options.socket.as_deref()).map(|it| it.as_os_str().as_bytes()).collect();
    let names_it = |value: &OsStr| {
        let mut words = value.as_bytes().split(|byte| b" =:,;'\"".contains(byte));
        words.any(|word| names.contains(&word)) || value.as_bytes().windows(names[0].len()).any(|part| part == names[0])
    };
    let mut spec = SessionSpec::new(&options.command[0]).args(&options.command[1..]).size(terminal::size()?);
    for (name, _) in std::env::vars_os().filter(|(_, value)| names_it(value)) {
        spec = spec.env_remove(name);
    }
    Ok(match &options.profile {
        Some(name) => spec.profile(options::profile(name)?),
        None => spec,
    })
}

pub fn run(options: &Options) -> End {
    terminal::check()?;
    // A stop would leave the terminal raw, so SIGTSTP is caught too. Ctrl-Z goes to the program.
    let mut signals = Signals::new(ENDING_SIGNALS.into_iter().chain([SIGWINCH, SIGTSTP]))?;
    let (socket, listener) = Socket::bind(options.socket.as_deref())?;
    let manager = SessionManager::new();
    let program = manager.spawn(spec(options, socket.path())?)?;
    let events = manager.subscribe(&program)?;
    eprintln!("wrap: the socket is {}", socket.path().display());
    let _raw_mode = RawMode::enter()?;

    let allowed = Allowed { answers: options.allow_answers, commands: options.allow_commands };
    let clients = Clients::new(Service::new(manager.clone(), program.clone(), allowed));
    let ((ends, ended), (showing, shown)) = (mpsc::channel(), mpsc::channel::<()>());
    start(&ends, move || relay::show(events).inspect(move |_| drop(showing)))?;
    let served = Arc::clone(&clients);
    start(&ends, move || served.serve(&listener))?;
    let (typist, handle) = (manager.clone(), program.clone());
    start(&ends, move || relay::pass_keys(&typist, &handle))?;
    let (resizer, handle) = (manager.clone(), program.clone());
    start(&ends, move || {
        for signal in signals.forever() {
            if ENDING_SIGNALS.contains(&signal) {
                return Ok(128 + signal as u8);
            }
            // It fails only once the program has ended.
            let _ = resizer.resize(&handle, terminal::size()?);
        }
        Err("signals can no longer be read".into())
    })?;

    let end = ended.recv()?;
    manager.stop(&program)?;
    clients.wait_until_gone(LAST_REQUESTS);
    manager.shutdown()?;
    let _ = shown.recv_timeout(terminal::PATIENCE);
    end
}
