//! What an agent's transcript shows of the latest turn.

use ptyfence::profile::{Activity, FailureKind, Stage};

use crate::boxed::{draw, opencode, read, read_with, reader};

const CLAUDE: &str = "=\n❯ @\n=";

#[test]
fn a_turn_is_closed_by_its_last_row_and_shown_without_white_space() {
    let cases = [
        ("", Stage::Absent),
        ("❯ go\n● so", Stage::Unclosed),
        ("❯ go\n● so\n✻ Cooked for 1s", Stage::Closed),
        ("❯ go\n∷ API Error", Stage::Closed),
        ("❯ go\n● so\n  ⎿  Interrupted", Stage::CutShort),
        ("❯ go\n  ⎿  Interrupted\n∷ note", Stage::CutShort),
        ("❯ go\n  ⎿  Interrupted\n● so", Stage::Unclosed),
        ("❯ go\n∷ note", Stage::Unclosed),
    ];
    for (rows, stage) in cases {
        assert_eq!(read("claude", &format!("\n{rows}\n{CLAUDE}")).turn.stage, stage, "{rows}");
    }
    let turn = read("claude", &format!("\n❯ go on\n● so far\n  and on\n{CLAUDE}")).turn;
    assert_eq!((turn.echo.as_deref(), &*turn.reply), (Some("goon"), "sofarandon"));
    let retrying = read("claude", &format!("\x1b]0;◐ x\x07\n❯ go\n{CLAUDE}\n  Usage limit reached · limit resets"));
    assert_eq!((retrying.failure.is_some(), retrying.turn.stage), (true, Stage::Unclosed));
    assert!(read("claude", &format!("\x1b]0;✳ x\x07\n{CLAUDE}")).at_rest && !read("claude", CLAUDE).at_rest);
}

#[test]
fn enter_makes_a_hidden_busy_hint_count_again() {
    let (mut claude, draft) = (reader("claude"), "\n❯ go\n● so\n=\n❯ draft@\n=");
    read_with(&mut claude, CLAUDE);
    assert_eq!(read_with(&mut claude, draft).activity, Activity::Idle);
    claude.wrote(b"\r", draw(draft).last_frame());
    assert_eq!(read_with(&mut claude, draft).activity, Activity::Responding);
}

#[test]
fn the_turn_above_a_dialog_is_read_and_a_limits_dialog_is_a_failure() {
    let mut codex = reader("codex");
    read_with(&mut codex, "\n› go\n=\n› @\n=");
    let dialog = |question| format!("\n› go\n• so\n\n\n  {question}\n› 1. Yes\n  2. No\n  Press enter to continue");
    let limit = read_with(&mut codex, &dialog("Usage limit reached"));
    assert_eq!((limit.replied, &*limit.turn.reply), (true, "so"));
    assert_eq!(limit.failure.unwrap().kind, FailureKind::UsageLimit { resets_at: None });
    assert!(read_with(&mut codex, &dialog("Error: go on?")).failure.is_none());
    for line in ["Error: one", "Error: two"] {
        assert_eq!(read_with(&mut codex, &format!("\n› go\n■ {line}\n=\n› @\n=")).failure.unwrap().line, line);
    }
}

#[test]
fn the_colour_of_a_bar_tells_an_error_and_a_tools_output_from_an_echo() {
    let below = |color: &str| {
        let rows = format!("  ┃  go\n  \x1b[38;2;{color}m┃\x1b[m  words\n\n{}", opencode("@", ""));
        let reading = read("opencode", &rows);
        (reading.failure.is_some(), reading.turn.reply)
    };
    assert_eq!(below("161;100;71"), (true, String::new()));
    assert_eq!(below("90;90;90"), (false, "words".into()));
    for echo in ["160;100;100", "200;100;70", "200;130;30", "90;90;250"] {
        assert_eq!(below(echo), (false, String::new()), "{echo}");
    }
}

