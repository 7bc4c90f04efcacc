//! Prompts that wait their turn.

use super::*;

#[test]
fn prompts_go_in_order_as_the_program_comes_to_rest() {
    let mut rig = limited(|limits| limits.queued_prompts = 4);
    let tickets = ["one", "two", "three", "four"].map(|text| rig.enqueue(text, None).unwrap());
    assert_eq!(code(rig.enqueue("five", None)), "LimitReached");
    assert_eq!(rig.core.queued().map(|(_, is_running)| is_running).collect::<Vec<_>>(), [true, false, false, false]);
    rig.heard("");
    rig.call(|rig| rig.core.move_to_front(rig.now, rig.runtime, tickets[3])).unwrap();
    let cancel = |rig: &mut Rig, at: usize| rig.call(|rig| rig.core.cancel_queued(rig.now, rig.runtime, tickets[at]));
    assert_eq!([0, 1].map(|at| cancel(&mut rig, at).unwrap()), [false, true]);
    assert_eq!((code(cancel(&mut rig, 1)), rig.heard("QueueChanged").len()), ("TicketNotFound", 2));
    rig.pass(2 * 1200);
    assert_eq!((rig.program.turns.join(" "), rig.core.queued().count()), ("one four three".into(), 0));
}

#[test]
fn the_queue_waits_for_a_pause_in_typing_and_for_a_hand_back() {
    let mut rig = agent();
    rig.type_keys("\x0e");
    rig.pass(0);
    rig.enqueue("one", None).unwrap();
    rig.pass(999);
    assert!(rig.program.turns.is_empty());
    rig.pass(1);
    rig.set_owner(Some("ann")).unwrap();
    rig.enqueue("two", None).unwrap();
    rig.pass(5000);
    assert_eq!(rig.program.turns, ["one"]);
    rig.set_owner(None).unwrap();
    rig.pass(0);
    assert_eq!(rig.program.turns, ["one", "two"]);
}

#[test]
fn a_draft_that_blocks_the_queue_becomes_an_issue_and_prompts_expire() {
    let mut rig = agent();
    rig.type_keys("A");
    rig.pass(400_000);
    assert_eq!(rig.causes(), []);
    rig.enqueue("one", None).unwrap();
    rig.enqueue("two", Some(500)).unwrap();
    rig.enqueue("three", Some(600)).unwrap();
    rig.pass(499);
    assert_eq!(rig.did("Unqueue"), 0);
    rig.pass(1);
    assert_eq!(rig.did("Unqueue"), 1);
    rig.pass(299_499);
    assert_eq!(rig.causes(), []);
    rig.pass(1);
    assert_eq!(rig.causes(), [Cause::QueueBlocked]);
    rig.die();
    assert_eq!((rig.did("Unqueue"), code(rig.enqueue("four", None))), (3, "Exited"));
}

#[test]
fn a_prompt_that_keeps_failing_is_dropped_after_three_tries() {
    let mut rig = agent();
    rig.program.swallows.extend([Swallow::AsCompletion; 3]);
    rig.enqueue("one", Some(10)).unwrap();
    rig.pass(20);
    assert_eq!(rig.core.queued().count(), 0);
    rig.program.swallows.push_back(Swallow::AsCompletion);
    rig.enqueue("two", None).unwrap();
    rig.pass(3 * (250 + 20) - 1);
    assert_eq!(rig.core.queued().count(), 1);
    rig.pass(1);
    assert_eq!((rig.core.queued().count(), rig.program.turns.len()), (0, 0));
}

#[test]
fn a_preempted_prompt_stays_however_often_and_a_stop_ends_it() {
    let mut rig = agent();
    rig.enqueue("one", None).unwrap();
    for _ in 0..4 {
        rig.type_keys("\x0e");
        rig.pass(999);
        rig.stall(2);
        rig.pass(1);
    }
    assert_eq!((rig.core.queued().count(), rig.program.turns.len()), (1, 0));
    rig.type_keys("\x0e");
    rig.restart();
    assert!(rig.queued.is_empty());
}

