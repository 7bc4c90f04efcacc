//! What counts as a prompt, how soon, and where it ends.

use ptyfence::profile::{PromptEvidence, Stage};
use ptyfence::transport::Tty;

use super::{CONTINUES, RESPONDING, THINKING, UNKNOWN, at, ran};
use crate::scene::{CANONICAL, RAW, Scene};

#[test]
fn an_unfamiliar_first_prompt_must_last() {
    Scene::new("bash", "").show("<on>me$ ").reads("");
    Scene::new("bash", "").show("<on>λ ").after(499).reads(UNKNOWN).after(1).reads("");
    Scene::new("bash", "").show("<on>λ").after(499).show(" ").after(499).reads(UNKNOWN).after(1).reads("");
    Scene::new("bash", "").show("<on><A>$ ").reads(UNKNOWN).show("<B>").reads("");
    Scene::new("zsh", "").show("λ <on>").reads("");
    Scene::new("bash", "").show("<on>> ").rest().reads("");
}

#[test]
fn no_prompt_counts_while_the_editor_does_not_have_the_terminal() {
    Scene::new("bash", "").with(CANONICAL).show("<on>$ ").rest().reads(UNKNOWN).with(RAW).after(0).reads("");
    at("bash", "<on>$ ").with(CANONICAL).after(0).reads(UNKNOWN);
    Scene::new("bash", "").show("<on>\x1b[?1049h$ ").write("x").show("\x1b[?1049l").rest().reads("");
    Scene::new("bash", "").show("<on>\x1b[?25l$ ").rest().reads(UNKNOWN);
    Scene::new("bash", "").show("<on><off>$ ").rest().reads(UNKNOWN);
    Scene::new("python", "").show("\x1b[?25l>>> ").write("x").show("\n\x1b[?25h").rest().reads(UNKNOWN);
    at("python", "<on>>>> ").write("\r").show("\n<off>>>> ").rest().reads(RESPONDING).show("<on>").reads("");
    Scene::new("line", "").show("<A>> <B>\nout").rest().reads(UNKNOWN);
}

#[test]
fn another_process_group_is_a_shells_command_and_anyone_elses_successor() {
    let other = Tty { foreground: Some(2), leader_in_foreground: Some(false), ..RAW };
    ran("$ ", "sh").with(other).show("<on>$ ").rest().reads(RESPONDING);
    at("node", "> ").write("\r").show("\n").with(other).show("> ").rest().reads(UNKNOWN);
    Scene::new("bash", "").with(other).show("<on>λ ").rest().reads(UNKNOWN);
    Scene::new("bash", "").with(other).show("<on>$ ").rest().reads("");
    let mut scene = at("bash", "<on>$ ");
    assert_eq!(scene.reader.prompt_group().copied(), Some(Some(1)));
    assert_eq!(Scene::new("codex", "").reader.prompt_group(), None);
}

#[test]
fn a_prompt_that_ends_as_the_last_one_did_counts_at_once() {
    ran("a: ", "cd").show("<on>bb: ").reads("");
    ran("a λ ", "cd").show("<on>b λ ").reads("");
    ran("a λ ", "cd").show("<on>a ").reads(RESPONDING).show("λ ").reads("");
    ran("a b", "cd").show("<on>a c").reads(RESPONDING).rest().reads("?");
    ran("a: ", "cd").show("<on>b$ ").reads("");
}

#[test]
fn a_prompt_of_another_look_needs_a_reason() {
    ran("a: ", "sql").show("<on>b= ").rest().reads(RESPONDING);
    ran("a: ", "cd").show("<on>a= ").reads(RESPONDING).rest().reads("?").confirm().reads("");
    ran("a: ", "source x").show("<on>b= ").rest().reads("?");
    at("bash", "<on>a: ").write("\r").show("\n<off><on>b= ").rest().reads("?");
    at("bash", "<on>a: ").write("\r").show("\n<off><on>").rest().reads("?");
    ran("$ ", "read -e x").show("<on>x$ ").rest().reads(RESPONDING);
    ran("$ ", "read -e x").show("<on>$ ").rest().reads("");
}

