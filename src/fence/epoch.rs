//! The runtime's present fence, and the only code that moves it.

use crate::{Delivery, Error, Fence, Result, RuntimeId};

const MAX_OWNER_BYTES: usize = 256;

pub struct CurrentFence {
    fence: Fence,
    owner: Option<String>,
    /// Whether the session has followed another program since the host last saw which one it has.
    is_program_unseen: bool,
}

impl CurrentFence {
    /// `setting` is random, so that no fence from an earlier host of the same runtime holds.
    pub fn new(runtime: RuntimeId, setting: u64, owner: Option<String>) -> Self {
        Self { fence: Fence { runtime, epoch: 0, setting }, owner, is_program_unseen: false }
    }

    pub fn get(&self) -> Fence {
        self.fence
    }

    pub fn runtime(&self) -> RuntimeId {
        self.fence.runtime
    }

    pub fn epoch(&self) -> u64 {
        self.fence.epoch
    }

    pub fn owner(&self) -> Option<&str> {
        self.owner.as_deref()
    }

    /// Input has arrived, or begun to go out, that could change the composer.
    pub fn move_epoch(&mut self) {
        self.fence.epoch += 1;
    }

    /// The size, the program, its profile or the owner has changed.
    pub fn move_setting(&mut self) {
        self.fence.setting += 1;
    }

    pub fn set_program_seen(&mut self, is_seen: bool) {
        self.is_program_unseen = !is_seen;
    }

    /// Fails while whatever the host sends would be meant for an earlier program.
    pub fn check_program(&self) -> Result<()> {
        if self.is_program_unseen { Err(Error::ProgramChanged { delivery: Delivery::NotWritten }) } else { Ok(()) }
    }

    /// Says whether the owner has changed.
    pub fn set_owner(&mut self, owner: Option<String>) -> Result<bool> {
        match owner.as_ref().map(String::len) {
            Some(size) if size > MAX_OWNER_BYTES => Err(Error::TooLarge { size, limit: MAX_OWNER_BYTES }),
            _ => Ok(std::mem::replace(&mut self.owner, owner) != self.owner),
        }
    }

    pub fn check_runtime(&self, runtime: RuntimeId) -> Result<()> {
        if runtime != self.fence.runtime { Err(Error::StaleRuntime { delivery: Delivery::NotWritten }) } else { Ok(()) }
    }

    /// Fails unless the fence that a caller passed, if any, still holds.
    pub fn check(&self, given: Option<Fence>) -> Result<()> {
        let Some(given) = given else { return Ok(()) };
        self.check_runtime(given.runtime)?;
        if given != self.fence { Err(Error::StaleFence { delivery: Delivery::NotWritten }) } else { Ok(()) }
    }

    /// Fails if input has arrived since the epoch was `epoch`.
    pub fn check_epoch(&self, epoch: u64) -> Result<()> {
        if epoch != self.fence.epoch { Err(Error::Preempted { delivery: Delivery::NotWritten }) } else { Ok(()) }
    }

    /// While a person owns the session, only foreground submissions may go.
    pub fn check_owner(&self, is_foreground: bool) -> Result<()> {
        if self.owner.is_some() && !is_foreground { Err(Error::TakenOver {}) } else { Ok(()) }
    }
}
