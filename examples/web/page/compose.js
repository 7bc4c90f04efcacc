// The prompt box. Its text and that text's idempotency key outlive a reload, so that pressing Send again is safe.

import { $, setText } from "./dom.js";

const RECEIPTS = { send: "Sent.", enqueue: "Queued." };

export class Compose {
  #run;
  #isSending = false;
  /** Which button was last pressed. */
  #action;

  /** `run(command)` posts a command, and resolves to its error if it has one. */
  constructor(run) {
    this.#run = run;
    $("prompt").value = sessionStorage.prompt ?? "";
    $("prompt").oninput = () => this.#changed();
    $("compose").onsubmit = (event) => {
      event.preventDefault();
      this.#send(event.submitter.value, false);
    };
    $("as_command").onclick = () => this.#send(this.#action, true);
  }

  /** Adds a text below any that the person has written. */
  add(text) {
    $("prompt").value = [$("prompt").value, text].filter(Boolean).join("\n\n");
    this.#changed();
    $("prompt").focus();
  }

  #changed() {
    if (sessionStorage.prompt !== $("prompt").value) sessionStorage.removeItem("promptKey");
    sessionStorage.prompt = $("prompt").value;
    $("as_command").hidden = true;
    setText("receipt", "");
  }

  async #send(action, command) {
    if (this.#isSending) return;
    this.#changed();
    const [text, key] = [$("prompt").value, (sessionStorage.promptKey ??= crypto.randomUUID())];
    [this.#isSending, this.#action] = [true, action];
    const error = await this.#run({ do: action, text, key, command });
    this.#isSending = false;
    $("as_command").hidden = error?.problem !== "Command";
    if (error) return;
    if ($("prompt").value === text) $("prompt").value = "";
    this.#changed();
    setText("receipt", RECEIPTS[action]);
  }
}
