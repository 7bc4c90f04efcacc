use alacritty_terminal::event::VoidListener;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term};
use alacritty_terminal::vte::ansi::Processor;
use ptyfence::Size;

use super::*;

/// The cells, cursor and modes that `output` leaves.
fn rendered(output: &[u8]) -> Vec<String> {
    let mut term =
        Term::new(Config { kitty_keyboard: true, ..Config::default() }, &TermSize::new(100, 30), VoidListener);
    <Processor>::new().advance(&mut term, output);
    let cursor = &term.grid().cursor;
    let mut facts = vec![format!("{:?} {} {:?}", cursor.point, cursor.input_needs_wrap, term.mode())];
    facts.extend(term.grid().display_iter().map(|cell| format!("{:?} {:?}", cell.point, cell.cell)));
    facts
}

fn await_file(file: &str) -> String {
    format!("until [ -e {file} ]; do sleep 0.01; done")
}

#[test]
fn a_new_host_finds_the_same_runtime_and_only_one_host_has_it() {
    let mut server = Server::new();
    assert_eq!(code(server.adopt()), "SessionNotFound");
    let _other = server.try_spawn("", &script("read")).unwrap();
    assert_eq!(code(server.adopt()), "SessionNotFound");
    let code_run = "echo go; read a; read b; echo \"got $a $b\"; read";
    let first = server.spawn(code_run);
    assert_eq!(code(server.adopt()), "SessionOwned");
    assert_eq!(code(server.try_spawn(NAME, &script(""))), "SessionExists");
    first.link(|link| link.resize(Size::new(80, 24))).unwrap();
    first.send("one\n");
    server.detach(&first);
    assert_eq!(code(server.try_spawn(NAME, &script(""))), "SessionExists");
    assert!(server.tmux.sessions().unwrap().contains(&held(NAME).handle));

    let (second, kept, launch) = server.adopt().unwrap();
    assert_eq!((kept.handle, kept.note), (held(NAME).handle, held(NAME).note));
    let original = bash(code_run, server.path());
    assert_eq!((launch.args, launch.env, launch.cwd), (original.args, original.env, original.cwd));
    assert_eq!(launch.size, Size::new(80, 24));
    second.send("two\n");
    second.expect("got one two");
}

#[test]
fn what_was_drawn_with_no_host_is_rebuilt() {
    let history = "\x1b[44mblue\x1b[m\r\n\x1b[2mdim\x1b[m \x1b[38;2;1;2;3mtrue\x1b[m\r\n%end 1 1 1\r\n".repeat(20);
    let cases = [
        (format!("{history}\x1b[?2004h$ {}", "long ".repeat(50)), ""),
        (
            format!("\x1b[?2004;1004h\x1b[?2004l\r\n[?2004h\r\n{}世界e\u{301}\r\n{}", "x".repeat(99), "y".repeat(100)),
            "z",
        ),
        ("main\x1b[?1049h\x1b[>5u\x1b[?1;1002;1006h\x1b[?25l\x1b[3;9r\x1b[5;7H\x1b[1malt\x1b[m".into(), ""),
        ("main\x1b[?1049h\x1b[5;7Halt".into(), "\x1b[?1049l"),
        ("\x1b[?2004h\x1bc\x1b]2;a title\x07cut \x1b[3".into(), "1mred"),
    ];
    for (before, after) in cases {
        let mut server = Server::new();
        std::fs::write(server.path().join("before"), format!("\x1b[H\x1b[J{before}")).unwrap();
        std::fs::write(server.path().join("after"), format!("{after}\x1b]2;end\x07")).unwrap();
        // No query can follow output that ends inside a sequence.
        let wait = if before.ends_with("[3") { "sleep 0.3" } else { AWAIT_TMUX };
        let (hostless, adopted) = (await_file("hostless"), await_file("adopted"));
        let first = server.spawn(&format!(
            "stty raw -echo; echo go; {hostless}; cat before; {wait}; >drawn; {adopted}; cat after; read"
        ));
        server.detach(&first);
        server.touch("hostless");
        eventually(|| server.path().join("drawn").exists());
        // The second adoption relies on what the first left behind.
        let second = server.adopt().unwrap().0;
        server.detach(&second);
        let third = server.adopt().unwrap().0;
        server.touch("adopted");
        let output = third.expect("]2;end");
        assert_eq!(output.contains("]2;a title"), before.contains("a title"));
        for (rebuilt, direct) in rendered(output.as_bytes()).iter().zip(rendered((before.clone() + after).as_bytes())) {
            assert_eq!(*rebuilt, direct, "{before:?}");
        }
    }
}

#[test]
fn bracketed_paste_is_turned_on_where_the_prompt_ended_unless_a_draft_may_follow() {
    let mut server = Server::new();
    let first = server.spawn(r"printf 'go%% \e[?2004h\e[K'; read");
    first.expect("[K");
    server.detach(&first);
    let second = server.adopt().unwrap().0;
    second.expect("\x1b[1;5H\x1b[?2004h");
    second.send("draft");
    second.expect("draft");
    server.detach(&second);
    server.adopt().unwrap().0.expect("\x1b[1;1H\x1b[?2004h");
}

