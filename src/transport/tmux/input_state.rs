//! Keeps in the pane what its input so far has left behind. The screen does not show an open paste, a pending Ctrl-V or
//! keys that were typed ahead, and the next host must know of them before it writes.

use crate::screen::InputState;

pub const FORMAT: &str = "#{@ptyfence-paste}#{@ptyfence-line}";

fn flags(state: &mut InputState) -> [(char, &mut bool); 5] {
    [
        ('m', &mut state.may_be_modal),
        ('t', &mut state.may_hold_text),
        ('p', &mut state.is_at_prompt),
        ('P', &mut state.is_at_primary_prompt),
        ('c', &mut state.follows_ctrl_c),
    ]
}

pub fn store(pane: &str, mut state: InputState) -> String {
    let line: String = flags(&mut state).into_iter().filter_map(|(letter, is_set)| is_set.then_some(letter)).collect();
    let paste = u8::from(state.is_in_paste);
    format!("set-option -p -t {pane} @ptyfence-paste {paste} ; set-option -p -t {pane} @ptyfence-line '{line}'")
}

/// Reads tmux's expansion of [`FORMAT`].
pub fn load(kept: &str) -> InputState {
    let mut state = InputState { is_in_paste: kept.starts_with('1'), ..InputState::default() };
    flags(&mut state).into_iter().for_each(|(letter, is_set)| *is_set = kept.contains(letter));
    state
}
