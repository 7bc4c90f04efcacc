//! Answers in one's own words, and declining with a reason.

use std::thread;

use ptyfence::*;

use crate::common::*;

fn asking() -> (Rig, Dialog) {
    // A withdrawal that began only at the call's deadline would be too late.
    let rig = Rig::patient_with(|limits| limits.call_timeout = limits.withdrawal_timeout * 2);
    let dialog = rig.open(Steer::dialog("Which colour?", &["Red", "Blue", "Other"]));
    (rig, dialog)
}

fn answer(rig: &Rig, dialog: &Dialog, answer: Answer) -> Result<Answered> {
    rig.manager.answer(&rig.handle, dialog.id, answer)
}

/// Runs `meanwhile` while the answer's text is in the field, and is not drawn until that returns.
fn answer_while(rig: &Rig, dialog: &Dialog, meanwhile: impl FnOnce()) -> Result<Answered> {
    rig.agent.steer([Steer::At(Point::Pasted, vec![Steer::Drawing(false)])]);
    thread::scope(|scope| {
        let answering = scope.spawn(|| answer(rig, dialog, Answer::text("teal")));
        rig.agent.reached(Point::Pasted);
        meanwhile();
        rig.agent.steer([Steer::Drawing(true)]);
        answering.join().unwrap()
    })
}

#[test]
fn own_words_arrive_whole_even_if_they_look_like_a_command_or_an_option() {
    for words in ["teal", "/quit", "1", "❯ 1. Red", "a long answer that wraps, ".repeat(8).trim_end()] {
        let (rig, dialog) = asking();
        assert!(dialog.takes_text);
        answer(&rig, &dialog, Answer::text(words)).unwrap();
        assert_eq!(rig.received().answers(), [format!("Other: {words}")]);
    }
}

#[test]
fn an_answer_that_cannot_be_given_writes_nothing() {
    let (rig, dialog) = asking();
    let answers = [
        Answer::text("a\x1b[B"),
        Answer::choices(["Red", "Blue"]),
        Answer::choice("Red").with_text("x"),
        Answer::approve(),
    ];
    assert_eq!(
        answers.map(|it| code(answer(&rig, &dialog, it))),
        ["UnsafeText", "NoSuchOption", "NoSuchOption", "NoSuchOption"]
    );
    let permission = rig.open(Steer::dialog("Run this tool?", &["Yes", "Other"]));
    assert_eq!(code(answer(&rig, &permission, Answer::text("sure"))), "NoSuchOption");
    assert_eq!(rig.received().read(), "");
}

#[test]
fn a_persons_words_in_the_field_are_left_alone() {
    let (rig, dialog) = asking();
    for input in [Input::from(Key::Down), Key::Down.into(), "mine".into()] {
        rig.write(input).unwrap();
    }
    rig.until(|now| now.screen.contains("» mine"));
    assert_eq!(failure(answer(&rig, &dialog, Answer::text("teal"))), ("NotReady", Delivery::NotWritten));
    assert!(rig.received().read().ends_with("mine"));
}

#[test]
fn a_field_that_shows_other_text_gets_no_enter() {
    let (rig, dialog) = asking();
    let result = answer_while(&rig, &dialog, || rig.agent.steer([Steer::Insert(" or not".into())]));
    assert_eq!(failure(result), ("Unprovable", Delivery::Withdrawn));
    assert!(!rig.received().read().contains('\r'));
}

#[test]
fn a_persons_key_withdraws_the_text_and_then_reaches_an_empty_field() {
    let (rig, dialog) = asking();
    let epoch = || rig.snapshot().fence.epoch();
    thread::scope(|scope| {
        let result = answer_while(&rig, &dialog, || {
            let before = epoch();
            scope.spawn(|| rig.write("x").unwrap());
            eventually("the key is held", || epoch() != before);
        });
        assert_eq!(failure(result), ("Preempted", Delivery::Withdrawn));
    });
    rig.write(Key::Enter).unwrap();
    rig.agent.until(|log| log.answers() == ["Other: x"]);
}

#[test]
fn a_dialog_that_goes_with_the_text_in_it_leaves_the_delivery_unknown() {
    let (rig, dialog) = asking();
    let result = answer_while(&rig, &dialog, || rig.agent.steer([Steer::permission()]));
    assert_eq!(result.unwrap_err().delivery(), Delivery::Unknown);
    assert!(rig.received().answers().is_empty());
}

#[test]
fn a_reason_with_no_field_goes_as_the_next_prompt_ahead_of_the_queue() {
    let rig = Rig::start();
    rig.work("first");
    let dialog = rig.open(Steer::permission());
    rig.manager.enqueue(&rig.handle, "queued earlier").unwrap();
    assert_eq!(code(answer(&rig, &dialog, Answer::decline().with_text("/clear"))), "UnsafeText");
    let reason = answer(&rig, &dialog, Answer::decline().with_text("too risky")).unwrap().reason.unwrap();
    rig.agent.steer([Steer::Finish("stopped".into())]);
    reason.wait(PATIENCE).unwrap().unwrap();
    let log = rig.agent.until(|log| log.turns().len() == 3);
    assert_eq!((log.answers(), log.turns()), (vec!["No"], vec!["first", "too risky", "queued earlier"]));
}

#[test]
fn a_question_is_declined_by_backing_out() {
    let (rig, dialog) = asking();
    answer(&rig, &dialog, Answer::decline()).unwrap();
    assert_eq!(rig.received().count(&Entry::Cancelled), 1);
}
