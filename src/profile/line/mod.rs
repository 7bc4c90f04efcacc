//! Reads programs that take a line behind a prompt: shells, REPLs and the like.
//!
//! No one frame tells a prompt from output, or a draft from its prompt, so the reader follows the session: a
//! [`Line`] opens at a prompt, ends at Enter or Ctrl-C, and the program works until the next opens.

mod composer;
mod editor;
mod inherited;
mod joining;
mod origin;
mod pile;
mod prompt;
mod question;
mod spec;
mod split;
mod typed;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use editor::{Ending, Fate, Line};
use origin::Origin;
use prompt::{Search, ShownPrompt};
pub use spec::LineSpec;
use spec::Margin;
use typed::{EndKey, Keyboard, Typed};

use super::shell::{CommandReport, Entered, Turn};
use super::{Activity, Profile, PromptEvidence, Reading, Stage, Timestamp};
use crate::screen::rows::{self, Spot};
use crate::screen::{Frame, InputKind, InputState, MarkKind, Position, classify};
use crate::transport::Tty;
use crate::{Reply, WaitReason};

/// How many rows are searched for the echoes of lines that were typed ahead.
const ECHO_ROWS: u64 = 64;
/// Lines that were typed ahead can be taken before the reply to the first is asked for.
const KEPT_TURNS: usize = 4;
/// How long a command's output must have rested before it counts as waiting.
const WAIT_SETTLES_MS: u32 = 100;
/// Stands in a command for a line whose text is not known.
const UNREAD_LINE: &str = "\u{fffd}\n";

/// How much of the session the reader has followed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum History {
    /// Enough to know the program's primary prompt when it comes.
    Whole,
    /// None: any line that is up was begun before the reader. `is_primary` if no command can be unfinished.
    Joined { is_primary: bool },
    /// The end of such a line, which may have left a command unfinished.
    NoPrimaryPromptYet,
}

/// What the latest reading made of a running command.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Wait {
    #[default]
    NoSign,
    /// It may be waiting, so the next look asks whether a process is reading.
    Suspected,
    AtRow(u64),
}

pub struct LineReader {
    profile: Profile,
    keys: Keyboard,
    history: History,
    /// Whether the program ran before the reader began.
    has_joined: bool,
    line: Option<Line>,
    /// The last primary prompt.
    known: Option<ShownPrompt>,
    /// The foreground group at the first prompt.
    pub(super) group: Option<u32>,
    /// That of the program which was read by another profile before.
    former_group: Option<u32>,
    /// The terminal's modes and foreground group at the last read.
    tty: Tty,
    /// Marks up to this serial belong to lines that have ended.
    since: u64,
    /// Whether the last line had bracketed paste on.
    had_paste: bool,
    /// The lines that the program has taken since the last primary prompt.
    command: Entered,
    /// How many Enters were typed ahead that no line has accounted for, and the cursor's row at the first.
    queued: (u64, u64),
    /// Whether the editor has left a line with a draft and not shown that it took it, as when a key of its own runs a
    /// command. It may come back with that draft.
    may_be_redrawing: bool,
    /// Whether Ctrl-C has been pressed within the profile's `quit_window_ms`.
    cancelled: bool,
    /// Where the cursor has rested, and since when.
    rest: Option<(Position, Instant)>,
    lines_taken: u64,
    /// The latest lines taken, oldest first.
    turns: VecDeque<Turn>,
    /// The number of a signed prompt after which an unsigned one has come, as in a shell that has been replaced.
    last_signed: Option<u64>,
    wait: Wait,
}

impl LineReader {
    pub fn new(profile: &Profile) -> Self {
        Self {
            profile: profile.clone(),
            keys: Keyboard::default(),
            history: History::Whole,
            has_joined: false,
            line: None,
            known: None,
            group: None,
            former_group: None,
            tty: Tty::default(),
            since: 0,
            had_paste: false,
            command: Entered::default(),
            queued: (0, 0),
            may_be_redrawing: false,
            cancelled: false,
            rest: None,
            lines_taken: 0,
            turns: VecDeque::new(),
            last_signed: None,
            wait: Wait::NoSign,
        }
    }

