//! Profiles: how they load, what they read from screens and recordings, and what they write for a text.

mod box_edges;
mod box_kinds;
mod box_turns;
mod boxed;
mod clusters;
mod folder;
mod line;
mod load;
mod model;
mod pipe;
mod plan;
mod properties;
mod replay;
mod scene;
mod shown_turn;
