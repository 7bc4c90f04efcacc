//! The real fence on a fake clock, against a model program. `docs/proof.md` has the commands.

mod calls;
mod checker;
mod display;
mod driver;
mod keyboard;
mod program;
mod properties;
mod schedule;
mod stories;
mod wire;
