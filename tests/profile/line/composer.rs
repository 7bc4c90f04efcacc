//! The text behind a prompt, as each kind of editor draws it.

use super::{UNKNOWN, at};
use crate::scene::Scene;

fn zsh() -> Scene {
    at("zsh", "% <on>")
}

fn fish() -> Scene {
    at("fish", "<on>me> ")
}

fn python() -> Scene {
    at("python", "<on>>>> ")
}

fn a(count: usize) -> String {
    "a".repeat(count)
}

#[test]
fn the_caret_and_the_blanks_before_it_are_read() {
    at("node", "> ").types("ab  ").reads("ab  ").write("\x02").show("\x1b[4G").reads("ab|").show("\x08").reads("ab^");
    at("bash", "<on>$ ").paste("a \n\nb").show("a \n\nb").reads("a\n\nb").write("\x02").show("\r").reads("a\n\nb^");
    at("bash", "<on>$ ").paste("a\nb").show("a\nb\x1b[A\x1b[3G").reads("a\nb^");
    at("node", "> ").types("a").show("\nmenu\x1b[A\x1b[4G").reads("a");
    at("node", "> ").types("e\u{301}").reads("e\u{301}");
    at("node", "> ").types("e\u{301}語").reads("e\u{301}語").show("\x1b[4G").reads("e\u{301}語|");
}

#[test]
fn the_padding_before_a_wide_character_is_no_text() {
    at("node", "> ").write(&(a(17) + "語")).show(&(a(17) + " 語")).reads(&(a(17) + "語"));
    at("node", "> ").types(&(a(17) + " 語")).reads(&(a(17) + " 語"));
    at("node", "> ").write("\x1b[A").show(&(a(17) + " b")).reads(&(a(17) + " b"));
    fish().write(&(a(15) + "語")).show(&(a(15) + "\n語")).reads(&(a(15) + "語"));
    fish().paste("a\n語").show("a\n    語").reads("a\n語");
    fish().types("a").show("\n語\x1b[A\x1b[6G").reads("a");
}

#[test]
fn dim_or_grey_text_behind_the_caret_is_a_suggestion() {
    for style in ["2", "90", "38;5;240", "38;2;90;90;90"] {
        zsh().types("a").show(&format!("\x1b[{style}mb c\x1b[m\x1b[4G")).reads("a");
        zsh().write("ab").show(&format!("\x1b[{style}mab\x1b[m")).reads("ab");
        at("bash", "<on>$ ").types("a").show(&format!("\x1b[{style}mb\x1b[m\x08")).reads("ab|");
    }
    for style in ["31", "38;5;250", "38;2;90;90;200", "38;2;200;90;90", "38;2;250;250;250"] {
        // Any colour will do behind a caret that has only followed the keys.
        zsh().types("a").show(&format!("\x1b[{style}mb\x1b[m\x08")).reads("a");
        zsh().types("a").write("\x1b[D\x1b[C").show(&format!("\x1b[{style}mb\x1b[m\x08")).reads("ab|");
    }
    zsh().types("ab").show("\x1b[2mc\x1b[m\x1b[4G").reads("ab|");
    zsh().paste("a\nb").show("a\nb\x1b[2mc\nd\x1b[m\x1b[A\x1b[2G").reads("a\nb");
    zsh().paste("a\nb").show("a\n\x1b[2mb\x1b[m").reads("a\nb");
}

#[test]
fn a_cursor_behind_a_row_of_suggestion_is_a_torn_frame() {
    at("node", "> ").types("a").show("\n\x1b[90m// hint").reads(UNKNOWN).show("\x1b[m\x1b[A\x1b[4G").reads("a");
    at("node", "> ").write(&a(20)).show(&(a(18) + "\x1b[90maa")).reads(&a(20));
}

