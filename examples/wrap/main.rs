//! Runs a program in the person's own terminal, and lets scripts drive it through a socket. See `docs/wrap.md`.

#[cfg(unix)]
#[path = "../options/mod.rs"]
mod options;
#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod requests;
#[cfg(unix)]
mod session;
#[cfg(unix)]
mod socket;
#[cfg(unix)]
mod terminal;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// Runs PROGRAM in this terminal, and serves JSON lines on a socket that only you can open.
#[derive(Parser)]
#[command(name = "wrap")]
struct Options {
    /// Where to make the socket [default: in a new private folder; the path is printed]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Let scripts answer dialogs. A tool of the agent's that finds the socket can then approve its own requests
    #[arg(long)]
    allow_answers: bool,
    /// Let scripts send the agent's own commands, such as `!make`, for which it asks no permission
    #[arg(long)]
    allow_commands: bool,
    /// A built-in profile or a TOML file [default: by the program's name, else `line`]
    #[arg(long, value_name = "NAME|FILE")]
    profile: Option<String>,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    #[cfg(unix)]
    let ended = session::run(&options);
    #[cfg(not(unix))]
    let ended: Result<u8, _> = Err(format!("{} can only be wrapped on Unix", options.command[0].display()));
    ExitCode::from(ended.unwrap_or_else(|error| {
        eprintln!("wrap: {error}");
        2
    }))
}
