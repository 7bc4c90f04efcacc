//! OSC 133 marks, and what the signed ones say of a shell's commands. `docs/integration.md` has their format.

use std::collections::VecDeque;

use super::effects::{Effects, Relay};
use super::signature::VERIFIED;
use super::terminal::Terminal;
use super::{Frame, Mark, MarkKind, Position, rows};

/// How many commands can pass between two looks at the screen and still be told apart.
const KEPT_COMMANDS: usize = 8;

/// What came of one primary prompt, by the shell's own account.
#[derive(Clone, Default)]
pub struct Command {
    /// Counts the prompts. What runs before the first is 0.
    pub prompt: u64,
    /// Where its output starts and ends.
    pub start: Option<Position>,
    pub end: Option<Position>,
    /// That output as it stood at the next prompt, which may draw over it, and whether its start was gone by then.
    pub output: Option<(String, bool)>,
    /// The line as the shell ran it.
    pub line: Option<String>,
    pub status: Option<i32>,
    pub has_run: bool,
    /// Whether the next prompt has come, and nothing has run.
    pub is_skipped: bool,
}

#[derive(Default)]
pub(super) struct Shell {
    /// Whether a signed mark has come, so that a plain one is a command's output.
    pub signs_marks: bool,
    pub commands: VecDeque<Command>,
    pub cwd: Option<String>,
    /// The status in the latest plain mark that ended a command.
    pub plain_status: Option<i32>,
    /// The shell's own counts of its prompts and of its commands, as of the latest prompt.
    counts: (Option<u64>, Option<u64>),
    /// Whether the latest query came between two commands, so that the shell itself waits for the answer.
    has_asked: bool,
    /// The shell's count of its commands at the start of the latest. A prompt with the same count is that command's output.
    running: Option<u64>,
    is_in_printed_prompt: bool,
}

/// The parts of a mark after its letter.
#[derive(Default)]
struct Fields<'a> {
    is_signed: bool,
    continues: bool,
    is_at_the_right: bool,
    status: Option<i32>,
    prompts: Option<u64>,
    commands: Option<u64>,
    /// Whether the latest plain `D` is the shell's own.
    vouches_for_end: bool,
    /// The line or the directory. It comes last, as it may hold anything.
    text: Option<&'a str>,
}

impl<'a> Fields<'a> {
    fn parse(mut rest: &'a str) -> Self {
        let mut fields = Self::default();
        while !rest.is_empty() {
            if let Some(text) = ["line=", "cwd="].iter().find_map(|name| rest.strip_prefix(name)) {
                // Bytes that are not UTF-8 have been replaced by now.
                fields.text = Some(text).filter(|text| !text.is_empty() && !text.contains(char::REPLACEMENT_CHARACTER));
                break;
            }
            let field;
            (field, rest) = rest.split_once(';').unwrap_or((rest, ""));
            match field.split_once('=') {
                Some(("k", "s" | "c")) => fields.continues = true,
                Some(("k", "r")) => fields.is_at_the_right = true,
                Some(("prompts", count)) => fields.prompts = count.parse().ok(),
                Some(("commands", count)) => fields.commands = count.parse().ok(),
                None if field == VERIFIED => fields.is_signed = true,
                None if field == "ended" => fields.vouches_for_end = true,
                None => fields.status = fields.status.or(field.parse().ok()),
                Some(_) => {}
            }
        }
        fields
    }
}

impl Shell {
    /// Whether the mark is in a prompt that a command has expanded, as by `${PS1@P}`.
    fn is_printed(&mut self, kind: MarkKind, fields: &Fields) -> bool {
        match kind {
            MarkKind::Command => (self.running, self.is_in_printed_prompt) = (fields.commands, false),
            MarkKind::Input | MarkKind::ContinuedInput => {}
            _ => self.is_in_printed_prompt = fields.commands.is_some() && fields.commands == self.running,
        }
        self.is_in_printed_prompt
    }

    /// The shell has a prompt up, or a command running, whose marks came before this screen.
    pub fn join(&mut self) {
        self.commands = [Command { prompt: 1, ..Command::default() }].into();
    }
}

