//! The calls that wait, as futures.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use super::builder::SessionManager;
use super::cancel::CancelToken;
use super::executor::block_on;
use super::input::Input;
use super::shared::Shared;
use super::submission::Submission;
use super::workers::{Job, Workers};
use crate::sync::Mutex;
use crate::{
    Answer, Answered, DialogId, ExitStatus, Fence, Interrupted, Receipt, Restart, Result, SessionHandle, SessionId,
    Size, Snapshot, StageReceipt, TurnId, TurnOutcome, Unproven,
};

/// The calls of a [`SessionManager`] that wait, as futures for any executor. No thread is blocked for a call.
///
/// The other calls are on [`manager`](Self::manager). Of those, `spawn` and `adopt` block while they start a process
/// or ask tmux, as `restart` does inside `poll`; `key_status`, `allow_resend` and `release_isolation` block on the
/// ledger. A keyed submission reads the transcript file inside `poll`. Hooks and the ledger run there too, so keep
/// them short. Dropping the last manager blocks, unless [`shutdown`](Self::shutdown) came first.
///
/// Dropping a future cancels its call: a write that has not begun is taken back, and a submission's text is withdrawn
/// and its hook run. `stop`, `remove`, `restart` and `shutdown` carry on once they have begun.
///
/// ```
/// use std::time::Duration;
/// use ptyfence::{SessionManager, SessionSpec};
///
/// # futures_lite::future::block_on(async {
/// let manager = SessionManager::new().to_async();
/// let shell = manager.manager().spawn(SessionSpec::new("bash").arg("--norc"))?;
/// manager.wait_ready(&shell, Duration::from_secs(30)).await?;
/// let receipt = manager.submit_guarded(&shell, "echo async").await?;
/// let turn = manager.wait_turn(&shell, receipt.turn, Duration::from_secs(30)).await?;
/// assert_eq!(*turn.reply.text, "async");
/// manager.shutdown().await
/// # }).unwrap();
/// ```
#[derive(Clone, Debug)]
pub struct AsyncManager(SessionManager);

/// A call that must run to its end. If it is dropped, it is cancelled and finishes on a worker's thread.
struct RunToEnd<T: Send + 'static> {
    future: Option<Pin<Box<dyn Future<Output = T> + Send>>>,
    token: CancelToken,
    session: SessionId,
    workers: Arc<Workers>,
}

impl<T: Send + 'static> Future for RunToEnd<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let poll = self.future.as_mut().map_or(Poll::Pending, |future| future.as_mut().poll(context));
        self.future.take_if(|_| poll.is_ready());
        poll
    }
}

impl<T: Send + 'static> Drop for RunToEnd<T> {
    fn drop(&mut self) {
        let Some(mut future) = self.future.take() else { return };
        self.token.cancel();
        if future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            self.workers.run(Job::long(&self.session, move || drop(block_on(future))));
        }
    }
}

impl SessionManager {
    /// The same manager, with futures for the calls that wait.
    pub fn to_async(&self) -> AsyncManager {
        AsyncManager(self.clone())
    }
}

impl AsyncManager {
    /// The same manager, for the calls that do not wait for a program.
    pub fn manager(&self) -> &SessionManager {
        &self.0
    }

    fn run_to_end<T, F>(
        &self,
        handle: &SessionHandle,
        call: impl FnOnce(Arc<Shared>, SessionHandle, CancelToken) -> F,
    ) -> RunToEnd<T>
    where
        T: Send + 'static,
        F: Future<Output = T> + Send + 'static,
    {
        let token = CancelToken::new();
        let future = call(Arc::clone(&self.0.shared), handle.clone(), token.clone());
        let (session, workers) = (handle.session().clone(), Arc::clone(&self.0.shared.resources.workers));
        RunToEnd { future: Some(Box::pin(future)), token, session, workers }
    }

