//! Keys that are written before the reader has found the prompt, or that the editor has yet to draw.

use super::{CONTINUES, UNKNOWN};
use crate::scene::Scene;

#[test]
fn a_later_line_of_a_draft_is_no_prompt() {
    Scene::new("bash", "").paste("a\n$ ").show("<on>$ a\n$ ").rest().reads("?");
    Scene::new("fish", "").write("begin\r").show("<on>λ begin\n  ").rest().reads("?");
    Scene::new("fish", "").write("begin\rb").show("<on>λ begin\n  a ❯ ").rest().reads("?");
    Scene::new("aider", "").paste("a\n").show("<on>> a\n> ").rest().reads("?");
    Scene::new("python", "").write("aaaaaaaaaaaaaaa>>> \x0c").show("<on>>>> aaaaaaaaaaaaaaa\\\n>>> ").rest().reads("?");
}

#[test]
fn a_line_entered_ahead_can_leave_its_command_unfinished() {
    Scene::new("bash", "").write("if x\r").show("<on>$ if x\n<off><on>> ").rest().reads(CONTINUES);
    let mut scene = Scene::new("bash", "");
    scene.show("<on>$ ").write("\r").show("\n<off>").write("if x\r").show("<on>$ if x\n<off><on>> ");
    scene.rest().reads(CONTINUES);
}

#[test]
fn half_of_a_continuation_prompt_is_not_the_primary_one() {
    let mut scene = Scene::new("bash", "");
    scene.show("<on>me>").rest().reads("").types("if x").write("\r").show("\n<off><on>>").reads("[Responding]");
    scene.show(" ").reads(CONTINUES);
}

#[test]
fn keys_behind_ctrl_c_on_an_empty_line_go_to_the_next() {
    let mut scene = Scene::new("python", "");
    scene.show("<on>>>> ").write("\x03").write("  ").show("\n<off><on>>>>   ").rest().reads("  ");
    let mut scene = Scene::new("bash", "");
    // The first prompt may itself be these keys, so nothing says where the second ends.
    scene.write("\x03a $ ").show("<on>$ ").show("^C\n<off><on>$ a $ ").rest().reads("?");
}

#[test]
fn blanks_typed_ahead_stay_a_draft_behind_the_caret() {
    Scene::new("node", "").write(" \x1b[D").show(">  \x08").rest().reads(" ^");
    Scene::new("python", "").write("   \x0c").show("   >>>    ").show("\r>>>    ").rest().reads(UNKNOWN);
    Scene::new("node", "").write(" ").show("> ").rest().reads("");
}

#[test]
fn a_draft_is_not_gone_while_a_repaint_has_drawn_only_the_prompt() {
    let mut scene = Scene::new("bash", "");
    scene.show("<on>$ ").types("abc").write("\x7f").show("\r\x1b[K$ ").reads(UNKNOWN).show("ab").reads("ab");
    scene.write("\x1b[A").show("\x08\x08old").reads("old").after(500);
    scene.show("\r\x1b[K$ ").reads(UNKNOWN).show("old").reads("old");
    scene.show("\r\x1b[K$ ").after(499).reads(UNKNOWN).after(1).reads("");
    scene.write("\x1b[A").show("old").after(500).write("\x15").after(499).show("\r\x1b[K$ ").reads("");
}

#[test]
fn a_text_behind_a_lost_prompt_is_gone_only_once_it_is_erased() {
    let mut scene = Scene::new("bash", "");
    scene.show("<on>$ ").types(&"tall".repeat(40)).write("\x15").show("\x1b[1;3H\x1b[J").reads("");
    scene.types("abc").reads("abc").write("\x15").reads("abc").show("\x1b[3G\x1b[K").reads("");
}

#[test]
fn a_tall_draft_that_ends_like_the_prompt_is_no_fresh_prompt() {
    let mut scene = Scene::new("bash", "");
    scene.show("<on>$ ").paste("a\nb\nc\nd\ne\nf\ng $ ").write("\x1b[Z").show("a\nb\nc\nd\ne\nf\ng $ ");
    assert!(scene.reading.composer.as_ref().is_some_and(|composer| composer.text.ends_with("g $ ")));
}

#[test]
fn a_scrolled_editor_that_shows_nothing_is_not_empty() {
    let mut scene = Scene::new("zsh", "");
    scene.show("% <on>").paste("a\nb\nc\nd\ne\nf\ng").write("\x1b[Z").show("\n\n\n\n\n\n\x1b[H>....\n").reads("…");
    assert!(scene.reading.composer.as_ref().is_some_and(|composer| !composer.is_empty()));
}

#[test]
fn a_draft_of_which_a_part_was_drawn_is_not_gone_in_a_repaint() {
    Scene::new("bash", "").show("<on>$ ").write("abc").show("ab").show("\r$ \x1b[K").reads(UNKNOWN);
}

#[test]
fn a_mark_or_a_short_text_leaves_no_doubt_where_the_prompt_ends() {
    Scene::new("bash", "").paste("a\nb").show("<on><A>$ <B>a\nb").rest().reads("a\nb");
    Scene::new("python", "").write("abcdef").show("<on>>>> abcdef").rest().reads("abcdef");
}

#[test]
fn enter_typed_ahead_casts_no_doubt_on_a_prompt_of_two_rows() {
    Scene::new("bash", "").write("\r").show("<on>top\n$ ").rest().reads("");
    let mut fish = Scene::new("fish", "");
    fish.show("<on>top\nme> ").types("ls").write("\r").show("\n<off>").write("\r");
    fish.show("<on>top\nme> ").rest().reads("");
}

#[test]
fn a_new_prompt_after_enter_typed_ahead_may_be_a_line_that_fish_has_kept() {
    Scene::new("fish", "").write("\r").show("<on>top\nme> ").rest().reads("?");
}

#[test]
fn an_edit_before_the_first_prompt_hides_its_end_unless_the_line_was_emptied() {
    Scene::new("bash", "").write("\t").show("<on>λ old ").rest().reads("?");
    Scene::new("bash", "").write("a\x17\x15").show("<on>λ ").rest().reads("");
}

#[test]
fn blanks_may_be_the_indent_of_a_draft_where_the_editor_indents() {
    Scene::new("fish", "").show("<on>    ").rest().reads("?");
    Scene::new("fish", "line.computes_prompt = false").show("<on>").rest().reads("");
    Scene::new("bash", "").show("<on>    ").rest().reads("");
}

#[test]
fn a_later_row_of_lines_typed_ahead_is_no_prompt() {
    let mut scene = Scene::new("bash", "");
    scene.paste("a\nb").show("<on>$ a\nme$ ").rest().reads("?");
}
