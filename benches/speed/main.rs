//! Runs the crate beside its peers and prints a Markdown table. `cargo bench -- WORD...` picks rows by name.

#![cfg_attr(not(target_os = "linux"), allow(unused))]

#[cfg(target_os = "linux")]
#[path = "../../tests/support/kit/mod.rs"]
#[allow(dead_code, reason = "the soak uses the rest")]
mod kit;
#[cfg(target_os = "linux")]
mod recorded;
#[cfg(target_os = "linux")]
mod rows;
#[cfg(target_os = "linux")]
#[path = "../../tests/support/mod.rs"]
mod support;
mod table;

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("skipped: the benchmarks need Linux");
}

#[cfg(target_os = "linux")]
fn main() {
    kit::program::be_the_program_if_asked();
    let (flags, words): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    if !flags.iter().any(|flag| flag == "--bench") {
        return println!("skipped: run `cargo bench`");
    }
    let names = rows::ALL.map(|(name, _)| name);
    if let Some(word) = words.iter().find(|word| !names.iter().any(|name| name.starts_with(*word))) {
        eprintln!("no row starts with `{word}`; the rows are {}", names.join(", "));
        std::process::exit(2);
    }
    table::heading();
    let picked =
        rows::ALL.iter().filter(|(name, _)| words.is_empty() || words.iter().any(|word| name.starts_with(word)));
    // One broken row should not cost an unattended run the others.
    let broken = picked.filter(|(name, run)| {
        std::panic::catch_unwind(run).inspect_err(|_| table::unmeasured(name, "FAILED")).is_err()
    });
    std::process::exit(i32::from(broken.count() > 0));
}
