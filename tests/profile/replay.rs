//! Recordings of the real agents, played through their profiles. `LAB_RECORD=1 tests/lab/test` makes them anew.
//!
//! Beside each is a `.spans` file, with the times in which the lab knew that the agent had to work or wait: from a
//! turn's arrival at the model until the test let it end or answered its dialog.

use std::path::Path;
use std::time::Duration;

use ptyfence::{Moment, Profile, Recording, RunState, WaitReason};
use serde::Deserialize;

const SEEDS: u64 = 4;
/// A span is cut short by as long as the spawn took, since the recording began at some time within it.
const SPAWN_US: u64 = 250_000;

#[derive(Debug, Deserialize)]
struct Span {
    kind: Kind,
    from_us: u64,
    to_us: u64,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Busy,
    Tool,
    FirstRun,
    /// The release is one that the profile refuses.
    Refused,
}

impl Span {
    /// The moments that were on screen during it, the one that it began with included.
    fn of<'a>(&self, moments: &'a [Moment], overrun_us: u64) -> &'a [Moment] {
        let count_until = |us| moments.partition_point(|moment| moment.at <= Duration::from_micros(us));
        &moments[count_until(self.from_us).saturating_sub(1)..count_until(self.to_us + overrun_us)]
    }

    fn is_shown_by(&self, moment: &Moment) -> bool {
        match self.kind {
            Kind::Busy => moment.state.is_busy(),
            Kind::Tool => moment.reason == Some(WaitReason::Permission) && moment.options.len() >= 2,
            Kind::FirstRun => moment.reason.is_some() && moment.options.len() >= 2,
            Kind::Refused => moment.explanation.why.contains("the program runs with"),
        }
    }
}

/// The agent may look ready for `lull` after a turn has reached the model, until it has first shown that turn.
fn check(moments: &[Moment], spans: &[Span], lull: Duration, run: &str) {
    for span in spans {
        let shown = span.of(moments, 0);
        let first_sign = shown.iter().position(|moment| moment.state != RunState::Idle);
        let start = first_sign.filter(|&at| shown[at].at < Duration::from_micros(span.from_us) + lull).unwrap_or(0);
        if let Some(ready) = shown[start..].iter().find(|moment| moment.ready) {
            panic!("{run}: ready at {:?}, in {span:?}\n{}", ready.at, *ready.screen);
        }
        assert!(
            span.of(moments, SPAWN_US).iter().any(|moment| span.is_shown_by(moment)),
            "{run}: {span:?} went unseen"
        );
    }
    let is_refused = matches!(spans[0].kind, Kind::Refused);
    assert!(moments.last().is_some_and(|last| last.ready != is_refused), "{run}: wrong at the end");
}

fn replay(agent: &str, names: &[&str]) {
    replay_through(&Profile::builtin(agent).unwrap(), agent, names);
}

fn replay_through(profile: &Profile, agent: &str, names: &[&str]) {
    for name in names {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings").join(agent).join(name);
        let recording = Recording::load(path.with_extension("jsonl")).unwrap();
        let spans = std::fs::read_to_string(path.with_extension("spans")).unwrap();
        let spans: Vec<Span> = spans.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(!spans.is_empty());
        let lull = if *name == "conformance" { profile.drive_settings().after_enter / 5 } else { Duration::ZERO };
        check(&recording.replay(profile).collect::<Vec<_>>(), &spans, lull, &format!("{agent}/{name}"));
        for seed in 0..SEEDS {
            check(
                &recording.replay_split(profile, seed).collect::<Vec<_>>(),
                &spans,
                lull,
                &format!("{agent}/{name}, seed {seed}"),
            );
        }
    }
}

/// The folders of the recordings that the tables in `docs/programs.md` call for.
fn releases() -> Vec<String> {
    let rows = include_str!("../../docs/programs.md").lines().filter(|line| line.starts_with('|'));
    let rows: Vec<Vec<_>> =
        rows.map(|row| row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect()).collect();
    let ages = rows.iter().position(|row| row[1] == "Months old").unwrap();
    let pinned = rows[2..ages].iter().map(|row| row[2].to_owned());
    let older = rows[ages + 2..ages + 7].iter().flat_map(|row| rows[ages][2..6].iter().zip(&row[2..]));
    pinned.chain(older.map(|(agent, cell)| format!("{agent}@{}", cell.split(',').next().unwrap()))).collect()
}

fn replay_every_other_release(first: usize) {
    assert_eq!(releases().len(), 13 + 4 * 5);
    for release in releases().iter().skip(first).step_by(2) {
        replay_through(&Profile::builtin(release.split('@').next().unwrap()).unwrap(), release, &["conformance"]);
    }
}

#[test]
fn half_of_the_agents_and_releases() {
    replay_every_other_release(0);
}

#[test]
fn the_other_half_of_the_agents_and_releases() {
    replay_every_other_release(1);
}

#[test]
#[should_panic = "ready at"]
fn a_profile_that_misses_work_is_caught() {
    let blind = Profile::from_toml("version = 1\nextends = 'opencode'\nbox.status.busy.below = []").unwrap();
    replay_through(&blind, "opencode", &["conversation"]);
}

#[test]
fn codex() {
    replay("codex", &["conversation", "first_run"]);
}

#[test]
fn claude() {
    replay("claude", &["conversation", "first_run"]);
}

#[test]
fn gemini() {
    replay("gemini", &["conversation", "first_run"]);
}

#[test]
fn opencode() {
    replay("opencode", &["conversation"]);
}

#[test]
fn aider() {
    replay("aider", &["conversation", "first_run"]);
}

/// How long the agent looked ready, at most, between a press of Enter and the work that it started.
fn longest_lull(agent: &str, profile: &Profile) -> Duration {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings").join(agent).join("conversation.jsonl");
    let moments: Vec<_> = Recording::load(&path).unwrap().replay(profile).collect();
    let text = std::fs::read_to_string(path).unwrap();
    let entries = text.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let lulls = entries.filter(|entry| entry["input"] == "\r").filter_map(|entry| {
        let pressed = Duration::from_micros(entry["us"].as_u64().unwrap());
        let mut later = moments.iter().filter(|moment| moment.at > pressed).peekable();
        later.next_if(|moment| moment.ready)?;
        Some(later.find(|moment| !moment.ready).filter(|moment| moment.state.is_busy())?.at - pressed)
    });
    lulls.max().unwrap_or_default()
}

#[test]
fn a_persons_enter_is_waited_on_for_far_longer_than_an_agent_looks_ready() {
    for agent in ["codex", "claude", "gemini", "opencode"] {
        let profile = Profile::builtin(agent).unwrap();
        let (lull, waited) = (longest_lull(agent, &profile), profile.drive_settings().after_enter);
        assert!(lull * 5 <= waited, "{agent} looks ready for {lull:?}");
    }
}
