//! The queue of prompts.

use std::time::{Instant, SystemTime};

use ptyfence::*;

use crate::common::*;

fn enqueue(rig: &Rig, submission: impl Into<Submission>) -> Ticket {
    rig.manager.enqueue(&rig.handle, submission).unwrap()
}

fn listed(rig: &Rig) -> Vec<String> {
    rig.manager.queued(&rig.handle).unwrap().into_iter().map(|queued| queued.text.into_inner()).collect()
}

#[track_caller]
fn outcome(ticket: &Ticket) -> Result<Receipt> {
    ticket.wait(PATIENCE).expect("it is still queued")
}

#[test]
fn prompts_wait_for_the_agent_and_can_be_listed_cancelled_moved_and_left_to_expire() {
    let (rig, hooks) = (Rig::patient(), Hooks::default());
    rig.work("first");
    let mut events = rig.subscribe();
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|text| enqueue(&rig, hooks.on(text)));
    events_until(&mut events, |event| *event == Event::QueueChanged);
    rig.manager.cancel_queued(&rig.handle, b.id()).unwrap();
    rig.manager.move_to_front(&rig.handle, d.id()).unwrap();
    let brief = enqueue(&rig, hooks.on("brief").expires_after(Duration::from_millis(50)));
    assert_eq!(failure(outcome(&b)), ("Cancelled", Delivery::NotWritten));
    assert_eq!(failure(outcome(&brief)), ("Expired", Delivery::NotWritten));
    assert_eq!(code(rig.manager.move_to_front(&rig.handle, b.id())), "TicketNotFound");
    assert_eq!(listed(&rig), ["d", "a", "c"]);
    assert!(a.outcome().is_none());

    rig.agent.steer([Steer::Finish("done".into())]);
    assert_eq!([d, a, c].map(|ticket| outcome(&ticket).unwrap().sha256), ["d", "a", "c"].map(Digest::of));
    assert_eq!(rig.received().turns(), ["first", "d", "a", "c"]);
    assert_eq!((listed(&rig).len(), hooks.commits(), hooks.unwinds()), (0, 3, 2));
}

#[test]
fn a_prompt_waits_for_the_person_to_pause() {
    let pause = Duration::from_millis(800);
    let rig = Rig::patient_with(|limits| limits.typing_pause = pause);
    let typed = Instant::now();
    rig.write(Key::Left).unwrap();
    outcome(&enqueue(&rig, "queued")).unwrap();
    assert!(typed.elapsed() >= pause);
}

#[test]
fn a_preempted_prompt_stays_queued_and_a_draft_in_its_way_is_an_issue() {
    let (rig, hooks) = (Rig::patient_with(|limits| limits.stall = A_WHILE), Hooks::default());
    rig.agent.steer([Steer::Drawing(false)]);
    let ticket = enqueue(&rig, hooks.on("queued").idempotency_key("key"));
    rig.agent.until(|log| log.composer() == "queued");
    assert!(rig.manager.queued(&rig.handle).unwrap()[0].submitting);
    let key = rig.manager.begin_write(&rig.handle, "x").unwrap();
    rig.agent.steer([Steer::Drawing(true)]);
    key.wait().unwrap();
    eventually("the draft is an issue", || causes(&rig.manager) == [Cause::QueueBlocked]);
    assert_eq!((listed(&rig), rig.received().composer()), (vec!["queued".into()], "x"));

    rig.erase_draft();
    rig.end_of(outcome(&ticket).unwrap().turn);
    assert_eq!((rig.received().turns(), hooks.commits(), hooks.unwinds()), (vec!["queued"], 1, 0));
    assert_eq!(causes(&rig.manager), []);
}

#[test]
fn a_prompt_that_is_cancelled_on_its_way_is_withdrawn() {
    let rig = Rig::patient();
    rig.agent.steer([Steer::Drawing(false)]);
    let [first, second] = ["first", "second"].map(|text| enqueue(&rig, text));
    rig.agent.until(|log| log.composer() == "first");
    rig.manager.cancel_queued(&rig.handle, first.id()).unwrap();
    rig.agent.steer([Steer::Drawing(true)]);
    assert_eq!(failure(outcome(&first)), ("Cancelled", Delivery::Withdrawn));
    outcome(&second).unwrap();
    assert_eq!(rig.received().turns(), ["second"]);
}

#[test]
fn an_unknown_delivery_pauses_the_queue() {
    let rig = Rig::patient();
    rig.agent.steer([Steer::At(Point::Enter, vec![Steer::Drawing(false), Steer::Reading(false)])]);
    let doubtful = enqueue(&rig, Submission::new("doubtful").timeout(Duration::from_secs(2)));
    let next = enqueue(&rig, "next");
    assert_eq!(failure(outcome(&doubtful)).1, Delivery::Unknown);
    rig.agent.steer([Steer::Drawing(true), Steer::Reading(true)]);
    rig.ready();
    assert!(next.wait(A_WHILE).is_none());
    assert_eq!((causes(&rig.manager), listed(&rig)), (vec![Cause::QueuePaused], vec!["next".into()]));
    rig.manager.resume_queue(&rig.handle).unwrap();
    outcome(&next).unwrap();
    assert_eq!(rig.received().turns(), ["doubtful", "next"]);
}

#[test]
fn a_usage_limit_holds_the_queue_until_its_reset() {
    let rig = Rig::patient();
    let TurnEnd::Limited { resets_at: Some(reset), .. } = rig.fail("first", "Usage limit reached, try again in 2s")
    else {
        panic!("no reset time");
    };
    let early =
        move || if SystemTime::now() < reset - Duration::from_millis(50) { Err("early".into()) } else { Ok(()) };
    outcome(&enqueue(&rig, Submission::new("second").before_first_write(early))).unwrap();
    assert_eq!(rig.received().turns(), ["first", "second"]);
}

#[test]
fn bad_text_and_a_full_queue_are_refused_at_once_and_a_restart_fails_the_rest() {
    let (mut rig, hooks) = (Rig::patient_with(|limits| limits.queued_prompts = 2), Hooks::default());
    rig.work("first");
    let refusal = |text| code(rig.manager.enqueue(&rig.handle, hooks.on(text)));
    assert_eq!(["!ls", "a\x1b[201~", " "].map(refusal), ["UnsafeText"; 3]);
    let tickets = ["a", "b"].map(|text| enqueue(&rig, hooks.on(text)));
    assert_eq!(refusal("c"), "LimitReached");
    rig.handle = rig.manager.restart(&rig.handle).unwrap();
    assert_eq!(tickets.map(|ticket| code(outcome(&ticket))), ["StaleRuntime"; 2]);
    rig.ready();
    assert_eq!((listed(&rig).len(), hooks.unwinds(), rig.received().read()), (0, 6, String::new()));
}

#[test]
fn shutdown_gives_every_ticket_its_outcome() {
    let (rig, hooks) = (Rig::patient(), Hooks::default());
    rig.work("first");
    let tickets = ["a", "b"].map(|text| enqueue(&rig, hooks.on(text)));
    rig.manager.shutdown().unwrap();
    assert_eq!((tickets.map(|ticket| ticket.outcome().map(code)), hooks.unwinds()), ([Some("Closing"); 2], 2));
}
