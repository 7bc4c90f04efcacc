//! One line, from its prompt until the program takes or drops it.

use std::time::{Duration, Instant};

use super::composer::Input;
use super::origin::{self, Origin};
use super::pile;
use super::prompt::{self, ShownPrompt, is_searching};
use super::spec::{LineSpec, Margin, PasteMode};
use super::typed::{EndKey, Keyboard, Typed};
use crate::profile::{Caret, Composer, PromptEvidence, TextSource};
use crate::screen::rows::{self, Spot};
use crate::screen::{Frame, Mark, MarkKind, Position};
use crate::transport::Tty;

pub struct Line {
    pub prompt: ShownPrompt,
    /// The serial of the latest mark that was made before the line, or with its prompt.
    pub serial: u64,
    /// The number of its prompt, if the shell has signed that.
    pub number: Option<u64>,
    /// The key that should end the line, once that is written.
    pub ending: Option<Ending>,
    /// Whether Ctrl-C was pressed on the empty line, and more keys since. They may have gone to the next line.
    pub may_be_cancelled: bool,
    /// Whether type-ahead has yet to show behind the prompt.
    pub owed: bool,
    /// Whether the kernel holds type-ahead that it echoed before the prompt.
    pub unseen: bool,
    /// Whether Enter has opened another row in it.
    pub is_continued: bool,
    /// Whether the kernel was editing when any of its keys was written.
    pub was_canonical: bool,
    /// Whether the editor writes over the end of its prompt, which then shows behind the caret.
    overwrites: bool,
    /// The prompt as last seen whole, while input is taken to begin somewhere else.
    displaced: Option<String>,
    /// What stood behind the empty line.
    right: String,
    /// The earliest place of the cursor since keys last found the line without text. Their echo is behind it.
    pub text_began_at: Option<Position>,
    /// When a draft was first read since the last key.
    pub draft_seen_at: Option<Instant>,
}

pub struct Ending {
    pub key: EndKey,
    /// The cursor's row when the key was written.
    pub row: u64,
    /// Whether the text just filled the row above, so that the program's answer may start on the cursor's row.
    filled: bool,
    /// The rows below the cursor when Ctrl-C was written, which may be the draft's.
    rows_below: Vec<String>,
    /// The keys that the line got before this one.
    pub typed: Typed,
}

impl Ending {
    pub fn new(key: EndKey, typed: Typed, frame: Frame<'_>) -> Self {
        let cursor = frame.cursor();
        let filled = (cursor.col == 0 || is_behind_one_blank(frame) && !typed.text().ends_with(' '))
            && rows::line_start(frame, cursor).line < cursor.line
            && rows::text_of(frame, cursor.line).trim().is_empty()
            && (typed.edited || is_all_drawn(&rows::text_before(frame, cursor), &typed.text()));
        let rows_below = if key == EndKey::Cancel { rows::below_cursor(frame).collect() } else { Vec::new() };
        Self { key, row: cursor.line, filled, rows_below, typed }
    }

    /// Whether the cursor has only gone down in the draft. fish goes to its end first, and that may look like a prompt.
    fn is_in_a_row_below(&self, frame: Frame<'_>) -> bool {
        let line = frame.cursor().line;
        let mut rows = (self.row + 1..).zip(self.rows_below.iter().map(|row| row.trim_end()));
        rows.any(|(at, row)| at == line && !row.is_empty() && rows::text_of(frame, line).starts_with(row))
    }
}

/// What has become of a line.
pub enum Fate {
    Open,
    /// The cursor has left the line, which an editor also does while it redraws.
    Leaving,
    /// Enter has opened another row in the same editor.
    Continued,
    /// The program's output starts at this spot.
    Over(Spot),
}

impl Line {
    pub fn new(prompt: ShownPrompt, frame: Frame<'_>) -> Self {
        Self {
            prompt,
            serial: frame.last_serial(),
            number: frame.commands().next_back().filter(|command| command.end.is_none()).map(|command| command.prompt),
            ending: None,
            may_be_cancelled: false,
            draft_seen_at: None,
            owed: false,
            unseen: false,
            is_continued: false,
            was_canonical: false,
            overwrites: false,
            displaced: None,
            right: String::new(),
            text_began_at: None,
        }
    }

    /// Whether the prompt is known to start a command.
    pub fn is_primary(&self) -> bool {
        !self.prompt.continuation && !self.prompt.may_continue
    }

    /// Whether Ctrl-C has been written with something to cancel.
    pub fn is_cancelling(&self) -> bool {
        self.ending.as_ref().is_some_and(|end| end.key == EndKey::Cancel && (end.typed.touched || !self.is_primary()))
    }