#[test]
fn prompt_marks_are_replayed_at_the_start_of_the_line_before_paste_mode() {
    let (prompt, taken) = ("\x1b[2;1H\x1b]133;A\x07", "\x1b[2;1H\x1b]133;D\x07\x1b[?2004l");
    let continuation = "\x1b[2;1H\x1b]133;A;k=s\x07";
    let cases = [
        ("\x1b]133;C\x07\x1b]133;A\x07;k=s;\x1b]133;B\x07\x1b[?2004h", Some(prompt)),
        ("\x1b]133;P;k=i\x1b\\", Some(prompt)),
        ("\x1b[?2004l\x1b]133;D;0\x07\x1b[?2004h", Some(prompt)),
        ("\x1b]133;A;aid=1;k=s\x07\x1b[?2004h", Some(continuation)),
        ("\x1b]133;P;k=c\x1b\\", Some(continuation)),
        ("\x1b]133;A\x07\x1b[?2004h\x1b[?1;2004l", Some(taken)),
        ("\x1b]133;A\x07\x1b[?2004l\x1b[?2004h", Some(taken)),
        ("\x1b]133;A\x07\x1b]133;C\x07", None),
        ("\x1b]133;A\x07\x1bc", None),
        ("\x1b[?2004h", None),
    ];
    for (marks, expected) in cases {
        let mut server = Server::new();
        // The cursor ends on the second row of a wrapped line.
        std::fs::write(server.path().join("output"), format!("{marks}\x1b[2;1H{}go", "x".repeat(150))).unwrap();
        let mut probe = server.spawn("cat output; read; printf live; read");
        // The second adoption relies on the notes of the first tap, as the second has seen nothing.
        for _ in 0..2 {
            server.detach(&probe);
            probe = server.adopt().unwrap().0;
        }
        probe.send("\n");
        let output = probe.expect("live");
        let before_paste = output.split("\x1b[?2004h").next().unwrap();
        assert_eq!(output.matches("]133;").count(), usize::from(expected.is_some()), "{marks:?}: {output:?}");
        assert!(expected.is_none_or(|replayed| before_paste.contains(replayed)), "{marks:?}: {output:?}");
    }
}

#[test]
fn live_output_follows_the_screen_with_no_gap_or_overlap() {
    let mut server = Server::new();
    let mut probe = server.spawn("echo go; for ((n = 0; ; n++)); do echo \"n$n.\"; ((n % 20)) || sleep 0.001; done");
    let number = regex::Regex::new(r"n(\d+)\.").unwrap();
    for _ in 0..5 {
        server.detach(&probe);
        probe = server.adopt().unwrap().0;
        probe.until(|seen| seen.text().split_once("\x1b)B").is_some_and(|(_, live)| live.len() > 2000));
        let text = probe.seen.lock().text();
        let numbers: Vec<u64> = number.captures_iter(&text).map(|found| found[1].parse().unwrap()).collect();
        assert!(numbers.len() > 100 && numbers.windows(2).all(|pair| pair[0] + 1 == pair[1]));
    }
}

#[test]
fn a_program_that_exited_with_no_host_leaves_its_screen_and_status() {
    let mut server = Server::new();
    let first = server.spawn(&format!("echo go; {}; echo bye; {AWAIT_TMUX}; exit 9", await_file("hostless")));
    server.detach(&first);
    server.touch("hostless");
    eventually(|| server.run(&["display-message", "-p", "#{pane_dead}"]) == "1\n");
    let second = server.adopt().unwrap().0;
    assert_eq!(second.exit().code, Some(9));
    second.expect("bye");
    second.end(LONG);
    assert_eq!(server.tmux.sessions().unwrap(), []);
}

/// tmux misses about one such exit in four, until another of its children ends.
#[test]
fn an_exit_that_tmux_has_missed_is_found_with_its_status() {
    for _ in 0..12 {
        let mut server = Server::new();
        let first = server.spawn(&format!("echo go; {}; exit 9", await_file("untapped")));
        server.detach(&first);
        // So that the tap's script is not that other child.
        server.run(&["pipe-pane"]);
        server.touch("untapped");
        eventually(|| server.run(&["display-message", "-p", "#{pane_dead}"]) == "1\n");
        assert_eq!(server.adopt().unwrap().0.exit().code, Some(9));
    }
}

