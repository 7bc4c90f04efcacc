//! Turns output into a [`Frame`], and answers the program's queries. Nothing here is specific to one program.
//!
//! `scan` cuts output into whole sequences, `stream` hands them to the `terminal` and decides what viewers get.
//!
//! The model is our own. `alacritty_terminal`, which the tests compare it with, takes build output at a seventh of
//! the speed, has cells twice the size, and hands titles and links to the `log` crate. Nothing here logs.

mod cluster;
mod csi;
mod decoder;
mod effects;
mod frame;
mod history;
mod input;
mod keys;
mod late_text;
mod line;
mod marks;
mod modes;
mod osc;
mod pen;
mod queries;
mod repaint;
mod resize;
pub mod rows;
mod scan;
mod signature;
mod stream;
mod terminal;

use std::time::{Duration, Instant};

pub use decoder::{InputDecoder, InputEvent, InputState};
pub use effects::Effects;
pub use frame::{Cell, Frame, Mark, MarkKind, Position, Row};
pub use input::{InputKind, PASTE_END, PASTE_START, classify};
pub use keys::Key;
pub use marks::Command;
pub use modes::Modes;
pub use pen::{Color, Style};
pub use signature::{Verifier, signature};

use crate::Size;
use stream::Stream;
use terminal::Terminal;

/// How long an unfinished update or sequence may withhold the frame.
const UPDATE_TIMEOUT: Duration = Duration::from_millis(150);

/// A terminal with no display.
pub struct Screen {
    terminal: Terminal,
    stream: Stream,
}

impl Screen {
    /// `history` is how many rows that scroll off the main screen are kept, as text.
    pub fn new(size: Size, history: usize) -> Self {
        Self { terminal: Terminal::new(size, history), stream: Stream::default() }
    }

    /// Makes mode 2027 unknown from now on, for a program whose real terminal is one without it.
    pub fn ignore_cluster_mode(&mut self) {
        self.terminal.ignores_cluster_mode = true;
    }

    /// Keeps each synchronized update open a little past its end, for a console whose text comes after its modes.
    pub fn expect_late_text(&mut self) {
        self.terminal.late_text.get_or_insert_default();
    }

    /// Gives each emoji two cells, as a program does that has not asked for mode 2027 and counts so all the same.
    pub fn join_emoji(&mut self, joins: bool) {
        self.terminal.joins_emoji = joins;
    }

    /// Whether plain OSC 133 marks are ignored, as they are from the first signed one.
    pub fn signs_marks(&mut self) -> &mut bool {
        &mut self.terminal.shell.signs_marks
    }

    /// Expects the signed marks of a shell that is already running.
    pub fn join_shell(&mut self) {
        self.terminal.shell.join();
    }

    /// Frees the output that was kept of the commands up to the one at `prompt`.
    pub fn forget_outputs(&mut self, prompt: u64) {
        self.terminal.shell.commands.iter_mut().filter(|it| it.prompt <= prompt).for_each(|it| it.output = None);
    }

    /// Takes output, split anywhere. Queries are answered at once, inside a synchronized update too.
    pub fn feed(&mut self, bytes: &[u8], now: Instant, effects: &mut Effects) {
        self.terminal.update_opened.take_if(|opened| *opened + UPDATE_TIMEOUT <= now);
        self.stream.feed(&mut self.terminal, bytes, now, effects);
    }

    /// When the open synchronized update or the unfinished sequence times out, if there is one.
    ///
    /// The deadline stays set after it has passed, until more output comes. Arm a timer only while it is in the future.
    pub fn update_deadline(&self) -> Option<Instant> {
        let unfinished = self.terminal.update_opened.max(self.stream.unfinished_since());
        unfinished.map(|since| since + UPDATE_TIMEOUT).max(self.terminal.late_text.and_then(|late| late.deadline()))
    }

    /// `None` inside a synchronized update or a sequence that has not timed out by `now`.
    pub fn frame(&self, now: Instant) -> Option<Frame<'_>> {
        self.update_deadline().is_none_or(|deadline| deadline <= now).then(|| self.last_frame())
    }

    /// The screen as it stands, even in the middle of an update.
    /// This shows the last output of a program that has exited.
    pub fn last_frame(&self) -> Frame<'_> {
        Frame::of(&self.terminal)
    }

    pub fn modes(&self) -> Modes {
        self.terminal.modes()
    }

    /// Reflows the main screen and cuts the alternate one. A size under [`Size::MIN`] is raised to it.
    pub fn resize(&mut self, size: Size) {
        self.terminal.resize(size);
    }

    /// Bytes that bring any terminal of this size to this screen, cursor, pen and modes, such that the
    /// [`Effects::output`] of later feeds continues it with no gap or overlap.
    ///
    /// Hyperlinks, underline colours, images and changes to the palette are not kept, so they are not repainted.
    pub fn repaint(&self) -> Vec<u8> {
        self.terminal.repaint().into_bytes()
    }
}
