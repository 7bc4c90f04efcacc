//! The socket to which `pipe-pane` copies a pane's output. The host reads it, and `tap.sh` does while there is no host.

use std::ffi::{CString, OsStr};
use std::fs::{DirBuilder, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;

use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

use super::control::quote;
use super::handoff::Handoff;
use super::notes::{Notebook, Noted};
use super::server::Server;
use super::watchdog;

/// Prints the token of the pane's present tap, if it has one.
pub const TOKEN_FORMAT: &str = "#{?pane_pipe,#{@ptyfence-token},}";

/// A tap that tmux has yet to start.
pub struct Offer {
    server: Server,
    presence: File,
    handoff: Handoff,
    /// Replaces any earlier tap of the pane. The new one gets exactly the output that comes after it.
    pub commands: String,
}

pub struct Tap {
    pub socket: Arc<OwnedFd>,
    /// A FIFO. The script takes over once this is closed, or the watchdog writes to it.
    presence: File,
    notebook: Notebook,
}

impl Offer {
    pub fn new(server: &Server, pane: &str) -> io::Result<Self> {
        let [folder, address, modes, next, last] =
            ["fifos", "tap", "modes", "next", "last"].map(|kind| server.file(kind));
        server.remove_tap();
        server.remove("next");
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let token = format!("t{:x}", crate::ids::random().map_err(io::Error::other)?);
        // The watchdog of an earlier tap may still be running, so no two FIFOs have one path.
        let fifo = folder.join(&token);
        make_fifo(&fifo)?;
        make_fifo(&next)?;
        let (presence, handoff) =
            (File::options().read(true).write(true).open(&fifo)?, Handoff::listen(address.clone())?);
        let arguments = [&*fifo, &modes, token.as_ref(), &server.program, &address, &next, &last].map(Path::as_os_str);
        let script = script_with(include_bytes!("tap.sh"), &arguments);
        // The script goes by way of an option, because tmux does not expand an option's value as a format.
        let commands = format!(
            "set-option -p -t {pane} @ptyfence-tap {script} ; set-option -p -t {pane} @ptyfence-token {token} ; \
             {} ; pipe-pane -t {pane} '#{{@ptyfence-tap}}'",
            watchdog::install(&fifo, pane)
        );
        Ok(Self { server: server.clone(), presence, handoff, commands })
    }

    /// Blocks until the script has handed the socket over. `noted` holds for the output before the tap's.
    pub fn accept(self, noted: Noted) -> io::Result<Tap> {
        let notebook = Notebook::open(&self.server, noted)?;
        Ok(Tap { socket: Arc::new(self.handoff.receive()?), presence: self.presence, notebook })
    }
}

impl Tap {
    /// Reads without blocking. `None` at the end of the output, or at a gap in it.
    pub fn read(&mut self, buffer: &mut [u8]) -> Option<usize> {
        // Output stays in the socket until it is noted, so the script gets whatever a host that is killed has not noted.
        match recv(&self.socket, &mut *buffer, RecvFlags::DONTWAIT | RecvFlags::PEEK) {
            _ if self.has_discarded() => None,
            Err(Errno::AGAIN | Errno::INTR) => Some(0),
            Ok((0, _)) | Err(_) => None,
            Ok((count, _)) => {
                self.notebook.note(&buffer[..count]);
                let taken = recv(&self.socket, &mut buffer[..count], RecvFlags::DONTWAIT).ok()?.0;
                (taken == count && !self.has_discarded()).then_some(count)
            }
        }
    }

    /// Whether the watchdog has had the script take over. If not, all reads before this call were whole.
    pub fn has_discarded(&self) -> bool {
        self.presence.metadata().is_ok_and(|fifo| fifo.permissions().mode() & 0o100 != 0)
    }
}

fn make_fifo(path: &Path) -> io::Result<()> {
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the path is a C string that outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// A shell script and its arguments, as one argument for tmux.
pub fn script_with(script: &[u8], arguments: &[&OsStr]) -> String {
    let words: Vec<_> = arguments.iter().map(|argument| shell_word(argument.as_bytes())).collect();
    quote([b"set -- ", &*words.join(&b' '), b"\n", script].concat())
}

fn shell_word(word: &[u8]) -> Vec<u8> {
    [b"'", &*word.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..]), b"'"].concat()
}
