//! Turns what tmux knows of a pane into output that rebuilds it on a blank terminal.

use std::fmt::Write as _;
use std::sync::LazyLock;

use regex::Regex;
use unicode_width::UnicodeWidthStr;

use super::control::Block;
use super::notes::Noted;
use crate::Size;

const HISTORY_ROWS: usize = 2000;

const NUMBERS: [&str; 10] = [
    "pane_width",
    "pane_height",
    "cursor_x",
    "cursor_y",
    "alternate_on",
    "alternate_saved_x",
    "alternate_saved_y",
    "scroll_region_upper",
    "scroll_region_lower",
    "origin_flag",
];

/// A format, the value at which it differs from a blank terminal's, and what makes it so.
const MODES: [(&str, usize, &str); 10] = [
    ("cursor_flag", 0, "\x1b[?25l"),
    ("wrap_flag", 0, "\x1b[?7l"),
    ("insert_flag", 1, "\x1b[4h"),
    ("keypad_cursor_flag", 1, "\x1b[?1h"),
    ("keypad_flag", 1, "\x1b="),
    ("mouse_standard_flag", 1, "\x1b[?1000h"),
    ("mouse_button_flag", 1, "\x1b[?1002h"),
    ("mouse_all_flag", 1, "\x1b[?1003h"),
    ("mouse_utf8_flag", 1, "\x1b[?1005h"),
    ("mouse_sgr_flag", 1, "\x1b[?1006h"),
];

/// What a capture holds besides text.
static CODES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;:]*m|\x1b\][^\x1b]*\x1b\\|[\x0e\x0f]").expect("the pattern is valid"));

/// The commands whose blocks [`repaint`] takes. From 3.4, tmux pads rows with unused cells unless told not to.
pub fn capture(pane: &str, pads_rows: bool) -> String {
    let by_row = if pads_rows { "-NT" } else { "-N" };
    let names = NUMBERS.into_iter().chain(MODES.map(|mode| mode.0));
    let formats: Vec<_> = names.map(|name| format!("#{{{name}}}")).collect();
    let mut commands = vec![
        format!("display-message -p -t {pane} '{}'", formats.join(",")),
        format!("display-message -p -t {pane} '#{{pane_title}}'"),
        format!("capture-pane -pPC -t {pane}"),
    ];
    for part in [&*format!("-S -{HISTORY_ROWS}"), "-aq", ""] {
        commands.extend([by_row, "-J"].map(|lines| format!("capture-pane -pe {lines} {part} -t {pane}")));
    }
    commands.join(" ; ")
}

pub fn repaint(blocks: &[Block], noted: &Noted) -> Option<(Vec<u8>, Size)> {
    let [numbers, title, unfinished, all, all_joined, saved, saved_joined, shown, shown_joined, ..] = blocks else {
        return None;
    };
    let numbers: Vec<usize> =
        str::from_utf8(numbers.first()?).ok()?.split(',').map(|n| n.parse().unwrap_or(0)).collect();
    let (&[width, height, x, y, alternate, saved_x, saved_y, upper, lower, origin], modes) =
        numbers.split_first_chunk()?;
    let mut out = String::new();
    for mode in ["2026", "1004"].into_iter().filter(|mode| noted.get(mode) == 1) {
        let _ = write!(out, "\x1b[?{mode}h");
    }
    let rows = if alternate == 1 {
        paint(&mut out, &rows(saved, saved_joined), width);
        move_to(&mut out, saved_x.min(width), saved_y.min(height));
        out += "\x1b[?1049h\x1b[H";
        rows(shown, shown_joined)
    } else {
        rows(all, all_joined)
    };
    paint(&mut out, &rows, width);
    let above_cursor = rows.get(rows.len().checked_sub(height)?..)?.get(..=y)?;
    let line_start = (0, y - above_cursor[..y].iter().rev().take_while(|row| row.wrapped).count());
    if let Some(marks) = prompt_marks(noted) {
        move_to(&mut out, line_start.0, line_start.1);
        out += marks;
    }
    if noted.get("2004") == 1 {
        // Profiles take the place where paste mode is turned on for the start or the end of the prompt. If the cursor
        // has moved since, the start of the line is used, so that no draft can pass for part of the prompt.
        let (x, y) = if noted.get("unmoved") == 1 { (x, y) } else { line_start };
        move_to(&mut out, x, y);
        out += "\x1b[?2004h";
    }
    if noted.get("keyboard") > 0 {
        let _ = write!(out, "\x1b[>{}u", noted.get("keyboard"));
    }
    if (upper, lower + 1) != (0, height) {
        let _ = write!(out, "\x1b[{};{}r", upper + 1, lower + 1);
    }
    if origin == 1 {
        out += "\x1b[?6h";
    }
    let row = y.saturating_sub(origin * upper);
    move_to(&mut out, x, row);
    if x >= width {
        // Only printing the last character leaves a wrap pending.
        let text = CODES.replace_all(&above_cursor[y].text, "");
        let last = unicode_segmentation::UnicodeSegmentation::graphemes(&*text, true).next_back().unwrap_or(" ");
        move_to(&mut out, width.saturating_sub(last.width()), row);
        out += last;
    }
    out.extend(MODES.iter().zip(modes).filter(|(mode, value)| mode.1 == **value).map(|(mode, _)| mode.2));
    let title = String::from_utf8_lossy(&title.concat()).replace(char::is_control, "");
    if !title.is_empty() {
        let _ = write!(out, "\x1b]2;{title}\x07");
    }
    let mut out = out.into_bytes();
    unescape(&unfinished.concat(), &mut out);
    Some((out, Size::new(width.try_into().ok()?, height.try_into().ok()?)))
}

