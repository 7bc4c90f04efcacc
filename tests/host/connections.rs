//! Connections, sequence numbers and drops.

use ptyfence::*;

use crate::common::*;

fn attach(rig: &Rig, client: &str) -> Attachment {
    rig.manager.attach(&rig.handle, client).unwrap()
}

fn send(rig: &Rig, from: &Attachment, sequence: u64, text: &str) -> Result<WriteTicket> {
    rig.manager.begin_write(&rig.handle, Input::new(text).sequenced(&from.connection, sequence))
}

fn write(rig: &Rig, from: &Attachment, sequence: u64, text: &str) -> Result<()> {
    send(rig, from, sequence, text)?.wait()
}

fn drops(events: &mut Subscription) -> Vec<(Option<String>, DropCause, u64)> {
    let pick = |event| match event {
        Event::InputDropped { client, cause, writes, .. } => Some((client, cause, writes)),
        _ => None,
    };
    events_so_far(events).into_iter().filter_map(pick).collect()
}

#[track_caller]
fn assert_gap<T: std::fmt::Debug>(result: Result<T>, number: u64) {
    assert!(matches!(result, Err(Error::SequenceGap { expected, .. }) if expected == number), "{result:?}");
}

#[test]
fn attaching_again_supersedes_only_that_client() {
    let rig = Rig::start();
    let (mut old, other) = (attach(&rig, "tab"), attach(&rig, "phone"));
    write(&rig, &old, 0, "a").unwrap();
    let mut new = attach(&rig, "tab");
    assert!(new.connection.generation() > old.connection.generation());
    assert_eq!((old.next_sequence, new.next_sequence), (Some(0), Some(1)));
    assert_eq!(code(write(&rig, &old, 1, "X")), "Superseded");
    assert_eq!(code(rig.write(Input::new("X").via(&old.connection))), "Superseded");
    assert_eq!(code(rig.manager.skip_to(&old.connection, 9)), "Superseded");
    events_so_far(&mut old.events);
    assert_eq!(code(old.events.recv()), "Superseded");

    rig.manager.detach(&old.connection);
    write(&rig, &new, 1, "b").unwrap();
    write(&rig, &other, 0, "c").unwrap();
    events_until(&mut new.events, |event| matches!(event, Event::Output(_)));
    assert_eq!(rig.received().read(), "abc");

    rig.manager.detach(&new.connection);
    assert_eq!(code(write(&rig, &new, 2, "X")), "Superseded");
    assert_eq!(attach(&rig, "tab").next_sequence, Some(2));
}

#[test]
fn calls_blocked_on_a_superseded_connection_return_and_its_input_is_one_drop() {
    let rig = Rig::patient();
    let (mut events, old, other) = (rig.subscribe(), attach(&rig, "tab"), attach(&rig, "phone"));
    let lease = rig.lease("bot");
    let tickets = [0, 1, 2].map(|number| send(&rig, &old, number, "X").unwrap());
    let kept = send(&rig, &other, 0, "kept").unwrap();
    let writer = std::thread::spawn(move || tickets.map(|ticket| failure(ticket.wait())));
    let reader = std::thread::spawn(move || old.events.count());

    assert_eq!(attach(&rig, "tab").next_sequence, Some(0));
    assert_eq!(writer.join().unwrap(), [("Superseded", Delivery::NotWritten); 3]);
    reader.join().unwrap();
    assert_eq!(failure(lease.end(&rig)), ("Preempted", Delivery::Withdrawn));
    kept.wait().unwrap();
    attach(&rig, "tab");
    assert_eq!(drops(&mut events), [(Some("tab".into()), DropCause::Superseded, 3)]);
    let log = rig.received();
    assert_eq!((log.composer(), log.read().contains('X')), ("kept", false));
}

#[test]
fn a_repeat_is_acknowledged_a_gap_refused_and_a_skip_counted() {
    let rig = Rig::start();
    let mut tab = attach(&rig, "tab");
    write(&rig, &tab, 0, "a").unwrap();
    let fence = rig.snapshot().fence;
    write(&rig, &tab, 0, "a").unwrap();
    assert_gap(write(&rig, &tab, 2, "c"), 1);
    assert_gap(write(&rig, &tab, u64::MAX, "z"), 1);
    assert_eq!(rig.snapshot().fence, fence);
    write(&rig, &tab, 1, "").unwrap();
    rig.manager.skip_to(&tab.connection, 5).unwrap();
    rig.manager.skip_to(&tab.connection, 3).unwrap();
    write(&rig, &tab, 5, "f").unwrap();
    assert_eq!(drops(&mut tab.events), [(Some("tab".into()), DropCause::Skipped, 3)]);
    assert_eq!(rig.received().read(), "af");
}

#[test]
fn a_held_frame_its_successor_and_its_resend_arrive_in_order_once_each() {
    let rig = Rig::patient();
    let tab = attach(&rig, "tab");
    let lease = rig.lease("bot");
    let tickets = [(0, "N"), (1, "M"), (0, "N")].map(|(number, text)| send(&rig, &tab, number, text).unwrap());
    let acknowledged = tickets.map(|ticket| {
        let wire = rig.wire.clone();
        std::thread::spawn(move || ticket.wait().map(|()| wire.written()))
    });
    assert_eq!(rig.snapshot().pending_writes, 2);
    assert_eq!(code(lease.end(&rig)), "Preempted");
    for (written, frame) in acknowledged.into_iter().zip(['N', 'M', 'N']) {
        assert!(written.join().unwrap().unwrap().contains(frame), "acknowledged before it was written");
    }
    let log = rig.received();
    assert_eq!((log.composer(), log.read().matches(['N', 'M']).count(), log.turns().len()), ("NM", 2, 0));
}

