//! One conformance suite for the five real agents, judged by what reached the lab's model. Run it with `tests/lab/test`.
#![cfg(target_os = "linux")]

#[cfg(all(feature = "tmux", feature = "sqlite"))]
mod adoption;
mod agent;
mod dialogs;
mod lab;
mod race;
mod send;
mod session;
#[path = "../support/mod.rs"]
mod support;
mod texts;
mod turns;

/// Makes a module of tests for each agent: those in `all`, and its own.
macro_rules! suite {
    (all: $all:tt, $($module:ident: $agent:ident $own:tt,)*) => {
        $(mod $module {
            suite!($agent $all);
            suite!($agent $own);
        })*
    };
    ($agent:ident [$($(#[$only:meta])? $file:ident::$test:ident),*]) => {
        $(#[test]
        $(#[$only])?
        #[ignore = "needs the real agents: run tests/lab/test"]
        fn $test() {
            crate::$file::$test(crate::agent::Agent::$agent);
        })*
    };
}

suite! {
    all: [
        texts::texts_at_40_columns,
        texts::texts_at_100_columns,
        texts::texts_at_200_columns,
        race::racing_typist,
        turns::conversation,
        #[cfg(all(feature = "tmux", feature = "sqlite"))]
        adoption::a_killed_host_is_replaced
    ],
    codex: Codex [dialogs::first_run, dialogs::first_run_by_policy, send::send_example],
    claude: Claude [dialogs::first_run, dialogs::first_run_by_policy, send::send_example],
    gemini: Gemini [dialogs::first_run, dialogs::first_run_by_policy],
    // It asks nothing at its first run.
    opencode: Opencode [],
    aider: Aider [dialogs::first_run, dialogs::first_run_by_policy],
}
