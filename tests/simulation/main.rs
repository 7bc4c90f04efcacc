//! The real fence on a fake clock, against a model program. `docs/proof.md` has the commands.

mod calls;
mod checker;
mod display;
mod driver;
mod excuses;
mod file;
mod keyboard;
mod openings;
mod outcomes;
mod program;
mod properties;
mod reception;
mod schedule;
mod stories;
mod wire;
