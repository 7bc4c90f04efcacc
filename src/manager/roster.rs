//! One reader's subscriptions to all sessions, from which it takes an event each in turn.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};
use std::task::{Poll, Wake, Waker};

use super::deferred::Deferred;
use super::session::State;
use super::subscription::Subscription;
use crate::sync::Mutex;
use crate::{Error, Event, SessionEvent, SessionHandle, SessionId};

/// How many removed sessions may wait for a reader that has had nothing of them.
const UNSEEN_REMOVALS: usize = 1024;

struct Member {
    handle: SessionHandle,
    events: Arc<Subscription>,
    waker: Waker,
    is_announced: bool,
    is_removed: bool,
}

#[derive(Default)]
struct Members {
    /// Sessions that have had the same name, oldest first. One is read to its end before the next begins.
    by_name: HashMap<SessionId, VecDeque<Member>>,
    /// The names that may have an event. Any other is being read, or has left its waker with its subscription.
    due: VecDeque<SessionId>,
    unseen_removals: usize,
    missed: Option<(SessionHandle, usize)>,
    is_closed: bool,
    reader: Option<Waker>,
}

pub struct Roster {
    skips_output: bool,
    /// No other lock is taken while this is held.
    members: Mutex<Members>,
}

/// Makes a name due.
struct Bell(Weak<Roster>, SessionId);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let reader = self.0.upgrade().and_then(|roster| roster.members.lock().make_due(self.1.clone()));
        reader.into_iter().for_each(Waker::wake);
    }
}

impl Members {
    fn make_due(&mut self, name: SessionId) -> Option<Waker> {
        self.due.push_back(name);
        self.reader.take()
    }

    fn first(&mut self, name: &SessionId) -> Option<&mut Member> {
        self.by_name.get_mut(name)?.front_mut()
    }

    fn drop_first(&mut self, name: &SessionId) {
        let Some(namesakes) = self.by_name.get_mut(name) else { return };
        namesakes.pop_front();
        if namesakes.is_empty() {
            self.by_name.remove(name);
        } else {
            self.due.push_back(name.clone());
        }
    }
}

impl Roster {
    pub fn new(skips_output: bool) -> Arc<Self> {
        Arc::new(Self { skips_output, members: Mutex::default() })
    }

    pub fn add(self: &Arc<Self>, state: &mut State) {
        let (handle, events) = (state.handle(), Arc::new(state.subscribe(None, self.skips_output)));
        let waker = Arc::new(Bell(Arc::downgrade(self), state.id.clone())).into();
        let mut members = self.members.lock();
        let namesakes = members.by_name.entry(state.id.clone()).or_default();
        namesakes.push_back(Member { handle, events, waker, is_announced: false, is_removed: false });
        if namesakes.len() == 1 {
            state.deferred.extend(members.make_due(state.id.clone()).map(Deferred::Wake));
        }
    }

    /// Keeps sessions that come and go from piling up for a reader that has stopped.
    pub fn note_removal(&self, name: &SessionId) {
        let members = &mut *self.members.lock();
        let Some(namesakes) = members.by_name.get_mut(name) else { return };
        let Some(member) = namesakes.back_mut().filter(|it| !it.is_announced && !it.is_removed) else { return };
        if members.unseen_removals < UNSEEN_REMOVALS {
            member.is_removed = true;
            members.unseen_removals += 1;
            return;
        }
        members.missed = Some((member.handle.clone(), 1 + members.missed.as_ref().map_or(0, |(_, count)| *count)));
        namesakes.pop_back();
        if namesakes.is_empty() {
            members.by_name.remove(name);
            members.due.retain(|due| due != name);
        }
    }

    /// Ends the feed once the reader has had what is in it.
    pub fn close(&self) {
        let mut members = self.members.lock();
        members.is_closed = true;
        // Another thread may have taken a member's waker, and not yet have rung it.
        members.due = members.by_name.keys().cloned().collect();
        let reader = members.reader.take();
        drop(members);
        reader.into_iter().for_each(Waker::wake);
    }

    pub fn poll_next(&self, reader: &Waker) -> Poll<Option<SessionEvent>> {
        loop {
            let mut members = self.members.lock();
            if let Some((handle, count)) = members.missed.take() {
                return Poll::Ready(Some(SessionEvent::new(handle, Event::SessionsMissed { count })));
            }
            let Some(name) = members.due.pop_front() else {
                members.reader = Some(reader.clone());
                return if members.is_closed { Poll::Ready(None) } else { Poll::Pending };
            };
            let Some(member) = members.first(&name) else { continue };
            let (mut handle, events, waker) = (member.handle.clone(), Arc::clone(&member.events), member.waker.clone());
            if !std::mem::replace(&mut member.is_announced, true) {
                members.unseen_removals -= usize::from(member.is_removed);
                members.due.push_back(name);
                return Poll::Ready(Some(SessionEvent::new(handle, Event::Added)));
            }
            drop(members);
            match events.poll_event(Some(&waker)) {
                Poll::Pending => {}
                Poll::Ready(Ok(event)) => {
                    let mut members = self.members.lock();
                    if let (Event::Restarted(new), Some(member)) = (&event, members.first(&name)) {
                        (handle, member.handle) = (new.clone(), new.clone());
                    }
                    members.due.push_back(name);
                    return Poll::Ready(Some(SessionEvent::new(handle, event)));
                }
                Poll::Ready(Err(why)) => {
                    self.members.lock().drop_first(&name);
                    if matches!(why, Error::SessionNotFound { .. }) {
                        return Poll::Ready(Some(SessionEvent::new(handle, Event::Removed)));
                    }
                }
            }
        }
    }
}
