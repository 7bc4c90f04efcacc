//! The person wins, at every step.

use std::time::Duration;

use ptyfence::Delivery::Withdrawn;
use ptyfence::{Key, Size, Submission};

use crate::steps::{InFlight, Step, fails, pasted, refused, shows};
use crate::support::{Entry, Rig, Steer, eventually};

#[test]
fn keys_during_the_commit_flow_at_once_and_nothing_of_the_text_is_written() {
    let rig = Rig::start();
    let submission = InFlight::at(&rig, Step::Commit, "from the bot");
    rig.write("k").unwrap();
    rig.agent.until(|log| log.composer() == "k");
    assert!(refused(submission.resume(), "Preempted").is_retryable());
    assert_eq!(rig.received().read(), "k");
}

#[test]
fn a_key_between_text_and_enter_is_held_and_ends_up_alone() {
    for step in [Step::Proof, Step::Enter] {
        let lines = if cfg!(windows) { "one line é" } else { "two\nlines 日本 🙂" };
        for text in ["from the bot", lines, &"collapsed ".repeat(100)] {
            let rig = Rig::start();
            let submission = InFlight::at(&rig, step, text);
            let key = rig.manager.begin_write(&rig.handle, "k").unwrap();
            if step == Step::Proof {
                assert_eq!((rig.snapshot().pending_writes, rig.wire.written()), (1, pasted(text)));
            }
            fails(submission.resume(), "Preempted", Withdrawn);
            key.wait().unwrap();
            let log = rig.received();
            assert_eq!(log.composer(), "k");
            assert!(!log.read().contains('\r') && log.read().ends_with('k'));
        }
    }
}

#[test]
fn a_key_that_is_not_yet_drawn_is_neither_merged_nor_erased() {
    for (stall, wake) in [(Steer::Drawing(false), Steer::Drawing(true)), (Steer::Reading(false), Steer::Reading(true))]
    {
        let rig = Rig::start();
        rig.agent.steer([stall]);
        rig.write("k").unwrap();
        refused(rig.submit(Submission::new("impatient").timeout(Duration::from_millis(400))), "TimedOut");
        let submission = InFlight::start(&rig, "patient");
        rig.agent.steer([wake]);
        refused(submission.result(), "ComposerNotEmpty");
        assert_eq!(rig.received().read(), "k");
    }
}

#[test]
fn a_key_that_stays_undrawn_past_all_patience_is_still_neither_merged_nor_erased() {
    let rig = Rig::start();
    rig.agent.steer([Steer::Drawing(false)]);
    rig.write("k").unwrap();
    let submission = InFlight::start(&rig, "from the bot");
    eventually("it gives up waiting for the key", || submission.has_ended() || rig.wire.writes().len() > 1);
    rig.received();
    rig.agent.steer([Steer::Drawing(true)]);
    assert_eq!(submission.result().unwrap_err().code(), "ComposerNotEmpty");
    let log = rig.received();
    assert_eq!((log.composer(), log.turns().len()), ("k", 0));
}

#[test]
fn a_draft_is_left_alone_until_the_host_asks_to_clear_it() {
    let rig = Rig::start();
    rig.write("half a li").unwrap();
    let draft = rig.until(shows("half a li"));
    refused(rig.submit("from the bot"), "ComposerNotEmpty");
    refused(rig.submit(Submission::new("from Send").foreground()), "ComposerNotEmpty");
    rig.write("ne").unwrap();
    refused(rig.manager.clear_composer(&rig.handle, draft.fence), "StaleFence");
    assert_eq!(rig.received().read(), "half a line");

    rig.manager.clear_composer(&rig.handle, rig.until(shows("half a line")).fence).unwrap();
    rig.submit("from the bot").unwrap();
    assert_eq!(rig.received().turns(), ["from the bot"]);
}

