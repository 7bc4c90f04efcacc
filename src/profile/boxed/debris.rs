//! Debris: pieces of joined emoji that stay on screen without the program knowing.
//!
//! A program gives a joined emoji two cells, and the terminal two for each of its parts. The program then never
//! erases the later parts.

const JOINER: &str = "\u{200d}";
const MAX_PARTS: usize = 64;

/// The later parts of the joined emoji that were written to the program.
#[derive(Default)]
pub struct Debris(Vec<char>);

impl Debris {
    pub fn note(&mut self, written: &[u8]) {
        for at in memchr::memmem::find_iter(written, JOINER) {
            let after = &written[at + JOINER.len()..];
            let part = after[..after.len().min(4)].utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
            let is_new = |part: &char| !part.is_ascii() && !part.is_alphanumeric() && !self.0.contains(part);
            if let Some(part) = part.filter(is_new).filter(|_| self.0.len() < MAX_PARTS) {
                self.0.push(part);
            }
        }
    }

    pub fn starts(&self, text: &str) -> bool {
        text.starts_with(|first| self.has(first))
    }

    /// Whether `text` has nothing but debris and blanks.
    pub fn is_all(&self, text: &str) -> bool {
        text.chars().all(|character| matches!(character, ' ' | '\u{200d}' | '\u{fe0f}') || self.has(character))
    }

    fn has(&self, character: char) -> bool {
        let is_skin_tone = ('\u{1f3fb}'..='\u{1f3ff}').contains(&character);
        is_skin_tone || self.0.contains(&character)
    }
}
