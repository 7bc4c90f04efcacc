//! Finds the files that may be a session's, and says what ties each to its process.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::Tie;
use super::spec::{FileSpec, PointerSpec};
use super::template::Template;
use crate::transport::{
    Launch, ProcessId, can_inspect_processes, foreground_processes, is_same_variable, read_small_file,
};

/// How many files with no tie to the process are followed. The most recently written are chosen.
const MAX_UNPROVEN: usize = 64;
/// A file that has not been written for this long holds no running turn that could be matched to the session.
const STALE: Duration = Duration::from_secs(3600);

/// The session whose file is looked for.
#[derive(Clone)]
pub struct Subject {
    /// The process that leads the session's terminal.
    pub pid: u32,
    pub launch: Launch,
    pub given: Option<PathBuf>,
}

/// What a search found. A search finds nothing unless the agent runs on this machine.
pub struct Found {
    pub files: Vec<(PathBuf, Tie)>,
    pub cwd: PathBuf,
}

/// The agent's process. A wrapper may have given it another environment and folder than the session's.
struct Agent {
    pid: u32,
    /// `None` where the system shows no processes.
    id: Option<ProcessId>,
    env: Vec<(OsString, OsString)>,
    cwd: PathBuf,
}

impl Agent {
    fn variable(&self, name: &str) -> Option<String> {
        match name {
            "pid" => Some(self.pid.to_string()),
            "cwd" => self.cwd.to_str().map(String::from),
            _ => {
                let (_, value) =
                    self.env.iter().find(|(set, value)| is_same_variable(set, name) && !value.is_empty())?;
                value.to_str().map(String::from)
            }
        }
    }

    /// The agent's own folder, with links resolved, since that is how the system names an open file.
    fn home(&self, spec: &FileSpec) -> Option<String> {
        let home = self.cwd.join(spec.home.iter().find_map(|home| home.fill(|name| self.variable(name)))?);
        let resolved = if cfg!(unix) { home.canonicalize().unwrap_or(home) } else { home };
        resolved.into_os_string().into_string().ok()
    }
}

/// The values of the names in a profile's paths, for one process.
struct Names<'a> {
    agent: &'a Agent,
    home: Option<String>,
    id: Option<String>,
}

impl Names<'_> {
    fn value(&self, name: &str) -> Option<String> {
        match name {
            "home" => self.home.clone(),
            "id" => self.id.clone(),
            _ => self.agent.variable(name),
        }
    }

    /// The glob for `template`, in which the name `wild` matches any value. A relative path starts in the agent's home,
    /// or failing that in its working folder.
    fn glob(&self, template: &Template, wild: &str) -> Option<String> {
        let escaped = |name: &str| self.value(name).map(|value| glob::Pattern::escape(&value));
        let path = template.fill(|name| if name == wild { Some("*".into()) } else { escaped(name) })?;
        let base = escaped("home").or_else(|| escaped("cwd"))?;
        Path::new(&base).join(path).into_os_string().into_string().ok()
    }

    /// The id in a pointer file's content.
    /// `None` unless the id is a single path component, since the file is not trusted.
    fn id_in(&self, spec: &PointerSpec, pointer: &Value) -> Option<String> {
        let field = spec.field.fill(|name| Some(self.value(name)?.replace('~', "~0").replace('/', "~1")))?;
        let id = pointer.pointer(&field)?.as_str()?;
        (Path::new(id).file_name().is_some_and(|name| name == id)).then(|| id.to_owned())
    }
}

fn matching(glob: &str) -> impl Iterator<Item = PathBuf> + use<> {
    glob::glob(glob).into_iter().flatten().flatten()
}

fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_str(&read_small_file(path).ok()?).ok()
}

/// Whether a pointer file is the work of `process`, as far as the profile and the system can tell.
fn is_written_by(spec: &PointerSpec, pointer: &Value, process: Option<ProcessId>) -> bool {
    let started = spec.started.as_ref().and_then(|field| field.scalar_text(pointer)?.parse::<u64>().ok());
    started.zip(process).is_none_or(|(started, process)| started == process.started)
}

/// Whether another running process has a pointer file with the same id, as after `--continue` in a second terminal.
fn is_shared(spec: &PointerSpec, names: &Names<'_>, own: &Path) -> bool {
    let pid_in = |path: &Path| path.file_stem()?.to_str()?.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok();
    let names_it = |path: &Path, pointer: Value| {
        let process = pid_in(path).and_then(ProcessId::of);
        let runs = process.is_some() || !can_inspect_processes();
        names.id_in(spec, &pointer) == names.id && runs && is_written_by(spec, &pointer, process)
    };
    let mut others = names.glob(&spec.file, "pid").into_iter().flat_map(|glob| matching(&glob));
    others.any(|path| path != own && read_json(&path).is_some_and(|pointer| names_it(&path, pointer)))
}

