//! The cases in which the checker lets a fault pass, and how often each may apply.
//!
//! The table in `docs/proof.md` says what each means. Its caps are read from there, so that no excuse goes unlisted.

use std::collections::BTreeMap;
use std::fmt;

const MANUAL: &str = include_str!("../../docs/proof.md");
/// The caps count schedules out of this many.
const CAP_BASE: f64 = 100_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    LastWindow,
    UnseenReader,
    KeyInLastWindow,
    FearedReader,
    KeyForADialog,
    KeySpellsText,
    OutsideDraft,
    UndrawnDraft,
    HiddenDraft,
    HiddenMerge,
    HiddenErasure,
    HiddenCommand,
    HiddenSelection,
    EmptyPaste,
    ErasureUnread,
    ClearBehindEnter,
    KeyInLine,
    ReportInLine,
    Flood,
    OpenInFile,
    StoppedWithoutAFrame,
    TurnEndDuringACall,
    ExitAfterAnswer,
    SteeredTurn,
    SpoiltPipe,
    RestoredPrompt,
}

impl Excuse {
    /// The last cell of its row in the manual. An excuse with no row may never apply.
    fn cap(self) -> f64 {
        let row = MANUAL.lines().find(|row| row.starts_with(&format!("| `{self:?}` |")));
        let cell = row.and_then(|row| row.rsplit('|').nth(1));
        cell.map_or(0.0, |cell| cell.trim().replace(',', "").parse().expect("a cap is a number"))
    }

    /// How many of `schedules` it may save: its share, and three standard deviations for the luck of the draw.
    fn allowance(self, schedules: u64) -> u64 {
        let share = self.cap() * schedules as f64 / CAP_BASE;
        (share + 3.0 * share.sqrt()).ceil() as u64
    }
}

/// How many schedules each excuse has saved.
#[derive(Default)]
pub struct Excused {
    schedules: u64,
    /// With the first seed of those, to replay.
    saved: BTreeMap<Excuse, (u64, u64)>,
}

impl Excused {
    /// The schedule of `seed` has passed, thanks to `excuses`.
    pub fn add(&mut self, seed: u64, excuses: impl IntoIterator<Item = Excuse>) {
        self.schedules += 1;
        excuses.into_iter().for_each(|excuse| self.saved.entry(excuse).or_insert((0, seed)).0 += 1);
    }

    pub fn over_their_caps(&self) -> Vec<Excuse> {
        let over = self.saved.iter().filter(|(excuse, (count, _))| *count > excuse.allowance(self.schedules));
        over.map(|(excuse, _)| *excuse).collect()
    }
}

impl fmt::Display for Excused {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.saved.iter().try_for_each(|(excuse, (count, seed))| {
            let allowance = excuse.allowance(self.schedules);
            writeln!(out, "{excuse:?} saved {count} schedules of the {allowance} that it may, first seed {seed}")
        })
    }
}

#[test]
fn an_excuse_that_applies_a_tenth_more_often_than_its_cap_fails_a_long_run() {
    for (factor, over) in [(1.0, &[][..]), (1.1, &[Excuse::LastWindow])] {
        let (mut excused, saved) = (Excused::default(), (Excuse::LastWindow.cap() * 10.0 * factor) as u64);
        (0..1_000_000).for_each(|seed| excused.add(seed, (seed < saved).then_some(Excuse::LastWindow)));
        assert_eq!(excused.over_their_caps(), over);
    }
}
