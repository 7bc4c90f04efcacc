//! The output that tmux keeps for a tap that is behind, as after a host that had stopped reading.
//!
//! tmux drops it when the tap is replaced, and any mode or mark in it would never be noted. tmux does not say how much
//! it has, but it keeps the tap's socket full for as long as it has any.

use std::io;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};

use super::control::Control;
use super::handoff::Handoff;
use super::server::Server;
use crate::transport::unix::pipe;

/// One read of a pane, which a tap that keeps up may have before it at any time.
const SLACK: u64 = 4096;
/// The tap can empty its socket while tmux is not running, so one look proves nothing.
const LOOKS: usize = 32;
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Blocks while the last host's tap is behind. Returns whether it still is.
pub fn outlasts_wait(control: &mut Control, server: &Server) -> io::Result<bool> {
    let Some(socket) = borrow_socket(server)? else { return Ok(false) };
    let (deadline, mut clear_looks) = (Instant::now() + LONGEST_WAIT, 0);
    while clear_looks < LOOKS && Instant::now() < deadline {
        // By the time that tmux answers, it has had a turn at filling the socket.
        control.run("")?;
        clear_looks += 1;
        if rustix::io::ioctl_fionread(&socket)? > SLACK {
            clear_looks = 0;
            std::thread::sleep(Duration::from_millis(2));
        }
    }
    Ok(clear_looks < LOOKS)
}

/// `None` if the tap has ended, does not answer, or is an earlier release's.
fn borrow_socket(server: &Server) -> io::Result<Option<OwnedFd>> {
    let handoff = Handoff::listen(server.file("last"))?;
    let requests =
        rustix::fs::open(server.file("next"), OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
    Ok(requests.and_then(|fifo| pipe::write(&fifo, b"\n")).ok().and_then(|_| handoff.receive().ok()))
}
