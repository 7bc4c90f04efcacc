//! A transcript file that is one JSON document, which these tests write for the scripted agent.

use std::fs;

use ptyfence::*;
use serde_json::{Value, json};

use crate::common::*;

const TABLE: &str = r#"
[transcript_file]
process = 'scripted-agent'
pointer = { file = "{pid}.json", field = "/id" }
files = ["{id}.json"]
format = "json"
array = "history"
rows = [
  { means = "prompt", text = "/prompt" },
  { means = "text", text = "/text" },
  { means = "end", when = { "/end" = true } },
]"#;

/// One turn for each of `documents`, which is the file's content from then on.
fn replies(documents: &[String]) -> Vec<(String, Witness)> {
    let profile = Profile::from_toml(&(fs::read_to_string(PROFILE).unwrap() + TABLE)).unwrap();
    let rig = Rig::with(SessionManager::builder(), |spec| spec.profile(profile), []);
    let folder = rig.agent.directory();
    fs::write(folder.join(format!("{}.json", rig.ready().pid.unwrap())), r#"{"id": "talk"}"#).unwrap();
    let turn = |document: &String| {
        rig.ready();
        let turn = rig.work("go");
        fs::write(folder.join("talk.json"), document).unwrap();
        rig.agent.steer([Steer::Finish("drawn".into())]);
        let reply = rig.end_of(turn).reply;
        (reply.text.into_inner(), reply.source)
    };
    documents.iter().map(turn).collect()
}

fn document(answers: &[&str]) -> String {
    let rows = answers.iter().flat_map(|text| [json!({"prompt": "go"}), json!({"text": text, "end": true})]);
    json!({"title": "a talk", "history": rows.collect::<Value>()}).to_string()
}

#[test]
fn each_rewrite_gives_only_its_new_rows() {
    let documents = [document(&["one"]), format!("\u{feff}{}", document(&["one", "two"]))];
    assert_eq!(replies(&documents), [("one".into(), Witness::Agent), ("two".into(), Witness::Agent)]);
}

#[test]
fn a_document_that_is_cut_short_leaves_the_reply_to_the_screen() {
    let torn = document(&["one", "two"]).replace("]", "");
    assert_eq!(replies(&[document(&["one"]), torn])[1], ("drawn".into(), Witness::Screen));
}
