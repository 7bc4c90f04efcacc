//! A user's profile. One that loads must survive its own source, and a session.

use ptyfence::Profile;

pub fn check(bytes: &[u8]) {
    if let Ok(profile) = Profile::from_toml(&String::from_utf8_lossy(bytes)) {
        assert_eq!(Profile::from_toml(&profile.source()).unwrap().source(), profile.source());
        let seeds: [&[u8]; 4] = [
            include_bytes!("../seeds/output/bash"),
            include_bytes!("../seeds/output/claude"),
            include_bytes!("../seeds/output/codex"),
            include_bytes!("../seeds/output/aider"),
        ];
        seeds.iter().for_each(|seed| super::script::play(&profile, &seed[1..]));
    }
}
