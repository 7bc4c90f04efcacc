//! Hooks and queued prompts that no caller is waiting to run.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use ptyfence::*;
use tempfile::TempDir;

use crate::common::*;
use crate::shell::*;

/// A session that is never ready, so that its prompts stay queued.
fn never_ready(manager: &SessionManager) -> SessionHandle {
    let handle = manager.spawn(SessionSpec::new("cat")).unwrap();
    manager.take_over(&handle, "person").unwrap();
    handle
}

#[test]
fn failing_a_thousand_prompts_takes_a_few_threads_and_runs_each_hook_once() {
    let manager = builder_with(|limits| limits.queued_prompts = 1000).build();
    let (session, runs) = (never_ready(&manager), Arc::new(Mutex::new(Vec::new())));
    let enqueue = |number: usize| {
        let runs = Arc::clone(&runs);
        let hook = move |_: &Error| runs.lock().push((number, std::thread::current().id()));
        manager.enqueue(&session, Submission::new("prompt").on_not_submitted(hook)).unwrap()
    };
    let tickets: Vec<_> = (0..1000).map(enqueue).collect();
    manager.stop(&session).unwrap();
    assert!(tickets.iter().all(|ticket| code(ticket.wait(PATIENCE).unwrap()) == "Exited"));
    let (mut numbers, threads): (Vec<_>, HashSet<_>) = runs.lock().iter().copied().unzip();
    numbers.sort_unstable();
    assert!(numbers.into_iter().eq(0..1000));
    // Threads are counted over the whole run. On a busy machine one can empty the list and end before the next job.
    assert!(threads.len() < 250, "{} threads", threads.len());
}

#[test]
fn stuck_hooks_take_four_threads_and_stall_no_other_session() {
    let (directory, gate, hooks) = (TempDir::new().unwrap(), Gate::default(), Hooks::default());
    let manager = builder_with(|limits| limits.queued_prompts = 1000).build();
    let (stuck, other, shell) = (never_ready(&manager), never_ready(&manager), start(&manager, bash(directory.path())));
    let enqueue = |gate: Gate| manager.enqueue(&stuck, Submission::new("x").on_not_submitted(move |_| gate.pass()));
    let tickets: Vec<_> = (0..1000).map(|_| enqueue(gate.clone()).unwrap()).collect();
    manager.stop(&stuck).unwrap();
    eventually("the hooks are stuck", || gate.arrivals() >= 4);

    let cancelled = manager.enqueue(&other, hooks.on("cancelled")).unwrap();
    manager.cancel_queued(&other, cancelled.id()).unwrap();
    assert_eq!((code(cancelled.wait(PATIENCE).unwrap()), hooks.unwinds()), ("Cancelled", 1));
    manager.enqueue(&shell, logs("queued")).unwrap();
    eventually("the other queue has gone on", || log(directory.path()) == ["queued"]);
    assert_eq!(gate.arrivals(), 4);

    gate.open();
    assert!(tickets.iter().all(|ticket| ticket.wait(PATIENCE).is_some()));
    assert_eq!(gate.arrivals(), 1000);
}

#[test]
fn a_shutdown_that_leaves_a_hook_running_times_out_and_can_be_repeated() {
    let (manager, gate) = (builder_with(|limits| limits.withdrawal_timeout = A_WHILE).build(), Gate::default());
    let passing = gate.clone();
    let slow = Submission::new("prompt").on_not_submitted(move |_| passing.pass());
    let ticket = manager.enqueue(&never_ready(&manager), slow).unwrap();
    assert_eq!(code(manager.shutdown()), "TimedOut");
    assert!(ticket.outcome().is_none());
    gate.open();
    assert_eq!(code(ticket.wait(PATIENCE).unwrap()), "Closing");
    assert_eq!((code(manager.shutdown()), gate.arrivals()), ("Ok", 1));
}

/// Each thread's stack takes 2 GiB of address space, so a limit on that stops threads and nothing else, even for root.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[test]
fn while_no_thread_can_start_jobs_wait_in_a_bounded_list_and_sessions_go_on() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    if !is_alone("RUST_MIN_STACK=2147483648") {
        return;
    }
    let (directory, hooks) = (TempDir::new().unwrap(), Hooks::default());
    let manager = builder_with(|limits| limits.queued_prompts = 2).build();
    let [queued, other] = ["queued", "other"].map(|name| start(&manager, bash(directory.path()).name(name)));
    let (idle, before) = (never_ready(&manager), getrlimit(Resource::As));
    let used = proc_number("/proc/self/status", "VmSize:") << 10;
    setrlimit(Resource::As, Rlimit { current: Some(used + (1 << 30)), ..before }).unwrap();
    assert!(std::thread::Builder::new().spawn(|| ()).is_err());

    let ticket = manager.enqueue(&queued, logs("queued")).unwrap();
    eventually("the prompt is due", || manager.queued(&queued).unwrap().iter().any(|prompt| prompt.submitting));
    let cancel = || {
        let ticket = manager.enqueue(&idle, hooks.on("cancelled"))?;
        manager.cancel_queued(&idle, ticket.id()).map(|()| ticket)
    };
    let cancelled: Vec<_> = (0..8).map(|_| cancel().unwrap()).collect();
    assert_eq!(hooks.unwinds(), 0);
    assert_eq!((code(cancel()), hooks.unwinds()), ("LimitReached", 1));
    run_logged(&manager, &other, "other");
    assert!(ticket.outcome().is_none());

    setrlimit(Resource::As, before).unwrap();
    manager.wait_turn(&queued, ticket.wait(PATIENCE).unwrap().unwrap().turn, PATIENCE).unwrap();
    assert!(cancelled.iter().all(|ticket| code(ticket.wait(PATIENCE).unwrap()) == "Cancelled"));
    assert_eq!((log(directory.path()), hooks.unwinds()), (vec!["other".into(), "queued".into()], 9));
}
