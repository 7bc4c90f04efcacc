//! A child that leads its own session, and is reaped only after the last signal to its group.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
#[cfg(target_os = "linux")]
use std::{os::fd::OwnedFd, sync::Arc};

use rustix::io::{Errno, FdFlags};
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use super::exec::Exec;
use super::reaper;
use crate::transport::ExitStatus;

/// Dropping it kills the child's group and reaps the child.
pub struct Child {
    pid: Pid,
    status: Option<ExitStatus>,
    /// Once the child is reaped, its id may be given to another process and must not be signalled.
    reaped: bool,
    /// Names the child's group even after the host has reaped the child, and can never name another.
    #[cfg(target_os = "linux")]
    pidfd: Option<Arc<OwnedFd>>,
}

impl Child {
    /// With `on_terminal`, the command's standard input becomes its controlling terminal. The child inherits `shared`,
    /// beside its standard streams.
    pub fn spawn(mut command: Command, on_terminal: bool, shared: Option<BorrowedFd<'_>>) -> io::Result<Self> {
        let shared = shared.map(|fd| fd.as_raw_fd());
        let prepare = move || {
            process::setsid()?;
            if on_terminal {
                // SAFETY: `Command` has just opened descriptor 0.
                process::ioctl_tiocsctty(unsafe { BorrowedFd::borrow_raw(0) })?;
            }
            reset_signals();
            close_the_rest_on_exec();
            if let Some(fd) = shared {
                // SAFETY: the caller's borrow lasts until the fork is over.
                rustix::io::fcntl_setfd(unsafe { BorrowedFd::borrow_raw(fd) }, FdFlags::empty())?;
            }
            Ok(())
        };
        let (exec, started) = Exec::prepare(&mut command)?;
        // SAFETY: the closure runs in the forked child, and makes system calls only: it neither allocates nor locks.
        let id = unsafe { command.pre_exec(move || exec.run(prepare())) }.spawn()?.id();
        let pid = i32::try_from(id).ok().filter(|&id| id > 1).and_then(Pid::from_raw);
        let pid = pid.ok_or_else(|| io::Error::other("the child has no usable id"))?;
        if let Err(error) = started.check() {
            // The child is already exiting, so this wait is short. It fails if the host has reaped the child.
            let _ = rustix::io::retry_on_intr(|| process::waitid(WaitId::Pid(pid), WaitIdOptions::EXITED));
            return Err(error);
        }
        Ok(Self {
            pid,
            status: None,
            reaped: false,
            #[cfg(target_os = "linux")]
            pidfd: None,
        })
    }

    /// Keeps `pidfd`, which was opened by the child's id, unless the host had reaped the child by then.
    #[cfg(target_os = "linux")]
    pub fn keep_pidfd(&mut self, pidfd: Option<Arc<OwnedFd>>) {
        self.wait(WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT);
        self.pidfd = pidfd.filter(|_| !self.reaped);
    }

    pub fn pid(&self) -> Pid {
        self.pid
    }

    pub fn id(&self) -> u32 {
        self.pid.as_raw_nonzero().get().unsigned_abs()
    }

    /// The status, if an earlier call has seen it.
    pub fn known_status(&self) -> Option<ExitStatus> {
        self.status
    }

    /// Looks without reaping: the zombie keeps the group's id from being reused.
    pub fn status(&mut self) -> Option<ExitStatus> {
        if self.status.is_none() {
            self.wait(WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT);
        }
        self.status
    }

    pub fn signal_group(&mut self, signal: Signal) -> io::Result<()> {
        self.wait(WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT);
        if self.reaped {
            return Err(Errno::SRCH.into());
        }
        Ok(process::kill_process_group(self.pid, signal)?)
    }

    /// Signals the group in order to end it. Linux 6.9 and later can do that safely even if the host has reaped the
    /// child; elsewhere the rest of the group is then left alone.
    pub fn end_group(&mut self, signal: Signal) {
        let _ = self.signal_group(signal);
        #[cfg(target_os = "linux")]
        if let Some(pidfd) = self.pidfd.as_ref().filter(|_| self.reaped) {
            const PIDFD_SIGNAL_PROCESS_GROUP: libc::c_uint = 1 << 2;
            let (fd, info) = (pidfd.as_raw_fd(), std::ptr::null::<libc::siginfo_t>());
            // SAFETY: the descriptor is open, and the only pointer may be null.
            unsafe {
                libc::syscall(libc::SYS_pidfd_send_signal, fd, signal.as_raw(), info, PIDFD_SIGNAL_PROCESS_GROUP)
            };
        }
    }

    fn wait(&mut self, options: WaitIdOptions) {
        if self.reaped {
            return;
        }
        match rustix::io::retry_on_intr(|| process::waitid(WaitId::Pid(self.pid), WaitIdOptions::EXITED | options)) {
            Ok(None) => {}
            Ok(Some(ended)) => {
                self.status = Some(ExitStatus { code: ended.exit_status(), signal: ended.terminating_signal() });
                self.reaped = !options.contains(WaitIdOptions::NOWAIT);
            }
            // The child is gone with its status: the host ignores SIGCHLD, or reaps every child.
            Err(_) => {
                self.status.get_or_insert_default();
                self.reaped = true;
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end_group(Signal::KILL);
        self.wait(WaitIdOptions::NOHANG);
        if !self.reaped {
            reaper::reap_later(self.pid);
        }
    }
}

/// Restores the default signal settings, as ignored and blocked signals would survive `exec`.
fn reset_signals() {
    // SAFETY: these calls are async-signal-safe, and `none` is initialised before it is read. A number that is no
    // signal is refused.
    unsafe {
        for signal in 1..=64 {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
}

/// Marks every descriptor above 2 to close at `exec`. Closing them now would lose the one that reports a failure.
fn close_the_rest_on_exec() {
    #[cfg(target_os = "linux")]
    // SAFETY: it takes no pointer, and only sets a flag. Kernels before 5.11 refuse it.
    if unsafe { libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC) } == 0 {
        return;
    }
    let limit = process::getrlimit(process::Resource::Nofile).current.unwrap_or(u64::MAX).min(1 << 16);
    for fd in 3..limit as libc::c_int {
        // SAFETY: it only sets a flag, and fails on a descriptor that is not open.
        unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
