//! What the keys that were written say about a line.

use ptyfence::profile::TextSource;

use super::{RESPONDING, THINKING, UNKNOWN, at, ran};
use crate::scene::{CANONICAL, RAW, Scene};

fn bash() -> Scene {
    at("bash", "<on>$ ")
}

fn kernel() -> Scene {
    at("line", "<A>> <B>")
}

#[test]
fn after_escape_text_must_be_seen_to_go_in() {
    bash().write("\x1b").reads(UNKNOWN).write("x").reads(UNKNOWN).types("ab").reads("ab");
    bash().types("ab").write("\x1bx").write("c").reads(UNKNOWN).write("\x05").reads(UNKNOWN);
    bash().write("\x1bx").write("ab").show("ab\x08").reads(UNKNOWN);
    bash().write("\x1bi").reads("");
    bash().write("\x1bx\x1bi").reads(UNKNOWN);
    bash().write("\x1b\r").show("\n<off>").has_taken(1);
    at("node", "> ").write("\x1b").reads("").write("x").reads("");
}

#[test]
fn a_key_that_takes_an_argument_hides_the_next() {
    for prefix in ["\x16", "\x18", "\x11", "\x1d"] {
        bash().write(prefix).reads(UNKNOWN).types("a").reads("a");
        bash().write(prefix).write("\r").show("^M\n<off>").has_taken(0);
    }
    bash().write("\x16\x03").show("^C\n<off><on>$ ").reads("");
}

#[test]
fn a_frozen_screen_an_open_paste_and_a_search_have_no_composer() {
    bash().write("\x13").reads(UNKNOWN).write("a").reads(UNKNOWN).write("\x11").show("a").reads("a");
    bash().write("\x1b[200~a").reads(UNKNOWN).write("\x1b[201~").show("a").reads("a");
    bash().write("\x1b[200~a\x03").show("^C\n<off><on>$ ").rest().reads("");
    ran("$ ", "cat").write("\x1b[200~").show("<on>$ ").reads("");
    at("node", "> ").write("\x12").show("\nbck-i-search: _\x1b[A\x1b[3G").reads(UNKNOWN);
    at("node", "> ")
        .write("\r")
        .show("\n")
        .write("\x12")
        .show("> \nbck-i-search: _\x1b[A\x1b[3G")
        .rest()
        .reads(UNKNOWN);
    at("node", "> ").types("x").show("\nbck-i-search: _\x1b[A\x1b[4G").reads("x");
}

#[test]
fn blanks_behind_the_caret_are_known_by_their_keys() {
    for key in ["\x01", "\x02", "\x1b[D", "\x1b[H"] {
        bash().types(" ").write(key).show("\x08").reads(" ^");
    }
    for keys in ["\x01\x04", "\x01\x0b", "\x01\x1b[3~", "\x17\x01", "\x01\x05\x7f", "\x01\x1b[F\x15", "\t\x01"] {
        bash().types(" ").write(keys).show("\x08").reads("");
    }
    bash().types("  ").write("\x02\x7f").show("\x08\x08").reads("");
    bash().types(" ").write("\x01\x0c").show("\x08").reads(" ^");
}

#[test]
fn a_report_is_typing_only_where_the_kernel_edits() {
    bash().types(" ").write("\x01").write("\x1b[I").show("\x08").reads(" ^");
    kernel().write("\x1b[I").show("^[[I").reads("^[[I").write("\x7f").show("\x08 \x08").reads("^[[");
    kernel().write("\r").show("\n").write("\x1b[I").show("<A>> <B>").reads("");
}

#[test]
fn the_kernels_line_is_followed_by_its_keys_once_one_has_erased() {
    let mut scene = kernel();
    scene.types("abcdefghijklmnopqrst").write("\x7f\x7f\x7f").show("\x08 \x08\x08 \x08").reads(UNKNOWN);
    scene.write("\x15").reads("").write("cd").reads(UNKNOWN).show("cd").reads("cd");
    kernel().types("a語").write("\x7f").show("\x08\x08  \x08\x08").reads("a");
    kernel().types("ab").write("\x17\x7f").show("\x08\x08  \x08\x08").reads("");
    kernel().types("ab").write("\x04").reads(UNKNOWN);
    kernel().write("\x04").reads("");
    bash().types("ab").write("\x04").reads("ab");
    kernel().write("\r").show("\n").write("a\x1b[A").show("<A>> <B>").reads(UNKNOWN);
    kernel().write("\r").show("\n").write("a\x16\x15").show("<A>> <B>").reads(UNKNOWN);
    kernel().write("\r").show("\n").write("a\x1b[A\x15").show("<A>> <B>").reads("");
}

