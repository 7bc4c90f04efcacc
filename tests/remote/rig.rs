//! An `sshd` with keys and a configuration of its own, and a session that has logged in to it through a relay.

use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use ptyfence::{Profile, SessionHandle, SessionManager, SessionSpec};
use tempfile::TempDir;

use crate::relay::Relay;

pub const PATIENCE: Duration = Duration::from_secs(60);

/// The shell logs each line that names no command, and its own end.
const BASHRC: &str = r#"unset HISTFILE
PS1='remote:\W\$ '
command_not_found_handle() { echo "$*" >>log; }
trap 'echo >ended' EXIT"#;

struct Server {
    sshd: Child,
    directory: TempDir,
}

#[derive(Clone)]
pub struct Remote {
    pub manager: SessionManager,
    pub shell: SessionHandle,
    pub relay: Relay,
    server: Arc<Server>,
}

fn until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// sshd must be started by its full path.
fn sshd() -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let mut candidates = env::split_paths(&path).chain(["/usr/sbin".into()]).map(|directory| directory.join("sshd"));
    candidates.find(|sshd| sshd.exists()).expect("sshd is installed")
}

impl Server {
    /// Serves one connection, as under inetd, so there is no port to race for and nothing left listening.
    fn start() -> (Self, TcpStream) {
        let directory = tempfile::tempdir().unwrap();
        let home = directory.path().display();
        for key in ["host_key", "user_key"] {
            let mut keygen = Command::new("ssh-keygen");
            keygen.args(["-q", "-t", "ed25519", "-N", "", "-f", key]).current_dir(&directory);
            assert!(keygen.status().unwrap().success());
        }
        let host_key = fs::read_to_string(format!("{home}/host_key.pub")).unwrap();
        let config = format!(
            "HostKey {home}/host_key\nAuthorizedKeysFile {home}/user_key.pub\nAuthenticationMethods publickey\n\
             StrictModes no\nUsePAM no\nPermitUserRC no\nDisableForwarding yes\nSetEnv HOME={home} LC_ALL=C.UTF-8\n"
        );
        for (name, text) in [("sshd_config", &*config), ("known_hosts", &format!("test {host_key}")), ("rc", BASHRC)] {
            fs::write(directory.path().join(name), text).unwrap();
        }
        if rustix::process::geteuid().is_root() {
            // As root it needs the empty directory that its service would have made.
            fs::create_dir_all("/run/sshd").unwrap();
        }
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let near = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let far = OwnedFd::from(listener.accept().unwrap().0);
        let mut sshd = Command::new(sshd());
        sshd.args(["-i", "-f", &format!("{home}/sshd_config"), "-E", &format!("{home}/sshd.log")]);
        let sshd = sshd.stdin(far.try_clone().unwrap()).stdout(far).spawn().unwrap();
        (Self { sshd, directory }, near)
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.directory.path().join(name)).ok()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.sshd.kill());
        drop(self.sshd.wait());
    }
}

fn ssh(directory: &Path, port: u16) -> SessionSpec {
    let options = [
        "BatchMode=yes",
        "IdentitiesOnly=yes",
        "IdentityAgent=none",
        "HostKeyAlias=test",
        "UserKnownHostsFile=known_hosts",
    ];
    SessionSpec::new("ssh")
        .args(["-t", "-e", "none", "-F", "none", "-i", "user_key", "-p", &port.to_string()])
        .args(options.map(|option| format!("-o{option}")))
        .args(["127.0.0.1", "cd && exec bash --rcfile rc"])
        .cwd(directory)
        .profile(Profile::builtin("bash").unwrap())
}

impl Remote {
    pub fn start() -> Self {
        let (server, to_server) = Server::start();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let manager = SessionManager::new();
        let shell = manager.spawn(ssh(server.directory.path(), listener.local_addr().unwrap().port())).unwrap();
        let (to_client, _) = until("ssh connects", || listener.accept().ok());
        to_client.set_nonblocking(false).unwrap();
        let remote = Self { manager, shell, relay: Relay::between(to_client, to_server), server: Arc::new(server) };
        remote.ready();
        remote
    }

    #[track_caller]
    pub fn ready(&self) {
        if let Err(error) = self.manager.wait_ready(&self.shell, PATIENCE) {
            let screen = self.manager.snapshot(&self.shell).unwrap().screen;
            panic!("{error}\n{}\n{}", screen.trim_end(), self.server.read("sshd.log").unwrap_or_default());
        }
    }

    pub fn write(&self, keys: &str) {
        self.manager.write(&self.shell, keys).unwrap();
    }

    /// Submits a text, and gives the reply.
    #[track_caller]
    pub fn run(&self, text: &str) -> String {
        self.ready();
        let receipt = self.manager.submit_guarded(&self.shell, text).unwrap();
        self.manager.wait_turn(&self.shell, receipt.turn, PATIENCE).unwrap().reply.text.into_inner()
    }

    fn log(&self) -> Vec<String> {
        self.server.read("log").unwrap_or_default().lines().map(String::from).collect()
    }

    pub fn logs(&self, line: &str) {
        until(&format!("the shell logs {line}"), || self.log().iter().any(|logged| logged == line).then_some(()));
    }

    /// The whole log, once the shell has run all that it was sent.
    #[track_caller]
    pub fn finish(&self) -> Vec<String> {
        self.run("true");
        self.hang_up()
    }

    /// The whole log, once the shell has died of the broken link.
    pub fn hang_up(&self) -> Vec<String> {
        self.relay.hang_up();
        until("the shell has ended", || self.server.read("ended"));
        self.log()
    }
}
