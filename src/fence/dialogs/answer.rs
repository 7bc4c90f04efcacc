//! One answer, from its first key to its last. Each key is chosen for one frame, and the next waits for its effect.

use std::time::Instant;

use super::options::KnownOptions;
use super::wish::{Goal, Place, Wish};
use crate::fence::protocol::Op;
use crate::fence::situation::Situation;
use crate::fence::timers::{Timers, later};
use crate::profile::{Caret, DialogReading, Field, Holds, Plan, Prompt, Role, Step};
use crate::{Delivery, Digest, Error, Key, Result};

pub enum AnswerStep {
    /// A key that moves the selection.
    Move(Vec<Key>),
    /// The keys that open the selected option's field.
    Open(Vec<Key>),
    /// Other keys that leave the dialog up.
    Press(Vec<Key>),
    Type(Plan),
    /// The keys that answer the dialog.
    Finish(Vec<Key>),
    /// End the answer with this error, whose delivery is final.
    Failed(Error),
}

/// What a key that leaves the dialog up may change.
#[derive(Clone, PartialEq, Eq)]
struct View {
    selected: Option<usize>,
    ticks: Vec<Option<bool>>,
    field: Option<String>,
}

/// A key whose effect the screen has yet to show.
struct Pressed {
    on: View,
    /// The latest time at which the program may not have read it.
    unread_at: Instant,
    aim: Aim,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    /// To move the selection, so that no other change is its effect.
    Move,
    /// The same, to look for more options. It has no effect at the end of the list.
    Search,
    /// To open a field, which may have no room to show.
    Open,
    Other,
}

/// What has been done to open an option's field.
#[derive(Clone, Copy)]
enum Opening {
    Untried,
    /// The keys have gone out while the dialog had this hint.
    Tried(Digest),
    /// They have gone again, to close a field that had no room to show.
    Undone,
}

enum Text {
    Untyped,
    /// In the field. `proven_at` is when a frame first showed it there.
    Typed {
        plan: Plan,
        proven_at: Option<Instant>,
    },
    /// In a field that has been left, where it cannot be erased.
    Left,
    Withdrawing {
        plan: Plan,
        error: Error,
        deadline: Instant,
        is_erased: bool,
    },
}

pub struct Answering {
    /// `None` for the policy's.
    pub caller: Option<Op>,
    wish: Wish,
    goal: Option<Goal>,
    deadline: Instant,
    /// The selection to go back to, if no option turns out to fit.
    first_selected: Option<usize>,
    pressed: Option<Pressed>,
    has_pressed: bool,
    opening: Opening,
    /// What the keys of the latest step are for.
    aim: Aim,
    text: Text,
}

impl View {
    fn of(shown: &DialogReading) -> Self {
        let ticks = shown.choices.iter().map(|choice| choice.is_ticked).collect();
        Self { selected: shown.selected, ticks, field: shown.field.as_ref().map(|field| field.content.text.clone()) }
    }
}

impl Answering {
    pub fn new(caller: Option<Op>, wish: Wish, deadline: Instant, shown: &DialogReading) -> Self {
        let first_selected = shown.selected;
        Self {
            caller,
            wish,
            goal: None,
            deadline,
            first_selected,
            pressed: None,
            has_pressed: false,
            opening: Opening::Untried,
            aim: Aim::Other,
            text: Text::Untyped,
        }
    }

    /// Takes the place of `earlier`, whose last key the screen may have yet to show.
    pub fn follow(&mut self, earlier: Self) {
        (self.pressed, self.has_pressed) = (earlier.pressed, earlier.has_pressed);
    }

    pub fn has_pressed(&self) -> bool {
        self.has_pressed
    }

    pub fn has_text_out(&self) -> bool {
        !matches!(self.text, Text::Untyped)
    }

    pub fn declines(&self) -> bool {
        self.goal.as_ref().is_some_and(|goal| goal.declines)
    }

