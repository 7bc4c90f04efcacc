//! The script leaves a shell as its arguments and its user's files would make it.

use ptyfence::{Profile, SessionSpec};

use crate::shell::*;

/// What `probe` writes is the same with the script as without it. Each of `files` logs that it has been read.
fn is_unchanged(shell: Shell, args: &[&str], env: &[(&str, &str)], files: &[&str], probe: &str) {
    let [with, without] = [true, false].map(|loads_script| {
        let home = files.iter().fold(Home::new(), |home, file| home.with(file, &format!("echo {file} >>~/log\n")));
        let spec = SessionSpec::new(shell.program()).args(args).shell_integration(loads_script);
        let session = home.spawn(|spec| env.iter().fold(spec, |spec, (name, value)| spec.env(name, value)), spec);
        let outcome = session.run(&format!("{probe} >>~/log"));
        assert!(outcome.ran.is_some() == loads_script, "{args:?}: {}", session.describe());
        session.home.read("log").replace(session.home.path("").to_str().unwrap().trim_end_matches('/'), "~")
    });
    let differing: Vec<_> =
        with.lines().zip(without.lines()).filter(|(with, without)| with != without).take(3).collect();
    assert!(with == without && with.lines().count() > 3, "{args:?}: {differing:?}");
}

#[test]
#[ignore = "needs tests/shells/install"]
fn bash_keeps_the_meaning_of_its_arguments() {
    let files = [".bashrc", ".bash_login", ".profile", "other"];
    let starts: [&[&str]; 9] = [
        &[],
        &["--norc"],
        &["--rcfile", "other", "-i"],
        &["--init-file", "missing"],
        &["-l"],
        &["--login", "--norc"],
        &["--noprofile", "-il"],
        &["-o", "vi", "-O", "extglob"],
        &["-eu"],
    ];
    each(&BASHES, |&shell| {
        for args in starts {
            let probe = "{ shopt; set -o; echo $- $0 $HISTFILE; history; env | sort; }";
            is_unchanged(shell, args, &[("ENV", "theirs")], &files, probe);
        }
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn zsh_keeps_the_meaning_of_its_arguments() {
    let files = [".zshenv", ".zprofile", ".zshrc", ".zlogin", "dot/.zshenv", "dot/.zshrc"];
    let starts: [(&[&str], &[_]); 4] = [(&[], &[]), (&["-l"], &[]), (&["-f"], &[]), (&["-d"], &[("ZDOTDIR", "dot")])];
    each(&starts, |(args, env)| is_unchanged(Zsh, args, env, &files, "{ setopt; history; env | sort }"));
}

#[test]
#[ignore = "needs tests/shells/install"]
fn fish_keeps_the_meaning_of_its_arguments() {
    each(&[Fish3, Fish4], |&shell| {
        for args in [&[][..], &["-l"], &["-C", "echo init >>~/log"]] {
            let probe =
                "begin; status is-login; echo $status; history; functions --no-details fish_prompt; env | sort; end";
            is_unchanged(shell, args, &[], &[shell.rc_file(), ".config/fish/conf.d/a.fish"], probe);
        }
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_command_line_gets_no_script() {
    each(&[Bash, Zsh, Fish3], |shell| {
        let spec = SessionSpec::new(shell.program()).args(["-c", "env >env; echo done; sleep 600"]);
        let session = shell.home("").spawn(|spec| spec, spec);
        session.until("ran", |seen| seen.screen.contains("done"));
        assert!(!session.home.read("env").contains("PTYFENCE"));
    });
}

#[test]
fn a_wrapper_gets_no_script_and_its_shell_works() {
    let spec = SessionSpec::new("env").arg("bash").profile(Profile::builtin("bash").unwrap());
    let bash = Bash.home("").start(spec);
    let outcome = bash.run("echo ${PTYFENCE_SCRIPT-none} ${_ptyfence-none}");
    assert_eq!((outcome.reply.text.as_str(), outcome.exit_code, bash.ready().cwd), ("none none", None, None));
}

#[test]
fn a_profile_can_bring_its_own_script_or_none() {
    let start = |table: &str| {
        let profile = Profile::from_toml(&format!("version = 1\nextends = 'bash'\n[integration]\n{table}")).unwrap();
        Bash.home("").start(SessionSpec::new("bash").profile(profile))
    };
    assert_eq!(start("ways = []").run("false").exit_code, None);
    assert_eq!(start("text = 'mine=1; PS1=\"$ \"'").reply("echo $mine"), "1");
    let error = Profile::from_toml("version = 1\nextends = 'bash'\nintegration.script = 'none.sh'").unwrap_err();
    assert_eq!(error.code(), "InvalidProfile");
}

#[test]
fn bash_reads_a_file_behind_a_tilde_and_stays_in_posix_mode() {
    let start = |args: &[&str]| Bash.home("").with("rc", "X=loaded").start(SessionSpec::new("bash").args(args));
    start(&["--rcfile", "~/rc"]).gives("echo $X", "loaded", 0);
    assert_eq!(start(&["-l", "-o", "posix"]).reply("shopt -qo posix && echo ${PTYFENCE_SCRIPT-on}"), "on");
}
