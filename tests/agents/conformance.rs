//! What every agent and release must do, whatever features it has.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use ptyfence::{
    Answer, Cause, Check, CheckTurns, Delivery, Error, Interrupted, Proof, SessionManager, Size, Status, Submission,
    TextProblem, TurnEnd, TurnId, TurnOutcome, WaitReason, WhenBusy, Witness,
};
use serde_json::json;

use crate::agent::Agent;
use crate::failures::bad_request;
use crate::lab::{Lab, PATIENCE};
use crate::replies::{assert_exact, long_reply};
use crate::session::Session;
use crate::support::eventually;
use crate::{table, texts};

/// What a run found that an agent can do.
struct Features {
    version: Option<String>,
    takes_lines: bool,
    long_proofs: BTreeSet<&'static str>,
    steers: bool,
    stops_a_reply: bool,
    permission: &'static str,
    witness: Witness,
}

fn yes_or_no(holds: bool) -> &'static str {
    if holds { "yes" } else { "no" }
}

pub fn conforms(agent: Agent) {
    let found = converse(Lab::new(agent));
    let (tested, claimed) = table::features(agent).split_first().map(|(it, rest)| (*it, rest.to_vec())).unwrap();
    assert!(found.version.as_ref().is_none_or(|version| version == tested), "{:?}", found.version);
    assert!(found.witness == Witness::Agent && found.stops_a_reply);
    let long_proofs = found.long_proofs.into_iter().collect::<Vec<_>>().join(" or ");
    let shows_version = yes_or_no(found.version.is_some());
    let row = [shows_version, yes_or_no(found.takes_lines), &long_proofs, yes_or_no(found.steers), found.permission];
    assert_eq!(row, claimed.as_slice(), "docs/programs.md disagrees");
}

fn conforms_at_the_age_of(months: u32, agent: Agent) {
    let (version, remark) = table::release(agent, months);
    let lab = Lab::of_release(agent, version);
    if remark == "refused" {
        assert!(months > 6, "a release of that age has to work");
        return is_refused(lab);
    }
    let found = converse(lab);
    assert!(found.version.as_ref().is_none_or(|shown| shown == version), "{:?}", found.version);
    let remarks = [(found.witness != Witness::Agent, "screen only"), (!found.stops_a_reply, "no Esc in a reply")];
    let remarks: Vec<_> = remarks.into_iter().filter_map(|(holds, remark)| holds.then_some(remark)).collect();
    assert_eq!(remarks.join(", "), remark, "docs/programs.md disagrees");
    assert!(found.takes_lines && found.permission != "none");
}

macro_rules! ages {
    ($($name:ident: $months:literal),*) => {$(
        pub fn $name(agent: Agent) {
            conforms_at_the_age_of($months, agent);
        }
    )*};
}

ages!(one_month_old: 1, three_months_old: 3, six_months_old: 6, nine_months_old: 9, twelve_months_old: 12);

/// The release draws its composer, is never ready, and gets no byte.
fn is_refused(lab: Lab) {
    let mut session = Session::spawn_in(lab, |spec| spec);
    let started = SystemTime::now();
    session.until("it has drawn its screen", |now| now.screen.lines().filter(|row| !row.is_empty()).count() > 5);
    let submission = Submission::new("hello").when_busy(WhenBusy::Wait).timeout(Duration::from_secs(8));
    let error = session.manager.submit_guarded(&session.handle, submission).unwrap_err();
    assert_eq!(error.delivery(), Delivery::NotWritten, "{error:?}");
    assert!(!session.manager.diagnostics()[0].is_healthy());
    session.mark("refused", started);
    session.finish(Some("conformance"));
}

fn converse(lab: Lab) -> Features {
    let pause = json!([[{"text": "before the pause\n\n"}, {"until": "go"}, {"text": "LAB_REPLY"}]]);
    lab.script(json!({
        // An old opencode never draws a first reply that comes before its view of the session is up.
        "the first turn": [[{"sleep": 0.8}, {"text": "LAB_REPLY"}]],
        "LONG": [[{"text": long_reply("one")}]],
        "PAUSE": pause,
        "SILENT": [[{"until": "never"}]],
        "BAD": vec![bad_request(); 8],
    }));
    let mut session = Session::ready_in(lab, |spec| spec.size(Size::new(100, 30)));
    let version = session.snapshot().version;
    assert_eq!(session.manager.interrupt(&session.handle).unwrap(), Interrupted::NothingToStop);
    session.converse("the first turn");
    let stops_a_reply = interrupts(&mut session);
    let permission = asks_for_a_tool(&mut session);
    session.end_recording();

    let steers = outlasts_a_pause(&mut session);
    let (takes_lines, long_proofs) = delivers_or_refuses_each_text(&mut session);
    let witness = replies_whole(&mut session);
    interrupts_before_any_reply(&mut session);
    fails_and_goes_on(&mut session);
    session.finish(Some("conformance"));
    eventually("no process is left", || session.lab.processes().is_empty());
    Features { version, takes_lines, long_proofs, steers, stops_a_reply, permission, witness }
}

