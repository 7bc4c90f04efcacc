// Draws everything but the terminal. Text from the program or a person goes in through `textContent` only.

export const $ = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A live region speaks on every change, so the same text is not set twice. */
function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

const words = (name) => name.replaceAll("_", " ");

export class Panel {
  #run;
  #dialog;
  #queue;
  #dropped = 0;

  /** `run(command)` posts a command. */
  constructor(run) {
    this.#run = run;
    $("dismiss").onclick = () => {
      this.#dropped = 0;
      $("drops").replaceChildren();
    };
  }

  session({ state, reason, dialog, owner, isolated, queue, paused }) {
    setText("state", reason ? `${state}: ${words(reason)}` : state);
    $("state").dataset.state = state;
    setText("owner", owner ? `${owner} has control; automation waits` : "");
    $("take_over").hidden = owner !== null;
    $("hand_back").hidden = owner === null;
    $("isolated").hidden = !isolated;
    $("paused").hidden = !paused;
    // Buttons that are made again lose the focus.
    if (this.#dialog !== JSON.stringify(dialog)) this.#drawDialog(dialog);
    if (this.#queue !== JSON.stringify(queue)) this.#drawQueue(queue);
    [this.#dialog, this.#queue] = [JSON.stringify(dialog), JSON.stringify(queue)];
  }

  link({ connected, unacknowledged }) {
    setText("link", connected ? "connected" : "reconnecting");
    Object.assign($("link").dataset, { connected, unacknowledged });
  }

  drop(count, why) {
    this.#dropped += count;
    const total = element("strong", {}, `${this.#dropped} ${this.#dropped === 1 ? "key" : "keys"} dropped`);
    $("drops").replaceChildren(total, ` Latest ${count}: ${why}.`);
  }

  problem(message) {
    setText("problem", message);
  }

  #button(label, command, properties = {}) {
    return element("button", { type: "button", onclick: () => this.#run(command), ...properties }, label);
  }

  #drawDialog(dialog) {
    $("dialog").hidden = !dialog;
    setText("question", dialog?.question ?? "");
    const option = (label) => this.#button(label, { do: "answer", dialog: dialog.id, label });
    $("options").replaceChildren(...(dialog?.options.map(option) ?? []));
  }

  #drawQueue(queue) {
    const row = ({ id, text, submitting }, place) =>
      element(
        "li",
        { ariaBusy: String(submitting) },
        element("span", { title: text }, text),
        this.#button(
          "↑",
          { do: "move_to_front", ticket: id },
          { ariaLabel: `Move to front: ${text}`, disabled: !place },
        ),
        this.#button("×", { do: "cancel", ticket: id }, { ariaLabel: `Cancel: ${text}` }),
      );
    $("queue").replaceChildren(...queue.map(row));
  }
}
