//! A typist and a bot share one bash: first the bot writes, sleeps and presses Enter, then it uses `submit_guarded`.
//!
//! What is printed is bash's own history. It runs with no `PATH`, so a merged line can start no program.

use std::error::Error;
use std::thread::{self, sleep};
use std::time::Duration;

use ptyfence::{Key, SessionHandle, SessionManager, SessionSpec};

const TYPED: [&str; 4] = ["echo alice one", "echo alice two", "echo alice three", "echo alice four"];
const AUTOMATED: [&str; 4] = ["echo BOT 1", "echo BOT 2", "echo BOT 3", "echo BOT 4"];
const PATIENCE: Duration = Duration::from_secs(30);

type Bot = fn(&SessionManager, &SessionHandle, &str) -> ptyfence::Result<()>;

fn write_sleep_enter(manager: &SessionManager, shell: &SessionHandle, command: &str) -> ptyfence::Result<()> {
    manager.write(shell, command)?;
    sleep(Duration::from_millis(150));
    manager.write(shell, Key::Enter)
}

fn guarded(manager: &SessionManager, shell: &SessionHandle, command: &str) -> ptyfence::Result<()> {
    loop {
        match manager.submit_guarded(shell, command) {
            // The typist came first, and nothing was submitted. Try again when the line is free.
            Err(error) if error.is_retryable() => manager.wait_ready(shell, PATIENCE)?,
            result => return result.map(drop),
        };
    }
}

fn typist(manager: &SessionManager, shell: &SessionHandle) -> ptyfence::Result<()> {
    for line in TYPED {
        for key in line.chars().map(Key::Char).chain([Key::Enter]) {
            manager.write(shell, key)?;
            sleep(Duration::from_millis(20));
        }
        sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// The lines that a fresh shell received from the typist and `bot`.
fn race(bot: Bot) -> Result<String, Box<dyn Error>> {
    let directory = tempfile::tempdir()?;
    let manager = SessionManager::new();
    std::fs::write(directory.path().join("rc"), "PATH= HISTFILE=history HISTSIZE=99 HISTCONTROL= HISTIGNORE=history*")?;
    let shell = manager.spawn(SessionSpec::new("bash").args(["--rcfile", "rc"]).cwd(directory.path()))?;
    manager.wait_ready(&shell, PATIENCE)?;

    thread::scope(|scope| {
        let typing = scope.spawn(|| typist(&manager, &shell));
        for command in AUTOMATED {
            sleep(Duration::from_millis(230));
            bot(&manager, &shell, command)?;
        }
        typing.join().expect("the typist does not panic")
    })?;

    manager.wait_ready(&shell, PATIENCE)?;
    let receipt = manager.submit_guarded(&shell, "history -w")?;
    manager.wait_turn(&shell, receipt.turn, PATIENCE)?;
    Ok(std::fs::read_to_string(directory.path().join("history"))?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let sent = [TYPED, AUTOMATED].concat();
    println!("Alice types {} commands while a bot sends {} to the same bash.", TYPED.len(), AUTOMATED.len());
    for (way, bot) in [("write, sleep, Enter", write_sleep_enter as Bot), ("submit_guarded", guarded)] {
        println!("\nWith {way}, bash received:");
        let received = race(bot)?;
        for line in received.lines() {
            println!("  {:8}{line}", if sent.contains(&line) { "ok" } else { "MERGED" });
        }
        let whole = sent.iter().filter(|&&command| received.lines().any(|line| line == command)).count();
        println!("  {whole} of {} commands arrived whole", sent.len());
    }
    Ok(())
}
