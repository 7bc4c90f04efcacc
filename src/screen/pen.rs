//! Colours and attributes, and the SGR sequences that set them.

use super::scan::Csi;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Color {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub fg: Color,
    pub bg: Color,
    pub bold: bool,
    pub dim: bool,
    pub italic: bool,
    pub inverse: bool,
}

/// All that SGR sets, in one word: two colours of 26 bits, then the attributes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Pen(u64);

const COLOR: u64 = (1 << 26) - 1;
const INDEXED: u64 = 1 << 24;
const RGB: u64 = 2 << 24;
const FG_SHIFT: u32 = 0;
const BG_SHIFT: u32 = 26;
const BOLD: u64 = 1 << 52;
const DIM: u64 = 1 << 53;
const ITALIC: u64 = 1 << 54;
const INVERSE: u64 = 1 << 55;
const BLINK: u64 = 1 << 56;
const HIDDEN: u64 = 1 << 57;
const STRUCK: u64 = 1 << 58;
const OVERLINED: u64 = 1 << 59;
const UNDERLINE_SHIFT: u32 = 60;
const UNDERLINE: u64 = 7 << UNDERLINE_SHIFT;
const ATTRIBUTES: [(u64, u8); 8] =
    [(BOLD, 1), (DIM, 2), (ITALIC, 3), (BLINK, 5), (INVERSE, 7), (HIDDEN, 8), (STRUCK, 9), (OVERLINED, 53)];

impl Pen {
    pub const PLAIN: Pen = Pen(0);

    /// What erasing with this pen leaves: its background alone.
    pub fn eraser(self) -> Pen {
        Pen(self.0 & COLOR << BG_SHIFT)
    }

    pub fn style(self) -> Style {
        Style {
            fg: self.color(FG_SHIFT),
            bg: self.color(BG_SHIFT),
            bold: self.0 & BOLD != 0,
            dim: self.0 & DIM != 0,
            italic: self.0 & ITALIC != 0,
            inverse: self.0 & INVERSE != 0,
        }
    }

    fn color(self, shift: u32) -> Color {
        let bits = self.0 >> shift;
        match bits & (INDEXED | RGB) {
            INDEXED => Color::Indexed(bits as u8),
            RGB => Color::Rgb((bits >> 16) as u8, (bits >> 8) as u8, bits as u8),
            _ => Color::Default,
        }
    }

    fn set_color(&mut self, shift: u32, bits: u64) {
        self.0 = self.0 & !(COLOR << shift) | bits << shift;
    }

    fn set_underline(&mut self, shape: u16) {
        self.0 = self.0 & !UNDERLINE | u64::from(shape.min(5)) << UNDERLINE_SHIFT;
    }

    #[inline]
    pub fn apply(&mut self, sgr: &Csi) {
        let params = sgr.params();
        let mut next = 0;
        while let Some(&code) = params.get(next) {
            let parts = sgr.parts_after(next);
            next += 1 + parts.len();
            match code {
                0 => *self = Pen::PLAIN,
                1 => self.0 |= BOLD,
                2 => self.0 |= DIM,
                3 => self.0 |= ITALIC,
                4 => self.set_underline(parts.first().copied().unwrap_or(1)),
                5 | 6 => self.0 |= BLINK,
                7 => self.0 |= INVERSE,
                8 => self.0 |= HIDDEN,
                9 => self.0 |= STRUCK,
                21 => self.set_underline(2),
                22 => self.0 &= !(BOLD | DIM),
                23 => self.0 &= !ITALIC,
                24 => self.0 &= !UNDERLINE,
                25 => self.0 &= !BLINK,
                27 => self.0 &= !INVERSE,
                28 => self.0 &= !HIDDEN,
                29 => self.0 &= !STRUCK,
                30..=37 => self.set_color(FG_SHIFT, INDEXED | u64::from(code - 30)),
                39 => self.set_color(FG_SHIFT, 0),
                40..=47 => self.set_color(BG_SHIFT, INDEXED | u64::from(code - 40)),
                49 => self.set_color(BG_SHIFT, 0),
                53 => self.0 |= OVERLINED,
                55 => self.0 &= !OVERLINED,
                90..=97 => self.set_color(FG_SHIFT, INDEXED | u64::from(code - 82)),
                100..=107 => self.set_color(BG_SHIFT, INDEXED | u64::from(code - 92)),
                38 | 48 | 58 => {
                    let mut spec = parts;
                    if spec.is_empty() {
                        let rest = &params[next..];
                        spec = &rest[..rest.len().min(if rest.first() == Some(&2) { 4 } else { 2 })];
                        next += spec.len();
                    }
                    match (code, extended_color(spec)) {
                        (38, Some(bits)) => self.set_color(FG_SHIFT, bits),
                        (48, Some(bits)) => self.set_color(BG_SHIFT, bits),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// The sequence that sets this pen, whatever the last one was.
    pub fn sgr(self) -> String {
        let mut sgr = String::from("\x1b[0");
        sgr.extend(ATTRIBUTES.iter().filter(|(bit, _)| self.0 & bit != 0).map(|(_, code)| format!(";{code}")));
        match (self.0 & UNDERLINE) >> UNDERLINE_SHIFT {
            0 => {}
            1 => sgr += ";4",
            shape => sgr += &format!(";4:{shape}"),
        }
        for (shift, base) in [(FG_SHIFT, 30), (BG_SHIFT, 40)] {
            sgr += &match self.color(shift) {
                Color::Default => continue,
                Color::Indexed(index @ 0..8) => format!(";{}", base + index),
                Color::Indexed(index @ 8..16) => format!(";{}", base + 52 + index),
                Color::Indexed(index) => format!(";{};5;{index}", base + 8),
                Color::Rgb(r, g, b) => format!(";{};2;{r};{g};{b}", base + 8),
            };
        }
        sgr + "m"
    }
}

fn extended_color(spec: &[u16]) -> Option<u64> {
    let byte = |value: u16| u8::try_from(value).ok().map(u64::from);
    match *spec {
        [5, index, ..] => Some(INDEXED | byte(index)?),
        [2, r, g, b] | [2, _, r, g, b, ..] => Some(RGB | byte(r)? << 16 | byte(g)? << 8 | byte(b)?),
        _ => None,
    }
}
