//! A child that leads its own session, and is reaped only after the last signal to its group.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use super::exec::{self, Streams};
use super::reaper;
use crate::transport::{ExitStatus, Launch};

/// Dropping it kills the child's group and reaps the child.
pub struct Child {
    pid: Pid,
    status: Option<ExitStatus>,
    /// Once the child is reaped, its id may be given to another process and must not be signalled.
    reaped: bool,
    /// Names the child's group even after the host has reaped the child, and can never name another.
    pidfd: Option<Arc<OwnedFd>>,
}

impl Child {
    pub fn spawn(launch: &Launch, streams: Streams<'_>) -> io::Result<Self> {
        Ok(Self { pid: exec::start(launch, streams)?, status: None, reaped: false, pidfd: None })
    }

    /// Keeps `pidfd`, which was opened by the child's id, unless the host had reaped the child by then.
    pub fn keep_pidfd(&mut self, pidfd: Option<Arc<OwnedFd>>) {
        self.wait(WaitIdOptions::NOWAIT);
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
            self.wait(WaitIdOptions::NOWAIT);
        }
        self.status
    }

    pub fn signal_group(&mut self, signal: Signal) -> io::Result<()> {
        self.wait(WaitIdOptions::NOWAIT);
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
            let (fd, info) = (std::os::fd::AsRawFd::as_raw_fd(pidfd), std::ptr::null::<libc::siginfo_t>());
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
        match ending_of(self.pid, options) {
            Ok(None) => {}
            Ok(Some(ended)) => {
                self.status = Some(ended);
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
        self.wait(WaitIdOptions::empty());
        if !self.reaped {
            reaper::reap_later(self.pid);
        }
    }
}

/// How `child` ended, if it has. It does not block. Fails if the process is no child, or has been reaped.
pub fn ending_of(child: Pid, options: WaitIdOptions) -> rustix::io::Result<Option<ExitStatus>> {
    // macOS also returns a child that has only stopped, whatever is asked. The portable build asks for the same.
    let stops = if cfg!(ptyfence_portable) { WaitIdOptions::STOPPED } else { WaitIdOptions::empty() };
    let options = options | stops | WaitIdOptions::EXITED | WaitIdOptions::NOHANG;
    let changed = rustix::io::retry_on_intr(|| process::waitid(WaitId::Pid(child), options))?;
    let ended = changed.filter(|it| it.exited() || it.killed() || it.dumped());
    Ok(ended.map(|ended| ExitStatus { code: ended.exit_status(), signal: ended.terminating_signal() }))
}
