//! Short stories on the fake clock. The checker watches each of them, and a failure prints all that happened.
//!
//! Until an echo has been measured, the fence allows 220 ms for a key to draw and gives a screen up after 2,400 ms.
//! After an instant echo, those are 20 ms and 2,000 ms.

mod admission;
mod clients;
mod conclusion;
mod confirmation;
mod dialogs;
mod files;
mod headless;
mod interrupts;
mod lifecycle;
mod queries;
mod queue;
mod stages;
mod status;
mod turns;
mod usage;
mod withdrawal;
mod witnesses;
mod writes;

use std::rc::Rc;

pub use ptyfence::fence::{Hooks, Kind, Op, Outcome, Want};
pub use ptyfence::profile::{Activity, Caret, Composer, Failure, FailureKind, Reading};
pub use ptyfence::transport::Health;
pub use ptyfence::{Cause, Limits, Origin, Receipt, RunState, Size, Snapshot, Status};
pub use ptyfence::{TurnId, WaitReason, WhenBusy};

pub use crate::calls::{Reason, Submit, TIMEOUT, Write};
use crate::display::Frame;
pub use crate::display::Tear;
pub use crate::driver::{Obstacle, Rig, Start};
pub use crate::program::{Species, Swallow, Traits, ms, text_of};

const LONG_TEXT: &str = "a text that is long enough to scroll or collapse";

/// An agent that reads and draws at once, and works for a second.
fn quick() -> Traits {
    Traits { work: 1000, ..Traits::default() }
}

fn started(start: Start) -> Rig {
    let mut rig = Rig::starting(start, true);
    rig.pass(20);
    rig
}

fn running(traits: Traits) -> Rig {
    started(Start { traits, ..Start::default() })
}

fn agent() -> Rig {
    running(quick())
}

fn of_species(species: Species) -> Rig {
    running(Traits { species, ..quick() })
}

fn limited(set: impl FnOnce(&mut Limits)) -> Rig {
    let mut limits = Limits::default();
    set(&mut limits);
    let rig = started(Start { traits: quick(), limits: limits.clone().into(), ..Start::default() });
    assert_eq!(*rig.core.limits(), limits);
    rig
}

fn screen(activity: Activity, text: &str) -> Reading {
    Reading { activity, composer: Some(Composer { text: text.into(), ..Composer::default() }), ..Reading::default() }
}

fn idle(text: &str) -> Reading {
    screen(Activity::Idle, text)
}

fn busy() -> Reading {
    screen(Activity::Thinking, "")
}

fn failing(activity: Activity, kind: FailureKind, line: &str) -> Reading {
    Reading { failure: Some(Failure { kind, line: line.into() }), ..screen(activity, "") }
}

fn pasted(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}

fn waiting(text: &str) -> Submit {
    Submit { when_busy: WhenBusy::Wait, ..text.into() }
}

fn foreground(text: &str) -> Submit {
    Submit { foreground: true, ..text.into() }
}

fn of_kind(kind: Kind, text: &str) -> Submit {
    Submit { kind, ..text.into() }
}

fn hooked(admit: bool, commit: bool, enter: bool) -> Submit {
    Submit { hooks: Hooks { admit, commit, enter }, .."go".into() }
}

fn code<T>(result: ptyfence::Result<T>) -> &'static str {
    result.err().map_or("ok", |error| error.code())
}

impl Rig {
    fn submit(&mut self, submit: impl Into<Submit>) -> Op {
        self.try_submit(submit.into()).unwrap()
    }

    fn try_type(&mut self, keys: &str) -> ptyfence::Result<Op> {
        self.try_write(Write { bytes: keys.into(), ..Write::default() })
    }

    fn type_keys(&mut self, keys: &str) -> Op {
        self.try_type(keys).unwrap()
    }

    /// Submits a text that the program takes at once.
    #[track_caller]
    fn accept(&mut self, submit: impl Into<Submit>) -> Receipt {
        let op = self.submit(submit);
        self.ends_after(op, 0, "Accepted");
        self.receipt(op)
    }

    #[track_caller]
    fn receipt(&self, op: Op) -> Receipt {
        let Some(Ok(Outcome::Accepted(receipt))) = self.checker.results.get(&op) else { panic!("it is not accepted") };
        receipt.clone()
    }

