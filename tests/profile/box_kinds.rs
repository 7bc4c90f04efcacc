//! Composers with no prefix, a parked cursor or spare rows; turns with no marker; and what a version changes.

use ptyfence::profile::{Activity, Holds, Plan, Prompt, Proof, Stage, Terminal};
use ptyfence::screen::Modes;
use ptyfence::{Profile, WaitReason};

use crate::boxed::{draw, opencode, read, read_with, reader, text};

const HIDE: &str = "\x1b[?25l";

fn plan(agent: &str, text: &str) -> ptyfence::Result<Plan> {
    let modes = Modes { bracketed_paste: true, ..Modes::default() };
    let prompt = Prompt::new(text, false, 1 << 20).unwrap();
    Plan::new(&prompt, &Profile::builtin(agent).unwrap(), &Terminal { modes, ..Terminal::default() })
}

fn framed(rows: &[&str]) -> String {
    let rows: String = rows.iter().map(|row| format!("│{row}\x1b[40G│\n")).collect();
    format!("╭{0}╮\n{rows}╰{0}╯\n  /work\n", "─".repeat(38))
}

#[test]
fn a_rule_in_a_draft_is_no_edge_of_a_composer_with_no_prefix() {
    let rule = "─".repeat(39);
    assert_eq!(text("pi", &format!("=\nkeep this\n{rule}\n@\n=")).unwrap(), format!("keep this\n{rule}\n"));
    assert_eq!(text("pi", &format!("=\n@\n{rule}\nkeep this\n=")).unwrap(), format!("\n{rule}\nkeep this"));
}

#[test]
fn a_parked_cursor_gives_the_drawn_caret_but_not_once_a_shell_has_the_terminal() {
    let draft = framed(&[" ● hi\x1b[7m \x1b[m"]);
    assert_eq!(text("cn", &format!("{HIDE}{draft}@")).unwrap(), "hi");
    assert_eq!(text("cn", &format!("{HIDE}{}@", framed(&[" ● ▋Ask anything"]))).unwrap(), "");
    for left_behind in [format!("{draft}@"), format!("{HIDE}{draft}$ @"), format!("{HIDE}{}@", framed(&[" ● hi"]))] {
        assert_eq!(text("cn", &left_behind), None, "{left_behind}");
    }
}

#[test]
fn a_dialog_may_have_the_composers_frame_but_a_draft_is_never_one() {
    let list = ["  Would you like to continue?", "", "  > Continue (tab)", "    No (esc)"];
    let asked = read("cn", &format!("{HIDE}{}@", framed(&list)));
    assert_eq!(asked.activity, Activity::Waiting(WaitReason::Permission));
    assert!(read("cn", &format!("{}@", framed(&[&[" ● a draft"], &list[..]].concat()))).dialog.is_none());
}

#[test]
fn spare_rows_are_no_draft_and_a_draft_out_of_view_is() {
    let is_empty = |agent, rows| read(agent, rows).composer.unwrap().is_empty();
    assert!(is_empty("vibe", "=\n> @\n\n\n="));
    assert!(!is_empty("vibe", "=\n> @\n\n  a draft\n=") && !is_empty("vibe", "=\n> @\n\n\n\n="));
    assert!(is_empty("crush", "\n   > @\x1b[38;2;96;95;107mReady!\n :::\n :::\n\n tab focus chat"));
    assert!(!is_empty("crush", "\n   > @Ready!\n :::\n :::\n\n tab focus chat"));
    assert!(!is_empty("crush", "\n   > @\n :::\n :::\n\n tab focus chat"));
    assert_eq!(text("crush", &format!("{HIDE}\n   > @Ready!\n :::\n :::\n\n tab focus chat")), None);
}

#[test]
fn a_short_tail_proves_only_a_text_that_has_it_once() {
    let shown = read("crush", "\n ::: b\n ::: c\n ::: d@\n\n tab focus chat").composer.unwrap();
    assert!(plan("crush", "a\nb\nc\nd").unwrap().compare(&shown) == Holds::Text(Proof::Tail));
    assert_eq!(plan("crush", "a\nb\nc\nd\nb\nc\nd").err().unwrap().code(), "Unprovable");
}

