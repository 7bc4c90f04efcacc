//! Folds one conversation's rows into exchanges.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::SystemTime;

use super::rules::Fact;
use super::{CallState, ConversationId, Exchange, ExchangeId, Part, RecordedCall, RecordedEnd, Tie};
use crate::{Profile, ToolCall};

/// How many exchanges can still be changed by a row.
const KEPT: usize = 16;
/// Each message and part counts for this many bytes beside its text, so that empty ones cannot pile up without bound.
const MESSAGE_BYTES: usize = 64;

/// A row in which the profile's rules found at least one fact.
#[derive(Default)]
pub struct Row {
    pub position: u64,
    pub id: Option<String>,
    pub time: Option<SystemTime>,
    pub answers: Option<String>,
    pub facts: Vec<Fact>,
}

struct Message {
    id: Option<String>,
    parts: Vec<Part>,
    end: Option<RecordedEnd>,
}

impl Message {
    fn bytes(&self) -> usize {
        let bytes = |part: &Part| match part {
            Part::Text(text) | Part::MoreText(text) => text.len(),
            Part::Tool(call) => call.name.len() + call.input.len(),
        };
        let error = if let Some(RecordedEnd::Failed(message)) = &self.end { message.len() } else { 0 };
        let parts: usize = self.parts.iter().map(|part| MESSAGE_BYTES + bytes(part)).sum();
        MESSAGE_BYTES + self.id.as_ref().map_or(0, String::len) + error + parts
    }
}

/// An exchange that later rows can still change.
#[derive(Default)]
struct ExchangeBuilder {
    /// The exchange without its parts and its end, which are in `messages`.
    outline: Exchange,
    prompt_id: Option<String>,
    messages: Vec<Message>,
    /// Where in `messages` each id is.
    positions: HashMap<String, usize>,
    has_text: bool,
    bytes: usize,
    was_interrupted: bool,
    has_changed: bool,
}

impl ExchangeBuilder {
    /// A later message cancels any end except an interruption, after which the agent may still tidy its rows.
    fn end(&self) -> Option<&RecordedEnd> {
        if self.was_interrupted { Some(&RecordedEnd::Interrupted) } else { self.messages.last()?.end.as_ref() }
    }

    fn position_of(&self, id: Option<&String>) -> Option<usize> {
        self.positions.get(id?).copied()
    }

    /// Whether this exchange has ended in such a way that the new `message` must belong to another.
    fn is_closed_to(&self, message: &Message) -> bool {
        match self.end() {
            None | Some(RecordedEnd::Likely) => false,
            // After a failure the agent may retry by itself, so only a bare end starts another exchange.
            Some(RecordedEnd::Failed(_)) => message.end.is_some() && message.parts.is_empty(),
            Some(RecordedEnd::Finished | RecordedEnd::Interrupted) => true,
        }
    }

    /// A call that is written again with other arguments is kept in both forms, as a tool may have forged the later.
    fn put_call(&mut self, id: Arc<str>, call: Arc<ToolCall>) {
        match self.outline.calls.iter_mut().rfind(|known| known.id == id) {
            Some(known) if known.call == call => return known.call = call,
            Some(known) => {
                known.state = CallState::Over;
                self.bytes += known.call.input.len();
            }
            None => {}
        }
        self.bytes += MESSAGE_BYTES + id.len();
        self.outline.calls.push(RecordedCall { id, call, state: CallState::Pending });
    }

    fn end_call(&mut self, id: &str, state: CallState) {
        let known = self.outline.calls.iter_mut().rfind(|known| *known.id == *id);
        if let Some(known) = known.filter(|known| known.state != state && known.state != CallState::Declined) {
            (known.state, self.has_changed) = (state, true);
        }
    }

