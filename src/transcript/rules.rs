//! What one row of JSON means, by a profile's rules.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::{CallState, Part, RecordedEnd};
use crate::ToolCall;
use crate::profile::Pattern;

/// A place in a row, as RFC 6901 writes it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct JsonPointer(String);

impl TryFrom<String> for JsonPointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_valid = text.is_empty() || text.starts_with('/');
        if is_valid { Ok(Self(text)) } else { Err(format!("`{text}` is no JSON pointer; write it like `/{text}`")) }
    }
}

impl JsonPointer {
    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        value.pointer(&self.0)
    }

    /// The value at this place as text, if it is a string or a number.
    pub fn scalar_text(&self, value: &Value) -> Option<String> {
        match self.get(value)? {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a string, `true`, `false`, or `{ matches = PATTERN }` with a valid pattern")]
enum Condition {
    /// Whether the value is there, and is not null, false, 0 or empty.
    IsSet(bool),
    Equals(String),
    Matches {
        matches: Pattern,
    },
}

impl Condition {
    fn holds(&self, value: Option<&Value>) -> bool {
        let text = value.and_then(Value::as_str);
        match self {
            Self::IsSet(wanted) => *wanted == value.is_some_and(is_set),
            Self::Equals(wanted) => text == Some(wanted),
            Self::Matches { matches } => text.is_some_and(|text| matches.is_match(text)),
        }
    }
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(set) => *set,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

#[derive(Clone, Default, Deserialize)]
pub struct Conditions(BTreeMap<JsonPointer, Condition>);

impl Conditions {
    pub fn hold(&self, value: &Value) -> bool {
        self.0.iter().all(|(place, condition)| condition.holds(place.get(value)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Meaning {
    Nothing,
    Subagent,
    Folder,
    Prompt,
    Replay,
    Text,
    MoreText,
    FinalText,
    Tool,
    ToolResult,
    ToolDeclined,
    Work,
    End,
    LikelyEnd,
    Interrupted,
    Failed,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    means: Meaning,
    #[serde(default)]
    when: Conditions,
    /// An array in the row. The keys below then apply to each of its elements that meets `where`.
    each: Option<JsonPointer>,
    #[serde(default, rename = "where")]
    element: Conditions,
    text: Option<JsonPointer>,
    /// Only this pattern's last match in the text is kept.
    #[serde(default)]
    take: Pattern,
    /// Every match is removed from the text.
    #[serde(default)]
    cut: Pattern,
    name: Option<JsonPointer>,
    input: Option<JsonPointer>,
    /// A tool call's id.
    id: Option<JsonPointer>,
    /// Whether a row that this rule applies to is hidden from the later rules.
    #[serde(default)]
    last: bool,
}

/// One thing that a row says.
pub enum Fact {
    /// The whole file is a subagent's.
    Subagent,
    /// The working folder of the file's conversation.
    Folder(String),
    Prompt(String),
    /// The prompt just before this row was history, which the agent has written again.
    Replay,
    Part(Part),
    /// A tool call with an id.
    Call(Arc<str>, Arc<ToolCall>),
    /// The call with this id is no longer pending.
    CallEnded(Arc<str>, CallState),
    /// A repeat of the last message. It counts only if the exchange has no text yet.
    FinalText(Arc<str>),
    Work,
    End(RecordedEnd),
}

impl Rule {
    pub fn ends_a_turn(&self) -> bool {
        matches!(self.means, Meaning::End | Meaning::LikelyEnd)
    }

    /// What the rule lacks, if anything.
    pub fn fault(&self) -> Option<&'static str> {
        use Meaning::{FinalText, Folder, MoreText, Prompt, Text, Tool, ToolDeclined, ToolResult};
        match self.means {
            Folder | Prompt | Text | MoreText | FinalText if self.text.is_none() => {
                Some("a rule for a prompt, a text or a folder needs `text`")
            }
            Tool if self.name.is_none() => Some("a rule for a tool needs `name`"),
            ToolResult | ToolDeclined if self.id.is_none() => Some("a rule for a tool's result needs `id`"),
            _ => None,
        }
    }

    fn text_of(&self, value: &Value) -> Option<String> {
        let text = self.text.as_ref()?.get(value)?.as_str()?;
        let taken = if self.take.is_set() { self.take.find_last(text)?.as_str() } else { text };
        Some(self.cut.remove_all(taken))
    }

    fn fact_of(&self, value: &Value) -> Option<Fact> {
        let id = || Some(self.id.as_ref()?.scalar_text(value)?.into());
        Some(match self.means {
            Meaning::Nothing => return None,
            Meaning::Subagent => Fact::Subagent,
            Meaning::Folder => Fact::Folder(self.text_of(value)?),
            Meaning::Prompt => Fact::Prompt(self.text_of(value)?),
            Meaning::Replay => Fact::Replay,
            Meaning::Text => Fact::Part(Part::Text(self.text_of(value)?.into())),
            Meaning::MoreText => Fact::Part(Part::MoreText(self.text_of(value)?.into())),
            Meaning::FinalText => Fact::FinalText(self.text_of(value)?.into()),
            Meaning::Tool => {
                let input = match self.input.as_ref().and_then(|input| input.get(value)) {
                    Some(Value::String(text)) => text.clone(),
                    other => other.map(Value::to_string).unwrap_or_default(),
                };
                let name = self.name.as_ref()?.scalar_text(value)?;
                let call = Arc::new(ToolCall { name: name.into(), input: input.into(), declined: false });
                id().map_or_else(|| Fact::Part(Part::Tool(Arc::clone(&call))), |id| Fact::Call(id, Arc::clone(&call)))
            }
            Meaning::ToolResult => Fact::CallEnded(id()?, CallState::Over),
            Meaning::ToolDeclined => Fact::CallEnded(id()?, CallState::Declined),
            Meaning::Work => Fact::Work,
            Meaning::End => Fact::End(RecordedEnd::Finished),
            Meaning::LikelyEnd => Fact::End(RecordedEnd::Likely),
            Meaning::Interrupted => Fact::End(RecordedEnd::Interrupted),
            Meaning::Failed => Fact::End(RecordedEnd::Failed(self.text_of(value).unwrap_or_default().into())),
        })
    }
}

/// What `row` says, in order. Consecutive rules over the same array give their facts in the array's order.
pub fn facts_of(rules: &[Rule], row: &Value) -> Vec<Fact> {
    let mut facts = Vec::new();
    for group in rules.chunk_by(|one, next| one.each.is_some() && one.each == next.each) {
        let applying: Vec<_> = group.iter().filter(|rule| rule.when.hold(row)).collect();
        let values = match &group[0].each {
            None => std::slice::from_ref(row),
            Some(array) => array.get(row).and_then(Value::as_array).map_or(&[][..], Vec::as_slice),
        };
        let mut is_last = false;
        for value in values {
            for rule in applying.iter().filter(|rule| rule.element.hold(value)) {
                facts.extend(rule.fact_of(value));
                is_last |= rule.last || rule.means == Meaning::Nothing;
            }
        }
        if is_last {
            break;
        }
    }
    facts
}
