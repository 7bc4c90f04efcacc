//! Usage limits and lapsed sign-ins.

use super::*;

const LIMITED: (RunState, Option<WaitReason>) = (RunState::Waiting, Some(WaitReason::UsageLimit));

fn limit(rig: &Rig, activity: Activity, resets_in: Option<u64>, line: &str) -> Reading {
    failing(activity, FailureKind::UsageLimit { resets_at: resets_in.map(|time| rig.wall() + ms(time)) }, line)
}

fn admits_automation(rig: &mut Rig) -> bool {
    let op = rig.submit(hooked(false, true, false));
    let is_admitted = rig.asked.remove(&op).is_some();
    rig.cancel(op);
    is_admitted
}

#[test]
fn a_limit_keeps_automation_away_until_its_reset_time() {
    let mut rig = agent();
    rig.show(busy());
    let turn = rig.watch(Want::Turn(rig.snapshot().turn.unwrap())).unwrap();
    rig.show(limit(&rig, Activity::Idle, Some(5000), "limit"));
    let resets_at = Some(rig.wall() + ms(5000));
    rig.ends_after(turn, 150, "Limited");
    assert_eq!((rig.state(), rig.snapshot().limit_resets_at, rig.snapshot().ready), (LIMITED, resets_at, false));
    assert_eq!((rig.causes(), rig.core.diagnose().1[0].until), (vec![Cause::UsageLimit], resets_at));
    assert_eq!((admits_automation(&mut rig), rig.snapshot().reason_origin), (false, Some(Origin::Screen)));
    rig.enqueue("go", None).unwrap();
    rig.pass(4849);
    assert_eq!((rig.sent(), rig.core.queued().any(|(_, is_running)| is_running)), (String::new(), false));
    rig.turns_after(1, RunState::Idle);
    assert_eq!(rig.sent(), pasted("go"));
}

#[test]
fn with_no_reset_time_one_try_is_allowed_after_a_wait_that_doubles() {
    let mut rig = agent();
    rig.show(limit(&rig, Activity::Idle, None, "limit 0"));
    for (tries, minutes) in [1, 2, 4, 8, 16, 32, 32].into_iter().enumerate() {
        rig.pass(minutes * 60_000 - 151);
        assert!(!admits_automation(&mut rig));
        rig.pass(151);
        let op = rig.submit("go");
        rig.show(idle("go"));
        rig.pass(0);
        rig.show(busy());
        rig.ends(op, "Accepted");
        // Every other try fails with a line that reads the same.
        rig.show(limit(&rig, Activity::Idle, None, &format!("limit {}", tries / 2)));
    }
    rig.show(busy());
    rig.show(idle(""));
    rig.turns_after(150, RunState::Idle);
}

#[test]
fn a_cleared_limit_stays_cleared_until_a_turn_meets_it_again() {
    let mut rig = agent();
    let limited = limit(&rig, Activity::Idle, Some(60_000), "limit");
    rig.show(limited.clone());
    rig.show(limit(&rig, Activity::Idle, Some(90_000), "a later limit"));
    assert_eq!(rig.snapshot().limit_resets_at, Some(rig.wall() + ms(90_000)));
    rig.call(|rig| rig.core.clear_limit(rig.now, rig.runtime)).unwrap();
    assert!(admits_automation(&mut rig));
    rig.show(busy());
    rig.show(limited);
    rig.turns_after(150, RunState::Waiting);
}

#[test]
fn a_program_that_retries_by_itself_is_limited_while_it_says_so() {
    let mut rig = agent();
    rig.show(limit(&rig, Activity::Thinking, None, "retrying"));
    let op = rig.watch(Want::Turn(rig.snapshot().turn.unwrap())).unwrap();
    assert_eq!((rig.state(), rig.outcome(op)), (LIMITED, "Limited".into()));
    rig.show(busy());
    assert_eq!(rig.state().0, RunState::Thinking);
}

#[test]
fn a_lapsed_sign_in_stops_automation_and_not_a_person() {
    let mut rig = agent();
    rig.show(failing(Activity::Thinking, FailureKind::SignIn, "sign in"));
    assert_eq!(rig.state().0, RunState::Thinking);
    rig.show(failing(Activity::Idle, FailureKind::SignIn, "sign in"));
    rig.turns_after(150, RunState::Waiting);
    assert_eq!((rig.causes(), admits_automation(&mut rig)), (vec![Cause::SignIn], false));
    rig.call(|rig| rig.core.clear_limit(rig.now, rig.runtime)).unwrap();
    assert!(admits_automation(&mut rig));

    let mut rig = agent();
    rig.show(failing(Activity::Idle, FailureKind::SignIn, "sign in"));
    rig.submit(foreground("go"));
    assert_eq!(rig.sent(), pasted("go"));
}

#[test]
fn the_one_try_after_a_back_off_may_be_a_queued_prompt() {
    let mut rig = agent();
    rig.show(limit(&rig, Activity::Idle, None, "limit"));
    rig.enqueue("go", None).unwrap();
    rig.pass(59_999);
    assert_eq!(rig.sent(), "");
    rig.pass(1);
    assert_eq!(rig.sent(), pasted("go"));
}
