//! Agents whose settings, release or profile leave no sign of work on the screen.

use std::fs;

use ptyfence::{Interrupted, Profile, SessionSpec, Submission, TurnEnd, WhenBusy};
use serde_json::json;

use crate::agent::Agent;
use crate::lab::Lab;
use crate::replies::assert_exact;
use crate::session::Session;

const QUIET_CODEX: &str =
    "[tui]\nanimations = false\nterminal_title = [\"app-name\"]\n[tui.keymap.chat]\ninterrupt_turn = []\n";

/// One turn that streams, and then one that stands still in the middle of its reply.
fn is_busy_to_the_end(lab: Lab, adjust: impl FnOnce(SessionSpec) -> SessionSpec) {
    lab.script(json!({"PAUSE": [[{"text": "before the pause\n\nmore\n\n"}, {"until": "go"}, {"text": "LAB_REPLY"}]]}));
    let mut session = Session::ready_in(lab, adjust);
    let turn = session.submit("LAB_HOLD on").turn;
    session.until("the reply begins", |now| now.screen.contains("step 1."));
    session.assert_stays_open(turn);
    session.until("the turn reads as work", |now| now.state.is_busy());
    session.assert_refused("too early", None);
    session.lab.release(1);
    let outcome = session.wait_turn(turn);
    let reply = &outcome.reply.text;
    assert!(outcome.end == TurnEnd::Finished && session.lab.agent.shows_end("LAB_REPLY", reply), "{:?}", **reply);

    session.wait_ready();
    let turn = session.submit("PAUSE now").turn;
    session.assert_stays_open(turn);
    fs::write(session.lab.path().join("go"), "").unwrap();
    let outcome = session.wait_turn(turn);
    assert!(outcome.end == TurnEnd::Finished && outcome.reply.text.contains("LAB_REPLY"), "{:?}", *outcome.reply.text);
    session.finish(None);
}

fn with_no_busy_pattern(agent: Agent) -> Profile {
    let signs = "[box.status]\nbusy = { title = [], above = [], below = [] }\nbusy_hidden.below = []";
    let signs = if agent == Agent::Aider { "" } else { signs };
    Profile::from_toml(&format!("version = 1\nextends = '{}'\n{signs}", agent.name())).unwrap()
}

pub fn without_busy_patterns(agent: Agent) {
    is_busy_to_the_end(Lab::new(agent), |spec| spec.profile(with_no_busy_pattern(agent)));
}

pub fn without_busy_patterns_or_the_file(agent: Agent) {
    is_busy_to_the_end(Lab::new(agent), |spec| spec.profile(with_no_busy_pattern(agent)).read_transcript(false));
}

pub fn with_quiet_settings(agent: Agent) {
    let lab = Lab::new(agent);
    match agent {
        Agent::Claude => lab.settings(".claude/settings.json", &json!({"editorMode": "vim"}).to_string()),
        Agent::Codex => lab.settings(".codex/config.toml", QUIET_CODEX),
        _ => {
            let quiet = json!({"ui": {"showSpinner": false, "hideWindowTitle": true}});
            lab.settings(".gemini/settings.json", &quiet.to_string());
        }
    }
    is_busy_to_the_end(lab, |spec| spec);
}

pub fn release_with_no_busy_sign(agent: Agent) {
    is_busy_to_the_end(Lab::of_release(agent, "0.116.0"), |spec| spec);
}

/// These show nothing of their first turn for a while.
pub fn release_with_a_slow_first_turn(agent: Agent) {
    let lab = Lab::of_release(agent, if agent == Agent::Codex { "0.139.0" } else { "1.14.34" });
    let mut session = Session::spawn_in(lab, |spec| spec);
    let receipt = session.try_submit(Submission::new("at once").when_busy(WhenBusy::Wait)).unwrap();
    session.sent.push("at once".into());
    assert_exact(&session.wait_turn(receipt.turn), "LAB_REPLY");
    session.finish(None);
}

/// Says whether the agent let the model finish. The results must agree with that.
fn runs_past_an_interrupt(lab: Lab) -> bool {
    let step = |n| [json!({"text": format!("step {n}\n\n")}), json!({"sleep": 0.4})];
    let steps: Vec<_> = (0..8).flat_map(step).chain([json!({"text": "LAB_REPLY"})]).collect();
    lab.script(json!({"STREAM": [steps]}));
    let mut session = Session::ready_in(lab, |spec| spec);
    let turn = session.submit("STREAM on").turn;
    session.until("the reply begins", |now| now.screen.contains("step 1"));
    let results = (session.manager.interrupt(&session.handle).unwrap(), session.wait_turn(turn).end);
    session.wait_ready();
    let ran_on = session.snapshot().screen.contains("LAB_REPLY");
    match ran_on {
        true => assert_eq!(results, (Interrupted::RanToEnd, TurnEnd::Finished)),
        false => assert_eq!(results, (Interrupted::Stopped, TurnEnd::Interrupted)),
    }
    session.finish(None);
    ran_on
}

pub fn release_that_may_ignore_escape(agent: Agent) {
    runs_past_an_interrupt(Lab::of_release(agent, "0.128.0"));
}

pub fn with_no_interrupt_key(agent: Agent) {
    let lab = Lab::new(agent);
    lab.settings(".codex/config.toml", "[tui.keymap.chat]\ninterrupt_turn = []\n");
    assert!(runs_past_an_interrupt(lab));
}

pub fn an_interrupt_right_after_the_receipt(agent: Agent) {
    let lab = Lab::new(agent);
    lab.script(json!({"STREAM": [[{"text": "step 1\n\n"}, {"sleep": 6}, {"text": "the last words"}]]}));
    let mut session = Session::ready_in(lab, |spec| spec);
    session.converse("a first turn");
    session.wait_ready();
    let turn = session.try_submit(Submission::new("STREAM on")).unwrap().turn;
    let results = (session.manager.interrupt(&session.handle).unwrap(), session.wait_turn(turn).end);
    session.wait_ready();
    // Python can swallow a Ctrl-C.
    if agent == Agent::Aider && session.snapshot().screen.contains("the last words") {
        assert_eq!(results, (Interrupted::RanToEnd, TurnEnd::Finished));
    } else {
        assert_eq!(results, (Interrupted::Stopped, TurnEnd::Interrupted));
    }
}

pub fn a_persons_ctrl_c(agent: Agent) {
    let mut session = Session::ready(agent, 100);
    for (text, key, end) in
        [("LAB_HOLD one", "\x03", TurnEnd::Interrupted), ("LAB_HOLD two", "\x0c", TurnEnd::Finished)]
    {
        session.wait_ready();
        let turn = session.submit(text).turn;
        let number = session.sent.len();
        session.until("the reply begins", |now| now.screen.contains(&format!("step {number}.1")));
        session.manager.write(&session.handle, key).unwrap();
        if end == TurnEnd::Finished {
            session.lab.release(number);
        }
        assert_eq!(session.wait_turn(turn).end, end);
    }
}
