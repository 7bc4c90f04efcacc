//! The steps that a schedule is made of, and how they are drawn.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem::discriminant;

use fastrand::Rng;
use ptyfence::fence::{Hooks, Kind, Want};
use ptyfence::transport::Health;
use ptyfence::{Error, Fence, Key, Limits, Size, Status, TurnId, WaitReason, WhenBusy};

use crate::calls::{Reason, Submit, TIMEOUT, Write};
use crate::display::Tear;
use crate::driver::{Obstacle, Rig, Start, runtime};
use crate::file::File;
use crate::keyboard::{BACKSPACE, CLEAR, ENTER, LEFT, NEXT_OPTION};
use crate::openings::draw_opening;
use crate::program::{OPTIONS, Species, Swallow, Traits, ms};

#[derive(Clone, Debug)]
pub enum Step {
    Pass(u64),
    /// Lets time pass until the terminal has taken more input, if it does so soon.
    AwaitWrite,
    Call(Call),
    /// The same, naming the runtime before this one.
    Stale(Call),
    ReturnFromHook {
        agrees: bool,
    },
    CancelOldest,
    Snapshot,
    Detach(usize),
    Restart,
    Shutdown,

    Query,
    Stall(u64),
    Tear(Tear, u8),
    Repaint(Tear),
    Swallow(Swallow),
    Obstacle(usize, Obstacle),
    OpenDialog,
    AskInNextTurn,
    DropDialog,
    WorkUnasked(u64),
    Health(Health),
    Leave,
    Die,
}

