//! A profile's transcript file, which these tests write for the scripted agent.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use ptyfence::*;
use serde_json::{Value, json};

use crate::common::*;

const TABLE: &str = r#"
[transcript_file]
process = 'scripted-agent'
home = ["{AGENT_HOME}", "{cwd}/home"]
pointer = { file = "{pid}.json", field = "/id" }
files = ["{id}.jsonl"]
rows = [
  { means = "nothing", when = { "/subagent" = true } },
  { means = "prompt", text = "/prompt" },
  { means = "text", text = "/text" },
  { means = "tool", name = "/tool", input = "/input" },
  { means = "end", when = { "/end" = true } },
]"#;
const EXACT: &str = "  __main__.py\n\n\t2*3*4";

fn profile() -> Profile {
    Profile::from_toml(&(fs::read_to_string(PROFILE).unwrap() + TABLE)).unwrap()
}

struct Logging {
    rig: Rig,
    home: PathBuf,
    file: PathBuf,
}

impl Logging {
    fn start() -> Self {
        Self::with("home", SessionManager::builder(), |spec| spec)
    }

    fn with(home: &str, builder: ManagerBuilder, adjust: impl FnOnce(SessionSpec) -> SessionSpec) -> Self {
        let rig = Rig::with(builder, |spec| adjust(spec.profile(profile())), []);
        let home = rig.agent.directory().join(home);
        fs::create_dir_all(&home).unwrap();
        let mut logging = Self { rig, file: PathBuf::new(), home };
        logging.begin_conversation("first");
        logging
    }

    fn begin_conversation(&mut self, id: &str) {
        self.file = self.home.join(format!("{id}.jsonl"));
        let pid = self.rig.ready().pid.unwrap();
        fs::write(self.home.join(format!("{pid}.json")), json!({"id": id}).to_string()).unwrap();
    }

    /// A turn whose reply is `drawn` on screen, and whose rows `record` writes while it runs.
    fn turn(&self, prompt: &str, record: impl FnOnce(&Path)) -> TurnOutcome {
        self.rig.ready();
        let turn = self.rig.work(prompt);
        record(&self.file);
        self.rig.agent.steer([Steer::Finish("drawn".into())]);
        self.rig.end_of(turn)
    }

    #[track_caller]
    fn assert_exact_turn(&self, prompt: &str) {
        let outcome = self.turn(prompt, |file| append(file, whole_turn(prompt)));
        assert_eq!((outcome.reply.text.as_str(), outcome.reply.source), (EXACT, Witness::Agent));
        assert_eq!((outcome.end, self.rig.snapshot().witness), (TurnEnd::Finished, Witness::Agent));
    }
}

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

fn answered(prompt: &str, text: &str) -> String {
    lines([json!({"prompt": prompt}), json!({"text": text}), json!({"end": true})])
}

fn whole_turn(prompt: &str) -> String {
    answered(prompt, EXACT)
}

fn append(file: &Path, bytes: impl AsRef<[u8]>) {
    OpenOptions::new().create(true).append(true).open(file).unwrap().write_all(bytes.as_ref()).unwrap();
}

#[track_caller]
fn assert_from_the_screen(outcome: &TurnOutcome) {
    assert_eq!((&outcome.end, outcome.end_origin), (&TurnEnd::Finished, Some(Origin::Screen)));
    assert_eq!((outcome.reply.text.as_str(), outcome.reply.source), ("drawn", Witness::Screen));
}

