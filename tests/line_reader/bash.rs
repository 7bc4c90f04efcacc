//! bash, with the profile's marks and without them.

use ptyfence::Proof;
use ptyfence::profile::{Activity, Caret};

use crate::rig::{Rig, is_ready, profile, without_env};

fn start(rc: &str, marks: bool) -> Rig {
    let profile = if marks { profile("bash") } else { without_env("bash") };
    let mut rig = Rig::start(profile, &["bash", "--rcfile", "~/rc"], &[], &[("rc", rc), ("alpha", ""), ("alps", "")]);
    rig.remote = !marks;
    rig.ready();
    rig
}

/// Runs a story locally with marks, and as over ssh; on whole frames, and on frames torn at each byte.
fn each_way(rc: &str, story: impl Fn(&mut Rig)) {
    for (marks, tear) in [(true, false), (true, true), (false, false), (false, true)] {
        println!("{rc:?}, marks: {marks}, torn: {tear}");
        let mut rig = start(rc, marks);
        rig.tear = tear;
        story(&mut rig);
        assert_eq!(rig.run("echo the end"), "the end");
    }
}

const PLAIN: &str = "PS1='me$ '";

#[test]
fn any_prompt_works() {
    let wide = format!("PS1='{}$ '", "wide ".repeat(11));
    let prompts = [
        "PS1=",
        "PS1='> '",
        r"PS1='\n\w\n\[\e[1;32m\]❯\[\e[0m\] '",
        r"PS1='\t $? \W \# '",
        r"PS1='\w\n'",
        r#"PROMPT_COMMAND='PS1="[$?] $RANDOM> "'"#,
        &wide,
    ];
    for rc in prompts {
        each_way(rc, |rig| {
            assert_eq!(rig.run("echo one; false"), "one");
            assert_eq!(rig.run("cd /"), "");
            rig.cancel_continuation("echo \"a");
            rig.withdraw("echo never");
            assert_eq!(rig.run("printf 'no newline'"), "no newline");
        });
    }
}

#[test]
fn a_prompt_may_come_from_the_environment_or_be_set_later() {
    let mut rig = Rig::start(profile("bash"), &["bash", "--norc"], &[("PS1", "env: ")], &[]);
    assert_eq!(rig.run("echo hi"), "hi");
    assert!(rig.reading.reported && rig.text().starts_with("env: echo hi"));
    each_way(PLAIN, |rig| {
        for change in ["PS1='what? '", "PS1='> '", "unset PROMPT_COMMAND; PS1=': '", "PS1="] {
            assert_eq!(rig.run(change), "");
            assert_eq!(rig.run("echo hi"), "hi");
        }
    });
}

#[test]
fn the_users_own_prompt_command_still_runs_and_sees_the_status() {
    for rc in ["PROMPT_COMMAND+=('last=$?')", "PROMPT_COMMAND='last=$?'"] {
        let mut rig = start(rc, true);
        rig.run("(exit 7)");
        assert_eq!(rig.run("echo $last $?"), "7 7");
        assert!(rig.reading.reported);
    }
}

#[test]
fn marks_alone_serve_a_bash_without_bracketed_paste() {
    for tear in [false, true] {
        let mut rig = start("bind 'set enable-bracketed-paste off'; unset PS0; PS1='> '", true);
        rig.tear = tear;
        assert_eq!(rig.run("echo one"), "one");
        rig.cancel_continuation("echo 'a");
        rig.withdraw(&"long ".repeat(20));
        rig.run("clear");
        rig.submit("read -e -p '> '");
        rig.stays_unready();
    }
}

#[test]
fn long_wide_and_tall_text_is_proven_and_withdrawn() {
    each_way(PLAIN, |rig| {
        for words in
            ["x".repeat(31), "word ".repeat(20) + "end", "日本語".repeat(15), "a".to_owned() + &"語 ".repeat(30) + "🎉"]
        {
            rig.withdraw(&format!("echo {words}"));
            assert_eq!(rig.run(&format!("echo {words}")), words);
        }
        assert_eq!(rig.run("echo 'a\tb' | wc -c\n\n  echo me$ two  "), "4\nme$ two");
        rig.withdraw("echo a\nme$ ");
        rig.run("printf abc");
        rig.withdraw("echo a text that is longer than the prompt");
        rig.withdraw(&"tall ".repeat(200));
        rig.withdraw(&"row\n".repeat(30));
    });
}

#[test]
fn the_reply_to_several_commands_has_the_output_of_each() {
    each_way(PLAIN, |rig| assert_eq!(rig.run("echo a\ntrue\necho b\necho c"), "a\nb\nc"));
}