#[test]
fn a_right_prompt_is_no_text() {
    let right = "\x1b[15G12:00\x1b[3G";
    zsh().show(right).reads("").types("a  b").reads("a  b").write("\x01").show("\x1b[3G").reads("a  b^");
    zsh().show(right).types(&a(11)).reads(&a(11)).write("\x01").show("\x1b[3G").reads(&(a(11) + "^"));
    // These first keys were written before it was drawn.
    zsh().write("a  b").show(right).show("a  b\x1b[3G").reads("a  b^");
    zsh().write("a  b\x01").show(right).show("a  b\x1b[3G").reads("a  b^");
    zsh().write("a\x17").show("\x1b[13G1  2:00\x1b[3G").reads("");
    zsh().write("a  b\x01").show("a  b\x1b[3G").reads("a  b^");
    zsh().write("\x1b[A").show(&format!("{}  b\x1b[3G", a(13))).reads(&format!("{}  b^", a(13)));
    zsh().write("\x1b[A").show(&format!("{}  bbbbbbb\x1b[A\x1b[3G", a(13))).reads(&format!("{}  bbbbbbb^", a(13)));
}

#[test]
fn a_right_prompt_that_the_editor_does_not_know_of_is_typed_over() {
    let bash = || at("bash", "<on><A>\x1b[16G12:00\r$ <B>");
    bash().types("ab").reads("ab").write("\x01").show("\x1b[3G").reads("ab^");
    bash().types(&a(15)).reads(&a(15));
    bash().types(&(a(13) + "12")).reads(&(a(13) + "12"));
    bash().types("a0").show("\x1b[K\x1b[3G").reads("a0^");
    bash().paste("a\nb").show("a\nb").reads("a\nb");
    at("bash", "<on>$ ").show("\x1b[16G12:00\x1b[3G").reads(&format!("{}12:00^", " ".repeat(13)));
}

#[test]
fn margins_and_wrap_marks_are_no_text() {
    python().paste("a\n  b").show("a\n...   b").reads("a\n  b");
    python().write(&a(20)).show(&(a(15) + "\\\n" + &a(5))).reads(&a(20));
    python().types(&(a(14) + "\\")).reads(&(a(14) + "\\"));
    python().paste(&(a(14) + "\\\nb")).show(&(a(14) + "\\\n... b")).reads(&(a(14) + "\\\nb"));
    python().write(&a(20)).show(&(a(15) + "\\\n" + &a(5) + "\x1b[A\x1b[5G")).reads(&(a(20) + "^"));
    python().types("a\\").write("\x01").show("\x1b[5G").reads("a\\^");
    fish().paste("a\n b").show("a\n         b").reads("a\n b");
    fish().write("\x1b[A").show("a\n      b").reads("a\n  b");
    fish().write(&a(18)).show(&(a(16) + "\naa")).reads(&a(18));
    fish().paste(&(a(16) + "\nb")).show(&(a(16) + "\n    b")).reads(&(a(16) + "\nb"));
    fish().paste(&("b\n".to_owned() + &a(16))).show(&format!("b\n    {}\n", a(16))).reads(&format!("b\n{}", a(16)));
}

#[test]
fn where_the_prompt_is_the_margin_a_row_without_it_is_a_menus() {
    let mut scene = at("aider", "<on>> ");
    scene.write("ab").show("a\n> b\n  menu\x1b[A\x1b[4G").reads("a\nb").show("\x1b[A").reads("a\nb|");
    assert_eq!(scene.reading.composer.as_ref().unwrap().width, 18);
    at("aider", "<on>> ").write("x").show("a\n> b\n> c\n> d\n> e\n> f").reads("…a\nb\nc\nd\ne\nf");
    at("aider", "<on>> ").write("x").show("a\n> b\n> c\n> d\n> e").reads("a\nb\nc\nd\ne");
    assert_eq!(at("node", "> ").reading.composer.unwrap().width, 0);
}

#[test]
fn a_text_whose_start_has_scrolled_away_is_clipped() {
    at("node", "> ").types(&a(117)).reads(&a(117)).types("bb").reads(&format!("…{}bb", a(99)));
    zsh().paste("a\nb").show("\n\n\n\n\n\n\x1b[H>....\nb").reads("…b");
    let mut small = Scene::new("node", "");
    small.screen.resize(ptyfence::Size::new(20, 2));
    small.show("> ").types(&a(97)).reads(&a(97)).types("bb").reads(&format!("…{}bb", a(79)));
}

