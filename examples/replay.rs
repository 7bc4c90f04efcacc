//! Plays a recording through a profile, and prints each change in what the profile reads.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use ptyfence::{Moment, Profile, Recording};

/// Shows what a profile reads in a recorded session.
#[derive(Parser)]
struct Args {
    /// A built-in profile's name, or a TOML file.
    #[arg(long, value_name = "NAME|FILE")]
    profile: String,
    /// Print the screen with each change.
    #[arg(long)]
    screens: bool,
    recording: PathBuf,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let profile =
        if args.profile.contains(['/', '.']) { Profile::load(&args.profile) } else { Profile::builtin(&args.profile) };
    match profile.and_then(|profile| Ok((profile, Recording::load(&args.recording)?))) {
        Ok((profile, recording)) => match print(recording.replay(&profile), args.screens) {
            Ok(()) => ExitCode::SUCCESS,
            Err(_) => ExitCode::FAILURE,
        },
        Err(error) => {
            eprintln!("replay: {error}");
            ExitCode::from(2)
        }
    }
}

fn print(moments: impl Iterator<Item = Moment>, screens: bool) -> io::Result<()> {
    let (mut out, mut last) = (io::stdout().lock(), String::new());
    for moment in moments {
        let line = describe(&moment);
        if line != last {
            writeln!(out, "{:9.3}  {line}", moment.at.as_secs_f64())?;
            for row in moment.screen.trim_end().lines().filter(|_| screens) {
                writeln!(out, "{:9}  | {row}", "")?;
            }
        }
        last = line;
    }
    Ok(())
}

fn describe(moment: &Moment) -> String {
    let mut line = moment.state.to_string();
    if let Some(reason) = moment.reason {
        line += &format!(" ({reason:?})");
    }
    if moment.ready {
        line += ", ready";
    } else if let Some(composer) = &moment.composer {
        line += &format!(", composer {:?}", **composer);
    }
    if let Some(question) = &moment.question {
        line += &format!(", asks {:?} {:?}", **question, *moment.options);
    }
    line
}
