//! The agents' profiles on small screens drawn as the real programs draw them.

use std::time::{Duration, Instant, SystemTime};

use ptyfence::profile::{Activity, Caret, FailureKind, Reader, Reading, Step, Timestamp};
use ptyfence::screen::{Effects, Screen};
use ptyfence::{Key, Profile, Size, WaitReason};

const NOON: &str = "2026-03-10T12:00:00Z";

/// `@` is where the cursor ends up, and a row of `=` is a rule.
pub fn draw(rows: &str) -> Screen {
    let rows: Vec<_> = rows.split('\n').map(|row| if row == "=" { "─".repeat(40) } else { row.into() }).collect();
    let restore = if rows.iter().any(|row| row.contains('@')) { "\x1b8" } else { "" };
    let bytes = format!("\x1b[?2004h{}{restore}", rows.join("\x1b[m\r\n").replace('@', "\x1b7"));
    let mut screen = Screen::new(Size::new(40, 16), 100);
    screen.feed(bytes.as_bytes(), Instant::now(), &mut Effects::default());
    screen
}

fn time(text: &str) -> SystemTime {
    text.parse::<jiff::Timestamp>().unwrap().try_into().unwrap()
}

pub fn reader(agent: &str) -> Reader {
    Reader::new(&Profile::builtin(agent).unwrap())
}

pub fn read_with(reader: &mut Reader, rows: &str) -> Reading {
    let screen = draw(rows);
    let now = Timestamp { at: Instant::now(), wall: time(NOON) };
    let first = reader.read(screen.last_frame(), &Default::default(), now);
    match first.look_again {
        Some(later) => reader.read(screen.last_frame(), &Default::default(), Timestamp { at: now.at + later, ..now }),
        None => first,
    }
}

pub fn read(agent: &str, rows: &str) -> Reading {
    read_with(&mut reader(agent), rows)
}

pub fn text(agent: &str, rows: &str) -> Option<String> {
    read(agent, rows).composer.map(|composer| composer.text)
}

pub fn opencode(inside: &str, footer: &str) -> String {
    format!("  ┃\n  ┃  {inside}\n  ┃\n  ┃  Build · lab\n  ╹{}\n   {footer}", "▀".repeat(35))
}

#[test]
fn each_agent_is_idle_with_its_cursor_in_an_empty_composer() {
    let shade = "\x1b[48;5;240m\x1b[K";
    let screens = [
        ("codex", "=\n› @\x1b[2mAsk Codex\n=\n  ? for shortcuts".into()),
        ("codex", format!("{shade}\n{shade}› @\x1b[2mAsk Codex\n{shade}\n  ? for shortcuts")),
        ("claude", "=\n❯\u{a0}@\x1b[7mT\x1b[27;2mry again\n=".into()),
        ("gemini", format!("{shade}\n{shade} > @\x1b[7m \x1b[27;38;5;248m Type here\n{shade}\n workspace")),
        ("opencode", opencode("@\x1b[38;2;128;128;128mAsk anything…", "tab agents")),
    ];
    for (agent, rows) in screens {
        let reading = read(agent, &rows);
        assert_eq!((reading.activity, reading.replied), (Activity::Idle, false), "{agent}");
        assert_eq!(reading.composer.unwrap().text, "", "{agent}");
    }
}

#[test]
fn a_composer_drawn_before_start_up_ends_is_not_ready() {
    let mut codex = reader("codex");
    let mut at_once = |rows| {
        codex.read(draw(rows).last_frame(), &Default::default(), Timestamp { at: Instant::now(), wall: time(NOON) })
    };
    let early = at_once("=\n› @\n=");
    assert_eq!((early.activity, early.look_again), (Activity::Unknown, Some(Duration::from_secs(5))));
    assert_eq!(at_once("\x1b]0;work\x07\n=\n› @\n=").activity, Activity::Idle);
}

