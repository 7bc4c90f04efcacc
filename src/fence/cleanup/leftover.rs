//! Text that may be left in the composer: whether one frame shows it gone, and which keys would erase it alone.

use crate::Key;
use crate::fence::observation::Observation;
use crate::fence::situation::Situation;
use crate::fence::timers::Timers;
use crate::profile::{Caret, Composer, EndRule, Holds, Plan, PromptEvidence};
use crate::screen::PASTE_START;

/// An editor can miss one Ctrl-C. A REPL that has only been slow to show the first two would quit at a third.
const MOST_DISCARDS: u32 = 2;

/// What may be in the composer, which decides what may be erased.
enum Residue {
    /// Nothing but an open paste.
    Brackets,
    /// The rest of a paste's opening bracket, which a program that gave up waiting for it took as typing.
    SplitBracket,
    /// This text, perhaps behind someone else's.
    Text(Plan),
    /// All that is there may go: only the library has written, or the host has asked for it.
    Everything,
    /// Text with an Enter behind it. Any key could land after the turn has begun, so none is pressed.
    Entered,
    /// Text that cannot be told from a person's. With `awaits_paste` it is in a paste, which shows only once closed.
    Unknown { awaits_paste: bool },
    /// Half a text in a headless program's pipe, which nothing can take back.
    InPipe,
}

/// Erasing keys that have been chosen.
#[derive(Default)]
pub struct Erasure {
    /// What the composer showed then.
    shown: String,
    /// What the composer shows once the keys have worked.
    leaves: String,
    /// Whether more was out of view, so that the keys may not be enough.
    was_clipped: bool,
    /// Whether the keys drop the whole line.
    is_discard: bool,
    is_sent: bool,
}

pub enum Progress {
    Gone,
    Erase(Vec<Key>, Erasure),
    Wait,
    Hopeless,
}

pub struct Leftover {
    residue: Residue,
    /// The process group whose composer it is.
    foreground: Option<u32>,
    /// Whether the program has shown that it read the text.
    was_seen: bool,
    /// Whether someone else's input may have joined the text.
    is_shared: bool,
    /// Whether the text went into a line that both the screen and the keys showed to be empty.
    is_alone: bool,
    erasure: Option<Erasure>,
    /// How many times keys have gone out to drop the whole line.
    discards: u32,
    is_first_attempt: bool,
}

impl Leftover {
    fn new(residue: Residue, foreground: Option<u32>, was_seen: bool) -> Self {
        Self {
            residue,
            foreground,
            was_seen,
            is_shared: false,
            is_alone: false,
            erasure: None,
            discards: 0,
            is_first_attempt: true,
        }
    }

    pub fn text(plan: Plan, foreground: Option<u32>, was_seen: bool) -> Self {
        Self::new(Residue::Text(plan), foreground, was_seen)
    }

    /// Of a text whose write stopped after `written` bytes. `part` is what the program has of it, if anything.
    pub fn part_of_a_text(part: Option<Plan>, written: usize, foreground: Option<u32>) -> Self {
        match part {
            Some(part) => Self::text(part, foreground, false),
            None if written < PASTE_START.len() => Self::new(Residue::SplitBracket, foreground, true),
            None => Self::open_paste(),
        }
    }

    pub fn open_paste() -> Self {
        Self::new(Residue::Brackets, None, false)
    }

    pub fn everything(foreground: Option<u32>) -> Self {
        Self::new(Residue::Everything, foreground, true)
    }

    pub fn entered() -> Self {
        Self::new(Residue::Entered, None, false)
    }

    /// Whatever an earlier host left, inside an open paste if `awaits_paste`.
    pub fn inherited(awaits_paste: bool) -> Self {
        Self::new(Residue::Unknown { awaits_paste }, None, false)
    }

    pub fn in_pipe() -> Self {
        Self::new(Residue::InPipe, None, false)
    }

    pub fn is_entered(&self) -> bool {
        matches!(self.residue, Residue::Entered)
    }

    pub fn is_in_pipe(&self) -> bool {
        matches!(self.residue, Residue::InPipe)
    }

    /// Whether bytes that can pass for typing are on their way to the program.
    pub fn is_on_its_way(&self) -> bool {
        matches!((&self.residue, self.was_seen), (Residue::Text(_), false) | (Residue::SplitBracket, _))
    }

