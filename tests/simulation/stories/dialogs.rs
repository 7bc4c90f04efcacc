//! Answers by label, and the policy.

use ptyfence::profile::Choice;

use super::*;
use crate::display::asking;
use crate::program::Dialog;

const DOWN: &str = "\x1b[B";
const CHOOSE: &str = "\x19";

fn with_policy(label: &'static str) -> Rig {
    started(Start { traits: quick(), policy: Some(label), ..Start::default() })
}

fn dialog(id: u32) -> Reading {
    asking(Dialog { id, selected: 0 })
}

#[test]
fn an_option_is_reached_one_move_at_a_time_after_the_profiles_delay() {
    let mut rig = running(Traits { draw_lag: 5, ..quick() });
    rig.program.open_dialog();
    rig.pass(5);
    let op = rig.answer("Notify me").unwrap();
    assert_eq!(code(rig.answer("Yes")), "SubmissionInProgress");
    rig.ends_after(op, 100 + 3 * 5, "Answered");
    assert_eq!(rig.sent(), [DOWN, DOWN, CHOOSE].concat());
    assert_eq!(code(rig.answer("Yes")), "DialogChanged");
}

#[test]
fn a_label_picks_one_option_by_whole_words() {
    let options = ["Yes", "Yes, always", "No  way", "Notify me", "Ask now", "Ask later"];
    let cases = [("yes", "ok"), ("no", "ok"), ("NO WAY", "ok"), ("Not", "NoSuchOption"), ("Ask", "NoSuchOption")];
    for (label, outcome) in cases.into_iter().chain([("", "NoSuchOption")]) {
        let mut rig = agent();
        let mut reading = dialog(1);
        let choice = |(position, label): (usize, &str)| Choice { position, label: label.into(), ..Choice::default() };
        reading.dialog.as_mut().unwrap().choices = options.into_iter().enumerate().map(choice).collect();
        rig.show(reading);
        assert_eq!(code(rig.answer(label)), outcome, "{label}");
    }
}

#[test]
fn an_answer_is_not_chosen_while_its_own_move_is_unread() {
    let mut rig = running(Traits { read_lag: 400, ..quick() });
    rig.open_dialog();
    rig.pass(100);
    rig.answer("No").unwrap();
    rig.program.dialog.as_mut().unwrap().selected = 1;
    rig.pass(399);
    assert_eq!(rig.sent(), DOWN);
    rig.pass(5000);
    assert_eq!(rig.program.answers, ["No"]);
}

#[test]
fn an_answer_waits_for_a_persons_key_to_draw_however_late_that_was_read() {
    let mut rig = agent();
    rig.open_dialog();
    rig.pass(1000);
    rig.stall(1500);
    rig.type_keys("\x0e");
    let op = rig.answer("Notify me").unwrap();
    rig.pass(1609);
    assert_eq!(rig.sent(), "\x0e");
    rig.ends(op, "Answered");
    assert_eq!(rig.program.answers, ["Notify me"]);
}

#[test]
fn no_answer_follows_the_cancel_key() {
    let mut rig = running(Traits { read_lag: 400, hides_unread: true, ..quick() });
    rig.open_dialog();
    rig.interrupt(None).unwrap();
    let op = rig.answer("Yes").unwrap();
    rig.ends_after(op, 100, "Preempted");
    assert_eq!(code(rig.answer("Yes")), "DialogAnswered");
    rig.pass(1000);
    assert_eq!(rig.sent(), "\x18");
}

