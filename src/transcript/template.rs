//! Text in a profile with `{NAME}` for a value that is only known at run time.

use serde::Deserialize;

/// The names that are not environment variables.
const BUILT_IN: [&str; 4] = ["home", "cwd", "pid", "id"];

#[derive(Clone)]
enum Piece {
    Literal(String),
    Name(String),
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Template(Vec<Piece>);

impl Template {
    pub fn uses(&self, wanted: &str) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Name(name) if name == wanted))
    }

    /// `None` if a name has no value.
    pub fn fill(&self, value_of: impl Fn(&str) -> Option<String>) -> Option<String> {
        let fill = |piece: &Piece| match piece {
            Piece::Literal(text) => Some(text.clone()),
            Piece::Name(name) => value_of(name),
        };
        self.0.iter().map(fill).collect()
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (mut pieces, mut rest) = (Vec::new(), text.as_str());
        while let Some((literal, opened)) = rest.split_once('{') {
            let (name, after) = opened.split_once('}').ok_or_else(|| format!("`{text}` has a `{{` with no `}}`"))?;
            let is_variable = !name.is_empty() && !name.contains(char::is_lowercase);
            if !is_variable && !BUILT_IN.contains(&name) {
                return Err(format!(
                    "`{{{name}}}` is neither a variable in capitals nor one of {}",
                    BUILT_IN.join(", ")
                ));
            }
            pieces.extend([Piece::Literal(literal.into()), Piece::Name(name.into())]);
            rest = after;
        }
        pieces.push(Piece::Literal(rest.into()));
        Ok(Self(pieces))
    }
}
