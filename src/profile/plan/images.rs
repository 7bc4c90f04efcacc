//! Images, which an agent shows as placeholders once their paths are pasted.

use serde::Deserialize;

use super::Plan;
use super::align::{BLANKS, ShownText, split_gap};
use crate::profile::{Composer, Holds, Pattern, Proof};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Images {
    /// An attachment that is pasted by itself, instead of being mentioned.
    pub attach: Pattern,
    /// A whole text that the program may take for paths, and replace with placeholders.
    pub paths: Pattern,
    pub placeholder: Pattern,
}

impl Images {
    /// `text` without the placeholders that it ends in, and how many those are. A row may end inside one.
    fn split_last<'a>(&self, mut text: &'a str) -> (&'a str, usize) {
        let mut count = 0;
        loop {
            let unwrapped = split_gap(text).0.replace('\n', " ");
            let last = self.placeholder.captures_iter(&unwrapped).map(|found| found.get_match());
            match last.filter(|found| !found.is_empty()).find(|found| found.end() == unwrapped.len()) {
                Some(found) => (text, count) = (split_gap(&text[..found.start()]).0, count + 1),
                None => return (text, count),
            }
        }
    }

    /// The words of a prompt, whether its last images are paths or placeholders.
    pub fn without_last<'a>(&self, text: &'a str) -> &'a str {
        match self.placeholder.is_set() {
            true if self.paths.is_match(text) => "",
            true => self.split_last(text).0,
            false => text,
        }
    }
}

impl Plan {
    /// What a composer holds, if it ends in placeholders that could stand for this plan's images.
    pub(super) fn compare_images(&self, composer: &Composer) -> Option<Holds> {
        let images = &self.rules().images;
        if self.0.words.is_none() && !(self.0.pasted && images.paths.is_match(&self.0.body)) {
            return None;
        }
        let (words, count) = images.split_last(&composer.text);
        let holds = match &self.0.words {
            _ if count == 0 => return None,
            None if words.is_empty() && !composer.clipped => Holds::Text(Proof::Placeholder),
            None => Holds::Other,
            // The space after a collapsed paste's placeholder is the program's own.
            Some((plan, wanted)) => match [words.to_owned(), format!("{words} ")]
                .map(|text| plan.compare(&Composer { text, ..composer.clone() }))
            {
                [Holds::Text(_), _] | [_, Holds::Text(_)] if count < *wanted => Holds::Part,
                [Holds::Text(_), _] | [_, Holds::Text(_)] if count == *wanted => Holds::Text(Proof::Placeholder),
                _ => Holds::Other,
            },
        };
        let (shown, ending) =
            (ShownText { text: &composer.text, width: composer.width.into() }, split_gap(&composer.text));
        let has_newline = !["", " "].iter().any(|gap| shown.gap_fits(gap, ending.0.len(), ending.1));
        Some(if has_newline && matches!(holds, Holds::Text(_)) { Holds::TextAndNewline } else { holds })
    }

    /// Whether the program has left the paths of the images as text, as it does with a file that it cannot read.
    pub fn is_unattached(&self, composer: &Composer) -> bool {
        self.0.words.is_some() && matches!(self.compare_text(composer), Holds::Text(_))
    }
}

/// `text` with a mention of each file, and what to paste for each image. Unless the program `pastes`, all are files.
pub(super) fn attach(
    text: &str,
    attachments: &[String],
    rules: &super::TextRules,
    pastes: bool,
) -> (String, Vec<String>) {
    let (images, files): (Vec<_>, Vec<_>) =
        attachments.iter().partition(|path| pastes && rules.images.attach.is_match(path));
    let mention = |path: &String| {
        Some(rules.mention.as_ref()?.replace("$path", &rules.mention_escapes.replace_all(path, "\\$0")))
    };
    let text = if attachments.is_empty() { text } else { text.trim_end_matches(BLANKS) };
    let words: Vec<_> = [text.to_owned()].into_iter().chain(files.into_iter().filter_map(mention)).collect();
    let quoted = |path: &String| if path.contains([' ', '\'']) { format!("\"{path}\"") } else { path.clone() };
    (words.join(" "), images.into_iter().map(quoted).collect())
}
