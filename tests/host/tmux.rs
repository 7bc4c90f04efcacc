//! Sessions that tmux holds, from one manager to the next.

use std::path::{Path, PathBuf};
use std::process::Command;

use ptyfence::*;
use tempfile::TempDir;

use crate::common::*;
use crate::shell::*;

pub fn tmux_in(directory: &Path) -> Tmux {
    Tmux::new(directory.join("tmux"))
}

/// The tmux server of the session `shell`, in a directory of the test's own.
pub struct Server(PathBuf);

impl Server {
    pub fn new(directory: &Path) -> Self {
        Command::new("tmux").arg("-V").output().expect("these tests need tmux");
        Self(directory.into())
    }

    pub fn adopt(&self, manager: &SessionManager) -> SessionHandle {
        manager.adopt(&tmux_in(&self.0), &"shell".into()).unwrap()
    }

    fn start(&self, manager: &SessionManager) -> SessionHandle {
        start(manager, bash(&self.0).held_by(tmux_in(&self.0)))
    }

    fn socket(&self) -> PathBuf {
        tmux_in(&self.0).socket(&"shell".into())
    }

    fn client(&self) -> SessionSpec {
        SessionSpec::new("tmux").arg("-NS").arg(self.socket()).arg("attach")
    }

    /// As a person at another terminal.
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = Command::new("tmux").arg("-uNS").arg(self.socket()).args(arguments).output().unwrap();
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        crate::support::end_servers(&self.0.join("tmux"));
    }
}

fn setup() -> (TempDir, Server, SessionManager, SessionHandle) {
    let directory = TempDir::new().unwrap();
    let (server, manager) = (Server::new(directory.path()), SessionManager::new());
    let shell = server.start(&manager);
    (directory, server, manager, shell)
}

fn run_turn(manager: &SessionManager, shell: &SessionHandle, text: &str) -> String {
    let receipt = manager.submit_guarded(shell, Submission::new(text).when_busy(WhenBusy::Wait)).unwrap();
    manager.wait_turn(shell, receipt.turn, PATIENCE).unwrap().reply.text.into_inner()
}

#[test]
fn the_next_host_adopts_the_runtime_and_its_screen_but_no_fence() {
    let (directory, server, first, shell) = setup();
    let fence = first.snapshot(&shell).unwrap().fence;
    let second = SessionManager::new();
    assert_eq!(code(second.adopt(&tmux_in(directory.path()), shell.session())), "SessionOwned");
    assert_eq!(code(second.adopt(&tmux_in(directory.path()), &"other".into())), "SessionNotFound");
    assert!(second.sessions().is_empty());
    run_turn(&first, &shell, "kept=42; echo from before");
    drop(first);

    assert_eq!(tmux_in(directory.path()).sessions().unwrap(), std::slice::from_ref(&shell));
    assert_eq!(server.adopt(&second), shell);
    let snapshot = second.wait_ready(&shell, PATIENCE).unwrap();
    assert!(snapshot.screen.contains("\nfrom before\n"));
    assert_eq!(snapshot.fence.epoch(), fence.epoch(), "only the adoption can void the fence");
    assert_eq!(code(second.write(&shell, Input::new("x").fence(fence))), "StaleFence");
    assert_eq!(code(second.submit_guarded(&shell, Submission::new("true").fence(fence))), "StaleFence");
    assert_eq!(run_turn(&second, &shell, "echo $kept"), "42");
}

#[test]
fn widths_are_the_same_before_and_after_an_adoption() {
    let (_directory, server, first, shell) = setup();
    // By cluster, the flag is one character, and overwriting half of it blanks the rest.
    let overdraw = r"printf '\033[?2027h<\360\237\207\257\360\237\207\265\bx>\n'";
    assert_eq!(run_turn(&first, &shell, overdraw), "<🇯x>");
    drop(first);
    let second = SessionManager::new();
    server.adopt(&second);
    assert_eq!(run_turn(&second, &shell, overdraw), "<🇯x>");
}

#[test]
fn the_next_host_sees_a_running_turn_finish() {
    let (directory, server, first, shell) = setup();
    first.submit_guarded(&shell, "until [ -e go ]; do sleep 0.05; done; echo finished").unwrap();
    drop(first);
    let second = SessionManager::new();
    server.adopt(&second);
    assert!(!second.snapshot(&shell).unwrap().ready);
    assert!(second.submit_guarded(&shell, logs("early")).is_err());
    std::fs::write(directory.path().join("go"), "").unwrap();
    assert!(second.wait_ready(&shell, PATIENCE).unwrap().screen.contains("\nfinished\n"));
    run_turn(&second, &shell, &logs("next"));
    assert_eq!(log(directory.path()), ["next"]);
}