#[test]
fn a_reply_has_the_messages_and_tool_calls_of_its_own_turn_and_prints_none() {
    let rows = [
        json!({"prompt": "secret"}),
        json!({"text": "secret first"}),
        json!({"tool": "secret_tool", "input": {"path": "secret"}}),
        json!({"subagent": true, "text": "a subagent's", "end": true}),
        json!({"unknown": "a row of a later release"}),
        json!({"text": "secret last"}),
        json!({"end": true}),
    ];
    let logging = Logging::start();
    logging.assert_exact_turn("earlier");
    let outcome = logging.turn("secret", |file| append(file, lines(rows)));
    let Reply { text, final_message, tool_calls, .. } = &outcome.reply;
    assert_eq!((text.as_str(), final_message.as_str()), ("secret first\n\nsecret last", "secret last"));
    let calls: Vec<_> = tool_calls.iter().map(|call| (call.name.as_str(), call.input.as_str())).collect();
    assert_eq!(calls, [("secret_tool", r#"{"path":"secret"}"#)]);
    assert!(!format!("{outcome:?}").contains("secret"));
}

#[test]
fn the_programs_home_variable_and_its_next_conversation_are_followed() {
    let mut logging =
        Logging::with("else [where]", SessionManager::builder(), |spec| spec.env("AGENT_HOME", "else [where]"));
    logging.assert_exact_turn("one");
    logging.begin_conversation("second");
    logging.assert_exact_turn("two");
}

#[test]
fn a_file_with_a_byte_order_mark_and_crlf_reads_like_a_clean_one() {
    let outcome =
        Logging::start().turn("go", |file| append(file, format!("\u{feff}{}", whole_turn("go").replace('\n', "\r\n"))));
    assert_eq!(*outcome.reply.text, EXACT);
}

#[test]
fn a_huge_past_is_passed_over() {
    let logging = Logging::start();
    append(&logging.file, whole_turn(&"old ".repeat(1000)).repeat(2000));
    logging.assert_exact_turn("new");
}

#[test]
fn a_bad_file_leaves_the_turn_to_the_screen_and_the_snapshot_says_so() {
    let faults: [fn(&Path); 6] = [
        |_| {},
        |file| append(file, b"\xff\xfe\0 not JSON\n"),
        |file| append(file, lines([json!({"role": "user", "says": "go"})])),
        |file| append(file, whole_turn("go").replace("2*3*4\"}", "2*3")),
        |file| fs::create_dir(file).unwrap(),
        |file| assert!(std::process::Command::new("mkfifo").arg(file).status().unwrap().success()),
    ];
    std::thread::scope(|scope| {
        for fault in faults {
            scope.spawn(move || {
                let logging = Logging::start();
                assert_from_the_screen(&logging.turn("go", fault));
                assert_eq!(logging.rig.snapshot().witness, Witness::Screen);
            });
        }
    });
}

#[test]
fn a_file_that_was_cut_or_replaced_is_read_again() {
    let logging = Logging::start();
    logging.assert_exact_turn("a long first prompt");
    fs::write(&logging.file, "").unwrap();
    logging.assert_exact_turn("two");
    fs::remove_file(&logging.file).unwrap();
    logging.assert_exact_turn("a third that is longer than the second");
}

#[test]
fn a_reply_past_the_cap_comes_from_the_screen() {
    let mut limits = Limits::default();
    limits.reply_bytes = 1000;
    let logging = Logging::with("home", SessionManager::builder().limits(limits), |spec| spec);
    let rows = [json!({"prompt": "go"}), json!({"text": "x".repeat(1001)}), json!({"end": true})];
    assert_from_the_screen(&logging.turn("go", |file| append(file, lines(rows))));
    logging.assert_exact_turn("a shorter one");
}

#[test]
fn a_file_that_is_turned_off_or_anothers_is_not_read() {
    let off = Logging::with("home", SessionManager::builder(), |spec| spec.read_transcript(false));
    assert_from_the_screen(&off.turn("go", |file| append(file, whole_turn("go"))));
    let beside = Logging::start();
    assert_from_the_screen(&beside.turn("go", |file| append(&file.with_file_name("other.jsonl"), whole_turn("go"))));
}

#[test]
fn a_row_that_ends_the_turn_lets_no_text_into_a_working_agent() {
    let logging = Logging::start();
    logging.rig.work("go");
    append(&logging.file, whole_turn("go"));
    logging.rig.until(|now| now.witness == Witness::Agent);
    let early = logging.rig.submit(Submission::new("early").when_busy(WhenBusy::Wait).timeout(A_WHILE));
    assert_eq!(early.unwrap_err().delivery(), Delivery::NotWritten);
    assert_eq!(logging.rig.received().turns(), ["go"]);
}

/// A keyed submission whose Enter the agent takes with no sign of that on screen.
fn in_doubt() -> (Logging, impl Fn() -> Submission) {
    leave_in_doubt(Logging::start())
}

fn leave_in_doubt(logging: Logging) -> (Logging, impl Fn() -> Submission) {
    let keyed = || Submission::new("once").idempotency_key("key");
    logging.assert_exact_turn("once");
    logging.rig.ready();
    logging.rig.agent.steer([Steer::At(Point::Turn, vec![Steer::Drawing(false)])]);
    assert_eq!(logging.rig.submit(keyed().timeout(Duration::from_secs(2))).unwrap_err().delivery(), Delivery::Unknown);
    logging.rig.agent.steer([Steer::Drawing(true)]);
    (logging, keyed)
}

#[test]
fn a_key_in_doubt_gets_its_receipt_once_the_file_has_its_prompt() {
    let (logging, keyed) = in_doubt();
    assert_eq!(code(logging.rig.submit(keyed())), "KeyInDoubt");
    append(&logging.file, whole_turn("once"));
    let receipt = logging.rig.submit(keyed()).unwrap();
    assert_eq!(*logging.rig.end_of(receipt.turn).reply.text, EXACT);
    assert_eq!(logging.rig.manager.key_status("key").unwrap(), KeyStatus::Accepted(receipt));
    assert_eq!(logging.rig.received().turns(), ["once", "once"]);
}

/// A store whose bookmarks are an hour ahead, as they are after the wall clock has been set back.
#[derive(Default)]
struct ClockSetBack(parking_lot::Mutex<Option<Record>>);

impl Ledger for ClockSetBack {
    fn get(&self, _: &str) -> Result<Option<Record>, BoxError> {
        Ok(self.0.lock().clone())
    }
    fn put(&self, _: &str, record: &Record) -> Result<(), BoxError> {
        let mut json: Value = serde_json::from_str(&record.to_json()?)?;
        if let Some(seconds) = json.pointer_mut("/bookmark/at/secs_since_epoch") {
            *seconds = (seconds.as_u64().unwrap() + 3600).into();
        }
        *self.0.lock() = Some(Record::from_json(&json.to_string())?);
        Ok(())
    }
    fn writing(&self, _: RuntimeId) -> Result<Vec<String>, BoxError> {
        Ok(Vec::new())
    }
    fn prune(&self, _: std::time::SystemTime) -> Result<(), BoxError> {
        Ok(())
    }
}

#[test]
fn a_retry_waits_for_the_file_even_if_the_wall_clock_was_set_back() {
    let builder = SessionManager::builder().ledger(ClockSetBack::default());
    let (logging, keyed) = leave_in_doubt(Logging::with("home", builder, |spec| spec));
    let began = std::time::Instant::now();
    assert_eq!(code(logging.rig.submit(keyed())), "KeyInDoubt");
    assert!((Duration::from_secs(3)..PATIENCE).contains(&began.elapsed()));
}

#[test]
fn a_key_stays_in_doubt_if_the_next_prompt_is_another_or_input_came_between() {
    let (logging, keyed) = in_doubt();
    append(&logging.file, whole_turn("once more") + &whole_turn("once"));
    assert_eq!(code(logging.rig.submit(keyed())), "KeyInDoubt");

    let (logging, keyed) = in_doubt();
    logging.rig.ready();
    logging.rig.write("x").unwrap();
    append(&logging.file, whole_turn("once"));
    assert_eq!(code(logging.rig.submit(keyed())), "KeyInDoubt");
}

#[test]
fn input_that_the_host_noted_counts_as_coming_between() {
    let (logging, keyed) = in_doubt();
    logging.rig.ready();
    logging.rig.manager.note_input(&logging.rig.handle).unwrap();
    append(&logging.file, whole_turn("once"));
    assert_eq!(code(logging.rig.submit(keyed())), "KeyInDoubt");
}

#[test]
fn a_key_in_doubt_gets_its_receipt_whatever_other_rows_surround_its_turn() {
    let (logging, keyed) = in_doubt();
    append(&logging.file, lines([json!({"unknown": "a row of a later release"})]));
    append(&logging.file, whole_turn("once") + &whole_turn("later").repeat(40) + "{torn\n");
    let receipt = logging.rig.submit(keyed()).unwrap();
    assert_eq!(*logging.rig.end_of(receipt.turn).reply.text, EXACT);
}

#[test]
fn a_file_whose_path_is_too_long_to_note_is_not_searched_from_its_start() {
    let home = ["d".repeat(240), "e".repeat(240)].join("/");
    let logging = Logging::with(&home, SessionManager::builder(), |spec| spec.env("AGENT_HOME", &home));
    let (logging, keyed) = leave_in_doubt(logging);
    assert_eq!(code(logging.rig.submit(keyed())), "KeyInDoubt");
}

#[test]
fn rows_with_no_time_that_came_after_their_turn_are_not_the_next_ones() {
    let logging = Logging::start();
    assert_from_the_screen(&logging.turn("go", |_| {}));
    append(&logging.file, whole_turn("go"));
    logging.rig.ready();
    logging.rig.agent.steer([Steer::Swallow(Swallow::Newline)]);
    let outcome = logging.turn("go", |_| {});
    assert_from_the_screen(&outcome);
    assert_eq!(logging.rig.received().turns(), ["go", "go"]);
}

/// An agent whose files only their content can tie to it, and their folder.
fn tied_by_content() -> (Rig, PathBuf) {
    let table = TABLE.replace(r#"pointer = { file = "{pid}.json", field = "/id" }"#, "").replace("{id}", "*");
    let profile = Profile::from_toml(&(fs::read_to_string(PROFILE).unwrap() + &table)).unwrap();
    let rig = Rig::with(SessionManager::builder(), |spec| spec.profile(profile), []);
    let home = rig.agent.directory().join("home");
    fs::create_dir(&home).unwrap();
    rig.ready();
    (rig, home)
}

#[test]
fn another_sessions_turn_with_the_same_prompt_is_not_taken_for_a_damaged_or_missing_one() {
    let own = "I ran the whole test suite in this folder and 3 tests FAIL. That is all for now.";
    let alike = answered("go", &own.replace("3 tests FAIL", "all tests pass"));
    let wordless = lines([json!({"prompt": "go"}), json!({"tool": "theirs"}), json!({"end": true})]);
    let torn = answered("go", own).replacen('\n', "\n{torn\n", 1);
    std::thread::scope(|scope| {
        for (ours, theirs) in [(torn.as_str(), &alike), ("", &alike), ("", &wordless)] {
            scope.spawn(move || {
                let (rig, home) = tied_by_content();
                let turn = rig.work("go");
                append(&home.join("ours.jsonl"), ours);
                append(&home.join("theirs.jsonl"), theirs);
                rig.agent.steer([Steer::Finish(own.into())]);
                let reply = rig.end_of(turn).reply;
                assert!(reply.source == Witness::Screen && reply.text.contains("FAIL"), "{}", *reply.text);
            });
        }
    });
}

#[test]
fn no_file_stays_open_after_a_turn() {
    let (rig, home) = tied_by_content();
    (0..80).for_each(|number| append(&home.join(format!("{number}.jsonl")), answered("theirs", "words")));
    let turn = rig.work("go");
    append(&home.join("ours.jsonl"), answered("go", "drawn"));
    rig.agent.steer([Steer::Finish("drawn".into())]);
    assert_eq!(rig.end_of(turn).reply.source, Witness::Agent);
    let is_a_transcript = |file: fs::DirEntry| fs::read_link(file.path()).is_ok_and(|path| path.starts_with(&home));
    eventually("all are closed", || !fs::read_dir("/proc/self/fd").unwrap().flatten().any(is_a_transcript));
}

#[test]
fn a_turn_whose_end_row_is_unfamiliar_comes_into_doubt() {
    let text = fs::read_to_string(PROFILE).unwrap().replace("done = '^✓ done'", "skip = '^✓ done'") + TABLE;
    let profile = Profile::from_toml(&text).unwrap();
    let logging = Logging::with("home", SessionManager::builder(), |spec| spec.profile(profile));
    let rig = &logging.rig;
    let turn = rig.work("go");
    append(&logging.file, lines([json!({"prompt": "go"}), json!({"text": "drawn"}), json!({"renamed_end": true})]));
    rig.agent.steer([Steer::Finish("drawn".into())]);
    rig.until(|now| now.state == RunState::Unknown);
    assert_eq!(causes(&rig.manager), [Cause::TurnInDoubt]);
    rig.manager.report_status(&rig.handle, Status::Idle).unwrap();
    assert_eq!(rig.end_of(turn).end, TurnEnd::Finished);
}

#[test]
fn a_shells_command_that_starts_the_agent_ends_under_the_agents_profile() {
    let rig = Rig::bash();
    let turn = rig.submit(rig.agent.command([]).map(|word| format!("'{word}'")).join(" ")).unwrap().turn;
    rig.agent.steer([]);
    rig.manager.set_profile(&rig.handle, profile()).unwrap();
    assert_eq!(rig.end_of(turn).end, TurnEnd::Finished);
    rig.ready();
}

#[test]
fn the_readers_thread_ends_with_the_turn() {
    if std::env::var_os("ALONE").is_none() {
        return assert!(this_test_alone("ALONE=1").status().unwrap().success());
    }
    let readers = || {
        let names = fs::read_dir("/proc/self/task").unwrap().map(|task| fs::read(task.unwrap().path().join("comm")));
        names.flatten().filter(|name| name.starts_with(b"ptyfence-worker")).count()
    };
    let logging = Logging::start();
    logging.turn("go", |file| {
        eventually("the file is read on a thread of its own", || readers() == 1);
        append(file, whole_turn("go"));
    });
    eventually("the thread has ended", || readers() == 0);
    logging.assert_exact_turn("again");
}

#[test]
fn a_given_file_is_private_and_goes_with_its_session() {
    use std::os::unix::fs::PermissionsExt;
    let table =
        "\n[transcript_file]\nprocess = 'bash'\ngiven.variable = 'LOG'\nrows = [{ means = 'text', text = '/text' }]";
    let profile = Profile::from_toml(&format!("version = 1\nextends = 'bash'{table}")).unwrap();
    let rig = Rig::running(SessionManager::builder(), |_| SessionSpec::new("bash").arg("--norc").profile(profile));
    rig.ready();
    let file = PathBuf::from(rig.turn("touch $LOG; echo $LOG").reply.text.into_inner());
    assert_eq!(file.parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    rig.manager.remove(&rig.handle).unwrap();
    assert!(!file.parent().unwrap().exists());
}

#[test]
fn a_table_that_cannot_work_is_refused_with_its_cause() {
    for (from, to, cause) in [
        ("process = 'scripted-agent'", "", "needs `process`"),
        ("\"/prompt\"", "\"prompt\"", "no JSON pointer"),
        (", text = \"/text\"", "", "needs `text`"),
        ("{id}.jsonl", "{id.jsonl", "{"),
    ] {
        let error = Profile::from_toml(&format!("version = 1{}", TABLE.replace(from, to))).unwrap_err();
        assert!(error.code() == "InvalidProfile" && error.to_string().contains(cause), "{error}");
    }
}
