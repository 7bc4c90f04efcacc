//! Turns a [`Launch`] into tmux commands.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{Access, access};

use super::control::quote;
use crate::transport::Launch;
use crate::transport::unix::exec;

/// How the command of a pane that was started here begins.
pub const PREFIX: &str = "/usr/bin/env -u TMUX";

/// What tmux sets over the session's environment.
const OVERWRITTEN: [&str; 9] =
    ["TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLORTERM", "SHELL", "PWD", "PATH"];

/// Finds what would fail the start, which tmux would report only as an exit.
pub fn check(launch: &Launch) -> io::Result<()> {
    launch.check_cwd()?;
    let names_and_values = launch.env.iter().flat_map(|(name, value)| [name, value]);
    if launch.args.iter().chain(names_and_values).any(|word| word.as_bytes().contains(&0)) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "an argument or variable holds a NUL"));
    }
    let mut candidates = exec::candidates(launch).into_iter().map(|file| launch.cwd.join(file));
    let program = candidates.find(|file| is_executable(file)).ok_or(rustix::io::Errno::NOENT)?;
    let mut head = Vec::new();
    // A program need not be readable.
    let _ = File::open(program).and_then(|file| file.take(256).read_to_end(&mut head));
    let interpreter =
        head.strip_prefix(b"#!").and_then(|line| line.trim_ascii_start().split(|b| b" \t\n".contains(b)).next());
    match interpreter {
        Some(path) if !is_executable(&launch.cwd.join(OsStr::from_bytes(path))) => {
            Err(io::Error::new(io::ErrorKind::NotFound, "its interpreter is missing"))
        }
        _ => Ok(()),
    }
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

/// The commands that ready the placeholder's pane. Variables go this way to stay out of the process list.
pub fn prepare(pane: &str, launch: &Launch) -> io::Result<String> {
    let cwd = std::path::absolute(&launch.cwd)?;
    let mut commands = vec![
        // The server's log of commands would hold the input.
        "set-option -s message-limit 0".into(),
        format!("set-option -t {pane} status off"),
        format!("set-option -w -t {pane} automatic-rename off"),
        format!("set-option -w -t {pane} remain-on-exit-format ''"),
        // Without colours of its own, tmux leaves a query for them unanswered.
        format!("set-option -w -t {pane} window-style 'fg=#ffffff,bg=#000000'"),
        format!("select-pane -t {pane} -T ''"),
        format!("resize-window -t {pane} -x {} -y {}", launch.size.cols, launch.size.rows),
        format!("set-option -p -t {pane} @ptyfence-cwd {}", quote(cwd.as_os_str().as_bytes())),
    ];
    for (name, value) in &launch.env {
        commands.push(format!("set-environment -t {pane} -- {} {}", quote(name.as_bytes()), quote(value.as_bytes())));
    }
    // Each command has its own line: tmux's parser takes quadratic time over a long one.
    Ok(commands.join("\n"))
}

/// The commands that replace the placeholder with the program.
pub fn respawn(pane: &str, launch: &Launch) -> String {
    // `remain-on-exit` is set only now, so that a placeholder left by a crash takes its server with it.
    let mut words = vec![format!("set-option -w -t {pane} remain-on-exit on ;")];
    words.push(format!("respawn-pane -k -t {pane} -c '#{{@ptyfence-cwd}}' -- {PREFIX}"));
    words.extend(OVERWRITTEN[1..].iter().map(|name| format!("-u {name}")));
    words.push("--".into());
    for name in OVERWRITTEN {
        words.extend(launch.variable(name).map(|value| quote([name.as_bytes(), b"=", value.as_bytes()].concat())));
    }
    if launch.program.as_bytes().contains(&b'=') {
        // `env` would take a program name with `=` in it for a variable.
        words.push(r#"/bin/sh -c 'exec "$0" "$@"'"#.into());
    }
    words.extend([&launch.program].into_iter().chain(&launch.args).map(|word| quote(word.as_bytes())));
    words.join(" ")
}
