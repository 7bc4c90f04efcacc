//! Whether a permission dialog could be about a recorded tool call.
//!
//! Two tests differ in strictness. A call is the request only if it passes the strict one, and no other call passes the
//! loose one. So a mistake in either direction gives no request, and never a wrong one.

use serde::Deserialize;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::{DialogReading, Pattern, Profile};
use crate::ToolCall;
use crate::transcript::parse_row;

/// The most cells that a dialog's borders and margins take of a row.
const MARGIN: usize = 12;
/// A part of an argument that is shorter than this could be any call's.
const LEAST_PART: usize = 12;

/// How the dialog for a tool shows that tool's arguments.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestSpec {
    /// Matches the tool's name.
    tool: Pattern,
    /// The first must be in view. Each later one counts if it is in view and the call has it.
    shows: Vec<Shown>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Shown {
    /// The argument's name. If unset, all arguments.
    argument: Option<String>,
    /// Matches the question's rows, with the group `text`. If the question is cut short and the group `before` or
    /// `after` takes part, more of the argument may lie on that side.
    pattern: Pattern,
    /// What is removed from the text.
    #[serde(default)]
    cut: Pattern,
    #[serde(default)]
    fit: Fit,
    withheld: Option<Withheld>,
}

/// Words that the dialog has in place of an argument which is too long, or too odd, to show.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Withheld {
    pattern: Pattern,
    /// Up to this many bytes, an argument of plain words on one line is shown.
    over: usize,
}

/// How the text on screen relates to the argument.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fit {
    /// It is the argument.
    #[default]
    Same,
    /// It is a part of the argument, as a relative path is.
    Part,
    /// The argument is in it, as in a diff.
    Holds,
    /// Its words are in the tool's name.
    Name,
}

/// Ordered from the least agreement to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    None,
    /// The call could have drawn the dialog, in another way than it seems.
    Loose,
    /// The call fits all that is shown, which is not all that it would do.
    Partial,
    Whole,
}

/// One argument as the dialog shows it.
struct Excerpt<'a> {
    text: String,
    /// The question up to the end of the text.
    with_heading: &'a str,
    lacks_start: bool,
    lacks_end: bool,
}

impl Profile {
    internal! {
        /// Whether any tool call could be found to agree with `dialog`.
        fn shows_a_call(&self, dialog: &DialogReading) -> bool {
            self.requests().iter().filter_map(|spec| spec.shows.first()).any(|main| main.excerpt(dialog).is_some())
        }

        fn starts_a_subagent(&self, call: &ToolCall) -> bool {
            self.spec().transcript_file.as_ref().is_some_and(|file| file.subagent_tools.is_match(&call.name))
        }

        fn agreement(&self, dialog: &DialogReading, call: &ToolCall) -> Agreement {
            let input = parse_row(call.input.as_bytes()).unwrap_or_else(|| call.input.as_str().into());
            let each = self.requests().iter().map(|spec| spec.agreement(dialog, &call.name, &input));
            each.max().unwrap_or(Agreement::None)
        }
    }

    fn requests(&self) -> &[RequestSpec] {
        self.spec().boxed.as_ref().map_or(&[], |boxed| &boxed.dialog.requests)
    }
}

impl RequestSpec {
    fn agreement(&self, dialog: &DialogReading, name: &str, input: &Value) -> Agreement {
        let Some((main, others)) = self.shows.split_first() else { return Agreement::None };
        let Some(excerpt) = main.excerpt(dialog) else { return Agreement::None };
        let fit = |shown: &Shown, excerpt: &Excerpt| shown.agreement(excerpt, dialog, name, input);
        let others = others.iter().filter_map(|shown| fit(shown, &shown.excerpt(dialog)?));
        let own = fit(main, &excerpt).filter(|_| self.tool.is_match(name));
        let own = own.map_or(Agreement::None, |own| others.fold(own, Agreement::min));
        // Any tool's dialog can quote this one, or be cut down to words that look like it.
        let is_cut = main.fit == Fit::Same && (excerpt.lacks_start || excerpt.lacks_end);
        let quoted = plain(if is_cut { &excerpt.text } else { excerpt.with_heading });
        let values = values_of(input);
        // An agent may drop an escape sequence from what it shows.
        let hides = |value: &String| value.contains(|c: char| c.is_control() && !c.is_whitespace());
        let could_pass = values.iter().any(|value| plain(value).contains(&quoted) || hides(value));
        if could_pass { own.max(Agreement::Loose) } else { own }
    }
}

