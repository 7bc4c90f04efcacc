//! The program's process: its environment, its exit and its end.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ptyfence::{Event, ExitStatus, Limits, SessionManager, SessionSpec};

use crate::steps::refused;
use crate::support::{PATIENCE, Rig, Transport, eventually};

fn script(source: &str) -> SessionSpec {
    SessionSpec::new("bash").args(["-c", source])
}

fn running(source: &str) -> Rig {
    let mut limits = Limits::default();
    limits.stop_grace = Duration::from_millis(200);
    Rig::running(SessionManager::builder().limits(limits), |agent| script(source).cwd(agent.directory()))
}

/// Presses Enter, for which the script waits, and follows it to its exit.
fn output_and_exit(rig: &Rig) -> (String, ExitStatus) {
    let (mut events, mut output) = (rig.manager.subscribe(&rig.handle).unwrap(), Vec::new());
    rig.write("\r").unwrap();
    loop {
        match events.recv_timeout(PATIENCE).unwrap() {
            Event::Output(bytes) => output.extend_from_slice(&bytes),
            Event::Exited(status) => return (String::from_utf8(output).unwrap(), status),
            _ => {}
        }
    }
}

/// Whether this test is alone in its process. If not, it has been run again alone, with `env` added, and has passed.
fn is_alone_with(env: &[(&str, &str)]) -> bool {
    const ALONE: &str = "PTYFENCE_TEST_ALONE";
    if std::env::var_os(ALONE).is_some() {
        return true;
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", std::thread::current().name().unwrap()]).env(ALONE, "1").envs(env.iter().copied());
    let output = String::from_utf8(again.output().unwrap().stdout).unwrap();
    assert!(output.contains("ok. 1 passed"), "{output}");
    false
}

#[test]
fn all_the_output_comes_and_then_the_exit() {
    let (output, status) = output_and_exit(&running("read; printf 'x%.0s' {1..100000}; exit 3"));
    assert_eq!((output.matches('x').count(), status.code), (100_000, Some(3)));
}

#[test]
fn an_exit_is_reported_while_a_background_child_holds_the_terminal() {
    let rig = running("trap '' HUP; read; while [ -d \"$PWD\" ]; do sleep 0.2; done & exit 4");
    assert_eq!(output_and_exit(&rig).1.code, Some(4));
}

#[cfg(target_os = "linux")]
#[test]
fn stopping_ends_a_program_that_ignores_the_hang_up_and_its_children() {
    let rig = running("trap '' HUP TERM; sleep 120 & echo $! > child; echo started; wait");
    let pid = rig.until(|snapshot| snapshot.screen.contains("started")).pid.unwrap();
    let child = std::fs::read_to_string(rig.agent.directory().join("child")).unwrap();
    assert_eq!(rig.manager.stop(&rig.handle).unwrap().signal, Some(libc::SIGKILL));
    assert!(!Path::new(&format!("/proc/{pid}")).exists(), "it is alive or a zombie");
    // An orphan is init's to reap.
    let stat = || std::fs::read_to_string(format!("/proc/{}/stat", child.trim()));
    eventually("the child is dead", || stat().ok().is_none_or(|stat| stat.contains(") Z ")));
}

#[cfg(target_os = "linux")]
#[test]
fn good_and_failed_spawns_leave_no_descriptor_and_no_thread() {
    if !is_alone_with(&[]) {
        return;
    }
    let counts = || ["fd", "task"].map(|what| std::fs::read_dir(format!("/proc/self/{what}")).unwrap().count());
    let (transport, at_first, manager) = (Transport::chosen(), counts(), SessionManager::new());
    manager.spawn(transport.carry(SessionSpec::new("cat"))).unwrap();
    let with_one_session = counts();
    for _ in 0..200 {
        manager.remove(&manager.spawn(transport.carry(SessionSpec::new("cat"))).unwrap()).unwrap();
        refused(manager.spawn(transport.carry(SessionSpec::new("/no/such/program"))), "SpawnFailed");
    }
    assert_eq!(manager.sessions().len(), 1);
    eventually("nothing has piled up", || counts().iter().zip(with_one_session).all(|(&now, then)| now <= then));
    drop(manager);
    eventually("all is given back", || counts() == at_first);
}

#[test]
fn the_markers_of_the_hosts_own_terminal_or_agent_are_not_inherited() {
    let host = [("CLAUDECODE", "1"), ("TMUX", "host"), ("TMUX_PANE", "%9"), ("TERM", "dumb"), ("KEPT", "yes")];
    if is_alone_with(&host) {
        let (output, _) = output_and_exit(&running("read; echo \"<$CLAUDECODE$TMUX$TMUX_PANE|$TERM|$KEPT>\""));
        assert!(output.contains("<|xterm-256color|yes>"), "{output}");
    }
}

#[test]
fn a_failed_start_is_an_error_and_leaves_no_session() {
    let rig = running("printf '#!/no/such/interpreter\\n' > orphan; chmod +x orphan");
    rig.until(|snapshot| !snapshot.alive);
    for spec in [script("").cwd("/no/such/directory"), SessionSpec::new(rig.agent.directory().join("orphan"))] {
        refused(rig.manager.spawn(rig.transport.carry(spec)), "SpawnFailed");
    }
    assert_eq!(rig.manager.sessions().len(), 1);
}
