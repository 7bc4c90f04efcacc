//! The list of built-in profiles.

use std::sync::OnceLock;

use super::Profile;
use super::load::{self, Header};
use crate::Result;

pub struct Builtin {
    pub name: &'static str,
    pub text: &'static str,
    compiled: OnceLock<Result<Profile>>,
    programs: OnceLock<Vec<String>>,
}

macro_rules! builtins {
    ($($name:literal),* $(,)?) => {
        pub static ALL: [Builtin; [$($name),*].len()] = [$(Builtin {
            name: $name,
            text: include_str!(concat!("builtin/", $name, ".toml")),
            compiled: OnceLock::new(),
            programs: OnceLock::new(),
        }),*];
    };
}

builtins! {
    "claude",
    "codex",
    "gemini",
    "opencode",
    "aider",
    "qwen",
    "copilot",
    "pi",
    "kilo",
    "cline",
    "cn",
    "crush",
    "vibe",
    "bash",
    "cmd",
    "fish",
    "gdb",
    "ipython",
    "irb",
    "node",
    "nushell",
    "powershell",
    "psql",
    "python",
    "sqlite3",
    "zsh",
    "line",
}

/// A built-in profile's script for its shell.
pub fn script(name: &str) -> Option<&'static str> {
    macro_rules! scripts {
        ($($name:literal),*) => { [$(($name, include_str!(concat!("builtin/", $name)))),*] };
    }
    scripts!("bash.sh", "fish.fish", "zsh.zsh").into_iter().find(|script| script.0 == name).map(|script| script.1)
}

/// The profile for a program that has none of its own.
pub const FALLBACK: &str = "line";

/// The built-in profile called `name`, or else an error message that lists the names.
pub fn named(name: &str) -> Result<&'static Builtin, String> {
    ALL.iter().find(|builtin| builtin.name == name).ok_or_else(|| {
        let names: Vec<_> = ALL.iter().map(|builtin| builtin.name).collect();
        format!("there is no built-in profile `{name}`; choose one of {}", names.join(", "))
    })
}

impl Builtin {
    pub fn profile(&self) -> Result<Profile> {
        self.compiled.get_or_init(|| load::compile(self.name, self.text)).clone()
    }

    /// The programs that this profile is for. No pattern is compiled to find out.
    pub fn programs(&self) -> &[String] {
        let read = || Header::of(self.name, self.text).ok().and_then(|header| header.programs).unwrap_or_default();
        self.programs.get_or_init(read)
    }
}
