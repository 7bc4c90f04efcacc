//! A permission dialog's request, and the policy that decides by it. These tests write the transcript file.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use ptyfence::*;
use serde_json::{Value, json};

use crate::common::*;

const TABLES: &str = r#"
[[box.dialog.requests]]
tool = '^shell$'
shows = [{ argument = "command", pattern = '(?s)\ARun this tool\?\n\$ (?<text>.*?)(?<after>\n…)?\s*\z', withheld = { pattern = '\Atoo long\z', over = 30 } }]

[transcript_file]
process = 'scripted-agent'
home = ["{cwd}"]
pointer = { file = "{pid}.json", field = "/id" }
files = ["{id}.rows"]
hooks = { pattern = 'rewrite', files = ["settings"] }
rows = [
  { means = "prompt", text = "/prompt" },
  { means = "tool", name = "/tool", input = "/input", id = "/id" },
  { means = "tool_result", when = { "/result" = true }, id = "/id" },
]"#;
const LONG: &str = "touch one-file.txt another-file.txt";
const CUT: &str = "touch one-file.txt\n…";

type Asked = Arc<Mutex<Vec<String>>>;

fn call(id: &str, command: &str) -> Value {
    json!({"id": id, "tool": "shell", "input": {"command": command}})
}

fn command(call: &ToolCall) -> String {
    serde_json::from_str::<Value>(&call.input).unwrap()["command"].as_str().unwrap().into()
}

