//! Compares what the callers were told with what a program logged.

use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    Delivered,
    Refused,
    Unknown,
}

/// One caller's lines in one session, in order.
pub struct Sent {
    pub prefix: &'static str,
    /// For each, its runtime and what the caller was told.
    pub claims: Vec<(u16, Claim)>,
    /// Whether a line can be acknowledged before it is logged, so that a restart may cut off the last ones.
    pub can_be_cut_off: bool,
}

impl Sent {
    pub fn text(&self, index: usize) -> String {
        format!("{} {index} end", self.prefix)
    }

    pub fn count(&self, wanted: impl Fn(Claim) -> bool) -> usize {
        self.claims.iter().filter(|(_, claim)| wanted(*claim)).count()
    }
}

#[derive(Default)]
pub struct Verdict {
    pub submitted: usize,
    pub refused: usize,
    pub unknown: usize,
    pub typed: usize,
    pub restarts: usize,
    pub resizes: usize,
    /// Logged lines that nobody sent as they stand.
    pub merged: usize,
    /// Acknowledged lines that never arrived intact.
    pub lost: usize,
    /// Lines that arrived twice, or after a refusal, when a caller sends again.
    pub duplicated: usize,
    pub cut_off: usize,
    pub faults: Vec<String>,
}

impl Verdict {
    /// The runtimes before `last_runtime` were ended by restarts.
    pub fn judge(&mut self, session: usize, log: &str, callers: [&Sent; 2], last_runtime: u16) {
        let mut logged = HashMap::<&str, Vec<usize>>::new();
        log.lines().enumerate().for_each(|(place, line)| logged.entry(line).or_default().push(place));
        let mut fault = |count: &mut usize, what: &str, text: &str| {
            *count += 1;
            self.faults.push(format!("session {session}: {what}: {text:?}"));
        };
        let mut meant_for = Vec::new();
        for sent in callers {
            // From the end, to know whether the runtime went on to log a later line.
            let (mut still_reading, mut next_place) = (last_runtime, usize::MAX);
            for (index, &(runtime, claim)) in sent.claims.iter().enumerate().rev() {
                let text = sent.text(index);
                match (claim, &logged.remove(text.as_str()).unwrap_or_default()[..]) {
                    (_, [_, _, ..]) | (Claim::Refused, [_]) => fault(&mut self.duplicated, "duplicated", &text),
                    (_, &[place]) if place > next_place => fault(&mut self.lost, "out of order", &text),
                    (_, &[place]) => {
                        (still_reading, next_place) = (runtime, place);
                        meant_for.push((place, runtime));
                    }
                    (Claim::Delivered, []) if sent.can_be_cut_off && runtime != still_reading => self.cut_off += 1,
                    (Claim::Delivered, []) => fault(&mut self.lost, "lost", &text),
                    (Claim::Refused | Claim::Unknown, []) => {}
                }
            }
        }
        for (line, places) in logged {
            places.iter().for_each(|_| fault(&mut self.merged, "merged", line));
        }
        // The runtimes share one log, so a line that reached the wrong one stands out of their order.
        meant_for.sort_unstable();
        if !meant_for.is_sorted_by_key(|&(_, runtime)| runtime) {
            self.faults.push(format!("session {session}: a line reached another runtime than its own"));
        }
    }
}
