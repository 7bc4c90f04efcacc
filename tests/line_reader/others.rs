//! The other built-in line profiles.

use ptyfence::profile::{Caret, FailureKind, Step};

use crate::rig::{Rig, is_ready, profile, without_env};

/// What every program with a line editor must do. `print` makes the command that prints a text.
fn edits(rig: &mut Rig, print: fn(&str) -> String, unfinished: &str) {
    for words in
        ["one".into(), "word ".repeat(20) + "end", "日本語".repeat(15), "a".to_owned() + &"語 ".repeat(30) + "x"]
    {
        rig.withdraw(&print(&words));
        assert_eq!(rig.run(&print(&words)).trim_end_matches("\nundefined"), words);
    }
    for length in 10..42 {
        // One of these just fills its row.
        let word = "x".repeat(length);
        rig.withdraw(&print(&word));
        assert_eq!(rig.run(&print(&word)).trim_end_matches("\nundefined"), word);
    }
    // The start of an earlier line draws a suggestion.
    let start = &print("")[..4];
    rig.write(start);
    rig.drafts(start, Caret::End);
    rig.write("\x01");
    rig.drafts(start, Caret::LineStart);
    rig.write("\x05\x15");
    rig.ready();
    rig.write("zz");
    rig.drafts("zz", Caret::End);
    rig.seen.clear();
    rig.write("\x0c");
    rig.until("cleared", |rig| rig.text().trim().lines().count() <= 2 && rig.text().contains("zz"));
    rig.drafts("zz", Caret::End);
    rig.resize(50, 12);
    rig.write("z");
    rig.drafts("zzz", Caret::End);
    assert!(!rig.seen.iter().any(is_ready), "a repaint read as an empty line");
    // Ctrl-C would stop a prompt function that the resize has started.
    rig.rest();
    rig.cancel();
    rig.cancel_continuation(unfinished);
    let tall = print(&"tall ".repeat(200));
    if rig.profile.name() == "fish" {
        assert_eq!(rig.plan(&tall).err().map(|error| error.code()), Some("Unprovable"));
    } else {
        rig.withdraw(&tall);
    }
    assert!(rig.run(&print("end")).starts_with("end"));
    rig.search();
}

fn shell(rig: &mut Rig) {
    assert_eq!(rig.run("printf abc"), "abc");
    rig.withdraw("echo a\n  echo b");
    assert_eq!(rig.run("echo a\n  echo b"), "a\nb");
    rig.write("\r");
    rig.submit("sleep 0.3");
    rig.seen.clear();
    rig.write("qq ahead");
    rig.drafts("qq ahead", Caret::End);
    assert!(!rig.seen.iter().any(is_ready));
    rig.write("\x15");
    edits(rig, |text| format!("echo {text}"), "echo \"a");
}

pub fn start_zsh(rc: &str) -> Rig {
    Rig::start(profile("zsh"), &["zsh", "-d"], &[], &[(".zshrc", &format!("bindkey -e\n{rc}"))])
}

