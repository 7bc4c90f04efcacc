//! A child that leads its own session, and is reaped only after the last signal to its group.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::io::{Errno, FdFlags};
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use crate::transport::ExitStatus;

/// Dropping it kills the group and reaps.
pub struct Child {
    pid: Pid,
    status: Option<ExitStatus>,
    /// From then on the pid may be someone else's.
    reaped: bool,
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
        // SAFETY: `prepare` makes system calls only: it neither allocates nor locks.
        let id = unsafe { command.pre_exec(prepare) }.spawn()?.id();
        let pid = i32::try_from(id).ok().filter(|&id| id > 1).and_then(Pid::from_raw);
        Ok(Self {
            pid: pid.ok_or_else(|| io::Error::other("the child has no usable id"))?,
            status: None,
            reaped: false,
        })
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
            // The host ignores SIGCHLD, or reaps children that are not its own.
            Err(_) => {
                self.status.get_or_insert_default();
                self.reaped = true;
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.signal_group(Signal::KILL);
        self.wait(WaitIdOptions::NOHANG);
        if !self.reaped {
            // The kernel may take any time over it, and no caller can wait that long.
            let pid = self.pid;
            let reap =
                move || rustix::io::retry_on_intr(|| process::waitid(WaitId::Pid(pid), WaitIdOptions::EXITED)).is_ok();
            let _ = std::thread::Builder::new().name("ptyfence-reap".into()).spawn(reap);
        }
    }
}

/// Ignored and blocked signals would survive `exec`.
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

/// Closing them now would also close the one on which a failed `exec` is reported.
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
