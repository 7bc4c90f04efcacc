//! Stops a submission at a named step, and checks how a call failed.

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use parking_lot::Mutex;
use ptyfence::{Delivery, Error, Receipt, Result, Snapshot, Submission};

use crate::support::{Agent, PATIENCE, Point, Rig, Steer};

#[track_caller]
pub fn fails<T: Debug>(result: Result<T>, code: &str, delivery: Delivery) -> Error {
    let error = result.expect_err(code);
    assert_eq!((error.code(), error.delivery()), (code, delivery), "{error}");
    error
}

#[track_caller]
pub fn refused<T: Debug>(result: Result<T>, code: &str) -> Error {
    fails(result, code, Delivery::NotWritten)
}

/// How a text is written to the scripted agent, which has no bracketed paste on Windows.
pub fn pasted(text: &str) -> String {
    if cfg!(windows) { text.into() } else { format!("\x1b[200~{text}\x1b[201~") }
}

pub fn shows(text: &str) -> impl Fn(&Snapshot) -> bool {
    move |snapshot| snapshot.composer.as_ref().is_some_and(|composer| **composer == text)
}

/// Submits, and checks that `on_not_submitted` ran once with the same error if it was due, and otherwise never.
pub fn watching_the_claim(
    submission: Submission,
    submit: impl FnOnce(Submission) -> Result<Receipt>,
) -> Result<Receipt> {
    let unwound = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&unwound);
    let result = submit(submission.on_not_submitted(move |error| record.lock().push((error.code(), error.delivery()))));
    let due = result.as_ref().err().map(|error| (error.code(), error.delivery()));
    assert_eq!(*unwound.lock(), Vec::from_iter(due.filter(|(_, delivery)| *delivery != Delivery::Unknown)));
    result
}

/// Calls `hook` as the `nth` `can_write`: 1 is at admission, 2 before the first Enter, 3 before the second.
pub fn at_guard(submission: Submission, nth: u32, hook: impl FnOnce() -> bool + Send + 'static) -> Submission {
    let (mut asked, mut hook) = (0, Some(hook));
    submission.can_write(move || {
        asked += 1;
        hook.take_if(|_| asked == nth).is_none_or(|hook| hook())
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// In the first `can_write`.
    Admission,
    /// In `before_first_write`.
    Commit,
    /// The agent has the text and has not drawn it.
    Proof,
    /// In the `can_write` before Enter.
    Enter,
    /// The agent has taken the turn and has not drawn that.
    Confirmation,
    /// In the `can_write` before a second Enter. The test makes the agent swallow the first.
    SecondEnter,
}

impl Step {
    pub const BEFORE_ENTER: [Self; 4] = [Self::Admission, Self::Commit, Self::Proof, Self::Enter];

    /// What becomes of a submission that fails here.
    pub fn delivery(self) -> Delivery {
        if self < Self::Proof { Delivery::NotWritten } else { Delivery::Withdrawn }
    }
}

/// A submission on a thread of its own, whose claim is watched.
pub struct InFlight {
    thread: JoinHandle<Result<Receipt>>,
    in_hook: Option<Sender<()>>,
    frozen: Option<Agent>,
}

impl InFlight {
    pub fn start(rig: &Rig, submission: impl Into<Submission>) -> Self {
        let (manager, handle, submission) = (rig.manager.clone(), rig.handle.clone(), submission.into());
        let thread =
            std::thread::spawn(move || watching_the_claim(submission, |it| manager.submit_guarded(&handle, it)));
        Self { thread, in_hook: None, frozen: None }
    }

    /// Returns when the submission has stopped at `step`.
    pub fn at(rig: &Rig, step: Step, submission: impl Into<Submission>) -> Self {
        let ((arrive, arrived), (resume, resumed)) = (mpsc::channel(), mpsc::channel::<()>());
        let pause = move || {
            arrive.send(()).unwrap();
            let _ = resumed.recv();
            true
        };
        let submission = match step {
            Step::Admission => at_guard(submission.into(), 1, pause),
            Step::Enter => at_guard(submission.into(), 2, pause),
            Step::SecondEnter => at_guard(submission.into(), 3, pause),
            Step::Commit => submission.into().before_first_write(move || {
                pause();
                Ok(())
            }),
            Step::Proof => return Self::undrawn(rig, Point::Pasted, submission.into()),
            Step::Confirmation => return Self::undrawn(rig, Point::Enter, submission.into()),
        };
        let started = Self::start(rig, submission);
        if arrived.recv_timeout(PATIENCE).is_err() {
            panic!("it ended before {step:?}: {:?}", started.result());
        }
        Self { in_hook: Some(resume), ..started }
    }

    fn undrawn(rig: &Rig, point: Point, submission: Submission) -> Self {
        rig.agent.steer([Steer::At(point, vec![Steer::Drawing(false)])]);
        let started = Self::start(rig, submission);
        rig.agent.reached(point);
        Self { frozen: Some(rig.agent.clone()), ..started }
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    /// Lets it go on, and waits for its result.
    pub fn resume(mut self) -> Result<Receipt> {
        if let Some(agent) = self.frozen.take() {
            agent.steer([Steer::Drawing(true)]);
        }
        self.result()
    }

    /// As `resume`, but the agent's screen stays as it is.
    pub fn result(self) -> Result<Receipt> {
        drop(self.in_hook);
        self.thread.join().unwrap()
    }
}
