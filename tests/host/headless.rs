//! Sessions on pipes.

use ptyfence::*;
use tempfile::TempDir;

use crate::common::*;
use crate::shell::log;

const LINES: &str = "turn_end = '^end$'";
const WAIT_FOR_GO: &str = "until [ -e go ]; do sleep 0.02; done";

struct Piped {
    manager: SessionManager,
    handle: SessionHandle,
    directory: TempDir,
}

impl Piped {
    fn start(framing: &str, script: &str) -> Self {
        Self::read_by(
            Profile::from_toml(&format!("version = 1\nname = 'piped'\n[headless]\n{framing}")).unwrap(),
            script,
        )
    }

    fn read_by(profile: Profile, script: &str) -> Self {
        let (manager, directory) = (SessionManager::new(), TempDir::new().unwrap());
        let spec = SessionSpec::new("bash").args(["-c", script]).cwd(directory.path()).profile(profile);
        Self { handle: manager.spawn(spec.headless()).unwrap(), manager, directory }
    }

    fn submit(&self, submission: impl Into<Submission>) -> Result<Receipt> {
        self.manager.submit_guarded(&self.handle, submission)
    }

    fn wait(&self, receipt: &Receipt, timeout: Duration) -> Result<(TurnEnd, String)> {
        let outcome = self.manager.wait_turn(&self.handle, receipt.turn, timeout)?;
        Ok((outcome.end, outcome.reply.text.into_inner()))
    }

    fn go(&self) {
        std::fs::write(self.directory.path().join("go"), "").unwrap();
    }

    fn log(&self) -> Vec<String> {
        log(self.directory.path())
    }
}

#[test]
fn half_a_text_in_the_pipe_takes_a_restart_and_leaves_its_key_free() {
    let piped = Piped::start(LINES, "exec sleep 600");
    let long = Submission::new("x".repeat(300_000)).idempotency_key("long").timeout(Duration::from_secs(1));
    assert_eq!(failure(piped.submit(long)), ("TimedOut", Delivery::Stranded));
    assert_eq!(code(piped.manager.release_isolation(&piped.handle)), "NoTerminal");
    assert_eq!(code(piped.submit("next")), "InputIsolationRequired");
    assert_eq!(piped.manager.key_status("long").unwrap(), KeyStatus::NotSubmitted);
}

