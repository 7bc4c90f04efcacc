//! Starts a program, and tests a profile against it.
//!
//! The exit status is 0 if the profile passed, 1 if not, and 2 for a wrong call or a failed start.

mod options;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use ptyfence::{Check, CheckReport, CheckTurns, Profile, SessionManager, SessionSpec, Size, StepResult};

/// Starts PROGRAM and tests a profile against it. No Enter is pressed without --turns.
#[derive(Parser)]
#[command(name = "check")]
struct Options {
    /// A built-in profile or a TOML file [default: by the program's name, else `line`]
    #[arg(long, value_name = "NAME|FILE")]
    profile: Option<String>,
    /// The terminal's size
    #[arg(long, value_name = "COLSxROWS", default_value_t)]
    size: Size,
    /// How long to wait for readiness, and for a turn to end
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = options::seconds)]
    timeout: Duration,
    /// A new file for the recording [default: one in the temporary folder]
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Also send three turns, to check busy, end, reply and interrupt. A real agent charges for them
    #[arg(long)]
    turns: bool,
    /// A prompt that is answered at once [default: one for a coding agent]
    #[arg(long, value_name = "TEXT", requires_all = ["turns", "expect"])]
    prompt: Option<String>,
    /// Text that the reply to --prompt holds, and the prompt does not
    #[arg(long, value_name = "TEXT", requires = "prompt")]
    expect: Option<String>,
    /// A prompt that keeps the program at work for 10 s or more [default: one for a coding agent]
    #[arg(long, value_name = "TEXT", requires = "turns")]
    slow_prompt: Option<String>,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

fn turns(options: &Options) -> CheckTurns {
    let mut turns = CheckTurns::default();
    if let Some((prompt, expected)) = options.prompt.as_ref().zip(options.expect.as_ref()) {
        turns = turns.prompt(prompt, expected);
    }
    options.slow_prompt.iter().fold(turns, CheckTurns::slow_prompt)
}

fn print(report: &CheckReport, profile: &str, recording: &Path) -> io::Result<()> {
    let mut out = io::stdout().lock();
    write!(out, "{report}")?;
    for finding in &report.findings {
        let StepResult::Failed(scene) = &finding.result else { continue };
        writeln!(out, "\n== {}: {}\nstate     {}", finding.step, finding.detail, scene.state)?;
        writeln!(out, "decided   {}\nterminal  {}", scene.explanation, *scene.explanation.terminal())?;
        scene.composer.iter().try_for_each(|composer| writeln!(out, "composer  {:?}", **composer))?;
        for (index, row) in (0..).zip(scene.screen.trim_end().lines()) {
            writeln!(out, "{} {index:3} |{row}", if index == scene.explanation.cursor.0 { '>' } else { ' ' })?;
        }
    }
    writeln!(out, "\nTo see each frame: replay --profile {profile} --screens {}", recording.display())
}

fn run(options: &Options) -> Result<bool, Box<dyn Error>> {
    let profile =
        options.profile.as_deref().map_or_else(|| Ok(Profile::for_program(&options.command[0])), options::profile)?;
    let fresh = || std::env::temp_dir().join(format!("ptyfence-check-{:08x}.jsonl", fastrand::u32(..)));
    let recording = options.record.clone().unwrap_or_else(fresh);
    if recording.exists() {
        return Err(format!("{} exists; name a new file for --record", recording.display()).into());
    }
    let spec = SessionSpec::new(&options.command[0]).args(&options.command[1..]).size(options.size);
    let mut check = Check::new(spec.profile(profile).record(&recording)).timeout(options.timeout);
    if options.turns {
        check = check.turns(turns(options));
    }
    let report = check.run(&SessionManager::new())?;
    print(&report, options.profile.as_ref().unwrap_or(&report.profile), &recording)?;
    Ok(report.passed())
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("check: {error}");
            ExitCode::from(2)
        }
    }
}
