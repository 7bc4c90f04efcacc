//! Each test is one race. All of them also fail on a deadlock, a lost wake-up or a thread that is left behind.

use super::reactor::QUIT;
use super::{Host, PATIENCE, STAGE_LIFETIME, Tracked, explore, lines, spec};
use crate::screen::{Effects, Screen};
use crate::sync::{now, thread};
use crate::{CancelToken, Delivery, Error, Event, KeyStatus, Size, Submission};

/// Longer than the link has room for.
const TEXT: &str = "please run all of the tests";

fn plain(submission: Submission) -> Submission {
    submission
}

/// Races a submission against `rival`, and returns what that gave.
fn submit_against<T: Send + 'static>(
    host: &Host,
    rival: impl FnOnce(&crate::SessionManager, &crate::SessionHandle) -> T + Send + 'static,
) -> T {
    let ((tracked, submitter), rival) = (host.submit(TEXT, plain), host.spawn(rival));
    let (result, rival) = (submitter.join(), rival.join());
    tracked.check(&result);
    rival
}

#[test]
fn keys_are_kept_beside_a_submission_that_is_cancelled() {
    explore(|host| {
        let token = CancelToken::new();
        let (tracked, submitter) = host.submit(TEXT, |submission| submission.cancel_token(&token));
        let typist = host.spawn(|manager, session| ["a", "b", "\r"].map(|key| manager.write(session, key).unwrap()));
        let canceller = thread::spawn(move || token.cancel());
        tracked.check(&submitter.join());
        typist.join();
        canceller.join();
        assert_eq!(lines()[0].iter().filter(|line| *line != TEXT).collect::<Vec<_>>(), ["ab"]);
    });
}

#[test]
fn held_writes_and_a_resize_go_out_in_order() {
    explore(|host| {
        let resizer = host.spawn(|manager, session| manager.resize(session, Size::new(50, 6)).unwrap());
        submit_against(host, |manager, session| {
            let tickets = ["a", "b", "c\r"].map(|key| manager.begin_write(session, key).unwrap());
            tickets.into_iter().rev().for_each(|ticket| ticket.wait().unwrap());
        });
        resizer.join();
        assert!(lines()[0].contains(&"abc".into()));
    });
}

#[test]
fn nothing_for_the_old_runtime_reaches_the_new_one() {
    explore(|host| {
        let typist = host.spawn(|manager, session| manager.write(session, "old\r"));
        let other = host.spawn(|manager, session| manager.restart(session));
        let restarts = [submit_against(host, |manager, session| manager.restart(session)), other.join()];
        let _ = typist.join();
        let [new] = &restarts.iter().flatten().collect::<Vec<_>>()[..] else { panic!("one must win: {restarts:?}") };
        host.manager.wait_ready(new, PATIENCE).unwrap();
        host.manager.submit_guarded(new, "new").unwrap();
        assert_eq!(lines()[1..], [["new"]]);
    });
}

#[test]
fn stop_remove_and_an_exit_end_a_submission_once() {
    explore(|host| {
        let quitter = host.spawn(|manager, session| manager.write(session, format!("{QUIT}\r")));
        let remover = host.spawn(|manager, session| manager.remove(session));
        let stopped = submit_against(host, |manager, session| manager.stop(session));
        assert!(matches!(stopped, Ok(_) | Err(Error::SessionNotFound { .. })), "{stopped:?}");
        remover.join().unwrap();
        let _ = quitter.join();
        assert_eq!(host.manager.sessions(), []);
    });
}

#[test]
fn shutdown_releases_every_waiter_and_leaves_no_program() {
    explore(|host| {
        let events = host.manager.subscribe(&host.session).unwrap();
        let viewer = thread::spawn(|| events.count());
        let spawner = host.spawn(|manager, _| manager.spawn(spec()).map(drop));
        let restarter = host.spawn(|manager, session| manager.restart(session).map(drop));
        let second = host.spawn(|manager, _| manager.shutdown());
        submit_against(host, |manager, _| manager.shutdown()).unwrap();
        second.join().unwrap();
        viewer.join();
        for result in [spawner.join(), restarter.join()] {
            assert!(matches!(result, Ok(()) | Err(Error::Closing { .. })), "{result:?}");
        }
    });
}

#[test]
fn a_foreground_submission_gets_past_a_background_one() {
    explore(|host| {
        let (background, first) = host.submit(TEXT, plain);
        let (foreground, second) = host.submit("from a person", Submission::foreground);
        let observer = host.spawn(|manager, session| manager.snapshot(session).unwrap());
        let (first, second) = (first.join(), second.join());
        observer.join();
        background.check(&first);
        foreground.check(&second);
        assert!(second.is_ok() || first.is_ok(), "{first:?} and {second:?}");
    });
}

#[test]
fn an_interrupt_and_a_waiter_are_answered() {
    explore(|host| {
        let waiter = host.spawn(|manager, session| manager.wait_ready(session, PATIENCE));
        submit_against(host, |manager, session| manager.interrupt(session)).unwrap();
        waiter.join().unwrap();
    });
}

#[test]
fn a_hook_may_call_the_manager_while_another_thread_does() {
    explore(|host| {
        let inner = host.clone();
        let (tracked, submitter) = host.submit(TEXT, |submission| {
            submission.can_write(move || {
                let nested = inner.manager.submit_guarded(&inner.session, "nested");
                assert!(matches!(nested, Err(Error::Reentrant { .. })), "{nested:?}");
                inner.manager.snapshot(&inner.session).is_ok()
            })
        });
        // Not in a hook, though a hook is running.
        host.manager.write(&host.session, "key\r").unwrap();
        tracked.check(&submitter.join());
    });
}

