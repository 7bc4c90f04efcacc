//! A typist races submissions.

use std::time::Duration;

use crate::support::Rig;
use crate::support::race::{Race, judge};

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn on_bash_no_turn_merges_and_no_key_is_lost() {
    let rig = Rig::bash();
    let rounds = Race::default().run(&rig.manager, &rig.handle);
    judge(&rounds, &rig.history()).assert_fair(50);
}

#[test]
fn on_an_agent_no_turn_merges_and_no_key_is_lost() {
    let rig = Rig::start();
    let race = Race { rounds: 28, pause_before_enter: Some(Duration::ZERO), ..Race::default() };
    let rounds = race.run(&rig.manager, &rig.handle);
    judge(&rounds, &rig.received().turns()).assert_fair(7);
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn the_judge_finds_each_kind_of_fault() {
    let rig = Rig::bash();
    let rounds = Race { rounds: 3, ..Race::default() }.run(&rig.manager, &rig.handle);
    let truth = rig.history();
    assert_eq!(judge(&rounds, &truth).faults, [""; 0]);
    let spoilers: [fn(&mut Vec<String>); 6] = [
        |turns| turns[0].push(':'),
        |turns| turns[1].truncate(9),
        |turns| drop(turns.remove(0)),
        |turns| turns.insert(0, turns[0].clone()),
        |turns| turns.push(": bot 2 end".into()),
        |turns| turns.reverse(),
    ];
    for spoil in spoilers {
        let mut turns = truth.clone();
        spoil(&mut turns);
        assert!(!judge(&rounds, &turns).faults.is_empty(), "{turns:?}");
    }
}
