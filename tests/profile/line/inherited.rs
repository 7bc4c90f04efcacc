//! The line that a reader finds when it joins a running program.

use ptyfence::Key;
use ptyfence::profile::{Reader, Stage};
use ptyfence::screen::InputDecoder;
use ptyfence::transport::Tty;

use super::{CONTINUES, RESPONDING, UNKNOWN, at, ran};
use crate::scene::{CANONICAL, RAW, Scene};

fn joined(name: &str, output: &str) -> Scene {
    let mut scene = Scene::new(name, "");
    scene.feed(output).join();
    scene
}

fn resumed(name: &str, keys: &str, output: &str) -> Scene {
    let (mut scene, mut decoder) = (Scene::new(name, ""), InputDecoder::default());
    decoder.feed(keys.as_bytes());
    scene.reader = Reader::resuming(&scene.profile, decoder.state());
    scene.show(output);
    scene
}

impl Scene {
    pub fn may_probe(&self) -> bool {
        self.reading.unproven_line.is_some_and(|line| line.may_probe)
    }

    fn discards(&self) -> bool {
        self.reading.discard == [Key::Ctrl('c')]
    }

    pub fn confirm(&mut self) -> &mut Self {
        self.reader.confirm_empty(self.screen.last_frame().cursor(), self.screen.last_frame());
        self.after(0)
    }

    fn resume(&mut self) -> &mut Self {
        self.reader = Reader::resuming(&self.profile, self.reader.input_state().unwrap());
        self.after(0)
    }

    fn change_profile(&mut self) -> &mut Self {
        self.reader.change_profile(&self.profile);
        self.after(0)
    }
}

#[test]
fn a_prompt_that_starts_a_command_closes_the_turn_before_any_probe() {
    let cases = [
        ("aider", "<on>done\n> ", Stage::Closed),
        ("bash", "<on>me$ ", Stage::Closed),
        ("bash", "<on><A>λ <B>draft", Stage::Closed),
        ("bash", "<on>λ ", Stage::Unclosed),
        ("bash", "<on>> ", Stage::Unclosed),
        ("bash", "me$ ", Stage::Unclosed),
    ];
    for (name, output, stage) in cases {
        assert_eq!(joined(name, output).reading.turn.stage, stage, "{name}: {output:?}");
    }
}

#[test]
fn where_a_draft_begins_is_a_guess_in_any_editor() {
    let cases = [
        ("bash", "<on><A>a$ b: <B>c", "?c"),
        ("bash", "<on><A>$ <B>a\nb", "?a\nb"),
        ("bash", "<A>$ <B>a", "?a"),
        ("bash", "<A>$ <B>a\nout", UNKNOWN),
        ("bash", "<on>me$ a $ b", "?a $ b"),
        ("bash", "<on>me$ a\nb", "?a\nb"),
        ("bash", "<on>λ a", "?λ a"),
        ("bash", "me$ ", UNKNOWN),
        ("bash", "<on>\x1b[?1049h$ ", UNKNOWN),
        ("zsh", "a% b: <on>c", "?c"),
        ("zsh", "<on>a% b", "?b"),
        ("bash", "a$ b: <on>c", "?b: c"),
        ("python", ">>> a >>> b", "?a >>> b"),
        ("python", "out>>> a", "?a"),
        ("python", "<on>>>> a\n... b", "?a\nb"),
        ("python", "<on>>>> aaaaaaaaaaaaaaa\\\nb", "?aaaaaaaaaaaaaaab"),
        ("python", "<on>>>> aaaaaaaaaaaaaa\\\nb", "?aaaaaaaaaaaaaab"),
        ("python", ">>> a\\\nout", UNKNOWN),
        ("python", ">>> aaaaaaaaaaaaaaaa\nout", UNKNOWN),
        ("python", "\x1b[?25l>>> ", UNKNOWN),
        ("python", ">>> if x:\n... ", CONTINUES),
        ("python", ">>> a\n... b", "?b"),
        ("python", "<on>abc", "?abc"),
        ("aider", "<on>> a\n> b", "?a\nb"),
        ("node", "> a\n> b", "?b"),
        ("node", "out", UNKNOWN),
        ("line", "<A>> <B>", ""),
        ("line", "<A>> <B>a", "a"),
        ("line", "<on>$ ", UNKNOWN),
    ];
    for (name, output, reads) in cases {
        println!("{name}: {output:?}");
        joined(name, output).rest().reads(reads);
    }
    joined("bash", "<on>$ ").with(CANONICAL).after(0).reads(UNKNOWN);
    joined("node", &format!("> {}", "a".repeat(800))).reads(&format!("?…{}", "a".repeat(102)));
}

