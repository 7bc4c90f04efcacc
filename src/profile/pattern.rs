//! Values of a profile that are checked while they are parsed, so that an error has a line number.

use std::fmt;

use regex::{Captures, Match, Regex};
use serde::de::{self, Deserialize, Deserializer};

use crate::Key;

/// A regular expression, or a list of them of which any may match. The default matches nothing.
#[derive(Clone, Debug, Default)]
pub struct Pattern(Vec<Regex>);

/// Fails with the cause, on one line.
pub fn compile_pattern(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("invalid pattern `{pattern}`: {cause}")
    })
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self, String> {
        compile_pattern(pattern).map(|regex| Self(vec![regex]))
    }

    pub fn is_set(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.iter().any(|regex| regex.is_match(text))
    }

    /// The match of the first expression that has one.
    pub fn find<'t>(&self, text: &'t str) -> Option<Match<'t>> {
        self.0.iter().find_map(|regex| regex.find(text))
    }

    pub fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.0.iter().find_map(|regex| regex.captures(text))
    }

    /// `text` without the first match of each expression.
    pub fn remove(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, regex| regex.replace(&text, "").into_owned())
    }

    /// `text` without any match, of each expression in turn.
    pub fn remove_all(&self, text: &str) -> String {
        self.replace_all(text, "")
    }

    /// `text` with every match replaced by `template`, in which `$1` or `$name` stands for a group.
    pub fn replace_all(&self, text: &str, template: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, regex| regex.replace_all(&text, template).into_owned())
    }

    /// The last match of the first expression that has one.
    pub fn find_last<'t>(&self, text: &'t str) -> Option<Match<'t>> {
        self.0.iter().find_map(|regex| regex.find_iter(text).last())
    }

    pub fn captures_iter<'t>(&self, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
        self.0.iter().flat_map(move |regex| regex.captures_iter(text))
    }
}

struct Visitor;

impl<'de> de::Visitor<'de> for Visitor {
    type Value = Pattern;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a pattern or a list of patterns")
    }

    fn visit_str<E: de::Error>(self, pattern: &str) -> Result<Pattern, E> {
        Pattern::new(pattern).map_err(E::custom)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Pattern, A::Error> {
        let mut all = Vec::new();
        while let Some(Pattern(more)) = list.next_element()? {
            all.extend(more);
        }
        Ok(Pattern(all))
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor)
    }
}

/// A key as a profile names it, such as `escape` or `ctrl-u`.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct KeyName(pub Key);

impl KeyName {
    pub fn keys(names: &[Self]) -> Vec<Key> {
        names.iter().map(|name| name.0).collect()
    }
}

impl TryFrom<String> for KeyName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let key = name.parse::<Key>().ok();
        key.map(Self).ok_or_else(|| format!("unknown key `{name}`; use a name such as `escape`, `home` or `ctrl-u`"))
    }
}
