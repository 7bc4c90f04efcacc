//! A real program on a PTY, under a screen and a reader.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use ptyfence::profile::{Activity, Caret, Composer, Holds, Plan, Prompt, Reader, Reading, Terminal, Timestamp};
use ptyfence::recording::Recorder;
use ptyfence::screen::{Effects, Screen, Verifier};
use ptyfence::transport::{Launch, Link, Reactor, Wake, Watcher};
use ptyfence::{Key, Profile, Proof, Size};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(40);
/// A change of foreground group or of canonical mode wakes no one.
const POLL: Duration = Duration::from_millis(50);

const SECRET: u64 = 7;

struct Bell(Sender<()>);

impl Watcher for Bell {
    fn wake(&self, _: Wake) {
        self.0.send(()).ok();
        // The reactor calls for as long as output waits.
        std::thread::sleep(Duration::from_micros(200));
    }
}

pub struct Rig {
    pub profile: Profile,
    pub home: TempDir,
    pub screen: Screen,
    pub reader: Reader,
    pub reading: Reading,
    pub recorder: Recorder,
    /// Whether to take in a byte at a time, so that every torn frame is seen, and the first that will do is acted on.
    pub tear: bool,
    /// Whether to hide the terminal's facts, as a relay such as ssh does.
    pub remote: bool,
    /// Every reading since this was last cleared.
    pub seen: Vec<Reading>,
    verifier: Verifier,
    link: Option<Box<dyn Link>>,
    reactor: Reactor,
    bell: (Arc<dyn Watcher>, Receiver<()>),
}

pub fn is_ready(reading: &Reading) -> bool {
    reading.activity == Activity::Idle
        && reading.composer.as_ref().is_some_and(|composer| composer.is_empty() && !composer.clipped)
}

pub fn profile(name: &str) -> Profile {
    Profile::builtin(name).unwrap()
}

/// The profile as it works where neither its script nor its variables reach the program.
pub fn without_env(name: &str) -> Profile {
    let mut table: toml::Table = profile(name).source().parse().unwrap();
    table.remove("env");
    table.remove("integration");
    Profile::from_toml(&table.to_string()).unwrap()
}