#[derive(Clone, Debug)]
pub enum Call {
    /// `fenced`: with the fence of the latest snapshot.
    Type {
        keys: &'static str,
        fenced: bool,
        timeout: u64,
    },
    Press(Key, &'static [u8]),
    /// A client's next frame, or one `offset` from that.
    Frame {
        client: usize,
        offset: i64,
        on_old_connection: bool,
    },
    Reconnect(usize),
    TypeOutside,
    Submit {
        submit: Submit,
        fenced: bool,
    },
    SubmitStaged,
    CancelStaged,
    Interrupt {
        of_snapshot_turn: bool,
    },
    Answer(&'static str),
    Clear,
    Release,
    Resize(u16),
    Owner(Option<&'static str>),
    SetProfile,
    Report,
    ClearLimit,
    WaitReady,
    Enqueue(&'static str, Option<u64>),
    Requeue(u8),
    SkipNothing,
}

pub const TEXTS: [&str; 5] =
    ["run the tests", "go", "two lines\nof text", "a text that is long enough to scroll or collapse", "look again"];
const TYPED: [&str; 12] =
    ["A", "B", "CDE", "FG\n", "\n", "\x08", "\x17", "\x0e", "\x1b[I", "\x1b[I", "", "\x1b[200~PASTED\x1b[201~"];
const NAMED: [(Key, &[u8]); 6] = [
    (Key::Left, LEFT),
    (Key::Char('N'), b"N"),
    (Key::Ctrl('j'), ENTER),
    (Key::Ctrl('h'), BACKSPACE),
    (Key::Ctrl('w'), CLEAR),
    (Key::Ctrl('n'), NEXT_OPTION),
];
const SPECIES: [Species; 9] = {
    use Species::*;
    [Agent, Agent, Agent, Agent, FussyAgent, FussyAgent, Shell, Shell, Pipe]
};
const FILES: [File; 7] = {
    use File::*;
    [Late(0), Late(120), Late(5000), Missing, EndsEarly, NeverEnds, BesideAnother]
};
const CLIENTS: [&str; 2] = ["left", "right"];

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn one_in(rng: &mut Rng, times: u8) -> bool {
    rng.u8(..times) == 0
}

fn draw_start(seed: u64) -> Start {
    let rng = &mut Rng::with_seed(seed);
    let species = pick(rng, &SPECIES);
    let traits = Traits {
        species,
        read_lag: pick(rng, &[0, 0, 3, 3, 40, 400]),
        draw_lag: pick(rng, &[0, 2, 10]),
        work_lag: pick(rng, &[0, 0, 100]),
        work: pick(rng, &[1, 300, 3000]),
        hides_unread: one_in(rng, 4) && species != Species::Pipe,
        restores_prompt: rng.bool(),
        file: (species == Species::Agent && rng.bool()).then(|| pick(rng, &FILES)),
        ..Traits::default()
    };
    let mut limits = Limits::default();
    (limits.held_writes, limits.stage_lifetime) = (pick(rng, &[2, 256, 256]), ms(pick(rng, &[2000, 20_000])));
    Start { traits, policy: one_in(rng, 3).then_some("No"), adopted: false, limits: limits.into() }
}

fn draw_submit(rng: &mut Rng) -> Submit {
    let hooked = one_in(rng, 3);
    Submit {
        kind: pick(
            rng,
            &[[Kind::Guarded; 4], [Kind::Guarded; 4], [Kind::Stage, Kind::Stage, Kind::Guarded, Kind::Unproven]]
                .concat(),
        ),
        foreground: one_in(rng, 3),
        when_busy: pick(rng, &[WhenBusy::Refuse, WhenBusy::Wait, WhenBusy::Steer]),
        hooks: Hooks { admit: hooked && one_in(rng, 3), commit: hooked && rng.bool(), enter: hooked && rng.bool() },
        timeout: pick(rng, &[30, 1000, TIMEOUT, TIMEOUT]),
        ..pick(rng, &TEXTS).into()
    }
}

fn draw_call(rng: &mut Rng) -> Call {
    match rng.u8(..100) {
        0..14 => Call::Type { keys: pick(rng, &TYPED), fenced: one_in(rng, 5), timeout: pick(rng, &[50, TIMEOUT]) },
        14..19 => {
            let (key, bytes) = pick(rng, &NAMED);
            Call::Press(key, bytes)
        }
        19..25 => Call::Frame {
            client: rng.usize(..2),
            offset: pick(rng, &[-1, 0, 0, 0, 1]),
            on_old_connection: one_in(rng, 8),
        },
        25..27 => Call::Reconnect(rng.usize(..2)),
        27 => Call::TypeOutside,
        28..48 => Call::Submit { submit: draw_submit(rng), fenced: one_in(rng, 6) },
        48..52 => Call::Type { keys: "K", fenced: false, timeout: TIMEOUT },
        52..55 => Call::Interrupt { of_snapshot_turn: false },
        55..58 => Call::Answer("No"),
        58..61 => Call::TypeOutside,
        61..64 => Call::SubmitStaged,
        64 => Call::CancelStaged,
        65..71 => Call::Interrupt { of_snapshot_turn: one_in(rng, 3) },
        71..76 => Call::Answer(pick(rng, &OPTIONS)),
        76..80 => Call::Clear,
        80..82 => Call::Release,
        82..85 => Call::Resize(rng.u16(99..102)),
        85..88 => Call::Owner(pick(rng, &[Some("ann"), None, None])),
        88 => Call::SetProfile,
        89..92 => Call::Report,
        92 => Call::ClearLimit,
        93..95 => Call::WaitReady,
        95..98 => Call::Enqueue(pick(rng, &TEXTS), pick(rng, &[None, Some(500)])),
        98 => Call::Requeue(rng.u8(..3)),
        _ => Call::SkipNothing,
    }
}

/// Most kinds of step are left out of each schedule, or else one fault or another would end every submission early.
pub fn draw_schedule(seed: u64, step_seeds: &[u64]) -> (Start, Vec<Step>) {
    let is_in = |step: &Step| match step {
        Step::Pass(_) | Step::Snapshot | Step::ReturnFromHook { .. } => true,
        Step::Call(Call::Submit { .. } | Call::SubmitStaged) => true,
        Step::Call(call) => is_chosen(seed, call),
        _ => is_chosen(seed, step),
    };
    let draw = |&seed: &u64| {
        let mut rng = Rng::with_seed(seed);
        std::iter::repeat_with(|| draw_step(&mut rng)).find(is_in)
    };
    let start = draw_start(seed);
    let opening = draw_opening(&mut Rng::with_seed(!seed), start.traits.species);
    (start, opening.into_iter().chain(step_seeds.iter().filter_map(draw)).collect())
}

fn is_chosen<T>(seed: u64, kind: &T) -> bool {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((seed, size_of::<T>(), discriminant(kind)));
    hash % 8 < 2 + seed % 4
}

fn draw_step(rng: &mut Rng) -> Step {
    const TEARS: [Tear; 7] = [
        Tear::Blank,
        Tear::EmptyComposer,
        Tear::HalfComposer,
        Tear::NoBusyHint,
        Tear::NoChrome,
        Tear::Update,
        Tear::Flood,
    ];
    match rng.u16(20..300) {
        ..80 => Step::Pass(pick(rng, &[0, 1, 3, 5, 12, 50, 150, 400, 1000, 3000, 7000])),
        80..110 => Step::Repaint(pick(rng, &[Tear::Update, Tear::Flood])),
        110..200 => Step::Call(draw_call(rng)),
        200..208 => Step::Stale(draw_call(rng)),
        208..224 => Step::ReturnFromHook { agrees: !one_in(rng, 5) },
        224..227 => Step::CancelOldest,
        227..236 => Step::Snapshot,
        236 => Step::Detach(rng.usize(..2)),
        237..240 => Step::Restart,
        240 if one_in(rng, 2) => Step::Shutdown,
        240..244 => Step::Query,
        244..250 => Step::Stall(pick(rng, &[100, 1500, 8000])),
        250..262 => Step::Tear(pick(rng, &TEARS), pick(rng, &[1, 2, 3, 20])),
        262..270 => Step::Swallow(pick(rng, &[Swallow::Silently, Swallow::AsNewline, Swallow::AsCompletion])),
        270..279 => {
            let obstacles = [Obstacle::Failure, Obstacle::Jam { ms: 20 }, Obstacle::Jam { ms: 6000 }];
            Step::Obstacle(pick(rng, &[0, 0, 1, 2, 8, 14, 22, 25]), pick(rng, &obstacles))
        }
        279..286 => Step::OpenDialog,
        286..289 => Step::AskInNextTurn,
        289..291 => Step::DropDialog,
        291..294 => Step::WorkUnasked(pick(rng, &[100, 2000])),
        294..298 => {
            let troubles = [Health::Checking, Health::Unfenced, Health::ProbeFailed, Health::Offline];
            Step::Health(if rng.bool() { Health::Good } else { pick(rng, &troubles) })
        }
        298 => Step::Leave,
        _ => Step::Die,
    }
}

/// A session, and what its host remembers from the latest snapshot.
pub struct Host {
    pub rig: Rig,
    fence: Fence,
    turn: Option<TurnId>,
}

impl Host {
    pub fn new(rig: Rig) -> Self {
        Self { fence: rig.core.fence(), turn: None, rig }
    }

    pub fn take(&mut self, step: &Step) {
        let rig = &mut self.rig;
        rig.checker.log(format_args!("STEP {step:?}"));
        let species = rig.program.traits.species;
        let is_awake = !rig.program.dead && !rig.program.has_left && species != Species::Pipe;
        let is_agent = matches!(species, Species::Agent | Species::FussyAgent);
        match *step {
            Step::Pass(time) => rig.pass(time),
            Step::AwaitWrite => {
                let (written, end) = (rig.wire.len(), rig.after(4000));
                while rig.wire.len() == written && rig.now < end {
                    rig.pass(10);
                }
            }
            Step::Call(ref call) => drop(self.call(call)),
            Step::Stale(ref call) => {
                rig.runtime = runtime(rig.restarts.wrapping_sub(1));
                drop(self.call(call));
                self.rig.runtime = self.rig.core.runtime();
            }
            Step::ReturnFromHook { agrees } => {
                if let Some(&op) = rig.asked.keys().next() {
                    rig.return_from_hook(op, agrees);
                }
            }
            Step::CancelOldest => {
                if let Some(&op) = rig.checker.pending.keys().next() {
                    rig.cancel(op);
                }
            }
            Step::Snapshot => {
                rig.refresh();
                let snapshot = rig.core.snapshot(rig.handle());
                (self.fence, self.turn) = (snapshot.fence, snapshot.turn);
            }
            Step::Detach(client) => rig.clients[client].connection.clone().iter().for_each(|it| rig.detach(it)),
            Step::Restart => rig.restart(),
            Step::Shutdown => rig.wind_down(Reason::Shutdown),
            Step::Query if is_awake => rig.query(b"\x1b[1;1R"),
            Step::Stall(time) => rig.program.stalled_until = rig.after(time),
            Step::Tear(tear, frames) => rig.display.tears = Some((tear, frames)),
            Step::Repaint(tear) if is_awake => {
                rig.display.tears = Some((tear, 1));
                rig.display.repaint(rig.now);
            }
            Step::Swallow(how) if is_agent => rig.program.swallows.push_back(how),
            Step::Obstacle(room, obstacle) => rig.obstacle = Some((room, obstacle)),
            Step::OpenDialog if is_agent => rig.program.open_dialog(),
            Step::AskInNextTurn => rig.program.will_ask = is_agent,
            Step::DropDialog if rig.program.input.is_empty() => rig.program.dialog = None,
            Step::WorkUnasked(time) if rig.program.work.is_none() && is_agent => {
                rig.program.begin_work(rig.now, time, Vec::new());
            }
            Step::Health(health) => rig.set_health(health),
            Step::Leave if is_awake => rig.leave(),
            Step::Die => rig.die(),
            _ => {}
        }
        // What the program draws now waits in the terminal until the driver next looks.
        if species != Species::Pipe {
            self.rig.display.update(self.rig.now, &self.rig.program, self.rig.program.traits.draw_lag);
        }
    }

    fn call(&mut self, call: &Call) -> Result<(), Error> {
        let rig = &mut self.rig;
        let has_terminal = !rig.program.traits.species.is_headless();
        let receipt = rig.staged.clone().map(|(_, receipt)| receipt);
        match *call {
            Call::Type { keys, fenced, timeout } => {
                let (fence, timeout) = (fenced.then_some(self.fence), Some(timeout));
                rig.try_write(Write { bytes: keys.into(), fence, timeout, ..Write::default() }).map(drop)
            }
            Call::Press(key, bytes) => {
                rig.try_write(Write { bytes: bytes.into(), key: Some(key), ..Write::default() }).map(drop)
            }
            Call::Frame { client, offset, on_old_connection } => self.send_frame(client, offset, on_old_connection),
            Call::Reconnect(client) => self.reconnect(client),
            Call::TypeOutside if rig.program.input.is_empty() && rig.program.has_composer() && has_terminal => {
                rig.type_outside(b"O")
            }
            Call::Submit { ref submit, fenced } => {
                rig.try_submit(Submit { fence: fenced.then_some(self.fence), ..submit.clone() }).map(drop)
            }
            Call::SubmitStaged => receipt.map_or(Ok(()), |receipt| rig.submit_staged(&receipt).map(drop)),
            Call::CancelStaged => receipt.map_or(Ok(()), |receipt| rig.cancel_staged(&receipt).map(drop)),
            Call::Interrupt { of_snapshot_turn } => rig.interrupt(self.turn.filter(|_| of_snapshot_turn)).map(drop),
            Call::Answer(label) => rig.answer(label).map(drop),
            // No reader shows a composer that was left behind to a call that starts afterwards.
            Call::Clear if !rig.program.has_left => rig.clear_composer(self.fence).map(drop),
            Call::Release => rig.release_isolation(),
            Call::Resize(cols) => rig.resize(Size::new(cols, 30)).map(drop),
            Call::Owner(owner) => rig.set_owner(owner),
            Call::SetProfile => rig.set_profile(),
            Call::Report => {
                let status = match (&rig.program.dialog, &rig.program.work) {
                    (Some(_), _) => Status::Blocked(WaitReason::Permission),
                    (_, Some(_)) => Status::Working,
                    _ => Status::Idle,
                };
                rig.owes_a_report |= status == Status::Working;
                rig.report(status)
            }
            Call::ClearLimit => rig.call(|rig| rig.core.clear_limit(rig.now, rig.runtime)),
            Call::WaitReady => rig.watch(Want::Ready).map(drop),
            Call::Enqueue(text, lifetime) => rig.enqueue(text, lifetime).map(drop),
            Call::Requeue(how) => {
                let ticket = rig.queued.last().map_or("0".parse()?, |(ticket, _)| *ticket);
                rig.call(|rig| match how {
                    0 => rig.core.cancel_queued(rig.now, rig.runtime, ticket).map(drop),
                    1 => rig.core.move_to_front(rig.now, rig.runtime, ticket),
                    _ => rig.core.resume_queue(rig.now, rig.runtime),
                })
            }
            Call::SkipNothing => {
                let Some(connection) = rig.clients[0].connection.clone() else { return Ok(()) };
                rig.call(|rig| rig.core.skip_to(rig.now, rig.runtime, &connection, 0))
            }
            Call::TypeOutside | Call::Clear => Ok(()),
        }
    }

    fn reconnect(&mut self, client: usize) -> Result<(), Error> {
        let (connection, next) = self.rig.attach(CLIENTS[client])?;
        let client = &mut self.rig.clients[client];
        client.earlier = client.connection.replace(connection);
        client.next = next.expect("no cursor is evicted");
        Ok(())
    }

    fn send_frame(&mut self, client: usize, offset: i64, on_old_connection: bool) -> Result<(), Error> {
        if self.rig.clients[client].connection.is_none() {
            self.reconnect(client)?;
        }
        let state = &self.rig.clients[client];
        let number = state.next.saturating_add_signed(offset);
        let connection = state.earlier.clone().filter(|_| on_old_connection).or(state.connection.clone());
        let bytes = if number % 4 == 3 { Vec::new() } else { format!("{}{number}", ["L", "R"][client]).into() };
        let result = self.rig.try_write(Write { bytes, connection, sequence: Some(number), ..Write::default() });
        let next = &mut self.rig.clients[client].next;
        match result {
            Ok(_) => *next = (number + 1).max(*next),
            Err(Error::SequenceGap { expected, .. }) => *next = expected,
            Err(_) => {}
        }
        Ok(())
    }
}
