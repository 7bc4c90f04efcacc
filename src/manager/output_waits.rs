//! Calls that wait for a line in a turn's output.

use std::sync::{Arc, OnceLock};

use regex::Regex;

use super::view::View;
use crate::TurnId;
use crate::fence::{Core, Op};

pub struct OutputWait {
    pub op: Op,
    pub turn: TurnId,
    pub pattern: Regex,
    /// For the caller, by whose waking the line may have scrolled away.
    pub found: Arc<OnceLock<String>>,
}

pub fn matching_line(pattern: &Regex, output: &str) -> Option<String> {
    output.lines().find(|line| pattern.is_match(line)).map(String::from)
}

/// Ends each wait whose line has come.
pub fn end_matched(waits: &mut Vec<OutputWait>, core: &mut Core, view: &mut View) {
    waits.retain(|wait| {
        let is_open = core.latest_turn() == Some(wait.turn) && core.end_origin(wait.turn).is_none();
        let line = is_open.then(|| matching_line(&wait.pattern, &view.output(core, wait.turn).reply.text)).flatten();
        let Some(line) = line else { return true };
        wait.found.get_or_init(|| line);
        core.output_matched(wait.op);
        false
    });
}