fn start(session: &mut Session, text: &str) -> TurnId {
    session.wait_ready();
    let turn = session.submit(text).turn;
    session.assert_turns();
    turn
}

/// Says whether the agent hung up on the model. The results must agree with that.
fn interrupts(session: &mut Session) -> bool {
    let turn = start(session, "LAB_HOLD and stop");
    assert!(session.manager.wait_turn(&session.handle, turn, Duration::from_millis(1200)).is_err());
    session.assert_refused("too early", None);
    session.mark("busy", session.lab.latest_turn_time());
    let result = thread::scope(|scope| {
        let interrupt = scope.spawn(|| session.manager.interrupt(&session.handle).unwrap());
        if session.manager.wait_turn(&session.handle, turn, session.lab.agent.longest_grace()).is_err() {
            session.lab.release(session.sent.len());
        }
        interrupt.join().unwrap()
    });
    let outcome = session.wait_turn(turn);
    let has_stopped = !outcome.reply.text.contains("LAB_REPLY");
    if has_stopped {
        assert_eq!((result, outcome.end), (Interrupted::Stopped, TurnEnd::Interrupted));
        eventually("the agent has hung up on the model", || session.lab.has_aborted("LAB_HOLD and stop"));
    } else {
        assert_eq!((result, outcome.end), (Interrupted::RanToEnd, TurnEnd::Finished));
    }
    session.wait_ready();
    session.converse("after the interrupt");
    has_stopped
}

fn interrupts_before_any_reply(session: &mut Session) {
    let turn = start(session, "SILENT so far");
    session.interrupt(turn);
    session.converse("after the silence");
}

fn asks_for_a_tool(session: &mut Session) -> &'static str {
    let turn = start(session, "LAB_TOOL to decline");
    if session.wait_turn(turn).end == TurnEnd::Finished {
        assert!(session.lab.tool_has_run(), "the agent neither asked nor ran the tool");
        return "none";
    }
    session.wait_dialog(turn, WaitReason::Permission);
    session.assert_refused("1 more thing", Some(WaitReason::Permission));
    session.mark("tool", session.lab.latest_turn_time());
    session.answer(turn, WaitReason::Permission, Answer::decline());
    if session.lab.agent == Agent::Kilo {
        session.answer(turn, WaitReason::Question, Answer::decline());
    }
    let TurnOutcome { end, reply, .. } = session.wait_turn(turn);
    assert!(matches!(end, TurnEnd::Declined | TurnEnd::Finished) && !session.lab.tool_has_run(), "{end:?}");
    assert!(end == TurnEnd::Declined || reply.tool_calls.iter().all(|call| call.declined));

    let turn = start(session, "LAB_TOOL to cancel");
    session.wait_dialog(turn, WaitReason::Permission);
    let (result, outcome) = (session.manager.interrupt(&session.handle).unwrap(), session.wait_turn(turn));
    // Some agents take the cancel key for a refusal, and the lab's model then answers at once.
    match outcome.reply.text.contains("LAB_REPLY") && session.lab.agent != Agent::Aider {
        true => assert_eq!((result, outcome.end), (Interrupted::RanToEnd, TurnEnd::Finished)),
        false => assert_eq!((result, outcome.end), (Interrupted::Stopped, TurnEnd::Interrupted)),
    }
    assert!(!session.lab.tool_has_run());

    let turn = start(session, "LAB_TOOL to approve");
    let request = session.answer(turn, WaitReason::Permission, Answer::approve()).request;
    assert!(request.as_ref().is_none_or(|call| call.input.contains("touch approved.txt")));
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Finished);
    eventually("the tool has run", || session.lab.tool_has_run());
    session.wait_ready();
    if request.is_some() { "with its request" } else { "yes" }
}

/// Says whether the agent took a second prompt meanwhile.
fn outlasts_a_pause(session: &mut Session) -> bool {
    let turn = start(session, "PAUSE now");
    session.assert_stays_open(turn);
    let steered = session.try_submit(Submission::new("also do this").when_busy(WhenBusy::Steer));
    match &steered {
        Ok(receipt) => session.sent.extend((receipt.queued && receipt.turn == turn).then(|| "also do this".into())),
        Err(error) => assert!(matches!(error, Error::NotReady { delivery: Delivery::NotWritten, .. }), "{error:?}"),
    }
    fs::write(session.lab.path().join("go"), "").unwrap();
    let outcome = session.wait_turn(turn);
    assert!(outcome.end == TurnEnd::Finished && outcome.reply.text.contains("LAB_REPLY"), "{:?}", *outcome.reply.text);
    session.assert_turns();
    steered.is_ok()
}

