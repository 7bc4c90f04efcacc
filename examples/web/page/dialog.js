// The program's question, with the whole request behind it and a way to give each kind of answer.

import { $, button, element, setText } from "./dom.js";

/** Each argument of a tool's call under its name, with the lines of a command as lines. */
function describeRequest({ name, input }) {
  let fields = [["input", input]];
  try {
    const parsed = JSON.parse(input);
    if (parsed?.constructor === Object) fields = Object.entries(parsed);
  } catch {
    // Some tools take free text.
  }
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
  const field = ([key, value]) => [element("dt", {}, key), element("dd", {}, element("pre", {}, shown(value)))];
  return [element("p", {}, "It wants to run ", element("strong", {}, name), ":"), element("dl", {}, ...fields.flatMap(field))];
}

function describe({ request, kind, truncated, more_options: hasMore }) {
  if (request) return describeRequest(request);
  const notes = [
    truncated && "A part of the question is out of view.",
    kind === "permission" && "This is only what the screen shows: the whole request is not known.",
    hasMore && "There may be more options. Scroll to them in the terminal.",
  ];
  return notes.filter(Boolean).map((note) => element("p", { className: "note" }, note));
}

export class DialogCard {
  #run;
  #shown = "null";
  #id;

  /** `run(command)` posts a command. */
  constructor(run) {
    this.#run = run;
  }

  show(dialog) {
    if (this.#shown === JSON.stringify(dialog)) return;
    const ticked = this.#id === dialog?.id ? this.#ticked() : [];
    if (this.#id !== dialog?.id) $("words").value = "";
    [this.#shown, this.#id] = [JSON.stringify(dialog), dialog?.id];
    $("dialog").hidden = !dialog;
    setText("question", dialog?.question ?? "");
    $("request").replaceChildren(...(dialog ? describe(dialog) : []));
    $("options").replaceChildren(...(dialog?.options.map((_, at) => this.#option(dialog, at, ticked)) ?? []));
    $("answers").replaceChildren(...(dialog ? this.#answers(dialog) : []));
    $("words").placeholder = $("words").ariaLabel = dialog?.takes_text ? "Your own words" : "A reason to decline";
  }

  #ticked() {
    return [...$("options").querySelectorAll(":checked")].map((box) => box.value);
  }

  #answer(dialog, choice) {
    return this.#run({ do: "answer", dialog: dialog.id, ...choice });
  }

  #option(dialog, at, ticked) {
    const [label, description] = [dialog.options[at], dialog.descriptions[at]];
    const box = () => element("input", { type: "checkbox", value: label, checked: ticked.includes(label) });
    const control = dialog.takes_several
      ? element("label", {}, box(), label)
      : button(label, () => this.#answer(dialog, { label }));
    return element("div", {}, control, ...(description ? [element("small", {}, description)] : []));
  }

  #answers(dialog) {
    const text = () => $("words").value.trim() || undefined;
    const send = () => {
      const choice = { labels: this.#ticked(), text: dialog.takes_text ? text() : undefined };
      return choice.labels.length > 0 || choice.text ? this.#answer(dialog, choice) : $("words").focus();
    };
    const decline = button("Decline", () => this.#answer(dialog, { decline: true, text: text() }));
    const isOpen = dialog.takes_several || dialog.takes_text;
    return isOpen ? [button("Send answer", send, { className: "primary" }), decline] : [decline];
  }
}
