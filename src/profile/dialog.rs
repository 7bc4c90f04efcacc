//! What one frame shows of a dialog: plain data, for the fence.

use super::{Composer, Pattern, letters};
use crate::{Digest, Key, WaitReason};

/// The next keys on the way to one option of a dialog.
#[derive(Clone, PartialEq, Eq)]
pub enum Step {
    /// These move the selection; read the dialog again afterwards.
    Move(Vec<Key>),
    /// These choose the option, or tick it.
    Choose(Vec<Key>),
}

/// What choosing an option means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// Allows what is asked, this once.
    Approves,
    Declines,
    /// Sends the options that are ticked.
    Confirms,
    /// Is ticked and unticked with the others, and is no answer of its own.
    Follows,
}

impl Role {
    pub(super) fn of(label: &str, approve: &Pattern, decline: &Pattern) -> Self {
        match (approve.is_match(label), decline.is_match(label)) {
            (_, true) => Self::Declines,
            (true, _) => Self::Approves,
            _ => Self::Plain,
        }
    }
}

/// One option of a dialog.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Choice {
    /// Its place among all options, those out of view too, from 0. One with no place in the list is `UNNUMBERED` or more.
    pub position: usize,
    pub label: String,
    pub description: String,
    pub role: Role,
    /// `None` unless it has a box to tick.
    pub is_ticked: Option<bool>,
    /// If it takes text: the keys that open its field once it is selected. With none, selecting it opens the field.
    pub opens_field: Option<Vec<Key>>,
    /// The next step from the present selection. `None` if this frame does not show one.
    pub step: Option<Step>,
}

impl Choice {
    pub const UNNUMBERED: usize = 1 << 16;
}

/// A dialog's text field that has the focus.
#[derive(Clone, PartialEq, Eq)]
pub struct Field {
    pub content: Composer,
    /// The keys that end the typing. Where options are ticked, the dialog stays up after them.
    pub submit: Vec<Key>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct DialogReading {
    pub kind: WaitReason,
    pub question: String,
    /// The rows of the question as they are drawn, with their indents and blank rows.
    pub body: String,
    /// The question without white space, or the rows which say that a part of it is out of view.
    pub words: String,
    /// How many cells a row of `body` may take.
    pub width: usize,
    /// Whether a part of the question may be out of view.
    pub is_cut: bool,
    /// Whether the program raises it only for a prompt that it has just taken.
    pub follows_prompt: bool,
    /// Whether it says that a subagent asks. `None` if the program would not say.
    pub is_subagents: Option<bool>,
    /// The options in view, in order.
    pub choices: Vec<Choice>,
    /// The position of the selected option.
    pub selected: Option<usize>,
    /// Whether more options may follow the last one in view.
    pub may_have_more: bool,
    /// Whether an option takes text, in view or not.
    pub has_text_option: bool,
    pub field: Option<Field>,
    /// Of the question alone, without white space or what an answer in progress changes.
    pub hash: Digest,
    /// Of the hint that names the dialog's keys, and of whether a field is open. A cancel key that only leaves a field or a mode changes it.
    pub hint: Digest,
}

impl DialogReading {
    pub fn new(kind: WaitReason, question: String, choices: Vec<Choice>) -> Self {
        Self {
            kind,
            hash: Self::hash_of(&question),
            hint: Digest::of(""),
            words: letters(&question).collect(),
            question,
            choices,
            body: String::new(),
            width: 0,
            is_cut: false,
            selected: None,
            may_have_more: false,
            has_text_option: false,
            follows_prompt: false,
            is_subagents: None,
            field: None,
        }
    }

    pub fn hash_of(question: &str) -> Digest {
        Digest::of(letters(question).collect::<String>())
    }

    pub fn choice(&self, position: usize) -> Option<&Choice> {
        self.choices.iter().find(|choice| choice.position == position)
    }

    pub fn labels(&self) -> Vec<String> {
        self.choices.iter().map(|choice| choice.label.clone()).collect()
    }
}
