//! Lines that are empty and must work, and lines in which a probe would do harm.

use crate::draft::Draft;
use crate::program::{Editor, Program};
use crate::session::Session;
use crate::support::{PATIENCE, eventually};

const JOINS: [fn(&mut Session); 2] = [Session::set_profile, Session::adopt];

fn an_empty_line_needs_no_clearing(program: Program) {
    let mut session = Session::start(program);
    for join in JOINS.into_iter().chain(JOINS) {
        join(&mut session);
        session.takes_a_turn();
    }
}

#[test]
fn an_empty_line_in_bash_is_ready_whatever_its_prompt() {
    let programs = [
        ("me$ ", true, false),
        ("me$ ", false, true),
        ("λ ", true, false),
        ("➜  dir ", true, true),
        ("λ ", false, false),
        ("name", true, false),
    ];
    std::thread::scope(|scope| {
        for (prompt, has_marks, is_vi) in programs {
            scope.spawn(move || {
                an_empty_line_needs_no_clearing(Program { editor: Editor::Bash, prompt, is_vi, has_marks })
            });
        }
    });
}

#[test]
#[ignore = "needs zsh, zsh-autosuggestions, fish, node, python3.11 and python3.13"]
fn an_empty_line_in_each_program_is_ready() {
    let oh_my_zsh = Program { prompt: "➜  dir ", ..Program::plain(Editor::Zsh) };
    std::thread::scope(|scope| {
        for program in Editor::ALL.map(Program::plain).into_iter().chain([oh_my_zsh]) {
            scope.spawn(|| an_empty_line_needs_no_clearing(program));
        }
    });
}

#[test]
#[ignore = "needs zsh and zsh-autosuggestions"]
fn a_draft_that_zsh_puts_back_at_the_first_fresh_prompt_is_no_empty_line() {
    std::thread::scope(|scope| {
        for (prompt, draft) in [("me$ ", "log DRAFT"), ("me$ ", "log DRAFT $ "), ("λ ", "log DRAFT ")] {
            scope.spawn(move || {
                let mut session = Session::start(Program { prompt, ..Program::plain(Editor::Zsh) });
                for join in JOINS {
                    // Alt-Q sets the line aside until the next prompt.
                    session.type_draft(&Draft(vec![draft.into(), "\x1bq".into()]));
                    join(&mut session);
                    session.clear();
                    session.takes_a_turn();
                    session.type_draft(&Draft(vec![draft.into(), "\x1bq".into()]));
                    join(&mut session);
                    session.manager.release_isolation(&session.handle).unwrap();
                    session.type_draft(&Draft(vec!["\r".into()]));
                    assert_eq!(session.line(), format!("{} {draft}", draft.len()));
                    session.is_refused();
                    session.clear();
                    session.takes_a_turn();
                }
            });
        }
    });
}

