//! Control strings (OSC, DCS and the like): titles and status reports.

use super::effects::{Effects, Relay};
use super::queries;
use super::terminal::Terminal;
use crate::{Status, WaitReason};

const MAX_TITLE_CHARS: usize = 512;
const MAX_SAVED_TITLES: usize = 10;

impl Terminal {
    pub fn string(&mut self, kind: u8, body: &[u8], terminator: &str, effects: &mut Effects) -> Relay {
        match kind {
            b']' => self.osc(&String::from_utf8_lossy(body), terminator, effects),
            // A sixel image is relayed. Other DCS strings, and graphics commands in APC, would make viewers reply.
            b'P' if body.iter().find(|byte| !matches!(byte, b'0'..=b';')) == Some(&b'q') => Relay::Same,
            _ => Relay::Nothing,
        }
    }

    fn osc(&mut self, body: &str, terminator: &str, effects: &mut Effects) -> Relay {
        let (command, arguments) = body.split_once(';').unwrap_or((body, ""));
        let Ok(command) = command.parse::<u16>() else { return Relay::Nothing };
        match command {
            0 | 2 => self.title = arguments.chars().filter(|c| !c.is_control()).take(MAX_TITLE_CHARS).collect(),
            133 => return self.shell_mark(arguments, effects),
            // Names, links and notifications, in which a question mark is only text.
            1 | 7 | 8 | 9 | 633 | 777 => {}
            _ if arguments.contains('?') => {
                match command {
                    4 | 10..=12 => queries::answer_colors(command, arguments, terminator, effects),
                    7501 if arguments == "?" => effects.answer("\x1b]7501;?\x1b\\"),
                    _ => {}
                }
                return Relay::Nothing;
            }
            7501 if arguments.split(':').any(|field| field == "state=clear") => effects.has_cleared_report = true,
            7501 => status(arguments).into_iter().for_each(|status| effects.report(status)),
            1337 if arguments.starts_with("File=") => {}
            // Requests that are not spelt with a question mark.
            60..=62 | 1337 | 5113 | 5522 => return Relay::Nothing,
            _ => {}
        }
        Relay::Same
    }

    pub fn save_title(&mut self) {
        if self.saved_titles.len() == MAX_SAVED_TITLES {
            self.saved_titles.remove(0);
        }
        self.saved_titles.push(self.title.clone());
    }

    pub fn restore_title(&mut self) {
        if let Some(title) = self.saved_titles.pop() {
            self.title = title;
        }
    }
}

fn status(arguments: &str) -> Option<Status> {
    let field = |name: &str| arguments.split(':').find_map(|field| field.strip_prefix(name));
    Some(match field("state=")? {
        "idle" | "done" => Status::Idle,
        "working" => Status::Working,
        "error" => Status::Failed,
        "blocked" => Status::Blocked(match field("kind=") {
            Some("permission") => WaitReason::Permission,
            Some("trust") => WaitReason::Trust,
            Some("auth") => WaitReason::SignIn,
            _ => WaitReason::Question,
        }),
        _ => return None,
    })
}
