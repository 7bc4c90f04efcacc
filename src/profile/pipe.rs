//! Reads a headless program's output.

use std::collections::VecDeque;
use std::time::SystemTime;

use super::{Failure, Profile};
use crate::transcript::{Conversation, ConversationId, RecordedEnd, facts_of, parse_row, reply_of};
use crate::{ExitStatus, Limits, Reply, Witness};

/// How much of a line of plain text is searched. This is separate from the reply's limit, so that a small limit there
/// cannot hide the end of a turn.
const LONGEST_LINE: usize = 1 << 20;

/// The end of what one pipe has carried in this turn, and its unfinished line.
#[derive(Default)]
struct Stream {
    tail: VecDeque<u8>,
    truncated: bool,
    line: Vec<u8>,
}

impl Stream {
    /// Gives the lines that `bytes` complete, each cut to `max_line`.
    fn feed(&mut self, bytes: &[u8], max_tail: usize, max_line: usize) -> Vec<String> {
        self.tail.extend(bytes);
        let excess = self.tail.len().saturating_sub(max_tail);
        self.tail.drain(..excess);
        self.truncated |= excess > 0;
        let mut lines = Vec::new();
        for part in bytes.split_inclusive(|&byte| byte == b'\n').take_while(|_| max_line > 0) {
            self.line.extend(&part[..part.len().min(max_line.saturating_sub(self.line.len()))]);
            if part.ends_with(b"\n") {
                lines.extend(self.take_line());
            }
        }
        lines
    }

    fn take_line(&mut self) -> Option<String> {
        let line = Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty())?;
        Some(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned())
    }

    fn text(&self) -> String {
        let cut_character = |byte: &u8| self.truncated && byte & 0xc0 == 0x80;
        let bytes: Vec<u8> = self.tail.iter().copied().skip_while(cut_character).collect();
        String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).to_owned()
    }

    fn begin_turn(&mut self) {
        self.tail.clear();
        self.truncated = false;
    }
}

/// Whether the program prints plain text or rows of JSON. Its command line decides that, and its first line shows it.
enum Form {
    Undecided,
    Text,
    Rows(Box<Conversation>),
}

/// Finds the ends of turns in a headless program's output, and keeps the latest reply.
pub struct PipeReader {
    profile: Profile,
    max_text_bytes: usize,
    max_reply_bytes: usize,
    output: Stream,
    errors: Stream,
    form: Form,
    /// The latest line of standard error that names an error, without its marker.
    error: Option<String>,
    /// The latest line of standard error that says that the program is retrying. More standard output clears it.
    retry: Option<String>,
    /// The last failure read. It is kept, since a reset time counts from when its line was first read.
    failure: Option<Failure>,
}

impl PipeReader {
    pub fn new(profile: &Profile, limits: &Limits) -> Self {
        Self {
            profile: profile.clone(),
            max_text_bytes: limits.input_bytes,
            max_reply_bytes: limits.reply_bytes,
            output: Stream::default(),
            errors: Stream::default(),
            form: if profile.spec().headless.rows.is_empty() { Form::Text } else { Form::Undecided },
            error: None,
            retry: None,
            failure: None,
        }
    }

    /// Takes standard output, split anywhere, and says whether a line in it marked the end of a turn.
    pub fn feed(&mut self, bytes: &[u8]) -> bool {
        let profile = self.profile.clone();
        let turn_end = &profile.spec().headless.turn_end;
        let max_line = match self.form {
            Form::Text if !turn_end.is_set() => 0,
            Form::Text => LONGEST_LINE,
            Form::Undecided | Form::Rows(_) => self.max_reply_bytes.max(LONGEST_LINE),
        };
        self.retry = None;
        let lines = self.output.feed(bytes, self.max_text_bytes, max_line);
        lines.iter().for_each(|line| self.take_line(line));
        lines.iter().any(|line| turn_end.is_match(line))
    }

    /// Like `feed`, for standard error.
    pub fn feed_errors(&mut self, bytes: &[u8]) -> bool {
        let lines = self.errors.feed(bytes, self.max_text_bytes, LONGEST_LINE);
        lines.iter().for_each(|line| self.take_error_line(line));
        lines.iter().any(|line| self.profile.spec().headless.turn_end.is_match(line))
    }