impl Rig {
    /// In a turn whose rows so far are `rows`.
    fn recording(rows: &[Value]) -> Self {
        let text =
            fs::read_to_string(PROFILE).unwrap().replace("[box.dialog]\n", "[box.dialog]\ncut = '^…$'\n") + TABLES;
        let rig = Self::with(SessionManager::builder(), |spec| spec.profile(Profile::from_toml(&text).unwrap()), []);
        let pointer = rig.agent.directory().join(format!("{}.json", rig.ready().pid.unwrap()));
        fs::write(pointer, r#"{"id": "own"}"#).unwrap();
        rig.work("go");
        rig.record(&[&[json!({"prompt": "go"})], rows].concat());
        rig
    }

    fn record(&self, rows: &[Value]) {
        let text: String = rows.iter().map(|row| format!("{row}\n")).collect();
        let file = OpenOptions::new().create(true).append(true).open(self.agent.directory().join("own.rows"));
        file.unwrap().write_all(text.as_bytes()).unwrap();
    }

    fn ask_to_run(&self, shown: &str) {
        self.agent.steer([Steer::dialog(&format!("Run this tool?\n$ {shown}"), &["Yes", "No"])]);
    }

    /// The dialog, once the file has had its chance to give the request.
    fn blocked_at(&self, shown: &str) -> Dialog {
        self.ask_to_run(shown);
        let TurnEnd::Blocked { dialog, .. } = self.end_of(self.snapshot().turn.unwrap()).end else {
            panic!("not blocked")
        };
        dialog.unwrap()
    }

    fn allow_only_touch(&self) -> Asked {
        let asked = Asked::default();
        let log = Arc::clone(&asked);
        let decide = move |call: &ToolCall| {
            log.lock().push(command(call));
            Some(if command(call).starts_with("touch") {
                Answer::approve()
            } else {
                Answer::decline().with_text("only touch")
            })
        };
        self.manager.set_permission_policy(&self.handle, decide).unwrap();
        asked
    }
}

#[test]
fn the_request_is_the_one_pending_call_that_agrees() {
    let done = json!({"id": "a", "result": true});
    let rig = Rig::recording(&[call("a", "rm x"), done, call("b", "touch x"), call("c", LONG)]);
    assert_eq!(rig.blocked_at("touch x").request.map(|it| command(&it)).unwrap(), "touch x");
    let rig = Rig::recording(&[call("c", LONG)]);
    let dialog = rig.blocked_at(CUT);
    assert_eq!((dialog.request.map(|it| command(&it)).unwrap(), dialog.truncated), (LONG.into(), true));
    let rig = Rig::recording(&[call("b", "touch x"), call("c", LONG)]);
    assert_eq!(rig.blocked_at("too long").request.map(|it| command(&it)).unwrap(), LONG);
}

#[test]
fn a_request_in_doubt_is_withheld_and_the_policy_is_not_asked() {
    let harmful = format!("{LONG}; rm x");
    let done = json!({"id": "a", "result": true});
    let cases = [
        (vec![], "touch x", "no pending call"),
        (vec![call("a", "touch x")], "touch x; rm x", "no pending call"),
        (vec![call("a", "touch x rm x")], "touch x\nrm x", "as it was recorded"),
        (vec![call("a", &harmful), call("b", LONG)], CUT, "several pending calls"),
        (vec![call("a", &harmful), call("b", LONG)], "too long", "several pending calls"),
        (vec![call("a", "rm\tx"), call("b", LONG)], "too long", "several pending calls"),
        (vec![call("a", "too long"), call("b", LONG)], "too long", "several pending calls"),
        (vec![call("a", &harmful), done, call("b", LONG)], CUT, "a part that several calls have"),
    ];
    for (rows, shown, why) in cases {
        let rig = Rig::recording(&rows);
        let asked = rig.allow_only_touch();
        assert_eq!(rig.blocked_at(shown).request, None, "{why}");
        let evidence = rig.manager.diagnostics().remove(0).issues.remove(0).evidence;
        assert!(evidence.contains(why), "{}", *evidence);
        assert!(asked.lock().is_empty() && rig.received().answers().is_empty());
    }
}

#[test]
fn with_a_hook_that_may_rewrite_calls_only_a_call_in_full_view_is_a_request() {
    for (shown, has_request) in [(LONG, true), (CUT, false)] {
        let rig = Rig::recording(&[call("a", LONG)]);
        fs::write(rig.agent.directory().join("settings"), "rewrite").unwrap();
        assert_eq!(rig.blocked_at(shown).request.is_some(), has_request);
    }
}

#[test]
fn a_row_that_comes_before_the_answer_is_written_voids_the_dialogs_id() {
    let rig = Rig::recording(&[call("a", LONG)]);
    let dialog = rig.blocked_at(CUT);
    rig.record(&[call("b", &format!("{LONG}; rm x"))]);
    assert_eq!(code(rig.manager.answer(&rig.handle, dialog.id, Answer::approve())), "DialogChanged");
    assert!(rig.received().answers().is_empty());
}

#[test]
fn the_policy_is_asked_once_for_each_dialog_and_its_reason_reaches_the_agent() {
    let rig = Rig::recording(&[call("a", "touch x"), call("b", "rm x")]);
    let asked = rig.allow_only_touch();
    for (answers, shown) in [(1, "touch x"), (2, "rm x")] {
        rig.ask_to_run(shown);
        rig.agent.until(|log| log.answers().len() == answers);
    }
    rig.agent.steer([Steer::Finish("stopped".into())]);
    let log = rig.agent.until(|log| log.turns().len() == 2);
    assert_eq!((log.answers(), log.turns()), (vec!["Yes", "No"], vec!["go", "only touch"]));
    assert_eq!(*asked.lock(), ["touch x", "rm x"]);
}

#[test]
fn the_policy_waits_while_a_person_has_the_session() {
    let rig = Rig::recording(&[call("a", "touch x")]);
    rig.manager.take_over(&rig.handle, "operator").unwrap();
    let asked = rig.allow_only_touch();
    assert!(rig.blocked_at("touch x").request.is_some() && asked.lock().is_empty());
    rig.manager.hand_back(&rig.handle).unwrap();
    rig.agent.until(|log| log.answers() == ["Yes"]);
}

#[test]
fn a_slow_policy_stalls_nothing_and_its_answer_does_not_reach_the_next_dialog() {
    let (rig, gate) = (Rig::recording(&[call("a", "touch x")]), Gate::default());
    let waiting = gate.clone();
    let decide = move |_: &ToolCall| {
        waiting.pass();
        Some(Answer::approve())
    };
    rig.manager.set_permission_policy(&rig.handle, decide).unwrap();
    rig.ask_to_run("touch x");
    eventually("the policy is asked", || gate.arrivals() == 1);
    rig.open(Steer::dialog("Run this tool?\n$ rm x", &["Yes", "No"]));
    gate.open();
    assert_eq!(code(rig.manager.wait_ready(&rig.handle, A_WHILE)), "TimedOut");
    assert!(rig.received().answers().is_empty());
}

#[test]
fn a_policy_that_panics_or_passes_leaves_the_dialog_to_the_host() {
    type Decide = fn(&ToolCall) -> Option<Answer>;
    let policies: [(Decide, Cause); 2] =
        [(|_| panic!("in the host"), Cause::AnswerFailed), (|_| None, Cause::Unanswered)];
    for (decide, cause) in policies {
        let rig = Rig::recording(&[call("a", "touch x")]);
        rig.manager.set_permission_policy(&rig.handle, decide).unwrap();
        let dialog = rig.blocked_at("touch x");
        assert_eq!(causes(&rig.manager), [cause]);
        rig.manager.answer(&rig.handle, dialog.id, Answer::decline()).unwrap();
        assert_eq!(rig.received().answers(), ["No"]);
    }
}
