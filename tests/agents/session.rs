//! An agent under a manager, with the turns that its model should have.

use std::path::Path;
use std::time::SystemTime;
use std::{env, fs, thread};

use ptyfence::{
    Answer, Delivery, Dialog, Error, Event, Interrupted, Key, Receipt, RunState, SessionHandle, SessionManager,
    SessionSpec, Size, Snapshot, Submission, TurnEnd, TurnId, TurnOutcome, WaitReason,
};
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::lab::{Lab, PATIENCE};
use crate::support::eventually;

pub struct Session {
    pub manager: SessionManager,
    pub handle: SessionHandle,
    pub lab: Lab,
    pub sent: Vec<String>,
    /// The recording began between these times.
    spawned: (SystemTime, SystemTime),
    spans: Vec<Value>,
    /// How much of the recording is kept, in microseconds.
    recorded_us: u64,
}

impl Session {
    pub fn spawn(agent: Agent, adjust: impl FnOnce(SessionSpec) -> SessionSpec) -> Self {
        Self::spawn_in(Lab::new(agent), adjust)
    }

    pub fn spawn_in(lab: Lab, adjust: impl FnOnce(SessionSpec) -> SessionSpec) -> Self {
        let manager = SessionManager::new();
        let spec = adjust(lab.spec()).record(lab.path().join("recording.jsonl"));
        let before = SystemTime::now();
        let handle = manager.spawn(spec).unwrap();
        if env::var_os("LAB_EVENTS").is_some() {
            let mut events = manager.subscribe(&handle).unwrap();
            thread::spawn(move || {
                while let Ok(event) = events.recv() {
                    if !matches!(event, Event::Output(_)) {
                        eprintln!("{:.3?} {event:?}", before.elapsed().unwrap());
                    }
                }
            });
        }
        Self {
            manager,
            handle,
            lab,
            sent: Vec::new(),
            spawned: (before, SystemTime::now()),
            spans: Vec::new(),
            recorded_us: u64::MAX,
        }
    }

    pub fn ready(agent: Agent, cols: u16) -> Self {
        Self::ready_in(Lab::new(agent), |spec| spec.size(Size::new(cols, 30)))
    }

    pub fn ready_in(lab: Lab, adjust: impl FnOnce(SessionSpec) -> SessionSpec) -> Self {
        let session = Self::spawn_in(lab, adjust);
        session.wait_ready();
        session
    }

    pub fn restart(&mut self) {
        self.handle = self.manager.restart(&self.handle).unwrap();
        self.wait_ready();
    }

    /// Stops the agent, and starts another with the same home and folder.
    pub fn replace(&mut self, adjust: impl FnOnce(SessionSpec) -> SessionSpec) {
        self.manager.remove(&self.handle).unwrap();
        self.handle = self.manager.spawn(adjust(self.lab.spec())).unwrap();
        self.wait_ready();
    }

    /// As the person, runs one of the agent's own commands.
    #[track_caller]
    pub fn type_command(&self, text: &str) {
        self.wait_ready();
        self.manager.write(&self.handle, text).unwrap();
        // The others list it with its description, and Enter picks it.
        let times = if self.lab.agent == Agent::Aider { 1 } else { 2 };
        self.until("the command shows", |now| now.screen.matches(&text[1..]).count() >= times);
        thread::sleep(self.lab.agent.pause_before_enter());
        self.manager.write(&self.handle, Key::Enter).unwrap();
        self.wait_ready();
    }

    /// Asserts that `turn` outlasts every timer after which a still screen could be taken for its end.
    #[track_caller]
    pub fn assert_stays_open(&self, turn: TurnId) {
        let error = self.manager.wait_turn(&self.handle, turn, self.lab.agent.longest_grace()).unwrap_err();
        assert!(error.to_string().contains("still running"), "{error}");
        let now = self.snapshot();
        assert!(!now.ready && now.turn == Some(turn), "{now:?}");
    }

    #[track_caller]
    pub fn wait_ready(&self) {
        self.manager.wait_ready(&self.handle, PATIENCE).unwrap();
    }

