//! Samples, and the lines of the table.

use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Samples(Vec<Duration>);

impl Extend<Samples> for Samples {
    fn extend<I: IntoIterator<Item = Samples>>(&mut self, others: I) {
        self.0.extend(others.into_iter().flat_map(|other| other.0));
    }
}

impl Samples {
    pub fn push(&mut self, sample: Duration) {
        self.0.push(sample);
    }

    pub fn time(&mut self, count: usize, mut work: impl FnMut()) {
        for _ in 0..count {
            let began = Instant::now();
            work();
            self.push(began.elapsed());
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn percentile(&mut self, percent: usize) -> Duration {
        self.0.sort_unstable();
        self.0[self.0.len() * percent / 100]
    }

    pub fn median(&mut self) -> Duration {
        self.percentile(50)
    }
}

/// Times each piece of work in turn, `block` runs at a time, so that noise hits all alike. One round warms up.
pub fn interleave<const N: usize>(rounds: usize, block: usize, mut works: [&mut dyn FnMut(); N]) -> [Samples; N] {
    works.iter_mut().for_each(|work| Samples::default().time(block, work));
    let mut all = std::array::from_fn(|_| Samples::default());
    for _ in 0..rounds {
        all.iter_mut().zip(&mut works).for_each(|(samples, work)| samples.time(block, work));
    }
    all
}

pub enum Target {
    Within(f64),
    Quicker(f64),
    None,
}

pub fn heading() {
    println!("| Work | ptyfence | Beside | Peer | Ratio | Target | Result |\n|{}", " --- |".repeat(7));
}

pub fn line(work: &str, [ours, beside, peer, ratio, target]: [&str; 5], met: Option<bool>) {
    let result = met.map_or("", |met| if met { "met" } else { "**missed**" });
    println!("| {work} | {ours} | {beside} | {peer} | {ratio} | {target} | {result} |");
}

pub fn unmeasured(work: &str, why: &str) {
    println!("| {work} | | | | | | {why} |");
}

pub fn compare(work: &str, ours: Duration, beside: &str, peer: Duration, target: Target) {
    let ratio = ours.div_duration_f64(peer);
    let (ratio, target, met) = match target {
        Target::Within(most) => (format!("{ratio:.2}x"), format!("within {most}x"), Some(ratio <= most)),
        Target::Quicker(least) => {
            (format!("{:.1}x quicker", ratio.recip()), format!("{least}x quicker"), Some(ratio.recip() >= least))
        }
        Target::None => (format!("{ratio:.2}x"), String::new(), None),
    };
    line(work, [&format!("{ours:.1?}"), beside, &format!("{peer:.1?}"), &ratio, &target], met);
}
