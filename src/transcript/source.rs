//! One open transcript file, and the conversations in it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::conversation::{Conversation, Row, hash_of};
use super::document::Document;
use super::lines::Lines;
use super::rules::{Fact, JsonPointer, facts_of};
use super::spec::{FileSpec, Format};
#[cfg(feature = "sqlite")]
use super::sqlite::Database;
use super::{ConversationId, Exchange, FollowedConversation, Place, Tie};
use crate::Profile;

/// How many conversations of one shared file are followed. The most recently written are kept.
const MAX_CONVERSATIONS: usize = 128;

/// What reading a file yields.
pub enum Item {
    Row {
        position: u64,
        value: Value,
    },
    /// The first row of a file whose start is otherwise skipped.
    Header(Value),
    /// Rows were skipped, or could not be read.
    Gap,
}

enum Rows {
    Lines(Lines),
    Document(Document),
    #[cfg(feature = "sqlite")]
    Database(Database),
}

impl Rows {
    fn read(&mut self, spec: &FileSpec, sink: &mut impl FnMut(Item)) -> io::Result<()> {
        match self {
            Self::Lines(lines) => lines.read(spec, sink),
            Self::Document(document) => document.read(spec, sink),
            #[cfg(feature = "sqlite")]
            Self::Database(database) => {
                database.read(spec, sink);
                Ok(())
            }
        }
    }
}

pub struct Source {
    pub tie: Tie,
    rows: Rows,
    content: Content,
}

/// What the rows so far add up to.
struct Content {
    path: PathBuf,
    profile: Profile,
    max_bytes: usize,
    /// Each conversation with its name. The most recently written comes last.
    conversations: Vec<(Option<String>, Conversation)>,
    /// Whether rows were skipped, so that a conversation first seen from now on may lack its start.
    has_gap: bool,
    is_a_subagents: bool,
    folder: Option<PathBuf>,
    session: Option<String>,
}

impl Content {
    fn take(&mut self, spec: &FileSpec, item: Item) {
        if let (Item::Row { value, .. } | Item::Header(value), Some(field), None) =
            (&item, &spec.fields.session, &self.session)
        {
            self.session = field.scalar_text(value);
        }
        let (position, value) = match item {
            Item::Gap => {
                self.has_gap = true;
                return self.conversations.iter_mut().for_each(|(_, conversation)| conversation.note_gap());
            }
            Item::Header(value) => return self.note_owner(&facts_of(&spec.rows, &value)),
            Item::Row { position, value } => (position, value),
        };
        let facts = facts_of(&spec.rows, &value);
        self.note_owner(&facts);
        if facts.is_empty() {
            return;
        }
        let scalar_text = |field: &Option<JsonPointer>| field.as_ref()?.scalar_text(&value);
        let time = spec.fields.time.as_ref().and_then(|field| time_of(field.get(&value)?));
        // A row of an array that is written again is known by its index.
        let id = scalar_text(&spec.fields.id).or_else(|| (spec.format == Format::Json).then(|| position.to_string()));
        let row = Row { position, id, time, answers: scalar_text(&spec.fields.answers), facts };
        self.conversation(scalar_text(&spec.fields.conversation)).take(row);
    }

    fn note_owner(&mut self, facts: &[Fact]) {
        for fact in facts {
            match fact {
                Fact::Subagent => self.is_a_subagents = true,
                Fact::Folder(folder) => self.folder = Some(folder.into()),
                _ => {}
            }
        }
    }

    fn find(&self, name: Option<&String>) -> Option<&Conversation> {
        self.conversations.iter().find(|(known, _)| known.as_ref() == name).map(|(_, conversation)| conversation)
    }

    fn conversation(&mut self, name: Option<String>) -> &mut Conversation {
        let known = self.conversations.iter().position(|(known, _)| *known == name);
        let entry = known.map(|at| self.conversations.remove(at)).unwrap_or_else(|| {
            let id = ConversationId(hash_of((&self.path, &name)));
            let mut conversation = Conversation::new(id, &self.profile, self.max_bytes);
            if self.has_gap {
                conversation.note_gap();
            }
            (name, conversation)
        });
        if self.conversations.len() == MAX_CONVERSATIONS {
            self.conversations.remove(0);
        }
        &mut self.conversations.push_mut(entry).1
    }
}