    pub fn snapshot(&self) -> Snapshot {
        self.manager.snapshot(&self.handle).unwrap()
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&Snapshot) -> bool) -> Snapshot {
        let mut last = self.snapshot();
        eventually(what, || {
            last = self.snapshot();
            holds(&last) || !last.alive
        });
        assert!(last.alive, "the agent has quit");
        last
    }

    pub fn try_submit(&self, submission: impl Into<Submission>) -> Result<Receipt, Error> {
        self.manager.submit_guarded(&self.handle, submission.into().timeout(PATIENCE))
    }

    #[track_caller]
    pub fn submit(&mut self, text: &str) -> Receipt {
        self.sent.push(text.into());
        self.try_submit(text).unwrap()
    }

    #[track_caller]
    pub fn wait_turn(&self, turn: TurnId) -> TurnOutcome {
        self.manager.wait_turn(&self.handle, turn, PATIENCE).unwrap()
    }

    #[track_caller]
    pub fn wait_dialog(&self, turn: TurnId, kind: WaitReason) -> Dialog {
        let end = self.wait_turn(turn).end;
        let TurnEnd::Blocked { dialog: Some(dialog), .. } = end else { panic!("{end:?}") };
        assert_eq!(dialog.kind, kind, "{:?}", *dialog.question);
        dialog
    }

    /// Waits for the turn's next dialog, and answers it.
    #[track_caller]
    pub fn answer(&self, turn: TurnId, kind: WaitReason, answer: impl Into<Answer>) -> Dialog {
        let dialog = self.wait_dialog(turn, kind);
        self.manager.answer(&self.handle, dialog.id, answer).unwrap();
        dialog
    }

    #[track_caller]
    pub fn command(&self, text: &str) -> TurnId {
        self.try_submit(Submission::new(text).command()).unwrap().turn
    }

    #[track_caller]
    pub fn interrupt(&self, turn: TurnId) {
        assert_eq!(self.manager.interrupt(&self.handle).unwrap(), Interrupted::Stopped);
        assert_eq!(self.wait_turn(turn).end, TurnEnd::Interrupted);
        self.wait_ready();
    }

    /// Asserts that the model has been told each of `words`.
    #[track_caller]
    pub fn assert_told(&self, words: &[&str]) {
        let request = self.lab.latest_request();
        let lacking: Vec<_> = words.iter().filter(|word| !request.contains(**word)).collect();
        assert!(
            lacking.is_empty(),
            "{lacking:?} in …{}",
            &request[request.floor_char_boundary(request.len().saturating_sub(900))..]
        );
    }

    /// Takes the model's log as it stands, after turns that an agent words in its own way.
    pub fn accept_turns(&mut self) {
        self.sent = self.lab.turns();
    }

    #[track_caller]
    pub fn assert_answered(&self, turn: TurnId, reply: &str) {
        let outcome = self.wait_turn(turn);
        assert!(outcome.end == TurnEnd::Finished, "{:?}", outcome.end);
        assert!(self.lab.agent.shows(reply, &outcome.reply.text), "the reply is {:?}", *outcome.reply.text);
        self.assert_turns();
    }

    /// One whole turn, which the model must have received as it was sent.
    #[track_caller]
    pub fn converse(&mut self, text: &str) -> Receipt {
        let receipt = self.submit(text);
        self.assert_answered(receipt.turn, "LAB_REPLY");
        receipt
    }

    #[track_caller]
    pub fn assert_turns(&self) {
        self.lab.assert_turns(&self.sent);
    }

    /// Asserts that the submission is `NotReady` for `reason`, or for work if there is none, and writes nothing.
    #[track_caller]
    pub fn assert_refused(&self, submission: impl Into<Submission>, wanted: Option<WaitReason>) {
        let epoch = self.snapshot().fence.epoch();
        let error = self.try_submit(submission).unwrap_err();
        let Error::NotReady { state, reason, delivery: Delivery::NotWritten, .. } = error else { panic!("{error:?}") };
        assert!(reason == wanted && (state.is_busy() || state == RunState::Waiting), "{error:?}");
        assert_eq!(self.snapshot().fence.epoch(), epoch);
    }

    /// As the person, sends the draft, which the model must receive as `draft` and nothing more.
    #[track_caller]
    pub fn send_draft(&mut self, draft: &str) {
        self.until("the draft shows", |now| now.composer.as_deref().is_some_and(|shown| shown == draft));
        thread::sleep(self.lab.agent.pause_before_enter());
        self.manager.write(&self.handle, Key::Enter).unwrap();
        self.sent.push(draft.into());
        self.assert_turns();
        self.wait_ready();
    }

    /// Notes for the recording that the agent has had to work or wait from `since` until now, whatever it drew.
    pub fn mark(&mut self, kind: &str, since: SystemTime) {
        let micros = |time: SystemTime, start| time.duration_since(start).unwrap_or_default().as_micros() as u64;
        let (from, to) = (micros(since, self.spawned.0), micros(SystemTime::now(), self.spawned.1));
        self.spans.push(json!({"kind": kind, "from_us": from, "to_us": to}));
    }

    /// Keeps the recording only this far, as the rest would be large.
    pub fn end_recording(&mut self) {
        self.wait_ready();
        self.recorded_us = self.spawned.0.elapsed().unwrap().as_micros() as u64;
        // The cut is only known to within the time that the spawn took, so nothing may happen meanwhile.
        thread::sleep(self.spawned.1.duration_since(self.spawned.0).unwrap());
    }

    /// Stops the agent, checks the log once more, and keeps the recording under `name` if `LAB_RECORD` is set.
    #[track_caller]
    pub fn finish(&self, name: Option<&str>) {
        self.manager.remove(&self.handle).unwrap();
        self.assert_turns();
        let (Some(name), Some(_)) = (name, env::var_os("LAB_RECORD")) else { return };
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings").join(&self.lab.release);
        let spans: String = self.spans.iter().map(|span| format!("{span}\n")).collect();
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{name}.spans")), spans).unwrap();
        let is_kept = |entry: &&Value| entry["us"].as_u64().is_none_or(|us| us <= self.recorded_us);
        let entries: String =
            self.lab.log("recording.jsonl").iter().filter(is_kept).map(|it| format!("{it}\n")).collect();
        fs::write(folder.join(format!("{name}.jsonl")), entries).unwrap();
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(now) = thread::panicking().then(|| self.manager.snapshot(&self.handle).ok()).flatten() {
            let (turns, composer) = (self.sent.len(), now.composer.as_deref());
            eprintln!(
                "after {turns} turns: {} {:?}, composer {composer:?}\n{}",
                now.state,
                now.reason,
                now.screen.trim_end()
            );
            let issues = self.manager.diagnostics().into_iter().flat_map(|diagnosis| diagnosis.issues);
            issues.for_each(|issue| {
                eprintln!("{:?}: {}", issue.cause, issue.evidence.lines().last().unwrap_or_default())
            });
        }
    }
}