#[test]
fn a_respawned_pane_is_another_runtime() {
    // The second program outlives the respawn for as long as the test's directory lasts.
    for old in ["read", "trap '' HUP; while [ -e tmux ]; do sleep 0.1; done"] {
        let mut server = Server::new();
        let first = server.spawn(&format!(r"printf '\e[?2004h'; echo go; {old}"));
        server.run(&["respawn-pane", "-k", "/bin/sh", "-c", "echo new; read line; echo \"got [$line]\"; read line"]);
        let _ = first.link(|link| link.write(b"for the old one"));
        first.exit();
        first.end(LONG);
        server.shows("new");
        let (second, renewed, _) = server.adopt().unwrap();
        assert_ne!(renewed.handle.runtime(), held(NAME).handle.runtime());
        second.send("mine\n");
        assert!(!second.expect("got [mine]").contains("?2004h"));
        server.detach(&second);
        assert_eq!(server.adopt().unwrap().1.handle, renewed.handle);
    }
}

/// What an adoption replays of the modes that a program sets with a host, and of those that it sets with none.
fn assert_modes_are_noted(server: &mut Server) {
    let first = server.spawn(&format!(
        r"printf '\e[?2004hgo'; {}; printf '\e[?1004h'; {AWAIT_TMUX}; >drawn; read",
        await_file("hostless")
    ));
    server.detach(&first);
    server.touch("hostless");
    eventually(|| server.path().join("drawn").exists());
    assert!(server.adopt().unwrap().0.expect("?2004h").contains("?1004h"));
}

#[test]
#[ignore = "needs busybox"]
fn the_tap_works_with_busyboxs_tools() {
    let mut server = Server::new();
    server.use_tools(
        "for tool in tr cut awk; do ln -s \"$(command -v busybox)\" $tool && ./$tool --help || exit; done 2>&-",
    );
    assert_modes_are_noted(&mut server);
}

#[test]
fn modes_are_noted_with_a_host_and_without() {
    assert_modes_are_noted(&mut Server::new());
}

/// A session with no host, whose tap has yet to get `behind` and stalls until the files `awaited` exist.
/// Its program has printed `seen` to a host, and prints `live` after a line.
fn with_a_stalled_tap(seen: &str, behind: &str, awaited: &str) -> Server {
    let mut server = Server::new();
    let cut = format!(
        r#"#!/bin/sh
        while [ -e "$0" ] && ! (cd "${{0%/*}}" && ls drawn {awaited} >/dev/null); do sleep 0.05; done
        PATH=${{PATH#*:}} exec cut "$@""#
    );
    std::fs::write(server.path().join("cut"), cut).unwrap();
    server.use_tools("chmod +x cut");
    let first = server.spawn(&format!(
        "printf '{seen}go'; {}; seq 300000; printf '{behind}'; {AWAIT_TMUX}; >drawn; read; echo live; read",
        await_file("hostless")
    ));
    server.detach(&first);
    server.touch("hostless");
    eventually(|| server.path().join("drawn").exists());
    server
}

#[test]
fn modes_are_noted_in_output_that_tmux_still_keeps_for_the_tap() {
    let server = with_a_stalled_tap(r"\e[?1004h", r"\e[?1004l\e[?2004h", "adopting");
    let second = Probe::start(|watcher| {
        let prepare = |_: &Held| {
            server.touch("adopting");
            Ok(())
        };
        server.reactor.adopt_tmux(&server.tmux, &NAME.into(), watcher, prepare).map(|adopted| adopted.link)
    })
    .unwrap();
    second.send("\n");
    let output = second.expect("live");
    assert_eq!((output.contains("?2004h"), output.contains("?1004h")), (true, false));
}

#[test]
fn a_session_whose_tap_stays_behind_is_adopted_with_its_modes_but_no_prompt() {
    // The next tap gets its FIFO only once the wait is over.
    let server = with_a_stalled_tap(r"\e]133;A\a\e[?2004h\e[>1u", "", "tmux/*.fifos/*");
    let second = server.adopt().unwrap().0;
    second.send("\n");
    let output = second.expect("live");
    assert_eq!(["?2004h", "[>1u", "]133;"].map(|sequence| output.contains(sequence)), [true, true, false]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_session_with_a_host_has_one_process_under_the_server_beside_its_program() {
    fn descendants(pid: &str) -> usize {
        let children = std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
        children.split_whitespace().map(|child| 1 + descendants(child)).sum()
    }
    let server = Server::new();
    let _probe = server.spawn("echo go; read");
    eventually(|| descendants(server.run(&["display-message", "-p", "#{pid}"]).trim()) == 2);
}

/// Its leaving would be news for the new client, at which tmux can crash.
#[test]
fn adoption_waits_for_the_last_hosts_client_to_leave_but_not_for_ever() {
    let mut server = Server::new();
    let first = server.spawn("echo go; cat");
    let presence = std::fs::File::open(server.socket().with_extension("client")).unwrap();
    assert!(presence.try_lock().is_err(), "the client does not hold its lock");
    server.detach(&first);
    // Stands in for a client that stays.
    eventually(|| presence.try_lock().is_ok());
    let second = server.adopt().unwrap().0;
    assert_eq!(std::os::unix::fs::MetadataExt::nlink(&presence.metadata().unwrap()), 0, "it was not waited out");
    second.send("adopted");
    second.expect("adopted");
}
