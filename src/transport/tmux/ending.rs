//! Ends a held program through tmux: a hang-up, a wait, then force. It waits for a server that is out of reach.

use std::sync::Weak;
use std::time::{Duration, Instant};

use super::pane::Pane;
use crate::transport::{Alarm, Done, KILL_WAIT, Watcher, after};

/// While tmux is out of reach, how often to check whether the session still exists.
const OFFLINE_CHECK: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
enum Step {
    HangUp,
    Grace { until: Instant },
    Killed { until: Instant },
    Offline,
}

pub enum Progress {
    Waiting,
    /// tmux has gone out of reach, or with `true` has come back.
    Reachable(Weak<dyn Watcher>, bool),
    /// The program has died, or tmux has killed it and it is past waiting for.
    Ended,
    /// Nobody is waiting for the link any more, so the program is left to a later host.
    GivenUp,
}

pub struct Ending {
    step: Step,
    grace: Duration,
    session: Weak<dyn Watcher>,
    pub done: Done,
}

impl Ending {
    pub fn new(grace: Duration, session: Weak<dyn Watcher>, done: Done) -> Self {
        Self { step: Step::HangUp, grace, session, done }
    }

    /// Only sends signals. The pane is removed once the program is dead, or a line editor could see end of file.
    pub fn advance(&mut self, pane: &mut Pane) -> Progress {
        if pane.cleared || pane.is_abandoned() {
            return Progress::Ended;
        }
        let was_offline = matches!(self.step, Step::Offline);
        match self.step {
            _ if !pane.is_online() => {
                if self.session.strong_count() == 0 {
                    return Progress::GivenUp;
                }
                self.step = Step::Offline;
                pane.port.set(after(OFFLINE_CHECK));
            }
            // Signals may have been lost with the connection, so the sequence starts again.
            Step::HangUp | Step::Offline => {
                self.step = Step::Grace { until: signal(pane, &["HUP", "CONT"], self.grace) };
            }
            Step::Grace { until } | Step::Killed { until } if Instant::now() < until => pane.port.set(until),
            // The signal may not have been sent yet. An answer, or the lack of one, wakes the pane.
            _ if pane.owes_answer() => {}
            Step::Grace { .. } => self.step = Step::Killed { until: signal(pane, &["KILL"], KILL_WAIT) },
            Step::Killed { .. } => return Progress::Ended,
        }
        let is_offline = matches!(self.step, Step::Offline);
        if is_offline == was_offline {
            Progress::Waiting
        } else {
            Progress::Reachable(self.session.clone(), !is_offline)
        }
    }
}

/// Gives the end of the `wait` that follows. If the request fails, the connection is lost, and the pane reports that.
fn signal(pane: &mut Pane, signals: &[&str], wait: Duration) -> Instant {
    let _ = pane.command(&pane.target.signal(signals));
    let until = after(wait);
    pane.port.set(until);
    until
}
