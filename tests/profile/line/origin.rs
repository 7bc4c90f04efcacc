//! Where input begins, as the prompt is drawn again, moved or printed over.

use super::{RESPONDING, UNKNOWN, at};
use crate::scene::Scene;

fn bash() -> Scene {
    at("bash", "hello\n<on>$ ")
}

/// A shell whose prompt has scrolled away behind a tall text.
fn tall() -> Scene {
    let mut scene = bash();
    scene.types(&"tall".repeat(40));
    scene
}

#[test]
fn an_untouched_line_follows_its_prompt() {
    bash().show("\njob done\n$ ").reads("").types("a").reads("a");
    bash().show("\rnew$ ").reads("").types("a").reads("a");
    bash().show("job done\n").reads("").types("a").reads("a");
    bash().show("\njob done").reads(UNKNOWN);
    bash().show("filled").reads("filled");
    at("node", "> ").show("\njob done\n> ").reads("").types("a").reads("a");
    at("node", "> ").show("\n").reads(UNKNOWN);
    at("line", "<A>> <B>").show("filled").reads("filled");
    at("bash", "<on><A>$ <B>").types("a").show("\n<A>new: <B>a").reads("a");
}

#[test]
fn output_that_only_began_like_a_prompt_is_still_the_reply() {
    let mut scene = at("node", "> ");
    scene.write("\r").show("\n> ").reads("").show("quoted\n").reads(RESPONDING).show("> ").replies("> quoted");
    at("node", "> ").types("a").show("\rlost").reads(UNKNOWN).show("\r> a\x1b[K").reads("a");
    at("line", "<A>> <B>").show("\nlost").reads(UNKNOWN).write("\r").show("\n").has_taken(1);
}

#[test]
fn a_draft_follows_its_prompt() {
    bash().types("ab").show("\nchoices\n$ ab").reads("ab");
    bash().types("ab").show("\rxyz").reads(UNKNOWN);
    bash().types("ab").write("\x0c").show("\x1b[H\x1b[2J$ ab").reads("ab");
    bash().write("\x1b[A\x0c").show("\x1b[H\x1b[2J$ a\n$ b").reads("a\n$ b");
    bash().paste("a\n$ b").show("a\n$ b").reads("a\n$ b");
    bash().types("ab").write("\x15").show("\nchoices\n$ ").reads("");
    bash().types("ab").show("\n\n\n\n\n\nnew$ ab").reads("ab");
    at("bash", "<on>λ ").types("a b").show("\n\n\n\n\n\nμ a b").reads("…\n\n\n\n\nμ a b");
    at("python", "x\n<on>>>> ").paste("a\nb").show("\r\x1b[J\n>>> a\n... b").reads("a\nb");
    at("aider", "x\n<on>> ").paste("a\nb").show("\r\x1b[J\n> a\n> b").reads("a\nb");
}

#[test]
fn a_fresh_copy_of_a_wrapped_line_below_the_old_is_the_line() {
    let text = "abcdefghijklmnopqr";
    bash().write(text).write("st").show(&format!("{text}$ {text}st")).reads(&format!("{text}st"));
    bash().types(&format!("{text}$ {text}st")).reads(&format!("{text}$ {text}st"));
    bash().write("\x1b[A").show(&format!("{text}$ {text}st")).reads(&format!("{text}$ {text}st"));
}

#[test]
fn a_cursor_that_passes_by_in_a_repaint_does_not_move_the_prompts_end() {
    bash().show("\r").write("a").show("$ a").reads("a");
    bash().show("\r\x1b[K").types("$ a").reads("$ a");
    let wide = "a long prompt that wraps$ ";
    at("bash", &format!("<on>{wide}")).show("\r").write("a").show(&format!("\x1b[A{wide}a")).reads("a");
}

