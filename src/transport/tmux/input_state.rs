//! Keeps in the pane what its input so far means for the next byte. The screen does not show an open paste or a pending
//! Ctrl-V, and the next host must know of them before it writes.

use crate::screen::InputState;

pub const FORMAT: &str = "#{@ptyfence-paste},#{@ptyfence-modal}";

pub fn store(pane: &str, state: InputState) -> String {
    let set = |name: &str, value: bool| format!("set-option -p -t {pane} @ptyfence-{name} {}", u8::from(value));
    format!("{} ; {}", set("paste", state.is_in_paste), set("modal", state.may_be_modal))
}

/// Reads tmux's expansion of [`FORMAT`].
pub fn load(kept: &str) -> InputState {
    InputState { is_in_paste: kept.starts_with('1'), may_be_modal: kept.ends_with('1') }
}
