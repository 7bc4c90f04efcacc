//! What a shell's script, and the size of the host, add to the start of a program.

use std::time::{Duration, Instant};

use ptyfence::{SessionManager, SessionSpec};

use crate::kit::PATIENCE;
use crate::table::{Samples, Target, compare, line, unmeasured};

const ROUNDS: usize = 60;
const MOST: Duration = Duration::from_millis(10);

pub fn shells() {
    let (manager, home) = (SessionManager::new(), tempfile::tempdir().unwrap());
    // Without this file zsh asks to be set up, and without this folder fish reads every manual page.
    std::fs::write(home.path().join(".zshrc"), "").unwrap();
    std::fs::create_dir_all(home.path().join(".local/share/fish/generated_completions")).unwrap();
    for shell in ["bash", "zsh", "fish"] {
        let work = format!("Start of {shell}, until it is ready");
        let start = |has_script: bool| {
            let began = Instant::now();
            let session =
                manager.spawn(SessionSpec::new(shell).env("HOME", home.path()).shell_integration(has_script)).ok()?;
            manager.wait_ready(&session, PATIENCE).unwrap();
            let taken = began.elapsed();
            manager.remove(&session).unwrap();
            Some(taken)
        };
        if start(true).is_none() {
            unmeasured(&work, &format!("skipped: needs {shell}"));
            continue;
        }
        let (mut with, mut without) = (Samples::default(), Samples::default());
        for _ in 0..ROUNDS {
            with.push(start(true).unwrap());
            without.push(start(false).unwrap());
        }
        let (with, without) = (with.median(), without.median());
        let later = format!("{:+.1} ms", (with.as_secs_f64() - without.as_secs_f64()) * 1e3);
        let cells = [&format!("{with:.1?}"), "the same with no script", &format!("{without:.1?}"), &later, "+10 ms"];
        line(&work, cells, Some(with <= without + MOST));
    }
}

pub fn in_a_large_host() {
    let manager = SessionManager::new();
    let spawn_some = |samples: &mut Samples| {
        let mut sessions = Vec::new();
        samples.time(20, || sessions.push(manager.spawn(SessionSpec::new("cat")).unwrap()));
        sessions.iter().for_each(|session| assert!(manager.remove(session).is_ok()));
    };
    let (mut large, mut small) = (Samples::default(), Samples::default());
    for _ in 0..8 {
        spawn_some(&mut small);
        let heap = std::hint::black_box(vec![1u8; 1 << 30]);
        spawn_some(&mut large);
        drop(heap);
    }
    compare(
        "`spawn` in a host with a 1 GiB heap",
        large.median(),
        "in a small host",
        small.median(),
        Target::Within(2.0),
    );
}