#[test]
fn an_answer_gives_way_until_its_key_is_out() {
    type Rival = fn(&mut Rig, Op);
    let rivals: [(Rival, &str, &str); 6] = [
        (|rig, _| _ = rig.type_keys("\x0e"), "Preempted", "pending"),
        (|rig, _| _ = rig.interrupt(None), "Preempted", "pending"),
        (|rig, _| _ = rig.set_owner(Some("ann")), "Preempted", "pending"),
        (|rig, op| rig.cancel(op), "Cancelled", "Cancelled unknown"),
        (|rig, _| rig.set_health(Health::Unfenced), "UnfencedClient", "UnfencedClient unknown"),
        (|rig, _| rig.die(), "Exited", "Answered"),
    ];
    for (rival, before, after) in rivals {
        for (time, outcome) in [(99, before), (100, after)] {
            let mut rig = agent();
            rig.open_dialog();
            rig.stall(1000);
            let (other, op) = (rig.watch(Want::WholeFrame).unwrap(), rig.answer("Yes").unwrap());
            rig.cancel(other);
            rig.pass(time);
            rival(&mut rig, op);
            assert_eq!(rig.outcome(op), outcome);
        }
    }
}

#[test]
fn an_answered_dialog_that_stays_up_gets_nothing_more_and_becomes_an_issue() {
    let mut rig = with_policy("Yes");
    rig.show(dialog(1));
    assert_eq!(rig.causes(), [Cause::Unanswered]);
    rig.pass(100);
    assert_eq!((rig.causes(), code(rig.answer("No"))), (vec![], "DialogAnswered"));
    rig.pass(9999);
    assert!(rig.heard("Issue").is_empty());
    rig.pass(1);
    assert_eq!((rig.heard("Issue").len(), rig.causes(), rig.sent()), (1, vec![Cause::DialogStuck], CHOOSE.into()));
    assert_eq!(*rig.core.diagnose().1[0].evidence, "May I?");
}

#[test]
fn a_torn_frame_neither_ends_a_dialog_nor_makes_a_new_one() {
    let mut rig = agent();
    let id = |rig: &Rig| rig.snapshot().dialog.map(|dialog| dialog.id);
    rig.show(dialog(1));
    let first = id(&rig);
    for torn in [Reading::default(), dialog(2)] {
        rig.show(torn);
        rig.pass(249);
        assert_eq!(id(&rig), None);
        rig.show(dialog(1));
        assert_eq!(id(&rig), first);
    }
    rig.show(idle(""));
    rig.show(dialog(1));
    assert_ne!(id(&rig), first);
    let (first, op) = (id(&rig).unwrap(), rig.answer("Yes").unwrap());
    rig.show(dialog(2));
    rig.ends_after(op, 250, "DialogChanged");
    assert_eq!(
        code(rig.core.answer_dialog(rig.now, rig.runtime, first, ptyfence::fence::Wish::label("Yes"), rig.now)),
        "DialogChanged"
    );
    assert_eq!(rig.sent(), "");
}

#[test]
fn the_policy_keeps_off_while_a_person_types_or_owns_the_session() {
    let mut rig = with_policy("Yes");
    rig.open_dialog();
    rig.type_keys("\x1b[D");
    rig.pass(999);
    assert_eq!(rig.sent(), "\x1b[D");
    rig.pass(1);
    assert_eq!(rig.sent(), CHOOSE);

    rig.set_owner(Some("ann")).unwrap();
    rig.open_dialog();
    rig.pass(5000);
    rig.set_health(Health::Unfenced);
    rig.set_owner(None).unwrap();
    assert_eq!(rig.sent(), "");
    rig.set_health(Health::Good);
    assert_eq!(rig.sent(), CHOOSE);
}

#[test]
fn the_policy_answers_only_its_kind_of_dialog_and_gives_up_without_its_label() {
    let mut rig = with_policy("Always");
    let mut trust = dialog(1);
    trust.dialog.as_mut().unwrap().kind = WaitReason::Trust;
    rig.show(trust);
    rig.pass(1000);
    assert_eq!(rig.causes(), [Cause::Unanswered]);
    rig.show(dialog(2));
    rig.pass(1000);
    assert_eq!((rig.causes(), rig.sent()), (vec![Cause::AnswerFailed], String::new()));
}