#[test]
fn a_titles_spinner_at_start_up_is_no_turn_unless_one_shows_or_the_start_was_missed() {
    let is_busy = |mut reader: Reader, above: &str| {
        let screen = draw(&format!("\x1b]0;⠋ work\x07\n{above}\n=\n› @\n="));
        let now = Timestamp { at: Instant::now(), wall: time(NOON) };
        reader.read(screen.last_frame(), &Default::default(), now).activity.is_busy()
    };
    assert!(!is_busy(reader("codex"), "") && is_busy(reader("codex"), "› go"));
    assert!(is_busy(Reader::joining(&Profile::builtin("codex").unwrap()), ""));
    assert!(read("codex", "\x1b]0;⠋ work\x07\n=\n› @\n=").activity.is_busy(), "it counts once start-up is over");
}

#[test]
fn text_blanks_and_the_caret_are_read() {
    let composer = |rows| read("claude", rows).composer.map(|found| (found.text, found.caret, found.clipped)).unwrap();
    assert_eq!(composer("=\n❯ @\x1b[38;2;250;250;250mdraft\n="), ("draft".into(), Caret::LineStart, false));
    assert_eq!(composer("=\n❯ @\x1b[38;2;90;160;90mdraft\n="), ("draft".into(), Caret::LineStart, false));
    assert_eq!(composer("=\n❯  @\n="), (" ".into(), Caret::End, false));
    assert_eq!(composer("=\n❯ 日@本\n="), ("日本".into(), Caret::Elsewhere, false));
    assert_eq!(composer("=\n❯ 日本\n\n    x @\n="), ("日本\n\n  x ".into(), Caret::End, false));
    assert_eq!(composer("=\n❯ @\n\n="), ("\n".into(), Caret::LineStart, false));
    assert_eq!(composer("─── ↑ 9 more ──\n  a\n  b@\n="), ("a\nb".into(), Caret::End, true));
    let scrolled = read("codex", &format!("=\n› a{}↑\n  b@\n=", " ".repeat(36))).composer.unwrap();
    assert_eq!((&*scrolled.text, scrolled.clipped), ("a\nb", true));
    assert_eq!(text("codex", "=\n› up ↑@\n=").unwrap(), "up ↑");
}

#[test]
fn only_parts_of_an_emoji_that_was_written_are_ignored() {
    let (mut reader, rows) = (reader("codex"), "=\n› k@   👧\n=");
    assert_eq!(read_with(&mut reader, rows).composer.unwrap().text, "k   👧");
    reader.wrote("👨‍👩‍👧".as_bytes(), draw(rows).last_frame());
    assert_eq!(read_with(&mut reader, rows).composer.unwrap().text, "k");
}

#[test]
fn anything_but_a_live_text_box_gives_no_composer() {
    let screens = [
        ("codex", "=\n› \n=\n  ? for shortcuts\n$ @".into()),
        ("codex", "\x1b[?2004l=\n› @\n=".replace("l=", &format!("l{}", "─".repeat(40)))),
        ("codex", "=\n› @\n=\n  lab\n  ← for agents   NORMAL · f2".into()),
        ("codex", "› an echo@\n\n• a reply".into()),
        ("claude", "Something new@".into()),
        ("gemini", "=\n > @\n=\n [NORMAL]".into()),
    ];
    for (agent, rows) in screens {
        let reading = read(agent, &rows);
        assert!(reading.composer.is_none() && reading.activity == Activity::Unknown, "{agent}: {rows}");
    }
    let overlay = read("codex", "=\n› @\n=\n  lab\n  ? / esc close");
    assert!(overlay.composer.is_none() && overlay.activity == Activity::Waiting(WaitReason::Menu));
    let shells = [
        ("codex", "=\n! @\n=\n  Shell mode".into()),
        ("claude", "=\n! @\n=".into()),
        ("opencode", opencode("@", "esc exit shell mode")),
    ];
    for (agent, rows) in shells {
        assert!(read(agent, &rows).composer.is_some_and(|it| it.is_shell && !it.is_empty()), "{agent}");
    }
    let mut vi = reader("claude");
    assert!(read_with(&mut vi, "=\n❯ @\n=\n  -- INSERT --").composer.is_some());
    assert!(read_with(&mut vi, "=\n❯ @\n=").composer.is_none());
}