#[test]
fn more_lines_than_the_screen_has_rows_are_proven_and_withdrawn() {
    each_way(PLAIN, |rig| {
        for (lines, width) in [(10, 3), (11, 3), (12, 3), (13, 3), (30, 7), (14, 45), (9, 40)] {
            let body: String = (0..lines).map(|line| format!("{line:\u{2500}>width$}\n")).collect();
            let text = format!("wc -l <<END\n\t語\n{body}END");
            rig.withdraw(&text);
            assert_eq!(rig.run(&text), (lines + 1).to_string());
        }
    });
}

#[test]
fn two_hundred_kilobytes_are_proven_by_their_tail() {
    for marks in [true, false] {
        let mut rig = start(PLAIN, marks);
        let numbers: String = (0..30_000).map(|number| format!("{number:06},")).collect();
        assert_eq!(rig.stage(&format!("x={numbers}; echo ${{#x}}")).1, Proof::Tail);
        rig.write("\r");
        rig.ready();
        assert_eq!(*rig.reader.reply(rig.screen.last_frame()).text, "210000");
    }
}

#[test]
fn a_reply_whose_start_is_gone_says_so() {
    let mut rig = start(PLAIN, true);
    assert_eq!(rig.run("seq 50").lines().count(), 50);
    assert!(!rig.reader.reply(rig.screen.last_frame()).truncated);
    assert!(rig.run("seq 500").ends_with("499\n500"));
    assert!(rig.reader.reply(rig.screen.last_frame()).truncated);
}

/// Starts a command that is silent until `release` is called.
fn hold(rig: &mut Rig, then: &str) {
    rig.submit(&format!(">held; until [ -e go ]; do sleep 0.02; done; rm go held; {then}"));
    // readline shows that it took the line before it leaves raw mode, where Enter would not end a line for `read`.
    rig.until("ran", |rig| rig.home.path().join("held").exists());
}

fn release(rig: &mut Rig) {
    rig.seen.clear();
    rig.go();
}

#[test]
fn type_ahead_is_a_draft_and_never_empty() {
    for rc in [PLAIN, r"PS1='\# \t> '"] {
        each_way(rc, |rig| {
            hold(rig, ":");
            assert_eq!(rig.reading.activity, Activity::Thinking);
            rig.write("echo early\recho $ ahead");
            rig.shows("$ ahead");
            release(rig);
            rig.until("drew it", |rig| rig.text().matches("$ ahead").count() == 2);
            rig.drafts("echo $ ahead", Caret::End);
            assert!(!rig.seen.iter().any(is_ready));
            rig.write("\x15");
        });
    }
}

#[test]
fn type_ahead_that_the_command_reads_does_not_block() {
    each_way(PLAIN, |rig| {
        hold(rig, "read -r; read -rn1");
        rig.write("line\ry");
        release(rig);
    });
}

#[test]
fn a_draft_stays_a_draft() {
    each_way(PLAIN, |rig| {
        for draft in ["ls al", "  "] {
            rig.write(draft);
            rig.drafts(draft, Caret::End);
            rig.write("\x01");
            rig.drafts(draft, Caret::LineStart);
            rig.write("\x05\x15");
            rig.ready();
        }
        let taken = rig.reading.trail.lines_taken;
        rig.write("ls alp\t\t");
        rig.until("listed", |rig| rig.text().contains("alps") && rig.text().matches("ls alp").count() == 2);
        rig.drafts("ls alp", Caret::End);
        rig.write("\x0c");
        rig.until("cleared", |rig| rig.text().trim() == "me$ ls alp");
        rig.drafts("ls alp", Caret::End);
        let long = "y".repeat(45);
        rig.write(&long);
        rig.drafts(&format!("ls alp{long}"), Caret::End);
        rig.resize(30, 12);
        rig.write("z");
        rig.drafts(&format!("ls alp{long}z"), Caret::End);
        rig.cancel();
        assert_eq!(rig.reading.trail.lines_taken, taken);
    });
}

#[test]
fn output_over_an_empty_prompt_leaves_it_usable() {
    each_way(PLAIN, |rig| {
        rig.run("(until [ -e go ]; do sleep 0.02; done; echo job$?) & disown");
        release(rig);
        rig.until("printed a line", |rig| rig.above_cursor().ends_with("job0"));
    });
}

