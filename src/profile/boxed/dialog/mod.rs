//! A question with options or a text field, or a menu, at the foot of the screen.

mod field;
mod options;
mod spec;

use std::ops::Range;

use options::Options;
pub use spec::DialogSpec;
use spec::Form;

use super::pane::{Pane, cell_at, visible_cells};
use super::spec::BoxSpec;
use crate::profile::explanation::Decision;
use crate::profile::{Choice, DialogReading, DriveSettings, Field, KeyName, Miss, Pattern, Role, Step, letters};
use crate::screen::Frame;
use crate::{Digest, Key, WaitReason};

/// How many rows a dialog's closing hint may wrap over.
const ENDING_ROWS: usize = 4;

pub struct Found<'a> {
    pub pane: Pane<'a>,
    /// The dialog's first row.
    pub top: u16,
    pub dialog: DialogReading,
    /// The keys that back out of it, if its form names any.
    pub cancel: Option<Vec<Key>>,
    pub decision: Decision,
}

/// The rows of the screen down to a dialog's last.
struct Sheet<'a> {
    spec: &'a DialogSpec,
    pane: Pane<'a>,
    /// Without their borders.
    rows: Vec<String>,
    /// The question's first row, or 0 if nothing marks that.
    start: usize,
}

impl Sheet<'_> {
    fn inside(&self) -> Range<usize> {
        self.start..self.rows.len()
    }
}

/// Fails with `None` if nothing looks like a dialog.
pub fn find<'a>(program: &'a BoxSpec, keys: &DriveSettings, frame: Frame<'a>) -> Result<Found<'a>, Option<Miss>> {
    at_the_foot(program, keys, frame).or_else(|miss| overlay(&program.dialog, frame).ok_or(miss))
}

fn overlay<'a>(spec: &DialogSpec, frame: Frame<'a>) -> Option<Found<'a>> {
    let screen = spec.overlay.is_set().then(|| frame.text())?;
    let found = spec.overlay.captures(screen.trim_end())?;
    let title = found.name("title").map(|title| collapse(title.as_str())).unwrap_or_default();
    let top = u16::try_from(screen[..found.get_match().start()].matches('\n').count()).ok()?;
    let dialog = DialogReading::new(WaitReason::Menu, title, Vec::new());
    let decision = Decision::Key("box.dialog.overlay", "an overlay hides the composer");
    Some(Found { pane: Pane::whole(frame), top, dialog, cancel: None, decision })
}