    /// See [`SessionManager::write`]. The write takes its place in the order when it is first polled.
    pub async fn write(&self, handle: &SessionHandle, input: impl Into<Input>) -> Result<()> {
        self.0.shared.begin_write(handle, input.into(), true)?.outcome().await.map(drop)
    }

    /// See [`SessionManager::resize`].
    pub async fn resize(&self, handle: &SessionHandle, size: Size) -> Result<()> {
        self.0.shared.resize(handle, size).await
    }

    /// See [`SessionManager::submit_guarded`].
    pub fn submit_guarded<S: Into<Submission>>(
        &self,
        handle: &SessionHandle,
        submission: S,
    ) -> impl Future<Output = Result<Receipt>> + Send + use<S> {
        let submission = submission.into();
        self.run_to_end(handle, |shared, handle, token| async move {
            shared.submit_guarded(&handle, submission.cancel_token(&token)).await
        })
    }

    /// See [`SessionManager::send_unproven`].
    pub fn send_unproven<S: Into<Submission>>(
        &self,
        handle: &SessionHandle,
        submission: S,
    ) -> impl Future<Output = Result<Unproven>> + Send + use<S> {
        let submission = submission.into();
        self.run_to_end(handle, |shared, handle, token| async move {
            shared.send_unproven(&handle, submission.cancel_token(&token)).await
        })
    }

    /// See [`SessionManager::stage`].
    pub fn stage<S: Into<Submission>>(
        &self,
        handle: &SessionHandle,
        submission: S,
    ) -> impl Future<Output = Result<StageReceipt>> + Send + use<S> {
        let submission = submission.into();
        self.run_to_end(handle, |shared, handle, token| async move {
            shared.stage(&handle, submission.cancel_token(&token)).await
        })
    }

    /// See [`SessionManager::submit_staged`].
    pub async fn submit_staged(&self, handle: &SessionHandle, staged: &StageReceipt) -> Result<Receipt> {
        self.resume_staged(handle, staged, None).await
    }

    /// See [`SessionManager::submit_staged_timeout`].
    pub async fn submit_staged_timeout(
        &self,
        handle: &SessionHandle,
        staged: &StageReceipt,
        timeout: Duration,
    ) -> Result<Receipt> {
        self.resume_staged(handle, staged, Some(timeout)).await
    }

    async fn resume_staged(
        &self,
        handle: &SessionHandle,
        staged: &StageReceipt,
        timeout: Option<Duration>,
    ) -> Result<Receipt> {
        let staged = staged.clone();
        self.run_to_end(handle, |shared, handle, token| async move {
            shared.submit_staged(&handle, &staged, Some(token), timeout).await
        })
        .await
    }

    /// See [`SessionManager::cancel_staged`].
    pub async fn cancel_staged(&self, handle: &SessionHandle, staged: &StageReceipt) -> Result<()> {
        let staged = staged.clone();
        self.run_to_end(handle, |shared, handle, _| async move { shared.cancel_staged(&handle, &staged).await }).await
    }

    /// See [`SessionManager::interrupt`].
    pub async fn interrupt(&self, handle: &SessionHandle) -> Result<Interrupted> {
        self.0.shared.interrupt(handle, None, None).await
    }

    /// See [`SessionManager::interrupt_turn`].
    pub async fn interrupt_turn(&self, handle: &SessionHandle, turn: TurnId) -> Result<Interrupted> {
        self.0.shared.interrupt(handle, Some(turn), None).await
    }

    /// See [`SessionManager::interrupt_timeout`].
    pub async fn interrupt_timeout(&self, handle: &SessionHandle, timeout: Duration) -> Result<Interrupted> {
        self.0.shared.interrupt(handle, None, Some(timeout)).await
    }

    /// See [`SessionManager::interrupt_turn_timeout`].
    pub async fn interrupt_turn_timeout(
        &self,
        handle: &SessionHandle,
        turn: TurnId,
        timeout: Duration,
    ) -> Result<Interrupted> {
        self.0.shared.interrupt(handle, Some(turn), Some(timeout)).await
    }