    pub fn wrote(&mut self, mut bytes: &[u8], frame: Frame<'_>) {
        // For a program with an editor of its own, canonical mode at the last read was a command's, and may be long over.
        let canonical_limit = self.tty.canonical_limit.filter(|_| !self.profile.spec().line.raw);
        // A focus or mouse report changes no line, except where the kernel edits: there it is echoed as typed text.
        if classify(bytes) == InputKind::Report && (canonical_limit.is_none() || self.line.is_none()) {
            return;
        }
        let tty = Tty { canonical_limit, echo: self.tty.echo, ..Tty::default() };
        self.follow(frame, &tty);
        if !self.profile.spec().line.raw {
            let mut typed = std::mem::take(&mut self.keys.typed);
            self.take_up_line(frame, &mut typed);
            self.keys.typed = typed;
        }
        if self.line.is_none()
            && let Some(prompt) = self.find_prompt(frame, &tty).filter(|prompt| prompt.sure)
        {
            self.open(prompt, frame, &tty);
        }
        self.rest = None;
        if let Some(line) = &mut self.line {
            // Some programs ignore Ctrl-C on an empty line.
            let cancelling = line.is_cancelling();
            line.may_be_cancelled |= line.ending.take_if(|end| end.key == EndKey::Cancel && !cancelling).is_some();
            line.draft_seen_at = None;
            line.was_canonical |= canonical_limit.is_some();
            // More text changes nothing about where a draft begins.
            let typed = &self.keys.typed;
            if !typed.touched || typed.killed || bytes.first().is_some_and(u8::is_ascii_control) {
                line.pin_origin(&self.profile.spec().line, frame, typed);
            }
            if !typed.has_text() {
                line.text_began_at = Some(frame.cursor());
            }
        }
        while let Some((key, mut typed)) = self.keys.take(&mut bytes) {
            self.take_up_line(frame, &mut typed);
            self.end_key(Ending::new(key, typed, frame));
        }
    }

    fn end_key(&mut self, ending: Ending) {
        self.wait = Wait::NoSign;
        self.cancelled |= ending.key == EndKey::Cancel && self.profile.spec().line.quit_window_ms > 0;
        match (&mut self.line, ending.key) {
            (Some(line), _) if line.ending.is_none() => line.ending = Some(ending),
            (_, EndKey::Enter) if self.queued.0 == 0 => self.queued = (1, ending.row),
            (_, EndKey::Enter) => self.queued.0 += 1,
            // Ctrl-C empties the terminal's queue.
            (_, EndKey::Cancel) => self.queued.0 = 0,
        }
    }

    /// Brings the open line up to date, and says whether the cursor is still in it.
    fn follow(&mut self, frame: Frame<'_>, tty: &Tty) -> bool {
        let Some(line) = &mut self.line else { return false };
        let spec = &self.profile.spec().line;
        let start = match line.fate(spec, frame, tty, self.queued.0 > 0) {
            Fate::Leaving => return false,
            Fate::Open => {
                line.follow_repaint(spec, frame, &self.keys.typed);
                // Text that only looked like a prompt has run on.
                let idle = !line.prompt.paste && !line.prompt.marked && !self.keys.typed.touched;
                if idle && line.ending.is_none() && matches!(line.locate(spec, frame, &self.keys.typed), Origin::Lost) {
                    self.line = None;
                    self.turns.back_mut().into_iter().for_each(|turn| turn.end = None);
                }
                return true;
            }
            Fate::Continued => {
                (line.ending, line.prompt.continuation, line.is_continued) = (None, true, true);
                self.queued.0 = 0;
                self.turns.clear();
                self.command.is_inexact = true;
                self.lines_taken += 1;
                return true;
            }
            Fate::Over(start) => start,
        };
        let was_another_programs = self.group.is_none() && self.former_group.is_some();
        (self.since, self.had_paste) = (line.serial, line.prompt.paste && !was_another_programs);
        let ran = frame.mark_after(MarkKind::Command, line.serial).is_some() && spec.paste_mode.is_none();
        match line.ending.take() {
            Some(Ending { key: EndKey::Cancel, .. }) => {
                // Ctrl-C drops an unfinished command too, so the next prompt is a primary one.
                self.command = Entered::default();
                self.turns.back_mut().filter(|_| !line.is_primary()).into_iter().for_each(|it| it.entered.text.clear());
                self.history = History::Whole;
            }
            Some(Ending { typed, row, .. }) => {
                // An editor that indents keeps an unfinished line at Enter, and one that runs it turns paste mode off.
                let has_stayed = line.prompt.paste && spec.margin == Margin::Indent && matches!(start, Spot::Fixed(_));
                self.may_be_redrawing = has_stayed && typed.has_text();
                self.take(frame, start, &typed, row);
            }
            None if self.queued.0 > 0 || ran => {
                self.queued = (self.queued.0.saturating_sub(1), start.at(frame).line);
                let row = line.prompt.origin.at(frame).line;
                self.take(frame, start, &Typed::default(), row);
            }
            None if line.may_be_cancelled => {}
            None => {
                self.may_be_redrawing = self.keys.typed.touched || line.prompt.is_guessed();
                self.keys.forget();
            }
        }
        self.line = None;
        false
    }

