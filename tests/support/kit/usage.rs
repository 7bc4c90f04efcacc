//! What a process has used, from `/proc`.

use std::fs;
use std::path::Path;

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub descriptors: usize,
    pub threads: usize,
    pub resident_kib: u64,
}

impl Usage {
    pub fn now() -> Self {
        let count = |folder| fs::read_dir(folder).unwrap().count();
        let resident_kib = field("/proc/self/status", "VmRSS:");
        Self { descriptors: count("/proc/self/fd"), threads: count("/proc/self/task"), resident_kib }
    }
}

/// The number after `name` in one of the kernel's tables.
pub fn field(file: impl AsRef<Path>, name: &str) -> u64 {
    let table = fs::read_to_string(file).unwrap();
    let line = table.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}