#[test]
fn chrome_says_busy_and_quoted_words_do_not() {
    let screens = [
        ("codex", "› go\n=\n› @\n=\n  lab\n  ← for agents · esc to interrupt   ⚠ 3", Activity::Thinking),
        ("codex", "\x1b]0;⠙ work\x07› go\n• so\n=\n› tall@\n=", Activity::Responding),
        ("claude", "\x1b]0;◐ Claude\x07❯ go\n=\n❯ typed@\n=\n  manual mode", Activity::Thinking),
        ("claude", "❯ go\n✻ Musing… (2s)\n=\n❯ typed@\n=", Activity::Thinking),
        ("gemini", " > go\n✦ so\n ⠋ Thinking... (esc to\n=\n Shift+Tab\n\n=\n > @\n=", Activity::Responding),
        ("opencode", &opencode("@", "⬝⬝■■■■■■  esc   tab\n             interragents"), Activity::Thinking),
        ("codex", "• esc to interrupt\n=\n› esc to interrupt@\n=\n  lab · esc to interrupt\n", Activity::Idle),
        ("codex", "=\n› @\n=\n  lab\n  · esc to interrupt\n  ← for agents", Activity::Idle),
        ("claude", "● ✻ Musing…\n  esc to interrupt\n=\n❯ 1. Yes\n  2. No\n  esc to cancel@\n=", Activity::Idle),
    ];
    for (agent, rows, activity) in screens {
        assert_eq!(read(agent, rows).activity, activity, "{agent}: {rows}");
    }
    assert!(read("opencode", &opencode("@", "⬝⬝⬝⬝  esc    tab\n   again to agents")).interrupt_armed);
}

#[test]
fn a_hidden_busy_hint_does_not_make_an_open_turn_idle() {
    let mut claude = reader("claude");
    let mut activity = |rows: &str| read_with(&mut claude, &format!("\n❯ go\n● so far\n{rows}")).activity;
    assert_eq!(activity("=\n❯ draft@\n=\n  manual mode"), Activity::Responding);
    assert_eq!(activity("=\n❯ @\n=\n  auto mode on (shift+tab to cycle) · …"), Activity::Responding);
    assert_eq!(activity("✻ Cooked for 1s\n=\n❯ draft@\n=\n  manual mode"), Activity::Idle);
    assert_eq!(activity("=\n❯ @\n=\n  manual mode"), Activity::Idle);
    assert_eq!(activity("=\n❯ draft@\n=\n  manual mode"), Activity::Idle, "it was seen idle since");
}

#[test]
fn a_list_is_read_with_its_wrapped_options() {
    let rows = |second: &str| {
        format!("=\n Do you trust\n Do you want to proceed?\n   1. Yes\n ❯ 2. {second}\n   3. No\n\n esc to cancel")
    };
    let reading = read("claude", &rows("Yes, and always\n      allow"));
    let dialog = reading.dialog.unwrap();
    assert_eq!(reading.activity, Activity::Waiting(WaitReason::Permission));
    assert_eq!(dialog.labels(), ["Yes", "Yes, and always allow", "No"]);
    let steps = [Step::Move(vec![Key::Up]), Step::Choose(vec![Key::Enter]), Step::Move(vec![Key::Down])];
    assert!(
        dialog.choices.iter().map(|choice| choice.step.clone()).eq(steps.map(Some)) && reading.cancel == [Key::Escape]
    );
    assert_eq!(read("claude", &rows("Yes, and always allow")).dialog.unwrap().hash, dialog.hash);
    assert_ne!(read("claude", &rows("Yes").replace("trust", "doubt")).dialog.unwrap().hash, dialog.hash);
    assert!(read("claude", &(rows("Yes") + "\n$ ")).dialog.is_none(), "the program has quit");
}

