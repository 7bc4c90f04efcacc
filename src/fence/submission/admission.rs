//! Steps 2 and 4 of a submission: whether its text may be written now. Both steps make the same checks.

use super::lease::Lease;
use super::request::{Kind, Request, WhenBusy};
use crate::fence::observation::Observation;
use crate::fence::readiness::{Blocker, Despite, readiness};
use crate::fence::situation::Situation;
use crate::fence::timers::Timers;
use crate::profile::{Activity, Plan};
use crate::{Delivery, Error, Result};

/// The lease that the submission would take, or `None` if it has to wait. It waits while `are_other_keys_due`.
pub fn admit(
    request: &Request,
    situation: &Situation,
    are_other_keys_due: bool,
    timers: &mut Timers,
) -> Result<Option<Lease>> {
    let seen = &situation.seen;
    situation.fence.check(request.fence)?;
    seen.check_no_direct_client()?;
    let may_steer =
        request.when_busy == WhenBusy::Steer && seen.drive_settings().steer && request.kind != Kind::Unproven;
    let despite = Despite {
        // A headless program shows that its limit is over only by taking a turn.
        refusal: request.foreground || seen.is_headless || situation.may_try_despite_limit(timers),
        // An agent that is being stopped may put its prompt back, which could pass for the echo of the same text.
        work: may_steer && situation.turns.stop().sent_at.is_none(),
        unknown_screen: request.kind == Kind::Unproven,
    };
    let blocker = readiness(situation, false, despite).err();
    match blocker {
        // A draft is refused below, once the keys that may yet erase it have settled.
        None | Some(Blocker::Draft | Blocker::UnprovenLine) => {}
        // An unknown screen that has not lasted may be a torn frame.
        Some(Blocker::UnknownScreen) if !situation.screen_has_lasted(timers) => return Ok(None),
        Some(Blocker::TurnAtHand | Blocker::UncheckedClient) => return Ok(None),
        Some(blocker) if request.when_busy == WhenBusy::Wait && blocker != Blocker::RefusesWork => return Ok(None),
        Some(_) => return Err(situation.not_ready()),
    }
    let is_on_screen = seen.reading.activity != Activity::Unknown;
    let has_settled = situation.may_press() && (seen.is_headless || situation.keys_have_settled(timers));
    if !has_settled || (is_on_screen && are_other_keys_due) {
        return Ok(None);
    }
    if blocker.is_some() {
        return Err(Error::ComposerNotEmpty { delivery: Delivery::NotWritten });
    }
    let is_steering = despite.work && is_on_screen && situation.shows_work();
    Ok(Some(Lease::new(plan(request, seen)?, is_steering, situation)))
}

fn plan(request: &Request, seen: &Observation) -> Result<Plan> {
    match request.kind {
        _ if seen.is_headless => Plan::framed(&request.prompt, &seen.profile),
        Kind::Unproven => {
            let plan = Plan::typed(&request.prompt, &seen.profile, &seen.terminal)?;
            let submit = seen.encode(&[plan.submit_key(seen.submit_key())])?;
            Ok(plan.followed_by(&submit))
        }
        Kind::Guarded | Kind::Stage => {
            seen.profile.check_release_takes(&request.prompt, &seen.reading)?;
            Plan::new(&request.prompt, &seen.profile, &seen.terminal)
        }
    }
}
