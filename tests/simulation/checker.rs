//! The guarantees, judged by what the model program received. This file follows the calls; `wire` judges each byte
//! as it is written, `reception` as it is read, and `outcomes` what the callers are told.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Arguments, Display as Show};
use std::time::{Duration, Instant};

use ptyfence::fence::{ConnectionId, Kind, Note, Op, Outcome, Question};
use ptyfence::transport::Health;
use ptyfence::{Fence, Result, StageReceipt};

use crate::calls::{Submit, Write};
use crate::display::Display;
use crate::driver::Start;
use crate::excuses::Excuse;
use crate::program::{Program, Reader};
use crate::wire::Wire;

/// What each press of Enter may add to a deadline.
const CONFIRMATION: Duration = Duration::from_secs(1);

/// How often each outcome came about.
pub type Tally = BTreeMap<&'static str, u64>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// `leased`: it arrived while a submission had the input.
    Write {
        keystroke: usize,
        leased: bool,
    },
    Submit,
    Interrupt {
        spell: u32,
    },
    Answer {
        dialog: Option<u32>,
        label: &'static str,
    },
    Clear,
    Ready,
    Other,
}

pub struct Call {
    pub purpose: Purpose,
    due: Option<Instant>,
}

/// The bytes of a write, and of its resends.
pub struct Keystroke {
    pub write: Write,
    pub written: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Consent {
    Lacking,
    Given,
}

#[derive(Clone)]
pub struct Submission {
    pub asked: Submit,
    pub written: usize,
    pub presses: u32,
    /// How many turns it became by the library's Enter.
    pub turns: u32,
    /// The fence when it was admitted, or, once its text began, when that did.
    pub version: Option<u64>,
    pub consents: [Consent; 3],
    /// It was refused, cancelled or preempted, and may write no text or Enter.
    pub stopped: bool,
    pub is_staged: bool,
    pub left_to_a_person: bool,
    /// What came unseen between the composer and its text or Enter, and read that.
    pub bitten_by: Option<Reader>,
    /// Whether, during its lease, the fence was shown something that could do so.
    pub met_another_reader: bool,
    committing: Option<(Instant, Instant)>,
}

pub struct Checker {
    pub start: Start,
    pub now: Instant,
    started: Instant,
    trace: bool,
    pub tally: Tally,
    /// The excuses that have kept a check from failing.
    pub excused: BTreeSet<Excuse>,
    pub pending: BTreeMap<Op, Call>,
    pub results: BTreeMap<Op, Result<Outcome>>,
    pub keystrokes: Vec<Keystroke>,
    pub submissions: BTreeMap<Op, Submission>,
    pub connections: BTreeMap<String, ConnectionId>,
    pub owner: Option<String>,
    pub health: Health,
    /// Grows with everything that must void a fence.
    pub version: u64,
    /// Each fence that the session has had, and the version that it first had it at.
    fences: Vec<(Fence, u64)>,
    /// The keystrokes before this one belong to an earlier runtime.
    pub first_keystroke: usize,
    /// How often someone has typed past the fence.
    pub typed_outside: usize,
    /// How many keystrokes, and how many inputs from outside, the host has asked to be erased.
    pub condemned: (usize, usize),
    pub last_dialog_shown: Option<u32>,
    /// Whether the fence has been shown that a shell has the terminal.
    pub successor_shown: bool,
    pub file_shows_work: bool,
    /// Whether the host's latest report is of a dialog.
    pub dialog_reported: bool,
    pub flooded_since: Option<Instant>,
    pub wire: Wire,
}

impl Checker {
    pub fn new(start: Start, now: Instant, trace: bool) -> Self {
        Self {
            start,
            now,
            started: now,
            trace,
            tally: Tally::new(),
            excused: BTreeSet::new(),
            pending: BTreeMap::new(),
            results: BTreeMap::new(),
            keystrokes: Vec::new(),
            submissions: BTreeMap::new(),
            connections: BTreeMap::new(),
            owner: None,
            health: Health::Good,
            version: 0,
            fences: Vec::new(),
            first_keystroke: 0,
            typed_outside: 0,
            condemned: (0, 0),
            last_dialog_shown: None,
            successor_shown: false,
            file_shows_work: false,
            dialog_reported: false,
            flooded_since: None,
            wire: Wire::default(),
        }
    }

    pub fn log(&self, what: Arguments<'_>) {
        if self.trace {
            println!("{:>9.1?} {what}", self.now - self.started);
        }
    }

    pub fn log_frame(&self, display: &Display) {
        let reading = &display.taken.reading;
        let composer = reading.composer.as_ref().map(|composer| (&composer.text, composer.caret));
        self.log(format_args!("frame: {:?} {composer:?}, torn: {:?}", reading.activity, display.torn));
    }

    pub fn fail(&self, fault: impl Show) -> ! {
        self.log(format_args!("FAULT: {fault}"));
        // With no panic message, of which shrinking would print thousands.
        std::panic::resume_unwind(Box::new(fault.to_string()))
    }

