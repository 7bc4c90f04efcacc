//! Short forms of what many of these tests do.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::JoinHandle;
pub use std::time::Duration;

use ptyfence::*;

pub use crate::support::*;

/// How long a test watches for something that must not happen.
pub const A_WHILE: Duration = Duration::from_millis(400);

pub fn code<T>(result: Result<T>) -> &'static str {
    result.err().map_or("Ok", |error| error.code())
}

#[track_caller]
pub fn failure<T: std::fmt::Debug>(result: Result<T>) -> (&'static str, Delivery) {
    let error = result.unwrap_err();
    (error.code(), error.delivery())
}

pub fn causes(manager: &SessionManager) -> Vec<Cause> {
    manager.diagnostics().iter().flat_map(|diagnosis| &diagnosis.issues).map(|issue| issue.cause).collect()
}

/// The events up to and including the first that `is_last` picks.
#[track_caller]
pub fn events_until(events: &mut Subscription, is_last: impl Fn(&Event) -> bool) -> Vec<Event> {
    let mut seen = Vec::new();
    while !seen.last().is_some_and(&is_last) {
        match events.recv_timeout(PATIENCE) {
            Ok(event) => seen.push(event),
            Err(error) => panic!("{error}, after {seen:?}"),
        }
    }
    seen
}

#[track_caller]
pub fn until_state(events: &mut Subscription, wanted: RunState) -> Vec<Event> {
    events_until(events, |event| matches!(event, Event::State { state, .. } if *state == wanted))
}

pub fn events_so_far(events: &mut Subscription) -> Vec<Event> {
    std::iter::from_fn(|| events.try_recv().ok().flatten()).collect()
}

/// Counts the runs of a submission's hooks.
#[derive(Clone, Default)]
pub struct Hooks(Arc<[AtomicUsize; 2]>);

impl Hooks {
    pub fn on(&self, submission: impl Into<Submission>) -> Submission {
        let (commits, unwinds) = (self.clone(), self.clone());
        let commit = move || {
            commits.0[0].fetch_add(1, Ordering::SeqCst);
            Ok(())
        };
        submission.into().before_first_write(commit).on_not_submitted(move |_| {
            unwinds.0[1].fetch_add(1, Ordering::SeqCst);
        })
    }

    pub fn commits(&self) -> usize {
        self.0[0].load(Ordering::SeqCst)
    }

    pub fn unwinds(&self) -> usize {
        self.0[1].load(Ordering::SeqCst)
    }
}

/// A submission that keeps its lease, as the agent does not draw its text.
pub struct Lease(JoinHandle<Result<Receipt>>);

impl Lease {
    pub fn end(self, rig: &Rig) -> Result<Receipt> {
        rig.agent.steer([Steer::Drawing(true)]);
        self.0.join().unwrap()
    }
}

impl Rig {
    /// Ready, with withdrawals that outlast a loaded machine.
    pub fn patient_with(adjust: impl FnOnce(&mut Limits)) -> Self {
        Self::limited(|limits| {
            (limits.withdrawal_timeout, limits.typing_pause) = (PATIENCE, Duration::from_millis(20));
            adjust(limits);
        })
    }

    pub fn patient() -> Self {
        Self::patient_with(|_| {})
    }

    pub fn subscribe(&self) -> Subscription {
        self.manager.subscribe(&self.handle).unwrap()
    }

    #[track_caller]
    pub fn end_of(&self, turn: TurnId) -> TurnOutcome {
        self.manager.wait_turn(&self.handle, turn, PATIENCE).unwrap()
    }

    /// Submits, and waits for the turn to end.
    #[track_caller]
    pub fn turn(&self, submission: impl Into<Submission>) -> TurnOutcome {
        self.end_of(self.submit(submission).unwrap().turn)
    }

    /// Starts a turn that lasts until the agent is told to end it. Later turns end at once.
    #[track_caller]
    pub fn work(&self, submission: impl Into<Submission>) -> TurnId {
        self.agent.steer([Steer::StayBusy(true)]);
        let turn = self.submit(submission).unwrap().turn;
        self.agent.steer([Steer::StayBusy(false)]);
        turn
    }

