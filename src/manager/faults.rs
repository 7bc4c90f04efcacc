//! Named points at which this crate's tests make something panic or block.

use std::sync::Arc;

use crate::SessionId;

pub type FaultHook = Arc<dyn Fn(&SessionId, &str) + Send + Sync>;

/// One session's fault points. Outside the tests there is no hook.
#[derive(Clone)]
pub struct Faults(Option<(SessionId, FaultHook)>);

impl Faults {
    pub fn new(session: &SessionId, hook: Option<&FaultHook>) -> Self {
        Self(hook.map(|hook| (session.clone(), Arc::clone(hook))))
    }

    pub fn reach(&self, point: &str) {
        if let Some((session, hook)) = &self.0 {
            hook(session, point);
        }
    }
}
