//! What a pane's output has set and tmux cannot report, kept in a file for the next host.
//!
//! A host writes the head of the file as it reads. `tap.sh` appends what it finds after that, by the same rules.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::time::{Duration, Instant};

use super::control::PATIENCE;
use super::server::Server;

const NAMES: [&str; 7] = ["1004", "2004", "2026", "keyboard", "unmoved", "prompt", "marks"];
/// Only so much of what follows an escape is looked at.
const RECORD_BYTES: usize = 64;

/// The value of each of `NAMES`, which `tap.sh` explains.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Noted([u8; NAMES.len()]);

impl Noted {
    /// Blocks until the tap that `token` names, which has been closed, has written its part.
    pub fn read(server: &Server, token: &str) -> Self {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let notes = std::fs::read_to_string(server.file("modes")).unwrap_or_default();
            if notes.contains(token) {
                return Self::parse(&notes);
            }
            if Instant::now() > deadline {
                // The last tap's notes are missing, so the earlier ones may no longer be true.
                return Self::default();
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn parse(notes: &str) -> Self {
        let mut noted = Self::default();
        for line in notes.lines() {
            match line.split_once(' ') {
                Some((name, value)) => noted.set(name, value.parse().unwrap_or(0)),
                None if line == "reset" => noted = Self::default(),
                None => {}
            }
        }
        noted
    }

    /// 0 if there is no such note, as the tap of an earlier release makes none of `prompt` and `marks`.
    pub fn get(&self, name: &str) -> u8 {
        NAMES.iter().position(|own| *own == name).map_or(0, |at| self.0[at])
    }

    /// For notes that later output has outdated. The modes stay, as most programs set them once.
    pub fn without_prompt(mut self) -> Self {
        ["unmoved", "prompt", "marks"].into_iter().for_each(|name| self.set(name, 0));
        self
    }

    fn set(&mut self, name: &str, value: u8) {
        NAMES.iter().position(|own| *own == name).into_iter().for_each(|at| self.0[at] = value);
    }

    /// Applies the output from one escape up to the next.
    fn after(mut self, record: &[u8]) -> Self {
        let numbered = |prefix: &[u8]| {
            let rest = record.strip_prefix(prefix)?;
            let (numbers, rest) = rest.split_at(rest.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b';'))?);
            Some((str::from_utf8(numbers).ok()?, rest))
        };
        let switch = numbered(b"[?").filter(|(numbers, rest)| !numbers.is_empty() && matches!(rest, [b'h' | b'l', ..]));
        let stays = matches!(record, b"[K" | b"=") || switch.is_some_and(|(_, rest)| rest.len() == 1);
        if !stays || record == b"[?2004h" {
            self.set("unmoved", stays.into());
        }
        if let Some((numbers, rest)) = switch {
            for number in numbers.split(';') {
                self.set(number, (rest[0] == b'h').into());
                if number == "2004" && rest[0] == b'l' {
                    self.set("prompt", 0);
                }
            }
        } else if let Some(mark) = record.strip_prefix(b"]133;") {
            self.take_mark(mark.split(|&byte| byte == 7).next().unwrap_or_default());
        } else if let Some((flags, [b'u', ..])) =
            numbered(b"[>").or_else(|| numbered(b"[=")).filter(|it| !it.0.is_empty())
        {
            let first = flags.split(';').next().unwrap_or_default();
            self.set("keyboard", first[..first.len().min(2)].parse().unwrap_or(0));
        } else if matches!(numbered(b"[<"), Some((count, [b'u', ..])) if !count.contains(';')) {
            self.set("keyboard", 0);
        } else if record.starts_with(b"c") {
            return Self::default();
        }
        self
    }

    fn take_mark(&mut self, mark: &[u8]) {
        let mut fields = mark.split(|&byte| byte == b';');
        let prompt = match fields.next() {
            Some(b"A" | b"P") => 1 + u8::from(fields.any(|field| matches!(field, b"k=s" | b"k=c"))),
            Some(b"D") => 1,
            Some(b"C") => 0,
            _ => return,
        };
        self.set("prompt", prompt);
        self.set("marks", prompt.min(1));
    }
}

/// Keeps the notes up to date with the output that the host reads.
pub struct Notebook {
    file: File,
    /// As of the last escape, and the output since then. `None` before the first.
    settled: Noted,
    record: Option<Vec<u8>>,
    saved: Noted,
}

