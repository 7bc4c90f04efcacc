//! Takes a runtime's secret out of its output, before the screen, a viewer or a recording gets any of it.
//!
//! A signature is a fixed prefix and then the secret. The secret is replaced by one control character, which other
//! output cannot put there. So the screen can tell a signed mark, also in a replay, without knowing the secret.

use std::borrow::Cow;

/// No end of it is a start of it, so a search never has to go back.
const PREFIX: &str = "ptyfence-mark-";
const STAND_IN: u8 = 0x1f;
/// A signature that has been verified.
pub(super) const VERIFIED: &str = "ptyfence-mark-\x1f";

/// What a shell's script puts in its marks.
pub fn signature(secret: u64) -> String {
    format!("{PREFIX}{secret:016x}")
}

pub struct Verifier {
    signature: String,
    /// How much of the signature the output so far ends with. What is past the prefix has been held back.
    matched: usize,
}

impl Verifier {
    pub fn new(secret: u64) -> Self {
        Self { signature: signature(secret), matched: 0 }
    }

    /// Takes output, split anywhere.
    pub fn verify<'a>(&mut self, mut bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if self.matched == 0 && next_start(bytes) == bytes.len() {
            return Cow::Borrowed(bytes);
        }
        let mut out = Vec::with_capacity(bytes.len());
        loop {
            let plain;
            (plain, bytes) = bytes.split_at(if self.matched == 0 { next_start(bytes) } else { 0 });
            out.extend_from_slice(plain);
            let Some((&byte, rest)) = bytes.split_first() else { return Cow::Owned(out) };
            self.take(byte, &mut out);
            bytes = rest;
        }
    }

    fn take(&mut self, mut byte: u8, out: &mut Vec<u8>) {
        let signature = self.signature.as_bytes();
        if signature[self.matched] != byte {
            if self.matched == PREFIX.len() && byte == STAND_IN {
                byte = b'?';
            }
            out.extend_from_slice(signature.get(PREFIX.len()..self.matched).unwrap_or_default());
            self.matched = 0;
        }
        self.matched += usize::from(signature[self.matched] == byte);
        if self.matched <= PREFIX.len() {
            out.push(byte);
        } else if self.matched == signature.len() {
            out.push(STAND_IN);
            self.matched = 0;
        }
    }
}

/// Where the prefix next starts, whole or cut off by the end of `bytes`. Their length if it does not.
fn next_start(bytes: &[u8]) -> usize {
    let mut ends = bytes.len().saturating_sub(PREFIX.len())..bytes.len();
    let cut_off = || ends.find(|&at| PREFIX.as_bytes().starts_with(&bytes[at..]));
    memchr::memmem::find(bytes, PREFIX.as_bytes()).or_else(cut_off).unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::{VERIFIED, Verifier, signature};

    #[test]
    fn only_the_secret_is_verified_wherever_the_output_is_split() {
        let (own, other) = (signature(0xabc1), signature(0xabc2));
        let output = format!("ptyp{own};{other}{VERIFIED}\x1f{}{own}.", &own[..20]);
        let expected = format!("ptyp{VERIFIED};{other}ptyfence-mark-?\x1f{}{VERIFIED}.", &own[..20]);
        for length in 1..=output.len() {
            let mut verifier = Verifier::new(0xabc1);
            let parts = output.as_bytes().chunks(length).flat_map(|part| verifier.verify(part).into_owned());
            assert_eq!(String::from_utf8(parts.collect()).unwrap(), expected, "in parts of {length}");
        }
    }
}
