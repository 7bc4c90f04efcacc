//! The `send` example, as a script would run it.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::agent::Agent;
use crate::lab::{self, Lab};
use crate::{support, texts};

pub fn send_example(agent: Agent) {
    let example = support::example("send");
    let lab = Lab::new(agent);
    let sent = [texts::SHORT.into(), texts::wrapping(), texts::lines(8), texts::CJK.into(), texts::huge()];
    let file = lab.path().join("huge.txt");
    fs::write(&file, &sent[4]).unwrap();
    let mut send = Command::new(example);
    send.args(["--json", "--timeout", "60", "--profile", &agent.name()]);
    send.args(sent[..4].iter().flat_map(|text| ["--text", text])).arg("--file").arg(file);
    let output = send.arg("--").args(lab::command(agent, lab.path())).output().unwrap();

    assert!(output.status.success(), "{output:?}");
    let reports = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
    let summary = |report: Value| ["delivery", "state", "reply"].map(|field| report[field].as_str().map(String::from));
    let wanted = ["accepted", "idle", "LAB_REPLY"].map(|word| Some(word.to_owned()));
    assert_eq!(reports.map(summary).collect::<Vec<_>>(), vec![wanted; 5]);
    lab.assert_turns(&sent);
}
