//! Seeded drafts in real shells and REPLs, each taken through `set_profile` and through `adopt`.
//!
//! The judges are the program's own editor, which writes out its line and caret at a key, and a log of what has run.
//! `docs/stress.md` has the commands.

#![cfg(all(unix, feature = "tmux"))]

mod draft;
mod program;
mod session;
#[path = "../support/mod.rs"]
mod support;
mod traps;

use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::Mutex;

use draft::Draft;
use program::{Editor, Program};
use session::Session;
use support::comes_true;

/// One start of a program takes this many drafts.
const BATCH: u64 = 10;

fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(given) = std::env::var("SEEDS") else { return default };
    let (from, to) = given.split_once("..").expect("SEEDS is a range, such as 0..2000");
    from.parse().unwrap()..to.parse().unwrap()
}

fn try_batch(editors: &[Editor], seeds: Range<u64>) {
    let batch = seeds.start / BATCH;
    let program = Program::drawn(editors[batch as usize % editors.len()], &mut fastrand::Rng::with_seed(batch));
    let mut session = Session::start(program);
    for seed in seeds {
        let draft = Draft::drawn(&session.program, &mut fastrand::Rng::with_seed(seed));
        for (way, join) in [("set_profile", Session::set_profile as fn(&mut Session)), ("adopt", Session::adopt)] {
            session.case = format!("seed {seed}, {way}, {:?}, {draft:?}", session.program);
            session.type_draft(&draft);
            let before = session.line();
            join(&mut session);
            session.is_refused();
            // A probe may be under way, with the caret yet to be put back.
            let is_kept = comes_true(|| session.line() == before);
            assert!(is_kept, "{before:.40} has become {:.40}: {}", session.line(), session.describe());
            session.clear();
            session.takes_a_turn();
        }
    }
}

fn try_drafts(editors: &[Editor], seeds: Range<u64>) {
    let starts = seeds.clone().filter(|seed| seed % BATCH == 0 || *seed == seeds.start);
    let batches = Mutex::new(starts.map(|start| start..seeds.end.min((start / BATCH + 1) * BATCH)));
    let failed = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        // Most of a draft's time is spent waiting for a screen to settle.
        for _ in 0..std::thread::available_parallelism().unwrap().get() * 6 {
            scope.spawn(|| {
                while let Some(batch) = { batches.lock().unwrap().next() } {
                    if catch_unwind(|| try_batch(editors, batch.clone())).is_err() {
                        failed.lock().unwrap().push(batch);
                    }
                }
            });
        }
    });
    assert_eq!(failed.into_inner().unwrap(), [], "these seeds failed");
}

#[test]
#[ignore = "needs zsh, zsh-autosuggestions, fish, node, python3.11 and python3.13"]
fn no_draft_is_merged_run_or_changed_and_each_can_be_cleared() {
    try_drafts(&Editor::ALL, seeds(0..120));
}

#[test]
fn no_draft_in_bash_is_merged_run_or_changed() {
    try_drafts(&[Editor::Bash], 0..4);
}
