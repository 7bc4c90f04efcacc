//! What is written for a text, and what counts as proof of it.

use proptest::prelude::*;
use ptyfence::profile::{Composer, Holds, Plan, Prompt, Reading, Terminal};
use ptyfence::{Error, Key, Profile, Proof, Result, TextProblem};

fn pasting() -> Terminal {
    let mut terminal = Terminal::default();
    terminal.modes.bracketed_paste = true;
    terminal
}

fn plan_on(profile: &str, text: &str, terminal: &Terminal) -> Result<Plan> {
    Plan::new(&Prompt::new(text, false, 1 << 20)?, &Profile::builtin(profile)?, terminal)
}

fn plan(profile: &str, text: &str) -> Plan {
    plan_on(profile, text, &pasting()).unwrap()
}

fn composer(text: &str, width: u16) -> Composer {
    Composer { text: text.into(), width, ..Composer::default() }
}

fn name(holds: Holds) -> String {
    match holds {
        Holds::Nothing => "nothing".into(),
        Holds::Text(proof) => format!("{proof:?}"),
        Holds::TextAndNewline => "newline".into(),
        Holds::Part => "part".into(),
        Holds::After(theirs) => format!("after {theirs}"),
        Holds::Other => "other".into(),
    }
}

fn problem(result: Result<Plan>) -> Option<(usize, TextProblem)> {
    match result {
        Ok(_) => None,
        Err(Error::UnsafeText { position, problem, .. }) => Some((position, problem)),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn text_is_normalised_and_faults_are_placed_in_the_text_as_given() {
    assert_eq!(Prompt::new("\u{feff}a\r\nb\rc \r\n\n", false, 99).unwrap().as_str(), "a\nb\nc ");
    assert_eq!(Prompt::new("abc", false, 2).err().unwrap().code(), "TooLarge");
    let refused = |text| problem(plan_on("codex", text, &pasting()));
    assert_eq!(refused("a\r\n\x1b[201~"), Some((3, TextProblem::Control)));
    assert_eq!(refused("a\u{85}"), Some((1, TextProblem::Control)));
    assert_eq!(refused(" \n\t"), Some((0, TextProblem::Blank)));
    assert_eq!(refused("\u{feff}\r\n !ls"), Some((6, TextProblem::Command)));
}

#[test]
fn commands_are_refused_unless_marked_and_paths_are_prose() {
    for agent in ["codex", "claude", "gemini", "opencode"] {
        for command in ["!ls", "/clear", " /model x"] {
            assert!(matches!(problem(plan_on(agent, command, &pasting())), Some((_, TextProblem::Command))));
            let marked = Prompt::new(command, true, 99).unwrap();
            assert!(marked.check(&Profile::builtin(agent).unwrap(), false).is_ok());
        }
        assert_eq!(problem(plan_on(agent, "/etc/hosts is wrong\n!ls", &pasting())), None);
    }
}

#[test]
fn without_paste_nothing_may_act_as_a_key_or_be_cut_short() {
    let mut plain = Terminal::default();
    assert_eq!(problem(plan_on("line", "a\nb", &plain)), Some((1, TextProblem::MultiLine)));
    assert_eq!(problem(plan_on("line", "ab\tc", &plain)), Some((2, TextProblem::Key)));
    plain.tty.canonical_limit = Some(3);
    plain.modes.bracketed_paste = true;
    assert_eq!(plan_on("line", "abc", &plain).unwrap().bytes(), b"abc");
    assert_eq!(plan_on("line", "abcd", &plain).err().unwrap().code(), "TooLarge");
    plain.tty.echo = Some(false);
    assert_eq!(plan_on("line", "abc", &plain).err().unwrap().code(), "Unprovable");
    let prompt = Prompt::new("abc", false, 9).unwrap();
    let typed = Plan::typed(&prompt, &Profile::builtin("line").unwrap(), &plain).unwrap();
    assert_eq!(typed.followed_by(b"\r").bytes(), b"abc\r");
}

#[test]
fn an_awkward_ending_gets_its_suffix() {
    assert_eq!(plan("claude", "a\\").bytes(), b"\x1b[200~a\\ \x1b[201~");
    assert_eq!(plan("codex", "use $ski").bytes(), b"\x1b[200~use $ski \x1b[201~");
    assert_eq!(plan("codex", "a\\").bytes(), b"\x1b[200~a\\\x1b[201~");
}

#[test]
fn prose_that_starts_like_a_command_gets_a_space() {
    assert_eq!(plan("aider", "/etc/hosts is").bytes(), b"\x1b[200~ /etc/hosts is\x1b[201~");
    let command = Prompt::new("/clear", true, 99).unwrap();
    let command = Plan::new(&command, &Profile::builtin("aider").unwrap(), &pasting()).unwrap();
    assert_eq!(command.bytes(), b"\x1b[200~/clear\x1b[201~");
}

#[test]
fn an_echo_may_lack_parts_of_a_joined_emoji() {
    let echoed = |text, row: &str| {
        let mut now = Reading::default();
        now.trail.transcript = vec![row.into()];
        plan("claude", text).echoed(&Reading::default(), &now)
    };
    assert!(echoed("中文 👨‍👩‍👧 fin", "❯ 中文 👨\u{200d} fin"));
    assert!(!echoed("中文 👨‍👩‍👧 fin", "❯ 中文 👨\u{200d} end"));
    assert!(echoed("🎉", "❯ 🎉") && !echoed("🎉", "❯ 🎈"));
}

#[test]
fn headless_text_is_framed() {
    let framed = |table: &str| {
        let profile = Profile::from_toml(&format!("version = 1\n[headless]\n{table}")).unwrap();
        Plan::framed(&Prompt::new("a \"b\"\nc", false, 99).unwrap(), &profile)
    };
    assert_eq!(problem(framed("")), Some((5, TextProblem::MultiLine)));
    assert_eq!(framed("framing = 'eof'").unwrap().bytes(), b"a \"b\"\nc");
    let json = framed("framing = 'json'\ntemplate = '{\"say\":$text}'").unwrap();
    assert_eq!(json.bytes(), b"{\"say\":\"a \\\"b\\\"\\nc\"}\n");
}

#[test]
fn a_write_cut_anywhere_is_closed_as_a_whole_paste() {
    let whole = plan("codex", "a日b");
    for written in 1..=whole.bytes().len() {
        let (rest, kept) = whole.cut(written);
        let received = [&whole.bytes()[..written], &rest].concat();
        assert!(str::from_utf8(&received).is_ok());
        assert_eq!(received, kept.as_ref().map_or(&b"\x1b[200~\x1b[201~"[..], Plan::bytes));
    }
}

#[test]
fn a_composer_is_compared_with_the_text() {
    let cases = [
        ("claude", "hello", "", "nothing"),
        ("claude", "hello", "hello", "Whole"),
        ("claude", "hello", "hel", "part"),
        ("claude", "hello", "hello\n", "newline"),
        ("claude", "hello", "hello ", "other"),
        ("claude", "hello", "hellox", "other"),
        ("claude", "hello", "xhello", "after x"),
        ("claude", "hello", " hello", "after  "),
        ("claude", "hello", "\nhello", "after \n"),
        ("claude", " hello", "  hello", "after  "),
        ("claude", "hello", "xhello\n", "other"),
        ("codex", "hello", " hello", "Whole"),
        ("claude", "a b", "a  b", "other"),
        ("claude", "a b", "ab", "other"),
        ("claude", "a b", "a\nb", "other"),
        ("claude", "a\nb", "a b", "other"),
        ("claude", "a \n\n  b", "a\n\n  b", "Whole"),
        ("claude", "a\n\n  b", "a\n  b", "other"),
        ("claude", "a\n  b", "a\nb", "other"),
        ("claude", "aaaaaaaa bbbbbbbbbbbb c", "aaaaaaaa\nbbbbbbbbbbbb c", "Whole"),
        ("claude", "aaaaaaaa bbbbbbbbbbbb c", "aaaaaaaa\nbbbbb", "other"),
        ("claude", "aaaaaaaa bbbbbbbbbbbb c", "aaaaaaaa\nbbbbbbbbbbbb", "part"),
        ("claude", "aaaaaaaaaaaaaaaaaaaa", "aaaaaaaaaaaaaaaaaaaa\n", "Whole"),
        ("claude", "aaaaaaaaaaaaaaaaaaaa", "k\naaaaaaaaaaaaaaaaaaaa\n", "after k "),
        ("claude", "日本語日本語日本語日本", "日本語日本語日本語日\n本", "Whole"),
        ("claude", "cafe\u{301}\tx", "café    x", "Whole"),
        ("codex", "cafe\u{301}", "cafe", "part"),
        ("codex", "cafe", "cafe\u{301}", "other"),
        ("aider", "a 👨‍👩‍👧 b", "a 👨\u{200d}\u{200d}\n👩‍👧 b", "Whole"),
        ("codex", "👨‍👩‍👧 a\nb", "👨\u{200d} a👧\nb", "Whole"),
        ("codex", "x ❤️", "x ❤️ ", "Whole"),
        ("codex", "x 🎉", "x 🎈", "other"),
        ("codex", "👨‍👩‍👧", "k👨‍👩‍👧", "after k"),
        ("bash", "a\tb", "a     b", "Whole"),
        ("bash", "a\tb", "ab", "other"),
        ("claude", "a\nb\nc", "[Pasted text #4 +2 lines]", "Placeholder"),
        ("claude", "a\nb\nc", "[Pasted text #4 +3 lines]", "other"),
        ("claude", "a\nb\nc", "[Pasted text #4]", "other"),
        ("claude", "a\nb\nc", "k[Pasted text #4 +2\nlines]", "after k"),
        ("claude", "a\nb\nc", "[Pasted text #4 +2 lines]k", "other"),
        ("codex", "é😀", "[Pasted Content 2 chars]\n", "Placeholder"),
        ("gemini", "é😀", "[Pasted Text: 3 chars]", "Placeholder"),
        ("opencode", "\na\nb", "[Pasted ~2 lines] ", "Placeholder"),
    ];
    for (profile, text, shown, expected) in cases {
        let holds = name(plan(profile, text).compare(&composer(shown, 20)));
        assert_eq!(holds, expected, "{profile}: {text:?} shown as {shown:?}");
    }
}

#[test]
fn a_tail_counts_only_when_clipped_and_long_enough() {
    let plan = plan("codex", &format!("{}the very end of the text", "start ".repeat(30_000)));
    let clipped = |text| name(plan.compare(&Composer { clipped: true, ..composer(text, 12) }));
    assert_eq!(clipped("the very end\nof the text"), "Tail");
    assert_eq!(clipped("text"), "other");
    assert_eq!(clipped("THE very end\nof the text"), "other");
    assert_eq!(name(plan.compare(&composer("the very end\nof the text", 12))), "other");
}

#[test]
fn after_a_persons_text_exactly_ours_is_erased() {
    let backspaces = |profile, text, shown| {
        let (plan, composer) = (plan(profile, text), composer(shown, 80));
        let keys = plan.erase(&composer, &plan.compare(&composer));
        assert!(keys.iter().all(|key| *key == Key::Backspace));
        keys.len()
    };
    assert_eq!(backspaces("codex", "e\u{301}\t👨‍👩‍👧", "ke\u{301} 👨‍👩‍👧"), 3);
    assert_eq!(backspaces("claude", "e\u{301}\tx", "ké    x"), 6);
    assert_eq!(backspaces("gemini", "e\u{301}\tx", "ke\u{301}    x"), 4);
    assert_eq!(backspaces("opencode", "a\nb\nc", "k[Pasted ~3 lines] "), 2);
}

#[test]
fn a_collapsed_paste_is_erased_in_a_few_keys() {
    let (plan, composer) = (plan("codex", &"x".repeat(200_000)), composer("[Pasted Content 200000 chars]", 80));
    assert!((1..10).contains(&plan.erase(&composer, &Holds::Text(Proof::Placeholder)).len()));
}

#[test]
fn only_a_new_echo_counts() {
    let echoed = |text, before: &str, now: &str| {
        let [before, now] = [before, now].map(|rows| {
            let mut reading = Reading::default();
            reading.trail.transcript = rows.split('|').map(String::from).collect();
            reading
        });
        plan("codex", text).echoed(&before, &now)
    };
    let mut taken = Reading::default();
    taken.trail.lines_taken = 1;
    assert!(plan("bash", "go").echoed(&Reading::default(), &taken));
    assert!(echoed("go", "hi", "hi|› go"));
    assert!(echoed("a long line that had to wrap", "x", "x|› a long line that"));
    assert!(!echoed("a+b", "x", "x|› a-b"));
    assert!(!echoed("go", "› go|• ok", "› go|• ok|  more"));
    assert!(echoed("go", "› go|• ok", "› go|• ok|› go"));
    assert!(echoed("go", "› go|• ok|› go|• ok", "• ok|› go|• ok|› go"), "scrolled");
    assert!(!echoed("go", "x|› go|• ok", "› go|• ok|• more"), "scrolled");
    assert!(!echoed("1", "• tick 0", "• tick 0|  tick 1"));
    assert!(echoed("go", "• tick", "• tick|Queued:|  ↳ go"));
    assert!(echoed("a long line that had to wrap", "x", "x|› a long line that|  had to wrap"));
    assert!(
        echoed("a tall text that ends in a word", "x", "  text that ends in a|  word|• ok"),
        "its start is out of sight"
    );
    assert!(!echoed("a tall text that ends in a word", "x", "x|  a|  word"));
    assert!(!echoed("Do not run cargo test --workspace just yet", "x", "x|  $ cargo test --workspace|Allow?"));
    assert!(!echoed(
        "a long line that had to wrap",
        "› a long line that had to wrap",
        "› a long line that|  had to wrap"
    ));
}

/// Wraps at words, as the agents do.
fn wrap(text: &str, width: usize) -> String {
    let mut rows = Vec::new();
    for line in text.split('\n') {
        rows.push(String::new());
        for word in line.split_inclusive(' ') {
            if rows.last().unwrap().len() + word.trim_end().len() > width {
                rows.push(String::new());
            }
            rows.last_mut().unwrap().push_str(word);
        }
    }
    rows.iter().map(|row| row.trim_end()).collect::<Vec<_>>().join("\n")
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn wrapped_text_is_proven_and_foreign_text_never_is(
        text in "([a-c]{1,9}( |  |\n|\n\n| \n ) ?){0,12}[a-c]{1,9}",
        theirs in "[ak]{1,3}[ \n]?",
        width in 13..40_u16,
    ) {
        let plan = plan("claude", &text);
        let holds = |text: &str| name(plan.compare(&composer(&wrap(text, width.into()), width)));
        prop_assert_eq!(holds(&text), "Whole");
        prop_assert!(holds(&(theirs.clone() + &text)).starts_with("after"));
        prop_assert_ne!(holds(&(text.clone() + &theirs)), "Whole");
    }

    #[test]
    fn no_text_panics(text in "[a \n\t日\u{301}\u{200d}👧❤\u{fe0f}]{1,9}a?", shown in "[a \n日\u{301}\u{200d}👧❤\u{fe0f}]{0,9}", width in 0..6_u16) {
        let Ok(plan) = plan_on("codex", &text, &pasting()) else { return Ok(()) };
        let composer = composer(&shown, width);
        let holds = plan.compare(&composer);
        prop_assert_eq!(holds == Holds::Nothing, shown.is_empty());
        prop_assert_eq!(plan.erase(&composer, &holds).is_empty() && !matches!(holds, Holds::After(_)), shown.is_empty());
    }
}

#[test]
fn a_terminals_limits_do_not_bind_a_headless_program() {
    let profile = Profile::from_toml("version = 1\ntext = { max_bytes = 3, drops_tab = true }").unwrap();
    let is_taken = |text, headless| Prompt::new(text, false, 9).unwrap().check(&profile, headless).is_ok();
    assert_eq!(["ab", "abc", "abcd", "a\tb"].map(|text| is_taken(text, false)), [true, true, false, false]);
    assert!(is_taken("abcd", true) && is_taken("a\tb", true));
}

#[test]
fn a_text_that_could_never_be_proven_is_refused() {
    let is_refused = |profile, text: &str, rows| {
        let terminal = Terminal { size: ptyfence::Size::new(20, rows), ..pasting() };
        matches!(plan_on(profile, text, &terminal), Err(Error::Unprovable { .. }))
    };
    assert!(is_refused("fish", "a\nb\nc", 3) && !is_refused("fish", "a\nb", 3));
    assert!(is_refused("fish", " a", 3) && !is_refused("bash", " a", 3));
    assert!(is_refused("bash", "\u{200b}a", 3) && !is_refused("codex", "\u{200b}a", 3));
    assert!(is_refused("bash", "0123456789", 1) && !is_refused("bash", "012345678", 1));
    assert!(!is_refused("line", "0123456789", 1));
}

#[test]
fn a_composer_that_rests_on_keys_may_be_ahead_of_the_screen() {
    use ptyfence::profile::TextSource::*;
    let is_ahead = |source| Composer { source, ..composer("a", 0) }.may_be_ahead_of_the_screen();
    assert_eq!([Screen, ScreenAndKeys, KeysOnly].map(is_ahead), [false, true, true]);
}

#[test]
fn without_clearing_keys_a_composer_is_emptied_key_by_key() {
    let (line, text) = (Profile::builtin("line").unwrap(), plan("line", "ab"));
    let erase = |shown| text.erase(&composer(shown, 0), &text.compare(&composer(shown, 0)));
    assert!(erase("ab") == [Key::Backspace; 2] && erase("ab\n") == [Key::Backspace; 3]);
    let moved = Composer { caret: ptyfence::profile::Caret::LineStart, ..composer("a", 0) };
    assert!(line.clear(&moved) == [Key::Delete, Key::Backspace]);
}

#[test]
fn clearing_keys_are_pressed_for_each_row_that_a_text_may_take() {
    let plan = plan("zsh", &"a".repeat(45));
    let keys = |clipped| plan.erase(&Composer { clipped, ..composer("a\na", 20) }, &Holds::Text(Proof::Tail)).len();
    assert_eq!((keys(false), keys(true)), (2 + 2 * 2, 2 + 2 * 6));
    assert!(self::plan("bash", "a").erase(&composer("a", 0), &Holds::Part) == [Key::Ctrl('e'), Key::Ctrl('u')]);
    assert_eq!(self::plan("bash", "e\u{301}xy").erase(&composer("k", 0), &Holds::After("k".into())).len(), 3);
}

#[test]
fn only_a_cluster_of_disputed_width_may_be_drawn_otherwise() {
    let marks = |count| format!("e{}", "\u{301}".repeat(count));
    let cases = [
        ("a\u{200b}b", "ab", "Whole"),
        ("a\u{200b} b", "a b", "Whole"),
        ("a❤️b", "ab", "other"),
        ("❤️b", "kb", "other"),
        ("🎉", "🎉 ", "other"),
        ("❤️x", "❤️  x", "Whole"),
        ("❤️x", "❤️   x", "other"),
        ("❤️x", "❤️kx", "Whole"),
        ("❤️ ", "k❤️ ", "after k"),
        ("👨‍👩‍👧x", "👨‍👩‍👧kx", "other"),
        (&marks(4), &marks(3), "Whole"),
        (&marks(3), &marks(2), "part"),
        (&(marks(4) + "x"), &(marks(4) + "kx"), "other"),
    ];
    for (text, shown, expected) in cases {
        assert_eq!(name(plan("bash", text).compare(&composer(shown, 20))), expected, "{text:?} shown as {shown:?}");
    }
}

#[test]
fn a_row_breaks_only_where_it_may_have_been_full() {
    let (row, theirs) = ("a".repeat(16), "k".repeat(20));
    let holds = |text: &str, shown: &str| name(plan("claude", text).compare(&composer(shown, 20)));
    assert_eq!(holds(&format!("{row} b"), &format!("{row}\nb")), "Whole");
    assert_eq!(holds(&format!("{row} b"), &format!("{row}\n\nb")), "other");
    assert_eq!(holds(&format!("{row}\nb"), &format!("{row}\n\nb")), "other");
    assert_eq!(holds(&format!("a{}b", " ".repeat(21)), "a\n\nb"), "Whole");
    assert_eq!(holds("hello", &format!("{theirs}\nhello")), format!("after {theirs}"));
    assert_eq!(holds("a", "[Pasted text #4]\n"), "newline");
    let typed = plan_on("claude", "a", &Terminal::default()).unwrap();
    assert_eq!(name(typed.compare(&composer("[Pasted text #4]", 20))), "other");
}

#[test]
fn a_tail_needs_sixteen_characters_or_four_rows_unless_only_blanks_are_missing() {
    let holds = |text, shown, clipped| name(plan("bash", text).compare(&Composer { clipped, ..composer(shown, 0) }));
    let cases = [
        ("ab", "ab", "Tail"),
        ("x0123456789abcdef", "0123456789abcdef", "Tail"),
        ("x0123456789abcdef", "123456789abcdef", "other"),
        ("a\nb\nc\nd\ne", "b\nc\nd\ne", "Tail"),
        ("a\nb\nc\nd\ne", "c\nd\ne", "other"),
        ("   ab", " ab", "Tail"),
        ("\nab", " ab", "other"),
    ];
    for (text, shown, expected) in cases {
        assert_eq!(holds(text, shown, true), expected, "{text:?} shown as {shown:?}");
    }
    assert_eq!(holds("   ab", " ab", false), "other");
}

#[test]
fn a_refused_character_is_placed_behind_a_crlf() {
    assert_eq!(problem(plan_on("fish", "a\r\nb\tc", &pasting())), Some((4, TextProblem::Key)));
}

#[test]
fn only_a_command_that_the_menu_runs_takes_enter_in_place_of_the_submit_key() {
    let (profile, rebound) = (Profile::builtin("opencode").unwrap(), Key::Ctrl('s'));
    for (text, is_command, key) in
        [("/models", true, Key::Enter), ("/review x", true, rebound), ("/etc/a", false, rebound)]
    {
        let plan = Plan::typed(&Prompt::new(text, is_command, 100).unwrap(), &profile, &pasting()).unwrap();
        assert_eq!(plan.submit_key(rebound), key, "{text}");
    }
}
