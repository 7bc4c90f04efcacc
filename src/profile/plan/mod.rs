//! How one text goes into one program.

mod align;
mod compare;
mod echo;
mod erase;

use std::borrow::Cow;
use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_width::UnicodeWidthChar;

use super::spec::{Count, Framing, MultiLine, Paste, Placeholder, TextRules};
use super::{Profile, Prompt};
use crate::screen::Modes;
use crate::screen::{PASTE_END, PASTE_START};
use crate::transport::Tty;
use crate::{Delivery, Error, Result, Size, TextProblem};

/// The terminal that a text is about to be written to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terminal {
    pub size: Size,
    pub modes: Modes,
    pub tty: Tty,
}

/// How one text goes into one program, and how to recognise the text on screen. Cheap to clone.
#[derive(Clone)]
pub struct Plan(Arc<Inner>);

struct Inner {
    profile: Profile,
    bytes: Vec<u8>,
    pasted: bool,
    /// What is written, without paste brackets or framing.
    body: String,
    /// The body as a composer shows it, if that differs. A tab that remains here stands for blanks up to a tab stop.
    drawn: Option<String>,
    /// For each of the profile's placeholders, the count that it would show.
    counts: Vec<usize>,
}

impl Plan {
    /// Fails with `UnsafeText`, `TooLarge` or `Unprovable`.
    pub fn new(prompt: &Prompt, profile: &Profile, terminal: &Terminal) -> Result<Self> {
        let unprovable = |why| Err(Error::Unprovable { why, delivery: Delivery::NotWritten });
        let plan = Self::typed(prompt, profile, terminal, b"")?;
        if terminal.tty.canonical_limit.is_some() && terminal.tty.echo == Some(false) {
            return unprovable("the terminal does not echo");
        }
        if plan.rules().must_fit && erase::rows(plan.drawn(), terminal.size.cols) >= usize::from(terminal.size.rows) {
            return unprovable("it is taller than the screen");
        }
        // Dropping the space changes the meaning: a shell would then keep the command in its history.
        if plan.rules().drops_indent && plan.drawn().starts_with(' ') {
            return unprovable("it starts with a space, which the program would drop");
        }
        // Such a character would join the prompt's last cell, and an input line is recognised only by its prompt.
        if profile.spec().boxed.is_none() && plan.drawn().starts_with(|first: char| first.width() == Some(0)) {
            return unprovable("it starts with a character of no width");
        }
        // On a screen of one row, an editor scrolls sideways and takes the prompt along.
        // Half the row is allowed for the prompt.
        if profile.spec().line.raw && terminal.size.rows == 1 && erase::rows(plan.drawn(), terminal.size.cols / 2) > 1 {
            return unprovable("the screen has one row, and it is too short");
        }
        Ok(plan)
    }

    /// For `send_unproven`: the text and Enter. Never `Unprovable`.
    pub fn unproven(prompt: &Prompt, profile: &Profile, terminal: &Terminal) -> Result<Self> {
        Self::typed(prompt, profile, terminal, b"\r")
    }

    /// For a headless program: the text in the profile's framing.
    pub fn framed(prompt: &Prompt, profile: &Profile) -> Result<Self> {
        prompt.check(profile, true)?;
        let (headless, text) = (&profile.spec().headless, prompt.as_str());
        let framed = match (headless.framing, &headless.template) {
            (Framing::Json, Some(json)) => format!("{}{}{}\n", json.before, serde_json::Value::from(text), json.after),
            (Framing::Eof, _) => text.to_owned(),
            _ => format!("{text}\n"),
        };
        let (bytes, body) = (framed.into_bytes(), String::new());
        Ok(Self(Arc::new(Inner { profile: profile.clone(), bytes, pasted: false, body, drawn: None, counts: vec![] })))
    }

    fn typed(prompt: &Prompt, profile: &Profile, terminal: &Terminal, after: &[u8]) -> Result<Self> {
        prompt.check(profile, false)?;
        let rules = &profile.spec().text;
        // While the kernel edits lines, brackets would be text, whatever mode an earlier program left on.
        let pasted = terminal.tty.canonical_limit.is_none()
            && (rules.paste == Paste::Always || rules.paste == Paste::Auto && terminal.modes.bracketed_paste);
        if !pasted {
            prompt.refuse('\n', TextProblem::MultiLine)?;
            prompt.refuse('\t', TextProblem::Key)?;
        }
        let mut body = prompt.as_str().to_owned();
        if rules.awkward_start.is_match(&body) && !rules.command.is_match(&body) {
            body.insert(0, ' ');
        }
        if rules.awkward_ending.is_match(&body) {
            body.push_str(&rules.ending_suffix);
        }
        if rules.multi_line == MultiLine::Block && body.contains('\n') {
            body.push('\n');
        }
        match terminal.tty.canonical_limit {
            Some(limit) if body.len() > limit => Err(Error::TooLarge { size: body.len(), limit }),
            _ => Ok(Self::of(body, profile, pasted, after)),
        }
    }

    fn of(body: String, profile: &Profile, pasted: bool, after: &[u8]) -> Self {
        let rules = &profile.spec().text;
        let (open, close) = if pasted { (PASTE_START, PASTE_END) } else { Default::default() };
        let bytes = [open, body.as_bytes(), close, after].concat();
        let drawn = match transform(&body, rules.nfc, rules.tab.as_deref()) {
            Cow::Owned(drawn) => Some(drawn),
            Cow::Borrowed(_) => None,
        };
        let counts = rules.placeholders.iter().map(|placeholder| count(placeholder, &body)).collect();
        Self(Arc::new(Inner { profile: profile.clone(), bytes, pasted, body, drawn, counts }))
    }

    /// What to write: the text with any paste brackets,
    /// and the suffix that keeps an awkward ending from swallowing Enter.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// Recovers from a write that stopped after `written` bytes, at least one. Returns the bytes that finish the split
    /// sequence or character and close the paste, and the plan of the text that the program then has, if any.
    pub fn cut(&self, written: usize) -> (Vec<u8>, Option<Plan>) {
        let Inner { profile, bytes, pasted, body, .. } = &*self.0;
        let (open, close) = if *pasted { (PASTE_START, PASTE_END) } else { Default::default() };
        let kept = &body[..body.ceil_char_boundary(written.saturating_sub(open.len()))];
        let closed = [&bytes[..open.len() + kept.len()], close].concat();
        let rest = closed.get(written..).unwrap_or_default().to_vec();
        (rest, (!kept.is_empty()).then(|| Self::of(kept.to_owned(), profile, *pasted, b"")))
    }

    fn rules(&self) -> &TextRules {
        &self.0.profile.spec().text
    }

    fn drawn(&self) -> &str {
        self.0.drawn.as_deref().unwrap_or(&self.0.body)
    }
}

fn transform<'a>(body: &'a str, nfc: bool, tab: Option<&str>) -> Cow<'a, str> {
    let mut text = Cow::Borrowed(body);
    if nfc && !body.is_ascii() && !is_nfc(body) {
        text = body.nfc().collect::<String>().into();
    }
    match tab {
        Some(tab) if text.contains('\t') => text.replace('\t', tab).into(),
        _ => text,
    }
}

fn count(placeholder: &Placeholder, body: &str) -> usize {
    let text = if placeholder.trimmed { body.trim() } else { body };
    match placeholder.count {
        Count::Chars => text.chars().count(),
        Count::Utf16 => text.encode_utf16().count(),
        Count::Lines => text.split('\n').count(),
        Count::Newlines => text.matches('\n').count(),
    }
}
