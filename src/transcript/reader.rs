//! Follows every file that may be one runtime's transcript. Every call may block.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::locate::Locator;
use super::source::Source;
use super::{Bookmark, ConversationId, Exchange, Place, Subject, Tie};
use crate::Profile;

const COARSEST_FILE_TIME: Duration = Duration::from_secs(2);
/// The kernel dates files by a clock that can be this far behind.
const CLOCK_TICK: Duration = Duration::from_millis(10);

fn is_before(time: SystemTime, bookmark: &Bookmark, margin: Duration) -> bool {
    bookmark.at.duration_since(time).is_ok_and(|lead| lead > margin)
}

#[derive(Clone, PartialEq, Eq)]
pub struct FollowedConversation {
    pub id: ConversationId,
    pub tie: Tie,
    /// `None` if the file's path is not text.
    pub place: Option<Place>,
    /// The id by which the agent resumes it.
    pub session: Option<String>,
}

/// What one read found.
#[derive(Clone, Default)]
pub struct Update {
    /// Whether the agent runs on this machine, so that a file can be expected.
    pub is_local: bool,
    /// Whether the agent may have a hook that rewrites calls. `None` until that has been looked for.
    pub has_hooks: Option<bool>,
    pub conversations: Vec<FollowedConversation>,
    /// The exchanges that are new or have changed, in order within each conversation.
    pub exchanges: Vec<Arc<Exchange>>,
}

pub struct TranscriptReader {
    profile: Profile,
    max_bytes: usize,
    locator: Locator,
    /// The agent's working folder, if it runs on this machine.
    cwd: Option<PathBuf>,
    has_hooks: Option<bool>,
    sources: Vec<Source>,
    /// Files whose rows show that they are a subagent's or another folder's. They are not opened again.
    foreign: Vec<(PathBuf, Tie)>,
}

impl TranscriptReader {
    /// An exchange of more than `max_bytes` is damaged.
    pub fn new(profile: &Profile, subject: Subject, max_bytes: usize) -> Self {
        let (sources, foreign) = Default::default();
        let (profile, locator) = (profile.clone(), Locator::new(subject));
        Self { profile, max_bytes, locator, cwd: None, has_hooks: None, sources, foreign }
    }

    /// Looks for the agent's files anew.
    pub fn search(&mut self) {
        let found = self.profile.transcript_file().and_then(|spec| self.locator.search(spec));
        let (files, cwd) = found.map_or((Vec::new(), None), |found| (found.files, Some(found.cwd)));
        self.cwd = cwd;
        self.foreign.retain(|file| files.contains(file));
        self.sources
            .retain(|source| files.iter().any(|(path, tie)| (path.as_path(), *tie) == (source.path(), source.tie)));
        for file @ (path, tie) in &files {
            if !self.foreign.contains(file) && !self.sources.iter().any(|source| source.path() == path) {
                self.sources.extend(self.open(path, *tie, None));
            }
        }
    }

    /// A hook that has once been found counts for good, as the agent may have loaded it.
    pub fn look_for_hooks(&mut self) {
        if self.has_hooks != Some(true) {
            self.has_hooks = self.profile.transcript_file().and_then(|spec| self.locator.has_hooks(spec));
        }
    }

    fn open(&self, path: &Path, tie: Tie, from: Option<u64>) -> Option<Source> {
        Source::open(path, tie, from, &self.profile, self.max_bytes).ok()
    }

    pub fn read(&mut self) -> Update {
        let (Some(spec), Some(cwd)) = (self.profile.transcript_file(), &self.cwd) else { return Update::default() };
        let mut update = Update { is_local: true, has_hooks: self.has_hooks, ..Update::default() };
        self.sources.retain_mut(|source| {
            let is_intact = source.read(spec).is_ok();
            if source.is_foreign(cwd) {
                self.foreign.push((source.path().into(), source.tie));
                return false;
            }
            update.exchanges.extend(source.changes());
            update.conversations.extend(source.followed().filter(|_| is_intact));
            is_intact
        });
        update
    }

    /// The first prompt that was recorded after `bookmark`, if that can be told.
    ///
    /// With `is_same_runtime`, the files that are tied to the process count too, since it may have begun a new file.
    pub fn next_prompt(&mut self, bookmark: &Bookmark, is_same_runtime: bool) -> Option<Arc<Exchange>> {
        let spec = self.profile.transcript_file()?;
        let noted = bookmark.place.as_ref().map(|it| (PathBuf::from(&it.file), it.conversation.as_ref(), it.length));
        let found = is_same_runtime.then(|| self.locator.search(spec)).flatten().map(|found| found.files);
        let is_other = |path: &PathBuf| noted.as_ref().is_none_or(|(noted, ..)| noted != path);
        let is_written_since = |path: &PathBuf| {
            let written = path.metadata().and_then(|file| file.modified());
            written.is_ok_and(|at| !is_before(at, bookmark, COARSEST_FILE_TIME))
        };
        let tied = found.into_iter().flatten().filter(|(path, tie)| *tie != Tie::Unproven && is_other(path));
        let tied: Vec<_> = tied.filter(|(path, _)| is_written_since(path)).map(|(path, _)| (path, None, 0)).collect();
        let mut prompts = Vec::new();
        for (path, name, from) in noted.clone().into_iter().chain(tied) {
            let next = self.open(&path, Tie::Process, Some(from))?.first_prompt(spec, name, bookmark.at).ok()?;
            let created = path.metadata().and_then(|file| file.created());
            let has_no_past = !is_other(&path) || created.is_ok_and(|at| !is_before(at, bookmark, CLOCK_TICK));
            if next.as_ref().is_some_and(|next| next.began.is_none() && !has_no_past) {
                return None;
            }
            prompts.extend(next);
        }
        prompts.into_iter().min_by_key(|exchange| exchange.began)
    }
}
