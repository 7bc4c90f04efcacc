//! How a host gets the socket that tmux gives only to `tap.sh`.
//!
//! A tmux client passes its standard input to whatever it takes for its server, so the script runs one against the host.

use std::fs::Permissions;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags};
use rustix::io::FdFlags;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

use super::control::{PATIENCE, wait_for};

pub struct Handoff {
    listener: UnixListener,
    address: PathBuf,
}

impl Handoff {
    pub fn listen(address: PathBuf) -> io::Result<Self> {
        let _ = std::fs::remove_file(&address);
        let handoff = Self { listener: UnixListener::bind(&address)?, address };
        std::fs::set_permissions(&handoff.address, Permissions::from_mode(0o600))?;
        Ok(handoff)
    }

    /// Blocks until the script has passed the socket.
    pub fn receive(self) -> io::Result<OwnedFd> {
        let deadline = Instant::now() + 2 * PATIENCE;
        wait_for(&mut [PollFd::new(&self.listener, PollFlags::IN)], deadline)?;
        let (client, _) = self.listener.accept()?;
        let (mut bytes, mut space) = ([0; 4096], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))]);
        loop {
            wait_for(&mut [PollFd::new(&client, PollFlags::IN)], deadline)?;
            let mut passed = RecvAncillaryBuffer::new(&mut space);
            let count = recvmsg(&client, &mut [IoSliceMut::new(&mut bytes)], &mut passed, RecvFlags::empty())?.bytes;
            if let Some(RecvAncillaryMessage::ScmRights(mut fds)) = passed.drain().next()
                && let Some(socket) = fds.next()
            {
                rustix::io::fcntl_setfd(&socket, FdFlags::CLOEXEC)?;
                return Ok(socket);
            }
            if count == 0 {
                return Err(io::Error::other("tmux did not hand over the pane's output"));
            }
        }
    }
}

impl Drop for Handoff {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.address);
    }
}
