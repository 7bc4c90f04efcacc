//! Every function and method that does not need an executor.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use ptyfence::{
    Attachment, BoxError, CancelToken, Connection, Diagnosis, DialogId, Digest, Error, Event, ExitStatus, Fence, Input,
    Interrupted, Key, KeyStatus, Limits, ManagerBuilder, Moment, Private, Profile, Queued, Receipt, Recording, Result,
    RunState, RuntimeId, SessionHandle, SessionId, SessionManager, SessionSpec, Size, Snapshot, StageReceipt, Status,
    Submission, Subscription, Ticket, TicketId, TurnId, TurnOutcome, Unproven, WaitReason, WhenBusy, WriteTicket,
};

fn start(limits: Limits, spec: SessionSpec, session: &SessionId) -> Result<()> {
    let builder: ManagerBuilder = SessionManager::builder().limits(limits);
    let _: SessionManager = builder.build();
    let manager: SessionManager = SessionManager::new();
    let handle: SessionHandle = manager.spawn(spec)?;
    let _: Vec<SessionHandle> = manager.sessions();
    let _: Result<SessionHandle> = manager.handle(session);
    let _: Result<SessionHandle> = manager.restart(&handle);
    let _: Result<ExitStatus> = manager.stop(&handle);
    let _: Result<ExitStatus> = manager.remove(&handle);
    manager.shutdown()
}

fn spec(
    word: impl AsRef<OsStr> + Copy,
    words: impl IntoIterator<Item = OsString>,
    path: impl Into<PathBuf> + Copy,
    name: impl Into<SessionId>,
    label: impl Into<String>,
    profile: Profile,
) -> SessionSpec {
    let command = SessionSpec::new(word).arg(word).args(words).args([word]).cwd(path);
    let environment = command.env_clear().env(word, "value").env("NAME", word).env_remove(word);
    let session = environment.size(Size::new(80, 24)).name(name).profile(profile).headless();
    session.auto_answer(WaitReason::Trust, label).record(path)
}

fn profiles(name: &str, program: impl AsRef<OsStr>, path: impl AsRef<Path> + Copy) -> Result<()> {
    let _: Vec<&'static str> = Profile::builtin_names().collect();
    let _: [Result<Profile>; 3] = [Profile::builtin(name), Profile::load(path), Profile::from_toml(name)];
    let profile: Profile = Profile::for_program(program);
    let _: Result<Profile> = profile.with_prompt(name);
    let _: &str = profile.name();
    let recording: Recording = Recording::load(path)?;
    let _: Box<dyn Iterator<Item = Moment> + Send + '_> = Box::new(recording.replay(&profile));
    Ok(())
}

/// Each hook owns a receiver, which is not `Sync`, and the last two can be called only once.
fn submission(
    text: impl Into<String> + Copy,
    fence: Fence,
    time: Duration,
    [first, second, third]: [Receiver<()>; 3],
) -> Submission {
    let token: CancelToken = CancelToken::new();
    let () = token.cancel();
    let mut allowed: bool = token.is_cancelled();
    let manner = Submission::new(text).foreground().command().when_busy(WhenBusy::Wait).fence(fence);
    let bounded = manner.timeout(time).expires_after(time).idempotency_key(text).cancel_token(&token);
    bounded
        .can_write(move || std::mem::replace(&mut allowed, first.recv().is_ok()))
        .before_first_write(move || -> Result<(), BoxError> { Ok(second.into_iter().next().ok_or("closed")?) })
        .on_not_submitted(move |_: &Error| drop(third))
}

fn submit(manager: &SessionManager, handle: &SessionHandle, text: impl Into<Submission> + Copy) -> Result<()> {
    let _: Result<Receipt> = manager.submit_guarded(handle, text);
    let _: Result<Unproven> = manager.send_unproven(handle, text);
    let staged: StageReceipt = manager.stage(handle, text)?;
    let _: Result<Receipt> = manager.submit_staged(handle, &staged);
    manager.cancel_staged(handle, &staged)
}

fn keys(manager: &SessionManager, key: &str) -> Result<()> {
    let _: Result<KeyStatus> = manager.key_status(key);
    manager.allow_resend(key)
}