#[test]
fn a_line_is_a_turn_and_several_lines_are_refused() {
    let piped = Piped::start(LINES, r#"[ -t 0 ] || while read -r line; do echo "got $line"; echo end; done"#);
    for text in (0..50).map(|number| number.to_string()) {
        let receipt = piped.submit(&text).unwrap();
        assert_eq!(receipt.proof, Proof::Read);
        assert_eq!(piped.wait(&receipt, PATIENCE).unwrap(), (TurnEnd::Finished, format!("got {text}\nend")));
    }
    assert_eq!(code(piped.submit("one\ntwo")), "UnsafeText");
    assert_eq!(piped.manager.interrupt(&piped.handle).unwrap(), Interrupted::NothingToStop);
    assert_eq!(causes(&piped.manager), []);
}

#[test]
fn a_json_line_carries_any_text_and_the_queue_waits_for_each_end() {
    let framing = format!("{LINES}\nframing = 'json'\ntemplate = '{{\"text\":$text}}'");
    let piped =
        Piped::start(&framing, &format!(r#"while read -r it; do echo "$it" >>log; {WAIT_FOR_GO}; echo end; done"#));
    let texts = ["\"quoted\"\n\\ $text\t日本", "second"];
    let [first, second] = texts.map(|text| piped.manager.enqueue(&piped.handle, text).unwrap());
    first.wait(PATIENCE).unwrap().unwrap();
    assert_eq!(code(piped.submit("early")), "NotReady");
    assert!(second.wait(A_WHILE).is_none());
    piped.go();
    piped.wait(&second.wait(PATIENCE).unwrap().unwrap(), PATIENCE).unwrap();
    let received: Vec<serde_json::Value> = piped.log().iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(received, texts.map(|text| serde_json::json!({ "text": text })));
}

#[test]
fn exit_and_never_silence_ends_a_one_shot_turn() {
    for status in [0, 3] {
        let piped = Piped::start("framing = 'eof'", &format!("wc -c | tr -d ' '; {WAIT_FOR_GO}; exit {status}"));
        let receipt = piped.submit("line\n".repeat(40_000) + "end").unwrap();
        assert_eq!(code(piped.wait(&receipt, A_WHILE)), "TimedOut");
        assert!(piped.manager.snapshot(&piped.handle).unwrap().state.is_busy());
        assert_eq!(code(piped.submit("second")), "NotReady");
        piped.go();
        let (end, reply) = piped.wait(&receipt, PATIENCE).unwrap();
        let exit = piped.manager.snapshot(&piped.handle).unwrap().exit.unwrap();
        assert_eq!((exit.code, reply.as_str()), (Some(status), "200003"));
        assert_eq!(end, if status == 0 { TurnEnd::Finished } else { TurnEnd::Died(exit) });
    }
}

#[test]
fn a_submission_succeeds_only_once_the_program_has_read_it() {
    let piped =
        Piped::start(LINES, &format!(r#"{WAIT_FOR_GO}; while read -r it; do echo "$it" >>log; echo end; done"#));
    assert_eq!(failure(piped.submit(Submission::new("unread").timeout(A_WHILE))).1, Delivery::Unknown);
    assert_eq!(code(piped.submit("behind it")), "InputIsolationRequired");
    piped.go();
    eventually("it has read", || piped.log() == ["unread"]);
    piped.manager.wait_ready(&piped.handle, PATIENCE).unwrap();
    piped.submit("next").unwrap();
    eventually("it has read on", || piped.log() == ["unread", "next"]);
}

#[test]
fn a_program_that_exits_without_reading_has_not_taken_the_turn() {
    let piped = Piped::start(LINES, "until read -t 0; do sleep 0.02; done");
    assert_eq!(code(piped.submit("unread")), "Exited");
}

#[test]
fn a_program_that_reads_and_exits_at_once_has_taken_the_turn() {
    for _ in 0..20 {
        let piped = Piped::start(LINES, r#"read -r line; echo "$line"; echo end"#);
        let receipt = piped.submit("quick").unwrap();
        assert_eq!((receipt.proof, piped.wait(&receipt, PATIENCE).unwrap().1.as_str()), (Proof::Read, "quick\nend"));
    }
}

#[test]
fn keys_are_refused_on_the_record_but_an_unknown_session_comes_first() {
    let piped = Piped::start(LINES, "cat >log");
    let mut events = piped.manager.subscribe(&piped.handle).unwrap();
    let error = piped.manager.write(&piped.handle, Key::Escape).unwrap_err();
    assert_eq!((error.code(), error.delivery()), ("NoTerminal", Delivery::NotWritten));
    assert!(["`interrupt`", "human takeover"].iter().all(|way| error.to_string().contains(way)));
    assert!(events_so_far(&mut events).contains(&Event::KeysRefused));
    assert_eq!(code(piped.manager.write(&piped.handle, "text\n")), "NoTerminal");
    assert_eq!(code(piped.manager.resize(&piped.handle, Size::new(80, 24))), "NoTerminal");
    assert_eq!(code(piped.manager.stage(&piped.handle, "text")), "NoTerminal");
    piped.manager.remove(&piped.handle).unwrap();
    assert_eq!(code(piped.manager.write(&piped.handle, Key::Escape)), "SessionNotFound");
    assert!(piped.log().is_empty());
}

#[test]
fn an_interrupt_is_one_sigint_and_says_whether_the_program_exited() {
    let interrupt = |on_sigint: &str| {
        // Not a trap, as bash now and then drops a SIGINT that comes while it starts a command.
        let handler = format!("lambda *_: (print(\"INT\", file=open(\"log\", \"a\"), flush=True), {on_sigint})");
        let script = format!(
            "exec python3 -uc 'import signal, time\nsignal.signal(2, {handler})\ninput()\nwhile True: time.sleep(0.02)'"
        );
        let piped = Piped::start(LINES, &script);
        piped.submit("work").unwrap();
        (piped.manager.interrupt(&piped.handle).unwrap(), piped)
    };
    assert!(matches!(interrupt("exit(7)").0, Interrupted::Exited(ExitStatus { code: Some(7), .. })));
    assert_eq!(interrupt("print(\"end\")").0, Interrupted::Stopped);
    let (result, deaf) = interrupt("None");
    assert_eq!(
        (result, deaf.manager.interrupt(&deaf.handle).unwrap()),
        (Interrupted::Signalled, Interrupted::Signalled)
    );
    assert_eq!(deaf.log(), ["INT"]);
}

#[test]
fn standard_error_is_no_part_of_the_reply() {
    let piped = Piped::start("framing = 'eof'", "echo warning >&2; cat; echo; echo late >&2");
    let outcome = piped.manager.wait_turn(&piped.handle, piped.submit("the reply").unwrap().turn, PATIENCE).unwrap();
    assert_eq!((outcome.end, outcome.reply.text.as_str()), (TurnEnd::Finished, "the reply"));
    assert!(outcome.error_output.ends_with("late"), "{}", *outcome.error_output);
}

/// One turn of a program that stands in for `agent`, by printing what `script` does.
fn turn_of_a_stand_in(agent: &str, script: &str) -> (TurnEnd, String) {
    let piped = Piped::read_by(Profile::builtin(agent).unwrap(), &format!("cat >/dev/null; {script}"));
    let receipt = piped.submit("go").unwrap();
    // A wait returns early while a notice of retrying is the latest that the program has said.
    eventually("the stand-in has exited", || !piped.manager.snapshot(&piped.handle).unwrap().alive);
    piped.wait(&receipt, PATIENCE).unwrap()
}

#[test]
fn an_answer_in_json_is_not_taken_for_the_agents_own_row() {
    for agent in ["claude", "codex", "gemini", "opencode"] {
        for kind in ["result", "error", "turn.failed"] {
            let answer = format!(r#"{{"type":"{kind}","value":42}}"#);
            assert_eq!(turn_of_a_stand_in(agent, &format!("echo '{answer}'")), (TurnEnd::Finished, answer));
        }
    }
}

#[test]
fn a_retry_that_worked_is_no_limit() {
    let script = "echo hello; echo 'Attempt 1 failed with status 429. Retrying with backoff...' >&2";
    assert_eq!(turn_of_a_stand_in("gemini", script), (TurnEnd::Finished, "hello".into()));
}

#[test]
fn a_last_line_with_no_newline_counts() {
    assert_eq!(turn_of_a_stand_in("claude", "printf 'Error: bad' >&2; exit 1").0, TurnEnd::Failed);
    let rows = r#"{"type":"thread.started","thread_id":"1"}\n{"type":"item.completed","item":{"type":"agent_message","text":"last"}}"#;
    assert_eq!(turn_of_a_stand_in("codex", &format!("printf '{rows}'")), (TurnEnd::Finished, "last".into()));
}
