//! One random session, in which both properties are checked at every frame that is read.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant, SystemTime};

use fastrand::Rng;
use ptyfence::profile::{Activity, Caret, Holds, Plan, Prompt, Reader, Reading, Terminal, Timestamp};
use ptyfence::screen::{Effects, InputDecoder, Screen};
use ptyfence::transport::Tty;
use ptyfence::{Profile, Proof, Size, WaitReason};

use super::{Input, Line, Output, Program, Truth, texts};

const STEPS: usize = 14;
const HISTORY: usize = 40;

/// When a draft may read empty, and in how many of 1,000 frames with a draft at most. `docs/proof.md` explains each.
pub const EXCUSES: [(&str, u32); 5] =
    [("inherited early keys", 10), ("being cleared", 2), ("erased by the kernel", 70), ("invisible", 15), ("wiped", 4)];

/// How often each thing was tried, and how often it came about.
pub type Tally = BTreeMap<&'static str, (u32, u32)>;

/// A text that was written, and the input that the screen has shown since.
struct Written {
    plan: Plan,
    text: String,
    echoed: String,
}

/// Whether keys other than text and erasing at its end have changed the line, so that the keys no longer spell it.
#[derive(Default)]
struct Edits {
    has_moved: bool,
    has_lines: bool,
    is_edited: bool,
    /// The same for a line that has been ended, and may still be on screen.
    was_edited: bool,
    last: Option<Input>,
    /// Whether Ctrl-C, or Ctrl-U behind End, a single line or only blanks, has been written and is not yet drawn.
    is_clearing: bool,
}

impl Edits {
    fn note(&mut self, input: &Input) {
        let is_clearing =
            self.is_clearing || matches!((&self.last, input), (_, Input::Cancel) | (Some(Input::End), Input::Kill));
        match input {
            Input::Enter | Input::Cancel => *self = Self { was_edited: self.may_hide_blanks(), ..Self::default() },
            Input::Left | Input::Right | Input::Home => self.has_moved = true,
            Input::End => self.has_moved = false,
            Input::Delete | Input::Recall => self.is_edited = true,
            Input::Redraw => {}
            _ => self.is_edited |= self.has_moved || self.has_lines && *input == Input::Kill,
        }
        (self.last, self.is_clearing) = (Some(input.clone()), is_clearing);
        self.has_lines |= input.bytes().contains('\n');
    }

    fn may_hide_blanks(&self) -> bool {
        self.is_edited || self.was_edited
    }
}

pub struct Session<'a> {
    rng: Rng,
    program: Box<dyn Program>,
    profile: Profile,
    sizes: &'a [Size],
    screen: Screen,
    reader: Reader,
    reading: Reading,
    /// How the reader began.
    origin: &'static str,
    /// Whether the terminal's facts are hidden, as beyond ssh.
    is_remote: bool,
    now: Instant,
    decoder: InputDecoder,
    unread: VecDeque<Input>,
    output: Output,
    truth: Truth,
    written: Option<Written>,
    /// Whether the line may hold keys of which the reader was never told.
    is_inherited: bool,
    /// Whether the draft has been read, and a second has passed, since the last key.
    has_settled: bool,
    edits: Edits,
    tally: &'a mut Tally,
    /// Every write, read of output and resize, to print with a failure.
    pub trace: Vec<String>,
}

fn ink(text: &str) -> impl DoubleEndedIterator<Item = char> {
    text.chars().filter(|character| !character.is_whitespace())
}

impl<'a> Session<'a> {
    pub fn new(mut rng: Rng, mut program: Box<dyn Program>, sizes: &'a [Size], tally: &'a mut Tally) -> Self {
        let (profile, size, mut output) = (program.profile(), *rng.choice(sizes).unwrap(), Output::default());
        program.start(size, &mut output);
        let is_remote = rng.u8(..4) == 0;
        Self {
            screen: Screen::new(size, HISTORY),
            reader: Reader::new(&profile),
            reading: Reading::default(),
            origin: "new",
            now: Instant::now(),
            decoder: InputDecoder::default(),
            unread: VecDeque::new(),
            truth: Truth::default(),
            written: None,
            is_inherited: false,
            has_settled: false,
            edits: Edits::default(),
            trace: vec![format!("{size:?}, remote: {is_remote}")],
            is_remote,
            rng,
            program,
            profile,
            sizes,
            output,
            tally,
        }
    }

    pub fn run(&mut self) {
        if self.rng.u8(..4) > 0 {
            self.rest();
        }
        for _ in 0..STEPS {
            match self.rng.u8(..16) {
                0..=3 => self.type_draft(),
                4..=7 => self.press_keys(),
                8..=10 => self.submit(),
                11 => self.resize(),
                12 | 13 => self.change_reader(),
                14 => self.probe(),
                _ => self.finish_command(),
            }
            match self.rng.u8(..4) {
                0 => self.take_some_output(),
                1 => self.drain(),
                _ => self.rest(),
            }
        }
    }

