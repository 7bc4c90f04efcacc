//! Asks the agent's transcript file what became of a submission whose key is in doubt.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::call::Call;
use super::claim::Claim;
use super::session::Session;
use super::slot::Capture;
use crate::fence::conclusion::with_earlier_try_in_doubt;
use crate::fence::{Op, Want};
use crate::ledger::Record;
use crate::transcript::{Bookmark, Exchange};
use crate::{Error, Receipt, Result, TurnId, ids, sync};

/// An agent writes a prompt to its file well within this time.
const FLUSH_TIME: Duration = Duration::from_secs(3);
const READ_EVERY: Duration = Duration::from_millis(25);

impl Session {
    /// Where the transcript file stands now, before the Enter of `op`.
    pub(super) fn bookmark(&self, op: Op) -> Option<Bookmark> {
        self.peek(|state| state.follower(sync::now()))?.read_now();
        self.peek(|state| {
            let now = sync::now();
            state.core.bookmark(now, op, state.earlier_hosts).inspect(|it| state.last_bookmark = Some((it.at, now)))
        })
    }

    /// Until when the prompt that followed `bookmark` may yet reach the transcript file.
    fn flush_deadline(&self, bookmark: &Bookmark) -> Instant {
        match self.peek(|state| state.last_bookmark) {
            Some((stamp, made)) if stamp == bookmark.at => made + FLUSH_TIME,
            // Another host's bookmark has only a wall-clock time. If that lies ahead, the clock has been set back.
            _ => {
                let age = sync::wall_clock().duration_since(bookmark.at).unwrap_or_default();
                sync::now() + FLUSH_TIME.saturating_sub(age)
            }
        }
    }
}

impl Claim {
    /// The receipt that the submission of `record` never got to give, or else `KeyInDoubt`.
    pub(super) async fn recover(
        &mut self,
        session: &Arc<Session>,
        record: &Record,
        deadline: Instant,
    ) -> Result<Receipt> {
        let bookmark = record.bookmark.as_ref().ok_or(Error::KeyInDoubt {})?;
        let is_same_runtime = record.runtime == self.handle.runtime();
        let next = self.next_prompt(session, bookmark, is_same_runtime, deadline).await?;
        let (prompt, _) = self.prompt()?;
        let is_proven = session.peek(|state| {
            let prompt = state.core.profile().prompt_digest(prompt.as_str());
            state.core.is_bookmarked(state.earlier_hosts, (record.runtime, bookmark), prompt, &next)
        });
        if !is_proven {
            return Err(Error::KeyInDoubt {});
        }
        if let Some(follower) = session.peek(|state| state.follower(sync::now())) {
            follower.read_now();
        }
        // If the runtime has gone, its turn cannot be waited for, so any id will do.
        let recovered = session.with(|state, now| state.core.recover_turn(now, record.runtime, &next));
        let turn = recovered.or_else(|_| ids::random().map(|bits| TurnId(bits as u64 >> 12)))?;
        let Record { runtime, sha256, .. } = *record;
        Ok(Receipt {
            runtime,
            turn,
            sha256,
            proof: bookmark.proof,
            submitted_at: bookmark.at,
            presses: 1,
            queued: false,
        })
    }

    async fn next_prompt(
        &mut self,
        session: &Arc<Session>,
        bookmark: &Bookmark,
        is_same_runtime: bool,
        deadline: Instant,
    ) -> Result<Arc<Exchange>> {
        let mut reader = session.peek(|state| state.transcript_reader()).ok_or(Error::KeyInDoubt {})?;
        let deadline = deadline.min(session.flush_deadline(bookmark));
        loop {
            let may_yet_come = sync::now() < deadline;
            match reader.next_prompt(bookmark, is_same_runtime) {
                Some(next) => return Ok(next),
                None if may_yet_come => self.pause(session, deadline).await?,
                None => return Err(Error::KeyInDoubt {}),
            }
        }
    }

    async fn pause(&mut self, session: &Arc<Session>, deadline: Instant) -> Result<()> {
        let runtime = self.handle.runtime();
        let timer = Call::begin(Arc::clone(session), Capture::Nothing, |state, now| {
            let until = deadline.min(now + READ_EVERY);
            state.core.watch(now, runtime, Want::Nothing, until).inspect(|&op| self.register_tokens(state, now, op))
        });
        match timer.map_err(|_| Error::KeyInDoubt {})?.outcome().await {
            Ok(_) | Err(Error::TimedOut { .. }) => Ok(()),
            Err(error @ Error::Cancelled { .. }) => Err(with_earlier_try_in_doubt(error)),
            Err(_) => Err(Error::KeyInDoubt {}),
        }
    }
}
