//! Why a screen is unknown: what the profile looked for and did not find.

use serde::Deserialize;

use super::{Pattern, Profile, Prompt, Reading};
use crate::screen::Frame;
use crate::transport::Tty;
use crate::{Delivery, Error, Result};

const MISDRAWN: &str = "this release of the program would misdraw a part of it, such as a tab";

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

/// A setting or a release of the program's under which the profile cannot drive it.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unsupported {
    pub setting: String,
    /// Matches the whole screen, and counts only while that is unknown.
    #[serde(default)]
    pub shows: Pattern,
    /// Matches the version that the program has shown, and counts on any screen.
    #[serde(default)]
    pub version: Pattern,
    /// If set, that version works, but for texts that match.
    #[serde(default)]
    pub text: Pattern,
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

    /// What `reading` becomes, given that the program is of `version`.
    pub(super) fn for_release(&self, version: &str, reading: Reading) -> Reading {
        let entries = self.spec().unsupported.iter().enumerate().filter(|(_, it)| it.version.is_match(version));
        match entries.min_by_key(|(_, entry)| entry.text.is_set()) {
            Some((index, entry)) if entry.text.is_set() => Reading { unsupported_text: Some(index), ..reading },
            Some((index, _)) => Reading { miss: Some(Miss::Setting(index)), ..Reading::default() },
            None => reading,
        }
    }

    /// Fails with `Unprovable` for a text that the release which `reading` is of would misdraw.
    pub(crate) fn check_release_takes(&self, prompt: &Prompt, reading: &Reading) -> Result<()> {
        let entry = reading.unsupported_text.and_then(|index| self.spec().unsupported.get(index));
        match entry.is_some_and(|entry| entry.text.is_match(prompt.as_str())) {
            true => Err(Error::Unprovable { why: MISDRAWN, delivery: Delivery::NotWritten }),
            false => Ok(()),
        }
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
                    Some("start the program without that, update it, or write a profile for it"),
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
