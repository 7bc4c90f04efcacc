//! Settings and plugins that have given a false result or a stranded text.

use ptyfence::{Delivery, Profile, Ran, SessionSpec, TurnEnd};

use crate::shell::*;
use crate::support::{PATIENCE, eventually};

#[test]
#[ignore = "needs tests/shells/install"]
fn a_read_only_prompt_command() {
    each(&BASHES, |shell| {
        let bash = shell.with("readonly PROMPT_COMMAND='history -a'");
        bash.gives("echo one; false", "one", 1);
        bash.gives("echo $PROMPT_COMMAND", "history -a", 0);
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn fish_4_as_installed() {
    each(&[true, false], |&loads_script| {
        let fish = Home::new().start(SessionSpec::new(Fish4.program()).shell_integration(loads_script));
        for _ in 0..3 {
            fish.gives("echo one\nfalse", "one", 1);
        }
        fish.ready();
        fish.write("echo typed >log\r");
        eventually("a person's line ran", || fish.home.read("log") == "typed\n");
        fish.gives("echo two", "two", 0);
        // fish prints this once it has given up on an answer.
        assert!(!fish.home.read(".recording").contains("could not read response"));
    });
}

pub const TRANSIENT_ZSH: &str = r#"
precmd() { PS1=$'first row\n%~ > ' }
shrink() { PS1='> '; zle .reset-prompt }
zle -N zle-line-finish shrink"#;

#[test]
#[ignore = "needs tests/shells/install"]
fn a_transient_prompt() {
    let zsh = Zsh.with(TRANSIENT_ZSH);
    for _ in 0..6 {
        zsh.gives("seq 3", "1\n2\n3", 0);
    }
}

#[test]
#[ignore = "needs tests/shells/install"]
fn an_instant_prompt_is_not_the_prompt() {
    // As powerlevel10k does, it draws a stand-in, and hides the rest of the start-up's output until the real one.
    let rc = r#"stty -icanon; print -n '\e7me%% \e[?2004h'; exec 8>&1 >/dev/null
        precmd() { exec >&8; print -n '\e8\e[J'; unfunction precmd }
        sleep 2; : >started"#;
    let zsh = Zsh.with(rc);
    assert!(zsh.home.path("started").exists());
    zsh.gives("echo one", "one", 0);
}

pub const URL_MAGIC: &str = "autoload -Uz bracketed-paste-magic url-quote-magic
    zle -N bracketed-paste bracketed-paste-magic; zle -N self-insert url-quote-magic";

/// The text is refused, and nothing of it stays behind.
fn is_withdrawn(session: &Session, text: &str) {
    session.ready();
    let error = session.manager.submit_guarded(&session.handle, text).unwrap_err();
    assert_eq!((error.code(), error.delivery()), ("Unprovable", Delivery::Withdrawn), "{}", session.describe());
    session.gives("echo next", "next", 0);
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_url_that_zsh_quotes() {
    let zsh = Zsh.with(URL_MAGIC);
    let outcome = zsh.run("echo http://a.test/p?x=1&y=2");
    assert_eq!((outcome.reply.text.as_str(), outcome.ran), ("http://a.test/p?x=1&y=2", Some(Ran::Changed)));
    assert_eq!(outcome.command.unwrap().as_str(), r"echo http://a.test/p\?x\=1\&y\=2");
    is_withdrawn(&zsh, "echo http://a.test/p|cat");
}

pub const AUTOSUGGESTIONS: &str = "source /usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh";

#[test]
#[ignore = "needs tests/shells/install"]
fn a_suggestion_of_any_colour() {
    let zsh = Zsh.with(&format!("{AUTOSUGGESTIONS}; ZSH_AUTOSUGGEST_HIGHLIGHT_STYLE=fg=cyan"));
    for _ in 0..10 {
        zsh.gives("echo one two", "one two", 0);
        zsh.ready();
        zsh.write("echo one");
        zsh.until("suggested", |seen| seen.screen.trim_end().ends_with("echo one two"));
        assert_eq!(zsh.snapshot().composer.unwrap().as_str(), "echo one");
        zsh.write("\x05\x15");
        zsh.gives("echo one", "one", 0);
    }
}

#[test]
#[ignore = "needs tests/shells/install"]
fn history_expansion_is_told() {
    each(&[Bash, Bash44, Bash53, Zsh], |shell| {
        let session = shell.with(shell.pick("HISTCONTROL=ignoreboth", "", ""));
        session.run("echo one");
        let outcome = session.run(r#"echo "wow!!""#);
        assert_eq!((outcome.reply.text.as_str(), outcome.ran), ("wowecho one", Some(Ran::Changed)));
        assert_eq!(outcome.command.unwrap().as_str(), r#"echo "wowecho one""#);
        assert_eq!(session.run(" echo 'wow!!'").ran, Some(Ran::AsWritten));
        assert_eq!(session.run("echo \"a!!\"\necho b").ran, Some(Ran::Changed));
        let told = (*shell == Zsh).then_some(());
        assert_eq!(session.run("echo a\necho \"b!!\"").ran, told.map(|()| Ran::Changed));
        assert_eq!(session.run("cat <<'E'\n#!/bin/sh\n# note\nE").ran, told.map(|()| Ran::AsWritten));
        let outcome = session.run("echo !nothing-like-it");
        assert_eq!((outcome.end, outcome.ran, outcome.exit_code), (TurnEnd::Failed, Some(Ran::Nothing), None));

        session.run(shell.pick("shopt -s histverify", "setopt hist_verify", ""));
        let outcome = session.run(r#"echo "got !$" >log"#);
        assert_eq!((outcome.end, outcome.ran), (TurnEnd::Failed, Some(Ran::Nothing)), "{}", session.describe());
        session.until("held the line", |seen| seen.composer.as_ref().is_some_and(|it| it.starts_with("echo \"got ")));
        assert!(!session.home.path("log").exists());
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn tracing_shows_nothing_of_the_script() {
    each(&SHELLS, |shell| {
        let session =
            shell.with(shell.pick("PROMPT_COMMAND='PS1=$RANDOM\"$ \"'; set -x", "set -x", "set fish_trace 1"));
        for _ in 0..3 {
            let reply = session.reply("echo one");
            assert!(reply.lines().count() == 2 && reply.ends_with("echo one\none"), "{reply}");
        }
        session.manager.stop(&session.handle).unwrap();
        let recording = session.home.read(".recording").replace("ptyfence-mark", "");
        assert!(!recording.contains("ptyfence"), "{:.200}", &recording[recording.find("ptyfence").unwrap()..]);
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_shell_that_gives_way_at_start_up_is_read_as_what_it_became() {
    let fish = format!("exec {}", Fish4.program());
    each(
        &[("exec zsh", "zsh"), ("zsh; exit", "zsh"), (&*fish, "fish"), ("exec bash --norc", "bash")],
        |&(rc, profile)| {
            let home = Bash.home(rc).with(".zshrc", r"PS1=$'first row\n%~ > '");
            let session = home.spawn(|spec| spec, SessionSpec::new("bash"));
            let early = session.manager.enqueue(&session.handle, "echo early >log").unwrap();
            session.must(early.wait(PATIENCE).unwrap());
            for _ in 0..3 {
                assert_eq!(session.reply("printf one"), "one");
            }
            assert_eq!((session.snapshot().profile.as_str(), session.home.read("log").as_str()), (profile, "early\n"));
        },
    );
}

#[test]
#[ignore = "needs tests/shells/install"]
fn an_alternate_screen_that_was_left_on() {
    each(&SHELLS, |shell| {
        let session = shell.with("");
        assert_eq!(session.run(r"printf '\e[?1049h'").end, TurnEnd::Finished);
        assert_eq!(session.reply("seq 40").lines().count(), 40);
        session.run(r"printf '\e[?1049l'");
        session.gives("echo one", "one", 0);
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_text_that_zsh_cannot_draw() {
    let zsh = Zsh.home("").spawn(|spec| spec.env("LANG", "C"), SessionSpec::new("zsh"));
    is_withdrawn(&zsh, "echo né");
}

pub fn ble_sh() -> String {
    format!("source {}", installed("forky/usr/share/blesh/ble.sh"))
}

/// In a new home, ble.sh builds its caches behind its first prompt. A text is refused meanwhile.
pub fn warm_up(session: &Session) {
    session.write("touch warm\r");
    eventually("a person's line ran", || session.home.path("warm").exists());
}

#[test]
#[ignore = "needs tests/shells/install"]
fn two_lines_in_ble_sh() {
    let bash = Bash.with(&ble_sh());
    warm_up(&bash);
    bash.gives("echo one", "one", 0);
    bash.gives("echo a >log\necho b >>log", "", 0);
    assert_eq!(bash.home.read("log"), "a\nb\n");
}

#[test]
#[ignore = "needs tests/shells/install"]
fn irb_with_a_prompt_pattern() {
    let profile = Profile::builtin("line").unwrap().with_prompt(r"^irb\(main\):\d+:0> ").unwrap();
    let irb = Home::new().start(SessionSpec::new("irb").profile(profile));
    for _ in 0..3 {
        assert_eq!(irb.reply("1 + 1"), "=> 2");
    }
}

/// No package has bash 3.2. Like it, this one has no bracketed paste, no `PS0` and one `PROMPT_COMMAND`.
#[test]
#[ignore = "needs tests/shells/install"]
fn an_old_bash_with_its_own_prompt_command() {
    each(&[true, false], |&loads_script| {
        let home = Bash44.home("readonly PS0; PROMPT_COMMAND='last=$?'");
        let bash = home.start(SessionSpec::new(Bash44.program()).shell_integration(loads_script));
        assert_eq!(bash.run("(exit 3)").exit_code, loads_script.then_some(3));
        assert_eq!(bash.reply("echo $last"), "3");
        assert_eq!(bash.run("echo )").ran, loads_script.then_some(Ran::Nothing));
    });
}
