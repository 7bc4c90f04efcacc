//! How one text goes into one program.

mod align;
mod compare;
mod echo;
mod erase;
mod images;
mod output;

use std::borrow::Cow;
use std::sync::Arc;

pub use images::Images;
pub use output::Output;
use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_width::UnicodeWidthChar;

use super::spec::{Count, Framing, MultiLine, Paste, Placeholder, TextRules};
use super::{Profile, Prompt};
use crate::screen::Modes;
use crate::screen::{PASTE_END, PASTE_START};
use crate::transport::Tty;
use crate::{Delivery, Error, Key, Result, Size, TextProblem};

/// How often a short form is applied to its own result.
const SHORTENINGS: usize = 10;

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

#[derive(Clone)]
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
    /// Where in the body each paste starts. What stands before the first is typed.
    pastes: Vec<usize>,
    /// Whether the body's first character enters the agent's shell mode.
    is_shell: bool,
    /// Whether the program's menu of commands runs it, which takes Enter whatever submits a prompt.
    is_picked_from_menu: bool,
    has_short_forms: bool,
    /// If the body ends in the paths of images: the plan of the words before them, and how many they are.
    words: Option<(Plan, usize)>,
}

impl Plan {
    /// Fails with `UnsafeText`, `TooLarge` or `Unprovable`.
    pub fn new(prompt: &Prompt, profile: &Profile, terminal: &Terminal) -> Result<Self> {
        let unprovable = |why| Err(Error::Unprovable { why, delivery: Delivery::NotWritten });
        let plan = Self::typed(prompt, profile, terminal)?;
        if terminal.tty.canonical_limit.is_some() && terminal.tty.echo == Some(false) {
            return unprovable("the terminal does not echo");
        }
        if plan.rules().refuses.is_match(prompt.as_str()) {
            return unprovable("it has a part that the program would change or misdraw, as `text.refuses` says");
        }
        if plan.has_too_short_a_tail() {
            return unprovable("the composer would show only its last lines, and they are too short");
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

    /// For a headless program: the text in the profile's framing.
    pub fn framed(prompt: &Prompt, profile: &Profile) -> Result<Self> {
        prompt.check(profile, true)?;
        let headless = &profile.spec().headless;
        let (text, _) = images::attach(prompt.as_str(), prompt.attachments(), &profile.spec().text, false);
        let framed = match (headless.framing, &headless.template) {
            (Framing::Json, Some(json)) => format!("{}{}{}\n", json.before, serde_json::Value::from(text), json.after),
            (Framing::Eof, _) => text,
            _ => format!("{text}\n"),
        };
        Ok(Self(Arc::new(Inner {
            bytes: framed.into_bytes(),
            ..Inner::new(String::new(), profile, Vec::new(), false)
        })))
    }

    /// The text as `send_unproven` writes it. Never `Unprovable`.
    pub fn typed(prompt: &Prompt, profile: &Profile, terminal: &Terminal) -> Result<Self> {
        prompt.check(profile, false)?;
        let rules = &profile.spec().text;
        // While the kernel edits lines, brackets would be text, whatever mode an earlier program left on.
        let pasted = terminal.tty.canonical_limit.is_none()
            && (rules.paste == Paste::Always || rules.paste == Paste::Auto && terminal.modes.bracketed_paste);
        if !pasted {
            prompt.refuse('\n', TextProblem::MultiLine)?;
            prompt.refuse('\t', TextProblem::Key)?;
        }
        let (mut body, images) = images::attach(prompt.as_str(), prompt.attachments(), rules, pasted);
        let is_command = prompt.is_command_of(profile);
        let shell = profile.spec().keys.shell.filter(|&key| is_command && body.trim_start().starts_with(key));
        if let Some(key) = shell {
            body = format!("{key}{}", body.trim_start()[key.len_utf8()..].trim_start());
            if body.len() == key.len_utf8() {
                return Err(Error::UnsafeText { position: 0, problem: TextProblem::Blank });
            }
        }
        if rules.awkward_start.is_match(&body) && !rules.command.is_match(&body) {
            body.insert(0, ' ');
        }
        let is_picked_from_menu = is_command && images.is_empty() && rules.bare_command.is_match(&body);
        if images.is_empty() && rules.awkward_ending.is_match(&body) && !is_picked_from_menu {
            body.push_str(&rules.ending_suffix);
        }
        if is_command && shell.is_none() && pasted {
            body.push_str(&rules.command_suffix);
        }
        if rules.multi_line == MultiLine::Block && body.contains('\n') {
            body.push('\n');
        }
        if let Some(limit) = terminal.tty.canonical_limit.filter(|&limit| body.len() > limit) {
            return Err(Error::TooLarge { size: body.len(), limit });
        }
        let mut pastes: Vec<_> = pasted.then_some(shell.map_or(0, char::len_utf8)).into_iter().collect();
        if pasted && rules.paste_lines > 0 {
            // Each later paste starts with its newline, as a program may trim the end of one.
            let line_ends = body.match_indices('\n').map(|(at, _)| at).filter(|&at| at > 0);
            pastes.extend(line_ends.skip(rules.paste_lines - 1).step_by(rules.paste_lines.max(2) - 1));
        }
        let words = (!images.is_empty()).then(|| {
            // The program counts the space before the images with the words.
            let counts = Inner::new(format!("{body} "), profile, pastes.clone(), false).counts;
            (Self(Arc::new(Inner { counts, ..Inner::new(body.clone(), profile, pastes.clone(), false) })), images.len())
        });
        body.extend(words.as_ref().map(|_| ' '));
        for image in images {
            pastes.push(body.len());
            body += &image;
        }
        Ok(Self(Arc::new(Inner { words, is_picked_from_menu, ..Inner::new(body, profile, pastes, shell.is_some()) })))
    }

    /// The same, with `keys` written in one piece with the text.
    pub fn followed_by(mut self, keys: &[u8]) -> Self {
        Arc::make_mut(&mut self.0).bytes.extend(keys);
        self
    }

    /// The key that sends it, where `usual` sends a prompt.
    pub fn submit_key(&self, usual: Key) -> Key {
        if self.0.is_picked_from_menu { Key::Enter } else { usual }
    }

    /// What to write: the text with any paste brackets,
    /// and the suffix that keeps an awkward ending from swallowing Enter.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// Recovers from a write that stopped after `written` bytes, at least one. Returns the bytes that finish the split
    /// sequence or character and close the paste, and the plan of the text that the program then has, if any.
    pub fn cut(&self, written: usize) -> (Vec<u8>, Option<Plan>) {
        let Inner { profile, bytes, body, pastes, is_shell, .. } = &*self.0;
        let brackets = PASTE_START.len() + PASTE_END.len();
        // A paste has begun once its opening bracket has.
        let begun = pastes.iter().enumerate().take_while(|(index, start)| *start + index * brackets < written).count();
        let (start, end) = (begun.checked_sub(1).map_or(0, |last| pastes[last]), pastes.get(begun).copied());
        let before = (begun * brackets).saturating_sub(PASTE_END.len());
        let kept = body.ceil_char_boundary(written.saturating_sub(before).clamp(start, end.unwrap_or(body.len())));
        let closed = [&bytes[..before + kept], if begun > 0 { PASTE_END } else { b"" }].concat();
        let rest = closed.get(written..).unwrap_or_default().to_vec();
        let part = || Self(Arc::new(Inner::new(body[..kept].to_owned(), profile, pastes[..begun].to_vec(), *is_shell)));
        (rest, (kept > 0).then(part))
    }

    /// The text that the program records: the words, without the paths of images.
    pub fn words(&self) -> &str {
        self.0.words.as_ref().map_or(&self.0.body, |(words, _)| &words.0.body)
    }

    pub fn is_shell(&self) -> bool {
        self.0.is_shell
    }

    fn rules(&self) -> &TextRules {
        &self.0.profile.spec().text
    }

    fn drawn(&self) -> &str {
        self.0.drawn.as_deref().unwrap_or(&self.0.body)
    }
}

impl Inner {
    fn new(body: String, profile: &Profile, pastes: Vec<usize>, is_shell: bool) -> Self {
        let rules = &profile.spec().text;
        let typed = pastes.first().copied().unwrap_or(body.len());
        let mut bytes = body.as_bytes()[..typed].to_vec();
        for (&start, end) in pastes.iter().zip(pastes.iter().skip(1).copied().chain([body.len()])) {
            bytes.extend([PASTE_START, &body.as_bytes()[start..end], PASTE_END].concat());
        }
        let mut drawn = transform(&body, rules.nfc, rules.tab.as_deref());
        let has_short_forms = rules.drawn_as.iter().any(|form| form.pattern.is_match(&drawn));
        for form in rules.drawn_as.iter().filter(|_| has_short_forms) {
            for _ in 0..SHORTENINGS {
                drawn = form.pattern.replace_all(&drawn, &form.with).into();
            }
        }
        let drawn = if let Cow::Owned(drawn) = drawn { Some(drawn) } else { None };
        let counts = rules
            .placeholders
            .iter()
            .map(|placeholder| count(placeholder, &body[pastes.first().map_or(0, |_| typed)..]))
            .collect();
        let (profile, pasted) = (profile.clone(), !pastes.is_empty());
        Self {
            profile,
            bytes,
            pasted,
            body,
            drawn,
            counts,
            pastes,
            is_shell,
            is_picked_from_menu: false,
            has_short_forms,
            words: None,
        }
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
