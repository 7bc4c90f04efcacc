//! The host's calls. Each tells the checker what was asked, and runs the driver.

use std::sync::LazyLock;
use std::time::Instant;

use ptyfence::fence::{ConnectionId, Hooks, Kind, Op, Payload, Request, Want, WriteRequest};
use ptyfence::profile::Prompt;
use ptyfence::{
    Delivery, Digest, Error, ExitStatus, Fence, Key, Result, SessionManager, Size, StageReceipt, Status, TicketId,
    TurnId, WhenBusy,
};

use crate::checker::Purpose;
use crate::driver::{Rig, Start, runtime};
use crate::keyboard::{Author, Stamp};
use crate::program::ms;

/// The deadline, in milliseconds, of a call that is given none.
pub const TIMEOUT: u64 = 10_000;

#[derive(Clone, Debug)]
pub struct Submit {
    pub text: String,
    pub kind: Kind,
    pub foreground: bool,
    pub when_busy: WhenBusy,
    pub fence: Option<Fence>,
    pub hooks: Hooks,
    pub timeout: u64,
    pub ticket: Option<TicketId>,
}

impl From<&str> for Submit {
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            kind: Kind::Guarded,
            foreground: false,
            when_busy: WhenBusy::Refuse,
            fence: None,
            hooks: Hooks::default(),
            timeout: TIMEOUT,
            ticket: None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Write {
    pub bytes: Vec<u8>,
    /// Sent by name. `bytes` are then what it should come out as.
    pub key: Option<Key>,
    pub fence: Option<Fence>,
    pub connection: Option<ConnectionId>,
    pub sequence: Option<u64>,
    pub timeout: Option<u64>,
}

#[derive(Default)]
pub struct Client {
    pub connection: Option<ConnectionId>,
    pub earlier: Option<ConnectionId>,
    pub next: u64,
}

/// The errors that a driver passes in.
pub enum Reason {
    Stop,
    Shutdown,
    Refusal,
}

impl Reason {
    pub fn error(self) -> Error {
        // Only the crate can build an error, so each is provoked once.
        static ERRORS: LazyLock<[Error; 3]> = LazyLock::new(|| {
            let mut rig = Rig::starting(Start::default(), false);
            let refusal = rig.core.check_runtime(rig.now, runtime(1)).unwrap_err();
            rig.core.reaped(rig.now, Some(ExitStatus::default()));
            let manager = SessionManager::new();
            let _ = manager.shutdown();
            let closing = manager.snapshot(&rig.handle()).unwrap_err();
            [rig.core.refusal().unwrap(), closing, refusal]
        });
        ERRORS[self as usize].clone()
    }
}

impl Rig {
    pub fn after(&self, time: u64) -> Instant {
        self.now + ms(time)
    }

    /// Makes a call that names a runtime, which must be refused unless it is the present one.
    pub fn call<T>(&mut self, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.last_news = self.now;
        let result = call(self);
        let code = result.as_ref().err().map(Error::code);
        self.checker.log(format_args!("call refused: {code:?}"));
        if self.runtime != self.core.runtime() {
            self.checker.require(matches!(code, Some("StaleRuntime" | "Closing")), "a stale runtime was let in");
        }
        code.into_iter().for_each(|code| self.checker.count(code));
        self.pump();
        result
    }

    /// A host starts afresh after `StaleRuntime`, where after these it would try again in the wrong program.
    fn of_runtime(&self, fence: Option<Fence>, result: Result<Op>) -> Result<Op> {
        let is_old = fence.is_some_and(|fence| fence.runtime() != self.core.runtime());
        let misleads = matches!(result, Err(Error::StaleFence { .. } | Error::StageNotFound { .. }));
        self.checker.require(!(is_old && misleads), "an earlier runtime's fence was taken for this one's");
        result
    }

    /// What the manager does before a call that depends on the screen.
    pub fn refresh(&mut self) {
        self.look();
        self.pump();
    }

    pub fn try_write(&mut self, write: Write) -> Result<Op> {
        self.call(|rig| {
            let deadline = rig.after(write.timeout.unwrap_or(TIMEOUT));
            let payload = write.key.map_or_else(|| Payload::Bytes(write.bytes.clone()), Payload::Key);
            let (fence, connection, sequence) = (write.fence, write.connection.clone(), write.sequence);
            let request = WriteRequest { payload, fence, connection, sequence, deadline };
            let before = rig.core.fence();
            let op = rig.core.write(rig.now, rig.runtime, request);
            let op = rig.of_runtime(fence, op)?;
            rig.checker.write_began(op, &write, deadline, before == rig.core.fence());
            Ok(op)
        })
    }

    pub fn attach(&mut self, client: &str) -> Result<(ConnectionId, Option<u64>)> {
        self.call(|rig| {
            let attached = rig.core.attach(rig.now, rig.runtime, client)?;
            rig.checker.connections.insert(client.into(), attached.0.clone());
            Ok(attached)
        })
    }

