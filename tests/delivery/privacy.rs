//! Input, screens and replies never appear in logs, `Display` or `Debug`.

use std::fmt::Debug;
use std::time::Duration;

use parking_lot::Mutex;
use ptyfence::{Input, Key, Result, SessionManager, Submission};
use tracing::span::{Attributes, Id, Record};

use crate::steps::{InFlight, Step};
use crate::support::{PATIENCE, Point, Rig, Steer};

const SECRET: &str = "hunter2";

/// All that has been logged or formatted, on any thread.
static SAID: Mutex<String> = Mutex::new(String::new());

fn say<T: Debug>(value: T) -> T {
    let text = format!("{value:?}\n");
    SAID.lock().push_str(&text);
    value
}

fn tell<T: Debug>(result: Result<T>) -> Result<T> {
    say(result).inspect_err(|error| drop(say(error.to_string())))
}

struct Logger;

impl tracing::Subscriber for Logger {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        say(span);
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, values: &Record<'_>) {
        say(values);
    }
    fn event(&self, event: &tracing::Event<'_>) {
        say(event);
    }
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn nothing_that_is_typed_or_shown_is_logged_or_formatted() {
    tracing::subscriber::set_global_default(Logger).unwrap();
    let rig = Rig::with(say(SessionManager::builder()), |spec| say(spec.arg(SECRET).env("TOKEN", SECRET)), []);
    let (manager, handle) = (say(&rig.manager), &rig.handle);
    let mut attachment = tell(manager.attach(handle, "tab")).unwrap();
    rig.ready();

    rig.agent.steer([Steer::StayBusy(true), Steer::At(Point::Turn, vec![Steer::dialog(SECRET, &[SECRET, "No"])])]);
    let turn = tell(rig.submit(say(Submission::new(SECRET).idempotency_key("job")))).unwrap().turn;
    let dialog = say(rig.until(|snapshot| snapshot.dialog.is_some())).dialog.unwrap();
    tell(manager.wait_turn(handle, turn, PATIENCE)).unwrap();
    tell(manager.wait_ready(handle, Duration::ZERO)).unwrap_err();
    tell(manager.answer_dialog(handle, dialog.id, &SECRET.repeat(2))).unwrap_err();
    let ticket = tell(manager.enqueue(handle, SECRET)).unwrap();
    tell(manager.queued(handle)).unwrap();
    say(manager.diagnostics());
    manager.cancel_queued(handle, ticket.id()).unwrap();
    tell(ticket.wait(PATIENCE).unwrap()).unwrap_err();
    tell(manager.answer_dialog(handle, dialog.id, SECRET)).unwrap();
    rig.agent.steer([Steer::Finish(SECRET.into())]);
    rig.ready();
    assert_eq!(*tell(manager.wait_turn(handle, turn, PATIENCE)).unwrap().reply.text, SECRET);

    for text in [format!("{SECRET}\x07"), format!("!{SECRET}"), SECRET.repeat(200_000)] {
        tell(rig.submit(text)).unwrap_err();
    }
    tell(rig.submit(Submission::new(SECRET.repeat(2)).idempotency_key("job"))).unwrap_err();
    tell(manager.key_status("job")).unwrap();
    let leaky = Submission::new(SECRET).before_first_write(|| panic!("{SECRET}"));
    tell(rig.submit(leaky.on_not_submitted(|_| panic!("{SECRET}")))).unwrap_err();
    manager.cancel_staged(handle, &tell(manager.stage(handle, SECRET)).unwrap()).unwrap();
    let submission = InFlight::at(&rig, Step::Enter, SECRET);
    let keys = tell(manager.begin_write(handle, say(Input::new(SECRET)))).unwrap();
    tell(submission.resume()).unwrap_err();
    keys.wait().unwrap();
    say(rig.until(crate::steps::shows(SECRET)));
    drop(say(Input::new(Key::Char('§'))));
    tell(rig.submit(SECRET)).unwrap_err();
    rig.wire.fail_after(1);
    tell(rig.write(SECRET)).unwrap_err();
    tell(manager.stop(handle)).unwrap();
    while tell(attachment.events.try_recv()).unwrap().is_some() {}

    let said = SAID.lock().clone();
    for expected in ["panicked", "Output(", "Dialog {", "Snapshot {", "Queued", "Exited("] {
        assert!(said.contains(expected), "{expected} was not exercised");
    }
    let as_bytes = format!("{:?}", SECRET.as_bytes());
    for leak in [SECRET, as_bytes.trim_matches(['[', ']']), "§"] {
        assert_eq!(said.lines().find(|line| line.contains(leak)), None);
    }
}
