//! A second session in the same folder. One real agent runs at a time, so this plays a real one's rows back.

use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use regex::{NoExpand, Regex};

use crate::agent::Agent;
use crate::lab::Lab;

const COPY_OF_THE_DATABASE: &str = "
    CREATE TEMP TABLE s AS SELECT * FROM session ORDER BY rowid LIMIT 1;
    CREATE TEMP TABLE m AS SELECT * FROM message WHERE session_id IN (SELECT id FROM s) ORDER BY rowid;
    CREATE TEMP TABLE p AS SELECT * FROM part WHERE session_id IN (SELECT id FROM s);
    UPDATE s SET id = id || 'x';
    UPDATE m SET id = id || 'x', session_id = session_id || 'x', time_created = CAST(unixepoch('subsec') * 1000 AS INT),
        data = json_replace(data, '$.parentID', (data ->> 'parentID') || 'x');
    UPDATE p SET id = id || 'x', session_id = session_id || 'x', message_id = message_id || 'x';
    BEGIN IMMEDIATE;
    INSERT INTO session SELECT * FROM s;
    INSERT INTO message SELECT * FROM m;
    INSERT INTO part SELECT * FROM p;
    COMMIT;";

pub struct Neighbour {
    agent: Agent,
    file: PathBuf,
    rows: String,
}

impl Neighbour {
    pub fn from_the_last_session(lab: &Lab) -> Self {
        let files = match lab.agent {
            Agent::Claude => "home/.claude/projects/*/*.jsonl",
            Agent::Codex => "home/.codex/sessions/*/*/*/*.jsonl",
            Agent::Gemini => "home/.gemini/tmp/*/chats/*.jsonl",
            Agent::Opencode => "home/.local/share/opencode/opencode*.db",
            Agent::Aider => "work/.aider.chat.history.md",
            _ => unreachable!("it is not tested beside a neighbour"),
        };
        let found = glob::glob(lab.path().join(files).to_str().unwrap()).unwrap().map(Result::unwrap);
        let file = found.max_by_key(|file| file.metadata().unwrap().len()).unwrap();
        let rows = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        Self { agent: lab.agent, file, rows }
    }

    /// Writes its whole turn, with the present time.
    pub fn run_now(&self) {
        match self.agent {
            Agent::Opencode => {
                rusqlite::Connection::open(&self.file).unwrap().execute_batch(COPY_OF_THE_DATABASE).unwrap();
            }
            Agent::Aider => fs::write(&self.file, fs::read_to_string(&self.file).unwrap() + &self.rows).unwrap(),
            _ => {
                let now = format!(r#""timestamp":"{:.3}""#, Timestamp::now());
                let rows = Regex::new(r#""timestamp":"[^"]+""#).unwrap().replace_all(&self.rows, NoExpand(&now));
                fs::write(self.file.with_extension("x.jsonl"), rows.as_bytes()).unwrap();
            }
        }
    }
}
