//! One program's reader, whichever kind its profile calls for.

use super::explanation::Decision;
use super::line::LineReader;
use super::version::Version;
use super::{Activity, BoxReader, CommandReport, Explanation, Profile, Reading, ShownTurn, Timestamp};
use crate::Reply;
use crate::screen::{Frame, InputState, Position};
use crate::transport::Tty;

/// Reads one runtime's frames. It remembers what one frame cannot show, such as where a prompt ended.
pub struct Reader {
    kind: Kind,
    profile: Profile,
    /// The latest reading's activity, and what decided that.
    latest: (Activity, Decision),
    version: Version,
}

enum Kind {
    Boxed(BoxReader),
    Line(Box<LineReader>),
}

impl Reader {
    pub fn new(profile: &Profile) -> Self {
        let kind = match profile.spec().boxed {
            Some(_) => Kind::Boxed(BoxReader::from_start(profile)),
            None => Kind::Line(Box::new(LineReader::new(profile))),
        };
        Self { version: Version::awaited(), ..Self::of(kind, profile) }
    }

    fn of(kind: Kind, profile: &Profile) -> Self {
        let latest = (Activity::Unknown, Decision::Undecided(None));
        Self { kind, profile: profile.clone(), latest, version: Version::default() }
    }

    /// For a program that is already running, and may hold a draft.
    pub fn joining(profile: &Profile) -> Self {
        Self::resuming(profile, InputState::default())
    }

    /// The same, where the program's input so far is known to have left `input` behind.
    pub fn resuming(profile: &Profile, input: InputState) -> Self {
        match profile.spec().boxed {
            Some(_) => Self::of(Kind::Boxed(BoxReader::new(profile)), profile),
            None => Self::of(Kind::Line(Box::new(LineReader::joining(profile, input))), profile),
        }
    }

    /// Reads the same program by `profile` from now on.
    pub fn change_profile(&mut self, profile: &Profile) {
        let version = std::mem::take(&mut self.version);
        *self = match &mut self.kind {
            Kind::Line(reader) if profile.spec().boxed.is_none() => {
                Self::of(Kind::Line(Box::new(reader.successor(profile))), profile)
            }
            _ => Self::joining(profile),
        };
        self.version = version;
    }

    /// The reader of a program that this one's has started in `group`. One that `is_resumed` may hold a draft.
    pub fn nested(&self, profile: &Profile, group: u32, is_resumed: bool, frame: Frame<'_>) -> Self {
        let fresh = match &self.kind {
            Kind::Line(reader) if profile.spec().boxed.is_none() && !is_resumed => reader.nested(profile, group, frame),
            _ => None,
        };
        let mut reader = fresh.map_or_else(
            || Self::resuming(profile, InputState { may_be_modal: is_resumed, ..InputState::default() }),
            |reader| Self::of(Kind::Line(Box::new(reader)), profile),
        );
        reader.prompt_group().into_iter().for_each(|kept| *kept = Some(group));
        Self { version: if is_resumed { Version::default() } else { Version::awaited() }, ..reader }
    }

    /// The program has the terminal back from one that it started.
    pub fn resume(&mut self, frame: Frame<'_>) {
        match &mut self.kind {
            Kind::Boxed(reader) => *reader = BoxReader::new(&self.profile),
            Kind::Line(reader) => reader.resume(frame),
        }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The caret of an [`UnprovenLine`] at `cursor` has been found to move neither left nor right.
    pub fn confirm_empty(&mut self, cursor: Position, frame: Frame<'_>) {
        if let Kind::Line(reader) = &mut self.kind {
            reader.confirm_empty(cursor, frame);
        }
    }

    /// Called for every write but answers to queries, with the bytes that went out and the screen as it then stood.
    /// It is on the path of each keystroke, so it must be cheap.
    pub fn wrote(&mut self, bytes: &[u8], frame: Frame<'_>) {
        match &mut self.kind {
            Kind::Boxed(reader) => reader.wrote(bytes),
            Kind::Line(reader) => reader.wrote(bytes, frame),
        }
    }

    /// Not every frame is read.
    pub fn read(&mut self, frame: Frame<'_>, tty: &Tty, now: Timestamp) -> Reading {
        let (mut reading, decision) = match &mut self.kind {
            Kind::Boxed(reader) => (reader.read(frame, tty, now), Some(reader.decision)),
            Kind::Line(reader) => (reader.read(frame, tty, now), None),
        };
        if reading.activity == Activity::Unknown {
            reading.miss = self.profile.unsupported_setting(frame, tty).or(reading.miss);
        }
        self.version.look(self.profile.spec(), frame, &reading);
        if let Some(version) = self.version.get() {
            reading = self.profile.for_release(version, reading);
        }
        let decision = match decision {
            _ if reading.activity == Activity::Unknown && reading.miss.is_some() => Decision::Undecided(reading.miss),
            decision => decision.unwrap_or_else(|| Decision::of_line(&reading)),
        };
        self.latest = (reading.activity, decision);
        reading
    }

    /// Why the latest reading, which was of `frame`, came out as it did.
    pub fn explain(&self, frame: Frame<'_>, tty: &Tty) -> Explanation {
        Explanation::new(&self.profile, self.latest, frame, tty)
    }

    pub fn version(&self) -> Option<&str> {
        self.version.get()
    }

    /// What a line program's input has left behind, for a later reader to resume from.
    pub fn input_state(&self) -> Option<InputState> {
        match &self.kind {
            Kind::Boxed(_) => None,
            Kind::Line(reader) => Some(reader.input_state()),
        }
    }

    /// The process group that showed the first prompt. A prompt of any other is not the program's.
    pub fn prompt_group(&mut self) -> Option<&mut Option<u32>> {
        match &mut self.kind {
            Kind::Boxed(_) => None,
            Kind::Line(reader) => Some(&mut reader.group),
        }
    }

    /// The reply to the latest turn on screen, so far.
    #[cfg(feature = "__internals")]
    pub fn reply(&self, frame: Frame<'_>) -> Reply {
        self.output(frame, &ShownTurn::default(), None).0
    }

    /// The same without what is left of the reply that `earlier` showed, or the output of the command at a signed `prompt`.
    pub fn output(&self, frame: Frame<'_>, earlier: &ShownTurn, prompt: Option<u64>) -> (Reply, CommandReport) {
        match &self.kind {
            Kind::Boxed(reader) => (reader.reply_after(frame, earlier), CommandReport::default()),
            Kind::Line(reader) => reader.output(frame, prompt),
        }
    }

    /// Keys may come before a wait has been read, so this errs towards yes.
    pub fn may_be_at_password(&self, frame: Frame<'_>, tty: &Tty) -> bool {
        let spec = self.profile.spec();
        let is_off_the_line = matches!(&self.kind, Kind::Line(reader) if !reader.has_line());
        // A command that takes unseen keys one by one may want a secret, unless it shows itself to be an editor.
        let is_editor = tty.has_editor_modes || frame.modes().bracketed_paste || frame.is_full_screen();
        let may_be_secret = || is_off_the_line && (spec.shell && !is_editor || spec.waiting.names_a_password(frame));
        tty.echo == Some(false) && (tty.canonical_limit.is_some() || may_be_secret())
    }

    /// The shell's directory, if it has told it.
    pub fn cwd<'a>(&self, frame: Frame<'a>) -> Option<&'a str> {
        match &self.kind {
            Kind::Boxed(_) => None,
            Kind::Line(reader) => reader.cwd(frame),
        }
    }
}