/// The proof of a text that arrived whole, or `None` if it was refused with no byte written.
fn deliver(session: &mut Session, text: &str) -> Option<Proof> {
    session.wait_ready();
    let receipt = match session.try_submit(text) {
        Err(error @ (Error::UnsafeText { .. } | Error::TooLarge { .. } | Error::Unprovable { .. }))
            if error.delivery() == Delivery::NotWritten =>
        {
            assert!(session.lab.may_refuse(text), "{error:?}");
            return None;
        }
        result => result.unwrap(),
    };
    session.sent.push(text.into());
    session.assert_answered(receipt.turn, "LAB_REPLY");
    Some(receipt.proof)
}

fn delivers_or_refuses_each_text(session: &mut Session) -> (bool, BTreeSet<&'static str>) {
    let error = session.try_submit("/clear").unwrap_err();
    assert!(matches!(error, Error::UnsafeText { problem: TextProblem::Command, .. }), "{error:?}");
    let awkward = ["ends in a backslash \\", "look at @src", "/etc/hosts is wrong", "name\tvalue", "I ❤️ it 🇩🇪 so"];
    for text in [texts::SHORT, texts::SHORT, &texts::wrapping(), texts::CJK].into_iter().chain(awkward) {
        deliver(session, text);
    }
    let takes_lines = deliver(session, "one\n\n  two\nthree").is_some();
    let long = [texts::words(790), texts::words(3000), texts::lines(40)];
    let proofs = long.iter().filter_map(|text| match deliver(session, text)? {
        Proof::Tail => Some("tail"),
        Proof::Placeholder => Some("placeholder"),
        _ => None,
    });
    let proofs = proofs.collect();
    session.wait_ready();
    texts::withdraws(session, &long[1]);
    (takes_lines, proofs)
}

fn replies_whole(session: &mut Session) -> Witness {
    let turn = start(session, "LONG please");
    let outcome = session.wait_turn(turn);
    match outcome.reply.source {
        Witness::Agent => assert_exact(&outcome, &long_reply("one")),
        _ => {
            let (text, is_cut) = (&outcome.reply.text, outcome.reply.truncated);
            let is_its_own = text.ends_with("The end.") && !text.contains("LAB_REPLY");
            assert!(is_its_own && (is_cut || text.contains("Part 0 of")), "{:?}", **text);
        }
    }
    outcome.reply.source
}

fn fails_and_goes_on(session: &mut Session) {
    session.wait_ready();
    let turn = session.submit("a BAD turn").turn;
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Failed);
    // The log has a line for each of the agent's own tries.
    session.sent.resize(session.lab.turns().len(), "a BAD turn".into());
    session.wait_ready();
    session.converse("after the failure");
}

/// On a narrow screen with no turn, and on a wide one with turns.
pub fn passes_the_check(agent: Agent) {
    let (lab, manager) = (Lab::new(agent), SessionManager::new());
    let check = |cols| Check::new(lab.spec().size(Size::new(cols, 32))).timeout(PATIENCE);
    let report = check(60).run(&manager).unwrap();
    assert!(report.passed() && report.warnings.is_empty(), "{report}");
    assert!(lab.turns().is_empty());

    let turns = CheckTurns::default().prompt("say hi", "LAB_REPLY").slow_prompt("LAB_SLOW");
    let report = check(160).turns(turns).run(&manager).unwrap();
    assert!(report.passed(), "{report}");
    lab.assert_turns(&["say hi", "LAB_SLOW", "say hi"]);
    eventually("no process is left", || lab.processes().is_empty());
}

/// As over ssh, and as in a first turn whose file is not yet known to be the session's.
pub fn is_true_by_its_screen_alone(agent: Agent) {
    let lab = Lab::new(agent);
    lab.script(json!({"BAD": vec![bad_request(); 8]}));
    let mut session = Session::ready_in(lab, |spec| spec.read_transcript(false).size(Size::new(130, 32)));
    let turn = session.submit("a BAD turn").turn;
    assert_eq!(session.wait_turn(turn).end, TurnEnd::Failed);
    session.sent.resize(session.lab.turns().len(), "a BAD turn".into());
    let turn = start(&mut session, "LAB_HOLD and stop");
    assert!(session.manager.wait_turn(&session.handle, turn, Duration::from_millis(1200)).is_err());
    session.interrupt(turn);
    let turn = start(&mut session, &texts::wrapping());
    if matches!(agent, Agent::Pi | Agent::Cn) {
        let is_in_doubt = || session.manager.diagnostics()[0].issues.iter().any(|it| it.cause == Cause::TurnInDoubt);
        eventually("the turn is in doubt, as nothing shows its end", is_in_doubt);
        session.manager.report_status(&session.handle, Status::Idle).unwrap();
    }
    session.assert_answered(turn, "LAB_REPLY");
}

pub fn a_promotion_is_closed_by_interrupt(agent: Agent) {
    let mut session = Session::spawn(agent, |spec| spec.arg("--first-run"));
    session.until("the promotion is up", |now| now.reason == Some(WaitReason::Menu));
    session.assert_refused("hello", Some(WaitReason::Menu));
    assert_eq!(session.manager.interrupt(&session.handle).unwrap(), Interrupted::Stopped);
    session.wait_ready();
    session.converse("the first turn");
}
