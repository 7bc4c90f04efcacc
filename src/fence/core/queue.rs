//! Routes the calls on queued prompts.

use std::time::Instant;

use super::Core;
use crate::profile::Prompt;
use crate::{Delivery, Error, Event, Result, RuntimeId, TicketId};

impl Core {
    pub fn enqueue(
        &mut self,
        now: Instant,
        runtime: RuntimeId,
        prompt: &Prompt,
        expires: Option<Instant>,
    ) -> Result<TicketId> {
        self.check_runtime(now, runtime)?;
        self.refusal().map_or(Ok(()), Err)?;
        self.check_program(None)?;
        prompt.check(self.profile(), self.situation.seen.is_headless)?;
        let id = TicketId(self.ids.next());
        self.queue.push(id, expires, &self.situation.seen.limits)?;
        self.queue_changed();
        Ok(id)
    }

    /// The prompts in order, each with whether it is being submitted.
    pub fn queued(&self) -> impl Iterator<Item = (TicketId, bool)> {
        self.queue.list()
    }

    /// Removes a waiting prompt. `false` if it is being submitted: the driver cancels that submission instead.
    pub fn cancel_queued(&mut self, now: Instant, runtime: RuntimeId, id: TicketId) -> Result<bool> {
        self.check_runtime(now, runtime)?;
        self.timers.step_again();
        self.queue.cancel(id, &mut self.actions)
    }

    pub fn move_to_front(&mut self, now: Instant, runtime: RuntimeId, id: TicketId) -> Result<()> {
        self.check_runtime(now, runtime)?;
        self.queue.move_to_front(id).inspect(|()| self.queue_changed())
    }

    pub fn resume_queue(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.check_runtime(now, runtime)?;
        self.queue.resume();
        self.queue_changed();
        Ok(())
    }

    /// A queued prompt whose try failed with a retryable `error` would stay. If it was cancelled, or its runtime
    /// has ended or its program changed since, that becomes its error instead.
    pub fn overrule_retry(&mut self, now: Instant, runtime: RuntimeId, is_cancelled: bool, error: &mut Error) {
        let cancelled = is_cancelled.then_some(Error::Cancelled { delivery: Delivery::NotWritten });
        let ended = self.check_runtime(now, runtime).err().or(self.refusal());
        let ended = ended.or(self.situation.fence.check_program().err());
        if let Some(why) = cancelled.or(ended).filter(|_| error.is_retryable()) {
            *error = why.after(error.delivery());
        }
    }

    /// The submission of an `Action::Dequeue` ended with `failure`, or with none. Says whether the prompt stays.
    pub fn queue_attempted(&mut self, now: Instant, id: TicketId, failure: Option<&Error>) -> bool {
        self.set_time(now);
        let stays = self.queue.tried(id, failure, &self.situation, self.cleanup.is_pending());
        stays.inspect(|_| self.queue_changed()) == Some(true)
    }

    fn queue_changed(&mut self) {
        self.actions.emit(Event::QueueChanged);
        self.timers.step_again();
    }

    pub(super) fn step_queue(&mut self) {
        let (is_in_use, has_the_slot) = (self.is_in_use(), self.slot.is_taken());
        self.queue.step(&self.situation, (is_in_use, has_the_slot), &mut self.timers, &mut self.actions);
    }
}