#[test]
fn after_a_tall_text_is_erased_the_line_begins_where_the_editor_thinks() {
    tall().write("\x15").show("\x1b[1;3H\x1b[J").reads("").types("a").reads("a").write("\x01").show("\x08").reads("a^");
    tall().write("\x15").show("\x1b[1;3H").reads(&format!("…{}|", &"tall".repeat(40)[58..]));
    tall().write("\x15").show("\x1b[1;5H\x1b[J").reads("…llta");
    tall().write("\x15").show("\x1b[2;3H\x1b[J").reads(&format!("…{}", &"tall".repeat(40)[58..80]));
    // The rest of the erasing moves the cursor on after the next key.
    tall().write("\x15").show("\x1b[H\x1b[J").write("a").show("  a").reads("a");
    tall().write("\x15").show("\x1b[H\x1b[J").types("  a").reads("  a");
    tall().write("\x15").show("\x1b[H\x1b[J").write("\t").show("  ").reads("  ");
    tall().write("\x15").show("\x1b[H\x1b[J").write("a").show("\x1b[6H\n\x1b[1;3Ha").reads("a");
}

#[test]
fn what_is_left_of_a_prompt_behind_the_caret_is_no_text() {
    let mut scene = at("bash", "<on>long$ ");
    scene.types("ab").write("\x15").show("\x1b[7G\x1b[K\x1b[3G").reads("").types("x").reads("x");
    scene.write("\x02").show("\x08").reads("xg$^");
}

#[test]
fn a_key_pins_a_prompt_that_has_moved() {
    bash().types("ab").show("\nchoices\n$ ab").paste("\nc").show("\nc").reads("ab\nc");
    let mut marked = at("bash", &format!("{}\n<on><A>$ <B>", "x".repeat(30)));
    marked.paste("a\nb").show("a\nb").write("\x05").screen.resize(ptyfence::Size::new(40, 6));
    marked.after(0).reads("a\nb");
}

#[test]
fn blanks_that_the_editor_adds_are_text_while_the_prompt_is_in_place() {
    at("bash", "<on>$ ").write("x\x7fa").show("  a").reads("  a");
    at("bash", "<on>long$ ")
        .types("a")
        .write("\x15")
        .show("\x1b[7G\x1b[K\r")
        .types("x")
        .write("\x7f")
        .show("\r")
        .reads("");
}

#[test]
fn a_row_of_a_draft_that_looks_like_the_prompt_is_not_taken_for_it() {
    bash().write("\x1b[A\x0c").show("\x1b[H\x1b[2J$ a\nxx\n$ b").reads("a\nxx\n$ b");
    bash().write("\x1b[A\x0c").show("\x1b[H$ a\x1b[K\nxx\x1b[K\n$ b").reads("a\nxx\n$ b");
    bash().write("\x1b[A").show("a\nb\nc\nd\ne\nf\n$ g").reads("…b\nc\nd\ne\nf\n$ g");
    bash().types("ab").show("\n\n\n\n\n\nx$ ").reads("…\n\n\n\n\nx$ ");
    at("bash", "<on>$ ").types("ab").show("\nnew$ ab").reads("ab\nnew$ ab");
    at("node", "> ").show("x").reads(UNKNOWN);
}

#[test]
fn a_prompt_that_is_drawn_afresh_has_grown_by_less_than_a_row() {
    let afresh = |length| format!("\n\n\n\n\n\n{}$ ", "x".repeat(length));
    at("bash", "<on>me$ ").types("ab").write("\x15").show(&afresh(21)).reads("");
    at("bash", "<on>me$ ").types("ab").write("\x15").show(&afresh(22)).reads(&format!("…{}", &afresh(22)[2..]));
}

#[test]
fn an_edited_command_is_read_where_a_resize_has_put_it() {
    let mut zsh = at("zsh", &format!("{}\n% <on>", "-".repeat(30)));
    zsh.screen.resize(ptyfence::Size::new(40, 6));
    zsh.after(0).write("\x1b[A").show("PS1=x").write("\r").show("\n<off>new> <on>").rest().reads("");
}

#[test]
fn tall_lines_behind_an_empty_prompt_are_erased_to_the_top_left_corner() {
    let lines = "tall\n".repeat(20) + "end";
    at("bash", "<on><A><B>").paste(&lines).show(&lines).write("\x15").show("\x1b[H\x1b[J").reads("");
}