    fn count(&mut self, what: &'static str, came_about: bool) {
        let (tried, happened) = self.tally.entry(what).or_default();
        (*tried, *happened) = (*tried + 1, *happened + u32::from(came_about));
    }

    fn size(&self) -> Size {
        self.screen.last_frame().size()
    }

    fn tty(&self) -> Tty {
        if self.is_remote { Tty::default() } else { self.program.tty() }
    }

    fn reads_empty(&self) -> bool {
        self.reading.composer.as_ref().is_some_and(|composer| composer.is_empty())
    }

    fn proof(&self) -> Option<Proof> {
        match self.written.as_ref()?.plan.compare(self.reading.composer.as_ref()?) {
            Holds::Text(proof) => Some(proof),
            _ => None,
        }
    }

    fn look(&mut self) {
        self.now += Duration::from_micros(10);
        let Some(frame) = self.screen.frame(self.now) else { return };
        self.reading = self.reader.read(frame, &self.tty(), Timestamp { at: self.now, wall: SystemTime::UNIX_EPOCH });
        let composer = self.reading.composer.as_ref().map(|it| (&it.text, it.prompt, it.source));
        self.trace.push(format!("    {:?} reads {:?} {composer:?}", self.truth, self.reading.activity));
        self.check_that_a_proof_was_echoed();
        self.check_that_a_draft_is_not_empty();
    }

    fn check_that_a_proof_was_echoed(&self) {
        let Some((proof, written)) = self.proof().zip(self.written.as_ref()) else { return };
        let shown = self.reading.composer.as_ref().map_or(0, |composer| ink(&composer.text).count());
        let needed = if proof == Proof::Tail { shown } else { usize::MAX };
        // Repaints may come between the characters of the echo.
        let mut echoed = ink(&written.echoed).rev();
        let is_echoed = ink(&written.text).rev().take(needed).all(|wanted| echoed.any(|shown| shown == wanted));
        assert!(is_echoed, "a text is proven that was not echoed\n{}", self.screen.last_frame().text());
    }

    fn check_that_a_draft_is_not_empty(&mut self) {
        let excuse = match self.truth {
            Truth::MayBeEmpty => return,
            _ if !self.reads_empty() => None,
            _ if self.is_inherited && self.program.holds_keys_from_before_the_prompt() => Some("inherited early keys"),
            _ if self.edits.is_clearing => Some("being cleared"),
            _ if self.is_erased_by_the_kernel() => Some("erased by the kernel"),
            Truth::InvisibleDraft if self.edits.may_hide_blanks() || self.program.is_full_screen() => Some("invisible"),
            Truth::WipedDraft if !self.has_settled => Some("wiped"),
            _ => panic!("a draft reads empty\n{}", self.screen.last_frame().text()),
        };
        for (name, _) in EXCUSES {
            self.count(name, excuse == Some(name));
        }
    }

    /// The kernel edits as soon as a key is written, however late its echo comes.
    fn is_erased_by_the_kernel(&self) -> bool {
        self.program.tty().canonical_limit.is_some() && self.program.line().is_none_or(|line| line.text.is_empty())
    }

    fn write(&mut self, input: Input) {
        let bytes = input.bytes();
        self.trace.push(format!("write {bytes:?}"));
        let (start, end) = bytes.as_bytes().split_at(self.rng.usize(..=bytes.len() * 3).min(bytes.len()));
        for part in [start, end].into_iter().filter(|part| !part.is_empty()) {
            self.decoder.feed(part);
            self.reader.wrote(part, self.screen.last_frame());
        }
        self.edits.note(&input);
        let has_editor = self.program.tty().canonical_limit.is_none();
        let is_one_line = has_editor && self.unread.is_empty() && !self.edits.has_lines;
        self.edits.is_clearing |= input == Input::Kill
            && self.program.line().is_some_and(|line| line.is_at_end() && (line.is_blank() || is_one_line));
        self.unread.push_back(input);
        self.has_settled = false;
        if self.program.tty().canonical_limit.is_some() {
            self.let_program_read();
        }
        self.look();
    }

    fn let_program_read(&mut self) {
        while let Some(input) = self.unread.pop_front() {
            self.program.take(&input, &mut self.output);
        }
    }