#[test]
fn the_next_host_can_stop_a_command_that_prints_faster_than_it_reads() {
    let (directory, server, first, shell) = setup();
    first.submit_guarded(&shell, "sh -c 'trap \">stopped\" INT; (>started; exec yes)'").unwrap();
    eventually("the flood has started", || directory.path().join("started").exists());
    drop(first);
    let second = SessionManager::new();
    server.adopt(&second);
    second.write(&shell, Key::Ctrl('c')).unwrap();
    eventually("the command has had the signal", || directory.path().join("stopped").exists());
}

#[test]
fn a_clean_shutdown_withdraws_staged_text() {
    let (directory, server, first, shell) = setup();
    let staged = first.stage(&shell, logs("staged")).unwrap();
    drop(first);
    let second = SessionManager::new();
    server.adopt(&second);
    second.wait_ready(&shell, PATIENCE).unwrap();
    assert_eq!(code(second.submit_staged(&shell, &staged)), "StageNotFound");
    run_turn(&second, &shell, &logs("next"));
    assert_eq!(log(directory.path()), ["next"]);
}

#[test]
fn text_found_in_the_composer_is_isolated_until_it_is_left_to_a_person() {
    let (directory, server, first, shell) = setup();
    first.write(&shell, logs("draft")).unwrap();
    eventually("the draft is drawn", || server.run(&["capture-pane", "-p"]).contains(">>log"));
    drop(first);
    let second = SessionManager::new();
    server.adopt(&second);
    assert_eq!(code(second.write(&shell, Key::Enter)), "InputIsolationRequired");
    assert!(causes(&second).contains(&Cause::Isolated));
    second.release_isolation(&shell).unwrap();
    second.write(&shell, Key::Enter).unwrap();
    eventually("the draft has run", || log(directory.path()) == ["draft"]);
}

#[test]
fn a_respawned_pane_is_a_new_runtime() {
    let (directory, server, first, old) = setup();
    let restarted = first.restart(&old).unwrap();
    assert_ne!(restarted.runtime(), old.runtime());
    first.wait_ready(&restarted, PATIENCE).unwrap();

    server.run(&["respawn-pane", "-k", "cat >>log"]);
    eventually("the old runtime has ended", || !first.snapshot(&restarted).unwrap().alive);
    assert_eq!(code(first.write(&restarted, "late\r")), "Exited");
    drop(first);

    let second = SessionManager::new();
    let new = server.adopt(&second);
    assert!(![old.runtime(), restarted.runtime()].contains(&new.runtime()));
    assert_eq!(code(second.write(&restarted, "later\r")), "StaleRuntime");
    second.write(&new, "new\r").unwrap();
    eventually("the line is logged", || !log(directory.path()).is_empty());
    assert_eq!(log(directory.path()), ["new"]);
}

#[test]
fn a_holder_out_of_reach_reads_offline_and_a_failed_probe_unknown() {
    let (directory, server, manager, shell) = setup();
    let mut events = manager.subscribe(&shell).unwrap();
    let (socket, hidden) = (server.socket(), directory.path().join("hidden"));
    let client = server.run(&["list-clients", "-F", "#{client_name}"]);
    std::fs::rename(&socket, &hidden).unwrap();
    Command::new("tmux").arg("-NS").arg(&hidden).args(["detach-client", "-t", &client]).status().unwrap();
    until_state(&mut events, RunState::Offline);
    let (snapshot, is_issue) = (manager.snapshot(&shell).unwrap(), causes(&manager).contains(&Cause::Offline));
    let refusals = [code(manager.write(&shell, "lost")), code(manager.submit_guarded(&shell, logs("lost")))];
    std::fs::rename(&hidden, &socket).unwrap();
    assert!(is_issue && !snapshot.connected && !snapshot.ready);
    assert_eq!(refusals, ["Offline"; 2]);

    until_state(&mut events, RunState::Idle);
    run_turn(&manager, &shell, &logs("back"));
    assert_eq!(log(directory.path()), ["back"]);

    server.run(&["pipe-pane"]);
    until_state(&mut events, RunState::Unknown);
    assert_eq!(code(manager.submit_guarded(&shell, logs("blind"))), "NotReady");
}

#[test]
fn a_client_that_can_type_keeps_automation_out_unless_the_host_opts_in() {
    let (directory, server, first, shell) = setup();
    let person = SessionManager::new();
    let attach = |flags: &[&str]| {
        let client = person.spawn(server.client().args(flags)).unwrap();
        eventually("the client is attached", || server.run(&["list-clients"]).lines().count() == 2);
        client
    };
    let client = attach(&["-r"]);
    run_turn(&first, &shell, &logs("watched"));
    person.stop(&client).unwrap();
    eventually("the client has gone", || server.run(&["list-clients"]).lines().count() == 1);

    attach(&[]);
    eventually("the client is noticed", || causes(&first).contains(&Cause::UnfencedClient));
    assert_eq!(code(first.submit_guarded(&shell, logs("refused"))), "UnfencedClient");
    drop(first);

    let second = SessionManager::new();
    second.adopt(&tmux_in(directory.path()).allow_attached_clients(true), shell.session()).unwrap();
    run_turn(&second, &shell, &logs("allowed"));
    assert_eq!(log(directory.path()), ["watched", "allowed"]);
}