impl Shown {
    fn excerpt<'a>(&self, dialog: &'a DialogReading) -> Option<Excerpt<'a>> {
        let found = self.pattern.captures(&dialog.body)?;
        let (text, hides) = (found.name("text")?, |side| dialog.is_cut && found.name(side).is_some());
        let (with_heading, lacks_start, lacks_end) = (&dialog.body[..text.end()], hides("before"), hides("after"));
        Some(Excerpt { text: self.cut.remove_all(text.as_str()), with_heading, lacks_start, lacks_end })
    }

    /// `None` if the call lacks the argument.
    fn agreement(&self, excerpt: &Excerpt, dialog: &DialogReading, name: &str, input: &Value) -> Option<Agreement> {
        let values = values_of(self.argument.as_ref().map_or(Some(input), |argument| input.get(argument))?);
        let (shown, argument) = (plain(&excerpt.text), values.join("\n"));
        let holds = match self.fit {
            Fit::Same => {
                let withheld = self.withheld.as_ref().filter(|it| it.pattern.is_match(&excerpt.text));
                return Some(excerpt.agreement(&argument, dialog.width))
                    .max(withheld.map(|it| it.agreement(&argument)));
            }
            Fit::Part => !shown.is_empty() && plain(&argument).contains(&shown),
            Fit::Holds => dialog.is_cut || values.iter().all(|value| shown.contains(&plain(value))),
            Fit::Name => {
                let (words, name) = (excerpt.text.to_lowercase(), name.to_lowercase());
                words.split(|c: char| !c.is_alphanumeric()).all(|word| name.contains(word))
            }
        };
        Some(if holds { Agreement::Partial } else { Agreement::None })
    }
}

impl Withheld {
    fn agreement(&self, argument: &str) -> Agreement {
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_graphic());
        match argument.trim_end_matches('\n').split(' ').all(is_word) {
            _ if argument.len() > self.over => Agreement::Partial,
            true => Agreement::None,
            false => Agreement::Loose,
        }
    }
}

impl Excerpt<'_> {
    fn agreement(&self, argument: &str, width: usize) -> Agreement {
        let (shown, wanted) = (plain(&self.text), plain(argument));
        let is_alike = match (self.lacks_start, self.lacks_end) {
            (false, false) => wanted == shown,
            (false, true) => wanted.starts_with(&shown),
            (true, false) => wanted.ends_with(&shown),
            (true, true) => wanted.contains(&shown),
        };
        if !is_alike {
            return Agreement::None;
        }
        let (rows, argument) = (self.text.trim(), argument.trim());
        let first_word = rows.split_whitespace().next().unwrap_or_default();
        let starts = argument.char_indices().map(|(at, _)| at).filter(|&at| argument[at..].starts_with(first_word));
        let mut starts = starts.take_while(|&at| at == 0 || self.lacks_start);
        let is_drawn = starts
            .any(|at| after_rows(rows, &argument[at..], width).is_some_and(|rest| rest.is_empty() || self.lacks_end));
        match self.lacks_start || self.lacks_end {
            false if is_drawn => Agreement::Whole,
            true if is_drawn && (shown.len() >= LEAST_PART || shown == wanted) => Agreement::Partial,
            _ => Agreement::Loose,
        }
    }
}

/// What is left of `text` once `rows` have shown its start. A row ends only at a newline or where it is full, and a
/// newline always ends one: to a shell, the two differ.
fn after_rows<'a>(rows: &str, mut text: &'a str, width: usize) -> Option<&'a str> {
    let mut above: Option<&str> = None;
    for row in rows.split('\n').map(str::trim) {
        for (index, word) in row.split_whitespace().enumerate() {
            let (gap, rest) = text.split_at(text.len() - text.trim_start().len());
            let fits = match above.filter(|_| index == 0) {
                Some(above) => {
                    gap.contains('\n') || !above.is_empty() && above.width() + word.width() + MARGIN >= width
                }
                None => !gap.contains('\n') && gap.is_empty() == (index == 0),
            };
            text = rest.strip_prefix(word).filter(|_| fits)?;
        }
        above = Some(row);
    }
    Some(text)
}

/// Without white space, and without what could pass for a border.
fn plain(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !('\u{2500}'..='\u{259f}').contains(c)).collect()
}

/// Every string, number and truth value in `value`, as text.
fn values_of(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(values_of).collect(),
        Value::Object(fields) => fields.values().flat_map(values_of).collect(),
        other => vec![other.to_string()],
    }
}
