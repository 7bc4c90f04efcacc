//! Connections and their sequence numbers.

use ptyfence::fence::ConnectionId;

use super::*;

fn send(rig: &mut Rig, connection: &ConnectionId, number: u64, keys: &str) -> ptyfence::Result<Op> {
    let connection = Some(connection.clone());
    rig.try_write(Write { bytes: keys.into(), connection, sequence: Some(number), ..Write::default() })
}

fn skip_to(rig: &mut Rig, connection: &ConnectionId, number: u64) -> &'static str {
    code(rig.call(|rig| rig.core.skip_to(rig.now, rig.runtime, connection, number)))
}

#[test]
fn a_resent_frame_is_written_once_and_a_gap_is_refused() {
    let mut rig = agent();
    let (ann, next) = rig.attach("ann").unwrap();
    assert_eq!(next, Some(0));
    let codes =
        [(0, "A"), (0, "A"), (2, "C"), (1, "B"), (0, "A")].map(|(at, keys)| code(send(&mut rig, &ann, at, keys)));
    assert_eq!(codes, ["ok", "ok", "SequenceGap", "ok", "ok"]);
    assert_eq!((rig.sent(), rig.attach("ann").unwrap().1), ("AB".into(), Some(2)));
    assert!(rig.heard("InputDropped").is_empty());
}

#[test]
fn resends_of_a_waiting_frame_share_its_outcome_and_are_capped() {
    let mut rig = limited(|limits| limits.held_writes = 2);
    let [ann, bob] = ["ann", "bob"].map(|name| rig.attach(name).unwrap().0);
    rig.jam(0, 100);
    let others = [send(&mut rig, &bob, 0, "X").unwrap(), send(&mut rig, &ann, 0, "A").unwrap()];
    let ops = [0; 3].map(|_| send(&mut rig, &ann, 1, "B").unwrap());
    assert_eq!(code(send(&mut rig, &ann, 1, "B")), "HoldOverflow");
    rig.cancel(ops[0]);
    rig.cancel(others[0]);
    rig.pass(100);
    assert_eq!((ops.map(|op| rig.outcome(op)), rig.sent()), (["Done"; 3].map(String::from), "AB".into()));
}

#[test]
fn a_partly_written_frame_is_resumed_and_the_frames_behind_it_fail() {
    let mut rig = agent();
    let [ann, bob] = ["ann", "bob"].map(|name| rig.attach(name).unwrap().0);
    send(&mut rig, &bob, 0, "X").unwrap();
    rig.jam(1, 10);
    let ops =
        [(&ann, 0, "ABC"), (&ann, 1, "D"), (&bob, 1, "Y")].map(|(by, at, keys)| send(&mut rig, by, at, keys).unwrap());
    rig.fail_write_after(0);
    rig.pass(10);
    assert_eq!(ops.map(|op| rig.outcome(op)), ["Io partial", "SequenceGap", "Done"]);
    assert_eq!(code(send(&mut rig, &ann, 0, "ABX")), "InvalidInput");
    rig.fail_write_after(1);
    send(&mut rig, &ann, 0, "ABC").unwrap();
    rig.jam(0, 10);
    send(&mut rig, &ann, 0, "ABC").unwrap();
    send(&mut rig, &ann, 1, "D").unwrap();
    rig.pass(10);
    assert_eq!(rig.sent(), "XAYBCD");
}

#[test]
fn a_cancelled_frame_takes_only_the_later_ones_with_it() {
    let mut rig = agent();
    let (ann, _) = rig.attach("ann").unwrap();
    rig.jam(0, 10);
    let ops = [(0, "A"), (1, ""), (2, "C"), (3, "D")].map(|(at, keys)| send(&mut rig, &ann, at, keys).unwrap());
    assert_eq!(rig.outcome(ops[1]), "pending");
    rig.cancel(ops[2]);
    rig.pass(10);
    assert_eq!(ops.map(|op| rig.outcome(op)), ["Done", "Done", "Cancelled", "SequenceGap"]);
    assert_eq!(rig.attach("ann").unwrap().1, Some(2));
}

#[test]
fn a_new_connection_supersedes_the_old_and_drops_its_held_input() {
    let mut rig = agent();
    let [old, bob] = ["ann", "bob"].map(|name| rig.attach(name).unwrap().0);
    rig.before_enter();
    let held = [send(&mut rig, &old, 0, "A").unwrap(), send(&mut rig, &bob, 0, "B").unwrap()];
    let (new, next) = rig.attach("ann").unwrap();
    assert_eq!((held.map(|op| rig.outcome(op)), next), (["Superseded".into(), "pending".into()], Some(0)));
    assert_eq!(rig.heard("InputDropped").len(), 1);
    assert_eq!(code(send(&mut rig, &old, 0, "A")), "Superseded");
    rig.detach(&old);
    assert!(rig.core.is_current(&new) && !rig.core.is_current(&old));
    rig.detach(&bob);
    assert_eq!((rig.outcome(held[1]), rig.core.is_current(&bob)), ("Superseded".into(), false));
}

