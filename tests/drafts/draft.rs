//! Drafts that one frame can take for an empty line.

use fastrand::Rng;

use crate::program::{Editor, Program};

/// The writes that type it.
#[derive(Debug)]
pub struct Draft(pub Vec<String>);

impl Draft {
    pub fn drawn(program: &Program, rng: &mut Rng) -> Self {
        let (command, prompt) = (program.logging("DRAFT"), program.prompt);
        let mut writes = Vec::new();
        let text = match rng.u8(..11) {
            0 => command,
            1 => format!("{command}\n{command} x"),
            2 => format!("{command}\n{}", rng.choice(["", prompt, "> "]).unwrap()),
            3 => format!("\n{command}"),
            4 => {
                writes.push(unfinished(program).to_owned() + "\r");
                rng.choice(["", "", " ", &command, prompt]).unwrap().to_owned()
            }
            5 => format!("{command} # {}{}", "tall ".repeat(rng.usize(150..400)), rng.choice(["", prompt]).unwrap()),
            6 => format!("{command}\n").repeat(rng.usize(13..20)) + rng.choice(["", prompt, &command]).unwrap(),
            7 => format!("{command} # {}", rng.choice([prompt, "$ ", "% "]).unwrap()),
            8 => prompt.to_owned(),
            9 => " ".repeat(rng.usize(1..5)),
            // The start of an earlier command, behind which the editor suggests the rest.
            _ => if program.editor == Editor::Node { "Math.ab" } else { rng.choice(["log", "log ", "log t"]).unwrap() }
                .into(),
        };
        let (earlier_rows, text) = match text.rsplit_once('\n') {
            // Node's editor has one row, so the earlier ones are part of an unfinished command.
            Some((rows, last)) if program.editor == Editor::Node => {
                (format!("[\r{}\r", rows.replace('\n', ",\r")), last)
            }
            _ => (String::new(), text.as_str()),
        };
        writes.extend(earlier_rows.split_inclusive('\r').map(String::from));
        let length = text.chars().count();
        let lefts = rng.choice([0, 0, length, length / 2]).unwrap().min(if length > 700 { 100 } else { 700 });
        let escape = if program.is_vi && rng.bool() { "\x1b" } else { "" };
        writes.push(typing(program, text) + &left(program).repeat(lefts) + escape);
        writes.retain(|write| !write.is_empty());
        Self(writes)
    }
}

/// Python 3.13 asks for the application form. At the other it throws away keys that it has yet to read.
fn left(program: &Program) -> &'static str {
    if program.editor == Editor::Python313 { "\x1bOD" } else { "\x1b[D" }
}

fn unfinished(program: &Program) -> &'static str {
    match program.editor {
        Editor::Bash | Editor::Zsh => "log DRAFT &&",
        Editor::Fish => "begin; log DRAFT",
        Editor::Python311 | Editor::Python313 | Editor::Node => "[log('DRAFT'),",
    }
}

fn typing(program: &Program, text: &str) -> String {
    match program.editor {
        _ if !text.contains('\n') => text.to_owned(),
        Editor::Python311 => text.replace('\n', "\x16\n"),
        _ => format!("\x1b[200~{text}\x1b[201~"),
    }
}
