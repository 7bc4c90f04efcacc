//! Keeps in the pane what its input so far means for the next byte. The screen does not show an open paste or a pending
//! Ctrl-V, and the next host must know of them before it writes.

use crate::screen::InputState;

pub const FORMAT: &str = "#{@ptyfence-paste},#{@ptyfence-modal},#{@ptyfence-line}";

pub fn store(pane: &str, state: InputState) -> String {
    let set = |name: &str, value: bool| format!("set-option -p -t {pane} @ptyfence-{name} {}", u8::from(value));
    [set("paste", state.is_in_paste), set("modal", state.may_be_modal), set("line", state.is_mid_line)].join(" ; ")
}

/// Reads tmux's expansion of [`FORMAT`].
pub fn load(kept: &str) -> InputState {
    let is_set = |at: usize| kept.split(',').nth(at) == Some("1");
    InputState { is_in_paste: is_set(0), may_be_modal: is_set(1), is_mid_line: is_set(2) }
}
