//! Looks at a program from outside: its processes, and the files that it writes. Every call may block.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::IS_LINUX;

const SMALL_FILE: u64 = 1 << 20;
const PF_FORKNOEXEC: u64 = 0x40;

/// Opens a regular file to read. A FIFO that has been put in its place is refused, and not waited on.
pub fn open_regular_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOCTTY);
    let file = options.read(true).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

/// The first MiB of a file, as text.
pub fn read_small_file(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    open_regular_file(path)?.take(SMALL_FILE).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// What tells a file from another that has taken its name, and perhaps its inode.
#[derive(PartialEq, Eq)]
pub struct FileIdentity {
    #[cfg(unix)]
    inode: u64,
    created: Option<SystemTime>,
}

impl FileIdentity {
    pub fn of(metadata: &fs::Metadata) -> Self {
        Self {
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(metadata),
            created: metadata.created().ok(),
        }
    }
}

/// A process as `/proc` shows it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ProcessId {
    pub pid: u32,
    /// In clock ticks since the system started.
    pub started: u64,
}

struct Stat {
    id: ProcessId,
    group: u32,
    session: u32,
    /// The group in the foreground of its terminal.
    foreground: Option<u32>,
    /// Whether it still runs its parent's program, as a subshell does.
    is_fork: bool,
}

impl Stat {
    fn is_in_foreground(&self) -> bool {
        self.foreground == Some(self.group)
    }
}

fn stat(pid: u32) -> Option<Stat> {
    let bytes = IS_LINUX.then(|| fs::read(format!("/proc/{pid}/stat")))?.ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The fields after the command's name, which may itself hold a parenthesis.
    let fields: Vec<_> = text.rsplit_once(") ")?.1.split(' ').collect();
    let [state, _, group, session, _, foreground, flags, ..] = fields[..] else { return None };
    let id = ProcessId { pid, started: fields.get(19)?.parse().ok()? };
    let is_fork = flags.parse::<u64>().ok()? & PF_FORKNOEXEC != 0;
    (state != "Z").then_some(Stat {
        id,
        group: group.parse().ok()?,
        session: session.parse().ok()?,
        foreground: foreground.parse().ok(),
        is_fork,
    })
}

/// Whether this system shows other processes.
pub fn can_inspect_processes() -> bool {
    stat(std::process::id()).is_some()
}

/// The foreground group of `leader`'s terminal, for a caller that has no master to ask.
#[cfg(all(unix, feature = "tmux", not(target_vendor = "apple")))]
pub(super) fn foreground_group(leader: u32) -> Option<u32> {
    stat(leader)?.foreground
}

#[cfg(all(feature = "tmux", target_vendor = "apple"))]
pub(super) fn foreground_group(leader: u32) -> Option<u32> {
    let (pid, size) = (leader.try_into().ok()?, size_of::<libc::proc_bsdinfo>() as libc::c_int);
    // SAFETY: the structure is valid when zeroed, and has the size that is given.
    let (filled, info) = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        (libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size), info)
    };
    (filled == size && info.e_tpgid > 0).then_some(info.e_tpgid)
}

/// The processes in the foreground of the terminal that `leader` leads, oldest first.
///
/// A daemon that one of them started has a session of its own. It may serve other terminals too, and is left out.
pub fn foreground_processes(leader: u32) -> Vec<ProcessId> {
    let pids = fs::read_dir("/proc").into_iter().flatten().filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok());
    let ours = pids.filter_map(stat).filter(|stat| stat.session == leader && stat.is_in_foreground());
    let mut ids: Vec<_> = ours.map(|stat| stat.id).collect();
    ids.sort_by_key(|id| (id.started, id.pid));
    ids
}

/// The leader of a process group and the first few of its descendants in that group, parents first, less mere forks.
pub fn group_members(group: u32) -> Vec<ProcessId> {
    const MOST: usize = 16;
    let mut members: Vec<_> = stat(group).into_iter().collect();
    for parent in 0..MOST {
        let Some(pid) = members.get(parent).map(|parent| parent.id.pid) else { break };
        let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
        let children = children.split(' ').take(MOST).filter_map(|child| stat(child.parse().ok()?));
        members.extend(children.filter(|child| child.group == group));
    }
    members.iter().filter(|member| !member.is_fork).map(|member| member.id).collect()
}

impl ProcessId {
    pub fn of(pid: u32) -> Option<Self> {
        stat(pid).map(|stat| stat.id)
    }

    pub fn is_in_foreground(self) -> bool {
        stat(self.pid).is_some_and(|stat| stat.id == self && stat.is_in_foreground())
    }

    fn words(self, file: &str) -> Vec<String> {
        let bytes = fs::read(format!("/proc/{}/{file}", self.pid)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).split_terminator('\0').map(String::from).collect()
    }

    pub fn command(self) -> Vec<String> {
        self.words("cmdline")
    }

    /// Empty if it cannot be read.
    pub fn environment(self) -> Vec<(OsString, OsString)> {
        let pair = |entry: &String| entry.split_once('=').map(|(name, value)| (name.into(), value.into()));
        self.words("environ").iter().filter_map(pair).collect()
    }

    pub fn cwd(self) -> Option<PathBuf> {
        fs::read_link(format!("/proc/{}/cwd", self.pid)).ok()
    }

    /// The files that it has open for writing.
    pub fn written_files(self) -> Vec<PathBuf> {
        let links = fs::read_dir(format!("/proc/{}/fd", self.pid)).into_iter().flatten().flatten();
        // A link's own permissions are the mode in which the file was opened.
        let written = links.filter(|link| link.metadata().is_ok_and(|link| !link.permissions().readonly()));
        written.filter_map(|link| fs::read_link(link.path()).ok()).collect()
    }
}
