//! A line program's session in which a test gives each key and each piece of output by hand.

use std::time::{Duration, Instant, SystemTime};

use ptyfence::profile::{Activity, Caret, Holds, Plan, Prompt, Reader, Reading, Terminal, TextSource, Timestamp};
use ptyfence::screen::{Effects, Screen};
use ptyfence::transport::Tty;
use ptyfence::{Profile, Size};

pub const ON: &str = "\x1b[?2004h";
pub const OFF: &str = "\x1b[?2004l";
pub const RAW: Tty = Tty {
    has_reader: None,
    canonical_limit: None,
    echo: Some(false),
    foreground: Some(1),
    leader_in_foreground: Some(true),
    has_editor_modes: false,
};
pub const CANONICAL: Tty = Tty { canonical_limit: Some(4095), echo: Some(true), ..RAW };

pub struct Scene {
    pub profile: Profile,
    pub screen: Screen,
    pub reader: Reader,
    pub reading: Reading,
    pub tty: Tty,
    now: Instant,
    wall: SystemTime,
}

impl Scene {
    /// A screen of 20 columns and 6 rows. `keys` are laid over the built-in profile's.
    pub fn new(name: &str, keys: &str) -> Self {
        let profile = match keys {
            "" => Profile::builtin(name),
            _ => Profile::from_toml(&format!("version = 1\nextends = '{name}'\n{keys}")),
        };
        let profile = profile.unwrap();
        Self {
            screen: Screen::new(Size::new(20, 6), 30),
            reader: Reader::new(&profile),
            reading: Reading::default(),
            tty: if name == "line" { CANONICAL } else { RAW },
            now: Instant::now(),
            wall: SystemTime::UNIX_EPOCH,
            profile,
        }
    }

    /// Output that the reader is not shown yet. In it, `\n` is a new row, `<on>` and `<off>` set bracketed paste, and
    /// `<A>` to `<D>` are OSC 133 marks.
    pub fn feed(&mut self, output: &str) -> &mut Self {
        let mut output = output.replace('\n', "\r\n").replace("<on>", ON).replace("<off>", OFF);
        for mark in ["A", "A;k=s", "B", "C", "D"] {
            output = output.replace(&format!("<{mark}>"), &format!("\x1b]133;{mark}\x07"));
        }
        self.screen.feed(output.as_bytes(), self.now, &mut Effects::default());
        self
    }

    pub fn show(&mut self, output: &str) -> &mut Self {
        self.feed(output).after(0)
    }

    pub fn write(&mut self, keys: &str) -> &mut Self {
        self.reader.wrote(keys.as_bytes(), self.screen.last_frame());
        self.after(0)
    }

    /// Writes a text, which is echoed as it is.
    pub fn types(&mut self, text: &str) -> &mut Self {
        self.write(text).show(text)
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.write(&format!("\x1b[200~{text}\x1b[201~"))
    }

    pub fn with(&mut self, tty: Tty) -> &mut Self {
        self.tty = tty;
        self
    }

    pub fn join(&mut self) -> &mut Self {
        self.reader = Reader::joining(&self.profile);
        self.after(0)
    }

    pub fn after(&mut self, millis: u64) -> &mut Self {
        self.now += Duration::from_millis(millis);
        self.wall += Duration::from_millis(millis);
        let now = Timestamp { at: self.now, wall: self.wall };
        self.reading = self.reader.read(self.screen.last_frame(), &self.tty, now);
        self
    }

    /// Lets time pass for as long as the reader asks to be read again.
    pub fn rest(&mut self) -> &mut Self {
        for _ in 0..4 {
            let Some(later) = self.reading.look_again else { return self };
            self.after(later.as_millis() as u64);
        }
        panic!("the reader never comes to rest");
    }

    /// The composer's text, with `?` before it if the prompt's end is a guess, `…` if it is clipped, and `^` or `|`
    /// after it if the caret is at a line's start or elsewhere. With no composer, the activity in brackets.
    fn summary(&self) -> String {
        let Some(composer) = self.reading.composer.as_ref().filter(|_| self.reading.activity == Activity::Idle) else {
            return format!("[{:?}]", self.reading.activity);
        };
        let guess = if composer.prompt == ptyfence::profile::PromptEvidence::Guessed { "?" } else { "" };
        let caret = match composer.caret {
            Caret::End => "",
            Caret::LineStart => "^",
            Caret::Elsewhere => "|",
        };
        format!("{guess}{}{}{caret}", if composer.clipped { "…" } else { "" }, composer.text)
    }

    #[track_caller]
    pub fn reads(&mut self, summary: &str) -> &mut Self {
        assert_eq!(self.summary(), summary, "in\n{}", self.screen.last_frame().text());
        self
    }

    pub fn source(&self) -> TextSource {
        self.reading.composer.as_ref().unwrap().source
    }

    pub fn proves(&self, text: &str) -> bool {
        let terminal = Terminal { size: self.screen.last_frame().size(), modes: self.screen.modes(), tty: self.tty };
        let plan = Plan::new(&Prompt::new(text, true, 1 << 20).unwrap(), &self.profile, &terminal).unwrap();
        self.reading.composer.as_ref().is_some_and(|composer| matches!(plan.compare(composer), Holds::Text(_)))
    }

    #[track_caller]
    pub fn replies(&mut self, text: &str) -> &mut Self {
        assert_eq!(*self.reader.reply(self.screen.last_frame()).text, text);
        self
    }

    #[track_caller]
    pub fn has_taken(&mut self, lines: u64) -> &mut Self {
        assert_eq!(self.reading.trail.lines_taken, lines);
        self
    }
}