    /// The reason for declining, if the dialog had no field for it.
    pub fn unsent_reason(&self) -> Option<&Prompt> {
        self.wish.text.as_ref().filter(|_| !self.has_text_out())
    }

    pub fn has_timed_out(&self, timers: &mut Timers) -> bool {
        !self.is_withdrawing() && timers.reached(self.deadline)
    }

    fn is_withdrawing(&self) -> bool {
        matches!(self.text, Text::Withdrawing { .. })
    }

    /// Keys that leave the dialog up have gone out.
    pub fn keys_sent(&mut self, shown: &DialogReading, now: Instant) {
        let pressed = Pressed { on: View::of(shown), unread_at: now, aim: self.aim };
        self.opening = match (self.aim, self.opening) {
            (Aim::Open, Opening::Untried) => Opening::Tried(shown.hint),
            (Aim::Open, _) => Opening::Undone,
            (_, opening) => opening,
        };
        (self.pressed, self.has_pressed) = (Some(pressed), true);
        match &mut self.text {
            // The only keys that follow a proven text are those that leave its field.
            Text::Typed { .. } => self.text = Text::Left,
            Text::Withdrawing { is_erased, .. } => *is_erased = true,
            Text::Untyped | Text::Left => {}
        }
    }

    pub fn note_unread_input(&mut self, now: Instant) {
        self.pressed.iter_mut().for_each(|pressed| pressed.unread_at = now);
    }

    pub fn text_began(&mut self, plan: Plan) {
        (self.text, self.has_pressed) = (Text::Typed { plan, proven_at: None }, true);
    }

    /// Stops short of the last key. Gives the error, unless text has to be withdrawn first.
    pub fn stop(&mut self, error: Error, situation: &Situation, timers: &mut Timers) -> Option<Error> {
        match &self.text {
            Text::Untyped => return Some(error),
            Text::Left => return Some(error.after(Delivery::Stranded)),
            Text::Typed { plan, .. } => {
                let deadline = later(situation.seen.now.at, situation.seen.limits.withdrawal_timeout);
                self.text = Text::Withdrawing { plan: plan.clone(), error, deadline, is_erased: false };
                // A screen that stands still would bring no step in which to withdraw the text.
                timers.step_again();
            }
            Text::Withdrawing { .. } => {}
        }
        None
    }

    /// The end of a withdrawal whose time is up.
    pub fn give_up(&self, timers: &mut Timers) -> Option<Error> {
        let Text::Withdrawing { error, deadline, .. } = &self.text else { return None };
        timers.reached(*deadline).then(|| error.clone().after(Delivery::Stranded))
    }

    /// Called only while keys may be pressed. Fails if the answer is to be stopped.
    pub fn step(
        &mut self,
        dialog: (&DialogReading, &mut KnownOptions),
        situation: &Situation,
        timers: &mut Timers,
    ) -> Result<Option<AnswerStep>> {
        let step = self.next_step(dialog, situation, timers)?;
        self.aim = match step {
            Some(AnswerStep::Move(_)) if self.goal.is_none() => Aim::Search,
            Some(AnswerStep::Move(_)) => Aim::Move,
            Some(AnswerStep::Open(_)) => Aim::Open,
            _ => Aim::Other,
        };
        Ok(step)
    }