#[test]
fn a_shell_that_marks_its_prompts_is_not_at_an_unmarked_one() {
    for command in ["sh", "read -e x"] {
        let mut scene = at("bash", "<on><A>$ <B>");
        assert!(scene.reading.reported);
        scene.types(command).write("\r").show("\n<off><C><on>$ ").rest().reads(RESPONDING);
        scene.show("\n<off><on><A>$ <B>").reads("");
    }
    assert!(!at("bash", "<on>$ ").reading.reported);
    assert!(!at("bash", "<on><A>$ <B>").write("\x1b").reads(UNKNOWN).reading.reported);
    at("zsh", "<D>a: <on>").types("cd").write("\r").show("<off>\n<D>b= <on>").reads("?");
    at("zsh", "<D>a: <on>").types("sh").write("\r").show("<off>\na: <on>").rest().reads(RESPONDING);
}

#[test]
fn a_continuation_prompt_is_told_from_a_primary_one_of_the_same_look() {
    ran("> ", "ls").show("<on>> ").reads("");
    ran("> ", "ls |").show("<on>> ").reads(CONTINUES);
    ran("$ ", "if x").show("<on>> ").reads(CONTINUES).write("\x03").reads(UNKNOWN).show("^C\n<off><on>$ ").reads("");
    ran("$ ", "if x").show("<on>> ").types("y").write("\r").show("\n<off><on>> ").reads(CONTINUES);
    ran("$ ", "PS1=x").show("<on>> ").rest().reads("");
    at("bash", "<on>$ ").write("\r").show("\n<off><on>> ").rest().reads("");
    at("bash", "<on>> ").write("\x1b[A").show("ls |").write("\r").show("\n<off><on>> ").reads(CONTINUES);
    at("bash", "<on>> ").write("ls |\r").show("\n<off><on>> ").reads(CONTINUES);
    at("bash", "<on><A>$ <B>").write("\r").show("\n<off><on><A;k=s>$ <B>").reads(CONTINUES);
    Scene::new("bash", "").show("<on>> ").rest().write("\r\r").show("\n<off><on>> \n<off><on>> ").rest().reads("");
    at("python", ">>> ").types("if x:").write("\r").show("\n... ").reads(CONTINUES);
}

#[test]
fn enter_can_open_another_row_in_the_same_editor() {
    let mut python = at("python", "<on>>>> ");
    python.types("if x:").write("\r").show("\n").reads(UNKNOWN).show("... ").reads(CONTINUES).has_taken(1);
    at("python", "<on>>>> ").paste("a\nb").show("a\n... b").write("\x03").show("\n... ").reads(UNKNOWN).has_taken(0);
    at("python", "<on>>>> ").types("1").write("\r").show("\n1\n>>> ").reads("").has_taken(1).replies("1");
    let mut fish = at("fish", "<on>me> ");
    fish.types("begin").write("\r").show("\n  ").reads(UNKNOWN).show("  ").reads(CONTINUES).has_taken(1);
    at("fish", "<on>me> ").types("a").write("\r").show("\nerror here").reads(UNKNOWN).has_taken(0);
    // After a syntax error fish draws the draft again, so only a line that has run leaves an empty one.
    at("fish", "<on>me> ").types("a").write("\r").show("\nerror\nme> ").reads("?").has_taken(1);
    at("fish", "<on>me> ").types("a").write("\r").show("\n<off>out\n<on>me> ").reads("").has_taken(1);
    at("fish", "<on>me> ").paste("a\nb").show("a\n    b").write("\r").show("\nme> ").reads(UNKNOWN).has_taken(0);
    at("fish", "<on>me> ").types("a").write("\x03").show("^C\nme> ").reads("").has_taken(0);
    at("aider", "<on>> ").types("a").write("\r").show("\n> ").reads(UNKNOWN).show("<off>\r\x1b[K").reads(THINKING);
}

