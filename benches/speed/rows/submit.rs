//! Guarded submissions to programs that answer at once.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use expectrl::Expect;
use ptyfence::{Delivery, SessionManager, Submission};

use super::{bash, ready, run_turn};
use crate::kit::bare::Bare;
use crate::kit::program::Program;
use crate::kit::tmux::Tmux;
use crate::kit::{PATIENCE, paste};
use crate::recorded::{Move, moves};
use crate::table::{Samples, Target, compare, interleave, unmeasured};

const TEXT: &str = "true with some words";

pub fn to_bash() {
    const WORK: &str = "`submit_guarded` to bash, until the next prompt";
    let (manager, bash) = (SessionManager::new(), bash());
    let (session, pasted, script) = (ready(&manager, &bash), paste(TEXT), tempfile::NamedTempFile::new().unwrap());
    let mut guarded = || run_turn(&manager, &session, TEXT);
    let bare_turn = |program: &Program| {
        let (mut bare, pasted, prompt) = (Bare::start(program), &pasted, program.prompt);
        move || {
            bare.send(pasted);
            bare.read_until(TEXT);
            bare.send("\r");
            bare.read_until(prompt);
        }
    };
    // With `--rcfile`, bash first reads the system's own file, which may set another prompt.
    let marks = bash.profile.integration().script(Path::new(""), 1).1;
    std::fs::write(&script, format!("PS1='{}'\n{marks}", bash.prompt)).unwrap();
    let scripted = Program::bash(
        &["PTYFENCE_WAY=rcfile", "PTYFENCE_TAKEN=/dev/null"],
        &["--rcfile", script.path().to_str().unwrap()],
    );
    let (mut floor, mut scripted_floor) = (bare_turn(&bash), bare_turn(&scripted));
    let mut command = Command::new(bash.command()[0]);
    command.args(&bash.command()[1..]);
    let mut expecting = expectrl::Session::spawn(command).unwrap();
    expecting.expect(bash.prompt).unwrap();
    let mut expect = || {
        expecting.send_line(TEXT).unwrap();
        expecting.expect(bash.prompt).unwrap();
    };
    let plain = manager.spawn(bash.spec().shell_integration(false)).unwrap();
    manager.wait_ready(&plain, PATIENCE).unwrap();
    let mut unscripted = || run_turn(&manager, &plain, TEXT);
    let [mut ours, mut unscripted, mut floor, mut scripted_floor, mut expect] =
        interleave(150, 100, [&mut guarded, &mut unscripted, &mut floor, &mut scripted_floor, &mut expect]);
    compare(WORK, ours.median(), "bare PTY: paste, echo, Enter, prompt", floor.median(), Target::Within(1.25));
    compare(WORK, ours.median(), "bare PTY whose bash has the script too", scripted_floor.median(), Target::None);
    compare("The same with no script", unscripted.median(), "bare PTY", floor.median(), Target::None);
    compare(WORK, ours.median(), "`expectrl`: line, prompt; no proof", expect.median(), Target::None);

    let Some(tmux) = Tmux::start() else { return unmeasured(WORK, "skipped: needs tmux") };
    let pane = tmux.spawn(&bash);
    let mut send_keys = || {
        tmux.run(&["send-keys", "-t", &pane, "-l", TEXT]).unwrap();
        tmux.capture_until(&pane, TEXT);
        tmux.run(&["send-keys", "-t", &pane, "Enter"]).unwrap();
        tmux.capture_until(&pane, bash.prompt.trim_end());
    };
    let [mut ours, mut tmux] = interleave(15, 40, [&mut guarded, &mut send_keys]);
    compare(WORK, ours.median(), "tmux `send-keys`, `capture-pane`", tmux.median(), Target::Quicker(25.0));
}

/// Ctrl-F, which leaves an empty line as it is.
const HELD_KEY: &str = "\x06";

/// From each text to the key after it, which is the longest that the text could have held any key.
fn holds(recording: &Path) -> Samples {
    let (mut samples, mut pasted) = (Samples::default(), Duration::ZERO);
    for (at, made) in moves(recording) {
        match made {
            Move::Input(input) if input == HELD_KEY => samples.push(at - pasted),
            Move::Input(input) if input.contains(TEXT) => pasted = at,
            _ => {}
        }
    }
    samples
}

pub fn held_key() {
    const ROUNDS: usize = 100;
    /// Lets the key settle. The peer gets it too, as a machine that has rested is slower to wake.
    const REST: Duration = Duration::from_millis(70);
    let slow = Program::editor(Path::new("/dev/null"), Duration::from_millis(10));
    for (name, program, clear) in [("bash", bash(), "\x05\x15"), ("a program that draws in 10 ms", slow, "\x15")] {
        let (manager, folder) = (SessionManager::new(), tempfile::tempdir().unwrap());
        let recording = folder.path().join("recording");
        let (session, mut bare) = (manager.spawn(program.spec().record(&recording)).unwrap(), Bare::start(&program));
        let mut peer = Samples::default();
        for _ in 0..ROUNDS {
            std::thread::sleep(REST);
            manager.wait_ready(&session, PATIENCE).unwrap();
            let (typist, target, mut leased) = (manager.clone(), session.clone(), false);
            // Its second call comes just before Enter.
            let submission = Submission::new(TEXT).can_write(move || {
                !std::mem::replace(&mut leased, true) || typist.begin_write(&target, HELD_KEY).is_ok()
            });
            let error = manager.submit_guarded(&session, submission).unwrap_err();
            assert_eq!((error.code(), error.delivery()), ("Preempted", Delivery::Withdrawn));
            std::thread::sleep(REST);
            peer.time(1, || {
                bare.send(&paste(TEXT));
                bare.read_until(TEXT);
                bare.send(clear);
                bare.read_until("\x1b[K");
            });
        }
        manager.shutdown().unwrap();
        let (mut ours, work) = (holds(&recording), format!("Key held by a lease, {name}"));
        assert_eq!(ours.len(), ROUNDS);
        compare(&work, ours.median(), "bare PTY: draw the text, clear it", peer.median(), Target::Within(1.5));
    }
}

pub fn prompt_size() {
    let manager = SessionManager::new();
    let editor = Program::editor(Path::new("/dev/null"), Duration::ZERO);
    let turn = |bytes: usize| {
        let (manager, session) = (&manager, ready(&manager, &editor));
        let text: String = (0..bytes / 10).map(|number| format!(" w{number:08}")).collect();
        move || run_turn(manager, &session, &text)
    };
    let sizes = interleave(20, 3, [&mut turn(1_000), &mut turn(10_000), &mut turn(100_000), &mut turn(1_000_000)]);
    let (times, names) = (sizes.map(|mut samples| samples.median()), ["1 kB", "10 kB", "100 kB", "1 MB"]);
    for size in 1..times.len() {
        let (work, beside) = (format!("A prompt of {}", names[size]), format!("one of {}", names[size - 1]));
        compare(&work, times[size], &beside, times[size - 1], Target::Within(12.0));
    }
}