/// The output that leaves a reader of OSC 133 marks where the program's own marks left it.
fn prompt_marks(noted: &Noted) -> Option<&'static str> {
    match (noted.get("prompt"), noted.get("marks")) {
        (1, _) => Some("\x1b]133;A\x07"),
        (2, _) => Some("\x1b]133;A;k=s\x07"),
        // The line editor has given up its line, and no command is known to have started.
        (_, 1) => Some("\x1b]133;D\x07\x1b[?2004l"),
        _ => None,
    }
}

struct Row {
    text: String,
    wrapped: bool,
}

/// Finds which rows wrap by comparing a capture with its joined form, as tmux has no other way to tell.
fn rows(rows: &Block, joined: &Block) -> Vec<Row> {
    let mut lengths = joined.iter().map(Vec::len);
    let mut rest_of_line = 0;
    let row = |text: &Vec<u8>| {
        if rest_of_line == 0 {
            rest_of_line = lengths.next().unwrap_or(0);
        }
        rest_of_line = rest_of_line.saturating_sub(text.len());
        Row { text: String::from_utf8_lossy(text).into_owned(), wrapped: rest_of_line > 0 && !text.is_empty() }
    };
    rows.iter().map(row).collect()
}

/// Prints the rows one below the other, so that those of the history scroll off.
fn paint(out: &mut String, rows: &[Row], width: usize) {
    // Captures shift to the second character set for line drawing.
    *out += "\x1b)0";
    let mut background = "";
    for (row, next) in rows.iter().zip(rows.iter().skip(1).map(Some).chain([None])) {
        *out += &row.text;
        for code in CODES.find_iter(&row.text).map(|code| code.as_str()) {
            match code.get(2..).and_then(|code| code.split([';', 'm']).next()?.parse().ok()) {
                Some(0 | 49) => background = "",
                Some(40..=48 | 100..=107) => background = code,
                _ => {}
            }
        }
        let Some(next) = next else { break };
        let gap = width.saturating_sub(CODES.replace_all(&row.text, "").width());
        let starts_wide = CODES.replace_all(&next.text, "").chars().take(1).collect::<String>().width() > 1;
        if row.wrapped && gap == 1 && starts_wide {
            continue;
        }
        let line_break = if row.wrapped { " ".repeat(gap + 1) + "\r" } else { "\r\n".into() };
        // A row that scrolls in would take the background.
        let _ = write!(out, "{}{line_break}{background}", if background.is_empty() { "" } else { "\x1b[49m" });
    }
    *out += "\x1b[m\x0f\x1b)B";
}

fn move_to(out: &mut String, x: usize, y: usize) {
    let _ = write!(out, "\x1b[{};{}H", y + 1, x + 1);
}

fn unescape(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some((&byte, rest)) = text.split_first() {
        let octal = || u8::from_str_radix(str::from_utf8(rest.get(..3)?).ok()?, 8).ok();
        let escaped = (byte == b'\\').then(octal).flatten();
        out.push(escaped.unwrap_or(byte));
        text = &rest[if escaped.is_some() { 3 } else { 0 }..];
    }
}
