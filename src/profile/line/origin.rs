//! Where input begins, as the prompt is repainted, moved or printed over.

use super::prompt::{self, ShownPrompt};
use super::spec::{LineSpec, Margin};
use super::typed::Typed;
use crate::screen::rows::{self, Spot};
use crate::screen::{Frame, Position};

pub enum Origin {
    /// Behind the prompt.
    At(Position),
    /// At the cursor: the prompt is not where it was, and the keys say that the line is empty.
    Cursor,
    /// Nowhere that is known: something else has taken the prompt's place.
    Lost,
}

pub fn locate(spec: &LineSpec, frame: Frame<'_>, prompt: &ShownPrompt, typed: &Typed) -> Origin {
    let (origin, cursor) = (prompt.origin.at(frame), frame.cursor());
    // A prompt that turns into the continuation prompt as the line is typed keeps its width.
    let has_turned = || {
        let now = rows::text_before(frame, origin);
        typed.touched && spec.prompt.is_set() && spec.continuation.find(&now).is_some_and(|found| found.as_str() == now)
    };
    let intact = is_intact(frame, prompt, origin) || origin <= cursor && has_turned();
    if intact && cursor.line == origin.line && cursor.col == origin.col {
        return Origin::At(origin);
    }
    if !typed.touched {
        return untouched(frame, prompt, intact.then_some(origin));
    }
    // An editor that has lost count of columns or rows still erases up to where it thinks that the prompt ends.
    let at_start = cursor.col <= origin.col && (cursor.line <= origin.line || cursor.line == frame.top());
    let is_bare = || rows::cells(rows::text_of(frame, cursor.line).trim_end()) <= origin.col.into();
    // Some editors erase only one line of several, and an empty row of the draft looks the same.
    let may_be_in_draft = typed.multi_line && cursor.col == 0 && origin.col > 0;
    if typed.killed && at_start && is_bare() && !may_be_in_draft {
        return Origin::Cursor;
    }
    let one_line = !typed.multi_line && matches!(spec.margin, Margin::None | Margin::Indent);
    if typed.killed && one_line && behind(frame, &prompt.text, cursor.line) == Some(cursor) {
        return Origin::At(cursor);
    }
    if intact && (cursor.line == origin.line || !one_line && origin.line >= frame.top()) {
        return Origin::At(origin);
    }
    if typed.cleared
        && (origin.line < frame.top() || !intact)
        && !typed.text().contains('\n')
        && let Some(at) = (frame.top()..=cursor.line).find_map(|line| behind(frame, &prompt.text, line))
    {
        return Origin::At(at);
    }
    let start = rows::line_start(frame, cursor);
    let repainted = match spec.margin {
        _ if intact && start.line <= origin.line => copy_below(frame, origin, typed),
        Margin::Prompt => (frame.top()..=cursor.line).rev().map_while(|line| behind(frame, &prompt.text, line)).last(),
        Margin::Continuation => (frame.top()..=cursor.line)
            .rev()
            .filter(|&line| !rows::follows_mark(frame, line, spec.wrap_mark))
            .find_map(|line| behind(frame, &prompt.text, line)),
        _ if !one_line && intact => None,
        _ => behind(frame, &prompt.text, start.line).or_else(|| {
            // A prompt that is drawn afresh may have changed.
            let line = rows::between(frame, start, cursor);
            let changed = prompt::through_ending(&line, &prompt.text)?;
            // A draft can end like the prompt too.
            let is_short = rows::cells(changed) < rows::cells(&prompt.text) + usize::from(frame.size().cols);
            let leaves_text = is_short && (changed != line || !typed.has_text());
            let is_fresh = origin.line < frame.top() && start.line >= frame.top();
            (is_fresh && leaves_text && prompt::has_sign(&prompt.text)).then(|| rows::after(frame, start, changed))
        }),
    };
    repainted.or(intact.then_some(origin)).map_or(Origin::Lost, Origin::At)
}

fn untouched(frame: Frame<'_>, prompt: &ShownPrompt, origin: Option<Position>) -> Origin {
    let cursor = frame.cursor();
    let same_line = origin.filter(|origin| *origin < cursor && rows::next_line(frame, origin.line) > cursor.line);
    let line = rows::text_before(frame, cursor);
    let redrawn = line == prompt.text || prompt.paste && prompt::ends_alike(&line, &prompt.text);
    match (same_line, prompt.origin) {
        // The program itself, or input from elsewhere, has filled the line.
        (Some(origin), Spot::Marked(_)) => Origin::At(origin),
        _ if redrawn || prompt.paste && cursor.col == 0 => Origin::Cursor,
        (Some(origin), _) if prompt.paste => Origin::At(origin),
        _ => Origin::Lost,
    }
}

/// Where text begins, if it is on the row of `origin` or on the top row below that, behind blanks that nobody typed.
pub fn past_blanks(frame: Frame<'_>, origin: Position, typed: &Typed) -> Option<Position> {
    let last = if origin.line + 1 == frame.top() { frame.top() } else { origin.line };
    let ink = (origin.line..=last).find_map(|line| {
        let from = rows::row_start(line).max(origin);
        let blanks = rows::between(frame, from, Position { line, col: frame.size().cols }).find(|it| it != ' ')?;
        Some(Position { line, col: from.col + blanks as u16 })
    });
    let at = ink.map_or(frame.cursor(), |ink| ink.min(frame.cursor()));
    let may_be_typed = typed.special || typed.began_with_blank;
    (at > origin && at.line <= last && !may_be_typed).then_some(at)
}

pub fn is_intact(frame: Frame<'_>, prompt: &ShownPrompt, origin: Position) -> bool {
    origin.line < frame.top()
        || origin <= frame.cursor()
            && prompt.text.ends_with(&rows::between(frame, rows::row_start(origin.line), origin))
}

/// The origin in a fresh copy of the line, which an editor that has lost count of rows draws below the old.
fn copy_below(frame: Frame<'_>, origin: Position, typed: &Typed) -> Option<Position> {
    let first = rows::text_of(frame, origin.line);
    let below = (origin.line + 1).max(frame.top())..=frame.cursor().line;
    let line = below.rev().find(|&line| rows::text_of(frame, line) == first)?;
    (!typed.edited && !typed.text().contains(&first)).then_some(Position { line, ..origin })
}

/// The end of the prompt, if it starts on row `line`.
pub fn behind(frame: Frame<'_>, prompt: &str, line: u64) -> Option<Position> {
    let start = rows::row_start(line);
    let end = rows::after(frame, start, prompt);
    (end > start && end <= frame.cursor() && rows::between(frame, start, end) == prompt).then_some(end)
}

/// The end of the prompt, if any of it is on row `line`.
pub fn through(frame: Frame<'_>, prompt: &str, line: u64) -> Option<Position> {
    let rows_above = rows::after(frame, rows::row_start(0), prompt).line;
    (line.saturating_sub(rows_above)..=line).find_map(|first| behind(frame, prompt, first))
}
