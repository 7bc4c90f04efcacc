//! A dialog's options, as a list or as buttons.

use std::cmp::Ordering;

use super::spec::{Form, Layout};
use super::{Sheet, collapse, without};
use crate::Key;
use crate::profile::boxed::color::{contrast, is_grey};
use crate::profile::boxed::pane::{Pane, background, cell_at, col_at};
use crate::profile::boxed::style;
use crate::profile::{Choice, KeyName, Role, Step};
use crate::screen::Color;

/// The most that a dialog leaves free at the right of a row.
const MARGIN: usize = 5;

pub struct Options {
    /// The row of the first option in view.
    pub row: usize,
    entries: Vec<Entry>,
    /// The index in `entries` of the selected option.
    selected: Option<usize>,
    /// The keys that select the previous option and the next.
    moves: (Key, Key),
}

/// An option as it is drawn.
struct Entry {
    position: usize,
    first_row: String,
    later_rows: String,
}

impl Options {
    pub fn find(sheet: &Sheet<'_>, form: &Form) -> Option<Self> {
        match form.options {
            Layout::Any => buttons(sheet).or_else(|| list(sheet, form)),
            Layout::List => list(sheet, form),
            Layout::None => None,
        }
    }

    pub fn selected(&self) -> Option<usize> {
        Some(self.entries[self.selected?].position)
    }

    pub fn choices(&self, sheet: &Sheet<'_>, form: &Form) -> Vec<Choice> {
        let choice = |(index, entry): (usize, &Entry)| {
            let tick_box = sheet.spec.tick_box.captures(&entry.first_row).filter(|_| form.confirm.is_set());
            let first_row = &entry.first_row[tick_box.as_ref().map_or(0, |found| found.get_match().end())..];
            let (label, rest) = first_row.trim_start().split_once("  ").unwrap_or((first_row, ""));
            let (label, description) = match form.described {
                true => (collapse(label), collapse(&format!("{rest} {}", entry.later_rows))),
                false => (collapse(&format!("{first_row} {}", entry.later_rows)), String::new()),
            };
            let label = without(&sheet.spec.shortcut, &label);
            let keys = if tick_box.is_some() { &form.tick } else { &form.choose };
            Choice {
                is_ticked: tick_box.map(|found| found.name("ticked").is_some()),
                step: self.step_to(index, keys.as_deref().map_or(vec![Key::Enter], KeyName::keys)),
                ..labelled((label, description), entry.position, form)
            }
        };
        self.entries.iter().enumerate().map(choice).collect()
    }

    fn step_to(&self, wanted: usize, choose: Vec<Key>) -> Option<Step> {
        let selected = self.selected?;
        Some(match wanted.cmp(&selected) {
            Ordering::Equal => Step::Choose(choose),
            Ordering::Less => Step::Move(vec![self.moves.0; selected - wanted]),
            Ordering::Greater => Step::Move(vec![self.moves.1; wanted - selected]),
        })
    }
}

/// The options that are keys.
pub fn actions(form: &Form) -> impl Iterator<Item = Choice> {
    form.actions.iter().zip(Choice::UNNUMBERED + 1..).map(|(action, position)| Choice {
        step: Some(Step::Choose(KeyName::keys(&action.keys))),
        ..labelled((action.label.clone(), String::new()), position, form)
    })
}

fn labelled((label, description): (String, String), position: usize, form: &Form) -> Choice {
    // The model names the numbered options, and may give them any label.
    let confirms = position >= Choice::UNNUMBERED && form.confirm.is_match(&label);
    let role = match (confirms, form.tick_all.is_match(&format!("{label}\n{description}"))) {
        (true, _) => Role::Confirms,
        (_, true) => Role::Follows,
        _ => Role::of(&label, &form.approve, &form.decline),
    };
    let opens_field = form.takes_text.is_match(&label).then(|| KeyName::keys(&form.open_field));
    Choice { position, label, description, role, opens_field, ..Choice::default() }
}

fn buttons(sheet: &Sheet<'_>) -> Option<Options> {
    let (spec, pane) = (sheet.spec, &sheet.pane);
    // On a narrow screen the buttons run past the panel's edge.
    let wide = Pane::new(pane.frame, pane.cols.start..pane.frame.size().cols);
    let mut rows = sheet.inside().rev().filter_map(|index| u16::try_from(index).ok());
    let index = rows.find(|&index| spec.buttons.is_match(&wide.text(index)))?;
    let row = wide.row(index);
    let found = spec.buttons.find(row.text.trim_end())?;
    let fit = col_at(&row, found.end()) < usize::from(pane.cols.end);
    let panel = background(&row, if fit { pane.cols.end - 1 } else { pane.cols.start });
    let (mut offset, mut entries, mut contrasts) = (found.start(), Vec::new(), Vec::new());
    for piece in found.as_str().split("  ") {
        if !piece.trim().is_empty() {
            let style = cell_at(&row, offset + piece.len() - piece.trim_start().len())?.style;
            contrasts.push(if style.inverse { u32::MAX } else { contrast(style.bg, panel) });
            entries.push(Entry {
                position: entries.len(),
                first_row: piece.trim().to_owned(),
                later_rows: String::new(),
            });
        }
        offset += piece.len() + 2;
    }
    let most = contrasts.iter().max()?;
    let alone = contrasts.iter().filter(|contrast| *contrast == most).count() == 1;
    let selected = contrasts.iter().position(|contrast| contrast == most).filter(|_| alone);
    Some(Options { row: index.into(), entries, selected, moves: (Key::Left, Key::Right) })
}

