//! Programs that have no profile of their own.

use ptyfence::Profile;
use ptyfence::profile::{Caret, PipeReader};

use crate::rig::{Rig, is_ready, profile};

fn start(script: &str, prompt: Option<&str>) -> Rig {
    let profile = prompt.map_or(profile("line"), |prompt| profile("line").with_prompt(prompt).unwrap());
    Rig::start(profile, &["bash", "-c", script], &[], &[])
}

const LOOP: &str = r#"while read -rp '> ' line; do eval "$line"; done"#;

#[test]
fn a_prompt_is_no_evidence_without_a_pattern_or_a_mark() {
    let mut rig = start(&format!(r"printf '\e[?2004h'; {LOOP}"), None);
    rig.shows(">");
    rig.stays_unready();
}

#[test]
fn marks_make_any_program_ready() {
    for prompt in [r"\e]133;A\a?\e]133;B\a", r"\e]133;A\a? "] {
        let mut rig = start(&format!(r#"while printf '{prompt}'; read -r line; do echo "got $line"; done"#), None);
        assert_eq!(rig.run("one"), "got one");
        assert_eq!(rig.run("two"), "got two");
    }
}

#[test]
fn a_pattern_serves_a_program_that_the_kernel_edits_for() {
    // The last takes the prompt's blank for input, if that comes late.
    for (pattern, tear) in [("> ", true), ("^> $", true), (">$", false)] {
        let mut rig = start(LOOP, Some(pattern));
        rig.tear = tear;
        assert_eq!(rig.run("echo one"), "one");
        rig.withdraw(&"long ".repeat(20));
        assert_eq!(rig.run(&format!("echo {}", "語".repeat(30))), "語".repeat(30));
    }
}

#[test]
fn output_that_holds_the_prompt_is_not_the_prompt() {
    for output in ["a > b", "copying > ", "> quoted"] {
        let mut rig = start(LOOP, Some("> "));
        rig.submit(&format!("printf '\\n{output}'; read"));
        rig.shows(&format!("\n{}", output.trim()));
        rig.stays_unready();
        assert!(rig.reading.activity.is_busy());
    }
}

#[test]
fn type_ahead_that_the_kernel_holds_is_a_draft() {
    let mut rig = start(LOOP, Some("> "));
    rig.submit("until [ -e go ]; do sleep 0.02; done");
    rig.write("half");
    rig.seen.clear();
    rig.go();
    rig.drafts("half", Caret::End);
    assert!(!rig.seen.iter().any(is_ready));
}

#[test]
fn a_headless_turn_ends_at_its_line_however_that_is_split() {
    let profile = Profile::from_toml("version = 1\nheadless.turn_end = '^done$'").unwrap();
    let output = "not done\n語語\ndone\r\n".as_bytes();
    for size in 1..output.len() {
        let mut limits = ptyfence::Limits::default();
        limits.input_bytes = 11;
        let mut reader = PipeReader::new(&profile, &limits);
        let ends: Vec<_> = output.chunks(size).map(|chunk| reader.feed(chunk)).collect();
        assert_eq!(ends.iter().position(|&ended| ended), Some(ends.len() - 1));
        assert_eq!((reader.reply().text.as_str(), reader.reply().truncated), ("語\ndone", true));
        reader.begin_turn();
        assert_eq!((reader.reply().text.as_str(), reader.reply().truncated), ("", false));
    }
}
