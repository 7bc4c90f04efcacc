//! A socket that only this user can open. Each connection gets one line for each line that it sends, in order.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use ptyfence::BoxError;
use rustix::fs::Mode;
use tempfile::TempDir;

use crate::requests::{Service, refusal};
use crate::session::End;

/// The longest prompt, with room for JSON's escapes.
const LONGEST_LINE: u64 = 8 << 20;

/// Removes the socket's file when it is dropped.
pub struct Socket {
    path: PathBuf,
    inode: u64,
    _folder: Option<TempDir>,
}

impl Socket {
    /// Call it before any thread starts, as it changes the process's umask for a moment.
    pub fn bind(path: Option<&Path>) -> Result<(Self, UnixListener), BoxError> {
        let (path, _folder) = match path {
            Some(path) => (std::path::absolute(path)?, None),
            None => {
                let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir()?;
                (folder.path().join("socket"), Some(folder))
            }
        };
        let is_socket = fs::symlink_metadata(&path).is_ok_and(|file| file.file_type().is_socket());
        if is_socket && UnixStream::connect(&path).is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
        {
            // A `wrap` that was killed has left it.
            fs::remove_file(&path)?;
        }
        let umask = rustix::process::umask(Mode::from_raw_mode(0o177));
        let listener = UnixListener::bind(&path);
        rustix::process::umask(umask);
        let listener = listener.map_err(|error| format!("no socket can be made at {}: {error}", path.display()))?;
        Ok((Self { inode: fs::symlink_metadata(&path)?.ino(), path, _folder }, listener))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // Another `wrap` may have the path by now.
        if fs::symlink_metadata(&self.path).is_ok_and(|file| file.ino() == self.inode) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

pub struct Clients {
    service: Service,
    count: Mutex<usize>,
    left: Condvar,
}

impl Clients {
    pub fn new(service: Service) -> Arc<Self> {
        Arc::new(Self { service, count: Mutex::new(0), left: Condvar::new() })
    }

    /// Never returns: a script that uses up the descriptors must not end the person's program.
    pub fn serve(self: &Arc<Self>, listener: &UnixListener) -> End {
        loop {
            let clients = Arc::clone(self);
            let start = |(client, _)| std::thread::Builder::new().spawn(move || clients.count_and_attend(&client));
            if listener.accept().and_then(start).is_err() {
                std::thread::sleep(Duration::from_millis(100));
            }
        }
    }

    pub fn wait_until_gone(&self, timeout: Duration) {
        self.left.wait_while_for(&mut self.count.lock(), |count| *count > 0, timeout);
    }

    fn count_and_attend(&self, client: &UnixStream) {
        *self.count.lock() += 1;
        // It fails only if the script has gone.
        let _ = attend(client, &self.service);
        *self.count.lock() -= 1;
        self.left.notify_all();
    }
}

fn attend(mut client: &UnixStream, service: &Service) -> io::Result<()> {
    let mut lines = BufReader::new(client);
    loop {
        let mut line = Vec::new();
        let response = match lines.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(()),
            LONGEST_LINE if !line.ends_with(b"\n") => {
                lines.skip_until(b'\n')?;
                refusal("TooLarge", "the line has more than 8 MiB")
            }
            _ if line.trim_ascii().is_empty() => continue,
            _ => service.respond(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line)),
        };
        client.write_all(format!("{response}\n").as_bytes())?;
    }
}
