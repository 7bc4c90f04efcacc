// Keeps a click from landing on a button that the person did not aim at.

import { $ } from "./dom.js";

/** A button that has just appeared or moved rests for longer than a person needs to notice. */
const REST_MS = 700;

const places = new WeakMap();

function restMovedButtons() {
  const origin = $("compose").getBoundingClientRect();
  for (const control of $("moving").querySelectorAll("button")) {
    const { top, left, width } = control.getBoundingClientRect();
    const [place, before] = [width ? `${Math.round(top - origin.top)} ${Math.round(left)}` : "", places.get(control)];
    if (place === before?.place) continue;
    clearTimeout(before?.timer);
    control.ariaDisabled = "true";
    places.set(control, { place, timer: setTimeout(() => (control.ariaDisabled = null), REST_MS) });
  }
}

/** `afterPress(button)` moves the focus on, or the next space would press the button again. */
export function guardButtons(afterPress) {
  const changes = { subtree: true, childList: true, attributeFilter: ["hidden"] };
  new MutationObserver(restMovedButtons).observe($("moving"), changes);
  const guard = (event) => {
    const pressed = event.target.closest("button");
    if (!pressed) return;
    // The second click of a double-click is never meant.
    if (event.detail > 1 || pressed.ariaDisabled === "true") {
      event.preventDefault();
      event.stopPropagation();
    }
    afterPress(pressed);
  };
  document.addEventListener("click", guard, { capture: true });
}