#[test]
fn lines_that_pile_up_on_the_last_row_are_checked_against_the_keys() {
    let piled = |keys: &str, rows: &str| {
        let mut scene = at("bash", "<on>$ ");
        scene.paste("a\nb\nc\nd\ne\nf\ng\nh\ni\nlast").write(keys).show("a\nb\n").show(rows);
        scene
    };
    piled("", "c\nd\ne\nf\ng\rh\ri\rlast").reads("…d\ne\nf\ng\nh\ni\nlast");
    piled("", "c\nd\ne\nf\ng\rh").reads("…b\nc\nd\ne\nf\nh");
    piled("", "c\nd\ne\nf\nst").reads("…b\nc\nd\ne\nf\nst");
    // Only a last line that wraps may show just its end.
    let wrapping = format!("\x1b[200~{}\x1b[201~", "-".repeat(16) + "st");
    piled(&wrapping, "c\nd\ne\nf\nst").reads("…d\ne\nf\ng\nh\ni\nlast----------------st");
    piled(&wrapping, "c\nd\ne\nf\nxst").reads("…b\nc\nd\ne\nf\nxst");
    piled("", "c\nd\ne\nf\n").reads("…b\nc\nd\ne\nf\n");
    piled("", "d\nc\ne\nf\nlast").reads("…b\nd\nc\ne\nf\nlast");
    piled("\x05", "c\nd\ne\nf\nlast").reads("…b\nc\nd\ne\nf\nlast");
    piled("", "last").reads("a\nb\nlast");
    zsh().paste("a\nb\nc\nd\ne\nf\ng\nlast").show("a\nb\nc\nd\ne\nf\nlast").reads("…b\nc\nd\ne\nf\nlast");
}

#[test]
fn of_a_very_long_text_only_the_end_is_remembered() {
    let mut scene = at("bash", "<on>$ ");
    let (start, end) = ("first\n".repeat(6), "row\n".repeat(40_000) + "last");
    scene.write("\x1b[200~").write(&start);
    end.as_bytes().chunks(4000).for_each(|chunk| scene.reader.wrote(chunk, scene.screen.last_frame()));
    assert!(scene.write("\x1b[201~").show(&start).show("last").proves(&(start.clone() + &end)));
    let mut short = at("bash", "<on>$ ");
    assert!(!short.paste(&end[end.len() - 60_000..]).show(&start).show("last").proves(&end));
}

#[test]
fn a_margin_is_cut_only_from_rows_that_the_editor_began() {
    let rows = format!("{}  b\n    c\n    d\n    e\n    f\n  g", a(16));
    fish().write("\x1b[A").show(&rows).reads("…  b\nc\nd\ne\nf\ng");
    at("bash", "<on>$ ").paste("a\n b").show("a\n   b").reads("a\n   b");
}

#[test]
fn only_the_first_row_ends_in_a_right_prompt_and_only_unmoved_keys_say_where() {
    let (text, right) = (format!("a\n{}00", a(16)), "\x1b[15G12:00\x1b[3G");
    at("bash", "<on><A>\x1b[16G12:00\r$ <B>").paste(&text).show(&text).show("\r").reads(&format!("{text}^"));
    at("bash", "<on><A>$ <B>").show("old\x1b[3G").reads("old^");
    zsh().write("\x1b[Aa").show(right).show("a  b\x1b[3G").reads("a  b^");
    zsh().write("a  bcdefg").show(right).show("a  bcdefg").reads("a  bcdefg");
}

#[test]
fn a_suggestion_starts_at_a_visible_cell_on_any_row_of_the_screen() {
    at("zsh", "\n\n\n\n\n\n\n% <on>").types("a").show("\x1b[2mb\x1b[m\x08").reads("a");
    zsh().types("a").show("\x1b[2m \x1b[mb\x1b[4G").reads("a b|");
}

#[test]
fn a_composer_says_when_keys_have_helped_to_read_it() {
    use ptyfence::profile::TextSource::*;
    assert_eq!(zsh().types("a").source(), Screen);
    assert_eq!(zsh().types(" ").write("\x01").show("\x08").source(), KeysOnly);
    let lines = "a\nb\nc\nd\ne\nf\ng";
    assert_eq!(at("bash", "<on>$ ").paste(lines).show(lines).source(), ScreenAndKeys);
    assert_eq!(
        at("bash", "<on>long$ ").types("a").write("\x15").show("\x1b[7G\x1b[K\r").types("x").source(),
        ScreenAndKeys
    );
}
