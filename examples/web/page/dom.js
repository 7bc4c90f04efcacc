// Text from the program or a person goes into the page as text only.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, label);

/** A live region speaks on every change, so the same text is not set twice. */
export function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}