    /// Runs a turn that ends in the agent's own `notice`.
    #[track_caller]
    pub fn fail(&self, submission: impl Into<Submission>, notice: &str) -> TurnEnd {
        self.agent.steer([Steer::At(Point::Turn, vec![Steer::Fail(notice.into())])]);
        self.turn(submission).end
    }

    #[track_caller]
    pub fn lease(&self, submission: impl Into<Submission>) -> Lease {
        self.agent.steer([Steer::Drawing(false)]);
        let (manager, handle, submission) = (self.manager.clone(), self.handle.clone(), submission.into());
        let thread = std::thread::spawn(move || manager.submit_guarded(&handle, submission));
        self.agent.until(|log| !log.composer().is_empty());
        Lease(thread)
    }

    #[track_caller]
    pub fn open(&self, dialog: Steer) -> Dialog {
        let Steer::Dialog { question, .. } = dialog.clone() else { panic!("not a dialog") };
        self.agent.steer([dialog]);
        self.until(|snapshot| snapshot.dialog.as_ref().is_some_and(|it| *it.question == question)).dialog.unwrap()
    }

    /// Erases the one character that a person has typed.
    pub fn erase_draft(&self) {
        self.write(Key::Backspace).unwrap();
        self.agent.until(|log| log.composer().is_empty());
    }
}

/// Runs the present test again in a process of its own, after the shell commands in `setup`.
#[cfg(any(feature = "sqlite", target_os = "linux"))]
pub fn this_test_alone(setup: &str) -> std::process::Command {
    let mut command = std::process::Command::new("bash");
    command.args(["-c", &format!("{setup} exec \"$@\""), "-"]).arg(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    command
}

/// Whether this is the test's own process. If not, it runs the test in one, with `variables` set, and checks that it
/// passes.
#[cfg(target_os = "linux")]
#[track_caller]
pub fn is_alone(variables: &str) -> bool {
    let is_alone = std::env::var_os("ALONE").is_some();
    assert!(is_alone || this_test_alone(&format!("ALONE=1 {variables}")).status().unwrap().success());
    is_alone
}

/// A number from a file such as `/proc/self/status`.
#[cfg(target_os = "linux")]
pub fn proc_number(file: &str, field: &str) -> u64 {
    let text = std::fs::read_to_string(file).unwrap();
    text.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// Blocks the threads that come to it until it is opened.
#[derive(Clone, Default)]
pub struct Gate(Arc<(parking_lot::Mutex<(bool, usize)>, parking_lot::Condvar)>);

impl Gate {
    pub fn pass(&self) {
        let mut state = self.0.0.lock();
        state.1 += 1;
        // A test that has failed never opens it.
        self.0.1.wait_while_for(&mut state, |(is_open, _)| !*is_open, 2 * PATIENCE);
    }

    pub fn open(&self) {
        self.0.0.lock().0 = true;
        self.0.1.notify_all();
    }

    /// How many have come to it so far.
    pub fn arrivals(&self) -> usize {
        self.0.0.lock().1
    }
}

pub fn builder_with(adjust: impl FnOnce(&mut Limits)) -> ManagerBuilder {
    let mut limits = Limits::default();
    adjust(&mut limits);
    SessionManager::builder().limits(limits)
}

/// An empty store whose reads block until the gate opens, whatever the deadline.
pub struct Blocking(pub Gate);

impl Ledger for Blocking {
    fn get(&self, _: &str) -> Result<Option<Record>, BoxError> {
        self.0.pass();
        Ok(None)
    }
    fn put(&self, _: &str, _: &Record) -> Result<(), BoxError> {
        Ok(())
    }
    fn writing(&self, _: RuntimeId) -> Result<Vec<String>, BoxError> {
        self.0.pass();
        Ok(Vec::new())
    }
    fn prune(&self, _: std::time::SystemTime) -> Result<(), BoxError> {
        Ok(())
    }
}
