//! The events of all sessions in one place.

use std::collections::HashMap;

use ptyfence::crossbeam_channel::{Receiver, RecvTimeoutError};
use ptyfence::*;

use crate::common::*;

fn script(name: &str, script: &str) -> SessionSpec {
    SessionSpec::new("sh").args(["-c", script]).name(name)
}

#[track_caller]
fn until(feed: &Receiver<SessionEvent>, mut is_last: impl FnMut(&SessionEvent) -> bool) -> Vec<SessionEvent> {
    let mut seen = Vec::new();
    while !seen.last().is_some_and(&mut is_last) {
        seen.push(feed.recv_timeout(PATIENCE).unwrap_or_else(|error| panic!("{error}, after {seen:?}")));
    }
    seen
}

fn until_the_end(feed: &Receiver<SessionEvent>) -> Vec<SessionEvent> {
    let seen = std::iter::from_fn(|| feed.recv_timeout(PATIENCE).ok()).collect();
    assert_eq!(feed.recv_timeout(Duration::ZERO), Err(RecvTimeoutError::Disconnected));
    seen
}

fn wait_for_exit(manager: &SessionManager, handle: &SessionHandle) {
    eventually("it has exited", || !manager.snapshot(handle).unwrap().alive);
}

#[test]
fn present_and_future_sessions_come_whole_on_every_reactor() {
    let manager = SessionManager::builder().reactors(3).build();
    let spawn = |number: usize| manager.spawn(script(&number.to_string(), "read go; seq 20000; exit 3")).unwrap();
    let present: Vec<_> = (0..2).map(spawn).collect();
    let feed = manager.subscribe_all(Feed::new().capacity(0)).unwrap();
    let handles = [present, (2..5).map(spawn).collect()].concat();
    handles.iter().for_each(|handle| manager.write(handle, "\r").unwrap());
    let (mut by_session, mut exits) = (HashMap::<_, Vec<_>>::new(), 0);
    for news in until(&feed, |news| (exits += usize::from(matches!(news.event, Event::Exited(_))), exits == 5).1) {
        by_session.entry(news.handle).or_default().push(news.event);
    }
    let expected: String = (1..=20000).map(|number| format!("{number}\r\n")).collect();
    for handle in &handles {
        let events = &by_session[handle];
        assert!(matches!(events[..], [Event::Added, Event::Repaint { .. }, Event::State { .. }, ..]));
        let output =
            events.iter().flat_map(|event| if let Event::Output(bytes) = event { bytes.to_vec() } else { vec![] });
        assert!(output.eq(format!("\r\n{expected}").bytes()));
    }
    manager.shutdown().unwrap();
    until_the_end(&feed);
    assert_eq!(code(manager.subscribe_all(Feed::new())), "Closing");
}

#[test]
fn a_reader_that_is_late_learns_of_each_runtime_and_namesake_in_order() {
    let manager = SessionManager::new();
    let feed = manager.subscribe_all(Feed::new().without_output().capacity(0)).unwrap();
    let first = manager.spawn(script("job", "echo printed; read go")).unwrap();
    let second = manager.restart(&first).unwrap();
    manager.remove(&second).unwrap();
    manager.spawn(SessionSpec::new("no-such-program").name("job")).unwrap_err();
    let third = manager.spawn(script("job", "read go")).unwrap();
    drop(manager);
    let marks = until_the_end(&feed).into_iter().filter_map(|SessionEvent { handle, event, .. }| match event {
        Event::Output(_) | Event::Repaint { .. } => panic!("output was left out"),
        Event::Added => Some(("added", handle)),
        Event::Exited(_) => Some(("exited", handle)),
        Event::Restarted(_) => Some(("restarted", handle)),
        Event::Removed => Some(("removed", handle)),
        _ => None,
    });
    let kinds = ["added", "exited", "restarted", "exited", "removed", "added", "exited"];
    let handles = [&first, &first, &second, &second, &second, &third, &third].map(Clone::clone);
    assert_eq!(marks.collect::<Vec<_>>(), kinds.into_iter().zip(handles).collect::<Vec<_>>());
}

