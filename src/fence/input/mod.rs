//! The program's input: what waits to go, the one path that it takes, and when the screen has caught up with it.

pub mod settling;
