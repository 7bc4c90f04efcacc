//! A user's profile. One that loads must survive its own source, and a session.

#![no_main]

mod script;

use ptyfence::Profile;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(profile) = Profile::from_toml(text) {
        assert_eq!(Profile::from_toml(&profile.source()).unwrap().source(), profile.source());
        let seeds: [&[u8]; 4] = [
            include_bytes!("../seeds/output/bash"),
            include_bytes!("../seeds/output/claude"),
            include_bytes!("../seeds/output/codex"),
            include_bytes!("../seeds/output/aider"),
        ];
        seeds.iter().for_each(|seed| script::play(&profile, &seed[1..]));
    }
});