    fn put(&mut self, message: Message, max_bytes: usize) {
        self.has_changed = true;
        self.was_interrupted |= message.end == Some(RecordedEnd::Interrupted);
        self.has_text |= message.parts.iter().any(|part| !matches!(part, Part::Tool(_)));
        self.bytes += message.bytes();
        match self.position_of(message.id.as_ref()) {
            Some(at) => self.bytes -= std::mem::replace(&mut self.messages[at], message).bytes(),
            None => {
                self.positions.extend(message.id.clone().map(|id| (id, self.messages.len())));
                self.messages.push(message);
            }
        }
        if self.bytes > max_bytes {
            (self.outline.is_damaged, self.outline.calls) = (true, Vec::new());
            // The parts are dropped, but the end is kept: a headless program has no screen to show it.
            let end = self.end().cloned();
            self.messages = vec![Message { id: None, parts: Vec::new(), end }];
            (self.positions, self.has_text, self.bytes) = (HashMap::new(), false, MESSAGE_BYTES);
        }
    }

    fn exchange(&self) -> Exchange {
        let parts = self.messages.iter().flat_map(|message| message.parts.iter().cloned()).collect();
        Exchange { parts, end: self.end().cloned(), ..self.outline.clone() }
    }
}

pub struct Conversation {
    id: ConversationId,
    profile: Profile,
    max_bytes: usize,
    exchanges: VecDeque<ExchangeBuilder>,
    /// Whether rows were skipped since the last prompt.
    has_gap: bool,
    /// A prompt that `changes` had already returned when a later row showed it to be replayed history.
    taken_back: Option<Exchange>,
}