    fn take_error_line(&mut self, line: &str) {
        let spec = &self.profile.spec().headless;
        if let Some(marker) = spec.error.find(line) {
            self.error = Some(line[marker.end()..].to_owned());
        } else if spec.retry.is_match(line) {
            self.retry = Some(line.to_owned());
        }
    }

    fn take_line(&mut self, line: &str) {
        if matches!(self.form, Form::Text) || line.trim().is_empty() {
            return;
        }
        let (row, spec) = (parse_row(line.as_bytes()), &self.profile.spec().headless);
        let facts = row.as_ref().map(|row| facts_of(&spec.rows, row));
        if matches!(self.form, Form::Undecided) {
            let is_known = facts.as_ref().is_some_and(|facts| !facts.is_empty());
            let is_a_row = is_known && row.is_some_and(|row| spec.first_row.hold(&row));
            self.form = if is_a_row { self.new_conversation() } else { Form::Text };
        }
        match (&mut self.form, facts) {
            (Form::Rows(conversation), Some(facts)) => conversation.take_facts(facts),
            (Form::Rows(conversation), None) if line.starts_with('{') => conversation.note_gap(),
            _ => {}
        }
    }

    fn new_conversation(&self) -> Form {
        Form::Rows(Box::new(Conversation::new(ConversationId::default(), &self.profile, self.max_reply_bytes)))
    }

    /// Forgets the reply so far: a turn's text is about to be written.
    pub fn begin_turn(&mut self) {
        self.output.begin_turn();
        self.errors.begin_turn();
        (self.error, self.retry, self.failure) = (None, None, None);
        if matches!(self.form, Form::Rows(_)) {
            self.form = self.new_conversation();
        }
    }

    /// The error that the latest turn has ended in, or that the program is retrying after.
    ///
    /// Plain output is taken for the model's own words, and is searched for an error only if `exit` is a failure.
    pub fn failure(&mut self, exit: Option<ExitStatus>, now: SystemTime) -> Option<Failure> {
        if exit.is_some() {
            self.take_unfinished_lines();
        }
        let recorded = match &self.form {
            Form::Rows(conversation) => conversation.latest_end(),
            _ => None,
        };
        let message = match (recorded, exit.and_then(|exit| exit.code)) {
            (Some(RecordedEnd::Failed(message)), _) => Some(message.to_string()),
            (_, Some(0)) => None,
            (_, Some(_)) => self.error.clone().or_else(|| self.known_failure_in_output(now)),
            _ => self.retry.clone(),
        };
        if self.failure.as_ref().map(|failure| failure.line.as_str()) != message.as_deref().map(str::trim) {
            self.failure = message.map(|message| self.profile.failure_in(&message, now));
        }
        self.failure.clone()
    }

    fn take_unfinished_lines(&mut self) {
        if let Some(line) = self.output.take_line() {
            self.take_line(&line);
        }
        if let Some(line) = self.errors.take_line() {
            self.take_error_line(&line);
        }
    }

    fn known_failure_in_output(&self, now: SystemTime) -> Option<String> {
        let text = matches!(self.form, Form::Text | Form::Undecided).then(|| self.output.text())?;
        self.profile.spec().failures.read(&text, now).map(|failure| failure.line)
    }

    /// Standard output since the turn began.
    pub fn output(&self) -> String {
        self.output.text()
    }

    pub fn error_output(&self) -> String {
        self.errors.text()
    }

    /// The reply in the JSON rows, or else the output since the turn began. That output includes the line that ended
    /// the turn, which may hold the answer.
    pub fn reply(&self) -> Reply {
        if let Form::Rows(conversation) = &self.form {
            return reply_of(&conversation.exchanges());
        }
        let text = self.output.text();
        let is_an_error = self.failure.as_ref().is_some_and(|failure| failure.line == text.trim());
        Reply {
            source: Witness::Agent,
            ..Reply::plain(if is_an_error { String::new() } else { text }, self.output.truncated)
        }
    }
}
