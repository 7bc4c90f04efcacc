//! A question with options, at the foot of the screen.

use std::cmp::Ordering;
use std::ops::Range;

use super::color::contrast;
use super::pane::{Pane, background, cell_at, col_at, visible_cells};
use super::spec::{BoxSpec, DialogSpec};
use crate::profile::{DialogReading, Step};
use crate::screen::Frame;
use crate::{Digest, Key, WaitReason};

/// How many rows a dialog's closing hint may wrap over.
const ENDING_ROWS: u16 = 4;

/// The most that a dialog leaves free at the right of a row.
const MARGIN: usize = 5;

pub struct Found<'a> {
    pub pane: Pane<'a>,
    /// The dialog's first row.
    pub top: u16,
    pub dialog: DialogReading,
}

/// A dialog's options, as a list or as buttons.
struct Options {
    /// The row of the first option.
    row: usize,
    labels: Vec<String>,
    selected: Option<usize>,
    /// The keys that select the previous option and the next.
    moves: (Key, Key),
}

pub fn find<'a>(program: &BoxSpec, frame: Frame<'a>) -> Option<Found<'a>> {
    let spec = &program.dialog;
    let pane = if program.composer.crop { panel(spec, frame)? } else { Pane::whole(frame) };
    let end = (0..pane.height()).rfind(|&index| !pane.text(index).is_empty())? + 1;
    if !spec.ending.is_match(&collapse(&pane.joined(end.saturating_sub(ENDING_ROWS)..end))) {
        return None;
    }
    let drawn: Vec<_> = (0..end).map(|index| pane.text(index)).collect();
    let start = drawn.iter().rposition(|row| spec.top.is_match(row)).map(|top| top + 1);
    let rows: Vec<_> = drawn.iter().map(|row| without(&spec.border, row)).collect();
    let inside = start.unwrap_or(0)..rows.len();
    let options = buttons(spec, &pane, inside.clone()).or_else(|| list(spec, &rows, inside, pane.cols.len()))?;
    // A composer that has lost the cursor for a moment may hold what looks like a list.
    if drawn[options.row..].iter().any(|row| program.composer.bottom.is_match(row)) {
        return None;
    }
    let start = start.unwrap_or_else(|| if spec.top.is_set() { 0 } else { paragraph_start(&rows[..options.row]) });
    let is_border = |c: char| c == ' ' || ('\u{2500}'..='\u{259f}').contains(&c);
    let lines = rows[start..options.row].iter().map(|row| row.trim_matches(is_border)).filter(|row| !row.is_empty());
    let question = lines.collect::<Vec<_>>().join("\n");
    let labels: Vec<_> = options.labels.iter().map(|label| without(&spec.shortcut, label)).collect();
    let all = format!("{question}\0{}", labels.join("\0"));
    let dialog = DialogReading {
        kind: kind(spec, &collapse(&question)),
        hash: Digest::of(all.split_whitespace().collect::<String>()),
        steps: (0..labels.len()).map(|wanted| options.step_to(wanted)).collect(),
        selected: options.selected,
        options: labels,
        question,
    };
    Some(Found { pane, top: u16::try_from(start.saturating_sub(1)).ok()?, dialog })
}

/// The shaded panel that the lowest bordered row is in.
fn panel<'a>(spec: &DialogSpec, frame: Frame<'a>) -> Option<Pane<'a>> {
    let index = (0..frame.size().rows).rfind(|&index| spec.border.is_match(&frame.row_text(index)))?;
    let row = frame.row(index);
    let border = cell_at(&row, spec.border.find(&row.text)?.end())?;
    let shaded =
        row.cells.iter().filter(|cell| cell.col >= border.col).take_while(|cell| cell.style.bg == border.style.bg);
    Some(Pane { frame, cols: visible_cells(&row, 0).next()?.col..shaded.last()?.col + 1 })
}

impl Options {
    fn step_to(&self, wanted: usize) -> Option<Step> {
        let selected = self.selected?;
        Some(match wanted.cmp(&selected) {
            Ordering::Equal => Step::Choose(vec![Key::Enter]),
            Ordering::Less => Step::Move(vec![self.moves.0; selected - wanted]),
            Ordering::Greater => Step::Move(vec![self.moves.1; wanted - selected]),
        })
    }
}

