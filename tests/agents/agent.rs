//! Where the agents differ.

use std::collections::BTreeSet;
use std::time::Duration;

use ptyfence::{Profile, WaitReason};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    Codex,
    Claude,
    Gemini,
    Opencode,
    Aider,
    Qwen,
    Copilot,
    Pi,
    Kilo,
    Cline,
    Cn,
    Crush,
    Vibe,
}

impl Agent {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn profile(self) -> Profile {
        Profile::builtin(&self.name()).unwrap()
    }

    pub fn steers(self) -> bool {
        self != Self::Aider
    }

    /// It takes an Enter that follows a key sooner than this for part of a paste.
    pub fn pause_before_enter(self) -> Duration {
        Duration::from_millis(if matches!(self, Self::Codex | Self::Gemini | Self::Qwen) { 150 } else { 0 })
    }

    /// Longer than its profile's `turn_grace_ms`.
    pub fn longest_grace(self) -> Duration {
        Duration::from_secs(match self {
            Self::Opencode | Self::Kilo | Self::Cline => 12,
            Self::Gemini | Self::Qwen | Self::Crush | Self::Vibe => 7,
            _ => 5,
        })
    }

    pub fn resume_arguments(self) -> &'static [&'static str] {
        match self {
            Self::Codex => &["resume", "--last"],
            Self::Gemini => &["--resume", "latest"],
            Self::Aider => &["--restore-chat-history"],
            _ => &["--continue"],
        }
    }

    /// Whether it tries again by itself after HTTP 429.
    pub fn retries(self) -> bool {
        !matches!(self, Self::Codex | Self::Claude)
    }

    /// The command that opens a menu with options, and the one that opens an overlay with none.
    pub fn menu_commands(self) -> [&'static str; 2] {
        match self {
            Self::Codex | Self::Claude => ["/model", "/status"],
            Self::Gemini => ["/model", "/settings"],
            Self::Opencode => ["/models", "/status"],
            _ => unreachable!("its menus are not tested"),
        }
    }

    /// Whether its dialog cuts the end off a long command, and not the start.
    pub fn cuts_ends(self) -> bool {
        matches!(self, Self::Codex | Self::Opencode)
    }

    /// The labels that approve and decline a tool.
    pub fn tool_answers(self) -> (&'static str, &'static str) {
        match self {
            Self::Codex => ("Yes, proceed", "No"),
            Self::Gemini => ("Allow once", "No"),
            Self::Opencode => ("Allow once", "Reject"),
            _ => ("Yes", "No"),
        }
    }

    /// The dialogs of its first run, in order, each with the label that goes on.
    pub fn first_run_dialogs(self) -> &'static [(WaitReason, &'static str)] {
        match self {
            Self::Codex => &[(WaitReason::Trust, "Trust")],
            Self::Claude => &[(WaitReason::Trust, "Yes"), (WaitReason::Question, "No")],
            Self::Gemini => &[(WaitReason::Trust, "Trust folder")],
            Self::Aider => &[(WaitReason::Question, "No")],
            _ => &[],
        }
    }

    /// Whether `shown` is how it draws the model's `reply`.
    pub fn shows(self, reply: &str, shown: &str) -> bool {
        let words = |text| str::split_whitespace(text).collect::<BTreeSet<_>>();
        shown == reply || self.leaves_stray_rows() && shown.contains(reply) && words(shown) == words(reply)
    }

    /// Whether `shown` is how it draws a reply that ends in `last_word`.
    pub fn shows_end(self, last_word: &str, shown: &str) -> bool {
        shown.ends_with(last_word) || self.leaves_stray_rows() && shown.contains(last_word)
    }

    /// Two of aider's threads sometimes both draw the reply, and some rows of the spare copy stay, before or after it.
    fn leaves_stray_rows(self) -> bool {
        self == Self::Aider
    }

    /// Whether `received` is `sent`, but for the changes that this agent makes to any prompt.
    pub fn passes_on(self, sent: &str, received: &str) -> bool {
        match self {
            _ if sent == received => true,
            Self::Claude => without_paste_tag(received).trim_end() == sent.replace('\t', "    "),
            Self::Opencode | Self::Kilo => received.strip_suffix(' ') == Some(sent),
            Self::Pi | Self::Crush | Self::Copilot => received == sent.replace('\t', "    "),
            Self::Cline => without_input_tag(received) == Some(sent),
            Self::Aider | Self::Vibe if sent.starts_with('/') => received.strip_prefix(' ') == Some(sent),
            _ => received == sent,
        }
    }
}

fn without_paste_tag(text: &str) -> &str {
    let inside = || Some(text.trim().strip_prefix("<pasted_content")?.split_once(">\n")?.1.rsplit_once("\n</")?.0);
    inside().unwrap_or(text)
}

fn without_input_tag(text: &str) -> Option<&str> {
    text.strip_prefix("<user_input mode=\"act\">")?.strip_suffix("</user_input>")
}