    /// Notes that the program has taken the line that was typed on `row`.
    fn take(&mut self, frame: Frame<'_>, start: Spot, typed: &Typed, row: u64) {
        self.lines_taken += 1;
        if let Some(line) = self.line.as_ref().filter(|_| typed.edited || !typed.touched) {
            let end = rows::row_start(rows::next_line(frame, row));
            let shown = rows::between(frame, line.prompt.origin.at(frame), end);
            // After a resize the line may not be where it began. It must not pass for an empty one.
            self.command.text += if typed.touched && shown.trim().is_empty() { UNREAD_LINE } else { &shown };
            self.command.is_inexact = true;
        } else {
            self.command.text += &(typed.text() + "\n");
            self.command.is_inexact |= typed.is_cut() || self.line.as_ref().is_some_and(|line| line.unseen);
        }
        if self.turns.len() == KEPT_TURNS {
            self.turns.pop_front();
        }
        let number = self.line.as_ref().and_then(|line| line.number);
        let echoed = self.line.as_ref().filter(|line| line.was_canonical);
        self.command.echo = echoed.map(|line| format!("{}{}\n", line.prompt.text, typed.text())).unwrap_or_default();
        self.turns.push_back(Turn::new(number, self.command.clone(), self.since, start));
    }

    fn find_prompt(&self, frame: Frame<'_>, tty: &Tty) -> Option<ShownPrompt> {
        let (spec, typed) = (&self.profile.spec().line, &self.keys.typed);
        // A shell that another has started is the program once its prompt has been taken for the program's.
        let tty = &tty.led_by(self.group);
        let ahead = (typed.touched || self.queued.0 > 0).then_some(typed);
        let (since, known, command) = (self.since, self.known.as_ref(), self.command.text.trim());
        // Output after the last line shows that its command was finished.
        let has_run =
            |prompt: &ShownPrompt| self.turns.back().is_some_and(|turn| turn.has_output_before(prompt.start, frame));
        let (entered, is_inherited) = (self.queued.0 > 0, matches!(self.history, History::Joined { .. }));
        let has_joined = self.has_joined;
        let search = |may_continue| {
            Search { spec, frame, tty, since, known, command, ahead, entered, has_joined, is_inherited, may_continue }
                .find()
        };
        match self.history {
            History::Joined { .. } if spec.raw => None,
            // The editor has left an inherited line, whose prompt is still on the cursor's row.
            _ if known.is_none() && spec.raw && self.had_paste && !frame.modes().bracketed_paste => None,
            History::Whole | History::Joined { .. } => search(false),
            History::NoPrimaryPromptYet => search(false).filter(has_run).or_else(|| search(true)),
        }
    }

