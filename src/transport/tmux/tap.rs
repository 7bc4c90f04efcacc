//! The pipe that carries a pane's output to the host, and notes its modes while there is no host.

use std::collections::HashMap;
use std::ffi::{CString, OsStr};
use std::io::{self, Write as _};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use rustix::fs::{Mode, OFlags};

use super::control::{PATIENCE, quote, wait_for};
use super::server::Server;

/// Prints the token of the pane's present tap, if it has one.
pub const TOKEN_FORMAT: &str = "#{?pane_pipe,#{@ptyfence-token},}";

/// A FIFO that tmux has yet to write to.
pub struct Tap {
    fifo: OwnedFd,
    /// Replaces any earlier tap of the pane. The new one gets exactly the output that comes after it.
    pub commands: String,
}

impl Tap {
    pub fn new(server: &Server, pane: &str) -> io::Result<Self> {
        let path = server.file("fifo");
        server.remove("fifo");
        let name = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the path is a C string that outlives the call.
        if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let fifo = rustix::fs::open(&path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
        let token = format!("t{:x}", crate::ids::random().map_err(io::Error::other)?);
        let modes = server.file("modes");
        let script = script_with(include_bytes!("tap.sh"), &[path.as_os_str(), modes.as_os_str(), token.as_ref()]);
        // The script goes by way of an option, because tmux does not expand an option's value as a format.
        let commands = format!(
            "set-option -p -t {pane} @ptyfence-tap {script} ; set-option -p -t {pane} @ptyfence-token {token} ; \
             pipe-pane -t {pane} '#{{@ptyfence-tap}}'"
        );
        Ok(Self { fifo, commands })
    }

    /// Blocks until the script has the FIFO open. Until then, reading it would look like its end.
    pub fn opened(self) -> io::Result<OwnedFd> {
        wait_for(&mut [PollFd::new(&self.fifo, PollFlags::IN)], Instant::now() + 2 * PATIENCE)?;
        rustix::io::read(&self.fifo, &mut [0])?;
        Ok(self.fifo)
    }
}

/// A shell script and its arguments, as one argument for tmux.
pub fn script_with(script: &[u8], arguments: &[&OsStr]) -> String {
    let words: Vec<_> = arguments.iter().map(|argument| shell_word(argument.as_bytes())).collect();
    quote([b"set -- ", &*words.join(&b' '), b"\n", script].concat())
}

fn shell_word(word: &[u8]) -> Vec<u8> {
    [b"'", &*word.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..]), b"'"].concat()
}

/// The last value of each note that the taps have made: the modes, `unmoved`, `prompt` and `marks` of `tap.sh`.
#[derive(Default)]
pub struct Noted(HashMap<String, u8>);

impl Noted {
    /// Blocks until the tap that `token` names, which has been closed, has written its part.
    pub fn read(server: &Server, token: &str) -> Self {
        let deadline = Instant::now() + PATIENCE;
        let notes = loop {
            let notes = std::fs::read_to_string(server.file("modes")).unwrap_or_default();
            if notes.contains(token) {
                break notes;
            }
            if Instant::now() > deadline {
                // The last tap's notes are missing, so those of earlier taps may no longer be true.
                return Self::default();
            }
            std::thread::sleep(Duration::from_millis(2));
        };
        let mut modes = HashMap::new();
        for line in notes.lines() {
            match line.split_once(' ') {
                Some((mode, value)) => drop(modes.insert(mode.into(), value.parse().unwrap_or(0))),
                None if line == "reset" => modes.clear(),
                None => {}
            }
        }
        Self(modes)
    }

    /// Drops all notes so far, for later hosts too.
    pub fn reset(server: &Server) -> io::Result<Self> {
        std::fs::OpenOptions::new().append(true).open(server.file("modes"))?.write_all(b"reset\n")?;
        Ok(Self::default())
    }

    /// 0 if no tap has made that note, as the tap of an earlier release makes none of `prompt` and `marks`.
    pub fn get(&self, mode: &str) -> u8 {
        self.0.get(mode).copied().unwrap_or(0)
    }
}
