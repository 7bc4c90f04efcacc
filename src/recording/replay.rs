//! Plays a recording through a profile.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use super::format::{Entry, Event, Header, VERSION};
use crate::profile::{Activity, Reader, ShownTurn, Timestamp};
use crate::screen::{Effects, Screen};
use crate::transport::Tty;
use crate::{Error, Explanation, Private, Profile, Result, RunState, Size, Status, WaitReason};

const LARGEST: Size = Size::new(1000, 1000);
const HISTORY: usize = 500;

/// A recorded session, for checking a profile. It holds all that was typed and printed.
///
/// ```
/// use ptyfence::{Profile, Recording};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("session.jsonl");
/// std::fs::write(&path, r#"{"version": 1, "cols": 80, "rows": 24}
///     {"us": 1500, "output": "db> "}"#)?;
/// let profile = Profile::builtin("line")?.with_prompt("^db> ")?;
/// assert!(Recording::load(&path)?.replay(&profile).any(|moment| moment.ready));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Recording {
    size: Size,
    started: SystemTime,
    entries: Private<Vec<Entry>>,
}

/// What a profile read at one point of a [`Recording`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moment {
    /// The time since the recording began.
    pub at: Duration,
    /// The state by the screen alone. A live session also weighs reports and earlier turns.
    pub state: RunState,
    /// Why it is waiting, if it is.
    pub reason: Option<WaitReason>,
    /// Whether it is idle with an empty composer.
    pub ready: bool,
    /// The composer's text, if a composer has the focus.
    pub composer: Option<Private<String>>,
    /// The question of the dialog on screen.
    pub question: Option<Private<String>>,
    /// That dialog's options.
    pub options: Private<Vec<String>>,
    /// While it is idle, the reply to the latest turn as the screen has it, unless that is empty.
    pub reply: Option<Private<String>>,
    /// Whether the screen has evidence of an end: a row that closes the latest turn, or the sign of rest.
    pub shows_an_end: bool,
    /// The visible rows, joined by newlines.
    pub screen: Private<String>,
    /// The rule that decided the state, or why none did.
    pub explanation: Explanation,
}

impl Recording {
    /// Reads a file, which may have a BOM and CRLF line ends. A last line that a crash cut short is left out.
    ///
    /// Fails with `InvalidInput`, which has the file, the line and the cause.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = path.as_ref().display();
        let bytes = fs::read(&path).map_err(|error| Error::invalid(format!("{file}: cannot be read: {error}")))?;
        // The parser's own message could quote what was typed.
        let fault = |line: usize, cause: &str| Error::invalid(format!("{file}:{line}: {cause}"));
        let size = |line, cols, rows| {
            let size = Size::new(cols, rows);
            size.check(LARGEST).map(|()| size).map_err(|error| fault(line, &error.to_string()))
        };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut lines = (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n'));
        let first = lines.next().unwrap_or_default().1;
        let header: serde_json::Value = serde_json::from_slice(first).unwrap_or_default();
        if let Some(version) = header["version"].as_u64().filter(|&version| version != u64::from(VERSION)) {
            return Err(fault(1, &format!("this is a version {version} recording, and only {VERSION} can be read")));
        }
        let header: Header = serde_json::from_value(header).map_err(|_| fault(1, "this is not a recording"))?;
        let mut entries = Vec::new();
        for (number, line) in lines.filter(|(_, line)| !line.trim_ascii().is_empty()) {
            let entry: Entry = match serde_json::from_slice(line) {
                Ok(entry) => entry,
                Err(error) if error.is_eof() && !line.ends_with(b"\n") => break,
                Err(_) => return Err(fault(number, "expected `us` and one of `output`, `input`, `resize` and `tty`")),
            };
            if let Event::Resize { cols, rows } = entry.event {
                size(number, cols, rows)?;
            }
            entries.push(entry);
        }
        let started = SystemTime::UNIX_EPOCH + Duration::from_secs(header.started.min(u32::MAX.into()));
        Ok(Self { size: size(1, header.cols, header.rows)?, started, entries: entries.into() })
    }

    /// Whether the recording stopped before its session did, because the disk fell behind by more than
    /// [`recording_bytes`](crate::Limits::recording_bytes). All that it has is whole and in order.
    pub fn is_truncated(&self) -> bool {
        self.entries.last().is_some_and(|entry| entry.truncated)
    }

    /// Gives a moment for each change of the screen or of what `profile` reads in it. It does not wait.
    pub fn replay(&self, profile: &Profile) -> impl Iterator<Item = Moment> {
        self.replay_in_pieces(profile, |length| length)
    }

