//! Prompts that wait their turn.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::{Action, Core};
use crate::profile::Prompt;
use crate::{Delivery, Error, Event, Result, RuntimeId, TicketId};

const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// A prompt that the program keeps rejecting must not block the ones behind it for ever.
const MAX_FAILURES: u32 = 3;

struct Entry {
    id: TicketId,
    expires: Option<Instant>,
    failures: u32,
}

#[derive(Default)]
pub(super) struct Queue {
    entries: VecDeque<Entry>,
    /// The prompt that is being submitted. It stays among the entries until that has ended.
    running: Option<TicketId>,
    pub paused: bool,
    retry_at: Option<Instant>,
    /// The prompt whose latest try may have left its text in the composer.
    pub stranded: Option<TicketId>,
    /// The composer was left to a person while a prompt was running.
    abandoned: bool,
    /// Since when a draft has been in the way.
    pub blocked_since: Option<Instant>,
}

impl Queue {
    pub fn is_waiting(&self) -> bool {
        !self.entries.is_empty() && !self.paused
    }

    fn position(&self, id: TicketId) -> Result<usize> {
        self.entries.iter().position(|entry| entry.id == id).ok_or(Error::TicketNotFound {})
    }
}

impl Core {
    pub fn enqueue(
        &mut self,
        now: Instant,
        runtime: RuntimeId,
        prompt: &Prompt,
        expires: Option<Instant>,
    ) -> Result<TicketId> {
        self.check_runtime(now, runtime)?;
        self.situation.life.refusal().map_or(Ok(()), Err)?;
        prompt.check(&self.situation.seen.profile, self.situation.seen.is_headless)?;
        if self.queue.entries.len() >= self.situation.seen.limits.queued_prompts {
            return Err(Error::LimitReached {
                what: "queued prompts",
                limit: self.situation.seen.limits.queued_prompts,
            });
        }
        let id = TicketId(self.ids.next());
        self.queue.entries.push_back(Entry { id, expires, failures: 0 });
        self.queue_changed();
        Ok(id)
    }

    /// The prompts in order, each with whether it is being submitted.
    pub fn queued(&self) -> impl Iterator<Item = (TicketId, bool)> {
        self.queue.entries.iter().map(|entry| (entry.id, self.queue.running == Some(entry.id)))
    }

    /// Removes a waiting prompt. `false` if it is being submitted: the driver cancels that submission instead.
    pub fn cancel_queued(&mut self, now: Instant, runtime: RuntimeId, id: TicketId) -> Result<bool> {
        self.check_runtime(now, runtime)?;
        self.queue.position(id)?;
        self.unqueue(|entry| entry.id == id, &Error::Cancelled { delivery: Delivery::NotWritten });
        Ok(self.queue.running != Some(id))
    }

    pub fn move_to_front(&mut self, now: Instant, runtime: RuntimeId, id: TicketId) -> Result<()> {
        self.check_runtime(now, runtime)?;
        let at = self.queue.position(id)?;
        self.queue.entries.make_contiguous()[..=at].rotate_right(1);
        self.queue_changed();
        Ok(())
    }

    pub fn resume_queue(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.check_runtime(now, runtime)?;
        self.queue.paused = false;
        self.queue_changed();
        Ok(())
    }

    /// A prompt that failed with a passing `error` would stay, but for a cancel or an end that came just after.
    pub fn overrule_retry(&mut self, now: Instant, runtime: RuntimeId, cancelled: bool, error: &mut Error) {
        let cancelled = cancelled.then_some(Error::Cancelled { delivery: Delivery::NotWritten });
        let over = self.check_runtime(now, runtime).err().or(self.refusal());
        if let Some(why) = cancelled.or(over).filter(|_| error.is_retryable()) {
            *error = why.after(error.delivery());
        }
    }

