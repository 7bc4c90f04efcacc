//! The agent's loop over a Windows console. It reads key events and writes cells, as Wine's console passes on no escapes.
//!
//! Like Codex there, it gets no bracketed paste, and takes characters that come close together for one.

use std::fs::{self, File};
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::System::Console::*;
use windows_sys::Win32::System::Threading::WaitForSingleObject;

use crate::keys::{self, Key};
use crate::model::Model;
use crate::protocol::{Entry, batch_files};
use crate::view;

const BURST_MS: u32 = 10;
/// Virtual key codes, and the bytes that the console took for those keys.
const NAMED_KEYS: [(u16, &str); 9] = [
    (0x1b, "\x1b"),
    (0x08, "\x7f"),
    (0x23, "\x1b[F"),
    (0x24, "\x1b[H"),
    (0x25, "\x1b[D"),
    (0x26, "\x1b[A"),
    (0x27, "\x1b[C"),
    (0x28, "\x1b[B"),
    (0x2e, "\x1b[3~"),
];

struct Agent {
    model: Model,
    input: File,
    output: File,
    drawn: (Vec<String>, Option<(usize, usize)>),
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

impl Agent {
    /// The keys that come until there is a pause.
    fn burst(&self) -> io::Result<String> {
        let (mut units, input) = (Vec::new(), self.input.as_raw_handle());
        // SAFETY: the handle is open, and the event is read as the kind that it says it is.
        unsafe {
            while WaitForSingleObject(input, BURST_MS) == 0 {
                let mut event = INPUT_RECORD::default();
                check(ReadConsoleInputW(input, &mut event, 1, &mut 0))?;
                let key = event.Event.KeyEvent;
                if u32::from(event.EventType) == KEY_EVENT && key.bKeyDown != 0 {
                    match NAMED_KEYS.iter().find(|(code, _)| *code == key.wVirtualKeyCode) {
                        Some((_, bytes)) => units.extend(bytes.encode_utf16()),
                        None => units.extend(Some(key.uChar.UnicodeChar).filter(|&unit| unit != 0)),
                    }
                }
            }
        }
        Ok(String::from_utf16_lossy(&units))
    }

    fn read(&mut self) -> io::Result<()> {
        if self.model.deaf {
            std::thread::sleep(std::time::Duration::from_millis(BURST_MS.into()));
            return Ok(());
        }
        let burst = self.burst()?;
        if !burst.is_empty() {
            self.model.log(Entry::Read(burst.clone().into()));
        }
        if burst.chars().count() > 1 && !burst.contains(char::is_control) {
            self.model.press(Key::Paste(burst));
            return Ok(());
        }
        let mut rest = burst.as_bytes();
        while let Some((key, length)) = keys::first(rest) {
            self.model.press(key);
            rest = &rest[length..];
        }
        Ok(())
    }

    fn draw(&mut self) -> io::Result<()> {
        self.model.log_composer();
        let (output, torn, mut info) = (self.output.as_raw_handle(), self.model.tear.take(), Default::default());
        // SAFETY: the handle is open, and the pointer is to a local.
        check(unsafe { GetConsoleScreenBufferInfo(output, &mut info) })?;
        let (mut window, cols, height) = (info.srWindow, info.dwSize.X, info.srWindow.Bottom - info.srWindow.Top + 1);
        let layout = view::layout(&self.model, (cols as u16, height as u16), torn);
        if torn.is_none() && self.model.frozen || layout == self.drawn {
            return Ok(());
        }
        let cell = |unit| CHAR_INFO { Char: CHAR_INFO_0 { UnicodeChar: unit }, Attributes: info.wAttributes };
        let mut cells = vec![cell(b' '.into()); cols as usize * height as usize];
        for (cells, row) in cells.chunks_mut(cols as usize).zip(&layout.0) {
            cells.iter_mut().zip(row.replace("\x1b[m", "").encode_utf16()).for_each(|(own, unit)| *own = cell(unit));
        }
        let (row, column) = layout.1.unwrap_or((layout.0.len(), 1));
        // SAFETY: the handle is open, and `cells` has the size that is given.
        unsafe {
            check(WriteConsoleOutputW(
                output,
                cells.as_ptr(),
                COORD { X: cols, Y: height },
                COORD::default(),
                &mut window,
            ))?;
            check(SetConsoleCursorPosition(output, COORD { X: column as i16 - 1, Y: window.Top + row as i16 - 1 }))?;
        }
        self.drawn = layout;
        Ok(())
    }
}

pub fn run(directory: &Path, first_orders: &str) -> io::Result<i32> {
    let open = |name| File::options().read(true).write(true).open(name);
    let (input, output) = (open("CONIN$")?, open("CONOUT$")?);
    // SAFETY: the handle is open.
    check(unsafe { SetConsoleMode(input.as_raw_handle(), 0) })?;
    let mut agent = Agent { model: Model::start(directory, first_orders)?, input, output, drawn: Default::default() };
    agent.draw()?;
    let mut batch = (0..).find(|&batch| !batch_files(directory, batch)[1].exists()).unwrap_or_default();
    while agent.model.exit.is_none() {
        let [orders, done] = batch_files(directory, batch);
        let orders = fs::read_to_string(orders).ok();
        agent.read()?;
        if let Some(orders) = &orders {
            agent.model.obey_all(orders)?;
            agent.read()?;
        }
        agent.draw()?;
        if orders.is_some() {
            fs::write(done, "")?;
            batch += 1;
        }
    }
    Ok(agent.model.exit.unwrap_or_default())
}
