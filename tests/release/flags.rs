//! The examples still take the release's flags.

use std::process::Command;

use crate::support::example;

#[track_caller]
fn assert_takes(name: &'static str, usages: &[&str]) {
    let help = String::from_utf8(Command::new(example(name)).arg("--help").output().unwrap().stdout).unwrap();
    for usage in usages {
        assert!(help.contains(usage), "`{name}` has lost `{usage}`:\n{help}");
    }
}

#[test]
fn send_and_replay_keep_their_flags() {
    let settings = ["--profile <NAME|FILE>", "--ready <REGEX>", "--size <COLSxROWS>", "--timeout <SECONDS>", "--json"];
    assert_takes("send", &[&settings[..], &["--text <TEXT>", "--file <FILE>", "-- <PROGRAM>..."]].concat());
    assert_takes("replay", &["--profile <NAME|FILE>", "--screens", "<RECORDING>"]);
}

#[test]
#[cfg(all(feature = "async", feature = "serde"))]
fn web_keeps_its_flags() {
    assert_takes("web", &["--port <PORT>", "--profile <NAME>", "--size <COLSxROWS>", "[-- <PROGRAM>...]"]);
}
