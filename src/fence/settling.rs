use super::Core;
use crate::RunState;
use crate::screen::InputKind;

impl Core {
    pub(super) fn key_written(&mut self, kind: InputKind) {
        self.settling.note_key(&self.seen, kind, self.state.get() == RunState::Starting);
    }

    pub(super) fn keys_settled(&mut self) -> bool {
        self.outbox.is_idle() && self.settling.keys_have_settled(&self.seen, &mut self.timers)
    }

    pub(super) fn has_unread_input(&mut self) -> bool {
        self.settling.has_unread_input(&self.seen, &mut self.timers)
    }

    pub(super) fn is_steady(&mut self) -> bool {
        self.settling.is_steady(&mut self.timers)
    }

    pub(super) fn is_stuck(&mut self) -> bool {
        self.settling.is_stuck(&mut self.timers)
    }
}
