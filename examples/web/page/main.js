// Wires the terminal, the link and the panel together.

import { guardButtons } from "./buttons.js";
import { isRefused, post } from "./commands.js";
import { Compose } from "./compose.js";
import { $ } from "./dom.js";
import { Link } from "./link.js";
import { Panel } from "./panel.js";
import { followWindow, openTerminal } from "./terminal.js";

// An address with another token differs only in its fragment, so the browser does not load it anew.
window.onhashchange = () => location.reload();

const token = location.hash.match(/^#(\w+)$/)?.[1];
const compose = new Compose(run);
const panel = new Panel(run, (text) => compose.add(text));
const terminal = openTerminal();
const link = token ? connect() : panel.outage("This address has no token. Open the one that the server printed.");
const fit = followWindow(terminal, (size) => post(token, link?.runtime, { do: "resize", size }));
guardButtons((pressed) => (pressed.form ? $("prompt") : terminal).focus());

function connect() {
  let hellos = 0;
  const link = new Link(token, {
    // A page in the background that reconnects must not take the size from the one in use.
    hello: () => (hellos++ === 0 || document.hasFocus()) && fit(),
    output: (bytes, drawn) => terminal.write(bytes, drawn),
    // Behind the output that was drawn for the old size.
    size: ({ cols, rows }) => terminal.write("", () => terminal.resize(cols, rows)),
    session: (session) => panel.show(session),
    outcome: (outcome) => panel.outcome(outcome),
    link: (state) => panel.link(state),
    drop: (count, why) => panel.drop(count, why),
    unreachable: async () => {
      const message = (await isRefused(token))
        ? "The server will not let this page in: the token is missing or wrong. Open the address that it printed."
        : "The server does not answer, and may have stopped. This page goes on trying.";
      if (!link.isConnected) panel.outage(message);
    },
  });
  terminal.onData((text) => link.type(new TextEncoder().encode(text)));
  terminal.onBinary((text) => link.type(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
  return link;
}

/** Resolves to the command's error, if it has one. */
async function run(command) {
  panel.clearRefusal();
  const error = await post(token, link?.runtime, command);
  if (error) panel.refused(command.do, error);
  return error;
}

for (const id of ["interrupt", "take_over", "hand_back", "resume_queue", "release_isolation"]) {
  $(id).onclick = () => run({ do: id, owner: "A person" });
}
$("restart").onclick = () => {
  const count = panel.session?.queue.length;
  const warning = `Restart? The queue's ${count === 1 ? "prompt" : `${count} prompts`} will be set aside, and not sent.`;
  if (!count || confirm(warning)) run({ do: "restart" });
};
