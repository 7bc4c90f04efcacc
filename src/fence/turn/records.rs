//! What has been read of the agent's transcript files, and when to read them again.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::timestamp::Timestamp;
use crate::transcript::{ConversationId, Exchange, ExchangeId, FollowedConversation, Place, Tie, Update};
use crate::{Digest, TurnId};

const KEPT_EXCHANGES: usize = 64;

/// How a driver is to go on reading the transcript files. On each new request the driver reads them at once, and
/// reports back even if nothing is new.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pace {
    /// The time between reads, or `None` to stop reading.
    pub every: Option<Duration>,
    /// Whether the turn may be in a file that has yet to be found.
    pub searches: bool,
    /// Whether a request also looks for hooks that rewrite tool calls.
    pub seeks_hooks: bool,
}

pub struct Known {
    pub exchange: Arc<Exchange>,
    /// When the exchange was first read.
    /// `None` if it was written while nobody read the file, so that it may be of any age.
    appeared: Option<Instant>,
    /// When a read last changed it.
    pub changed: Option<Instant>,
    pub owner: Option<TurnId>,
}

impl Known {
    pub fn is_after(&self, moment: Timestamp) -> bool {
        match (self.exchange.began, self.appeared) {
            (_, Some(appeared)) if appeared < moment.at => false,
            (Some(_), _) => !self.exchange.began_before(moment.wall),
            (None, appeared) => appeared.is_some(),
        }
    }
}

#[derive(Default)]
pub struct Records {
    is_on: bool,
    is_local: bool,
    /// When the latest read began. That read saw everything that was written before then.
    read_at: Option<Instant>,
    has_hooks: Option<bool>,
    conversations: Vec<FollowedConversation>,
    exchanges: VecDeque<Known>,
    /// A conversation with no tie to the process, trusted because its latest reply was the one on screen.
    confirmed: Option<ConversationId>,
    /// Whether the file was waited for in vain in the latest turn. If so, the next turn does not wait for it.
    has_failed_to_tell: bool,
    /// Whether the latest turn ended without its rows, which may yet come.
    lacks_a_turn: bool,
    /// Reads may find those late rows, up to the first read that begins after this time.
    old_rows_until: Option<Instant>,
    pace: Pace,
    asked_at: Option<Instant>,
    is_read_due: bool,
}