    fn next_step(
        &mut self,
        (shown, options): (&DialogReading, &mut KnownOptions),
        situation: &Situation,
        timers: &mut Timers,
    ) -> Result<Option<AnswerStep>> {
        if self.is_withdrawing() {
            return Ok(self.withdraw(shown, situation, timers));
        }
        if let Some(Pressed { on, unread_at, aim }) = &self.pressed {
            let is_move = matches!(aim, Aim::Move | Aim::Search);
            let is_unchanged = if is_move { on.selected == shown.selected } else { *on == View::of(shown) };
            let may_not_show = matches!(aim, Aim::Search | Aim::Open);
            if is_unchanged && !(may_not_show && timers.lasted(*unread_at, situation.settling.patience())) {
                return Ok(None);
            }
            // A selection that stays where it is, or goes round to the first option, was on the last.
            if *aim == Aim::Search && (is_unchanged || (shown.selected == Some(0) && on.selected > Some(1))) {
                options.note_the_end();
            }
            self.pressed = None;
        }
        if self.goal.is_none() {
            match self.wish.goal(options, shown, &situation.seen.reading) {
                Ok(None) => return Ok(options.first_unseen().map(|position| toward(position, shown))),
                Ok(goal) => self.goal = goal,
                Err(error) => return self.go_back(shown).map(Some).ok_or(error),
            }
        }
        let Some(goal) = self.goal.clone() else { return Ok(None) };
        self.pursue(&goal, (shown, options), situation, timers)
    }

    fn go_back(&self, shown: &DialogReading) -> Option<AnswerStep> {
        let first = self.first_selected.filter(|_| self.has_pressed && shown.selected != self.first_selected)?;
        Some(toward(first, shown))
    }

    fn pursue(
        &mut self,
        goal: &Goal,
        (shown, options): (&DialogReading, &KnownOptions),
        situation: &Situation,
        timers: &mut Timers,
    ) -> Result<Option<AnswerStep>> {
        let in_use = || situation.not_ready().advising("a person has typed in its field; leave it to them");
        // An option that the answer comes to may have a field which the program has filled in.
        let is_filled = shown.field.as_ref().is_some_and(|field| !field.content.text.is_empty());
        if is_filled && !self.has_pressed {
            return Err(in_use());
        }
        let mut tickable = options.all().filter(|choice| choice.role != Role::Follows && choice.is_ticked.is_some());
        let is_wanted = |position| goal.ticks.as_ref().is_some_and(|ticks| ticks.contains(&position));
        // Typing ticks the option that takes the text.
        let should_be = |position, takes_text: bool| is_wanted(position) && (!takes_text || self.has_text_out());
        let is_typing = matches!(self.text, Text::Typed { .. });
        match tickable.find(|it| !is_typing && it.is_ticked != Some(should_be(it.position, it.opens_field.is_some()))) {
            Some(choice) if choice.opens_field.is_none() => {
                return Ok(choose(choice.position, shown, AnswerStep::Press));
            }
            Some(_) if self.has_text_out() => return Ok(None),
            Some(_) => return Err(in_use()),
            None => {}
        }
        match (&mut self.text, goal.text, &shown.field) {
            (Text::Untyped, Some(Place::Option(position)), _) if shown.selected != Some(position) => {
                Ok(Some(toward(position, shown)))
            }
            (Text::Untyped, Some(Place::Option(position)), None) => {
                let keys = options.get(position).and_then(|choice| choice.opens_field.clone());
                self.open_field(keys.unwrap_or_default(), shown, situation, timers)
            }
            (Text::Untyped, Some(_), Some(_)) if is_filled => Err(in_use()),
            (Text::Untyped, Some(_), Some(_)) => {
                let plan = |text| Plan::new(text, &situation.seen.profile, &situation.seen.terminal);
                Ok(self.wish.text.as_ref().map(plan).transpose()?.map(AnswerStep::Type))
            }
            (Text::Untyped, Some(_), None) | (Text::Typed { .. }, _, None) => Ok(None),
            (Text::Typed { plan, proven_at }, _, Some(field)) => {
                if !is_proven(plan, proven_at, field, situation, timers)? {
                    return Ok(None);
                }
                Ok(match goal.last {
                    None => Some(AnswerStep::Finish(field.submit.clone())),
                    Some(_) if !field.submit.is_empty() => Some(AnswerStep::Press(field.submit.clone())),
                    Some(last) => choose(last, shown, AnswerStep::Finish),
                })
            }
            _ => Ok(match goal.last {
                Some(last) => choose(last, shown, AnswerStep::Finish),
                None => Some(AnswerStep::Finish(situation.seen.reading.cancel.clone())),
            }),
        }
    }

