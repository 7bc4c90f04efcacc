//! The programs on the far side of the terminal, the same for the crate and for its peers.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use ptyfence::{Profile, SessionSpec};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

use super::editor::{self, Editor};

#[derive(Clone)]
pub struct Program {
    argv: Vec<String>,
    /// Each is `NAME=value`.
    settings: Vec<String>,
    pub profile: Profile,
    /// What it has drawn last when it waits for input.
    pub prompt: &'static str,
}

impl Program {
    fn new(argv: &[&str], profile: Profile, prompt: &'static str) -> Self {
        Self { argv: argv.iter().map(|&word| word.into()).collect(), settings: Vec::new(), profile, prompt }
    }

    /// Runs `script` in a shell that is not interactive. It starts by drawing a prompt.
    pub fn script(script: &str) -> Self {
        Self::new(&["bash", "-c", script], Profile::builtin("line").unwrap(), "> ")
    }

    /// An interactive bash, with `settings` such as `NAME=value` in its environment.
    pub fn bash(settings: &[&str], options: &[&str]) -> Self {
        let fixed = ["PS1=$ ", "TERM=xterm-256color", "INPUTRC=/dev/null", "HISTFILE="];
        let settings = fixed.iter().chain(settings).map(|&setting| setting.into()).collect();
        Self { settings, ..Self::new(&[&["bash"], options].concat(), Profile::builtin("bash").unwrap(), "$ ") }
    }

    /// The [`Editor`], which appends each line to `log` before it draws, and takes `delay` over each drawing.
    pub fn editor(log: &Path, delay: Duration) -> Self {
        Self::own(&["editor", log.to_str().unwrap(), &delay.as_micros().to_string()])
    }

    /// Prints `start`, then `unit` for ever. It reads nothing.
    pub fn flood(start: &str, unit: &str) -> Self {
        Self::own(&["flood", start, unit])
    }

    fn own(arguments: &[&str]) -> Self {
        let this = std::env::current_exe().unwrap();
        Self::new(&[&[this.to_str().unwrap(), "--be"], arguments].concat(), editor::PROFILE.clone(), "> ")
    }

    pub fn spec(&self) -> SessionSpec {
        let spec = SessionSpec::new(&self.argv[0]).args(&self.argv[1..]).profile(self.profile.clone());
        let settings = self.settings.iter().filter_map(|setting| setting.split_once('='));
        settings.fold(spec, |spec, (name, value)| spec.env(name, value))
    }

    /// The words with which a peer starts it.
    pub fn command(&self) -> Vec<&str> {
        let env = (!self.settings.is_empty()).then_some("env");
        env.into_iter().chain(self.settings.iter().chain(&self.argv).map(String::as_str)).collect()
    }
}

/// Does not return if this process was started as one of the programs.
pub fn be_the_program_if_asked() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // Each ends with an error when its terminal goes.
    let _ = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--be", "editor", log, micros] => edit(log, Duration::from_micros(micros.parse().unwrap())),
        ["--be", "flood", start, unit] => flood(start, unit),
        _ => return,
    };
    std::process::exit(0);
}

fn raw_terminal() -> std::io::Result<File> {
    let terminal = File::options().read(true).write(true).open("/dev/tty")?;
    let mut modes = tcgetattr(&terminal)?;
    modes.make_raw();
    tcsetattr(&terminal, OptionalActions::Now, &modes)?;
    Ok(terminal)
}

fn edit(log: &str, delay: Duration) -> std::io::Result<()> {
    let (mut terminal, mut log) = (raw_terminal()?, File::options().create(true).append(true).open(log)?);
    let (mut editor, mut input) = (Editor::default(), [0; 4096]);
    terminal.write_all(editor::PROMPT.as_bytes())?;
    while let count @ 1.. = terminal.read(&mut input)? {
        let drawn = editor.feed(&input[..count], |line| log.write_all((line + "\n").as_bytes()).unwrap());
        std::thread::sleep(delay);
        terminal.write_all(drawn.as_bytes())?;
    }
    Ok(())
}

fn flood(start: &str, unit: &str) -> std::io::Result<()> {
    let (mut terminal, block) = (raw_terminal()?, unit.repeat(16 * 1024 / unit.len() + 1));
    terminal.write_all(start.as_bytes())?;
    loop {
        terminal.write_all(block.as_bytes())?;
    }
}
