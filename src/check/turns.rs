//! The steps that send turns.

use std::cell::Cell;
use std::time::Duration;

use super::trial::{Fault, Trial};
use super::{CheckStep, Tried};
use crate::profile::letters;
use crate::{Interrupted, Origin, Private, RunState, Submission, TurnEnd, TurnId, TurnOutcome, Witness};

/// How long a running turn is watched, and then a stopped one.
const WATCHED: Duration = Duration::from_secs(4);
const STOPPED: Duration = Duration::from_secs(2);
/// A program may draw its prompt's echo or its last row a little apart from the rest, which is not yet work.
const CHANGES_OF_WORK: usize = 2;

/// The prompts that a [`Check`](crate::Check) sends. The defaults suit a coding agent.
#[derive(Clone, Debug)]
#[must_use]
pub struct CheckTurns {
    prompt: Private<String>,
    expected: Private<String>,
    slow_prompt: Private<String>,
}

impl Default for CheckTurns {
    fn default() -> Self {
        let slow = "Without using a tool, write the numbers from one to five hundred in words, each in a paragraph.";
        Self {
            prompt: "Without using a tool, join PTY and FENCE into one word, and reply with that alone."
                .to_owned()
                .into(),
            expected: "PTYFENCE".to_owned().into(),
            slow_prompt: slow.to_owned().into(),
        }
    }
}

impl CheckTurns {
    /// A prompt that is answered at once, and text that its reply holds and the prompt does not. It is sent twice.
    pub fn prompt(self, prompt: impl Into<String>, expected: impl Into<String>) -> Self {
        Self { prompt: prompt.into().into(), expected: expected.into().into(), ..self }
    }

    /// A prompt that keeps the program at work for 10 s or more. It is interrupted after 4.
    pub fn slow_prompt(self, prompt: impl Into<String>) -> Self {
        Self { slow_prompt: prompt.into().into(), ..self }
    }

    pub(super) fn check(&self, trial: &mut Trial<'_>) {
        trial.step(CheckStep::End, |trial| self.ends(trial));
        let slow = Cell::new(None);
        trial.step(CheckStep::Busy, |trial| {
            let turn = submit(trial, &self.slow_prompt)?;
            slow.set(Some(turn));
            reads_as_work(trial, turn)
        });
        if slow.get().is_none() {
            trial.give_up("no turn could be sent");
        }
        trial.step(CheckStep::Interrupt, |trial| slow.get().map_or(Ok(String::new()), |turn| stops(trial, turn)));
        trial.step(CheckStep::Reply, |trial| self.replies(trial));
    }

    fn answered(&self, trial: &Trial<'_>) -> Result<TurnOutcome, Fault> {
        let turn = submit(trial, &self.prompt)?;
        let outcome = trial.manager.wait_turn(&trial.handle, turn, trial.timeout).map_err(|error| {
            let keys = match trial.snapshot().map(|now| now.state) {
                Ok(RunState::Thinking | RunState::Responding) => "it still reads as work; see `box.status.busy`",
                _ => "see `box.transcript.done`, `box.status.idle` and `[transcript_file]`",
            };
            Fault::failed(format!("the turn did not end ({}); {keys}", error.code()))
        })?;
        match &outcome.end {
            TurnEnd::Finished => Ok(outcome),
            TurnEnd::Blocked { reason, .. } => Err(Fault::failed(format!("the turn waits ({reason:?})"))),
            end => Err(Fault::failed(format!("the turn ended as {end:?}"))),
        }
    }

    fn ends(&self, trial: &Trial<'_>) -> Tried {
        let outcome = self.answered(trial)?;
        let is_shown = |screen: &str| squeezed(screen).contains(&squeezed(&self.expected));
        let was_shown = is_shown(&trial.snapshot()?.screen) || outcome.reply.source == Witness::Agent;
        if !was_shown && trial.watch(trial.drawing_time(), |now| is_shown(&now.screen))? {
            return Err(Fault::failed(
                "the turn was called over before its reply came; see `box.status.busy`, and \
                 `echo` and `reply` in `[box.transcript]`",
            ));
        }
        match outcome.end_origin {
            Some(Origin::Transcript) => Ok("the transcript file records it".into()),
            Some(Origin::Reported) => Ok("the program reports it".into()),
            Some(Origin::Inferred) | None => Err(Fault::failed(
                "it was only inferred from a still screen; see `box.transcript.done`, `box.status.idle` and \
                 `[transcript_file]`",
            )),
            Some(_) => Ok("the screen shows it".into()),
        }
    }