pub(super) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Conversation {
    pub fn new(id: ConversationId, profile: &Profile, max_bytes: usize) -> Self {
        Self { id, profile: profile.clone(), max_bytes, exchanges: VecDeque::new(), has_gap: false, taken_back: None }
    }

    pub fn id(&self) -> ConversationId {
        self.id
    }

    /// Notes that rows were skipped or unreadable. They may have belonged to the open exchange, or held a prompt.
    pub fn note_gap(&mut self) {
        self.has_gap = true;
        if let Some(open) = self.exchanges.back_mut().filter(|last| last.end() != Some(&RecordedEnd::Finished)) {
            (open.outline.is_damaged, open.has_changed) = (true, true);
        }
    }

    pub fn take_facts(&mut self, facts: Vec<Fact>) {
        self.take(Row { facts, ..Row::default() });
    }

    pub fn take(&mut self, mut row: Row) {
        let facts = std::mem::take(&mut row.facts);
        if let Some(Fact::Prompt(text)) = facts.iter().find(|fact| matches!(fact, Fact::Prompt(_))) {
            self.take_prompt(&row, text);
            let end = facts.into_iter().filter(|fact| matches!(fact, Fact::End(_))).collect::<Vec<_>>();
            return self.take(Row { facts: end, id: None, ..row });
        }
        if facts.iter().any(|fact| matches!(fact, Fact::Replay)) {
            return self.take_back_prompt();
        }
        let (mut calls, mut ends) = (Vec::new(), Vec::new());
        for fact in &facts {
            match fact {
                Fact::Call(id, call) => calls.push((Arc::clone(id), Arc::clone(call))),
                Fact::CallEnded(id, state) => ends.push((Arc::clone(id), *state)),
                _ => {}
            }
        }
        if let Some(message) = self.message_of(row.id.clone(), facts) {
            let at = self.place_of(&row, &message);
            calls.into_iter().for_each(|(id, call)| self.exchanges[at].put_call(id, call));
            self.exchanges[at].put(message, self.max_bytes);
        }
        for (id, state) in ends {
            self.exchanges.iter_mut().for_each(|exchange| exchange.end_call(&id, state));
        }
    }

    /// The index of the exchange that `message` belongs to, which is begun if there is none.
    fn place_of(&mut self, row: &Row, message: &Message) -> usize {
        let holder = self.exchanges.iter().rposition(|exchange| exchange.position_of(row.id.as_ref()).is_some());
        let answered = || self.exchanges.iter().rposition(|it| it.prompt_id.is_some() && it.prompt_id == row.answers);
        let latest = || self.exchanges.iter().enumerate().next_back().filter(|(_, it)| !it.is_closed_to(message));
        holder.or_else(answered).or_else(|| latest().map(|(at, _)| at)).unwrap_or_else(|| self.begin(row, ""))
    }

    fn take_prompt(&mut self, row: &Row, text: &str) {
        self.has_gap = false;
        let known = self.exchanges.iter().rposition(|exchange| row.id.is_some() && exchange.prompt_id == row.id);
        let at = known.unwrap_or_else(|| self.begin(row, text));
        let exchange = &mut self.exchanges[at];
        exchange.outline.prompt = Some((text.into(), self.profile.prompt_digest(text)));
        (exchange.prompt_id, exchange.has_changed) = (row.id.clone(), true);
    }

    fn take_back_prompt(&mut self) {
        let replayed = self.exchanges.pop_back_if(|last| last.messages.is_empty());
        if let Some(given) = replayed.filter(|replayed| !replayed.has_changed) {
            self.taken_back = Some(Exchange { is_damaged: true, ..given.outline });
        }
    }

    fn message_of(&self, id: Option<String>, facts: Vec<Fact>) -> Option<Message> {
        let (mut message, mut says_something) = (Message { id, parts: Vec::new(), end: None }, false);
        for fact in facts {
            message.end = match fact {
                Fact::Subagent | Fact::Folder(_) | Fact::Prompt(_) | Fact::Replay | Fact::CallEnded(..) => continue,
                Fact::End(end) => Some(end),
                Fact::FinalText(_) if self.exchanges.back().is_some_and(|it| it.has_text) => None,
                Fact::FinalText(text) => {
                    message.parts.push(Part::Text(text));
                    None
                }
                Fact::Part(Part::Text(text)) if text.trim().is_empty() => None,
                Fact::Part(part) => {
                    message.parts.push(part);
                    None
                }
                Fact::Call(_, call) => {
                    message.parts.push(Part::Tool(call));
                    None
                }
                Fact::Work => None,
            };
            says_something = true;
        }
        says_something.then_some(message)
    }

    /// Adds an exchange that starts at `row`, and gives its index.
    fn begin(&mut self, row: &Row, prompt: &str) -> usize {
        if self.exchanges.len() == KEPT {
            self.exchanges.pop_front();
        }
        let outline = Exchange {
            id: ExchangeId(hash_of((self.id, row.position, &row.id, row.time, prompt))),
            conversation: self.id,
            began: row.time,
            lacks_start: std::mem::take(&mut self.has_gap),
            ..Exchange::default()
        };
        self.exchanges.push_back(ExchangeBuilder { outline, has_changed: true, ..ExchangeBuilder::default() });
        self.exchanges.len() - 1
    }

    /// The exchanges that have changed since the last call, oldest first.
    pub fn changes(&mut self, tie: Tie) -> impl Iterator<Item = Arc<Exchange>> {
        let changed =
            self.exchanges.iter_mut().filter_map(|it| std::mem::take(&mut it.has_changed).then(|| it.exchange()));
        self.taken_back.take().into_iter().chain(changed).map(move |exchange| Arc::new(Exchange { tie, ..exchange }))
    }

    pub fn exchanges(&self) -> Vec<Arc<Exchange>> {
        self.exchanges.iter().map(|builder| Arc::new(builder.exchange())).collect()
    }

    fn position_of_prompt(&self, time: SystemTime) -> Option<usize> {
        self.exchanges.iter().position(|it| it.outline.prompt.is_some() && !it.outline.began_before(time))
    }

    /// The first exchange with a prompt that is not from before `time`.
    pub fn first_prompt(&self, time: SystemTime) -> Option<Arc<Exchange>> {
        Some(Arc::new(self.exchanges[self.position_of_prompt(time)?].exchange()))
    }

    /// How many exchanges have begun after the one that `first_prompt` returns.
    pub fn count_after_prompt(&self, time: SystemTime) -> Option<usize> {
        self.position_of_prompt(time).map(|at| self.exchanges.len() - 1 - at)
    }

    /// How the latest exchange ended.
    pub fn latest_end(&self) -> Option<&RecordedEnd> {
        self.exchanges.back()?.end()
    }
}