#[test]
fn other_uses_of_the_editor_are_not_the_prompt() {
    each_way(PLAIN, |rig| {
        rig.search();
        rig.write("\x03");
        rig.submit("read -e -p 'cost in $ '");
        rig.stays_unready();
        assert!(rig.reading.activity.is_busy());
        rig.write("1\r");
        rig.run("ask() { read -e -p 'Name: '; }");
        rig.submit("ask");
        rig.stays_unready();
        rig.write("x\r");
    });
}

#[test]
fn vi_command_mode_has_no_composer() {
    each_way("set -o vi; PS1='me$ '", |rig| {
        rig.write("\x1b");
        rig.stays_unready();
        rig.write("l");
        rig.stays_unready();
        rig.write("\r");
    });
}

#[test]
fn a_nested_program_is_not_the_shell() {
    let mut rig = start(PLAIN, true);
    for nested in ["bash --rcfile rc", r"printf '\e[?1049h\e[?2004hme$ '; read; printf '\e[?1049l'"] {
        rig.submit(nested);
        rig.stays_unready();
        rig.write("exit\r");
        rig.ready();
    }
}

#[test]
fn clear_and_exit_are_lines_taken() {
    for marks in [true, false] {
        let mut rig = start(PLAIN, marks);
        rig.run(r"printf '\e[H\e[2J\e[3J'");
        rig.submit("exit");
    }
}

#[test]
fn a_prompt_command_from_the_environment_is_kept() {
    let mut rig = Rig::start(profile("bash"), &["bash", "--norc"], &[("PROMPT_COMMAND", "PS1='mine: '")], &[]);
    assert!(rig.run(r#"echo "$PROMPT_COMMAND""#).contains("\nPS1='mine: '\n"));
    assert!(rig.reading.reported && rig.text().trim_end().ends_with("\nmine:"));
}

#[test]
fn strict_options_keep_the_marks_and_a_fresh_bash_works_without() {
    let mut rig = start("set -eu; IFS=:", true);
    assert_eq!(rig.run("false && :"), "");
    assert!(rig.reading.reported);
    assert_eq!(rig.run("exec bash --norc"), "");
    assert_eq!(rig.run("echo hi"), "hi");
}

#[test]
fn lines_that_fall_between_two_reads_are_all_taken() {
    for marks in [true, false] {
        let mut rig = start(PLAIN, marks);
        rig.write("echo a\recho b\recho c\r");
        rig.unwatched_until(|rig| rig.text().trim_end().ends_with("\nc\nme$"));
        rig.ready();
        assert_eq!(rig.reading.trail.lines_taken, 3);
        assert_eq!(*rig.reader.reply(rig.screen.last_frame()).text, "c");
    }
}

#[test]
fn a_reader_that_joins_late_sees_the_draft() {
    for marks in [true, false] {
        let mut rig = start(PLAIN, marks);
        rig.write("rm -r ");
        rig.drafts("rm -r ", Caret::End);
        rig.reader = ptyfence::profile::Reader::joining(&rig.profile);
        rig.seen.clear();
        rig.drafts("rm -r ", Caret::End);
        assert!(!rig.seen.iter().any(is_ready));
    }
}

#[test]
fn random_keys_leave_the_draft_that_bash_holds() {
    let keys = [
        "a", "b ", " ", "me$ ", "語", "\x7f", "\x01", "\x05", "\x15", "\x1b[D", "\x1b[C", "\x0c", "\x17", "\x0b",
        "\x1b[A",
    ];
    // Ctrl-T writes down what bash really holds.
    let rc = format!(r#"{PLAIN}; history -s old; bind -x '"\C-t": printf %s. "$READLINE_LINE" >held'"#);
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let typed: Vec<_> = (0..random.usize(1..8)).map(|_| *random.choice(&keys).unwrap()).collect();
        println!("seed {seed}: {typed:?}");
        let mut judge = start(&rc, false);
        judge.write(typed.concat() + "\x14");
        let held = |rig: &Rig| std::fs::read_to_string(rig.home.path().join("held")).unwrap_or_default();
        judge.until("wrote it down", |rig| !held(rig).is_empty());
        let held = held(&judge).replace('.', "");

        let mut rig = start(&rc, seed % 2 == 0);
        typed.iter().for_each(|key| rig.write(key));
        // Blanks behind the caret cannot be seen, but they are never nothing.
        let agrees = |text: &str| text.is_empty() == held.is_empty() && text.trim() == held.trim();
        rig.until(&format!("held {held:?}"), |rig| rig.reading.composer.as_ref().is_some_and(|it| agrees(&it.text)));
    }
}
