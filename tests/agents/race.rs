//! A typist races each submission.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use ptyfence::{Delivery, Error, Receipt, Submission};

use crate::agent::Agent;
use crate::session::Session;

/// The typist's delay grows by this after a preemption and shrinks after an acceptance, so that on any machine their
/// keys keep falling on both sides of Enter.
const STEP: f64 = 1.25;

pub fn racing_typist(agent: Agent) {
    let rounds = if matches!(agent, Agent::Codex | Agent::Claude) { 200 } else { 16 };
    let (mut session, mut random) = (Session::ready(agent, 100), fastrand::Rng::with_seed(3));
    let (mut accepted, mut preempted, mut withdrawn) = (0, 0, 0);
    let mut reach = Duration::from_millis(20);
    for round in 0..rounds {
        let (text, key) = (format!("bot turn {round}"), random.lowercase().to_string());
        let delay = (round % 10 != 9).then(|| reach.mul_f64(2.0 * random.f64()));
        match race(&session, &text, &key, delay) {
            Ok(receipt) => {
                (accepted, reach) = (accepted + 1, reach.div_f64(STEP));
                session.sent.push(text);
                session.assert_answered(receipt.turn, "LAB_REPLY");
            }
            Err(Error::Preempted { delivery: delivery @ (Delivery::NotWritten | Delivery::Withdrawn), .. }) => {
                (preempted, reach) = (preempted + 1, reach.mul_f64(STEP));
                withdrawn += usize::from(delivery == Delivery::Withdrawn);
            }
            Err(Error::ComposerNotEmpty { delivery: Delivery::NotWritten, .. }) if delay.is_none() => {}
            Err(error) => panic!("round {round}: {error:?}"),
        }
        session.send_draft(&key);
    }
    println!("{accepted} accepted and {preempted} preempted, {withdrawn} of them withdrawn, of {rounds}");
    assert!(accepted >= rounds / 4 && preempted >= rounds / 4 && withdrawn > 0);
    session.finish(None);
}

/// Submits `text`, and types `key` `delay` after it is admitted, or else just before the call.
fn race(session: &Session, text: &str, key: &str, delay: Option<Duration>) -> Result<Receipt, Error> {
    let type_key = || session.manager.write(&session.handle, key).unwrap();
    let Some(delay) = delay else {
        type_key();
        return session.try_submit(text);
    };
    let (admitted, admission) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            let _ = admission.recv();
            thread::sleep(delay);
            type_key();
        });
        session.try_submit(Submission::new(text).before_first_write(move || Ok(admitted.send(())?)))
    })
}
