// A page on a server of its own, and what a person does with it.

import assert from "node:assert/strict";
import { after, before } from "node:test";
import { startRelay } from "./relay.js";
import { openPage, startBrowser, startServer, until } from "./rig.js";

/** Shares one browser among a file's tests. */
export function usePages() {
  let browser;
  before(async () => (browser = await startBrowser()));
  after(() => browser.close());
  async function newPage(t) {
    const page = await browser.newPage();
    t.after(() => page.close());
    return page;
  }
  return { start: (t, args) => start(browser, t, args), newPage };
}

async function start(browser, t, args) {
  const server = await startServer(t, args);
  const relay = await startRelay(t, server.port);
  const opened = await openPage(browser, relay.port, server.token);
  t.after(async () => {
    await opened.page.close();
    assert.deepEqual(opened.errors, []);
  });
  const click = (name) => opened.page.getByRole("button", { name, exact: true }).click();
  async function logged(...lines) {
    await until(`the log is ${lines}`, () => server.lines().length >= lines.length);
    assert.deepEqual(server.lines(), lines);
  }
  async function prompt(text, button) {
    await opened.page.getByLabel("Prompt", { exact: true }).fill(text);
    await click(button);
    await until(
      "the prompt is taken",
      async () => (await opened.page.getByLabel("Prompt", { exact: true }).inputValue()) === "",
    );
  }
  async function type(keys) {
    await opened.page.locator("#terminal textarea").focus();
    await opened.page.keyboard.type(keys);
  }
  return { ...opened, server, relay, click, logged, prompt, type };
}
