use std::io::ErrorKind;

use super::*;

fn attach(server: &Server, flags: &str) -> Arc<Probe> {
    let client = Probe::pty(&server.reactor, &bash(&format!("exec tmux -NS socket attach {flags}"), server.path()));
    client.expect("go");
    client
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
    let (socket, hidden) = (server.path().join("socket"), server.path().join("hidden"));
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
    use rustix::process::{Pid, Signal, kill_process};

    let server = Server::new();
    // In the foreground, so that it is this test's own child.
    let own = Probe::pipes(&server.reactor, &bash("exec tmux -f /dev/null -DS socket", server.path()));
    let pid = own.link(|link| link.pid()).unwrap();
    eventually(|| server.run(&["display-message", "-p", "#{pid}"]).trim() == pid.to_string());
    let probe = server.spawn("echo go; cat");
    let signal = |signal| kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
    signal(Signal::STOP);
    probe.send("late");
    becomes(&probe, Health::Offline);
    let unread = probe.link(|link| link.unread_input());
    signal(Signal::CONT);
    assert_eq!(unread, Some(4));
    probe.expect("late");
    becomes(&probe, Health::Good);
}

#[test]
fn a_server_that_is_gone_is_offline_and_its_link_still_ends() {
    let server = Server::new();
    let probe = server.spawn("echo go; cat");
    server.run(&["kill-server"]);
    probe.until(|seen| seen.link().health() == Health::Offline || seen.exit.is_some());
    probe.end(LONG);
}

#[test]
fn a_session_that_someone_killed_has_exited() {
    let server = Server::new();
    let probe = server.spawn("echo go; cat");
    let name = server.run(&["list-sessions", "-F", "#{session_id}"]);
    let other = server.try_spawn("other", &script("cat")).unwrap();
    server.run(&["kill-session", "-t", name.trim()]);
    probe.exit();
    assert_eq!(other.link(|link| (link.health(), link.exit_status())), (Health::Good, None));
}

#[test]
fn a_screen_that_no_longer_follows_the_pane_is_a_failed_probe() {
    let server = Server::new();
    let probe = server.spawn("echo go; cat");
    server.run(&["pipe-pane"]);
    becomes(&probe, Health::ProbeFailed);
}
