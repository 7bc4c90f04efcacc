//! The rows that have left the top of the main screen, as text.

use std::collections::VecDeque;

use super::line::Line;

#[derive(Default)]
pub(super) struct History {
    /// Each row's UTF-8 and whether it wraps.
    rows: VecDeque<(Vec<u8>, bool)>,
    limit: usize,
    end: u64,
}

impl History {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    /// How many rows have ever been pushed.
    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn push(&mut self, line: &Line, cols: usize) {
        self.end += 1;
        if self.limit > 0 {
            let oldest = if self.rows.len() == self.limit { self.rows.pop_front() } else { None };
            let buffer = oldest.unwrap_or_default().0;
            self.rows.push_back((line.encode(line.joinable_len(cols), buffer), line.is_wrapped()));
        }
    }

    pub fn get(&self, line: u64) -> Option<(String, bool)> {
        let index = line.checked_sub(self.end - self.rows.len() as u64)?;
        let (text, wrapped) = self.rows.get(usize::try_from(index).ok()?)?;
        Some((String::from_utf8_lossy(text).into_owned(), *wrapped))
    }

    pub fn clear(&mut self) {
        self.rows.clear();
    }
}
