//! The caps and deadlines of a manager.

use std::time::Duration;

use crate::Size;

const MIB: usize = 1 << 20;

/// Every cap and deadline that a host can set.
///
/// ```
/// use std::time::Duration;
/// use ptyfence::{Limits, SessionManager};
///
/// let mut limits = Limits::default();
/// limits.call_timeout = Duration::from_secs(60);
/// let manager = SessionManager::builder().limits(limits).build();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in one prompt or one write: 1 MiB. Past it, `TooLarge`.
    pub input_bytes: usize,
    /// Writes held during one lease, or waiting for a program that does not read: 256. Past it, `HoldOverflow`.
    pub held_writes: usize,
    /// Bytes held during one lease: 1 MiB. Past it, `HoldOverflow`.
    pub held_bytes: usize,
    /// How long input is held for a confirmation after Enter: 5 s. Then `TimedOut`.
    pub hold_after_enter: Duration,
    /// The deadline of a call that is given none: 30 s. Then `TimedOut`.
    pub call_timeout: Duration,
    /// The deadline of one try at withdrawing text: 5 s. Then the text is `Stranded`. It is also how long `shutdown`
    /// waits for hooks, and how long the end of a session waits for its recording.
    pub withdrawal_timeout: Duration,
    /// How often Enter is pressed for one submission: 3. Then `Unconfirmed`.
    pub enter_presses: u32,
    /// Staged texts in all sessions together: 1,024. Past it, `LimitReached`.
    pub staged: usize,
    /// How long staged text waits: 120 s. Then `Expired`.
    pub stage_lifetime: Duration,
    /// Tries at writing a policy's answer to one dialog: 3. Then an issue is raised.
    pub dialog_attempts: u32,
    /// Queued prompts in one session: 256. Past it, `LimitReached`.
    pub queued_prompts: usize,
    /// How long the person must have paused before a queued prompt goes: 1 s.
    pub typing_pause: Duration,
    /// Clients whose place in their sequence one runtime remembers: 1,024. Past it, the oldest is evicted.
    pub cursors: usize,
    /// The largest terminal: 1,000x1,000. Past it, `InvalidSize`.
    pub max_size: Size,
    /// Rows of history kept for replies: 500. Past it, a reply is marked as truncated.
    pub history_rows: usize,
    /// Bytes in a reply from a transcript file: 16 MiB. Past it, the reply is read off the screen.
    pub reply_bytes: usize,
    /// Bytes of output that wait for one subscriber: 4 MiB. Past it, `Event::Lagged`.
    pub subscriber_bytes: usize,
    /// Bytes of one recording that wait for the disk: 32 MiB. Past it, the recording stops and is marked as truncated.
    pub recording_bytes: usize,
    /// How long a program has to end by itself when stopped, before it is killed: 2 s.
    pub stop_grace: Duration,
    /// How long the screen must show the opposite of a status report or a transcript file to overrule it: 3 s.
    pub report_contradiction: Duration,
    /// The wait before one try at a usage limit with no reset time: 60 s, doubling up to 32 times that.
    pub limit_backoff: Duration,
    /// How long a turn may show no output, or a draft block the queue, before it is an issue: 5 min.
    pub stall: Duration,
    /// How long the ledger keeps a key: 7 days.
    pub key_lifetime: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            input_bytes: MIB,
            held_writes: 256,
            held_bytes: MIB,
            hold_after_enter: Duration::from_secs(5),
            call_timeout: Duration::from_secs(30),
            withdrawal_timeout: Duration::from_secs(5),
            enter_presses: 3,
            staged: 1024,
            stage_lifetime: Duration::from_secs(120),
            dialog_attempts: 3,
            queued_prompts: 256,
            typing_pause: Duration::from_secs(1),
            cursors: 1024,
            max_size: Size::new(1000, 1000),
            history_rows: 500,
            reply_bytes: 16 * MIB,
            subscriber_bytes: 4 * MIB,
            recording_bytes: 32 * MIB,
            stop_grace: Duration::from_secs(2),
            report_contradiction: Duration::from_secs(3),
            limit_backoff: Duration::from_secs(60),
            stall: Duration::from_secs(300),
            key_lifetime: Duration::from_secs(7 * 24 * 3600),
        }
    }
}
