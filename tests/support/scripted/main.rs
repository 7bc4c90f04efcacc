//! A stand-in for a coding agent, for tests: `scripted-agent DIRECTORY [ORDERS]`, read by `profile.toml`.
//!
//! Left alone, it answers each turn at once with `got N bytes`, and logs it in `DIRECTORY/log.jsonl` as
//! `{"Turn":"…"}`. `protocol.rs` has the log's other entries, and the orders that steer it.

// Nothing is torn or printed as it is on a console, and no key comes as bytes.
#![cfg_attr(windows, allow(dead_code))]

mod keys;
mod model;
#[allow(dead_code, reason = "shared with the tests")]
mod protocol;
#[cfg_attr(windows, path = "console.rs")]
mod terminal;
mod view;

fn main() -> std::io::Result<()> {
    let mut args = std::env::args().skip(1);
    let directory = args.next().ok_or_else(|| std::io::Error::other("usage: scripted-agent DIRECTORY [ORDERS]"))?;
    std::process::exit(terminal::run(directory.as_ref(), &args.next().unwrap_or("[]".into()))?)
}
