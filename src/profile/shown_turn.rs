//! The latest turn as one frame shows it, and how to compare that with the turn in another frame.

/// The end of a reply is recognised by this many bytes.
const ENDING: usize = 64;
/// A shorter overlap at the top of the screen could be chance.
const LEAST_OVERLAP: usize = 12;

/// How far the latest turn on screen has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// No turn shows.
    #[default]
    Absent,
    /// Nothing closes the turn. That is no evidence that it is still running.
    Unclosed,
    /// A `done` row, the program's own error or the next prompt closes the turn.
    Closed,
    /// The program says that the turn was interrupted.
    CutShort,
}

/// The latest turn in one frame. The texts have no white space, so that they stay the same when they are rewrapped.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct ShownTurn {
    pub stage: Stage,
    /// The echo's last row with a marker, if that is in sight.
    pub echo: Option<String>,
    /// What is in sight of the reply.
    pub reply: String,
}

pub fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|character| !character.is_whitespace())
}

impl ShownTurn {
    pub fn is_closed(&self) -> bool {
        matches!(self.stage, Stage::Closed | Stage::CutShort)
    }

    /// The offset in `later` at which this reply ends, if `later` shows that end.
    pub fn end_in(&self, later: &str) -> Option<usize> {
        let reply = self.reply.as_str();
        if reply.is_empty() {
            return None;
        }
        if later.starts_with(reply) {
            return Some(reply.len());
        }
        if !later.is_empty() && reply.ends_with(later) {
            return Some(later.len());
        }
        let ending = &reply[reply.floor_char_boundary(reply.len().saturating_sub(ENDING))..];
        let whole = || later.find(ending).filter(|_| ending.len() >= LEAST_OVERLAP).map(|at| at + ending.len());
        let mut rests =
            ending.char_indices().map(|(at, _)| &ending[at..]).take_while(|rest| rest.len() >= LEAST_OVERLAP);
        whole().or_else(|| rests.find(|rest| later.starts_with(rest)).map(str::len))
    }

    /// Whether `later` shows this reply with more after it.
    pub fn grows_into(&self, later: &Self) -> bool {
        let end = if self.reply.is_empty() { Some(0) } else { self.end_in(&later.reply) };
        end.is_some_and(|end| end < later.reply.len())
    }
}
