//! Owners, profiles, exits, restarts and shutdown.

use super::*;

#[test]
fn a_takeover_stops_automation_and_lets_the_foreground_through() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.set_owner(None).unwrap();
    assert_eq!(rig.outcome(op), "pending");
    rig.set_owner(Some("ann")).unwrap();
    rig.ends_after(op, 0, "Preempted withdrawn");
    assert_eq!(code(rig.try_submit("go".into())), "TakenOver");
    rig.accept(foreground("mine"));
    rig.restart();
    assert_eq!(rig.snapshot().owner.as_deref(), Some("ann"));
}

#[test]
fn a_new_profile_starts_from_an_unread_screen_and_no_report() {
    let mut rig = agent();
    rig.report(Status::Blocked(WaitReason::Question)).unwrap();
    let op = rig.submit(waiting("go"));
    rig.set_profile().unwrap();
    rig.ends_after(op, 0, "Accepted");
    assert_eq!(rig.core.profile().name(), "custom");
}

#[test]
fn a_stop_withdraws_text_before_the_program_ends() {
    let mut rig = agent();
    let op = rig.before_enter();
    let (key, resize) = (rig.type_keys("\x1b[I"), rig.resize(Size::new(80, 24)).unwrap());
    let gone = rig.watch(Want::Gone).unwrap();
    rig.stall(100);
    rig.wind_down(Reason::Stop);
    assert_eq!([key, resize].map(|op| rig.outcome(op)), ["Exited"; 2]);
    assert_eq!((rig.heard("InputDropped").len(), code(rig.try_type("A"))), (1, "Exited"));
    rig.ends_after(op, 100, "Exited withdrawn");
    assert!(!rig.core.is_running());
    rig.ends_after(gone, 5, "Ended");
    assert_eq!((rig.heard("Exited").len(), rig.core.exit_status().is_some()), (1, true));
}

#[test]
fn a_shutdown_is_the_first_refusal_even_after_the_exit() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.stall(100);
    rig.return_from_hook(op, true);
    rig.wind_down(Reason::Shutdown);
    rig.wind_down(Reason::Stop);
    rig.die();
    assert_eq!(rig.outcome(op), "Closing unknown");
    rig.pass(10);
    assert_eq!(rig.core.refusal().unwrap().code(), "Closing");
    rig.runtime = crate::driver::runtime(9);
    assert_eq!(code(rig.try_type("A")), "Closing");
    assert!(rig.heard("InputDropped").is_empty());
}

#[test]
fn an_exit_ends_the_turn_and_every_wait() {
    let mut rig = agent();
    let turn = rig.accept("go").turn;
    let ops = [Want::Turn(turn), Want::Ready, Want::Nothing].map(|want| rig.watch(want).unwrap());
    rig.exit.get_or_insert_default().code = Some(0);
    rig.die();
    assert_eq!(ops.map(|op| rig.outcome(op)), ["Died", "Exited", "pending"]);
    let snapshot = rig.snapshot();
    assert_eq!((snapshot.state, snapshot.state_origin, snapshot.composer), (RunState::Ended, Origin::Process, None));
    assert_eq!((snapshot.alive, snapshot.connected, rig.causes()), (false, false, vec![Cause::Ended]));
    assert_eq!(code(rig.report(Status::Working)), "Exited");
    rig.restart();
    assert_eq!((rig.outcome(ops[2]), rig.heard("Restarted").len()), ("StaleRuntime".into(), 1));
}

#[test]
fn an_exit_strands_text_and_announces_no_isolation() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.die();
    assert_eq!((rig.outcome(op), rig.snapshot().isolated), ("Exited stranded".into(), false));
    assert!(rig.heard("Isolated").is_empty());
}

