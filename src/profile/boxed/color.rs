//! Classifies colours in ways that hold in any theme.

use crate::screen::{Color, Style};

const BASIC: [[u8; 3]; 16] = [
    [0, 0, 0],
    [205, 0, 0],
    [0, 205, 0],
    [205, 205, 0],
    [0, 0, 238],
    [205, 0, 205],
    [0, 205, 205],
    [229, 229, 229],
    [127, 127, 127],
    [255, 0, 0],
    [0, 255, 0],
    [255, 255, 0],
    [92, 92, 255],
    [255, 0, 255],
    [0, 255, 255],
    [255, 255, 255],
];

/// The colour as xterm shows it. `None` for the default colour.
fn rgb(color: Color) -> Option<[u8; 3]> {
    match color {
        Color::Default => None,
        Color::Rgb(red, green, blue) => Some([red, green, blue]),
        Color::Indexed(index @ ..16) => Some(BASIC[usize::from(index)]),
        Color::Indexed(index @ 232..) => Some([8 + 10 * (index - 232); 3]),
        Color::Indexed(index) => Some(
            [36, 6, 1].map(|place| (index - 16) / place % 6).map(|level| if level == 0 { 0 } else { 55 + 40 * level }),
        ),
    }
}

pub fn is_grey(color: Color) -> bool {
    rgb(color).is_some_and(|[red, green, blue]| red.max(green).max(blue) - red.min(green).min(blue) <= 28)
}

pub fn is_red(color: Color) -> bool {
    rgb(color).is_some_and(|[red, green, blue]| red.saturating_sub(green.max(blue)) > 60 && green.abs_diff(blue) < 30)
}

/// Whether text is drawn as a suggestion: dim, or in a grey that is neither near white nor near black.
pub fn is_faint(style: Style) -> bool {
    style.dim || is_grey(style.fg) && rgb(style.fg).is_some_and(|[_, green, _]| (80..=180).contains(&green))
}

/// How much one background stands out from another.
pub fn contrast(one: Color, other: Color) -> u32 {
    let [one, other] = [one, other].map(|color| rgb(color).unwrap_or_default());
    one.iter().zip(other).map(|(one, other)| u32::from(one.abs_diff(other))).sum()
}