impl Rig {
    /// Starts `command` in a new home that holds `files`. `~` in an argument is that home.
    pub fn start(profile: Profile, command: &[&str], env: &[(&str, &str)], files: &[(&str, &str)]) -> Self {
        let (home, size) = (tempfile::tempdir().unwrap(), Size::new(40, 12));
        for (name, text) in files {
            let path = home.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let (path, home_path) = (std::env::var("PATH").unwrap(), home.path().to_str().unwrap());
        let base = [("PATH", &*path), ("HOME", home_path), ("TERM", "xterm-256color"), ("LANG", "C.UTF-8")];
        let marks = profile.env().iter().map(|(name, value)| (&**name, &**value));
        let mut launch = Launch {
            program: command[0].into(),
            args: command[1..].iter().map(|arg| arg.replace('~', home_path).into()).collect(),
            env: base.into_iter().chain(marks).chain(env.iter().copied()).map(|(k, v)| (k.into(), v.into())).collect(),
            cwd: home.path().into(),
            size,
        };
        let (script, text) = profile.integration().script(&home.path().join(".script"), SECRET);
        if profile.integration().apply(&mut launch, &script).is_some() {
            std::fs::create_dir(script.parent().unwrap()).unwrap();
            std::fs::write(script, text).unwrap();
        }
        let (sender, receiver) = channel();
        let (bell, reactor): (Arc<dyn Watcher>, _) = (Arc::new(Bell(sender)), Reactor::default());
        let watcher: Weak<dyn Watcher> = Arc::downgrade(&bell);
        Self {
            link: Some(reactor.spawn_pty(&launch, watcher).unwrap()),
            screen: Screen::new(size, 100),
            reader: Reader::new(&profile),
            reading: Reading::default(),
            recorder: Recorder::create(home.path().join(".recording"), size).unwrap(),
            verifier: Verifier::new(SECRET),
            tear: false,
            remote: false,
            seen: Vec::new(),
            bell: (bell, receiver),
            profile,
            home,
            reactor,
        }
    }

    fn link(&mut self) -> &mut dyn Link {
        self.link.as_deref_mut().unwrap()
    }

    pub fn terminal(&mut self) -> Terminal {
        let tty = if self.remote { Default::default() } else { self.link().tty() };
        Terminal { size: self.screen.last_frame().size(), modes: self.screen.modes(), tty }
    }

    fn look(&mut self) {
        let tty = self.terminal().tty;
        self.recorder.tty(Instant::now(), &tty);
        self.reading =
            self.reader.read(self.screen.last_frame(), &tty, Timestamp { at: Instant::now(), wall: SystemTime::now() });
        self.seen.push(self.reading.clone());
    }

    /// Takes in one read's worth of output, or waits a little for some.
    fn pump(&mut self) {
        let mut buffer = [0; 65536];
        let most = if self.tear { 1 } else { buffer.len() };
        let length = self.link().read(&mut buffer[..most]);
        if length == 0 {
            self.bell.1.recv_timeout(POLL).ok();
            return self.look();
        }
        let output = self.verifier.verify(&buffer[..length]);
        self.recorder.output(Instant::now(), &output);
        let mut effects = Effects::default();
        self.screen.feed(&output, Instant::now(), &mut effects);
        self.look();
        if !effects.answers.is_empty() {
            self.link().write(&effects.answers).unwrap();
        }
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, done: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        self.look();
        while !done(self) {
            let composer = self.reading.composer.as_ref().map(|it| (&it.text, it.caret, it.clipped));
            let (activity, screen) = (self.reading.activity, self.text());
            assert!(Instant::now() < deadline, "never {what}: {activity:?}, {composer:?}\n{screen}");
            self.pump();
        }
    }

    /// Takes in output, and shows the reader none of it.
    pub fn unwatched_until(&mut self, done: impl Fn(&Self) -> bool) {
        let reader = std::mem::replace(&mut self.reader, Reader::new(&self.profile));
        self.until("got there", done);
        self.reader = reader;
    }

    pub fn text(&self) -> String {
        self.screen.last_frame().text()
    }

    pub fn above_cursor(&self) -> String {
        let frame = self.screen.last_frame();
        frame.line(frame.cursor().line.saturating_sub(1)).unwrap_or_default().0.trim_end().into()
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        let mut bytes = bytes.as_ref();
        while !bytes.is_empty() {
            let Ok(written) = self.link().write(bytes) else {
                self.pump();
                continue;
            };
            self.recorder.input(Instant::now(), &bytes[..written]);
            self.reader.wrote(&bytes[..written], self.screen.last_frame());
            bytes = &bytes[written..];
        }
    }

    pub fn press(&mut self, keys: &[Key]) {
        let mut bytes = Vec::new();
        for key in keys {
            match key {
                Key::Enter => bytes.push(b'\r'),
                Key::Backspace => bytes.push(0x7f),
                Key::Ctrl(letter) => bytes.push(*letter as u8 & 0x1f),
                Key::Char(letter) => bytes.push(*letter as u8),
                _ => panic!("no line profile has this key"),
            }
        }
        self.write(bytes);
    }

    /// Makes the file `go`, for which a held command waits.
    pub fn go(&self) {
        std::fs::write(self.home.path().join("go"), "").unwrap();
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.screen.resize(Size::new(cols, rows));
        self.recorder.resize(Instant::now(), Size::new(cols, rows));
        self.link().resize(Size::new(cols, rows)).unwrap();
    }

    /// Probes a line that is offered for it, as `wait_ready` does.
    #[track_caller]
    pub fn ready(&mut self) {
        self.until("ready", |rig| is_ready(&rig.reading) || rig.may_probe());
        if !is_ready(&self.reading) {
            self.probe();
        }
        self.until("ready", |rig| is_ready(&rig.reading));
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) {
        self.until(&format!("showed {text:?}"), |rig| rig.text().contains(text));
    }

    #[track_caller]
    pub fn drafts(&mut self, text: &str, caret: Caret) {
        let holds = |rig: &Self| rig.reading.composer.as_ref().is_some_and(|it| it.text == text && it.caret == caret);
        self.until(&format!("held {text:?}"), holds);
    }

    /// Keeps reading for longer than doubtful evidence needs to count.
    pub fn rest(&mut self) {
        let end = Instant::now() + Duration::from_millis(800);
        self.seen.clear();
        self.until("rested", |_| Instant::now() > end);
    }

    #[track_caller]
    pub fn stays_unready(&mut self) {
        self.rest();
        assert!(self.seen.iter().all(|reading| reading.composer.is_none()), "a composer in\n{}", self.text());
    }

    fn may_probe(&self) -> bool {
        self.reading.unproven_line.is_some_and(|line| line.may_probe)
    }

    /// Shows that an unproven line is empty, as the fence does.
    #[track_caller]
    pub fn probe(&mut self) {
        self.until("offered a probe", Self::may_probe);
        self.rest();
        let cursor = self.screen.last_frame().cursor();
        for key in ["\x1b[D", "\x1b[C"] {
            self.write(key);
            self.rest();
            assert!(self.screen.last_frame().cursor() == cursor, "the caret moved in\n{}", self.text());
        }
        self.reader.confirm_empty(cursor, self.screen.last_frame());
    }

    /// Opens the history search. While its matches are being drawn they may pass for a draft, but never for nothing.
    #[track_caller]
    pub fn search(&mut self) {
        self.write("\x12");
        let searches = |rig: &Self| rig.text().contains("search") && rig.reading.composer.is_none();
        self.until("searched", searches);
        self.rest();
        self.until("went on searching", searches);
        assert!(!self.seen.iter().any(is_ready), "ready in\n{}", self.text());
    }

    pub fn plan(&mut self, text: &str) -> ptyfence::Result<Plan> {
        let terminal = self.terminal();
        Plan::new(&Prompt::new(text, true, 1 << 20)?, &self.profile, &terminal)
    }

    /// Writes a text as a submission does, and proves it.
    #[track_caller]
    pub fn stage(&mut self, text: &str) -> (Plan, Proof) {
        self.ready();
        let plan = self.plan(text).unwrap();
        self.write(plan.bytes());
        let proof = |rig: &Self| match rig.reading.composer.as_ref().map(|it| (plan.compare(it), it.caret)) {
            Some((Holds::Text(proof), Caret::End)) => Some(proof),
            _ => None,
        };
        self.until(&format!("proved {:?}", &text[..text.floor_char_boundary(60)]), |rig| proof(rig).is_some());
        let proof = proof(self).unwrap();
        (plan, proof)
    }

    #[track_caller]
    pub fn submit(&mut self, text: &str) {
        let (plan, _) = self.stage(text);
        let taken = self.reading.trail.lines_taken;
        self.seen.clear();
        self.write("\r");
        self.until("took the line", |rig| rig.reading.trail.lines_taken > taken);
        assert_eq!(self.reading.trail.lines_taken, taken + 1);
        let mut composers = self.seen.iter().filter_map(|reading| reading.composer.as_ref());
        assert!(composers.all(|it| plan.compare(it) != Holds::TextAndNewline), "Enter looked swallowed");
    }

    /// Submits a text, and gives the reply.
    #[track_caller]
    pub fn run(&mut self, text: &str) -> String {
        self.submit(text);
        self.ready();
        self.reader.reply(self.screen.last_frame()).text.into_inner()
    }

    #[track_caller]
    pub fn withdraw(&mut self, text: &str) {
        let (plan, proof) = self.stage(text);
        self.press(&plan.erase(self.reading.composer.as_ref().unwrap(), &Holds::Text(proof)));
        self.ready();
        if self.reading.composer.as_ref().is_some_and(Composer::may_be_ahead_of_the_screen) {
            self.rest();
        }
    }

    #[track_caller]
    pub fn cancel_continuation(&mut self, text: &str) {
        self.submit(text);
        self.until("waited", |rig| rig.reading.activity == Activity::Waiting(ptyfence::WaitReason::Continuation));
        assert!(self.reading.cancel == [Key::Ctrl('c')]);
        self.cancel();
    }

    /// Presses Ctrl-C, and again if the program misses it, as an editor does that has only just drawn.
    #[track_caller]
    pub fn cancel(&mut self) {
        for _ in 0..3 {
            self.write("\x03");
            self.until("settled", |rig| rig.reading.composer.is_some() || !rig.reading.cancel.is_empty());
            if is_ready(&self.reading) {
                return;
            }
        }
        self.ready();
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if let Some(link) = self.link.take() {
            link.end(Duration::from_millis(200), Box::new(drop));
        }
        self.reactor.shutdown();
    }
}
