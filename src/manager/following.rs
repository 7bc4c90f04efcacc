//! Finds which program has the terminal, and keeps a reader for each that is waiting to get it back.
//!
//! A name only makes a process a candidate. It is followed once its own profile finds a composer or a dialog, so that
//! `python3 -c …` stays a command of the shell's.

use std::ffi::OsString;
use std::time::Duration;

use crate::Profile;
use crate::profile::{Activity, Reader, Reading, Timestamp};
use crate::screen::{Frame, Screen};
use crate::transport::{ProcessId, Tty, group_members};

/// How many programs can be inside each other, and how many that were suspended are remembered.
const MOST_PROGRAMS: usize = 16;

/// Which programs a session follows.
#[derive(Clone, Default)]
pub struct Follow {
    pub is_on: bool,
    /// The host's own profiles, which come before the built-in ones.
    pub profiles: Vec<Profile>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Program {
    process: ProcessId,
    group: u32,
}

/// A program that has started another.
struct Outer {
    program: Program,
    reader: Reader,
    signs_marks: bool,
}

struct Candidate {
    program: Program,
    reader: Reader,
}

enum Change {
    Into(Box<Candidate>),
    /// Back to the outer program with this index.
    Back(usize),
    /// A shell has replaced itself with another of its kind, which has no script.
    Anew(Profile),
}

/// How far a shell that the host started may yet turn out to be another program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartUp {
    Running,
    /// An earlier host started it, so only what has replaced it counts.
    #[cfg(all(unix, feature = "tmux"))]
    Adopted,
    Over,
}

pub struct Following {
    follow: Follow,
    start_up: StartUp,
    current: Option<Program>,
    outer: Vec<Outer>,
    candidate: Option<Candidate>,
    change: Option<Change>,
    /// Whether `change` rests on a look at processes that is newer than the screen.
    is_ahead_of_the_screen: bool,
    /// Whether the fence has been told of `change`.
    is_announced: bool,
    /// Whether the current program's latest prompt was signed.
    was_signed: bool,
    /// Programs that have given the terminal back. One that returns may hold a draft.
    left: Vec<ProcessId>,
}

impl Following {
    /// `root` is the process that the host started.
    pub fn new(follow: Follow, start_up: StartUp, root: Option<u32>) -> Self {
        let current = root.and_then(|root| Some(Program { process: ProcessId::of(root)?, group: root }));
        Self { follow, start_up, current, ..Self::off() }
    }

    pub fn off() -> Self {
        let (follow, start_up, outer, left) = (Follow::default(), StartUp::Over, Vec::new(), Vec::new());
        Self {
            follow,
            start_up,
            current: None,
            outer,
            candidate: None,
            change: None,
            is_ahead_of_the_screen: false,
            is_announced: false,
            was_signed: false,
            left,
        }
    }

    /// What `reader` makes of the frame, less a prompt that may be another program's.
    pub fn read(&mut self, reader: &mut Reader, frame: Frame<'_>, tty: &Tty, now: Timestamp) -> Reading {
        let look_again = self.look(reader, frame, tty, now);
        let mut reading = reader.read(frame, &tty.led_by(self.current.map(|program| program.group)), now);
        if reading.composer.is_some() && self.change.is_none() && self.candidate.is_none() {
            let is_signed = reading.trail.prompt.is_some();
            let is_anew = std::mem::replace(&mut self.was_signed, is_signed) && !is_signed;
            self.change = (is_anew && self.follow.is_on).then(|| Change::Anew(reader.profile().clone()));
        }
        reading.look_again = reading.look_again.into_iter().chain(look_again).min();
        let is_in_doubt = self.change.is_some() || self.candidate.is_some() && reader.profile().drive_settings().shell;
        if is_in_doubt && (reading.composer.is_some() || self.change.is_some()) {
            (reading.activity, reading.composer, reading.unproven_line) = (Activity::Unknown, None, None);
        } else if reading.composer.is_some() {
            self.start_up = StartUp::Over;
        }
        reading
    }

    /// Whether the program runs inside another, so that its exit is not the session's.
    pub fn is_nested(&self) -> bool {
        !self.outer.is_empty()
    }

    /// Whether a program has just been found gone, whose last output may not have been read. Says so once.
    pub fn wants_last_output(&mut self) -> bool {
        std::mem::take(&mut self.is_ahead_of_the_screen)
    }

    /// Whether a prompt that is being drawn may be another program's.
    pub fn has_candidate(&self) -> bool {
        self.candidate.is_some()
    }

    pub fn wrote(&mut self, bytes: &[u8], screen: &Screen) {
        self.candidate.iter_mut().for_each(|candidate| candidate.reader.wrote(bytes, screen.last_frame()));
    }

