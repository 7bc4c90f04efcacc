//! Idempotency keys.

use std::collections::HashMap;
use std::time::SystemTime;

use parking_lot::Mutex;
use ptyfence::*;

use crate::common::*;

fn keyed(text: &str) -> Submission {
    Submission::new(text).idempotency_key("key")
}

fn status(rig: &Rig) -> KeyStatus {
    rig.manager.key_status("key").unwrap()
}

#[test]
fn a_repeat_gets_the_first_receipt_and_runs_no_hook() {
    let (rig, hooks) = (Rig::start(), Hooks::default());
    let first = rig.submit(keyed("turn")).unwrap();
    assert_eq!(rig.submit(hooks.on(keyed("turn\r\n")).can_write(|| panic!("asked"))).unwrap(), first);
    assert_eq!(failure(rig.submit(keyed("other"))), ("KeyConflict", Delivery::NotWritten));
    rig.end_of(first.turn);
    let queued = rig.manager.enqueue(&rig.handle, hooks.on(keyed("turn"))).unwrap();
    assert_eq!(queued.wait(PATIENCE).unwrap().unwrap(), first);

    let restarted = rig.manager.restart(&rig.handle).unwrap();
    assert_eq!(rig.submit(hooks.on(keyed("turn"))).unwrap(), first);
    assert_eq!(rig.manager.submit_guarded(&restarted, hooks.on(keyed("turn"))).unwrap(), first);
    assert_eq!((status(&rig), hooks.commits(), hooks.unwinds()), (KeyStatus::Accepted(first), 0, 0));
    assert_eq!(rig.agent.log().turns(), ["turn"]);
}

#[test]
fn a_queued_repeat_that_never_gets_its_try_still_gets_the_first_receipt() {
    let (rig, hooks) = (Rig::start(), Hooks::default());
    rig.work(keyed("turn"));
    let KeyStatus::Accepted(first) = status(&rig) else { panic!("not accepted") };
    let enqueue = |submission| rig.manager.enqueue(&rig.handle, hooks.on(submission)).unwrap();
    let expired = enqueue(keyed("turn").expires_after(Duration::ZERO));
    let [cancelled, ended] = [(); 2].map(|()| enqueue(keyed("turn")));
    rig.manager.cancel_queued(&rig.handle, cancelled.id()).unwrap();
    rig.manager.restart(&rig.handle).unwrap();
    for ticket in [expired, cancelled, ended, enqueue(keyed("turn"))] {
        assert_eq!(ticket.wait(PATIENCE).unwrap().unwrap(), first);
    }
    assert_eq!((hooks.commits(), hooks.unwinds()), (0, 0));
}

#[test]
fn a_repeat_waits_for_the_call_in_flight() {
    let (rig, hooks) = (Rig::patient(), Hooks::default());
    let lease = rig.lease(keyed("turn"));
    assert_eq!(status(&rig), KeyStatus::InFlight);
    assert_eq!(code(rig.submit(keyed("other"))), "KeyConflict");
    assert_eq!(code(rig.manager.allow_resend("key")), "SubmissionInProgress");
    std::thread::scope(|scope| {
        let repeats = [(); 4].map(|()| scope.spawn(|| rig.submit(hooks.on(keyed("turn")))));
        let impatient = rig.submit(hooks.on(keyed("turn")).timeout(A_WHILE));
        assert_eq!(failure(impatient), ("TimedOut", Delivery::Unknown));
        let first = lease.end(&rig).unwrap();
        assert!(repeats.into_iter().all(|repeat| repeat.join().unwrap().unwrap() == first));
    });
    assert_eq!((rig.received().turns(), hooks.commits(), hooks.unwinds()), (vec!["turn"], 0, 0));
}

#[test]
fn a_clean_failure_lets_the_key_deliver_afresh() {
    let rig = Rig::patient();
    assert_eq!(failure(rig.submit(keyed("turn").can_write(|| false))), ("GuardRejected", Delivery::NotWritten));
    let token = CancelToken::new();
    let lease = rig.lease(keyed("turn").cancel_token(&token));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| rig.submit(keyed("turn")));
        token.cancel();
        assert_eq!(failure(lease.end(&rig)), ("Cancelled", Delivery::Withdrawn));
        assert_eq!(KeyStatus::Accepted(waiting.join().unwrap().unwrap()), status(&rig));
    });
    assert_eq!(rig.received().turns(), ["turn"]);
}

#[test]
fn an_unknown_key_is_not_resent_until_the_host_says_so() {
    let (mut rig, hooks) = (Rig::start(), Hooks::default());
    rig.agent.steer([Steer::At(Point::Enter, vec![Steer::Exit(1)])]);
    assert_eq!(failure(rig.submit(hooks.on(keyed("turn")))), ("Exited", Delivery::Unknown));
    let old = rig.handle.clone();
    rig.handle = rig.manager.restart(&old).unwrap();
    rig.ready();
    assert_eq!(status(&rig), KeyStatus::Unknown);
    assert_eq!(failure(rig.submit(hooks.on(keyed("turn")))), ("KeyInDoubt", Delivery::Unknown));
    // `NotWritten` would tell a client with the old handle that the turn is safe to send under a new key.
    assert_eq!(failure(rig.manager.submit_guarded(&old, hooks.on(keyed("turn")))).1, Delivery::Unknown);
    assert_eq!((rig.received().read().as_str(), hooks.commits(), hooks.unwinds()), ("", 1, 0));
    rig.manager.allow_resend("key").unwrap();
    rig.submit(keyed("turn")).unwrap();
    rig.manager.allow_resend("key").unwrap();
    rig.submit(keyed("turn")).unwrap();
    assert_eq!(rig.received().turns(), ["turn"]);
}

