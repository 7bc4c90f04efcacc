//! Steps 5 and 6 of a submission: Enter is written only while the composer is proven to hold its text and nothing else.

use super::lease::Lease;
use crate::fence::situation::Situation;
use crate::fence::timers::Timers;
use crate::profile::{Activity, Caret, Holds};
use crate::{Delivery, Error, Result};

/// Whether the latest frame allows Enter. Fails if no later frame is going to.
pub fn allows_enter(lease: &mut Lease, situation: &Situation, timers: &mut Timers) -> Result<bool> {
    let seen = &situation.seen;
    seen.check_no_direct_client()?;
    if !situation.may_press() {
        return Ok(false);
    }
    if lease.has_lost_the_composer(situation) {
        let may_return = lease.is_at_the_same_prompt(situation) && !situation.settling.is_stuck(timers);
        return if lease.is_diverted(situation) && !may_return { Err(situation.not_ready()) } else { Ok(false) };
    }
    let is_working = situation.shows_work();
    let takes_a_turn = if is_working { lease.is_steering } else { situation.state.activity() == Activity::Idle };
    let shown = seen.composer().map(|composer| (lease.plan.compare(composer), composer.caret));
    let is_unattached = || seen.composer().is_some_and(|composer| lease.plan.is_unattached(composer));
    let proof = match shown {
        Some((Holds::Text(proof), Caret::End)) if takes_a_turn && seen.reading.activity != Activity::Unknown => proof,
        // Anything else may be a torn frame, and only counts once it has lasted.
        _ if is_working && !takes_a_turn && situation.screen_has_lasted(timers) => return Err(situation.not_ready()),
        Some((Holds::After(_), _)) if situation.settling.is_steady(timers) => {
            return Err(Error::ComposerNotEmpty { delivery: Delivery::NotWritten });
        }
        Some((Holds::Part, _)) if is_unattached() && situation.settling.is_stuck(timers) => {
            let why = "the program could not read an image that is attached";
            return Err(Error::Unprovable { why, delivery: Delivery::NotWritten });
        }
        Some((Holds::Other | Holds::TextAndNewline, _)) if situation.settling.is_stuck(timers) => {
            return Err(Error::Unprovable { why: "the composer shows something else", delivery: Delivery::NotWritten });
        }
        _ => return Ok(false),
    };
    let proven_at = lease.proof.map_or(seen.now.at, |(_, at)| at);
    lease.proof = Some((proof, proven_at));
    Ok(timers.lasted(proven_at, seen.drive_settings().enter_delay))
}
