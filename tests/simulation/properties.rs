//! Random schedules under the checker. `SEEDS=0..1000000` chooses the schedules, and `SEEDS=7` replays one.

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
use ptyfence::fence::Outcome;
use ptyfence::transport::Health;

use crate::calls::Write;
use crate::checker::Tally;
use crate::driver::{Rig, Start};
use crate::excuses::{Excuse, Excused};
use crate::keyboard::{CLEAR, ENTER, PASTE_END};
use crate::program::Species;
use crate::schedule::{Host, Step, draw_schedule};

const SEEDS: Range<u64> = 0..5000;

/// Each of these comes about in the default schedules, or else they prove little.
const EXPECTED: [&str; 35] = [
    "accepted",
    "accepted after a second Enter",
    "accepted by a working agent",
    "accepted by its placeholder",
    "accepted by its tail",
    "sent unproven",
    "not written",
    "withdrawn",
    "stranded",
    "unknown",
    "unknown, as Enter went astray",
    "unknown, as the text went astray",
    "partial",
    "staged",
    "held key written",
    "interrupted",
    "dialog answered",
    "answer written by the policy",
    "restart",
    "reply from the file",
    "reply from the screen, in spite of a file",
    "Closing",
    "ComposerNotEmpty",
    "Exited",
    "Expired",
    "HoldOverflow",
    "InputIsolationRequired",
    "Preempted",
    "SequenceGap",
    "StaleFence",
    "StaleRuntime",
    "SubmissionInProgress",
    "Superseded",
    "TakenOver",
    "Unconfirmed",
];

/// Ends every fault, and waits for every call.
fn calm_down(rig: &mut Rig) {
    rig.checker.log(format_args!("the faults stop"));
    (rig.obstacle, rig.display.tears, rig.program.will_ask) = (None, None, false);
    rig.program.swallows.clear();
    rig.set_health(Health::Good);
    for _ in 0..60 {
        while let Some(&op) = rig.asked.keys().next() {
            rig.return_from_hook(op, true);
        }
        rig.pass(1000);
        for (ticket, _) in rig.queued.clone() {
            let _ = rig.call(|rig| rig.core.cancel_queued(rig.now, rig.runtime, ticket));
        }
        if !rig.checker.has_pending_calls() {
            break;
        }
    }
    rig.checker.require(!rig.checker.has_pending_calls(), "a call never ended");
    rig.pass(60_000);
    rig.checker.require(rig.core.deadline().is_none(), "a timer is set with nothing pending");
}

/// Does what the errors tell a host and a person to do, and then submits.
fn check_progress(rig: &mut Rig) {
    if rig.program.dead || rig.program.has_left {
        rig.restart();
    }
    // A pipe that holds half a text is of no more use.
    if rig.program.traits.species == Species::Pipe && rig.core.is_isolated() {
        let is_stranded = rig.checker.tally.contains_key("stranded") || rig.checker.tally.contains_key("unknown");
        rig.checker.require_or_excuse(false, &[(Excuse::SpoiltPipe, is_stranded)], "a pipe stays isolated");
        rig.restart();
    }
    let press = |rig: &mut Rig, bytes: &[u8]| {
        let _ = rig.try_write(Write { bytes: bytes.into(), ..Write::default() });
        rig.pass(10_000);
    };
    let _ = rig.set_owner(None);
    // Text that was not accounted for is the only thing that a host must decide about.
    if rig.core.is_isolated() {
        let came_about = |start: &str| rig.checker.tally.keys().any(|outcome| outcome.starts_with(start));
        let was_restored = rig.program.traits.restores_prompt && came_about("interrupt key");
        let has_a_reason = came_about("stranded") || came_about("unknown");
        rig.checker.require_or_excuse(
            has_a_reason,
            &[(Excuse::RestoredPrompt, was_restored)],
            "isolated for no reason",
        );
        let _ = rig.release_isolation();
    }
    rig.pass(0);
    if rig.program.paste.is_some() {
        press(rig, PASTE_END);
    }
    if rig.program.dialog.is_some() {
        press(rig, ENTER);
    }
    if !rig.program.composer.is_empty() {
        press(rig, CLEAR);
    }
    rig.pass(5000);
    let result = rig.try_submit("at last".into()).and_then(|op| {
        rig.pass(10_000);
        rig.checker.results.get(&op).cloned().unwrap_or(Ok(Outcome::Done))
    });
    let is_taken = rig.program.turns.last().is_some_and(|turn| turn == "at last");
    rig.checker.require(matches!(result, Ok(Outcome::Accepted(_))) && is_taken, "no progress once the faults stop");
}

fn run(start: &Start, steps: &[Step], trace: bool) -> Result<(Tally, BTreeSet<Excuse>), String> {
    let play = || {
        let mut host = Host::new(Rig::starting(start.clone(), trace));
        host.rig.pass(20);
        steps.iter().for_each(|step| host.take(step));
        let mut rig = host.rig;
        calm_down(&mut rig);
        rig.check_replies();
        let tally = rig.checker.tally.clone();
        if rig.is_closing() {
            rig.checker.require(rig.core.is_gone(), "the shutdown never ended");
        } else {
            check_progress(&mut rig);
        }
        (tally, rig.checker.excused)
    };
    catch_unwind(AssertUnwindSafe(play)).map_err(|fault| fault.downcast().map_or("a panic".into(), |text| *text))
}

/// Seeds beyond the default range whose schedules reach a rare state that has gone wrong.
const PAST_FAULTS: [u64; 10] = [5797, 35_929, 48_327, 179_655, 182_004, 192_611, 223_082, 311_802, 835_713, 866_602];

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return SEEDS };
    let number = |text: &str| text.parse().expect("SEEDS is a number, or FIRST..END");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(first, end)| number(first)..number(end))
}

#[test]
fn the_guarantees_hold_in_every_schedule() {
    let word = || any::<u64>().no_shrink();
    let schedules = (word(), vec(word(), 0..48)).prop_map(|(seed, steps)| draw_schedule(seed, &steps));
    let tally = std::cell::RefCell::new(Tally::new());
    let excused = std::cell::RefCell::new(Excused::default());
    for (number, seed) in seeds().chain(PAST_FAULTS).enumerate() {
        // The past faults were picked for being rare, so they say nothing of how often an excuse applies.
        let is_drawn = number < seeds().count();
        let config =
            Config { cases: 1, rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() };
        let result = TestRunner::new(Config { max_shrink_iters: config.max_shrink_iters.min(400), ..config }).run(
            &schedules,
            |(start, steps)| {
                let (outcomes, excuses) = run(&start, &steps, false).map_err(TestCaseError::fail)?;
                if is_drawn {
                    excused.borrow_mut().add(seed, excuses);
                }
                for (outcome, count) in outcomes {
                    *tally.borrow_mut().entry(outcome).or_default() += count;
                }
                Ok(())
            },
        );
        if let Err(TestError::Fail(fault, (start, steps))) = &result {
            println!("{:?}, policy {:?}", start.traits, start.policy);
            drop(run(start, steps, true));
            panic!("{fault}; replay with SEEDS={seed}");
        }
        result.unwrap();
    }
    let tally = tally.into_inner();
    println!("{:?} passed: {tally:#?}", seeds());
    let excused = excused.into_inner();
    println!("{excused}");
    assert_eq!(excused.over_their_caps(), [], "these excuses cover more than docs/proof.md allows");
    if std::env::var("SEEDS").is_err() {
        let missing: Vec<_> = EXPECTED.iter().filter(|outcome| !tally.contains_key(*outcome)).collect();
        assert!(missing.is_empty(), "these never came about: {missing:?}");
    }
}
