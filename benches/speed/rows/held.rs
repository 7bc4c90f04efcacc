//! What tmux adds to a session.

const WORK: &str = "A session held by tmux, processes beside the program";

#[cfg(not(feature = "tmux"))]
pub fn processes() {
    crate::table::unmeasured(WORK, "skipped: needs the `tmux` feature");
}

#[cfg(feature = "tmux")]
pub fn processes() {
    use std::os::unix::ffi::OsStrExt;

    let (manager, folder) = (ptyfence::SessionManager::new(), tempfile::tempdir().unwrap());
    let Ok(session) = manager.spawn(super::bash().spec().held_by(ptyfence::Tmux::new(folder.path()))) else {
        return crate::table::unmeasured(WORK, "skipped: needs tmux");
    };
    manager.wait_ready(&session, crate::kit::PATIENCE).unwrap();
    super::run_turn(&manager, &session, "seq 100000");
    let read = |pid: &str, file: &str| std::fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    // tmux's own processes and its scripts name the folder. The others descend from those.
    let pids = std::fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let names_it =
        |pid: &String| memchr::memmem::find(&read(pid, "cmdline"), folder.path().as_os_str().as_bytes()).is_some();
    let (mut unvisited, mut found) = (pids.filter(names_it).collect::<Vec<_>>(), std::collections::BTreeSet::new());
    while let Some(pid) = unvisited.pop() {
        let children = String::from_utf8(read(&pid, &format!("task/{pid}/children"))).unwrap();
        unvisited.extend(children.split_whitespace().map(String::from));
        found.insert(pid);
    }
    assert!(found.remove(&manager.snapshot(&session).unwrap().pid.unwrap().to_string()));
    manager.remove(&session).unwrap();
    crate::table::line(WORK, [&found.len().to_string(), "", "", "", "3"], Some(found.len() <= 3));
}
