//! Races submissions against typists, restarts and resizes on real terminals, and floods a manager with hostile output.
//!
//! `cargo test --release --test soak -- 100000` is the whole soak. With no count it is a quick check.

#![cfg_attr(not(target_os = "linux"), allow(unused))]

#[cfg(target_os = "linux")]
#[path = "../support/kit/mod.rs"]
#[allow(dead_code, reason = "the benchmarks use the rest")]
mod kit;
#[cfg(target_os = "linux")]
mod trials;

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("ignored: the soak needs Linux");
}

#[cfg(target_os = "linux")]
fn main() {
    kit::program::be_the_program_if_asked();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let Some(count) = arguments.iter().find_map(|word| word.parse().ok().filter(|&count| count >= 100)) {
        return trials::whole(count);
    }
    // These come from a `cargo test` that is meant for other tests.
    let filters: Vec<_> = arguments.iter().filter(|word| word.starts_with(char::is_alphabetic)).collect();
    let is_for_others = arguments.iter().any(|word| word == "--ignored" || word == "--list");
    for (name, trial) in [("hostile", trials::hostile as fn()), ("race", trials::quick)] {
        if !is_for_others && (filters.is_empty() || filters.iter().any(|filter| name.contains(*filter))) {
            trial();
            println!("test {name} ... ok");
        }
    }
}
