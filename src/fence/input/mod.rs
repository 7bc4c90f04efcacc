//! The program's input: what waits to go, the one path that it takes, and when the screen has caught up with it.

pub mod clients;
pub mod held;
pub mod outbox;
pub mod settling;
pub mod write;
