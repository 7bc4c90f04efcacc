//! When a line counts as taken, and what follows it.

use std::time::{Duration, SystemTime};

use ptyfence::profile::{Activity, FailureKind, Step};
use ptyfence::transport::Tty;
use ptyfence::{Key, Size, WaitReason};

use super::{RESPONDING, THINKING, UNKNOWN, at, ran};
use crate::scene::{CANONICAL, Scene};

#[test]
fn a_line_is_taken_when_the_program_leaves_it() {
    at("bash", "<on>$ ").types("a").write("\r").reads("a").show("\n<off>").reads(THINKING).has_taken(1);
    at("bash", "<on>$ ").write("\r").reads(UNKNOWN);
    at("bash", "<on>$ ").types("a").write("\r").show("\n").reads(UNKNOWN).has_taken(0);
    at("node", "> ").types("a").write("\r").show("\n").reads(THINKING).has_taken(1);
    at("node", "> ").types("a").write("\r").write("b").show("\n").has_taken(1).show("> ").reads(UNKNOWN);
    at("node", "> ").types("a").show("\n").has_taken(0);
    at("line", "<A>> <B>").show("a\n<C>out").reads(RESPONDING).has_taken(1);
    at("bash", "<on><A>$ <B>").show("<off><C>").has_taken(0);
}

#[test]
fn with_the_echo_off_the_answer_may_follow_on_the_same_row() {
    let mut scene = at("line", "<A>> <B>");
    scene.with(Tty { echo: Some(false), ..CANONICAL }).write("a\r").has_taken(0).show("ok").has_taken(1);
    at("line", "<A>> <B>").write("a\r").show("a").has_taken(0);
    at("node", "> ").write("a\r").show("a").has_taken(0);
}

#[test]
fn after_a_text_that_fills_its_row_the_answer_may_start_on_the_cursors_row() {
    let (full, filled) = ("a".repeat(18), |text: &str| {
        let mut scene = at("node", "> ");
        scene.write(text).show(&"a".repeat(18)).show(" \r").write("\r").has_taken(0);
        scene
    });
    filled(&full).show("out").has_taken(1).show("\n> ").replies("out");
    filled(&full).with(CANONICAL).after(0).has_taken(1);
    filled("\x1b[A").show("out").has_taken(1);
    filled(&(full.clone() + "bc")).show("bc").has_taken(0);
    at("node", "> ").types(&full).types("aa").write("\r").show("a").has_taken(0);
}

#[test]
fn lines_typed_ahead_are_each_counted_once() {
    let mut scene = at("bash", "<on>$ ");
    scene.write("a\rb\rc\rd\r").show("a\n<off>").has_taken(1).show("<on>$ b\n<off><on>$ c\n<off><on>$ ");
    scene.has_taken(3).reads(RESPONDING).show("d\n<off>").has_taken(4).show("<on>$ ").reads("").has_taken(4);
    ran("$ ", "cat").write("a\r").show("a\n<on>$ ").reads(RESPONDING).rest().reads("").has_taken(1);
    ran("", "cat").write("a\r").show("a\nb\nc\n<on>").rest().has_taken(1);
    ran("$ ", "cat").write("a\r\x03").show("^C\n<on>$ ").reads("").has_taken(1);
    at("node", "> ").write("\ra\rb\r").show("\n> ").show("a\n").has_taken(2).show("1\n> b\n> ").has_taken(3).reads("");
}

#[test]
fn a_reply_is_the_output_up_to_the_next_prompt() {
    let mut scene = at("bash", "<on>$ ");
    assert!(!scene.types("a").write("\r").show("\n<off>").reading.replied);
    assert!(scene.show("one\r").reads(RESPONDING).replies("one").reading.replied);
    scene.show("\ntwo<on>top\n$ ").reads("").replies("one\ntwo");
    assert!(at("node", "> ").write("\r").show("\n> ").replies("").reading.replied);
    ran("$ ", "vi").show("\x1b[?1049hfile").replies("");
    at("zsh", "% <on>").types("a").write("\r").show("<off>").reads(THINKING).show("\nout\n% <on>").replies("out");
    at("bash", "<on><A>$ <B>").write("\r").show("\n<off><C>a\n<C>b\n<on><A>$ <B>").replies("a\nb");
    at("bash", "<on><A>$ <B>").write("\r").show("<off>\nmore\n<C>b\n<on><A>$ <B>").replies("b");
    at("fish", "<on>me> ").write("\r").show("\n<off>out⏎\n<on>me> ").replies("out");
    ran("$ ", "a").show("<on>$ ").types("b").write("\x03").show("^C\n<off>").reads(UNKNOWN);
}

