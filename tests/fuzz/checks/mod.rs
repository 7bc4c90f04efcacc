//! What each fuzz target checks of one input.

mod fenced;
pub mod input;
pub mod output;
pub mod profile;
mod script;