    /// See [`SessionManager::answer_dialog`].
    pub async fn answer_dialog(&self, handle: &SessionHandle, dialog: DialogId, label: &str) -> Result<()> {
        self.answer(handle, dialog, label).await.map(drop)
    }

    /// See [`SessionManager::answer_dialog_timeout`].
    pub async fn answer_dialog_timeout(
        &self,
        handle: &SessionHandle,
        dialog: DialogId,
        label: &str,
        timeout: Duration,
    ) -> Result<()> {
        self.answer(handle, dialog, Answer::choice(label).timeout(timeout)).await.map(drop)
    }

    /// See [`SessionManager::answer`].
    pub async fn answer(
        &self,
        handle: &SessionHandle,
        dialog: DialogId,
        answer: impl Into<Answer>,
    ) -> Result<Answered> {
        self.0.shared.answer(handle, dialog, answer.into()).await
    }

    /// See [`SessionManager::clear_composer`].
    pub async fn clear_composer(&self, handle: &SessionHandle, fence: Fence) -> Result<()> {
        self.0.shared.clear_composer(handle, fence).await
    }

    /// See [`SessionManager::snapshot`].
    pub async fn snapshot(&self, handle: &SessionHandle) -> Result<Snapshot> {
        self.0.shared.snapshot(handle).await
    }

    /// See [`SessionManager::wait_ready`].
    pub async fn wait_ready(&self, handle: &SessionHandle, timeout: Duration) -> Result<Snapshot> {
        self.0.shared.wait_ready(handle, timeout).await
    }

    /// See [`SessionManager::wait_turn`].
    pub async fn wait_turn(&self, handle: &SessionHandle, turn: TurnId, timeout: Duration) -> Result<TurnOutcome> {
        self.0.shared.wait_turn(handle, turn, timeout).await
    }

    /// See [`SessionManager::wait_output`].
    pub async fn wait_output(
        &self,
        handle: &SessionHandle,
        turn: TurnId,
        pattern: &str,
        timeout: Duration,
    ) -> Result<Option<crate::Private<String>>> {
        self.0.shared.wait_output(handle, turn, pattern, timeout).await
    }

    /// See [`SessionManager::stop`].
    pub async fn stop(&self, handle: &SessionHandle) -> Result<ExitStatus> {
        self.0.shared.stop(handle).await
    }

    /// See [`SessionManager::remove`].
    pub async fn remove(&self, handle: &SessionHandle) -> Result<ExitStatus> {
        self.run_to_end(handle, |shared, handle, _| async move { shared.remove(&handle).await }).await
    }

    /// See [`SessionManager::restart`].
    pub async fn restart(&self, handle: &SessionHandle) -> Result<SessionHandle> {
        self.restart_with(handle, Restart::new()).await
    }

    /// See [`SessionManager::restart_with`].
    pub async fn restart_with(&self, handle: &SessionHandle, restart: Restart) -> Result<SessionHandle> {
        self.run_to_end(handle, |shared, handle, _| async move { shared.restart(&handle, restart).await }).await
    }

    /// See [`SessionManager::shutdown`]. It joins the manager's thread, so it runs on a thread of its own.
    pub async fn shutdown(&self) -> Result<()> {
        let slot = Arc::new(Mutex::new((None, None::<Waker>)));
        let (shared, filled) = (Arc::clone(&self.0.shared), Arc::clone(&slot));
        let work = move || {
            let result = shared.shutdown();
            let waker = std::mem::replace(&mut *filled.lock(), (Some(result), None)).1;
            waker.into_iter().for_each(Waker::wake);
        };
        crate::sync::thread::Builder::new().spawn(work).map_err(crate::Error::io)?;
        poll_fn(|context| {
            let (result, waker) = &mut *slot.lock();
            *waker = Some(context.waker().clone());
            result.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}
