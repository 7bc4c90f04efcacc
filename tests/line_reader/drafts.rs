//! A person's draft is never taken for part of a prompt, nor a prompt for a draft.

use ptyfence::profile::{Caret, Holds, Reader};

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

fn start_with_right_prompts() -> [Rig; 2] {
    let fish = "function fish_prompt; echo -n 'me> '; end; function fish_right_prompt; echo right; end";
    [start_zsh("PS1='me%% '; RPS1=right"), start_fish(fish)]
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
    for mut rig in start_with_right_prompts() {
        // With a key typed ahead, the right prompt is never seen alone.
        rig.submit("sh -c 'until [ -e go ]; do sleep 0.02; done'");
        rig.write("x");
        rig.go();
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

#[test]
fn a_sign_in_a_recalled_line_ends_no_prompt() {
    let mut rig = start_bash("history -s 'echo mine # note'; PS1='λ '");
    rig.write(UP);
    rig.unwatched_until(|rig| rig.text().contains("# note"));
    rig.write("\x17");
    rig.unwatched_until(|rig| rig.text().trim_end().ends_with("echo mine #"));
    never_ready(&mut rig);
}

#[test]
fn keys_that_a_command_has_read_do_not_hide_a_changed_prompt() {
    for keys in ["q", " q", "\x1b[Bq"] {
        let mut rig = start_bash("PS1='me $([ $? = 0 ] && echo ✔ || echo ✘) '");
        rig.submit("read -sd q -p \"more$?\"; false");
        rig.shows("more0");
        rig.write(keys);
        assert_eq!(rig.run("echo one"), "one");
    }
}

/// Types `keys`, after which the shell opens a line with `echo mine` in it.
fn fills(rig: &mut Rig, keys: &[&str]) {
    println!("{keys:?}");
    assert_eq!(rig.run("echo mine"), "mine");
    keys.iter().for_each(|key| rig.write(key));
    rig.rest();
    rig.until("held the line", |rig| rig.reading.composer.as_ref().is_some_and(|it| it.text.trim_end() == "echo mine"));
    never_ready(rig);
    rig.write("\x05\x15");
    assert_eq!(rig.run("echo one"), "one");
}

#[test]
fn a_line_that_bash_has_filled_is_a_draft() {
    for prompt in ["me$ ", r"\# $ ", "me>", "λ "] {
        let mut rig = start_bash(&format!("shopt -s histverify; PS1='{prompt}'"));
        fills(&mut rig, &["!!\r"]);
    }
}

#[test]
#[ignore = "needs zsh"]
fn a_line_that_zsh_has_filled_is_a_draft() {
    let mut rig = start_zsh("setopt hist_verify; PS1='%! %% '; RPS1=right");
    fills(&mut rig, &["!!\r"]);
    fills(&mut rig, &["print -z 'echo mine '\r"]);
    fills(&mut rig, &["echo mine\x01", "\x1bq", "true\r"]);
    fills(&mut start_zsh("setopt hist_verify; PS1='➜  dir '"), &["!!\r"]);
}

#[test]
#[ignore = "needs fish"]
fn a_line_that_fish_has_filled_is_a_draft() {
    fills(&mut start_fish("function again; commandline 'echo mine'; end"), &["again\r"]);
}

#[test]
#[ignore = "needs zsh"]
fn a_prompt_that_grows_or_changes_is_no_draft() {
    let mut rig = start_zsh("PS1='➜  dir '; grow() { PS1+=\"$1 \" }; bare() { PS1='me>' }");
    for command in ["grow 'git:(main)'", "grow ✗", "PS1='%% '", "PS1='me:'", "PS1='%% '", "bare"] {
        assert_eq!(rig.run(command), "");
    }
    assert_eq!(rig.run("echo one"), "one");
}

#[test]
#[ignore = "needs zsh and fish"]
fn a_line_recalled_ahead_with_the_caret_before_it_stays_a_draft() {
    for mut rig in start_with_right_prompts() {
        std::fs::write(rig.home.path().join("hold"), "until [ -e go ]; do sleep 0.02; done").unwrap();
        rig.submit("sh hold");
        rig.write([UP, "\x01"].concat());
        rig.go();
        rig.drafts("sh hold", Caret::LineStart);
        rig.write("\x0c");
        rig.rest();
        never_ready(&mut rig);
    }
}

#[test]
fn a_sign_inside_the_first_prompt_does_not_end_it() {
    assert_eq!(start_bash("PS1='➜  dir '").run("echo one"), "one");
}

#[test]
fn a_prompt_that_may_be_a_shorter_one_with_a_draft_is_probed() {
    let mut rig = start_bash("PS1='➜  dir '");
    rig.reader = Reader::joining(&rig.profile);
    rig.drafts(" dir ", Caret::End);
    rig.rest();
    rig.write("\x03");
    rig.shows("^C\n➜  dir");
    // It looks the same as a shorter prompt with a draft that the shell has put back.
    rig.probe();
    assert_eq!(rig.run("echo one"), "one");

    let mut rig = start_bash("PS1='me$ '; grow() { PS1+='more '; }");
    rig.submit("grow");
    assert_eq!(rig.run("echo one"), "one");
}

#[test]
#[ignore = "needs zsh"]
fn a_search_that_was_opened_ahead_is_no_prompt() {
    let mut rig = start_zsh("stty rprnt undef");
    rig.submit("until [ -e go ]; do sleep 0.02; done");
    rig.write("\x12");
    rig.go();
    rig.shows("search");
    never_ready(&mut rig);
}