#[test]
fn a_holder_in_trouble_is_not_ready() {
    let troubles = [
        (Health::Offline, RunState::Offline, Cause::Offline, "Offline stranded"),
        (Health::Unfenced, RunState::Idle, Cause::UnfencedClient, "UnfencedClient withdrawn"),
        (Health::ProbeFailed, RunState::Unknown, Cause::UnknownScreen, "TimedOut stranded"),
    ];
    for (health, state, cause, outcome) in troubles {
        let mut rig = agent();
        rig.set_health(health);
        assert_eq!((rig.state().0, rig.causes()[0], rig.snapshot().ready), (state, cause, false));
        assert_eq!(rig.snapshot().connected, health != Health::Offline);
        assert_eq!(code(rig.try_type("")), if health == Health::Offline { "Offline" } else { "ok" });
        assert_eq!(rig.heard("State").len(), if state == RunState::Idle { 1 } else { 2 });
        rig.set_health(Health::Good);
        let op = rig.before_enter();
        rig.set_health(health);
        rig.ends(op, outcome);
    }
}

#[test]
fn a_submission_waits_to_hear_whether_a_new_client_can_type() {
    for (found, outcome) in [(Health::Good, "Accepted"), (Health::Unfenced, "UnfencedClient withdrawn")] {
        let mut rig = agent();
        rig.set_health(Health::Checking);
        let op = rig.submit(hooked(false, false, true));
        rig.pass(500);
        assert_eq!(rig.sent(), "");
        rig.set_health(Health::Good);
        rig.pass(60);
        rig.set_health(Health::Checking);
        rig.return_from_hook(op, true);
        rig.pass(500);
        assert_eq!(rig.sent(), pasted("go"));
        rig.set_health(found);
        rig.ends(op, outcome);
    }
}

#[test]
fn ids_come_from_the_seed_and_fit_a_javascript_number() {
    let mut rig = agent();
    rig.wind_down(Reason::Stop);
    rig.pass(5);
    rig.core.restart(rig.now, rig.handle(), u64::MAX, rig.core.profile().clone());
    let (connection, _) = rig.core.attach(rig.now, rig.runtime, "ann").unwrap();
    assert_eq!(connection.generation, 1 << 52);
}

#[test]
fn no_deadline_is_a_deadline_years_away() {
    let now = std::time::Instant::now();
    assert_eq!((ptyfence::fence::later(now, std::time::Duration::MAX) - now).as_secs() / 86_400, 3650);
}

#[test]
fn calls_hear_why_a_runtime_is_ending_and_then_that_it_has() {
    let mut rig = agent();
    assert_eq!(rig.core.exit_status(), None);
    rig.wind_down(Reason::Refusal);
    rig.die();
    assert_eq!(code(rig.try_type("A")), "StaleRuntime");
    rig.pass(5);
    assert_eq!((code(rig.try_type("A")), rig.is_closing()), ("Exited", false));
    rig.wind_down(Reason::Shutdown);
    assert!(rig.is_closing());
}

#[test]
fn only_a_shutdown_spares_a_held_program_and_only_a_live_one() {
    let mut rig = agent();
    assert!(!rig.core.spares_a_held_program());
    rig.wind_down(Reason::Shutdown);
    assert!(rig.core.spares_a_held_program());
    rig.die();
    assert!(!rig.core.spares_a_held_program());
}

#[test]
fn a_program_that_is_being_stopped_is_not_ready() {
    let mut rig = agent();
    assert!(rig.snapshot().ready);
    rig.wind_down(Reason::Stop);
    assert!(!rig.snapshot().ready);
}

#[test]
fn the_end_of_a_paste_is_not_written_to_a_program_that_has_exited() {
    let mut rig = agent();
    rig.jam(7, 100);
    let op = rig.submit("go");
    rig.cancel(op);
    rig.die();
    rig.pass(200);
    assert_eq!(rig.sent(), "\x1b[200~g");
}

#[test]
fn a_shutdown_stays_a_submissions_error_when_the_holder_then_goes_offline() {
    let mut rig = agent();
    let op = rig.before_enter();
    rig.stall(100);
    rig.return_from_hook(op, true);
    rig.wind_down(Reason::Shutdown);
    rig.set_health(Health::Offline);
    assert_eq!(rig.outcome(op), "Closing unknown");
}

#[test]
fn a_holder_whose_probe_fails_is_named_as_the_cause() {
    let mut rig = agent();
    rig.set_health(Health::ProbeFailed);
    assert!(rig.core.diagnose().1[0].evidence.contains("holder"));
}
