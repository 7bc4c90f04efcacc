//! The `[transcript_file]` table: where an agent's file is, and what its rows mean.

use serde::Deserialize;

use super::hooks::HooksSpec;
use super::rules::{JsonPointer, Rule};
use super::template::Template;
use crate::profile::Pattern;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FileSpec {
    pub off: bool,
    /// Matches the first two words of the agent's command line. If no process on this machine matches, nothing is read.
    pub process: Pattern,
    /// The agent's own folder. The first template whose variables are all set is used.
    pub home: Vec<Template>,
    /// A glob for the agent's files. The first template whose variables are all set is used.
    pub files: Vec<Template>,
    pub pointer: Option<PointerSpec>,
    /// Whether a file that the process holds open is its own.
    pub held_open: bool,
    pub given: Option<GivenSpec>,
    pub format: Format,
    /// For `json`: the field whose array has the rows. If empty, the file is that array.
    pub array: String,
    /// For `text`: the line that starts a row.
    pub head: Pattern,
    /// For `sqlite`: the rows at positions `?1` to `?2`, each as its position, whether it is final, and its JSON.
    pub query: String,
    /// For `sqlite`: the highest position.
    pub last_query: String,
    pub fields: Fields,
    /// What the agent adds to a prompt before it records it.
    pub prompt_additions: Pattern,
    pub hooks: HooksSpec,
    /// Matches the names of the tools that start a subagent, whose calls are not in the file.
    pub subagent_tools: Pattern,
    pub rows: Vec<Rule>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Jsonl,
    Json,
    Text,
    Sqlite,
}

/// A JSON file that gives the `{id}` in `files`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PointerSpec {
    pub file: Template,
    pub field: Template,
    /// The field with the process's start time. It exposes a file left by an earlier process with the same pid.
    pub started: Option<JsonPointer>,
}

/// A variable through which the agent is told where to write the file.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GivenSpec {
    pub variable: String,
    /// How an argument or a settings file shows that the user has chosen a path.
    #[serde(default)]
    pub unless: Pattern,
    /// Names of settings files, which are looked for in the home folder, the working folder and those above it.
    #[serde(default)]
    pub settings: Vec<String>,
}

/// Where in a row each of these values is.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fields {
    /// A later row with the same id replaces the earlier.
    pub id: Option<JsonPointer>,
    /// RFC 3339, or milliseconds since 1970.
    pub time: Option<JsonPointer>,
    /// The conversation's name, in a file that several conversations share.
    pub conversation: Option<JsonPointer>,
    /// The id by which the agent resumes the conversation. If unset, the conversation's name.
    pub session: Option<JsonPointer>,
    /// The id of the prompt that the row answers, for an agent whose rows may answer an earlier prompt than the latest.
    pub answers: Option<JsonPointer>,
}

impl FileSpec {
    /// The first fault that checking each value alone would miss, as its key and the cause.
    pub fn fault(&self) -> Option<(&'static str, &'static str)> {
        let is_bad_variable = |given: &GivenSpec| given.variable.is_empty() || given.variable.contains(['=', '\0']);
        if self.off {
            None
        } else if !self.process.is_set() {
            Some(("process", "`[transcript_file]` needs `process`"))
        } else if self.files.is_empty() && self.given.is_none() {
            Some(("files", "`[transcript_file]` needs `files` or `given`"))
        } else if self.given.as_ref().is_some_and(is_bad_variable) {
            Some(("given", "a variable needs a name without `=` or NUL"))
        } else if self.rows.is_empty() {
            Some(("rows", "`[transcript_file]` needs `rows`"))
        } else if self.format == Format::Text && !self.head.is_set() {
            Some(("format", "the `text` format needs `head`"))
        } else if self.format == Format::Sqlite && (self.query.is_empty() || self.last_query.is_empty()) {
            Some(("format", "the `sqlite` format needs `query` and `last_query`"))
        } else {
            self.rows.iter().find_map(Rule::fault).map(|cause| ("rows", cause))
        }
    }

    /// Whether the file is to be read: the table is not `off`, and this build supports the format.
    pub fn is_usable(&self) -> bool {
        !self.off && (self.format != Format::Sqlite || cfg!(feature = "sqlite"))
    }
}
