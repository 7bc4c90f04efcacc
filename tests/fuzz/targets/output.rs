//! What a program prints. The first byte picks a built-in profile, and the rest is a script.

#![no_main]

mod script;

use ptyfence::Profile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [pick, script @ ..] = bytes {
        let name = Profile::builtin_names().nth(usize::from(*pick) % Profile::builtin_names().count()).unwrap();
        script::play(&Profile::builtin(name).unwrap(), script);
    }
});