#[test]
fn the_policy_tries_a_failing_write_three_times_and_a_caller_once() {
    let mut rig = with_policy("Yes");
    rig.open_dialog();
    let op = rig.answer("Yes").unwrap();
    rig.pass(99);
    rig.fail_write_after(0);
    rig.set_health(Health::Good);
    rig.cancel(op);
    for _ in 0..3 {
        assert_eq!(rig.causes(), [Cause::Unanswered]);
        rig.fail_write_after(0);
        rig.pass(1);
        assert!(rig.obstacle.is_none());
        rig.pass(99);
    }
    assert_eq!(rig.causes(), [Cause::AnswerFailed]);
    rig.fail_write_after(0);
    let op = rig.answer("Yes").unwrap();
    assert_eq!(rig.outcome(op), "Io");
}

#[test]
fn a_move_that_never_shows_is_not_repeated() {
    let mut rig = with_policy("No");
    rig.show(dialog(1));
    rig.pass(100);
    let op = rig.answer("No").unwrap();
    rig.ends_after(op, TIMEOUT, "TimedOut");
    assert_eq!((rig.sent(), rig.causes()), (DOWN.into(), vec![Cause::Unanswered]));
    rig.pass(31_000);
    assert_eq!(rig.causes(), [Cause::AnswerFailed]);
}

#[test]
fn the_choice_follows_a_move_by_the_profiles_delay_for_enter() {
    for (label, time) in [("Yes", 100), ("No", 100 + 50)] {
        let mut rig = of_species(Species::FussyAgent);
        rig.open_dialog();
        rig.submit(waiting("go"));
        let op = rig.answer(label).unwrap();
        rig.ends_after(op, time, "Answered");
    }
}

#[test]
fn the_policy_leaves_a_cancelled_dialog_alone() {
    let mut rig = with_policy("Yes");
    rig.show(dialog(1));
    let op = rig.interrupt(None).unwrap();
    rig.pass(100);
    rig.cancel(op);
    rig.pass(5000);
    rig.refresh();
    rig.pass(1000);
    assert_eq!(rig.sent(), "\x18");
}

#[test]
fn a_key_at_a_dialog_costs_no_look() {
    let mut rig = agent();
    rig.open_dialog();
    let looks = rig.looks;
    rig.type_keys("\x0e");
    assert_eq!((rig.looks, rig.core.deadline()), (looks, Some(rig.after(20))));
}

#[test]
fn a_key_that_the_terminal_took_part_of_is_finished_and_a_step_with_no_keys_writes_nothing() {
    let mut rig = agent();
    rig.open_dialog();
    rig.jam(1, 10);
    let op = rig.answer("No").unwrap();
    rig.ends(op, "Answered");
    assert_eq!(rig.sent(), [DOWN, CHOOSE].concat());
    let mut reading = dialog(7);
    reading.dialog.as_mut().unwrap().choices[0].step = Some(ptyfence::profile::Step::Move(Vec::new()));
    rig.show(reading);
    let op = rig.answer("Yes").unwrap();
    rig.ends_after(op, TIMEOUT, "TimedOut");
}

#[test]
fn subscribers_hear_of_a_dialog_that_follows_another() {
    let mut rig = agent();
    rig.show(dialog(1));
    rig.heard("");
    rig.show(dialog(2));
    rig.pass(250);
    assert_eq!(rig.heard("State").len(), 1);
}

#[test]
fn a_dialog_gets_no_answer_while_it_may_yet_take_a_submissions_enter() {
    let mut rig = running(Traits { hides_unread: true, ..quick() });
    let op = rig.before_enter();
    rig.stall(60_000);
    rig.return_from_hook(op, true);
    rig.open_dialog();
    rig.answer("Yes").unwrap();
    rig.pass(1999);
    assert_eq!((rig.outcome(op), rig.sent()), ("pending".into(), "\r".into()));
    rig.pass(1);
    assert_eq!((rig.outcome(op), rig.sent()), ("Unconfirmed unknown".into(), "\x19".into()));
}
