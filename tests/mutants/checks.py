"""The checks of runtime, epoch or frame in the fence."""

# Each of these, replaced so, is one check removed.
CHECKS = {
    r"self\.check_runtime\(now, runtime\)\?;": "self.now = now;",
    r"self\.check_live\(now, runtime\)\?;": "self.check_live(now, self.runtime)?;",
    r"[\w.]*runtime != self\.runtime": "false",
    r"self\.check_(epoch|fence)\(.*\)\?;": "",
    r"self\.(epoch|setting) \+= .*;": "",
    r"(\w+\.)?(epoch|fence) == self\.(epoch|fence\(\))": "true",
    r"(epoch|fence) != self\.(epoch|fence\(\))": "false",
    r"self\.preempt_by_key\(\);": "",
    r"self\.may_press\(\)(?!\);$)": "true",
    r"self\.fresh(?! =)": "true",
    r"(?<=&& )sample\.drained": "true",
    r"self\.terminal\.tty\.foreground != lease\.foreground": "false",
    r"self\.is_diverted\(lease\)": "false",
    r"(?<=lease\.foreground \|\| )self\.is_at_dialog\(\)": "false",
    r"(?<=Holds::Text\(proof\), )Caret::End": "_",
    r"lease\.plan\.compare\(composer\)(?=, composer\.caret\)\);)": "Holds::Text(crate::Proof::Whole)",
    r"(?<=\)\) if )allowed(?= &&)": "true",
    r"(?<=allowed && )self\.reading\.activity != Activity::Unknown": "true",
    r"(?<=in_paste \|\| )self\.composer\(\).*is_empty\(\)\)": "false",
    r"(?<=_ if )working && !steers": "false",
    r"(?<=_ if )self\.composer\(\)\.is_none\(\) \|\| screen == Activity::Unknown": "false",
    r"self\.terminal\.tty\.foreground == cleanup\.foreground": "true",
}
