//! Opens a pseudo-terminal, and asks the kernel about one.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, Winsize};

use crate::Size;
use crate::transport::{Tty, pty_size};

const CANONICAL_LIMIT: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };

/// Returns the master and the slave. `portable-pty`'s own writer would send a newline when dropped.
pub fn open(size: Size) -> io::Result<(OwnedFd, OwnedFd)> {
    let pair = portable_pty::native_pty_system().openpty(pty_size(size)).map_err(io::Error::other)?;
    let (master, path) = pair.master.as_raw_fd().zip(pair.master.tty_name()).ok_or(io::ErrorKind::NotFound)?;
    // SAFETY: `pair` keeps the descriptor open past this borrow.
    let master = unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?;
    let slave = open_slave(&path)?;
    let mut modes = termios::tcgetattr(&slave)?;
    modes.input_modes |= InputModes::IUTF8;
    termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
    Ok((master, slave))
}

pub fn open_slave(path: &Path) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(path, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?)
}

pub fn resize(master: &OwnedFd, size: Size) -> io::Result<()> {
    Ok(termios::tcsetwinsize(master, Winsize { ws_row: size.rows, ws_col: size.cols, ws_xpixel: 0, ws_ypixel: 0 })?)
}

pub fn describe(terminal: &OwnedFd, foreground: Option<u32>, leader: u32) -> Tty {
    let modes = termios::tcgetattr(terminal).ok().map(|modes| modes.local_modes);
    Tty {
        canonical_limit: modes.filter(|modes| modes.contains(LocalModes::ICANON)).map(|_| CANONICAL_LIMIT),
        echo: modes.map(|modes| modes.contains(LocalModes::ECHO)),
        foreground,
        leader_in_foreground: foreground.map(|group| group == leader),
    }
}

/// At least 1 while any input waits, though never more than the kernel's buffer. In canonical mode only whole lines
/// count.
pub fn unread_input(slave: &OwnedFd) -> Option<usize> {
    // Written bytes reach the line discipline a moment later, and a poll that finds nothing waits for them. A read
    // that has just emptied a full buffer asks for the rest only as it ends, which the first count waits for.
    for _ in 0..2 {
        let mut fds = [PollFd::new(slave, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut fds, Some(&Timespec::default()))).ok()?;
        let readable = fds[0].revents().contains(PollFlags::IN);
        let count = rustix::io::ioctl_fionread(slave).ok()? as usize;
        if readable || count > 0 {
            return Some(count.max(1));
        }
    }
    Some(0)
}
