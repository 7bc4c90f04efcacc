//! Programs that have no profile of their own.

use ptyfence::transport::Tty;

use super::{RESPONDING, UNKNOWN};
use crate::scene::{RAW, Scene};

fn generic() -> Scene {
    Scene::new("line", "line.prompt = '> '")
}

#[test]
fn a_program_that_leaves_bracketed_paste_on_takes_several_turns() {
    for (keys, prompt) in
        [("line.prompt = '^> '", "> "), ("line.prompt = '^> '\nline.raw = true", "> "), ("", "<A>> <B>")]
    {
        let mut scene = Scene::new("line", keys);
        scene.with(RAW).show("<on>").show(prompt);
        for (turn, text) in (1..).zip(["one", "two", "three"]) {
            assert!(scene.reads("").paste(text).show(text).proves(text));
            scene.write("\r").show("\n").reads("[Thinking]").show(&format!("got {text}\n")).reads("[Responding]");
            scene.show(prompt).reads("").has_taken(turn).replies(&format!("got {text}"));
        }
    }
}

#[test]
fn after_a_key_was_erased_during_a_command_a_text_is_proven_only_by_its_echo() {
    let mut scene = generic();
    scene.show("> ").types("list").write("\r").show("\n").types("x").write("\x7f").show("\x08 \x08");
    scene.show("done\n> ").reads("");
    assert!(!scene.write("list").proves("list"));
    assert!(!scene.after(5000).proves("list"));
    assert!(!scene.show("lis").proves("list"));
    assert!(scene.show("t").proves("list"));
}

#[test]
fn a_draft_that_ends_in_the_wrap_mark_is_read_beside_a_right_prompt() {
    let keys = "[line]\nprompt = '^> '\nraw = true\nright_prompt = true\nwrap_mark = '\\'";
    for right in ["", "12:00"] {
        for length in 0..10 {
            let draft = "x".repeat(length) + "\\";
            let mut scene = Scene::new("line", keys);
            scene.with(RAW).show(&format!("> \x1b[15G{right}\x1b[3G")).reads("").types(&draft).reads(&draft);
        }
    }
}

#[test]
fn keys_typed_ahead_of_a_marked_prompt_are_a_draft_where_the_terminal_is_not_known() {
    let mut scene = Scene::new("line", "");
    scene.with(Tty::default()).show("<A>> <B>").types("go").write("\r").show("\n<C>").types("half");
    scene.show("<A>> <B>").rest().reads("half");
}

#[test]
fn an_inherited_draft_is_no_part_of_a_prompt_that_matches_in_mid_line() {
    for draft in ["  ", "a > ", "abc"] {
        generic().feed("db> ").feed(draft).join().rest().reads(UNKNOWN).types("x").write("\x7f").rest().reads(UNKNOWN);
    }
    generic().feed("the end of a tall draft> ").join().rest().reads(UNKNOWN);
    generic().feed("db> ").join().rest().reads("");
    generic().feed("db> ").join().types("x").rest().reads("x");
}

#[test]
fn a_match_in_mid_line_counts_only_if_the_last_prompt_was_one() {
    generic().show("> ").write("\r").show("\ncopying > ").rest().reads(RESPONDING);
    let mut scene = generic();
    scene.show("db> ").rest().write("\r").show("\ndb> ").reads("");
    scene.write("\r").show("\nxx> ").reads(RESPONDING).rest().reads("");
}
