//! The name of one client's attachment.

use crate::SessionHandle;
use crate::fence::ConnectionId;

/// One attachment of one client to one runtime. Pass it to [`Input::sequenced`](crate::Input::sequenced).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Connection {
    pub(super) handle: SessionHandle,
    pub(super) id: ConnectionId,
}

impl Connection {
    /// The session and runtime that it is attached to.
    pub fn handle(&self) -> &SessionHandle {
        &self.handle
    }

    /// The client's name.
    pub fn client(&self) -> &str {
        &self.id.client
    }

    /// Tells this attachment from the client's others. In one runtime, a later one has a greater number.
    pub fn generation(&self) -> u64 {
        self.id.generation
    }
}