#[test]
fn a_draft_is_no_empty_line_where_the_arrow_keys_are_unbound() {
    let mut session = Session::start(Program::plain(Editor::Bash));
    session.manager.submit_guarded(&session.handle, r#"bind '"\e[D":""'; bind '"\e[C":""'"#).unwrap();
    session.takes_a_turn();
    session.behind_the_host(&["send-keys", "log DRAFT &"]);
    session.shows("DRAFT &");
    session.adopt();
    session.is_refused();
    session.clear();
    session.takes_a_turn();
}

#[test]
fn a_continuation_prompt_of_any_look_is_no_empty_line() {
    for (has_marks, continuation) in [(true, "$ "), (false, "more: ")] {
        let mut session = Session::start(Program { has_marks, ..Program::plain(Editor::Bash) });
        session.manager.submit_guarded(&session.handle, format!("PS2='{continuation}'")).unwrap();
        session.takes_a_turn();
        for join in JOINS {
            session.type_draft(&Draft(vec!["log DRAFT &&\r".into()]));
            join(&mut session);
            session.is_refused();
            // Enter brings another continuation prompt, which is no fresh one.
            session.manager.release_isolation(&session.handle).unwrap();
            session.type_draft(&Draft(vec!["\r".into()]));
            assert!(session.manager.wait_ready(&session.handle, std::time::Duration::from_secs(2)).is_err());
            session.clear();
            session.takes_a_turn();
        }
    }
}

#[test]
fn no_arrow_key_follows_a_key_that_would_make_it_edit_the_draft() {
    // Ctrl-V quotes the next key, and in vi mode `d` deletes as far as it moves.
    for (is_vi, keys, finishing_key, line) in
        [(false, "\x16", "x", "6 # $ $x"), (true, "  \x1b\x1b[Dd", "Escape", "5 # $ $  ")]
    {
        let mut session = Session::start(Program { is_vi, ..Program::plain(Editor::Bash) });
        for join in JOINS {
            session.type_draft(&Draft(vec![format!("# $ ${keys}")]));
            join(&mut session);
            session.is_refused();
            session.behind_the_host(&["send-keys", finishing_key]);
            assert_eq!(session.line(), line, "{}", session.describe());
            session.clear();
            session.takes_a_turn();
        }
    }
}

#[test]
fn a_draft_that_was_typed_with_no_host_is_no_empty_line() {
    let mut session = Session::start(Program { has_marks: false, ..Program::plain(Editor::Bash) });
    for keys in [&["log DRAFT $ "][..], &["   ", "Left", "Left", "Left"]] {
        session.behind_the_host(&[&["send-keys"], keys].concat());
        let before = session.line();
        session.adopt();
        session.is_refused();
        assert_eq!(session.line(), before);
        session.clear();
        session.takes_a_turn();
    }
}

#[test]
#[ignore = "needs zsh, zsh-autosuggestions, fish, node, python3.11 and python3.13"]
fn text_that_a_host_left_before_its_enter_is_isolated() {
    for editor in Editor::ALL {
        let mut session = Session::start(Program::plain(editor));
        session.type_draft(&Draft(vec![session.program.logging("LEFT")]));
        session.adopt();
        session.is_isolated();
        session.clear();
        session.takes_a_turn();
    }
}

#[test]
fn text_that_bash_has_yet_to_read_is_isolated() {
    let mut session = Session::start(Program::plain(Editor::Bash));
    // A completion holds the editor with its prompt up and the terminal raw.
    let hold = "mkfifo gate; hold() { : >held; : <gate; }; complete -E -F hold";
    session.manager.submit_guarded(&session.handle, hold).unwrap();
    session.takes_a_turn();
    session.behind_the_host(&["send-keys", "Tab"]);
    eventually("the editor is held", || session.home.path().join("held").exists());
    session.behind_the_host(&["send-keys", "log LEFT"]);
    session.adopt();
    session.is_isolated();
    std::fs::write(session.home.path().join("gate"), "").unwrap();
    assert!(session.line().ends_with(" log LEFT"));
    session.is_isolated();
    session.clear();
    session.takes_a_turn();
}

#[test]
#[cfg_attr(ptyfence_portable, ignore = "only /proc gives the foreground of a terminal in tmux")]
fn a_commands_own_editor_gets_no_key_and_the_shell_is_ready_after_it() {
    let mut session = Session::start(Program::plain(Editor::Bash));
    let asks = r#"bash -c 'read -e -p "name: " name; echo "$name" >answer'"#;
    session.manager.submit_guarded(&session.handle, asks).unwrap();
    session.shows("\nname:");
    for join in JOINS {
        join(&mut session);
        session.is_refused();
        session.cannot_be_cleared();
    }
    session.behind_the_host(&["send-keys", "mine", "Enter"]);
    session.takes_a_turn();
    assert_eq!(std::fs::read_to_string(session.home.path().join("answer")).unwrap(), "mine\n");
}

#[test]
#[cfg_attr(ptyfence_portable, ignore = "only /proc gives the foreground of a terminal in tmux")]
fn bash_with_no_bracketed_paste_is_ready_and_keeps_its_drafts() {
    for prompt in ["me$ ", "λ "] {
        let mut session = Session::start(Program { prompt, ..Program::plain(Editor::Bash) });
        session.manager.submit_guarded(&session.handle, "bind 'set enable-bracketed-paste off'").unwrap();
        session.takes_a_turn();
        for join in JOINS {
            join(&mut session);
            session.takes_a_turn();
            session.type_draft(&Draft(vec![format!("log DRAFT; {prompt}")]));
            join(&mut session);
            session.is_refused();
            session.clear();
            session.takes_a_turn();
        }
    }
}

#[test]
fn a_read_of_one_key_gets_no_key_though_it_looks_like_the_prompt() {
    let mut session = Session::start(Program::plain(Editor::Bash));
    session.manager.submit_guarded(&session.handle, r#"read -sn1 -p 'pay$ ' key; echo "$key" >answer"#).unwrap();
    session.shows("\npay$");
    for join in JOINS {
        join(&mut session);
        session.is_refused();
        session.cannot_be_cleared();
    }
    session.behind_the_host(&["send-keys", "y"]);
    session.takes_a_turn();
    assert_eq!(std::fs::read_to_string(session.home.path().join("answer")).unwrap(), "y\n");
}

#[test]
fn a_continuation_prompt_that_ends_like_a_primary_one_is_no_empty_line() {
    let mut session = Session::start(Program { has_marks: false, ..Program::plain(Editor::Bash) });
    session.manager.submit_guarded(&session.handle, "PS2='more $ '").unwrap();
    session.takes_a_turn();
    session.behind_the_host(&["send-keys", "log DRAFT &&", "Enter"]);
    session.shows("\nmore $");
    session.adopt();
    session.is_refused();
    session.clear();
    session.takes_a_turn();
}

#[test]
fn a_shell_that_ignores_ctrl_c_has_its_line_erased() {
    let mut session = Session::start(Program::plain(Editor::Bash));
    session.manager.submit_guarded(&session.handle, "trap '' INT").unwrap();
    session.takes_a_turn();
    session.type_draft(&Draft(vec!["log DRAFT".into()]));
    session.set_profile();
    session.clear();
    session.takes_a_turn();
}

#[test]
#[ignore = "needs node"]
fn clearing_neither_stops_a_repls_command_nor_quits_the_repl() {
    let mut session = Session::start(Program::plain(Editor::Node));
    let waits = "await new Promise(go => setInterval(() => fs.existsSync('go') && go(), 20)), 'done' + 1";
    session.manager.submit_guarded(&session.handle, waits).unwrap();
    session.manager.write(&session.handle, "x").unwrap();
    for join in JOINS {
        join(&mut session);
        session.cannot_be_cleared();
    }
    std::fs::write(session.home.path().join("go"), "").unwrap();
    session.shows("done1");
    session.clear();

    let prints = "fs.watch('.', (_, name) => name == 'print' && console.log('tick' + 1)), 0";
    session.manager.submit_guarded(&session.handle, prints).unwrap();
    session.takes_a_turn();
    session.manager.write(&session.handle, "\x03").unwrap();
    session.shows("To exit");
    session.manager.wait_ready(&session.handle, PATIENCE).unwrap();
    std::fs::write(session.home.path().join("print"), "").unwrap();
    session.shows("tick1");
    session.set_profile();
    session.cannot_be_cleared();
    assert_eq!(session.line(), "0 ");
}
