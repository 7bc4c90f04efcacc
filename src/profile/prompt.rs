//! A submission's text, made safe.

use std::path::PathBuf;
use std::sync::Arc;

use super::Profile;
use super::spec::{Framing, MultiLine};
use crate::{Digest, Error, Result, TextProblem};

/// A submission's text after normalisation, free of control characters. Cheap to clone.
#[derive(Clone)]
pub struct Prompt {
    text: Arc<str>,
    /// The text as given, if that differs, for the position in an error.
    given: Option<Arc<str>>,
    command: bool,
    /// Whether it goes into a dialog's field, where nothing is a command.
    is_answer: bool,
    /// Paths of files that go with the text.
    attachments: Arc<[String]>,
}

impl Prompt {
    /// Fails with `TooLarge` or `UnsafeText`.
    /// With `command`, the caller allows the text to run as a command of the program.
    pub fn new(text: &str, command: bool, max_bytes: usize) -> Result<Self> {
        if text.len() > max_bytes {
            return Err(Error::TooLarge { size: text.len(), limit: max_bytes });
        }
        if let Some(position) = text.find(|c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r')) {
            return Err(Error::UnsafeText { position, problem: TextProblem::Control });
        }
        let kept = without_bom(text).trim_end_matches(['\r', '\n']);
        if kept.chars().all(|c| c.is_whitespace() || c == '\u{feff}') {
            return Err(Error::UnsafeText { position: 0, problem: TextProblem::Blank });
        }
        let normal: Arc<str> =
            if kept.contains('\r') { kept.replace("\r\n", "\n").replace('\r', "\n").into() } else { kept.into() };
        let given = (!text.starts_with(&*normal)).then(|| text.into());
        Ok(Self { text: normal, given, command, is_answer: false, attachments: Arc::default() })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A text for a dialog's field. Fails as `new` does.
    pub fn answer(text: &str, max_bytes: usize) -> Result<Self> {
        Ok(Self { is_answer: true, ..Self::new(text, false, max_bytes)? })
    }

    /// Fails with `InvalidInput` for a path that could not be written as one word of a prompt.
    pub fn with_attachments(self, paths: &[PathBuf]) -> Result<Self> {
        let text_of = |path: &PathBuf| {
            let text =
                path.to_str().filter(|text| !text.is_empty() && !text.contains(|c: char| c.is_control() || c == '"'));
            let cause = "an attachment's path must be UTF-8, with no control character or `\"`; rename the file";
            text.map(String::from).ok_or_else(|| Error::invalid(cause))
        };
        Ok(Self { attachments: paths.iter().map(text_of).collect::<Result<_>>()?, ..self })
    }

    /// The SHA-256 of the text, followed by a NUL and the path of each attachment.
    pub fn sha256(&self) -> Digest {
        match &*self.attachments {
            [] => Digest::of(&*self.text),
            paths => Digest::of(format!("{}\0{}", self.text, paths.join("\0"))),
        }
    }

    pub(super) fn attachments(&self) -> &[String] {
        &self.attachments
    }

    pub fn has_attachments(&self) -> bool {
        !self.attachments.is_empty()
    }

    /// Whether it is marked as a command, and is one for a full-screen program with `profile`.
    pub fn is_command_of(&self, profile: &Profile) -> bool {
        self.command && profile.spec().boxed.is_some() && profile.spec().text.command.is_match(&self.text)
    }

    /// Refuses what this program would never take as one turn of prose, whatever its state.
    pub fn check(&self, profile: &Profile, headless: bool) -> Result<()> {
        let spec = profile.spec();
        if !self.command
            && !self.is_answer
            && let Some(found) = spec.text.command.find(&self.text)
        {
            let at = found.end() - found.as_str().trim_start().len();
            return Err(self.unsafe_at(at, TextProblem::Command));
        }
        if !self.attachments.is_empty() && (spec.text.mention.is_none() || spec.text.command.is_match(&self.text)) {
            let cause = "only a prompt to a program whose profile has `text.mention` takes attachments";
            return Err(Error::invalid(format!("{cause}; use the program's own command for adding a file")));
        }
        let is_mentioned = |path: &&String| headless || !spec.text.images.attach.is_match(path);
        if let Some(found) =
            self.attachments.iter().filter(is_mentioned).find_map(|path| spec.text.mention_refuses.find(path))
        {
            return Err(Error::invalid(format!(
                "the program would misread `{}` in a path; rename the file",
                found.as_str()
            )));
        }
        if spec.text.one_line_shell
            && self.command
            && spec.keys.shell.is_some_and(|key| self.text.trim_start().starts_with(key))
        {
            self.refuse('\n', TextProblem::MultiLine)?;
        }
        let one_line =
            if headless { spec.headless.framing == Framing::Line } else { spec.text.multi_line == MultiLine::Refuse };
        if one_line {
            self.refuse('\n', TextProblem::MultiLine)?;
        }
        if spec.text.drops_tab && !headless {
            self.refuse('\t', TextProblem::Key)?;
        }
        match spec.text.max_bytes {
            Some(limit) if !headless && self.text.len() > limit => {
                Err(Error::TooLarge { size: self.text.len(), limit })
            }
            _ => Ok(()),
        }
    }

    /// Fails if the text holds `character`.
    pub(super) fn refuse(&self, character: char, problem: TextProblem) -> Result<()> {
        self.text.find(character).map_or(Ok(()), |at| Err(self.unsafe_at(at, problem)))
    }

    fn unsafe_at(&self, at: usize, problem: TextProblem) -> Error {
        let position = self.given.as_deref().map_or(at, |given| {
            let start = given.len() - without_bom(given).len();
            let bytes = given.as_bytes();
            let ends_crlf = |index: usize| index > 0 && bytes[index - 1..=index] == *b"\r\n";
            (start..bytes.len()).filter(|&index| !ends_crlf(index)).nth(at).unwrap_or(given.len())
        });
        Error::UnsafeText { position, problem }
    }
}

fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}
