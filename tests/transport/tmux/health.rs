use std::io::ErrorKind;
use std::sync::Weak;

use ptyfence::Size;
use ptyfence::screen::InputState;
use rustix::process::{Pid, Signal, kill_process};

use super::*;

fn tmux(server: &Server, arguments: &str) -> Launch {
    let mut launch = bash(&format!(r#"exec tmux -S "$0" {arguments}"#), server.path());
    launch.args.push(server.socket().into());
    launch
}

fn attach(server: &Server, flags: &str) -> Arc<Probe> {
    let client = Probe::pty(&server.reactor, &tmux(server, &format!("-N attach {flags}")));
    client.expect("go");
    client
}

/// Runs the server in the foreground, so that it is this test's own child.
fn start_as_child(server: &Server) -> Arc<Probe> {
    std::fs::create_dir(server.path().join("tmux")).unwrap();
    let own = Probe::pipes(&server.reactor, &tmux(server, "-f /dev/null -D"));
    let pid = own.link(|link| link.pid()).unwrap();
    eventually(|| server.run(&["display-message", "-p", "#{pid}"]).trim() == pid.to_string());
    own
}

fn signal(child: &Probe, signal: Signal) {
    let pid = child.link(|link| link.pid()).filter(|&pid| pid > 1).unwrap();
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

#[test]
fn a_client_that_can_type_unfences_the_session() {
    let mut server = Server::new();
    let probe = server.spawn("echo go; cat");
    assert_eq!(probe.link(|link| link.health()), Health::Good);
    let client = attach(&server, "");
    becomes(&probe, Health::Unfenced);
    client.end(LONG);
    becomes(&probe, Health::Good);

    let _client = attach(&server, "-r");
    probe.send("round trip");
    probe.expect("round trip");
    becomes(&probe, Health::Good);
    let clients = server.run(&["list-clients", "-F", "#{client_tty}"]);
    server.run(&["switch-client", "-r", "-c", clients.trim()]);
    becomes(&probe, Health::Unfenced);

    server.detach(&probe);
    let probe = server.adopt().unwrap().0;
    assert_eq!(probe.link(|link| link.health()), Health::Unfenced);
    server.detach(&probe);
    server.tmux = server.tmux.clone().allow_attached_clients(true);
    assert_eq!(server.adopt().unwrap().0.link(|link| link.health()), Health::Good);
}

#[test]
fn an_unreachable_server_is_offline_until_it_is_back() {
    let server = Server::new();
    let probe = server.spawn("echo go; cat");
    let (socket, hidden) = (server.socket(), server.path().join("hidden"));
    let client = server.run(&["list-clients", "-F", "#{client_name}"]);
    std::fs::rename(&socket, &hidden).unwrap();
    Command::new("tmux").arg("-NS").arg(&hidden).args(["detach-client", "-t", client.trim()]).status().unwrap();
    becomes(&probe, Health::Offline);
    assert_eq!(probe.link(|link| link.write(b"lost")).unwrap_err().kind(), ErrorKind::NotConnected);
    std::fs::rename(&hidden, &socket).unwrap();
    becomes(&probe, Health::Good);
    probe.send("back");
    assert_eq!(probe.expect("back"), "go\r\nback");
}

#[test]
fn a_server_that_owes_an_answer_too_long_is_offline() {
    let server = Server::new();
    let own = start_as_child(&server);
    let probe = server.spawn("echo go; cat");
    signal(&own, Signal::STOP);
    probe.send("late");
    becomes(&probe, Health::Offline);
    let unread = probe.link(|link| link.unread_input());
    signal(&own, Signal::CONT);
    assert_eq!(unread, Some(4));
    probe.expect("late");
    becomes(&probe, Health::Good);
}

#[test]
fn what_a_host_asked_of_a_slow_server_is_done_before_it_leaves() {
    let server = Server::new();
    let own = start_as_child(&server);
    let probe = server.spawn("echo go; cat");
    let (size, seen) = (Size::new(71, 17), InputState { is_at_prompt: true, ..InputState::default() });
    signal(&own, Signal::STOP);
    probe.link(|link| link.resize(size)).unwrap();
    probe.link(|link| link.keep_input_state(seen));
    drop(probe.take());
    signal(&own, Signal::CONT);
    let mut kept = None;
    eventually(|| {
        let adopted = server.reactor.adopt_tmux(&server.tmux, &NAME.into(), Weak::<Probe>::new(), |_| Ok(()));
        kept = adopted.ok().map(|adopted| (adopted.launch.size, adopted.input));
        kept.is_some()
    });
    assert_eq!(kept, Some((size, seen)));
}

#[test]
fn a_server_that_crashes_is_offline_alone_and_its_name_can_be_used_again() {
    let server = Server::new();
    let own = start_as_child(&server);
    let probe = server.spawn("echo go; cat");
    let other = server.try_spawn("other", &script("cat")).unwrap();
    signal(&own, Signal::KILL);
    becomes(&probe, Health::Offline);
    probe.end(LONG);
    assert_eq!(server.tmux.sessions().unwrap(), [held("other").handle]);
    assert!(!server.socket().exists());
    other.send("unharmed");
    other.expect("unharmed");
    assert_eq!(code(server.adopt()), "SessionNotFound");
    server.spawn("echo go; cat");
}

#[test]
fn a_session_that_someone_killed_has_exited() {
    let server = Server::new();
    let probe = server.spawn("echo go; cat");
    let other = server.try_spawn("other", &script("cat")).unwrap();
    server.run(&["kill-session"]);
    probe.exit();
    assert_eq!(other.link(|link| (link.health(), link.exit_status())), (Health::Good, None));
    other.end(LONG);
    probe.end(LONG);
    assert!(server.files().is_empty(), "{:?}", server.files());
}

#[test]
fn a_screen_that_no_longer_follows_the_pane_is_a_failed_probe() {
    let server = Server::new();
    let probe = server.spawn("echo go; cat");
    server.run(&["pipe-pane"]);
    becomes(&probe, Health::ProbeFailed);
}

#[test]
fn a_renamed_session_is_still_followed_and_ends_with_all_else_in_its_server() {
    let mut server = Server::new();
    let first = server.spawn("echo go; cat");
    server.run(&["rename-session", "mine", ";", "new-session", "-d", "cat"]);
    let pid = server.run(&["display-message", "-p", "#{pid}"]).trim().parse().unwrap();
    server.detach(&first);
    let second = server.adopt().unwrap().0;
    second.send("renamed");
    second.expect("renamed");
    assert_eq!(second.link(|link| link.health()), Health::Good);
    assert_eq!(second.end(LONG).signal, Some(libc::SIGHUP));
    eventually(|| !runs(pid));
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_that_takes_no_more_connections_is_offline() {
    let server = Server::new();
    std::fs::create_dir(server.path().join("tmux")).unwrap();
    let listener = std::os::unix::net::UnixListener::bind(server.socket()).unwrap();
    rustix::net::listen(&listener, 0).unwrap();
    let _waiting = std::os::unix::net::UnixStream::connect(server.socket()).unwrap();
    let (tmux, (sender, receiver)) = (server.tmux.clone(), std::sync::mpsc::channel());
    std::thread::spawn(move || sender.send(code(tmux.sessions())));
    assert_eq!(receiver.recv_timeout(PATIENCE), Ok("Offline"));
}