#[test]
fn a_dialog_at_start_up_has_no_cancel_key() {
    let trust =
        read("claude", "=\n Trust this folder?\n\n ❯ No, exit\n   Yes, I trust\n\n enter to confirm · esc to cancel");
    assert_eq!((trust.activity, trust.cancel.len()), (Activity::Waiting(WaitReason::Trust), 0));
    assert_eq!(trust.dialog.unwrap().labels(), ["No, exit", "Yes, I trust"]);
    let wrapped = "=\n  Mode?\n\n  ❯ Yes, set auto mode as my default\n    permission mode\n    No\n\n  esc to decline";
    assert_eq!(
        read("claude", wrapped).dialog.unwrap().labels(),
        ["Yes, set auto mode as my default permission mode", "No"]
    );
    let update =
        read("codex", "\x1b[?25l  Update available!\n\n› 1. Update now\n  2. Skip\n\n  Press enter to continue");
    assert_eq!((update.activity, update.cancel.len()), (Activity::Waiting(WaitReason::Question), 0));
}

#[test]
fn buttons_are_selected_by_their_highlight() {
    let bar = "  ┃\x1b[48;5;234m\x1b[K";
    let buttons = "  Allow once  \x1b[48;5;215m Allow always \x1b[48;5;234m Reject";
    let rows = format!("{bar}  △ Permission required\n{bar}  $ ls\n{bar}{buttons}\n{bar}  ⇆ select  enter confirm");
    let dialog = read("opencode", &rows.replace(" Reject", "  Reject").replace("  Allow once  ", " Allow once "))
        .dialog
        .unwrap();
    assert_eq!((dialog.labels().len(), dialog.selected), (3, Some(1)));
    assert!(dialog.choices[2].step == Some(Step::Move(vec![Key::Right])));
}

#[test]
fn only_the_programs_own_last_line_is_a_failure() {
    let failure = |rows: &str| read("claude", &format!("{rows}\n=\n❯ @\n=")).failure.map(|failure| failure.kind);
    let limit = |at: &str| Some(FailureKind::UsageLimit { resets_at: Some(time(at)) });
    assert_eq!(failure("❯ go\n∷ You've hit your limit · resets 3pm\n  (UTC)"), limit("2026-03-10T15:00:00Z"));
    assert_eq!(failure("❯ go\n∷ You've hit your limit · resets\n  12:30am (UTC)"), limit("2026-03-11T00:30:00Z"));
    assert_eq!(failure("❯ go\n∷ Weekly limit reached · resets Jan 2\n  at 9am (UTC)"), limit("2027-01-02T09:00:00Z"));
    assert_eq!(failure("❯ go\n∷ Not logged in · Please run /login"), Some(FailureKind::SignIn));
    assert_eq!(failure("❯ go\n● You've hit your limit"), None);
    assert_eq!(failure("❯ You've hit your limit"), None);
    assert_eq!(failure("❯ go\n∷ You've hit your limit\n❯ again\n● ok"), None);
    let codex = read("codex", "› go\n■ You’ve hit your usage limit. Try\nagain in 1 day 2 hours 5 minutes.\n=\n› @\n=");
    assert_eq!(codex.failure.map(|failure| failure.kind), limit("2026-03-11T14:05:00Z"));
}

#[test]
fn a_reply_comes_without_chrome_and_with_its_history() {
    let reply = |agent, rows: &str| {
        let reply = reader(agent).reply(draw(rows).last_frame());
        (reply.text.into_inner(), reply.truncated)
    };
    let turn = "• old\n› go\n  on\n\n• one\n    two\n\n  Worked for 1s\n  └ Tip: a\n    tip\n=\n› @\n=";
    assert_eq!(reply("codex", &format!("\n{turn}")), ("one\n  two".into(), false));
    let long = |lines| format!(" > go\n✦ first{}\n=\n Shift+Tab\n=\n > @\n=", "\n  more".repeat(lines));
    assert_eq!(reply("gemini", &long(50)), (format!("first{}", "\nmore".repeat(50)), false));
    assert_eq!(reply("claude", "  the end\n✻ Cooked for 9s\n=\n❯ @\n="), ("the end".into(), true));
}
