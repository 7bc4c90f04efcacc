//! Loading profiles: versions, `extends`, and errors that name file, line and cause.

use std::time::Duration;

use ptyfence::profile::EndRule;
use ptyfence::{Error, Key, Profile};

fn fault(text: &str) -> (Option<usize>, String) {
    match Profile::from_toml(text) {
        Err(Error::InvalidProfile { line, cause, .. }) => (line, cause),
        other => panic!("{text:?} gave {other:?}"),
    }
}

#[test]
fn every_builtin_compiles_and_survives_as_text() {
    for name in Profile::builtin_names() {
        let profile = Profile::builtin(name).unwrap();
        let again = Profile::from_toml(&profile.source()).unwrap();
        assert_eq!((again.name(), again.source()), (name, profile.source()));
    }
    assert!(Profile::builtin("nope").unwrap_err().to_string().contains("codex"));
}

#[test]
fn a_program_is_known_by_its_file_name() {
    let cases = [("/usr/bin/codex", "codex"), ("Claude.EXE", "claude"), ("python3.12", "python"), ("codexx", "line")];
    for (program, name) in cases {
        assert_eq!(Profile::for_program(program).name(), name, "{program}");
    }
}

#[test]
fn only_the_hosts_system_changes_keys_and_a_fault_under_any_has_its_line() {
    let delays = "linux.timing.enter_delay_ms = 1\nmacos.timing.enter_delay_ms = 2\nwindows.timing.enter_delay_ms = 3";
    let profile = Profile::from_toml(&format!("version = 1\ntiming.enter_delay_ms = 9\n[systems]\n{delays}")).unwrap();
    let here = 1 + ["linux", "macos", "windows"].iter().position(|name| *name == std::env::consts::OS).unwrap();
    assert_eq!(profile.drive_settings().enter_delay, Duration::from_millis(here as u64));
    assert_eq!(fault("version = 1\n[systems.windows]\ntiming.delay = 1").0, Some(3));
    assert!(fault("version = 1\n[systems.win]").1.contains("windows"));
}

#[test]
fn a_file_changes_only_the_keys_that_it_sets() {
    let profile = Profile::from_toml("version = 1\nextends = 'gemini'\n[timing]\nidle_after_ms = 7").unwrap();
    assert_eq!(profile.drive_settings().idle_after, Duration::from_millis(7));
    assert_eq!(profile.drive_settings().enter_delay, Profile::builtin("gemini").unwrap().drive_settings().enter_delay);
    assert!(profile.drive_settings().interrupt == [Key::Escape]);
}

#[test]
fn a_fault_has_its_line_and_cause_with_or_without_extends() {
    let cases = [
        ("[keys]\ninterupt = []", 4, "unknown field `interupt`"),
        ("[keys]\ninterrupt = ['ctl-c']", 4, "unknown key `ctl-c`"),
        ("[keys]\n\nprobe = ['home']", 5, "two keys"),
        ("[text]\ncommand = '(a'", 4, "unclosed group"),
        ("[text]\ncommand = [\n'a',\n'[',\n]", 6, "unclosed character class"),
        ("[timing]\nenter_delay_ms = -1", 4, "-1"),
        ("[headless]\nframing = 'json'", 4, "needs a `template`"),
        ("[headless]\ntemplate = '{\"a\": \"$text\"}'", 4, "no quotes"),
        ("steer = ", 3, ""),
    ];
    for (body, line, cause) in cases {
        for second in ["name = 'x'", "extends = 'codex'"] {
            let text = format!("version = 1\n{second}\n{body}\n");
            for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
                let found = fault(&text);
                assert!(found.0 == Some(line) && found.1.contains(cause), "{text:?} gave {found:?}");
            }
        }
    }
}

#[test]
fn a_wrong_version_or_base_is_refused_before_other_keys() {
    assert!(matches!(fault("\nversion = 2\nnew_key = 1"), (Some(2), cause) if cause.contains("reads version 1")));
    assert!(fault("name = 'x'").1.contains("version = 1"));
    assert!(matches!(fault("version = 1\nextends = 'x'"), (Some(2), cause) if cause.contains("choose one of")));
}

#[test]
fn a_file_is_named_in_its_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    assert!(Profile::load(&path).unwrap_err().to_string().contains("mine.toml: cannot be read"));
    std::fs::write(&path, "version = 1\nstear = true").unwrap();
    assert!(Profile::load(&path).unwrap_err().to_string().contains("mine.toml:2: unknown field `stear`"));
}

#[test]
fn crlf_and_a_bom_read_the_same() {
    let text = include_str!("../../src/profile/builtin/bash.toml");
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(Profile::from_toml(&windows).unwrap().source(), Profile::from_toml(text).unwrap().source());
}

#[test]
fn a_prompt_pattern_is_kept_in_the_source() {
    let profile = Profile::builtin("line").unwrap().with_prompt(r"db\d> $").unwrap();
    assert!(Profile::from_toml(&profile.source()).unwrap().source().contains(r"db\d> $"));
    assert_eq!(profile.with_prompt("(").unwrap_err().code(), "InvalidProfile");
    assert_eq!(Profile::builtin("codex").unwrap().with_prompt("> ").unwrap_err().code(), "InvalidProfile");
}

#[test]
fn the_examples_in_the_manual_load() {
    let pages = [
        include_str!("../../docs/profiles.md"),
        include_str!("../../docs/headless.md"),
        include_str!("../../docs/transcripts.md"),
    ];
    let examples: Vec<_> = pages.iter().flat_map(|page| page.split("```toml").skip(1)).collect();
    assert!(examples.len() >= 4);
    for example in examples {
        Profile::from_toml(example.split("```").next().unwrap()).unwrap();
    }
}

#[test]
fn keys_that_do_not_go_together_are_refused() {
    let cases = [
        ("box.composer.rest = 'a'", "needs `rest` and `bottom`"),
        ("box.composer.bottom = 'a'", "needs `rest` and `bottom`"),
        ("env.'' = 'a'", "a variable needs"),
        ("env.'a=b' = 'a'", "a variable needs"),
        ("env.a = \"\\u0000\"", "a variable needs"),
        ("line.prompt = 1", "a pattern or a list of patterns"),
    ];
    for (keys, cause) in cases {
        assert!(fault(&format!("version = 1\n{keys}")).1.contains(cause), "{keys}");
    }
}

#[test]
fn how_a_turn_ends_follows_from_the_signs_that_the_profile_knows() {
    let rule = |keys: &str| {
        let text = format!("version = 1\n[box]\ncomposer = {{ rest = 'a', bottom = 'b' }}\n{keys}");
        Profile::from_toml(&text).unwrap().drive_settings().end_rule
    };
    assert_eq!(rule(""), EndRule::Infer);
    for sign in ["transcript.done", "status.idle.title", "status.idle.above", "status.idle.below"] {
        assert_eq!(rule(&format!("{sign} = 'a'")), EndRule::PreferEvidence, "{sign}");
    }
    let settings = Profile::builtin("codex").unwrap().drive_settings().clone();
    assert_eq!((settings.end_rule, settings.one_shot), (EndRule::RequireEvidence, true));
}

#[test]
fn profiles_and_keys_have_names() {
    assert!(Profile::builtin_names().any(|name| name == "bash"));
    let profile = Profile::from_toml("version = 1\nname = 'mine'\nkeys.interrupt = ['alt-x']").unwrap();
    assert_eq!(format!("{profile:?}"), "Profile(\"mine\")");
    assert!(profile.drive_settings().interrupt == [Key::Alt('x')]);
}
