//! One conformance suite for the five real agents, judged by what reached the lab's model. Run it with `tests/lab/test`.
#![cfg(all(target_os = "linux", feature = "tmux", feature = "sqlite"))]

mod adoption;
mod agent;
mod dialogs;
mod doubt;
mod failures;
mod headless;
mod lab;
mod neighbour;
mod race;
mod replies;
mod send;
mod session;
mod signs;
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
    ($agent:ident [$($file:ident::$test:ident),*]) => {
        $(#[test]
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
        adoption::a_killed_host_is_replaced,
        replies::exact_replies,
        replies::beside_another_session,
        replies::after_a_resume,
        replies::with_the_file_turned_off,
        signs::without_busy_patterns,
        signs::without_busy_patterns_or_the_file,
        signs::an_interrupt_right_after_the_receipt,
        failures::a_bad_request_fails
    ],
    codex: Codex [
        dialogs::first_run,
        dialogs::first_run_by_policy,
        send::send_example,
        doubt::a_first_turn_in_doubt,
        doubt::a_later_turn_in_doubt,
        signs::with_quiet_settings,
        signs::release_with_no_busy_sign,
        signs::release_with_a_slow_first_turn,
        signs::release_that_may_ignore_escape,
        signs::with_no_interrupt_key,
        failures::the_limits_of_a_workspace,
        headless::headless_replies,
        headless::headless_failures,
        headless::headless_limits
    ],
    claude: Claude [
        dialogs::first_run,
        dialogs::first_run_by_policy,
        send::send_example,
        doubt::a_first_turn_in_doubt,
        doubt::a_later_turn_in_doubt,
        replies::an_unknown_command_has_no_reply,
        replies::with_work_in_the_background,
        signs::with_quiet_settings,
        failures::a_hook_blocks_the_prompt,
        failures::a_limit_that_it_waits_out,
        headless::headless_replies,
        headless::headless_failures,
        headless::headless_limits
    ],
    gemini: Gemini [
        dialogs::first_run,
        dialogs::first_run_by_policy,
        signs::with_quiet_settings,
        headless::headless_replies,
        headless::headless_failures,
        headless::headless_limits
    ],
    // It asks nothing at its first run.
    opencode: Opencode [
        signs::release_with_a_slow_first_turn,
        failures::a_limit_that_it_waits_out,
        headless::headless_replies,
        headless::headless_failures,
        headless::headless_limits
    ],
    aider: Aider [
        dialogs::first_run,
        dialogs::first_run_by_policy,
        doubt::a_first_turn_in_doubt,
        doubt::an_ended_turn_in_doubt,
        signs::a_persons_ctrl_c
    ],
}
