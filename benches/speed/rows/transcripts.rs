//! What the past in an agent's transcript file adds to a turn.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use ptyfence::{Profile, SessionManager, Witness};
use serde_json::json;

use crate::kit::PATIENCE;
use crate::support::{PROFILE, Rig, Steer};
use crate::table::{Samples, Target, compare};

const TABLE: &str = r#"
[transcript_file]
process = 'scripted-agent'
home = ["{cwd}"]
pointer = { file = "{pid}.json", field = "/id" }
files = ["{id}.jsonl"]
rows = [{ means = "prompt", text = "/prompt" }, { means = "text", text = "/text" }, { means = "end", when = { "/end" = true } }]"#;

fn rows(prompt: &str, reply: &str) -> String {
    format!("{}\n{}\n{}\n", json!({ "prompt": prompt }), json!({ "text": reply }), json!({ "end": true }))
}

/// Times a fresh session's first turn and its later ones. Its transcript file is `file`.
fn converse(file: &Path, [first, later]: &mut [Samples; 2]) {
    let profile = Profile::from_toml(&(fs::read_to_string(PROFILE).unwrap() + TABLE)).unwrap();
    let rig = Rig::with(SessionManager::builder(), |spec| spec.profile(profile), [Steer::StayBusy(true)]);
    fs::hard_link(file, rig.agent.directory().join("talk.jsonl")).unwrap();
    fs::write(rig.agent.directory().join(format!("{}.json", rig.ready().pid.unwrap())), r#"{"id": "talk"}"#).unwrap();
    let mut file = File::options().append(true).open(file).unwrap();
    let mut turn = || {
        let prompt = format!("turn {}", file.metadata().unwrap().len());
        let receipt = rig.submit(&prompt).unwrap();
        file.write_all(rows(&prompt, "exact").as_bytes()).unwrap();
        rig.agent.steer([Steer::Finish("drawn".into())]);
        assert_eq!(rig.manager.wait_turn(&rig.handle, receipt.turn, PATIENCE).unwrap().reply.source, Witness::Agent);
        rig.ready();
    };
    first.time(1, &mut turn);
    later.time(20, &mut turn);
}

pub fn large_file() {
    let (empty, large) = (tempfile::NamedTempFile::new().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let exchange = rows(&"ask ".repeat(50), &"word ".repeat(400));
    fs::write(&large, exchange.repeat(100_000_000 / exchange.len())).unwrap();
    let (mut with, mut without) = (<[Samples; 2]>::default(), <[Samples; 2]>::default());
    for _ in 0..20 {
        converse(large.path(), &mut with);
        fs::write(&empty, "").unwrap();
        converse(empty.path(), &mut without);
    }
    for ((with, without), turn) in with.iter_mut().zip(&mut without).zip(["A session's first turn", "A later turn"]) {
        let work = format!("{turn} with a 100 MB transcript file");
        compare(&work, with.median(), "with an empty one", without.median(), Target::Within(1.1));
    }
}
