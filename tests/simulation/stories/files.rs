//! The transcript file as a witness: on time, late, missing and wrong.

use ptyfence::fence::ReplySource;
use ptyfence::transcript::{Bookmark, Exchange, reply_of};
use ptyfence::{Event, Witness};

use super::*;
use crate::driver::runtime;
use crate::file::File;

fn logging(file: File) -> Rig {
    running(Traits { file: Some(file), ..quick() })
}

/// It works for 20 seconds, and shows no sign of that.
fn quiet(file: File) -> Rig {
    running(Traits { file: Some(file), hides_work: true, work: 20_000, ..quick() })
}

impl Rig {
    /// Submits a prompt, and begins to wait for its turn.
    fn ask(&mut self) -> (TurnId, Op) {
        let op = self.submit("go");
        self.ends(op, "Accepted");
        let turn = self.receipt(op).turn;
        (turn, self.watch(Want::Turn(turn)).unwrap())
    }

    fn recorded_reply(&self, turn: TurnId) -> Option<String> {
        let ReplySource::Exchanges(exchanges) = &self.reads.replies[&(self.runtime, turn)] else { return None };
        Some(reply_of(exchanges).text.into_inner())
    }

    fn work_left(&self) -> u64 {
        (self.program.work.as_ref().unwrap().ends_at - self.now).as_millis() as u64
    }
}

#[test]
fn the_file_ends_a_turn_without_waiting_for_the_screen_to_settle() {
    let mut rig = logging(File::Late(0));
    let (turn, wait) = rig.ask();
    rig.pass(rig.work_left() - 1);
    assert_eq!(rig.outcome(wait), "pending");
    rig.pass(21);
    assert_eq!((rig.outcome(wait).as_str(), rig.core.end_origin(turn)), ("Finished", Some(Origin::Transcript)));
    assert_eq!((rig.recorded_reply(turn).unwrap().as_str(), rig.snapshot().witness), ("reply 0", Witness::Agent));
}

#[test]
fn an_open_exchange_is_work_with_no_sign_on_screen() {
    let mut rig = quiet(File::Late(0));
    let (turn, wait) = rig.ask();
    rig.pass(19_000);
    let error = rig.checker.results[&wait].clone().unwrap_err();
    assert!(error.to_string().contains("still running"), "{error}");
    let now = rig.snapshot();
    assert_eq!((now.state, now.state_origin, now.ready), (RunState::Thinking, Origin::Transcript, false));
    let early = rig.submit("too early");
    rig.ends(early, "NotReady");
    let wait = rig.watch(Want::Turn(turn)).unwrap();
    rig.ends(wait, "Finished");
    assert!(rig.program.work.is_none());
}

#[test]
fn with_no_evidence_the_state_is_unknown_until_some_comes() {
    let mut rig = quiet(File::Missing);
    let (turn, wait) = rig.ask();
    rig.pass(8000);
    assert_eq!((rig.state().0, rig.snapshot().ready), (RunState::Unknown, false));
    assert_eq!((rig.causes(), rig.snapshot().witness), (vec![Cause::TurnInDoubt], Witness::Screen));
    assert_ne!(rig.outcome(wait), "Finished");
    rig.pass(15_000);
    assert_eq!((rig.state().0, rig.core.end_origin(turn)), (RunState::Idle, Some(Origin::Screen)));
}

#[test]
fn a_profile_with_no_sign_of_an_end_infers_it_and_says_so() {
    let mut rig = agent();
    let (turn, wait) = rig.ask();
    rig.ends(wait, "Finished");
    assert_eq!(rig.core.end_origin(turn), Some(Origin::Inferred));
}

#[test]
fn a_late_file_is_waited_for_but_not_for_ever() {
    for (lag, reply) in [(700, Some("reply 0")), (9000, None)] {
        let mut rig = logging(File::Late(lag));
        let (turn, wait) = rig.ask();
        rig.ends(wait, "Finished");
        assert_eq!(rig.recorded_reply(turn).as_deref(), reply);
    }
}

#[test]
fn rows_that_come_after_their_turn_are_not_the_next_ones() {
    let mut rig = logging(File::Late(5000));
    for number in 0..4 {
        let (turn, wait) = rig.ask();
        rig.ends(wait, "Finished");
        assert!(rig.program.work.is_none());
        assert!(rig.recorded_reply(turn).is_none_or(|reply| reply == format!("reply {number}")));
    }
}

#[test]
fn a_file_that_is_missing_or_has_no_ends_leaves_it_to_the_screen() {
    for file in [File::Missing, File::NeverEnds] {
        let mut rig = logging(file);
        let (turn, wait) = rig.ask();
        rig.ends(wait, "Finished");
        assert_eq!((rig.recorded_reply(turn), rig.core.end_origin(turn)), (None, Some(Origin::Screen)));
        assert_eq!(rig.snapshot().witness, Witness::Screen);
    }
}

#[test]
fn the_file_never_lets_text_into_a_working_agent() {
    let mut rig = running(Traits { file: Some(File::EndsEarly), work: 20_000, ..quick() });
    rig.ask();
    rig.sent();
    for _ in 0..10 {
        let early = rig.submit(Submit { timeout: 1000, .."too early".into() });
        rig.pass(1500);
        assert_ne!(rig.outcome(early), "Accepted");
        assert_eq!((rig.sent().as_str(), rig.snapshot().ready), ("", false));
    }
}

#[test]
fn of_two_sessions_with_one_prompt_the_screen_says_which_is_ours() {
    let mut rig = logging(File::BesideAnother);
    let (turn, wait) = rig.ask();
    rig.pass(rig.work_left() - 1);
    assert_eq!(rig.outcome(wait), "pending");
    rig.ends(wait, "Finished");
    assert_eq!(rig.recorded_reply(turn).unwrap(), "reply 0");
}