#[test]
fn an_overflow_does_not_let_the_watermark_pass() {
    let rig = Rig::patient_with(|limits| limits.held_writes = 2);
    let tab = attach(&rig, "tab");
    let lease = rig.lease("bot");
    let held = [(0, "a"), (1, "b")].map(|(number, text)| send(&rig, &tab, number, text).unwrap());
    assert_eq!(code(send(&rig, &tab, 2, "c")), "HoldOverflow");
    assert_gap(send(&rig, &tab, 3, "d"), 2);
    assert_eq!(code(lease.end(&rig)), "Preempted");
    assert_eq!(held.map(|ticket| code(ticket.wait())), ["Ok"; 2]);
    assert_gap(send(&rig, &tab, 3, "d"), 2);
    write(&rig, &tab, 2, "c").and_then(|()| write(&rig, &tab, 3, "d")).unwrap();
    assert_eq!(rig.received().composer(), "abcd");
}

#[test]
fn a_held_frame_that_times_out_takes_its_successors_with_it() {
    let rig = Rig::patient();
    let tab = attach(&rig, "tab");
    let lease = rig.lease("bot");
    let first = Input::new("a").sequenced(&tab.connection, 0).timeout(A_WHILE);
    let (first, second) = (rig.manager.begin_write(&rig.handle, first).unwrap(), send(&rig, &tab, 1, "b"));
    assert_eq!(failure(first.wait()), ("TimedOut", Delivery::NotWritten));
    assert_gap(second.and_then(WriteTicket::wait), 0);
    assert_eq!(code(lease.end(&rig)), "Preempted");
    assert_eq!((rig.received().composer(), attach(&rig, "tab").next_sequence), ("", Some(0)));
}

#[test]
fn a_partly_written_frame_resumes_at_its_offset_on_a_new_connection() {
    let rig = Rig::start();
    let old = attach(&rig, "tab");
    rig.wire.fail_after(2);
    assert_eq!(failure(write(&rig, &old, 0, "a日本")), ("Io", Delivery::Partial { written: 2 }));
    rig.wire.mend();
    let new = attach(&rig, "tab");
    assert_eq!(new.next_sequence, Some(0));
    assert_gap(write(&rig, &new, 1, "z"), 0);
    assert_eq!(code(write(&rig, &new, 0, "other")), "InvalidInput");
    write(&rig, &new, 0, "a日本").and_then(|()| write(&rig, &new, 1, "z")).unwrap();
    assert_eq!(rig.received().read(), "a日本z");
}

#[test]
fn a_client_may_send_on_without_waiting() {
    let rig = Rig::start();
    let tab = attach(&rig, "tab");
    rig.agent.steer([Steer::Reading(false), Steer::Drawing(false), Steer::NormalMode(true)]);
    // More than the terminal takes, so that most of them wait.
    let frames: Vec<String> = (0..200).map(|number| format!("{number:.>500}")).collect();
    let tickets: Vec<_> = (0..).zip(&frames).map(|(number, text)| send(&rig, &tab, number, text).unwrap()).collect();
    assert!(rig.snapshot().pending_writes > 0);
    rig.agent.steer([Steer::Reading(true)]);
    tickets.into_iter().try_for_each(WriteTicket::wait).unwrap();
    assert!(rig.received().read() == frames.concat());
}

#[test]
fn an_evicted_client_is_told_so_and_not_replayed() {
    let rig = Rig::patient_with(|limits| limits.cursors = 2);
    let (stays, leaves) = (attach(&rig, "stays"), attach(&rig, "leaves"));
    write(&rig, &leaves, 0, "a").unwrap();
    rig.manager.detach(&leaves.connection);
    let third = attach(&rig, "third");
    write(&rig, &stays, 0, "b").unwrap();
    rig.manager.detach(&third.connection);

    let back = attach(&rig, "leaves");
    assert_eq!(back.next_sequence, None);
    assert_eq!(code(write(&rig, &back, 0, "a")), "CursorEvicted");
    rig.manager.skip_to(&back.connection, 1).unwrap();
    write(&rig, &back, 1, "c").unwrap();
    assert_eq!(rig.received().read(), "abc");
}

#[test]
fn input_for_a_replaced_runtime_is_one_drop_and_is_never_replayed() {
    let mut rig = Rig::patient_with(|limits| limits.withdrawal_timeout = Duration::from_secs(3));
    let (mut events, old) = (rig.subscribe(), attach(&rig, "tab"));
    let lease = rig.lease("bot");
    let tickets = [0, 1].map(|number| send(&rig, &old, number, "X").unwrap());
    rig.handle = rig.manager.restart(&rig.handle).unwrap();
    assert_eq!(tickets.map(|ticket| code(ticket.wait())), ["StaleRuntime"; 2]);
    assert!(lease.end(&rig).is_err());
    assert_eq!(drops(&mut events), [(None, DropCause::RuntimeEnded, 2)]);

    rig.ready();
    assert_eq!(code(write(&rig, &old, 0, "X")), "StaleRuntime");
    let new = attach(&rig, "tab");
    rig.manager.detach(&old.connection);
    assert_eq!(new.next_sequence, Some(0));
    write(&rig, &new, 0, "a").unwrap();
    assert_eq!(rig.received().read(), "a");
}