fn time_of(value: &Value) -> Option<SystemTime> {
    match value {
        Value::String(text) => text.parse::<jiff::Timestamp>().ok()?.try_into().ok(),
        other => SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(other.as_u64()?)),
    }
}

impl Source {
    /// Starts after the length `from`, or else near the end.
    pub fn open(path: &Path, tie: Tie, from: Option<u64>, profile: &Profile, max_bytes: usize) -> io::Result<Self> {
        let spec = profile.transcript_file().ok_or(io::ErrorKind::Unsupported)?;
        let mut content = Content {
            path: path.into(),
            profile: profile.clone(),
            max_bytes,
            conversations: Vec::new(),
            has_gap: false,
            is_a_subagents: false,
            folder: None,
            session: None,
        };
        let rows = match spec.format {
            Format::Jsonl | Format::Text => {
                Rows::Lines(Lines::open(path, from, spec, &mut |item| content.take(spec, item))?)
            }
            Format::Json => Rows::Document(Document::open(path, from)),
            #[cfg(feature = "sqlite")]
            Format::Sqlite => Rows::Database(Database::open(path, from)?),
            #[cfg(not(feature = "sqlite"))]
            Format::Sqlite => return Err(io::ErrorKind::Unsupported.into()),
        };
        if spec.fields.conversation.is_none() {
            content.conversation(None);
        }
        Ok(Self { tie, rows, content })
    }

    pub fn path(&self) -> &Path {
        &self.content.path
    }

    /// Takes in what has been written. After a failure the file must be opened anew.
    pub fn read(&mut self, spec: &FileSpec) -> io::Result<()> {
        let mut sink = |item| self.content.take(spec, item);
        self.rows.read(spec, &mut sink).inspect_err(|_| sink(Item::Gap))
    }

    /// Whether the file itself says that it is not the conversation of an agent that works in `cwd`.
    pub fn is_foreign(&self, cwd: &Path) -> bool {
        let is_elsewhere = |folder: &PathBuf| folder != cwd && folder.canonicalize().is_ok_and(|real| real != cwd);
        self.content.is_a_subagents
            || (self.tie == Tie::Unproven && self.content.folder.as_ref().is_some_and(is_elsewhere))
    }

    /// A file that several conversations share ties none of them to a process.
    fn tie_of(tie: Tie, name: &Option<String>) -> Tie {
        if name.is_some() { Tie::Unproven } else { tie }
    }

    pub fn changes(&mut self) -> impl Iterator<Item = Arc<Exchange>> {
        let tie = self.tie;
        let conversations = self.content.conversations.iter_mut();
        conversations.flat_map(move |(name, conversation)| conversation.changes(Self::tie_of(tie, name)))
    }

    pub fn followed(&self) -> impl Iterator<Item = FollowedConversation> {
        let length = match &self.rows {
            Rows::Lines(lines) => lines.length(),
            Rows::Document(document) => document.length(),
            #[cfg(feature = "sqlite")]
            Rows::Database(database) => database.length(),
        };
        self.content.conversations.iter().map(move |(name, conversation)| FollowedConversation {
            id: conversation.id(),
            tie: Self::tie_of(self.tie, name),
            session: name.clone().or_else(|| self.content.session.clone()),
            place: self.path().to_str().map(|file| Place { file: file.into(), conversation: name.clone(), length }),
        })
    }

    /// Reads up to the first prompt of the conversation `name` that is not from before `time`, and through its turn.
    ///
    /// Fails if an earlier row could not be read, as that row may have been a prompt.
    pub fn first_prompt(
        mut self,
        spec: &FileSpec,
        name: Option<&String>,
        time: SystemTime,
    ) -> io::Result<Option<Arc<Exchange>>> {
        let (content, mut is_unreadable, mut is_past_it) = (&mut self.content, false, false);
        self.rows.read(spec, &mut |item| {
            if !is_unreadable && !is_past_it {
                content.take(spec, item);
                let later_exchanges = content.find(name).and_then(|conversation| conversation.count_after_prompt(time));
                (is_unreadable, is_past_it) = (content.has_gap && later_exchanges.is_none(), later_exchanges > Some(0));
            }
        })?;
        if is_unreadable {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let conversation = content.find(name).filter(|_| !content.is_a_subagents);
        Ok(conversation.and_then(|conversation| conversation.first_prompt(time)))
    }
}