#[test]
fn read_only_clients_that_come_and_go_fail_no_submission() {
    let (directory, server, manager, shell) = setup();
    let mut sent = Vec::new();
    std::thread::scope(|scope| {
        let watchers = scope.spawn(|| {
            let person = SessionManager::new();
            for _ in 0..10 {
                let client = person.spawn(server.client().arg("-r")).unwrap();
                eventually("the client is attached", || server.run(&["list-clients"]).lines().count() == 2);
                person.stop(&client).unwrap();
                eventually("the client has gone", || server.run(&["list-clients"]).lines().count() == 1);
            }
        });
        while !watchers.is_finished() {
            sent.push(sent.len().to_string());
            run_turn(&manager, &shell, &logs(&sent[sent.len() - 1]));
        }
    });
    assert_eq!(log(directory.path()), sent);
}

#[test]
fn the_next_host_does_not_take_a_frame_that_the_last_one_wrote() {
    let (directory, server, first, shell) = setup();
    let frame = |from: &Attachment, number, word| Input::new(logs(word) + "\r").sequenced(&from.connection, number);
    first.write(&shell, frame(&first.attach(&shell, "tab").unwrap(), 0, "once")).unwrap();
    eventually("the frame has run", || !log(directory.path()).is_empty());
    drop(first);

    // The acknowledgement went with the host.
    let second = SessionManager::new();
    second.wait_ready(&server.adopt(&second), PATIENCE).unwrap();
    let tab = second.attach(&shell, "tab").unwrap();
    assert_eq!((tab.next_sequence, code(second.write(&shell, frame(&tab, 0, "once")))), (None, "CursorEvicted"));
    second.skip_to(&tab.connection, 1).unwrap();
    second.write(&shell, frame(&tab, 1, "next")).unwrap();
    eventually("the next frame has run", || log(directory.path()).len() > 1);
    assert_eq!(log(directory.path()), ["once", "next"]);
    assert_eq!(second.attach(&shell, "tab").unwrap().next_sequence, Some(2));
}

#[cfg(target_os = "linux")]
#[test]
fn the_next_host_does_not_take_the_prompt_of_a_shells_child_for_the_shells() {
    let (directory, server, first, shell) = setup();
    first.submit_guarded(&shell, "PS1='child$ ' bash --norc").unwrap();
    eventually("the child prompts", || first.snapshot(&shell).unwrap().screen.trim_end().ends_with("\nchild$"));
    drop(first);

    let second = SessionManager::new();
    server.adopt(&second);
    assert_eq!(code(second.wait_ready(&shell, A_WHILE * 3)), "TimedOut");
    second.write(&shell, "exit\r").unwrap();
    second.wait_ready(&shell, PATIENCE).unwrap();
    run_turn(&second, &shell, &logs("next"));
    assert_eq!(log(directory.path()), ["next"]);
}

#[test]
fn keys_that_were_typed_ahead_of_a_prompt_are_a_draft_to_the_next_host() {
    let directory = TempDir::new().unwrap();
    let (server, first) = (Server::new(directory.path()), SessionManager::new());
    let script = "while read -p 'db> ' line; do echo \"$line\" >>log; until [ -e go ]; do sleep 0.02; done; echo; done";
    let profile = Profile::builtin("line").unwrap().with_prompt("^db> ").unwrap();
    let spec = SessionSpec::new("bash").args(["-c", script]).name("shell").cwd(directory.path()).profile(profile);
    let program = start(&first, spec.held_by(tmux_in(directory.path())));
    let turn = first.submit_guarded(&program, "one").unwrap().turn;
    first.write(&program, "draft ").unwrap();
    eventually("the keys are echoed", || server.run(&["capture-pane", "-p"]).contains("draft"));
    std::fs::write(directory.path().join("go"), "").unwrap();
    first.wait_turn(&program, turn, PATIENCE).unwrap();
    drop(first);

    let second = SessionManager::new();
    server.adopt(&second);
    assert_eq!(code(second.submit_guarded(&program, "two")), "InputIsolationRequired");
    second.clear_composer(&program, second.snapshot(&program).unwrap().fence).unwrap();
    run_turn(&second, &program, "three");
    assert_eq!(log(directory.path()), ["one", "three"]);
}
