//! A composer that is drawn by grapheme cluster, as opencode draws its own under mode 2027.

use std::time::{Instant, SystemTime};

use fastrand::Rng;
use ptyfence::profile::{Caret, Composer, Holds, Plan, Prompt, Terminal, Timestamp};
use ptyfence::screen::Effects;
use ptyfence::{Profile, Proof};

use crate::boxed::{draw, opencode, reader};

const HINDI: &str = "हिन्दी में लिखो";
/// Texts, and the cells that opencode 1.19.5 gives them.
const TEXTS: [(&str, usize); 8] = [
    (HINDI, 8),
    ("लिखो हिन्दी", 6),
    ("प्रश्न", 3),
    ("தமிழில் எழுது", 8),
    ("ok ❤\u{fe0f}", 5),
    ("ok 🇯🇵", 5),
    ("ok 1\u{fe0f}\u{20e3}", 5),
    ("👍🏽 👨‍👩‍👧 fin", 9),
];

/// Draws `shown` with the caret `cells` after its start, in pieces that `seed` chooses, and compares it with `text`.
fn holds(text: &str, mode: char, shown: &str, cells: usize, seed: u64) -> Holds {
    let (mut screen, mut rng, now) = (draw(&opencode("@", "tab agents")), Rng::with_seed(seed), Instant::now());
    let output = format!("\x1b[?2027{mode}{shown}\x1b[{}G", 6 + cells);
    let mut rest = output.as_bytes();
    while let Some(piece) = rest.split_off(..rng.usize(1..8).min(rest.len())).filter(|piece| !piece.is_empty()) {
        screen.feed(piece, now, &mut Effects::default());
    }
    let terminal = Terminal { modes: screen.modes(), ..Terminal::default() };
    let at = Timestamp { at: now, wall: SystemTime::UNIX_EPOCH };
    let composer = reader("opencode").read(screen.last_frame(), &terminal.tty, at).composer.unwrap();
    let plan = Plan::new(&Prompt::new(text, false, 999).unwrap(), &Profile::builtin("opencode").unwrap(), &terminal);
    if composer.caret == Caret::End { plan.unwrap().compare(&composer) } else { Holds::Other }
}

#[test]
fn a_text_drawn_by_cluster_is_proven_whole() {
    for (text, cells) in TEXTS {
        for seed in 0..4 {
            assert!(matches!(holds(text, 'h', text, cells, seed), Holds::Text(Proof::Whole)), "{text}, seed {seed}");
        }
    }
    assert!(matches!(holds(HINDI, 'l', HINDI, 8, 0), Holds::Other), "the caret is inside the text");
}

#[test]
fn a_different_text_is_not_proven() {
    for (text, shown, cells) in [
        (HINDI, "हिन्द में लिखो", 8),
        (HINDI, "हिन में लिखो", 7),
        (HINDI, "हिन्दी में लिख", 8),
        (HINDI, "हिन्दू में लिखो", 8),
        (HINDI, "हिन्दी  में लिखो", 9),
        (HINDI, "हिन्दीमें लिखो", 7),
        (HINDI, HINDI, 9),
        ("लिखो हिन्दी", "लिखो हिन्", 5),
        ("लिखो हिन्दी", "लिखो हिन्दी", 7),
        ("ok 🇯🇵", "ok 🇯🇲", 5),
    ] {
        assert!(!matches!(holds(text, 'h', shown, cells, 0), Holds::Text(_)), "{shown} passes for {text}");
    }
}

#[test]
fn a_syllable_may_be_wrapped_between_its_letters() {
    let prompt = Prompt::new("हिन्दी", false, 99).unwrap();
    let plan = Plan::new(&prompt, &Profile::builtin("aider").unwrap(), &Terminal::default()).unwrap();
    let composer = Composer { text: "हिन्\nदी".into(), width: 3, ..Composer::default() };
    assert!(matches!(plan.compare(&composer), Holds::Text(Proof::Whole)));
}