#[test]
fn the_final_message_is_the_last_with_a_marker_of_its_own() {
    let last = |agent, rows: &str| reader(agent).reply(draw(rows).last_frame()).final_message.into_inner();
    assert_eq!(last("claude", &format!("\n❯ go\n● one\n● two\n  three\n{CLAUDE}")), "two\nthree");
    assert_eq!(last("opencode", &format!("  ┃  go\n     one\n     two\n\n{}", opencode("@", ""))), "one\ntwo");
    assert_eq!(last("codex", "\n› go\n  └ Tip: a\n    tip\n• so\n  on\n=\n› @\n="), "so\non");
    assert_eq!(last("codex", "\n› go\n• so\n  └ Tip: a\n    tip\n=\n› @\n="), "so");
}

#[test]
fn a_reply_comes_without_what_is_left_of_an_earlier_one() {
    let earlier = read("claude", &format!("\n❯ go\n● one two\n  three\n{CLAUDE}")).turn;
    let reply = |rows: &str| {
        let reply =
            reader("claude").output(draw(&format!("{rows}\n✻ Cooked for 1s\n{CLAUDE}")).last_frame(), &earlier, None).0;
        (reply.text.into_inner(), reply.truncated)
    };
    assert_eq!(reply("● one two\n  three\n● four\n  five"), ("four\nfive".into(), false));
    assert_eq!(reply("● other"), ("other".into(), true));
    assert_eq!(reply(""), (String::new(), false));
}

#[test]
fn unmarked_rows_below_the_echos_edge_are_the_reply() {
    let edge = "▀".repeat(10);
    let reply = |rows: &str| read("gemini", &format!("\n > go\n   on\n{edge}\n{rows}\n=\n > @\n=")).turn.reply;
    assert_eq!(reply("  the rest"), "therest");
    assert_eq!(reply("  stray\n✦ so"), "so");
    assert_eq!(reply("ℹ a note\n  that wraps"), "");
}

#[test]
fn a_reset_time_that_passed_a_minute_ago_is_tomorrows() {
    let resets_at = |time: &str| {
        let reading = read("claude", &format!("\n❯ go\n∷ limit reached · resets {time} (UTC)\n{CLAUDE}"));
        let FailureKind::UsageLimit { resets_at } = reading.failure.unwrap().kind else { panic!("no limit") };
        jiff::Timestamp::try_from(resets_at.unwrap()).unwrap().to_string()
    };
    assert_eq!(resets_at("12pm"), "2026-03-10T12:00:00Z");
    assert_eq!(resets_at("11:59am"), "2026-03-11T11:59:00Z");
}

#[test]
fn only_the_notices_behind_the_last_reply_count_and_neighbours_are_one() {
    let line = |rows: &str| read("codex", &format!("\n› go\n{rows}\n=\n› @\n=")).failure.map(|failure| failure.line);
    assert_eq!(line("■ Error: one\n■ two").unwrap(), "Error: one two");
    assert_eq!(line("■ Error: one\n  two\n  three\n■ four").unwrap(), "Error: one two three");
    assert_eq!(line("■ Error: one\n\n  Worked for 1s").unwrap(), "Error: one");
    let limit = read("claude", &format!("\n❯ go\n  ⎿  You've hit your limit\n{CLAUDE}"));
    assert_eq!(limit.failure.unwrap().line, "You've hit your limit");
    assert_eq!(line("■ Error: one\n• so"), None);
}

#[test]
fn a_transcript_with_no_echo_is_a_turn_once_it_is_longer_than_any_welcome() {
    for (rows, is_turn) in [(100, false), (600, true)] {
        let mut screen = ptyfence::screen::Screen::new(ptyfence::Size::new(40, 16), 1000);
        let output = format!("\x1b[?2004h{}────────\r\n❯ \r\n────────\x1b[A\x1b[3G", "  row\r\n".repeat(rows));
        let now = ptyfence::profile::Timestamp { at: std::time::Instant::now(), wall: std::time::UNIX_EPOCH };
        screen.feed(output.as_bytes(), now.at, &mut Default::default());
        assert_eq!(reader("claude").read(screen.last_frame(), &Default::default(), now).replied, is_turn);
    }
}