#[test]
fn an_editor_in_another_group_is_a_commands_unless_it_looks_like_the_shell() {
    let other = Tty { leader_in_foreground: Some(false), ..RAW };
    for (output, reads) in [("<on>λ ", UNKNOWN), ("<on>$ ", "?"), ("<on><A>λ ", "?λ ")] {
        joined("bash", output).with(other).after(0).reads(reads);
    }
}

#[test]
fn with_no_bracketed_paste_the_terminals_modes_vouch_for_the_shells_own_editor() {
    let editing = Tty { has_editor_modes: true, ..RAW };
    let cases = [
        ("bash", "me$ ", editing, "?"),
        ("bash", "me$ a", editing, "?a"),
        ("bash", "<A>λ ", editing, "?λ "),
        ("zsh", "a% <on>b<off>\nme% c", editing, "?c"),
        ("bash", "me$ a\nname: ", editing, UNKNOWN),
        ("bash", "me$ ", RAW, UNKNOWN),
        ("bash", "me$ ", Tty { leader_in_foreground: Some(false), ..editing }, UNKNOWN),
    ];
    for (name, output, tty, reads) in cases {
        joined(name, output).with(tty).after(0).reads(reads);
    }
}

#[test]
fn a_probe_is_offered_only_where_arrows_can_only_move_and_nothing_shows() {
    let cases = [
        ("bash", "<on><A>$ <B>", true),
        ("bash", "<on><A>$ <B>a $ ", false),
        ("bash", "<on>$ a $ ", true),
        ("bash", "<on>$ a", false),
        ("bash", "<on>$ a\n", false),
        ("bash", "<on>$ a\x08", false),
        ("bash", "<on>$ \nb\x1b[A\x1b[3G", false),
        ("bash", "<on>(i-search)`': ", false),
        ("zsh", "% <on>    12:00\x1b[3G", true),
        ("python", "<on>>>> \nmessage\x1b[A\x1b[5G", true),
        ("python", "<on>>>> \n... b\x1b[A\x1b[5G", false),
        ("python", ">>> \nb\x1b[A\x1b[5G", false),
    ];
    for (name, output, may_probe) in cases {
        let scene = joined(name, output);
        assert_eq!((scene.may_probe(), scene.discards()), (may_probe, true), "{name}: {output:?}");
    }
    assert!(!resumed("bash", "\x1b[200~", "<on>$ ").may_probe());
    assert!(!resumed("bash", "\x1bx", "<on>$ ").may_probe());
    assert!(resumed("node", "\x1bx", "> ").may_probe());
    assert!(joined("bash", "<on>$ ").write("\x1b[D").may_probe());
    assert!(!joined("bash", "<on>$ ").types("a").may_probe());
    assert!(at("bash", "<on>$ ").reading.unproven_line.is_none());
}

#[test]
fn a_probe_makes_ready_only_a_prompt_that_starts_a_command() {
    let cases = [
        ("bash", "<on>$ ", ""),
        ("bash", "<on><A>λ <B>", ""),
        ("bash", "<on>λ ", UNKNOWN),
        ("bash", "<on>> ", CONTINUES),
        ("bash", "<on><A;k=s>$ <B>", CONTINUES),
        ("bash", "<on><A>$ <B>if\n<off><on>$ ", UNKNOWN),
        ("zsh", "<D>λ <on>", ""),
        ("node", "> ", ""),
        ("node", "... a", UNKNOWN),
    ];
    for (name, output, reads) in cases {
        println!("{name}: {output:?}");
        let mut scene = joined(name, output);
        assert_eq!(scene.confirm().reads(reads).discards(), !reads.is_empty());
    }
    let mut moved = joined("bash", "<on>$ ");
    let asked = moved.reading.unproven_line.unwrap().cursor;
    moved.feed("a $ ");
    moved.reader.confirm_empty(asked, moved.screen.last_frame());
    moved.after(0).reads("?a $ ");
    joined("bash", "<on>$ ").write("\r").confirm().show("\n<off>out").reads(RESPONDING);
    joined("bash", "<on>λ ").write("\x1b[D").confirm().reads(UNKNOWN);
}

#[test]
fn after_an_inherited_line_a_prompt_may_still_continue_it() {
    let entered = || {
        let mut scene = joined("bash", "<on>λ a");
        scene.write("\r");
        scene
    };
    assert!(entered().show("\n<off><on>λ ").rest().reads(UNKNOWN).discards());
    entered().show("\n<off><on>> ").rest().reads(CONTINUES);
    entered().show("\n<off><on>$ ").rest().reads("");
    entered().show("\n<off>out\n<on>λ ").rest().reads("?").confirm().reads("");
    joined("bash", "<on>λ a").write("\x03").show("^C\n<off><on>λ ").rest().reads("?").confirm().reads("");
    joined("bash", "<on>λ a").write("\x03").rest().reads("?λ a");
    joined("python", "<on>>>> ").write("\x03").show("<off>").rest().reads(UNKNOWN);
}

