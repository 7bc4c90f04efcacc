//! Profiles: how they load, what they read from screens and recordings, and what they write for a text.

mod boxed;
mod load;
mod plan;
mod replay;
