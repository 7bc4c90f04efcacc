//! Which recorded tool call a permission dialog is about.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::fence::situation::Situation;
use crate::profile::{Agreement, DialogReading};
use crate::transcript::{CallState, Exchange, RecordedCall};

const REMEMBERED_CALLS: usize = 256;
const SUBAGENT: &str = "a subagent may have raised the dialog, and its calls are not in the file";

#[derive(Clone, PartialEq, Eq)]
pub enum Request {
    /// No call agrees with the dialog. Its row may be on its way.
    Unrecorded,
    /// The dialog cannot be tied to one call, for this reason.
    InDoubt(&'static str),
    Found(RecordedCall),
}

/// The calls that earlier dialogs were about.
#[derive(Default)]
pub struct EarlierCalls(VecDeque<RecordedCall>);

impl EarlierCalls {
    pub fn add(&mut self, call: RecordedCall) {
        self.0.push_back(call);
        self.0.drain(..self.0.len().saturating_sub(REMEMBERED_CALLS));
    }

    fn has(&self, call: &RecordedCall) -> bool {
        self.0.iter().any(|earlier| earlier.id == call.id && earlier.call == call.call)
    }
}

impl Request {
    pub fn of(shown: &DialogReading, situation: &Situation, earlier: &EarlierCalls) -> Self {
        if shown.is_subagents == Some(true) {
            return Self::InDoubt(SUBAGENT);
        }
        let own = own_exchanges(situation);
        let agreement = |call: &RecordedCall| situation.seen.profile.agreement(shown, &call.call);
        let pending = calls(own).filter(|call| call.state == CallState::Pending);
        // Of calls that are the same, the dialog is about one that has had none.
        let (answered, unanswered): (Vec<_>, Vec<_>) = pending.partition(|call| earlier.has(call));
        let pending = unanswered.into_iter().chain(answered);
        let mut agreeing = pending.map(|call| (call, agreement(call))).filter(|(_, fit)| *fit > Agreement::None);
        let Some((found, fit)) = agreeing.next() else { return Self::Unrecorded };
        // Calls that are the same in every argument give the same request, whichever the dialog is about.
        if agreeing.any(|(other, _)| other.call != found.call) {
            return Self::InDoubt("several pending calls agree with the dialog");
        }
        let records = situation.turns.records();
        // A tool can add a result for the true call, and a call of its own that is alike in the part that shows. It
        // cannot take the true call away, and that was recorded since the screen last looked idle.
        let has_rival = || {
            let recent = records.all().filter(|known| known.changed >= Some(situation.history.last_idle()));
            let mut others = recent.flat_map(|known| &known.exchange.calls).chain(calls(own));
            others.any(|other| other.call != found.call && !earlier.has(other) && agreement(other) > Agreement::None)
        };
        match fit {
            _ if own.iter().any(|it| it.is_damaged || it.lacks_start) => Self::InDoubt("rows of the turn are missing"),
            Agreement::None | Agreement::Loose => Self::InDoubt("the dialog does not show the call as it was recorded"),
            _ if may_be_subagents(shown, fit, situation) => Self::InDoubt(SUBAGENT),
            _ if situation.seen.drive_settings().hides_rewrites && !records.is_free_of_hooks() => {
                Self::InDoubt("a plugin may have rewritten the call, and this agent's dialog would not show that")
            }
            Agreement::Partial if !records.is_free_of_hooks() => {
                Self::InDoubt("the dialog shows only a part of the call, and a hook may have rewritten the rest")
            }
            Agreement::Partial if has_rival() => Self::InDoubt("the dialog shows a part that several calls have"),
            Agreement::Partial | Agreement::Whole => Self::Found(found.clone()),
        }
    }

    pub fn call(&self) -> Option<&RecordedCall> {
        if let Self::Found(call) = self { Some(call) } else { None }
    }
}

/// Whether a subagent's call could have drawn a dialog that agrees this well with one of the agent's own.
fn may_be_subagents(shown: &DialogReading, fit: Agreement, situation: &Situation) -> bool {
    let starts_one = |call: &RecordedCall| situation.seen.profile.starts_a_subagent(&call.call);
    let mut own = calls(own_exchanges(situation)).filter(|call| starts_one(call));
    match shown.is_subagents {
        // The sign may be out of view, and a subagent in the background outlasts its call and its turn.
        Some(_) => shown.is_cut && situation.turns.records().all().flat_map(|it| &it.exchange.calls).any(starts_one),
        None => own.any(|call| call.state == CallState::Pending || fit < Agreement::Whole),
    }
}

/// Whether a dialog that still shows after the answer to `answered` is that of another call, the same in every argument.
/// `has_had_time` is whether the program has long read the answer.
pub fn is_twin_next(
    answered: &RecordedCall,
    has_had_time: bool,
    situation: &Situation,
    earlier: &EarlierCalls,
) -> bool {
    let pending = || calls(own_exchanges(situation)).filter(|call| call.state == CallState::Pending);
    let (twins, others): (Vec<_>, Vec<_>) =
        pending().filter(|it| !earlier.has(it)).partition(|it| it.call == answered.call);
    // If the first answer is only late, a second would meet the next call's dialog.
    !twins.is_empty() && (pending().all(|call| call.id != answered.id) || (has_had_time && others.is_empty()))
}

fn own_exchanges(situation: &Situation) -> &[Arc<Exchange>] {
    situation.turns.open().map_or(&[], |turn| turn.possible_exchanges())
}

fn calls(exchanges: &[Arc<Exchange>]) -> impl Iterator<Item = &RecordedCall> {
    exchanges.iter().flat_map(|exchange| &exchange.calls)
}
