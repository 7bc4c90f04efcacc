//! What the transcript file says of one turn: which exchanges are the turn's, and how they end.

use std::sync::Arc;
use std::time::SystemTime;

use super::agreement::{is_closer, prompts_may_agree, replies_agree, replies_are_alike};
use super::entry::Start;
use super::records::{Known, Records};
use super::shown::TurnOnScreen;
use crate::TurnId;
use crate::transcript::{Exchange, ExchangeId, RecordedEnd, Tie};

enum Binding {
    /// No exchange is known to be the turn's.
    /// These candidates could be, but their conversations may be another process's.
    Seeking(Vec<Arc<Exchange>>),
    /// The turn's own exchanges. Never empty.
    Bound(Vec<Arc<Exchange>>),
    /// A later turn has begun after the exchanges in `own`.
    Superseded { own: Vec<Arc<Exchange>>, next_began: Option<SystemTime> },
    /// The file cannot be trusted for this turn.
    Spoiled { was_bound: bool },
}

pub struct Account {
    binding: Binding,
    /// How many texts the library has sent into the running turn that the file has yet to show.
    steers: usize,
    /// How many Enters of a person's during the turn no recorded prompt explains yet. Each may have sent a prompt.
    enters: usize,
}

impl Default for Account {
    fn default() -> Self {
        Self { binding: Binding::Seeking(Vec::new()), steers: 0, enters: 0 }
    }
}

/// The turn whose exchanges are sought.
pub struct Claimant<'a> {
    pub turn: TurnId,
    pub start: &'a Start,
    pub shown: &'a TurnOnScreen,
    /// Whether the screen has been still for so long that candidates with no end are no longer waited for.
    pub is_overdue: bool,
}

impl Account {
    pub fn bind(&mut self, exchange: &Arc<Exchange>, turn: TurnId, records: &mut Records) {
        records.give(exchange, turn);
        self.binding = Binding::Bound(vec![Arc::clone(exchange)]);
    }

    /// Whether the turn's prompt has been found in the file, whatever has come of its exchange since.
    pub fn was_bound(&self) -> bool {
        match self.binding {
            Binding::Seeking(_) => false,
            Binding::Bound(_) | Binding::Superseded { .. } => true,
            Binding::Spoiled { was_bound } => was_bound,
        }
    }

    /// Stops trusting the file for this turn.
    pub fn spoil(&mut self) {
        self.binding = Binding::Spoiled { was_bound: self.was_bound() };
    }

    pub fn note_steer(&mut self) {
        self.steers += 1;
    }

    pub fn note_enter(&mut self) {
        self.enters += 1;
    }

    pub fn step(&mut self, claimant: &Claimant, records: &mut Records) {
        if let Binding::Seeking(earlier) = &self.binding {
            let candidates = candidates(claimant, earlier, records);
            match choose(claimant, &candidates, records) {
                Some(own) => self.bind(&own, claimant.turn, records),
                None => self.binding = Binding::Seeking(candidates),
            }
        }
        self.follow(claimant, records);
    }

    /// Brings the turn's exchanges up to date,
    /// and decides whether each later exchange continues the turn or follows it.
    fn follow(&mut self, claimant: &Claimant, records: &mut Records) {
        let Binding::Bound(own) = &mut self.binding else { return };
        for exchange in own.iter_mut() {
            *exchange = Arc::clone(records.get(exchange.id).map_or(exchange, |known| &known.exchange));
        }
        while let Some(last) = own.last().cloned() {
            let is_lost = last.end.is_none() && !records.follows(last.conversation);
            let next = successor(last.id, records);
            if own.iter().any(|exchange| exchange.is_damaged) || (is_lost && next.is_none()) {
                return self.spoil();
            }
            let Some(next) = next else { return };
            if next.prompt.is_some() && self.steers > 0 {
                self.steers -= 1;
            } else if last.end.is_some() {
                self.binding = Binding::Superseded { own: std::mem::take(own), next_began: next.began };
                return;
            } else if next.prompt.is_some() && next.tie != Tie::Private {
                // Unless a person's Enter here explains this prompt, another process has the conversation open too.
                let Some(enters) = self.enters.checked_sub(1) else { return self.spoil() };
                self.enters = enters;
            }
            records.give(&next, claimant.turn);
            own.push(next);
        }
    }

    /// The exchanges that are known to be the turn's.
    pub fn exchanges(&self) -> &[Arc<Exchange>] {
        match &self.binding {
            Binding::Bound(own) | Binding::Superseded { own, .. } => own,
            Binding::Seeking(_) | Binding::Spoiled { .. } => &[],
        }
    }

    /// The exchanges that are the turn's, or may be.
    pub fn possible_exchanges(&self) -> &[Arc<Exchange>] {
        if let Binding::Seeking(candidates) = &self.binding { candidates } else { self.exchanges() }
    }

    pub fn last(&self) -> Option<&Exchange> {
        self.exchanges().last().map(Arc::as_ref)
    }

