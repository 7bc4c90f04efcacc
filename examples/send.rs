//! Starts a program and submits texts to it, one turn each.
//!
//! The exit status is 0 if all were accepted, 1 if not, and 2 for a wrong call or a failed start.

mod options;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{ArgGroup, ArgMatches, CommandFactory, FromArgMatches, Parser};
use ptyfence::{Profile, RunState, SessionHandle, SessionManager, SessionSpec, Size, Submission};

/// Starts PROGRAM and submits each text to it as one turn, in order.
#[derive(Parser)]
#[command(name = "send", group(ArgGroup::new("texts").required(true).multiple(true)))]
struct Options {
    /// A built-in profile or a TOML file [default: by the program's name, else `line`]
    #[arg(long, value_name = "NAME|FILE")]
    profile: Option<String>,
    /// The prompt of a line program
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    ready: Option<String>,
    /// The terminal's size
    #[arg(long, value_name = "COLSxROWS", default_value_t)]
    size: Size,
    /// How long to wait for readiness, for a submission, and for its turn to end
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = options::seconds)]
    timeout: Duration,
    /// Print one line of JSON for each text
    #[arg(long)]
    json: bool,
    /// A text to submit
    #[arg(long, group = "texts", allow_hyphen_values = true)]
    text: Vec<String>,
    /// A UTF-8 file whose content to submit
    #[arg(long, group = "texts")]
    file: Vec<PathBuf>,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

struct Report {
    error: Option<ptyfence::Error>,
    submit_time: Duration,
    state: RunState,
    reply: Option<String>,
}

/// The texts and the files' contents, in the order of the command line.
fn texts(options: &Options, matches: &ArgMatches) -> Result<Vec<String>, String> {
    let positions = |name| matches.indices_of(name).into_iter().flatten();
    let mut texts: Vec<(usize, String)> = positions("text").zip(options.text.clone()).collect();
    for (position, path) in positions("file").zip(&options.file) {
        let text = std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
        texts.push((position, text));
    }
    texts.sort();
    Ok(texts.into_iter().map(|(_, text)| text).collect())
}

/// Whether the command has an operand, as `python3 repl.py` and `bash -c …` do and `bash --rcfile rc` does not.
fn runs_a_script(command: &[OsString]) -> bool {
    command
        .windows(2)
        .any(|pair| !pair[0].as_encoded_bytes().starts_with(b"--") && !pair[1].as_encoded_bytes().starts_with(b"-"))
}

fn profile(options: &Options) -> ptyfence::Result<Profile> {
    let profile = match options.profile.as_deref() {
        // The prompt is a script's, and the profile for `python3` or `bash` would look for the interpreter's own.
        None if options.ready.is_some() && runs_a_script(&options.command) => Profile::builtin("line")?,
        None => Profile::for_program(&options.command[0]),
        Some(name) => options::profile(name)?,
    };
    options.ready.as_deref().map_or(Ok(profile.clone()), |prompt| profile.with_prompt(prompt))
}

fn send(
    manager: &SessionManager,
    program: &SessionHandle,
    text: String,
    timeout: Duration,
) -> ptyfence::Result<Report> {
    // If it is not ready, the submission's own error says why.
    let _ = manager.wait_ready(program, timeout);
    let started = Instant::now();
    let result = manager.submit_guarded(program, Submission::new(text).timeout(timeout));
    let submit_time = started.elapsed();
    let turn = result.as_ref().ok().and_then(|receipt| manager.wait_turn(program, receipt.turn, timeout).ok());
    let reply = turn.map(|turn| turn.reply.text.into_inner());
    Ok(Report { error: result.err(), submit_time, state: manager.snapshot(program)?.state, reply })
}

fn print(report: &Report, json: bool) -> io::Result<()> {
    let delivery = report.error.as_ref().map_or("accepted", |error| error.delivery().as_str());
    let submit_ms = (report.submit_time.as_secs_f64() * 1e6).round() / 1e3;
    let mut out = io::stdout().lock();
    if json {
        let error = serde_json::json!(report.error.as_ref().map(ptyfence::Error::code));
        let (state, reply) = (report.state, serde_json::json!(report.reply));
        return writeln!(
            out,
            r#"{{"delivery": "{delivery}", "error": {error}, "submit_ms": {submit_ms:?}, "state": "{state}", "reply": {reply}}}"#
        );
    }
    match &report.error {
        Some(error) => writeln!(out, "{delivery}: {}: {error}", error.code())?,
        None => writeln!(out, "accepted in {submit_ms} ms; the program is {}", report.state)?,
    }
    report.reply.iter().filter(|reply| !reply.is_empty()).try_for_each(|reply| writeln!(out, "{reply}"))
}

fn run(matches: &ArgMatches) -> Result<bool, Box<dyn Error>> {
    let options = Options::from_arg_matches(matches)?;
    let texts = texts(&options, matches)?;
    let spec = SessionSpec::new(&options.command[0]).args(&options.command[1..]).size(options.size);
    let manager = SessionManager::new();
    let program = manager.spawn(spec.profile(profile(&options)?))?;
    let mut all_accepted = true;
    for text in texts {
        let report = send(&manager, &program, text, options.timeout)?;
        all_accepted &= report.error.is_none();
        print(&report, options.json)?;
    }
    Ok(all_accepted)
}

fn main() -> ExitCode {
    match run(&Options::command().get_matches()) {
        Ok(all_accepted) => ExitCode::from(u8::from(!all_accepted)),
        Err(error) => {
            eprintln!("send: {error}");
            ExitCode::from(2)
        }
    }
}
