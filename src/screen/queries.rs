//! Answers to the program's queries. No query reaches a viewer, answered or not, since each viewer would reply.

use super::effects::{Effects, Relay};
use super::scan::Csi;
use super::terminal::Terminal;

/// A VT220 with colour.
pub(super) const DEVICE_ATTRIBUTES: &str = "\x1b[?62;22c";
const VERSION: &str = concat!("\x1bP>|", env!("CARGO_PKG_NAME"), "(", env!("CARGO_PKG_VERSION"), ")\x1b\\");
const CELL_WIDTH: usize = 8;
const CELL_HEIGHT: usize = 16;
const FOREGROUND: u32 = 0xffffff;
const BACKGROUND: u32 = 0x000000;
/// xterm's default palette.
const BASE_COLORS: [u32; 16] = [
    0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f, 0xff0000, 0x00ff00,
    0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
];

impl Terminal {
    /// Handles a control sequence that changes no state here:
    /// answers a known query, drops any other query, and relays the rest.
    pub fn query(&self, csi: &Csi, effects: &mut Effects) -> Relay {
        let (rows, cols, private) = (self.rows, self.cols, csi.prefix == b'?');
        let marker = if private { "?" } else { "" };
        let answer = match (csi.prefix, csi.intermediate, csi.action, csi.param(0)) {
            (0, 0, b'n', 5) => "\x1b[0n".into(),
            (0 | b'?', 0, b'n', 6) => {
                let row = self.cursor.row.saturating_sub(self.addressable().start);
                format!("\x1b[{marker}{};{}R", row + 1, self.col() + 1)
            }
            (0, 0, b'c', 0) => DEVICE_ATTRIBUTES.into(),
            (b'>', 0, b'c', 0) => "\x1b[>1;10;0c".into(),
            (b'>', 0, b'q', 0) => VERSION.into(),
            (b'?', 0, b'u', _) => format!("\x1b[?{}u", self.page.keyboard.flags),
            (0 | b'?', b'$', b'p', mode) => {
                let state = self.is_set(private, mode).map_or(0, |on| if on { 1 } else { 2 });
                format!("\x1b[{marker}{mode};{state}$y")
            }
            (0, 0, b't', 14) => format!("\x1b[4;{};{}t", rows * CELL_HEIGHT, cols * CELL_WIDTH),
            (0, 0, b't', 16) => format!("\x1b[6;{CELL_HEIGHT};{CELL_WIDTH}t"),
            (0, 0, b't', 18) => format!("\x1b[8;{rows};{cols}t"),
            _ if asks_something_else(csi) => return Relay::Nothing,
            _ => return Relay::Same,
        };
        effects.answer(&answer);
        Relay::Nothing
    }
}

/// The other requests in xterm's list of control sequences, and its window operations.
fn asks_something_else(csi: &Csi) -> bool {
    matches!(
        (csi.prefix, csi.intermediate, csi.action),
        (_, 0, b'c' | b'n' | b't' | b'x')
            | (b'>', 0, b'q')
            | (b'?', 0, b'S' | b'g' | b'm')
            | (_, b'$', b'p' | b'u' | b'w')
            | (_, b'#', b'R' | b'|')
            | (_, b'\'', b'w' | b'|')
            | (_, b'"', b'v')
            | (_, b'&', b'u')
            | (_, b'*', b'y')
    )
}

/// Answers each `?` of an OSC 4, 10, 11 or 12.
pub(super) fn answer_colors(command: u16, arguments: &str, terminator: &str, effects: &mut Effects) {
    let mut answer = |name: String, color: u32| {
        let [_, r, g, b] = color.to_be_bytes().map(|part| u16::from(part) * 0x101);
        effects.answer(&format!("\x1b]{name};rgb:{r:04x}/{g:04x}/{b:04x}{terminator}"));
    };
    let mut arguments = arguments.split(';');
    if command == 4 {
        while let (Some(index), Some(value)) = (arguments.next(), arguments.next()) {
            if let (Ok(index), "?") = (index.parse(), value) {
                answer(format!("4;{index}"), palette(index));
            }
        }
    } else {
        for (command, _) in (command..=12).zip(arguments).filter(|(_, value)| *value == "?") {
            answer(command.to_string(), if command == 11 { BACKGROUND } else { FOREGROUND });
        }
    }
}

fn palette(index: u8) -> u32 {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * u32::from(step) };
    match index {
        0..16 => BASE_COLORS[usize::from(index)],
        16..232 => level((index - 16) / 36) << 16 | level((index - 16) / 6 % 6) << 8 | level((index - 16) % 6),
        232.. => (8 + 10 * u32::from(index - 232)) * 0x010101,
    }
}
