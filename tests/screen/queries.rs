//! Each query gets one answer at most, and viewers never see it.

use ptyfence::{Status, WaitReason};

use crate::{feed, feed_in_pieces, screen, shown};

fn assert_answered(query: &str, answer: &str) {
    for piece in [1, 3, usize::MAX] {
        let effects = feed_in_pieces(&mut screen(100, 30, "\n"), format!("ab{query}cd").as_bytes(), piece);
        assert_eq!((shown(&effects.answers), shown(&effects.output)), (answer.into(), "abcd".into()), "{query:?}");
    }
}

#[test]
fn queries_are_answered_and_kept_from_viewers() {
    let version = format!("\x1bP>|ptyfence({})\x1b\\", env!("CARGO_PKG_VERSION"));
    for (query, answer) in [
        ("\x1b[6n", "\x1b[2;3R"),
        ("\x1b[?6n", "\x1b[?2;3R"),
        ("\x1b[5n", "\x1b[0n"),
        ("\x1b[c", "\x1b[?62;22c"),
        ("\x1bZ", "\x1b[?62;22c"),
        ("\x1b[>c", "\x1b[>1;10;0c"),
        ("\x1b[>0q", &version),
        ("\x1b[?2026$p", "\x1b[?2026;2$y"),
        ("\x1b[?25$p", "\x1b[?25;1$y"),
        ("\x1b[?2027$p", "\x1b[?2027;2$y"),
        ("\x1b[?2028$p", "\x1b[?2028;0$y"),
        ("\x1b[4$p", "\x1b[4;2$y"),
        ("\x1b[?u", "\x1b[?0u"),
        ("\x1b[14t", "\x1b[4;480;800t"),
        ("\x1b[16t", "\x1b[6;16;8t"),
        ("\x1b[18t", "\x1b[8;30;100t"),
        ("\x1b]10;?;?\x07", "\x1b]10;rgb:ffff/ffff/ffff\x07\x1b]11;rgb:0000/0000/0000\x07"),
        ("\x1b]12;?\x1b\\", "\x1b]12;rgb:ffff/ffff/ffff\x1b\\"),
        ("\x1b]4;67;?;232;?\x07", "\x1b]4;67;rgb:5f5f/8787/afaf\x07\x1b]4;232;rgb:0808/0808/0808\x07"),
        ("\x1b]7501;?\x07\x1b[c", "\x1b]7501;?\x1b\\\x1b[?62;22c"),
    ] {
        assert_answered(query, answer);
    }
}

#[test]
fn what_only_a_viewer_would_answer_is_dropped() {
    for query in [
        "\x1bP$qm\x1b\\",
        "\x1bP+q544e\x1b\\",
        "\x1b]52;c;?\x07",
        "\x1b]1337;ReportCellSize\x07",
        "\x1b_Gi=1,a=q;AAAA\x1b\\",
        "\x1b[=c",
        "\x1b[21t",
        "\x1b[?996n",
        "\x1b[?1;1S",
        "\x1b[?4m",
        "\x1b[?2048h",
        "\x05",
    ] {
        assert_answered(query, "");
    }
}

#[test]
fn leaving_a_query_out_does_not_make_another() {
    for (output, relayed) in [
        (&b"\x1b[\x1b[6n6n"[..], "6n"),
        (b"\xc2\x1b[6n\x9b6n", "\u{fffd}\u{fffd}6n"),
        (b"\xc2\x9b6n", "6n"),
        (b"\x1b]0;\xc2\x9b6n\x07", ""),
        (b"\x1b[6\nn", "\n"),
    ] {
        assert_eq!(shown(&feed(&mut screen(10, 3, ""), output).output), relayed);
    }
}

#[test]
fn other_output_reaches_viewers_as_it_is() {
    let output =
        "\x1b[1;31m日\r\n\x1b]0;why?\x07\x1b]8;;http://a/?b\x1b\\\x1b]52;c;YQ==\x07\x1bP0;1q#0~\x1b\\\x1b[>1u\x07";
    assert_eq!(shown(&feed_in_pieces(&mut screen(10, 3, ""), output.as_bytes(), 1).output), output);
}

#[test]
fn a_query_inside_an_update_is_answered_at_once() {
    let effects = feed(&mut screen(10, 3, ""), "\x1b[?2026h\x1b[>5uabc\x1b[6n\x1b[?u\x1b[?2026$p");
    assert_eq!(shown(&effects.answers), "\x1b[1;4R\x1b[?5u\x1b[?2026;1$y");
}

#[test]
fn a_prompt_after_the_last_query_is_noted() {
    let prompted = |output| feed(&mut screen(10, 3, ""), output).prompted_after_query;
    assert!(prompted("\x1b[6n\x1b[?2004h") && prompted("\x1b[6n\x1b]133;A\x07"));
    assert!(!prompted("\x1b[?2004h\x1b[6n") && !prompted("\x1b[6n\x1b[?2004l"));
}

#[test]
fn a_report_is_cleared_only_by_what_follows_it() {
    for (reports, is_cleared) in [(["blocked:id=a", "clear:id=a"], true), (["clear", "blocked"], false)] {
        let output = reports.map(|report| format!("\x1b]7501;state={report}\x07")).concat();
        assert_eq!(feed(&mut screen(10, 3, ""), output).has_cleared_report, is_cleared);
    }
}

#[test]
fn statuses_are_read_and_unfamiliar_ones_ignored() {
    let reports =
        ["idle", "working:app=x", "dreaming", "blocked:app=x:kind=permission:msg=YQ==", "blocked", "error", "done"];
    let output = reports.map(|report| format!("\x1b]7501;state={report}\x07")).concat();
    let blocked = [WaitReason::Permission, WaitReason::Question].map(Status::Blocked);
    let expected = [Status::Idle, Status::Working, blocked[0], blocked[1], Status::Failed, Status::Idle];
    assert_eq!(feed(&mut screen(10, 3, ""), output).statuses, expected);
}