#[test]
fn an_old_draft_that_the_library_never_saw_typed_is_left_alone() {
    let rig = Rig::start();
    rig.agent.steer([Steer::Insert("half a line".into())]);
    rig.until(shows("half a line"));
    refused(rig.submit("from the bot"), "ComposerNotEmpty");
    assert_eq!(rig.received().read(), "");
}

#[test]
fn a_key_that_draws_nothing_does_not_block_the_next_submission() {
    let rig = Rig::start();
    rig.write(Key::Left).unwrap();
    rig.submit("after Left").unwrap();
    assert_eq!(rig.received().turns(), ["after Left"]);
}

#[test]
fn a_key_after_enter_waits_for_the_turn_and_follows_it() {
    let rig = Rig::start();
    let submission = InFlight::at(&rig, Step::Confirmation, "from the bot");
    let key = rig.manager.begin_write(&rig.handle, "k").unwrap();
    assert_eq!(rig.snapshot().pending_writes, 1);
    submission.resume().unwrap();
    key.wait().unwrap();
    let log = rig.received();
    assert_eq!((log.turns(), log.composer()), (vec!["from the bot"], "k"));
}

#[test]
#[cfg_attr(windows, ignore = "Wine's console drops escapes and wide characters")]
fn reports_wait_for_the_lease_and_do_not_preempt() {
    let reports = ["\x1b[I", "\x1b[O", "\x1b[<0;10;5M", "\x1b[M !!", ""];
    for step in [Step::Commit, Step::Proof, Step::Enter] {
        let rig = Rig::start();
        let submission = InFlight::at(&rig, step, "from the bot");
        let tickets = reports.map(|report| rig.manager.begin_write(&rig.handle, report).unwrap());
        submission.resume().unwrap();
        tickets.into_iter().for_each(|ticket| ticket.wait().unwrap());
        let mut expected = [pasted("from the bot") + "\r", reports.concat()];
        expected.rotate_left(usize::from(step == Step::Commit));
        assert_eq!(rig.received().read(), expected.concat());
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine's console drops escapes and wide characters")]
fn input_that_only_looks_like_a_report_preempts() {
    let rig = Rig::start();
    for keys in ["\x1b[99;5u", "\x1b[Oedit"] {
        let submission = InFlight::at(&rig, Step::Commit, "from the bot");
        rig.write(keys).unwrap();
        refused(submission.resume(), "Preempted");
    }
    assert_eq!(rig.received().read(), "\x1b[99;5u\x1b[Oedit");
}

#[test]
#[cfg_attr(windows, ignore = "Wine 8 cannot resize a console")]
fn a_resize_waits_for_the_lease_and_does_not_preempt() {
    let rig = Rig::limited(|limits| limits.held_writes = 1);
    let submission = InFlight::at(&rig, Step::Enter, "from the bot");
    let resize = || rig.manager.resize(&rig.handle, Size::new(60, 20));
    std::thread::scope(|scope| {
        // There is room for one, so the other's refusal shows that it has arrived.
        let calls = [scope.spawn(resize), scope.spawn(resize)];
        eventually("one resize is refused", || calls.iter().any(|call| call.is_finished()));
        assert_eq!(rig.snapshot().size, Size::default());
        submission.resume().unwrap();
        assert_eq!(calls.map(|call| call.join().unwrap()).iter().flatten().count(), 1);
    });
    assert_eq!(rig.agent.until(|log| log.count(&Entry::Resized { cols: 60, rows: 20 }) > 0).turns(), ["from the bot"]);
}

#[test]
fn noted_input_preempts_as_a_key_does() {
    for step in [Step::Commit, Step::Enter] {
        let rig = Rig::start();
        let submission = InFlight::at(&rig, step, "from the bot");
        rig.manager.note_input(&rig.handle).unwrap();
        fails(submission.resume(), "Preempted", step.delivery());
        let log = rig.received();
        assert_eq!((log.composer(), log.turns().len()), ("", 0));
    }
}
