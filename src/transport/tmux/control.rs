//! One control-mode client: lines of commands out, replies and notices in.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::transport::unix::child::Child;
use crate::transport::unix::pipe;

/// How long tmux may say nothing while it owes a reply.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// One argument that tmux takes as it is. It can hold anything but NUL.
pub fn quote(bytes: impl AsRef<[u8]>) -> String {
    let mut quoted = String::from('"');
    for &byte in bytes.as_ref() {
        if byte.is_ascii_alphanumeric() || b" ./_".contains(&byte) {
            quoted.push(byte.into());
        } else {
            let _ = write!(quoted, "\\{byte:03o}");
        }
    }
    quoted + "\""
}

/// Waits for one of `fds`, or fails with `TimedOut`.
pub fn wait_for(fds: &mut [PollFd<'_>], deadline: Instant) -> io::Result<()> {
    let left = || Timespec::try_from(deadline.saturating_duration_since(Instant::now())).unwrap_or_default();
    match rustix::io::retry_on_intr(|| poll(fds, Some(&left())))? {
        0 => Err(io::Error::new(io::ErrorKind::TimedOut, "tmux does not answer")),
        _ => Ok(()),
    }
}

/// The lines that one command printed.
pub type Block = Vec<Vec<u8>>;

/// The answer to one request.
#[derive(Default)]
pub struct Reply {
    /// One for each command that ran.
    pub blocks: Vec<Block>,
    pub failed: bool,
}

impl Reply {
    pub fn lines(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.blocks.iter().flatten().map(|line| String::from_utf8_lossy(line))
    }

    /// The error leaves out tmux's words, which may quote an argument.
    pub fn checked(self) -> io::Result<Self> {
        if self.failed { Err(io::Error::other("tmux refused a command; it must be 3.3 or later")) } else { Ok(self) }
    }
}

pub enum Message {
    /// The first reply answers the command that the client was started with. Send nothing before it has come.
    Reply(Reply),
    Notice(String),
}

pub struct Control {
    _client: Child,
    pub input: Arc<OwnedFd>,
    pub output: Arc<OwnedFd>,
    unsent: Vec<u8>,
    received: Vec<u8>,
    parsed: usize,
    /// A random word that tmux prints after each request to end its reply, since the number of blocks varies.
    end_marker: String,
    /// The unfinished block, with the text after its `%begin`. Its `%end` must repeat that, as a capture can hold any line.
    open: Option<(Vec<u8>, Block)>,
    reply: Reply,
    greeted: bool,
}

impl Control {
    pub fn new(client: Child, input: OwnedFd, output: OwnedFd) -> io::Result<Self> {
        let end_marker = format!("{:x}", crate::ids::random().map_err(io::Error::other)?);
        rustix::io::ioctl_fionbio(&output, true)?;
        Ok(Self {
            _client: client,
            input: Arc::new(input),
            output: Arc::new(output),
            unsent: Vec::new(),
            received: Vec::new(),
            parsed: 0,
            end_marker,
            open: None,
            reply: Reply::default(),
            greeted: false,
        })
    }

    /// Queues a request. tmux runs its commands with no pane's output between them, up to the first that fails.
    pub fn send(&mut self, commands: &str) {
        // An empty line would detach the client.
        if !commands.is_empty() {
            self.unsent.extend(commands.as_bytes());
            self.unsent.push(b'\n');
        }
        self.unsent.extend(format!("display-message -p {}\n", self.end_marker).as_bytes());
    }

    /// Returns whether all was sent.
    pub fn flush(&mut self) -> io::Result<bool> {
        while !self.unsent.is_empty() {
            match pipe::write(&self.input, &self.unsent) {
                Ok(count) => drop(self.unsent.drain(..count)),
                Err(Errno::AGAIN) => return Ok(false),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(true)
    }

    /// Reads one slice. Fails once the client is gone.
    pub fn receive(&mut self) -> io::Result<()> {
        self.received.drain(..std::mem::take(&mut self.parsed));
        let mut slice = [0; 16 * 1024];
        match rustix::io::read(&self.output, &mut slice) {
            Ok(0) => return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "tmux left")),
            Ok(count) => self.received.extend(&slice[..count]),
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    pub fn next_message(&mut self) -> Option<Message> {
        loop {
            let rest = &self.received[self.parsed..];
            let line = rest[..memchr::memchr(b'\n', rest)?].to_vec();
            self.parsed += line.len() + 1;
            if let Some(message) = self.take_line(line) {
                return Some(message);
            }
        }
    }

    fn take_line(&mut self, line: Vec<u8>) -> Option<Message> {
        let Some((guard, block)) = &mut self.open else {
            if let Some(guard) = line.strip_prefix(b"%begin ") {
                self.open = Some((guard.to_vec(), Block::new()));
                return None;
            }
            return Some(Message::Notice(String::from_utf8_lossy(&line).into_owned()));
        };
        let failed = line.strip_prefix(b"%error ") == Some(guard);
        if !failed && line.strip_prefix(b"%end ") != Some(guard) {
            block.push(line);
            return None;
        }
        let (guard, block) = self.open.take()?;
        let greeting = !std::mem::replace(&mut self.greeted, true);
        let last = block == [self.end_marker.as_bytes()];
        // A block whose `%begin` line ends in 0 comes from one of tmux's hooks, not from our request.
        if greeting || !last && !guard.ends_with(b" 0") {
            self.reply.failed |= failed;
            self.reply.blocks.push(block);
        }
        (greeting || last).then(|| Message::Reply(std::mem::take(&mut self.reply)))
    }

    /// Blocks for the next reply, passing over notices.
    pub fn wait(&mut self) -> io::Result<Reply> {
        let deadline = Instant::now() + 2 * PATIENCE;
        loop {
            match self.next_message() {
                Some(Message::Reply(reply)) => return Ok(reply),
                Some(Message::Notice(_)) => continue,
                None => {}
            }
            let watched = if self.flush()? { 1 } else { 2 };
            let mut fds = [PollFd::new(&self.output, PollFlags::IN), PollFd::new(&self.input, PollFlags::OUT)];
            wait_for(&mut fds[..watched], deadline)?;
            self.receive()?;
        }
    }

    /// Blocks until the commands have run.
    pub fn run(&mut self, commands: &str) -> io::Result<Reply> {
        self.send(commands);
        self.wait()?.checked()
    }
}