impl Notebook {
    /// Replaces what the file holds with `noted`.
    pub fn open(server: &Server, noted: Noted) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).mode(0o600).open(server.file("modes"))?;
        let mut notebook = Self { file, settled: noted, record: None, saved: noted };
        let length = notebook.save(noted)?;
        notebook.file.set_len(length)?;
        Ok(notebook)
    }

    /// The head always has one length, so it is replaced in one write, and never reaches what the script appends.
    fn save(&mut self, noted: Noted) -> io::Result<u64> {
        let head: String = NAMES.iter().zip(noted.0).map(|(name, value)| format!("{name} {value:03}\n")).collect();
        self.file.write_all_at(head.as_bytes(), 0)?;
        self.saved = noted;
        Ok(head.len() as u64)
    }

    pub fn note(&mut self, output: &[u8]) {
        let mut start = 0;
        for escape in memchr::memchr_iter(0x1b, output) {
            self.extend(&output[start..escape]);
            self.settled = self.present();
            self.record.get_or_insert_default().clear();
            start = escape + 1;
        }
        self.extend(&output[start..]);
        let present = self.present();
        if present != self.saved
            && let Err(error) = self.save(present)
        {
            tracing::warn!(%error, "the pane's modes could not be noted for the next host");
        }
    }

    fn extend(&mut self, text: &[u8]) {
        match &mut self.record {
            Some(record) => record.extend(&text[..text.len().min(RECORD_BYTES - record.len())]),
            None if text.is_empty() => {}
            None => self.settled.set("unmoved", 0),
        }
    }

    fn present(&self) -> Noted {
        self.record.as_ref().map_or(self.settled, |record| self.settled.after(record))
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::{Notebook, Noted, Server};

    const PIECES: [&str; 24] = [
        "\x1b[?2004h",
        "\x1b[?2004l",
        "\x1b[?1;1004;2004h",
        "\x1b[?2026h",
        "\x1b[?2026;1004l",
        "\x1b[?25l",
        "\x1b[K",
        "\x1b=",
        "\x1bc",
        "\x1b[>5u",
        "\x1b[=31;1u",
        "\x1b[<u",
        "\x1b[<2u",
        "\x1b[?h",
        "\x1b[1m",
        "\x1b]133;A\x07",
        "\x1b]133;C\x07",
        "\x1b]133;A;x;k=s\x07",
        "\x1b]133;D;0\x07",
        "\x1b]133;P;k=c\x1b\\",
        "\x1b]133;B\x07",
        "[?2004h;k=s;",
        "é\0",
        "\r\n",
    ];

    #[test]
    fn the_notes_are_the_same_wherever_the_script_takes_over_from_the_host() {
        let folder = tempfile::tempdir().unwrap();
        let server = Server { program: "true".into(), socket: folder.path().join("a.sock") };
        let notes_after = |by_host: &str, by_script: &str, step: usize| {
            let mut notebook = Notebook::open(&server, Noted::default()).unwrap();
            by_host.as_bytes().chunks(step).for_each(|output| notebook.note(output));
            std::fs::write(server.file("output"), by_script).unwrap();
            let mut script = Command::new("sh");
            script.args(["-c", include_str!("tap.sh"), "-", "a.fifo", "a.modes", "token", "true", "a.tap"]);
            script.args(["a.next", "a.last"]);
            script.current_dir(folder.path()).stdin(std::fs::File::open(server.file("output")).unwrap());
            assert!(script.status().unwrap().success());
            Noted::read(&server, "token").0
        };
        let (mut random, mut seen) = (fastrand::Rng::with_seed(1), std::collections::HashSet::new());
        for _ in 0..60 {
            let pieces: Vec<_> = (0..8).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
            let (whole, (first, rest)) = (pieces.concat(), pieces.split_at(random.usize(..8)));
            let expected = notes_after("", &whole, 1);
            assert_eq!(notes_after(&whole, "", random.usize(1..40)), expected, "{whole:?}");
            assert_eq!(notes_after(&first.concat(), &rest.concat(), 7), expected, "{first:?}, then {rest:?}");
            seen.insert(expected);
        }
        assert!(seen.len() > 20);
    }
}