    /// Looks for a change. Gives how soon to look again, if the same screen may yet show one.
    fn look(&mut self, reader: &Reader, frame: Frame<'_>, tty: &Tty, now: Timestamp) -> Option<Duration> {
        let (current, foreground) = self.current.zip(tty.foreground).filter(|_| self.change.is_none())?;
        let has_gone = self.is_nested() && ProcessId::of(current.process.pid) != Some(current.process);
        let is_back = |outer: &Outer| outer.program.group == foreground && foreground != current.group;
        if let Some(outer) = self.outer.iter().rposition(is_back).or(has_gone.then(|| self.outer.len() - 1)) {
            (self.change, self.is_ahead_of_the_screen) = (Some(Change::Back(outer)), true);
            return None;
        }
        // Every program that can be followed edits its own input, so an ordinary command costs no look at its process.
        let found =
            tty.canonical_limit.is_none().then(|| self.find(current, foreground, reader.profile(), frame)).flatten();
        let is_same = |it: &Candidate| {
            found.as_ref().is_some_and(|(program, profile)| {
                (it.program, it.reader.profile().name()) == (*program, profile.name())
            })
        };
        self.candidate = self.candidate.take().filter(is_same).or_else(|| {
            let (program, profile) = found?;
            let is_resumed = self.left.contains(&program.process);
            Some(Candidate { program, reader: reader.nested(&profile, program.group, is_resumed, frame) })
        });
        let reading = self.candidate.as_mut()?.reader.read(frame, &tty.led_by(Some(foreground)), now);
        if reading.composer.is_some() || reading.dialog.is_some() {
            self.change = self.candidate.take().map(|candidate| Change::Into(Box::new(candidate)));
        }
        reading.look_again
    }

    fn find(
        &self,
        current: Program,
        foreground: u32,
        profile: &Profile,
        frame: Frame<'_>,
    ) -> Option<(Program, Profile)> {
        let profile_of = |process: ProcessId| {
            let command: Vec<OsString> = process.command().into_iter().map(Into::into).collect();
            Some((
                Program { process, group: foreground },
                Profile::for_process(&command, &self.follow.profiles)?,
                command,
            ))
        };
        let is_watching = self.follow.is_on || self.start_up != StartUp::Over;
        let may_be_replaced = frame.is_in_command() && foreground == current.group;
        if !is_watching && !may_be_replaced {
            None
        } else if foreground == current.group {
            // Only a shell replaces itself. Any other program may just have changed its name.
            let (program, found, command) = profile.drive_settings().shell.then(|| profile_of(current.process))??;
            let is_another = !profile.serves(command.first()?) && found.name() != profile.name();
            (is_another && (is_watching || found.drive_settings().shell)).then_some((program, found))
        } else {
            let (program, found, _) = group_members(foreground).into_iter().find_map(profile_of)?;
            let stands_in = self.start_up == StartUp::Running && found.drive_settings().shell;
            ((self.follow.is_on || stands_in) && self.outer.len() < MOST_PROGRAMS).then_some((program, found))
        }
    }

    /// The profile of the program that has taken the terminal, and whether it stands in for the one that was started.
    pub fn announce_change(&mut self) -> Option<(Profile, bool)> {
        Some(match self.change.as_ref().filter(|_| !std::mem::replace(&mut self.is_announced, true))? {
            Change::Back(outer) => (self.outer[*outer].reader.profile().clone(), false),
            Change::Anew(profile) => (profile.clone(), false),
            Change::Into(candidate) => {
                let profile = candidate.reader.profile();
                (
                    profile.clone(),
                    (self.start_up != StartUp::Over || !self.follow.is_on) && profile.drive_settings().shell,
                )
            }
        })
    }

    /// Puts that program's reader in the place of `reader`.
    pub fn carry_out(&mut self, screen: &mut Screen, reader: &mut Reader) {
        let (Some(change), Some(last)) = (self.change.take(), self.current) else { return };
        (self.candidate, self.start_up, self.is_announced) = (None, StartUp::Over, false);
        self.was_signed = false;
        match change {
            Change::Anew(_) => {}
            Change::Into(candidate) => {
                // The new program has no script, so its plain marks count.
                let signs_marks = std::mem::take(screen.signs_marks());
                let outer = Outer { program: last, reader: std::mem::replace(reader, candidate.reader), signs_marks };
                self.outer.extend((candidate.program.process != last.process).then_some(outer));
                self.current = Some(candidate.program);
            }
            Change::Back(index) => {
                let Some(outer) = self.outer.drain(index..).next() else { return };
                *screen.signs_marks() |= outer.signs_marks;
                (self.current, *reader) = (Some(outer.program), outer.reader);
                reader.resume(screen.last_frame());
                self.left.insert(0, last.process);
                self.left.truncate(MOST_PROGRAMS);
            }
        }
    }
}
