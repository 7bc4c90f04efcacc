//! Tool calls for the lab's script, in each agent's own words.

use ptyfence::{SessionSpec, ToolCall};
use serde_json::{Value, json};

use crate::agent::Agent;

pub const COLOURS: [&str; 3] = ["Red", "Green", "Blue"];
pub const SIZES: [&str; 3] = ["Small", "Medium", "Large"];

pub fn tool(name: &str, input: Value) -> Value {
    json!([[{"tool": name, "input": input}]])
}

pub fn shell(command: &str) -> Value {
    json!([[{"shell": command}]])
}

pub fn command_of(call: &ToolCall) -> Option<String> {
    let input: Value = serde_json::from_str(&call.input).ok()?;
    let is_shell = ["Bash", "exec_command", "run_shell_command", "bash"].contains(&call.name.as_str());
    input.get("command").or(input.get("cmd"))?.as_str().filter(|_| is_shell).map(String::from)
}

/// One page of a question. With no options it asks for text, which only Gemini CLI can.
pub struct Page<'a> {
    pub question: &'a str,
    pub options: &'a [&'a str],
    pub several: bool,
}

pub fn question(agent: Agent, pages: &[Page]) -> Value {
    let page = |(index, page): (usize, &Page)| {
        let options: Vec<_> =
            page.options.iter().map(|label| json!({"label": label, "description": "An option"})).collect();
        let mut fields = json!({"question": page.question, "header": format!("Q{index}"), "options": options});
        match agent {
            Agent::Claude => fields["multiSelect"] = page.several.into(),
            Agent::Codex => fields["id"] = format!("q{index}").into(),
            Agent::Gemini if options.is_empty() => {
                fields = json!({"question": page.question, "header": "Q", "type": "text"})
            }
            Agent::Gemini => (fields["type"], fields["multiSelect"]) = ("choice".into(), page.several.into()),
            _ => fields["multiple"] = page.several.into(),
        }
        fields
    };
    let name = match agent {
        Agent::Claude => "AskUserQuestion",
        Agent::Codex => "request_user_input",
        Agent::Gemini => "ask_user",
        _ => "question",
    };
    tool(name, json!({"questions": pages.iter().enumerate().map(page).collect::<Vec<_>>()}))
}

/// Ends the lab's own arguments, and lets the model ask questions outside plan mode.
pub fn with_questions(agent: Agent, spec: SessionSpec) -> SessionSpec {
    spec.arg("--").args(
        (agent == Agent::Codex).then_some(["-c", "features.default_mode_request_user_input=true"]).iter().flatten(),
    )
}