    /// The submission of an [`Action::Dequeue`] ended with `failure`, or with none. Says whether the prompt stays.
    pub fn queue_attempted(&mut self, now: Instant, id: TicketId, failure: Option<&Error>) -> bool {
        self.set_time(now);
        let Ok(at) = self.queue.position(id) else { return false };
        self.queue.running = None;
        let is_stranded = failure.is_some_and(|error| error.delivery() == Delivery::Stranded);
        let abandoned = std::mem::take(&mut self.queue.abandoned) && is_stranded;
        self.queue.stranded = Some(id).filter(|_| is_stranded && self.cleanup.is_some());
        let entry = &mut self.queue.entries[at];
        let is_own_fault = |error: &Error| matches!(error, Error::Unconfirmed { .. } | Error::TimedOut { .. });
        entry.failures += u32::from(failure.is_some_and(is_own_fault));
        let stays = failure.is_some_and(Error::is_retryable)
            && !abandoned
            && entry.failures < MAX_FAILURES
            && self.situation.life.refusal().is_none();
        if stays {
            self.queue.retry_at = Some(now + RETRY_PAUSE);
        } else {
            self.queue.entries.remove(at);
        }
        // What follows may depend on a turn that nobody can vouch for.
        self.queue.paused |= abandoned || failure.is_some_and(|error| error.delivery() == Delivery::Unknown);
        self.queue_changed();
        stays
    }

    pub(super) fn step_queue(&mut self) {
        if let Some(at) = self
            .queue
            .entries
            .iter()
            .filter(|entry| self.queue.running != Some(entry.id))
            .filter_map(|entry| entry.expires)
            .min()
            && self.timers.reached(at)
        {
            let now = self.situation.seen.now.at;
            self.unqueue(
                |entry| entry.expires.is_some_and(|at| at <= now),
                &Error::Expired { delivery: Delivery::NotWritten },
            );
        }
        let has_draft = self.submission.is_none()
            && self.situation.seen.composer().is_some_and(|composer| !composer.text.is_empty());
        let blocked = has_draft && self.queue.is_waiting();
        self.queue.blocked_since = blocked.then(|| self.queue.blocked_since.unwrap_or(self.situation.seen.now.at));

        let Some(id) = self.queue.entries.front().map(|entry| entry.id) else { return };
        let free = !self.queue.paused && self.queue.running.is_none() && self.situation.fence.owner().is_none();
        if free
            && self.situation.seen.is_fresh
            && {
                let refusal = self.situation.may_try_despite_limit(&mut self.timers);
                super::readiness::readiness(
                    &self.situation,
                    self.is_in_use(),
                    super::readiness::Despite { refusal, ..Default::default() },
                )
                .is_ok()
            }
            && self.queue.retry_at.is_none_or(|at| self.timers.reached(at))
            && self.situation.settling.has_typing_paused(&self.situation.seen, &mut self.timers)
            && self.situation.keys_have_settled(&mut self.timers)
        {
            self.queue.running = Some(id);
            self.actions.push(Action::Dequeue(id));
            self.actions.emit(Event::QueueChanged);
        }
    }

    /// A person may now send a prompt's stranded text, so the queue must not send it too.
    pub(super) fn abandon_queued_text(&mut self) {
        self.queue.abandoned = self.queue.running.is_some();
        if let Some(id) = self.queue.stranded.take().filter(|&id| self.queue.position(id).is_ok()) {
            self.queue.paused = true;
            self.unqueue(|entry| entry.id == id, &Error::Cancelled { delivery: Delivery::Unknown });
        }
    }

    pub(super) fn fail_queue(&mut self, error: &Error) {
        self.unqueue(|_| true, error);
    }

    fn unqueue(&mut self, doomed: impl Fn(&Entry) -> bool, error: &Error) {
        let (count, running) = (self.queue.entries.len(), self.queue.running);
        self.queue.entries.retain(|entry| {
            let goes = running != Some(entry.id) && doomed(entry);
            if goes {
                self.actions.push(Action::Unqueue(entry.id, error.clone()));
            }
            !goes
        });
        if self.queue.entries.len() < count {
            self.queue_changed();
        }
    }

    fn queue_changed(&mut self) {
        self.actions.emit(Event::QueueChanged);
        self.timers.step_again();
    }
}
