//! What a test tells the scripted agent, and what the agent writes in its log.

use serde::{Deserialize, Serialize};

pub const LOG: &str = "log.jsonl";
#[cfg(unix)]
pub const SOCKET: &str = "steer";

/// In place of the socket: the file with a batch of orders, and the one that says that their result is drawn.
#[cfg(windows)]
pub fn batch_files(directory: &std::path::Path, batch: usize) -> [std::path::PathBuf; 2] {
    ["orders", "done"].map(|kind| directory.join(format!("{batch}.{kind}")))
}

/// An order to the agent. It redraws after each batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Steer {
    /// Carries out the orders the next time that the point is reached, once.
    At(Point, Vec<Steer>),
    /// While off, input waits in the terminal.
    Reading(bool),
    /// While off, it goes on reading and the screen stays as it is.
    Drawing(bool),
    /// Draws one frame that stops short, with no synchronized update: only this many characters of the composer.
    Tear(usize),
    /// Loses one more Enter in this way.
    Swallow(Swallow),
    /// While off, Backspace and Delete do nothing.
    Erasing(bool),
    /// While on, it is in vi's normal mode, where no key is text.
    NormalMode(bool),
    /// Opens a dialog with its first option selected. Selecting the option `Other` opens a text field.
    Dialog {
        question: String,
        options: Vec<String>,
    },
    CloseDialog,
    /// While on, a turn lasts until `Finish`, `Fail` or Esc. Text that is entered meanwhile is queued.
    StayBusy(bool),
    /// Ends the turn with this reply.
    Finish(String),
    /// Ends the turn with this notice: `Usage limit reached[, try again in 2h]`, `Please sign in` or `Error…`.
    Fail(String),
    /// While on, Esc puts the turn's prompt back in the composer.
    RestorePrompt(bool),
    /// While on, Esc does not stop a turn.
    IgnoreInterrupt(bool),
    /// Adds to the composer or a dialog's field, as if typed by a way that the library cannot see.
    Insert(String),
    /// Replaces `> `, the start of the composer. It may end in a colour.
    Glyph(String),
    /// Shown after the caret of an empty composer. It brings its own colour.
    Suggestion(String),
    /// Sends an OSC 7501 status report with this state: `idle`, `working`, `done`, `blocked` or `error`.
    Report(String),
    /// Writes this as it is: a query, say. Turn `Drawing` off to keep it on screen.
    Print(String),
    /// Exits with this code, and leaves the screen as it is.
    Exit(i32),
}

impl Steer {
    pub fn dialog(question: &str, options: &[&str]) -> Self {
        Self::Dialog { question: question.into(), options: options.iter().map(|&option| option.into()).collect() }
    }

    pub fn permission() -> Self {
        Self::dialog("Run this tool?", &["Yes", "No"])
    }

    /// Its default quits.
    pub fn trust() -> Self {
        Self::dialog("Trust this folder?", &["No, quit", "Yes, trust it"])
    }

    pub fn sign_in() -> Self {
        Self::dialog("Sign in to go on", &["Browser", "API key"])
    }

    /// Its default installs something.
    pub fn update_menu() -> Self {
        Self::dialog("An update is available", &["Install now", "Skip"])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Point {
    /// A paste is in the composer and not yet drawn.
    Pasted,
    /// Enter was read and not yet acted on.
    Enter,
    /// A turn was taken and not yet drawn.
    Turn,
    /// A dialog was answered or cancelled.
    Answered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Swallow {
    Newline,
    Silently,
    /// Adds `.rs` to the text.
    Completion,
    /// Empties the composer and takes no turn.
    Discarding,
}

/// One line of the log: the ground truth.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    Started {
        pid: u32,
    },
    Read(Vec<u8>),
    /// The composer's whole text, after a change.
    Composer(String),
    Turn(String),
    /// Entered during a turn. It becomes a `Turn` when that one ends.
    Queued(String),
    Answered(String),
    Cancelled,
    Interrupted,
    /// Esc with nothing to stop, which opens a menu in a real agent.
    StrayEscape,
    Resized {
        cols: u16,
        rows: u16,
    },
    Reached(Point),
}
