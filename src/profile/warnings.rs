//! What a valid profile lacks.

use super::{EndRule, Profile};

impl Profile {
    /// What this profile lacks for true results, such as any evidence of a turn's end. Each names the keys to add.
    ///
    /// ```
    /// use ptyfence::Profile;
    ///
    /// let draft = Profile::from_toml("version = 1\n[box.composer]\nrest = '^> '\nbottom = '^─'")?;
    /// assert!(draft.warnings()[0].contains("a turn's end"));
    /// assert!(Profile::builtin("claude")?.warnings().is_empty());
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn warnings(&self) -> Vec<&'static str> {
        let spec = self.spec();
        let Some(boxed) = &spec.boxed else { return Vec::new() };
        let has_file = spec.transcript_file.as_ref().is_some_and(|file| !file.off);
        let is_end_recorded = has_file && self.drive_settings().records_ends;
        let is_end_shown = boxed.transcript.done.is_set() || boxed.status.idle.is_set();
        let outcome = match self.drive_settings().end_rule {
            EndRule::Infer => {
                "nothing is evidence of a turn's end, so unless the program reports its state, work with no `busy` sign \
                 passes for idle; set `box.transcript.done` or `box.status.idle`, or add a `[transcript_file]`"
            }
            _ => {
                "nothing is evidence of a turn's end, so turns stay in doubt; give `[transcript_file]` a rule for `end` \
                 or `likely_end`, or set `box.transcript.done` or `box.status.idle`"
            }
        };
        let status = &boxed.status;
        let lacks = [
            (!is_end_recorded && !is_end_shown, outcome),
            (!status.busy.is_set(), "no sign shows work; set `box.status.busy`"),
            (
                status.busy.above.is_set() && !status.chrome.is_set(),
                "`busy.above` sees only the rows of `box.status.chrome`",
            ),
            (
                status.starting.is_set() && status.start_ms == 0,
                "`box.status.starting` counts only for `start_ms`; set that",
            ),
            (!boxed.transcript.echo.is_set(), "no row is known as a prompt's echo; set `box.transcript.echo`"),
            (spec.keys.interrupt.is_empty(), "no turn can be stopped; set `keys.interrupt`"),
        ];
        lacks.into_iter().filter_map(|(holds, warning)| holds.then_some(warning)).collect()
    }
}
