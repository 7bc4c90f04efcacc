//! The line reader's rules, each on a session that is given by hand.

mod ahead;
mod generic;

const CONTINUES: &str = "[Waiting(Continuation)]";
const UNKNOWN: &str = "[Unknown]";