    /// `queued` is whether an Enter that was typed ahead may end the line.
    pub fn fate(&self, spec: &LineSpec, frame: Frame<'_>, tty: &Tty, queued: bool) -> Fate {
        let mark = |kind| frame.mark_after(kind, self.serial);
        let is_toggle = |off: &Mark| {
            let is_back = mark(MarkKind::PasteOn).is_some_and(|on| on.serial > off.serial && on.at == off.at);
            let is_in_line = self.ending.as_ref().is_none_or(|ending| is_back && off.at.line <= ending.row);
            // A shell that marks its prompts marks the start of a command too.
            spec.toggles_paste && (self.prompt.evidence == PromptEvidence::Marked || !queued && is_in_line)
        };
        // readline turns paste mode off for a signal, which its program may yet miss.
        let is_for_a_signal = |off: &Mark| {
            let (cursor, is_readline) = (frame.cursor(), spec.paste_mode == Some(PasteMode::BeforePrompt));
            let is_on_its_row = self.ending.as_ref().is_some_and(|ending| ending.row == cursor.line);
            let has_drawn_nothing = is_on_its_row && (cursor == off.at || cursor.col == 0);
            is_readline && !self.is_primary() && self.is_cancelling() && has_drawn_nothing
        };
        let paste_off =
            mark(MarkKind::PasteOff).filter(|off| self.prompt.paste && !is_toggle(off) && !is_for_a_signal(off));
        // Each command of a text is marked, and only the latest mark is kept, so output may begin before it.
        let command = mark(MarkKind::Command)
            .filter(|command| paste_off.is_none_or(|off| off.at.col > 0 || off.at >= command.at));
        if let Some(mark) = command.or(paste_off) {
            return Fate::Over(Spot::Marked(mark));
        }
        let origin = self.prompt.origin.at(frame);
        let is_over = self.number.is_some() && frame.commands().next_back().map(|it| it.prompt) > self.number;
        let (key, row) = match &self.ending {
            None if is_over => return Fate::Over(Spot::Fixed(origin)),
            None if spec.toggles_paste && self.prompt.paste && !frame.modes().bracketed_paste => return Fate::Leaving,
            Some(ending) => (ending.key, ending.row),
            None if queued => (EndKey::Enter, origin.line),
            None => return Fate::Open,
        };
        let (cursor, next) = (frame.cursor(), rows::row_start(rows::next_line(frame, row)));
        let over = Fate::Over(Spot::Fixed(next));
        if is_over {
            return over;
        }
        if !self.prompt.paste && self.ending.as_ref().is_some_and(|ending| ending.filled) {
            let start = rows::row_start(row);
            let has_moved_on = cursor.line > row || cursor > start && !is_behind_one_blank(frame);
            let answered = has_moved_on || spec.raw && tty.canonical_limit.is_some();
            return if answered { Fate::Over(Spot::Fixed(start)) } else { Fate::Open };
        }
        if cursor < next {
            // With the echo off, the next prompt may follow on the same row.
            let answered = tty.canonical_limit.is_some() && tty.echo == Some(false) && cursor > origin;
            return if answered { over } else { Fate::Open };
        }
        if !self.prompt.paste {
            // Where the kernel edits, this is its echo. Only the terminal's queue can tell if the program has read.
            return over;
        }
        let before = rows::text_before(frame, cursor);
        // A program that is known by a pattern or by marks need not ever turn bracketed paste off.
        let leaves_paste_on = spec.paste_mode.is_none()
            && match spec.margin {
                Margin::None => true,
                Margin::Continuation => spec.prompt.find(&before).is_some_and(|found| found.as_str() == before),
                Margin::Prompt | Margin::Indent => false,
            };
        if leaves_paste_on {
            return over;
        }
        let one_line = self.ending.as_ref().is_some_and(|ending| !ending.typed.multi_line);
        match spec.margin {
            _ if self.ending.as_ref().is_some_and(|ending| ending.is_in_a_row_below(frame)) => Fate::Leaving,
            Margin::Continuation | Margin::Prompt if key == EndKey::Enter && spec.continuation.is_match(&before) => {
                Fate::Continued
            }
            Margin::Indent if key == EndKey::Cancel => over,
            Margin::Indent if cursor.col >= origin.col.max(1) && before.trim().is_empty() => Fate::Continued,
            Margin::Indent if one_line && !before.is_empty() && prompt::ends_alike(&before, &self.prompt.text) => over,
            _ => Fate::Leaving,
        }
    }

