//! Runs a program in a forked child, and reports a failure to do so.
//!
//! The standard library would wait for a child whose `exec` failed, and panics if the host has ignored SIGCHLD or
//! reaped that child first. So the child does its own `exec`, and the standard library only ever sees a success.

use std::ffi::{CString, OsStr, c_char};
use std::io::{self, PipeReader, PipeWriter, Read as _};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

/// C strings, with the null-terminated array of pointers to them that `exec` takes.
struct Strings {
    _owned: Vec<CString>,
    pointers: Vec<*const c_char>,
}

// SAFETY: the pointers lead only into `_owned`, which is never changed.
unsafe impl Send for Strings {}
// SAFETY: as for `Send`.
unsafe impl Sync for Strings {}

impl Strings {
    fn new(strings: impl Iterator<Item = Vec<u8>>) -> io::Result<Self> {
        let owned = strings.map(c_string).collect::<io::Result<Vec<_>>>()?;
        let pointers = owned.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect();
        Ok(Self { _owned: owned, pointers })
    }
}

fn c_string(bytes: Vec<u8>) -> io::Result<CString> {
    CString::new(bytes).map_err(|_| io::Error::new(io::ErrorKind::InvalidInput, "an argument or variable holds a NUL"))
}

/// The child's side, which is made before the fork because the child may not allocate.
pub struct Exec {
    arguments: Strings,
    environment: Strings,
    directory: CString,
    failure: PipeWriter,
}

/// The parent's side, from which it learns whether the program was started.
pub struct ExecResult(PipeReader);

impl Exec {
    /// Takes over the program, arguments and directory of `command`. The program gets only the variables set on it.
    pub fn prepare(command: &mut Command) -> io::Result<(Self, ExecResult)> {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let arguments = Strings::new(words.map(|word| word.as_bytes().to_vec()))?;
        let variable = |(name, value): (&OsStr, Option<&OsStr>)| Some([name.as_bytes(), value?.as_bytes()].join(&b'='));
        let environment = Strings::new(command.get_envs().filter_map(variable))?;
        let directory = std::path::absolute(command.get_current_dir().unwrap_or(".".as_ref()))?;
        let directory = c_string(directory.into_os_string().into_encoded_bytes())?;
        // The standard library's own change of directory must not be able to fail.
        command.current_dir("/");
        let (result, failure) = io::pipe()?;
        rustix::io::ioctl_fionbio(&result, true)?;
        Ok((Self { arguments, environment, directory, failure }, ExecResult(result)))
    }

    /// Replaces the process with the program. If that fails, or `setup` did, it reports the error and exits.
    ///
    /// # Safety
    ///
    /// Only a forked child may call it, as it changes the environment with no lock.
    pub unsafe fn run(&self, setup: io::Result<()>) -> ! {
        let error = setup.and_then(|()| Ok(rustix::process::chdir(&*self.directory)?)).err().unwrap_or_else(|| {
            // SAFETY: both arrays end in a null pointer and outlive the call, and the child has no other thread.
            unsafe {
                // `execvp` searches the `PATH` of the environment that is in place.
                *environ() = self.environment.pointers.as_ptr();
                libc::execvp(self.arguments.pointers[0], self.arguments.pointers.as_ptr());
            }
            io::Error::last_os_error()
        });
        let _ = rustix::io::write(&self.failure, &error.raw_os_error().unwrap_or(libc::EINVAL).to_ne_bytes());
        // SAFETY: it is async-signal-safe, and runs none of the parent's exit handlers.
        unsafe { libc::_exit(127) }
    }
}

impl ExecResult {
    /// Call it after `Command::spawn`, which returns only when the child has run `exec` or exited.
    pub fn check(mut self) -> io::Result<()> {
        let mut code = [0; size_of::<i32>()];
        self.0.read_exact(&mut code).map_or(Ok(()), |()| Err(io::Error::from_raw_os_error(i32::from_ne_bytes(code))))
    }
}

#[cfg(target_vendor = "apple")]
fn environ() -> *mut *const *const c_char {
    // SAFETY: it only gives an address.
    unsafe { libc::_NSGetEnviron() }.cast()
}

#[cfg(not(target_vendor = "apple"))]
fn environ() -> *mut *const *const c_char {
    unsafe extern "C" {
        static mut environ: *const *const c_char;
    }
    &raw mut environ
}
