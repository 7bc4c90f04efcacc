// The WebSocket, made again whenever it breaks.

import { Outbox } from "./outbox.js";

const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 1000;
/** A socket that owes an answer for this long is dead, whatever the browser thinks. */
const SILENCE_MS = 10_000;
/** After these refusals the same frames may simply be sent again. */
const PASSING = ["HoldOverflow", "SequenceGap", "Superseded"];

export class Link {
  /** The runtime that the page is showing. */
  runtime;
  /** New for each page load, as the outbox is. */
  #client = crypto.randomUUID();
  #token;
  #on;
  #outbox;
  #socket;
  #greeted = false;
  #dialog;
  #retryMs = FIRST_RETRY_MS;
  #watchdog;

  /** `on` has the callbacks `hello`, `output`, `size`, `session`, `outcome`, `link`, `drop` and `unreachable`. */
  constructor(token, on) {
    this.#token = token;
    this.#on = on;
    this.#outbox = new Outbox(on.drop);
    this.#connect();
  }

  get isConnected() {
    return this.#greeted;
  }

  type(bytes) {
    this.#outbox.add(bytes, this.#dialog);
    this.#flush();
  }

  #connect() {
    const socket = new WebSocket(`ws://${location.host}/socket/${this.#client}`, ["ptyfence", this.#token]);
    // The server sends no more output than the page has room for.
    const drawn = (count) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify({ drawn: count }));
    const draw = (bytes) => this.#on.output(bytes, () => drawn(bytes.length));
    this.#socket = socket;
    this.#socket.onopen = () => drawn(0);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) =>
      typeof data === "string" ? this.#hear(JSON.parse(data)) : draw(new Uint8Array(data));
    this.#socket.onclose = ({ code, reason }) => {
      if (code >= 4000 && !PASSING.includes(reason)) this.#outbox.refused(reason);
      this.#reconnect();
    };
    this.#flush();
  }

  #reconnect() {
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#greeted = false;
    this.#stopWatchdog();
    this.#on.link({ connected: false, unacknowledged: this.#outbox.size });
    if (this.#retryMs === LAST_RETRY_MS) this.#on.unreachable();
    setTimeout(() => this.#connect(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
  }

  #hear({ session, hello, ack, size, outcome }) {
    if (session) {
      this.#dialog = session.dialog?.id;
      this.#on.session(session);
    }
    if (hello) {
      const from = this.#outbox.resume(hello, this.#dialog);
      if (from !== hello.next) this.#socket.send(JSON.stringify({ skip: from }));
      [this.runtime, this.#greeted, this.#retryMs] = [hello.runtime, true, FIRST_RETRY_MS];
      this.#on.hello();
    }
    if (ack !== undefined) this.#outbox.acknowledge(ack);
    if (hello || ack !== undefined) {
      this.#stopWatchdog();
      this.#flush();
    }
    if (size) this.#on.size(size);
    if (outcome) this.#on.outcome(outcome);
  }

  #flush() {
    if (this.#greeted) this.#outbox.takeUnsent().forEach((message) => this.#socket.send(message));
    const isOwed = this.#socket.onclose && (!this.#greeted || this.#outbox.size > 0);
    if (isOwed) this.#watchdog ??= setTimeout(() => this.#reconnect(), SILENCE_MS);
    this.#on.link({ connected: this.#greeted, unacknowledged: this.#outbox.size });
  }

  #stopWatchdog() {
    clearTimeout(this.#watchdog);
    this.#watchdog = undefined;
  }
}
