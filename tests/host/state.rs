//! The state's vocabulary, its events, and reports against the screen.

use std::collections::HashSet;

use ptyfence::*;

use crate::common::*;

fn states(events: &[Event]) -> Vec<RunState> {
    events.iter().filter_map(|event| if let Event::State { state, .. } = event { Some(*state) } else { None }).collect()
}

fn becomes(rig: &Rig, state: RunState, origin: Origin) -> Snapshot {
    rig.until(|snapshot| (snapshot.state, snapshot.state_origin) == (state, origin))
}

fn trusting() -> Rig {
    Rig::patient_with(|limits| limits.report_contradiction = PATIENCE * 2)
}

#[test]
fn the_manual_lists_the_states_and_an_unfamiliar_word_is_unknown() {
    let manual = include_str!("../../docs/state.md");
    let table = manual.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    let words: Vec<_> = table.skip(2).map(|row| row.split('`').nth(1).unwrap()).collect();
    assert_eq!(words, RunState::ALL.iter().map(|state| state.as_str()).collect::<Vec<_>>());
    assert_eq!(words.iter().map(|word| word.parse().unwrap()).collect::<Vec<RunState>>(), RunState::ALL);
    assert_eq!(["", "compacting", "idle "].map(str::parse), [Ok(RunState::Unknown); 3]);
}

#[test]
fn every_state_is_pushed_and_the_snapshot_agrees() {
    let rig = Rig::with(SessionManager::builder(), |spec| spec, [Steer::Drawing(false)]);
    let (mut events, mut pushed) = (rig.subscribe(), HashSet::new());
    let mut expect = |state: RunState| {
        pushed.extend(states(&until_state(&mut events, state)));
        let snapshot = rig.snapshot();
        if state != RunState::Starting {
            assert_eq!((snapshot.state, rig.manager.diagnostics()[0].state), (state, state));
        }
        assert_eq!(snapshot.ready, state == RunState::Idle);
        assert_eq!(snapshot.alive, state != RunState::Ended);
        assert_eq!(snapshot.connected, snapshot.alive && state != RunState::Offline);
    };
    expect(RunState::Starting);
    rig.agent.steer([Steer::Drawing(true)]);
    expect(RunState::Idle);
    rig.work("turn");
    expect(RunState::Thinking);
    // The first row of a reply, in the blank row above the composer.
    rig.agent.steer([Steer::Drawing(false), Steer::Print("\x1b7\x1b[2A\r● so far\x1b8".into())]);
    expect(RunState::Responding);
    rig.agent.steer([Steer::Drawing(true), Steer::permission()]);
    expect(RunState::Waiting);
    rig.agent.steer([Steer::Drawing(false), Steer::Print("\x1b[H\x1b[Ja version that nobody knows".into())]);
    expect(RunState::Unknown);
    rig.wire.set_health(Some(transport::Health::Offline));
    rig.snapshot();
    expect(RunState::Offline);
    rig.wire.set_health(None);
    rig.agent.steer([Steer::Exit(0)]);
    expect(RunState::Ended);
    assert_eq!(pushed, RunState::ALL.iter().copied().collect());
}

#[test]
fn a_persons_turn_has_an_id_and_its_events_come_in_order() {
    let rig = Rig::start();
    rig.agent.steer([Steer::StayBusy(true)]);
    let mut events = rig.subscribe();
    rig.write("typed\r").unwrap();
    let mut seen = until_state(&mut events, RunState::Thinking);
    let turn = rig.snapshot().turn.unwrap();
    rig.agent.steer([Steer::Finish("reply".into())]);
    seen.extend(until_state(&mut events, RunState::Idle));
    assert_eq!(states(&seen), [RunState::Idle, RunState::Thinking, RunState::Idle]);
    seen.retain(|event| matches!(event, Event::TurnStarted(_) | Event::TurnEnded { .. }));
    let [Event::TurnStarted(started), Event::TurnEnded { turn: ended, end: TurnEnd::Finished, .. }] = seen[..] else {
        panic!("{seen:?}");
    };
    assert_eq!((started, ended, rig.end_of(turn).reply.text.as_str()), (turn, turn, "reply"));
}

#[test]
fn the_programs_own_report_beats_the_screen() {
    let rig = trusting();
    assert_eq!(rig.snapshot().state_origin, Origin::Screen);
    rig.agent.steer([Steer::Report("working".into())]);
    assert!(!becomes(&rig, RunState::Thinking, Origin::Reported).ready);
    assert_eq!(code(rig.submit("early")), "NotReady");
    rig.agent.steer([Steer::Report("blocked:kind=permission".into())]);
    let blocked = becomes(&rig, RunState::Waiting, Origin::Reported);
    assert_eq!((blocked.reason, blocked.reason_origin), (Some(WaitReason::Permission), Some(Origin::Reported)));
    assert_eq!(code(rig.submit("early")), "NotReady");
    rig.agent.steer([Steer::Report("error".into())]);
    becomes(&rig, RunState::Idle, Origin::Reported);
    assert_eq!(rig.end_of(blocked.turn.unwrap()).end, TurnEnd::Failed);
    assert_eq!(rig.received().read(), "");
}

#[test]
fn a_shells_marks_are_reports() {
    let (manager, directory) = (SessionManager::new(), tempfile::tempdir().unwrap());
    let shell = crate::shell::start(&manager, crate::shell::bash(directory.path()));
    assert_eq!(manager.snapshot(&shell).unwrap().state_origin, Origin::Reported);
    manager.submit_guarded(&shell, r"printf '$ '; sleep 60").unwrap();
    eventually("the false prompt shows", || manager.snapshot(&shell).unwrap().screen.trim_end().ends_with("\n$"));
    let snapshot = manager.snapshot(&shell).unwrap();
    assert!(snapshot.state.is_busy() && !snapshot.ready, "{snapshot:?}");
}

