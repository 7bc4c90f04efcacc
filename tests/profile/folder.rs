//! A host's folder of profiles.

use std::fs;

use ptyfence::{Profile, Profiles};

fn load(files: &[(&str, &str)]) -> ptyfence::Result<Profiles> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    Profiles::load(folder.path())
}

fn delay(profile: Profile) -> u128 {
    profile.drive_settings().enter_delay.as_millis()
}

#[test]
fn a_file_with_a_built_in_name_replaces_that_profile_for_all_its_programs() {
    let profiles =
        load(&[("kilo.toml", "\u{feff}version = 1\r\nextends = 'kilo'\r\ntiming.enter_delay_ms = 77\r\n")]).unwrap();
    assert_eq!([profiles.for_program("kilocode.exe"), profiles.get("kilo").unwrap()].map(delay), [77, 77]);
    assert_eq!(profiles.for_program("claude").name(), "claude");
}

#[test]
fn a_fork_serves_its_own_name_and_not_the_program_that_it_extends() {
    let profiles = load(&[("Fork.toml", "version = 1\nextends = 'codex'")]).unwrap();
    assert_eq!(["/opt/Fork", "codex"].map(|it| profiles.for_program(it).name().to_owned()), ["Fork", "codex"]);
}

#[test]
fn the_generic_profile_can_be_replaced() {
    let profiles = load(&[("line.toml", "version = 1\nextends = 'line'\ntiming.enter_delay_ms = 5")]).unwrap();
    assert_eq!(delay(profiles.for_program("unheard-of")), 5);
}

#[test]
fn other_files_are_passed_over() {
    let profiles =
        load(&[("README.md", "#"), ("._a.toml", "\0"), ("a.toml~", "?"), ("a.toml", "version = 1")]).unwrap();
    assert_eq!(profiles.own().len(), 1);
}

#[test]
fn a_bad_file_a_clash_and_a_missing_folder_are_named() {
    let message = |files| load(files).unwrap_err().to_string();
    assert!(message(&[("a.toml", "version = 1"), ("b.toml", "version = 1\nstear = true")]).contains("b.toml:2: "));
    let clash = message(&[("a.toml", "version = 1\nprograms = ['b']"), ("b.toml", "version = 1")]);
    assert!(["a.toml", "b.toml", "the program `b`"].iter().all(|part| clash.contains(part)), "{clash}");
    assert!(Profiles::load("no/such").unwrap_err().to_string().starts_with("no/such: cannot be read"));
}

#[test]
#[cfg(unix)]
fn a_manager_spawns_by_the_folders_profiles() {
    let profiles = load(&[("mine.toml", "version = 1\nextends = 'line'\nprograms = ['cat']")]).unwrap();
    let manager = ptyfence::SessionManager::builder().profiles(profiles).build();
    let cat = manager.spawn(ptyfence::SessionSpec::new("cat")).unwrap();
    assert_eq!(manager.snapshot(&cat).unwrap().profile, "mine");
}

#[test]
fn no_built_in_profile_has_a_warning() {
    for name in Profile::builtin_names() {
        assert_eq!(Profile::builtin(name).unwrap().warnings(), [""; 0], "{name}");
    }
}
