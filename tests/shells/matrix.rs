//! One conversation in each shell under each setup, with drafts and a racing typist.
//!
//! Every command adds its words to a file, and that file is the judge.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ptyfence::{Delivery, Error, SessionSpec, Submission, TurnEnd};

use crate::cases::{AUTOSUGGESTIONS, TRANSIENT_ZSH, URL_MAGIC, ble_sh, warm_up};
use crate::shell::*;
use crate::support::eventually;

const SETUPS: [&str; 9] =
    ["plain", "starship", "fzf", "direnv", "vi", "redrawing", "autosuggestions", "highlighting", "everything"];

/// The lines that a user's settings have for a setup. `None` if there is no such thing for the shell.
fn settings(shell: Shell, setup: &str) -> Option<String> {
    let (name, fzf) = (shell.pick("bash", "zsh", "fish"), "/usr/share/doc/fzf/examples/key-bindings");
    let load = |command: String| {
        if shell.is_fish() { format!("{command} | source") } else { format!("eval \"$({command})\"") }
    };
    Some(match (setup, shell) {
        ("plain", _) => String::new(),
        ("starship", _) => load(format!("{} init {name}", installed("recent/bin/starship"))),
        ("fzf", _) => format!("source {fzf}.{name}{}", shell.pick("", "", "; fzf_key_bindings")),
        ("direnv", _) => format!("direnv allow ~/project; {}", load(format!("direnv hook {name}"))),
        ("vi", _) => shell.pick("set -o vi", "bindkey -v; KEYTIMEOUT=1", "fish_vi_key_bindings").into(),
        ("redrawing", Zsh) => format!("{TRANSIENT_ZSH}\n{LATE_ZSH}"),
        ("redrawing", Fish3 | Fish4) => LATE_FISH.into(),
        ("redrawing", _) => r#"PROMPT_COMMAND='PS1="\w\n[$?] $RANDOM> "'"#.into(),
        ("autosuggestions", Zsh) => AUTOSUGGESTIONS.into(),
        ("highlighting", Zsh) => "source /usr/share/zsh-syntax-highlighting/zsh-syntax-highlighting.zsh".into(),
        ("autosuggestions", Bash) => ble_sh(),
        ("everything", _) => {
            let parts = ["vi", "starship", "fzf", "direnv", "autosuggestions", "highlighting"];
            let parts = parts[..shell.pick(4, 6, 4)].iter().filter_map(|part| settings(shell, part));
            shell.pick("", URL_MAGIC, "").to_owned() + "\n" + &parts.collect::<Vec<_>>().join("\n")
        }
        _ => return None,
    })
}

/// A part of the prompt that comes late, as the state of a repository does in pure and powerlevel10k.
const LATE_ZSH: &str = r#"
late() { zle -F $1; local fd=$1; exec {fd}<&-; PS1=${PS1/>/main* >}; zle .reset-prompt }
ask() { local fd; exec {fd}< <(sleep 0.0$((RANDOM % 10))); zle -N late; zle -Fw $fd late }
precmd_functions+=(ask)"#;
const LATE_FISH: &str = r#"
set -g fish_transient_prompt 1
function fish_prompt; contains -- --final-rendering $argv; or echo first row; echo -n "$late> "; end
function ask --on-event fish_prompt; set -g late; sh -c "sleep 0.0"(random 0 9)"; kill -USR1 $fish_pid" &; disown; end
function repaint --on-signal USR1; set -g late 'main* '; commandline -f repaint; end"#;

struct Conversation {
    session: Session,
    expected: String,
}

fn command(words: &str) -> String {
    format!("echo {words} | tee -a ~/log")
}

impl Conversation {
    fn says(&mut self, words: &str) {
        self.session.gives(&command(words), words, 0);
        self.expected += &format!("{words}\n");
    }

    fn takes_turns(&mut self) {
        for words in ["one two", "one", "日本語 é", &("wrapped ".repeat(12) + "end")] {
            self.says(words);
        }
        self.session.gives(&format!("{}\n{}; false", command("a"), command("b")), "a\nb", 1);
        self.expected += "a\nb\n";
        // In zsh, direnv prints from inside `cd`.
        assert_eq!(self.session.run("cd project").exit_code, Some(0));
        self.session.gives("printf in", "in", 0);
        assert_eq!(self.session.ready().cwd, Some(self.session.home.path("project")));
        self.session.gives("seq 40", &(1..=40).map(|it| it.to_string()).collect::<Vec<_>>().join("\n"), 0);
    }

