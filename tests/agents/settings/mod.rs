//! One whole conversation under each setting in this folder's lists, alone and in seeded mixes.
//!
//! `SETTINGS=vim,mix-3` runs only those.

mod conversation;
mod list;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use list::Setting;
use ptyfence::{Cause, Delivery, Submission};

use crate::agent::Agent;
use crate::session::Session;

const MIXES: u64 = 20;

fn assert_refused(agent: Agent, setting: &Setting, words: &str) {
    let session = Session::spawn_in(setting.lab(agent), |spec| setting.adjust(agent, spec));
    let issue =
        || session.manager.diagnostics().remove(0).issues.into_iter().find(|issue| issue.evidence.contains(words));
    session.until("the diagnosis names the setting", |_| issue().is_some());
    assert_eq!(issue().unwrap().cause, Cause::UnknownScreen);
    let error = session.try_submit("hello").unwrap_err();
    assert_eq!((error.code(), error.delivery()), ("NotReady", Delivery::NotWritten));
    session.finish(None);
}

fn run_all(agent: Agent, cases: Vec<Setting>) {
    let wanted = std::env::var("SETTINGS").ok();
    let is_wanted =
        |case: &&Setting| wanted.as_ref().is_none_or(|wanted| wanted.split(',').any(|name| name == case.name));
    let mut failed = Vec::new();
    for case in cases.iter().filter(is_wanted) {
        let started = Instant::now();
        let result = catch_unwind(AssertUnwindSafe(|| match &case.refused {
            Some(words) => assert_refused(agent, case, words),
            None => conversation::run(agent, Session::spawn_in(case.lab(agent), |spec| case.adjust(agent, spec))),
        }));
        let verdict = if result.is_err() { "FAILED" } else { case.refused.as_ref().map_or("works", |_| "refused") };
        eprintln!("{} {}: {verdict} in {:.0?} ({})", agent.name(), case.name, started.elapsed(), case.source);
        failed.extend(result.is_err().then_some(&case.name));
    }
    assert!(failed.is_empty(), "{failed:?}");
}

pub fn under_each_setting(agent: Agent) {
    run_all(agent, list::of(agent));
}

pub fn under_mixed_settings(agent: Agent) {
    run_all(agent, (0..MIXES).map(|seed| list::mix(agent, seed)).collect());
}

pub fn in_vim_mode(agent: Agent) {
    run_all(agent, list::of(agent).into_iter().filter(|setting| setting.name == "vim").collect());
}

/// With Enter bound to a newline and no word of that in the profile, the text is withdrawn and the error says why.
pub fn with_an_unnamed_submit_key(agent: Agent) {
    let rebound = list::of(agent).into_iter().find(|setting| setting.name == "enter-newline").unwrap();
    let setting = Setting { submit: None, ..rebound };
    let session = Session::ready_in(setting.lab(agent), |spec| setting.adjust(agent, spec));
    let error = session.try_submit(Submission::new("hello")).unwrap_err();
    assert!(error.delivery() == Delivery::Withdrawn && error.to_string().contains("`keys.submit`"), "{error}");
    session.finish(None);
}

#[test]
fn nine_settings_in_ten_are_to_work_and_the_manual_lists_the_rest() {
    let manual = include_str!("../../../docs/settings.md");
    let refusals = manual.split("## Refused").nth(1).unwrap();
    for agent in [Agent::Claude, Agent::Codex, Agent::Gemini, Agent::Opencode, Agent::Aider] {
        let settings = list::of(agent);
        let refused: Vec<_> = settings.iter().filter_map(|setting| setting.refused.as_ref()).collect();
        assert!(refused.len() * 10 <= settings.len(), "{agent:?}");
        assert!(refused.iter().all(|words| refusals.contains(words.as_str())), "{refused:?}");
    }
}
