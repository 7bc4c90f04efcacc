//! Starts a program as the leader of a new session.
//!
//! The standard library can only do that after a `fork`, which copies the page tables of the host's whole heap. It also
//! panics if an `exec` fails in a host that ignores SIGCHLD.

use std::ffi::{CString, OsStr, c_char, c_int};
use std::io::{self, Read as _};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustix::io::{Errno, FdFlags, fcntl_dupfd_cloexec, retry_on_intr};
use rustix::process::{self, Pid, WaitId, WaitIdOptions};

use crate::transport::Launch;

/// The descriptors that a child gets. It inherits no others.
#[derive(Clone, Copy)]
pub struct Streams<'a> {
    pub standard: [BorrowedFd<'a>; 3],
    /// Whether its input becomes its controlling terminal.
    pub is_terminal: bool,
    pub extra: Option<BorrowedFd<'a>>,
}

impl<'a> Streams<'a> {
    pub fn plain(input: &'a impl AsFd, output: &'a impl AsFd, errors: &'a impl AsFd) -> Self {
        Self { standard: [input.as_fd(), output.as_fd(), errors.as_fd()], is_terminal: false, extra: None }
    }
}

/// C strings, with the null-terminated array of pointers to them that `exec` takes.
struct Strings {
    _owned: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl Strings {
    fn new<T: AsRef<[u8]>>(strings: impl Iterator<Item = T>) -> io::Result<Self> {
        let owned = strings.map(c_string).collect::<io::Result<Vec<_>>>()?;
        let pointers = owned.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect();
        Ok(Self { _owned: owned, pointers })
    }
}

fn c_string(bytes: impl AsRef<[u8]>) -> io::Result<CString> {
    let holds_nul = |_| io::Error::new(io::ErrorKind::InvalidInput, "an argument or variable holds a NUL");
    CString::new(bytes.as_ref()).map_err(holds_nul)
}

/// The files that may be the program, in the order of its own `PATH`.
pub fn candidates(launch: &Launch) -> Vec<PathBuf> {
    let path = launch.variable("PATH").unwrap_or("/usr/bin:/bin".as_ref());
    let is_searched = !launch.program.as_bytes().contains(&b'/') && !launch.program.is_empty();
    let folders = if is_searched { std::env::split_paths(path).collect() } else { vec![PathBuf::new()] };
    folders.iter().map(|folder| folder.join(&launch.program)).collect()
}

/// All that the child needs. It is made beforehand, because the child may neither allocate nor lock.
struct Exec {
    candidates: Vec<CString>,
    /// `sh`, and then the program's arguments from its name on.
    arguments: Strings,
    environment: Strings,
    directory: CString,
    /// Copies that lie above 2, so that putting one in its place closes no other.
    standard: [OwnedFd; 3],
    is_terminal: bool,
    extra: Option<c_int>,
    failure: OwnedFd,
}

/// Returns once the program runs, or else with the cause. The child is not reaped.
pub fn start(launch: &Launch, streams: Streams<'_>) -> io::Result<Pid> {
    launch.check_cwd()?;
    let words = [OsStr::new("sh"), &launch.program].into_iter().chain(launch.args.iter().map(AsRef::as_ref));
    let variables = launch.env.iter().map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'='));
    let [input, output, errors] = streams.standard.map(|fd| fcntl_dupfd_cloexec(fd, 3));
    let (mut result, failure) = io::pipe()?;
    let mut exec = Exec {
        candidates: candidates(launch)
            .iter()
            .map(|file| c_string(file.as_os_str().as_bytes()))
            .collect::<io::Result<_>>()?,
        arguments: Strings::new(words.map(OsStr::as_bytes))?,
        environment: Strings::new(variables)?,
        directory: c_string(launch.cwd.as_os_str().as_bytes())?,
        standard: [input?, output?, errors?],
        is_terminal: streams.is_terminal,
        extra: streams.extra.map(|fd| fd.as_raw_fd()),
        failure: fcntl_dupfd_cloexec(&failure, 3)?,
    };
    drop(failure);
    let id = with_signals_blocked(|| exec.in_a_child())?;
    drop(exec);
    let pid = Pid::from_raw(id).filter(|_| id > 1).ok_or_else(|| io::Error::other("the child has no usable id"))?;
    let mut code = [0; size_of::<i32>()];
    if result.read_exact(&mut code).is_err() {
        return Ok(pid);
    }
    // The child is already exiting, so this wait is short. It fails if the host has reaped the child.
    let _ = retry_on_intr(|| process::waitid(WaitId::Pid(pid), WaitIdOptions::EXITED));
    Err(io::Error::from_raw_os_error(i32::from_ne_bytes(code)))
}

