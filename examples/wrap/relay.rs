//! The person's keys to the program, through the fence, and its output back.

use std::io::{self, Read};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::Duration;

use ptyfence::{Error, Event, SessionHandle, SessionManager, Subscription, WriteTicket};

use crate::session::End;
use crate::terminal;

/// Writes that may be on their way at once. With `READ_BYTES`, it stays within what the library holds.
const WINDOW: usize = 128;
const READ_BYTES: usize = 4096;
/// Longer than any gap within a paste.
const PAUSE: Duration = Duration::from_millis(200);
const HUNG_UP: u8 = 128 + signal_hook::consts::SIGHUP as u8;

/// Ends with the program, and gives its status as a shell would.
pub fn show(events: Subscription) -> End {
    for event in events {
        match event {
            Event::Output(bytes) => terminal::write(&bytes)?,
            Event::Repaint { bytes, .. } => terminal::repaint(&bytes)?,
            Event::Exited(status) => return Ok(status.code.or(status.signal.map(|it| 128 + it)).unwrap_or(1) as u8),
            _ => {}
        }
    }
    Ok(0)
}

/// Reads on while keys are held, so that each is judged by the screen at which it was typed. Ends with the terminal.
pub fn pass_keys(manager: &SessionManager, program: &SessionHandle) -> End {
    let (writes, begun) = mpsc::sync_channel::<Option<ptyfence::Result<WriteTicket>>>(WINDOW);
    let is_dropping = &AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for error in begun.iter().filter_map(|write| write?.and_then(WriteTicket::wait).err()) {
                // The rest of a paste whose start was refused would arrive as keys, Enter among them.
                is_dropping.store(true, Relaxed);
                while begun.recv_timeout(PAUSE).is_ok() {}
                is_dropping.store(false, Relaxed);
                refused(manager, program, &error);
            }
        });
        let (writes, mut keys) = (writes, [0; READ_BYTES]);
        while let Ok(count @ 1..) = io::stdin().read(&mut keys) {
            writes.send((!is_dropping.load(Relaxed)).then(|| manager.begin_write(program, &keys[..count])))?;
        }
        Ok(HUNG_UP)
    })
}

/// Rings the bell for keys that did not arrive. The person can see text that a script has stranded, so it is left to them.
fn refused(manager: &SessionManager, program: &SessionHandle, error: &Error) {
    if matches!(error, Error::InputIsolationRequired { .. }) {
        let _ = manager.release_isolation(program);
    }
    if !matches!(error, Error::Exited { .. } | Error::Closing { .. }) {
        let _ = terminal::write(b"\x07");
    }
}