fn queue(manager: &SessionManager, handle: &SessionHandle, text: impl Into<Submission>, time: Duration) -> Result<()> {
    let ticket: Ticket = manager.enqueue(handle, text)?;
    let _: [Option<Result<Receipt>>; 2] = [ticket.outcome(), ticket.wait(time)];
    let id: TicketId = ticket.id();
    let _: Result<Vec<Queued>> = manager.queued(handle);
    let _: [Result<()>; 2] = [manager.move_to_front(handle, id), manager.cancel_queued(handle, id)];
    manager.resume_queue(handle)
}

fn write(manager: &SessionManager, handle: &SessionHandle, input: impl Into<Input> + Copy) -> Result<()> {
    let _: [Input; 4] = [Input::new(input), Input::new(b"bytes"), Input::new(&[0_u8][..]), Input::new(Key::Enter)];
    let ticket: WriteTicket = manager.begin_write(handle, input)?;
    let _: [Result<()>; 3] = [ticket.wait(), manager.write(handle, input), manager.note_input(handle)];
    manager.resize(handle, Size::MIN)
}

fn serve(manager: &SessionManager, handle: &SessionHandle, client: &str, fence: Fence, time: Duration) -> Result<()> {
    let attachment: Attachment = manager.attach(handle, client)?;
    let connection: Connection = attachment.connection;
    let _: (&SessionHandle, &str, u64) = (connection.handle(), connection.client(), connection.generation());
    let _: Input = Input::new("keys").fence(fence).via(&connection).sequenced(&connection, 1_u64).timeout(time);
    let () = manager.detach(&connection);
    manager.skip_to(&connection, 2_u64)
}

fn observe(manager: &SessionManager, handle: &SessionHandle, turn: TurnId, time: Duration) -> Result<()> {
    let _: [Result<Snapshot>; 2] = [manager.snapshot(handle), manager.wait_ready(handle, time)];
    let _: Result<TurnOutcome> = manager.wait_turn(handle, turn, time);
    let diagnoses: Vec<Diagnosis> = manager.diagnostics();
    let _: bool = diagnoses.iter().all(Diagnosis::is_healthy);
    let mut events: Subscription = manager.subscribe(handle)?;
    let _: [Result<Event>; 2] = [events.recv(), events.recv_timeout(time)];
    let _: Result<Option<Event>> = events.try_recv();
    let _: Option<Event> = events.next();
    Ok(())
}

fn control(manager: &SessionManager, handle: &SessionHandle, word: &str, ids: (TurnId, DialogId, Fence, Profile)) {
    let (turn, dialog, fence, profile) = ids;
    let _: [Result<Interrupted>; 2] = [manager.interrupt(handle), manager.interrupt_turn(handle, turn)];
    let _: [Result<()>; 8] = [
        manager.answer_dialog(handle, dialog, word),
        manager.clear_composer(handle, fence),
        manager.release_isolation(handle),
        manager.take_over(handle, word),
        manager.hand_back(handle),
        manager.set_profile(handle, profile),
        manager.report_status(handle, Status::Idle),
        manager.clear_limit(handle),
    ];
}

fn values<T>(name: impl Into<SessionId>, bytes: impl AsRef<[u8]>, fence: Fence, state: RunState, secret: T) {
    let (runtime, _): (RuntimeId, u64) = (fence.runtime(), fence.epoch());
    let handle: SessionHandle = SessionHandle::new(name, runtime);
    let (session, _): (&SessionId, RuntimeId) = (handle.session(), handle.runtime());
    let _: &str = session.as_str();
    let _: &[u8; 32] = Digest::of(bytes).as_bytes();
    let _: (&'static str, bool) = (RunState::as_str(state), RunState::is_busy(state));
    let private: Private<T> = Private::new(secret);
    let _: &T = &private;
    let _: &dyn std::fmt::Debug = &private;
    let _: T = private.into_inner();
}

const SIZES: [Size; 2] = [Size::MIN, Size::new(80_u16, 24_u16)];
const STATES: &[RunState] = RunState::ALL;

#[cfg(feature = "tmux")]
fn hold(manager: &SessionManager, spec: SessionSpec, session: &SessionId, path: impl Into<PathBuf> + Copy) {
    let tmux: ptyfence::Tmux = ptyfence::Tmux::new(path).program(path).allow_attached_clients(true);
    let _: PathBuf = tmux.socket(session);
    let _: Result<Vec<SessionHandle>> = tmux.sessions();
    let _: Result<SessionHandle> = manager.adopt(&tmux, session);
    let _: SessionSpec = spec.held_by(tmux);
}
