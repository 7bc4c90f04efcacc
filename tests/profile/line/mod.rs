//! The line reader's rules, each on a session that is given by hand.

mod ahead;
mod composer;
mod generic;
mod inherited;
mod keys;
mod origin;
mod prompts;
mod turns;

use crate::scene::Scene;

const CONTINUES: &str = "[Waiting(Continuation)]";
const RESPONDING: &str = "[Responding]";
const THINKING: &str = "[Thinking]";
const UNKNOWN: &str = "[Unknown]";

/// A program that has shown `prompt`, and is ready at it.
#[track_caller]
fn at(name: &str, prompt: &str) -> Scene {
    let mut scene = Scene::new(name, "");
    scene.show(prompt).rest().reads("");
    scene
}

/// A shell without marks that has taken `command` at `prompt`, and printed a row.
#[track_caller]
fn ran(prompt: &str, command: &str) -> Scene {
    let mut scene = at("bash", &format!("<on>{prompt}"));
    scene.types(command).write("\r").show("\n<off>out\n");
    scene
}
