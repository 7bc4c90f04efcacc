// What people do to the page: a click that comes late, a double-click, a narrow window, a reload.

import assert from "node:assert/strict";
import { test } from "node:test";
import { usePages } from "./person.js";
import { BASHRC, startServer, until } from "./rig.js";

const { start, newPage } = usePages();
const FITTING_BASH = ["--", "bash", "--rcfile", BASHRC];
/** The aider profile reads it. It asks once it has had a line, and then logs each answer. */
const ASKING = ["--profile", "aider", "--", "bash", "-c", `echo >>"$LOG"; while read -erp '> '; do
  read -erp 'Run it? (Y)es/(N)o [Yes]: ' answer; echo "answered $answer" >>"$LOG"; done`];

const centre = async (locator) => {
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
};
const named = (page, name) => page.getByRole("button", { name, exact: true });
const queued = (page) => page.locator("#queue span").allTextContents();
const hasText = (page, id, text) => page.locator(id, { hasText: text }).waitFor();

test("a dialog that opens moves no prompt button, and takes no click that was on its way", async (t) => {
  const { page, server, runtime, click, logged } = await start(t, ASKING);
  const before = await centre(named(page, "Add to queue"));
  await page.evaluate(() => {
    const clickAtOnce = () => {
      const yes = document.querySelector("#options button");
      if (yes && !window.hasClicked) setTimeout(() => yes.click());
      window.hasClicked ||= Boolean(yes);
    };
    new MutationObserver(clickAtOnce).observe(document.querySelector("#options"), { childList: true });
  });
  await server.post(runtime(), { do: "submit", text: "go", key: "go" });
  await page.waitForFunction(() => window.hasClicked);
  assert.deepEqual(await centre(named(page, "Add to queue")), before);
  await click("No");
  await logged("answered n");
});

test("after a button, keys go to the program", async (t) => {
  const { page, runtime, click, logged, settled, state } = await start(t);
  await click("Interrupt");
  await page.keyboard.type("a b\n");
  await logged("a b");
  const old = runtime();
  await click("Restart");
  await until("it has restarted", () => runtime() !== old);
  await settled();
  await state("idle");
  await page.keyboard.type("c d\n");
  await logged("a b", "", "c d");
});

test("a double-click acts once", async (t) => {
  const { page, click, logged, prompt } = await start(t);
  await click("Take over");
  await page.getByLabel("Prompt", { exact: true }).fill("one");
  await named(page, "Add to queue").dblclick();
  await hasText(page, "#receipt", "Queued");
  for (const text of ["two", "three", "four"]) await prompt(text, "Add to queue");
  for (const name of ["Cancel: two", "Move to front: four"]) {
    await named(page, name).click({ trial: true });
    const [[x, y], before] = [await centre(named(page, name)), String(await queued(page))];
    await page.mouse.click(x, y);
    // The second click comes when the next row has taken the place of the first.
    await until("the rows have moved", async () => String(await queued(page)) !== before);
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  }
  await click("Hand back");
  await logged("four", "one", "three");
});

test("a restart warns of the queue, and neither it nor an exit loses a text", async (t) => {
  const { page, click, prompt, type, state, settled } = await start(t);
  await click("Take over");
  await prompt("first\nof two lines", "Add to queue");
  await hasText(page, "#queue", "first");
  const warnings = [];
  page.on("dialog", (dialog) => (warnings.push(dialog.message()) === 1 ? dialog.dismiss() : dialog.accept()));
  await click("Restart");
  assert.match(warnings[0], /prompt will be set aside/);
  assert.equal((await queued(page)).length, 1);
  await click("Restart");
  await hasText(page, "#unsent", "Not sent: the program was restarted");
  await state("idle");
  await settled();
  await prompt("second", "Add to queue");
  await type("exit\n");
  await hasText(page, "#unsent", "Not sent: the program ended");
  await page.reload();
  await named(page, "Put in the prompt box").first().click();
  assert.equal(await page.getByLabel("Prompt", { exact: true }).inputValue(), "first\nof two lines");
  await until("one is left", async () => String(await page.locator("#unsent pre").allTextContents()) === "second");
});

