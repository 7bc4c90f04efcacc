//! The modes that a program sets and resets.

use std::time::Instant;

use super::MarkKind;
use super::effects::{Effects, Relay};
use super::scan::Csi;
use super::terminal::{Page, Terminal};

/// The terminal modes that decide how input is encoded or a screen is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modes {
    pub bracketed_paste: bool,
    pub alternate_screen: bool,
    pub application_cursor: bool,
    pub cursor_visible: bool,
    /// The kitty keyboard flags in force.
    pub kitty_keyboard: u8,
    /// Mode 2027: width is counted by grapheme cluster, not by code point.
    pub grapheme_clusters: bool,
}

/// The modes that are only on or off, by their prefix and number. A mode's index is its bit in `Switches`.
pub(super) const SWITCHES: [(&str, u16); 20] = [
    ("", 4),
    ("", 20),
    ("?", 1),
    ("?", 6),
    ("?", 7),
    ("?", 25),
    ("?", 66),
    ("?", 2004),
    ("?", 9),
    ("?", 1000),
    ("?", 1002),
    ("?", 1003),
    ("?", 1005),
    ("?", 1006),
    ("?", 1015),
    ("?", 1016),
    ("?", 12),
    ("?", 1004),
    ("?", 1007),
    ("?", 2027),
];

/// Viewers never see these modes turned on. Under the first two each would send notifications of its own, which would
/// count as keys. Under ConPTY's 9001 a viewer would send every press and release in a code that only ConPTY reads.
const WITHHELD: [u16; 3] = [2031, 2048, 9001];
const MAX_SAVED_FLAGS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Switches(u32);

impl Switches {
    pub const INSERT: u32 = 1 << 0;
    pub const NEWLINE: u32 = 1 << 1;
    const APPLICATION_CURSOR: u32 = 1 << 2;
    pub const ORIGIN: u32 = 1 << 3;
    pub const AUTOWRAP: u32 = 1 << 4;
    const CURSOR_VISIBLE: u32 = 1 << 5;
    pub const KEYPAD: u32 = 1 << 6;
    const PASTE: u32 = 1 << 7;
    /// In each of these groups, one at most is on.
    const MOUSE_EVENTS: u32 = 0xf << 8;
    const MOUSE_ENCODINGS: u32 = 0xf << 12;
    pub const CLUSTERS: u32 = 1 << 19;

    fn bit(private: bool, number: u16) -> Option<u32> {
        SWITCHES.iter().position(|mode| mode.1 == number && mode.0.is_empty() != private).map(|index| 1 << index)
    }

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    pub fn set(&mut self, bit: u32, on: bool) {
        if bit & Self::MOUSE_EVENTS != 0 {
            self.0 &= !Self::MOUSE_EVENTS;
        } else if on && bit & Self::MOUSE_ENCODINGS != 0 {
            self.0 &= !Self::MOUSE_ENCODINGS;
        }
        self.0 = if on { self.0 | bit } else { self.0 & !bit };
    }
}

impl Default for Switches {
    fn default() -> Self {
        Self(Self::AUTOWRAP | Self::CURSOR_VISIBLE)
    }
}

/// The kitty keyboard flags, and the stack of those that they replaced.
#[derive(Default)]
pub(super) struct Keyboard {
    pub flags: u8,
    pub saved: Vec<u8>,
}

impl Keyboard {
    pub fn apply(&mut self, csi: &Csi) {
        let flags = (csi.param(0) & 0x1f) as u8;
        match (csi.prefix, csi.param(1)) {
            (b'>', _) => {
                if self.saved.len() == MAX_SAVED_FLAGS {
                    self.saved.remove(0);
                }
                self.saved.push(std::mem::replace(&mut self.flags, flags));
            }
            (b'<', _) => {
                (0..csi.count(0).min(MAX_SAVED_FLAGS + 1)).for_each(|_| self.flags = self.saved.pop().unwrap_or(0))
            }
            (_, 2) => self.flags |= flags,
            (_, 3) => self.flags &= !flags,
            _ => self.flags = flags,
        }
    }
}

impl Terminal {
    pub fn modes(&self) -> Modes {
        Modes {
            bracketed_paste: self.switches.has(Switches::PASTE),
            alternate_screen: self.hidden_main.is_some(),
            application_cursor: self.switches.has(Switches::APPLICATION_CURSOR),
            cursor_visible: self.switches.has(Switches::CURSOR_VISIBLE),
            kitty_keyboard: self.page.keyboard.flags,
            grapheme_clusters: self.switches.has(Switches::CLUSTERS),
        }
    }

    /// `None` for a mode that is not supported.
    pub fn is_set(&self, private: bool, number: u16) -> Option<bool> {
        match (private, number) {
            (true, 47 | 1047 | 1049) => Some(self.hidden_main.is_some()),
            (true, 2027) if self.ignores_cluster_mode => None,
            (true, 2026) => Some(self.update_opened.is_some()),
            _ => Switches::bit(private, number).map(|bit| self.switches.has(bit)),
        }
    }

    pub fn set_modes(&mut self, csi: &Csi, now: Instant, effects: &mut Effects) -> Relay {
        let (private, on) = (csi.prefix == b'?', csi.action == b'h');
        let ignored = self.ignores_cluster_mode.then_some(2027);
        let applied = csi.params().iter().filter(|&&number| !(private && on && Some(number) == ignored));
        for &number in applied.clone() {
            if let Some(bit) = Switches::bit(private, number) {
                self.switches.set(bit, on);
            }
            match (private, number, on) {
                (true, 6, _) => self.move_to(0, 0),
                (true, 47 | 1047 | 1049, _) => self.switch_screen(on, number == 1049),
                (true, 1048, true) => self.save_cursor(),
                (true, 1048, false) => self.restore_cursor(),
                (true, 2004, true) => {
                    self.mark(MarkKind::PasteOn);
                    self.note_prompt(effects);
                }
                (true, 2004, false) => self.mark(MarkKind::PasteOff),
                (true, 2026, true) => self.update_opened = self.update_opened.or(Some(now)),
                (true, 2026, false) => {
                    let opened = self.update_opened.take().unwrap_or(now);
                    self.late_text.iter_mut().for_each(|late| late.update_closed(opened, now));
                }
                _ => {}
            }
        }
        let relayed = applied.filter(|number| !(private && on && WITHHELD.contains(number)));
        if relayed.clone().count() == csi.params().len() {
            return Relay::Same;
        }
        Relay::Instead(relayed.map(|number| format!("\x1b[?{number}h")).collect())
    }

    fn switch_screen(&mut self, alternate: bool, with_cursor: bool) {
        self.cursor.col = self.col();
        if alternate && self.hidden_main.is_none() {
            if with_cursor {
                self.save_cursor();
            }
            // The alternate screen's rows are allocated as they are written, so that switching screens is cheap.
            self.hidden_main = Some(std::mem::replace(&mut self.page, Page::new(0, self.rows)));
            self.erase_lines(0..self.rows);
        } else if !alternate && let Some(main) = self.hidden_main.take() {
            self.page = main;
            if with_cursor {
                self.restore_cursor();
            }
        }
    }

    pub fn soft_reset(&mut self) {
        let off =
            Switches::INSERT | Switches::APPLICATION_CURSOR | Switches::ORIGIN | Switches::KEYPAD | Switches::CLUSTERS;
        self.switches.0 = self.switches.0 & !off | Switches::default().0;
        self.region = 0..self.rows;
        self.page.saved = Default::default();
        (self.cursor.pen, self.cursor.line_drawing, self.shifted) = Default::default();
    }
}