#[test]
fn an_unknown_delivery_pauses_the_queue() {
    let mut rig = agent();
    rig.display.pinned = true;
    ["one", "two"].iter().for_each(|text| _ = rig.enqueue(text, None));
    rig.show(idle("one"));
    rig.pass(0);
    rig.show(idle(""));
    rig.pass(20_000);
    assert_eq!((rig.causes(), rig.core.queued().collect::<Vec<_>>().len()), (vec![Cause::QueuePaused], 1));
    rig.show(idle("DRAFT"));
    rig.pass(400_000);
    assert_eq!(rig.causes(), [Cause::QueuePaused]);
    rig.show(idle(""));
    rig.sent();
    rig.call(|rig| rig.core.resume_queue(rig.now, rig.runtime)).unwrap();
    assert_eq!(rig.sent(), pasted("two"));
}

#[test]
fn a_prompt_whose_text_is_left_to_a_person_is_not_sent_again() {
    for (is_stranded, left) in [(true, vec!["two"]), (false, vec!["one", "two"])] {
        let mut rig = agent();
        rig.stall(if is_stranded { 6000 } else { 0 });
        ["one", "two"].iter().for_each(|text| _ = rig.enqueue(text, None));
        rig.set_owner(Some("ann")).unwrap();
        rig.pass(7000);
        if !is_stranded {
            // The text that is left is someone else's.
            let op = rig.submit(Submit { foreground: true, ..hooked(false, false, true) });
            rig.pass(0);
            rig.fail_write_after(0);
            rig.cancel(op);
        }
        rig.heard("");
        rig.release_isolation().unwrap();
        assert_eq!(rig.queued.iter().map(|(_, submit)| &submit.text).collect::<Vec<_>>(), left);
        assert_eq!((rig.snapshot().queue_paused, rig.heard("QueueChanged").len()), (is_stranded, is_stranded.into()));
    }
}

#[test]
fn a_release_of_someone_elses_text_during_a_try_does_not_pause_the_queue() {
    let mut rig = agent();
    let ticket = rig.enqueue("one", None).unwrap();
    let op = *rig.checker.pending.keys().next().unwrap();
    // The driver is slow to say how the try ended.
    rig.checker.submissions.get_mut(&op).unwrap().asked.ticket = None;
    rig.ends(op, "Accepted");
    rig.pass(2000);
    rig.strand();
    rig.release_isolation().unwrap();
    rig.core.queue_attempted(rig.now, ticket, None);
    assert!(!rig.snapshot().queue_paused);
}

#[test]
fn a_long_turn_is_no_draft_in_the_queues_way() {
    let mut rig = agent();
    rig.show(busy());
    rig.enqueue("one", None).unwrap();
    rig.pass(300_000);
    assert_eq!(rig.causes(), [Cause::Inactive]);
}

#[test]
fn a_late_cancel_or_another_runtime_overrules_a_retry() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.type_keys("A");
    rig.ends(op, "Preempted withdrawn");
    for (runtime, cancelled, named) in [(0, false, "Preempted"), (0, true, "Cancelled"), (1, false, "StaleRuntime")] {
        let mut error = rig.checker.results[&op].clone().unwrap_err();
        rig.core.overrule_retry(rig.now, crate::driver::runtime(runtime), cancelled, &mut error);
        assert_eq!((error.code(), error.delivery().as_str()), (named, "withdrawn"));
    }
}

#[test]
fn a_prompt_that_met_someone_elses_stranded_text_outlasts_its_release() {
    let mut rig = agent();
    rig.strand();
    let ticket = rig.enqueue("one", None).unwrap();
    rig.fail_write_after(0);
    let refusal = rig.submit("two");
    rig.ends(refusal, "InputIsolationRequired");
    let error = rig.checker.results[&refusal].clone().unwrap_err();
    assert!(rig.core.queue_attempted(rig.now, ticket, Some(&error)));
    rig.release_isolation().unwrap();
    assert!(!rig.snapshot().queue_paused);
}

#[test]
fn a_prompt_whose_stranded_text_has_gone_outlasts_the_release_of_another() {
    let mut rig = agent();
    rig.stall(6000);
    rig.enqueue("one", None).unwrap();
    rig.set_owner(Some("ann")).unwrap();
    rig.pass(7000);
    assert!(rig.snapshot().isolated);
    let op = rig.submit(Submit { foreground: true, ..hooked(false, false, true) });
    rig.pass(1000);
    rig.fail_write_after(0);
    rig.cancel(op);
    assert_eq!(rig.outcome(op), "Cancelled stranded");
    rig.release_isolation().unwrap();
    assert_eq!((rig.core.queued().count(), rig.snapshot().queue_paused), (1, false));
}
