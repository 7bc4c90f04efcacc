//! The `wrap` example. A session of the test's own is the person's terminal.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use alacritty_terminal::event::VoidListener;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term};
use alacritty_terminal::vte::ansi::Processor;
use ptyfence::*;
use serde_json::{Value, json};

use crate::common::*;

struct Person {
    manager: SessionManager,
    terminal: SessionHandle,
    agent: Agent,
}

impl Person {
    /// Runs `script` in the person's terminal, where `"$@"` is `wrap` around `program`.
    fn running(script: &str, flags: &[&str], program: impl FnOnce(&Agent) -> Vec<String>) -> Self {
        let (manager, agent) = (SessionManager::new(), Agent::new());
        let socket = agent.directory().join("wrap.sock");
        let spec = SessionSpec::new("bash").args(["-c", script, "-"]).arg(example("wrap")).args(flags);
        let spec = spec.arg("--socket").arg(&socket).arg("--").args(program(&agent)).cwd(agent.directory());
        let terminal =
            manager.spawn(spec.env("WHERE", format!("unix:{}", socket.display())).env("HISTFILE", "")).unwrap();
        Self { manager, terminal, agent }
    }

    fn with_agent(flags: &[&str]) -> Self {
        let person =
            Self::running(r#"exec "$@""#, &[&["--profile", PROFILE], flags].concat(), |agent| agent.command([]).into());
        person.ok(json!({"do": "wait_ready"}));
        person
    }

    fn socket(&self) -> PathBuf {
        self.agent.directory().join("wrap.sock")
    }

    fn send(&self, line: &str) -> Value {
        eventually("wrap listens", || UnixStream::connect(self.socket()).is_ok());
        let mut link = UnixStream::connect(self.socket()).unwrap();
        writeln!(link, "{line}").unwrap();
        serde_json::from_str(&BufReader::new(link).lines().next().unwrap().unwrap()).unwrap()
    }

    #[track_caller]
    fn ok(&self, request: Value) -> Value {
        let response = self.send(&request.to_string());
        response.get("ok").unwrap_or_else(|| panic!("{response}")).clone()
    }

    fn code(&self, request: Value) -> Value {
        self.send(&request.to_string())["error"]["code"].take()
    }

    #[track_caller]
    fn sees(&self, text: &str) {
        eventually(text, || self.manager.snapshot(&self.terminal).unwrap().screen.contains(text));
    }

    fn types(&self, keys: &str) {
        self.manager.write(&self.terminal, keys).unwrap();
    }
}

#[test]
fn the_manuals_client_gets_its_reply_and_the_person_sees_the_turn() {
    let client = include_str!("../../docs/wrap.md").split("```python\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(client.lines().count(), 10);
    let person = Person::with_agent(&[]);
    let output = Command::new("python3").args(["-c", client]).arg(person.socket()).arg("é \"two\"").output();
    assert_eq!(String::from_utf8(output.expect("this test needs python3").stdout).unwrap(), "got 8 bytes\n");
    assert_eq!(person.agent.log().turns(), ["é \"two\""]);
    person.sees("● got 8 bytes");
}

#[test]
fn a_persons_draft_refuses_a_submission_and_holds_the_queue() {
    let person = Person::with_agent(&[]);
    person.sees("scripted");
    person.types("half a li");
    person.sees("> half a li");
    assert_eq!(person.code(json!({"do": "submit", "text": "merged"})), "ComposerNotEmpty");
    let [first, second] =
        ["cancelled", "queued"].map(|text| person.ok(json!({"do": "queue", "text": text}))["ticket"].take());
    person.ok(json!({"do": "cancel", "ticket": first}));
    assert_eq!(person.ok(json!({"do": "wait_queued", "ticket": second, "timeout": 0})), Value::Null);
    person.types("ne\r");
    let turn = person.ok(json!({"do": "wait_queued", "ticket": second}))["turn"].take();
    assert_eq!(person.ok(json!({"do": "wait_turn", "turn": turn}))["end"], "finished");
    assert_eq!(person.agent.log().turns(), ["half a line", "queued"]);
}

#[test]
fn a_dialog_is_answered_only_with_the_flag_and_a_turn_is_interrupted() {
    for (flags, answers) in [(&[][..], &[][..]), (&["--allow-answers"], &["Yes"])] {
        let person = Person::with_agent(flags);
        person.agent.steer([Steer::StayBusy(true), Steer::At(Point::Turn, vec![Steer::permission()])]);
        let turn = person.ok(json!({"do": "submit", "text": "go"}))["turn"].take();
        let dialog = person.ok(json!({"do": "wait_turn", "turn": turn}))["end"]["blocked"]["dialog"]["id"].take();
        let refusal = person.code(json!({"do": "answer", "dialog": dialog, "approve": true}));
        assert_eq!(refusal, if answers.is_empty() { json!("AnswersNotAllowed") } else { Value::Null });
        assert_eq!(person.ok(json!({"do": "interrupt"})), "stopped");
        assert_eq!(person.agent.log().answers(), answers);
    }
}

#[test]
fn a_paste_that_meets_stranded_text_is_dropped_whole_and_the_next_key_works() {
    let person = Person::with_agent(&[]);
    person.agent.steer([Steer::Erasing(false), Steer::Swallow(Swallow::Completion)]);
    let response = person.send(&json!({"do": "submit", "text": "left"}).to_string());
    assert_eq!(person.code(json!({"do": "submit", "text": "more"})), "InputIsolationRequired", "{response}");
    person.types(&format!("\x1b[200~{}\x1b[201~", "tail\r".repeat(2000)));
    eventually("it is the person's", || person.code(json!({"do": "submit", "text": "more"})) == "ComposerNotEmpty");
    person.types("over");
    person.sees("> left.rsover");
    assert!(!person.agent.log().read().contains("tail"));
}

#[test]
fn a_command_is_sent_only_with_the_flag() {
    for (flags, turns) in [(&[][..], &[][..]), (&["--allow-commands"], &["!make"])] {
        let person = Person::with_agent(flags);
        let refusal = person.code(json!({"do": "submit", "text": "!make", "command": true}));
        assert_eq!(refusal, if turns.is_empty() { json!("CommandsNotAllowed") } else { Value::Null });
        assert_eq!(person.agent.log().turns(), turns);
    }
    let queued = json!({"do": "queue", "text": "!make", "command": true});
    assert_eq!(Person::with_agent(&[]).code(queued), "CommandsNotAllowed");
}

#[test]
fn a_script_gets_the_reply_of_a_turn_that_ends_the_program() {
    let person = Person::running(r#"exec "$@""#, &[], |_| vec!["bash".into(), "--norc".into()]);
    person.ok(json!({"do": "wait_ready"}));
    let link = UnixStream::connect(person.socket()).unwrap();
    let ask = |request: Value| -> Value {
        writeln!(&link, "{request}").unwrap();
        serde_json::from_str::<Value>(&BufReader::new(&link).lines().next().unwrap().unwrap()).unwrap()["ok"].take()
    };
    let turn = ask(json!({"do": "submit", "text": "echo bye; exit 7"}))["turn"].take();
    let outcome = ask(json!({"do": "wait_turn", "turn": turn}));
    assert_eq!(outcome["end"]["died"]["code"], 7, "{outcome}");
    assert!(outcome["reply"]["text"].as_str().unwrap().starts_with("bye"));
}

#[test]
fn a_terminal_that_takes_no_output_does_not_keep_it_from_ending() {
    // This stops the terminal's output, as Ctrl-S would.
    const STOP: &str = r#"python3 -c 'import termios; termios.tcflow(1, termios.TCOOFF)' >"$OUTER""#;
    let program = format!("read; {STOP}; echo unseen; kill -TERM $PPID; read");
    let person = Person::running(r#"OUTER=$(tty) exec "$@""#, &[], |_| vec!["bash".into(), "-c".into(), program]);
    person.ok(json!({"do": "status"}));
    person.types("\r");
    let snapshot = || person.manager.snapshot(&person.terminal).unwrap();
    eventually("wrap has ended", || !snapshot().alive);
    assert!(snapshot().exit.unwrap().code == Some(143) && !person.socket().exists());
    assert!(!snapshot().screen.contains("unseen"));
}

#[test]
fn a_bad_request_is_refused_and_writes_nothing() {
    let person = Person::with_agent(&["--allow-answers"]);
    for line in [
        "{",
        "[]",
        r#"{"do": "write", "text": "y"}"#,
        r#"{"do": "submit", "text": "a", "wiat": true}"#,
        r#"{"do": "status", "timeout": -1}"#,
        r#"{"do": "answer", "dialog": "1"}"#,
    ] {
        assert_eq!(person.send(line)["error"]["code"], "InvalidInput", "{line}");
    }
    assert_eq!(person.send(&"x".repeat(9 << 20))["error"]["code"], "TooLarge");
    let response = person.send("\u{feff}{\"id\": [7], \"do\": \"submit\", \"text\": \"a\\u001b\"}\r");
    assert_eq!((&response["id"], &response["error"]["code"]), (&json!([7]), &json!("UnsafeText")));
    assert_eq!(person.agent.log().read(), "");
}

#[test]
fn the_socket_is_private_and_unnamed_and_the_size_follows_the_window() {
    let person = Person::running(r#"umask 0; exec "$@""#, &[], |_| vec!["bash".into(), "--norc".into()]);
    let run = |text: &str| {
        let turn = person.ok(json!({"do": "submit", "text": text, "wait": true}))["turn"].take();
        person.ok(json!({"do": "wait_turn", "turn": turn}))["reply"]["text"].take()
    };
    assert_eq!(run("env | grep -c wrap.sock; umask"), "0\n0000");
    assert_eq!(person.socket().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    person.manager.resize(&person.terminal, Size::new(71, 13)).unwrap();
    eventually("the size has followed", || person.ok(json!({"do": "status"}))["size"] == json!(Size::new(71, 13)));
    assert_eq!(run("stty size"), "13 71");
}

#[test]
fn the_terminal_is_restored_on_every_way_out() {
    const SCRIPT: &str = r#"read; stty -g >before; "$@"; status=$?; stty -g >after; exit $status"#;
    const MODES: &str = r"printf '\e[?1049;1002;1006;1004;2004;1h\e[?25l\e[>1u\e=\e[3;9r'; echo up; read";
    // `$$` is the program, and `$PPID` is `wrap`.
    for (way_out, status) in
        [("exit 3", 3), ("kill -KILL $$", 137), ("kill -TERM $PPID; read", 143), ("kill -HUP $PPID; read", 129)]
    {
        let person = Person::running(SCRIPT, &[], |_| vec!["bash".into(), "-c".into(), format!("{MODES}; {way_out}")]);
        let mut events = person.manager.subscribe(&person.terminal).unwrap();
        person.types("\r");
        person.sees("up");
        person.types("\r");
        let events = events_until(&mut events, |event| matches!(event, Event::Exited(_)));
        assert!(
            matches!(events.last(), Some(Event::Exited(exit)) if exit.code == Some(status)),
            "{way_out}: {events:?}"
        );
        let fresh =
            || Term::new(Config { kitty_keyboard: true, ..Config::default() }, &TermSize::new(100, 30), VoidListener);
        let (mut terminal, mut parser) = (fresh(), <Processor>::new());
        for event in &events {
            if let Event::Output(bytes) = event {
                parser.advance(&mut terminal, bytes);
            }
        }
        assert_eq!(terminal.mode(), fresh().mode(), "{way_out}");
        let [before, after] =
            ["before", "after"].map(|file| std::fs::read(person.agent.directory().join(file)).unwrap());
        assert!(before == after && !person.socket().exists(), "{way_out}");
    }
}

#[test]
fn a_wrong_start_says_why_and_removes_no_file() {
    let output = Command::new(example("wrap")).args(["--", "bash"]).output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8(output.stderr).unwrap().contains("must be a terminal")
    );
    let person =
        Person::running(r#"echo mine >wrap.sock; "$@"; cat wrap.sock; rm wrap.sock; "$@"; ls; read"#, &[], |_| {
            vec!["no-such".into()]
        });
    person.sees("could not start no-such");
    person.sees("no socket can be made");
    person.sees("mine");
}
