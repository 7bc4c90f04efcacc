//! The agent's loop over its terminal, its resize signal and its side channel.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{self, OptionalActions};

use crate::model::Model;
use crate::protocol::{Entry, SOCKET};
use crate::{keys, view};

struct Agent {
    model: Model,
    unparsed: Vec<u8>,
    drawn: String,
}

fn size() -> io::Result<(u16, u16)> {
    let size = termios::tcgetwinsize(io::stdin())?;
    Ok((size.ws_col, size.ws_row))
}

impl Agent {
    /// Takes all the input that is waiting.
    fn read(&mut self) -> io::Result<()> {
        let (stdin, mut buffer) = (io::stdin(), [0; 4096]);
        while !self.model.deaf
            && self.model.exit.is_none()
            && poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
        {
            let count = rustix::io::read(&stdin, &mut buffer)?;
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            self.model.log(Entry::Read(buffer[..count].to_vec()));
            self.unparsed.extend(&buffer[..count]);
            while let Some((key, length)) = keys::first(&self.unparsed) {
                self.unparsed.drain(..length);
                self.model.press(key);
            }
        }
        Ok(())
    }

    fn draw(&mut self) -> io::Result<()> {
        self.model.log_composer();
        let mut output = std::mem::take(&mut self.model.output);
        let torn = self.model.tear.take();
        if torn.is_some() || !self.model.frozen {
            let frame = view::frame(&self.model, size()?, torn);
            if frame != self.drawn {
                output += &frame;
                self.drawn = frame;
            }
        }
        io::stdout().write_all(output.as_bytes())?;
        io::stdout().flush()
    }
}

pub fn run(directory: &Path, first_orders: &str) -> io::Result<i32> {
    let stdin = io::stdin();
    let cooked = termios::tcgetattr(&stdin)?;
    let mut raw = cooked.clone();
    raw.make_raw();
    termios::tcsetattr(&stdin, OptionalActions::Now, &raw)?;

    let (mut resized, signal) = UnixStream::pair()?;
    signal_hook::low_level::pipe::register(signal_hook::consts::SIGWINCH, signal)?;
    let _ = std::fs::remove_file(directory.join(SOCKET));
    let listener = UnixListener::bind(directory.join(SOCKET))?;

    let mut agent = Agent { model: Model::start(directory, first_orders)?, unparsed: Vec::new(), drawn: String::new() };
    agent.draw()?;

    while agent.model.exit.is_none() {
        let input = if agent.model.deaf { PollFlags::empty() } else { PollFlags::IN };
        let mut sources =
            [PollFd::new(&stdin, input), PollFd::new(&resized, PollFlags::IN), PollFd::new(&listener, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut sources, None))?;
        let [terminal, signalled, steered] = sources.map(|source| source.revents());
        if terminal.contains(PollFlags::HUP) && agent.model.deaf {
            return Ok(0);
        }
        if !signalled.is_empty() {
            resized.read_exact(&mut [0])?;
            let (cols, rows) = size()?;
            agent.model.log(Entry::Resized { cols, rows });
            agent.drawn.clear();
        }
        agent.read()?;
        // The test goes on when this closes, after the frame.
        let mut test = None;
        if !steered.is_empty() {
            let mut orders = String::new();
            test.insert(BufReader::new(listener.accept()?.0)).read_line(&mut orders)?;
            agent.read()?;
            agent.model.obey_all(&orders)?;
            agent.read()?;
        }
        agent.draw()?;
    }
    io::stdout().write_all(b"\x1b[?2004l\x1b[999B\r\n")?;
    termios::tcsetattr(&stdin, OptionalActions::Now, &cooked)?;
    Ok(agent.model.exit.unwrap_or_default())
}