#[test]
fn a_slow_reader_is_told_how_much_it_lost_and_loses_nothing_of_a_quiet_session() {
    let manager = builder_with(|limits| limits.subscriber_bytes = 16 * 1024).build();
    let feed = manager.subscribe_all(Feed::new().capacity(4)).unwrap();
    let flood = manager.spawn(script("flood", "head -c 1000000 /dev/zero | tr '\\0' x")).unwrap();
    let quiet = manager.spawn(script("quiet", "printf few")).unwrap();
    [&flood, &quiet].into_iter().for_each(|handle| wait_for_exit(&manager, handle));
    drop(manager);
    let seen = until_the_end(&feed);
    let counts = |handle: &SessionHandle| {
        seen.iter().filter(|news| news.handle == *handle).fold((0, 0, 0), |(got, lost, exits), news| {
            match &news.event {
                Event::Output(bytes) => (got + bytes.len(), lost, exits),
                Event::Lagged { bytes, .. } => (got, lost + bytes, exits),
                event => (got, lost, exits + usize::from(matches!(event, Event::Exited(_)))),
            }
        })
    };
    let (got, lost, exits) = counts(&flood);
    assert!(lost > 0 && got + lost == 1_000_000 && exits == 1, "{got} and {lost}");
    assert_eq!(counts(&quiet), (3, 0, 1));
}

#[test]
fn a_restart_is_not_among_the_events_that_are_lost() {
    let manager = builder_with(|limits| limits.subscriber_bytes = 1).build();
    let old = manager.spawn(script("job", "read go")).unwrap();
    let feed = manager.subscribe_all(Feed::new().without_output().capacity(0)).unwrap();
    let new = manager.restart(&old).unwrap();
    (0..400).for_each(|owner| manager.take_over(&new, &owner.to_string()).unwrap());
    let seen = until(&feed, |news| news.event == Event::OwnerChanged(Some("399".into())));
    assert!(seen.iter().any(|news| matches!(news.event, Event::Lagged { events: 100.., .. })));
    assert_eq!(seen.last().unwrap().handle, new);
}

#[test]
fn sessions_that_come_and_go_do_not_pile_up_for_a_reader_that_has_stopped() {
    const SESSIONS: usize = 1100;
    let manager = SessionManager::new();
    let feed = manager.subscribe_all(Feed::new().without_output().capacity(0)).unwrap();
    for number in 0..SESSIONS {
        manager
            .remove(&manager.spawn(SessionSpec::new("true").headless().name((number % 500).to_string())).unwrap())
            .unwrap();
    }
    drop(manager);
    let seen = until_the_end(&feed);
    let count = |event: Event| seen.iter().filter(|news| news.event == event).count();
    let missed = seen.iter().map(|news| if let Event::SessionsMissed { count, .. } = news.event { count } else { 0 });
    let missed: usize = missed.sum();
    assert!(missed > 0);
    assert_eq!([count(Event::Added), count(Event::Removed)], [SESSIONS - missed; 2]);
}

#[test]
fn too_large_a_channel_is_refused() {
    assert_eq!(code(SessionManager::new().subscribe_all(Feed::new().capacity(usize::MAX))), "InvalidInput");
}

#[test]
#[cfg(all(feature = "async", feature = "serde"))]
fn a_stream_has_a_turns_events_and_each_survives_json() {
    use futures_lite::StreamExt;
    let rig = Rig::start();
    let stream = rig.manager.to_async().subscribe_all(Feed::new()).unwrap();
    let turn = rig.submit("é").unwrap().turn;
    rig.end_of(turn);
    rig.open(Steer::permission());
    rig.manager.shutdown().unwrap();
    let seen: Vec<SessionEvent> = futures_lite::future::block_on(stream.collect());
    assert!(seen.iter().any(|news| news.event == Event::TurnStarted(turn)));
    assert!(seen.iter().any(|news| matches!(news.event, Event::State { dialog: Some(_), .. })));
    assert_eq!(serde_json::from_str::<Vec<SessionEvent>>(&serde_json::to_string(&seen).unwrap()).unwrap(), seen);
    let output = Event::Output(Private::new(b"\xff\x1b"[..].into()));
    assert_eq!(serde_json::to_string(&output).unwrap(), r#"{"output":"/xs="}"#);
}
