//! What is delivered, and what is refused as text.

use ptyfence::{Digest, Error, Proof, Submission, TextProblem, TurnEnd};

use crate::steps::{pasted, refused};
use crate::support::{PATIENCE, Rig};

#[test]
fn each_kind_of_text_is_one_turn_in_two_writes() {
    let rig = Rig::start();
    let texts =
        ["hello".into(), "wrap ".repeat(60) + "end", "a\n\n  b\n".repeat(2) + "c\nd", "日本語 🙂 café\tx".into()];
    for text in &texts {
        rig.ready();
        let receipt = rig.submit(text).unwrap();
        assert_eq!((receipt.proof, receipt.presses, receipt.sha256), (Proof::Whole, 1, Digest::of(text)));
        let turn = rig.manager.wait_turn(&rig.handle, receipt.turn, PATIENCE).unwrap();
        assert_eq!((turn.end, turn.reply.text.into_inner()), (TurnEnd::Finished, format!("got {} bytes", text.len())));
    }
    assert_eq!(rig.received().turns(), texts);
    assert_eq!(rig.wire.writes(), texts.map(|text| [pasted(&text), "\r".into()]).concat());
}

#[test]
fn a_collapsed_paste_is_proven_by_its_placeholder() {
    let (rig, text) = (Rig::start(), "é 200 KB\n".repeat(20_000) + "end");
    assert_eq!(rig.submit(&text).unwrap().proof, Proof::Placeholder);
    assert!(rig.received().turns() == [text]);
}

#[test]
fn line_endings_are_normalised_and_awkward_prose_gets_through() {
    let rig = Rig::start();
    for text in ["\u{feff}one\r\ntwo\rthree\r\n\n", "/etc/hosts is wrong", "a path ends in \\"] {
        rig.ready();
        rig.submit(text).unwrap();
    }
    rig.ready();
    rig.submit(Submission::new("/clear").command()).unwrap();
    assert_eq!(rig.received().turns(), ["one\ntwo\nthree", "/etc/hosts is wrong", "a path ends in \\", "/clear"]);
}

#[test]
fn text_that_could_act_as_keys_or_a_command_is_refused() {
    let rig = Rig::limited(|limits| limits.input_bytes = 64);
    for (text, at, why) in [
        ("hi\x1b[201~\rtouch x\r", 2, TextProblem::Control),
        ("a\x7f", 1, TextProblem::Control),
        ("é\u{9b}201~", 2, TextProblem::Control),
        ("!ls", 0, TextProblem::Command),
        ("/clear", 0, TextProblem::Command),
        (" \r\n\t", 0, TextProblem::Blank),
    ] {
        let error = refused(rig.submit(text), "UnsafeText");
        assert!(matches!(error, Error::UnsafeText { position, problem, .. } if (position, problem) == (at, why)));
    }
    refused(rig.submit("x".repeat(65)), "TooLarge");
    assert_eq!(rig.received().read(), "");
}
