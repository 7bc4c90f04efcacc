//! Commands for one runtime in one pane. Those that act do nothing once the pane holds another.

use rustix::process::Pid;

use super::control::{Reply, quote};
use crate::transport::ExitStatus;

/// What [`Target::read_probe`] reads.
pub const PROBE: &str = "list-panes -a -F \
    '#{pane_id} #{session_id} #{pane_pid} #{pane_dead} #{pane_dead_status} #{pane_dead_signal}' ; \
    list-clients -F 'client #{session_id} #{client_control_mode} #{client_readonly}'";

pub struct Target {
    pub pane: String,
    pub pid: Pid,
    /// What makes `paste-buffer` pass bytes unchanged, which differs between versions.
    pub paste_flags: &'static str,
}

pub enum Finding {
    Running,
    Exited(ExitStatus),
    /// The pane holds another process.
    Replaced,
    /// There is no such pane.
    Gone,
}

pub struct Probed {
    pub finding: Finding,
    /// Whether tmux has closed the pane's terminal, with or without having seen the program exit.
    pub is_closed: bool,
    pub session_id: String,
    pub typing_clients: bool,
    pub watching_clients: bool,
}

impl Target {
    pub fn id(&self) -> u32 {
        self.pid.as_raw_nonzero().get().unsigned_abs()
    }

    /// Runs `commands` if the pane holds the runtime and the format `unless` is empty, and otherwise prints a line.
    fn guarded(&self, unless: &str, commands: &str) -> String {
        let Self { pane, pid, .. } = self;
        let holds = format!("#{{==:#{{pane_id}}/#{{pane_pid}}/{unless},{pane}/{}/}}", pid.as_raw_nonzero());
        format!("if-shell -F -t {pane} '{holds}' {{ {commands} }} {{ display-message -p refused }}")
    }

    pub fn while_same(&self, commands: &str) -> String {
        self.guarded("", commands)
    }

    pub fn while_open(&self, commands: &str) -> String {
        self.guarded("#{?pane_dead,dead,}", commands)
    }

    /// The commands that write `bytes`. They pass through a paste buffer, and so are never read as key names or by copy mode.
    pub fn write(&self, bytes: &[u8]) -> String {
        let Self { pane, paste_flags, .. } = self;
        let runs = bytes.chunk_by(|a, b| (*a == 0) == (*b == 0)).map(|run| match run[0] {
            // No tmux argument can hold a NUL, so it is sent as a key.
            0 => format!("copy-mode -q -t {pane} ; send-keys -t {pane} -N {} -H 0", run.len()),
            _ => format!("set-buffer -b ptyfence -- {} ; paste-buffer {paste_flags} -b ptyfence -t {pane}", quote(run)),
        });
        self.while_open(&runs.collect::<Vec<_>>().join(" ; "))
    }

    /// The commands that signal the program's group. They do nothing once tmux has reaped the program, whose id may
    /// then be reused.
    pub fn signal(&self, signals: &[&str]) -> String {
        let group = self.pid.as_raw_nonzero();
        let kills: String = signals.iter().map(|signal| format!("kill -s {signal} -- -{group}; ")).collect();
        self.guarded("#{pane_dead_status}#{pane_dead_signal}", &format!("run-shell -b '{kills}true'"))
    }

    pub fn remove(&self) -> String {
        self.while_same("kill-server")
    }

    pub fn read_probe(&self, reply: &Reply) -> Option<Probed> {
        if reply.failed {
            return None;
        }
        let mut probed = Probed {
            finding: Finding::Gone,
            is_closed: false,
            session_id: String::new(),
            typing_clients: false,
            watching_clients: false,
        };
        for line in reply.lines() {
            match *line.split(' ').collect::<Vec<_>>() {
                ["client", session_id, ..] if session_id != probed.session_id => {}
                ["client", _, "0", "1"] => probed.watching_clients = true,
                ["client", _, "0", _] => probed.typing_clients = true,
                [pane, session_id, pid, dead, code, signal] if pane == self.pane => {
                    (probed.session_id, probed.is_closed) = (session_id.into(), dead == "1");
                    probed.finding = if pid.parse() != Ok(self.pid.as_raw_nonzero()) {
                        Finding::Replaced
                    } else if dead == "1" && (code, signal) != ("", "") {
                        Finding::Exited(ExitStatus { code: code.parse().ok(), signal: signal.parse().ok() })
                    } else {
                        Finding::Running
                    };
                }
                _ => {}
            }
        }
        Some(probed)
    }
}
