//! The built-in profiles of REPLs, and of shells that get no script.

use std::process::Command;

use ptyfence::{Delivery, SessionSpec, Submission, TurnEnd, WaitReason};

use crate::shell::*;

struct Repl {
    /// Prints `TEXT`, as the whole reply.
    print: &'static str,
    unfinished: &'static str,
    /// What ends the unfinished command, if Ctrl-C does not.
    finish: Option<&'static str>,
    endless: &'static str,
    /// Prints `a` and `b`, if the program takes several lines.
    two_lines: Option<&'static str>,
}

fn converse(session: &Session, repl: &Repl) {
    let (manager, handle) = (&session.manager, &session.handle);
    let prints = |words: &str| {
        let reply = session.reply(&repl.print.replace("TEXT", words));
        assert_eq!(reply.trim_end_matches("\n=> nil"), words, "{}", session.describe());
    };
    for words in ["one two", "one", &("wrapped ".repeat(12) + "end"), "日本語 é"] {
        session.ready();
        let mut answers = [true, false].into_iter();
        let refused = Submission::new(repl.print.replace("TEXT", words)).can_write(move || answers.next().unwrap());
        let error = manager.submit_guarded(handle, refused).unwrap_err();
        assert_eq!((error.code(), error.delivery()), ("GuardRejected", Delivery::Withdrawn), "{}", session.describe());
        prints(words);
    }
    session.ready();
    match repl.two_lines {
        Some(text) => assert_eq!(session.reply(text), "a\nb"),
        None => assert_eq!(manager.submit_guarded(handle, "1\n2").unwrap_err().code(), "UnsafeText"),
    }
    session.ready();
    session.write("zz");
    session.until("held the draft", |seen| seen.composer.as_deref().is_some_and(|text| text == "zz"));
    assert_eq!(manager.submit_guarded(handle, "1").unwrap_err().code(), "ComposerNotEmpty", "{}", session.describe());
    session.must(manager.clear_composer(handle, session.snapshot().fence));

    let end = session.run(repl.unfinished).end;
    assert!(matches!(end, TurnEnd::Blocked { reason: WaitReason::Continuation, .. }), "{}", session.describe());
    assert_eq!(manager.submit_guarded(handle, "1").unwrap_err().code(), "NotReady");
    match repl.finish {
        Some(keys) => {
            assert_eq!(manager.interrupt(handle).unwrap_err().code(), "NotReady");
            session.write(keys);
        }
        None => session.interrupt(),
    }
    session.submit(repl.endless);
    // A program may miss a Ctrl-C that comes before its command is under way.
    let waited = manager.wait_ready(handle, std::time::Duration::from_secs(1));
    assert!(waited.is_err() && session.snapshot().state.is_busy(), "{}", session.describe());
    session.interrupt();
    prints("the end");
}

fn start(program: &str, args: &[&str]) -> Session {
    Home::new().start(SessionSpec::new(program).args(args))
}

#[test]
#[ignore = "needs tests/shells/install"]
fn ipython() {
    let repl = Repl {
        print: "print('TEXT')",
        unfinished: "if 1:",
        finish: None,
        endless: "import time; time.sleep(600)",
        two_lines: Some("for it in 'ab':\n    print(it)"),
    };
    each(&["ipython3".into(), installed("recent/bin/ipython")], |program| converse(&start(program, &[]), &repl));
}

#[test]
#[ignore = "needs tests/shells/install"]
fn irb() {
    let repl = Repl { print: "puts 'TEXT'", unfinished: "if 1", finish: None, endless: "sleep", two_lines: None };
    each(&["irb".into(), installed("recent/bin/irb")], |program| converse(&start(program, &[]), &repl));
}

#[test]
#[ignore = "needs tests/shells/install"]
fn nushell() {
    let nu = Home::new().with(".config/nushell/config.nu", "").start(SessionSpec::new(installed("recent/bin/nu")));
    let two_lines = Some("print a\nprint b");
    converse(
        &nu,
        &Repl { print: "print 'TEXT'", unfinished: "if true {", finish: None, endless: "sleep 10min", two_lines },
    );
    nu.gives("^false", "", 1);
}

#[test]
#[ignore = "needs tests/shells/install"]
fn powershell() {
    let spec = SessionSpec::new(installed("recent/bin/pwsh")).arg("-NoLogo");
    let pwsh = Home::new().start(spec.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off"));
    let endless = "Start-Sleep 600";
    converse(&pwsh, &Repl { print: "echo 'TEXT'", unfinished: "if (1) {", finish: None, endless, two_lines: None });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn sqlite3() {
    let repl = Repl {
        print: "select 'TEXT';",
        unfinished: "select 1",
        finish: Some(";\r"),
        endless: "with r as (select 1 union all select 1 from r) select count(*) from r;",
        two_lines: Some("select 'a'\nunion select 'b';"),
    };
    converse(&start("sqlite3", &[]), &repl);
}

#[test]
#[ignore = "needs tests/shells/install"]
fn gdb() {
    let gdb = start("gdb", &["-q", "-iex", "set debuginfod enabled off", "/bin/sleep"]);
    converse(
        &gdb,
        &Repl { print: r"echo TEXT\n", unfinished: "if 1", finish: None, endless: "run 600", two_lines: None },
    );
    assert!(matches!(gdb.run("kill").end, TurnEnd::Blocked { reason: WaitReason::Question, .. }));
}

/// A server that listens only on a socket in its own folder.
struct Postgres(tempfile::TempDir);

impl Postgres {
    fn control(&self, args: &[&str]) -> bool {
        let program = glob::glob("/usr/lib/postgresql/*/bin/pg_ctl").unwrap().last().unwrap().unwrap();
        let mut command = Command::new("runuser");
        command.args(["-u", "postgres", "--"]).arg(program).args(["-s", "-D", "data"]).args(args).current_dir(&self.0);
        command.status().unwrap().success()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.control(&["stop", "-m", "immediate"]);
    }
}

#[test]
#[ignore = "needs tests/shells/install"]
fn psql() {
    let server = Postgres(tempfile::tempdir().unwrap());
    let folder = server.0.path().to_str().unwrap();
    assert!(Command::new("chown").args(["postgres", folder]).status().unwrap().success());
    assert!(server.control(&["init", "-o", "-N -A trust -E UTF8 --no-locale"]));
    assert!(server.control(&["start", "-l", "log", "-o", &format!("-h '' -k {folder}")]));
    let psql = start("psql", &["-At", "-h", folder, "-U", "postgres"]);
    let repl = Repl {
        print: "select 'TEXT';",
        unfinished: "select (",
        finish: None,
        endless: "select pg_sleep(600);",
        two_lines: Some("select 'a'\nunion all select 'b';"),
    };
    converse(&psql, &repl);
    let end = psql.run("select generate_series(1, 200);").end;
    assert!(matches!(end, TurnEnd::Blocked { reason: WaitReason::Pager, .. }), "{}", psql.describe());
    psql.interrupt();
}