fn at_the_foot<'a>(program: &'a BoxSpec, keys: &DriveSettings, frame: Frame<'a>) -> Result<Found<'a>, Option<Miss>> {
    let spec = &program.dialog;
    let rows = frame.size().rows;
    let (pane, foot) = match () {
        () if spec.floats.is_set() => floating(spec, frame).ok_or(None)?,
        () if program.composer.crop && spec.border.is_set() => (panel(spec, frame).ok_or(None)?, rows),
        () => (Pane::whole(frame).without_last_column(&program.composer), rows),
    };
    let is_content = |text: &str| !text.is_empty() && !spec.footer.is_match(text);
    let end = (0..foot).rfind(|&index| is_content(&pane.text(index))).ok_or(None)? + 1;
    let ending = collapse(&pane.joined(end.saturating_sub(ENDING_ROWS as u16)..end));
    if !spec.ending.is_match(&ending) {
        return Err(None);
    }
    let drawn: Vec<_> = (0..end).map(|index| pane.text(index)).collect();
    let marked_start = start_of(spec, &drawn);
    let rows = drawn.iter().map(|row| without(&spec.border, row)).collect();
    let mut sheet = Sheet { spec, pane, rows, start: marked_start.unwrap_or(0) };
    let (text, plain) = (sheet.rows[sheet.start..].join("\n"), Form::default());
    let claimed = spec.forms.iter().position(|form| form.fits(&ending, &text));
    let form = claimed.map_or(&plain, |index| &spec.forms[index]);
    let field = field::read(&sheet, form, program.composer.drawn_caret);
    // A field's marker may be that of a selected option, and its text may look like one.
    let below_field = field.as_ref().filter(|_| spec.shows_cursor).map(|(first, _)| sheet.rows.split_off(*first));
    let options = Options::find(&sheet, form);
    sheet.rows.extend(below_field.into_iter().flatten());
    let is_bare = form.kind == Some(WaitReason::Menu) || !form.actions.is_empty();
    let question_end = options.as_ref().map(|options| options.row).or(field.as_ref().map(|(first, _)| *first));
    let question_end = question_end.or(is_bare.then(|| hint_start(&sheet))).ok_or(Miss::Options)?;
    if form.kind != Some(WaitReason::Menu) && may_be_a_composer(program, &drawn[sheet.start..], &drawn[question_end..])
    {
        return Err(None);
    }
    if marked_start.is_none() && !spec.top.is_set() {
        sheet.start = paragraph_start(&sheet.rows[..question_end]);
    }
    let mut dialog = question(&sheet, form, question_end);
    dialog.is_cut |= marked_start.is_none() && (spec.top.is_set() || sheet.start == 0);
    dialog.hint = Digest::of(format!("{} {}", collapse(&sheet.rows[hint_start(&sheet)..].join(" ")), field.is_some()));
    dialog.is_subagents = spec.subagent.is_set().then(|| spec.subagent.is_match(&text));
    if let Some(options) = options {
        (dialog.choices, dialog.selected) = (options.choices(&sheet, form), options.selected());
        dialog.has_text_option = form.takes_text.is_set();
        let is_last = |choice: &Choice| {
            form.last.is_match(&choice.label) && (!form.unnumbered.is_set() || choice.position == Choice::UNNUMBERED)
        };
        dialog.may_have_more = match form.last.is_set() {
            true => !dialog.choices.iter().any(is_last),
            false => sheet.rows[question_end..].iter().any(|row| spec.more_options.is_match(row)),
        };
    }
    dialog.choices.extend(options::actions(form));
    let submit = form.close_field.as_deref().map_or(vec![keys.submit.unwrap_or(Key::Enter)], KeyName::keys);
    dialog.field = field.map(|(_, content)| Field { content, submit });
    if dialog.kind == WaitReason::Menu && dialog.choices.is_empty() {
        // What a menu shows may change by itself.
        dialog.hash = Digest::of("");
    }
    let top = u16::try_from(sheet.start.saturating_sub(1)).map_err(|_| None)?;
    let cancel =
        form.cancel.as_deref().map(|keys| if keys.is_empty() { way_out(&dialog) } else { KeyName::keys(keys) });
    let cancel = cancel.or_else(|| form.cancels_by_interrupt.then(|| keys.interrupt.clone()));
    Ok(Found { pane: sheet.pane, top, dialog, cancel, decision: Decision::Dialog(claimed) })
}

/// A composer that has lost the cursor for a moment may hold what looks like a list. Where a dialog is drawn with the
/// composer's own bottom edge, the composer's marker tells them apart.
fn may_be_a_composer(program: &BoxSpec, rows: &[String], options: &[String]) -> bool {
    let (composer, ending) = (&program.composer, &program.dialog.ending);
    let lacks_marker = composer.first.is_set() && !rows.iter().any(|row| composer.first.is_match(row));
    options.iter().any(|row| composer.bottom.is_match(row) && !(lacks_marker && ending.is_match(row)))
}

/// The columns of the lowest floating dialog, and the row below it.
fn floating<'a>(spec: &DialogSpec, frame: Frame<'a>) -> Option<(Pane<'a>, u16)> {
    (0..frame.size().rows).rev().find_map(|index| Some((Pane::matching(frame, index, &spec.floats)?, index + 1)))
}

/// The keys that select the option that declines and choose it, if it is in view.
fn way_out(dialog: &DialogReading) -> Vec<Key> {
    match dialog.choices.iter().find(|choice| choice.role == Role::Declines).and_then(|choice| choice.step.clone()) {
        Some(Step::Move(keys)) => [keys, vec![Key::Enter]].concat(),
        Some(Step::Choose(keys)) => keys,
        None => Vec::new(),
    }
}

