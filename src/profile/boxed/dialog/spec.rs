//! The `[box.dialog]` table: how a full-screen program draws its dialogs, and which keys they take.

use serde::Deserialize;

use crate::WaitReason;
use crate::profile::request::RequestSpec;
use crate::profile::{KeyName, Pattern};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DialogSpec {
    /// How the screen's text ends while a dialog is up, with its white space collapsed.
    pub ending: Pattern,
    /// The bottom edge of a dialog that is drawn over the screen. Only its columns are read, down to its row.
    pub floats: Pattern,
    /// Rows at the foot of the screen that are no part of a dialog.
    pub footer: Pattern,
    /// The row above the question. If neither this nor `inside` is set, the question starts after two blank rows.
    pub top: Pattern,
    /// Every row of a dialog. The dialog starts with the last run of such rows, or at the first `title` in that run.
    pub inside: Pattern,
    pub title: Pattern,
    /// What is cut from each row.
    pub border: Pattern,
    /// A row which says that a part of the question is out of view.
    pub cut: Pattern,
    /// The height at which the program cuts a question short with no such row, or 0.
    pub tallest: u16,
    /// Parts of a question that change while it is being answered.
    pub changing: Pattern,
    /// What stands before the selected option of a list. If unset, its number has another background or hue.
    pub selected: Pattern,
    /// The style of the selected option's number, for a list with no marker.
    pub selected_style: Pattern,
    /// Rows in and around a list that are no option, and those of them which say that more options follow.
    pub skip: Pattern,
    pub more_options: Pattern,
    /// Options side by side, two or more blanks apart. The selected one is highlighted.
    pub buttons: Pattern,
    /// What is cut from each label.
    pub shortcut: Pattern,
    /// The box before a label. Its group `ticked` matches if the box is ticked.
    pub tick_box: Pattern,
    /// Whether a text field has the focus only while the cursor shows.
    pub shows_cursor: bool,
    /// What an empty text field shows, and rows below a field that are none of its text.
    pub placeholder: Pattern,
    /// Matches the whole screen while a menu or an overlay with no other sign of a dialog hides the composer.
    pub overlay: Pattern,
    /// Matches the rows of a dialog that a subagent has raised.
    pub subagent: Pattern,
    pub permission: Pattern,
    pub trust: Pattern,
    pub sign_in: Pattern,
    pub usage_limit: Pattern,
    pub cancel: Vec<KeyName>,
    /// The first that matches a dialog describes it.
    pub forms: Vec<Form>,
    pub requests: Vec<RequestSpec>,
}

/// One sort of dialog. The default fits any.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Form {
    /// Matches as the table's own `ending` does.
    pub ending: Pattern,
    /// Matches the dialog's rows, without their borders.
    pub rows: Pattern,
    pub kind: Option<WaitReason>,
    /// Whether the program raises it only for a prompt that it has just taken, and has yet to echo.
    pub follows_prompt: bool,
    pub options: Layout,
    /// In place of the table's own.
    pub selected: Pattern,
    /// Whether a description follows a label: after two blanks, or on the next row.
    pub described: bool,
    /// Patterns on labels. `tick_all` sees the description too, after a newline.
    pub approve: Pattern,
    pub decline: Pattern,
    pub confirm: Pattern,
    pub tick_all: Pattern,
    pub takes_text: Pattern,
    /// The label of the list's last option. While that is not in view, more options may follow.
    pub last: Pattern,
    /// A row that is a list's last option, and has no number.
    pub unnumbered: Pattern,
    /// The keys that choose the selected option, and that tick it. If unset, Enter.
    pub choose: Option<Vec<KeyName>>,
    pub tick: Option<Vec<KeyName>>,
    /// Options that are no rows of the dialog, but keys that it takes.
    pub actions: Vec<Action>,
    /// What stands before a text field's text, among the rows up to the cursor.
    pub field: Pattern,
    /// The keys that open the field of the selected option.
    pub open_field: Vec<KeyName>,
    /// The keys that end the typing. If unset, the key that submits a prompt.
    pub close_field: Option<Vec<KeyName>>,
    /// In place of the table's own. With none, the option that declines is the way out.
    pub cancel: Option<Vec<KeyName>>,
    /// Whether `keys.interrupt` is the way out, however that is bound.
    pub cancels_by_interrupt: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// Buttons, or else a list.
    #[default]
    Any,
    List,
    None,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub label: String,
    pub keys: Vec<KeyName>,
}

impl Form {
    pub fn fits(&self, ending: &str, rows: &str) -> bool {
        let holds = |pattern: &Pattern, text| !pattern.is_set() || pattern.is_match(text);
        holds(&self.ending, ending) && holds(&self.rows, rows)
    }
}