fn recently_written(glob: &str) -> Vec<(PathBuf, Tie)> {
    let written = |path: PathBuf| Some((path.metadata().ok()?.modified().ok()?, path));
    let mut files: Vec<_> = matching(glob).filter_map(written).collect();
    files.sort_by(|one, other| other.cmp(one));
    let is_recent = |at: &SystemTime| !at.elapsed().is_ok_and(|age| age > STALE);
    // The latest file is kept at any age, because a database's main file is seldom written.
    let recent = files.into_iter().enumerate().take_while(|(index, (at, _))| *index == 0 || is_recent(at));
    recent.take(MAX_UNPROVEN).map(|(_, (_, path))| (path, Tie::Unproven)).collect()
}

pub struct Locator {
    subject: Subject,
    /// The agent's processes, oldest first. They are cached, since finding them means inspecting every process.
    agents: Vec<Agent>,
}

impl Locator {
    pub fn new(subject: Subject) -> Self {
        Self { subject, agents: Vec::new() }
    }

    pub fn search(&mut self, spec: &FileSpec) -> Option<Found> {
        self.agents.retain(|agent| agent.id.is_none_or(ProcessId::is_in_foreground));
        let mut tied = self.tied_files(spec);
        let may_tie = spec.held_open || spec.pointer.as_ref().is_some_and(|pointer| pointer.file.uses("pid"));
        if self.agents.is_empty() || (tied.is_none() && may_tie) {
            self.agents = self.find_agents(spec);
            tied = self.tied_files(spec);
        }
        let agent = self.agents.first()?;
        let files = match (tied, &self.subject.given) {
            (Some(files), _) => files,
            (None, Some(given)) => vec![(given.clone(), Tie::Private)],
            (None, None) if spec.files.is_empty() => return None,
            (None, None) => files_glob(spec, agent).map(|(glob, _)| recently_written(&glob)).unwrap_or_default(),
        };
        Some(Found { files, cwd: agent.cwd.clone() })
    }

    /// Whether the agent may have a hook that rewrites calls. `None` until a search has found its process.
    pub fn has_hooks(&self, spec: &FileSpec) -> Option<bool> {
        let agent = self.agents.first()?;
        let names = Names { agent, home: agent.home(spec), id: None };
        let globs = spec.hooks.files.iter().filter_map(|files| names.glob(files, "")).collect();
        let mut command = agent.id.map(|id| id.command()).unwrap_or_default();
        command.extend(self.subject.launch.args.iter().map(|argument| argument.display().to_string()));
        Some(spec.hooks.are_set(globs, &agent.cwd, &command, &agent.env))
    }

    fn find_agents(&self, spec: &FileSpec) -> Vec<Agent> {
        let Subject { pid, launch, .. } = &self.subject;
        let is_agent = |command: &[String]| spec.process.is_match(&command[..command.len().min(2)].join(" "));
        if !can_inspect_processes() {
            let command: Vec<_> =
                [&launch.program].into_iter().chain(&launch.args).map(|it| it.display().to_string()).collect();
            let agent = Agent { pid: *pid, id: None, env: launch.env.clone(), cwd: launch.cwd.clone() };
            return is_agent(&command).then_some(agent).into_iter().collect();
        }
        let agent = |id: ProcessId| {
            // A process can hide its environment and folder, as Codex does from users other than root.
            let env = Some(id.environment()).filter(|env| !env.is_empty()).unwrap_or_else(|| launch.env.clone());
            Agent { pid: id.pid, id: Some(id), env, cwd: id.cwd().unwrap_or_else(|| launch.cwd.clone()) }
        };
        foreground_processes(*pid).into_iter().filter(|id| is_agent(&id.command())).map(agent).collect()
    }

    /// The files of the oldest process that has any: a younger one may be an agent that a tool has started.
    fn tied_files(&self, spec: &FileSpec) -> Option<Vec<(PathBuf, Tie)>> {
        let files = self.agents.iter().find_map(|agent| match files_glob(spec, agent)? {
            (_, PidPointer::Shared) => Some(Vec::new()),
            (glob, PidPointer::Own) => Some(matching(&glob).collect()),
            (glob, PidPointer::Absent) => {
                let pattern = glob::Pattern::new(&glob).ok()?;
                let mut held = agent.id.filter(|_| spec.held_open)?.written_files();
                held.retain(|path| pattern.matches_path(path));
                Some(held).filter(|held| !held.is_empty())
            }
        })?;
        Some(files.into_iter().map(|path| (path, Tie::Process)).collect())
    }
}

/// Whether a pointer file named after the process's pid leads to a transcript, and whether another process shares that.
enum PidPointer {
    Absent,
    Own,
    Shared,
}

fn files_glob(spec: &FileSpec, agent: &Agent) -> Option<(String, PidPointer)> {
    let mut names = Names { agent, home: agent.home(spec), id: None };
    let mut pid_pointer = PidPointer::Absent;
    if let Some(pointer) = &spec.pointer {
        let path = matching(&names.glob(&pointer.file, "")?).next()?;
        let content = read_json(&path).filter(|content| is_written_by(pointer, content, agent.id))?;
        names.id = Some(names.id_in(pointer, &content)?);
        if pointer.file.uses("pid") {
            pid_pointer = if is_shared(pointer, &names, &path) { PidPointer::Shared } else { PidPointer::Own };
        }
    }
    Some((spec.files.iter().find_map(|files| names.glob(files, ""))?, pid_pointer))
}
