//! What answers a dialog when no call does: the host's permission policy, and then its rules.

use std::time::Instant;

use super::open::Appearance;
use super::wish::{Intent, Wish};
use crate::WaitReason;
use crate::fence::actions::Actions;
use crate::fence::protocol::Action;
use crate::fence::situation::Situation;
use crate::fence::timers::Timers;

/// The answer to dialogs of one kind.
#[derive(Clone, Debug)]
pub struct AnswerRule {
    pub kind: WaitReason,
    pub label: String,
}

#[derive(Clone, Default)]
pub struct Policy {
    pub rules: Vec<AnswerRule>,
    /// Whether the host has a function that decides by a dialog's request.
    pub decides: bool,
}

/// What that function has said of one dialog.
#[derive(Default)]
pub enum Decision {
    #[default]
    Unasked,
    Asked(Instant),
    Made(Wish),
    /// It leaves the dialog to the rules, or to a person.
    Passed,
}

pub enum Ruling {
    Wait,
    Answer(Wish),
    /// The function has taken too long.
    Overdue,
}

impl Policy {
    fn labels(&self, kind: WaitReason) -> impl Iterator<Item = &String> {
        self.rules.iter().filter(move |rule| rule.kind == kind).map(|rule| &rule.label)
    }

    /// Whether it has an answer to the dialog, or may be about to.
    pub fn applies(&self, dialog: &Appearance, decision: &Decision, situation: &Situation) -> bool {
        let may_decide = self.decides && dialog.call().is_some() && !matches!(decision, Decision::Passed);
        dialog.shown(&situation.seen).is_some_and(|shown| may_decide || self.labels(shown.kind).next().is_some())
    }

    /// Called only while it [`applies`](Self::applies).
    pub fn rule(
        &self,
        (dialog, decision): (&Appearance, &mut Decision),
        situation: &Situation,
        timers: &mut Timers,
        actions: &mut Actions,
    ) -> Ruling {
        let seen = &situation.seen;
        match (&*decision, dialog.call().filter(|_| self.decides)) {
            _ if self.decides && dialog.awaits_request(situation, timers) => Ruling::Wait,
            (Decision::Unasked, Some(call)) => {
                *decision = Decision::Asked(seen.now.at);
                actions.push(Action::AskPolicy(dialog.id, call.clone()));
                timers.step_again();
                Ruling::Wait
            }
            (Decision::Asked(at), Some(_)) if timers.lasted(*at, seen.limits.call_timeout) => Ruling::Overdue,
            (Decision::Asked(_), Some(_)) => Ruling::Wait,
            (Decision::Made(wish), Some(_)) => Ruling::Answer(wish.clone()),
            _ => dialog.shown(seen).map_or(Ruling::Wait, |shown| {
                Ruling::Answer(Wish { intent: Intent::FirstOf(self.labels(shown.kind).cloned().collect()), text: None })
            }),
        }
    }
}