#[test]
fn keys_that_the_kernel_holds_count_as_shown_only_with_their_echo() {
    let mut scene = kernel();
    scene.write("\r").show("\n").write("x\x7f").show("<A>> <B>");
    assert_eq!(scene.write("a ").show("a").source(), TextSource::KeysOnly);
    assert_eq!(scene.show(" ").source(), TextSource::ScreenAndKeys);
    assert_eq!(scene.write("b").show("c").source(), TextSource::KeysOnly);
}

#[test]
fn ctrl_c_that_draws_nothing_is_waited_out() {
    bash().write("\x03").reads("");
    bash().types("a").write("\x03").after(499).reads(UNKNOWN).after(1).reads("a");
    bash().types("a").write("\x03").write("b").show("^C\n<off>").reads(UNKNOWN).show("<on>$ b").reads("b");
    bash().write("\x03").types("a").write("\r").show("\n<off>").reads(THINKING).has_taken(1);
    at("aider", "<on>> ").write("\x03").after(2099).reads(UNKNOWN).after(1).reads("");
    at("aider", "<on>> ").write("\r").show("\n<off><on>> ").reads("");
}

#[test]
fn keys_typed_ahead_are_waited_for_until_the_command_must_have_read_them() {
    ran("$ ", "cat").write("ab").show("<on>$ ").after(499).reads(RESPONDING).after(1).reads("");
    ran("$ ", "cat").write("ab").show("<on>$ ").show("a").reads("a");
    ran("$ ", "cat").write("ab").show("<on>$ ").show("x").reads(RESPONDING).rest().reads("x");
    ran("$ ", "cat").write("\x1b").show("<on>$ ").reads(RESPONDING).rest().reads("");
    ran("$ ", "cat").write("\t").show("<on>$ ").reads(RESPONDING).rest().reads("");
    ran("$ ", "cat").write("a\x01\x0b").show("<on>$ ").rest().reads("");
    ran("$ ", "cat").write("\x1b[A\x01").show("<on>$ old\x1b[3G").rest().reads("old^").show("\x1b[K").reads("");
    let mut marked = at("line", "<A>> <B>");
    marked.write("\r").show("\n").write("a").with(RAW).show("<A>> <B>").rest().reads("");
    at("line", "<A>> <B>").write("\r").show("\n").write("a").with(CANONICAL).show("<on><A>> <B>").rest().reads("a");
}

#[test]
fn a_key_is_judged_by_the_modes_of_the_last_read() {
    let mut scene = at("line", "<A>> <B>");
    scene.with(ptyfence::transport::Tty { echo: Some(false), ..CANONICAL }).after(0).write("a\r").feed("ok<A>> <B>");
    scene.reader.wrote(b"b\r", scene.screen.last_frame());
    scene.show("ok").has_taken(2);
}

#[test]
fn keys_that_a_command_has_read_are_forgotten() {
    for keys in [" ", "\x1b[A"] {
        ran("$ ", "cat").write(keys).show("<on>$ ").rest().types(" ").write("\x01").show("\x08").reads(" ^");
    }
}

#[test]
fn each_known_key_changes_only_what_it_can() {
    bash().types(" ").write("\x05\x01").show("\x08").reads(" ^");
    bash().types("ab").write("\x17").show("\r$ \x1b[K").types("a").write("\x7f").show("\x08 \x08").reads("");
    bash().write("\x1b[200~a\x03b").show("^C\n<off><on>$ b").rest().reads("b");
    at("node", "> ").types("a").write("\t").show("\nmenu\x1b[A\x1b[4G").reads("a");
}
