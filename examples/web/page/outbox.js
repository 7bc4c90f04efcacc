// Keys that the program is not yet known to have. Each is a numbered frame, kept until it is acknowledged or dropped.

/** Past this age, keys were meant for a screen that may be gone. */
const MAX_AGE_MS = 2000;
/** Frames sent ahead of their acknowledgements. The library holds 256 for all clients together. */
const WINDOW = 128;
/** Focus and mouse reports travel as keys do, but nobody misses them. */
const REPORT = /^\x1b\[([IO]|<[\d;]+[Mm]|M...)$/s;
const REFUSALS = {
  Exited: "the program has ended",
  InputIsolationRequired: "a prompt's text may still be in the terminal",
  NotReady: "a question came up before they were written",
  TimedOut: "the program did not take them in time",
};

export class Outbox {
  #frames = [];
  #next = 0;
  /** How many of the frames the present socket has carried. */
  #sent = 0;
  #runtime;
  #refusal;
  #onDrop;

  /** `onDrop(count, why)` is called once for each episode. */
  constructor(onDrop) {
    this.#onDrop = onDrop;
  }

  get size() {
    return this.#frames.length;
  }

  /** `dialog` is the id of the dialog that the person saw while typing, if any. */
  add(bytes, dialog) {
    const isKey = !REPORT.test(String.fromCharCode(...bytes.subarray(0, 32)));
    this.#frames.push({ sequence: this.#next++, bytes, isKey, dialog, at: Date.now() });
  }

  /** The messages to send now: a sequence number of 8 bytes, then the keys. */
  takeUnsent() {
    const frames = this.#frames.slice(this.#sent, WINDOW);
    this.#sent += frames.length;
    return frames.map(({ sequence, bytes }) => {
      const message = new Uint8Array(8 + bytes.length);
      new DataView(message.buffer).setBigUint64(0, BigInt(sequence));
      message.set(bytes, 8);
      return message;
    });
  }

  acknowledge(sequence) {
    const count = this.#frames.findLastIndex((frame) => frame.sequence <= sequence) + 1;
    this.#frames.splice(0, count);
    this.#sent -= count;
  }

  /** The server would not write a frame, and sending it again would be wrong. */
  refused(code) {
    this.#refusal = code;
  }

  /**
   * Takes the server's greeting, and returns the number that sending goes on from.
   *
   * Only here are frames dropped, because only here is it certain which of them the program has.
   */
  resume({ runtime, next }, dialog) {
    const restarted = runtime !== (this.#runtime ?? runtime);
    if (!restarted && next !== null) this.acknowledge(next - 1);
    const why = this.#whyNotResend(restarted, next, dialog);
    if (why) {
      // All of them: the end of a command without its start is another command.
      const count = this.#frames.splice(0).filter((frame) => frame.isKey).length;
      if (count > 0) this.#onDrop(count, why);
    }
    if (restarted) this.#next = 0;
    [this.#runtime, this.#sent, this.#refusal] = [runtime, 0, undefined];
    return this.#frames[0]?.sequence ?? this.#next;
  }

  #whyNotResend(restarted, next, dialog) {
    const keys = this.#frames.filter((frame) => frame.isKey);
    if (restarted) return "the program restarted before they were acknowledged";
    if (next === null) return "the server no longer knows whether they arrived";
    if (this.#refusal) return REFUSALS[this.#refusal] ?? "the server refused them";
    if (this.#frames.some((frame) => frame.dialog !== dialog)) return "a dialog opened or closed meanwhile";
    if (keys.some((key) => Date.now() - key.at > MAX_AGE_MS)) return "they were too old to send after the outage";
    return undefined;
  }
}
