//! The delivery contract through the public API, judged by what the program received.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

use support::*;

#[test]
fn a_turn_arrives_whole_and_once() {
    let rig = Rig::start();
    let receipt = rig.manager.submit_guarded(&rig.handle, "hello").unwrap();
    assert_eq!(*rig.manager.wait_turn(&rig.handle, receipt.turn, PATIENCE).unwrap().reply.text, "got 5 bytes");
    assert_eq!(rig.received().turns(), ["hello"]);
}