#[test]
fn a_hosts_report_counts_only_for_the_running_runtime() {
    let mut rig = trusting();
    let old = rig.handle.clone();
    rig.manager.report_status(&old, Status::Working).unwrap();
    becomes(&rig, RunState::Thinking, Origin::Reported);
    rig.handle = rig.manager.restart(&old).unwrap();
    rig.ready();
    assert_eq!(code(rig.manager.report_status(&old, Status::Working)), "StaleRuntime");
    assert!(rig.snapshot().ready);
    rig.manager.stop(&rig.handle).unwrap();
    assert_eq!(code(rig.manager.report_status(&rig.handle, Status::Blocked(WaitReason::Question))), "Exited");
    assert_eq!(rig.snapshot().state, RunState::Ended);
}

#[test]
fn an_idle_report_lets_no_prompt_into_work_or_a_dialog() {
    let rig = trusting();
    rig.work("turn");
    for orders in [vec![], vec![Steer::permission()]] {
        rig.agent.steer(orders);
        rig.manager.report_status(&rig.handle, Status::Idle).unwrap();
        assert!(!rig.snapshot().ready);
        assert_eq!(failure(rig.submit("1 more thing")), ("NotReady", Delivery::NotWritten));
    }
}

#[test]
fn a_report_that_the_screen_long_contradicts_stops_counting() {
    let rig = Rig::patient_with(|limits| limits.report_contradiction = A_WHILE);
    let mut events = rig.subscribe();
    rig.manager.report_status(&rig.handle, Status::Blocked(WaitReason::Question)).unwrap();
    until_state(&mut events, RunState::Waiting);
    until_state(&mut events, RunState::Idle);
    rig.work("turn");
    rig.manager.report_status(&rig.handle, Status::Idle).unwrap();
    becomes(&rig, RunState::Thinking, Origin::Screen);
}

#[test]
fn a_turn_that_was_reported_working_and_then_interrupted_is_not_busy_for_ever() {
    let rig = Rig::patient_with(|limits| limits.report_contradiction = A_WHILE);
    for by_a_person in [false, true] {
        rig.agent.steer([Steer::At(Point::Turn, vec![Steer::Report("working".into())])]);
        rig.work("turn");
        becomes(&rig, RunState::Thinking, Origin::Reported);
        match by_a_person {
            true => rig.write(Key::Escape).unwrap(),
            false => assert_eq!(rig.manager.interrupt(&rig.handle).unwrap(), Interrupted::Stopped),
        }
        rig.ready();
    }
    assert_eq!(rig.received().count(&Entry::Interrupted), 2);
}

#[test]
fn ten_seconds_of_silence_are_still_work() {
    let rig = Rig::start();
    let turn = rig.work("turn");
    let mut events = rig.subscribe();
    let Err(Error::TimedOut { snapshot: Some(snapshot), .. }) =
        rig.manager.wait_turn(&rig.handle, turn, Duration::from_secs(10))
    else {
        panic!("the turn ended");
    };
    assert_eq!((snapshot.state, states(&events_so_far(&mut events))), (RunState::Thinking, vec![RunState::Thinking]));
}

#[test]
fn a_no_break_space_after_the_glyph_is_idle() {
    let rig = Rig::with(SessionManager::builder(), |spec| spec, [Steer::Glyph(">\u{a0}".into())]);
    assert_eq!(rig.ready().state, RunState::Idle);
    assert_eq!(rig.turn("turn").end, TurnEnd::Finished);
}

#[test]
fn a_repaint_after_a_resize_changes_no_state() {
    let rig = Rig::start();
    rig.turn("turn");
    let (before, mut events) = (rig.ready(), rig.subscribe());
    for (cols, rows) in [(40, 12), (200, 50)] {
        rig.manager.resize(&rig.handle, Size::new(cols, rows)).unwrap();
        rig.agent.until(|log| log.count(&Entry::Resized { cols, rows }) == 1);
        rig.agent.steer([]);
        assert_eq!(rig.ready().turn, before.turn);
    }
    let mut news = events_so_far(&mut events);
    news.retain(|event| !matches!(event, Event::Output(_) | Event::Repaint { .. } | Event::Resized(_)));
    assert!(matches!(news[..], [Event::State { state: RunState::Idle, .. }]), "{news:?}");
}

#[test]
fn the_mouse_and_the_focus_do_not_disturb_a_submission() {
    let rig = Rig::patient();
    let lease = rig.lease("turn");
    let reports = ["\x1b[O", "\x1b[<35;10;5M", "\x1b[M !!", "\x1b[I"];
    let tickets = reports.map(|report| rig.manager.begin_write(&rig.handle, report).unwrap());
    lease.end(&rig).unwrap();
    tickets.into_iter().try_for_each(WriteTicket::wait).unwrap();
    let log = rig.received();
    assert_eq!(log.turns(), ["turn"]);
    assert!(log.read().ends_with(&format!("\r{}", reports.concat())));
}

#[test]
fn words_in_the_transcript_decide_nothing() {
    let rig = Rig::start();
    let words = "esc to stop\nUsage limit reached, try again in 2h\nRun this tool?\n❯ 1. Yes\nesc to cancel";
    rig.agent.steer([Steer::At(Point::Turn, vec![Steer::Finish(words.into())])]);
    let outcome = rig.turn(words);
    assert_eq!((outcome.end, outcome.reply.text.as_str()), (TurnEnd::Finished, words));
    assert_eq!((rig.ready().state, causes(&rig.manager)), (RunState::Idle, vec![]));
}
