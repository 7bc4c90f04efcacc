//! A fence that sees what a script draws, and gets its calls. Whatever it writes is dropped.

use std::time::{Duration, Instant, SystemTime};

use ptyfence::fence::{
    Action, AnswerRule, Core, Hooks, Kind, Payload, Request, Sample, Setup, Transmitted, WriteRequest,
};
use ptyfence::profile::{Prompt, Reading};
use ptyfence::screen::{Effects, Modes};
use ptyfence::transport::{Health, Tty};
use ptyfence::{Digest, Profile, SessionHandle, Size, WaitReason, WhenBusy};

const TIMEOUT: Duration = Duration::from_secs(5);
/// More turns of the loop than this at one instant would stall the reactor.
const MAX_TURNS: usize = 200;

pub struct Fenced(Core);

impl Fenced {
    pub fn new(now: Instant, profile: &Profile, size: Size) -> Self {
        let setup = Setup {
            runtime: "1".parse().unwrap(),
            seed: 0,
            profile: profile.clone(),
            size,
            headless: false,
            adopted: false,
            reads_transcript: false,
            policy: ptyfence::fence::Policy {
                rules: vec![AnswerRule { kind: WaitReason::Permission, label: "No".into() }],
                decides: false,
            },
            limits: Default::default(),
        };
        Self(Core::new(now, setup))
    }

    pub fn write(&mut self, now: Instant, keys: &[u8]) {
        let (payload, deadline) = (Payload::Bytes(keys.into()), now + TIMEOUT);
        let request = WriteRequest { payload, fence: None, connection: None, sequence: None, deadline };
        let _ = self.0.write(now, self.0.runtime(), request);
    }

    pub fn submit(&mut self, now: Instant, prompt: Prompt) {
        let request = Request {
            sha256: Digest::of(prompt.as_str()),
            prompt,
            kind: Kind::Guarded,
            command: false,
            foreground: true,
            when_busy: WhenBusy::Steer,
            fence: None,
            deadline: now + TIMEOUT,
            hooks: Hooks::default(),
        };
        let _ = self.0.submit(now, self.0.runtime(), request);
    }

    pub fn interrupt(&mut self, now: Instant) {
        let _ = self.0.interrupt(now, self.0.runtime(), None, now + TIMEOUT);
    }

    pub fn output(&mut self, now: Instant, modes: Modes, effects: Effects, tty: Tty) {
        self.0.output(now, effects.output.len(), modes);
        effects.statuses.into_iter().for_each(|status| self.0.program_reported(now, status));
        self.0.answer_queries(now, &effects.answers, effects.prompted_after_query, tty);
    }

    /// Shows the fence `reading`, and runs it until it rests.
    pub fn look(&mut self, now: Instant, wall: SystemTime, reading: &Reading, tty: Tty) {
        let core = &mut self.0;
        let mut has_looked = false;
        for _ in 0..MAX_TURNS {
            while let Some((bytes, _)) = core.transmit() {
                core.transmitted(now, Transmitted::Bytes(bytes.len()));
            }
            let _: Vec<Action> = std::iter::from_fn(|| core.poll_action()).collect();
            if has_looked && !core.wants_sample(now) {
                let _ = (core.snapshot(SessionHandle::new("fuzzed", core.runtime())), core.diagnose());
                return;
            }
            let (reading, health, unread) = (Some(reading.clone()), Health::Good, Some(0));
            core.observe(
                now,
                Sample { reading, drained: true, look_again: None, tty, health, unread, exit: None, wall },
            );
            has_looked = true;
        }
        panic!("the fence does not come to rest");
    }
}
