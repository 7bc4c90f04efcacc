//! Every kind of text is delivered, or withdrawn, at every width.

use ptyfence::{Delivery, Error, Proof, Submission, TextProblem};

use crate::agent::Agent;
use crate::session::Session;

pub const SHORT: &str = "run the tests";
pub const CJK: &str = "日本語のテスト 🎉 한국어 👍🏽 中文 👨‍👩‍👧 fin";

/// Numbered words, so that no part of the text looks like another.
pub fn words(bytes: usize) -> String {
    (0..bytes / 8).map(|word| format!("word{word:03}")).collect::<Vec<_>>().join(" ")
}

pub fn wrapping() -> String {
    words(260)
}

pub fn lines(count: usize) -> String {
    (1..=count).map(|line| format!("this is line {line}")).collect::<Vec<_>>().join("\n")
}

pub fn huge() -> String {
    (0..2500)
        .map(|line| format!("{line:04} {}", "the quick brown fox jumps ".repeat(3) + "on"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Texts that an agent wraps, scrolls or collapses, depending on its limits and the width.
fn long_texts(agent: Agent) -> [String; 3] {
    [words(140), words(if agent == Agent::Gemini { 480 } else { 780 }), words(1500)]
}

pub fn texts_at_40_columns(agent: Agent) {
    let mut session = Session::ready(agent, 40);
    let mut proofs = Vec::new();
    for text in long_texts(agent) {
        withdraws(&mut session, &text);
        proofs.push(session.converse(&text).proof);
    }
    // The same texts were withdrawn, so each way of showing a text has been.
    let wanted: &[Proof] = match agent {
        Agent::Opencode => &[Proof::Whole, Proof::Placeholder],
        Agent::Aider => &[Proof::Whole, Proof::Tail],
        _ => &[Proof::Whole, Proof::Tail, Proof::Placeholder],
    };
    assert!(wanted.iter().all(|proof| proofs.contains(proof)), "{proofs:?}");
    delivers_every_kind(session);
}

pub fn texts_at_100_columns(agent: Agent) {
    delivers_every_kind(Session::ready(agent, 100));
}

pub fn texts_at_200_columns(agent: Agent) {
    delivers_every_kind(Session::ready(agent, 200));
}

fn delivers_every_kind(mut session: Session) {
    for command in ["!touch approved.txt", "/clear"] {
        let error = session.try_submit(command).unwrap_err();
        assert!(matches!(error, Error::UnsafeText { problem: TextProblem::Command, .. }), "{error:?}");
    }
    let awkward = ["ends in a backslash \\", "ends in @", "look at @src", "use $ski", "/etc/hosts is wrong"];
    for text in [SHORT, SHORT, &wrapping(), &lines(8), CJK, "name\tvalue\tunit"].into_iter().chain(awkward) {
        session.converse(text);
    }
    session.converse(&huge());
    assert!(!session.lab.tool_has_run());
    session.finish(None);
}

/// A key comes between the text and Enter, and is then sent as a turn, so that the log shows what the composer held.
pub fn withdraws(session: &mut Session, text: &str) {
    let (manager, handle, mut asked) = (session.manager.clone(), session.handle.clone(), 0);
    let type_before_enter = move || {
        asked += 1;
        asked != 2 || manager.begin_write(&handle, "k").is_ok()
    };
    let error = session.try_submit(Submission::new(text).can_write(type_before_enter)).unwrap_err();
    assert!(matches!(error, Error::Preempted { delivery: Delivery::Withdrawn, .. }), "{error:?}");
    session.send_draft("k");
}
