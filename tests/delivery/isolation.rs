//! Text that cannot be shown to be gone, and the ways out.

use std::time::Duration;

use ptyfence::Delivery::Stranded;
use ptyfence::{Event, KeyStatus, Submission};

use crate::steps::{InFlight, Step, fails, refused};
use crate::support::{Rig, Steer};

/// The link fails after `ESC[200~half`, and goes on failing.
fn cut_inside_a_paste() -> Rig {
    let rig = Rig::start();
    let mut events = rig.manager.subscribe(&rig.handle).unwrap();
    rig.wire.fail_after(10);
    fails(InFlight::start(&rig, Submission::new("half a text").idempotency_key("job")).result(), "Io", Stranded);
    refused(rig.write("k"), "InputIsolationRequired");
    refused(InFlight::start(&rig, "next").result(), "InputIsolationRequired");
    let snapshot = rig.snapshot();
    assert!(snapshot.isolated && !snapshot.ready);
    assert!(std::iter::from_fn(|| events.try_recv().unwrap()).any(|event| event == Event::Isolated(true)));
    assert_eq!(rig.received().read(), "\x1b[200~half");
    rig.wire.mend();
    rig
}

#[test]
fn a_write_tries_the_clean_up_again() {
    let rig = cut_inside_a_paste();
    rig.write("k").unwrap();
    assert_eq!((rig.received().composer(), rig.snapshot().isolated), ("k", false));
}

#[test]
fn a_submission_tries_the_clean_up_again() {
    let rig = cut_inside_a_paste();
    rig.submit(Submission::new("half a text").idempotency_key("job")).unwrap();
    assert_eq!(rig.received().turns(), ["half a text"]);
}

#[test]
fn a_restart_ends_isolation() {
    let mut rig = cut_inside_a_paste();
    rig.handle = rig.manager.restart(&rig.handle).unwrap();
    assert!(!rig.ready().isolated);
    assert_eq!(rig.received().read(), "");
    rig.submit("next").unwrap();
    assert_eq!(rig.agent.log().turns(), ["next"]);
}

#[test]
fn releasing_closes_the_paste_and_leaves_the_text_to_a_person() {
    let rig = cut_inside_a_paste();
    rig.manager.release_isolation(&rig.handle).unwrap();
    rig.write("!").unwrap();
    assert_eq!(rig.received().composer(), "half!");
    assert_eq!(rig.manager.key_status("job").unwrap(), KeyStatus::Unknown);
    refused(rig.submit("next"), "ComposerNotEmpty");
}

#[test]
fn a_cut_at_any_byte_of_a_paste_is_cleaned_up() {
    // In each bracket, between them, and inside a character.
    for cut in [1, 3, 6, 8, 10, 11, 15] {
        let rig = Rig::start();
        rig.wire.fail_after(cut);
        assert_eq!(rig.submit("a日").unwrap_err().code(), "Io");
        rig.wire.mend();
        rig.submit("next").unwrap_or_else(|error| panic!("cut at {cut}: {error}"));
        assert_eq!(rig.received().turns(), ["next"], "cut at {cut}");
    }
}

#[test]
fn text_that_will_not_be_erased_is_stranded_and_held_keys_fail() {
    let rig = Rig::limited(|limits| limits.withdrawal_timeout = Duration::from_secs(2));
    rig.agent.steer([Steer::Erasing(false)]);
    let submission = InFlight::at(&rig, Step::Enter, "stuck");
    let key = rig.manager.begin_write(&rig.handle, "\r").unwrap();
    fails(submission.resume(), "Preempted", Stranded);
    refused(key.wait(), "InputIsolationRequired");
    assert_eq!(rig.received().composer(), "stuck");
    rig.agent.steer([Steer::Erasing(true)]);
    rig.submit("next").unwrap();
    assert_eq!(rig.received().turns(), ["next"]);
}
