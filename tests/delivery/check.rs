//! `Check` and its example, judged by what the scripted agent received.

use std::fs;
use std::process::Command;
use std::time::Duration;

use ptyfence::{
    Check, CheckReport, CheckStep, CheckTurns, Profile, Recording, SessionManager, SessionSpec, StepResult,
};

use crate::support::{Agent, PROFILE, Point, Steer, example};

/// Long enough for a sound step on a loaded machine, as a failing one waits it out.
const SHORT: Duration = Duration::from_secs(4);

fn altered(from: &str, to: &str) -> String {
    let text = fs::read_to_string(PROFILE).unwrap();
    assert!(text.contains(from));
    text.replace(from, to)
}

fn with(agent: &Agent, orders: Vec<Steer>, from: &str, to: &str) -> Check {
    Check::new(agent.spec(orders).profile(Profile::from_toml(&altered(from, to)).unwrap())).timeout(SHORT)
}

fn run(check: Check) -> CheckReport {
    let manager = SessionManager::new();
    let report = check.run(&manager).unwrap();
    assert!(manager.sessions().is_empty());
    report
}

fn failed(report: &CheckReport) -> Vec<CheckStep> {
    report.findings.iter().filter(|it| matches!(it.result, StepResult::Failed(_))).map(|it| it.step).collect()
}

/// The agent answers its first turn and its third at once, and stays busy in its second.
fn slow_second_turn() -> Vec<Steer> {
    let at_next_turn = |orders| Steer::At(Point::Turn, orders);
    let third = at_next_turn(vec![Steer::StayBusy(false)]);
    vec![at_next_turn(vec![at_next_turn(vec![Steer::StayBusy(true), third])])]
}

fn turns() -> CheckTurns {
    CheckTurns::default().prompt("quick", "got 5 bytes").slow_prompt("at length")
}

#[test]
fn a_sound_profile_passes_with_no_enter_pressed() {
    let agent = Agent::new();
    let report = run(Check::new(agent.spec([])));
    assert!(report.passed() && report.findings.len() == 6, "{report}");
    let log = agent.log();
    assert!(log.turns().is_empty() && !log.read().contains('\r') && log.composer().is_empty());
    assert!(!log.read().contains(['y', 'a', 'n', 'q']), "such a key could answer a question");
}

#[test]
fn with_turns_it_sends_three() {
    let agent = Agent::new();
    let recording = agent.directory().join("check.jsonl");
    let report = run(Check::new(agent.spec(slow_second_turn()).record(&recording)).turns(turns()));
    assert!(report.passed() && report.findings.len() == 10, "{report}");
    assert_eq!(agent.log().turns(), ["quick", "at length", "quick"]);
    let moments = Recording::load(recording).unwrap();
    let last = moments.replay(&Profile::load(PROFILE).unwrap()).filter(|moment| moment.ready).last().unwrap();
    assert!(last.shows_an_end && last.reply.unwrap().as_str() == "got 5 bytes");
}

#[test]
fn a_profile_that_misses_work_fails() {
    let report = run(with(&Agent::new(), slow_second_turn(), "esc to stop'", "never shown'").turns(turns()));
    assert!(failed(&report).contains(&CheckStep::Busy), "{report}");
}

#[test]
fn an_end_that_is_only_inferred_fails_and_is_warned_of() {
    let report = run(with(&Agent::new(), slow_second_turn(), "done = '^✓ done'", "").turns(turns()));
    assert!(failed(&report).contains(&CheckStep::End), "{report}");
    assert!(report.warnings[0].contains("a turn's end"));
}

#[test]
fn a_failed_text_has_the_screen_from_before_its_withdrawal() {
    let report = run(with(&Agent::new(), Vec::new(), r"\[Pasted ", r"\[Other "));
    assert_eq!(failed(&report), [CheckStep::Collapsed], "{report}");
    let StepResult::Failed(scene) = &report.findings[4].result else { unreachable!() };
    assert!(scene.screen.contains("[Pasted 2999 chars]"));
    assert!(!format!("{report} {report:?}").contains("Pasted"));
}

#[test]
fn nothing_is_written_to_a_program_that_asks_something() {
    let agent = Agent::new();
    let report = run(Check::new(agent.spec([Steer::permission()])).timeout(SHORT).turns(turns()));
    assert_eq!(failed(&report), [CheckStep::Ready]);
    assert!(report.findings[1..].iter().all(|finding| finding.result == StepResult::Skipped));
    assert_eq!(agent.log().read(), "");
}

#[test]
fn a_turn_that_begins_by_accident_is_told_and_ends_the_check() {
    let agent = Agent::new();
    let report =
        run(Check::new(agent.spec([Steer::At(Point::Pasted, vec![Steer::Report("working".into())])])).timeout(SHORT));
    assert!(report.turn_began_by_accident && !report.passed(), "{report}");
    assert!(report.to_string().contains("no Enter was pressed") && agent.log().read().len() < 100);
}

#[test]
fn work_before_any_text_fails_the_first_step_and_is_no_accident() {
    let agent = Agent::new();
    let report = run(with(&agent, Vec::new(), "busy.below = 'esc to stop'", "busy.title = ''"));
    assert!(failed(&report) == [CheckStep::Ready] && !report.turn_began_by_accident, "{report}");
    assert!(report.findings[0].detail.contains("box.status.starting") && agent.log().read().is_empty());
}

#[test]
fn no_newline_goes_to_a_program_without_bracketed_paste() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"while read -rp 'repl> ' line; do echo "$line" >> heard; done"#;
    let profile = Profile::from_toml("version = 1\nextends = 'line'\nline.prompt = '^repl> '\ntext.paste = 'always'");
    let report =
        run(Check::new(SessionSpec::new("bash").args(["-c", script]).cwd(folder.path()).profile(profile.unwrap())));
    assert_eq!(report.findings[3].result, StepResult::Refused, "{report}");
    assert!(!folder.path().join("heard").exists());
}

#[test]
fn a_headless_spec_is_refused() {
    let error = Check::new(SessionSpec::new("cat").headless()).run(&SessionManager::new()).unwrap_err();
    assert_eq!(error.code(), "NoTerminal");
}

#[test]
fn the_example_shows_the_rule_that_missed_and_replay_explains_its_recording() {
    let agent = Agent::new();
    let (profile, recording) = (agent.directory().join("draft.toml"), agent.directory().join("check.jsonl"));
    fs::write(&profile, altered("bottom = '^─{8}'", "bottom = '^={8}'")).unwrap();
    let mut check = Command::new(example("check"));
    check.arg("--profile").arg(&profile).arg("--record").arg(&recording).args(["--timeout", "4", "--"]);
    let output = check.args(agent.command([])).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        ["ready          FAILED", "`box.composer.bottom`", "|────"].iter().all(|it| printed.contains(it)),
        "{printed}"
    );

    let replay = |profile: &std::path::Path| {
        let output = Command::new(example("replay")).arg("--profile").arg(profile).arg(&recording).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(replay(&profile).contains("no rule: there is no composer, as no row below the cursor"));
    let sound = replay(PROFILE.as_ref());
    assert!(
        ["`box.composer`: ", "cursor shown at row", "bracketed paste on"].iter().all(|it| sound.contains(it)),
        "{sound}"
    );
}
