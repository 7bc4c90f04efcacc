//! One host's sole use of a session.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;

use super::server::Server;

/// A lock that dies with the host.
pub struct Claim {
    lock: File,
    pub server: Server,
}

impl Claim {
    /// `None` if another has it.
    pub fn take(server: Server) -> io::Result<Option<Self>> {
        while let Some(lock) = server.try_lock("lock")? {
            // A file with no links was removed by its last owner, so a lock on it keeps nobody out.
            if lock.metadata()?.nlink() > 0 {
                return Ok(Some(Self { lock, server }));
            }
        }
        Ok(None)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.server.remove_tap();
        self.server.remove("lock");
        // Closing the file would not release the lock while a forked child has a copy.
        let _ = self.lock.unlock();
    }
}
