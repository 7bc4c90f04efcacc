//! Random sessions of model programs. `SEEDS=0..100000` chooses the sessions, and `SEEDS=7` replays one.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use ptyfence::Size;

use crate::model::session::{EXCUSES, Session, Tally};
use crate::model::{Agent, Editor, Kind, Program, Skin};

const SEEDS: Range<u64> = 0..60;
/// Seeds beyond the default range whose sessions have gone wrong.
const PAST_FAULTS: [u64; 21] = [
    2642, 2894, 2963, 3188, 3588, 4184, 4235, 4244, 4345, 4529, 4691, 5431, 5709, 6028, 6408, 6831, 7329, 8993, 12026,
    13241, 15910,
];

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return SEEDS };
    let number = |text: &str| text.parse().expect("SEEDS is a number, or FIRST..END");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(first, end)| number(first)..number(end))
}

/// What must come about in the default sessions, and in how many of 100 tries at least. A reader that never proves a
/// text, or never reads a line as empty, would keep both properties.
const EXPECTED: [(&str, u32); 10] = [
    ("a new reader proves", 95),
    ("a joining reader proves", 90),
    ("a resuming reader proves", 90),
    ("a changed reader proves", 90),
    ("an empty line is ready", 90),
    ("a joined empty line is ready or is probed", 80),
    ("a draft is read", 70),
    ("a withdrawal shows", 80),
    ("work is busy", 70),
    ("a reply is read", 75),
];

fn run(sizes: &[Size], program: impl Fn(&mut Rng) -> Box<dyn Program>) -> Option<Tally> {
    let (mut tally, mut failed, mut first_trace) = (Tally::new(), Vec::new(), None);
    for seed in seeds().chain(PAST_FAULTS) {
        let mut rng = Rng::with_seed(seed);
        let program = program(&mut rng);
        let mut session = Session::new(rng, program, sizes, &mut tally);
        if catch_unwind(AssertUnwindSafe(|| session.run())).is_err() {
            first_trace.get_or_insert(session.trace.join("\n"));
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "{}\nreplay with SEEDS= one of {failed:?}", first_trace.unwrap_or_default());
    println!("{:?} passed: {tally:?}", seeds());
    let tally = Some(tally).filter(|_| seeds().count() >= SEEDS.count())?;
    EXPECTED.into_iter().for_each(|(what, least)| expect(&tally, what, least));
    for (excuse, most) in EXCUSES {
        let (frames, excused) = tally[excuse];
        assert!(excused * 1000 <= most * frames, "{excused} of {frames} frames are excused as {excuse}");
    }
    Some(tally)
}

fn expect(tally: &Tally, what: &str, least: u32) {
    let (tried, happened) = tally.get(what).copied().unwrap_or_default();
    assert!(happened > 0 && happened * 100 >= least * tried, "{what} in only {happened} of {tried} tries");
}

fn edits(kind: Kind) {
    let sizes = [Size::new(24, 6), Size::new(33, 5), Size::new(50, 8)];
    let Some(tally) = run(&sizes, |rng| Box::new(Editor::new(kind, rng))) else { return };
    if kind != Kind::Generic {
        expect(&tally, "a probe shows an empty line", 55);
    }
    if matches!(kind, Kind::Bash | Kind::Zsh | Kind::ReadlinePython | Kind::Node) {
        expect(&tally, "a continuation waits", 65);
    }
}

fn draws(skin: Skin) {
    run(&[Size::new(28, 18), Size::new(40, 20)], |rng| Box::new(Agent::new(skin, rng)));
}

#[test]
fn generic() {
    edits(Kind::Generic);
}

#[test]
fn bash() {
    edits(Kind::Bash);
}

#[test]
fn zsh() {
    edits(Kind::Zsh);
}

#[test]
fn fish() {
    edits(Kind::Fish);
}

#[test]
fn readline_python() {
    edits(Kind::ReadlinePython);
}

#[test]
fn python() {
    edits(Kind::Python);
}

#[test]
fn node() {
    edits(Kind::Node);
}

#[test]
fn aider() {
    edits(Kind::Aider);
}

#[test]
fn claude() {
    draws(Skin::Claude);
}

#[test]
fn codex() {
    draws(Skin::Codex);
}

#[test]
fn gemini() {
    draws(Skin::Gemini);
}

#[test]
fn opencode() {
    draws(Skin::Opencode);
}