#[test]
fn a_reply_says_whether_its_start_has_left_the_history() {
    for (rows, is_cut) in [(20, false), (34, false), (35, true)] {
        let mut scene = ran("$ ", "a");
        scene.show(&"row\n".repeat(rows)).show("<on>$ ");
        let reply = scene.reader.reply(scene.screen.last_frame());
        assert_eq!((reply.truncated, reply.text.lines().count()), (is_cut, 35.min(rows + 1)));
    }
}

#[test]
fn a_mark_follows_its_text_through_a_resize() {
    let mut scene = at("bash", "<on><A>$ <B>");
    scene.types(&"a".repeat(25)).write("\r").show("\n<off><C>out\n<on><A>$ <B>").screen.resize(Size::new(40, 6));
    scene.after(0).reads("").replies("out");
}

#[test]
fn the_end_of_the_output_says_how_a_turn_ended() {
    let ended = |output: &str| {
        let mut scene = Scene::new(
            "line",
            "line.done = 'all done$'\nfailures.usage_limit = 'limit.*'\nfailures.reset = 'in (?<delay>\\d+m)'",
        );
        scene.show("<A>> <B>").write("\r").show("\n").show(output);
        scene
    };
    assert_eq!(ended("all done\n").reading.has_run_to_end, None);
    assert_eq!(ended("all\ndone\n<A>> <B>").reading.has_run_to_end, Some(true));
    assert_eq!(ended("all\n<A>> <B>").reading.has_run_to_end, Some(false));
    assert_eq!(ran("$ ", "a").show("<on>$ ").reading.has_run_to_end, None);
    let resets_in = |minutes| {
        Some(FailureKind::UsageLimit { resets_at: Some(SystemTime::UNIX_EPOCH + Duration::from_mins(minutes)) })
    };
    let kind = |scene: &mut Scene| scene.reading.failure.as_ref().map(|failure| failure.kind);
    let mut scene = ended("limit, back in 5m");
    assert_eq!(kind(scene.after(60_000)), resets_in(5));
    assert_eq!(kind(scene.show("\x08\x087m")), resets_in(8));
}

#[test]
fn a_question_is_a_dialog_until_someone_starts_to_answer() {
    let mut scene = at("aider", "<on>> ");
    scene.write("\r").show("\n<off>Create new file? (Y)es/(N)o [Yes]: ").reads(RESPONDING);
    scene.show("\n<on>Create new file? (Y)es/(N)o [Yes]: ");
    let dialog = scene.reading.dialog.clone().unwrap();
    assert_eq!(scene.reading.activity, Activity::Waiting(WaitReason::Permission));
    assert_eq!((&*dialog.question, dialog.labels().join("/")), ("Create new file?", "Yes/No".into()));
    assert!(dialog.choices[1].step == Some(Step::Choose(vec![Key::Char('n'), Key::Enter])));
    assert!(scene.types("y").reading.dialog.as_ref().unwrap().choices.iter().all(|choice| choice.step.is_none()));
    let keys = r"[[line.dialogs]]
        kind = 'question'
        pattern = '^(?<question>.+\?) (?<options>\(y\))(?<answer>.*)'
        option = '\((?<key>\w)\)'";
    Scene::new("line", keys).show("Go on? (y)").reads("[Waiting(Question)]");
}

#[test]
fn a_reply_is_read_after_a_tall_draft_has_scrolled_it_away() {
    at("bash", "<on>$ ").write("\r").show("\n<off>out<on>$ ").types(&"tall".repeat(40)).replies("out");
}

#[test]
fn a_prompt_that_is_worked_out_anew_at_enter_is_the_same_prompt() {
    let prompt = |count| {
        format!("\x1b]133;A;ptyfence-mark-\x1f;prompts={count};commands=1\x07$ \x1b]133;B;ptyfence-mark-\x1f\x07")
    };
    let mut scene = at("bash", &format!("<on>{}", prompt(1)));
    scene.types("ls").write("\r").show(&format!("\r{}ls", prompt(2)));
    assert_eq!((scene.reading.trail.prompt, scene.reading.trail.last_refused), (Some(1), None));
    scene.show(&format!("\n<off>error\n<on>{}", prompt(3)));
    assert_eq!((scene.reading.trail.prompt, scene.reading.trail.last_refused), (Some(2), Some(1)));
}