    pub fn detach(&mut self, connection: &ConnectionId) {
        self.core.detach(self.now, connection);
        self.checker.connections.retain(|_, current| current != connection);
        self.pump();
    }

    /// Someone types straight into the holder, and the host says so once the program has read it.
    pub fn type_outside(&mut self, bytes: &[u8]) -> Result<()> {
        self.call(|rig| {
            rig.core.note_input(rig.now, rig.runtime)?;
            let author = Author::Outsider(rig.checker.typed_outside);
            rig.checker.typed_outside += 1;
            let stamp = Stamp { author, dialog: None, dialog_reported: false, behind_hidden_input: false };
            rig.program.input.extend(bytes.iter().map(|&byte| (byte, stamp, rig.now)));
            rig.checker.input_arrived();
            rig.checker.leave_text_to_a_person();
            while !rig.program.input.is_empty() {
                rig.program.read_byte(rig.now);
            }
            rig.checker.received(&mut rig.program);
            Ok(())
        })
    }

    pub fn try_submit(&mut self, submit: Submit) -> Result<Op> {
        self.call(|rig| {
            let Submit { kind, foreground, when_busy, fence, hooks, .. } = submit;
            let command = submit.text.starts_with("/command");
            let prompt = Prompt::new(&submit.text, command, usize::MAX)?;
            let (sha256, deadline) = (Digest::of(&submit.text), rig.after(submit.timeout));
            let request = Request { prompt, sha256, kind, command, foreground, when_busy, fence, deadline, hooks };
            let op = rig.core.submit(rig.now, rig.runtime, request)?;
            rig.checker.submission_began(op, submit, deadline);
            Ok(op)
        })
    }

    pub fn return_from_hook(&mut self, op: Op, agrees: bool) {
        let question = self.asked.remove(&op).expect("a hook is running");
        self.checker.hook_returned(op, question, agrees);
        self.core.hook_returned(self.now, op, if agrees { Ok(()) } else { Err(Reason::Refusal.error()) });
        self.pump();
    }

    pub fn submit_staged(&mut self, receipt: &StageReceipt) -> Result<Op> {
        self.call(|rig| {
            let op = rig.core.submit_staged(rig.now, rig.runtime, receipt, rig.after(TIMEOUT));
            let op = rig.of_runtime(Some(receipt.fence), op)?;
            rig.checker.stage_resumed(op, receipt, rig.after(TIMEOUT));
            Ok(op)
        })
    }

    pub fn cancel_staged(&mut self, receipt: &StageReceipt) -> Result<Op> {
        self.call(|rig| {
            let op = rig.core.cancel_staged(rig.now, rig.runtime, receipt)?;
            rig.checker.stage_resumed(op, receipt, rig.now);
            rig.checker.stop_submissions(|other, _| other == op);
            Ok(op)
        })
    }

    pub fn cancel(&mut self, op: Op) {
        self.checker.stop_submissions(|other, _| other == op);
        self.core.cancel(self.now, op);
        self.pump();
    }

    pub fn interrupt(&mut self, turn: Option<TurnId>) -> Result<Op> {
        self.refresh();
        let op = self.call(|rig| {
            let is_past = turn.is_some() && turn != rig.core.snapshot(rig.handle()).turn;
            let op = rig.core.interrupt(rig.now, rig.runtime, turn, rig.after(TIMEOUT))?;
            let spell = rig.display.taken.spell;
            let purpose = if is_past { Purpose::Other } else { Purpose::Interrupt { spell } };
            rig.checker.call_began(op, purpose, Some(rig.after(TIMEOUT)));
            if turn.is_none() {
                rig.checker.stop_submissions(|_, _| true);
            }
            Ok(op)
        })?;
        let is_guess = turn.is_none() && !self.display.is_current() && !self.program.traits.species.is_headless();
        let is_over = matches!(self.checker.results.get(&op), Some(Ok(_)));
        self.checker.require(!(is_guess && is_over), "an old frame showed that there was nothing to stop");
        Ok(op)
    }

    pub fn answer(&mut self, label: &'static str) -> Result<Op> {
        self.refresh();
        let id = self.core.snapshot(self.handle()).dialog.map_or("0".parse()?, |dialog| dialog.id);
        self.call(|rig| {
            let op = rig.core.answer_dialog(
                rig.now,
                rig.runtime,
                id,
                ptyfence::fence::Wish::label(label),
                rig.after(TIMEOUT),
            )?;
            let dialog = rig.checker.last_dialog_shown;
            rig.checker.call_began(op, Purpose::Answer { dialog, label }, Some(rig.after(TIMEOUT)));
            Ok(op)
        })
    }

