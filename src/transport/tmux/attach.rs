//! The handshakes that start or adopt a held session. They block, on the caller's thread.

use std::io;
use std::sync::{Arc, Weak};

use rustix::process::Pid;

use super::claim::Claim;
use super::control::Control;
use super::link::TmuxLink;
use super::notes::Noted;
use super::pane::Connection;
use super::record::{self, Entry};
use super::server::Server;
use super::tap::{Offer, TOKEN_FORMAT, Tap};
use super::target::{PROBE, Target};
use super::{Adopted, Held, Tmux, backlog, input_state, launch, repaint, unreachable_holder};
use crate::transport::unix::terminal;
use crate::transport::{Launch, Link, Reactor, Watcher};
use crate::{Error, Result, RuntimeId, SessionHandle, SessionId};

impl Reactor {
    /// Starts a program in tmux. Fails with `SessionExists`, also until an earlier link's `end` is done, or with
    /// `SpawnFailed`.
    pub fn spawn_tmux(
        &self,
        tmux: &Tmux,
        held: &Held,
        launch: &Launch,
        watcher: Weak<dyn Watcher>,
    ) -> Result<Box<dyn Link>> {
        let failed =
            |source| Error::SpawnFailed { program: launch.program.display().to_string(), source: Arc::new(source) };
        let exists = || Error::SessionExists { session: held.handle.session().clone() };
        launch::check(launch).map_err(failed)?;
        let claim = Arc::new(tmux.claim_new(held.handle.session()).map_err(failed)?.ok_or_else(exists)?);
        let server = &claim.server;
        let mut may_hold_another = server.is_running().map_err(failed)?;
        let started = open_session(server, launch).and_then(|mut control| {
            if find(&mut control)?.is_some() {
                return Ok(None);
            }
            may_hold_another = false;
            let (target, tap) = start(&mut control, server, held, launch)?;
            let connection = connection(tmux, claim.clone(), control, target)?;
            TmuxLink::start(self, connection, Vec::new(), Some(tap), watcher).map(Some)
        });
        if !may_hold_another && started.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::TimedOut) {
            let _ = server.run(&["-N", "kill-server"]);
            server.forget();
        }
        started.map_err(failed)?.ok_or_else(exists)
    }

    /// Takes over a held session. Fails with `SessionNotFound`, `SessionOwned` or `Offline`.
    ///
    /// `prepare` is for the caller's own work that may block. It runs before the reactor can call `watcher`, and its
    /// error fails the adoption.
    pub fn adopt_tmux(
        &self,
        tmux: &Tmux,
        session: &SessionId,
        watcher: Weak<dyn Watcher>,
        prepare: impl FnOnce(&Held) -> Result<()>,
    ) -> Result<Adopted> {
        let offline = |error| unreachable_holder(&error);
        let missing = || Error::SessionNotFound { session: session.clone() };
        let server = tmux.server(session);
        if !server.is_running().map_err(Error::io)? {
            return Err(missing());
        }
        let owned = || Error::SessionOwned { session: session.clone() };
        let claim = Claim::take(server).map_err(Error::io)?.ok_or_else(owned)?;
        let mut control = claim.server.attach().map_err(Error::io)?;
        if control.wait().map_err(offline)?.failed {
            return Err(missing());
        }
        let mut entry = find(&mut control).map_err(offline)?.ok_or_else(missing)?;
        let target = target(&mut control, &entry).map_err(offline)?;
        if entry.respawned {
            entry.held.handle = SessionHandle::new(session.clone(), RuntimeId(crate::ids::random()?));
            let store = record::store(&entry.pane, &entry.held, &entry.launch).map_err(Error::io)?;
            control.run(&target.while_same(&store)).map_err(offline)?;
        }
        prepare(&entry.held)?;
        let earlier_hosts = count_adoption(&mut control, &target).map_err(offline)?;
        let (screen, tap) = resume(&mut control, &claim.server, &target, &mut entry).map_err(offline)?;
        let connection = connection(tmux, Arc::new(claim), control, target).map_err(offline)?;
        let Connection { input, prompt_group, .. } = connection;
        let link = TmuxLink::start(self, connection, screen, tap, watcher).map_err(Error::io)?;
        Ok(Adopted { link, held: entry.held, launch: entry.launch, input, prompt_group, earlier_hosts })
    }
}

/// Gives the number of this adoption, from 1.
fn count_adoption(control: &mut Control, target: &Target) -> io::Result<u32> {
    let kept = ask(control, &format!("display-message -p -t {} '{}'", target.pane, record::ADOPTIONS_FORMAT))?;
    let count = kept.parse::<u32>().unwrap_or(0).saturating_add(1);
    control.run(&record::store_adoptions(&target.pane, count))?;
    Ok(count)
}