/// Keeps the host's signal handlers from running in the child, until it has put them aside.
fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: both sets are locals that are valid when zeroed, and this thread's mask is put back.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        result
    }
}

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

impl Exec {
    /// The child borrows the host's memory, and this thread sleeps until it has run `exec` or exited.
    #[cfg(all(target_os = "linux", not(ptyfence_portable)))]
    fn in_a_child(&mut self) -> io::Result<c_int> {
        extern "C" fn enter(exec: *mut libc::c_void) -> c_int {
            // SAFETY: it is the `Exec` below, whose thread is asleep.
            unsafe { &mut *exec.cast::<Exec>() }.run()
        }
        let mut stack = Vec::<u128>::with_capacity(4096);
        let (top, flags) = (stack.spare_capacity_mut().as_mut_ptr_range().end, libc::CLONE_VM | libc::CLONE_VFORK);
        // SAFETY: the child has a stack of its own that outlasts its use, and `run` writes only to `self` and `errno`.
        checked(unsafe { libc::clone(enter, top.cast(), flags | libc::SIGCHLD, std::ptr::from_mut(self).cast()) })
    }

    #[cfg(not(all(target_os = "linux", not(ptyfence_portable))))]
    fn in_a_child(&mut self) -> io::Result<c_int> {
        // SAFETY: `run` makes only system calls, and never returns.
        match checked(unsafe { libc::fork() })? {
            0 => self.run(),
            id => Ok(id),
        }
    }

    /// Replaces the child with the program. If that fails, it reports the error and exits.
    fn run(&mut self) -> ! {
        let error = self.prepare().err().unwrap_or_else(|| self.replace());
        let _ = rustix::io::write(&self.failure, &error.raw_os_error().unwrap_or(libc::EINVAL).to_ne_bytes());
        // SAFETY: it is async-signal-safe, and runs none of the host's exit handlers.
        unsafe { libc::_exit(127) }
    }

    fn prepare(&self) -> io::Result<()> {
        process::setsid()?;
        for (place, fd) in (0..).zip(&self.standard) {
            // SAFETY: it takes no pointer, and only the child's table of descriptors changes.
            checked(unsafe { libc::dup2(fd.as_raw_fd(), place) })?;
        }
        if self.is_terminal {
            process::ioctl_tiocsctty(&self.standard[0])?;
        }
        close_the_rest_on_exec();
        if let Some(fd) = self.extra {
            // SAFETY: the caller's borrow lasts until the child has started.
            rustix::io::fcntl_setfd(unsafe { BorrowedFd::borrow_raw(fd) }, FdFlags::empty())?;
        }
        process::chdir(&*self.directory)?;
        reset_signals();
        Ok(())
    }

    /// Does what `execvp` does, which would search the host's `PATH` and not the program's.
    fn replace(&mut self) -> io::Error {
        let (arguments, environment) = (&mut self.arguments.pointers, self.environment.pointers.as_ptr());
        let mut cause = Errno::NOENT;
        for file in &self.candidates {
            // SAFETY: both arrays end in a null pointer, and all strings outlive the call.
            unsafe { libc::execve(file.as_ptr(), arguments[1..].as_ptr(), environment) };
            match Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::INVAL) {
                Errno::NOENT | Errno::NOTDIR | Errno::STALE | Errno::NODEV | Errno::TIMEDOUT => {}
                Errno::ACCESS => cause = Errno::ACCESS,
                // A script with no `#!` line is for the shell.
                Errno::NOEXEC => {
                    arguments[1] = file.as_ptr();
                    // SAFETY: as above.
                    unsafe { libc::execve(c"/bin/sh".as_ptr(), arguments.as_ptr(), environment) };
                    return Errno::NOEXEC.into();
                }
                other => return other.into(),
            }
        }
        cause.into()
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
    #[cfg(all(target_os = "linux", not(ptyfence_portable)))]
    // SAFETY: it takes no pointer, and only sets a flag. Kernels before 5.11 refuse it.
    if unsafe { libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC) } == 0 {
        return;
    }
    let limit = process::getrlimit(process::Resource::Nofile).current.unwrap_or(u64::MAX).min(1 << 16);
    for fd in 3..limit as c_int {
        // SAFETY: it only sets a flag, and fails on a descriptor that is not open.
        unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