impl Terminal {
    pub fn shell_mark(&mut self, arguments: &str, effects: &mut Effects) -> Relay {
        let (letter, rest) = arguments.split_once(';').unwrap_or((arguments, ""));
        let fields = Fields::parse(rest);
        let starts = [MarkKind::Prompt, MarkKind::Command, MarkKind::Finished];
        let continues = starts.iter().all(|&start| self.serial(start) < self.serial(MarkKind::ContinuationPrompt));
        let kind = match letter {
            "A" | "P" if fields.is_at_the_right => return Relay::Same,
            "A" | "P" if fields.continues => MarkKind::ContinuationPrompt,
            "A" | "P" => MarkKind::Prompt,
            "B" if continues => MarkKind::ContinuedInput,
            "B" => MarkKind::Input,
            "C" => MarkKind::Command,
            "D" => MarkKind::Finished,
            _ => return Relay::Same,
        };
        if fields.is_signed && self.shell.is_printed(kind, &fields) {
            return Relay::Instead(String::new());
        } else if fields.is_signed {
            self.note_signed(kind, &fields);
        } else if !self.shell.signs_marks {
            self.shell.plain_status = if kind == MarkKind::Finished { fields.status } else { self.shell.plain_status };
        } else {
            // The place of a plain `D` is kept, for the shell to vouch for.
            if kind == MarkKind::Finished {
                self.mark(kind);
            }
            return Relay::Same;
        }
        self.mark(kind);
        self.page.has_prompted |= kind != MarkKind::Command;
        if matches!(kind, MarkKind::Prompt | MarkKind::ContinuationPrompt) {
            self.note_prompt(effects);
        }
        let option = match fields.status.filter(|_| kind == MarkKind::Finished) {
            _ if !fields.is_signed => return Relay::Same,
            Some(status) => format!(";{status}"),
            None => if fields.continues { ";k=s" } else { "" }.into(),
        };
        Relay::Instead(format!("\x1b]133;{letter}{option}\x07"))
    }

    fn note_signed(&mut self, kind: MarkKind, fields: &Fields) {
        let (at, prompt) = (self.position(), self.serial(MarkKind::Prompt).max(self.serial(MarkKind::Command)));
        let vouched = self.latest(MarkKind::Finished).filter(|mark| fields.vouches_for_end && mark.serial > prompt);
        let is_in_place = self.latest(MarkKind::Prompt).is_some_and(|last| at.line <= last.at.line);
        let shell = &mut self.shell;
        (shell.signs_marks, shell.plain_status) = (true, None);
        if shell.commands.is_empty() {
            shell.commands.push_back(Command::default());
        }
        let Some(command) = shell.commands.back_mut() else { return };
        match kind {
            // A text of several commands may get these two marks for each.
            MarkKind::Command => {
                (command.start, command.end, command.status) = (command.start.or(Some(at)), None, None);
                (command.line, command.has_run) = (fields.text.map(|line| line.replace("\r\n", "\n")), true);
            }
            MarkKind::Finished => (command.end, command.status) = (Some(at), fields.status),
            // An editor may work its prompt out anew at Enter, before it runs the line.
            MarkKind::Prompt
                if is_in_place
                    && !command.has_run
                    && fields.commands.is_some()
                    && fields.commands == shell.counts.1 =>
            {
                shell.counts.0 = fields.prompts;
            }
            // A mark that is part of the prompt comes again with each redraw.
            MarkKind::Prompt if fields.prompts.is_none() || fields.prompts != shell.counts.0 => {
                command.end.get_or_insert(vouched.map_or(at, |mark| mark.at));
                // A shell that cannot mark a command's start counts its commands.
                let counts = fields.commands.zip(shell.counts.1);
                command.has_run |= counts.is_some_and(|(now, before)| now != before);
                command.is_skipped = !command.has_run && counts.is_some() == fields.commands.is_some();
                command.status = command.status.or(fields.status);
                let next = Command { prompt: command.prompt + 1, ..Command::default() };
                (shell.counts, shell.cwd) = ((fields.prompts, fields.commands), fields.text.map(String::from));
                if shell.commands.len() == KEPT_COMMANDS {
                    shell.commands.pop_front();
                }
                shell.commands.push_back(next);
                self.keep_output();
            }
            _ => {}
        }
    }

    fn keep_output(&mut self) {
        let span = self.shell.commands.iter().nth_back(1).and_then(|ended| ended.start.zip(ended.end));
        let output = span.map(|(start, end)| rows::kept_between(Frame::of(self), start, end));
        if let Some(ended) = self.shell.commands.iter_mut().nth_back(1) {
            ended.output = output;
        }
    }

    pub fn mark(&mut self, kind: MarkKind) {
        let serial = self.marks.last().map_or(0, |mark| mark.serial) + 1;
        self.marks.retain(|mark| mark.kind != kind);
        self.marks.push(Mark { kind, at: self.position(), serial });
    }

    pub fn latest(&self, kind: MarkKind) -> Option<Mark> {
        self.marks.iter().find(|mark| mark.kind == kind).copied()
    }

    pub fn serial(&self, kind: MarkKind) -> u64 {
        self.latest(kind).map_or(0, |mark| mark.serial)
    }

    pub fn note_query(&mut self) {
        self.shell.has_asked = match self.latest(MarkKind::Command) {
            Some(command) => self.serial(MarkKind::Finished) > command.serial,
            None => self.latest(MarkKind::Prompt).is_some(),
        };
    }

    /// A line editor has begun, so a command that has asked the terminal something is no longer there to hear.
    pub fn note_prompt(&self, effects: &mut Effects) {
        // A shell that tells its lines marks their ends too, so until then an editor is the command's own.
        let is_in_command = self.shell.commands.back().is_some_and(|it| it.line.is_some() && it.end.is_none());
        effects.prompted_after_query |= !self.shell.has_asked && !is_in_command;
    }
}
