//! The `send` example's fixed command line, and the `race` example. Both always use a PTY.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Agent, PROFILE, Steer, example};

const REPL: &str = "while read -rp 'repl> ' line; do echo \"heard $line\"; done";

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One field of each line of JSON.
    fn column(&self, field: &str) -> Value {
        self.lines().iter().map(|line| line[field].clone()).collect()
    }
}

/// Runs in the agent's directory.
fn run(name: &'static str, agent: &Agent, args: &[&str]) -> Run {
    let mut command = Command::new(example(name));
    let output = command.args(args).current_dir(agent.directory()).env("HISTFILE", "").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn send(args: &[&str]) -> Run {
    run("send", &Agent::new(), args)
}

fn send_to(agent: &Agent, orders: &[Steer], options: &[&str]) -> Run {
    let command = agent.command(orders);
    let command = command.each_ref().map(String::as_str);
    run("send", agent, &[&["--json", "--profile", PROFILE], options, &["--"], &command].concat())
}

#[test]
fn json_has_one_line_for_each_text_with_the_five_fields() {
    let run = send(&["--json", "--size", "77x20", "--text", "stty size", "--", "bash", "--norc"]);
    let [mut line] = <[Value; 1]>::try_from(run.lines()).unwrap();
    assert!(line["submit_ms"].take().as_f64().unwrap() > 0.0);
    let expected = json!({"delivery": "accepted", "error": null, "submit_ms": null, "state": "idle", "reply": "20 77"});
    assert_eq!((run.status, line), (0, expected));
}

#[test]
fn ready_describes_a_script_whatever_its_interpreter() {
    let run = send(&["--json", "--ready", "^repl> ", "--text", "one", "--", "bash", "-c", REPL]);
    assert_eq!((run.status, run.column("reply")), (0, json!(["heard one"])));
}

#[test]
fn texts_and_files_go_in_the_order_given_however_the_files_were_saved() {
    let agent = Agent::new();
    for (name, content) in [("windows", "\u{feff}two\r\nlines\r\n"), ("mac", "old\rmac\r"), ("é 日", "日本 🙂")] {
        std::fs::write(agent.directory().join(name), content).unwrap();
    }
    let options = ["--file", "windows", "--text", "z", "--file=mac", "--text", "--help me", "--file", "é 日"];
    assert_eq!(send_to(&agent, &[], &options).status, 0);
    assert_eq!(agent.log().turns(), ["two\nlines", "z", "old\nmac", "--help me", "日本 🙂"]);
}

#[test]
fn a_failure_gives_status_one_and_does_not_stop_later_texts() {
    let agent = Agent::new();
    let swallow = Steer::Swallow(crate::support::Swallow::Completion);
    let run = send_to(&agent, &[swallow], &["--text", "see main", "--text", "!ls", "--text", "", "--text", "fine"]);
    assert_eq!(run.column("delivery"), json!(["withdrawn", "not_written", "not_written", "accepted"]));
    assert_eq!(run.column("error"), json!(["Unconfirmed", "UnsafeText", "UnsafeText", null]));
    assert_eq!((run.status, agent.log().turns()), (1, vec!["fine"]));
}

#[test]
fn it_answers_no_dialog() {
    let agent = Agent::new();
    let orders = [Steer::StayBusy(true), Steer::At(crate::support::Point::Turn, vec![Steer::permission()])];
    let run = send_to(&agent, &orders, &["--timeout", "3", "--text", "use a tool", "--text", "1"]);
    assert_eq!((run.column("error"), run.column("state")), (json!([null, "NotReady"]), json!(["waiting", "waiting"])));
    assert_eq!((run.status, agent.log().answers().len()), (1, 0));
}

#[test]
fn a_program_that_exits_is_reported_as_ended() {
    let run = send(&["--json", "--text", "exit", "--text", "true", "--", "bash", "--norc"]);
    assert_eq!((run.column("error"), run.column("state")), (json!([null, "Exited"]), json!(["ended", "ended"])));
    assert_eq!(run.status, 1);
}

#[test]
fn ready_describes_the_prompt_of_an_unknown_program() {
    let repl = ["--json", "--text", "hi", "--", "env", "bash", "-c", REPL];
    let run = send(&[&["--ready", "^repl> "][..], &repl].concat());
    assert_eq!((run.status, run.column("reply")), (0, json!(["heard hi"])));
    let run = send(&[&["--timeout", "0.3"][..], &repl].concat());
    assert_eq!((run.status, run.column("delivery")), (1, json!(["not_written"])));
}

#[test]
fn a_profile_is_a_built_in_name_or_a_file() {
    let run = send(&["--profile", "bash", "--text", "echo plain$((6 * 7))", "--", "env", "bash", "--norc"]);
    assert!(run.status == 0 && run.stdout.starts_with("accepted") && run.stdout.ends_with("\nplain42\n"));

    let agent = Agent::new();
    let profile = "\u{feff}version = 1\r\nextends = 'line'\r\n[line]\r\nprompt = '^repl> '\r\n";
    std::fs::write(agent.directory().join("repl"), profile).unwrap();
    let run = self::run("send", &agent, &["--json", "--profile", "repl", "--text", "hi", "--", "bash", "-c", REPL]);
    assert_eq!(run.column("reply"), json!(["heard hi"]), "{}", run.stderr);
}

#[test]
fn a_wrong_call_or_a_failed_start_gives_status_two_and_names_the_cause() {
    let agent = Agent::new();
    std::fs::write(agent.directory().join("bad.toml"), "version = 1\nnonsense = 2").unwrap();
    std::fs::write(agent.directory().join("utf16"), b"\xff\xfeh\0i\0").unwrap();
    for (args, cause) in [
        ("-- touch started", "--text"),
        ("--text a", "PROGRAM"),
        ("--text a -- /no/such/program", "/no/such/program"),
        ("--text a --file missing -- touch started", "missing"),
        ("--file utf16 -- touch started", "UTF-8"),
        ("--size 0x0 --text a -- touch started", "0x0"),
        ("--size wide --text a -- touch started", "wide"),
        ("--timeout nan --text a -- touch started", "--timeout"),
        ("--ready ( --text a -- touch started", "unclosed"),
        ("--profile cloude --text a -- touch started", "claude"),
        ("--profile missing.toml --text a -- touch started", "missing.toml"),
        ("--profile bad.toml --text a -- touch started", "bad.toml:2"),
    ] {
        let run = run("send", &agent, &args.split(' ').collect::<Vec<_>>());
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(cause), "{args}: {}", run.stderr);
    }
    assert!(!agent.directory().join("started").exists());
}

#[test]
fn the_race_garbles_lines_only_when_it_is_unguarded() {
    let run = run("race", &Agent::new(), &[]);
    let (unguarded, guarded) = run.stdout.split_once("submit_guarded").unwrap();
    assert!(unguarded.contains("MERGED") && !guarded.contains("MERGED"), "{}", run.stdout);
    assert!(run.status == 0 && guarded.contains("8 of 8 commands arrived whole"), "{}", run.stdout);
}
