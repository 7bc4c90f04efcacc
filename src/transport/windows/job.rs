//! A job object: what Windows has for a process group.

use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, HandleOrNull, OwnedHandle};
use std::ptr::null;

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, GenerateConsoleCtrlEvent};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::GetProcessId;

/// A job's processes end when it is dropped, or when the host dies.
pub struct Job {
    job: OwnedHandle,
    /// Keeps the leader's id from being reused.
    leader: OwnedHandle,
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

impl Job {
    /// A job for `leader` and all that it starts from now on.
    pub fn around(leader: BorrowedHandle<'_>) -> io::Result<Self> {
        // SAFETY: both pointers may be null, and nothing else owns the new handle.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handle is open, and `limits` is of the class and size given.
        check(unsafe { SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) })?;
        // SAFETY: both handles are open.
        let assigned = check(unsafe { AssignProcessToJobObject(job.as_raw_handle(), leader.as_raw_handle()) });
        match assigned {
            // The leader has exited already.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
            other => other?,
        }
        Ok(Self { job, leader: leader.try_clone_to_owned()? })
    }

    pub fn leader(&self) -> Option<u32> {
        // SAFETY: the handle is open.
        Some(unsafe { GetProcessId(self.leader.as_raw_handle()) }).filter(|&id| id > 1)
    }

    /// Sends Ctrl-Break to a leader that has a process group of its own on the host's console.
    pub fn interrupt(&self) -> io::Result<()> {
        let group = self.leader().ok_or(io::ErrorKind::NotFound)?;
        // SAFETY: it takes no pointer.
        check(unsafe { GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, group) })
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }
}
