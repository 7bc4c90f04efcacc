//! Each line program through the manager, judged by a file that the program itself writes.

use std::time::Duration;

use ptyfence::{Delivery, Error, Interrupted, SessionManager, SessionSpec, Size, Submission, TextProblem};

const PATIENCE: Duration = Duration::from_secs(40);

struct Language {
    command: &'static [&'static str],
    /// Adds `TEXT` and a newline to the file `log`.
    log: &'static str,
    /// Prints `running`, and never ends.
    endless: &'static str,
    /// The most lines of a text that it takes on a screen of 12 rows.
    lines: usize,
    takes_tall_line: bool,
    takes_tab: bool,
}

const BASH: Language = Language {
    command: &["bash", "--norc"],
    log: "echo 'TEXT' >>log",
    endless: "sh -c 'echo run\"\"ning; exec sleep 600'",
    lines: 3000,
    takes_tall_line: true,
    takes_tab: true,
};
const PYTHON: Language = Language {
    command: &["python3.13", "-q"],
    log: "print('TEXT', file=open('log', 'a'), flush=True)",
    endless: "print('run' 'ning'); any(__import__('time').sleep(0.1) for _ in iter(int, 1))",
    lines: 30,
    takes_tall_line: true,
    takes_tab: false,
};

fn drive(language: &Language) {
    let home = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(home.path().join(".local/share/fish/generated_completions")).unwrap();
    let spec = SessionSpec::new(language.command[0]).args(&language.command[1..]).size(Size::new(60, 12));
    let manager = SessionManager::new();
    let program = manager.spawn(spec.cwd(home.path()).env("HOME", home.path()).env("LC_ALL", "C.UTF-8")).unwrap();
    let screen = || manager.snapshot(&program).unwrap().screen.into_inner();
    let ready = || drop(manager.wait_ready(&program, PATIENCE).unwrap_or_else(|error| panic!("{error}\n{}", screen())));
    let source =
        |texts: &[String]| texts.iter().map(|text| language.log.replace("TEXT", text)).collect::<Vec<_>>().join("\n");
    let numbered = |count| (0..count).map(|line| "7".repeat(line % 5) + &format!(" line {line}")).collect::<Vec<_>>();
    let cases = [
        (vec!["short".into()], true),
        (vec!["wrapped 語 ".repeat(12)], true),
        (vec!["tall ".repeat(200)], language.takes_tall_line),
        (vec!["a\tb".into()], language.takes_tab),
        (numbered(3), language.lines >= 3),
        (numbered(30), language.lines >= 30),
        (numbered(language.lines), true),
    ];
    let mut expected = String::new();
    for (texts, taken) in cases {
        ready();
        let text = source(&texts);
        if !taken {
            let error = manager.submit_guarded(&program, &*text).unwrap_err();
            assert_eq!(error.delivery(), Delivery::NotWritten, "{error}");
            assert_eq!(text.contains('\t'), matches!(error, Error::UnsafeText { problem: TextProblem::Key, .. }));
            continue;
        }
        // `can_write` is asked before the text and before Enter.
        let mut answers = [true, false].into_iter();
        let withdrawn = Submission::new(&text).can_write(move || answers.next().unwrap());
        let error = manager.submit_guarded(&program, withdrawn).unwrap_err();
        assert_eq!((error.code(), error.delivery()), ("GuardRejected", Delivery::Withdrawn), "\n{}", screen());
        ready();
        manager.submit_guarded(&program, text).unwrap_or_else(|error| panic!("{error}\n{}", screen()));
        expected += &(texts.join("\n") + "\n");
    }
    ready();
    let mut events = manager.subscribe(&program).unwrap();
    manager.submit_guarded(&program, language.endless).unwrap();
    while !screen().contains("running") {
        events.recv_timeout(PATIENCE).unwrap();
    }
    let stopped = manager.interrupt(&program).unwrap_or_else(|error| panic!("{error}\n{}", screen()));
    assert_eq!(stopped, Interrupted::Stopped, "\n{}", screen());
    assert_eq!(manager.interrupt(&program).unwrap(), Interrupted::NothingToStop);
    ready();
    manager.submit_guarded(&program, source(&["alive".into()])).unwrap();
    ready();
    assert_eq!(std::fs::read_to_string(home.path().join("log")).unwrap(), expected + "alive\n");
}

#[test]
fn bash() {
    drive(&BASH);
}

#[test]
#[ignore = "needs zsh"]
fn zsh() {
    drive(&Language { command: &["zsh", "-f"], lines: 30, ..BASH });
}

#[test]
#[ignore = "needs fish"]
fn fish() {
    drive(&Language { command: &["fish"], lines: 8, takes_tall_line: false, takes_tab: false, ..BASH });
}

#[test]
#[ignore = "needs python3.13"]
fn python_3_13() {
    drive(&PYTHON);
}

#[test]
#[ignore = "needs python3.11"]
fn python_3_11() {
    drive(&Language { command: &["python3.11", "-q"], lines: 1, ..PYTHON });
}

#[test]
#[ignore = "needs node"]
fn node() {
    // Not `console.log`: Node never prints again once Ctrl-C has stopped it inside a write to `process.stdout`.
    let (log, endless) = (
        "fs.appendFileSync('log', 'TEXT\\n')",
        "fs.writeSync(1, 'run' + 'ning\\n'); for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100)",
    );
    drive(&Language { command: &["node"], log, endless, lines: 1, ..PYTHON });
}
