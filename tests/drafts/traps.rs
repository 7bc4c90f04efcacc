//! Lines that are empty and must work, and lines in which a probe would do harm.

use crate::draft::Draft;
use crate::program::{Editor, Program};
use crate::session::Session;
use crate::support::eventually;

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
    let programs = [("me$ ", true, false), ("me$ ", false, true), ("λ ", true, false), ("➜  dir ", true, true)];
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
    assert_eq!(session.line(), "8 log LEFT");
    session.is_isolated();
    session.clear();
    session.takes_a_turn();
}
