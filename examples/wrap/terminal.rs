//! The person's terminal: raw while the program runs, and as it was afterwards.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc;
use std::time::Duration;

use ptyfence::{Limits, Size};
use rustix::termios::{self, OptionalActions, Termios};

/// Turns off what a program may have left on: a synchronized update, the kitty keyboard, the alternate screen, margins,
/// paste, mouse and focus reports, and the like. The cursor is saved and restored around those that would move it.
const PLAIN_MODES: &str = "\x1b[?2026l\x1b[<16u\x1b[=0u\x1b7\x1b[?1049l\x1b7\x1b[?6l\x1b[r\x1b8\x1b[<16u\x1b[=0u\x1b[>4m\
    \x1b[?1;9;1000;1002;1003;1004;1005;1006;1015;1016;2004;2027l\x1b[?7;25h\x1b[4;20l\x1b>\x1b(B\x0f\x1b[m\x1b[0 q";
const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";
/// How long a terminal that has stopped reading is waited for at the end.
pub const PATIENCE: Duration = Duration::from_secs(2);

pub fn check() -> Result<(), &'static str> {
    let is_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    is_terminal.then_some(()).ok_or("its input and output must be a terminal")
}

/// The default size stands in for that of a terminal which has none.
pub fn size() -> io::Result<Size> {
    let (size, max) = (termios::tcgetwinsize(io::stdout())?, Limits::default().max_size);
    let is_known = size.ws_col >= Size::MIN.cols && size.ws_row >= Size::MIN.rows;
    Ok(if is_known { Size::new(size.ws_col.min(max.cols), size.ws_row.min(max.rows)) } else { Size::default() })
}

pub fn write(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush())
}

/// Draws a repaint without its first bytes, a full reset, at which some terminals drop their scrollback.
pub fn repaint(bytes: &[u8]) -> io::Result<()> {
    write(&[PLAIN_MODES.as_bytes(), b"\x1b[H\x1b[J", bytes.strip_prefix(b"\x1bc").unwrap_or(bytes)].concat())
}

pub struct RawMode(Termios);

impl RawMode {
    /// Scrolls what is on the screen into the scrollback, as the program starts on an empty one.
    pub fn enter() -> io::Result<Self> {
        let before = Self(termios::tcgetattr(io::stdin())?);
        write(format!("{SAVE_TITLE}{}", "\n".repeat(usize::from(size()?.rows) - 1)).as_bytes())?;
        let mut raw = before.0.clone();
        raw.make_raw();
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        Ok(before)
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        // Keys that were meant for the program must not run in the person's shell.
        let _ = termios::tcflush(io::stdin(), termios::QueueSelector::IFlush);
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
        let (writing, written) = mpsc::channel();
        let _ = std::thread::Builder::new()
            .spawn(move || writing.send(write(format!("{PLAIN_MODES}{RESTORE_TITLE}").as_bytes())));
        let _ = written.recv_timeout(PATIENCE);
    }
}