    /// Such as `Accepted`, `Preempted withdrawn` or `pending`. A delivery of `not_written` is left out.
    fn outcome(&self, op: Op) -> String {
        match self.checker.results.get(&op) {
            None => "pending".into(),
            Some(Ok(Outcome::Interrupted(how))) => format!("{how:?}").split('(').next().unwrap().into(),
            Some(Ok(Outcome::Turn(end))) => format!("{end:?}").split([' ', '(']).next().unwrap().into(),
            Some(Ok(outcome)) => format!("{outcome:?}").split([' ', '(']).next().unwrap().into(),
            Some(Err(error)) => format!("{} {}", error.code(), error.delivery().as_str()).replace(" not_written", ""),
        }
    }

    /// The call ends in exactly `time` milliseconds.
    #[track_caller]
    fn ends_after(&mut self, op: Op, time: u64, outcome: &str) {
        if time > 0 {
            self.pass(time - 1);
            assert_eq!(self.outcome(op), "pending");
        }
        self.pass(time.min(1));
        assert_eq!(self.outcome(op), outcome);
    }

    #[track_caller]
    fn ends(&mut self, op: Op, outcome: &str) {
        for _ in 0..1000 {
            if self.outcome(op) == "pending" {
                self.pass(50);
            }
        }
        assert_eq!(self.outcome(op), outcome);
    }

    /// The state changes in exactly `time` milliseconds.
    #[track_caller]
    fn turns_after(&mut self, time: u64, state: RunState) {
        self.pass(time - 1);
        assert_ne!(self.snapshot().state, state);
        self.pass(1);
        assert_eq!(self.snapshot().state, state);
    }

    /// Shows this frame from now on, whatever the program does.
    fn show(&mut self, reading: Reading) {
        let dialog = reading.dialog.as_ref().map(|dialog| dialog.hash.as_bytes()[0].into());
        self.display.drawn = Rc::new(Frame { reading, dialog, spell: self.program.spells });
        (self.display.pinned, self.display.has_output, self.display.draw_at) = (true, true, None);
        self.refresh();
    }

    /// As of the latest look, since a story must not look for the fence.
    fn snapshot(&self) -> Snapshot {
        self.core.snapshot(self.handle())
    }

    fn state(&self) -> (RunState, Option<WaitReason>) {
        (self.snapshot().state, self.snapshot().reason)
    }

    fn causes(&mut self) -> Vec<Cause> {
        self.refresh();
        self.core.diagnose().1.iter().map(|issue| issue.cause).collect()
    }

    /// What the terminal has taken since this was last asked.
    fn sent(&mut self) -> String {
        String::from_utf8(std::mem::take(&mut self.wire)).unwrap()
    }

    /// The events since this was last asked whose `Debug` form starts with `name`.
    fn heard(&mut self, name: &str) -> Vec<String> {
        self.events.drain(..).map(|event| format!("{event:?}")).filter(|event| event.starts_with(name)).collect()
    }

    fn did(&self, action: &str) -> usize {
        self.chores.iter().filter(|chore| format!("{chore:?}").starts_with(action)).count()
    }

    fn composer(&self) -> String {
        text_of(&self.program.composer)
    }

    fn stall(&mut self, time: u64) {
        self.program.stalled_until = self.after(time);
    }

    /// The terminal takes `room` more bytes, and then none for `time`.
    fn jam(&mut self, room: usize, time: u64) {
        self.obstacle = Some((room, Obstacle::Jam { ms: time }));
    }

    fn fail_write_after(&mut self, room: usize) {
        self.obstacle = Some((room, Obstacle::Failure));
    }

    fn open_dialog(&mut self) {
        self.program.open_dialog();
        self.pass(0);
        self.refresh();
    }

    /// A submission whose text is on screen, and whose `can_write` has yet to agree to Enter.
    fn before_enter(&mut self) -> Op {
        let op = self.submit(hooked(false, false, true));
        self.pass(60);
        self.sent();
        op
    }

    /// Leaves `go` in the composer, and the input isolated.
    fn strand(&mut self) {
        let op = self.before_enter();
        self.fail_write_after(0);
        self.cancel(op);
        assert_eq!(self.outcome(op), "Cancelled stranded");
    }
}
