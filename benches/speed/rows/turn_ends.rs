//! How long after the model's last byte `wait_turn` returns, beside the agent's own record of the end.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use ptyfence::{SessionHandle, TurnEnd, Witness};
use serde_json::{Value, json};

use super::agents::{Agent, is_installed};
use crate::kit::PATIENCE;
use crate::table::{Samples, line, unmeasured};

const TURNS: usize = 30;
const ALLOWANCE: Duration = Duration::from_millis(20);
const POLL: Duration = Duration::from_millis(1);

/// The rows that record the end of a turn, as a reader that knows nothing of the crate's rules finds them.
fn recorded_ends(name: &str, folder: &Path, session: &SessionHandle) -> Vec<String> {
    let given = std::env::temp_dir().join(format!("ptyfence-{}/transcript", session.runtime()));
    let (files, marker) = match name {
        "claude" => ("home/.claude/projects/*/*.jsonl", r#""subtype":"turn_duration""#),
        "codex" => ("home/.codex/sessions/*/*/*/*.jsonl", r#""type":"task_complete""#),
        "gemini" => ("home/.gemini/tmp/*/chats/*.jsonl", r#""type":"gemini""#),
        "aider" => (given.to_str().unwrap(), "LLM RESPONSE"),
        _ => return completed_messages(&folder.join("home/.local/share/opencode/opencode.db")),
    };
    let files = glob::glob(folder.join(files).to_str().unwrap()).unwrap();
    let text: String =
        files.map(|file| String::from_utf8_lossy(&fs::read(file.unwrap()).unwrap()).into_owned()).collect();
    text.lines().filter(|row| row.contains(marker)).map(String::from).collect()
}

#[cfg(feature = "sqlite")]
fn completed_messages(file: &Path) -> Vec<String> {
    let database = rusqlite::Connection::open_with_flags(file, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    let stamps = "SELECT json_object('timestamp', data ->> '$.time.completed') FROM message
        WHERE data ->> '$.time.completed' ORDER BY rowid";
    let mut query = database.prepare(stamps).unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[cfg(not(feature = "sqlite"))]
fn completed_messages(_: &Path) -> Vec<String> {
    unreachable!("the row is skipped")
}

/// The time that the agent has written into `row`. aider's has whole seconds only.
fn stamp(row: &str) -> Option<SystemTime> {
    match &serde_json::from_str::<Value>(row).ok()?["timestamp"] {
        Value::String(text) => text.parse::<jiff::Timestamp>().ok()?.try_into().ok(),
        other => Some(SystemTime::UNIX_EPOCH + Duration::from_millis(other.as_u64()?)),
    }
}

fn last_byte(folder: &Path) -> SystemTime {
    let ends = fs::read_to_string(folder.join("ends.jsonl")).unwrap();
    let end: Value = serde_json::from_str(ends.lines().last().unwrap()).unwrap();
    SystemTime::UNIX_EPOCH + Duration::from_secs_f64(end["at"].as_f64().unwrap())
}

/// From the model's last byte: to `wait_turn`'s return, to the end's being in the file, and to the time in that row.
fn time_a_turn(name: &str, agent: &mut Agent, reply: &str) -> [Option<Duration>; 3] {
    let text = agent.next_text();
    let (folder, session) = (agent.folder.path(), &agent.session);
    let before = recorded_ends(name, folder, session).len();
    let turn = agent.manager.submit_guarded(session, text).unwrap().turn;
    let times = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            // It leaves the cores to the agent until the model is about to finish.
            while !folder.join("go").exists() || recorded_ends(name, folder, session).len() == before {
                std::thread::sleep(POLL);
            }
            SystemTime::now()
        });
        std::thread::sleep(Duration::from_millis(600));
        fs::write(folder.join("go"), "").unwrap();
        let outcome = agent.manager.wait_turn(session, turn, PATIENCE).unwrap();
        let returned = SystemTime::now();
        assert_eq!((outcome.end, outcome.reply.source), (TurnEnd::Finished, Witness::Agent));
        assert!(outcome.reply.text.ends_with(reply));
        [Some(returned), Some(watcher.join().unwrap()), stamp(recorded_ends(name, folder, session).last().unwrap())]
    });
    fs::remove_file(folder.join("go")).unwrap();
    times.map(|time| Some(time?.duration_since(last_byte(folder)).unwrap_or_default()))
}

pub fn after_the_last_byte(name: &str) {
    let work = format!("The model's last byte to `wait_turn`'s return, {name}");
    if !is_installed(name) {
        return unmeasured(&work, &format!("skipped: run `tests/lab/lab install {name}`"));
    } else if name == "opencode" && !cfg!(feature = "sqlite") {
        return unmeasured(&work, "skipped: add `--features sqlite`");
    }
    let (mut agent, reply) = (Agent::start(name), "The case is fine.");
    let script = json!({"case": [[{"text": "I am looking.\n\n"}, {"until": "go"}, {"text": reply}]]});
    fs::write(agent.folder.path().join("script.json"), script.to_string()).unwrap();
    let turns: Vec<_> = (0..TURNS).map(|_| time_a_turn(name, &mut agent, reply)).collect();
    let median = |column: usize| {
        let mut samples = Samples::default();
        for turn in &turns {
            samples.push(turn[column]?);
        }
        Some(samples.median())
    };
    let ours = median(0).unwrap();
    for (beside, peer) in [("the end is in the agent's file", median(1)), ("the time in that row", median(2))] {
        let Some(peer) = peer else { continue };
        let later = format!("{:+.1} ms", (ours.as_secs_f64() - peer.as_secs_f64()) * 1e3);
        line(
            &work,
            [&format!("{ours:.1?}"), beside, &format!("{peer:.1?}"), &later, "+20 ms"],
            Some(ours <= peer + ALLOWANCE),
        );
    }
}
