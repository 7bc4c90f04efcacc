//! The steps that press no Enter.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::trial::{Fault, Trial};
use super::{CheckStep, Scene, Tried};
use crate::{Delivery, Error, RunState, Snapshot, Submission, WhenBusy};

/// The texts have none of the keys that answer a question, such as `y`, `a`, `n`, `q` or a digit, in case a draft of a
/// profile takes one for a prompt. Nor do they name a command.
const LETTERS: [char; 4] = ['k', 'm', 'v', 'w'];
const SHORT: &str = "zzkk zzmm";
const DRAFT: &str = "zzvv zzkk";
const EARLY_WORK: &str =
    "it read as work before anything was typed; a sign of start-up belongs in `box.status.starting`";
/// Every agent that collapses a paste does so from fewer bytes than this.
const LONG: usize = 3000;

/// Words of which no two are alike.
fn words(bytes: usize) -> String {
    let word = |number: usize| "zz".chars().chain((0..5).map(move |place| LETTERS[(number >> (2 * place)) & 3]));
    (0..bytes / 8).map(|number| word(number).collect::<String>()).collect::<Vec<_>>().join(" ")
}

/// Says whether a text has begun a turn.
pub fn check(trial: &mut Trial<'_>) -> bool {
    if trial.step(CheckStep::Ready, becomes_ready) {
        trial.give_up("the program is not ready");
    }
    let cols = trial.snapshot().map_or(0, |now| now.size.cols.into());
    let texts = [
        (CheckStep::Short, SHORT.to_owned()),
        (CheckStep::Wrapped, words(cols + 36)),
        (CheckStep::MultiLine, SHORT.replace(' ', "\n")),
        (CheckStep::Collapsed, words(LONG)),
    ];
    let mut has_begun_a_turn = false;
    for (step, text) in texts {
        has_begun_a_turn |= begins_a_turn(trial, step, |trial| is_proven_and_withdrawn(trial, &text));
    }
    has_begun_a_turn | begins_a_turn(trial, CheckStep::Draft, keeps_a_draft)
}

/// Runs a step, and tidies up after a failure. A text that was withdrawn has begun no turn, whatever sign of work a
/// program flashes while it starts.
fn begins_a_turn(trial: &mut Trial<'_>, step: CheckStep, run: impl FnOnce(&Trial<'_>) -> Tried) -> bool {
    let before = trial.snapshot().ok().and_then(|now| now.turn);
    if !trial.step(step, run) {
        return false;
    }
    let Some(now) = trial.snapshot().ok().filter(|now| now.alive) else {
        trial.give_up("the program has ended");
        return false;
    };
    if now.turn != before {
        trial.give_up("a turn has begun");
        return true;
    }
    // If this does not work, the wait says so.
    let _ = trial.manager.clear_composer(&trial.handle, now.fence);
    if trial.manager.wait_ready(&trial.handle, trial.drawing_time()).is_err() {
        trial.give_up("the composer could not be emptied");
    }
    false
}

fn becomes_ready(trial: &Trial<'_>) -> Tried {
    trial.watch(trial.timeout, |now| now.ready || !now.alive)?;
    let now = trial.snapshot()?;
    Err(Fault::failed(match (now.exit, now.reason) {
        (Some(exit), _) => {
            format!("the program has ended{}", exit.code.map(|it| format!(" with {it}")).unwrap_or_default())
        }
        _ if now.ready && now.turn.is_some() => return Ok(format!("but {EARLY_WORK}")),
        _ if now.ready => return Ok(trial.explanation()?.to_string()),
        _ if now.turn.is_some() => EARLY_WORK.into(),
        (_, Some(reason)) => format!("the program waits ({reason:?}); start it by hand once, and answer that"),
        _ if now.state == RunState::Idle && now.composer.is_some() => {
            "the empty composer reads as a draft; see `first`, `least_rows`, `pad_top`, `pad_bottom` and `suggestion`"
                .into()
        }
        _ => trial.explanation()?.why,
    }))
}