fn buttons(spec: &DialogSpec, pane: &Pane<'_>, inside: Range<usize>) -> Option<Options> {
    // On a narrow screen the buttons run past the panel's edge.
    let wide = Pane { frame: pane.frame, cols: pane.cols.start..pane.frame.size().cols };
    let mut rows = inside.rev().filter_map(|index| u16::try_from(index).ok());
    let index = rows.find(|&index| spec.buttons.is_match(&wide.text(index)))?;
    let row = wide.row(index);
    let found = spec.buttons.find(row.text.trim_end())?;
    let fit = col_at(&row, found.end()) < usize::from(pane.cols.end);
    let panel = background(&row, if fit { pane.cols.end - 1 } else { pane.cols.start });
    let (mut offset, mut labels, mut contrasts) = (found.start(), Vec::new(), Vec::new());
    for piece in found.as_str().split("  ") {
        if !piece.trim().is_empty() {
            let style = cell_at(&row, offset + piece.len() - piece.trim_start().len())?.style;
            contrasts.push(if style.inverse { u32::MAX } else { contrast(style.bg, panel) });
            labels.push(piece.trim().to_owned());
        }
        offset += piece.len() + 2;
    }
    let most = contrasts.iter().max()?;
    let alone = contrasts.iter().filter(|contrast| *contrast == most).count() == 1;
    let selected = contrasts.iter().position(|contrast| contrast == most).filter(|_| alone);
    Some(Options { row: index.into(), labels, selected, moves: (Key::Left, Key::Right) })
}

fn list(spec: &DialogSpec, rows: &[String], inside: Range<usize>, width: usize) -> Option<Options> {
    let (at, marker) = inside.clone().rev().find_map(|index| Some((index, spec.selected.find(&rows[index])?)))?;
    let column = rows[at][..marker.end()].chars().count();
    let text = |index: usize| if index == at { &rows[at][marker.end()..] } else { &rows[index] }.trim_start();
    let indent = |index: usize| if index == at { column } else { rows[index].len() - text(index).len() };
    let numbered = number(text(at)).is_some();
    let starts_option = |index: usize| match numbered {
        true => indent(index).abs_diff(column) <= 1 && number(text(index)).is_some(),
        false => {
            indent(index) == column
                && (index == at || index == 0 || !is_wrapped_rest(&rows[index - 1], text(index), width))
        }
    };
    // Only a numbered list continues across a blank row.
    let in_list = |index: &usize| {
        starts_option(*index) || indent(*index) >= column + usize::from(numbered) || numbered && rows[*index].is_empty()
    };
    let mut starts = (inside.start..=at).rev().take_while(in_list).filter(|&index| starts_option(index));
    let first = match numbered {
        true => starts.find(|&index| number(text(index)).is_some_and(|(number, _)| number == 1))?,
        false => starts.last()?,
    };
    let (mut labels, mut selected, mut open) = (Vec::<String>::new(), None, false);
    for index in (first..inside.end).take_while(in_list) {
        if starts_option(index) {
            selected = selected.or((index == at).then_some(labels.len()));
            labels.push(number(text(index)).map_or(text(index), |(_, label)| label).to_owned());
            open = true;
        } else if rows[index].is_empty() {
            open = false;
        } else if let Some(label) = labels.last_mut().filter(|_| open) {
            label.extend([" ", text(index)]);
        }
    }
    let labels = labels.iter().map(|label| collapse(label)).collect();
    Some(Options { row: first, labels, selected, moves: (Key::Up, Key::Down) })
}

/// Whether `text` is the wrapped rest of the row above, and not an option of its own.
fn is_wrapped_rest(above: &str, text: &str, width: usize) -> bool {
    let word = text.split(' ').next().unwrap_or_default();
    text.starts_with(char::is_lowercase) && above.chars().count() + word.len() + MARGIN > width
}

/// Splits `2. No` into its number and its label.
fn number(text: &str) -> Option<(u8, &str)> {
    let (number, label) = text.split_once('.')?;
    Some((number.parse().ok()?, label))
}

/// The first row of the last paragraph in `rows` that has two blank rows above it, or else 0.
fn paragraph_start(rows: &[String]) -> usize {
    let starts = |three: &[String]| three[0].is_empty() && three[1].is_empty() && !three[2].is_empty();
    rows.windows(3).rposition(starts).map_or(0, |at| at + 2)
}

/// Permission is tested first, since the command that such a dialog quotes could match any other kind.
fn kind(spec: &DialogSpec, question: &str) -> WaitReason {
    let kinds = [
        (&spec.permission, WaitReason::Permission),
        (&spec.trust, WaitReason::Trust),
        (&spec.sign_in, WaitReason::SignIn),
        (&spec.usage_limit, WaitReason::UsageLimit),
    ];
    kinds.iter().find(|(pattern, _)| pattern.is_match(question)).map_or(WaitReason::Question, |(_, kind)| *kind)
}

fn without(pattern: &crate::profile::Pattern, text: &str) -> String {
    pattern.remove(text).trim_end().to_owned()
}

pub fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
