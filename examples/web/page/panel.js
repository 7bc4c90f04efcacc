// Draws the state, the queue, the reply and the notices.

import { DialogCard } from "./dialog.js";
import { $, button, element, setText } from "./dom.js";
import { ending, hasCause, refusal, stateName, whatIsAsked, whyQueueWaits } from "./words.js";

/** A refusal stays at least this long, as it may come ahead of the news of its cause. */
const READING_MS = 2000;
const UNDONE = { send: "Not sent", enqueue: "Not queued", answer: "Not answered", interrupt: "Not interrupted" };

export class Panel {
  /** The latest news of the session. */
  session;
  #run;
  #restore;
  #dialog;
  #lists = {};
  #refusal;
  #dropped = 0;

  /** `run(command)` posts a command, and `restore(text)` puts a text in the prompt box. */
  constructor(run, restore) {
    [this.#run, this.#restore, this.#dialog] = [run, restore, new DialogCard(run)];
    $("dismiss").onclick = () => {
      this.#dropped = 0;
      $("drops").replaceChildren();
    };
  }

  show(session) {
    const { state, dialog, owner, isolated, queue, paused, unsent } = session;
    // A refusal with no lasting cause is old news once the program has moved on.
    if (this.#refusal?.isRead && state !== this.session?.state && !this.#refusal.lasts) this.clearRefusal();
    this.session = session;
    this.#showState(stateName(session), state);
    setText("owner", owner ? `${owner} has control; automation waits` : "");
    setText("asks", whatIsAsked(session));
    setText("waiting", whyQueueWaits(session));
    $("take_over").hidden = owner !== null;
    $("hand_back").hidden = owner === null;
    $("isolated").hidden = !isolated;
    $("resume_queue").hidden = !paused;
    $("failed").hidden = unsent.length === 0;
    this.#dialog.show(dialog);
    this.#drawList("queue", queue, (prompt, place) => this.#queued(prompt, place));
    this.#drawList("unsent", unsent, (prompt) => this.#unsent(prompt));
    this.#checkRefusal();
  }

  outcome(outcome) {
    $("last_turn").hidden = false;
    setText("ending", ending(outcome));
    setText("reply", outcome.text);
  }

  link({ connected, unacknowledged }) {
    Object.assign($("link").dataset, { connected, unacknowledged });
    if (connected) this.outage("");
    else if (this.session) this.#showState("unknown", "unknown");
    if (!$("outage").textContent) setText("link", connected ? "connected" : "reconnecting");
  }

  /** With a message, what the page last heard is marked as old. */
  outage(message) {
    setText("outage", message);
    document.body.classList.toggle("stale", message !== "");
    if (message) setText("link", "not connected");
    if (message) this.#showState("unknown", "unknown");
  }

  drop(count, why) {
    this.#dropped += count;
    const total = element("strong", {}, `${this.#dropped} ${this.#dropped === 1 ? "key" : "keys"} dropped`);
    $("drops").replaceChildren(total, ` Latest ${count}: ${why}.`);
  }

  refused(action, error) {
    const shown = { what: UNDONE[action] ?? "Not done", error, lasts: error.code === "NotReady", isRead: false };
    this.#refusal = shown;
    this.#checkRefusal();
    setTimeout(() => {
      shown.isRead = true;
      this.#checkRefusal();
    }, READING_MS);
  }

  clearRefusal() {
    this.#refusal = undefined;
    setText("problem", "");
  }

  #checkRefusal() {
    if (!this.#refusal) return;
    const { what, error, isRead } = this.#refusal;
    if (isRead && this.session && !hasCause(error, this.session)) return this.clearRefusal();
    setText("problem", refusal(what, error, this.session));
  }

  #showState(name, state) {
    setText("state", name);
    $("state").dataset.state = state;
  }

  /** Rows that are made again lose the focus, so an unchanged list is left alone. */
  #drawList(id, prompts, row) {
    if (this.#lists[id] !== JSON.stringify(prompts)) $(id).replaceChildren(...prompts.map(row));
    this.#lists[id] = JSON.stringify(prompts);
  }

  #queued({ id, text, submitting }, place) {
    const act = (action) => () => this.#run({ do: action, ticket: id });
    return element(
      "li",
      { ariaBusy: String(submitting) },
      element("span", { title: text }, text),
      button("↑", act("move_to_front"), { ariaLabel: `Move to front: ${text}`, disabled: !place }),
      button("×", act("cancel"), { ariaLabel: `Cancel: ${text}` }),
    );
  }

  #unsent({ id, text, error }) {
    const dismiss = () => this.#run({ do: "dismiss", ticket: id });
    return element(
      "li",
      {},
      element("pre", {}, text),
      element("p", { className: "note" }, refusal("Not sent", error)),
      button("Put in the prompt box", () => (this.#restore(text), dismiss())),
      button("Dismiss", dismiss),
    );
  }
}