test("it says what was sent, what came back, and why a prompt waits or was refused, for as long as that holds", async (t) => {
  const { page, click, logged, prompt, type } = await start(t);
  await prompt("echo '<b>hi</b>'; false", "Send now");
  await hasText(page, "#receipt", "Sent");
  await hasText(page, "#ending", "Finished, with exit code 1");
  assert.equal(await page.locator("#reply").textContent(), "<b>hi</b>");
  await type("x");
  await hasText(page, ".xterm-rows", "$ x");
  await prompt("later", "Add to queue");
  await hasText(page, "#waiting", "unsent text in the terminal");
  await page.getByLabel("Prompt", { exact: true }).fill("now");
  await click("Send now");
  await hasText(page, "#problem", "Not sent: there is unsent text in the terminal");
  assert.doesNotMatch(await page.locator("aside").innerText(), /`|\w_\w/);
  await type("\n");
  await page.locator("#problem:empty").waitFor({ state: "attached" });
  await logged("", "x", "later");
});

test("a server that has stopped leaves no stale state, and the prompt is kept", async (t) => {
  const { page, server, click, state } = await start(t);
  await server.stop();
  await hasText(page, "#outage", "may have stopped");
  await state("unknown");
  await page.getByLabel("Prompt", { exact: true }).fill("kept");
  await click("Send now");
  await hasText(page, "#problem", "the server did not answer");
  assert.equal(await page.getByLabel("Prompt", { exact: true }).inputValue(), "kept");
});

test("the terminal fits a narrow and a wide window, with the cursor and a dialog in view", async (t) => {
  const isInView = (locator) =>
    locator.evaluate((it) => {
      const { left, top, right, bottom } = it.getBoundingClientRect();
      return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
    });
  const { page, server, prompt, state } = await start(t, FITTING_BASH);
  for (const [width, height, least, most] of [[390, 844, 40, 55], [1920, 1080, 150, 200]]) {
    await page.setViewportSize({ width, height });
    await until(`the program has the columns for ${width}`, async () => {
      await state("idle");
      const count = server.lines().length;
      await prompt("columns $(tput cols)", "Add to queue");
      await until("it has run", () => server.lines().length > count);
      const cols = Number(server.lines().at(-1).split(" ")[1]);
      return least <= cols && cols <= most;
    });
    assert.ok(await isInView(page.locator(".xterm-screen")));
    await state("idle");
    assert.ok(await page.locator("#state").evaluate((pill) => pill.scrollWidth <= pill.clientWidth));
  }
  const asking = await start(t, ASKING);
  await asking.page.setViewportSize({ width: 390, height: 844 });
  await asking.prompt("go", "Send now");
  assert.ok(await isInView(named(asking.page, "No")));
});

test("a question that has no buttons sends the person to the terminal", async (t) => {
  const { page, prompt, type } = await start(t);
  await prompt("read -p 'Go on? ' answer", "Send now");
  await hasText(page, "#asks", "Look at the terminal: the program waits for your answer.");
  await type("y\n");
  await page.locator("#asks:empty").waitFor({ state: "attached" });
});

test("a token that is pasted later works, and an unsent prompt outlives a reload", async (t) => {
  const [{ port, token }, page] = [await startServer(t), await newPage(t)];
  await page.goto(`http://127.0.0.1:${port}/`);
  await hasText(page, "#outage", "no token");
  await page.getByLabel("Prompt", { exact: true }).fill("half a thought");
  await page.goto(`http://127.0.0.1:${port}/#${token}`);
  await hasText(page, "#state", "idle");
  await page.reload();
  await hasText(page, "#state", "idle");
  assert.equal(await page.getByLabel("Prompt", { exact: true }).inputValue(), "half a thought");
});

test("after Ctrl-C, little of a flood is left to draw", async (t) => {
  const { page, type } = await start(t);
  await page.evaluate(() => {
    // Counts what comes after the key has gone out, and what had come and was not yet drawn.
    const send = WebSocket.prototype.send;
    Object.assign(window, { drawn: 0, drawnAtKey: undefined });
    WebSocket.prototype.send = function (message) {
      if (typeof message === "string") window.drawn += JSON.parse(message).drawn ?? 0;
      else if (message.at(-1) === 3) window.drawnAtKey = window.drawn;
      return send.call(this, message);
    };
  });
  await type("yes; echo never\n");
  await page.waitForFunction(() => window.drawn > 1_000_000);
  await page.keyboard.press("Control+c");
  await hasText(page, ".xterm-rows", "$");
  const backlog = await page.evaluate(() => window.drawn - window.drawnAtKey);
  assert.ok(backlog < 1_000_000, `${backlog} bytes`);
});
