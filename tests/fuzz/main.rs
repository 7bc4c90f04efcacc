//! Gives each fuzz target its seeds, among which are the inputs that once failed.

mod checks;

use std::path::Path;

fn replay(folder: &str, check: fn(&[u8])) {
    let seeds: Vec<_> = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap().collect();
    assert!(!seeds.is_empty());
    for seed in seeds.into_iter().map(|entry| entry.unwrap().path()) {
        println!("{}", seed.display());
        check(&std::fs::read(seed).unwrap());
    }
}

#[test]
fn the_input_target_passes_its_seeds() {
    replay("tests/fuzz/seeds/input", checks::input::check);
}

#[test]
fn the_output_target_passes_its_seeds() {
    replay("tests/fuzz/seeds/output", checks::output::check);
}

#[test]
fn the_profile_target_passes_the_built_in_profiles() {
    replay("src/profile/builtin", checks::profile::check);
}
