//! Where an agent's composer and its dialogs begin and end, on screens that differ from the usual by one thing.

use ptyfence::profile::{Caret, Reader};
use ptyfence::{Key, Profile};

use crate::boxed::{draw, opencode, read, read_with, reader, text};

const SHADE: &str = "\x1b[48;5;240m\x1b[K";

#[test]
fn a_box_with_a_wrong_edge_or_the_cursor_outside_is_no_composer() {
    let screens = [
        ("claude", "=\n  no marker@\n=".into()),
        ("claude", "  no marker@\n=".into()),
        ("claude", "\n❯ @\n=".into()),
        ("claude", "=\n❯ @\n\nend".into()),
        ("codex", format!("{SHADE}words\n{SHADE}› @\n{SHADE}")),
        ("codex", format!("{SHADE}\n{SHADE}› @\n{SHADE}words")),
        ("codex", format!("{SHADE}\n{SHADE}› @\n\nend")),
        ("opencode", opencode("", "").replace("Build", "@Build")),
        ("opencode", opencode("\x1b[40G@", "")),
    ];
    for (agent, rows) in screens {
        assert_eq!(text(agent, &rows), None, "{agent}: {rows}");
    }
}

#[test]
fn a_shaded_composer_ends_with_its_shade_or_at_a_rule() {
    assert_eq!(text("codex", &format!("{SHADE}\n{SHADE}› a@\n{SHADE}\n=")).unwrap(), "a\n");
    assert_eq!(text("codex", &format!("{}{SHADE}\n{SHADE}› a@\n{SHADE}", "\n".repeat(13))).unwrap(), "a");
    assert_eq!(text("codex", &format!("{SHADE}\n{SHADE}› a@\n{SHADE}\n{SHADE}")).unwrap(), "a\n");
    let rows = format!("{SHADE}  🏽\n{SHADE}› a@\n{SHADE}  🏽");
    assert_eq!(text("codex", &rows).unwrap(), "a");
}

#[test]
fn text_below_the_view_puts_the_caret_before_the_end() {
    let caret = |agent, rows: &str| read(agent, rows).composer.map(|it| (it.text, it.caret)).unwrap();
    assert_eq!(caret("claude", "=\n❯ a@\n─── ↓ 2 more ──"), ("a".into(), Caret::Elsewhere));
    assert_eq!(caret("claude", "=\n❯ @a\n─── ↓ 2 more ──"), ("a".into(), Caret::LineStart));
    assert_eq!(caret("codex", "=\n› a@\x1b[40G↑\n="), ("a".into(), Caret::End));
    assert_eq!(caret("codex", "=\n› a@\x1b[40G↓\n="), ("a".into(), Caret::Elsewhere));
}

#[test]
fn a_box_that_runs_off_the_screen_has_its_text_and_never_reads_empty() {
    let at_foot = |rows: &str| format!("{}{rows}", "\n".repeat(60));
    let mut claude = reader("claude");
    assert!(read_with(&mut claude, "=\n❯ @\n=\n  -- INSERT --").composer.is_some());
    assert_eq!(read_with(&mut claude, &at_foot("=\n❯ one\n  two@")).composer.unwrap().text, "one\ntwo");
    assert!(read_with(&mut claude, &at_foot("=\n❯ @")).composer.is_none());
    assert!(read_with(&mut claude, "=\n❯ one\n  two@").composer.is_none(), "an edge that has room is not drawn yet");
}

#[test]
fn a_drawn_caret_counts_over_the_cursor_also_in_a_row_that_spills() {
    let composer = |rows: &str| read("gemini", rows).composer.map(|it| (it.text, it.caret)).unwrap();
    assert_eq!(composer("=\n > @ab\x1b[7m \n="), ("ab".into(), Caret::End));
    let long = "a".repeat(37) + "bc";
    assert_eq!(composer(&format!("=\n > @{long}\x1b[7m \x1b[m\n=")), (long.clone(), Caret::End));
    assert_eq!(composer(&format!("=\n > {long}\x1b[7md@\n=")), (long.clone() + "d", Caret::Elsewhere));
    assert_eq!(composer(&format!("=\n > {long}\n   d@\x1b[7m \n=")), (long + "\nd", Caret::End));
}

