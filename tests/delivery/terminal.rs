//! The terminal that the program sees, and the stream that viewers get.

use std::time::Instant;

use ptyfence::screen::{Effects, Screen};
use ptyfence::{Event, Key, Size, Submission, Subscription};

use crate::steps::{InFlight, Step, pasted, refused};
use crate::support::{Entry, Log, PATIENCE, Rig, Steer, Transport};

const QUERIES: &str = "\x1b[6n\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b[c";

/// Has the agent send the queries, and waits for the answer to the last.
fn ask(rig: &Rig) -> Log {
    let before = rig.agent.log().read().matches("\x1b[?").count();
    rig.agent.steer([Steer::Print(QUERIES.into())]);
    rig.agent.until(|log| log.read().matches("\x1b[?").count() > before)
}

/// A viewer's terminal, which would answer any query that reached it.
struct Viewer {
    events: Subscription,
    screen: Screen,
    effects: Effects,
    lags: usize,
}

impl Viewer {
    fn of(rig: &Rig) -> Self {
        let events = rig.manager.subscribe(&rig.handle).unwrap();
        Self { events, screen: Screen::new(Size::default(), 0), effects: Effects::default(), lags: 0 }
    }

    /// Has the agent show `word`, and follows the stream that far.
    fn catch_up(&mut self, rig: &Rig, word: &str) {
        rig.agent.steer([Steer::Insert(word.into())]);
        let truth = rig.until(|snapshot| snapshot.screen.contains(word) && snapshot.composer.is_some());
        while self.screen.last_frame().text() != *truth.screen {
            match self.events.recv_timeout(PATIENCE).unwrap() {
                Event::Output(bytes) | Event::Repaint { bytes, .. } => {
                    self.screen.feed(&bytes, Instant::now(), &mut self.effects);
                }
                Event::Lagged { .. } => self.lags += 1,
                _ => {}
            }
        }
    }
}

#[test]
fn each_query_gets_one_answer_with_no_viewer_a_viewer_and_one_that_catches_up() {
    let rig = Rig::start();
    ask(&rig);
    let mut live = Viewer::of(&rig);
    ask(&rig);
    let mut late = Viewer::of(&rig);
    for (viewer, word) in [(&mut live, "one"), (&mut late, "two")] {
        viewer.catch_up(&rig, word);
        assert!(viewer.effects.answers.is_empty(), "a query reached a viewer");
    }
    let read = rig.received().read();
    assert_eq!(["R", "\x1b]10;rgb:", "\x1b]11;rgb:", "\x1b[?"].map(|answer| read.matches(answer).count()), [2; 4]);
}

#[test]
fn answers_pass_held_keys_and_do_not_preempt() {
    let rig = Rig::start();
    let submission = InFlight::at(&rig, Step::Confirmation, "first");
    let key = rig.manager.begin_write(&rig.handle, "k").unwrap();
    assert!(!ask(&rig).read().contains('k'));
    submission.resume().unwrap();
    key.wait().unwrap();

    rig.write(Key::Backspace).unwrap();
    rig.ready();
    let submission = InFlight::at(&rig, Step::Proof, "second");
    ask(&rig);
    submission.resume().unwrap();
    assert_eq!(rig.received().turns(), ["first", "second"]);
}

#[test]
fn an_answer_never_enters_a_part_written_paste() {
    let (rig, text) = (Rig::start(), "long ".repeat(100_000) + "end");
    rig.agent.steer([Steer::Reading(false)]);
    let submission = InFlight::start(&rig, &text);
    crate::support::eventually("the paste is open", || !rig.wire.writes().is_empty());
    rig.agent.steer([Steer::Print(QUERIES.into()), Steer::Reading(true)]);
    match submission.result() {
        Ok(_) => assert!(rig.agent.log().read().contains(&pasted(&text))),
        // tmux's own answers can land in the paste. Then the proof must fail.
        Err(error) => {
            assert!(Transport::is_tmux() && error.code() == "Unprovable" && rig.received().turns().is_empty())
        }
    }
}