    /// Whether input that the program has yet to read bears on it.
    pub fn needs_unread_count(&self) -> bool {
        matches!(self.residue, Residue::Unknown { .. } | Residue::Everything)
    }

    pub fn note_seen(&mut self) {
        self.was_seen = true;
    }

    pub fn note_alone(&mut self) {
        self.is_alone = true;
    }

    /// Someone else's input may have reached the composer, so not all that is in it may be erased.
    pub fn share(&mut self) {
        (self.is_shared, self.is_alone) = (true, false);
        if matches!(self.residue, Residue::Everything) {
            self.residue = Residue::Unknown { awaits_paste: false };
        }
    }

    pub fn note_erasure(&mut self, erasure: Erasure) {
        (self.erasure, self.was_seen) = (Some(erasure), true);
    }

    /// The erasure counts from its first byte: if the rest fails, a full count of Backspaces would reach a draft.
    pub fn note_erasure_sent(&mut self) {
        if let Some(erasure) = &mut self.erasure {
            erasure.is_sent = true;
            self.discards += u32::from(erasure.is_discard);
        }
    }

    pub fn begin_attempt(&mut self) {
        // Erasing twice is harmless only where nobody else's text stands in front.
        self.erasure.take_if(|erasure| erasure.leaves.is_empty());
    }

    pub fn end_attempt(&mut self) {
        self.is_first_attempt = false;
    }

    /// Takes in the latest frame.
    pub fn step(&mut self, situation: &Situation, is_probing: bool, timers: &mut Timers) -> Progress {
        // Keys that met a full terminal were dropped, and are chosen again.
        self.erasure.take_if(|erasure| !erasure.is_sent && situation.outbox.is_empty());
        if !situation.may_press() && !self.is_under_a_commands_flood(situation, timers) {
            return Progress::Wait;
        }
        if let Residue::Unknown { awaits_paste } = &mut self.residue {
            *awaits_paste &= !situation.seen.shows_a_draft();
        }
        match self.residue {
            Residue::Brackets => Progress::Gone,
            Residue::Entered if situation.seen.is_headless && !situation.has_unread_input(timers) => Progress::Gone,
            _ if situation.seen.is_headless => Progress::Hopeless,
            // An earlier host's text may be waiting for a program that does not read.
            Residue::Unknown { .. } if situation.seen.composer().is_some() && situation.has_unread_input(timers) => {
                if situation.settling.is_steady(timers) {
                    Progress::Hopeless
                } else {
                    Progress::Wait
                }
            }
            _ if is_probing => Progress::Wait,
            Residue::Entered | Residue::Unknown { .. } => self.watch(situation, timers),
            // A program that ignores the keys that drop its line may still let it be erased.
            Residue::Everything if !situation.seen.reading.discard.is_empty() && self.discards < MOST_DISCARDS => {
                self.discard(situation, timers)
            }
            _ => self.erase(situation, timers),
        }
    }

    /// Waiting for a latest frame would keep out the very key that could end the flood.
    fn is_under_a_commands_flood(&self, situation: &Situation, timers: &mut Timers) -> bool {
        let seen = &situation.seen;
        let runs_a_command = seen.drive_settings().end_rule == EndRule::Infer && seen.composer().is_none();
        matches!(self.residue, Residue::Unknown { .. })
            && runs_a_command
            && situation.is_way_clear()
            && situation.floods(timers)
    }

    /// For text that the library may not touch: it is gone only if the program or a person has removed it.
    fn watch(&self, situation: &Situation, timers: &mut Timers) -> Progress {
        let (seen, settling) = (&situation.seen, &situation.settling);
        match seen.composer() {
            Some(_) if matches!(self.residue, Residue::Unknown { awaits_paste: true }) => {
                gone_if(settling.is_stuck(timers))
            }
            Some(_) if seen.composer_is_empty() => gone_if(settling.is_steady(timers)),
            None if situation.may_hide_a_composer() => Progress::Wait,
            None if seen.reading.activity.is_busy() => gone_if(settling.is_stuck(timers)),
            // A torn frame has no composer either.
            None if !self.is_entered() => gone_if(settling.is_stuck(timers) && situation.screen_has_lasted(timers)),
            _ => Progress::Hopeless,
        }
    }