#[test]
fn a_change_of_profile_keeps_what_is_known_of_the_prompt() {
    at("bash", "<on>λ ").change_profile().change_profile().confirm().reads("");
    Scene::new("bash", "").change_profile().show("<on>λ ").confirm().reads("");
    ran("λ ", "if x").change_profile().show("<on>λ ").confirm().reads(UNKNOWN);
    at("bash", "<on>λ ").write("if\r").change_profile().show("\n<off><on>λ ").confirm().reads(UNKNOWN);
    Scene::new("bash", "").write("if\r").change_profile().show("<on>λ ").confirm().reads(UNKNOWN);
    ran("λ ", "if x").show("<on>> ").change_profile().confirm().reads(CONTINUES);
    let mut scene = at("line", "<A>> <B>");
    scene.write("\r").show("\n").types("a").change_profile().show("<A>> <B>").reads("a");
    assert_eq!(scene.source(), ptyfence::profile::TextSource::KeysOnly);
    scene.types("b").reads("ab");
}

#[test]
fn ctrl_c_is_offered_only_where_it_drops_the_line_and_nothing_else() {
    assert!(!joined("aider", "<on>> a").discards());
    assert!(joined("fish", "<on>me> a").discards());
    let below = |keys, output| {
        let mut scene = at("python", ">>> ");
        scene.write(keys).feed(output).resume();
        scene
    };
    assert!(below("a", "a\nb").discards());
    assert!(!below("a\r", "a\nb").discards());
    assert!(!below("a", "\r\x1b[Ka\nb").discards());
    assert!(!below("a", "a\nb").with(Tty::default()).after(0).discards());
    assert!(!below("a", "\x1b[?25la\nb").discards());
    // A second Ctrl-C on an empty line quits a REPL.
    assert!(!resumed("node", "\x03", "> ").discards());
    assert!(resumed("node", "\x03", "> ").confirm().reader.input_state().unwrap().follows_ctrl_c);
    assert!(resumed("node", "\x03a", "> a").discards());
    assert!(resumed("node", "\x03", "... ").discards());
    assert!(resumed("bash", "\x03", "<on>$ ").discards());
    assert!(joined("bash", "<on>$ a\nb\x1b[A").reading.before_discard == [Key::End, Key::Ctrl('u')]);
    assert!(joined("bash", "<on>$ a\nb").reading.before_discard.is_empty());
    assert!(at("node", "> \nb\x1b[A\x1b[3G").reading.before_discard.is_empty());
}

#[test]
fn a_guessed_line_is_probed_only_while_it_is_open_and_shows_nothing() {
    let mut scene = ran("a: ", "ls");
    assert!(!scene.write("ls").show("<on>a= ls").rest().reads("?ls").may_probe());
    assert!(scene.write("\x15").show("\x08\x08\x1b[K").reads("?").may_probe());
    assert!(!scene.confirm().reads("").may_probe());
}

#[test]
fn a_line_that_ignores_ctrl_c_may_still_be_a_continuation() {
    joined("bash", "<on>λ ").write("\x03").rest().confirm().reads(UNKNOWN);
}

#[test]
fn a_full_screen_profile_takes_over_from_a_line_profile() {
    let mut scene = at("bash", "<on>$ ");
    scene.profile = Scene::new("codex", "").profile;
    scene.feed("\x1b]0;x\x07\n────────\n› a\n────────\x1b[A\x1b[4G").change_profile().reads("a");
}

#[test]
fn keys_do_not_make_an_inherited_line_known() {
    joined("bash", "<on><A>$ <B>a").write("\x03").rest().reads("?a");
    joined("bash", "<on>$ a\nb\x1b[A\x1b[3G").reads("?a\nb^");
    joined("line", "<A>> <B>ab").write("\x7f").show("\x08 \x08").reads("a");
    joined("bash", "<on>$ x").types("a").reads("?xa");
    joined("line", "<A>> <B>").write("a").reads("");
    joined("bash", "<on>λ ").confirm().write("\r").show("\n<off><on>λ ").rest().reads(UNKNOWN);
    joined("bash", "<on><A>$ <B>  ").confirm().reads("");
}

#[test]
fn a_reader_hands_on_what_it_knows_of_the_line() {
    let state = |scene: &mut Scene| {
        let state = scene.reader.input_state().unwrap();
        (state.is_at_prompt, state.is_at_primary_prompt, state.may_hold_text)
    };
    let bash = || at("bash", "<on>$ ");
    assert_eq!(state(&mut bash()), (true, true, false));
    assert_eq!(state(bash().write("a")), (true, true, true));
    assert_eq!(state(bash().write("\x1b[A")), (true, true, true));
    assert_eq!(state(bash().write("a\x7f")), (true, true, false));
    assert_eq!(state(bash().write("a\x17\x15")), (true, true, false));
    assert_eq!(state(bash().types("a").write("\r")), (false, false, false));
    assert_eq!(state(ran("$ ", "if x").show("<on>> ")), (true, false, false));
    let mut other = bash();
    other.profile = Scene::new("zsh", "").profile;
    assert_eq!(state(other.change_profile()), (false, false, false));
    assert_eq!(state(bash().change_profile()), (true, true, false));
    assert!(Scene::new("codex", "").reader.input_state().is_none());
}

