//! Pipes to a child. Writing never raises SIGPIPE, which the host may not ignore.

use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;

/// The child's end of its input, and ours, which does not block.
pub fn for_input() -> io::Result<(PipeReader, OwnedFd)> {
    let (theirs, ours) = io::pipe()?;
    rustix::io::ioctl_fionbio(&ours, true)?;
    Ok((theirs, ours.into()))
}

#[cfg(target_vendor = "apple")]
pub fn write(pipe: &OwnedFd, bytes: &[u8]) -> rustix::io::Result<usize> {
    const F_SETNOSIGPIPE: libc::c_int = 73;
    // SAFETY: it only sets a flag on an open descriptor.
    unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(pipe), F_SETNOSIGPIPE, 1) };
    rustix::io::write(pipe, bytes)
}

#[cfg(not(target_vendor = "apple"))]
pub fn write(pipe: &OwnedFd, bytes: &[u8]) -> rustix::io::Result<usize> {
    // SAFETY: every pointer is to a local that is valid when zeroed, and this thread's mask is put back.
    unsafe {
        let (mut sigpipe, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigemptyset(&mut sigpipe);
        libc::sigaddset(&mut sigpipe, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &sigpipe, &mut before);
        let written = rustix::io::write(pipe, bytes);
        if written == Err(rustix::io::Errno::PIPE) {
            libc::sigtimedwait(&sigpipe, std::ptr::null_mut(), &std::mem::zeroed());
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        written
    }
}