    /// Drops a line that erasing could not be shown to empty, for a fresh prompt.
    fn discard(&self, situation: &Situation, timers: &mut Timers) -> Progress {
        let seen = &situation.seen;
        if seen.foreground() != self.foreground {
            return hopeless_once_stuck(situation, timers);
        }
        if situation.has_unread_input(timers) || !situation.keys_have_settled(timers) {
            return Progress::Wait;
        }
        // Like a clipped text, the line is gone only once the fresh prompt has lasted.
        let erasure = Erasure { was_clipped: true, ..Erasure::default() };
        if self.erasure.is_none() && !seen.reading.before_discard.is_empty() {
            return Progress::Erase(seen.reading.before_discard.clone(), erasure);
        }
        Progress::Erase(seen.reading.discard.clone(), Erasure { is_discard: true, ..erasure })
    }

    fn erase(&self, situation: &Situation, timers: &mut Timers) -> Progress {
        let (seen, settling) = (&situation.seen, &situation.settling);
        let Some(composer) = seen.composer().filter(|_| seen.foreground() == self.foreground) else {
            return hopeless_once_stuck(situation, timers);
        };
        match &self.erasure {
            Some(erasure) if composer.text == erasure.leaves && composer.prompt != PromptEvidence::Guessed => {
                // An empty-looking frame may be torn. That is safe only if the keys sent are sure to finish the job.
                let is_sure = self.is_first_attempt && !erasure.was_clipped && !composer.may_be_ahead_of_the_screen();
                return gone_if(is_sure || settling.is_steady(timers));
            }
            // The keys have erased what was in view, and more has come into view.
            Some(erasure)
                if erasure.leaves.is_empty() && composer.text != erasure.shown && settling.is_steady(timers) => {}
            Some(_) => return Progress::Wait,
            None => {}
        }
        if !situation.keys_have_settled(timers) {
            return Progress::Wait;
        }
        match &self.residue {
            _ if seen.composer_is_empty() && self.was_seen => gone_if(settling.is_steady(timers)),
            // Text that has not shown may still be on its way.
            _ if seen.composer_is_empty() && self.is_first_attempt => Progress::Wait,
            Residue::Text(plan) => self.erase_own_text(plan, composer, situation, timers),
            Residue::SplitBracket if !PASTE_START.ends_with(composer.text.as_bytes()) => {
                hopeless_once_stuck(situation, timers)
            }
            _ => erase_with(seen.profile.clear(composer), composer, String::new()),
        }
    }

    fn erase_own_text(&self, plan: &Plan, composer: &Composer, situation: &Situation, timers: &mut Timers) -> Progress {
        let (holds, settling) = (plan.compare(composer), &situation.settling);
        let (is_sure, leaves) = match &holds {
            // The editor has rewritten the text, or cannot draw it. Text that stands whole has been joined by other input.
            Holds::Other if self.is_alone && plan.may_be_garbled_as(composer) => (settling.is_stuck(timers), ""),
            _ if composer.caret != Caret::End && !self.is_alone => return hopeless_once_stuck(situation, timers),
            // A torn frame can leave out what someone else has added.
            Holds::Text(_) | Holds::TextAndNewline => (!self.is_shared || settling.is_steady(timers), ""),
            Holds::After(draft) => (settling.is_steady(timers), draft.as_str()),
            Holds::Part if self.was_seen => (settling.is_steady(timers), ""),
            // What looks like the start of the text may be a person's key, with the text still to come.
            Holds::Part => (settling.is_stuck(timers), ""),
            Holds::Nothing | Holds::Other => return hopeless_once_stuck(situation, timers),
        };
        if is_sure { erase_with(plan.erase(composer, &holds), composer, leaves.into()) } else { Progress::Wait }
    }
}

/// Whether the composer holds `plan`'s text alone.
pub fn is_in_composer(plan: &Plan, seen: &Observation) -> bool {
    seen.composer().is_some_and(|composer| matches!(plan.compare(composer), Holds::Text(_)))
}

fn erase_with(keys: Vec<Key>, composer: &Composer, leaves: String) -> Progress {
    Progress::Erase(
        keys,
        Erasure { shown: composer.text.clone(), leaves, was_clipped: composer.clipped, ..Erasure::default() },
    )
}

fn gone_if(is_gone: bool) -> Progress {
    if is_gone { Progress::Gone } else { Progress::Wait }
}

fn hopeless_once_stuck(situation: &Situation, timers: &mut Timers) -> Progress {
    if situation.settling.is_stuck(timers) { Progress::Hopeless } else { Progress::Wait }
}
