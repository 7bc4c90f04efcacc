//! Each error's HTTP status and WebSocket close code.

/// Statuses, each with the codes of its errors.
#[rustfmt::skip]
pub const STATUSES: &[(u16, &[&str])] = &[
    (400, &["InvalidInput", "InvalidSize"]),
    (403, &["GuardRejected"]),
    (404, &["SessionNotFound", "StageNotFound", "TicketNotFound", "TurnNotFound"]),
    (409, &[
        "AlreadySubmitted", "Cancelled", "ComposerNotEmpty", "CursorEvicted", "DialogAnswered", "DialogChanged",
        "KeyInDoubt", "NoConversation", "NoTerminal", "NotReady", "Preempted", "SequenceGap", "SessionExists",
        "SubmissionInProgress", "Superseded",
    ]),
    (410, &["Exited", "Expired", "StaleRuntime"]),
    (412, &["ProgramChanged", "StaleFence"]),
    (413, &["TooLarge"]),
    (422, &["KeyConflict", "NoSuchOption", "UnknownCommand", "Unprovable", "UnsafeText"]),
    (423, &["InputIsolationRequired", "SessionOwned", "TakenOver", "UnfencedClient"]),
    (429, &["HoldOverflow", "LimitReached"]),
    (500, &["HookFailed", "InvalidProfile", "Io", "LedgerFailed", "Reentrant", "SpawnFailed"]),
    (503, &["Closing", "Offline"]),
    (504, &["TimedOut", "Unconfirmed"]),
];

/// The status for an error's `code()`. One that a later version of the library adds is 500.
pub fn http_status(code: &str) -> u16 {
    STATUSES.iter().find(|(_, codes)| codes.contains(&code)).map_or(500, |(status, _)| *status)
}

/// Close codes from 4000 to 4999 are the application's own.
pub fn close_code(code: &str) -> u16 {
    4000 + http_status(code)
}
