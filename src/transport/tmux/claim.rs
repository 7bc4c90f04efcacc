//! One host's sole use of a session, and the files beside the socket that go with it.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::Tmux;
use crate::{Digest, SessionId};

/// A lock that dies with the host.
pub struct Claim {
    lock: File,
    socket: PathBuf,
    /// The session's name in tmux, which would read or change much of an arbitrary one.
    pub name: String,
}

impl Claim {
    /// `None` if another has it.
    pub fn take(tmux: &Tmux, session: &SessionId) -> io::Result<Option<Self>> {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let hint: String = session.as_str().chars().take(32).map(plain).collect();
        let name = format!("{hint}_{:.16}", Digest::of(session.as_str()).to_string());
        let path = beside(&tmux.socket, &name, "lock");
        loop {
            let lock = private_file(&path)?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                other => other?,
            }
            // Otherwise its last owner removed the file before letting go.
            if lock.metadata()?.nlink() > 0 {
                return Ok(Some(Self { lock, socket: tmux.socket.clone(), name }));
            }
        }
    }

    pub fn file(&self, kind: &str) -> PathBuf {
        beside(&self.socket, &self.name, kind)
    }

    /// For a session that is no more.
    pub fn forget_modes(&self) {
        let _ = std::fs::remove_file(self.file("modes"));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        for kind in ["fifo", "lock"] {
            let _ = std::fs::remove_file(self.file(kind));
        }
        // Closing is not enough while a forked child has a copy.
        let _ = self.lock.unlock();
    }
}

fn beside(socket: &Path, name: &str, kind: &str) -> PathBuf {
    socket.with_added_extension(format!("{name}.{kind}"))
}

fn private_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).mode(0o600).open(path)
}
