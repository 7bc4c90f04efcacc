//! Why a screen is unknown: what the profile looked for and did not find.

use serde::Deserialize;

use super::{Pattern, Profile};
use crate::screen::Frame;
use crate::transport::Tty;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    /// The kernel edits lines.
    Canonical,
    /// The composer's row with the cursor, or one above it, lacks its marker.
    Marker,
    TopEdge,
    BottomEdge,
    /// The cursor is on the composer's padding or in its margin.
    Caret,
    HiddenCursor,
    /// The cursor is parked, and the composer has no caret of its own.
    DrawnCaret,
    /// A dialog's closing hint shows, and no options do.
    Options,
    Paste,
    NormalMode,
    Modal,
    /// The entry of `[[unsupported]]` with this index shows.
    Setting(usize),
}

/// A setting of the program's under which the profile cannot drive it.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unsupported {
    pub setting: String,
    /// Matches the whole screen, and counts only while that is unknown.
    pub shows: Pattern,
    /// Whether it counts only while the kernel edits lines.
    #[serde(default)]
    pub line_mode: bool,
}

impl Profile {
    pub(super) fn unsupported_setting(&self, frame: Frame<'_>, tty: &Tty) -> Option<Miss> {
        let settings = &self.spec().unsupported;
        let screen = (!settings.is_empty()).then(|| frame.text())?;
        let is_in_mode = |setting: &Unsupported| !setting.line_mode || tty.canonical_limit.is_some();
        settings
            .iter()
            .position(|setting| is_in_mode(setting) && setting.shows.is_match(screen.trim_end()))
            .map(Miss::Setting)
    }

    internal! {
        /// What was looked for and not found, and what to do if there is a known way.
        fn explain(&self, miss: Option<Miss>) -> (String, Option<&'static str>) {
            let no_composer = |lack: &str| {
                let dialog = "the screen does not end as `box.dialog.ending` says";
                (format!("there is no composer, as {lack}; and no dialog, as {dialog}"), None)
            };
            let plain = |evidence: &str, remedy| (evidence.to_owned(), remedy);
            match miss {
                Some(Miss::Setting(index)) => (
                    format!("the program runs with {}", self.spec().unsupported[index].setting),
                    Some("start the program without that setting, or write a profile for it"),
                ),
                Some(Miss::Canonical) => plain("the terminal is in line mode, so no full-screen program has it", None),
                Some(Miss::Marker) => no_composer("the rows at the cursor match neither `box.composer.first` nor `rest`"),
                Some(Miss::TopEdge) => no_composer("no row above the cursor's text matches `box.composer.top`"),
                Some(Miss::BottomEdge) => no_composer("no row below the cursor matches `box.composer.bottom`"),
                Some(Miss::Caret) => no_composer("the cursor is outside the box's text"),
                Some(Miss::HiddenCursor) => no_composer("the cursor is hidden, and `box.composer.shows_cursor` is set"),
                Some(Miss::DrawnCaret) => no_composer("the box has neither an inverse cell nor its `suggestion`"),
                Some(Miss::Options) => plain("a dialog's hint shows, but no option matches `box.dialog.selected`", None),
                Some(Miss::Paste) => plain("the composer shows, but bracketed paste is off; see `text.paste`", None),
                Some(Miss::NormalMode) => {
                    plain("the composer is in vi's normal mode", Some("press `i` with `write`, or have the person do so"))
                }
                Some(Miss::Modal) => plain("the `box.status.modal` sign shows, so keys would not be text", None),
                None if self.spec().boxed.is_some() => plain("the screen has yet to settle, or could not be read", None),
                None => plain("the cursor's line has no prompt mark, and does not match `line.prompt`", None),
            }
        }
    }
}