#[test]
fn one_key_delivers_once() {
    explore(|host| {
        let token = CancelToken::new();
        let keyed = |submission: Submission| submission.idempotency_key("key");
        let calls = [
            host.submit(TEXT, |it| keyed(it).cancel_token(&token)),
            host.submit(TEXT, keyed),
            host.submit(TEXT, keyed),
        ];
        let canceller = thread::spawn(move || token.cancel());
        let ends = calls.map(|(tracked, call)| (call.join(), tracked.hooks()));
        canceller.join();
        assert_eq!(lines(), [[TEXT]]);
        let KeyStatus::Accepted(receipt) = host.manager.key_status("key").unwrap() else { panic!("{ends:?}") };
        let accepted: Vec<_> =
            ends.iter().filter(|(result, _)| result.as_ref().is_ok_and(|it| *it == receipt)).collect();
        assert!(
            accepted.len() == 3 || matches!(ends[0].0, Err(Error::Cancelled { .. })) && accepted.len() == 2,
            "{ends:?}"
        );
        let hooks = accepted.iter().fold((0, 0), |sum, (_, hooks)| (sum.0 + hooks.0, sum.1 + hooks.1));
        assert_eq!(hooks, (1, 0), "{ends:?}");
    });
}

#[test]
fn a_stage_is_sent_or_cancelled_or_expires() {
    explore(|host| {
        let (tracked, submission) = Tracked::new(TEXT);
        let staged = host.manager.stage(&host.session, submission).unwrap();
        let receipt = staged.clone();
        let canceller = host.spawn(move |manager, session| {
            thread::sleep(STAGE_LIFETIME);
            manager.cancel_staged(session, &receipt)
        });
        thread::sleep(STAGE_LIFETIME * u32::from(shuttle::rand::Rng::r#gen::<bool>(&mut shuttle::rand::thread_rng())));
        let result = host.manager.submit_staged(&host.session, &staged);
        let _ = canceller.join();
        host.manager.wait_ready(&host.session, PATIENCE).unwrap();
        tracked.check(&result);
    });
}

#[test]
fn shutdown_waits_for_the_hook_of_a_stage() {
    explore(|host| {
        let (tracked, submission) = Tracked::new(TEXT);
        let stager = host.spawn(|manager, session| manager.stage(session, submission));
        let resizer = host.spawn(|manager, session| manager.resize(session, Size::new(50, 6)));
        let _ = (stager.join(), resizer.join());
        host.manager.shutdown().unwrap();
        assert_eq!(tracked.hooks().1, 1);
        assert_eq!(lines().concat(), [""; 0]);
    });
}

#[test]
fn queued_prompts_go_in_order_around_a_person_and_a_cancel() {
    explore(|host| {
        let typist = host.spawn(|manager, session| manager.write(session, "key\r").unwrap());
        let queued = ["first", "second", "third"].map(|text| {
            let (tracked, submission) = Tracked::new(text);
            (tracked, host.manager.enqueue(&host.session, submission).unwrap())
        });
        let _ = host.manager.cancel_queued(&host.session, queued[1].1.id());
        for (tracked, ticket) in &queued {
            tracked.check(&ticket.wait(PATIENCE).expect("the queue has stalled"));
        }
        typist.join();
        let mut taken = lines().concat();
        taken.retain(|line| line != "key");
        assert!(taken == ["first", "third"] || taken == ["first", "second", "third"], "{taken:?}");
    });
}

#[test]
fn shutdown_gives_every_ticket_its_outcome() {
    explore(|host| {
        let queued = ["first", "second"].map(|text| {
            let (tracked, submission) = Tracked::new(text);
            (tracked, host.manager.enqueue(&host.session, submission).unwrap())
        });
        host.manager.shutdown().unwrap();
        let outcomes = queued.each_ref().map(|(_, ticket)| ticket.outcome().expect("shutdown has not waited"));
        for ((tracked, _), outcome) in queued.iter().zip(outcomes) {
            assert_ne!(outcome.as_ref().err().map(Error::delivery), Some(Delivery::Stranded));
            tracked.check(&outcome);
        }
    });
}

#[test]
fn a_subscriber_that_lags_ends_on_the_true_screen() {
    static LAGS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    explore(|host| {
        let events = host.manager.subscribe(&host.session).unwrap();
        let viewer = thread::spawn(|| {
            let mut screen = Screen::new(Size::new(40, 6), 0);
            for event in events {
                match event {
                    Event::Output(bytes) | Event::Repaint { bytes, .. } => {
                        screen.feed(&bytes, now(), &mut Effects::default())
                    }
                    Event::Lagged { .. } => _ = LAGS.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
                    _ => {}
                }
            }
            screen.last_frame().text()
        });
        for text in ["one", "two", "three"] {
            host.manager.submit_guarded(&host.session, Tracked::new(text).1).unwrap();
        }
        let shown = host.manager.wait_ready(&host.session, PATIENCE).unwrap().screen;
        host.manager.remove(&host.session).unwrap();
        assert_eq!(viewer.join(), *shown);
    });
    assert_ne!(LAGS.load(std::sync::atomic::Ordering::Relaxed), 0, "no schedule made it lag");
}

#[test]
fn a_waiting_subscriber_is_woken_by_output() {
    explore(|host| {
        let mut events = host.manager.subscribe(&host.session).unwrap();
        let viewer = thread::spawn(move || events.find(|event| matches!(event, Event::Output(_))));
        host.manager.write(&host.session, "a").unwrap();
        assert!(matches!(viewer.join(), Some(Event::Output(bytes)) if **bytes == *b"a"));
    });
}
