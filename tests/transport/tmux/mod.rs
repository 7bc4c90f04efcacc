mod adoption;
mod health;
mod running;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use ptyfence::transport::{Health, Held, Launch, Reactor};
use ptyfence::{Result, SessionHandle, Tmux};

use crate::probe::*;

const NAME: &str = "a: 'name'.#{x} ; é\n";
/// Script that returns once tmux has read all output so far, as it answers a query only then.
/// Without it, tmux may close a dead pane with the last output unread.
const AWAIT_TMUX: &str = r"stty -echo -icanon; printf '\e[5n'; read -d n";

struct Server {
    dir: tempfile::TempDir,
    tmux: Tmux,
    reactor: Reactor,
}

fn held(name: &str) -> Held {
    Held { handle: SessionHandle::new(name, "abc".parse().unwrap()), note: "a\n'note' $HOME".into() }
}

impl Server {
    fn new() -> Self {
        Command::new("tmux").arg("-V").output().expect("these tests need tmux");
        let dir = tempfile::Builder::new().prefix("it's #{a} %H").tempdir().unwrap();
        Self { tmux: Tmux::new(dir.path().join("tmux")), dir, reactor: Reactor::default() }
    }

    fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Of the session `NAME`.
    fn socket(&self) -> PathBuf {
        self.tmux.socket(&NAME.into())
    }

    fn files(&self) -> Vec<PathBuf> {
        std::fs::read_dir(self.path().join("tmux")).unwrap().map(|file| file.unwrap().path()).collect()
    }

    fn try_spawn(&self, name: &str, launch: &Launch) -> Result<Arc<Probe>> {
        Probe::start(|watcher| self.reactor.spawn_tmux(&self.tmux, &held(name), launch, watcher))
    }

    /// Returns when the script has printed `go`.
    fn spawn(&self, script: &str) -> Arc<Probe> {
        let probe = self.try_spawn(NAME, &bash(script, self.path())).unwrap();
        probe.expect("go");
        probe
    }

    fn adopt(&self) -> Result<(Arc<Probe>, Held, Launch)> {
        let mut rest = None;
        let probe = Probe::start(|watcher| {
            let adopted = self.reactor.adopt_tmux(&self.tmux, &NAME.into(), watcher, |_| Ok(()))?;
            rest = Some((adopted.held, adopted.launch));
            Ok(adopted.link)
        });
        probe.map(|probe| (probe, rest.clone().unwrap().0, rest.unwrap().1))
    }

    /// Has the taps find their tools first in the test's directory, where the script `install` puts them.
    fn use_tools(&mut self, install: &str) {
        let wrapper = r#"printf '#!/bin/sh\nPATH="${0%%/*}:$PATH" exec %s "$@"\n' "$(command -v tmux)" >wrapper; chmod +x wrapper"#;
        assert_eq!(
            Probe::pipes(&self.reactor, &bash(&format!("{wrapper}; {install}"), self.path())).exit().code,
            Some(0)
        );
        self.tmux = self.tmux.clone().program(self.path().join("wrapper"));
    }

    /// As a host that shuts down.
    fn detach(&mut self, probe: &Probe) {
        drop(probe.take());
        std::mem::take(&mut self.reactor).shutdown();
    }

    /// As a person at another terminal.
    fn run(&self, arguments: &[&str]) -> String {
        let output = Command::new("tmux").arg("-uNS").arg(self.socket()).args(arguments).output().unwrap();
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn shows(&self, text: &str) {
        eventually(|| self.run(&["capture-pane", "-p"]).contains(text));
    }

    fn touch(&self, file: &str) {
        std::fs::write(self.path().join(file), "").unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        crate::holder::end_servers(&self.path().join("tmux"));
    }
}

#[track_caller]
fn becomes(probe: &Probe, health: Health) {
    probe.until(|seen| seen.link().health() == health);
}

fn code<T>(result: Result<T>) -> &'static str {
    result.err().map_or("Ok", |error| error.code())
}
