//! The size of a terminal.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A terminal's size in cells. The default is 100x30.
///
/// ```
/// use ptyfence::Size;
///
/// assert_eq!("80x24".parse::<Size>()?, Size::new(80, 24));
/// # Ok::<(), ptyfence::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Size {
    /// Cells in a row.
    pub cols: u16,
    /// Rows on the screen.
    pub rows: u16,
}

impl Size {
    /// The smallest terminal: a wide character needs two columns.
    pub const MIN: Size = Size::new(2, 1);

    /// A size of `cols` by `rows`. The range is checked later, by the call that is given the size.
    pub const fn new(cols: u16, rows: u16) -> Self {
        Self { cols, rows }
    }

    pub(crate) fn check(self, max: Size) -> Result<(), Error> {
        let fits = (Self::MIN.cols..=max.cols).contains(&self.cols) && (Self::MIN.rows..=max.rows).contains(&self.rows);
        if fits { Ok(()) } else { Err(Error::InvalidSize { size: self, max }) }
    }
}

impl Default for Size {
    fn default() -> Self {
        Self::new(100, 30)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.cols, self.rows)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.split_once('x')
            .and_then(|(cols, rows)| Some(Self::new(cols.parse().ok()?, rows.parse().ok()?)))
            .ok_or_else(|| Error::invalid("a size is COLSxROWS, such as 100x30"))
    }
}
