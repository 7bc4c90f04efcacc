// The page's controls, judged by the program's own log.

import assert from "node:assert/strict";
import { test } from "node:test";
import { usePages } from "./person.js";
import { startServer, until } from "./rig.js";

const MARKUP = "<img src=x><b>bold</b>";
/** A program that the aider profile reads, and that asks a question whenever it is given a line. */
const ASKING = `echo >>"$LOG"; while read -erp '> '; do
  read -erp '${MARKUP}? (Y)es/(N)o [Yes]: ' answer; echo "answered $answer" >>"$LOG"; done`;

const { start, newPage } = usePages();

test("the queue, ownership, interrupt and restart", async (t) => {
  const { page, server, relay, state, settled, runtime, click, logged, prompt, type } = await start(t);
  await click("Take over");
  await page.getByText("has control").waitFor();
  const refused = await server.post(runtime(), { do: "submit", text: "bot", key: "bot" });
  assert.deepEqual([refused.status, refused.code], [423, "TakenOver"]);
  for (const text of ["first", MARKUP, "urgent"]) await prompt(text, "Add to queue");
  assert.equal(await page.locator("#queue span").nth(1).textContent(), MARKUP);
  await click("Move to front: urgent");
  await click(`Cancel: ${MARKUP}`);
  await prompt("mine", "Send now");
  await click("Hand back");
  await logged("mine", "urgent", "first");

  await state("idle");
  await prompt("sh -c 'echo started; exec sleep 600'", "Send now");
  await state("responding");
  await click("Interrupt");
  await logged("mine", "urgent", "first", "");
  await state("idle");

  const old = runtime();
  relay.loseKeys();
  await type("lost");
  await click("Restart");
  await page.getByRole("alert").getByText("4 keys dropped").waitFor();
  await settled();
  await type("fresh\n");
  await logged("mine", "urgent", "first", "", "", "fresh");
  assert.equal((await server.post(old, { do: "submit", text: "stale", key: "stale" })).code, "StaleRuntime");
});

test("a dialog is answered by its buttons, and never by keys typed before it showed", async (t) => {
  const args = ["--profile", "aider", "--", "bash", "-c", ASKING];
  const { page, relay, server, runtime, click, logged, type } = await start(t, args);
  relay.loseAcks();
  relay.loseKeys();
  assert.equal((await server.post(runtime(), { do: "submit", text: "go", key: "go" })).status, 200);
  await until("it asks", async () =>
    (await server.post(runtime(), { do: "submit", text: "x", key: "x" })).message?.includes("waiting"),
  );
  await type("y\n");
  relay.cut();
  await page.getByRole("alert").getByText("a dialog opened").waitFor();
  assert.equal(await page.locator("#question").textContent(), `${MARKUP}?`);
  assert.equal(await page.locator("img, b").count(), 0);
  await click("No");
  await logged("answered n");
});

test("a page with the wrong token says so, and shows nothing of the session", async (t) => {
  const { port } = await startServer(t);
  const page = await newPage(t);
  await page.goto(`http://127.0.0.1:${port}/#${"0".repeat(32)}`);
  await page.getByRole("alert").getByText("the token is missing or wrong").waitFor();
  assert.equal((await page.locator(".xterm-rows").innerText()).trim(), "");
  await page.keyboard.press("F6");
  assert.equal(await page.evaluate(() => document.activeElement.id), "prompt");
});
