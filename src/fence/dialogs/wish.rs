//! The answer that a host or a policy wants, and what that comes to among a dialog's options.

use std::collections::BTreeSet;

use super::options::KnownOptions;
use crate::profile::{Choice, DialogReading, Prompt, Reading, Role};
use crate::{Error, Result, WaitReason};

#[derive(Clone, PartialEq, Eq)]
pub enum Intent {
    /// All of these labels. With none, the text alone.
    Choose(Vec<String>),
    /// The first of these labels that picks an option.
    FirstOf(Vec<String>),
    Approve,
    Decline,
}

#[derive(Clone)]
pub struct Wish {
    pub intent: Intent,
    pub text: Option<Prompt>,
}

#[derive(Clone, Default)]
pub struct Goal {
    /// In a dialog that takes several: the options that are to be ticked, and no others.
    pub ticks: Option<BTreeSet<usize>>,
    /// Where the text goes, if it does.
    pub text: Option<Place>,
    /// The option that ends the dialog. Without one, the text's own key does, or with no text the cancel keys.
    pub last: Option<usize>,
    pub declines: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The field of this option.
    Option(usize),
    /// The field that the dialog has in place of a list.
    Dialog,
}

const NO_SUCH_OPTION: Error = Error::NoSuchOption {};

impl Wish {
    #[cfg(feature = "__internals")]
    pub fn label(label: &str) -> Self {
        Self { intent: Intent::Choose(vec![label.into()]), text: None }
    }

    /// `None` while options that have yet to be seen could change the goal.
    pub fn goal(&self, options: &KnownOptions, shown: &DialogReading, reading: &Reading) -> Result<Option<Goal>> {
        let is_whole = options.first_unseen().is_none();
        let pick =
            |label: &String| options.exactly(label).or_else(|| options.starting_with(label).filter(|_| is_whole));
        let goal = match &self.intent {
            Intent::Choose(labels) => labels.iter().map(pick).collect(),
            Intent::FirstOf(labels) => {
                labels.iter().take(if is_whole { labels.len() } else { 1 }).find_map(pick).map(|choice| vec![choice])
            }
            Intent::Approve => options.with_role(Role::Approves).map(|choice| vec![choice]),
            Intent::Decline => match options.with_role(Role::Declines) {
                // An option that is only a field declines nothing without a text.
                Some(choice) if self.text.is_some() || choice.opens_field.as_ref().is_none_or(|it| !it.is_empty()) => {
                    let wish =
                        Self { text: self.text.clone().filter(|_| choice.opens_field.is_some()), ..self.clone() };
                    return wish.of_one(choice).map(Some);
                }
                None if !is_whole && shown.kind == WaitReason::Permission => None,
                _ if reading.cancel.is_empty() => None,
                _ => return Ok(Some(Goal { declines: true, ..Goal::default() })),
            },
        };
        match goal.as_deref() {
            Some([choice]) if choice.is_ticked.is_none() => self.of_one(choice).map(Some),
            _ if !is_whole => Ok(None),
            Some(choices) if options.takes_several() => self.of_several(choices, options).map(Some),
            Some([]) if self.text.is_some() && shown.kind != WaitReason::Permission => match text_option(options) {
                Some(choice) => self.of_one(choice).map(Some),
                None if shown.field.is_some() => Ok(Some(Goal { text: Some(Place::Dialog), ..Goal::default() })),
                None => Err(NO_SUCH_OPTION),
            },
            _ => Err(NO_SUCH_OPTION),
        }
    }

    fn of_one(&self, choice: &Choice) -> Result<Goal> {
        let goal = Goal { declines: choice.role == Role::Declines, ..Goal::default() };
        match (&self.text, &choice.opens_field) {
            (None, _) => Ok(Goal { last: Some(choice.position), ..goal }),
            (Some(_), Some(_)) => Ok(Goal { text: Some(Place::Option(choice.position)), ..goal }),
            (Some(_), None) => Err(NO_SUCH_OPTION),
        }
    }

    fn of_several(&self, choices: &[&Choice], options: &KnownOptions) -> Result<Goal> {
        let text = self.text.as_ref().map(|_| text_option(options).ok_or(NO_SUCH_OPTION)).transpose()?;
        let is_tickable =
            |choice: &&Choice| choice.is_ticked.is_some() && (choice.opens_field.is_none() || text.is_some());
        let last =
            options.with_role(Role::Confirms).filter(|_| choices.iter().all(is_tickable)).ok_or(NO_SUCH_OPTION)?;
        Ok(Goal {
            ticks: Some(choices.iter().copied().chain(text).map(|choice| choice.position).collect()),
            text: text.map(|choice| Place::Option(choice.position)),
            last: Some(last.position),
            declines: false,
        })
    }
}

/// The option for an answer in one's own words: the last that takes text.
fn text_option(options: &KnownOptions) -> Option<&Choice> {
    options.offered().rfind(|choice| choice.opens_field.is_some() && choice.position <= Choice::UNNUMBERED)
}
