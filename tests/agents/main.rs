//! One conformance suite for the real agents, judged by what reached the lab's model. Run it with `tests/lab/test`.
#![cfg(all(target_os = "linux", feature = "tmux", feature = "sqlite"))]

mod adoption;
mod agent;
mod calls;
mod commands;
mod conformance;
mod dialogs;
mod doubt;
mod failures;
mod headless;
mod lab;
mod neighbour;
mod policy;
mod questions;
mod race;
mod replies;
mod requests;
mod send;
mod session;
mod settings;
mod signs;
#[path = "../support/mod.rs"]
mod support;
mod table;
mod texts;
mod turns;

/// Makes a module of tests for each agent: those in `all`, those for a full-screen agent, and its own.
macro_rules! suite {
    (all: $all:tt, full_screen: $full_screen:tt, $($module:ident: $agent:ident $own:tt,)*) => {
        $(mod $module {
            suite!($agent $all);
            suite!(full_screen $agent $full_screen);
            suite!($agent $own);
        })*
    };
    (full_screen Aider $tests:tt) => {};
    (full_screen $agent:ident $tests:tt) => {
        suite!($agent $tests);
    };
    ($agent:ident [$($file:ident::$test:ident),*]) => {
        $(#[test]
        #[ignore = "needs the real agents: run tests/lab/test"]
        fn $test() {
            crate::$file::$test(crate::agent::Agent::$agent);
        })*
    };
}

/// What every agent must do, and the older releases of some.
mod every_agent {
    macro_rules! agents {
        ($($module:ident: $agent:ident [$($own:ident),*],)*) => {
            $(mod $module {
                suite!($agent [conformance::conforms, conformance::passes_the_check $(, conformance::$own)*]);
            })*
        };
    }

    agents! {
        codex: Codex [one_month_old, three_months_old, six_months_old, nine_months_old, twelve_months_old],
        claude: Claude [one_month_old, three_months_old, six_months_old, nine_months_old, twelve_months_old],
        gemini: Gemini [one_month_old, three_months_old, six_months_old, nine_months_old, twelve_months_old],
        opencode: Opencode [one_month_old, three_months_old, six_months_old, nine_months_old, twelve_months_old],
        aider: Aider [],
        qwen: Qwen [is_true_by_its_screen_alone],
        copilot: Copilot [is_true_by_its_screen_alone],
        pi: Pi [is_true_by_its_screen_alone],
        kilo: Kilo [is_true_by_its_screen_alone],
        cline: Cline [is_true_by_its_screen_alone, a_promotion_is_closed_by_interrupt],
        cn: Cn [is_true_by_its_screen_alone],
        crush: Crush [is_true_by_its_screen_alone],
        vibe: Vibe [is_true_by_its_screen_alone],
    }
}

suite! {
    all: [
        texts::texts_at_40_columns,
        texts::texts_at_100_columns,
        texts::texts_at_200_columns,
        race::racing_typist,
        turns::conversation,
        turns::quick_turns_in_a_row,
        adoption::a_killed_host_is_replaced,
        replies::exact_replies,
        replies::beside_another_session,
        replies::after_a_resume,
        replies::with_the_file_turned_off,
        signs::without_busy_patterns,
        signs::without_busy_patterns_or_the_file,
        signs::an_interrupt_right_after_the_receipt,
        failures::a_bad_request_fails,
        commands::commands,
        commands::restarts,
        commands::a_script_that_is_counted_by_grapheme,
        settings::under_each_setting,
        settings::under_mixed_settings
    ],
    full_screen: [
        requests::whole_requests,
        requests::file_edits,
        requests::words_do_not_set_the_kind,
        questions::questions,
        questions::plans,
        questions::labels_that_mislead,
        commands::a_shell_commands_output,
        commands::menus,
        commands::attachments,
        policy::a_policy_meets_a_few_commands,
        policy::a_policy_meets_200_commands,
        policy::calls_that_are_alike,
        policy::calls_that_are_the_same,
        policy::a_subagent_makes_a_call_that_is_alike,
        policy::rows_that_a_tool_has_added,
        policy::a_hook_rewrites_the_call
    ],
    codex: Codex [
        questions::an_mcp_servers_form,
        questions::offers_at_start_up,
        settings::in_vim_mode,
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
        questions::an_mcp_servers_form,
        requests::a_named_session,
        requests::a_persons_note_is_kept,
        requests::an_option_out_of_view,
        settings::in_vim_mode,
        settings::with_an_unnamed_submit_key,
        dialogs::first_run,
        dialogs::first_run_by_policy,
        send::send_example,
        doubt::a_first_turn_in_doubt,
        doubt::a_later_turn_in_doubt,
        replies::an_unknown_command_has_no_other_turns_reply,
        replies::with_work_in_the_background,
        signs::with_quiet_settings,
        failures::a_hook_blocks_the_prompt,
        failures::a_limit_that_it_waits_out,
        headless::headless_replies,
        headless::headless_failures,
        headless::headless_limits
    ],
    gemini: Gemini [
        questions::a_question_with_no_options,
        questions::an_offer_of_another_model,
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