    /// Like `replay`, with the output split at places that `seed` picks.
    #[doc(hidden)]
    #[cfg(feature = "__internals")]
    pub fn replay_split(&self, profile: &Profile, seed: u64) -> impl Iterator<Item = Moment> {
        let mut state = seed;
        self.replay_in_pieces(profile, move |length| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let longest = if state >> 63 == 0 { length.min(16) } else { length };
            1 + (state >> 33) as usize % longest
        })
    }

    fn replay_in_pieces(
        &self,
        profile: &Profile,
        mut piece: impl FnMut(usize) -> usize,
    ) -> impl Iterator<Item = Moment> {
        let mut player = Player {
            screen: Screen::new(self.size, HISTORY),
            reader: Reader::new(profile),
            tty: Tty::default(),
            report: None,
            began: (Instant::now(), self.started),
            at: Duration::ZERO,
            look_again: None,
            last: None,
        };
        self.entries.iter().map(Some).chain([None]).flat_map(move |entry| {
            let mut moments = Vec::new();
            let at = entry.map_or(Duration::MAX, |entry| Duration::from_micros(entry.us));
            while let Some(due) = player.look_again.take_if(|due| *due < at) {
                player.at = due;
                moments.extend(player.look());
            }
            let Some(entry) = entry else { return moments };
            player.at = player.at.max(at);
            match &entry.event {
                Event::Output(bytes) => {
                    let mut rest = bytes.0.as_slice();
                    while !rest.is_empty() {
                        let part;
                        (part, rest) = rest.split_at(piece(rest.len()));
                        player.feed(part);
                        moments.extend(player.look());
                    }
                    return moments;
                }
                Event::Input(bytes) => player.reader.wrote(&bytes.0, player.screen.last_frame()),
                Event::Resize { cols, rows } => player.screen.resize(Size::new(*cols, *rows)),
                Event::Tty(tty) => player.tty = *tty,
            }
            moments.extend(player.look());
            moments
        })
    }
}

struct Player {
    screen: Screen,
    reader: Reader,
    tty: Tty,
    report: Option<Status>,
    began: (Instant, SystemTime),
    at: Duration,
    look_again: Option<Duration>,
    last: Option<Moment>,
}

impl Player {
    fn feed(&mut self, output: &[u8]) {
        let mut effects = Effects::default();
        self.screen.join_emoji(self.reader.profile().joins_emoji());
        self.screen.feed(output, self.began.0 + self.at, &mut effects);
        self.report = effects.statuses.pop().or(self.report.filter(|_| !effects.has_cleared_report));
    }

    /// The present moment, if it differs from the last.
    fn look(&mut self) -> Option<Moment> {
        let Some(frame) = self.screen.frame(self.began.0 + self.at) else {
            self.look_again = self.screen.update_deadline().map(|at| at - self.began.0).filter(|&at| at > self.at);
            return None;
        };
        let reading =
            self.reader.read(frame, &self.tty, Timestamp { at: self.began.0 + self.at, wall: self.began.1 + self.at });
        self.look_again = reading.look_again.map(|delay| self.at + delay);
        let starting = self.last.as_ref().is_none_or(|last| last.state == RunState::Starting);
        let explanation = Explanation { report: self.report, ..self.reader.explain(frame, &self.tty) };
        let state =
            if starting && explanation.state == RunState::Unknown { RunState::Starting } else { explanation.state };
        let reason = if let Activity::Waiting(reason) = reading.activity { Some(reason) } else { None };
        let empty = reading.composer.as_ref().is_some_and(|composer| composer.is_empty() && !composer.clipped);
        let reply = (state == RunState::Idle).then(|| self.reader.output(frame, &ShownTurn::default(), None).0.text);
        let shows_an_end = reading.turn.is_closed() || reading.at_rest;
        let (question, options) =
            reading.dialog.map(|dialog| (dialog.question.clone().into(), dialog.labels())).unzip();
        let mut moment = Moment {
            at: self.last.as_ref().map_or(self.at, |last| last.at),
            state,
            reason,
            ready: state == RunState::Idle && empty,
            composer: reading.composer.map(|composer| composer.text.into()),
            question,
            options: options.unwrap_or_default().into(),
            screen: frame.text().into(),
            reply: reply.filter(|reply| !reply.is_empty()),
            shows_an_end,
            explanation,
        };
        // A cursor that only moves makes no moment.
        let cursor = moment.explanation.cursor;
        moment.explanation.cursor = self.last.as_ref().map_or(cursor, |last| last.explanation.cursor);
        if self.last.as_ref() == Some(&moment) {
            return None;
        }
        (moment.at, moment.explanation.cursor) = (self.at, cursor);
        Some(self.last.insert(moment).clone())
    }
}