    fn open(&mut self, mut prompt: ShownPrompt, frame: Frame<'_>, tty: &Tty) {
        if std::mem::take(&mut self.may_be_redrawing) && prompt.evidence != PromptEvidence::Marked {
            prompt.evidence = PromptEvidence::Guessed;
        }
        if let Some(turn) = self.turns.back_mut() {
            turn.end.get_or_insert(prompt.start);
        }
        if !prompt.continuation && !prompt.may_continue {
            self.command = Entered::default();
            self.history = History::Whole;
            self.known = Some(prompt.clone());
        }
        if self.queued.0 > 0 && !prompt.text.trim().is_empty() {
            // Lines that came and went between two looks have left their echoes.
            let last = rows::line_start(frame, prompt.origin.at(frame)).line;
            let rows = self.queued.1.max(last.saturating_sub(ECHO_ROWS))..last;
            let echoes = rows.filter(|&row| row > self.queued.1 && rows::text_of(frame, row).starts_with(&prompt.text));
            let taken = self.queued.0.min(echoes.count() as u64);
            self.queued = (self.queued.0 - taken, last);
            self.lines_taken += taken;
        }
        // Where the terminal's modes are not known, a marked prompt may be one that the kernel edits behind.
        let has_editor = self.profile.spec().line.raw || prompt.paste || prompt.marked && tty.echo.is_some();
        let redraws = tty.canonical_limit.is_none() && has_editor;
        let ahead = self.keys.typed.touched || self.keys.mid_sequence();
        if !ahead {
            // A paste that is open was opened during the command, which has read its bracket.
            self.keys.forget_paste();
        }
        if prompt.filled {
            self.keys.typed.unknown();
        }
        let mut line = Line::new(prompt, frame);
        (line.owed, line.unseen) = (ahead && redraws, ahead && !redraws);
        self.begin_line(line, frame);
    }

    fn begin_line(&mut self, mut line: Line, frame: Frame<'_>) {
        let running = frame.commands().next_back().filter(|command| command.has_run && line.is_primary());
        self.last_signed = running.map(|command| command.prompt).or(self.last_signed);
        line.number.take_if(|number| Some(*number) == self.last_signed);
        (self.line, self.rest) = (Some(line), None);
    }

    /// The number of the shell's latest prompt, for as long as it signs them.
    fn signed_prompt(&self, frame: Frame<'_>) -> Option<u64> {
        let number = frame.commands().next_back()?.prompt;
        (self.profile.spec().shell && number > 0 && Some(number) != self.last_signed).then_some(number)
    }

    pub fn read(&mut self, frame: Frame<'_>, tty: &Tty, now: Timestamp) -> Reading {
        let mut reading = Reading::default();
        reading.turn.stage = Stage::Unclosed;
        self.tty = *tty;
        self.rest.take_if(|(at, _)| *at != frame.cursor());
        let in_line = self.follow(frame, tty);
        let other_group = self.group.zip(tty.foreground).is_some_and(|(own, group)| own != group);
        let activity = match other_group || frame.is_full_screen() {
            true if other_group && !self.profile.spec().shell => Some(Activity::Unknown),
            _ if self.line.is_some() && !in_line => Some(Activity::Unknown),
            true => None,
            false => self.read_prompt(frame, tty, now.at, &mut reading),
        };
        let earlier = std::mem::take(&mut self.wait);
        let activity = activity.or_else(|| self.read_wait(frame, earlier, now.at, &mut reading));
        if let Some(turn) = self.turns.back_mut() {
            reading.replied = turn.end.is_some() || turn.has_output(frame);
            turn.read_ending(frame, self.profile.spec(), now.wall, &mut reading);
        }
        reading.activity = activity.unwrap_or(match self.turns.back() {
            Some(turn) if turn.has_output(frame) => Activity::Responding,
            Some(turn) if turn.end.is_none() => Activity::Thinking,
            _ => Activity::Unknown,
        });
        if reading.activity.is_busy() && self.line.is_none() && self.turns.back().is_some_and(|turn| turn.end.is_some())
        {
            // Between a cancelled line and the next prompt, nothing runs.
            reading.activity = Activity::Unknown;
        }
        reading.reported =
            reading.activity != Activity::Unknown && self.known.as_ref().is_some_and(|known| known.marked);
        // A prompt that is only known by a cursor that has come to rest may be a pause in the output.
        let is_sure = |line: &Line| line.prompt.sure || line.prompt.marked || line.prompt.paste;
        if reading.activity == Activity::Idle && self.line.as_ref().is_some_and(is_sure) {
            reading.turn.stage = Stage::Closed;
        }
        let is_at_prompt =
            reading.composer.is_some() || reading.activity == Activity::Waiting(WaitReason::Continuation);
        if is_at_prompt && self.queued.0 == 0 && self.line.as_ref().is_some_and(|line| line.ending.is_none()) {
            self.keys.note_prompt(reading.composer.as_ref());
            reading.is_line_unwritten = !self.keys.typed.has_text() && !self.keys.typed.special;
        }
        reading.before_discard = joining::keys_before_discard(&reading, frame);
        let submit_at = self.profile.spec().line.submit_at.as_ref().zip(self.line.as_ref());
        reading.submit = submit_at.filter(|(at, line)| at.applies(&line.prompt.text, frame)).map(|(at, _)| at.key.0);
        reading.turn.echo = Some(self.lines_taken.to_string());
        reading.trail.lines_taken = self.lines_taken;
        reading.trail.prompt = self.signed_prompt(frame);
        reading.trail.last_run = frame.last_run();
        reading.trail.last_refused =
            self.turns.iter().rfind(|turn| turn.was_refused(frame)).and_then(|turn| turn.prompt);
        reading
    }

