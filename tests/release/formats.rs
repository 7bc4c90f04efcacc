//! The release's profiles, recording and ledger.

use std::path::Path;

use ptyfence::{Phase, Profile, Record, Recording, WaitReason};

use crate::{read_sample, sample};

fn profile(name: &str) -> Profile {
    Profile::load(sample(&format!("profiles/{name}.toml"))).unwrap()
}

#[test]
fn its_line_profiles_load() {
    for name in ["bash", "fish", "line", "node", "python", "zsh"] {
        assert_eq!(profile(name).name(), name);
    }
}

#[test]
fn its_agent_profiles_still_read_the_agents() {
    for name in ["aider", "claude", "codex", "gemini", "opencode"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/recordings/{name}/conversation.jsonl"));
        let moments: Vec<_> = Recording::load(path).unwrap().replay(&profile(name)).collect();
        assert!(moments.iter().any(|moment| moment.ready), "{name} is never ready");
        assert!(moments.iter().any(|moment| moment.state.is_busy()), "{name} never works");
        assert!(moments.iter().any(|moment| moment.reason == Some(WaitReason::Permission)), "{name} never asks");
    }
}

#[test]
fn its_recording_plays_to_the_end() {
    let last = Recording::load(sample("recording.jsonl")).unwrap().replay(&profile("bash")).last().unwrap();
    assert_eq!(last.screen.trim_end(), "$ echo $((6 * 7))\n42\n$ true\n$ draft");
}

#[test]
fn its_ledger_records_read_whole() {
    let mut phases = Vec::new();
    for line in read_sample("records.jsonl").lines() {
        let record = Record::from_json(line).unwrap();
        assert_eq!(record.to_json().unwrap(), line);
        phases.push(record.phase);
    }
    use Phase::{Accepted, NotSubmitted, Unknown, Writing};
    assert!(matches!(phases[..], [Writing, Unknown, Accepted(_), Writing, Unknown, NotSubmitted, Writing, Unknown]));
}

#[test]
#[cfg(feature = "sqlite")]
fn its_sqlite_ledger_decides_each_retry() {
    use ptyfence::{Error, Limits, SessionManager, SqliteLedger, Submission};

    use crate::support::Rig;

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("ledger");
    std::fs::copy(sample("ledger.sqlite"), &path).unwrap();
    let mut limits = Limits::default();
    limits.key_lifetime *= 10_000;
    let rig =
        Rig::with(SessionManager::builder().limits(limits).ledger(SqliteLedger::open(path).unwrap()), |it| it, []);
    rig.manager.wait_ready(&rig.handle, crate::support::PATIENCE).unwrap();
    let retry = |key, text| rig.manager.submit_guarded(&rig.handle, Submission::new(text).idempotency_key(key));

    assert_eq!(retry("accepted", "kept=42; echo before").unwrap().runtime.to_string(), crate::RUNTIME);
    assert!(matches!(retry("unknown", "true"), Err(Error::KeyInDoubt { .. })));
    retry("withdrawn", "echo staged").unwrap();
    assert_eq!(rig.agent.log().turns(), ["echo staged"]);
}
