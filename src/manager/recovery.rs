//! Asks the agent's transcript file what became of a submission whose key is in doubt.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::call::{Call, Keep};
use super::claim::Claim;
use super::session::Session;
use crate::fence::{Op, Want};
use crate::ledger::Record;
use crate::transcript::{Bookmark, Exchange};
use crate::{Delivery, Error, Receipt, Result, TurnId, ids, sync};

/// An agent writes a prompt to its file well within this time.
const FLUSH_TIME: Duration = Duration::from_secs(3);
const READ_EVERY: Duration = Duration::from_millis(25);

impl Session {
    /// Where the transcript file stands now, before the Enter of `op`.
    pub(super) fn bookmark(&self, op: Op) -> Option<Bookmark> {
        self.peek(|state| state.follower(sync::now()))?.read_now();
        self.peek(|state| state.core.bookmark(sync::now(), op, state.earlier_hosts))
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
        // The turn of a runtime that is gone cannot be waited for, whatever its id.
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
        loop {
            let may_yet_come = sync::wall_clock().duration_since(bookmark.at).is_ok_and(|age| age < FLUSH_TIME);
            match reader.next_prompt(bookmark, is_same_runtime) {
                Some(next) => return Ok(next),
                None if may_yet_come && sync::now() < deadline => self.pause(session, deadline).await?,
                None => return Err(Error::KeyInDoubt {}),
            }
        }
    }

    async fn pause(&mut self, session: &Arc<Session>, deadline: Instant) -> Result<()> {
        let runtime = self.handle.runtime();
        let timer = Call::begin(Arc::clone(session), Keep::Nothing, |state, now| {
            let until = deadline.min(now + READ_EVERY);
            state.core.watch(now, runtime, Want::Nothing, until).inspect(|&op| self.tie(state, now, op))
        });
        match timer.map_err(|_| Error::KeyInDoubt {})?.outcome().await {
            Ok(_) | Err(Error::TimedOut { .. }) => Ok(()),
            Err(error @ Error::Cancelled { .. }) => Err(error.after(Delivery::Unknown)),
            Err(_) => Err(Error::KeyInDoubt {}),
        }
    }
}
