// xterm.js, and the size that would fill its box.

import { $ } from "./dom.js";
import { Terminal } from "./xterm.js";

const SETTLE_MS = 100;
const LARGEST = 1000;

export function openTerminal() {
  const terminal = new Terminal({
    fontFamily: getComputedStyle($("terminal")).fontFamily,
    fontSize: matchMedia("(width < 600px)").matches ? 12 : 14,
    lineHeight: 1.1,
    theme: { background: "#0b0e14", foreground: "#dfe4ee" },
  });
  terminal.open($("fit"));
  terminal.focus();
  // The program gets Tab, so the keyboard needs another way out.
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.key !== "F6") return true;
    event.preventDefault();
    $("prompt").focus();
    return false;
  });
  terminal.textarea.ariaLabel = "Terminal input. F6 goes to the prompt box.";
  return terminal;
}

/**
 * Calls `resize` with the size that fits, when the window changes or gets the focus, and when the result is called.
 *
 * The terminal itself changes only on the server's word, since every page shows the same one.
 */
export function followWindow(terminal, resize) {
  let timer;
  const measure = () => {
    const [drawn, box] = [$("fit").querySelector(".xterm-screen"), $("fit")].map((it) => it.getBoundingClientRect());
    const count = (room, used, now) => Math.min(Math.max(Math.floor((room * now) / used), 2), LARGEST);
    const [cols, rows] = [count(box.width, drawn.width, terminal.cols), count(box.height, drawn.height, terminal.rows)];
    if (cols !== terminal.cols || rows !== terminal.rows) resize({ cols, rows });
  };
  const soon = () => {
    clearTimeout(timer);
    timer = setTimeout(measure, SETTLE_MS);
  };
  new ResizeObserver(soon).observe($("fit"), { box: "border-box" });
  window.addEventListener("focus", soon);
  return soon;
}
