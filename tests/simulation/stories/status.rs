//! The state, from the screen and from reports, and when the screen is read.

use super::*;

#[test]
fn a_program_is_starting_until_it_draws_something_familiar_pauses_or_takes_too_long() {
    let mut rig = Rig::starting(Start::default(), true);
    rig.display.pinned = true;
    rig.turns_after(20_000, RunState::Unknown);

    let mut rig = Rig::starting(Start::default(), true);
    rig.show(Reading::default());
    assert_eq!(
        (rig.state().0, rig.snapshot().state_origin, rig.causes()),
        (RunState::Starting, Origin::Process, vec![])
    );
    rig.turns_after(1000, RunState::Unknown);
    rig.show(Reading::default());
    assert_eq!((rig.state().0, rig.causes()), (RunState::Unknown, vec![Cause::UnknownScreen]));
}

#[test]
fn subscribers_hear_each_change_once_and_nothing_of_a_torn_frame() {
    let mut rig = agent();
    rig.heard("");
    rig.show(idle(""));
    rig.show(Reading::default());
    rig.pass(249);
    assert_eq!((rig.heard("State").len(), rig.causes()), (0, vec![]));
    rig.pass(1);
    assert_eq!(rig.heard("State"), ["State { state: Unknown, reason: None, dialog: None }"]);
    rig.show(busy());
    rig.show(screen(Activity::Responding, ""));
    assert_eq!((rig.heard("State").len(), rig.state().0), (2, RunState::Responding));
    rig.show(idle(""));
    assert_eq!(rig.state().0, RunState::Responding);
    rig.turns_after(150, RunState::Idle);
}

#[test]
fn a_busy_sign_that_may_be_hidden_holds_a_turn_only_until_there_is_evidence_of_its_end() {
    let presumed = Reading { is_work_presumed: true, ..screen(Activity::Responding, "") };
    let mut rig = agent();
    rig.show(busy());
    rig.show(presumed.clone());
    rig.pass(20_000);
    assert_eq!(rig.state().0, RunState::Responding);
    rig.heard("");
    rig.report(Status::Idle).unwrap();
    rig.pass(200);
    assert_eq!(rig.heard("TurnEnded").len(), 1);
    rig.show(presumed);
    rig.pass(20_000);
    assert_eq!((rig.state().0, rig.snapshot().ready, rig.heard("TurnStarted").len()), (RunState::Idle, true, 0));
    rig.show(busy());
    assert_eq!(rig.state().0, RunState::Thinking);
}

#[test]
fn a_snapshot_says_where_each_fact_came_from() {
    let mut rig = agent();
    let origins = |rig: &Rig| (rig.snapshot().state_origin, rig.snapshot().reason_origin);
    assert_eq!((origins(&rig), rig.snapshot().ready, rig.snapshot().connected), ((Origin::Screen, None), true, true));
    let question = screen(Activity::Waiting(WaitReason::Question), "");
    rig.show(Reading { reported: true, ..question.clone() });
    assert_eq!(origins(&rig), (Origin::Reported, Some(Origin::Reported)));
    rig.show(question);
    assert_eq!(origins(&rig), (Origin::Screen, Some(Origin::Screen)));
    rig.report(Status::Blocked(WaitReason::Trust)).unwrap();
    assert_eq!((origins(&rig), rig.state().1), ((Origin::Reported, Some(Origin::Screen)), Some(WaitReason::Question)));
    rig.show(idle(""));
    assert_eq!((origins(&rig), rig.state().1), ((Origin::Reported, Some(Origin::Reported)), Some(WaitReason::Trust)));
}

#[test]
fn a_report_rules_until_the_screen_has_contradicted_it_for_long() {
    let blocked = Status::Blocked(WaitReason::Question);
    let cases = [
        (blocked, idle(""), RunState::Waiting, RunState::Idle),
        (blocked, busy(), RunState::Waiting, RunState::Thinking),
        (Status::Idle, busy(), RunState::Idle, RunState::Thinking),
    ];
    for (status, reading, reported, shown) in cases {
        let mut rig = agent();
        rig.show(reading);
        rig.report(status).unwrap();
        assert_eq!(rig.state().0, reported);
        rig.turns_after(3000, shown);
    }
}

#[test]
fn a_report_that_the_screen_does_not_contradict_stands() {
    let cases = [
        (Status::Working, Activity::Idle, RunState::Thinking, Origin::Reported),
        (Status::Working, Activity::Unknown, RunState::Thinking, Origin::Reported),
        (Status::Working, Activity::Responding, RunState::Responding, Origin::Reported),
        (Status::Blocked(WaitReason::Question), Activity::Unknown, RunState::Waiting, Origin::Reported),
        (Status::Idle, Activity::Unknown, RunState::Idle, Origin::Reported),
        (Status::Idle, Activity::Waiting(WaitReason::Question), RunState::Waiting, Origin::Screen),
    ];
    for (status, activity, state, origin) in cases {
        let mut rig = agent();
        rig.show(screen(activity, ""));
        rig.report(status).unwrap();
        rig.pass(10_000);
        assert_eq!((rig.state().0, rig.snapshot().state_origin, rig.snapshot().ready), (state, origin, false));
    }
}