    /// Follows a prompt that has been drawn again.
    pub fn follow_repaint(&mut self, spec: &LineSpec, frame: Frame<'_>, typed: &Typed) {
        self.prompt.origin.catch_up(frame);
        self.text_began_at = self.text_began_at.map(|at| at.min(frame.cursor()));
        self.prompt.paste |= self.ending.is_none() && frame.modes().bracketed_paste;
        if let Some(mark) = prompt::input_mark(spec, frame, self.serial) {
            self.move_to(frame, Spot::Marked(mark));
            self.serial = mark.serial;
        } else if let Some(whole) = self.displaced.as_deref()
            && !typed.text().starts_with(whole.strip_prefix(&self.prompt.text).unwrap_or(whole))
            && let Some(origin) = origin::through(frame, whole, self.prompt.origin.at(frame).line)
        {
            // The prompt is whole again, and not by the keys, so the cursor that displaced it was passing by in a repaint.
            self.prompt.text = whole.into();
            (self.prompt.origin, self.displaced, self.overwrites) = (Spot::Fixed(origin), None, false);
        }
    }

    /// Remembers where input begins, before keys change what shows it.
    pub fn pin_origin(&mut self, spec: &LineSpec, frame: Frame<'_>, typed: &Typed) {
        if !typed.touched {
            self.right = self.right_prompt(spec, frame);
        }
        match self.locate(spec, frame, typed) {
            Origin::At(at) if at != self.prompt.origin.at(frame) => {
                // The prompt's row may be joined to a stale copy above it, so an unchanged prompt is not read again.
                if origin::is_intact(frame, &self.prompt, at) {
                    self.prompt.origin = Spot::Fixed(at);
                } else {
                    self.move_to(frame, Spot::Fixed(at));
                }
            }
            Origin::Cursor => {
                let whole = self.displaced.take().unwrap_or_else(|| self.prompt.text.clone());
                self.move_to(frame, Spot::Fixed(frame.cursor()));
                self.overwrites = typed.killed;
                self.displaced = Some(whole).filter(|whole| *whole != self.prompt.text);
            }
            _ => {}
        }
    }

    /// What the prompt has drawn behind a line that no key has touched.
    fn right_prompt(&self, spec: &LineSpec, frame: Frame<'_>) -> String {
        let cursor = frame.cursor();
        let is_marked = matches!(self.prompt.origin, Spot::Marked(_)) && self.prompt.origin.at(frame) == cursor;
        if !spec.right_prompt && !is_marked {
            return String::new();
        }
        let behind = rows::rest_of_row(frame, cursor);
        match () {
            () if spec.right_prompt => behind.trim().into(),
            () if behind.starts_with("  ") => behind.trim_end().into(),
            () => String::new(),
        }
    }

    fn move_to(&mut self, frame: Frame<'_>, origin: Spot) {
        (self.displaced, self.overwrites) = (None, false);
        self.prompt.text = rows::text_before(frame, origin.at(frame));
        self.prompt.origin = origin;
    }

    pub fn locate(&self, spec: &LineSpec, frame: Frame<'_>, typed: &Typed) -> Origin {
        let typed = self.ending.as_ref().map_or(typed, |ending| &ending.typed);
        match origin::locate(spec, frame, &self.prompt, typed) {
            // The last of a tall text's erasing may come after the next key. It scrolls a row, and moves the cursor on.
            Origin::At(at) if self.overwrites || typed.erased && at.line + 1 == frame.top() => {
                Origin::At(origin::past_blanks(frame, at, typed).unwrap_or(at))
            }
            found => found,
        }
    }