#[test]
fn skipping_gives_up_frames_that_never_came() {
    let mut rig = agent();
    let (ann, _) = rig.attach("ann").unwrap();
    rig.jam(0, 10);
    send(&mut rig, &ann, 0, "A").unwrap();
    assert_eq!([1, 5].map(|number| skip_to(&mut rig, &ann, number)), ["ok", "HoldOverflow"]);
    rig.pass(10);
    skip_to(&mut rig, &ann, 5);
    assert_eq!(rig.heard("InputDropped"), [r#"InputDropped { client: Some("ann"), cause: Skipped, writes: 4 }"#]);
    send(&mut rig, &ann, 5, "F").unwrap();
    assert_eq!(rig.sent(), "AF");
    skip_to(&mut rig, &ann, u64::MAX);
    assert_eq!(code(send(&mut rig, &ann, u64::MAX, "Z")), "SequenceGap");
}

#[test]
fn an_evicted_client_is_told_and_a_new_one_is_not() {
    let mut rig = limited(|limits| limits.cursors = 2);
    let [ann, bob] = ["ann", "bob"].map(|name| rig.attach(name).unwrap().0);
    rig.detach(&bob);
    rig.attach("cat").unwrap();
    rig.attach("cat").unwrap();
    assert!(rig.core.is_current(&ann));
    let (bob, next) = rig.attach("bob").unwrap();
    assert_eq!((next, rig.core.is_current(&ann)), (None, false));
    assert_eq!(code(send(&mut rig, &bob, 7, "A")), "CursorEvicted");
    skip_to(&mut rig, &bob, 7);
    send(&mut rig, &bob, 7, "A").unwrap();
    assert_eq!(rig.sent(), "A");
}

#[test]
fn a_thousand_evicted_names_are_all_remembered_and_mistaken_for_no_new_one() {
    let mut rig = limited(|limits| limits.cursors = 1);
    let mut attach = |name: u32| rig.core.attach(rig.now, rig.runtime, &name.to_string()).unwrap().1;
    assert!((0..1000).all(|name| attach(name).is_some()));
    assert!((0..1000).all(|name| attach(name).is_none()));
}

#[test]
fn names_are_capped() {
    let mut rig = agent();
    let names = [256, 257].map(|length| "n".repeat(length));
    assert_eq!(names.each_ref().map(|name| code(rig.attach(name))), ["ok", "TooLarge"]);
    assert_eq!(names.each_ref().map(|name| code(rig.set_owner(Some(name)))), ["ok", "TooLarge"]);
}

#[test]
fn an_empty_frame_with_nothing_before_it_is_done_at_once() {
    let mut rig = agent();
    let (ann, _) = rig.attach("ann").unwrap();
    let first = send(&mut rig, &ann, 0, "").unwrap();
    rig.before_enter();
    let held = [(1, ""), (2, "A")].map(|(at, keys)| send(&mut rig, &ann, at, keys).unwrap());
    rig.pass(0);
    assert_eq!([first, held[0], held[1]].map(|op| rig.outcome(op)), ["Done"; 3]);
}

#[test]
fn after_an_adoption_no_clients_place_is_known() {
    let mut rig = started(Start { adopted: true, ..Start::default() });
    assert_eq!(rig.attach("ann").unwrap().1, None);
}

#[test]
fn a_resend_of_a_held_frame_shares_its_outcome() {
    let mut rig = agent();
    let (ann, _) = rig.attach("ann").unwrap();
    rig.before_enter();
    let ops = [0; 2].map(|_| send(&mut rig, &ann, 0, "A").unwrap());
    rig.pass(100);
    assert_eq!((ops.map(|op| rig.outcome(op)), rig.composer()), (["Done"; 2].map(String::from), "A".into()));
}

#[test]
fn the_rest_of_a_frame_that_isolation_refuses_still_counts_its_first_part() {
    let mut rig = agent();
    let (ann, _) = rig.attach("ann").unwrap();
    rig.fail_write_after(1);
    send(&mut rig, &ann, 0, "ABC").unwrap();
    rig.type_keys("\x17");
    let ready = rig.watch(Want::Ready).unwrap();
    rig.ends(ready, "Done");
    rig.strand();
    rig.fail_write_after(0);
    let op = send(&mut rig, &ann, 0, "ABC").unwrap();
    rig.ends(op, "TimedOut partial");
}
