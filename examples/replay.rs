//! Plays a recording through a profile, and prints each change in what the profile reads, and why.

mod options;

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
    /// Print every frame, and not only those that read differently.
    #[arg(long)]
    all: bool,
    recording: PathBuf,
}

fn main() -> ExitCode {
    let args = Args::parse();
    match options::profile(&args.profile).and_then(|profile| Ok((profile, Recording::load(&args.recording)?))) {
        Ok((profile, recording)) => match print(&profile, &recording, &args) {
            Ok(()) => ExitCode::SUCCESS,
            Err(_) => ExitCode::FAILURE,
        },
        Err(error) => {
            eprintln!("replay: {error}");
            ExitCode::from(2)
        }
    }
}

fn print(profile: &Profile, recording: &Recording, args: &Args) -> io::Result<()> {
    profile.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    let (mut out, mut last) = (io::stdout().lock(), None);
    let mut moments = recording.replay(profile).peekable();
    while let Some(moment) = moments.next() {
        let why = &moment.explanation;
        let reading = (describe(&moment), why.to_string(), why.report, describe_reply(&moment));
        // If nothing has matched, the last frame is the one that shows what should have.
        let is_last_miss = moments.peek().is_none() && why.rule.is_none();
        if args.all || is_last_miss || last.as_ref() != Some(&reading) {
            writeln!(out, "{:9.3}  {}", moment.at.as_secs_f64(), reading.0)?;
            writeln!(out, "{0:11}  {why}\n{0:11}  {1}", "", *why.terminal())?;
            reading.3.iter().try_for_each(|reply| writeln!(out, "{:11}  {reply}", ""))?;
            for (index, row) in (0..).zip(moment.screen.trim_end().lines()).filter(|_| args.screens) {
                writeln!(out, "{:>9}  | {row}", if index == why.cursor.0 { ">" } else { "" })?;
            }
        }
        last = Some(reading);
    }
    Ok(())
}

fn describe_reply(moment: &Moment) -> Option<String> {
    let end = if moment.shows_an_end { "the screen shows its end" } else { "nothing on screen shows its end" };
    moment.reply.as_ref().map(|reply| format!("reply {:?}; {end}", **reply))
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