fn is_proven_and_withdrawn(trial: &Trial<'_>, text: &str) -> Tried {
    let (manager, handle) = (trial.manager, &trial.handle);
    manager.wait_ready(handle, trial.drawing_time())?;
    if text.contains('\n') && !trial.explanation()?.bracketed_paste {
        return Err(Fault::Refused("not tried: without bracketed paste, a newline would be Enter".into()));
    }
    let staged = OnceLock::new();
    let submission = Submission::new(text).when_busy(WhenBusy::Wait).timeout(trial.drawing_time());
    let scene = std::thread::scope(|scope| {
        scope.spawn(|| staged.get_or_init(|| manager.stage(handle, submission)));
        longest_scene(trial, || staged.get().is_some())
    });
    let staged = staged.wait().clone().map_err(|error| unproven(&error, scene))?;
    let shown = trial.snapshot()?.composer.unwrap_or_default();
    let withdrawn =
        manager.cancel_staged(handle, &staged).and_then(|()| manager.wait_ready(handle, trial.drawing_time()));
    let keys = "`keys.clear`, `keys.clear_row` and `keys.erase_unit`";
    withdrawn.map_err(|_| Fault::failed(format!("proven, but the keys did not remove it; see {keys}")))?;
    let shown_words: String = shown.split_whitespace().collect();
    let all_words: String = text.split_whitespace().collect();
    Ok(match all_words.strip_suffix(&shown_words) {
        Some("") => "proven whole, and withdrawn",
        Some(_) => "proven by its tail, and withdrawn",
        None => "proven by a placeholder, and withdrawn",
    }
    .into())
}

/// The scene that stood longest until `is_over`. A text that cannot be proven has been withdrawn by then.
fn longest_scene(trial: &Trial<'_>, is_over: impl Fn() -> bool) -> Option<Box<Scene>> {
    let (mut latest, mut longest) = ((Instant::now(), None), (Duration::ZERO, None));
    let watched = trial.watch(trial.drawing_time(), |now| {
        if latest.1.as_ref() != Some(&now.composer) {
            latest = (Instant::now(), Some(now.composer.clone()));
        } else if latest.0.elapsed() > longest.0 {
            longest = (latest.0.elapsed(), trial.scene().ok());
        }
        is_over()
    });
    watched.ok().and(longest.1)
}

fn unproven(error: &Error, scene: Option<Box<Scene>>) -> Fault {
    let is_refusal = matches!(error, Error::UnsafeText { .. } | Error::TooLarge { .. } | Error::Unprovable { .. });
    if is_refusal && error.delivery() == Delivery::NotWritten {
        return Fault::Refused(error.to_string());
    }
    let keys = match scene.as_ref().map(|scene| scene.composer.is_some()) {
        _ if matches!(error, Error::Exited { .. }) => "the program ended when it got the text",
        Some(true) => "the composer reads as other text; see `margin`, `height`, `more_above` and `text.placeholders`",
        Some(false) => "the composer was lost once it held the text",
        None => "the text was not proven",
    };
    Fault::Failed(format!("{keys} ({}; {})", error.code(), error.delivery()), scene)
}

fn keeps_a_draft(trial: &Trial<'_>) -> Tried {
    let (manager, handle) = (trial.manager, &trial.handle);
    let shows_it = |now: &Snapshot| now.composer.as_deref().is_some_and(|shown| shown == DRAFT) && !now.ready;
    manager.wait_ready(handle, trial.drawing_time())?;
    manager.write(handle, DRAFT)?;
    if !trial.watch(trial.drawing_time(), shows_it)? {
        return Err(Fault::failed("typed text does not read as the composer's"));
    }
    match manager.stage(handle, Submission::new(SHORT).timeout(trial.drawing_time())) {
        Err(Error::ComposerNotEmpty { delivery: Delivery::NotWritten }) => {}
        Err(error) => return Err(error.into()),
        Ok(_) => return Err(Fault::failed("a text was added to the draft")),
    }
    let now = trial.snapshot()?;
    if !shows_it(&now) {
        return Err(Fault::failed("the draft has changed"));
    }
    manager.clear_composer(handle, now.fence)?;
    manager.wait_ready(handle, trial.drawing_time())?;
    Ok("seen, kept from a submission, and cleared on request".into())
}