#[test]
fn a_suggestion_is_known_by_its_words_only_with_the_caret_before_it() {
    let profile = Profile::from_toml("version = 1\nextends = 'claude'\nbox.composer.suggestion = '^Try'").unwrap();
    let text = |rows| read_with(&mut Reader::new(&profile), rows).composer.unwrap().text;
    assert_eq!(text("=\n❯ @Try it\n="), "");
    assert_eq!(text("=\n❯ T@ry it\n="), "Try it");
    assert_eq!(text("=\n❯ a\n  @Try it\n="), "a\nTry it");
}

#[test]
fn a_grey_of_the_colour_cube_is_a_suggestion_unless_it_is_near_black_or_white() {
    for (index, is_faint) in [(16, false), (59, true), (102, true), (145, true), (188, false), (60, false), (65, false)]
    {
        let shown = text("claude", &format!("=\n❯ @\x1b[38;5;{index}mwords\n=")).unwrap();
        assert_eq!(shown.is_empty(), is_faint, "{index}");
    }
}

#[test]
fn a_letter_behind_a_joiner_is_no_debris() {
    for (letter, rows) in [("é", "=\n› k@ é\n="), ("!", "=\n› k@ !\n=")] {
        let mut reader = reader("codex");
        reader.wrote(format!("a\u{200d}{letter}").as_bytes(), draw(rows).last_frame());
        assert_eq!(read_with(&mut reader, rows).composer.unwrap().text, format!("k {letter}"));
    }
}

#[test]
fn a_question_comes_without_its_frame_and_its_options_without_the_rows_around_them() {
    let dialog = |rows: &str| read("claude", &format!("=\n{rows}\n esc to cancel")).dialog.unwrap();
    let framed = dialog("│ Go on? │\n ❯ 1. Yes\n   not an option\n   2. No");
    assert_eq!((&*framed.question, framed.labels()), ("Go on?", vec!["Yes".to_owned()]));
    assert_eq!(dialog(" Go on?\n ❯ 1. Yes\n      2. of these\n   2. No").labels(), ["Yes 2. of these", "No"]);
    assert_eq!(dialog(" Go on?\n ❯ yes\n   no\n\n   later").labels(), ["yes", "no"]);
    for (length, options) in [(27, 2), (28, 1)] {
        assert_eq!(dialog(&format!(" Go on?\n ❯ {}\n   never", "x".repeat(length))).labels().len(), options);
    }
    assert_eq!(dialog(&format!(" Go on?\n   {}\n ❯ never", "X".repeat(30))).labels().len(), 2);
    assert_eq!(dialog(&format!(" Go on?\n ❯ {}\n   Never", "x".repeat(30))).labels().len(), 2);
    let titled = Profile::from_toml("version = 1\nextends = 'claude'\nbox.dialog.top = '^Title'").unwrap();
    let reading = read_with(&mut Reader::new(&titled), "Title\n Go on?\n ❯ 1. Yes\n esc to cancel");
    assert_eq!(reading.dialog.unwrap().question, "Go on?");
}

#[test]
fn a_question_can_be_cancelled_once_the_program_has_started() {
    let (mut claude, question) = (reader("claude"), "=\n Which?\n ❯ 1. This\n   2. That\n esc to cancel");
    read_with(&mut claude, "=\n❯ @\n=");
    assert!(read_with(&mut claude, question).cancel == [Key::Escape]);
}

#[test]
fn a_draft_may_hold_the_characters_of_an_edge() {
    assert_eq!(text("opencode", &opencode("╹▀@", "")).unwrap(), "╹▀");
}
