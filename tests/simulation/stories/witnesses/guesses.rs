//! A line whose prompt's end is a guess, which may hold a draft however empty it looks.

use ptyfence::fence::Want;
use ptyfence::{Cause, WhenBusy};

use super::*;
use crate::driver::runtime;

fn causes(scene: &Scene) -> Vec<Cause> {
    scene.core.diagnose().1.iter().map(|issue| issue.cause).collect()
}

fn adopted(reading: Reading) -> Scene {
    let mut scene = Scene::unseen(PLAIN, true);
    scene.show(reading);
    scene
}

#[test]
fn a_guessed_line_is_never_ready_and_gets_no_text() {
    let mut scene = showing(guessed(2, false));
    assert_eq!((scene.snapshot().ready, scene.snapshot().composer_sha256), (false, None));
    for when_busy in [WhenBusy::Refuse, WhenBusy::Wait, WhenBusy::Steer] {
        let op = scene.submit("go", when_busy);
        assert_eq!(scene.result(op), (0, "ComposerNotEmpty".into()));
    }
    let op = scene.core.watch(scene.now, runtime(0), Want::Ready, scene.now + ms(10_000)).unwrap();
    assert_eq!(scene.result(op), (10_000, "TimedOut".into()));
    assert_eq!(scene.all_input(), "");
}

#[test]
fn any_other_evidence_of_the_prompt_makes_an_empty_line_ready() {
    for prompt in [PromptEvidence::Marked, PromptEvidence::Pattern, PromptEvidence::Watched, PromptEvidence::Probed] {
        assert!(showing(line(prompt, "")).snapshot().ready);
    }
}

#[test]
fn a_guessed_line_is_an_issue_only_if_it_looks_empty_and_no_probe_is_going_to_tell() {
    assert_eq!(causes(&showing(guessed(2, false))), [Cause::UnknownScreen]);
    assert_eq!(causes(&showing(line(PromptEvidence::Guessed, "draft"))), []);

    let mut scene = showing(guessed(2, false));
    scene.press("\x1b[H");
    scene.show(guessed(2, true));
    assert_eq!(causes(&scene), []);
    scene.all_input();
    assert_eq!(causes(&scene), [Cause::UnknownScreen]);
}

#[test]
fn an_adopted_line_is_isolated_unless_it_is_proven_empty() {
    let mut scene = adopted(guessed(2, false));
    let op = scene.submit("go", WhenBusy::Wait);
    assert_eq!((scene.result(op).1.as_str(), scene.snapshot().isolated), ("InputIsolationRequired", true));
    assert_eq!(scene.all_input(), "");

    let mut scene = adopted(guessed(2, true));
    scene.on_empty_line = Some(line(PromptEvidence::Probed, ""));
    scene.press("A");
    assert_eq!((scene.all_input(), scene.snapshot().isolated), ([LEFT, RIGHT, LEFT, "A"].concat(), false));
}

#[test]
fn an_adopted_session_with_unread_input_is_isolated_until_that_is_read() {
    for (after_reading, is_free) in [("", true), ("an earlier host's text", false)] {
        let mut scene = Scene::unseen(PLAIN, true);
        scene.unread_input = 22;
        scene.show(idle(""));
        scene.pass(219);
        assert_eq!((scene.snapshot().isolated, scene.snapshot().ready), (false, false));
        scene.pass(1);
        assert!(scene.snapshot().isolated);
        let (submission, key) = (scene.submit("go", WhenBusy::Wait), scene.write("A"));
        assert_eq!([submission, key].map(|op| scene.result(op).1), ["InputIsolationRequired"; 2]);

        scene.unread_input = 0;
        scene.show(idle(after_reading));
        assert_eq!(scene.all_input(), "");
        assert_eq!((scene.snapshot().isolated, scene.snapshot().ready), (!is_free, is_free));
    }
}