    pub fn end(&self) -> Option<&RecordedEnd> {
        self.last()?.end.as_ref()
    }

    pub fn has_parts(&self) -> bool {
        self.exchanges().iter().any(|exchange| !exchange.parts.is_empty())
    }

    pub fn is_seeking(&self) -> bool {
        matches!(self.binding, Binding::Seeking(_))
    }

    pub fn is_superseded(&self) -> bool {
        matches!(self.binding, Binding::Superseded { .. })
    }

    /// When the agent began the turn after this one, if the file says.
    pub fn next_began(&self) -> Option<SystemTime> {
        if let Binding::Superseded { next_began, .. } = self.binding { next_began } else { None }
    }

    pub fn is_spoiled(&self) -> bool {
        matches!(self.binding, Binding::Spoiled { .. })
    }

    pub fn awaits_a_steer(&self) -> bool {
        self.steers > 0
    }

    pub fn has_unplaced_enter(&self) -> bool {
        self.enters > 0
    }

    /// Whether an exchange that is the turn's, or may be, has no end yet.
    pub fn shows_work(&self) -> bool {
        match &self.binding {
            Binding::Seeking(candidates) => candidates.iter().any(|exchange| exchange.end.is_none()),
            Binding::Bound(_) => self.end().is_none(),
            Binding::Superseded { .. } | Binding::Spoiled { .. } => false,
        }
    }
}

/// The next exchange of the same conversation, unless it is another turn's.
fn successor(id: ExchangeId, records: &Records) -> Option<Arc<Exchange>> {
    let mut rest = records.all().skip_while(|known| known.exchange.id != id);
    let conversation = rest.next()?.exchange.conversation;
    let next = rest.find(|known| known.exchange.conversation == conversation)?;
    next.owner.is_none().then(|| Arc::clone(&next.exchange))
}

fn candidates(claimant: &Claimant, earlier: &[Arc<Exchange>], records: &Records) -> Vec<Arc<Exchange>> {
    let is_in_time = |known: &Known| {
        earlier.iter().any(|exchange| exchange.id == known.exchange.id) || claimant.start.admits(known, records)
    };
    let fits = |exchange: &Exchange| match (claimant.start.prose(), exchange.tie, &exchange.prompt) {
        (Some(prompt), Tie::Unproven, _) => exchange.has_prompt(prompt),
        // The agent may have refused the prompt before it recorded it.
        (Some(_), _, None) => matches!(exchange.end, Some(RecordedEnd::Failed(_))),
        (None, Tie::Unproven, _) => prompts_may_agree(exchange, claimant.shown.echo()),
        (_, Tie::Process | Tie::Private, _) => true,
    };
    let free = records.all().filter(|known| known.owner.is_none() && records.follows(known.exchange.conversation));
    free.filter(|known| is_in_time(known) && fits(&known.exchange)).map(|known| Arc::clone(&known.exchange)).collect()
}

/// The candidate that is the turn's: one that is tied to the session, or else the one whose reply best fits the screen.
fn choose(claimant: &Claimant, candidates: &[Arc<Exchange>], records: &mut Records) -> Option<Arc<Exchange>> {
    let is_certain = |it: &&Arc<Exchange>| it.tie != Tie::Unproven || (candidates.len() == 1 && records.trusts(it));
    if let Some(certain) = candidates.iter().find(is_certain) {
        return Some(Arc::clone(certain));
    }
    let (shown, have_all_ended) = (claimant.shown.own(), candidates.iter().all(|exchange| exchange.end.is_some()));
    // A damaged candidate may be the turn, and cannot be compared with the screen.
    if (!have_all_ended && !claimant.is_overdue) || candidates.iter().any(|exchange| exchange.is_damaged) {
        return None;
    }
    let mut ended = candidates.iter().filter(|exchange| exchange.end.is_some());
    // A loose match counts only if all candidates have ended.
    // An open one may be the turn, with only its start on screen.
    let fits = |it: &&Arc<Exchange>| replies_agree(it, shown) || (have_all_ended && replies_are_alike(it, shown));
    let fitting: Vec<_> = ended.clone().filter(fits).collect();
    let says_the_same = |one: &Exchange, other: &Exchange| (&one.parts, &one.end) == (&other.parts, &other.end);
    let beats_all = |one: &Exchange| fitting.iter().all(|it| says_the_same(one, it) || is_closer(one, it, shown));
    let Some(&best) = fitting.iter().find(|exchange| beats_all(exchange)) else {
        // A turn that failed at once has no reply on screen, and none in the file.
        let is_wordless = |it: &&Arc<Exchange>| it.parts.is_empty() && shown.reply.is_empty();
        return ended.find(is_wordless).filter(|_| claimant.is_overdue && candidates.len() == 1).cloned();
    };
    // If several candidates have the same reply, any will do, but none shows which conversation is the session's.
    if have_all_ended && fitting.iter().filter(|exchange| says_the_same(best, exchange)).count() == 1 {
        records.confirm(Some(best.conversation));
    }
    Some(Arc::clone(best))
}
