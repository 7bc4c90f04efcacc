//! What the screen shows of one turn, told apart from what earlier turns left there.

use std::time::Instant;

use crate::fence::observation::Observation;
use crate::profile::{Activity, Failure, Reading, ShownTurn, Stage};

/// The screen before a turn.
#[derive(Clone, Default)]
pub struct Baseline {
    turn: ShownTurn,
    failure: Option<Failure>,
}

impl Baseline {
    pub fn of(reading: &Reading) -> Self {
        Self { turn: reading.turn.clone(), failure: reading.failure.clone() }
    }

    pub fn is_of(&self, reading: &Reading) -> bool {
        self.turn == reading.turn && self.failure == reading.failure
    }
}

/// How much of the latest turn on screen is this turn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Share {
    Nothing,
    /// This turn has no echo of its own, and continues below the baseline's reply.
    Rest,
    Whole,
}

/// Whether the agent's at-rest sign has disappeared and come back.
/// A sign that never disappears says nothing of the turn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RestSign {
    Unchanged,
    Gone,
    Back,
}

pub struct TurnOnScreen {
    baseline: Baseline,
    share: Share,
    /// This turn's part of the screen. Empty while `share` is `Nothing`.
    own: ShownTurn,
    echo: Option<String>,
    /// Whether the fence saw a new echo of the submitted text.
    /// This tells a repeated prompt from the same prompt before it.
    was_echoed: bool,
    lacks_echo: bool,
    grew_at: Option<Instant>,
    has_grown_under_its_echo: bool,
    was_busy_beside_reply: bool,
    /// How many observations found a longer reply and no busy sign.
    unsigned_growths: u32,
    rest_sign: RestSign,
    /// Whether an earlier turn has shown that the at-rest sign disappears during work.
    /// A quick turn can end before the sign does.
    is_rest_sign_proven: bool,
}

impl TurnOnScreen {
    pub fn new(baseline: Baseline, is_rest_sign_proven: bool) -> Self {
        Self {
            share: if baseline.turn.stage == Stage::Absent { Share::Whole } else { Share::Nothing },
            baseline,
            own: ShownTurn::default(),
            echo: None,
            was_echoed: false,
            lacks_echo: false,
            grew_at: None,
            has_grown_under_its_echo: false,
            was_busy_beside_reply: false,
            unsigned_growths: 0,
            rest_sign: RestSign::Unchanged,
            is_rest_sign_proven,
        }
    }

    pub fn note_echo(&mut self) {
        self.was_echoed = true;
    }

    /// A turn that `lacks_echo` is a command, whose output the screen counts with the turn before it.
    pub fn step(&mut self, seen: &Observation, lacks_echo: bool) {
        self.lacks_echo = lacks_echo;
        let (reading, now) = (&seen.reading, &seen.reading.turn);
        // A dialog or a menu may cover any part of the transcript, and of the signs.
        let is_in_full_view = reading.activity == Activity::Idle || reading.activity.is_busy();
        self.rest_sign = match (self.rest_sign, reading.at_rest) {
            (_, false) if is_in_full_view => RestSign::Gone,
            (RestSign::Gone, true) => RestSign::Back,
            (sign, _) => sign,
        };
        if now.stage == Stage::Absent {
            return;
        }
        if self.is_new_echo(now, is_in_full_view) {
            self.echo.clone_from(&now.echo);
        }
        if !lacks_echo && self.is_late_reply(now) {
            self.baseline.turn = now.clone();
        }
        self.share = self.share_of(reading, is_in_full_view);
        let mut own = if self.share == Share::Nothing { ShownTurn::default() } else { now.clone() };
        if lacks_echo && own.is_closed() && own.stage == self.baseline.turn.stage {
            own.stage = Stage::Unclosed;
        }
        if !own.reply.is_empty() && own.reply != self.own.reply && !self.own.reply.ends_with(&own.reply) {
            self.grew_at = Some(seen.now.at);
            self.has_grown_under_its_echo |= own.echo.is_some();
            self.unsigned_growths += u32::from(reading.activity == Activity::Idle && !own.is_closed());
        }
        self.was_busy_beside_reply |= reading.activity.is_busy() && !own.reply.is_empty();
        self.own = own;
    }

