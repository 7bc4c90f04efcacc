//! Recording a session and replaying it.

use std::os::unix::fs::PermissionsExt;
use std::time::Instant;

use ptyfence::recording::Recorder;
use ptyfence::{Moment, Recording, RunState, Size};

use crate::rig::{Rig, profile};

#[test]
fn a_session_replays_however_its_output_is_split() {
    let mut rig = Rig::start(profile("bash"), &["bash", "--norc"], &[], &[]);
    rig.submit(r"printf 'start$ \xff\n'; until [ -e go ]; do sleep 0.02; done; echo fin''ish");
    rig.shows("\nstart$");
    rig.go();
    rig.ready();
    rig.resize(60, 20);
    rig.cancel_continuation("echo 'a");
    rig.recorder.flush();
    let recording = Recording::load(rig.home.path().join(".recording")).unwrap();
    let check = |moments: Vec<Moment>| {
        let running = |moment: &&Moment| moment.screen.contains("\nstart$") && !moment.screen.contains("finish");
        assert!(moments.iter().find(running).is_some());
        for moment in moments.iter().filter(running) {
            assert_eq!(moment.state, RunState::Responding, "{}", *moment.screen);
        }
        assert!(moments.iter().any(|moment| moment.state == RunState::Waiting));
        assert!(moments.last().is_some_and(|last| last.ready && *last.screen == rig.text()));
        assert!(!format!("{recording:?}{moments:?}").contains("finish"));
    };
    check(recording.replay(&rig.profile).collect());
    (0..20).for_each(|seed| check(recording.replay_split(&rig.profile, seed).collect()));
}

#[test]
fn a_recording_is_private_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("session");
    Recorder::create(&path, Size::default()).unwrap().output(Instant::now(), b"kept");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(Recorder::create(&path, Size::default()).is_err());
    assert!(std::fs::read_to_string(path).unwrap().contains("kept"));
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_without_its_text() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let load = |text: &str| {
        std::fs::write(&file, text).unwrap();
        Recording::load(&file)
    };
    let header = "{\"version\":1,\"cols\":80,\"rows\":24}\n";
    let faults = [
        (String::new(), ":1: this is not a recording"),
        ("{\"version\":2}\n".into(), ":1: this is a version 2"),
        (header.replace("80", "0"), ":1: 0x24"),
        (format!("{header}{{\"us\":\"secret\"}}\n"), ":2: expected"),
        (format!("{header}{{\"us\":1,\"resize\":{{\"cols\":9999,\"rows\":9999}}}}\n"), ":2: 9999x9999"),
    ];
    for (text, wanted) in faults {
        let message = load(&text).unwrap_err().to_string();
        assert!(message.contains(wanted) && !message.contains("secret"), "{message}");
    }
    let cut = load(&format!("{header}{{\"us\":{},\"output\":\"a\"}}\n{{\"us\":2,\"out", u64::MAX)).unwrap();
    assert_eq!(cut.replay(&profile("line")).count(), 1);
}