    /// What a command, or a shell's start-up file, is waiting for.
    fn read_wait(&mut self, frame: Frame<'_>, earlier: Wait, now: Instant, out: &mut Reading) -> Option<Activity> {
        let (profile, at_row) = (self.profile.clone(), Wait::AtRow(frame.cursor().line));
        let spec = profile.spec();
        let has_prompted = self
            .signed_prompt(frame)
            .and(frame.commands().next_back())
            .is_some_and(|it| !it.has_run && frame.serial(MarkKind::Input) > self.since);
        let is_running = !has_prompted && self.turns.back().map_or(spec.shell, |turn| turn.end.is_none());
        // A prompt that has yet to last asks for its own look.
        let may_wait = is_running && spec.line.raw && self.line.is_none() && out.look_again.is_none();
        if !may_wait {
            return None;
        }
        let words = spec.waiting.words(frame, &self.tty)?;
        (self.wait, out.needs_reader) = (Wait::Suspected, true);
        // A cursor may have rested long before the terminal's modes changed.
        self.rest.take_if(|_| earlier == Wait::NoSign);
        if earlier != at_row && !self.has_rested(frame, WAIT_SETTLES_MS, now, out) {
            return None;
        }
        let reason = spec.waiting.reason(&words, frame, &self.tty)?;
        out.cancel = spec.waiting.leaving_keys(reason).unwrap_or(profile.drive_settings().interrupt.clone());
        self.wait = at_row;
        Some(Activity::Waiting(reason))
    }

