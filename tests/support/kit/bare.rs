//! The peer that does least: a program on a `portable-pty` terminal.

use std::io::{Read, Write};

use crossbeam_channel::Receiver;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::program::Program;

pub struct Bare {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    pub reader: Box<dyn Read + Send>,
    pub writer: Box<dyn Write + Send>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { cols, rows, ..PtySize::default() }
}

impl Bare {
    /// Returns once the program shows its prompt.
    pub fn start(program: &Program) -> Self {
        let pair = native_pty_system().openpty(size(100, 30)).unwrap();
        let command = CommandBuilder::from_argv(program.command().into_iter().map(Into::into).collect());
        let (child, master) = (pair.slave.spawn_command(command).unwrap(), pair.master);
        let (reader, writer) = (master.try_clone_reader().unwrap(), master.take_writer().unwrap());
        drop(pair.slave);
        let mut bare = Self { child, master, reader, writer };
        bare.read_until(program.prompt);
        bare
    }

    pub fn send(&mut self, bytes: &str) {
        self.writer.write_all(bytes.as_bytes()).unwrap();
    }

    pub fn read_until(&mut self, wanted: &str) {
        let (mut seen, mut buffer) = (Vec::new(), [0; 4096]);
        while !seen.windows(wanted.len()).any(|window| window == wanted.as_bytes()) {
            let count = self.reader.read(&mut buffer).unwrap();
            assert!(count > 0, "the program ended before it drew {wanted:?}");
            seen.extend_from_slice(&buffer[..count]);
        }
    }

    /// Starts a reader thread, which ends with the program or the receiver.
    pub fn output(&self) -> Receiver<Vec<u8>> {
        let (mut reader, (sender, receiver)) =
            (self.master.try_clone_reader().unwrap(), crossbeam_channel::unbounded());
        std::thread::spawn(move || {
            let mut buffer = [0; 16 * 1024];
            while let Ok(count @ 1..) = reader.read(&mut buffer)
                && sender.send(buffer[..count].to_vec()).is_ok()
            {}
        });
        receiver
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        self.master.resize(size(cols, rows)).unwrap();
    }

    pub fn end(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

impl Drop for Bare {
    fn drop(&mut self) {
        self.end();
    }
}
