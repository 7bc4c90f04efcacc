//! The options that one dialog has shown, as its list scrolls, and which of them a label picks.

use std::collections::BTreeMap;

use crate::profile::{Choice, DialogReading, Role, letters};

#[derive(Default)]
pub struct KnownOptions {
    by_position: BTreeMap<usize, Choice>,
    /// Whether the list's last option has been in view.
    has_seen_the_end: bool,
}

impl KnownOptions {
    /// Whether `shown` could be another view of the same list. A screen's edge may cut an option's words short.
    pub fn fit(&self, shown: &DialogReading) -> bool {
        let is_same =
            |known: &Choice, choice: &Choice| words(known).zip(words(choice)).all(|(one, other)| one == other);
        shown.choices.iter().all(|choice| {
            self.get(choice.position).is_none_or(|known| may_be_typed_over(known, shown) || is_same(known, choice))
        })
    }

    pub fn take_in(&mut self, shown: &DialogReading) {
        self.has_seen_the_end |= !shown.may_have_more;
        for choice in &shown.choices {
            let known = self.by_position.entry(choice.position).or_insert_with(|| choice.clone());
            if shown.field.is_some() && shown.selected == Some(choice.position) {
                known.opens_field.get_or_insert_default();
            }
            if !may_be_typed_over(known, shown) && words(choice).count() >= words(known).count() {
                known.clone_from(choice);
            }
            known.is_ticked = choice.is_ticked;
        }
    }

    pub fn note_the_end(&mut self) {
        self.has_seen_the_end = true;
    }

    pub fn get(&self, position: usize) -> Option<&Choice> {
        self.by_position.get(&position)
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Choice> + Clone {
        self.by_position.values()
    }

    /// The options that a host may choose.
    pub fn offered(&self) -> impl DoubleEndedIterator<Item = &Choice> + Clone {
        self.all().filter(|choice| !matches!(choice.role, Role::Confirms | Role::Follows))
    }

    pub fn with_role(&self, role: Role) -> Option<&Choice> {
        self.all().find(|choice| choice.role == role)
    }

    pub fn takes_several(&self) -> bool {
        self.all().any(|choice| choice.is_ticked.is_some())
    }

    /// The position of the first option that has yet to be seen, if there may be one.
    pub fn first_unseen(&self) -> Option<usize> {
        let mut listed = self.by_position.range(..Choice::UNNUMBERED).map(|(&position, _)| position).enumerate();
        let count = listed.clone().count();
        let is_only_the_last = count == 0 && self.get(Choice::UNNUMBERED).is_some();
        let gap = listed.find(|(wanted, position)| wanted != position).map(|(wanted, _)| wanted);
        gap.or((!self.has_seen_the_end || is_only_the_last).then_some(count))
    }

    /// The option that is `label`. Case and spacing do not count.
    pub fn exactly(&self, label: &str) -> Option<&Choice> {
        let label = plain(label);
        self.only(|choice| plain(&choice.label) == label).filter(|_| !label.is_empty())
    }

    /// The only option that starts with `label`, where its description counts as the rest of its label.
    pub fn starting_with(&self, label: &str) -> Option<&Choice> {
        let label = plain(label);
        // Whole words only: `No` must not pick `Notify me`, nor `C` pick `C++`.
        let starts = |choice: &Choice| {
            let all = plain(&format!("{} {}", choice.label, choice.description));
            all.strip_prefix(&label).is_some_and(|rest| {
                let rest = rest.trim_start_matches([',', '.', ':', ';', '!', '?']);
                rest.is_empty() || rest.starts_with(' ')
            })
        };
        self.only(starts).filter(|_| !label.is_empty())
    }

    fn only(&self, fits: impl Fn(&Choice) -> bool) -> Option<&Choice> {
        let mut fitting = self.offered().filter(|choice| fits(choice));
        fitting.next().filter(|_| fitting.next().is_none())
    }
}

/// Whether a field's text may stand where the option's label was.
fn may_be_typed_over(known: &Choice, shown: &DialogReading) -> bool {
    known.opens_field.as_ref().is_some_and(|keys| keys.is_empty() || shown.field.is_some())
}

fn words(choice: &Choice) -> impl Iterator<Item = char> {
    letters(&choice.label).chain(letters(&choice.description))
}

fn plain(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
