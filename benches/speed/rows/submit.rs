//! Guarded submissions to programs that answer at once.

use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use expectrl::Expect;
use ptyfence::{Delivery, SessionManager, Submission};

use super::{bash, ready, run_turn};
use crate::kit::bare::Bare;
use crate::kit::program::Program;
use crate::kit::tmux::Tmux;
use crate::kit::{PATIENCE, paste};
use crate::table::{Samples, Target, compare, interleave, unmeasured};

const TEXT: &str = "true with some words";

pub fn to_bash() {
    const WORK: &str = "`submit_guarded` to bash, until the next prompt";
    let (manager, bash) = (SessionManager::new(), bash());
    let (session, mut bare, pasted) = (ready(&manager, &bash), Bare::start(&bash), paste(TEXT));
    let mut guarded = || run_turn(&manager, &session, TEXT);
    let mut floor = || {
        bare.send(&pasted);
        bare.read_until(TEXT);
        bare.send("\r");
        bare.read_until(bash.prompt);
    };
    let mut command = Command::new(&bash.argv[0]);
    command.args(&bash.argv[1..]);
    let mut expecting = expectrl::Session::spawn(command).unwrap();
    expecting.expect(bash.prompt).unwrap();
    let mut expect = || {
        expecting.send_line(TEXT).unwrap();
        expecting.expect(bash.prompt).unwrap();
    };
    let [mut ours, mut floor, mut expect] = interleave(150, 100, [&mut guarded, &mut floor, &mut expect]);
    compare(WORK, ours.median(), "bare PTY: paste, echo, Enter, prompt", floor.median(), Target::Within(2.0));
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

/// Timed from the start of the submission, which is the longest that any key can be held by it.
pub fn held_key() {
    const END_OF_LINE: &str = "\x05";
    let manager = SessionManager::new();
    let slow = Program::editor(Path::new("/dev/null"), Duration::from_millis(10));
    for (name, program, clear) in [("bash", bash(), "\x05\x15"), ("a program that draws in 10 ms", slow, "\x15")] {
        let (session, mut bare) = (ready(&manager, &program), Bare::start(&program));
        let (mut ours, mut peer) = (Samples::default(), Samples::default());
        for _ in 0..100 {
            let (typist, target, (sender, tickets)) = (manager.clone(), session.clone(), mpsc::channel());
            let mut leased = false;
            // Its second call comes just before Enter.
            let mut submission = Some(Submission::new(TEXT).can_write(move || {
                if std::mem::replace(&mut leased, true) {
                    sender.send(typist.begin_write(&target, END_OF_LINE).unwrap()).unwrap();
                }
                true
            }));
            ours.time(1, || {
                let error = manager.submit_guarded(&session, submission.take().unwrap()).unwrap_err();
                assert_eq!(error.delivery(), Delivery::Withdrawn);
                tickets.recv().unwrap().wait().unwrap();
            });
            let settling = std::time::Instant::now();
            manager.wait_ready(&session, PATIENCE).unwrap();
            let pause = settling.elapsed();
            peer.time(1, || {
                bare.send(&paste(TEXT));
                bare.read_until(TEXT);
                bare.send(clear);
                bare.read_until("\x1b[K");
            });
            // Both start from a machine that has rested as long.
            std::thread::sleep(pause);
        }
        let work = format!("Key held by a lease, {name}");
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