#[test]
fn a_long_paste_is_split_and_a_text_that_would_change_is_refused() {
    let written = String::from_utf8(plan("crush", "one\ntwo\nthree\nfour").unwrap().bytes().into()).unwrap();
    assert_eq!(written.replace("\x1b[200~", "<").replace("\x1b[201~", ">"), "<one\ntwo><\nthree><\nfour>");
    assert_eq!(plan("cn", "plain").unwrap().bytes(), b"plain");
    assert!(plan("cn", "echo $$").is_ok() && plan("cn", &format!("echo $$ {}", "x".repeat(900))).is_err());
    assert_eq!(["ends in \\ ", "a\nb"].map(|it| plan("cn", it).err().unwrap().code()), ["Unprovable", "UnsafeText"]);
}

fn reply(agent: &str, rows: &str) -> String {
    let mut reader = reader(agent);
    read_with(&mut reader, rows);
    reader.reply(draw(rows).last_frame()).text.into_inner()
}

#[test]
fn a_turn_with_no_marker_is_known_by_its_style_or_its_edge() {
    let echo = "\x1b[48;2;52;53;65m";
    let rows = format!("{echo} one\n\n old\n\n{echo} two\n\n Error: only words\n\n=\n@\n=");
    assert_eq!(reply("pi", &rows), "Error: only words");
    assert!(read("pi", &rows).failure.is_none());
    assert_eq!(reply("vibe", "> a long\n  prompt\n=\n\n  the reply\n=\n> @\n\n\n="), "the reply");
}

#[test]
fn a_replys_words_are_not_the_programs_own_notice() {
    let screens = [
        ("cline", " ❯ go\n\n * Error: 429 is a rate limit\n=\n❯ @\n="),
        ("crush", " │ go\n\n   \x1b[3mCanceled\n\n   > @\x1b[2mReady!\n :::\n :::\n\n tab"),
        ("copilot", "  ❯ go\n ● Operation cancelled by user\n╻▄▄▄▄▄▄▄▄▄\n┃ @\n╹▀▀▀▀▀▀▀▀▀"),
    ];
    for (agent, rows) in screens {
        let reading = read(agent, rows);
        assert!(reading.failure.is_none() && reading.turn.stage == Stage::Unclosed, "{agent}");
    }
}

#[test]
fn a_sign_in_the_transcript_counts_only_in_the_markers_column() {
    let activity = |row: &str| read("cline", &format!(" ❯ go\n\n{row}\n=\n❯ @\n=")).activity;
    assert_eq!([activity(" ⠦ words"), activity(" * words\n   ⠦ more")], [Activity::Responding, Activity::Idle]);
}

#[test]
fn a_transcript_that_is_scrolled_back_is_no_sign_of_rest() {
    let is_at_rest = |foot: &str| read("cline", &format!(" ❯ go\n\n * an earlier block\n{foot}\n=\n❯ @\n=")).at_rest;
    assert_eq!(["\n\n", "\x1b[40G█", "\x1b[40G█\n"].map(is_at_rest), [true, true, false]);
}

#[test]
fn a_spinner_counts_only_with_its_words() {
    let is_busy = |rows: &str| read("pi", &format!("{rows}\n\n=\n@\n=")).activity.is_busy();
    assert_eq!([" ⠋ Working...", "=\n ⠋ Running... (escape)\n=", " ⠋ Loading"].map(is_busy), [true, true, false]);
}

#[test]
fn the_version_is_the_greetings_and_never_a_later_replys() {
    let mut pi = reader("pi");
    read_with(&mut pi, " pi v0.73.1\n=\n@\n=");
    read_with(&mut pi, " pi v0.73.1\n=\nhello@\n=");
    read_with(&mut pi, " hello\n pi v9.9.9\n=\n@\n=");
    assert_eq!(pi.version(), Some("0.73.1"));

    let mut resumed = reader("codex");
    read_with(&mut resumed, "\x1b[?25l\n› it says\n  >_ OpenAI Codex (v0.77.0)");
    let reading = read_with(&mut resumed, "\n› it says\n  >_ OpenAI Codex (v0.77.0)\n=\n› @\n=");
    assert_eq!((resumed.version(), reading.activity), (None, Activity::Idle));
}

#[test]
fn a_release_that_cannot_be_driven_is_never_ready() {
    let of_version = |version: &str| read("opencode", &format!("{}\n  /work    {version}", opencode("@", "")));
    assert_eq!([of_version("1.0.185").activity, of_version("1.3.2").activity], [Activity::Unknown, Activity::Idle]);
    let above = |row| format!("  ┃  enter accept  a accept always\n  ┃\n\n     ▣  {row}\n\n{}", opencode("@", ""));
    assert!(read("opencode", &above("Build · lab")).composer.is_none());
    assert!(read("opencode", &above("Build · lab · 2s")).composer.is_some(), "a prompt may have those words");
}
