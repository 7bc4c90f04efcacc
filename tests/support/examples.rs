//! Builds examples, which Cargo leaves out when one test target is run alone.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use parking_lot::Mutex;

const FEATURES: [(&str, bool); 4] = [
    ("async", cfg!(feature = "async")),
    ("serde", cfg!(feature = "serde")),
    ("sqlite", cfg!(feature = "sqlite")),
    ("tmux", cfg!(feature = "tmux")),
];

/// The executable of an example, up to date and with this test's features.
pub fn example(name: &'static str) -> PathBuf {
    // The package in `tests/windows` has this one as a binary.
    if let Some(built) = option_env!("CARGO_BIN_EXE_scripted-agent").filter(|_| name == "scripted-agent") {
        return format!("Z:{built}").into();
    }
    static BUILT: Mutex<BTreeMap<&str, PathBuf>> = Mutex::new(BTreeMap::new());
    BUILT.lock().entry(name).or_insert_with(|| build(name)).clone()
}

fn build(name: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    // The portable build's examples would replace those that other tests are running.
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).env_remove("RUSTC_WORKSPACE_WRAPPER");
    cargo.args(["build", "--profile=test", "--offline", "--message-format=json-render-diagnostics", "--example", name]);
    cargo.args(FEATURES.iter().filter(|(_, on)| *on).flat_map(|(feature, _)| ["--features", feature]));
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    messages.flatten().find_map(|message| Some(message["executable"].as_str()?.into())).unwrap()
}
