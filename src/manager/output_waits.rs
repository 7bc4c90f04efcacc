//! Calls that wait for a line in a turn's output.

use regex::Regex;

use super::session::State;
use crate::TurnId;
use crate::fence::Op;

pub struct OutputWait {
    pub op: Op,
    pub turn: TurnId,
    pub pattern: Regex,
}

pub fn matching_line<'t>(pattern: &Regex, output: &'t str) -> Option<&'t str> {
    output.lines().find(|line| pattern.is_match(line))
}

impl State {
    /// Ends each wait whose line has come. Its caller gets the output as it stands now.
    pub fn check_output_waits(&mut self) {
        let Self { output_waits, slots, core, view, .. } = self;
        output_waits.retain(|wait| slots.get(&wait.op).is_some_and(|slot| slot.message.is_none()));
        for wait in output_waits {
            let is_open = core.latest_turn() == Some(wait.turn) && core.end_origin(wait.turn).is_none();
            if is_open && matching_line(&wait.pattern, &view.output(core, wait.turn).reply.text).is_some() {
                core.output_matched(wait.op);
            }
        }
    }
}
