//! Runs a host's hooks, and refuses a call from inside one that would wait for the hook's own submission.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::fence::{Core, Op};
use crate::{BoxError, Delivery, Error, Result, RuntimeId, sync};

/// A submission whose hook is running on this thread.
pub struct RunningHook {
    pub runtime: RuntimeId,
    /// `None` once the submission has ended, as in `on_not_submitted`.
    pub op: Option<Op>,
    pub key: Option<String>,
}

sync::thread_local! {
    static RUNNING_HOOKS: RefCell<Vec<RunningHook>> = const { RefCell::new(Vec::new()) };
}

fn check_no_hook(would_wait: impl Fn(&RunningHook) -> bool) -> Result<()> {
    if RUNNING_HOOKS.with_borrow(|hooks| hooks.iter().any(would_wait)) { Err(Error::Reentrant {}) } else { Ok(()) }
}

/// Fails if a hook of the submission that holds the session's input is the caller.
pub fn check_not_in_leased_hook(core: &Core) -> Result<()> {
    check_no_hook(|hook| hook.runtime == core.runtime() && hook.op.is_some_and(|op| core.is_leased_to(op)))
}

/// Fails if a hook of an unfinished submission to `runtime` is the caller.
pub fn check_not_in_hook(runtime: RuntimeId) -> Result<()> {
    check_no_hook(|hook| hook.runtime == runtime && hook.op.is_some())
}

pub fn is_in_hook() -> bool {
    check_no_hook(|_| true).is_err()
}

/// Fails if a hook of the submission that has `key` is the caller.
pub fn check_not_in_hook_of_key(key: &str) -> Result<()> {
    check_no_hook(|hook| hook.key.as_deref() == Some(key))
}

/// An error or a panic in `hook` is `HookFailed`, with `name`.
pub fn run<T>(name: &'static str, running: RunningHook, hook: impl FnOnce() -> Result<T, BoxError>) -> Result<T> {
    RUNNING_HOOKS.with_borrow_mut(|hooks| hooks.push(running));
    let result = catch_unwind(AssertUnwindSafe(hook)).unwrap_or_else(|_| Err("the hook panicked".into()));
    RUNNING_HOOKS.with_borrow_mut(Vec::pop);
    result.map_err(|source| Error::HookFailed { hook: name, source: source.into(), delivery: Delivery::NotWritten })
}
