//! Parses a row of JSON within a bound on memory.

use serde_json::Value;

/// The cap on values in one row. A parsed value can take a hundred times the memory of its text.
const MAX_VALUES: usize = 1 << 17;

/// `None` if `text` is not JSON, or has too many values.
pub fn parse_row(text: &[u8]) -> Option<Value> {
    (text.len() <= MAX_VALUES || count_values(text) <= MAX_VALUES).then(|| serde_json::from_slice(text).ok()).flatten()
}

fn count_values(text: &[u8]) -> usize {
    let (mut count, mut is_in_string, mut is_escaped) = (0, false, false);
    for &byte in text {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        count += usize::from(!is_in_string && matches!(byte, b',' | b'[' | b'{'));
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_values_are_refused_and_a_long_text_is_not() {
        let many = format!("[{}0]", "{},".repeat(MAX_VALUES));
        assert!(parse_row(many.as_bytes()).is_none());
        let quoted = serde_json::json!(["\\", format!("\"{many}")]);
        assert_eq!(parse_row(quoted.to_string().as_bytes()), Some(quoted));
    }
}
