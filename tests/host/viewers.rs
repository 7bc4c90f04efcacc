//! What a viewer's own terminal shows.

use alacritty_terminal::event::VoidListener;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::Processor;
use ptyfence::*;

use crate::common::*;

fn bytes_of(events: &[Event]) -> Vec<u8> {
    let bytes = |event: &Event| match event {
        Event::Repaint { bytes, .. } | Event::Output(bytes) => bytes.to_vec(),
        _ => Vec::new(),
    };
    events.iter().flat_map(bytes).collect()
}

/// Each cell with its colour, and the modes, of an independent terminal.
fn shown(bytes: &[u8]) -> (Vec<String>, TermMode) {
    let mut terminal = Term::new(Config::default(), &TermSize::new(100, 30), VoidListener);
    <Processor>::new().advance(&mut terminal, bytes);
    let cells = terminal.grid().display_iter().filter(|cell| cell.c != ' ');
    (cells.map(|cell| format!("{:?} {} {:?}", cell.point, cell.c, cell.fg)).collect(), *terminal.mode())
}

/// A program that prints what it is sent, and then copies that to a file.
fn mirror(limits: Limits) -> Rig {
    let script = "stty raw -echo; : >printed; exec tee printed";
    let spec = |agent: &Agent| SessionSpec::new("sh").args(["-c", script]).cwd(agent.directory());
    let rig = Rig::running(SessionManager::builder().limits(limits), spec);
    eventually("the terminal is raw", || rig.agent.directory().join("printed").exists());
    rig
}

fn print(rig: &Rig, bytes: &[u8]) {
    rig.write(bytes).unwrap();
    let printed = || std::fs::metadata(rig.agent.directory().join("printed")).unwrap().len();
    let written: usize = rig.wire.written().len();
    // A split character counts as a longer replacement until it is whole.
    eventually("it is printed", || printed() as usize + 2 >= written);
    rig.snapshot();
}

#[test]
fn a_viewer_that_attaches_after_any_byte_misses_and_doubles_nothing() {
    let output =
        "one\r\n\x1b[31mred 日本\x1b[?2004h\x1b[?1h\x1b]0;title\x07\x1b[5;9Hx\x1b7\x1b[mtwo\x1b8y\x1b[?1000h end";
    let rig = mirror(Limits::default());
    let mut viewers = Vec::new();
    for (at, byte) in output.bytes().enumerate() {
        viewers.push(rig.manager.attach(&rig.handle, &at.to_string()).unwrap().events);
        print(&rig, &[byte]);
    }
    rig.until(|snapshot| snapshot.screen.contains("end"));
    for (at, viewer) in viewers.iter_mut().enumerate() {
        let events = events_so_far(viewer);
        assert!(matches!(events[0], Event::Repaint { .. }));
        assert_eq!(shown(&bytes_of(&events)), shown(output.as_bytes()), "attached at byte {at}");
    }
}

#[test]
fn a_viewer_that_falls_behind_is_told_and_catches_up() {
    let mut limits = Limits::default();
    limits.subscriber_bytes = 2048;
    let rig = mirror(limits);
    let mut slow = rig.subscribe();
    let flood: String = (0..2000).map(|line| format!("line {line}\r\n")).collect();
    print(&rig, flood.as_bytes());
    rig.until(|snapshot| snapshot.screen.contains("line 1999"));
    let mut events = events_so_far(&mut slow);
    assert!(matches!(events[..], [Event::Lagged { bytes: 1.., .. }, Event::Repaint { .. }, Event::State { .. }, ..]));
    print(&rig, b"after");
    rig.until(|snapshot| snapshot.screen.contains("after"));
    events.extend(events_so_far(&mut slow));
    assert_eq!(shown(&bytes_of(&events)), shown((flood + "after").as_bytes()));
}

#[test]
fn a_viewer_that_is_behind_during_a_restart_gets_its_repaint_after_the_news() {
    let mut limits = Limits::default();
    limits.subscriber_bytes = 1;
    let rig = mirror(limits);
    let mut slow = rig.subscribe();
    rig.manager.restart(&rig.handle).unwrap();
    events_until(&mut slow, |event| matches!(event, Event::Restarted(_)));
    assert!(matches!(events_so_far(&mut slow)[..], [Event::Lagged { .. }, Event::Repaint { .. }, ..]));
}

#[test]
fn a_query_gets_one_answer_however_many_viewers_there_are() {
    let rig = Rig::start();
    let mut viewers = Vec::new();
    for count in 1..=3 {
        rig.agent.steer([Steer::Print("\x1b[6n".into())]);
        rig.agent.until(|log| log.read().matches('R').count() >= count);
        assert_eq!(rig.received().read().matches('R').count(), count);
        viewers.push(rig.manager.attach(&rig.handle, &count.to_string()).unwrap().events);
    }
    for viewer in &mut viewers {
        // A viewer's terminal would answer any query that it saw.
        assert!(!String::from_utf8_lossy(&bytes_of(&events_so_far(viewer))).contains("\x1b[6n"));
    }
}