    /// The same keys close the field, so they go again only if the hint shows that it is open out of view.
    fn open_field(
        &self,
        keys: Vec<Key>,
        shown: &DialogReading,
        situation: &Situation,
        timers: &mut Timers,
    ) -> Result<Option<AnswerStep>> {
        let why = "the dialog has no room to show its field in this pane";
        match self.opening {
            Opening::Untried if !keys.is_empty() => Ok(Some(AnswerStep::Open(keys))),
            _ if !situation.settling.is_stuck(timers) => Ok(None),
            Opening::Tried(hint) if hint != shown.hint => Ok(Some(AnswerStep::Open(keys))),
            _ => Err(Error::Unprovable { why, delivery: Delivery::NotWritten }),
        }
    }

    /// Whether the keys that last erased have had their time.
    fn is_erasing_due(&self, situation: &Situation, timers: &mut Timers) -> bool {
        self.pressed.as_ref().is_none_or(|pressed| timers.lasted(pressed.unread_at, situation.settling.patience()))
    }

    fn withdraw(&self, shown: &DialogReading, situation: &Situation, timers: &mut Timers) -> Option<AnswerStep> {
        let Text::Withdrawing { plan, error, is_erased, .. } = &self.text else { return None };
        let content = shown.field.as_ref().map(|field| &field.content).filter(|content| !content.text.is_empty());
        match content.map(|content| (content, plan.compare(content))) {
            None if *is_erased => {
                let is_gone = situation.keys_have_settled(timers);
                is_gone.then(|| AnswerStep::Failed(error.clone().after(Delivery::Withdrawn)))
            }
            // The field was empty, and keys have been held since, so all that it holds is the library's.
            Some((content, holds))
                if !is_erased && matches!(holds, Holds::Text(_))
                    || situation.settling.is_stuck(timers) && self.is_erasing_due(situation, timers) =>
            {
                let is_its_own = matches!(holds, Holds::Text(_));
                let keys = if is_its_own { plan.erase(content, &holds) } else { situation.seen.profile.clear(content) };
                Some(AnswerStep::Press(keys))
            }
            _ => None,
        }
    }
}

fn is_proven(
    plan: &Plan,
    proven_at: &mut Option<Instant>,
    field: &Field,
    situation: &Situation,
    timers: &mut Timers,
) -> Result<bool> {
    match (plan.compare(&field.content), field.content.caret) {
        (Holds::Text(_), Caret::End) => {
            let since = *proven_at.get_or_insert(situation.seen.now.at);
            Ok(timers.lasted(since, situation.seen.drive_settings().enter_delay))
        }
        (Holds::Nothing | Holds::Part, _) => Ok(false),
        _ if situation.settling.is_stuck(timers) => {
            Err(Error::Unprovable { why: "the dialog's field shows something else", delivery: Delivery::NotWritten })
        }
        _ => Ok(false),
    }
}

/// One move of the selection toward an option, which may be out of view.
fn toward(position: usize, shown: &DialogReading) -> AnswerStep {
    AnswerStep::Move(match shown.choice(position).and_then(|choice| choice.step.as_ref()) {
        Some(Step::Move(keys)) => keys.iter().take(1).copied().collect(),
        _ if shown.selected.is_none() => Vec::new(),
        _ => vec![if shown.selected > Some(position) { Key::Up } else { Key::Down }],
    })
}

/// The next step to an option, the last of which is made by `step`.
fn choose(position: usize, shown: &DialogReading, step: fn(Vec<Key>) -> AnswerStep) -> Option<AnswerStep> {
    match shown.choice(position).map(|choice| &choice.step) {
        Some(Some(Step::Choose(keys))) => Some(step(keys.clone())),
        Some(None) => None,
        _ => Some(toward(position, shown)),
    }
}
