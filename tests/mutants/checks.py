"""The checks of runtime, epoch or frame in the fence."""

# Each of these, replaced so, is one check removed.
CHECKS = {
    # The runtime.
    r"self\.check_runtime\(now, runtime\)\?;": "self.set_time(now);",
    r"self\.check_live\(now, runtime\)\?;": "self.check_live(now, self.runtime())?;",
    r"self\.expire_stage\(now, runtime\)\?;": "self.expire_stage(now, self.runtime())?;",
    r"[\w.]+\.check_runtime\((runtime|given\.[\w.]+)\)": "Result::<()>::Ok(())",
    r"runtime != self\.fence\.runtime": "false",
    # The epoch, and the rest of a fence.
    r"[\w.]+\.fence\.check(_epoch)?\(([\w.]+|Some\(fence\))\)": "Result::<()>::Ok(())",
    r"[\w.]+\.fence\.move_(epoch|setting)\(\);": "",
    r"given != self\.fence": "false",
    r"epoch != self\.fence\.epoch": "false",
    r"self\.preempt_by_key\(\);": "",
    # That the frame is the latest.
    r"[\w.]+\.may_press\(\)": "true",
    r"[\w.]*seen\.is_fresh": "true",
    r"(?<=&& )sample\.drained": "true",
    # That the composer has the input.
    r"[\w.]+\.foreground\(\) != (self|lease)\.foreground": "false",
    r"seen\.foreground\(\) == (self\.)?foreground": "true",
    r"lease\.has_lost_the_composer\(situation\)": "false",
    r"lease\.is_diverted\(around\.situation\)": "false",
    r"(?<=self\.foreground \|\| )situation\.is_at_dialog\(\)": "false",
    # What the frame must show for a text.
    r"(?<=is_in_paste \|\| )seen\.shows_a_draft\(\)": "false",
    r"(?<=_ if )is_working && !despite\.work": "false",
    r"(?<=_ if )situation\.seen\.composer\(\)\.is_none\(\) \|\| screen == Activity::Unknown": "false",
    r"composer\.prompt == PromptEvidence::Guessed": "false",
    r"composer\.prompt != PromptEvidence::Guessed": "true",
    # What it must show for Enter.
    r"(?<=Holds::Text\(proof\), )Caret::End": "_",
    r"lease\.plan\.compare\(composer\)(?=, composer\.caret\)\);)": "Holds::Text(crate::Proof::Whole)",
    r"(?<=\)\) if )takes_a_turn(?= &&)": "true",
    r"(?<=takes_a_turn && )seen\.reading\.activity != Activity::Unknown": "true",
}