#[test]
fn stranded_text_that_is_left_to_a_person_is_unknown() {
    let rig = Rig::patient_with(|limits| limits.withdrawal_timeout = A_WHILE);
    rig.agent.steer([Steer::Erasing(false)]);
    let mut answers = [true, false].into_iter();
    let refused_at_enter = keyed("turn").can_write(move || answers.next().unwrap());
    assert_eq!(failure(rig.submit(refused_at_enter)), ("GuardRejected", Delivery::Stranded));
    assert_eq!((status(&rig), causes(&rig.manager)), (KeyStatus::NotSubmitted, vec![Cause::Isolated]));
    assert_eq!(code(rig.submit(keyed("turn"))), "InputIsolationRequired");
    rig.manager.release_isolation(&rig.handle).unwrap();
    assert_eq!((status(&rig), code(rig.submit(keyed("turn")))), (KeyStatus::Unknown, "KeyInDoubt"));
}

#[test]
fn a_key_is_forgotten_after_its_lifetime_and_an_overlong_one_refused() {
    let rig = Rig::patient_with(|limits| limits.key_lifetime = Duration::from_millis(1));
    rig.turn(keyed("first"));
    std::thread::sleep(Duration::from_millis(2));
    rig.turn(keyed("second"));
    assert_eq!(code(rig.submit(Submission::new("third").idempotency_key("k".repeat(1025)))), "TooLarge");
    assert_eq!(rig.received().turns(), ["first", "second"]);
}

/// A host's own store, which has room for so many writes.
struct Filling(Mutex<(usize, HashMap<String, String>)>);

impl Ledger for Filling {
    fn get(&self, key: &str) -> Result<Option<Record>, BoxError> {
        Ok(self.0.lock().1.get(key).map(|json| Record::from_json(json)).transpose()?)
    }
    fn put(&self, key: &str, record: &Record) -> Result<(), BoxError> {
        let (room, records) = &mut *self.0.lock();
        *room = room.checked_sub(1).ok_or("no room")?;
        records.insert(key.into(), record.to_json()?);
        Ok(())
    }
    fn writing(&self, _: RuntimeId) -> Result<Vec<String>, BoxError> {
        Err("not asked in this test".into())
    }
    fn prune(&self, _: SystemTime) -> Result<(), BoxError> {
        if matches!(&*self.0.lock(), (0, records) if !records.is_empty()) { Err("no room".into()) } else { Ok(()) }
    }
}

#[test]
fn a_key_that_cannot_be_read_behind_another_caller_is_in_doubt_at_the_deadline() {
    let (gate, hooks) = (Gate::default(), Hooks::default());
    let rig = Rig::with(SessionManager::builder().ledger(Blocking(gate.clone())), |spec| spec, []);
    rig.ready();
    std::thread::scope(|scope| {
        scope.spawn(|| rig.manager.key_status("other"));
        eventually("the other caller has the store", || gate.arrivals() == 1);
        let result = rig.submit(hooks.on(keyed("turn").timeout(A_WHILE)));
        gate.open();
        assert_eq!(failure(result), ("TimedOut", Delivery::Unknown));
    });
    assert_eq!((hooks.unwinds(), rig.received().turns().len()), (0, 0));
}

#[test]
fn a_ledger_too_full_to_prune_still_gives_a_repeat_its_receipt() {
    let (mut limits, hooks) = (Limits::default(), Hooks::default());
    limits.key_lifetime = Duration::ZERO;
    let builder = SessionManager::builder().limits(limits).ledger(Filling(Mutex::new((3, HashMap::new()))));
    let rig = Rig::with(builder, |spec| spec, []);
    rig.ready();
    let first = rig.submit(keyed("turn")).unwrap();
    assert_eq!((rig.submit(hooks.on(keyed("turn"))).unwrap(), hooks.unwinds()), (first, 0));
    assert_eq!(code(rig.submit(Submission::new("new").idempotency_key("new"))), "LedgerFailed");
}

#[test]
fn a_ledger_that_fails_at_any_write_never_says_more_than_is_true() {
    let outcomes = [
        (Some(Delivery::NotWritten), KeyStatus::NotSubmitted),
        (Some(Delivery::Withdrawn), KeyStatus::NotSubmitted),
        (None, KeyStatus::Unknown),
    ];
    for (room, (delivery, recorded)) in outcomes.into_iter().enumerate() {
        let builder = SessionManager::builder().ledger(Filling(Mutex::new((room, HashMap::new()))));
        let (rig, hooks) = (Rig::with(builder, |spec| spec, []), Hooks::default());
        rig.ready();
        let error = rig.submit(hooks.on(keyed("turn"))).err();
        assert_eq!(error.map(|error| (error.code(), error.delivery())), delivery.map(|it| ("LedgerFailed", it)));
        assert_eq!((status(&rig), hooks.unwinds()), (recorded, usize::from(delivery.is_some())));
        let log = rig.received();
        assert_eq!((log.read().is_empty(), log.turns().len()), (room == 0, usize::from(delivery.is_none())));
    }
}
