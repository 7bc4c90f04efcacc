//! Sessions that tmux holds, and their adoption by a later host.

use super::builder::SessionManager;
use super::following::{Follow, StartUp};
use super::handover::Handover;
use super::session::{Session, State};
use super::shared::Shared;
use super::spec::{SessionSpec, TransportKind};
use crate::fence::AnswerRule;
use crate::transport::{Adopted, Held, Link};
use crate::{Error, Profile, Result, SessionHandle, SessionId, Tmux, ids, sync};

impl State {
    fn adopt(&mut self, shared: &Shared, tmux: &Tmux) -> Result<Box<dyn Link>> {
        // While there was no host, a person attached to tmux may have sent text that the last host left. The ledger is
        // told before the link exists, or the reactor would wait for this session's lock for as long as that takes.
        let abandon =
            |held: &Held| shared.resources.keys.abandon(held.handle.runtime(), shared.resources.deadline(None));
        let Adopted { link, held, launch, input, prompt_group, earlier_hosts } =
            shared.reactors[self.reactor].adopt_tmux(tmux, &self.id, self.watcher(), abandon)?;
        let note = Handover::load(&held)?;
        let mut spec = SessionSpec::new("").size(launch.size).profile(Profile::from_toml(&note.profile)?);
        spec.reads_transcript = !note.ignores_transcript;
        spec.rules = note.answers.into_iter().map(|(kind, label)| AnswerRule { kind, label }).collect();
        (self.core, self.view) = shared.fresh_runtime(sync::now(), &self.id, &spec, held.handle.runtime(), true)?;
        // An open paste is closed below, and the reader sees that as it does any other write.
        self.view.join(input);
        if let Some(group) = self.view.prompt_group() {
            // The prompt on screen may be that of a program which the shell is running.
            *group = prompt_group;
        }
        if input.is_in_paste {
            self.core.close_inherited_paste();
        }
        (self.launch, self.given, self.earlier_hosts) = (launch, note.given, earlier_hosts);
        (self.profile, self.script, self.loads_script) = (self.core.profile().clone(), note.script, !note.skips_script);
        self.script.iter().for_each(|script| script.replaced.restore(&mut self.launch));
        let profiles = note.followed_profiles.iter().map(|text| Profile::from_toml(text)).collect::<Result<_>>()?;
        self.follow = Follow { is_on: note.follows, profiles };
        self.begin_reading(&*link, StartUp::Adopted);
        Ok(link)
    }
}

impl SessionSpec {
    /// Runs the program inside `tmux`, so that it outlives this host and the next can [adopt](SessionManager::adopt) it.
    pub fn held_by(mut self, tmux: Tmux) -> Self {
        self.transport = TransportKind::Tmux(tmux);
        self
    }
}

impl SessionManager {
    /// Takes over a session that an earlier host left in `tmux`, with its screen, its modes and the same runtime.
    /// Blocks until tmux has answered.
    ///
    /// It has the profile and the dialog policy that it was started with. Earlier fences are void. A full-screen
    /// agent's running turn has a new id, in the [`snapshot`](Self::snapshot); a shell or REPL is not ready, and has
    /// no turn, until its prompt is back.
    ///
    /// If the composer is not empty the input is isolated, as the
    /// text may be a submission that a crash cut short. The key of such a submission then reads `Unknown`.
    ///
    /// Fails with `SessionNotFound`, `SessionOwned`, `SessionExists`, `Offline`, `LedgerFailed`, or `TimedOut` if the
    /// ledger stays busy.
    ///
    /// ```
    /// use ptyfence::{SessionManager, SessionSpec, Tmux};
    ///
    /// # let directory = tempfile::tempdir()?;
    /// let tmux = Tmux::new(directory.path().join("tmux"));
    /// let first = SessionManager::new();
    /// let program = first.spawn(SessionSpec::new("cat").held_by(tmux.clone()))?;
    /// first.shutdown()?; // the program runs on
    ///
    /// let second = SessionManager::new();
    /// for held in tmux.sessions()? {
    ///     assert_eq!(second.adopt(&tmux, held.session())?, program);
    /// }
    /// second.remove(&program)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn adopt(&self, tmux: &Tmux, session: &SessionId) -> Result<SessionHandle> {
        let shared = &self.shared;
        // A blank session stands in until tmux has said what the session is. Its lock is held meanwhile, so nobody sees it.
        let blank = SessionSpec::new("").held_by(tmux.clone());
        let runtime = shared.fresh_runtime(sync::now(), session, &blank, crate::RuntimeId(ids::random()?), true)?;
        let launch = blank.launch(&blank.chosen_profile(&shared.profiles)).map_err(Error::io)?;
        let session = Session::new(&shared.resources, session.clone(), runtime, blank.transport, launch);
        shared.register(&session, |state| state.adopt(shared, tmux))
    }
}