#[test]
fn a_turn_that_ran_to_its_end_was_not_interrupted() {
    for (ignores_interrupts, interrupted, end) in [(false, "Stopped", "Interrupted"), (true, "RanToEnd", "Finished")] {
        let mut rig = running(Traits { file: Some(File::Late(0)), ignores_interrupts, ..quick() });
        let (_, wait) = rig.ask();
        let interrupt = rig.interrupt(None).unwrap();
        rig.ends(interrupt, interrupted);
        rig.ends(wait, end);
    }
}

#[test]
fn an_interrupt_that_comes_after_the_next_turn_has_begun_stops_that_one() {
    let mut rig = running(Traits { file: Some(File::Late(120)), work: 3000, ..quick() });
    rig.ask();
    rig.pass(500);
    let first = rig.interrupt(None).unwrap();
    rig.type_keys("NEXT\r");
    rig.pass(12);
    let second = rig.interrupt(None).unwrap();
    rig.ends(first, "Stopped");
    rig.ends(second, "Stopped");
    assert!(rig.program.work.is_none() && rig.program.turns.len() == 2);
}

#[test]
fn a_file_with_no_ends_does_not_hold_an_interrupted_turn_for_good() {
    let mut rig = running(Traits { file: Some(File::NeverEnds), work: 3000, ..quick() });
    rig.ask();
    rig.pass(500);
    let interrupt = rig.interrupt(None).unwrap();
    rig.ends(interrupt, "Stopped");
}

#[test]
fn a_row_of_an_earlier_prompt_does_not_confirm_a_steer_with_the_same_text() {
    let mut rig = running(Traits { file: Some(File::Late(0)), work: 20_000, ..quick() });
    rig.ask();
    let steer = rig.submit(Submit { when_busy: WhenBusy::Steer, .."go".into() });
    rig.ends(steer, "Accepted");
    assert_eq!(rig.program.turns.len(), 2);
}

#[test]
fn a_persons_turn_is_found_in_the_file() {
    let mut rig = quiet(File::Late(0));
    rig.type_keys("HELLO\r");
    rig.pass(5000);
    let turn = rig.snapshot().turn.unwrap();
    assert!(rig.state().0.is_busy());
    rig.pass(16_000);
    assert_eq!(rig.recorded_reply(turn).unwrap(), "reply 0");
    assert_eq!(rig.events.iter().filter(|event| matches!(event, Event::TurnStarted(_))).count(), 1);
}

#[test]
fn an_idle_session_reads_nothing() {
    let mut rig = logging(File::Late(0));
    let (_, wait) = rig.ask();
    rig.ends(wait, "Finished");
    rig.pass(1000);
    let reads = rig.reads.count;
    rig.pass(60_000);
    assert_eq!((rig.reads.count, rig.core.deadline()), (reads, None));
}

/// A submission of `go` that has been accepted, with the bookmark from before its Enter.
fn bookmarked() -> (Rig, Bookmark, Exchange) {
    let mut rig = logging(File::Late(0));
    let op = rig.before_enter();
    let bookmark = rig.core.bookmark(rig.now, op, 0).unwrap();
    rig.return_from_hook(op, true);
    rig.pass(2000);
    let next = Exchange::clone(&rig.exchanges(File::Late(0))[0]);
    (rig, bookmark, next)
}

#[test]
fn a_bookmark_proves_only_the_same_text_before_any_other_input() {
    let (mut rig, bookmark, next) = bookmarked();
    let proves = |rig: &Rig, text, delay| {
        let next = Exchange { began: Some(bookmark.at + ms(delay)), ..next.clone() };
        rig.core.is_bookmarked(0, (runtime(0), &bookmark), rig.core.profile().prompt_digest(text), &next)
    };
    assert!(proves(&rig, "go", 0) && proves(&rig, "go", 5000));
    assert!(!proves(&rig, "go on", 0) && !proves(&rig, "g", 0) && !proves(&rig, "go", 31_000));
    rig.type_keys("A");
    assert!(proves(&rig, "go", 1900) && !proves(&rig, "go", 5000));
}

#[test]
fn with_input_that_nobody_watched_a_bookmark_proves_only_a_prompt_right_after_it() {
    let (_, bookmark, next) = bookmarked();
    let successor = logging(File::Late(0));
    let proves = |host, of, call_ended, delay| {
        let next = Exchange { began: Some(bookmark.at + ms(delay)), ..next.clone() };
        let (bookmark, prompt) = (Bookmark { call_ended, ..bookmark.clone() }, next.prompt.as_ref().unwrap().1);
        successor.core.is_bookmarked(host, (runtime(of), &bookmark), prompt, &next)
    };
    assert!(proves(1, 0, false, 5000));
    for (host, of, call_ended) in [(1, 0, true), (2, 0, false), (0, 1, false)] {
        assert!(proves(host, of, call_ended, 500) && !proves(host, of, call_ended, 5000));
    }
}

#[test]
fn a_later_bookmark_does_not_push_out_an_earlier_one() {
    let (mut rig, bookmark, next) = bookmarked();
    let op = rig.before_enter();
    rig.core.bookmark(rig.now, op, 0).unwrap();
    let (prompt, next) =
        (rig.core.profile().prompt_digest("go"), Exchange { began: Some(bookmark.at + ms(1900)), ..next });
    assert!(rig.core.is_bookmarked(0, (runtime(0), &bookmark), prompt, &next));
}
