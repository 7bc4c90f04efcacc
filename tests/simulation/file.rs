//! The model agent's transcript file, which may be late, missing or wrong, and the driver's reads of it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use ptyfence::fence::{Outcome, Pace, ReplySource};
use ptyfence::transcript::{
    ConversationId, Exchange, ExchangeId, FollowedConversation, Part, Place, RecordedEnd, Tie, Update,
};
use ptyfence::{RuntimeId, TurnId};

use crate::driver::Rig;
use crate::excuses::Excuse;
use crate::program::{Logged, ms};

const OWN: ConversationId = ConversationId(1);
const NEIGHBOURS: ConversationId = ConversationId(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum File {
    /// Each row is written so many milliseconds after what it tells of.
    Late(u64),
    Missing,
    /// It says that a turn is over as soon as that begins.
    EndsEarly,
    NeverEnds,
    /// No process is tied to it, and another session has the same prompts and answers them at once.
    BesideAnother,
}

#[derive(Default)]
pub struct Reads {
    pace: Pace,
    pub due_at: Option<Instant>,
    is_asked: bool,
    given: Vec<Arc<Exchange>>,
    pub count: usize,
    pub replies: HashMap<(RuntimeId, TurnId), ReplySource>,
}

impl Reads {
    pub fn order(&mut self, now: Instant, pace: Pace) {
        (self.pace, self.due_at, self.is_asked) = (pace, Some(now), true);
    }

    /// The driver begins again with a new reader.
    pub fn retire(&mut self) {
        *self = Self { replies: std::mem::take(&mut self.replies), ..Self::default() };
    }
}

impl Rig {
    pub fn read_file_if_due(&mut self) {
        let Some(file) = self.program.traits.file else { return };
        if self.reads.due_at.take_if(|at| *at <= self.now).is_none() {
            return;
        }
        self.reads.count += 1;
        // Slower than a real driver, so that a million schedules stay quick.
        self.reads.due_at = self.reads.pace.every.map(|every| self.now + every.max(ms(10)) * 2);
        let all = self.exchanges(file);
        let exchanges: Vec<_> = all.iter().filter(|exchange| !self.reads.given.contains(exchange)).cloned().collect();
        self.checker.file_shows_work = all.last().is_some_and(|exchange| exchange.end.is_none());
        self.reads.given = all;
        if std::mem::take(&mut self.reads.is_asked) || !exchanges.is_empty() {
            let place = Some(Place { file: "model".into(), conversation: None, length: self.reads.given.len() as u64 });
            let followed = |id| FollowedConversation { id, tie: tie_of(file), place: place.clone(), session: None };
            let conversations = match file {
                File::Missing => Vec::new(),
                File::BesideAnother => vec![followed(OWN), followed(NEIGHBOURS)],
                _ => vec![followed(OWN)],
            };
            self.last_news = if exchanges.is_empty() { self.last_news } else { self.now };
            self.core.transcript_read(
                self.now,
                self.now,
                Update { is_local: true, has_hooks: None, conversations, exchanges },
            );
        }
    }

    pub fn exchanges(&self, file: File) -> Vec<Arc<Exchange>> {
        let lag = ms(if let File::Late(lag) = file { lag } else { 0 });
        let is_written = |at: Instant| at + lag <= self.now && file != File::Missing;
        let mut exchanges = Vec::new();
        for (number, Logged { prompt, began, end }) in self.program.log.iter().enumerate() {
            let end = match file {
                File::EndsEarly => Some(RecordedEnd::Finished),
                File::NeverEnds => None,
                _ => end.clone().filter(|(at, _)| is_written(*at)).map(|(_, end)| end),
            };
            let reply = (end == Some(RecordedEnd::Finished)).then(|| Part::Text(format!("reply {number}").into()));
            let own = Exchange {
                id: ExchangeId(2 * number as u64),
                conversation: OWN,
                tie: tie_of(file),
                prompt: prompt.as_deref().map(|text| (text.into(), self.core.profile().prompt_digest(text))),
                began: Some(self.wall() - (self.now - *began)),
                parts: reply.into_iter().collect(),
                end,
                ..Exchange::default()
            };
            if file == File::BesideAnother {
                let (id, parts) = (ExchangeId(own.id.0 + 1), vec![Part::Text("another's words".into())]);
                let end = Some(RecordedEnd::Finished);
                exchanges.push(Arc::new(Exchange { id, conversation: NEIGHBOURS, parts, end, ..own.clone() }));
            }
            exchanges.extend(is_written(*began).then(|| Arc::new(own)));
        }
        exchanges
    }

    pub fn keep_reply(&mut self, turn: TurnId, source: &ReplySource) {
        if let ReplySource::Exchanges(exchanges) = source {
            self.checker.require(exchanges.iter().all(|it| it.conversation == OWN), "another session's reply");
            self.checker.count("reply from the file");
        } else if self.program.traits.file.is_some() {
            self.checker.count("reply from the screen, in spite of a file");
        }
        self.reads.replies.insert((self.core.runtime(), turn), source.clone());
    }

    /// Each receipt's turn, if the file gave its reply, has that receipt's prompt.
    pub fn check_replies(&mut self) {
        for result in self.checker.results.clone().values() {
            let Ok(Outcome::Accepted(receipt)) = result else { continue };
            let kept = self.reads.replies.get(&(receipt.runtime, receipt.turn));
            if let Some(ReplySource::Exchanges(exchanges)) = kept {
                let mut prompts = exchanges.iter().filter_map(|exchange| exchange.prompt.as_ref());
                let is_its_own = prompts.any(|(text, _)| ptyfence::Digest::of(&**text) == receipt.sha256);
                self.checker.require_or_excuse(
                    is_its_own,
                    &[(Excuse::SteeredTurn, receipt.queued)],
                    "another turn's reply",
                );
            }
        }
    }
}

fn tie_of(file: File) -> Tie {
    if file == File::BesideAnother { Tie::Unproven } else { Tie::Process }
}
