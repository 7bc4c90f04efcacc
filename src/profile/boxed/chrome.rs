//! The live text around the composer, and the signs in it.

use std::cell::LazyCell;

use super::spec::Sign;

/// Signs of work and rest are sought only here, so that words in a prompt or a reply never decide the state.
pub struct Chrome<'a> {
    pub title: &'a str,
    pub above: String,
    pub below: String,
    pub inside: String,
    /// All rows above the composer, for a program that draws a sign in a marker's column. Few profiles ask for them.
    pub transcript: LazyCell<String, &'a dyn Fn() -> String>,
}

impl Chrome<'_> {
    /// The first place in which `sign` shows, and its match there.
    fn find(&self, sign: &Sign) -> Option<(&'static str, &str)> {
        let places = [
            ("title", &sign.title, self.title),
            ("above", &sign.above, &self.above),
            ("below", &sign.below, &self.below),
            ("inside", &sign.inside, &self.inside),
            ("transcript", &sign.transcript, if sign.transcript.is_set() { &self.transcript } else { "" }),
        ];
        places.iter().find_map(|(place, pattern, text)| Some((*place, pattern.find(text)?.as_str())))
    }

    pub fn shows(&self, sign: &Sign) -> Option<&str> {
        self.find(sign).map(|(_, text)| text)
    }

    pub fn place_of(&self, sign: &Sign) -> Option<&'static str> {
        self.find(sign).map(|(place, _)| place)
    }
}
