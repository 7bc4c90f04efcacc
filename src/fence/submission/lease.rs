//! What a submission knows once its text is on its way.

use std::sync::Arc;
use std::time::Instant;

use crate::fence::cleanup::Leftover;
use crate::fence::situation::Situation;
use crate::fence::timers::Timers;
use crate::profile::{Plan, Reading};
use crate::{Delivery, Error, Proof};

#[derive(Clone)]
pub struct Lease {
    pub plan: Plan,
    /// The screen before the text.
    pub before: Arc<Reading>,
    /// The process group that had the terminal then.
    pub foreground: Option<u32>,
    /// The epoch that must still hold at the next write.
    pub epoch: u64,
    /// Whether the text goes to an agent that is at work.
    pub is_steering: bool,
    /// What has shown the text in the composer, and since when.
    pub proof: Option<(Proof, Instant)>,
    pub presses: u32,
    /// Whether someone else's input has reached the program past the hold.
    pub is_shared: bool,
    /// Whether a dialog or another program has had the input.
    pub has_strayed: bool,
    /// Whether the clean-up has pressed keys to erase the text.
    pub is_erased: bool,
    /// Why Enter may not be pressed again.
    pub stopped_by: Option<Error>,
}

impl Lease {
    pub fn new(plan: Plan, is_steering: bool, situation: &Situation) -> Self {
        Self {
            plan,
            before: Arc::clone(&situation.seen.reading),
            foreground: situation.seen.foreground(),
            epoch: situation.fence.epoch(),
            is_steering,
            proof: None,
            presses: 0,
            is_shared: false,
            has_strayed: false,
            is_erased: false,
            stopped_by: None,
        }
    }

    /// Whether the composer that the lease began with no longer gets the input.
    pub fn has_lost_the_composer(&self, situation: &Situation) -> bool {
        situation.seen.foreground() != self.foreground || situation.is_at_dialog()
    }

    /// Whether a dialog or another program gets the input. Just before an exit is known, nothing has the terminal.
    pub fn is_diverted(&self, situation: &Situation) -> bool {
        self.has_lost_the_composer(situation) && (situation.seen.foreground().is_some() || situation.is_at_dialog())
    }

    /// Whether a shell says that no command has begun. What has the terminal is then its editor's helper, as a plugin's is.
    pub fn is_at_the_same_prompt(&self, situation: &Situation) -> bool {
        let (before, now) = (&self.before.trail, &situation.seen.reading.trail);
        before.prompt.is_some()
            && (before.prompt, before.last_run) == (now.prompt, now.last_run)
            && !situation.is_at_dialog()
    }

    /// Notes whether something other than the composer may be reading the text.
    pub fn watch_for_another_reader(&mut self, situation: &Situation, timers: &mut Timers) {
        // A successor in the same process group, or beyond ssh, shows only in that the composer has gone.
        self.has_strayed |=
            self.is_diverted(situation) || (situation.seen.composer().is_none() && situation.settling.is_stuck(timers));
    }

    /// What there is to withdraw once all of the text is out.
    pub fn leftover(&self) -> Leftover {
        if self.presses > 0 && !self.is_shared {
            // A swallowed Enter may have completed the text into another. Keys have been held since it stood alone.
            return Leftover::everything(self.foreground);
        }
        let mut leftover = Leftover::text(self.plan.clone(), self.foreground, self.proof.is_some());
        if self.before.is_line_unwritten && !self.has_strayed {
            leftover.note_alone();
        }
        if self.is_shared {
            leftover.share();
        }
        leftover
    }

    /// The delivery after a withdrawal that got as far as `reached`. Text that never showed, while something else had
    /// the input, may have been acted on. So may text that went by itself after an Enter.
    pub fn delivery_after(&self, reached: Delivery) -> Delivery {
        match reached {
            Delivery::Stranded if self.has_strayed && self.proof.is_none() => Delivery::Unknown,
            Delivery::Withdrawn if self.presses > 0 && !self.is_erased => Delivery::Unknown,
            _ => reached,
        }
    }
}