fn list(sheet: &Sheet<'_>, form: &Form) -> Option<Options> {
    let (rows, inside, width) = (&sheet.rows, sheet.inside(), sheet.pane.cols.len());
    let (at, marker_end) = selected_row(sheet, form)?;
    let text = |index: usize| if index == at { &rows[at][marker_end..] } else { &rows[index] }.trim_start();
    let column = rows[at][..marker_end].chars().count();
    let indent = |index: usize| if index == at { column } else { rows[index].len() - text(index).len() };
    let is_unnumbered = |index: usize| form.unnumbered.is_match(&rows[index]);
    let numbered = number(text(at)).is_some() || is_unnumbered(at);
    let starts_option = |index: usize| match numbered {
        true => is_unnumbered(index) || indent(index).abs_diff(column) <= 1 && number(text(index)).is_some(),
        false => {
            indent(index) == column
                && (index == at || index == 0 || !is_wrapped_rest(&rows[index - 1], text(index), width))
        }
    };
    // A label may wrap to the column of its number.
    let is_wrapped_label = |index: usize| {
        index > 0
            && indent(index) == column
            && starts_option(index - 1)
            && overflows(&rows[index - 1], text(index), width)
    };
    // Only a numbered list continues across a blank row.
    let in_list = |&index: &usize| {
        starts_option(index)
            || indent(index) >= column + usize::from(numbered)
            || numbered && (rows[index].is_empty() || is_wrapped_label(index))
    };
    let number_of = |index: usize| number(text(index)).filter(|_| numbered).map(|(number, _)| number);
    let mut first = at;
    for above in (inside.start..at).rev().take_while(in_list).filter(|&index| starts_option(index)) {
        // A numbered row that does not lead up to the list is the question's.
        if number_of(first).is_some_and(|below| number_of(above).map(|number| number + 1) != Some(below)) {
            break;
        }
        first = above;
    }
    let (mut entries, mut selected, mut open) = (Vec::<Entry>::new(), None, false);
    for index in (first..inside.end).take_while(in_list) {
        if starts_option(index) {
            selected = selected.or((index == at).then_some(entries.len()));
            let (position, label) = match number(text(index)) {
                Some((number, label)) if numbered => (number.checked_sub(1)?, label),
                _ => (if numbered { Choice::UNNUMBERED } else { entries.len() }, text(index)),
            };
            entries.push(Entry { position, first_row: label.trim_start().to_owned(), later_rows: String::new() });
            open = true;
        } else if rows[index].is_empty() || sheet.spec.skip.is_match(&rows[index]) {
            open = false;
        } else if let Some(entry) = entries.last_mut().filter(|_| open) {
            entry.later_rows.extend([" ", text(index)]);
        }
    }
    Some(Options { row: first, entries, selected, moves: (Key::Up, Key::Down) })
}

/// The row of the selected option, and where the marker before it ends.
fn selected_row(sheet: &Sheet<'_>, form: &Form) -> Option<(usize, usize)> {
    let marker = if form.selected.is_set() { &form.selected } else { &sheet.spec.selected };
    if marker.is_set() {
        return sheet.inside().rev().find_map(|index| Some((index, marker.find(&sheet.rows[index])?.end())));
    }
    let numbers = sheet.inside().rev().filter_map(|index| {
        let text = sheet.rows[index].trim_start();
        number(text)?;
        let drawn = sheet.pane.row(u16::try_from(index).ok()?);
        let cell = cell_at(&drawn, drawn.text.find(text)?)?;
        let place = (index, sheet.rows[index].len() - text.len());
        if sheet.spec.selected_style.is_set() {
            return Some((place, sheet.spec.selected_style.is_match(&style::describe(cell.style)), false));
        }
        let is_lit = cell.style.inverse || cell.style.bg != background(&drawn, cell.col.checked_sub(1)?);
        let has_hue = cell.style.fg != Color::Default && !is_grey(cell.style.fg);
        Some((place, is_lit, has_hue))
    });
    let numbers: Vec<_> = numbers.collect();
    // A theme may give the selection the panel's own background.
    let mut with_hue = numbers.iter().filter(|(_, _, has_hue)| *has_hue);
    let only_one_with_hue = with_hue.next().filter(|_| with_hue.next().is_none());
    numbers.iter().find(|(_, is_lit, _)| *is_lit).or(only_one_with_hue).map(|(place, ..)| *place)
}

/// Whether `text` is the wrapped rest of the row above, and not an option of its own.
fn is_wrapped_rest(above: &str, text: &str, width: usize) -> bool {
    text.starts_with(char::is_lowercase) && overflows(above, text, width)
}

/// Whether the first word of `text` had no room in the row above.
fn overflows(above: &str, text: &str, width: usize) -> bool {
    above.chars().count() + text.split(' ').next().unwrap_or_default().len() + MARGIN > width
}

/// Splits `2. No` into its number and its label.
fn number(text: &str) -> Option<(usize, &str)> {
    let (number, label) = text.split_once('.')?;
    Some((number.parse::<u8>().ok()?.into(), label))
}
