//! Opens a pseudo-terminal, and asks the kernel about one.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::pty;
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, Termios, Winsize};

use crate::Size;
use crate::transport::{IS_LINUX, Tty};

const OPEN_FLAGS: OFlags = OFlags::RDWR.union(OFlags::NOCTTY).union(OFlags::CLOEXEC);
const CANONICAL_LIMIT: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };

/// Returns the master and the slave. Fails with `QuotaExceeded` if the system has no terminal left.
pub fn open(size: Size) -> io::Result<(OwnedFd, OwnedFd)> {
    let master = match pty::openpt(pty::OpenptFlags::from_bits_retain(OPEN_FLAGS.bits())) {
        // Systems differ in which of these means that every terminal is in use.
        Err(Errno::NOSPC | Errno::NXIO | Errno::AGAIN) => {
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, "no pseudo-terminal is free"));
        }
        master => master?,
    };
    pty::grantpt(&master)?;
    pty::unlockpt(&master)?;
    let slave = rustix::fs::open(pty::ptsname(&master, Vec::new())?, OPEN_FLAGS, Mode::empty())?;
    resize(&master, size)?;
    let mut modes = termios::tcgetattr(&slave)?;
    modes.input_modes |= InputModes::IUTF8;
    termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
    Ok((master, slave))
}

#[cfg(feature = "tmux")]
pub fn open_slave(path: &std::path::Path) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(path, OPEN_FLAGS, Mode::empty())?)
}

pub fn resize(master: &OwnedFd, size: Size) -> io::Result<()> {
    Ok(termios::tcsetwinsize(master, Winsize { ws_row: size.rows, ws_col: size.cols, ws_xpixel: 0, ws_ypixel: 0 })?)
}

pub fn describe(terminal: &OwnedFd, foreground: Option<u32>, leader: u32) -> Tty {
    let settings = termios::tcgetattr(terminal).ok();
    let modes = settings.as_ref().map(|settings| settings.local_modes);
    Tty {
        canonical_limit: modes.filter(|modes| modes.contains(LocalModes::ICANON)).map(|_| CANONICAL_LIMIT),
        echo: modes.map(|modes| modes.contains(LocalModes::ECHO)),
        foreground,
        leader_in_foreground: foreground.map(|group| group == leader),
        has_editor_modes: settings.as_ref().is_some_and(has_editor_modes),
        has_reader: None,
    }
}

/// An editor takes each key unechoed, leaves Ctrl-C a signal, and can tell CR from LF. zsh has the two swapped for that.
fn has_editor_modes(settings: &Termios) -> bool {
    let tells_cr_from_lf =
        !settings.input_modes.contains(InputModes::ICRNL) || settings.input_modes.contains(InputModes::INLCR);
    tells_cr_from_lf
        && settings.local_modes.contains(LocalModes::ISIG)
        && !settings.local_modes.intersects(LocalModes::ICANON | LocalModes::ECHO)
}

/// Linux lets one process at a time read a terminal, and turns away another that will not wait, even for no bytes.
pub fn has_reader(slave: &OwnedFd) -> Option<bool> {
    let path = IS_LINUX.then(|| format!("/proc/self/fd/{}", slave.as_raw_fd()))?;
    // The program shares the flags of `slave`, so the terminal is opened again.
    let own = rustix::fs::open(path, OPEN_FLAGS | OFlags::NONBLOCK, Mode::empty()).ok()?;
    match rustix::io::read(own, &mut [0; 0]) {
        Ok(_) => Some(false),
        Err(error) => (error == Errno::AGAIN).then_some(true),
    }
}

/// How many bytes the program has yet to read: at least 1 while any wait, but never more than the kernel's buffer.
/// In canonical mode only whole lines count.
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