#[test]
fn an_answer_that_is_still_waiting_when_the_asker_quits_is_dropped() {
    // tmux answers queries itself, whoever is there to read.
    let rig = Rig::bash_on(Transport::pty());
    let asker = r"stty raw -echo; echo started; head -c 6 > /dev/null; printf '\e[6n\e[c asked'
        until [ -e quit ]; do read -rt 0.01; done; stty sane";
    std::fs::write(rig.agent.directory().join("asker"), asker).unwrap();
    let ask = "bash asker";
    rig.submit(ask).unwrap();
    rig.until(|snapshot| snapshot.screen.contains("started"));
    // The answer waits for the person's paste to close.
    rig.write("\x1b[200~").unwrap();
    rig.until(|snapshot| snapshot.screen.contains("asked"));
    std::fs::write(rig.agent.directory().join("quit"), "").unwrap();
    rig.ready();
    rig.submit(": next").unwrap();
    assert_eq!(rig.history(), [ask, ": next"]);
}

#[test]
fn a_timely_answer_that_the_asker_leaves_unread_is_a_draft_and_never_merges() {
    let rig = Rig::bash();
    rig.submit(r"stty raw -echo; printf '\e]11;?\a'; until read -t 0; do sleep 0.01; done; stty sane").unwrap();
    rig.until(|snapshot| snapshot.composer.as_ref().is_some_and(|text| text.contains("rgb:")));
    refused(rig.submit(": next"), "ComposerNotEmpty");
}

#[test]
fn twenty_thousand_queries_from_a_program_that_reads_nothing_block_nobody() {
    let rig = Rig::start();
    rig.agent.steer([Steer::Reading(false), Steer::Print("\x1b]11;?\x1b\\".repeat(20_000))]);
    rig.agent.steer([Steer::Insert("asked".into())]);
    rig.until(|snapshot| snapshot.screen.contains("asked"));
    rig.agent.steer([Steer::Reading(true)]);
    rig.write("k").unwrap();
    rig.agent.until(|log| log.composer().ends_with('k'));
    // What the kernel takes, and a capped queue. All the answers would be 500 KB.
    assert!(rig.wire.written().len() < 200_000);
}

#[test]
fn a_character_that_is_split_across_reads_is_shown_whole() {
    let rig = Rig::bash();
    rig.submit(r"printf 'cut\xe6\x97'; read -rs; printf '\xa5\n'").unwrap();
    rig.until(|snapshot| snapshot.screen.contains("\ncut"));
    rig.write(Key::Enter).unwrap();
    rig.until(|snapshot| snapshot.screen.contains("\ncut日\n"));
}

#[test]
fn a_shrink_through_wide_characters_is_survived_and_no_size_is_refused() {
    let rig = Rig::start();
    rig.submit("日本語".repeat(30)).unwrap();
    for size in [Size::new(7, 3), Size::new(2, 1), Size::default()] {
        rig.manager.resize(&rig.handle, size).unwrap();
        rig.agent.until(|log| log.count(&Entry::Resized { cols: size.cols, rows: size.rows }) > 0);
        assert_eq!(rig.snapshot().size, size);
    }
    for size in [Size::new(0, 0), Size::new(1, 1), Size::new(1001, 30)] {
        refused(rig.manager.resize(&rig.handle, size), "InvalidSize");
    }
    rig.ready();
    rig.submit("next").unwrap();
    assert_eq!(rig.received().turns()[1..], ["next"]);
}

#[test]
fn a_resize_to_the_present_size_sends_no_signal_and_keeps_fences() {
    let rig = Rig::start();
    let fence = rig.ready().fence;
    rig.manager.resize(&rig.handle, Size::default()).unwrap();
    rig.submit(Submission::new("fenced").fence(fence)).unwrap();
    assert!(!rig.received().0.iter().any(|entry| matches!(entry, Entry::Resized { .. })));
}

#[test]
fn a_subscriber_that_falls_behind_stalls_nobody_and_catches_up_from_a_repaint() {
    let rig = Rig::limited(|limits| limits.subscriber_bytes = 8192);
    let mut viewer = Viewer::of(&rig);
    for turn in 0..20 {
        rig.submit(format!("turn {turn}")).unwrap();
        rig.ready();
    }
    viewer.catch_up(&rig, "behind");
    assert_eq!(viewer.lags, 1);
    assert!(viewer.screen.last_frame().text().contains("> turn 19"));
    viewer.catch_up(&rig, " and live");
    assert_eq!(viewer.lags, 1);
}
