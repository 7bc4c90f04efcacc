//! Finds the file that a launch names, as `cmd.exe` would, and makes the command that starts it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use portable_pty::CommandBuilder;

use crate::transport::Launch;

const BATCH: [&str; 2] = ["cmd", "bat"];
const RUNNABLE: [&str; 4] = ["com", "exe", "bat", "cmd"];
/// Carries a batch file's command line to `cmd.exe`.
const BATCH_LINE: &str = "PTYFENCE_BATCH_LINE";

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Only a file with a runnable extension counts: npm puts a script for sh, with none, beside each `.cmd` file.
fn find(launch: &Launch) -> io::Result<PathBuf> {
    launch.check_cwd()?;
    let program = Path::new(&launch.program);
    let listed = launch.variable("PATHEXT").and_then(OsStr::to_str).unwrap_or(".com;.exe;.bat;.cmd");
    let endings = || [""].into_iter().chain(listed.split(';'));
    let mut folders = vec![PathBuf::new()];
    if program.components().count() == 1 {
        folders = launch.variable("PATH").into_iter().flat_map(std::env::split_paths).collect();
        folders.retain(|folder| !folder.as_os_str().is_empty());
        folders.push(system_folder());
    }
    let stems = folders.iter().map(|folder| launch.cwd.join(folder).join(program).into_os_string());
    let mut files = stems
        .flat_map(|stem| endings().map(move |end| PathBuf::from_iter([[&*stem, end.as_ref()].join(OsStr::new(""))])));
    let found = files.find(|file| has_extension(file, &RUNNABLE) && file.is_file());
    let missing = || io::Error::new(io::ErrorKind::NotFound, "no .exe, .com, .cmd or .bat file of that name was found");
    std::path::absolute(found.ok_or_else(missing)?)
}

fn system_folder() -> PathBuf {
    PathBuf::from(std::env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into())).join("System32")
}

/// The standard library itself keeps a batch file's arguments from being read as commands.
pub fn for_pipes(launch: &Launch) -> io::Result<Command> {
    let mut command = Command::new(find(launch)?);
    command.args(&launch.args).env_clear().envs(launch.env.iter().cloned()).current_dir(&launch.cwd);
    Ok(command)
}

pub fn for_console(launch: &Launch) -> io::Result<CommandBuilder> {
    let file = find(launch)?;
    let is_batch = has_extension(&file, &BATCH);
    let mut command = CommandBuilder::new(if is_batch { system_folder().join("cmd.exe") } else { file.clone() });
    command.cwd(&launch.cwd);
    command.env_clear();
    launch.env.iter().for_each(|(name, value)| command.env(name, value));
    if is_batch {
        // `portable-pty` does not quote for `cmd.exe`. A variable gets past it, and its value is not expanded again.
        let words = [file.as_os_str()].into_iter().chain(launch.args.iter().map(OsString::as_os_str));
        command.env(BATCH_LINE, words.map(batch_word).collect::<io::Result<Vec<_>>>()?.join(" "));
        command.args(["/d", "/v:off", "/c", &format!("%{BATCH_LINE}%")]);
    } else {
        command.args(&launch.args);
    }
    Ok(command)
}

/// One argument that neither `cmd.exe` nor a program that gets it through `%*` takes for more.
fn batch_word(word: &OsStr) -> io::Result<String> {
    let unfit =
        || io::Error::new(io::ErrorKind::InvalidInput, "an argument for a .cmd or .bat file must be one line of text");
    let word = word.to_str().filter(|word| !word.contains(['\r', '\n', '\0'])).ok_or_else(unfit)?;
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || r"-_./:\".contains(c)) {
        return Ok(word.into());
    }
    // Doubling a quote keeps `cmd.exe` inside the quotes. Backslashes before one are doubled for the program.
    let quoted = |part: &str| format!("\"{part}{}\"", &part[part.trim_end_matches('\\').len()..]);
    Ok(word.split('"').map(quoted).collect())
}

/// The system's error at the end of a message of `portable-pty`'s. The rest is dropped, since it quotes the arguments.
pub fn cause_in(message: &str) -> io::Error {
    let code = message.rsplit_once("(os error ").and_then(|(_, code)| code.strip_suffix(')')?.parse().ok());
    code.map_or_else(
        || io::Error::new(io::ErrorKind::InvalidInput, "an argument holds a NUL"),
        io::Error::from_raw_os_error,
    )
}
