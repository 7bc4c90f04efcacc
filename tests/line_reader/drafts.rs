//! A person's draft is never taken for part of a prompt, nor a prompt for a draft.

use ptyfence::profile::{Caret, Holds};

use crate::others::{start_fish, start_zsh};
use crate::rig::{Rig, is_ready, profile, without_env};

const UP: &str = "\x1b[A";

#[track_caller]
fn never_ready(rig: &mut Rig) {
    // A doubtful prompt must last, and then so must the absence of what was typed ahead.
    for _ in 0..2 {
        rig.rest();
        assert!(!rig.seen.iter().any(is_ready), "ready in\n{}", rig.text());
    }
}

fn start_bash(rc: &str) -> Rig {
    Rig::start(without_env("bash"), &["bash", "--rcfile", "~/rc"], &[], &[("rc", rc)])
}

/// Types `keys`, which give `echo mine`, before the first prompt. The reader's first look finds both drawn.
fn types_ahead(mut rig: Rig, keys: &str) {
    println!("{keys:?}");
    rig.write(keys);
    rig.unwatched_until(|rig| rig.text().contains("echo mine"));
    never_ready(&mut rig);
    rig.write("\r");
    rig.until("ran the draft", |rig| rig.text().lines().any(|row| row.trim_end() == "mine"));
}

#[test]
fn a_line_recalled_before_the_first_prompt_is_a_draft() {
    for prompt in ["me$ ", "λ ", ""] {
        types_ahead(start_bash(&format!("history -s 'echo mine'; PS1='{prompt}'")), UP);
    }
}

#[test]
fn a_prompt_that_hid_behind_a_recalled_line_counts_after_that_line() {
    let mut rig = start_bash("history -s 'echo mine'; PS1='λ '");
    rig.write(UP);
    rig.unwatched_until(|rig| rig.text().contains("echo mine"));
    rig.write("\r");
    rig.unwatched_until(|rig| rig.above_cursor() == "mine");
    assert_eq!(rig.run("echo one"), "one");
}

#[test]
#[ignore = "needs fish"]
fn what_fish_makes_of_keys_before_the_first_prompt_is_a_draft() {
    for prompt in ["", "function fish_prompt; end", "function fish_prompt; echo here; echo; end"] {
        let rc = format!("{prompt}\nabbr -a m 'echo mine'; bind \\e\\[A 'commandline \"echo mine\"'");
        for keys in [UP, "m "] {
            types_ahead(start_fish(&rc), keys);
        }
    }
}

fn types_blanks_into_an_erasure(mut rig: Rig, keys: &[&str]) {
    let (plan, proof) = rig.stage(&"tall ".repeat(200).trim_end().replace(' ', "_"));
    rig.press(&plan.erase(rig.reading.composer.as_ref().unwrap(), &Holds::Text(proof)));
    rig.ready();
    keys.iter().for_each(|key| rig.write(key));
    rig.rest();
    never_ready(&mut rig);
}

#[test]
fn blanks_that_an_edit_leaves_after_a_tall_text_are_a_draft() {
    types_blanks_into_an_erasure(start_bash("PS1='me$ '"), &["x  ", "\x01", "\x04", "\x05"]);
}

#[test]
#[ignore = "needs python3 and python3.13"]
fn a_tab_after_a_tall_text_is_a_draft() {
    for program in ["python3", "python3.13"] {
        types_blanks_into_an_erasure(Rig::start(profile("python"), &[program, "-q"], &[], &[]), &["\t"]);
    }
}

#[test]
#[ignore = "needs zsh and fish"]
fn a_draft_that_starts_with_blanks_is_no_right_prompt() {
    let fish = "function fish_prompt; echo -n 'me> '; end; function fish_right_prompt; echo right; end";
    for mut rig in [start_zsh("PS1='me%% '; RPS1=right"), start_fish(fish)] {
        // With a key typed ahead, the right prompt is never seen alone.
        rig.submit("sh -c 'until [ -e go ]; do sleep 0.02; done'");
        rig.write("x");
        std::fs::write(rig.home.path().join("go"), "").unwrap();
        rig.drafts("x", Caret::End);
        rig.write("  echo mine\x01\x04");
        rig.drafts("  echo mine", Caret::LineStart);
        never_ready(&mut rig);
    }
}

#[test]
#[ignore = "needs zsh"]
fn a_wrapped_prompt_is_found_again_whichever_row_of_its_repaint_a_key_meets() {
    for row in 0..2 {
        let repaint = "TRAPALRM() { zle reset-prompt; TMOUT=0 }; TMOUT=1";
        let mut rig = start_zsh(&format!("PS1='{}%% '; {repaint}", "wide ".repeat(11)));
        rig.tear = true;
        rig.ready();
        let cursor = |rig: &Rig| rig.screen.last_frame().cursor();
        let end = cursor(&rig);
        rig.until("began to repaint", |rig| cursor(rig).col == 0 && cursor(rig).line == end.line - row);
        assert_eq!(rig.run("echo one"), "one");
    }
}
