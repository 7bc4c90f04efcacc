//! Bounds the output that tmux buffers for a host that has stopped reading, such as one that is frozen.
//!
//! tmux has no such limit for `pipe-pane`. So the host acknowledges output, and tmux itself runs `watchdog.sh` when
//! the acknowledgements stop. The script marks the FIFO before anything is discarded, so the host always knows.

use std::path::Path;
use std::time::Duration;

use super::tap::script_with;

/// While output flows, the host acknowledges it this often.
pub const ACKNOWLEDGE_EVERY: Duration = Duration::from_secs(1);

/// The commands that store the script for the tap of `fifo`, which begins with nothing unread.
pub fn install(fifo: &Path, pane: &str) -> String {
    let script = script_with(include_bytes!("watchdog.sh"), &[fifo.as_os_str()]);
    format!("set-option -p -t {pane} @ptyfence-watchdog {script} ; {}", acknowledge(pane))
}

/// The commands that have tmux check each second, for as long as this control client lasts, whether the pane's
/// latest output is more than 2 s later than the host's last acknowledgement.
pub fn subscribe(pane: &str) -> String {
    let is_behind = "#{e|>:#{window_activity},#{e|+:#{@ptyfence-read},2}}";
    let check = format!("#{{?{is_behind},behind#(#{{@ptyfence-watchdog}}),}}");
    format!("{} ; refresh-client -B 'watchdog:{pane}:{check}'", acknowledge(pane))
}

/// The command that tells tmux that the host is reading.
pub fn acknowledge(pane: &str) -> String {
    format!("set-option -pF -t {pane} @ptyfence-read '#{{window_activity}}'")
}