    fn keeps_drafts(&mut self) {
        let session = &self.session;
        for (words, moves) in [("draft", ""), ("one", "\x1b[D\x1b[D")] {
            session.ready();
            session.write(&(command(words) + moves));
            let error = session.manager.submit_guarded(&session.handle, command("MERGED")).unwrap_err();
            assert_eq!(error.delivery(), Delivery::NotWritten, "{error}: {}", session.describe());
            session.write("\r");
            self.expected += &format!("{words}\n");
            eventually("the draft ran", || session.home.read("log").len() >= self.expected.len());
        }
        session.ready();
        let mut answers = [true, false].into_iter();
        let refused = Submission::new(command("one two")).can_write(move || answers.next().unwrap());
        let error = session.manager.submit_guarded(&session.handle, refused).unwrap_err();
        assert_eq!(error.delivery(), Delivery::Withdrawn, "{error}: {}", session.describe());
        self.says("after");
        assert_eq!(self.session.home.read("log"), self.expected, "{}", self.session.describe());
    }

    fn races(&self, seed: u64) {
        let (session, is_typing) = (&self.session, AtomicBool::new(true));
        let mut expected: Vec<_> = (0..6).map(|line| format!("typed{line}")).collect();
        let lines = expected.clone();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut random = fastrand::Rng::with_seed(seed);
                for words in &lines {
                    std::thread::sleep(Duration::from_millis(random.u64(..900)));
                    // Nothing that the person runs prints, so a reply can only differ by the echo of their keys.
                    for keys in format!("echo {words} >>~/log\r").as_bytes().chunks(random.usize(2..30)) {
                        session.must(session.manager.write(&session.handle, keys));
                        std::thread::sleep(Duration::from_millis(random.u64(..15)));
                    }
                }
                is_typing.store(false, Ordering::Relaxed);
            });
            for turn in (0..).take_while(|_| is_typing.load(Ordering::Relaxed)) {
                let words = format!("sent{turn}");
                session.ready();
                match session.manager.submit_guarded(&session.handle, format!("{}; sh -c 'exit 9'", command(&words))) {
                    Ok(receipt) => {
                        let outcome = session.outcome(receipt.turn);
                        let reply = &outcome.reply.text;
                        let is_own = reply.matches("sent").count() == 1 && reply.contains(&words);
                        assert!(is_own && outcome.exit_code == Some(9), "{:?}: {}", **reply, session.describe());
                        assert_eq!(outcome.end, TurnEnd::Finished);
                        expected.push(words);
                    }
                    Err(Error::Preempted { delivery: Delivery::NotWritten | Delivery::Withdrawn, .. }) => {}
                    Err(error) => assert_eq!(error.delivery(), Delivery::NotWritten, "{error}: {}", session.describe()),
                }
            }
        });
        session.gives(&command("end"), "end", 0);
        let log = session.home.read("log");
        let mut logged: Vec<_> = log[self.expected.len()..].lines().filter(|line| *line != "end").collect();
        logged.sort_unstable();
        expected.sort_unstable();
        assert_eq!(logged, expected, "{}", session.describe());
    }
}

fn converse(&(shell, setup): &(Shell, &str)) {
    let home = shell.home(&settings(shell, setup).unwrap()).with("project/.envrc", "export LOADED=1");
    let mut conversation =
        Conversation { session: home.start(SessionSpec::new(shell.program())), expected: String::new() };
    warm_up(&conversation.session);
    conversation.takes_turns();
    conversation.keeps_drafts();
    conversation.races(std::env::var("SEED").map_or(0, |seed| seed.parse().unwrap()));
}

#[test]
#[ignore = "needs tests/shells/install"]
fn under_each_setup() {
    let all = SETUPS.iter().flat_map(|&setup| SHELLS.map(|shell| (shell, setup)));
    let only = std::env::var("ONLY").unwrap_or_default();
    let is_picked = |case: &(Shell, &str)| settings(case.0, case.1).is_some() && format!("{case:?}").contains(&only);
    let cases: Vec<_> = all.filter(is_picked).collect();
    let failed = cases.chunks(4).filter(|cases| std::panic::catch_unwind(|| each(cases, converse)).is_err());
    assert!(!cases.is_empty() && failed.count() == 0);
}

#[test]
#[ignore = "needs tests/shells/install"]
fn with_everything() {
    each(&[Bash, Zsh, Fish4].map(|shell| (shell, "everything")), converse);
}