#[test]
fn the_programs_own_word_does_not_make_an_unknown_screen_idle() {
    let mut rig = agent();
    rig.core.program_reported(rig.now, Status::Idle);
    assert!(!rig.core.wants_sample(rig.now));
    rig.show(Reading::default());
    assert_eq!(rig.state().0, RunState::Unknown);
    rig.watch(Want::Nothing).unwrap();
    rig.core.program_reported(rig.now, Status::Working);
    rig.pump();
    assert_eq!(rig.state().0, RunState::Thinking);
}

#[test]
fn an_idle_report_says_nothing_of_a_later_turn() {
    let mut rig = agent();
    rig.report(Status::Idle).unwrap();
    rig.show(busy());
    assert_eq!(rig.state().0, RunState::Thinking);
}

#[test]
fn a_refusal_never_names_the_idle_state() {
    for (reading, named) in [(busy(), RunState::Thinking), (Reading::default(), RunState::Unknown)] {
        let mut rig = agent();
        rig.show(reading);
        rig.report(Status::Idle).unwrap();
        let op = rig.submit("go");
        rig.ends(op, "NotReady");
        assert!(matches!(rig.checker.results[&op], Err(ptyfence::Error::NotReady { state, .. }) if state == named));
    }
}

#[test]
fn each_wait_has_its_issue_and_a_continuation_prompt_is_no_dialog() {
    let waits = [(WaitReason::SignIn, Cause::SignIn), (WaitReason::UsageLimit, Cause::UsageLimit)];
    for (reason, cause) in waits.into_iter().chain([(WaitReason::Continuation, Cause::Unanswered)]) {
        let mut rig = agent();
        let op = rig.before_enter();
        rig.show(screen(Activity::Waiting(reason), "go"));
        assert_eq!(rig.causes()[0], cause);
        assert_eq!(rig.outcome(op), if reason == WaitReason::Continuation { "pending" } else { "NotReady stranded" });
    }
}

#[test]
fn output_is_read_lazily_unless_someone_waits_and_a_flood_always_is() {
    let mut rig = agent();
    let looks_at_once = |rig: &mut Rig, bytes: usize| {
        rig.core.output(rig.now, bytes, rig.modes);
        let looks = rig.looks;
        rig.pump();
        rig.looks > looks
    };
    assert!(!looks_at_once(&mut rig, 1));
    assert_eq!(rig.core.deadline(), Some(rig.after(20)));
    let op = rig.watch(Want::Nothing).unwrap();
    assert_eq!([4096, 4097, 1].map(|bytes| looks_at_once(&mut rig, bytes)), [true, false, false]);
    for _ in 0..2 {
        rig.pass(20);
        assert_eq!((0..100).filter(|_| looks_at_once(&mut rig, 1)).count(), 64);
    }
    rig.cancel(op);
    assert_eq!(rig.outcome(op), "Cancelled");
    rig.pass(20);
    let op = rig.submit(hooked(false, true, false));
    assert!(!looks_at_once(&mut rig, 1));
    rig.cancel(op);
    rig.open_dialog();
    assert!(looks_at_once(&mut rig, 1));
    rig.answer("Yes").unwrap();
    assert!(looks_at_once(&mut rig, 10_000));
}

#[test]
fn a_wait_for_a_whole_frame_ends_with_the_update_or_when_none_can_come() {
    type Ending = fn(&mut Rig);
    let endings: [Ending; 3] =
        [|rig| rig.pass(140), |rig| rig.set_health(Health::Offline), |rig| rig.wind_down(Reason::Stop)];
    for ending in endings {
        let mut rig = agent();
        rig.display.tears = Some((Tear::Update, 1));
        rig.type_keys("A");
        rig.pass(0);
        let op = rig.watch(Want::WholeFrame).unwrap();
        assert_eq!(rig.outcome(op), "pending");
        ending(&mut rig);
        rig.refresh();
        assert_eq!(rig.outcome(op), "Done");
    }
    let mut rig = of_species(Species::Pipe);
    let op = rig.watch(Want::WholeFrame).unwrap();
    assert_eq!(rig.outcome(op), "Done");
}

#[test]
fn a_host_that_reports_idle_does_not_hide_an_unknown_screen() {
    let mut rig = agent();
    rig.show(Reading::default());
    rig.report(Status::Idle).unwrap();
    rig.pass(249);
    assert_eq!(rig.causes(), []);
    rig.pass(1);
    assert_eq!(rig.causes(), [Cause::UnknownScreen]);
}

#[test]
fn an_idle_report_outlasts_a_screen_that_turns_unknown_and_ends_no_turn_that_shows_work() {
    let mut rig = agent();
    rig.report(Status::Idle).unwrap();
    rig.show(Reading::default());
    assert_eq!(rig.state().0, RunState::Idle);
    rig.show(busy());
    rig.pass(3000);
    rig.report(Status::Idle).unwrap();
    assert!(rig.heard("TurnEnded").is_empty());
}

#[test]
fn a_snapshot_has_the_digest_of_an_empty_composer_and_of_a_draft() {
    let mut rig = agent();
    for text in ["", "A"] {
        rig.show(idle(text));
        assert_eq!(rig.snapshot().composer_sha256, Some(ptyfence::Digest::of(text)));
    }
}
