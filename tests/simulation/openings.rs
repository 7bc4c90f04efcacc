//! The first steps of some schedules. They lead to states that random steps seldom reach.

use fastrand::Rng;
use ptyfence::transport::Health;

use crate::calls::TIMEOUT;
use crate::display::Tear;
use crate::driver::Obstacle;
use crate::program::{Species, Swallow};
use crate::schedule::{Call, Step, TEXTS, one_in, pick};

fn submit(text: &str) -> Step {
    Step::Call(Call::Submit { submit: text.into(), fenced: false })
}

fn keys(keys: &'static str) -> Step {
    Step::Call(Call::Type { keys, fenced: false, timeout: TIMEOUT })
}

fn jam(room: usize, rng: &mut Rng) -> Step {
    Step::Obstacle(room, Obstacle::Jam { ms: pick(rng, &[20, 500, 6000]) })
}

fn pause(rng: &mut Rng) -> Step {
    Step::Pass(pick(rng, &[0, 5, 50, 200, 500]))
}

/// Something that a submission must not go on after.
fn upset(rng: &mut Rng) -> Step {
    let owner = Step::Call(Call::Owner(Some("ann")));
    pick(rng, &[Step::CancelOldest, Step::Leave, Step::OpenDialog, owner, keys("A"), Step::WorkUnasked(2000)])
}

pub fn draw_opening(rng: &mut Rng, species: Species) -> Vec<Step> {
    let text = pick(rng, &TEXTS);
    let is_agent = matches!(species, Species::Agent | Species::FussyAgent);
    match rng.u8(..20) {
        // The terminal is full in the middle of a text.
        0 | 1 => vec![jam(rng.usize(1..20), rng), submit(text), pause(rng), upset(rng)],
        // It is full in the middle of one of the keys that follow a swallowed Enter.
        2 | 3 if is_agent => {
            let mut steps = vec![Step::Swallow(Swallow::Silently), submit(text)];
            steps.extend(std::iter::repeat_n(Step::AwaitWrite, rng.usize(..3)));
            steps.extend([jam(1, rng), Step::AwaitWrite, upset(rng)]);
            steps
        }
        // A person types the very prompt of a turn that is being stopped.
        4 if is_agent => {
            let interrupt = Step::Call(Call::Interrupt { of_snapshot_turn: false });
            let mut steps = vec![interrupt, pause(rng), keys(TEXTS[0]), pick(rng, &[Step::OpenDialog, Step::Snapshot])];
            rng.shuffle(&mut steps);
            [vec![submit(TEXTS[0]), Step::Pass(200)], steps].concat()
        }
        // A dialog tears, and then no frame can be read for a time.
        5 if is_agent => {
            let answer = Step::Call(Call::Answer("Yes"));
            let mut steps = vec![Step::OpenDialog, Step::Pass(500), Step::Stall(8000), answer.clone(), Step::Pass(200)];
            steps.extend([Step::Repaint(Tear::Blank), Step::Pass(0)]);
            steps.extend([Step::Health(Health::ProbeFailed), Step::Pass(1000)]);
            steps.extend([Step::Health(Health::Good), Step::Pass(500), answer]);
            steps
        }
        // A person leaves a paste open.
        6 if is_agent && one_in(rng, 2) => vec![keys("\x1b[200~AB"), Step::Pass(3000), keys("C"), submit(text)],
        // The host says that the program is idle, where the screen does not.
        7 if is_agent && one_in(rng, 2) => vec![Step::Call(Call::Report), Step::Tear(Tear::NoChrome, 1), submit(text)],
        _ => Vec::new(),
    }
}
