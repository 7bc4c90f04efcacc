//! How the turn in one frame is compared with that in another.

use ptyfence::profile::{ShownTurn, Stage};

fn turn(reply: &str) -> ShownTurn {
    ShownTurn { reply: reply.into(), ..ShownTurn::default() }
}

#[test]
fn the_end_of_a_reply_is_found_after_scrolling_but_not_by_chance() {
    let cases = [
        ("", "new", None),
        ("old", "", None),
        ("old", "oldnew", Some(3)),
        ("old", "ld", Some(2)),
        ("old", "xoldnew", None),
        ("abcdefghijkl", "xxabcdefghijklnew", Some(14)),
        ("xxabcdefghijkl", "abcdefghijklnew", Some(12)),
        ("xxabcdefghijk", "abcdefghijknew", None),
    ];
    for (reply, later, end) in cases {
        assert_eq!(turn(reply).end_in(later), end, "{reply} in {later}");
    }
}

#[test]
fn a_reply_grows_only_if_more_follows_its_end() {
    for (reply, later, grows) in
        [("", "a", true), ("", "", false), ("a", "ab", true), ("a", "a", false), ("a", "bc", false)]
    {
        assert_eq!(turn(reply).grows_into(&turn(later)), grows, "{reply} into {later}");
    }
}

#[test]
fn a_turn_that_was_cut_short_is_closed_too() {
    let stages = [Stage::Absent, Stage::Unclosed, Stage::Closed, Stage::CutShort];
    assert_eq!(stages.map(|stage| ShownTurn { stage, ..turn("") }.is_closed()), [false, false, true, true]);
}
