//! A typist races each submission.

use ptyfence::Delivery;

use crate::agent::Agent;
use crate::session::Session;
use crate::support::race::{Race, judge};

pub fn racing_typist(agent: Agent) {
    let rounds = if matches!(agent, Agent::Codex | Agent::Claude) { 200 } else { 14 };
    let mut session = Session::ready(agent, 100);
    let race = Race {
        rounds,
        bot_line: |round| format!("bot turn {round}"),
        typist_line: |round| format!("t{round}"),
        pause_before_enter: Some(agent.pause_before_enter()),
        ..Race::default()
    };
    let played = race.run(&session.manager, &session.handle);
    judge(&played, &session.lab.turns()).assert_fair(rounds / 4);
    for round in played {
        match round.result {
            Ok(_) => session.sent.push(round.bot_line),
            Err(error) => assert!(matches!(error.delivery(), Delivery::NotWritten | Delivery::Withdrawn), "{error:?}"),
        }
        session.sent.push(round.typist_line);
    }
    session.finish(None);
}
