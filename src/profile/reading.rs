//! What a profile makes of one frame: plain data, for the fence.

use std::time::{Duration, SystemTime};

use super::{DialogReading, Miss, ShownTurn};
use crate::screen::Position;
use crate::{Key, WaitReason};

/// What the program's live chrome says that it is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    Idle,
    Thinking,
    Responding,
    Waiting(WaitReason),
    #[default]
    Unknown,
}

impl Activity {
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Thinking | Self::Responding)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Caret {
    /// After all of the text.
    #[default]
    End,
    /// At the start of a row that has text, where the probe key puts it.
    LineStart,
    Elsewhere,
}

/// Where a composer's text comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextSource {
    #[default]
    Screen,
    /// The screen shows the text, and the keys that were written say where it begins or how it is spaced.
    ScreenAndKeys,
    /// Only the keys that were written. The program may not have read them, so they never prove a text.
    KeysOnly,
}

/// What shows where a composer's text begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PromptEvidence {
    /// The program has marked the end of its prompt.
    Marked,
    /// A pattern of the profile's matches the prompt or the box.
    #[default]
    Pattern,
    /// The editor was seen to draw the prompt, with no key that could have put text behind it.
    Watched,
    /// The editor's caret would move neither left nor right.
    Probed,
    /// Nothing does. Part of a draft may pass for the prompt or lie unseen, so a guess never proves an empty line.
    Guessed,
}

/// An input box or line that has the focus and takes text as text.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Composer {
    /// What it shows, without placeholders and suggestions. Spaces and blank rows count.
    /// Rows that the program itself broke are joined by newlines.
    pub text: String,
    pub caret: Caret,
    /// Whether earlier text may have scrolled out of view.
    pub clipped: bool,
    /// How many cells a row of it holds, where the program wraps the text itself; else 0.
    pub width: u16,
    pub source: TextSource,
    pub prompt: PromptEvidence,
    /// Whether the agent would run the text in a shell. The text then starts with the key that enters that mode.
    pub is_shell: bool,
}

impl Composer {
    /// Whether keys that the program has yet to draw may already count in it.
    pub fn may_be_ahead_of_the_screen(&self) -> bool {
        self.source != TextSource::Screen
    }

    /// Whether it is in shell mode, with no command.
    pub fn is_in_empty_shell(&self) -> bool {
        self.is_shell && self.text.chars().count() == 1 && !self.clipped
    }

    /// Whether it is proven to hold nothing.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && !self.clipped && self.prompt != PromptEvidence::Guessed
    }
}

/// A line whose prompt's end is [guessed](PromptEvidence::Guessed).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct UnprovenLine {
    pub cursor: Position,
    /// Whether the line may be empty, and Left and Right can do nothing but move its caret.
    pub may_probe: bool,
    /// How long the editor may take to draw what a key has done.
    pub patience: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    UsageLimit { resets_at: Option<SystemTime> },
    SignIn,
    Other,
}

/// The program's own error line that ends the latest turn, or its notice that it is retrying.
#[derive(Clone, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    pub line: String,
}

/// What earlier turns left on screen, to tell a new echo from an old one.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Trail {
    /// For a line program: grows when, and only when, the program takes a line.
    pub lines_taken: u64,
    /// For a shell that signs its marks, the numbers of three prompts: its latest, the latest at which a command has
    /// run, and the latest at which it has taken a command and not run it.
    pub prompt: Option<u64>,
    pub last_run: Option<u64>,
    pub last_refused: Option<u64>,
    /// For a full-screen program: the visible transcript, top down.
    pub transcript: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Reading {
    pub activity: Activity,
    /// Whether `activity` rests on the program's OSC 133 marks.
    pub reported: bool,
    pub composer: Option<Composer>,
    /// Whether the keys too say that a line is empty, so that whatever shows next comes of the next write.
    pub is_line_unwritten: bool,
    pub unproven_line: Option<UnprovenLine>,
    /// The keys that drop the whole line and bring a fresh prompt, where erasing could not be shown to empty it.
    pub discard: Vec<Key>,
    /// The keys to press once before those, so that nothing of the line stays on screen behind the fresh prompt.
    pub before_discard: Vec<Key>,
    pub dialog: Option<DialogReading>,
    /// While waiting: the keys that back out and leave the program alive. Empty if there are none.
    pub cancel: Vec<Key>,
    pub failure: Option<Failure>,
    /// Whether the program has answered the latest echoed turn.
    pub replied: bool,
    pub turn: ShownTurn,
    /// Whether a line program's output has its `done` sign. `None` if it has no such sign, or is not at its prompt.
    pub has_run_to_end: Option<bool>,
    /// Whether `activity` is work only because a busy sign that was seen earlier may be hidden now.
    pub is_work_presumed: bool,
    /// Whether the program's sign that it is at rest shows.
    pub at_rest: bool,
    /// Whether the program asks for the next key of its interrupt sequence.
    pub interrupt_armed: bool,
    /// Whether the composer's editor is in vi's normal mode.
    pub is_in_normal_mode: bool,
    /// Whether the program marks vi's insert mode, and the mark shows.
    pub is_in_insert_mode: bool,
    /// Whether the program says that it does not know a command.
    pub refuses_command: bool,
    /// The key that submits, if the screen shows that it is not the profile's.
    pub submit: Option<Key>,
    /// Why the activity is `Unknown`.
    pub miss: Option<Miss>,
    /// The entry of the profile's `unsupported` that names texts which this release cannot take.
    pub unsupported_text: Option<usize>,
    pub trail: Trail,
    /// Whether the next reading needs [`Tty::has_reader`](crate::transport::Tty::has_reader), which costs system calls.
    pub needs_reader: bool,
    /// If the same frame will read differently later, how much later. The caller must then read it again.
    pub look_again: Option<Duration>,
}