    /// The activity at a prompt or a question, or `None` while the program may be working.
    fn read_prompt(&mut self, frame: Frame<'_>, tty: &Tty, now: Instant, out: &mut Reading) -> Option<Activity> {
        let profile = self.profile.clone();
        let spec = &profile.spec().line;
        if self.line.is_none() {
            if let Some((dialog, cancel)) = question::read(spec, frame) {
                self.queued.0 = 0;
                let kind = dialog.kind;
                (out.dialog, out.cancel) = (Some(dialog), cancel);
                return Some(Activity::Waiting(kind));
            }
            if let Some(activity) = self.read_inherited(frame, out) {
                return Some(activity);
            }
            let prompt = self.find_prompt(frame, tty)?;
            if !prompt.sure && !self.has_rested(frame, spec.settle_ms.0, now, out) {
                return None;
            }
            self.open(prompt, frame, tty);
        }
        self.note_group(self.line.as_ref().is_some_and(|line| !line.prompt.is_guessed()));
        if spec.raw && tty.canonical_limit.is_some() {
            return Some(Activity::Unknown);
        }
        if self.line.as_ref()?.is_cancelling() {
            if !self.has_rested(frame, spec.settle_ms.0, now, out) {
                return Some(Activity::Unknown);
            }
            // The editor has missed the signal, ignores it on an empty line, or has emptied the line in place.
            let line = self.line.as_mut()?;
            (line.ending, line.serial) = (None, line.serial.max(frame.serial(MarkKind::PasteOff)));
            if line.is_continued && frame.cursor() == line.prompt.origin.at(frame) {
                (line.is_continued, line.prompt.continuation, self.command) = (false, false, Entered::default());
            }
            self.keys.typed.unknown();
            if self.history == History::NoPrimaryPromptYet {
                (self.line, self.history) = (None, History::Joined { is_primary: !spec.continuation.is_set() });
                return self.read_inherited(frame, out);
            }
        }
        let line = self.line.as_mut()?;
        if !line.is_primary() && line.ending.is_none() && self.queued.0 == 0 {
            if line.prompt.continuation {
                return Some(self.at_continuation(out));
            }
            out.discard = self.discarding_keys(false);
            return Some(Activity::Unknown);
        }
        let mut composer = line.composer(spec, frame, tty, &mut self.keys);
        line.owed = line.owed && !composer.as_ref().is_some_and(|composer| self.keys.typed.includes(&composer.text));
        if line.owed || self.queued.0 > 0 {
            if !self.has_rested(frame, spec.settle_ms.0, now, out) {
                return None;
            }
            // The command has read what was typed ahead.
            let line = self.line.as_mut()?;
            // Blanks behind the caret draw nothing, so the editor may have them.
            let may_be_hidden = self.keys.typed.is_blanks_behind_caret();
            let is_at_origin = frame.cursor() == line.prompt.origin.at(frame)
                && origin::is_intact(frame, &line.prompt, frame.cursor());
            if std::mem::take(&mut line.owed) && is_at_origin && !may_be_hidden {
                self.keys.forget();
                // The editor did get the keys if they have opened a search, or recalled a line and put the caret before it.
                let shown = line.composer(spec, frame, tty, &mut self.keys);
                if prompt::is_searching(spec, frame) || shown.is_some_and(|composer| !composer.text.is_empty()) {
                    self.keys.typed.unknown();
                }
            }
            self.queued.0 = 0;
            composer = line.composer(spec, frame, tty, &mut self.keys);
            out.look_again = (!line.is_primary()).then_some(Duration::ZERO);
        }
        if let Some(shown) = &composer
            && let Some(line) = &mut self.line
            && (line.has_lost_its_draft(spec, shown, now) || line.may_be_repainting_a_draft(shown, frame))
            && !self.has_rested(frame, spec.settle_ms.0, now, out)
        {
            return Some(Activity::Unknown);
        }
        self.cancelled = self.cancelled && !self.has_rested(frame, spec.quit_window_ms, now, out);
        out.composer = composer.filter(|_| !self.cancelled && self.line.as_ref().is_some_and(Line::is_primary));
        if let Some(composer) = out.composer.as_ref().filter(|composer| composer.prompt == PromptEvidence::Guessed) {
            let line = self.line.as_ref().filter(|line| line.ending.is_none());
            // A prompt that has grown mostly ends in a blank, and a draft mostly does not.
            let may_have_grown = |line: &Line| line.prompt.filled && composer.text.ends_with(' ');
            self.offer_proof(line.is_some_and(|line| composer.text.is_empty() || may_have_grown(line)), frame, out);
        }
        Some(if out.composer.is_some() { Activity::Idle } else { Activity::Unknown })
    }

    /// Whether the cursor and the keys have been still for so long. If not, asks to be read again when they will be.
    fn has_rested(&mut self, frame: Frame<'_>, millis: u32, now: Instant, out: &mut Reading) -> bool {
        let (_, since) = self.rest.get_or_insert((frame.cursor(), now));
        let left = Duration::from_millis(millis.into()).saturating_sub(now.saturating_duration_since(*since));
        out.look_again = Some(left).filter(|left| !left.is_zero());
        left.is_zero()
    }

    pub fn has_line(&self) -> bool {
        self.line.is_some()
    }

    pub fn input_state(&self) -> InputState {
        self.keys.state()
    }

    /// The output of the line that was entered at the signed `prompt`, or else of the latest.
    pub fn output(&self, frame: Frame<'_>, prompt: Option<u64>) -> (Reply, CommandReport) {
        let spec = &self.profile.spec().line;
        let prompt = prompt.or_else(|| frame.last_run().max(Some(self.turns.back()?.prompt?)));
        let output = |turn: &Turn| (turn.reply(frame, &spec.trailer, &spec.notes), turn.report(frame, &spec.expands));
        let seen = self.turns.iter().rfind(|turn| prompt.is_none() || turn.prompt == prompt).map(output);
        seen.unwrap_or_else(|| match frame.commands().find(|command| Some(command.prompt) == prompt) {
            Some(command) => Turn::unseen(command).as_ref().map(output).unwrap_or_default(),
            None => (Reply::plain(String::new(), prompt.is_some()), CommandReport::default()),
        })
    }

    pub fn cwd<'a>(&self, frame: Frame<'a>) -> Option<&'a str> {
        self.signed_prompt(frame).and(frame.cwd())
    }
}
