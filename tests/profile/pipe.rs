//! The output of headless programs.

use std::time::{Duration, SystemTime};

use ptyfence::profile::{FailureKind, PipeReader};
use ptyfence::{ExitStatus, Limits, Profile, Witness};

const KEYS: &str = r#"
    version = 1
    failures = { usage_limit = '^limit', reset = 'in (?<delay>\d+m)' }
    headless = { turn_end = '^done$', error = '^Error: ', retry = '^limit' }
"#;

fn plain(most: usize) -> PipeReader {
    let mut limits = Limits::default();
    limits.input_bytes = most;
    PipeReader::new(&Profile::from_toml(KEYS).unwrap(), &limits)
}

fn codex(output: &str) -> PipeReader {
    let mut reader = PipeReader::new(&Profile::builtin("codex").unwrap(), &Limits::default());
    reader.feed(output.as_bytes());
    reader
}

/// `code` is that of the exit, if there was one.
fn failure(reader: &mut PipeReader, code: Option<i32>) -> Option<String> {
    let exit = code.map(|code| {
        let mut exit = ExitStatus::default();
        exit.code = Some(code);
        exit
    });
    reader.failure(exit, SystemTime::UNIX_EPOCH).map(|failure| failure.line)
}

#[test]
fn a_turn_ends_at_its_line_on_either_pipe_and_only_the_end_of_the_output_is_kept() {
    let mut reader = plain(11);
    assert!(!reader.feed("not done\n語語\ndo".as_bytes()) && reader.feed(b"ne\r\n"));
    let reply = reader.reply();
    assert_eq!((reply.text.as_str(), reply.truncated, reply.source), ("語\ndone", true, Witness::Agent));
    assert!(!reader.feed_errors(b"oh\n") && reader.feed_errors(b"done\n"));
    assert_eq!((reader.output(), reader.error_output()), ("語\ndone".into(), "oh\ndone".into()));
    reader.begin_turn();
    reader.feed(b"\xbfwhole text");
    assert_eq!((reader.output(), reader.error_output()), ("\u{fffd}whole text".into(), String::new()));
    assert!(!reader.reply().truncated);
}

#[test]
fn plain_output_is_an_error_only_if_the_program_fails() {
    let mut reader = plain(100);
    reader.feed(b"limit reached");
    assert_eq!((failure(&mut reader, None), failure(&mut reader, Some(0))), (None, None));
    assert_eq!(*reader.reply().text, "limit reached");
    assert_eq!(failure(&mut reader, Some(1)).unwrap(), "limit reached");
    assert_eq!(*reader.reply().text, "");
    reader.feed_errors(b"Error: broken");
    assert_eq!(failure(&mut reader, Some(1)).unwrap(), "broken");
}

#[test]
fn a_retry_lasts_until_more_output_and_keeps_its_reset_time() {
    let (mut reader, start) = (plain(100), SystemTime::UNIX_EPOCH);
    reader.feed_errors(b"limit, again in 5m\n");
    for now in [start, start + Duration::from_mins(1)] {
        let resets_at = Some(start + Duration::from_mins(5));
        assert_eq!(reader.failure(None, now).unwrap().kind, FailureKind::UsageLimit { resets_at });
    }
    reader.feed(b"so");
    assert_eq!(failure(&mut reader, None), None);
}

#[test]
fn the_first_line_decides_whether_the_output_is_rows() {
    let first = "\n{\"type\":\"thread.started\",\"thread_id\":\"1\"}\n";
    let text = "{\"type\":\"item.completed\",\"item\":{\"type\":\"agent_message\",\"text\":\"so\"}}\n";
    let reply = |output: &str| Some(codex(output).reply()).map(|it| (it.text.into_inner(), it.truncated)).unwrap();
    assert_eq!(reply(&format!("{first}a warning\n{text}")), ("so".into(), false));
    assert_eq!(reply(&format!("{first}{{\"cut\n{text}")), ("so".into(), true));
    for other in [text, "{\"thread_id\":\"1\"}\n", "words\n"] {
        assert_eq!(reply(&format!("{other}{first}")).0, format!("{other}{first}").trim_end());
    }
    let mut reader = codex(&format!("{first}{text}{{\"type\":\"turn.failed\",\"error\":{{\"message\":\"no\"}}}}"));
    assert_eq!((failure(&mut reader, None), failure(&mut reader, Some(0))), (None, Some("no".into())));
    reader.begin_turn();
    assert_eq!((failure(&mut reader, None), reader.reply().text.into_inner()), (None, String::new()));
}
