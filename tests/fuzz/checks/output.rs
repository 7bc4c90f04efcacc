//! What a program prints. The first byte picks a built-in profile, and the rest is a script.

use ptyfence::Profile;

pub fn check(bytes: &[u8]) {
    if let [pick, script @ ..] = bytes {
        let name = Profile::builtin_names().nth(usize::from(*pick) % Profile::builtin_names().count()).unwrap();
        super::script::play(&Profile::builtin(name).unwrap(), script);
    }
}
