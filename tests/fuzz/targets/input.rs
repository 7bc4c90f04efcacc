#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ptyfence_fuzz::input::check(bytes));
