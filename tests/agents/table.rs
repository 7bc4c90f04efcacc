//! The tables in `docs/programs.md`, which the suite's results must agree with.

use crate::agent::Agent;

const PAGE: &str = include_str!("../../docs/programs.md");

/// The cells of the first row that has `key` in its column `at`.
fn row(at: usize, key: &str) -> Vec<&'static str> {
    let cells = |line: &'static str| line.trim_matches('|').split('|').map(str::trim).collect::<Vec<_>>();
    let mut rows = PAGE.lines().filter(|line| line.starts_with('|')).map(cells);
    rows.find(|row| row.get(at) == Some(&key)).unwrap_or_else(|| panic!("docs/programs.md has no row for {key}"))
}

/// What the page says of an agent's pinned release, from its column `Tested` on.
pub fn features(agent: Agent) -> Vec<&'static str> {
    row(1, &format!("`{}`", agent.name())).split_off(2)
}

/// The version of an older release, and the remark after it.
pub fn release(agent: Agent, months: u32) -> (&'static str, &'static str) {
    let column = row(0, "Months old").iter().position(|name| *name == format!("`{}`", agent.name())).unwrap();
    let cell = row(0, &months.to_string())[column];
    cell.split_once(", ").unwrap_or((cell, ""))
}