    pub fn require(&self, holds: bool, fault: &str) {
        if !holds {
            self.fail(fault);
        }
    }

    /// Like `require`, but a fault passes under the first of `excuses` that applies, which is then counted.
    pub fn require_or_excuse(&mut self, holds: bool, excuses: &[(Excuse, bool)], fault: &str) {
        if !holds {
            let Some(&(excuse, _)) = excuses.iter().find(|(_, applies)| *applies) else { self.fail(fault) };
            self.log(format_args!("EXCUSED as {excuse:?}: {fault}"));
            self.excused.insert(excuse);
        }
    }

    pub fn count(&mut self, outcome: &'static str) {
        *self.tally.entry(outcome).or_default() += 1;
    }

    pub fn has_pending_calls(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn set_time(&mut self, now: Instant) {
        self.now = now;
        if let Some((op, _)) = self.pending.iter().find(|(_, call)| call.due.is_some_and(|due| due < now)) {
            self.log(format_args!("{op:?} is overdue"));
            self.fail("a call outlived its deadline");
        }
    }

    pub fn at_rest(&mut self, fence: Fence) {
        match self.fences.last() {
            Some(&(last, version)) if last == fence => self.require(version == self.version, "a fence was not voided"),
            _ => {
                self.require(self.fences.iter().all(|(old, _)| *old != fence), "an old fence holds again");
                self.fences.push((fence, self.version));
            }
        }
    }

    pub fn holds(&self, fence: Option<Fence>) -> bool {
        fence.is_none_or(|fence| self.fences.contains(&(fence, self.version)))
    }

    pub fn call_began(&mut self, op: Op, purpose: Purpose, due: Option<Instant>) {
        self.log(format_args!("{op:?} is {purpose:?}"));
        let is_new = self.pending.insert(op, Call { purpose, due }).is_none() && !self.results.contains_key(&op);
        self.require(is_new, "an op was used twice");
    }

    /// The submission that has the input to itself.
    pub fn lessee(&self) -> Option<&Submission> {
        let mut pending = self.pending.keys().filter_map(|op| self.submissions.get(op));
        pending.find(|submission| submission.written > 0 && !submission.is_staged)
    }

    pub fn write_began(&mut self, op: Op, write: &Write, deadline: Instant, kept_the_fence: bool) {
        if let Some(connection) = &write.connection {
            self.require(self.connections.get(&*connection.client) == Some(connection), "an old connection wrote");
        }
        let keystroke = self.frame(write, write.sequence).unwrap_or_else(|| {
            self.keystrokes.push(Keystroke { write: write.clone(), written: 0 });
            self.keystrokes.len() - 1
        });
        let is_pending = self.pending_keystrokes().any(|other| other == keystroke);
        let is_repeat = is_pending || self.keystrokes[keystroke].written == write.bytes.len();
        self.require(is_repeat || self.holds(write.fence), "a write passed with a stale fence");
        let leased = self.lessee().is_some();
        if is_repeat || write.bytes == crate::keyboard::FOCUS {
            self.require(kept_the_fence, "a report or a resend moved the epoch");
        } else {
            self.input_arrived();
        }
        self.call_began(op, Purpose::Write { keystroke, leased }, Some(deadline));
    }

    /// The keystroke that is frame `number` of the client of `write`.
    pub fn frame(&self, write: &Write, number: Option<u64>) -> Option<usize> {
        let client = number.and(write.connection.as_ref())?.client.as_ref();
        (self.first_keystroke..self.keystrokes.len()).find(|&at| {
            let other = &self.keystrokes[at].write;
            other.sequence == number && other.connection.as_ref().is_some_and(|other| &*other.client == client)
        })
    }

    /// In order of arrival.
    pub fn pending_keystrokes(&self) -> impl Iterator<Item = usize> {
        self.pending.values().filter_map(|call| match call.purpose {
            Purpose::Write { keystroke, .. } => Some(keystroke),
            _ => None,
        })
    }

    pub fn input_arrived(&mut self) {
        self.version += 1;
        for submission in self.submissions.values_mut().filter(|submission| submission.is_staged) {
            submission.left_to_a_person |= !submission.stopped;
        }
    }

    pub fn leave_text_to_a_person(&mut self) {
        self.submissions.values_mut().for_each(|submission| submission.left_to_a_person |= submission.written > 0);
    }

    pub fn setting_changed(&mut self) {
        self.version += 1;
    }

    pub fn resizing(&mut self, changes: bool) {
        self.require(self.lessee().is_none(), "the terminal was resized during a lease");
        let is_uncommitted = |submission: &&mut Submission| submission.written == 0;
        // Text that is yet to be written is planned for the new size, unless the caller's fence forbids that.
        for submission in self.submissions.values_mut().filter(is_uncommitted) {
            submission.version.iter_mut().for_each(|version| *version += u64::from(changes));
        }
        self.version += u64::from(changes);
    }

    pub fn owner_set(&mut self, owner: Option<&str>) {
        if self.owner.as_deref() != owner {
            self.owner = owner.map(String::from);
            self.setting_changed();
        }
    }

    pub fn restarted(&mut self) {
        self.require(self.pending.is_empty(), "a call outlived its runtime");
        self.version += 1;
        self.first_keystroke = self.keystrokes.len();
        self.connections.clear();
        self.submissions.clear();
        self.wire = Wire::default();
        (self.health, self.last_dialog_shown) = (Health::Good, None);
        (self.successor_shown, self.dialog_reported, self.file_shows_work) = (false, false, false);
        self.count("restart");
    }

    fn submission_due(&self, deadline: Instant) -> Instant {
        let limits = &self.start.limits;
        deadline + CONFIRMATION * limits.enter_presses + limits.withdrawal_timeout
    }

    pub fn submission_began(&mut self, op: Op, asked: Submit, deadline: Instant) {
        self.log(format_args!("{asked:?}"));
        if let Some(other) = self.pending.keys().find_map(|op| self.submissions.get(op)) {
            let preempts = asked.foreground && !other.asked.foreground && other.presses == 0;
            self.require(preempts && self.holds(asked.fence), "two submissions share the slot");
            self.stop_submissions(|_, _| true);
        }
        self.call_began(op, Purpose::Submit, Some(self.submission_due(deadline)));
        let given = |wanted: bool| if wanted { Consent::Lacking } else { Consent::Given };
        let submission = Submission {
            consents: [asked.hooks.admit, asked.hooks.commit, asked.hooks.enter].map(given),
            asked,
            written: 0,
            presses: 0,
            turns: 0,
            version: None,
            stopped: false,
            is_staged: false,
            left_to_a_person: false,
            bitten_by: None,
            met_another_reader: false,
            committing: None,
        };
        self.submissions.insert(op, submission);
    }

    pub fn stop_submissions(&mut self, picks: impl Fn(Op, &Submission) -> bool) {
        for (&op, submission) in &mut self.submissions {
            submission.stopped |= picks(op, submission);
        }
    }

    pub fn hook_returned(&mut self, op: Op, question: Question, agrees: bool) {
        self.log(format_args!("{op:?} answers {question:?} with {agrees}"));
        let (Some(submission), Some(call)) = (self.submissions.get_mut(&op), self.pending.get_mut(&op)) else { return };
        submission.consents[question as usize] = Consent::Given;
        submission.stopped |= !agrees;
        if let Some((since, due)) = submission.committing.take() {
            call.due = Some(due + (self.now - since));
        }
    }

    pub fn stage_resumed(&mut self, op: Op, receipt: &StageReceipt, deadline: Instant) {
        let is_good = self.submissions.get(&op).is_some_and(|it| it.is_staged) && self.holds(Some(receipt.fence));
        self.require(is_good && self.pending.contains_key(&op), "a void stage receipt was taken");
        self.pending.insert(op, Call { purpose: Purpose::Submit, due: Some(self.submission_due(deadline)) });
        let submission = self.submissions.get_mut(&op).unwrap();
        (submission.is_staged, submission.asked.kind) = (false, Kind::Guarded);
        if submission.asked.hooks.enter {
            submission.consents[Question::Enter as usize] = Consent::Lacking;
        }
    }

    pub fn clearing_began(&mut self, op: Op, fence: Fence, deadline: Instant) {
        self.require(self.holds(Some(fence)), "a draft is cleared with a stale fence");
        self.condemned = (self.keystrokes.len(), self.typed_outside);
        self.call_began(op, Purpose::Clear, Some(deadline));
    }

    pub fn told(&mut self, op: Op, note: &Note, program: &Program, display: &Display) {
        self.require(self.pending.contains_key(&op), "news of a call that is not pending");
        match note {
            Note::Ask(Question::Commit) => {
                let due = self.pending.get_mut(&op).and_then(|call| call.due.take());
                let submission = self.submissions.get_mut(&op).unwrap();
                (submission.version, submission.committing) = (Some(self.version), due.map(|due| (self.now, due)));
            }
            Note::Ask(_) => {}
            Note::Staged(_) => {
                self.check_proof(op, display);
                let expires = self.now + self.start.limits.stage_lifetime;
                self.pending.insert(op, Call { purpose: Purpose::Submit, due: Some(self.submission_due(expires)) });
                self.submissions.get_mut(&op).unwrap().is_staged = true;
                self.count("staged");
            }
            Note::Done(result) => {
                let purpose = self.pending.remove(&op).unwrap().purpose;
                self.check_outcome(op, purpose, result, program, display);
                result.iter().for_each(|_| self.count("ok"));
                result.as_ref().err().into_iter().for_each(|error| self.count(error.code()));
                self.results.insert(op, result.clone());
            }
        }
    }
}