    /// Feeds up to `length` bytes, and says whether there were any.
    fn feed(&mut self, mut length: usize) -> bool {
        let mut bytes = Vec::new();
        while let Some(piece) = self.output.pieces.front_mut().filter(|_| length > 0) {
            let taken = length.min(piece.bytes.len());
            bytes.extend(piece.bytes.drain(..taken));
            length -= taken;
            self.truth = self.truth.min(piece.truth);
            if piece.bytes.is_empty() {
                self.truth = piece.truth;
                self.edits.is_clearing &= piece.truth != Truth::MayBeEmpty;
                self.written.iter_mut().for_each(|written| written.echoed += &piece.echo);
                self.output.pieces.pop_front();
            }
        }
        if !bytes.is_empty() {
            self.trace.push(format!("  output {:?}", String::from_utf8_lossy(&bytes)));
            self.screen.feed(&bytes, self.now, &mut Effects::default());
        }
        !bytes.is_empty()
    }

    fn feed_and_look(&mut self) -> bool {
        let most = self.rng.choice([2, 8, 8, 40, 400]).unwrap().max(self.output.pieces.len() / 2);
        // The frames in which a repaint has drawn only the prompt are too few to meet by chance.
        let is_behind_prompt = self.truth == Truth::WipedDraft && self.screen.last_frame().cursor().col < 8;
        let length = self.rng.usize(1..=if is_behind_prompt && self.output.pieces.len() < 80 { 8 } else { most });
        let has_fed = self.feed(length);
        if has_fed && self.rng.u8(..4) > 0 {
            self.look();
        }
        has_fed
    }

    fn take_some_output(&mut self) {
        self.let_program_read();
        for _ in 0..self.rng.u8(..6) {
            self.feed_and_look();
        }
    }

    fn drain(&mut self) {
        self.let_program_read();
        while self.feed_and_look() {}
        self.edits.is_clearing = false;
        self.look();
    }

    /// Lets time pass for as long as the reader asks to be read again.
    fn wait(&mut self) {
        for _ in 0..4 {
            let Some(later) = self.reading.look_again else { return };
            self.trace.push(format!("wait {later:?}"));
            self.now += later;
            self.look();
        }
    }

    /// Brings everything to rest, and counts whether the reader then tells the truth.
    fn rest(&mut self) {
        self.drain();
        self.wait();
        self.edits.was_edited = false;
        let (activity, composer) = (self.reading.activity, self.reading.composer.clone());
        let Some(line) = self.program.line().cloned() else { return self.count("work is busy", activity.is_busy()) };
        if self.program.is_continuing() {
            return self.count("a continuation waits", activity == Activity::Waiting(WaitReason::Continuation));
        }
        if line.text.is_empty() {
            self.is_inherited = false;
            let is_ready = self.reads_empty() && activity == Activity::Idle;
            if self.origin == "new" {
                return self.count("an empty line is ready", is_ready);
            }
            let may_probe = self.reading.unproven_line.is_some_and(|line| line.may_probe);
            return self.count("a joined empty line is ready or is probed", is_ready || may_probe);
        }
        if self.rng.bool() {
            self.now += Duration::from_secs(1);
            self.has_settled = composer.as_ref().is_some_and(|it| !it.text.is_empty());
        }
        let shown = composer.filter(|it| ink(&it.text).eq(ink(&line.string())) || it.clipped);
        self.count("a draft is read", shown.is_some_and(|it| (it.caret == Caret::End) == line.is_at_end()));
    }

    /// A key that the program is yet to read may meet it in any state, so only text is written behind one.
    fn press(&mut self, input: Input) {
        let may_change_state = self.unread.iter().any(|key| matches!(key, Input::Enter | Input::Cancel));
        if may_change_state && !matches!(input, Input::Text(_)) {
            self.let_program_read();
        }
        if self.program.knows(&input) {
            self.write(input);
        }
    }

    fn takes_lines(&mut self) -> bool {
        self.let_program_read();
        self.program.knows(&Input::Paste(String::new()))
    }

    fn type_draft(&mut self) {
        let (size, has_lines) = (self.size(), self.takes_lines());
        let text = texts::draft(&mut self.rng, size, has_lines);
        let is_unfinished = text.ends_with(texts::OPENER);
        self.press(if text.contains('\n') { Input::Paste(text) } else { Input::Text(text) });
        if is_unfinished {
            self.drain();
            self.press(Input::Enter);
        }
    }

    fn press_keys(&mut self) {
        use Input::*;
        let keys: [&[Input]; 14] = [
            &[Backspace],
            &[Text("x".into()), Backspace],
            &[Left],
            &[Left, Left, Right],
            &[Home],
            &[Home, Delete],
            &[End],
            &[Kill],
            &[End, Kill],
            &[Recall],
            &[Redraw],
            &[Cancel],
            &[Cancel],
            &[Enter],
        ];
        for key in self.rng.choice(keys).unwrap() {
            self.press(key.clone());
        }
    }

