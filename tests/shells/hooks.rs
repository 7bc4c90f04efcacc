//! The script beside a user's own hooks and prompts, as they are set, changed and exported.

use crate::shell::*;

#[test]
#[ignore = "needs tests/shells/install"]
fn bash_hooks_see_what_they_would_and_stay_out_of_the_reply() {
    each(&BASHES, |shell| {
        let bash = shell.with(r#"PROMPT_COMMAND='seen="$? ${PIPESTATUS[*]}"; echo hook # a comment'"#);
        bash.gives("(exit 2) | (exit 3)", "", 3);
        bash.gives("echo $seen", "3 2 3", 0);
        bash.run(r#"PROMPT_COMMAND="$PROMPT_COMMAND; PS1='new$'""#);
        // Before 5.1, what was added has once run after the script's hook.
        assert_eq!(bash.reply("echo one"), "one");
        bash.gives("echo one; false", "one", 1);
        assert!(bash.ready().screen.trim_end().ends_with("hook\nnew$"), "{}", bash.describe());
        bash.run("PROMPT_COMMAND=");
        bash.gives("echo two", "two", 0);
        assert!(bash.ready().screen.trim_end().ends_with("two\nnew$"), "{}", bash.describe());
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_prompt_that_is_replaced_is_marked_again() {
    each(&SHELLS, |shell| {
        let session = shell.with("");
        let changes = ["PS1='what? '", "PS1=", "PS1='(venv) '$PS1", "PS1='two\nrows '"];
        let functions =
            ["function fish_prompt; echo 'what? '; end", "function fish_prompt; echo two; echo -n rows; end"];
        for change in shell.pick(&changes[..], &changes, &functions) {
            session.gives(change, "", 0);
            session.gives("echo one; false", "one", 1);
        }
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_child_that_inherits_the_prompts_shows_nothing_of_the_script() {
    each(&BASHES, |shell| {
        let bash = shell.with("export PS1 PROMPT_COMMAND='echo hook'");
        bash.gives("echo 'echo one' | $BASH --norc -i 2>&1 | cat", "hook\nme$ echo one\none\nhook\nme$ exit", 0);
        bash.gives("sh -i </dev/null 2>&1 | grep -c '^me$ $'", "1", 0);
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_debug_trap_takes_no_hook_for_a_command() {
    let rc = r#"arm() { armed=1; }; PROMPT_COMMAND=arm
        trap '[[ $armed ]] && armed= && echo "$BASH_COMMAND" >>log' DEBUG"#;
    each(&BASHES, |shell| {
        let bash = shell.with(rc);
        bash.gives("echo one", "one", 0);
        bash.gives("false", "", 1);
        assert_eq!(bash.home.read("log"), "echo one\nfalse\n");
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_shell_that_has_lost_the_script_still_works_and_tells_nothing() {
    let cases = [(Bash, "exec bash"), (Bash, "shopt -u promptvars"), (Zsh, "exec zsh"), (Fish3, "exec fish")];
    each(&cases, |&(shell, loss)| {
        let session = shell.with(shell.pick("", r"PS1=$'first row\n%~ > '", ""));
        session.run(loss);
        let outcome = session.run("cd /; echo one");
        assert_eq!((outcome.reply.text.as_str(), outcome.exit_code, session.ready().cwd), ("one", None, None));
        assert!(!session.snapshot().screen.contains("ptyfence"));
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn zsh_hooks_and_options_change_no_reply() {
    let settings =
        ["", "unsetopt prompt_sp", "PROMPT_EOL_MARK=", "setopt ksh_arrays sh_word_split no_unset prompt_subst"];
    each(&settings, |setting| {
        let zsh = Zsh.with(&format!("mine() {{ seen=$?; echo hook }}; precmd_functions=(mine); {setting}"));
        zsh.gives("echo one; false", "one", 1);
        zsh.gives("printf $seen", "1", 0);
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_plugin_may_lend_the_terminal_to_a_helper_while_a_text_is_drawn() {
    let widget = r#"slow() { sh -c 'printf "\033[m"; sleep 0.1'; zle .bracketed-paste }; zle -N bracketed-paste slow"#;
    Zsh.with(widget).gives("echo one", "one", 0);
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_prompt_that_a_command_prints_is_its_output() {
    each(&[Bash, Bash53], |shell| {
        shell.with("PS1='me$ '").gives(r#"echo "${PS1@P}${PS2@P}."; echo late; false"#, "me$ > .\nlate", 1);
    });
}

#[test]
fn an_error_trap_fires_once() {
    let bash = Bash.with("set -E; trap 'echo x >>~/fired' ERR; PROMPT_COMMAND=:");
    bash.gives("false", "", 1);
    bash.gives("cat fired", "x", 0);
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_widgets_program_gets_no_signature_from_an_exported_prompt() {
    let zsh = Zsh.with("export PS1='me%% '; w() { env >~/part; mv ~/part ~/env }; zle -N w; bindkey ^T w");
    zsh.write("\x14");
    zsh.until("ran the widget", |_| zsh.home.path("env").exists());
    assert!(!zsh.home.read("env").contains("ptyfence-mark"));
    zsh.write("\r");
    zsh.gives("printenv PS1", "me%%", 0);
}

#[test]
#[ignore = "needs tests/shells/install"]
fn fish_tells_a_comment_and_its_own_signs_from_output() {
    each(&[Fish3, Fish4], |shell| {
        let fish = shell.with("");
        fish.gives("printf a¶; false", "a¶", 1);
        let outcome = fish.run("# note");
        assert_eq!((outcome.ran, outcome.exit_code), (Some(ptyfence::Ran::Nothing), None));
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_shell_that_is_replaced_by_a_command_is_read_as_what_it_became() {
    each(&[(Bash, "zsh"), (Zsh, "bash")], |&(shell, next)| {
        let session = shell.with("");
        session.run(&format!("exec {next}"));
        assert_eq!((session.reply("echo one").as_str(), session.ready().profile.as_str()), ("one", next));
    });
}
