//! A wall clock that jumps, as it does when it is set or the machine wakes.

use ptyfence::WhenBusy;

use super::*;

/// Plays `story` with a jump of ten minutes forward, with one back, and with none.
fn with_each_jump(story: impl Fn(Act)) {
    story(|scene| scene.wall_at_start += ms(600_000));
    story(|scene| scene.wall_at_start -= ms(600_000));
    story(|_| {});
}

/// Lets 100 ms pass, and has the fence see the jump.
fn meanwhile(scene: &mut Scene, jump: Act) {
    scene.pass(100);
    jump(scene);
    scene.look();
}

#[test]
fn a_key_settles_in_its_own_time() {
    with_each_jump(|jump| {
        let mut scene = Scene::new(PLAIN);
        scene.press(LEFT);
        scene.sent.clear();
        scene.submit("go", WhenBusy::Refuse);
        meanwhile(&mut scene, jump);
        assert_eq!(scene.next_input().0, 120);
    });
}

#[test]
fn a_call_ends_at_its_own_deadline() {
    with_each_jump(|jump| {
        let mut scene = showing(working("", ""));
        let op = scene.submit("go", WhenBusy::Wait);
        meanwhile(&mut scene, jump);
        assert_eq!(scene.result(op), (9900, "TimedOut".into()));
    });
}

#[test]
fn a_probe_and_the_end_of_a_turn_wait_their_own_time() {
    with_each_jump(|jump| {
        let mut scene = showing(guessed(2, true));
        scene.sent.clear();
        meanwhile(&mut scene, jump);
        assert_eq!(scene.next_input(), (120, RIGHT.into()));

        let mut scene = Scene::new(SIGNS);
        scene.ask("go", working("go", ""));
        scene.show(done("go", "hi"));
        meanwhile(&mut scene, jump);
        assert_eq!(scene.end(), "50: Finished by Screen with the screen");
    });
}

#[test]
fn a_usage_limit_lasts_as_long_as_it_had_to_go_when_it_was_first_seen() {
    with_each_jump(|jump| {
        let mut scene = Scene::new(PLAIN);
        let resets_at = Some(scene.wall() + ms(5000));
        scene.show(failing(Activity::Idle, FailureKind::UsageLimit { resets_at }, "limit"));
        meanwhile(&mut scene, jump);
        assert_eq!(scene.time_to_ready(), 4900);
    });
}

#[test]
fn a_row_that_was_read_before_enter_does_not_confirm_it_whatever_its_time() {
    with_each_jump(|jump| {
        let mut scene = Scene::new(FILE);
        scene.converse("go", "hi");
        meanwhile(&mut scene, jump);
        let op = scene.enter("go");
        assert_eq!(scene.result(op).1, "Unconfirmed");
    });
}
