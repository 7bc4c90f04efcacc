// What the page says to a person. The library's own messages are for a host's author.

const isBusy = ({ state }) => state === "thinking" || state === "responding";

const WAITS = {
  usage_limit: "the program has reached its usage limit",
  sign_in: "the program needs you to sign in",
  continuation: "the last command is unfinished",
  menu: "a menu is open",
  password: "the program asks for a password",
  pager: "a pager is open",
};
const STATES = {
  starting: "the program is starting",
  ended: "the program has ended",
  offline: "the program cannot be reached",
  unknown: "the terminal shows something that is not a prompt",
};
const DRAFT = "there is unsent text in the terminal; send it or erase it there";
const STUCK = "an earlier prompt's text may still be in the terminal";

function whyNotIdle(session) {
  if (session.state === "waiting") return WAITS[session.reason] ?? "the program waits for your answer";
  return isBusy(session) ? "the program is still working" : STATES[session.state];
}

export function stateName({ state, reason }) {
  return reason ? `${state}: ${reason.replaceAll("_", " ")}` : state;
}

/** What the program waits for, where the page has no buttons for it. */
export function whatIsAsked(session) {
  return session.state === "waiting" && !session.dialog ? `Look at the terminal: ${whyNotIdle(session)}.` : "";
}

export function whyQueueWaits(session) {
  if (session.paused) return "Paused: the last prompt may or may not have been sent. Look at the terminal first.";
  if (session.queue.length === 0) return "Prompts wait here until the program is ready and you have stopped typing.";
  const owner = session.owner && "a person has control; hand it back";
  const why = owner || (session.isolated && STUCK) || whyNotIdle(session) || (session.draft && DRAFT);
  return why ? `Waiting: ${why}.` : "The next one goes when you stop typing.";
}

/** For each refusal that lasts as long as its cause: that cause, or nothing once it has gone. */
const LASTING = {
  NotReady: whyNotIdle,
  ComposerNotEmpty: ({ draft }) => draft && DRAFT,
  InputIsolationRequired: ({ isolated }) => isolated && STUCK,
  Exited: ({ state }) => state === "ended" && "the program has ended; press Restart",
};
const TEXT_PROBLEMS = {
  Blank: "it is blank",
  Control: "it holds a control character",
  Command: "the program would run it as a command",
  MultiLine: "this program takes one line at a time",
  Key: "it holds a tab or another character that this program takes as a key",
};
const CAUSES = {
  NotReady: "the program was not ready",
  ComposerNotEmpty: DRAFT,
  InputIsolationRequired: STUCK,
  Exited: "the program ended",
  StaleRuntime: "the program was restarted",
  Closing: "the server is stopping",
  Preempted: "someone typed in the terminal meanwhile",
  SubmissionInProgress: "another prompt was being sent",
  TooLarge: "it is too long",
  LimitReached: "the queue is full",
  Unprovable: "the terminal did not show the text as it was written",
  Unconfirmed: "the program did not show that it took it",
  KeyInDoubt: "an earlier try may have got through",
  UnknownCommand: "the program does not know that command",
  TimedOut: "the program did not react in time",
  TicketNotFound: "that prompt has left the queue",
  DialogChanged: "the question has changed",
  DialogAnswered: "the question was already answered",
  NoSuchOption: "the question does not take that kind of answer",
  Unauthorized: "the token is missing or wrong; open the address that the server printed",
  Unanswered: "the server did not answer",
};
const DELIVERIES = {
  unknown: " It may have happened all the same, so look at the terminal.",
  stranded: " Its text may still be in the terminal.",
};

/** Whether a refusal is still worth showing. */
export const hasCause = ({ code }, session) => !LASTING[code] || Boolean(LASTING[code](session));

/** `what` is what did not happen, such as "Not sent". */
export function refusal(what, { code, problem, delivery }, session) {
  const why = (session && LASTING[code]?.(session)) || TEXT_PROBLEMS[problem] || CAUSES[code];
  const lead = delivery === "unknown" ? "Not confirmed" : what;
  return `${lead}: ${why ?? `the server reports ${code}`}.${DELIVERIES[delivery] ?? ""}`;
}

const ENDS = {
  finished: "Finished",
  interrupted: "Interrupted",
  failed: "Failed",
  declined: "Stopped after a refusal",
  limited: "Stopped at a usage limit",
  died: "The program ended during the turn",
};

export function ending({ end, exit_code: code, truncated }) {
  const name = ENDS[typeof end === "string" ? end : Object.keys(end)[0]] ?? "Ended";
  return `${name}${code ? `, with exit code ${code}` : ""}.${truncated ? " A part of the reply is missing." : ""}`;
}
