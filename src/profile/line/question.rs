//! A question that a line program asks in place of its prompt.

use super::spec::LineSpec;
use crate::Key;
use crate::profile::{Choice, DialogReading, KeyName, Role, Step};
use crate::screen::rows;
use crate::screen::{Frame, MarkKind};

/// How many rows a question may take.
const TALLEST: u64 = 12;

/// The dialog that ends at the cursor, and the keys that decline it.
pub fn read(spec: &LineSpec, frame: Frame<'_>) -> Option<(DialogReading, Vec<Key>)> {
    if spec.dialogs.is_empty() || spec.raw && !frame.modes().bracketed_paste {
        return None;
    }
    let cursor = frame.cursor();
    let editor = frame.mark(MarkKind::PasteOn).filter(|_| frame.modes().bracketed_paste);
    let first = editor.map_or_else(|| rows::line_start(frame, cursor), |mark| mark.at).line;
    let mut text = String::new();
    // The program wraps it at any character.
    for line in first.max(cursor.line.saturating_sub(TALLEST))..=cursor.line {
        let mut row = rows::text_of(frame, line);
        rows::offset_of(&mut row, frame.size().cols);
        text += &row;
    }
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    spec.dialogs.iter().find_map(|dialog| {
        let found = dialog.pattern.captures(&text)?;
        let group = |name| found.name(name).map_or("", |text| text.as_str());
        let mut choices = Vec::new();
        for (position, option) in dialog.option.captures_iter(group("options")).enumerate() {
            let keys = option.name("key")?.as_str().chars().flat_map(char::to_lowercase).map(Key::Char);
            // Half an answer that a person has typed is theirs.
            let step = group("answer").is_empty().then(|| Step::Choose(keys.chain([Key::Enter]).collect()));
            let label = option.get_match().as_str().replace(['(', ')', '[', ']'], "").trim().to_owned();
            let role = Role::of(&label, &dialog.approve, &dialog.decline);
            choices.push(Choice { position, label, role, step, ..Choice::default() });
        }
        let reading = DialogReading::new(dialog.kind, group("question").to_owned(), choices);
        Some((reading, KeyName::keys(&dialog.cancel)))
    })
}