/// A control client needs a session, so a new server begins with a placeholder. One that a crash left is used again,
/// or else ends after a minute.
fn open_session(server: &Server, launch: &Launch) -> io::Result<Control> {
    let (cols, rows) = (launch.size.cols.to_string(), launch.size.rows.to_string());
    let placeholder = ["new-session", "-dE", "-x", &cols, "-y", &rows, "/bin/sh", "-c", "exec sleep 60"];
    let mut complaint = String::new();
    // A server that has just lost its session turns clients away as it exits.
    for tries in 0..8 {
        if server.is_running()? {
            let mut control = server.attach()?;
            match control.wait() {
                Ok(greeting) if !greeting.failed => return Ok(control),
                Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
                _ => std::thread::sleep(std::time::Duration::from_millis(1 << tries)),
            }
        }
        complaint = server.run(&placeholder)?;
    }
    if complaint.contains("fork failed") {
        // tmux says this when `forkpty` fails.
        let cause = format!("no pseudo-terminal or process is free for tmux ({})", complaint.trim());
        return Err(io::Error::new(io::ErrorKind::QuotaExceeded, cause));
    }
    Err(io::Error::other(format!("tmux gave no session; it must be 3.3 or later: {}", complaint.trim())))
}

fn find(control: &mut Control) -> io::Result<Option<Entry>> {
    let reply = control.run(&format!("list-panes -a -F '{}'", Entry::FORMAT))?;
    Ok(reply.lines().find_map(|line| Entry::parse(&line)))
}

fn ask(control: &mut Control, command: &str) -> io::Result<String> {
    Ok(control.run(command)?.lines().collect())
}

fn has_flag(control: &mut Control, command: &str, flag: char) -> io::Result<bool> {
    let usage = ask(control, &format!("list-commands -F '#{{command_list_usage}}' {command}"))?;
    Ok(usage.split(' ').next().is_some_and(|flags| flags.contains(flag)))
}

fn garbled() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "tmux gave an answer of an unknown form")
}

fn target(control: &mut Control, entry: &Entry) -> io::Result<Target> {
    let pid = i32::try_from(entry.pid).ok().filter(|&pid| pid > 1).and_then(Pid::from_raw);
    let pid = pid.filter(|&pid| pid != rustix::process::getpgrp()).ok_or_else(garbled)?;
    let escapes_controls = has_flag(control, "paste-buffer", 'S')?;
    Ok(Target { pane: entry.pane.clone(), pid, paste_flags: if escapes_controls { "-drS" } else { "-dr" } })
}

fn start(control: &mut Control, server: &Server, held: &Held, launch: &Launch) -> io::Result<(Target, Tap)> {
    let pane = ask(control, "display-message -p '#{pane_id}'")?;
    control.run(&launch::prepare(&pane, launch)?)?;
    server.remove("modes");
    let offer = Offer::new(server, &pane)?;
    control.run(&offer.commands)?;
    let tap = offer.accept(Noted::default())?;
    control.run(&format!("{} ; {}", launch::respawn(&pane, launch), record::store(&pane, held, launch)?))?;
    let entry = find(control)?.ok_or_else(garbled)?;
    Ok((target(control, &entry)?, tap))
}

/// Captures the screen and replaces the tap in one request, so that no output falls between them or into both.
fn resume(
    control: &mut Control,
    server: &Server,
    target: &Target,
    entry: &mut Entry,
) -> io::Result<(Vec<u8>, Option<Tap>)> {
    let pane = &target.pane;
    let pads_rows = has_flag(control, "capture-pane", 'T')?;
    let is_behind = backlog::outlasts_wait(control, server)?;
    let offer = Offer::new(server, pane)?;
    let reply = control.run(&format!(
        "display-message -p -t {pane} '{TOKEN_FORMAT} #{{m:{}*,#{{pane_start_command}}}}' ; {} ; {}",
        launch::PREFIX,
        repaint::capture(pane, pads_rows),
        target.while_open(&offer.commands),
    ))?;
    let first = reply.lines().next().ok_or_else(garbled)?;
    let (token, same_command) = first.split_once(' ').ok_or_else(garbled)?;
    let open = reply.blocks.last().is_some_and(Vec::is_empty);
    let noted = if open { Noted::read(server, token) } else { Noted::default() };
    // A tap sees no respawn, so its notes may be the old program's. With no tap they are out of date.
    let noted = if token.is_empty() || entry.respawned && same_command != "1" { Noted::default() } else { noted };
    let noted = if is_behind { noted.without_prompt() } else { noted };
    let tap = open.then(|| offer.accept(noted)).transpose()?;
    let (screen, size) = repaint::repaint(&reply.blocks[1..], &noted).ok_or_else(garbled)?;
    entry.launch.size = size;
    Ok((screen, tap))
}

fn connection(tmux: &Tmux, claim: Arc<Claim>, mut control: Control, target: Target) -> io::Result<Connection> {
    let tty = ask(&mut control, &target.while_open(&format!("display-message -p -t {} '#{{pane_tty}}'", target.pane)))?;
    let slave = tty.starts_with("/dev/").then(|| terminal::open_slave(tty.as_ref()).ok()).flatten();
    let probed = target.read_probe(&control.run(PROBE)?).ok_or_else(garbled)?;
    let mut kept = |format| ask(&mut control, &format!("display-message -p -t {} '{format}'", target.pane));
    let (input, prompt_group) =
        (input_state::load(&kept(input_state::FORMAT)?), kept(record::GROUP_FORMAT)?.parse().ok());
    let allow_typing_clients = tmux.allow_attached_clients;
    Ok(Connection { allow_typing_clients, claim, control, target, slave, probed, input, prompt_group })
}