impl Records {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, ..Self::default() }
    }

    pub fn take(&mut self, now: Instant, read_at: Instant, update: Update) {
        let may_be_old = self.old_rows_until.is_some() || self.read_at.is_none();
        self.old_rows_until.take_if(|until| *until <= read_at);
        let appeared = (!may_be_old).then_some(now);
        self.read_at = self.read_at.max(Some(read_at));
        (self.is_local, self.has_hooks, self.conversations) = (update.is_local, update.has_hooks, update.conversations);
        for exchange in update.exchanges {
            self.has_failed_to_tell &= exchange.end.is_none();
            match self.exchanges.iter_mut().find(|known| known.exchange.id == exchange.id) {
                Some(known) => (known.exchange, known.changed) = (exchange, Some(now)),
                None => self.exchanges.push_back(Known { exchange, appeared, changed: Some(now), owner: None }),
            }
        }
        self.exchanges.drain(..self.exchanges.len().saturating_sub(KEPT_EXCHANGES));
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Known> {
        self.exchanges.iter()
    }

    pub fn get(&self, id: ExchangeId) -> Option<&Known> {
        self.all().find(|known| known.exchange.id == id)
    }

    pub fn give(&mut self, exchange: &Arc<Exchange>, owner: TurnId) {
        match self.exchanges.iter_mut().find(|known| known.exchange.id == exchange.id) {
            Some(known) => known.owner = Some(owner),
            None => self.exchanges.push_back(Known {
                exchange: exchange.clone(),
                appeared: None,
                changed: None,
                owner: Some(owner),
            }),
        }
    }

    /// Whether `exchange` is known to belong to this session's conversation.
    pub fn trusts(&self, exchange: &Exchange) -> bool {
        exchange.tie != Tie::Unproven || self.confirmed == Some(exchange.conversation)
    }

    pub fn follows(&self, conversation: ConversationId) -> bool {
        self.conversations.iter().any(|followed| followed.id == conversation)
    }

    pub fn is_latest_of_its_conversation(&self, exchange: &Exchange) -> bool {
        let latest = self.all().rfind(|known| known.exchange.conversation == exchange.conversation);
        latest.is_none_or(|latest| latest.exchange.id == exchange.id)
    }

    pub fn confirm(&mut self, conversation: Option<ConversationId>) {
        self.confirmed = conversation;
    }

    /// Whether the session's first prompt after `enter` has the digest `prompt`.
    pub fn has_next_prompt(&self, enter: Timestamp, prompt: Digest) -> bool {
        let is_next = |known: &&Known| known.exchange.prompt.is_some() && known.is_after(enter);
        let next = self.all().filter(|known| self.trusts(&known.exchange)).find(is_next);
        next.is_some_and(|next| next.exchange.has_prompt(prompt))
    }

    /// Where the session's conversation ends in its file.
    /// Of several conversations, the one with the latest exchange counts.
    pub fn place(&self) -> Option<Place> {
        let own = || self.conversations.iter().filter(|it| it.tie != Tie::Unproven || self.confirmed == Some(it.id));
        let latest = |it: &&FollowedConversation| {
            self.all().rfind(|known| known.exchange.conversation == it.id).map(|known| known.exchange.began)
        };
        own().max_by_key(latest)?.place.clone()
    }

    /// The id that resumes the session's conversation: its only one, or else that of the turn `latest`.
    pub fn session(&self, latest: Option<TurnId>) -> Option<&str> {
        let of_turn =
            self.all().rfind(|known| known.owner.is_some() && known.owner == latest).map(|known| &known.exchange);
        let mut own = self.conversations.iter().filter(|it| match of_turn.filter(|exchange| self.trusts(exchange)) {
            Some(exchange) => it.id == exchange.conversation,
            None => it.tie != Tie::Unproven || self.confirmed == Some(it.id),
        });
        own.next().filter(|_| own.next().is_none())?.session.as_deref()
    }

    /// Whether the agent's settings have been read, and hold no hook that could rewrite a call.
    pub fn is_free_of_hooks(&self) -> bool {
        self.has_hooks == Some(false)
    }

    pub fn knows_of_hooks(&self) -> bool {
        self.has_hooks.is_some()
    }

    pub fn read_at(&self) -> Option<Instant> {
        self.read_at
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// Whether a file of this session's is being read, and was not waited for in vain in the latest turn.
    pub fn is_in_use(&self) -> bool {
        let is_own = |it: &FollowedConversation| it.tie != Tie::Unproven || self.confirmed == Some(it.id);
        self.conversations.iter().any(is_own) && !self.has_failed_to_tell
    }

    /// Whether it is worth waiting for a row that has yet to come.
    pub fn may_yet_tell(&self) -> bool {
        self.is_on && self.is_local && !self.has_failed_to_tell
    }

    pub fn turn_ended(&mut self, was_recorded: bool) {
        self.lacks_a_turn = !was_recorded;
    }

    /// Called when a prompt is about to be sent. If rows have no times, asks for a read now, so that late rows of the
    /// last turn cannot pass for the new prompt's.
    pub fn read_up_to_a_prompt(&mut self, now: Instant) {
        let has_times = self.all().any(|known| known.exchange.began.is_some());
        if self.is_local && self.lacks_a_turn && !has_times {
            (self.old_rows_until, self.is_read_due) = (Some(now), true);
        }
    }

    pub fn note_silence(&mut self) {
        self.has_failed_to_tell = true;
    }

    /// Whether a read has begun since `since`. If none has, requests one.
    pub fn catch_up(&mut self, since: Instant) -> bool {
        let is_current = !self.is_on || self.read_at >= Some(since);
        self.is_read_due |= !is_current && self.asked_at < Some(since);
        is_current
    }

    pub fn set_pace(&mut self, pace: Pace) {
        let is_remote = self.read_at.is_some() && !self.is_local;
        let pace = if self.is_on && !is_remote { pace } else { Pace::default() };
        self.is_read_due |= std::mem::replace(&mut self.pace, pace) != pace;
    }

    pub fn poll_read(&mut self, now: Instant) -> Option<Pace> {
        std::mem::take(&mut self.is_read_due).then(|| {
            self.asked_at = Some(now);
            self.pace
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_that_was_under_way_before_a_prompt_does_not_stand_for_the_one_that_the_prompt_asked_for() {
        let at = {
            let start = Instant::now();
            move |millis| start + Duration::from_millis(millis)
        };
        let update = |exchanges| Update { is_local: true, exchanges, ..Update::default() };
        let mut records = Records::new(true);
        records.take(at(0), at(0), update(Vec::new()));
        records.turn_ended(false);
        records.read_up_to_a_prompt(at(10));
        records.take(at(11), at(9), update(Vec::new()));
        records.take(at(13), at(11), update(vec![Arc::default()]));
        let enter = Timestamp { at: at(12), wall: std::time::SystemTime::UNIX_EPOCH };
        assert!(!records.all().next().unwrap().is_after(enter));
    }
}