#[test]
fn a_later_row_of_a_cancelled_draft_is_not_the_next_prompt() {
    let mut fish = at("fish", "<on>me> ");
    fish.paste("a\n> ").show("a\n    > ").write("\x1b[A").show("\x1b[A\x1b[6G").write("\x03");
    fish.show("\x1b[B\x1b[7G").reads(UNKNOWN).show("^C").reads(UNKNOWN).show("\nme> ").reads("");
}

#[test]
fn a_prompt_that_is_worked_out_late_is_not_an_empty_one() {
    Scene::new("fish", "").show("<on>").rest().reads(UNKNOWN).show("me> ").reads("");
    at("fish", "<on>me> ").write("\r").show("\n<off><on>").rest().reads(THINKING);
    at("bash", "<on>").types("ls").write("\r").show("\n<off><on>").rest().reads("");
}

#[test]
fn a_line_that_the_shell_has_filled_is_a_draft() {
    let cases = [
        ("me$ ", "!!", "me$ echo a", "echo a"),
        ("me$ ", "!!", "me$ echo ", "echo "),
        ("1 $ ", "!!", "2 $ echo a", "echo a"),
        ("1 $ ", "!!", "2 $ echo ", "echo "),
        ("me>", "!!", "me>echo a", "echo a"),
        ("1>", "!!", "2>echo a", "echo a"),
        ("λ ", "!!", "λ echo a", "echo a"),
        ("", "!!", "echo a", "echo a"),
        ("me$ ", "source x", "me$ echo a", "echo a"),
    ];
    for (prompt, command, next, draft) in cases {
        println!("{next:?} after {prompt:?}");
        let mut scene = ran(prompt, command);
        let composer = scene.show("<on>").show(next).rest().reading.composer.as_ref();
        assert_eq!(composer.map(|composer| &*composer.text), Some(draft));
    }
    ran("me$ ", "!!").show("<on>me$ echo $ ").reads(RESPONDING).rest().reads("?echo $ ");
    at("zsh", "% <on>").write("\r").show("<off>\n% <on>a\x08").rest().reads("a^");
}

#[test]
fn a_prompt_that_has_grown_or_lost_its_blank_is_probed() {
    let cases = [("me$ ", "me$ more "), ("me$ ", "me$ v$ "), ("a$ ", "b$ c$ "), ("a: ", "a: b: "), ("me: ", "me=")];
    for (prompt, next) in cases {
        println!("{next:?} after {prompt:?}");
        let mut scene = ran(prompt, "cd");
        assert!(scene.show("<on>").show(next).rest().may_probe());
        scene.confirm().reads("").write("\r").show("\n<off><on>").show(next).rest().reads("");
    }
}

#[test]
fn a_prompt_that_was_taken_too_short_is_probed_after_the_next_command() {
    let mut scene = ran("a>", "cd");
    assert!(!scene.show("<on>b>c>").rest().reads("?c>").may_probe());
    assert!(scene.write("\r").show("\n<off><on>b>c>").rest().reads("?").may_probe());
}

#[test]
fn keys_typed_ahead_are_cut_from_the_prompt() {
    let cases = [
        ("me$ ", "ls", "me$ ls", "ls"),
        ("1 $ ", "a $ b", "2 $ a $ b", "a $ b"),
        ("1 $ ", "\x1b[A", "2 $ old", "?old"),
        ("a$ b$ ", "\x1b[A", "a$ b$ old", "old"),
        ("1 $ ", "m ", "2 $ make ", "?make "),
        ("a: ", "ls", "a= ls", "?ls"),
        ("a: ", "q", "a= ", "?"),
        ("a: ", " q", "a= ", "?"),
        ("a: ", "\x1b[Bq", "a= ", "?"),
        ("a: ", "\x1b[A\x05\x15", "a= ", "?"),
    ];
    for (prompt, keys, next, reads) in cases {
        println!("{keys:?} before {next:?}");
        ran(prompt, "ls").write(keys).show("<on>").show(next).rest().reads(reads);
    }
    Scene::new("bash", "").write("\x1b[A").show("<on>λ old # ").rest().reads("?");
    Scene::new("bash", "").write("ls").show("<on>me$ l").rest().reads("?l");
    Scene::new("node", "").write("\x1b[A").show("> a > ").rest().reads("a > ");
    Scene::new("python", "").write("a >>> ").show(">>> a >>> ").rest().reads("a >>> ");
    Scene::new("python", "").write("\x1b[A").show(">>> a >>> ").rest().reads("a >>> ");
}