/// The dialog, with no options yet, whose question ends above the row `end`.
fn question(sheet: &Sheet<'_>, form: &Form, end: usize) -> DialogReading {
    let spec = sheet.spec;
    let rows = sheet.rows[sheet.start..end].iter().filter(|row| !spec.skip.is_match(row));
    let body = rows.map(String::as_str).collect::<Vec<_>>().join("\n");
    let is_border = |c: char| c == ' ' || ('\u{2500}'..='\u{259f}').contains(&c);
    let lines = body.lines().map(|row| row.trim_matches(is_border)).filter(|row| !row.is_empty());
    let question = lines.collect::<Vec<_>>().join("\n");
    let kind = kind(spec, form, &collapse(&question));
    let tallest = usize::from(spec.tallest.min(sheet.pane.height().saturating_sub(2)));
    let is_full = spec.tallest > 0 && sheet.inside().len() >= tallest;
    DialogReading {
        hash: DialogReading::hash_of(&spec.changing.remove_all(&question)),
        is_cut: is_full || sheet.rows[sheet.inside()].iter().any(|row| spec.cut.is_match(row)),
        words: body
            .lines()
            .filter(|row| !spec.cut.is_match(row))
            .flat_map(|row| letters(row.trim_matches(is_border)))
            .collect(),
        follows_prompt: form.follows_prompt,
        width: sheet.pane.cols.len(),
        body,
        ..DialogReading::new(kind, question, Vec::new())
    }
}

/// The question's first row, if something marks it. Of several titles the first counts, as a command can quote one.
fn start_of(spec: &DialogSpec, drawn: &[String]) -> Option<usize> {
    if !spec.inside.is_set() {
        return drawn.iter().rposition(|row| spec.top.is_match(row)).map(|top| top + 1);
    }
    let run = drawn.iter().rposition(|row| !spec.inside.is_match(row)).map_or(0, |outside| outside + 1);
    if spec.title.is_set() { (run..drawn.len()).find(|&index| spec.title.is_match(&drawn[index])) } else { Some(run) }
}

/// The first of the last rows with words that no blank row parts.
fn hint_start(sheet: &Sheet<'_>) -> usize {
    let has_words = |index: &usize| sheet.rows[*index].contains(char::is_alphanumeric);
    let last = sheet.inside().rev().skip_while(|index| !has_words(index)).take_while(has_words).take(2).last();
    last.unwrap_or(sheet.rows.len())
}

/// The shaded panel that the lowest bordered row is in.
fn panel<'a>(spec: &DialogSpec, frame: Frame<'a>) -> Option<Pane<'a>> {
    let index = (0..frame.size().rows).rfind(|&index| spec.border.is_match(&frame.row_text(index)))?;
    let row = frame.row(index);
    let border = cell_at(&row, spec.border.find(&row.text)?.end())?;
    let shaded =
        row.cells.iter().filter(|cell| cell.col >= border.col).take_while(|cell| cell.style.bg == border.style.bg);
    Some(Pane::new(frame, visible_cells(&row, 0).next()?.col..shaded.last()?.col + 1))
}

/// The first row of the last paragraph in `rows` that has two blank rows above it, or else 0.
fn paragraph_start(rows: &[String]) -> usize {
    let starts = |three: &[String]| three[0].is_empty() && three[1].is_empty() && !three[2].is_empty();
    rows.windows(3).rposition(starts).map_or(0, |at| at + 2)
}

/// Permission is tested first, since the command that such a dialog quotes could match any other kind.
fn kind(spec: &DialogSpec, form: &Form, question: &str) -> WaitReason {
    let kinds = [
        (&spec.permission, WaitReason::Permission),
        (&spec.trust, WaitReason::Trust),
        (&spec.sign_in, WaitReason::SignIn),
        (&spec.usage_limit, WaitReason::UsageLimit),
    ];
    let mut named = kinds.iter().filter_map(|(pattern, kind)| Some((pattern.find(question)?.start(), *kind)));
    match form.kind {
        None => named.next().map_or(WaitReason::Question, |(_, kind)| kind),
        // Other dialogs have a menu's keys too. Only its first words count, as a menu may list prompts.
        Some(WaitReason::Menu) => named.find(|(start, _)| *start == 0).map_or(WaitReason::Menu, |(_, kind)| kind),
        Some(kind) => kind,
    }
}

fn without(pattern: &Pattern, text: &str) -> String {
    pattern.remove(text).trim_end().to_owned()
}

pub fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
