//! Which conversation is the session's, where no process is tied to any.

use super::*;

const OURS: &str = "I ran the whole suite and three tests fail in the parser.";
const THEIRS: &str = "I looked at the logs of the deployment and found nothing.";

fn shared() -> Scene {
    let mut scene = Scene::new(FILE);
    (scene.tie, scene.conversations) = (Tie::Unproven, vec![0, 1]);
    scene
}

/// Whether the one conversation, which has `recorded`, is tied to a screen that shows `drawn`.
fn is_tied(recorded: &str, drawn: &str) -> bool {
    let mut scene = shared();
    scene.ask("go", working("go", ""));
    scene.record("go");
    scene.show(done("go", drawn));
    scene.answer(0, recorded, RecordedEnd::Finished);
    let is_tied = !scene.end().ends_with("the screen");
    assert_eq!(scene.snapshot().witness == Witness::Agent, is_tied);
    is_tied
}

#[test]
fn a_record_is_tied_to_its_reply_however_that_is_drawn() {
    let twelve = "one two three four five six seven eight nine ten eleven twelve";
    for (recorded, drawn) in [
        ("👍", "👍"),
        ("**bold**", "bold"),
        ("```python\nx = y\nf(x)\n```", "1 x = y 2 f(x)"),
        (&format!("scrolled **away** {twelve}"), &format!("a banner {twelve}")),
        ("The fix is described in [the manual](https://example.org/a/b).", "The fix is described in the manual."),
        (OURS, &format!("{OURS} A tip of the agent's.")),
        (OURS, &format!("{OURS} {THEIRS} {THEIRS}")),
    ] {
        assert!(is_tied(recorded, drawn), "{recorded}");
    }
}

#[test]
fn a_record_is_not_tied_to_another_reply() {
    for (recorded, drawn) in [
        ("2", "42"),
        ("ok", "not ok"),
        ("ok", "ok no"),
        ("...", "?"),
        ("a b", "a and many more words than fit b"),
        ("```\nx\n```", "y x"),
        (THEIRS, OURS),
        (&OURS.replace("fail", "pass"), OURS),
        (&OURS.replace("whole", "short"), &format!("{OURS} A tip.")),
    ] {
        assert!(!is_tied(recorded, drawn), "{recorded}");
    }
}

/// Both conversations get the prompt, and the second answers first.
fn beside(scene: &mut Scene, ours: &str, theirs: &str, drawn: &str) -> String {
    scene.ask("go", working("go", ""));
    let (other, own) = (scene.record_in(1, "go"), scene.record("go"));
    scene.answer(other, theirs, RecordedEnd::Finished);
    scene.show(done("go", drawn));
    scene.pass(100);
    scene.answer(own, ours, RecordedEnd::Finished);
    scene.end()
}

#[test]
fn of_two_records_the_screen_picks_one_only_where_it_shows_their_difference() {
    let ending = "That is all that I have to say for now about this small matter.";
    let (ours, theirs) = (format!("{OURS} {ending}"), format!("{THEIRS} {ending}"));
    assert!(beside(&mut shared(), OURS, THEIRS, OURS).ends_with(&format!("{OURS:?}")));
    assert!(beside(&mut shared(), &ours, &theirs, &ours).ends_with(&format!("{ours:?}")));
    assert!(beside(&mut shared(), &ours, &theirs, ending).ends_with("the screen"));
}

#[test]
fn two_records_that_say_the_same_give_the_reply_and_tie_neither() {
    let mut scene = shared();
    assert_eq!(beside(&mut scene, "hi", "hi", "hi"), r#"0: Finished by Transcript with "hi""#);
    assert_eq!(scene.snapshot().witness, Witness::Screen);
}

#[test]
fn a_rival_that_is_open_is_awaited_and_one_that_is_damaged_rules_the_file_out() {
    for (is_damaged, outcome) in
        [(false, r#"3000: Finished by Transcript with "hi""#), (true, "3000: Finished by Screen with the screen")]
    {
        let mut scene = shared();
        scene.ask("go", working("go", ""));
        let (own, other) = (scene.record("go"), scene.record_in(1, "go"));
        scene.change(other, |exchange| exchange.is_damaged = is_damaged);
        scene.answer(own, "hi", RecordedEnd::Finished);
        scene.show(done("go", "hi"));
        assert_eq!(scene.end(), outcome);
        assert_eq!(scene.snapshot().witness, Witness::Screen);
    }
}

#[test]
fn a_conversation_that_was_tied_is_trusted_until_a_person_or_a_command_may_have_left_it() {
    let leavings: [(Act, bool); 3] = [
        (|_| {}, true),
        (|scene| scene.press("\r"), false),
        (
            |scene| {
                scene.ask("/new", done("/new", ""));
                scene.end();
            },
            false,
        ),
    ];
    for (leave, is_trusted) in leavings {
        let mut scene = shared();
        scene.converse("one", "hi");
        leave(&mut scene);
        scene.pass(5000);
        scene.ask("two", working("two", ""));
        let own = scene.record("two");
        scene.answer(own, "ho", RecordedEnd::Finished);
        assert_eq!(scene.end().starts_with("0: Finished"), is_trusted);
    }
}

#[test]
fn a_persons_turn_is_sought_among_the_prompts_that_fit_its_echo() {
    let mut scene = shared();
    scene.press("go\r");
    scene.show(working("go", ""));
    let (own, _) = (scene.record("go"), scene.record_in(1, "another prompt"));
    scene.show(done("go", "hi"));
    scene.answer(own, "hi", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "hi""#);
}

#[test]
fn a_failure_with_no_words_is_tied_only_if_it_is_alone_and_the_screen_has_none() {
    for (drawn, has_a_rival, is_tied) in [("", false, true), ("hi", false, false), ("", true, false)] {
        let mut scene = shared();
        scene.ask("go", working("go", ""));
        for conversation in 0..=u64::from(has_a_rival) {
            let number = scene.record_in(conversation, "go");
            scene.answer(number, "", RecordedEnd::Failed("broken".into()));
        }
        scene.show(quiet("go", drawn));
        assert_eq!(scene.end(), if is_tied { r#"3000: Failed by Transcript with """# } else { "still unknown" });
    }
}

#[test]
fn a_short_last_message_may_have_earlier_ones_above_it() {
    let mut scene = shared();
    scene.ask("go", working("go", ""));
    scene.record("go");
    scene.answer(0, "x", None);
    scene.show(done("go", "x ok"));
    scene.answer(0, "ok", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "x\n\nok""#);
}

#[test]
fn a_persons_enter_begins_no_turn_from_a_conversation_that_is_not_the_sessions() {
    let mut scene = shared();
    scene.press("\r");
    scene.record("theirs");
    scene.pass(1000);
    assert_eq!(scene.turns.len(), 0);
}

#[test]
fn there_is_no_bookmark_for_a_command() {
    let mut scene = Scene::new(FILE);
    let op = scene.enter("/help");
    assert!(scene.core.bookmark(scene.now, op, 0).is_none());
}