#[test]
fn a_resumed_reader_goes_by_what_the_last_one_knew() {
    assert!(at("bash", "<on>name").resume().may_probe());
    assert!(!at("bash", "<on>$ ").types("a $ ").resume().may_probe());
    assert!(at("bash", "<on>$ ").write("a").resume().may_probe());
    assert!(!at("bash", "<on>$ ").types("a").write("\x15").show("\r\x1b[K").write("b").resume().may_probe());
    at("bash", "<on>λ ").resume().confirm().reads("");
    resumed("line", "early", "<A>> <B>").reads("?").write("a").reads(UNKNOWN);
    resumed("line", "a", "<A>> <B>a").reads("a");
    resumed("bash", "a", "<on>$ ").reads("?");
}

#[test]
fn a_familiar_prompt_below_a_command_that_goes_on_or_asks_is_not_primary() {
    for (command, reads) in [("ls |", UNKNOWN), ("read -e x", UNKNOWN), ("ls", "")] {
        joined("bash", &format!("$ {command}\n<on>$ ")).confirm().reads(reads);
    }
    joined("bash", "<A>$ <B>exec sh\n<C><on>$ ").confirm().reads("");
    joined("bash", "<A>$ <B>sql\n<C><on>λ ").reads(UNKNOWN);
}

#[test]
fn a_shell_in_another_group_is_the_program_once_its_prompt_has_been_taken_for_that() {
    let mut scene = Scene::new("bash", "");
    scene.with(Tty { leader_in_foreground: Some(false), ..RAW }).feed("<on>$ a").join().write("\x03");
    scene.show("^C\n<off><on>λ ").rest().reads("?").confirm().reads("");
}

#[test]
fn the_first_fresh_prompt_after_a_join_is_a_guess_unless_it_is_plainly_a_prompt() {
    for (fresh, reads) in [("me% ", ""), ("me% a", "?"), ("me% a % ", "?"), ("λ a ", "?")] {
        let mut scene = joined("zsh", "me% <on>");
        scene.write("\x03").show(&format!("<off>\n<D>{fresh}<on>")).rest().reads(reads);
        assert_eq!(scene.may_probe(), reads == "?");
    }
}

#[test]
fn a_prompt_with_text_behind_it_is_not_probed_whatever_the_keys_say() {
    assert!(!at("bash", "<on>me$ ").show("a;").resume().may_probe());
    assert!(!at("python", ">>> ").show("a;").resume().may_probe());
    assert!(at("bash", "<on>➜  dir ").resume().may_probe());
}

const CHILD: Tty = Tty { foreground: Some(2), leader_in_foreground: Some(false), ..RAW };

#[test]
fn a_profile_that_is_set_before_its_program_starts_reads_that_program() {
    for is_entered_first in [true, false] {
        let mut scene = at("bash", "<on>$ ");
        scene.types("python").profile = Scene::new("python", "").profile;
        if is_entered_first {
            scene.write("\r").change_profile()
        } else {
            scene.change_profile().write("\r")
        };
        scene.show("\n<off>").with(CHILD).show(">>> ").rest();
        if scene.may_probe() {
            scene.confirm();
        }
        scene.reads("");
        scene.types("exit()").write("\r").show("\n").with(RAW).show("<on><A>$ <B>").rest().reads(UNKNOWN);
    }
}

#[test]
fn a_completion_that_has_the_terminal_is_not_taken_for_the_shell() {
    let mut scene = at("bash", "<on><A>$ <B>");
    scene.types("a").write("\t").with(CHILD).change_profile();
    scene.with(RAW).write("\x03").show("<off>\n<on><A>$ <B>").rest().reads("");
}

#[test]
fn the_first_fresh_prompt_after_a_change_of_profile_may_be_filled_too() {
    let mut scene = at("zsh", "me% <on>");
    scene.change_profile().write("\x03").show("<off>\n<D>me% a % <on>").rest().reads("?");
}

#[test]
fn a_bare_prompt_that_ends_in_no_blank_is_probed() {
    assert!(at("bash", "<on><A>me$<B>").resume().may_probe());
}

#[test]
fn a_cancelled_line_is_no_prompt_where_the_foreground_is_not_known() {
    let mut scene = Scene::new("python", "");
    scene.with(Tty::default()).feed("<on>>>> ").join().write("\x03").show("<off>").rest().reads(UNKNOWN);
}
