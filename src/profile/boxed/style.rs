//! A cell's style in words, for a profile's patterns.

use super::pane::visible_cells;
use crate::profile::Pattern;
use crate::screen::{Color, Row, Style};

/// As in `fg=#cc6666 bg=default bold`, or `fg=4 bg=7`.
pub fn describe(style: Style) -> String {
    let color = |color| match color {
        Color::Default => "default".to_owned(),
        Color::Indexed(index) => index.to_string(),
        Color::Rgb(red, green, blue) => format!("#{red:02x}{green:02x}{blue:02x}"),
    };
    let flags = [(style.bold, " bold"), (style.dim, " dim"), (style.italic, " italic"), (style.inverse, " inverse")];
    let flags: String = flags.into_iter().filter_map(|(is_on, flag)| is_on.then_some(flag)).collect();
    format!("fg={} bg={}{flags}", color(style.fg), color(style.bg))
}

/// The style of a row's first cell that is not blank.
pub fn of_first_cell(row: &Row) -> Option<String> {
    visible_cells(row, 0).next().map(|cell| describe(cell.style))
}

/// Whether `pattern` is unset, or matches the style of the first cell of `row` that is not blank.
pub fn allows(pattern: &Pattern, row: impl FnOnce() -> Option<Row>) -> bool {
    !pattern.is_set() || row().as_ref().and_then(of_first_cell).is_some_and(|style| pattern.is_match(&style))
}