#[test]
#[ignore = "needs zsh"]
fn zsh() {
    // The widget draws a suggestion as zsh-autosuggestions does.
    let fancy = "PS1=$'%~\\n%* %# '; RPS1='at %?'
        hint() { POSTDISPLAY=${BUFFER:+ hint}; region_highlight=(\"$#BUFFER $(($#BUFFER + 5)) fg=8\") }
        done_() { POSTDISPLAY= }; zle -N zle-line-pre-redraw hint; zle -N zle-line-finish done_";
    for (rc, tear) in [("", false), (fancy, false), (fancy, true)] {
        let mut rig = start_zsh(rc);
        rig.tear = tear;
        shell(&mut rig);
    }
    let mut rig = Rig::start(without_env("zsh"), &["zsh", "-f"], &[], &[]);
    rig.remote = true;
    edits(&mut rig, |text| format!("echo {text}"), "echo \"a");
}

pub fn start_fish(rc: &str) -> Rig {
    let files = [(".config/fish/config.fish", rc), (".local/share/fish/generated_completions/none", "")];
    Rig::start(profile("fish"), &["fish"], &[], &files)
}

#[test]
#[ignore = "needs fish"]
fn fish() {
    let fancy =
        "function fish_prompt; echo -n $status (random 10 99)'> '; end; function fish_right_prompt; echo a b; end";
    for (rc, tear) in [("", false), (fancy, false), (fancy, true)] {
        let mut rig = start_fish(rc);
        rig.ready();
        rig.tear = tear;
        assert_eq!(rig.run("if true\n echo in\nend"), "in");
        if tear {
            // The prompt's row is joined to the output above, and the first key meets the cursor in passing.
            rig.run("printf abc");
            rig.until("went for the right prompt", |rig| rig.screen.last_frame().cursor().col == 0);
            assert_eq!(rig.run("echo one"), "one");
        }
        shell(&mut rig);
    }
}

#[test]
#[ignore = "needs fish"]
fn fish_gets_no_text_whose_start_it_would_drop() {
    let mut rig = start_fish("");
    rig.ready();
    assert_eq!(rig.plan(" echo one").err().map(|error| error.code()), Some("Unprovable"));
    rig.write("\x1b[200~ echo one\x1b[201~");
    rig.drafts("echo one", Caret::End);
}

#[test]
#[ignore = "needs fish"]
fn fish_with_a_slow_prompt() {
    let slow = "function fish_prompt; while not rm go 2>/dev/null; sleep 0.05; end; echo -n 'me> '; end";
    let mut rig = start_fish(slow);
    let late_prompt = |rig: &mut Rig| {
        rig.until("began the prompt", |rig| rig.screen.modes().bracketed_paste && rig.reading.composer.is_none());
        rig.stays_unready();
        rig.go();
        rig.ready();
    };
    late_prompt(&mut rig);
    rig.write("\r");
    late_prompt(&mut rig);
    rig.submit("source /dev/null");
    late_prompt(&mut rig);
    rig.submit("if true\n echo in\nend");
    late_prompt(&mut rig);
    assert_eq!(rig.reader.reply(rig.screen.last_frame()).text.into_inner(), "in");
}

#[test]
#[ignore = "needs fish"]
fn fish_with_an_empty_prompt() {
    let mut rig = start_fish("function fish_prompt; end");
    assert_eq!(rig.run("echo one"), "one");
    assert_eq!(rig.run("echo two"), "two");
}

fn python(program: &str) {
    for tear in [false, true] {
        let mut rig = Rig::start(profile("python"), &[program, "-q"], &[], &[]);
        rig.tear = tear;
        assert_eq!(rig.run("print('abc', end='\\n')"), "abc");
        rig.submit("input('name: ')");
        rig.stays_unready();
        rig.write("me\r");
        edits(&mut rig, |text| format!("print('{text}')"), "if 1:");
    }
}

#[test]
#[ignore = "needs python3.11"]
fn a_line_that_fills_its_row_is_taken_wherever_enter_meets_readlines_wrap() {
    let mut rig = Rig::start(profile("python"), &["python3.11", "-q"], &[], &[]);
    rig.tear = true;
    let word = "x".repeat(27);
    // readline wraps with a blank and a carriage return.
    for columns in [&[40][..], &[40, 1], &[40, 1, 0]] {
        rig.ready();
        rig.write(format!("print('{word}')"));
        for &column in columns {
            rig.until("drew so far", |rig| rig.screen.last_frame().cursor().col == column);
        }
        let taken = rig.reading.trail.lines_taken;
        rig.write("\r");
        rig.until("took the line", |rig| rig.reading.trail.lines_taken > taken);
        rig.ready();
        assert_eq!(*rig.reader.reply(rig.screen.last_frame()).text, word, "{columns:?}");
    }
}

#[test]
#[ignore = "needs python3"]
fn python_3() {
    python("python3");
}

#[test]
#[ignore = "needs python3.13"]
fn python_3_13() {
    python("python3.13");
}

#[test]
#[ignore = "needs python3"]
fn python_input_with_the_generic_profile() {
    let profile = profile("line").with_prompt("^say: ").unwrap();
    let mut rig = Rig::start(profile, &["python3", "-c", "while True: print(input('say: ').upper())"], &[], &[]);
    assert_eq!(rig.run("say: it"), "SAY: IT");
}

#[test]
#[ignore = "needs node"]
fn node() {
    for tear in [false, true] {
        let mut rig = Rig::start(profile("node"), &["node"], &[], &[]);
        rig.tear = tear;
        assert_eq!(rig.run("1 + 1"), "2");
        edits(&mut rig, |text| format!("console.log('{text}')"), "if (1) {");
    }
}

/// Two of aider's threads sometimes both draw a row.
#[track_caller]
fn assert_answers(rig: &mut Rig, text: &str) {
    let reply = rig.run(text);
    let words: Vec<_> = reply.split_whitespace().collect();
    assert!(matches!(words[..], ["LAB_REPLY"] | ["LAB_REPLY", "LAB_REPLY"]), "{reply:?}");
}

#[test]
#[ignore = "needs aider in the agent lab"]
fn aider() {
    let (lab, home) = (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/lab"), std::env::var("HOME").unwrap());
    let prefix = std::env::var("AGENT_LAB_PREFIX").unwrap_or(format!("{home}/.cache/agent-lab"));
    let mut rig = Rig::start(profile("aider"), &[lab, "run", "aider", "~/lab"], &[("AGENT_LAB_PREFIX", &prefix)], &[]);
    let texts =
        ["hello".into(), "a\tb\n\n> c\\".into(), "word ".repeat(20) + "@", "語".repeat(50), "tall ".repeat(200) + "."];
    for text in &texts {
        rig.withdraw(text);
        assert_answers(&mut rig, text);
    }
    let turns = std::fs::read_to_string(rig.home.path().join("lab/turns.jsonl")).unwrap();
    let turns = turns.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    assert_eq!(turns.map(|turn| turn["text"].as_str().unwrap().to_owned()).collect::<Vec<_>>(), texts);

    rig.submit("/run true; echo out");
    rig.until("asked", |rig| rig.reading.dialog.is_some());
    let dialog = rig.reading.dialog.clone().unwrap();
    assert!(
        dialog.question.ends_with("output to the chat?") && dialog.labels() == ["Yes", "No"],
        "{}",
        dialog.question
    );
    let Some(Step::Choose(keys)) = &dialog.choices[1].step else { panic!("no way to decline") };
    rig.press(keys);

    // Two interrupts in a row must not quit it.
    for _ in 0..2 {
        rig.submit("LAB_SLOW");
        rig.until("streamed", |rig| rig.reader.reply(rig.screen.last_frame()).text.contains("tick"));
        rig.write("\x03");
    }
    assert_answers(&mut rig, "again");
    assert!(rig.reading.failure.is_none());
    rig.submit("LAB_LIMIT");
    let limited =
        |rig: &Rig| rig.reading.failure.as_ref().is_some_and(|it| matches!(it.kind, FailureKind::UsageLimit { .. }));
    rig.until("hit the limit", limited);
}
