//! `write`: order, caps, partial writes and named keys.

use std::time::Duration;

use ptyfence::Delivery::{Partial, Withdrawn};
use ptyfence::{Input, Key};

use crate::steps::{InFlight, Step, fails, pasted, refused};
use crate::support::{Rig, Steer};

#[test]
fn writes_from_several_threads_arrive_once_whole_and_in_each_threads_order() {
    let rig = Rig::start();
    rig.agent.steer([Steer::NormalMode(true)]);
    // Wine's console reads 4,096 bytes at a time, and garbles a character that falls in two reads.
    let each = if cfg!(windows) { 80 } else { 100 };
    let words = |thread| (0..each).map(move |count| format!("{thread}-{count}-日本;"));
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let rig = &rig;
            scope.spawn(move || words(thread).for_each(|word| rig.write(word).unwrap()));
        }
    });
    let read = rig.received().read();
    for thread in 0..4 {
        assert!(read.split_inclusive(';').filter(|word| word.starts_with(&thread.to_string())).eq(words(thread)));
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine's console drops escapes and wide characters")]
fn named_keys_follow_the_modes_that_the_program_sets() {
    let rig = Rig::start();
    rig.write(Key::Up).unwrap();
    rig.agent.steer([Steer::Print("\x1b[?1h".into()), Steer::Insert("set".into())]);
    rig.until(|snapshot| snapshot.screen.contains("set"));
    rig.write(Key::Up).unwrap();
    assert_eq!(rig.received().read(), "\x1b[A\x1bOA");
}

#[test]
fn past_either_cap_every_write_fails_until_the_lease_ends() {
    for (held, over) in [(&["a", "b", "c"][..], "d"), (&["abcdef"], "ghi")] {
        let rig = Rig::limited(|limits| (limits.held_writes, limits.held_bytes) = (3, 8));
        let submission = InFlight::at(&rig, Step::Proof, "from the bot");
        let tickets: Vec<_> = held.iter().map(|keys| rig.manager.begin_write(&rig.handle, *keys).unwrap()).collect();
        refused(rig.write(over), "HoldOverflow");
        refused(rig.write("x"), "HoldOverflow");
        fails(submission.resume(), "Preempted", Withdrawn);
        tickets.into_iter().for_each(|ticket| ticket.wait().unwrap());
        rig.write("!").unwrap();
        assert_eq!(rig.received().composer(), held.concat() + "!");
    }
}

#[test]
fn a_key_that_confirmation_keeps_waiting_fails_and_is_never_written() {
    let rig = Rig::limited(|limits| limits.hold_after_enter = Duration::from_millis(50));
    let submission = InFlight::at(&rig, Step::Confirmation, "text");
    refused(rig.write("k"), "TimedOut");
    submission.resume().unwrap();
    assert!(!rig.received().read().contains('k'));
}

#[test]
fn a_dropped_ticket_is_still_written() {
    let rig = Rig::start();
    let submission = InFlight::at(&rig, Step::Proof, "text");
    drop(rig.manager.begin_write(&rig.handle, "k").unwrap());
    fails(submission.resume(), "Preempted", Withdrawn);
    assert_eq!(rig.received().composer(), "k");
}

#[test]
fn a_failed_write_says_how_far_it_got() {
    let rig = Rig::limited(|limits| limits.input_bytes = 8);
    refused(rig.write("123456789"), "TooLarge");
    rig.wire.fail_after(2);
    fails(rig.write("abcd"), "Io", Partial { written: 2 });
    refused(rig.write("e"), "Io");
    rig.wire.mend();
    rig.write("f").unwrap();
    assert_eq!(rig.received().read(), "abf");
}

#[test]
#[cfg_attr(windows, ignore = "Wine's console drops escapes and wide characters")]
fn a_character_that_is_split_across_writes_or_chunks_arrives_whole() {
    let rig = Rig::start();
    "日🙂".bytes().for_each(|byte| rig.write(&[byte]).unwrap());
    let large = "語".repeat(50_000);
    rig.write(pasted(&large)).unwrap();
    assert!(rig.received().composer() == format!("日🙂{large}"));
}

#[test]
fn a_program_that_reads_nothing_times_out_with_the_count_and_can_be_stopped() {
    let endings: [fn(&Rig); 2] =
        [|rig| rig.manager.stop(&rig.handle).map(drop).unwrap(), |rig| rig.manager.shutdown().unwrap()];
    for end in endings {
        let rig = Rig::start();
        rig.agent.steer([Steer::Reading(false)]);
        let result = rig.write(Input::new(vec![b'x'; 1 << 20]).timeout(Duration::from_millis(500)));
        assert!(!fails(result, "TimedOut", Partial { written: rig.wire.written().len() }).is_retryable());
        let waiting = rig.manager.begin_write(&rig.handle, vec![b'y'; 1 << 19]).unwrap();
        end(&rig);
        assert!(["Exited", "Closing"].contains(&waiting.wait().unwrap_err().code()));
    }
}
