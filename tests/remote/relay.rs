//! Carries one TCP connection, 100 ms late in each direction, and breaks it on request.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

const DELAY: Duration = Duration::from_millis(100);

/// A direction: `Input` is towards the server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lose {
    Input,
    Output,
}

#[derive(Default)]
struct Plan {
    on_input: Option<Box<dyn FnOnce() + Send>>,
    lose: Option<Lose>,
    hang_up: bool,
}

#[derive(Clone)]
pub struct Relay {
    ends: Arc<[TcpStream; 2]>,
    plan: Arc<Mutex<Plan>>,
}

impl Relay {
    pub fn between(client: TcpStream, server: TcpStream) -> Self {
        let relay = Self { ends: Arc::new([client, server]), plan: Arc::default() };
        for (direction, from) in [(Lose::Input, 0), (Lose::Output, 1)] {
            relay.ends[from].set_nodelay(true).unwrap();
            let relay = relay.clone();
            thread::spawn(move || relay.carry(direction, &relay.ends[from], &relay.ends[1 - from]));
        }
        relay
    }

    /// Runs `act` when the client next sends something, before that is passed on.
    pub fn on_next_input(&self, act: impl FnOnce() + Send + 'static) {
        self.plan.lock().unwrap().on_input = Some(Box::new(act));
    }

    /// Loses all that goes one way from now on. With `hang_up`, the first loss closes the connection.
    pub fn fail(&self, lose: Lose, hang_up: bool) {
        let mut plan = self.plan.lock().unwrap();
        (plan.lose, plan.hang_up) = (Some(lose), hang_up);
    }

    pub fn hang_up(&self) {
        self.ends.iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
    }

    fn carry(&self, direction: Lose, mut from: &TcpStream, mut to: &TcpStream) {
        let (sender, in_flight) = mpsc::channel::<(Instant, Vec<u8>)>();
        thread::scope(|scope| {
            scope.spawn(move || {
                for (due, bytes) in in_flight {
                    thread::sleep(due.saturating_duration_since(Instant::now()));
                    drop(to.write_all(&bytes));
                }
            });
            let mut buffer = [0; 16 << 10];
            while let Ok(count @ 1..) = from.read(&mut buffer) {
                let act = self.plan.lock().unwrap().on_input.take_if(|_| direction == Lose::Input);
                act.into_iter().for_each(|act| act());
                let plan = self.plan.lock().unwrap();
                if plan.lose != Some(direction) {
                    sender.send((Instant::now() + DELAY, buffer[..count].to_vec())).unwrap();
                } else if plan.hang_up {
                    break;
                }
            }
            drop(sender);
        });
        self.hang_up();
    }
}
