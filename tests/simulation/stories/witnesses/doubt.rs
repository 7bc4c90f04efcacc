//! An Enter with no effect on screen, and the turn of a receipt that is given later.

use ptyfence::transport::Health;

use super::*;
use crate::driver::runtime;

#[test]
fn the_next_prompt_in_the_file_confirms_an_enter() {
    for (prompts, result) in [(&["go"][..], "Accepted"), (&["go on"], "Unconfirmed"), (&["other", "go"], "Unconfirmed")]
    {
        let mut scene = Scene::new(FILE);
        scene.converse("go", "hi");
        let op = scene.enter("go");
        scene.pass(5000);
        prompts.iter().for_each(|prompt| _ = scene.record(prompt));
        assert_eq!(scene.result(op).1, result);
    }
}

#[test]
fn no_row_confirms_an_enter_if_someone_else_could_have_sent_it() {
    let doubts: [Act; 3] = [
        |scene| scene.core.note_input(scene.now, runtime(0)).unwrap(),
        |scene| scene.health = Health::Unfenced,
        |scene| scene.tie = Tie::Unproven,
    ];
    for doubt in doubts {
        let mut scene = Scene::new(FILE);
        let op = scene.enter("go");
        doubt(&mut scene);
        scene.look();
        scene.record("go");
        assert_ne!(scene.result(op).1, "Accepted");
    }
}

#[test]
fn a_row_with_no_time_counts_only_if_it_is_known_to_have_come_after_the_enter() {
    for (is_early, result) in [(true, "Unconfirmed"), (false, "Accepted")] {
        let mut scene = Scene::new(FILE);
        scene.has_times = false;
        scene.ask("go", working("go", ""));
        scene.show(done("go", "hi"));
        scene.end();
        let record = |scene: &mut Scene, is_due: bool| _ = is_due.then(|| scene.record("go"));
        record(&mut scene, is_early);
        let op = scene.enter("go");
        record(&mut scene, !is_early);
        assert_eq!(scene.result(op).1, result);
    }
}

#[test]
fn a_bookmark_names_the_latest_conversation_that_is_the_sessions() {
    for (tie, file) in [(Tie::Process, "1"), (Tie::Unproven, "0")] {
        let mut scene = Scene::new(FILE);
        (scene.tie, scene.conversations) = (tie, vec![2, 1, 0]);
        scene.converse("one", "hi");
        let later = scene.record_in(1, "later");
        scene.answer(later, "ho", RecordedEnd::Finished);
        let op = scene.enter("go");
        assert_eq!(scene.core.bookmark(scene.now, op, 0).unwrap().place.unwrap().file, file);
    }
}

#[test]
fn there_is_no_bookmark_without_a_file_or_beside_other_input() {
    let mut scene = Scene::new(SIGNS);
    let op = scene.enter("go");
    assert!(scene.core.bookmark(scene.now, op, 0).is_none() && !scene.core.reads_transcript());
    let mut scene = Scene::new(FILE);
    let op = scene.enter("go");
    scene.core.note_input(scene.now, runtime(0)).unwrap();
    assert!(scene.core.bookmark(scene.now, op, 0).is_none());
}

fn recover(scene: &mut Scene, number: usize) -> ptyfence::TurnId {
    let turn = scene.core.recover_turn(scene.now, runtime(0), &scene.exchange(number)).unwrap();
    scene.pass(0);
    turn
}

#[test]
fn a_recovered_turn_is_the_one_that_the_fence_already_knows() {
    let mut scene = Scene::new(FILE);
    scene.converse("one", "hi");
    scene.ask("two", working("two", ""));
    scene.record("two");
    assert_eq!([0, 1].map(|number| recover(&mut scene, number))[..], scene.turns);
    assert!(scene.core.recover_turn(scene.now, runtime(1), &scene.exchange(0)).is_err());
}

#[test]
fn a_recovered_turn_runs_on_only_if_it_is_open_and_the_latest() {
    let mut scene = Scene::unseen(FILE, true);
    let [dropped, finished, open] = ["one", "two", "three"].map(|prompt| scene.record(prompt));
    scene.answer(finished, "hi", RecordedEnd::Finished);
    scene.show(done("two", "hi"));
    let [dropped, finished] = [dropped, finished].map(|number| recover(&mut scene, number));
    assert_eq!(
        [dropped, finished].map(|turn| scene.core.end_origin(turn)),
        [Origin::Inferred, Origin::Transcript].map(Some)
    );
    assert_eq!((scene.replies[&finished].as_str(), scene.turns.len()), (r#""hi""#, 0));
    assert_eq!([recover(&mut scene, open)][..], scene.turns);
    scene.answer(open, "ho", RecordedEnd::Finished);
    assert_eq!(scene.end(), r#"0: Finished by Transcript with "ho""#);
}

#[test]
fn a_row_that_was_read_before_the_enter_does_not_confirm_it_whatever_its_time() {
    let mut scene = Scene::new(FILE);
    scene.press("\r");
    scene.record("");
    let later = scene.wall() + crate::program::ms(60_000);
    scene.change(0, |exchange| exchange.began = Some(later));
    let prompt = scene.core.profile().prompt_digest("go");
    scene.pass(5000);
    scene.change(0, |exchange| (exchange.prompt, exchange.is_damaged) = (Some(("go".into(), prompt)), true));
    let op = scene.enter("go");
    assert_eq!(scene.result(op).1, "Unconfirmed");
}

#[test]
fn a_recovered_turn_is_not_the_open_one_if_that_has_another_prompt() {
    let mut scene = Scene::new(FILE);
    scene.record("earlier");
    scene.pass(100);
    scene.ask("go", working("go", ""));
    assert_ne!(recover(&mut scene, 0), scene.turns[0]);
}

#[test]
fn a_turn_that_has_been_forgotten_is_recovered_anew() {
    let mut scene = Scene::new(FILE);
    (0..17).for_each(|number| scene.converse(&format!("turn {number}"), "hi"));
    let turn = recover(&mut scene, 0);
    assert_eq!(scene.core.end_origin(turn), Some(Origin::Transcript));
}