    fn replies(&self, trial: &Trial<'_>) -> Tried {
        let reply = self.answered(trial)?.reply;
        let holds = |part: &str| squeezed(&reply.text).contains(&squeezed(part));
        let keys = "see `echo`, `reply` and `indent` in `[box.transcript]`, and `box.status.chrome`";
        match (holds(&self.expected), holds(&self.prompt) || holds(&self.slow_prompt)) {
            (false, _) => Err(Fault::failed(format!("its {} bytes lack the expected text; {keys}", reply.text.len()))),
            (_, true) => Err(Fault::failed(format!("it holds a prompt, or an earlier turn; {keys}"))),
            _ => {
                let source = if reply.source == Witness::Agent { "transcript file" } else { "screen" };
                let extra = squeezed(&reply.text).len() - squeezed(&self.expected).len();
                let content =
                    if extra == 0 { "exactly the expected text".into() } else { format!("{extra} more bytes") };
                Ok(format!("from the {source}: {content}"))
            }
        }
    }
}

fn squeezed(text: &str) -> String {
    letters(text).collect()
}

fn submit(trial: &Trial<'_>, prompt: &str) -> Result<TurnId, Fault> {
    trial.manager.wait_ready(&trial.handle, trial.timeout)?;
    Ok(trial.manager.submit_guarded(&trial.handle, Submission::new(prompt).timeout(trial.timeout))?.turn)
}

/// Whether the screen keeps changing, as it does while a program works.
fn keeps_changing(trial: &Trial<'_>, time: Duration) -> Result<bool, Fault> {
    let (mut last, mut changes) = (trial.snapshot()?.screen, 0);
    Ok(trial.watch(time, |now| {
        changes += usize::from(std::mem::replace(&mut last, now.screen.clone()) != now.screen);
        changes > CHANGES_OF_WORK
    })?)
}

fn reads_as_work(trial: &Trial<'_>, turn: TurnId) -> Tried {
    let keys = "see `box.status.busy` and `box.status.chrome`";
    let is_over = trial.watch(WATCHED, |now| now.ready || now.turn != Some(turn))?;
    if is_over {
        let scene = trial.scene().ok();
        return Err(match keeps_changing(trial, WATCHED)? {
            true => Fault::Failed(format!("it reads as idle while its screen goes on changing; {keys}"), scene),
            false => Fault::Failed(format!("it reads as idle; if it is not, {keys}, else use a slower prompt"), scene),
        });
    }
    // The turn may be held open by its transcript file alone, which a session over ssh would not have.
    match trial.watch(STOPPED, |_| trial.explanation().is_ok_and(|screen| screen.state.is_busy()))? {
        true => Ok(trial.explanation()?.to_string()),
        false => Err(Fault::failed(format!("the turn is open, but no rule reads the screen as work; {keys}"))),
    }
}

fn stops(trial: &Trial<'_>, turn: TurnId) -> Tried {
    let (manager, handle) = (trial.manager, &trial.handle);
    let keys = "see `keys.interrupt` and `box.status.interrupt_armed`";
    let result =
        manager.interrupt_turn(handle, turn).map_err(|error| Fault::failed(format!("{}; {keys}", error.code())))?;
    let end = manager.wait_turn(handle, turn, trial.drawing_time())?.end;
    if (result, &end) != (Interrupted::Stopped, &TurnEnd::Interrupted) {
        return Err(Fault::failed(format!("the result is {result:?}; {keys}, and `box.transcript.interrupted`")));
    }
    manager.wait_ready(handle, trial.drawing_time())?;
    // Its last rows may still be coming, so the screen has a second chance to stand still.
    if keeps_changing(trial, STOPPED)? && keeps_changing(trial, WATCHED)? {
        return Err(Fault::failed(format!("it reads as stopped while its screen goes on changing; {keys}")));
    }
    Ok("stopped, and ready again".into())
}
