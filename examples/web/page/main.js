// Wires the terminal, the link and the panel together.

import { PromptKeys, checkToken, post } from "./commands.js";
import { Link } from "./link.js";
import { $, Panel } from "./panel.js";
import { Terminal } from "./xterm.js";

const token = location.hash.slice(1);
const panel = new Panel(run);
if (!/^\w+$/.test(token)) {
  panel.problem("This address has no token. Open the one that the server printed.");
  throw new Error("no token");
}

const terminal = new Terminal({
  fontFamily: getComputedStyle($("terminal")).fontFamily,
  fontSize: 14,
  lineHeight: 1.1,
  theme: { background: "#0b0e14", foreground: "#dfe4ee" },
});
terminal.open($("terminal"));
terminal.focus();
// The program gets Tab, so the keyboard needs another way out.
terminal.attachCustomKeyEventHandler((event) => {
  if (event.key !== "F6") return true;
  event.preventDefault();
  $("prompt").focus();
  return false;
});
terminal.textarea.ariaLabel = "Terminal input. F6 goes to the prompt box.";
// The address of a server that was started again differs only in its fragment.
window.onhashchange = () => location.reload();

const link = new Link(token, {
  output: (bytes) => terminal.write(bytes),
  // Behind the output that was drawn for the old size.
  size: ({ cols, rows }) => terminal.write("", () => terminal.resize(cols, rows)),
  session: (session) => panel.session(session),
  failure: ({ message }) => panel.problem(`A queued prompt failed: ${message}`),
  link: (state) => panel.link(state),
  drop: (count, why) => panel.drop(count, why),
  unreachable: () => checkToken(token).then((complaint) => complaint && panel.problem(complaint)),
});
terminal.onData((text) => link.type(new TextEncoder().encode(text)));
terminal.onBinary((text) => link.type(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));

/** Resolves to whether the command succeeded. */
async function run(command) {
  panel.problem("");
  try {
    await post(token, link.runtime, command);
    return true;
  } catch (error) {
    panel.problem(error.message);
    return false;
  }
}

for (const id of ["interrupt", "take_over", "hand_back", "restart", "resume_queue", "release_isolation"]) {
  $(id).onclick = () => run({ do: id, owner: "A person" });
}

const keys = new PromptKeys();
$("compose").onsubmit = async (event) => {
  event.preventDefault();
  const text = $("prompt").value;
  if (await run({ do: event.submitter.value, text, key: keys.for(text) })) {
    keys.forget();
    if ($("prompt").value === text) $("prompt").value = "";
  }
};
