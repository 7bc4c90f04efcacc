//! Prompts that wait their turn.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::actions::Actions;
use super::protocol::Action;
use super::readiness::{Despite, readiness};
use super::situation::Situation;
use super::timers::Timers;
use crate::{Delivery, Error, Event, Limits, Result, TicketId};

const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// A prompt that the program keeps rejecting must not block the ones behind it for ever.
const MAX_FAILURES: u32 = 3;

struct Entry {
    id: TicketId,
    expires: Option<Instant>,
    failures: u32,
}

/// The prompt that is being submitted. It stays among the entries until that has ended.
struct Running {
    id: TicketId,
    /// Whether the composer was left to a person meanwhile.
    is_abandoned: bool,
    /// Whether the program that it was meant for has given way to another.
    is_orphan: bool,
}

#[derive(Default)]
pub struct Queue {
    entries: VecDeque<Entry>,
    running: Option<Running>,
    is_paused: bool,
    retry_at: Option<Instant>,
    /// The prompt whose latest try may have left its text in the composer.
    stranded: Option<TicketId>,
    /// Since when a draft has been in the way.
    blocked_since: Option<Instant>,
}

impl Queue {
    pub fn is_waiting(&self) -> bool {
        !self.entries.is_empty() && !self.is_paused
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub fn blocked_since(&self) -> Option<Instant> {
        self.blocked_since
    }

    /// The prompts in order, each with whether it is being submitted.
    pub fn list(&self) -> impl Iterator<Item = (TicketId, bool)> {
        self.entries.iter().map(|entry| (entry.id, self.running_id() == Some(entry.id)))
    }

    fn running_id(&self) -> Option<TicketId> {
        self.running.as_ref().map(|running| running.id)
    }

    fn position(&self, id: TicketId) -> Result<usize> {
        self.entries.iter().position(|entry| entry.id == id).ok_or(Error::TicketNotFound {})
    }

    pub fn push(&mut self, id: TicketId, expires: Option<Instant>, limits: &Limits) -> Result<()> {
        if self.entries.len() >= limits.queued_prompts {
            return Err(Error::LimitReached { what: "queued prompts", limit: limits.queued_prompts });
        }
        self.entries.push_back(Entry { id, expires, failures: 0 });
        Ok(())
    }

    /// Says whether the prompt was removed. One that is being submitted is not.
    pub fn cancel(&mut self, id: TicketId, actions: &mut Actions) -> Result<bool> {
        self.position(id)?;
        self.remove(|entry| entry.id == id, &Error::Cancelled { delivery: Delivery::NotWritten }, actions);
        Ok(self.running_id() != Some(id))
    }

    pub fn move_to_front(&mut self, id: TicketId) -> Result<()> {
        let at = self.position(id)?;
        self.entries.make_contiguous()[..=at].rotate_right(1);
        Ok(())
    }

    pub fn resume(&mut self) {
        self.is_paused = false;
    }

    /// The try at `id` ended with `failure`, or with none. Says whether the prompt stays, or `None` if it is not here.
    pub fn tried(
        &mut self,
        id: TicketId,
        failure: Option<&Error>,
        situation: &Situation,
        is_isolated: bool,
    ) -> Option<bool> {
        let at = self.position(id).ok()?;
        let delivery = failure.map(Error::delivery);
        let is_stranded = delivery == Some(Delivery::Stranded);
        let is_orphan = self.has_orphan();
        let is_abandoned = self.running.take().is_some_and(|running| running.is_abandoned) && is_stranded;
        self.stranded = Some(id).filter(|_| is_stranded && is_isolated);
        let entry = &mut self.entries[at];
        entry.failures += u32::from(matches!(failure, Some(Error::Unconfirmed { .. } | Error::TimedOut { .. })));
        let stays = failure.is_some_and(Error::is_retryable)
            && !is_abandoned
            && !is_orphan
            && entry.failures < MAX_FAILURES
            && situation.life.takes_calls();
        if stays {
            self.retry_at = Some(situation.seen.now.at + RETRY_PAUSE);
        } else {
            self.entries.remove(at);
        }
        // The later prompts may depend on a turn that may or may not have run.
        self.is_paused |= is_abandoned || delivery == Some(Delivery::Unknown);
        Some(stays)
    }

    /// While a submission `has_the_slot`, text in the composer is that one's and no draft.
    pub fn step(
        &mut self,
        situation: &Situation,
        (is_in_use, has_the_slot): (bool, bool),
        timers: &mut Timers,
        actions: &mut Actions,
    ) {
        let now = situation.seen.now.at;
        self.remove(
            |entry| entry.expires.is_some_and(|at| timers.reached(at)),
            &Error::Expired { delivery: Delivery::NotWritten },
            actions,
        );
        let is_blocked = self.is_waiting() && !has_the_slot && situation.seen.shows_a_draft();
        self.blocked_since = is_blocked.then(|| self.blocked_since.unwrap_or(now));

        let is_free = !self.is_paused && self.running.is_none() && situation.fence.owner().is_none();
        let Some(id) = self.entries.front().map(|entry| entry.id).filter(|_| is_free) else { return };
        let despite = Despite { refusal: situation.may_try_despite_limit(timers), ..Despite::default() };
        if situation.seen.is_fresh
            && readiness(situation, is_in_use, despite).is_ok()
            && self.retry_at.is_none_or(|at| timers.reached(at))
            && situation.settling.has_typing_paused(&situation.seen, timers)
            && situation.keys_have_settled(timers)
        {
            self.running = Some(Running { id, is_abandoned: false, is_orphan: false });
            actions.push(Action::Dequeue(id));
            actions.emit(Event::QueueChanged);
        }
    }

    pub fn note_text_gone(&mut self) {
        self.stranded = None;
    }

    /// A person may now send a prompt's stranded text, so the queue must not send it too.
    pub fn abandon_stranded_text(&mut self, actions: &mut Actions) {
        self.running.iter_mut().for_each(|running| running.is_abandoned = true);
        if let Some(id) = self.stranded.take().filter(|&id| self.position(id).is_ok()) {
            self.is_paused = true;
            self.remove(|entry| entry.id == id, &Error::Cancelled { delivery: Delivery::Unknown }, actions);
        }
    }

    /// Fails every prompt, as its program has given way to another.
    pub fn orphan(&mut self, error: &Error, actions: &mut Actions) {
        self.running.iter_mut().for_each(|running| running.is_orphan = true);
        self.fail_all(error, actions);
    }

    pub fn has_orphan(&self) -> bool {
        self.running.as_ref().is_some_and(|running| running.is_orphan)
    }

    pub fn fail_all(&mut self, error: &Error, actions: &mut Actions) {
        self.remove(|_| true, error, actions);
    }

    /// Fails the waiting prompts that are picked. The one that is being submitted gets its outcome from that.
    fn remove(&mut self, mut is_picked: impl FnMut(&Entry) -> bool, error: &Error, actions: &mut Actions) {
        let (count, running) = (self.entries.len(), self.running_id());
        self.entries.retain(|entry| {
            let goes = running != Some(entry.id) && is_picked(entry);
            if goes {
                actions.push(Action::Unqueue(entry.id, error.clone()));
            }
            !goes
        });
        if self.entries.len() < count {
            actions.emit(Event::QueueChanged);
        }
    }
}
