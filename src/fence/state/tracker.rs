//! The one state that hosts see, and when subscribers hear of it.

use crate::fence::turn::Progress;
use crate::profile::Activity;
use crate::transport::Health;
use crate::{DialogId, Origin, RunState, WaitReason};

/// What bears on the state beside the program's activity.
pub struct Circumstances {
    pub has_exited: bool,
    pub health: Health,
    /// Why a program with no dialog up is not going to work.
    pub refusal: Option<WaitReason>,
    /// How far the open turn has come, if its end can be known.
    pub turn: Option<Progress>,
    pub is_headless: bool,
    pub may_be_starting: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Announcement {
    pub state: RunState,
    pub reason: Option<WaitReason>,
    /// The dialog, and whether it has a request.
    pub dialog: Option<(DialogId, bool)>,
}

pub struct StateTracker {
    activity: Activity,
    activity_origin: Origin,
    state: RunState,
    reason: Option<WaitReason>,
    announced: Announcement,
}

impl Default for StateTracker {
    fn default() -> Self {
        let (state, reason) = (RunState::Starting, None);
        let announced = Announcement { state, reason, dialog: None };
        Self { activity: Activity::Unknown, activity_origin: Origin::Process, state, reason, announced }
    }
}

impl StateTracker {
    pub fn set_activity(&mut self, (activity, origin): (Activity, Origin)) {
        (self.activity, self.activity_origin) = (activity, origin);
    }

    pub fn step(&mut self, around: &Circumstances) {
        let busy = if self.state.is_busy() { self.state } else { RunState::Thinking };
        (self.state, self.reason) = match (around.health, self.activity, around.turn) {
            _ if around.has_exited => (RunState::Ended, None),
            (Health::Offline, ..) => (RunState::Offline, None),
            (Health::ProbeFailed, ..) => (RunState::Unknown, None),
            (_, Activity::Waiting(reason), _) => (RunState::Waiting, Some(reason)),
            _ if around.refusal.is_some() => (RunState::Waiting, around.refusal),
            (_, Activity::Thinking, _) => (RunState::Thinking, None),
            (_, Activity::Responding, _) => (RunState::Responding, None),
            (_, Activity::Idle, Some(Progress::InDoubt)) => (RunState::Unknown, None),
            (_, Activity::Idle, None | Some(Progress::ReportedOver)) => (RunState::Idle, None),
            (_, Activity::Idle, Some(_)) => (busy, None),
            (_, Activity::Unknown, Some(_)) if around.is_headless => (RunState::Thinking, None),
            (_, Activity::Unknown, _) if around.may_be_starting => (RunState::Starting, None),
            (_, Activity::Unknown, _) => (RunState::Unknown, None),
        };
    }

    /// What subscribers have yet to hear, with `dialog` up.
    pub fn news(&self, dialog: Option<(DialogId, bool)>) -> Option<Announcement> {
        let dialog = dialog.filter(|_| self.state == RunState::Waiting);
        Some(Announcement { state: self.state, reason: self.reason, dialog }).filter(|news| *news != self.announced)
    }

    pub fn announce(&mut self, news: Announcement) {
        self.announced = news;
    }

    pub fn announced(&self) -> Announcement {
        self.announced
    }

    /// What the screen, the latest report and the transcript file say together.
    pub fn activity(&self) -> Activity {
        self.activity
    }

    pub fn get(&self) -> RunState {
        self.state
    }

    pub fn reason(&self) -> Option<WaitReason> {
        self.reason
    }

    pub fn origin(&self) -> Origin {
        match self.state {
            RunState::Ended | RunState::Offline | RunState::Starting => Origin::Process,
            _ => self.activity_origin,
        }
    }

    /// Whether the state is `Unknown`, and not just for a torn frame.
    pub fn stays_unknown(&self) -> bool {
        self.state == RunState::Unknown && self.announced.state == RunState::Unknown
    }
}