    /// The composer, if text would go into it as text.
    pub fn composer(&self, spec: &LineSpec, frame: Frame<'_>, tty: &Tty, keys: &mut Keyboard) -> Option<Composer> {
        let typed = self.ending.as_ref().map_or(&keys.typed, |ending| &ending.typed);
        if spec.hides_cursor && !frame.modes().cursor_visible || typed.edited && is_searching(spec, frame) {
            return None;
        }
        // After Ctrl-S, Ctrl-D or an open paste, new text would not show, or would join text that does not.
        let pushed = typed.pushed && tty.canonical_limit.is_some();
        if typed.frozen || pushed || keys.state().is_in_paste && frame.modes().bracketed_paste {
            return None;
        }
        // The kernel echoes type-ahead before the prompt, and cannot erase across rows, so the screen does not show its
        // line. Its editing is simple enough to follow by the keys.
        if self.unseen || tty.canonical_limit.is_some() && typed.erased && !typed.special {
            return self.by_keys(frame, typed);
        }
        let mut composer = match self.locate(spec, frame, &keys.typed) {
            Origin::At(origin) if let Some(piled) = pile::composer(spec, frame, origin, typed) => piled,
            Origin::At(origin) => {
                let fresh = (!typed.touched && !spec.right_prompt).then(|| self.right_prompt(spec, frame));
                let right = fresh.as_ref().unwrap_or(&self.right);
                Input { spec, frame, prompt: &self.prompt.text, right, origin, typed }.composer()?
            }
            Origin::Cursor => Composer::default(),
            Origin::Lost => return None,
        };
        // Until the caret has gone back, the keys that erase the line may be unread.
        let is_erasing = !typed.has_text() && frame.cursor() > self.prompt.origin.at(frame);
        let is_as_typed = !typed.moved && !typed.edited && composer.text.starts_with(&*typed.text());
        if self.overwrites && is_as_typed && !is_erasing {
            composer = Composer { text: typed.text().into(), source: TextSource::ScreenAndKeys, ..Composer::default() };
        }
        // In a repaint the prompt comes back before the draft.
        let torn = keys.typed.drawn && composer.text.is_empty();
        let is_whole = !composer.text.is_empty() && composer.text == keys.typed.text();
        keys.typed.drawn |= match keys.typed.edited {
            true => is_whole && keys.typed.ends_in_text,
            false => is_whole || keys.typed.includes(&composer.text),
        };
        if composer.caret == Caret::End {
            keys.typed.see_inserted(&composer.text);
        }
        let in_doubt = spec.modal && (keys.mid_sequence() || keys.typed.mode_in_doubt());
        // After Enter, an empty line is about to be gone, and a new row is the start of the program's answer.
        let spent = (composer.text.is_empty() || composer.text.ends_with('\n'))
            && self.ending.as_ref().is_some_and(|end| end.key == EndKey::Enter);
        // Only an editor can be asked where its line begins, so for any other program the guess has to do.
        let prompt = if spec.raw || !self.prompt.is_guessed() { self.prompt.evidence } else { PromptEvidence::Watched };
        (!in_doubt && !spent && !torn).then_some(Composer { prompt, ..composer })
    }

    /// Whether a draft has gone that had outlasted the last key by `settle_ms`. No key is likely to have erased it, and
    /// in a repaint the prompt comes back before the draft.
    pub fn has_lost_its_draft(&mut self, spec: &LineSpec, composer: &Composer, now: Instant) -> bool {
        if !composer.text.is_empty() {
            self.draft_seen_at.get_or_insert(now);
            return false;
        }
        let settle = Duration::from_millis(spec.settle_ms.0.into());
        self.draft_seen_at.take_if(|seen| now.saturating_duration_since(*seen) < settle);
        self.draft_seen_at.is_some()
    }

    /// A repaint begins in the first column, with any draft that the program has put in the line still on screen.
    pub fn may_be_repainting_a_draft(&self, composer: &Composer, frame: Frame<'_>) -> bool {
        let (origin, cursor) = (self.prompt.origin.at(frame), frame.cursor());
        self.prompt.paste
            && composer.text.is_empty()
            && cursor.col == 0
            && cursor != origin
            && (origin.line..rows::next_line(frame, origin.line)).contains(&cursor.line)
            && !rows::rest_of_row(frame, origin).trim().is_empty()
    }

    fn by_keys(&self, frame: Frame<'_>, typed: &Typed) -> Option<Composer> {
        let (text, cursor) = (typed.text().into_owned(), frame.cursor());
        let is_drawn = text.chars().next_back().is_none_or(|last| rows::text_before(frame, cursor).ends_with(last));
        let is_echo = |echo: String| echo.len() >= text.len() && rows::ink(&echo).ends_with(&rows::ink(&text));
        let is_echoed = self.text_began_at.is_some_and(|from| is_echo(rows::between(frame, from, cursor)));
        let source = if is_echoed { TextSource::ScreenAndKeys } else { TextSource::KeysOnly };
        (!typed.special && (self.unseen || is_drawn)).then(|| Composer { text, source, ..Composer::default() })
    }
}

/// An editor wraps a full row by printing a blank, and only then goes back to the first column.
fn is_behind_one_blank(frame: Frame<'_>) -> bool {
    frame.cursor().col == 1 && rows::text_of(frame, frame.cursor().line).trim().is_empty()
}

/// Whether `shown` ends as `typed` does. A long line may have lost its start, on screen or among the keys.
fn is_all_drawn(shown: &str, typed: &str) -> bool {
    let (shown, typed) = (rows::ink(shown), rows::ink(typed));
    shown.ends_with(&typed) || typed.ends_with(&shown)
}