    fn is_new_echo(&self, now: &ShownTurn, is_in_full_view: bool) -> bool {
        let before = &self.baseline.turn;
        // An echo that was out of sight before may be the baseline's own, in a taller window.
        let differs = now.echo != before.echo && (before.echo.is_some() || before.end_in(&now.reply).is_none());
        let was_answered = before.is_closed() || !before.reply.is_empty();
        let starts_over = was_answered && is_in_full_view && now.reply.is_empty() && !now.is_closed();
        now.echo.is_some() && (differs || starts_over || (self.was_echoed && self.echo.is_none()))
    }

    /// An agent may draw a turn's closing row a frame before its reply, by when the next prompt may have gone in.
    fn is_late_reply(&self, now: &ShownTurn) -> bool {
        let before = &self.baseline.turn;
        let is_the_earlier_turn = self.echo.is_none() && now.echo.is_some() && now.echo == before.echo;
        is_the_earlier_turn && before.is_closed() && now.is_closed() && before.reply.is_empty()
    }

    /// Whether the screen has begun to show this turn. More of the reply above it is no sign of that.
    pub fn is_drawn(&self) -> bool {
        self.echo.is_some() || self.was_echoed || (self.share != Share::Nothing && !self.own.is_closed())
    }

    fn share_of(&self, reading: &Reading, is_in_full_view: bool) -> Share {
        let (before, now) = (&self.baseline.turn, &reading.turn);
        let earlier_end = before.end_in(&now.reply);
        let is_as_before = earlier_end == Some(now.reply.len()) || now == before;
        // An agent that hands a prompt back takes its echo away, which brings the earlier turn to the bottom again.
        let has_draft = reading.composer.as_ref().is_some_and(|composer| !composer.text.is_empty());
        let has_other_echo = before.echo.is_some() && now.echo.is_some() && now.echo != before.echo;
        let is_handed_back = is_as_before && has_draft && !has_other_echo && self.grew_at.is_none();
        let is_under_own_echo =
            (self.echo.is_some() || self.was_echoed) && (now.echo.is_none() || now.echo == self.echo);
        match earlier_end {
            _ if is_under_own_echo && !is_handed_back => Share::Whole,
            _ if is_as_before => Share::Nothing,
            Some(_) => Share::Rest,
            None if is_in_full_view => Share::Whole,
            None => self.share,
        }
    }

    pub fn own(&self) -> &ShownTurn {
        &self.own
    }

    pub fn echo(&self) -> Option<&str> {
        self.echo.as_deref()
    }

    /// What to leave out of a reply that is read from the screen. `None` if nothing on screen belongs to this turn.
    pub fn earlier_part(&self) -> Option<ShownTurn> {
        match self.share {
            Share::Nothing => None,
            Share::Rest => Some(self.baseline.turn.clone()),
            Share::Whole => Some(ShownTurn::default()),
        }
    }

    /// The program's error, unless it is left from an earlier turn.
    pub fn failure<'a>(&self, reading: &'a Reading) -> Option<&'a Failure> {
        let is_in_own_part = self.share != Share::Nothing && !self.lacks_echo;
        reading.failure.as_ref().filter(|_| is_in_own_part || reading.failure != self.baseline.failure)
    }

    /// Whether a row or a sign says that this turn is over.
    pub fn shows_an_end(&self, reading: &Reading) -> bool {
        self.own.is_closed() || self.is_back_at_rest() || self.failure(reading).is_some()
    }

    pub fn is_back_at_rest(&self) -> bool {
        let has_answered = self.is_rest_sign_proven && self.share == Share::Whole && !self.own.reply.is_empty();
        self.rest_sign == RestSign::Back || (self.rest_sign == RestSign::Unchanged && has_answered)
    }

    pub fn grew_at(&self) -> Option<Instant> {
        self.grew_at
    }

    /// Whether the turn's echo is not on screen, and no reply ever appeared under it.
    pub fn is_retracted(&self) -> bool {
        self.own.echo.is_none() && !self.has_grown_under_its_echo
    }

    /// Whether the busy sign was seen to stay while the agent answered,
    /// so that its disappearance is evidence of an end.
    pub fn has_working_busy_sign(&self) -> bool {
        self.was_busy_beside_reply && !self.has_dead_busy_sign()
    }

    /// Whether the reply keeps growing with no busy sign. One such growth proves nothing, since the last of a reply can
    /// come in the frame in which the sign disappears.
    pub fn has_dead_busy_sign(&self) -> bool {
        self.unsigned_growths > 1
    }
}
