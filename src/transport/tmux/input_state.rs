//! Keeps in the pane what its input so far has left behind. The screen does not show an open paste, a pending Ctrl-V or
//! keys that were typed ahead, and the next host must know of them before it writes.

use crate::screen::InputState;

pub const FORMAT: &str = "#{@ptyfence-paste}#{@ptyfence-line}";

pub fn store(pane: &str, state: InputState) -> String {
    let flags = [(state.may_be_modal, 'm'), (state.may_hold_text, 't'), (state.is_at_prompt, 'p')];
    let line: String = flags.into_iter().filter_map(|(is_set, letter)| is_set.then_some(letter)).collect();
    let paste = u8::from(state.is_in_paste);
    format!("set-option -p -t {pane} @ptyfence-paste {paste} ; set-option -p -t {pane} @ptyfence-line '{line}'")
}

/// Reads tmux's expansion of [`FORMAT`].
pub fn load(kept: &str) -> InputState {
    let [is_in_paste, may_be_modal, may_hold_text, is_at_prompt] = ['1', 'm', 't', 'p'].map(|flag| kept.contains(flag));
    InputState { is_in_paste, may_be_modal, may_hold_text, is_at_prompt }
}
