//! Draws the agent: a transcript, and under it a boxed composer or a dialog.

use unicode_width::UnicodeWidthChar;

use crate::model::Model;

/// The rows of `text` behind a two-cell marker, and the width of the last.
fn wrap(marker: &str, text: &str, cols: usize) -> (Vec<String>, usize) {
    let (mut rows, mut row, mut width) = (Vec::new(), marker.to_owned(), 2);
    for char in text.replace('\t', " ").chars() {
        let cells = char.width().unwrap_or(0);
        if char == '\n' || width + cells >= cols {
            rows.push(std::mem::replace(&mut row, "  ".into()));
            width = 2;
        }
        if char != '\n' {
            row.push(char);
            width += cells;
        }
    }
    rows.push(row);
    (rows, width)
}

/// The rows in view, and the caret's row and column from 1. A frame may be torn after so many characters of the composer.
pub fn layout(model: &Model, (cols, height): (u16, u16), torn: Option<usize>) -> (Vec<String>, Option<(usize, usize)>) {
    let cols = usize::from(cols);
    // Wine 8 cuts a row after 256 bytes of UTF-8.
    let rule_cols = if cfg!(windows) { cols.min(80) } else { cols };
    let mut rows: Vec<String> = model.transcript.iter().flat_map(|(marker, text)| wrap(marker, text, cols).0).collect();
    rows.push(String::new());
    let mut caret = None;
    if let Some(dialog) = &model.dialog {
        rows.push("═".repeat(rule_cols));
        rows.extend(dialog.question.split('\n').chain([""]).map(String::from));
        for (index, option) in dialog.options.iter().enumerate() {
            rows.push(format!("{} {}. {option}", if index == dialog.selected { '❯' } else { ' ' }, index + 1));
        }
        if dialog.is_in_field() {
            let (field, column) = wrap("» ", &dialog.own_words, cols);
            rows.extend(field);
            caret = Some((rows.len(), column + 1));
        }
        rows.extend([String::new(), "enter to pick, esc to cancel".into()]);
    } else {
        let shown = |end: usize| model.composer.iter().take(end).map(|piece| piece.shown()).collect::<String>();
        let (before, column) = wrap("", &shown(model.caret), cols);
        rows.push("─".repeat(rule_cols));
        caret = Some((rows.len() + before.len(), column + 1));
        if let Some(count) = torn {
            rows.extend(wrap(&model.glyph, &shown(usize::MAX).chars().take(count).collect::<String>(), cols).0);
            caret = None;
        } else if model.composer.is_empty() {
            rows.push(format!("{}{}", model.glyph, model.suggestion));
        } else {
            rows.extend(wrap(&model.glyph, &shown(usize::MAX), cols).0);
        }
        rows.push(format!("\x1b[m{}", "─".repeat(rule_cols)));
        let hint = if model.normal_mode { "-- NORMAL --" } else { "scripted" };
        rows.push(format!("  {}", if model.turn.is_some() { "esc to stop" } else { hint }));
    }
    let hidden = rows.len().saturating_sub(height.into());
    (rows.split_off(hidden), caret.map(|(row, column)| (row.saturating_sub(hidden), column)))
}

/// The same as output for a terminal.
pub fn frame(model: &Model, size: (u16, u16), torn: Option<usize>) -> String {
    let (rows, caret) = layout(model, size, torn);
    let body = format!("\x1b[H\x1b[J{}", rows.join("\r\n"));
    match caret {
        _ if torn.is_some() => body,
        Some((row, column)) => format!("\x1b[?2026h{body}\x1b[{row};{column}H\x1b[?2026l"),
        None => format!("\x1b[?2026h{body}\x1b[?2026l"),
    }
}