#[test]
fn the_evidence_for_a_prompts_end_is_named() {
    let evidence = |scene: Scene| scene.reading.composer.unwrap().prompt;
    assert_eq!(evidence(at("bash", "<on><A>$ <B>")), PromptEvidence::Marked);
    assert_eq!(evidence(at("bash", "<on>$ ")), PromptEvidence::Watched);
    assert_eq!(evidence(at("node", "> ")), PromptEvidence::Pattern);
    Scene::new("line", "").with(RAW).write("x").show("<A>> x").rest().reads("x");
}

#[test]
fn only_a_sure_prompt_closes_a_turn() {
    let stage = |scene: &mut Scene| scene.reading.turn.stage;
    assert_eq!(stage(&mut ran("$ ", "ls")), Stage::Unclosed);
    assert_eq!(stage(&mut at("node", "> ")), Stage::Closed);
    assert_eq!(stage(&mut at("bash", "<on>λ ")), Stage::Closed);
    assert_eq!(stage(&mut at("line", "<A>? ")), Stage::Closed);
    assert_eq!(stage(at("bash", "<on>$ ").write("\x1b")), Stage::Unclosed);
    assert_eq!(stage(Scene::new("line", "line.prompt = '> '").show("db> ").rest().reads("")), Stage::Unclosed);
}

#[test]
fn a_line_that_the_editor_leaves_and_draws_again_is_a_guess() {
    at("bash", "<on>$ ").types("a $ ").write("\x18x").show("<off>\r\x1b[K<on>b$ ").rest().reads("?");
    at("bash", "<on><A>$ <B>").write("\x18x").show("<off>\r\x1b[K<on><A>$ <B>").rest().reads("");
    at("bash", "<on>$ ").show("<off>\r\x1b[K<on>$ ").rest().reads("");
}

#[test]
fn output_a_margin_and_a_cancelled_draft_are_no_part_of_a_prompt() {
    ran("a: ", "x").show("out<on>a= ").rest().reads("?").confirm().reads("");
    Scene::new("python", "").show("<on>... ").rest().reads(UNKNOWN);
    at("fish", "<on>me> ").paste("a\nb").show("a\n    b").write("\x03").show("^C\nme> ").reads("");
    at("zsh", "% <on>").write("\r").show("<off>\n% <on>a\nb\x1b[A\x1b[3G").rest().reads("a\nb^");
}

#[test]
fn a_prompt_of_any_look_continues_a_command_that_is_sure_to_go_on() {
    let unfinished = ["a &&", "a 'b", "a \\", "for a; do", "case a in"].map(|command| (command, CONTINUES));
    let finished = ["cd sign-in", "echo to do", "a <<< b'c'", "a # b's"].map(|command| (command, ""));
    for (command, reads) in unfinished.into_iter().chain(finished) {
        println!("{command}");
        at("zsh", "me ❯ <on>").types(command).write("\r").show("<off>\nother ❯ <on>").rest().reads(reads);
    }
    let mut scene = at("zsh", "me ❯ <on>");
    scene.paste("a <<E\nb's\nE").show("a <<E\nb's\nE").write("\r").show("<off>\nother ❯ <on>").rest().reads("");
}

#[test]
fn a_continuation_prompt_of_another_look_counts_only_once_it_has_rested() {
    let mut scene = at("bash", "<on>me$ ");
    scene.types("a &&").write("\r").show("\n<off><on>go ").reads(RESPONDING).show("on: ").rest().reads(CONTINUES);
}

#[test]
fn a_line_programs_version_is_that_of_the_greeting_above_its_first_prompt() {
    let mut scene = Scene::new("python", "");
    scene.show("Python 3.9.1 (old)\nPython 3.13.1 (new)\n>>> ").show("\nPython 9.9.9 (said)\n>>> ");
    assert_eq!(scene.reader.version(), Some("3.13.1"));
}
