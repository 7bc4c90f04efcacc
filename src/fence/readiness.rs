//! Whether the program would take a turn now. Admission, the queue, snapshots and diagnoses all ask here.

use super::situation::Situation;
use crate::RunState;
use crate::profile::{Activity, PromptEvidence};
use crate::transport::Health;

/// What keeps a turn from going now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blocker {
    Ending,
    Offline,
    /// Someone can type into the holder directly.
    DirectClient,
    /// The holder answers, but cannot describe the session.
    HolderFailed,
    /// A submission, a clean-up or a probe has the composer.
    InUse,
    /// A usage limit or a lapsed sign-in.
    RefusesWork,
    /// A dialog or a continuation prompt is up.
    Waiting,
    Starting,
    Working,
    /// No composer that the profile knows is in view.
    UnknownScreen,
    /// The open turn shows neither work nor an end.
    TurnInDoubt,
    /// A turn may be about to begin, or the screen has not done with the last.
    TurnAtHand,
    /// A client has joined the holder, and may be able to type.
    UncheckedClient,
    /// The composer holds text, or a paste is open whose text no screen shows yet.
    Draft,
    /// The line is not known to be empty, as nothing shows where its prompt ends.
    UnprovenLine,
}

/// What a caller may go ahead in spite of.
#[derive(Clone, Copy, Default)]
pub struct Despite {
    /// For a person's own submission, or the one try after a usage limit's back-off.
    pub refusal: bool,
    /// For a text that steers the running turn.
    pub work: bool,
    /// For `send_unproven`.
    pub unknown_screen: bool,
}

/// Of several blockers, names the first in the order of [`Blocker`].
pub fn readiness(situation: &Situation, is_in_use: bool, despite: Despite) -> Result<(), Blocker> {
    let seen = &situation.seen;
    match seen.health {
        _ if !situation.life.takes_calls() => return Err(Blocker::Ending),
        Health::Offline => return Err(Blocker::Offline),
        Health::Unfenced => return Err(Blocker::DirectClient),
        Health::ProbeFailed => return Err(Blocker::HolderFailed),
        _ if is_in_use => return Err(Blocker::InUse),
        _ if !despite.refusal && situation.work_refusal().is_some() => return Err(Blocker::RefusesWork),
        Health::Good | Health::Checking => {}
    }
    if seen.is_headless { pipe_readiness(situation) } else { screen_readiness(situation, despite) }?;
    if seen.health == Health::Checking {
        return Err(Blocker::UncheckedClient);
    }
    let is_in_paste = seen.terminal.modes.bracketed_paste && situation.settling.has_open_paste();
    match seen.composer() {
        Some(composer) if composer.prompt == PromptEvidence::Guessed => Err(Blocker::UnprovenLine),
        _ if is_in_paste || seen.shows_a_draft() => Err(Blocker::Draft),
        _ => Ok(()),
    }
}

/// A pipe has no composer to go wrong, so only a turn that is known to be running stands in the way.
fn pipe_readiness(situation: &Situation) -> Result<(), Blocker> {
    let can_tell_work = situation.seen.shows_pipe_turns_end() || situation.state.activity().is_busy();
    let is_working = situation.life.is_input_closed() || (situation.turns.open().is_some() && can_tell_work);
    match (situation.is_at_dialog(), is_working) {
        (true, _) => Err(Blocker::Waiting),
        (_, true) => Err(Blocker::Working),
        _ => Ok(()),
    }
}

fn screen_readiness(situation: &Situation, despite: Despite) -> Result<(), Blocker> {
    let (screen, activity) = (situation.seen.reading.activity, situation.state.activity());
    // A busy sign can outlast, by a moment, an end that the transcript file has told of.
    let is_working = activity.is_busy() || (screen.is_busy() && !situation.turns.awaits_the_screen());
    match activity {
        Activity::Waiting(_) => Err(Blocker::Waiting),
        _ if despite.unknown_screen && screen == Activity::Unknown => Ok(()),
        _ if situation.state.get() == RunState::Starting => Err(Blocker::Starting),
        _ if is_working && !despite.work => Err(Blocker::Working),
        _ if situation.seen.composer().is_none() || screen == Activity::Unknown => Err(Blocker::UnknownScreen),
        _ if is_working => Ok(()),
        _ if situation.is_turn_in_doubt() => Err(Blocker::TurnInDoubt),
        _ if !situation.turns.is_between_turns() => Err(Blocker::TurnAtHand),
        _ => Ok(()),
    }
}