/// What showed that the composer held a submission's text before Enter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Proof {
    /// All of the text was on screen.
    Whole,
    /// The composer had scrolled, and showed the end of the text.
    Tail,
    /// The program collapsed the paste, and its placeholder agreed with the text.
    Placeholder,
    /// The session is headless, and the program read the text from its pipe.
    Read,
    /// The session is headless, and the text is in the pipe. Windows does not say whether the program has read it.
    Written,
}

/// What a composer holds, next to a plan's text. The caret is not considered.
#[derive(Clone, PartialEq, Eq)]
pub enum Holds {
    Nothing,
    /// The text and nothing else.
    Text(Proof),
    /// The text and one newline: a swallowed Enter.
    TextAndNewline,
    /// A proper start of the text.
    Part,
    /// Someone else's text, given here as [`Composer::text`] would show it alone, and then all of ours.
    After(String),
    Other,
}

/// What it takes to end a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EndRule {
    /// The profile knows no sign of an end, so a screen that has stopped showing work will do.
    #[default]
    Infer,
    /// The profile knows a sign of an end, which may not always show. Then a busy sign beside the reply must go.
    PreferEvidence,
    /// The profile describes the agent's transcript file. Only positive evidence will do, whether or not the file is in use.
    RequireEvidence,
}

/// How a program wants to be driven.
#[derive(Clone, Default)]
pub struct DriveSettings {
    /// How long after the text is proven the program takes Enter as Enter.
    pub enter_delay: Duration,
    /// How long an idle screen must last to end a turn, since a torn frame can look idle.
    pub idle_after: Duration,
    /// How long the program may look idle between taking a turn and showing work or a reply.
    pub turn_grace: Duration,
    /// How long after a person's Enter an idle screen may hide a turn that is about to show.
    pub after_enter: Duration,
    /// How long a dialog must have been up before it takes keys.
    pub dialog_delay: Duration,
    /// The first key is sent while the program works, each later one when [`Reading::interrupt_armed`].
    pub interrupt: Vec<Key>,
    /// The key that submits, if that is not Enter.
    pub submit: Option<Key>,
    /// The keys that go from vi's normal mode back to where Escape was pressed.
    pub insert: Vec<Key>,
    /// A harmless key that moves the caret to [`Caret::LineStart`], and the key that brings it back.
    pub probe: Option<(Key, Key)>,
    /// Whether the program takes a turn while it works.
    pub steer: bool,
    /// Whether the program runs others on its terminal.
    pub shell: bool,
    /// Whether the queries just before its first prompt are its own.
    pub asks_terminal: bool,
    /// Headless: whether end of file follows the text, so that only its exit ends the turn.
    pub one_shot: bool,
    /// Headless: whether a line of its output marks the end of a turn.
    pub marks_turn_end: bool,
    pub end_rule: EndRule,
    /// Whether the screen says so when a turn is interrupted.
    pub shows_interruptions: bool,
    /// Whether the program's transcript file has a row for the end of a turn.
    pub records_ends: bool,
    /// Whether a dialog shows a call as it was before a hook rewrote it.
    pub hides_rewrites: bool,
}
