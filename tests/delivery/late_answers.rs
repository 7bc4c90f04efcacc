//! A query that is read only after its asker has left a shell, on a fake clock.

use std::time::{Duration, Instant, SystemTime};

use ptyfence::Profile;
use ptyfence::fence::{Core, Payload, Sample, Setup, Transmitted, WriteRequest};
use ptyfence::transport::{Health, Tty};

const ANSWER: &[u8] = b"\x1b[1;1R";

fn tty(foreground: u32) -> Tty {
    Tty { foreground: Some(foreground), leader_in_foreground: Some(foreground == 10), ..Tty::default() }
}

fn shell_that_was_asked(now: Instant) -> Core {
    let setup = Setup {
        runtime: "1".parse().unwrap(),
        seed: 0,
        profile: Profile::builtin("bash").unwrap(),
        size: Default::default(),
        headless: false,
        adopted: false,
        reads_transcript: false,
        policy: Default::default(),
        limits: Default::default(),
    };
    let mut core = Core::new(now, setup);
    core.answer_queries(now, ANSWER, false, tty(10));
    assert_eq!(core.transmit(), None);
    core
}

fn written_at(core: &mut Core, now: Instant, tty: Tty) -> Option<Vec<u8>> {
    let (health, wall) = (Health::Good, SystemTime::UNIX_EPOCH);
    let sight = Sample { reading: None, drained: true, look_again: None, tty, health, unread: None, exit: None, wall };
    core.observe(now, sight);
    core.transmit().map(|(bytes, _)| bytes.to_vec())
}

#[test]
fn the_prompt_that_follows_drops_the_answer() {
    let start = Instant::now();
    let mut core = shell_that_was_asked(start);
    core.answer_queries(start + Duration::from_millis(5), b"", true, tty(10));
    assert_eq!(written_at(&mut core, start + Duration::from_millis(100), tty(10)), None);
}

#[test]
fn with_no_prompt_the_shell_or_its_next_job_gets_it_within_100_ms() {
    for reader in [10, 11] {
        let start = Instant::now();
        let mut core = shell_that_was_asked(start);
        let due = core.deadline().unwrap();
        assert!(due < start + Duration::from_millis(100));
        assert_eq!(written_at(&mut core, due, tty(reader)).as_deref(), Some(ANSWER));
    }
}

#[test]
fn an_empty_frame_behind_the_answer_does_not_block_later_keys() {
    let start = Instant::now();
    let mut core = shell_that_was_asked(start);
    let due = core.deadline().unwrap();
    let [first, _] = [("first", "a"), ("second", "")].map(|(client, keys)| {
        let (id, _) = core.attach(start, core.runtime(), client).unwrap();
        let (payload, deadline) = (Payload::Bytes(keys.into()), start + Duration::from_secs(30));
        let frame = WriteRequest { payload, fence: None, connection: Some(id.clone()), sequence: Some(0), deadline };
        core.write(start, core.runtime(), frame).unwrap();
        id
    });
    assert_eq!(written_at(&mut core, due, tty(10)).as_deref(), Some(ANSWER));
    core.detach(due, &first);
    core.transmitted(due, Transmitted::Bytes(ANSWER.len()));
    assert_eq!((core.transmit(), core.pending_writes()), (None, 0));
}
