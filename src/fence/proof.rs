//! Steps 5 and 6 of a submission: see the text in the composer, then press Enter.

use super::input::outbox::Purpose;
use super::submission::Submission;
use super::{Core, Kind, Question};
use crate::profile::{Activity, Caret, Holds};
use crate::{Delivery, Error, Key, Result};

impl Core {
    pub(super) fn step_proof(&mut self, submission: &mut Submission) -> Result<()> {
        // It may have been stopped while the key that undoes a swallowed Enter was on its way out.
        submission.stopped.take().map_or(Ok(()), Err)?;
        self.check_epoch(submission)?;
        self.check_deadline(submission)?;
        self.situation.seen.check_no_direct_client()?;
        let Some(lease) = submission.lease.as_mut().filter(|_| self.situation.may_press()) else { return Ok(()) };
        if self.is_diverted(lease) {
            return if self.is_deserted() { Ok(()) } else { Err(self.situation.not_ready()) };
        }
        let working = self.situation.seen.reading.activity.is_busy() || self.situation.state.activity().is_busy();
        let allowed = if working { lease.steering } else { self.situation.state.activity() == Activity::Idle };
        let shown = self.situation.seen.composer().map(|composer| (lease.plan.compare(composer), composer.caret));
        let proof = match shown {
            Some((Holds::Text(proof), Caret::End))
                if allowed && self.situation.seen.reading.activity != Activity::Unknown =>
            {
                proof
            }
            // Anything else may be a torn frame, and only counts once it has lasted.
            _ if working && !allowed && self.situation.screen_has_lasted(&mut self.timers) => {
                return Err(self.situation.not_ready());
            }
            Some((Holds::After(_), _)) if self.situation.settling.is_steady(&mut self.timers) => {
                return Err(Error::ComposerNotEmpty { delivery: Delivery::NotWritten });
            }
            Some((Holds::Other | Holds::TextAndNewline, _)) if self.situation.settling.is_stuck(&mut self.timers) => {
                return Err(Error::Unprovable {
                    why: "the composer shows something else",
                    delivery: Delivery::NotWritten,
                });
            }
            _ => return Ok(()),
        };
        let proven_at = lease.proof.map_or(self.situation.seen.now.at, |(_, at)| at);
        lease.proof = Some((proof, proven_at));
        if !self.timers.lasted(proven_at, self.situation.seen.drive_settings().enter_delay)
            || !self.has_consent(submission, Question::Enter)
        {
            return Ok(());
        }
        if submission.request.kind == Kind::Stage {
            self.rest_staged(submission);
        } else {
            self.press(Purpose::Enter, &[Key::Enter]);
        }
        Ok(())
    }
}