    pub fn clear_composer(&mut self, fence: Fence) -> Result<Op> {
        self.refresh();
        self.call(|rig| {
            let op = rig.core.clear_composer(rig.now, rig.runtime, fence)?;
            rig.checker.clearing_began(op, fence, rig.now + rig.core.limits().withdrawal_timeout);
            Ok(op)
        })
    }

    pub fn release_isolation(&mut self) -> Result<()> {
        self.call(|rig| {
            let was_isolated = rig.core.is_isolated();
            rig.core.release_isolation(rig.now, rig.runtime)?;
            if was_isolated {
                rig.checker.leave_text_to_a_person();
            }
            Ok(())
        })
    }

    pub fn resize(&mut self, size: Size) -> Result<Op> {
        self.call(|rig| {
            let op = rig.core.resize(rig.now, rig.runtime, size)?;
            rig.checker.call_began(op, Purpose::Other, None);
            Ok(op)
        })
    }

    pub fn watch(&mut self, want: Want) -> Result<Op> {
        self.call(|rig| {
            let op = rig.core.watch(rig.now, rig.runtime, want, rig.after(TIMEOUT))?;
            let purpose = if want == Want::Ready { Purpose::Ready } else { Purpose::Other };
            rig.checker.call_began(op, purpose, Some(rig.after(TIMEOUT)));
            Ok(op)
        })
    }

    pub fn set_owner(&mut self, owner: Option<&str>) -> Result<()> {
        self.call(|rig| {
            rig.core.set_owner(rig.now, rig.runtime, owner.map(String::from))?;
            rig.checker.owner_set(owner);
            Ok(())
        })
    }

    pub fn set_profile(&mut self) -> Result<()> {
        self.call(|rig| {
            rig.core.set_profile(rig.now, rig.runtime, rig.program.traits.profile())?;
            rig.reads.retire();
            rig.checker.setting_changed();
            Ok(())
        })
    }

    pub fn report(&mut self, status: Status) -> Result<()> {
        self.call(|rig| {
            rig.core.report_status(rig.now, rig.runtime, status)?;
            rig.checker.dialog_reported = matches!(status, Status::Blocked(_));
            Ok(())
        })
    }

    /// The program asks the terminal something.
    pub fn query(&mut self, answer: &[u8]) {
        self.last_news = self.now;
        self.core.output(self.now, 4, self.modes);
        self.core.answer_queries(self.now, answer, false, self.tty);
        self.pump();
    }

    pub fn enqueue(&mut self, text: &str, lifetime: Option<u64>) -> Result<TicketId> {
        self.call(|rig| {
            let (prompt, expires) = (Prompt::new(text, false, usize::MAX)?, lifetime.map(|time| rig.after(time)));
            let ticket = rig.core.enqueue(rig.now, rig.runtime, &prompt, expires)?;
            rig.queued.push((ticket, Submit { ticket: Some(ticket), ..text.into() }));
            Ok(ticket)
        })
    }

    pub fn attempt(&mut self, ticket: TicketId) {
        self.checker.require(self.display.is_current(), "a prompt left the queue on an old frame");
        let (_, submit) = self.queued.iter().find(|(id, _)| *id == ticket).expect("it is queued");
        let named = std::mem::replace(&mut self.runtime, self.core.runtime());
        if let Err(error) = self.try_submit(submit.clone()) {
            self.conclude_attempt(ticket, Some(error));
        }
        self.runtime = named;
    }

    pub fn attempt_ended(&mut self, op: Op, failure: Option<Error>) {
        if let Some(ticket) = self.checker.submissions.get(&op).and_then(|submission| submission.asked.ticket) {
            self.conclude_attempt(ticket, failure);
        }
    }

    fn conclude_attempt(&mut self, ticket: TicketId, failure: Option<Error>) {
        let may_stay = failure.as_ref().is_some_and(|error| error.delivery() != Delivery::Unknown);
        if self.core.queue_attempted(self.now, ticket, failure.as_ref()) {
            self.checker.require(may_stay, "a prompt that may have been submitted stays in the queue");
        } else {
            self.queued.retain(|(id, _)| *id != ticket);
        }
    }

    pub fn wind_down(&mut self, reason: Reason) {
        self.last_news = self.now;
        self.checker.stop_submissions(|_, _| true);
        self.core.wind_down(self.now, reason.error());
        self.pump();
    }

    pub fn is_closing(&mut self) -> bool {
        matches!(self.core.check_runtime(self.now, self.runtime), Err(Error::Closing { .. }))
    }

    /// Stops the program, and starts another unless the manager is closing.
    pub fn restart(&mut self) {
        self.wind_down(Reason::Stop);
        let limit = self.now + self.core.limits().withdrawal_timeout * 3;
        while !self.core.is_gone() {
            self.checker.require(self.now < limit, "the program is not stopped in time");
            self.pass(250);
        }
        if !self.is_closing() {
            self.start_again();
        }
    }
}