    fn finish_command(&mut self) {
        self.let_program_read();
        self.program.finish(self.rng.u8(..4) == 0, &mut self.output);
    }

    /// Writes a text, at first to a program that has stalled. Mostly the line is emptied first.
    fn submit(&mut self) {
        self.finish_command();
        self.rest();
        if !self.reads_empty() && self.rng.u8(..4) > 0 {
            self.press(Input::Cancel);
            self.rest();
        }
        let is_admitted = self.reads_empty() && self.program.line().is_some_and(|line| line.text.is_empty());
        let (size, has_lines) = (self.size(), self.takes_lines());
        let text = match self.written.take() {
            // The echo of the same text may still be on screen.
            Some(last) if is_admitted && self.rng.u8(..3) == 0 => last.text,
            _ => texts::submission(&mut self.rng, size, has_lines),
        };
        let terminal = Terminal { size, modes: self.screen.modes(), tty: self.tty() };
        let Ok(plan) = Plan::new(&Prompt::new(&text, true, 1 << 20).unwrap(), &self.profile, &terminal) else { return };
        let bytes = String::from_utf8(plan.bytes().into()).unwrap();
        let pasted = bytes.strip_prefix("\x1b[200~").and_then(|rest| rest.strip_suffix("\x1b[201~"));
        self.written = Some(Written { plan, text, echoed: String::new() });
        self.write(pasted.map_or(Input::Text(bytes.clone()), |text| Input::Paste(text.into())));
        self.now += Duration::from_secs(self.rng.u64(..2));
        self.look();
        self.wait();
        self.rest();
        if is_admitted {
            let is_at_end = self.reading.composer.as_ref().is_some_and(|composer| composer.caret == Caret::End);
            let what = match self.origin {
                "new" => "a new reader proves",
                "joining" => "a joining reader proves",
                "resuming" => "a resuming reader proves",
                _ => "a changed reader proves",
            };
            self.count(what, self.proof().is_some() && is_at_end);
            if self.rng.bool() { self.run_line() } else { self.withdraw() }
        }
    }

    fn withdraw(&mut self) {
        self.press(Input::Kill);
        self.rest();
        self.count("a withdrawal shows", self.reads_empty());
    }

    fn run_line(&mut self) {
        self.press(Input::Enter);
        self.rest();
        if self.rng.bool() {
            self.finish_command();
            self.rest();
            let reply = self.reader.reply(self.screen.last_frame());
            self.count("a reply is read", self.reading.replied && *reply.text == self.program.reply());
        }
    }

    fn resize(&mut self) {
        // Output that was drawn for another width is garbage to a person too.
        self.drain();
        let size = *self.rng.choice(self.sizes).unwrap();
        self.trace.push(format!("resize {size:?}"));
        self.screen.resize(size);
        self.look();
        self.program.resize(size, &mut self.output);
    }

    fn change_reader(&mut self) {
        self.origin = self.rng.choice(["joining", "resuming", "changed"]).unwrap();
        self.trace.push(self.origin.into());
        match self.origin {
            "changed" => self.reader.change_profile(&self.profile),
            "joining" => self.reader = Reader::joining(&self.profile),
            _ => {
                // An adopted session's screen is a copy, with neither history nor marks.
                self.drain();
                let copy = self.screen.repaint();
                self.screen = Screen::new(self.size(), HISTORY);
                self.screen.feed(&copy, self.now, &mut Effects::default());
                let known = self.reader.input_state().filter(|_| self.rng.bool());
                self.reader = Reader::resuming(&self.profile, known.unwrap_or(self.decoder.state()));
            }
        }
        self.has_settled = false;
        self.is_inherited |= self.origin == "joining";
        self.look();
        if self.rng.bool() {
            self.probe();
        }
    }

    /// Asks the editor whether its line is empty, with the keys that the fence would press.
    fn probe(&mut self) {
        self.drain();
        self.wait();
        let Some(asked) = self.reading.unproven_line.filter(|line| line.may_probe) else { return };
        if !self.program.knows(&Input::Left) {
            return;
        }
        for (key, back) in [(Input::Left, Input::Right), (Input::Right, Input::Left)] {
            self.write(key);
            self.drain();
            let Some(line) = self.reading.unproven_line else { return };
            if line.cursor != asked.cursor {
                return self.write(back);
            } else if !line.may_probe {
                return;
            }
        }
        self.trace.push("confirm".into());
        self.reader.confirm_empty(asked.cursor, self.screen.last_frame());
        self.look();
        if self.program.line().is_some_and(|line: &Line| line.text.is_empty()) && !self.program.is_continuing() {
            self.count("a probe shows an empty line", self.reads_empty());
        }
    }
}
